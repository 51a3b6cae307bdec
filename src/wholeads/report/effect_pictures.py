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


def _column(table: pd.DataFrame, name: str) -> Any:
    """Find a user's column, which has another name where its own is one of ours."""
    found = (
        table[each].array for each in (f"trait_{name}", f"{name}_given", name) if each in table
    )
    return next(found, None)


def grid(
    name: str,
    dots: str,
    rows: pd.DataFrame,
    predictors: pd.DataFrame,
    outcomes: pd.DataFrame,
    shown: Sequence[str],
) -> list[Picture]:
    """Draw a row of panels for each of the first few predictors that `rows` test."""
    columns = {name: _column(predictors, name) for name in rows.sort_index()["predictor"]}
    plots = []
    for predictor, values in [each for each in columns.items() if each[1] is not None][
        :MOST_PREDICTORS
    ]:
        # A trait may have the name of an outcome.
        own = f"{predictor} "
        table = outcomes[list(shown)].assign(**{own: values})
        renamed = rows[rows["predictor"] == predictor].assign(predictor=own)
        plots += [panel(table, own, outcome, renamed) for outcome in shown]
    caption = f"{dots} {THE_EFFECT}"
    return [panels(name, caption, plots, PANEL, columns=len(shown))] if plots else []


def by_trait_and_period(
    effects: pd.DataFrame, table: pd.DataFrame, main: Sequence[str]
) -> list[Picture]:
    """Draw the trait whose effect changed most clearly, from a row for each animal and period."""
    rows = tested(effects, "trait by period")
    trait = rows["predictor"].iloc[0].rpartition(":")[0] if len(rows) else ""
    if (values := _column(table, trait)) is None:
        return []
    rows, own = rows[rows["predictor"] == f"{trait}:period"], f"{trait} "
    table = table.assign(**{own: values})
    across, by = (own, "period") if table[own].dtype.kind in "iuf" else ("period", own)
    shown = shown_outcomes(rows, main)
    p = rows.drop_duplicates("outcome").set_index("outcome")["p_adjusted"][shown]
    caption = (
        f"The effect of {trait} in each period. Lines that are not parallel mean that it changed: "
        f"adjusted, from left to right, {', '.join(map(p_text, p))}."
    )
    plots = [panel(table, across, outcome, None, by=by) for outcome in shown]
    return [panels("trait_by_period", caption, plots, (2.8, 2.4))] if plots else []
