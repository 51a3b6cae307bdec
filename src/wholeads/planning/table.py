"""The sizes of study that are tried, and the rows of `plan.csv`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product

import pandas as pd

# Multiples of the pilot: along the axis that a question turns on, and along the other.
MAIN_MULTIPLES, OTHER_MULTIPLES = (1, 2, 3, 4, 6, 8), (1, 2, 4, 8)
LINK, TRAIT = "link", "trait"
QUESTION = ["question", "predictor", "outcome", "level", "versus"]
# One planned test is read at this level, whatever `--alpha` is, and this much power is enough.
LEVEL, ENOUGH = 0.05, 0.8
Row = dict[str, object]


@dataclass(frozen=True)
class Size:
    """A study's two axes, by name: how many trials or tags, and how many minutes or days."""

    count_name: str
    count: int
    length_name: str
    length: float

    def grid(self, *, by_length: bool = False) -> list[tuple[int, int, Row]]:
        """List the multiples of the count and of the length, each with its columns of size."""
        multiples = (MAIN_MULTIPLES, OTHER_MULTIPLES)[:: -1 if by_length else 1]
        main, grid = self.length_name if by_length else self.count_name, []
        for more, longer in product(*multiples):
            sizes = {self.count_name: more * self.count, self.length_name: longer * self.length}
            grid.append((more, longer, {"size": sizes[main], "size_unit": main, **sizes}))
        return grid


def significant_digits(value: float, digits: int = 2) -> float:
    """Round a size or an effect to what a pilot can tell."""
    return float(f"{value:.{digits}g}")


def effects_to_plant(usual: Iterable[float], pilot: float) -> dict[float, bool]:
    """Return the effects in order, each with whether it is the pilot's own."""
    own = significant_digits(abs(pilot), 3)
    return {effect: effect == own for effect in sorted({*usual, own}) if effect > 0}


def plan_table(rows: Iterable[Mapping[str, object]], size: Size, extra: list[str]) -> pd.DataFrame:
    """Put rows in the columns of `plan.csv`. `extra` are those of one half."""
    columns = [
        *(*QUESTION[:3], "size", "effect", "power", "power_low"),
        *("power_high", "power_adjusted", "size_unit", size.count_name, size.length_name),
        *("effect_unit", "as_in_pilot", "pilot_found", *QUESTION[3:], *extra),
    ]
    table = pd.DataFrame(list(rows), columns=columns)
    text = [*QUESTION, "size_unit", "effect_unit"]
    table = table.astype(dict.fromkeys(text, "str") | {"as_in_pilot": bool, "pilot_found": bool})
    return table.round(dict.fromkeys(table.filter(like="power"), 3))


def questions(plan: pd.DataFrame) -> list[pd.DataFrame]:
    """Split a plan into its questions, in order."""
    return [rows for _, rows in plan.groupby(QUESTION, dropna=False, sort=False)]


def effect_to_quote(rows: pd.DataFrame) -> float:
    """Return the pilot's own effect, unless that is only the luckiest of many pairs'."""
    own, first = rows["as_in_pilot"], rows.iloc[0]
    if own.any() and (first["pilot_found"] or first["question"] == TRAIT):
        return rows["effect"][own].iloc[0]
    return rows["effect"][~own].unique()[-2]


def size_axes(rows: pd.DataFrame) -> list[str]:
    """Name one question's two axes of size, the one in `size` first."""
    names = rows.columns.intersection(["trials", "minutes", "tags", "days"])
    return sorted(names, key=lambda name: name != rows["size_unit"].iloc[0])


def along(rows: pd.DataFrame, axis: str) -> pd.DataFrame:
    """Keep the rows in which only this axis of size differs from the pilot's."""
    (other,) = set(size_axes(rows)) - {axis}
    return rows[rows[other] == rows[other].min()]


def helped_by(rows: pd.DataFrame, axis: str) -> bool:
    """Say whether the axis bears on the power of one planned test."""
    if rows["question"].iloc[0] != LINK or axis in ("minutes", "days"):
        return True
    return axis == "trials" and rows["trials_together"].nunique() > 1
