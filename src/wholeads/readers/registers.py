"""The animals and deployments tables: which tag was in which animal, and which receiver where."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.readers.dates import DAY
from wholeads.readers.log import some
from wholeads.readers.matching import prefix_of
from wholeads.readers.names import ANIMAL, RECEIVER, STATION, TAG, Roles, find_roles, key
from wholeads.readers.table import Block, Table
from wholeads.readers.times import TimeColumn, TimeOptions
from wholeads.readers.traits import Record, sheet_records
from wholeads.readers.values import as_text, labels, matches


def _dated(*stems: str) -> str:
    endings = ("datetime", "timestamp", "date", "time", "")
    return " ".join(
        f"{stem}{end} {end}{stem}" if stem not in ("tag", "capture") or end else ""
        for stem in stems
        for end in endings
    )


ANIMALS = {
    "animal": f"{ANIMAL} catalognumber transmitterdeploymentid",
    "tag": f"{TAG} tags tagids transmitters tagidcode tagnumber tagname code",
    "id": "id name",
    "codespace": "protocol codespace tagcodespace tagprotocol transmittercodespace",
    "start": _dated("start", "from", "release", "released", "tagged", "tagging", "tag", "deploy"),
    "end": _dated("end", "stop", "to", "until", "death", "recapture", "removed", "recovery"),
}
DEPLOYMENTS = {
    "station": STATION,
    "receiver": f"{RECEIVER} serialnumber serial insserialno",
    "start": _dated("start", "from", "in", "deploy", "deployed", "deployment"),
    "end": _dated("end", "stop", "to", "out", "recover", "recovered", "recovery", "retrieval"),
}
_MORE_TAGS = re.compile(r"(tag|tagid|transmitter|signal)\d|acoustictagidalternative")
# A word such as `release` or `location` may head places or remarks, which have no digits.
_HOLDS_DATES = r"\d{4}|\d[-/.]\d+[-/.]\d"


@dataclass(frozen=True)
class Register:
    """`entries` has a row for each period: an ID, whom or where it stands for, `start` and `end`."""

    where: str
    entries: pd.DataFrame
    traits: list[Record]


def lists_animals(table: Table) -> bool:
    return bool({"animal", "tag", "id"} & {*find_roles(table.names, ANIMALS)})


def lists_deployments(table: Table) -> bool:
    roles = find_roles(table.names, DEPLOYMENTS)
    if {"animal", "tag"} & {*find_roles(table.names, ANIMALS)} and "receiver" not in roles:
        return False
    return {"station", "receiver"} <= {*roles} or (
        "start" in roles and bool({"station", "receiver"} & {*roles})
    )


def read_animals(table: Table, options: TimeOptions, heard: Iterable[str], dated: bool) -> Register:
    """Entries of `tag` and `animal`. An animal without a tag is its own tag."""
    roles = find_roles(table.names, ANIMALS)
    if "id" in roles and not {"animal", "tag"} <= {*roles}:
        roles["tag" if "animal" in roles else "animal"] = roles["id"]
    more = [index for index, name in enumerate(table.names) if _MORE_TAGS.fullmatch(key(name))]
    tag_columns = [roles["tag"], *more] if "tag" in roles else more
    if "animal" not in roles and not tag_columns:
        raise InputError(table.lacks("column of animals or tags", "Name one `animal` or `tag`."))
    block = table.whole()
    tags = _tags(block, tag_columns, roles.get("codespace"), heard)
    names = labels(block[roles["animal"] if "animal" in roles else tag_columns[0]])
    animals = pd.Categorical(
        [
            name if isinstance(name, str) else next(iter(own), None)
            for name, own in zip(names, tags, strict=True)
        ]
    )
    start, end = _periods(table, block, roles, options, dated)
    entries = pd.DataFrame(
        {"tag": tags, "animal": animals.astype(object), "start": start, "end": end}
    )
    entries = entries.dropna(subset="animal").explode("tag")
    entries["tag"] = entries["tag"].fillna(entries["animal"])
    traits = sheet_records(block, [animals], [*roles.values(), *more])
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
    entries = pd.DataFrame(
        {"receiver": receiver.fillna(station), "station": station.fillna(receiver)}
    ).assign(start=start, end=end)
    return Register(
        table.where, _handed_on(entries.dropna(), "receiver", "station", table.where), []
    )


def _tags(
    block: Block, columns: list[int], codespace: int | None, heard: Iterable[str]
) -> list[list[str]]:
    """Each row's tags, under their code space if the detections use that one."""
    rows = len(block[0].lines)
    spaces = [""] * rows if codespace is None else labels(block[codespace])
    in_use = {prefix_of(name) for name in heard}
    tags: list[list[str]] = [[] for _ in range(rows)]
    for column in columns:
        for own, cell, space in zip(tags, labels(block[column]), spaces, strict=True):
            prefix = f"{space}-" if space and prefix_of(f"{space}-0") in in_use else ""
            cells = re.split(r"\s*[|;,]\s*", cell) if isinstance(cell, str) else []
            own += [prefix + tag if tag.isdigit() else tag for tag in cells if tag]
    return tags


def _periods(
    table: Table, block: Block, roles: Roles, options: TimeOptions, dated: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's start and end. An empty cell is open, and an end without a time takes its day."""
    bounds = {"start": np.full(len(block[0].lines), -np.inf)}
    bounds["end"] = -bounds["start"]
    for role in bounds.keys() & roles.keys():
        vague = dated and key(table.names[roles[role]]) in (
            "release",
            "released",
            "tagged",
            "recapture",
            "death",
            "removed",
            "recovery",
            "deployment",
            "from",
            "to",
        )
        if vague and not matches(as_text(block[roles[role]].values), _HOLDS_DATES).any():
            del roles[role]
    present = [role for role in bounds if role in roles]
    for role in present:
        cells = block[roles[role]]
        clock = _clock_column(table, block, roles[role])
        column = TimeColumn(
            table, roles[role] if clock is None else clock, options,
            date=None if clock is None else roles[role],
            siblings=[roles[other] for other in present], field_sheet=True,
        )  # fmt: skip
        seconds = column.read(block)
        if column.kind and (column.kind == "dated") != dated or column.kind == "clock":
            have = "calendar dates" if dated else "plain numbers"
            raise cells.error(
                ~np.isnan(seconds),
                f"does not fit the detections, whose times are {have}. Use the same kind of time in both.",
            )
        if clock is not None:
            days = TimeColumn(
                table, roles[role], options, siblings=[roles[o] for o in present], field_sheet=True
            ).read(block)
            no_clock = np.isnan(seconds)
            seconds = np.where(no_clock, days, seconds)
        else:
            no_clock = ~matches(as_text(cells.values), r":|^\d{10}|^\d+[.,]\d+$")
        if role == "end" and dated:
            seconds = seconds + DAY * no_clock
        bounds[role] = np.where(np.isnan(seconds), bounds[role], seconds)
    if (wrong := bounds["end"] < bounds["start"]).any():
        raise block[roles["end"]].error(wrong, "is before the start in its row. Correct it.")
    return bounds["start"], bounds["end"]


def _clock_column(table: Table, block: Block, date: int) -> int | None:
    """The column `release_time` that goes with `release_date`."""
    wanted = key(table.names[date]).replace("date", "time")
    for index, name in enumerate(table.names):
        if index != date and key(name) == wanted:
            return index if matches(as_text(block[index].values), r"^\d\d?:\d\d").any() else None
    return None


def _handed_on(entries: pd.DataFrame, device: str, owner: str, where: str) -> pd.DataFrame:
    """End each period when its tag or receiver passes to another animal or station."""
    entries = entries.drop_duplicates().sort_values([device, "start"], ignore_index=True)
    clash = entries.groupby([device, "start"])[owner].transform("nunique") > 1
    if clash.any():
        name = entries.loc[clash, device].iloc[0]
        owners = some(entries.loc[clash & (entries[device] == name), owner])
        raise InputError(
            f"{where}: {device} {name} is listed for {owners} from the same time. Correct it, or "
            "give each row its dates in columns `start` and `end`."
        )
    following = entries.groupby(device)[[owner, "start"]].shift(-1)
    passes = following[owner].notna() & (following[owner] != entries[owner])
    entries["end"] = entries["end"].mask(passes, np.minimum(entries["end"], following["start"]))
    return entries


def owner_at(
    codes: np.ndarray,
    time: np.ndarray,
    entries: pd.DataFrame,
    devices: list[str | None],
    device: str,
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the entry that it belongs to (-1 if none), and whether it is in that period.

    `devices[code]` is the listed tag or receiver of a row. A row outside all periods goes to the
    latest that had begun, or else to the first.
    """
    periods = entries.groupby(device).indices
    own = [periods.get(name, ()) for name in [*devices, None]]
    start, end = (np.append(entries[bound].to_numpy(float), np.nan) for bound in ("start", "end"))
    entry = np.array([rows[0] if len(rows) else -1 for rows in own], np.int32)[codes]
    inside = (time >= start[entry]) & (time <= end[entry])
    for turn in range(1, max(map(len, own))):
        later = np.array([rows[turn] if len(rows) > turn else -1 for rows in own], np.int32)
        rows = np.flatnonzero((later >= 0)[codes])
        rows = rows[time[rows] >= start[later[codes[rows]]]]
        candidate = later[codes[rows]]
        within = time[rows] <= end[candidate]
        entry[rows] = np.where(within | ~inside[rows], candidate, entry[rows])
        inside[rows] |= within
    return entry, inside


def windows(entries: pd.DataFrame, owner: str, names: Iterable[str]) -> pd.DataFrame | None:
    """Each owner's periods, with overlaps joined. An owner without an entry is always there."""
    if not np.isfinite(entries[["start", "end"]].to_numpy(float)).any():
        return None
    table = pd.DataFrame({owner: list(names)}).merge(
        entries.astype({owner: "str"}), how="left", on=owner
    )
    table = table.fillna({"start": -np.inf, "end": np.inf}).sort_values([owner, "start"])
    reached = table.groupby(owner)["end"].cummax().groupby(table[owner]).shift()
    period = (~(table["start"] <= reached)).cumsum()
    joined = table.groupby(period).agg({owner: "first", "start": "min", "end": "max"})
    return joined.reset_index(drop=True)
