"""Who heeds whom: the gains of all pairs, and how much each animal heeds and is heeded."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.plots.names import labels
from wholeads.plots.style import (
    DIVERGING,
    FOLLOWER,
    LEADER,
    MUTED,
    axes_or_new,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NAMED, MOST_WITH_BARS = 30, 100


@styled
def plot_influence(pairs: pd.DataFrame, *, gain: str = "strength", ax: Axes | None = None) -> Axes:
    """Draw the gains of one group as a matrix, with significant pairs dotted and the rest pale.

    Parameters
    ----------
    pairs : pandas.DataFrame
        The rows of a result's `influence` for one trial, or for "all".
    gain : {"strength", "turning", "speed"}
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_influence([[0, 1], [0, 0]], frames=2400, seed=1)
    >>> plot_influence(wl.analyse_tracks(tracks).influence).get_ylabel()
    'leader (is heeded)'
    """
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize

    if pairs.empty or pairs.duplicated(["leader", "follower"]).any():
        raise InputError("Give the rows of one trial, such as influence.query('trial == \"all\"').")
    ax, names = (
        axes_or_new(ax),
        pd.Index(pd.unique(pairs[["follower", "leader"]].to_numpy().ravel())),
    )
    row, column = names.get_indexer(pairs["leader"]), names.get_indexer(pairs["follower"])
    matrix = np.full((len(names),) * 2, np.nan)
    matrix[row, column] = pairs[gain]
    sure = pairs["significant"].to_numpy()
    known = np.abs(matrix[row, column][sure] if sure.any() else matrix[np.isfinite(matrix)])
    top = max(np.quantile(np.append(known, 0), 0.9, method="higher"), 2)
    # Gains that may be noise are pale, however large.
    firm = np.full(matrix.shape, 0.3)
    firm[row[sure], column[sure]] = 1
    colours = ScalarMappable(Normalize(-top, top), DIVERGING)
    cells = 1 - firm[..., None] * (1 - colours.to_rgba(matrix)[..., :3])
    cells[np.isnan(matrix)] = 0.8
    ax.imshow(cells, aspect="auto", interpolation="none")
    size = min(14, 2000 / len(names) ** 2)
    ax.scatter(column[sure], row[sure], size, "white", edgecolors="black", linewidths=0.4)
    texts = list(labels(names).values()) if len(names) <= MOST_NAMED else []
    level = len(texts) * max(map(len, texts), default=0) <= 36
    ax.set_xticks(range(len(texts)), texts, rotation=0 if level else 90, size=7)
    ax.set_yticks(range(len(texts)), texts, size=7)
    ax.set(xlabel="follower (responds)", ylabel="leader (is heeded)")
    ax.figure.colorbar(colours, ax=ax, label="gain (1 is the average pair)")
    return ax


@styled
def plot_heeding(leaders: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how much each animal is heeded against how much it heeds, with 95% intervals.

    Parameters
    ----------
    leaders : pandas.DataFrame
        A result's `leaders`. The animal most often in front in each trial is set apart.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=2, frames=2400, seed=1)
    >>> plot_heeding(wl.analyse_tracks(tracks).leaders).get_xlabel()
    'heeds the others'
    """
    if "heeds" not in leaders:
        raise InputError("These leaders have no `heeds`, as the published method fits no rule.")
    ax, front = axes_or_new(ax), leaders["role"] == "leader"
    for rows, name, ink, marker in (
        (leaders[~front], "the others", FOLLOWER, "o"),
        (leaders[front], "most often in front", LEADER, "^"),
    ):
        if len(leaders) <= MOST_WITH_BARS:
            bars: dict = {"color": ink, "lw": 0.5, "alpha": 0.4}
            ax.hlines(rows["heeded"], rows["heeds_low"], rows["heeds_high"], **bars)
            ax.vlines(rows["heeds"], rows["heeded_low"], rows["heeded_high"], **bars)
        ax.plot(rows["heeds"], rows["heeded"], marker, color=ink, ms=3.5, label=name)
    if len(known := leaders[["heeds", "heeded"]].dropna().to_numpy()) > MOST_WITH_BARS:
        # Trials with little data have wild gains, which must not set the scale.
        low, high = np.quantile(known, [0.02, 0.98])
        limits = min(low, 0) - 0.1 * (high - low), max(high, 1) + 0.1 * (high - low)
        ax.set(xlim=limits, ylim=limits)
    ax.axline((1, 1), slope=1, color=MUTED, lw=0.5)
    ax.set(xlabel="heeds the others", ylabel="is heeded by the others")
    ax.locator_params(nbins=5)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax
