"""The animals in order of leading, over all of their trials."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.errors import require_choice
from wholeads.plots.names import labels
from wholeads.plots.style import FOLLOWER, MOST_NAMED, MUTED, axes_or_new, name_rows, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Each measure's name on an axis, and its value among equals.
MEASURES = {
    "front_share": ("Share of time in front", 0.5),
    "turn_rank": ("Rank by turning first (1 leads)", None),
    "heeded": ("Heeded by the others (gain)", 0.0),
    "heeds": ("Heeds the others (gain)", 0.0),
}
FEWEST_FOR_INTERVAL = 3


@styled
def plot_leaders(
    leaders: pd.DataFrame, measure: str = "front_share", *, ax: Axes | None = None
) -> Axes:
    """Rank the animals over all trials: a mean with its 95% interval, and a tick for each trial.

    An animal in one trial has that trial's interval, and one in two trials has none.

    Parameters
    ----------
    leaders : pandas.DataFrame
        A tracks result's `leaders`, or some of its rows.
    measure : {"front_share", "turn_rank", "heeded", "heeds"}
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_tracks(wl.simulate.simulate_flock(animals=3, frames=1500))
    >>> plot_leaders(result.leaders).get_xlabel()
    'Share of time in front'
    """
    require_choice("measure", measure, [name for name in MEASURES if name in leaders])
    means = standings(leaders, measure)
    return draw_standings(means, leaders[["individual", measure]], ax=axes_or_new(ax))


def standings(leaders: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return each individual's `mean`, `low` and `high`, with the leading one first."""
    from scipy import special

    own = leaders.groupby("individual", sort=False)
    mean, trials = own[measure].mean(), own[measure].count()
    several = trials.where(trials >= FEWEST_FOR_INTERVAL)
    margin = own[measure].sem() * special.stdtrit(several - 1, 0.975)
    table = pd.DataFrame({"mean": mean, "low": mean - margin, "high": mean + margin})
    for side in ("low", "high"):
        table[side] = table[side].mask(trials == 1, own[f"{measure}_{side}"].first())
    return table.sort_values("mean", ascending=measure == "turn_rank", kind="stable")


@styled
def draw_standings(
    means: pd.DataFrame, trials: pd.DataFrame, *, named: bool = True, ax: Axes
) -> Axes:
    """Draw `standings` in their order, over the columns `individual` and the measure by trial."""
    measure, row = str(trials.columns[1]), np.arange(len(means))
    title, even = MEASURES[measure]
    size = 4 if len(means) <= MOST_NAMED else 1.8
    again = trials[trials["individual"].duplicated(keep=False)]
    at = means.index.get_indexer(again["individual"])
    ax.plot(
        again[measure][at >= 0], at[at >= 0], "|", color=MUTED, alpha=0.6, ms=1.2 * size, mew=0.6
    )
    ax.hlines(row, means["low"], means["high"], FOLLOWER, linewidth=size / 3.5, zorder=3)
    ax.plot(means["mean"], row, "o", color=FOLLOWER, ms=size, zorder=3)
    if even is not None:
        ax.axvline(even, color=MUTED, linewidth=0.8, linestyle=":")
    name_rows(ax, list(labels(means.index).values()) if named else [])
    ax.set_ylim(max(len(means), 1) - 0.5, -0.5)
    ax.set_xlabel(title)
    if measure == "front_share":
        ax.set_xlim(-0.02, 1.02)
    elif measure == "turn_rank":
        ax.set_xlim(left=0.5)
        ax.locator_params(axis="x", integer=True)
    elif (known := pd.concat([means["mean"], means["low"], means["high"]]).dropna()).nunique() > 1:
        # One trial with little data has a wild gain, which must not set the scale.
        low, high = min(known.quantile(0.02), 0), max(known.quantile(0.98), 0)
        ax.set_xlim(low - 0.15 * (high - low), high + 0.15 * (high - low))
    return ax
