"""The table of dyads: what is known of each pair of animals."""

import numpy as np
import pandas as pd

from wholeads.detections.data import Detections
from wholeads.errors import InputError
from wholeads.readers.coverage import Coverage
from wholeads.readers.detections.matching import match_ids
from wholeads.readers.log import Log, some
from wholeads.readers.side_tables import DYADS
from wholeads.readers.tables.names import Roles, find_column, find_roles, key
from wholeads.readers.tables.table import Block, Table
from wholeads.readers.tables.values import Cells, identities, labels, matches, written
from wholeads.readers.tracks.animals import spelled_as
from wholeads.readers.traits import is_remark, typed_values
from wholeads.tracks.data import Tracks

KEYS = ["trial", "animal", "other"]
_ANSWERS = dict.fromkeys(("yes", "y", "true", "t", "x"), "yes")
_ANSWERS |= dict.fromkeys(("no", "n", "false", "f"), "no")


def read_dyads(table: Table, coverage: Coverage, log: Log) -> pd.DataFrame:
    """`trial`, `animal`, `other` and what is known of them, with each pair in both orders."""
    roles, block = find_roles(table.names, DYADS), table.whole()
    for role in ("animal", "other"):
        if role not in roles:
            remedy = "Give a row for each pair: animal, other, and then what is known of them."
            raise InputError(table.lacks(f"column {role!r}", remedy))
    tracks, given = _placed(table, block, roles, coverage, log)
    pairs = tracks.merge(tracks.rename(columns={"animal": "other"}), on="trial")[KEYS]
    pairs = pairs[pairs["animal"] != pairs["other"]]
    everyone, known = pd.MultiIndex.from_frame(pairs), {}
    for name, (values, is_blank) in _facts(table, block, roles, log).items():
        stated = given.assign(value=values.to_numpy()[given["row"]])
        column = _in_both_orders(stated[~is_blank[given["row"]]], name, table.where)
        known[name] = _with_unlisted(column, values.dropna().unique(), everyone, name, log)
    dyads = pd.DataFrame(known).dropna(how="all")
    if alike := [name for name in dyads if dyads[name].nunique() < 2]:
        if len(alike) == len(known):
            raise InputError(
                f"{table.where}: the study's pairs do not differ in {some(alike)}, so there is "
                "nothing to compare. Add pairs that differ."
            )
        log.alert(f"Not tested, as the study's pairs do not differ in it: {some(alike)}.")
    return dyads.drop(columns=alike).reset_index()


def _placed(
    table: Table, block: Block, roles: Roles, coverage: Coverage, log: Log
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each `trial` and `animal` of the study, and the pairs of them that each `row` is about."""
    rows = pd.DataFrame({role: identities(block[roles[role]]) for role in KEYS[1:]}, dtype=object)
    for role in KEYS[1:]:
        if rows[role].isna().any():
            raise block[roles[role]].error(
                rows[role].isna(), "names no animal. Give both of a pair."
            )
    names = sorted({*rows["animal"], *rows["other"]})
    rows["only"] = coverage.trials(block[roles["trial"]]) if "trial" in roles else None
    tracks, ways = _animals(coverage.data), []
    # Where both fit as well, names beside a trial are its tracks' own.
    for column in list(tracks)[1:][:: 1 if "trial" in roles else -1]:
        present = tracks[column].unique()
        if isinstance(coverage.data, Detections):
            spelled = match_ids(dict.fromkeys(names, 1), set(present), one_each=True)
        else:
            spelled = spelled_as(names, present)
        whom = {"name": rows["animal"].map(spelled), "second": rows["other"].map(spelled)}
        found = pd.DataFrame(whom, dtype=object).join(rows["only"]).reset_index(names="row")
        own = tracks[KEYS[:2]].assign(name=tracks[column]).astype(object)
        found = found.merge(own).merge(own.set_axis(["trial", "other", "second"], axis=1))
        in_trial = found["only"].isna() | (found["only"] == found["trial"])
        ways.append((found[in_trial & (found["animal"] != found["other"])], spelled, column))
    given, spelled, column = max(ways, key=lambda way: (way[0]["row"].nunique(), len(way[1])))
    unknown = [name for name in names if name not in spelled]
    if given.empty:
        cause = f"{some(unknown, 3)} match no animal" if unknown else "none were recorded together"
        raise InputError(
            f"{table.where} has no pair of the study's animals: {cause}. The data have "
            f"{some(tracks[column].unique(), 5)}. Write them alike."
        )
    if unknown:
        log.alert(f"Names in the dyads table that match no animal were left out: {some(unknown)}.")
    if column != "animal":
        log.note("The names in the dyads table were matched to the animals table's `individual`.")
    elif "trial" not in roles and given["row"].duplicated().any():
        log.note("A row of the dyads table holds in every trial that has both of its names.")
    return tracks[KEYS[:2]], given[["row", *KEYS]].sort_values("row", kind="stable")


def _animals(data: Tracks | Detections) -> pd.DataFrame:
    """`trial`, `animal` and, if the animals table has it, `individual`."""
    if isinstance(data, Detections):
        return pd.DataFrame(
            {"trial": "", "animal": sorted(map(str, data.table["animal"].unique()))}
        )
    each = [(trial, name) for trial, names in data.animals.items() for name in names]
    tracks, traits = pd.DataFrame(each, columns=KEYS[:2]), data.traits
    if traits is None or (at := find_column(list(map(str, traits)), "individual")) is None:
        return tracks
    listed = traits.filter(KEYS[:2]).astype("str").assign(individual=traits.iloc[:, at]).dropna()
    listed = listed.drop_duplicates(list(listed)[:-1])
    individuals = tracks.merge(listed, "left")["individual"].map(written, na_action="ignore")
    return tracks.assign(individual=individuals.astype(object).fillna(tracks["animal"]))


def _facts(
    table: Table, block: Block, roles: Roles, log: Log
) -> dict[str, tuple[pd.Series, np.ndarray]]:
    """Each column's values, and which cells are empty. A bare list of pairs says "yes" of each."""
    others = [cells for index, cells in block.items() if index not in roles.values()]
    others = [cells for cells in others if not is_remark(cells.column)]
    if len({cells.column for cells in others} - {*KEYS}) < len(others):
        raise InputError(table.lacks("name of its own for each column", "Rename one."))
    if not others:
        name, count = table.file.stem if table.file else "listed", len(block[0].lines)
        name = "listed" if key(name) in ("dyads", "pairs", *KEYS) else name
        return {name: (pd.Series(["yes"] * count), np.zeros(count, bool))}
    return {
        cells.column: (_values(cells, log), ~matches(cells.values.cast("string"), r"\S"))
        for cells in others
    }


def _values(cells: Cells, log: Log) -> pd.Series:
    values = typed_values(cells.column, pd.Series(labels(cells)).astype("str"), log)
    if values.dtype == float:
        return values
    answers = values.astype("str").str.casefold().map(_ANSWERS)
    return answers if answers.count() == values.count() else values


def _in_both_orders(stated: pd.DataFrame, name: str, where: str) -> pd.Series:
    """A pair given in one order holds for the other too. A value wins over "unknown"."""
    stated = stated.drop_duplicates([*KEYS, "value"])
    values = stated.dropna()
    if (twice := values.duplicated(KEYS, keep=False)).any():
        (trial, animal, other), own = next(iter(values[twice].groupby(KEYS)))
        raise InputError(
            f"{where} gives {animal} and {other}{f' in trial {trial}' * bool(trial)} two values of "
            f"{name}: {some(map(written, own['value']))}. Keep one."
        )
    swapped = {"animal": "other", "other": "animal"}
    parts = [part for each in (values, stated) for part in (each, each.rename(columns=swapped))]
    return pd.concat(parts).drop_duplicates(KEYS).set_index(KEYS)["value"]


def _with_unlisted(
    listed: pd.Series, values: np.ndarray, everyone: pd.MultiIndex, name: str, log: Log
) -> pd.Series:
    """A table with one value only ticks the pairs that have it. Otherwise the rest are unknown."""
    column, unlisted = listed.reindex(everyone), ~everyone.isin(listed.index)
    count = f"{unlisted.sum() // 2:,} of {len(everyone) // 2:,}"
    if len(values) == 1 and values[0] not in ("no", 0):
        value = values[0]
        rest = "no" if value == "yes" else f"not {value}" if isinstance(value, str) else 0.0
        column, taken = column.mask(unlisted, rest), f"were taken as {written(rest)!r}"
    else:
        taken = "count as unknown, and were left out of its tests"
    if unlisted.any():
        log.alert(f"The pairs for which the dyads table gives no {name} ({count}) {taken}.")
    return column
