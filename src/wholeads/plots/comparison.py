"""Null distributions of the tests, and the paper's whole comparison figure (S8-S12)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.plots.map_values import axis_label
from wholeads.plots.maps import plot_curve, plot_difference, plot_map
from wholeads.plots.style import (
    LEADER,
    MUTED,
    axes_or_new,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from wholeads.tracks.analysis import TrackAnalysis

# A figure shows this many categories at most.
SHOWN = 4


@styled
def plot_null(
    analysis: TrackAnalysis, measure: str, axes: str, statistic: str, *, ax: Axes | None = None
) -> Axes:
    """Draw a statistic over the relabellings, with a line at the observed value.

    Parameters
    ----------
    analysis : TrackAnalysis
        What `analyse_tracks` returned.
    measure, axes, statistic : str
        A row of its `tests`.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=6, frames=600, seed=1)
    >>> result = wl.analyse_tracks(tracks, compare="kind", bin_step=16)
    >>> ax = plot_null(result, "speed", "x", "mean")
    """
    return draw_null(*null_of(analysis, measure, axes, statistic), ax=axes_or_new(ax))


def null_of(
    analysis: TrackAnalysis, measure: str, axes: str, statistic: str
) -> tuple[np.ndarray, pd.Series, str]:
    """Return a test's statistic over the relabellings, its row and its quantity in words."""
    tests = analysis.tests
    rows = np.flatnonzero(
        (tests[["measure", "axes", "statistic"]] == [measure, axes, statistic]).all(axis=1)
    )
    if not len(rows):
        raise InputError(f"There is no test of {measure} against {axes} by {statistic}.")
    quantity = axis_label(measure, analysis.study.settings.unit)
    return analysis.comparison.null[:, rows[0]], tests.iloc[rows[0]], quantity


@styled
def draw_null(null: np.ndarray, test: pd.Series, quantity: str, *, ax: Axes) -> Axes:
    """Draw what `null_of` returned."""
    # Single precision merges values that differ by rounding, between which no bins would fit.
    values = null[np.isfinite(null)].astype(np.float32).astype(float)
    ax.stairs(*np.histogram(values, 30), fill=True, color=MUTED)
    ax.axvline(test["observed"], color=LEADER)
    ax.set(xlabel=f"{test['statistic']} difference in\n{quantity}", ylabel="relabellings")
    ax.set_title(f"p = {test['p']:.2g}, adj. {test['p_adjusted']:.2g}")
    ax.locator_params(nbins=3)
    return ax


@styled
def plot_comparison(
    analysis: TrackAnalysis,
    measure: str,
    *,
    axes: str = "xy",
    nulls: bool = True,
    figure: Figure | None = None,
) -> Figure:
    """Draw the categories' maps and their difference.

    Parameters
    ----------
    analysis : TrackAnalysis
        What `analyse_tracks` returned.
    measure, axes : str
        The map, as in `tests`.
    nulls : bool
        Draw the three tests below the maps.
    figure : matplotlib.figure.Figure, optional

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=6, frames=600, seed=1)
    >>> result = wl.analyse_tracks(tracks, compare="kind", bin_step=16)
    >>> len(plot_comparison(result, "speed").axes)
    6
    """
    from wholeads.tracks.comparison.differences import STATISTICS
    from wholeads.tracks.maps.labelled import map_name

    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(8, 4.2 if nulls else 2.5), layout="constrained")
    maps, alpha = analysis.maps, analysis.leadership.alpha
    nulls = nulls and not analysis.comparison.untested
    rows = figure.add_gridspec(1 + nulls, 1, height_ratios=[3, 1.5][: 1 + nulls])
    if map_name(measure, axes) in maps and maps[map_name(measure, axes)].ndim == 2:
        plot_curve(maps, measure, axes=axes, alpha=alpha, ax=figure.add_subplot(rows[0]))
    else:
        categories = analysis.study.categories[:SHOWN]
        cells = rows[0].subgridspec(1, len(categories) + (len(categories) > 1))
        for number, name in enumerate(categories):
            ax = figure.add_subplot(cells[number])
            plot_map(maps, measure, name, axes=axes, key=name == categories[-1], ax=ax)
            if number:
                ax.set(ylabel="", yticks=[])
        if len(categories) > 1:
            ax = figure.add_subplot(cells[-1])
            plot_difference(maps, measure, axes=axes, alpha=alpha, ax=ax).set(ylabel="", yticks=[])
    if nulls:
        cells = rows[1].subgridspec(1, len(STATISTICS))
        for number, statistic in enumerate(STATISTICS):
            plot_null(analysis, measure, axes, statistic, ax=figure.add_subplot(cells[number]))
    return figure
