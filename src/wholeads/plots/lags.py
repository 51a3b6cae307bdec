"""Lags between two animals (Fernandez-Gracia et al., Figures 1 to 3 and 6)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wholeads.plots.names import label, labels
from wholeads.plots.style import (
    FOLLOWER,
    LEADER,
    axes_or_new,
    band,
    colour,
    log_scale,
    styled,
)
from wholeads.units import HOUR

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wholeads.detections.published.arrow import Arrow


@styled
def plot_events(times: dict[str, ArrayLike], *, ax: Axes | None = None) -> Axes:
    """Mark each animal's times on a row of its own (Figures 1A and 2A).

    Parameters
    ----------
    times : dict of str to array_like
        Each animal's name and times, as numbers in one unit.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> ax = wl.plots.plot_events({"A": [0, 10, 20], "B": [1, 12, 21]})
    """
    ax = axes_or_new(ax)
    colours = [colour(row) for row in range(len(times))]
    ax.eventplot([np.asarray(own) for own in times.values()], colors=colours, linewidths=0.6)
    ax.set_yticks(range(len(times)), labels(times).values())
    ax.set_xlabel("Time")
    return ax


@styled
def plot_lags(
    arrow: Arrow, names: tuple[str, str] = ("A", "B"), *, unit: str = "s", ax: Axes | None = None
) -> Axes:
    """Draw the two cumulative distributions of lags, and the arrow between them.

    Parameters
    ----------
    arrow : Arrow
        From `ks_arrow`, or from a result's `arrow`.
    names : tuple of str
        The first and the second animal.
    unit : str
        The name of the times' unit, for the labels.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> wl.plots.plot_lags(wl.detections.ks_arrow([0, 10, 20], [1, 12, 21])).get_title()
    'Arrow 1.00 at 2 s'
    """
    ax, (first, second), heights = axes_or_new(ax), labels(names).values(), []
    for lags, ink, text in (
        (arrow.second_after_first, FOLLOWER, f"{second} after {first}"),
        (arrow.first_after_second, LEADER, f"{first} after {second}"),
    ):
        share = np.arange(1, len(lags) + 1) / max(len(lags), 1)
        every = len(lags) // 2000 + 1
        ax.step(lags[::every], share[::every], where="post", color=ink, label=text)
        heights.append(np.searchsorted(lags, arrow.tau, "right") / max(len(lags), 1))
    if np.isfinite(arrow.arrow):
        style = {"arrowstyle": "-|>", "color": "black", "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", (arrow.tau, heights[0]), (arrow.tau, heights[1]), arrowprops=style)
        ax.set_title(f"Arrow {abs(arrow.arrow):.2f} at {arrow.tau:,.6g} {unit}")
        log_scale(ax, "x")
    ax.set(xlabel=f"Lag ({unit})", ylabel="Share of lags up to this long", ylim=(0, 1.25))
    ax.set_yticks([0, 0.25, 0.5, 0.75, 1])
    ax.legend(loc="upper left", fontsize=7, borderaxespad=0)
    return ax


@styled
def plot_arrows(
    arrows: dict[str, ArrayLike], *, observed: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw distributions of arrows, and one pair's own arrow as a line (Figures 1C, 2C and 3).

    Parameters
    ----------
    arrows : dict of str to array_like
        The name and the signed arrows of each distribution.
    observed : float, optional
        The arrow to mark.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> a, b = wl.simulate.toy_times()
    >>> null = {"reshuffled": wl.detections.reshuffled_arrows(a, b, resamples=99)}
    >>> ax = wl.plots.plot_arrows(null, observed=wl.detections.ks_arrow(a, b).arrow)
    """
    ax = axes_or_new(ax)
    for name, values in arrows.items():
        values = np.asarray(values, float)
        ax.hist(values[np.isfinite(values)], 40, density=True, histtype="step", label=label(name))
    if observed is not None:
        ax.axvline(observed, color="black", label="observed")
    ax.set(xlabel="Arrow (right of 0: the first animal leads)", ylabel="Probability density")
    ax.legend()
    return ax


@styled
def plot_rates(
    rates: pd.DataFrame, *, kind: str = "follows", unit: str = "s", ax: Axes | None = None
) -> Axes:
    """Draw a result's appearance `rates` for one kind of link, with 95% bands.

    Parameters
    ----------
    rates : pandas.DataFrame
        A result's `rates`.
    kind : {"follows", "avoids"}
    unit : str
        The name of the times' unit. With "s", rates are drawn per hour.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_detections(wl.simulate.simulate_visits(days=200))
    >>> wl.plots.plot_rates(result.rates).get_ylabel()
    'Appearances per hour'
    """
    ax = axes_or_new(ax)
    per, per_name = (HOUR, "hour") if unit == "s" else (1, unit)
    for (order, curve), ink in zip(
        rates[rates["kind"] == kind].groupby("order"), (FOLLOWER, LEADER), strict=False
    ):
        lag, rate, error = (curve["lag_from"] + curve["lag_to"]) / 2, curve["rate"], curve["error"]
        ax.plot(lag, per * rate, "o-", color=ink, markersize=3, label=order)
        band(ax, lag, per * rate, 2 * per * error, ink)
    ax.set(xlabel=f"Time since the other appeared ({unit})", ylabel=f"Appearances per {per_name}")
    ax.set_ylim(bottom=0)
    ax.legend()
    return ax
