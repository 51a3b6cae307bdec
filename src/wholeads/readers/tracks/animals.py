"""The animals table of a tracking study: traits of animals, of trials, or of both."""

import re
from collections.abc import Collection, Mapping

import pandas as pd

from wholeads.errors import InputError
from wholeads.readers.log import Log, some
from wholeads.readers.tables.names import ANIMAL, TRIAL, find_column, find_roles, key
from wholeads.readers.tables.table import Table
from wholeads.readers.tables.values import labels
from wholeads.readers.tracks.formats import point_columns, recognise
from wholeads.readers.tracks.geometry import parse_arena
from wholeads.readers.traits import Record, sheet_records, trait_table
from wholeads.tracks.data import Arena

KEYS = ["trial", "animal"]
OWNERS = f"trial={TRIAL} file filename video, animal={ANIMAL} individuallocalidentifier id name"


def is_sheet(table: Table, chosen: Mapping[str, str]) -> bool:
    """Whether a table among the tracks lists animals or trials, and has no frames or positions."""
    roles = recognise(table.names, {})[1] | recognise(table.names, chosen)[1]
    timed = "time" in roles and key(table.names[roles["time"]]) != "date"
    has_data = timed or {"frame", "x", "y"} & {*roles} or point_columns(table.names)
    return bool(find_roles(table.names, OWNERS)) and not has_data


def all_traits(
    sheet: Table | None, inline: list[Record], pairs: pd.DataFrame, log: Log
) -> pd.DataFrame:
    """Traits under the keys that the table has, or under both if the data hold traits too."""
    beside, listed = trait_table(inline, KEYS, log), _listed(sheet, pairs, log) if sheet else pairs
    if beside is None:
        return listed
    beside = beside.drop(columns=[name for name in beside if name in listed]).reset_index()
    return pairs.merge(listed, how="left").merge(beside, how="left", on=KEYS)


def take_arenas(traits: pd.DataFrame, pairs: pd.DataFrame, name: str | None) -> dict[str, Arena]:
    """Remove the column of arenas from the traits. One that only labels them stays a trait."""
    column = find_column(list(traits), name or "arena")
    if column is None and name:
        raise InputError(f"--columns has arena={name}, and the animals table has no such column.")
    if column is None or not (name or traits.iloc[:, column].astype(str).str.contains(":").any()):
        return {}
    listed = traits.filter(KEYS).assign(arena=traits.pop(traits.columns[column]))
    shapes = pairs.merge(listed)[["trial", "arena"]].dropna().drop_duplicates()
    if (twice := shapes["trial"].duplicated()).any():
        raise InputError(f"Trial {some(shapes['trial'][twice])} is given two arenas. Give it one.")
    return {t: parse_arena(shape, f"The arena of trial {t}") for t, shape in shapes.to_numpy()}


def _listed(sheet: Table, pairs: pd.DataFrame, log: Log) -> pd.DataFrame:
    if not (found := find_roles(sheet.names, OWNERS)):
        raise InputError(sheet.lacks("column of animals or trials", "Name one animal or trial."))
    keys, block = list(found), sheet.whole()
    owners = []
    for name in keys:
        written, present = labels(block[found[name]]), pairs[name].unique()
        spelled = spelled_as(written.categories, present)
        if not spelled and name == "trial" and len(present) == 1 == len(written.categories):
            spelled = {written.categories[0]: present[0]}
        if not spelled:
            raise InputError(
                f"{sheet.where} lists the {name}s {some(written.categories, 3)}, and the tracks "
                f"have {some(present, 3)}. None match. Write them alike."
            )
        owners.append(pd.Categorical([spelled.get(value) for value in written]))
        if absent := [value for value in written.categories if value not in spelled]:
            log.note(f"{sheet.where} lists {name}s that have no tracks: {some(absent)}.")
    if (traits := trait_table(sheet_records(block, owners, found.values()), keys, log)) is None:
        return pairs
    table = pairs[keys].drop_duplicates().merge(traits.reset_index(), how="left", indicator=True)
    if (unlisted := table.pop("_merge") == "left_only").any():
        whom = some(map(" ".join, table.loc[unlisted, keys].to_numpy()))
        log.note(f"{sheet.where} gives no traits for {whom}.")
    return table


def spelled_as(written: Collection[str], present: Collection[str]) -> dict[str, str]:
    """Match names despite letter case, a file's ending, or zeros that a spreadsheet dropped."""

    def loose(name: str) -> str:
        name = re.sub(r"(?i)\.(csv|txt|tsv|h5|np[yz]|mat|xlsx|parquet|avi|mp4|mov)$", "", name)
        return name.casefold().lstrip("0")

    exact = set(written) & set(present)
    others: dict[str, list[str]] = {}
    for name in set(present) - exact:
        others.setdefault(loose(name), []).append(name)
    close = {n: others[loose(n)][0] for n in written if len(others.get(loose(n), ())) == 1}
    return close | {name: name for name in exact}
