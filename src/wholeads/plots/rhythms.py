"""When animals are heard (Fernandez-Gracia et al., Figure 4)."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from wholeads.plots.names import label, labels
from wholeads.plots.style import (
    FAINT,
    INK,
    PALETTE,
    axes_or_new,
    colour,
    log_scale,
    name_rows,
    styled,
)
from wholeads.units import DAY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wholeads.detections.analysis import DetectionAnalysis
    from wholeads.detections.rhythms import GapDistribution

MOST_ANIMALS, RASTER_COLUMNS = 40, 700


@styled
def plot_raster(
    result: DetectionAnalysis, *, trait: str | None = None, ax: Axes | None = None
) -> Axes:
    """Mark when each of the 40 most often heard animals was heard.

    Parameters
    ----------
    result : DetectionResult
    trait : str, optional
        One of the result's traits, which colours the animals.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> ax = wl.plots.plot_raster(wl.analyse_detections(wl.simulate.simulate_visits(days=60)))
    """
    return draw_raster(raster(result, trait), ax=axes_or_new(ax))


class Raster(NamedTuple):
    """Each animal's class, and the times at which it was heard, rounded to what can be seen."""

    times: dict[str, np.ndarray]
    classes: dict[str, str]
    dated: bool


def raster(result: DetectionAnalysis, trait: str | None) -> Raster:
    """Choose the animals, and put those of a class together in order of their first detection."""
    events = result.detected
    sizes = np.diff(events.bounds)
    shown = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_ANIMALS)])
    classes: dict = next((t.classes.to_dict() for t in result.trait_classes if t.name == trait), {})
    start, step = events.time.min(), (np.ptp(events.time) or 1) / RASTER_COLUMNS
    times = {
        events.animals[k]: np.unique(np.rint((events.time[events.of(k)] - start) / step)) * step
        + start
        for k in sorted(shown, key=lambda k: classes.get(events.animals[k], ""))
    }
    return Raster(times, classes, result.settings["timezone"] is not None)


@styled
def draw_raster(heard: Raster, *, ax: Axes) -> Axes:
    """Draw a block for each unbroken run of columns."""
    from matplotlib import dates
    from matplotlib.collections import PolyCollection

    names = sorted(set(heard.classes.values()))
    step = np.ptp(np.concatenate(list(heard.times.values()))) / RASTER_COLUMNS or 1
    inks = [
        colour(names.index(heard.classes[k])) if k in heard.classes else INK for k in heard.times
    ]
    rows = []
    for row, times in enumerate(heard.times.values()):
        breaks = np.diff(times) > 1.5 * step
        first, last = times[np.r_[True, breaks]] - step / 2, times[np.r_[breaks, True]] + step / 2
        x = np.column_stack([first, first, last, last]).ravel() / (DAY if heard.dated else 1)
        rows.append(np.column_stack([x, row + np.tile([0.4, -0.4, -0.4, 0.4], len(first))]))
    ax.add_collection(PolyCollection(rows, facecolors=inks, linewidths=0))
    ax.autoscale()
    for number, name in enumerate(labels(names).values()):
        ax.plot([], [], color=colour(number), linewidth=4, label=name)
    if names:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize=7)
    if heard.dated:
        ax.xaxis.set_major_locator(ticks := dates.AutoDateLocator(minticks=3, maxticks=9))
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks))
    name_rows(ax, list(labels(heard.times).values()))
    ax.set(xlabel="Date (UTC)" if heard.dated else "Time", xmargin=0.01)
    return ax


@styled
def plot_hours(hours: pd.DataFrame, *, trait: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the share of detections by hour: animals in grey, classes in colour, all in black.

    Parameters
    ----------
    hours : pandas.DataFrame
        A result's `hours`, or the table of `hour_profile`.
    trait : str, optional
        The trait whose classes are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> hours = wl.detections.hour_profile(wl.simulate.simulate_sexes(animals=4, days=30))
    >>> ax = wl.plots.plot_hours(hours, trait="sex")
    """
    ax, middle = axes_or_new(ax), np.arange(24) + 0.5

    def profiles(level: str) -> pd.DataFrame:
        return 100 * hours[hours["level"] == level].pivot(
            index="name", columns="hour", values="share"
        )

    animals, classes = profiles("animal"), profiles(f"class of {trait}")
    lines = np.pad(animals.to_numpy()[:100], ((0, 0), (0, 1)), constant_values=np.nan)
    ax.plot(np.tile(np.r_[middle, np.nan], len(lines)), lines.ravel(), color=FAINT, lw=0.4)
    for number, (name, own) in enumerate(classes.iterrows()):
        ax.plot(middle, own, color=colour(number), label=label(name))
    pooled = profiles("pooled").iloc[0]
    ax.plot(middle, pooled, "k--", linewidth=2, label="all detections")
    top = max(np.quantile(animals, 0.98), 1.1 * np.max(classes.to_numpy(), initial=pooled.max()))
    ax.set(xlabel="Hour of the day", ylabel="Share of detections (%)", xlim=(0, 24), ylim=(0, top))
    ax.set_xticks(range(0, 25, 6))
    ax.legend(fontsize=7, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


@styled
def plot_gaps(gaps: GapDistribution, *, unit: str = "s", ax: Axes | None = None) -> Axes:
    """Draw the distribution of gaps between detections, and the power law fitted to its tail.

    Parameters
    ----------
    gaps : GapDistribution
        A result's `gaps`, or from `gap_distribution`.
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
    >>> gaps = wl.detections.gap_distribution(wl.simulate.simulate_visits(days=30))
    >>> ax = wl.plots.plot_gaps(gaps)
    """
    ax, bins = axes_or_new(ax), gaps.density[gaps.density["density"] > 0]
    middle = np.sqrt(bins["gap_from"].to_numpy(float) * bins["gap_to"].to_numpy(float))
    ax.plot(middle, bins["density"], "o", color=PALETTE[1], markersize=3)
    if np.isfinite(gaps.exponent):
        tail = np.array([gaps.tail_from, middle.max()])
        height = gaps.tail_share * (gaps.exponent - 1) / gaps.tail_from
        fitted = height * (tail / gaps.tail_from) ** -gaps.exponent
        ax.plot(tail, fitted, color="black", label=f"power law, exponent {gaps.exponent:.2f}")
        ax.legend()
    log_scale(ax, "x")
    log_scale(ax, "y")
    ax.set(xlabel=f"Gap between detections ({unit})", ylabel=f"Probability density (1/{unit})")
    return ax
