"""Reading detections: from files to animals at stations, with every other row counted."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from wholeads.detections.data import ONLY_STATION, Detections
from wholeads.errors import InputError
from wholeads.readers.detections import formats, registers, stations
from wholeads.readers.detections.formats import Heard, read_heard, recognise
from wholeads.readers.detections.ledger import Ledger
from wholeads.readers.detections.periods import windows
from wholeads.readers.detections.places import station_places
from wholeads.readers.files import ARRAYS, NotData
from wholeads.readers.log import Log, some
from wholeads.readers.survey import Paths, Sheet, Survey
from wholeads.readers.tables.names import Aliases, key, parse_columns, vocabulary
from wholeads.readers.tables.table import FrameTable, Table
from wholeads.readers.tables.times import TimeOptions
from wholeads.readers.tables.values import renamed
from wholeads.readers.tables.zones import checked_zone
from wholeads.readers.traits import trait_table

Source: TypeAlias = Paths | pd.DataFrame | Mapping[Any, Any]


def read_detections(
    source: Source,
    *,
    animals: Sheet | None = None,
    deployments: Sheet | None = None,
    columns: str | Mapping[str, str] | None = None,
    time_format: str | None = None,
    timezone: str | None = None,
    clock_zone: str | None = None,
    station: str | Iterable[str] | None = None,
) -> Detections:
    """Read tag detections. docs/formats.md describes the formats and the tables.

    Parameters
    ----------
    source : path, list of paths, DataFrame or dict
        Files, folders or globs, a table, or a dict from each animal to its times.
    animals, deployments : path or DataFrame, optional
        Tags with their animals and traits, and receivers with their stations. Either is found if
        it lies among the data.
    columns : str or dict, optional
        The name or number of the column for the roles time, date, end, animal, station and
        receiver. ``station=none`` says that there is one station, ``station=file`` one a file.
    time_format : str, optional
        A strptime pattern, or the unit of times that are numbers.
    timezone : str, optional
        The site's zone, which also applies to times that state none. UTC by default.
    clock_zone : str, optional
        The zone that the detections' times are really in, whatever their files state.
    station : str or list of str, optional
        Keep only these stations.

    Returns
    -------
    Detections
        Times are seconds. Every row read is in `table`, or counted under a reason in `rows`.

    Examples
    --------
    >>> read_detections({"anna": [0, 60, 900], "bo": [20, 75]})
    <Detections: 5 of 2 animals at 1 stations>
    """
    log, forced = Log(), clock_zone and checked_zone(clock_zone, "--clock-zone")
    options = TimeOptions(log, time_format, checked_zone(timezone or forced), forced)
    chosen = parse_columns(columns, formats.ROLES)
    usual = [*(form.roles for form in formats.FORMATS), registers.ANIMALS, registers.DEPLOYMENTS]
    survey = Survey(vocabulary(chosen, *usual), options)
    if isinstance(source, Mapping):
        parts = [pd.DataFrame({"time": list(t), "animal": str(a)}) for a, t in source.items()]
        source = pd.concat([p for p in parts if len(p)] or parts or [pd.DataFrame()])
    if isinstance(source, pd.DataFrame):
        frame = FrameTable(source, "The data frame")
        files = {frame.where: read_heard(frame, chosen, options)}
    else:
        survey.find(source, animals, deployments)
        files = _read_files(survey, chosen, options)
    tag_sheet = survey.sheet("animals", animals, registers.ANIMALS)
    receiver_sheet = survey.sheet("deployments", deployments, registers.DEPLOYMENTS)
    if not {"station", "receiver"} & {*chosen}:
        _require_stations(files, placed=receiver_sheet is not None)

    where, dated = some(files), _all_dated(files)
    listed = all(file.format.listed for file in files.values())
    inline = [record for file in files.values() for record in file.traits]
    located = _located(files.values())
    ledger = Ledger(_all_rows(files, chosen, log), log)
    tags = receivers = None
    if tag_sheet:
        tags = registers.read_animals(tag_sheet, options, ledger.animal.categories, dated)
        inline = ledger.identify(tags, inline)
    if receiver_sheet:
        receivers = registers.read_deployments(receiver_sheet, options, dated)
        ledger.place(receivers)
    ledger.drop_repeats()
    wanted = None if station is None else ledger.keep_stations(station, where)
    table, rows = ledger.close(where)
    located["station"] = ledger.station[located.index]

    names, places = table["animal"].cat.categories, table["station"].cat.categories
    from_sheet = tags.traits if tags else []
    overruled = {trait.casefold() for _, trait, _ in from_sheet}
    records = from_sheet + [record for record in inline if record[1].casefold() not in overruled]
    traits = trait_table((r for r in records if r[0][0] in names), ["animal"], log)
    settings = {"animals": tags and tags.where, "deployments": receivers and receivers.where}
    given = {"columns": chosen, "time_format": time_format, "station": wanted, "clock_zone": forced}
    return Detections(
        table,
        dated=dated,
        timezone=options.zone,
        traits=None if traits is None else traits.reindex(names.rename("animal")),
        tag_windows=windows(tags.entries, "animal", names) if tags else None,
        station_windows=windows(receivers.entries, "station", places) if receivers else None,
        rows=rows,
        listed=listed or tags is not None,
        provenance=log.provenance({**settings, **given, "timezone": options.zone}),
        places=station_places([receivers.located if receivers else None, located], places),
    )


def _read_files(survey: Survey, chosen: Aliases, options: TimeOptions) -> dict[str, Heard]:
    files, bare = {}, {}
    for file in survey.files:
        with survey.passing_over(file):
            if file.suffix in ARRAYS:
                raise NotData(f"{file} is not a table. If it holds tracks, use `wholeads tracks`.")
            table = survey.open(file)
            if survey.sets_aside(table):
                continue
            if len(survey.files) > 1 and (kind := _sheet_kind(table, chosen)):
                survey.found[kind].append(table)
                continue
            if table.layout and not table.layout.has_header:
                bare[table.where] = len(table.names)
            files[table.where] = heard = read_heard(table, chosen, options)
            options.log.used(file.source(heard.format.name))
    if not files:
        raise survey.nothing_found("detections")
    widths = {len(file.table.names) for file in files.values()}
    if lost := [name for name, width in bare.items() if name not in files and width in widths]:
        remedy = "Add it, or give the columns by number, as in --columns time=1,animal=2,station=3."
        raise InputError(f"{some(lost)} must have the header of the other files. {remedy}")
    return files


def _sheet_kind(table: Table, chosen: Mapping[str, str]) -> str | None:
    """Whether a table among others holds "animals" or "deployments", and not detections."""
    form, usual = recognise(table, {})
    roles = usual | recognise(table, chosen)[1]
    sample = table.layout.sample if table.layout else []
    ids = [cell for row in sample if "animal" in roles and (cell := row[roles["animal"]])]
    kind, time = registers.register_kind(table), key(table.names[roles.get("time", 0)])
    kind = None if kind == "animals" and "receiver" in roles else kind
    if {"time", "animal"} <= {*roles} and ("end" in chosen or not time.startswith("start")):
        # A tagging sheet may have a date and a time too, but it has each tag once.
        named = re.search(r"(?i)(animals|tags|metadata|tagging)(\.\w+)?$", table.where)
        clockless = time in ("date", "day") and ":" not in str(sample)
        is_sheet = (named or clockless) and sample and len(ids) == len(set(ids)) and not form.marks
        return kind if is_sheet and kind == "animals" else None
    # Many rows for each animal are visits, or detections whose time was not recognised.
    return kind if len(ids) <= 4 * len(set(ids)) else None


def _all_dated(files: Mapping[str, Heard]) -> bool:
    kinds = {file.dated: name for name, file in files.items()}
    if len(kinds) > 1:
        raise InputError(
            f"The times in {kinds[True]} are dates, and those in {kinds[False]} are plain numbers. "
            "Use one kind in all files, or analyse them apart."
        )
    return True in kinds


def _require_stations(files: Mapping[str, Heard], *, placed: bool) -> None:
    """`placed` is true if a deployments table says where the receivers were."""
    for file in {file.table.names: file for file in files.values()}.values():
        if file.format is formats.PLAIN and not (placed and "receiver" in file.roles):
            alike = [f.table for f in files.values() if f.table.names == file.table.names]
            stations.require_known_stations(alike, file.roles)
    nowhere = (name for name, file in files.items() if not {"station", "receiver"} & {*file.roles})
    stations.require_one_logger({name: files[name].rows["time"].to_numpy() for name in nowhere})


def _located(files: Iterable[Heard]) -> pd.DataFrame:
    """The coordinates that were sampled, by their row among all the files'."""
    parts, count = [], 0
    for file in files:
        parts += [part.set_axis(part.index + count) for part in file.located]
        count += len(file.rows)
    return pd.concat(parts) if parts else pd.DataFrame(index=np.zeros(0, int))


def _all_rows(files: dict[str, Heard], chosen: Mapping[str, str], log: Log) -> pd.DataFrame:
    """Join the files, emptying `files` so that their rows are not held twice."""
    for name, file in files.items():
        if not {"station", "receiver"} & {*file.roles}:
            own = file.table.file.stem if file.table.file else ONLY_STATION
            place = own if chosen.get("station") == "file" else ONLY_STATION
            file.rows["station"] = renamed(np.zeros(len(file.rows), np.int8), [place])
            if len(files) > 1 and "station" not in chosen:
                log.alert("No station is named in {}, so all count as one station.", name)
    parts = [files.pop(name).rows for name in list(files)]
    return formats.joined(parts) if parts[1:] else parts[0]
