"""Fitted rules with their bands, and beside the measured curves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from wholeads.errors import InputError
from wholeads.plots.names import label
from wholeads.plots.style import (
    DASHES,
    MUTED,
    axes_or_new,
    colour,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# What a positive value means, and what the function is of.
RULES = {
    ("turn_rate", "attraction"): ("turning towards a neighbour", "distance to neighbour ({})"),
    ("turn_rate", "alignment"): ("aligning with a neighbour", "distance to neighbour ({})"),
    ("turn_rate", "wall"): ("turning away from the wall", "distance to wall ({})"),
    ("speed_change", "attraction"): (
        "speeding up to close in",
        "distance to neighbour ({})",
    ),
    ("speed_change", "speed_matching"): (
        "matching a neighbour's speed",
        "distance to neighbour ({})",
    ),
    ("speed_change", "own_speed"): ("returning to a preferred speed", "own speed ({}/s)"),
    ("speed_change", "wall"): ("braking before the wall", "distance to wall ({})"),
}


@styled
def plot_rule(
    rules: pd.DataFrame, measure: str, term: str, *, unit: str = "units", ax: Axes | None = None
) -> Axes:
    """Draw one fitted function for every category, with its 95% band.

    Parameters
    ----------
    rules : pandas.DataFrame
        A result's `rules`.
    measure : {"turn_rate", "speed_change"}
    term : {"attraction", "alignment", "speed_matching", "own_speed", "wall"}
    unit : str
        The unit of length, for the labels.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> rules = wl.analyse_tracks(wl.simulate.simulate_shoals(trials=1, frames=2400, seed=1)).rules
    >>> plot_rule(rules, "turn_rate", "attraction").get_title()
    'turning towards a neighbour'
    """
    ax = axes_or_new(ax)
    for number, name, curve in _curves(rules, measure, term):
        ax.fill_between(
            curve["at"], curve["low"], curve["high"], color=colour(number), alpha=0.2, lw=0
        )
        ax.plot(curve["at"], curve["value"], DASHES[number % 4], color=colour(number), label=name)
    return _labelled(ax, measure, term, unit)


@styled
def plot_rule_check(
    rules: pd.DataFrame, measure: str, *, unit: str = "units", ax: Axes | None = None
) -> Axes:
    """Draw the measured response to a neighbour's place (dots) and the rule's prediction (lines).

    Parameters
    ----------
    rules : pandas.DataFrame
        A result's `rules`.
    measure : {"turn_rate", "speed_change"}
    unit : str
        The unit of length, for the labels.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> rules = wl.analyse_tracks(wl.simulate.simulate_shoals(trials=1, frames=2400, seed=1)).rules
    >>> plot_rule_check(rules, "turn_rate").get_ylabel()
    'turn rate (rad/s)'
    """
    ax = axes_or_new(ax)
    for number, name, curve in _curves(rules, measure, "attraction"):
        ax.plot(curve["at"][::3], curve["measured"][::3], "o", ms=2.5, color=colour(number))
        ax.plot(curve["at"], curve["predicted"], color=colour(number), lw=1, label=name)
    _labelled(ax, measure, "attraction", unit).set_title("measured and predicted")
    return ax


def _curves(
    rules: pd.DataFrame, measure: str, term: str
) -> Iterator[tuple[int, str, pd.DataFrame]]:
    rows = rules[(rules["measure"] == measure) & (rules["term"] == term)]
    if rows.empty:
        raise InputError(f"No function {term} was fitted for {measure}.")
    order = list(rules["category"].unique())
    for name, curve in rows.groupby("category", sort=False):
        yield order.index(name), label(name), curve


def _labelled(ax: Axes, measure: str, term: str, unit: str) -> Axes:
    ax.axhline(0, color=MUTED, lw=0.5)
    meaning, variable = RULES[measure, term]
    size = "turn rate (rad/s)" if measure == "turn_rate" else f"speeding up ({unit}/s²)"
    size = "rate of matching (1/s)" if term == "speed_matching" else size
    ax.set(title=meaning, xlabel=variable.format(unit), ylabel=size)
    ax.legend()
    return ax
