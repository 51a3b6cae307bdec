"""The pictures of the study's own questions, for both halves: traits, periods and pairs."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from wholeads.plots.effects import plot_effect
from wholeads.report.parts import Picture
from wholeads.report.sheets import Plot, panels
from wholeads.report.words import p_text

PANEL, MOST_PREDICTORS = (2.15, 2.5), 3
THE_EFFECT = (
    "Black is the tested effect with its 95% interval: for a number a line in its fan, and for a "
    "category a diamond, measured from the dotted mean of the other category."
)


def tested(effects: pd.DataFrame, question: str) -> pd.DataFrame:
    """Return a question's rows that have a p-value, the surest first."""
    rows = effects[effects["question"] == question] if len(effects) else effects
    return rows.dropna(subset="p").sort_values("p", kind="stable")


def shown_outcomes(
    rows: pd.DataFrame, main: Sequence[str], others: Sequence[str] = ()
) -> list[str]:
    """Choose the main outcomes that were tested, and the surest other one if it is significant."""
    sure = rows["outcome"][rows["significant"] & rows["outcome"].isin(others)]
    return [name for name in main if name in set(rows["outcome"])] + list(sure[:1])


def panel(
    table: pd.DataFrame, predictor: str, outcome: str, rows: pd.DataFrame | None, **options: Any
) -> Plot:
    """Return one panel, holding no more of the table than it draws."""
    named = [predictor, outcome, *(options[key] for key in ("by", "joined") if key in options)]
    columns = table[list(dict.fromkeys(named))]
    return partial(plot_effect, columns, predictor, outcome, effects=rows, **options)


def grid(
    name: str,
    dots: str,
    rows: pd.DataFrame,
    predictors: pd.DataFrame,
    outcomes: pd.DataFrame,
    shown: Sequence[str],
) -> list[Picture]:
    """Draw a row of panels for each of the first few predictors that `rows` test."""
    names = [name for name in predictors if name in set(rows["predictor"])][:MOST_PREDICTORS]
    plots = []
    for predictor in names:
        # A trait may have the name of an outcome.
        own = f"{predictor} " if predictor in shown else predictor
        table = outcomes[list(shown)].assign(**{own: predictors[predictor].array})
        renamed = rows.replace({"predictor": {predictor: own}})
        plots += [panel(table, own, outcome, renamed) for outcome in shown]
    caption = f"{dots} {THE_EFFECT}"
    return [panels(name, caption, plots, PANEL, columns=len(shown))] if plots else []


def by_trait_and_period(
    effects: pd.DataFrame, table: pd.DataFrame, main: Sequence[str]
) -> list[Picture]:
    """Draw the trait whose effect changed most clearly, from a row for each animal and period."""
    rows = tested(effects, "trait by period")
    traits = [trait for name in rows["predictor"] if (trait := name.rpartition(":")[0]) in table]
    if not traits:
        return []
    trait, rows = traits[0], rows[rows["predictor"] == f"{traits[0]}:period"]
    across, by = (trait, "period") if table[trait].dtype.kind in "iuf" else ("period", trait)
    shown = shown_outcomes(rows, main)
    p = rows.drop_duplicates("outcome").set_index("outcome")["p_adjusted"][shown]
    caption = (
        f"The effect of {trait} in each period. Lines that are not parallel mean that it changed: "
        f"adjusted, from left to right, {', '.join(map(p_text, p))}."
    )
    plots = [panel(table, across, outcome, None, by=by) for outcome in shown]
    return [panels("trait_by_period", caption, plots, (2.8, 2.4))] if plots else []
