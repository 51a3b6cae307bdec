"""The animals and deployments tables: which tag was in which animal, and which receiver where."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from wholeads.errors import InputError
from wholeads.readers.detections.matching import id_parts
from wholeads.readers.detections.places import coordinate_columns, coordinates
from wholeads.readers.log import some
from wholeads.readers.tables.names import (
    ANIMAL,
    RECEIVER,
    STATION,
    TAG,
    Roles,
    dated_keys,
    find_roles,
    key,
)
from wholeads.readers.tables.table import Block, Table
from wholeads.readers.tables.times import TimeColumn, TimeOptions
from wholeads.readers.tables.values import as_text, identities, labels, matches
from wholeads.readers.traits import Record, sheet_records
from wholeads.units import DAY

ANIMALS = (
    f"animal={ANIMAL} catalognumber transmitterdeploymentid, id=id name, "
    f"tag={TAG} tags tagids transmitters tagidcode tagnumber tagname code, "
    "codespace=protocol codespace tagcodespace tagprotocol transmittercodespace, "
    f"start={dated_keys('start from', 'release released tagged tagging tag deploy deployment')}, "
    f"end={dated_keys('end stop to until', 'death recapture removed removal recovery')}"
)
DEPLOYMENTS = (
    f"station={STATION} location, receiver={RECEIVER} serialnumber serial insserialno, "
    f"start={dated_keys('start from deployed', 'in deploy deployment')}, "
    f"end={dated_keys('end stop to recovered retrieved', 'out recover recovery retrieval')}"
)
_MORE_TAGS = re.compile(r"(tag|tagid|transmitter|signal)\d|acoustictagidalternative")


@dataclass(frozen=True)
class Register:
    """`entries` has a row for each period: an ID, its animal or station, `start` and `end`."""

    where: str
    entries: pd.DataFrame
    traits: list[Record]
    located: pd.DataFrame | None = None


def register_kind(table: Table) -> str | None:
    """Whether the columns are those of "deployments" or of "animals"."""
    places = {*find_roles(table.names, DEPLOYMENTS)} - {"end"}
    animals = {*find_roles(table.names, ANIMALS)}
    if len(places) > 1 and ("receiver" in places or not {"animal", "tag"} & animals):
        return "deployments"
    return "animals" if {"animal", "tag", "id"} & animals else None


def read_animals(table: Table, options: TimeOptions, heard: Iterable[str], dated: bool) -> Register:
    """Entries of `tag` and `animal`. An animal without a tag is its own tag."""
    roles = find_roles(table.names, ANIMALS)
    if "id" in roles and "animal" not in roles:
        roles["animal"] = roles["id"]
    elif "id" in roles and "tag" not in roles and key(table.names[roles["id"]]) == "id":
        roles["tag"] = roles["id"]
    more = [index for index, name in enumerate(table.names) if _MORE_TAGS.fullmatch(key(name))]
    tag_columns = [roles["tag"], *more] if "tag" in roles else more
    if "animal" not in roles and not tag_columns:
        raise InputError(table.lacks("column of animals or tags", "Name one `animal` or `tag`."))
    block = table.whole()
    tags = _tags(block, tag_columns, roles.get("codespace"), heard)
    start, end = _periods(table, block, roles, options, dated)
    names = pd.Series(labels(block[roles.get("animal", [*tag_columns, 0][0])])).astype(object)
    names = names.fillna(pd.Series([next(iter(own), None) for own in tags], dtype=object))
    if "animal" not in roles:
        # Nothing says that a tag released again is in the same animal.
        release = pd.Series(start).groupby(names).rank(method="dense")
        names = names.mask(release > 1, names + release.map(" ({:.0f})".format).astype(object))
    entries = pd.DataFrame({"tag": tags, "animal": names, "start": start, "end": end})
    entries = entries.dropna(subset="animal").explode("tag")
    entries["tag"] = entries["tag"].fillna(entries["animal"])
    traits = sheet_records(block, [pd.Categorical(names)], [*roles.values(), *more])
    return Register(table.where, _handed_on(entries, "tag", "animal", table.where), traits)


def read_deployments(table: Table, options: TimeOptions, dated: bool) -> Register:
    """Entries of `receiver` and `station`. Either stands in for the other."""
    roles = find_roles(table.names, DEPLOYMENTS)
    places = [roles[role] for role in ("receiver", "station") if role in roles]
    if not places or (len(places) < 2 and "start" not in roles):
        remedy = "Name them `station`, `receiver`, `start` and `end`."
        raise InputError(table.lacks("columns of stations and their dates", remedy))
    block = table.whole()
    receiver, station = (pd.Series(labels(block[places[i]])).astype(object) for i in (0, -1))
    start, end = _periods(table, block, roles, options, dated)
    names = {"receiver": receiver.fillna(station), "station": station.fillna(receiver)}
    entries = pd.DataFrame({**names, "start": start, "end": end}).dropna()
    located = coordinates(block, coordinate_columns(table), np.arange(len(station)))
    entries = _handed_on(entries, "receiver", "station", table.where)
    return Register(table.where, entries, [], located.assign(station=names["station"]))


def _tags(
    block: Block, columns: list[int], codespace: int | None, heard: Iterable[str]
) -> list[list[str]]:
    """Each row's tags, under their code space if the detections use that one."""
    rows = len(block[0].lines)
    spaces = [""] * rows if codespace is None else labels(block[codespace])
    in_use = {id_parts(name)[0] for name in heard}
    tags: list[list[str]] = [[] for _ in range(rows)]
    for column in columns:
        for own, cell, space in zip(tags, identities(block[column]), spaces, strict=True):
            prefix = f"{space}-" if space and id_parts(f"{space}-0")[0] in in_use else ""
            cells = re.split(r"\s*[|;,]\s*", cell) if isinstance(cell, str) else []
            own += [prefix + tag if tag.isdigit() else tag for tag in cells if tag]
    return tags


def _periods(
    table: Table, block: Block, roles: Roles, options: TimeOptions, dated: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's start and end. An empty cell is open, and an end without a time takes its day."""
    bounds = {"start": np.full(len(block[0].lines), -np.inf)}
    bounds["end"] = -bounds["start"]
    columns = {role: roles[role] for role in bounds if role in roles}
    shared = [*columns.values()] if dated else []
    reader = partial(TimeColumn, table, options=options, bounds=shared)
    for role, index in columns.items():
        cells, column = block[index], reader(index)
        seconds = column.read(block)
        if column.kind not in ((None, "dated") if dated else (None, "numbers", "seconds")):
            theirs = "calendar dates" if dated else "plain numbers"
            problem = f"does not fit the detections, whose times are {theirs}. Use those in both."
            raise cells.error(~np.isnan(seconds), problem)
        whole_day = dated & ~matches(as_text(cells.values), r":|^\d{10}|^\d+[.,]\d+$")
        if dated and pa.types.is_timestamp(cells.values.type):
            whole_day[:] = not matches(as_text(cells.values), r" .*[1-9]").any()
        if (clock := _clock_column(table, block, index)) is not None:
            exact = reader(clock, date=index).read(block)
            seconds, whole_day = np.where(np.isnan(exact), seconds, exact), np.isnan(exact)
        seconds = seconds + DAY * (whole_day & (role == "end"))
        bounds[role] = np.where(np.isnan(seconds), bounds[role], seconds)
    if (wrong := bounds["end"] < bounds["start"]).any():
        raise block[roles["end"]].error(wrong, "is before the start in its row. Correct it.")
    return bounds["start"], bounds["end"]


def _clock_column(table: Table, block: Block, date: int) -> int | None:
    """The column `release_time` that goes with `release_date`."""
    wanted = key(table.names[date]).replace("date", "time")
    fits = (i for i in block if i != date and key(table.names[i]) == wanted)
    return next((i for i in fits if matches(as_text(block[i].values), r"^\d\d?:\d\d").any()), None)


def _handed_on(entries: pd.DataFrame, device: str, owner: str, where: str) -> pd.DataFrame:
    """End each period when its tag or receiver passes to another animal or station."""
    entries = entries.drop_duplicates().sort_values([device, "start"], ignore_index=True)
    if (clash := entries.groupby([device, "start"])[owner].transform("nunique") > 1).any():
        name = entries.loc[clash, device].iloc[0]
        owners = some(entries.loc[clash & (entries[device] == name), owner])
        raise InputError(
            f"{where}: {device} {name} is listed for {owners} from the same time. Correct it, or "
            "give each row its dates in columns `start` and `end`."
        )
    following = entries.groupby(device)[[owner, "start"]].shift(-1)
    passes = following[owner].notna() & (following[owner] != entries[owner])
    entries["end"] = entries["end"].mask(passes, np.minimum(entries["end"], following["start"]))
    return entries.sort_values("start", kind="stable", ignore_index=True)
