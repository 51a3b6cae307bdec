"""Figures of who is in front."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.errors import require_choice
from wholeads.plots.names import labels
from wholeads.plots.style import (
    FOLLOWER,
    LEADER,
    MUTED,
    axes_or_new,
    log_scale,
    name_rows,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wholeads.tracks.order.all_trials import Leadership


@styled
def plot_front_shares(leadership: Leadership, trial: str, *, ax: Axes | None = None) -> Axes:
    """Draw each animal's share of time in front in one trial, with its 95% interval.

    Parameters
    ----------
    leadership : Leadership
        A result's `leadership`.
    trial : str
        The name of a trial.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_tracks(wl.simulate.simulate_flock(animals=3, frames=1500))
    >>> ax = plot_front_shares(result.leadership, "flock 1")
    """
    ax = axes_or_new(ax)
    rows = leadership.of_trial("leaders", trial).dropna(subset="front_share")
    rows = rows.sort_values("front_share", ascending=False)
    place, colours = np.arange(len(rows)), np.where(rows["role"] == "leader", LEADER, FOLLOWER)
    ax.axvline(0.5, color=MUTED, linewidth=0.8, linestyle=":")
    ax.hlines(place, rows["front_share_low"], rows["front_share_high"], list(colours), linewidth=1)
    ax.scatter(rows["front_share"], place, 14, list(colours))
    name_rows(ax, list(labels(rows["animal"]).values()))
    ax.set(xlim=(-0.02, 1.02), xlabel="Share of time in front")
    return ax


@styled
def plot_leader_shares(leadership: Leadership, *, ax: Axes | None = None) -> Axes:
    """Count trials by their leader's share of time in front, and accumulate them (Figure S2).

    Parameters
    ----------
    leadership : Leadership
        A result's `leadership`.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_tracks(wl.simulate.simulate_flock(animals=3, frames=1500))
    >>> ax = plot_leader_shares(result.leadership)
    """
    ax = axes_or_new(ax)
    shares = leadership.leaders.query("role == 'leader'")["front_share"]
    counts, edges = np.histogram(shares, np.linspace(0.5, 1, 11))
    ax.bar(edges[:-1], counts, 0.05, align="edge", color=LEADER, edgecolor="white")
    ax.plot(edges, np.append(0, counts.cumsum()), color="black", label="Running total")
    ax.set(xlabel="Leader's share of time in front", ylabel="Trials")
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.legend(loc="upper left")
    return ax


@styled
def plot_spells(leadership: Leadership, *, by: str = "number", ax: Axes | None = None) -> Axes:
    """Share out spells in front over their durations, by "number" or by "time" (Figure S3).

    Parameters
    ----------
    leadership : Leadership
        A result's `leadership`.
    by : {"number", "time"}
        Whether each spell counts once, or by its length.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_tracks(wl.simulate.simulate_flock(animals=3, frames=1500))
    >>> ax = plot_spells(result.leadership)
    """
    require_choice("by", by, ("number", "time"))
    fps = leadership.groups["fps"].max()
    return draw_spells(leadership.spells, fps, by=by, ax=axes_or_new(ax))


@styled
def draw_spells(spells: pd.DataFrame, fps: float, *, by: str, ax: Axes) -> Axes:
    """Draw the table of spells."""
    duration = spells["duration"].to_numpy()
    weights = spells["spells"].to_numpy() * (duration if by == "time" else 1)
    if len(duration):
        # Bins double in width from one frame, so that none falls between two whole frames.
        frame = 1 / fps
        edges = 0.999 * frame * 2.0 ** np.arange(np.log2(duration.max() / frame + 0.5) // 1 + 2)
        heights = np.histogram(duration, edges, weights=weights / weights.sum())[0]
        ax.bar(edges[:-1], heights, np.diff(edges), align="edge", color=FOLLOWER, edgecolor="white")
        log_scale(ax, "x")
    what = "spells" if by == "number" else "time in front"
    ax.set(xlabel="Duration of a spell in front (s)", ylabel=f"Share of {what}")
    return ax
