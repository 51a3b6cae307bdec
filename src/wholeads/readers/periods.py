"""The table of periods: named stretches of time that are compared."""

from itertools import pairwise

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.readers.bounds import read_bounds
from wholeads.readers.coverage import Coverage
from wholeads.readers.log import some
from wholeads.readers.side_tables import PERIODS
from wholeads.readers.tables.names import find_roles
from wholeads.readers.tables.table import Table
from wholeads.readers.tables.times import TimeOptions
from wholeads.readers.tables.values import labels, one_spelling
from wholeads.readers.traits import is_remark

_COLUMNS = "Name the columns period, start, end and, for tracks, perhaps trial."


def read_periods(
    table: Table, whole: Coverage, cut: Coverage, options: TimeOptions
) -> pd.DataFrame:
    """`period`, `trial`, `start` and `end`, in order and within what `cut` covers.

    Times count as in the `whole` data, so that --start does not move the periods.
    """
    roles, block = find_roles(table.names, PERIODS), table.whole()
    timed = "trial" not in roles or {"start", "end"} & {*roles}
    for role in ("period", "start", "end") if timed else ("period",):
        if role not in roles:
            raise InputError(table.lacks(f"column {role!r}", _COLUMNS))
    for index, name in enumerate(table.names):
        if index not in roles.values() and not is_remark(name):
            raise InputError(f"{table.where} has the unknown column {name!r}. {_COLUMNS}")
    names = pd.Series(labels(block[roles["period"]])).astype(object)
    if names.isna().any():
        raise block[roles["period"]].error(names.isna(), "names no period. Give each row its own.")
    names = names.map(one_spelling(names.value_counts().to_dict()))
    if names.nunique() < 2:
        raise InputError(
            f"{table.where} names only the period {names[0]!r}, and it takes two to compare. Add "
            "another, or select this one with --start and --end."
        )
    rows = read_bounds(table, block, roles, whole, options)
    rows = rows.assign(period=names[rows["row"]].to_numpy()).sort_values("start", kind="stable")
    asked = _merged(rows, table.where, whole)
    rows = asked.join(cut.bounds.add_suffix("_of_data"), on="trial", how="inner").sort_index()
    rows[["start", "end"]] = np.clip(
        rows[["start", "end"]], rows[["start_of_data"]].values, rows[["end_of_data"]].values
    )
    rows = rows[cut.with_pairs(rows)]
    for name, own in asked[~asked["period"].isin(rows["period"])].groupby("period", sort=False):
        when = whole.words(own["start"].min(), own["end"].max())
        raise cut.empty(f"{table.where}: the period {name!r} ({when})")
    for name, own in rows.groupby("period", sort=False):
        when = cut.words(own["start"].min(), own["end"].max())
        parts = f", in {len(own)} stretches or trials" * (len(own) > 1)
        options.log.note(f"The period {name} runs {when}{parts}.")
    if unused := [name for name in cut.bounds.index if name not in {*rows["trial"]}]:
        options.log.alert(f"In no period, and so not compared between periods: {some(unused)}.")
    return rows[["period", "trial", "start", "end"]].reset_index(drop=True)


def _merged(rows: pd.DataFrame, where: str, coverage: Coverage) -> pd.DataFrame:
    """Join the rows of one period that touch, and refuse periods that share a time."""
    rows, joined = rows.reset_index(drop=True), []
    reach = rows.groupby("trial")["end"].cummax()
    for trial, own in rows.groupby("trial"):
        joined.append(kept := own.index[0])
        for before, row in pairwise(own.index):
            names, start = rows["period"][[before, row]].unique(), rows.at[row, "start"]
            if len(names) > 1 and start < reach[before]:
                when = coverage.words(start, min(reach[before], rows.at[row, "end"]))
                raise InputError(
                    f"{where}: the periods {names[0]!r} and {names[1]!r} overlap {when}"
                    f"{f' in trial {trial}' * bool(trial)}. Give each time to one period."
                )
            if len(names) > 1 or start > reach[before]:
                joined.append(kept := row)
            rows.at[kept, "end"] = reach[row]
    return rows.loc[sorted(joined)]
