"""The exports of receivers and telemetry networks: one declaration each, and one way to read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from wholeads.errors import InputError
from wholeads.readers.detections.places import coordinate_columns, coordinates, telling_rows
from wholeads.readers.files import NotData
from wholeads.readers.tables import dates, names
from wholeads.readers.tables.names import ANIMAL, TIME, Format, Roles, find_roles, key
from wholeads.readers.tables.rivals import named_like, require_agreement, require_one_animal_column
from wholeads.readers.tables.table import Block, Table
from wholeads.readers.tables.times import TimeColumn, TimeOptions
from wholeads.readers.tables.values import Cells, each, identities, labels, matches, renamed
from wholeads.readers.traits import InlineTraits, Record
from wholeads.units import DAY

ROLES = ("time", "date", "animal", "station", "receiver", "end")
RELEASE = "release"
_VISIT = (
    "time=start starttime entry entrytime in timein arrival arrivaltime, "
    "end=end endtime exit exittime out timeout departure departuretime"
)


@dataclass(frozen=True)
class Export(Format):
    """`listed` exports hold only known animals. `traits` is a pattern of the inline ones' keys."""

    listed: bool = False
    traits: str = ""


PLAIN = Export(
    "plain table", "", f"time={TIME}, animal={ANIMAL} {names.TAG} id name, date=date day, "
    f"station={names.STATION} location, receiver={names.RECEIVER}, codespace=protocol codespace, "
    "zone=timezone tz", traits=".*",
)  # fmt: skip
_THELMA = (
    "time=dateandtime time, animal=transmitter id, station=stationname, date=date, "
    "receiver=receiver tbrserialnumber, codespace=protocol codetype"
)
FORMATS = (
    Export("Fathom", "devicetime fullid", "time=devicetime, animal=fullid, station=stationname, "
           "receiver=serialnumber, corrected=time, offset=timeoffset, record=detdesc", True),
    Export("OTN qualified", "datecollected trackercode", "time=datecollected, station=station, "
           "animal=tagname fieldnumber, receiver=receiverserial collectornumber", True),
    Export("OTN", "datecollected catalognumber", "time=datecollected, animal=catalognumber, "
           "station=station, receiver=receiver", True, True, "scientificname|commonname"),
    Export("GLATOS", "detectiontimestamp animalid", "time=detectiontimestamp, animal=animalid, "
           "station=station glatosarray, receiver=receiversn", True, True,
           "commonnamee|sex|length|weight|releasegroup|releaselocation"),
    Export("IMOS", "detectiondatetime transmitterdeploymentid", "time=detectiondatetime, "
           "animal=transmitterdeploymentid, station=stationname, receiver=receivername", True, True,
           "speciescommonname|speciesscientificname|animalsex"),
    Export("ETN", "datetime animalid acoustictagid stationname", "time=datetime, animal=animalid, "
           "station=stationname, receiver=receiverid", True, True, "scientificname"),
    Export("PTAGIS", "tagcode eventdatetimevalue eventsite(codevalue|name)", "event=eventtypename, "
           "time=eventdatetimevalue, animal=tagcode, station=eventsitecodevalue eventsitename",
           listed=True, traits="markspeciesname|markreartypename"),
    Export("Biomark", "scandate scantime hextagid", "date=scandate, time=scantime, "
           "animal=hextagid, receiver=readerid"),
    Export("actel", "timestamp codespace signal", "time=timestamp, animal=signal, "
           "station=stationname, receiver=receiver, codespace=codespace"),
    Export("VUE", "dateandtime transmitter receiver", "time=dateandtime, animal=transmitter, "
           "station=stationname, receiver=receiver", traits=".*"),
    Export("Thelma", "protocol|codetype id receiver|tbrserialnumber", _THELMA, traits=".*"),
    Export("Thelma", "date time transmitter receiver", _THELMA, traits=".*"),
    PLAIN,
)  # fmt: skip


@dataclass(frozen=True)
class Heard:
    """One file's rows: `time`, `id`, `station`, `receiver`, and perhaps `end` and `logged`.

    `located` has the coordinates of a few of them, by their number.
    """

    rows: pd.DataFrame
    table: Table
    format: Export
    roles: Roles
    dated: bool
    traits: list[Record]
    located: list[pd.DataFrame]


def recognise(table: Table, chosen: Mapping[str, str]) -> tuple[Export, Roles]:
    for form in (form for form in FORMATS if form.fits(table.names)):
        if "time" in (roles := find_roles(table.names, form.roles, chosen)):
            break
    visit = find_roles(table.names, _VISIT, chosen)
    # An end belongs to the visit, unless it has a start of its own beside the time.
    agreed = (visit | roles).get("time") == (roles | visit).get("time")
    if form is PLAIN and "end" in visit and agreed:
        roles |= visit
    if "time" not in roles and "time" not in chosen and "date" in roles:
        roles["time"] = roles.pop("date")
    if "time" in chosen:
        roles.pop("corrected", None)
    if "animal" in roles and key(table.names[roles["animal"]]) in ANIMAL.split():
        roles.pop("codespace", None)
    if "station" in chosen and "station" not in roles:
        roles.pop("receiver", None)
    elif "receiver" in chosen and "station" not in chosen and form is PLAIN:
        roles.pop("station", None)
    return form, roles


def read_heard(table: Table, chosen: Mapping[str, str], options: TimeOptions) -> Heard:
    form, roles = recognise(table, chosen)
    if missing := [role for role in ("time", "animal") if role not in roles]:
        absent = [f"column {chosen[r]!r}" if r in chosen else f"{r} column" for r in missing]
        remedy = f"Say which is which with --columns {','.join(f'{r}=NAME' for r in missing)}."
        # Animals with times or places are meant as detections, and must not be passed over.
        found = {*roles, *recognise(table, {})[1]}
        meant = "animal" in found and {"time", "station", "receiver"} & found
        raise (InputError if meant else NotData)(table.lacks(" and no ".join(absent), remedy))
    table.require_chosen(roles, chosen)
    zone = "UTC" if form.utc else None
    clock = TimeColumn(table, roles["time"], options, roles.get("date"), zone)
    leaving = replace(clock, index=roles["end"]) if "end" in roles else None
    if form is PLAIN:
        table.note_roles(roles, options.log)
        require_one_animal_column(table, roles, chosen)
        rivals = named_like(table, roles, "datetime|timestamp|detectiontime|time")
        if "time" not in chosen and not clock.zone:
            require_agreement([table], "time", roles["time"], rivals, nested=True)
    traits, parts = InlineTraits(table, named_like(table, roles, form.traits)), []
    axes, located, count = coordinate_columns(table), [], 0
    for block in table.read([*roles.values(), *traits.columns, *axes.values()]):
        if "record" in roles:
            keep = matches(block[roles["record"]].values, r"(?i)^\s*DET(_SENS)?\.?\s*$")
            block = {index: cells.rows(keep) for index, cells in block.items()}
        if "zone" in roles:
            clock.zone = _stated_zone(block[roles["zone"]]) or clock.zone
        time, ids = clock.read(block), identities(block[roles["animal"]])
        if "codespace" in roles:
            ids = _with_codespace(ids, labels(block[roles["codespace"]]))
        part: dict[str, Any] = {"time": time, "id": ids}
        for role in ("station", "receiver"):
            nowhere = renamed(np.full(len(time), -1, np.int8), [])
            part[role] = labels(block[roles[role]]) if role in roles else nowhere
        if "event" in roles:
            heard = matches(block[roles["event"]].values, "(?i)observation|passive")
            part["receiver"] = renamed(-heard.astype(int), [RELEASE])
        if "corrected" in roles:
            part |= {"logged": time, "time": _corrected(time, table, block, roles, options)}
        if leaving:
            leaving.zone = clock.zone if "zone" in roles else leaving.zone or clock.zone
            end = leaving.read(block)
            # A visit that is dated by its start can last past midnight.
            part["end"] = end + DAY * ((end < time) & (leaving.date is not None))
        if axes:
            some = coordinates(block, axes, telling_rows(part["station"], part["receiver"]))
            located.append(some.set_axis(some.index + count))
        count += len(time)
        traits.add(block, [ids])
        parts.append(part)
    rows = joined(parts)
    _require_full_times(table, roles, clock, rows["time"].to_numpy())
    dated = clock.kind in ("dated", None)
    return Heard(rows, table, form, roles, dated, traits.records(), located)


def joined(parts: Sequence[Any]) -> pd.DataFrame:
    """Blocks or files end to end. `time` stands in for the other times where they are absent."""
    times = [name for name in ("time", "end", "logged") if any(name in part for part in parts)]
    columns = {name: np.concatenate([p.get(name, p["time"]) for p in parts]) for name in times}
    for name in ("id", "station", "receiver"):
        columns[name] = union_categoricals([part[name] for part in parts], sort_categories=True)
    return pd.DataFrame(columns, copy=False)


def _require_full_times(table: Table, roles: Roles, clock: TimeColumn, time: np.ndarray) -> None:
    name = table.names[roles["time"]]
    remedy = "Name both columns, as in --columns date=NAME,time=NAME."
    if clock.kind == "clock":
        raise InputError(table.lacks(f"date for the times in {name!r}", remedy))
    days = np.unique(time[:10_000][np.isfinite(time[:10_000])] % DAY)
    sample = table.layout.sample if table.layout else []
    clockless = len(sample) > 3 and not any(":" in row[roles["time"]] for row in sample)
    # Two values allow for daylight saving.
    if clock.kind == "dated" and clockless and len(days) <= 2 and not (days % 900).any():
        raise InputError(table.lacks(f"time of day for the dates in {name!r}", remedy))


def _with_codespace(ids: pd.Categorical, spaces: pd.Categorical) -> pd.Categorical:
    """The same number in another code space is another tag."""
    width = len(spaces.categories) + 1
    codes, pairs = pd.factorize(ids.codes.astype(np.int64) * width + spaces.codes + 1)
    texts, prefixes = [*ids.categories, None], ["", *(f"{s}-" for s in spaces.categories)]
    both = ((prefixes[pair % width], texts[pair // width]) for pair in pairs)
    return renamed(codes, [prefix + n if n and n.isdigit() else n for prefix, n in both])


def _stated_zone(cells: Cells) -> str | None:
    """The offset that a column of zones gives, if it gives one."""
    zones = labels(cells)
    fixed = [name for name in zones.categories if np.isfinite(dates.utc_offset(name))]
    if fixed and len(zones.categories) > 1:
        remedy = "Write each time with its offset, as in 12:00:00+02:00."
        raise cells.error(zones != zones.dropna()[0], f"differs from the rows above. {remedy}")
    return fixed[0] if fixed else None


def _corrected(
    device: np.ndarray, table: Table, block: Block, roles: Roles, options: TimeOptions
) -> np.ndarray:
    """Fathom's drift-corrected time, where it has one."""
    time = TimeColumn(table, roles["corrected"], options, zone="UTC").read(block)
    if "offset" in roles:
        hours = block[roles["offset"]].values
        offsets = each(hours, lambda h: dates.utc_offset(h if "-" in h else f"+{h.lstrip('+')}"))
        time -= np.nan_to_num(offsets)
    # A correction is seconds or minutes. Anything more is a local time whose offset is not given.
    return np.where(np.abs(time - device) < 1500, time, device)
