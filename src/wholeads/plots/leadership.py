"""Figures of who turns first."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.errors import InputError, require_choice
from wholeads.plots.names import labels
from wholeads.plots.style import (
    FOLLOWER,
    LEADER,
    MOST_NAMED,
    MUTED,
    SEQUENTIAL,
    axes_or_new,
    band,
    name_rows,
    styled,
    time_axis,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wholeads.tracks.order.all_trials import Leadership

TIMELINES = {
    "front_share": ("Share of time in front", SEQUENTIAL),
    "turn_rank": ("Rank by turning first", f"{SEQUENTIAL}_r"),
    "delay_after_first": ("Delay after the first to turn (s)", f"{SEQUENTIAL}_r"),
}


@styled
def plot_correlation(
    leadership: Leadership, trial: str, leader: str, follower: str, *, ax: Axes | None = None
) -> Axes:
    """Draw a pair's directional correlation, overall and by who is in front (Figures S4-S7).

    Parameters
    ----------
    leadership : Leadership
        A result's `leadership`.
    trial : str
        The name of a trial.
    leader, follower : str
        A pair as `leadership.curves` names it.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_tracks(wl.simulate.simulate_flock(animals=3, frames=1500))
    >>> pair = result.delays.loc[0, ["trial", "leader", "follower"]]
    >>> ax = plot_correlation(result.leadership, *pair)
    """
    curves = leadership.of_trial("curves", trial)
    curve = curves[(curves["leader"] == leader) & (curves["follower"] == follower)]
    if curve.empty:
        raise InputError(
            f"Trial {trial} has no curve with leader {leader!r} and follower {follower!r}. Choose "
            "a pair in the table of curves, or use directional_correlation."
        )
    return draw_correlation(curve, ax=axes_or_new(ax))


@styled
def draw_correlation(curve: pd.DataFrame, *, ax: Axes) -> Axes:
    """Draw one pair's rows of the table of curves."""
    leader, follower = labels(curve[["leader", "follower"]].iloc[0]).values()
    lag, whole = curve["lag"], curve["correlation"]
    ax.axvline(0, color=MUTED, linewidth=0.8, linestyle=":")
    band(ax, lag, whole, 2 * curve["correlation_error"], "black")
    ax.plot(lag, curve["leader_in_front"], color=LEADER, lw=1, label=f"{leader} in front")
    ax.plot(lag, curve["follower_in_front"], "--", c=FOLLOWER, lw=1, label=f"{follower} in front")
    ax.plot(lag, whole, color="black", label="All frames")
    ax.set(xlabel=f"Lag of {follower} after {leader} (s)", ylabel="Correlation of headings")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=7, labelspacing=0.2)
    return ax


@styled
def plot_ranking(leadership: Leadership, trial: str, *, ax: Axes | None = None) -> Axes:
    """Draw each animal's rank by turning first, with its 95% interval, and by front position.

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
    >>> ax = plot_ranking(result.leadership, "flock 1")
    """
    ax = axes_or_new(ax)
    rows = _in_order(leadership, trial)
    place, size = np.arange(len(rows)), 16 if len(rows) <= MOST_NAMED else 4
    ax.hlines(place, rows["turn_rank_low"], rows["turn_rank_high"], LEADER, linewidth=size / 14)
    ax.scatter(rows["turn_rank"], place, size, LEADER, label="Turning first")
    ax.scatter(rows["front_rank"], place, size, FOLLOWER, marker="x", lw=1, label="Front position")
    name_rows(ax, list(labels(rows["animal"]).values()))
    ax.set(xlabel="Rank (1 leads)")
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


@styled
def plot_delay_matrix(leadership: Leadership, trial: str, *, ax: Axes | None = None) -> Axes:
    """Colour each significant link by its delay, with leaders in rows and followers in columns.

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
    >>> ax = plot_delay_matrix(result.leadership, "flock 1")
    """
    ax = axes_or_new(ax)
    names = list(_in_order(leadership, trial)["animal"])
    links = leadership.of_trial("delays", trial).query("significant")
    delays = links.pivot(index="leader", columns="follower", values="delay").reindex(
        index=names, columns=names
    )
    _colour_in(ax, delays, np.arange(len(names) + 1) - 0.5, "Delay (s)", SEQUENTIAL)
    ax.set_xticks(ax.get_yticks(), [tick.get_text() for tick in ax.get_yticklabels()], rotation=90)
    ax.set(xlabel="Follower", ylabel="Leader")
    return ax


@styled
def plot_timeline(
    leadership: Leadership, trial: str, *, value: str = "turn_rank", ax: Axes | None = None
) -> Axes:
    """Colour each animal's "turn_rank", "delay_after_first" or "front_share" over time.

    Parameters
    ----------
    leadership : Leadership
        A result's `leadership`.
    trial : str
        The name of a trial.
    value : {"turn_rank", "delay_after_first", "front_share"}
        The column of `leadership.timeline` to show.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_tracks(wl.simulate.simulate_flock(animals=3, frames=1500))
    >>> ax = plot_timeline(result.leadership, "flock 1")
    """
    require_choice("value", value, TIMELINES)
    return draw_timeline(leadership.of_trial("timeline", trial), value=value, ax=axes_or_new(ax))


@styled
def draw_timeline(rows: pd.DataFrame, *, value: str, ax: Axes) -> Axes:
    """Draw one trial's rows of the timeline, with the animal that leads most at the top."""
    names = rows.groupby("animal")[value].mean().sort_values(ascending=value != "front_share").index
    rows = rows.assign(window=rows.groupby("animal").cumcount())
    values = rows.pivot(index="animal", columns="window", values=value).reindex(names)
    middles = (rows["start"] + rows["end"]) / 2
    half = (middles.max() - middles.min()) / (values.shape[1] - 1) / 2 or 0.5
    edges = np.linspace(middles.min() - half, middles.max() + half, values.shape[1] + 1)
    origin, seconds, title = time_axis(rows["start"].min(), rows["end"].max())
    _colour_in(ax, values, (edges - origin) / seconds, *TIMELINES[value])
    ax.set(xlabel=title)
    return ax


@styled
def plot_delays(leadership: Leadership, *, ax: Axes | None = None) -> Axes:
    """Draw each unflagged pair's delay against how often the one that turns first is in front.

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
    >>> ax = plot_delays(result.leadership)
    """
    ax = axes_or_new(ax)
    delays = leadership.trial_delays
    ax.axvline(0.5, color=MUTED, linewidth=0.8, linestyle=":")
    for rows, name, shade in (
        (delays[~delays["significant"] & (delays["flag"] == "")], "Not significant", MUTED),
        (delays[delays["significant"]], "Significant", LEADER),
    ):
        size = 4 if len(delays) <= 200 else 1.5
        style: dict = {"markersize": size, "color": shade, "label": name, "rasterized": size < 4}
        ax.plot(rows["leader_front_share"], rows["delay"], "o", markeredgewidth=0, **style)
    ax.set(xlim=(-0.02, 1.02), ylim=(0, None), ylabel="Delay (s)")
    ax.set(xlabel="Share of time in front of the animal that turns first")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


def _in_order(leadership: Leadership, trial: str) -> pd.DataFrame:
    return leadership.of_trial("leaders", trial).sort_values(["turn_rank", "front_rank"])


def _colour_in(ax: Axes, values: pd.DataFrame, edges: np.ndarray, name: str, colours: str) -> None:
    cells = values.to_numpy(float)
    # With nothing to colour, the scale still needs a range.
    limits: dict = {"vmin": 0, "vmax": 1} if np.isnan(cells).all() else {}
    rows = np.arange(len(values) + 1) - 0.5
    mesh = ax.pcolormesh(edges, rows, cells, cmap=colours, rasterized=cells.size > 1000, **limits)
    ax.figure.colorbar(mesh, ax=ax, label=name)
    name_rows(ax, list(labels(values.index).values()))
