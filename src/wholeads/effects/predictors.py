"""From a table's columns to the comparisons that they allow, and from slopes to effects.csv."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wholeads.effects.slope import Slope
from wholeads.effects.units import codes
from wholeads.resampling.multiple import false_discovery_rate, holm
from wholeads.resampling.trait_cuts import is_numeric

# Up to so many categories are compared two by two. Of more, each is compared with the rest.
MOST_PAIRED, THE_REST = 4, "the rest"
BASELINE = re.compile(r"(?i)no|none|false|control|before|not .*")
# A main outcome has this many times the share of the error rate that another has.
MAIN_WEIGHT = 3
COLUMNS = {
    **{"predictor": "str", "outcome": "str"},
    **dict.fromkeys(["estimate", "low", "high", "p", "p_adjusted"], float),
    "significant": bool,
    **dict.fromkeys(["level", "versus", "higher", "given", "unit"], "str"),
    **{"n": int, "error": float, "measurement_error": float, "freedom": float, "note": "str"},
}


class Contrast(NamedTuple):
    """A number as it is, or 1 for the category `level` and 0 for `versus`. Other rows are NaN."""

    predictor: str
    values: np.ndarray
    level: str | None = None
    versus: str | None = None

    def row(self, outcome: str, slope: Slope, given: Iterable[str], unit: str, n: int) -> dict:
        """Return a row of the table. `higher` names the side with more of the outcome."""
        sides = (self.versus, self.level) if self.level else ("smaller", "larger")
        return {
            "predictor": self.predictor,
            "outcome": outcome,
            **slope._asdict(),
            "level": self.level,
            "versus": self.versus,
            "higher": sides[int(slope.estimate > 0)] if abs(slope.estimate) > 0 else None,
            "given": ", ".join(given),
            "unit": unit,
            "n": n,
        }


def contrasts(column: pd.Series) -> Iterator[Contrast]:
    """Yield a column's comparisons. Categories without an order take a baseline first."""
    name = str(column.name)
    if is_numeric(column):
        yield Contrast(name, column.to_numpy(float, na_value=np.nan))
        return
    number, levels = _categories(column)
    if len(levels) > MOST_PAIRED:
        for code, level in enumerate(levels):
            yield Contrast(name, np.where(number < 0, np.nan, number == code), level, THE_REST)
        return
    for first, second in combinations(range(len(levels)), 2):
        values = np.select([number == first, number == second], [0, 1], np.nan)
        yield Contrast(name, values, levels[second], levels[first])


def covariates(table: pd.DataFrame) -> np.ndarray:
    """Return numbers as they are, and a column for each category. Unknown values are NaN."""
    columns = [np.empty((len(table), 0))]
    for _, column in table.items():
        if is_numeric(column):
            columns.append(column.to_numpy(float, na_value=np.nan)[:, None])
        else:
            number, levels = _categories(column)
            columns.append(
                np.where(number[:, None] < 0, np.nan, number[:, None] == range(len(levels)))
            )
    return np.hstack(columns)


def for_each_outcome(weights: ArrayLike | None, outcomes: pd.DataFrame) -> np.ndarray:
    """Return weights as (row, outcome), from none, one column or one for each."""
    given = np.asarray(1 if weights is None else weights, float)
    return np.broadcast_to(given.T, outcomes.shape[::-1]).T


def effect_table(rows: Iterable[dict], alpha: float, main: Collection[str] = ()) -> pd.DataFrame:
    """Return the rows with adjusted p-values.

    The false discovery rate is held over each predictor's rows, with more weight on the `main`
    outcomes. Holm's factor then allows for the other predictors, so that the real effects of one
    do not ease the way for another.
    """
    rows = list(rows)
    extra = dict.fromkeys(name for row in rows for name in row if name not in COLUMNS)
    table = pd.DataFrame(rows, columns=[*COLUMNS, *extra])
    adjusted, families = table["p"].to_numpy(float, copy=True), codes(table["predictor"].to_numpy())
    smallest = np.full(families.max(initial=-1) + 1, np.nan)
    weights = np.where(table["outcome"].isin(list(main)), MAIN_WEIGHT, 1)
    for own in families == np.arange(len(smallest))[:, None]:
        adjusted[own] = false_discovery_rate(adjusted[own], weights[own])
    np.fmin.at(smallest, families, adjusted)
    adjusted = np.minimum(adjusted * (holm(smallest) / np.maximum(smallest, 1e-300))[families], 1)
    return table.assign(p_adjusted=adjusted, significant=adjusted <= alpha).astype(COLUMNS)


def _categories(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        text = column.map(str, na_action="ignore")
        order = sorted(set(text.dropna()), key=lambda name: (not BASELINE.fullmatch(name), name))
        column = text.astype(pd.CategoricalDtype(order))
    number, levels = pd.factorize(column, sort=True)
    return number, [*map(str, levels)]
