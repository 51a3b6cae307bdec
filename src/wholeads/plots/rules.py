"""Fitted rules with their bands."""

import pandas as pd
from matplotlib.axes import Axes

from wholeads.errors import InputError
from wholeads.plots.style import MUTED, axes_or_new, colour, label, styled

# What a positive value means, and what the function is of.
RULES = {
    ("turn_rate", "attraction"): ("turning towards a neighbour", "distance to neighbour ({})"),
    ("turn_rate", "alignment"): ("turning to a neighbour's heading", "distance to neighbour ({})"),
    ("turn_rate", "wall"): ("turning away from the wall", "distance to wall ({})"),
    ("speed_change", "attraction"): (
        "speeding up towards a neighbour",
        "distance to neighbour ({})",
    ),
    ("speed_change", "own_speed"): ("returning to a preferred speed", "own speed ({}/s)"),
    ("speed_change", "wall"): ("braking before the wall", "distance to wall ({})"),
}


@styled
def plot_rule(
    rules: pd.DataFrame, measure: str, term: str, *, unit: str = "units", ax: Axes | None = None
) -> Axes:
    """Draw one fitted function for every category, from the table that `fit_rules` returns."""
    rows = rules[(rules["measure"] == measure) & (rules["term"] == term)]
    if rows.empty:
        raise InputError(f"No function {term} was fitted for {measure}.")
    ax, order = axes_or_new(ax), list(rules["category"].unique())
    for name, curve in rows.groupby("category", sort=False):
        number = order.index(name)
        ax.fill_between(
            curve["at"], curve["low"], curve["high"], color=colour(number), alpha=0.2, lw=0
        )
        dashes = ("-", "--", "-.", ":")[number % 4]
        ax.plot(curve["at"], curve["value"], dashes, color=colour(number), label=label(name))
    ax.axhline(0, color=MUTED, lw=0.5)
    meaning, variable = RULES[measure, term]
    size = "turn rate (rad/s)" if measure == "turn_rate" else f"speeding up ({unit}/s²)"
    ax.set(title=meaning, xlabel=variable.format(unit), ylabel=size)
    ax.locator_params(nbins=4)
    ax.legend()
    return ax
