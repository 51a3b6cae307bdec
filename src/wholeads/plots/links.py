"""The tables of a detections analysis, as figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.plots.names import label, labels
from wholeads.plots.style import (
    DIVERGING,
    FOLLOWER,
    LEADER,
    MUTED,
    axes_or_new,
    colour,
    name_rows,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS, MOST_STATIONS, MOST_KINDS = 20, 25, 8


def _arrows(links: pd.DataFrame) -> list[str]:
    ends = links[["leader", "follower"]].to_numpy()
    names = labels(ends.ravel())
    return [f"{names[leader]} → {names[follower]}" for leader, follower in ends]


@styled
def plot_strengths(pairs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each link's strength in percent and its interval, in blue if significant and direct.

    Parameters
    ----------
    pairs : pandas.DataFrame
        A result's `pairs` or `moves`, from the default method. The first 20 rows are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_detections(wl.simulate.simulate_visits(days=200))
    >>> wl.plots.plot_strengths(result.pairs).get_yticklabels()[0].get_text()
    'A01 → A02'
    """
    ax, rows = axes_or_new(ax), pairs.head(MOST_ROWS)
    sure = rows["significant"] & rows.get("direct", True)
    inks, y = np.where(sure, FOLLOWER, MUTED), np.arange(len(rows))
    ax.hlines(y, 100 * rows["strength_low"], 100 * rows["strength_high"], colors=list(inks))
    ax.scatter(100 * rows["strength"], y, c=list(inks), s=14, zorder=3, clip_on=False)
    names = _arrows(rows)
    if "station" in rows and rows["station"].nunique() > 1:
        names = [f"{name} ({label(at)})" for name, at in zip(names, rows["station"], strict=True)]
    name_rows(ax, names)
    ax.set_xlabel("Follower's arrivals that trail the leader's, above chance (%)")
    ax.set_xlim(left=0)
    return ax


@styled
def plot_order(order: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how often each animal came before its companions, and a tick for what was expected.

    Parameters
    ----------
    order : pandas.DataFrame
        A result's `order`. The first 20 rows are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_detections(wl.simulate.simulate_visits(days=200))
    >>> ax = wl.plots.plot_order(result.order)
    """
    ax, rows = axes_or_new(ax), order.head(MOST_ROWS)
    share, routine = (
        100 * rows[f"{kind}first"] / (rows[f"{kind}first"] + rows[f"{kind}last"])
        for kind in ("", "expected_")
    )
    y = share.rank(method="first", ascending=False, na_option="bottom") - 1
    sides = np.where(rows["tends_to_come"] == "first", LEADER, FOLLOWER)
    ax.hlines(y, routine, share, colors=MUTED, linewidth=0.6)
    ax.scatter(routine, y, marker="|", color="black", s=25, linewidths=0.8)
    ax.scatter(share, y, c=list(np.where(rows["significant"], sides, MUTED)), s=18, zorder=3)
    name_rows(ax, list(labels(rows["animal"].iloc[np.argsort(y)]).values()))
    ax.set_xlabel("Encounters in which it arrived first (%)")
    return ax


@styled
def plot_layers(pairs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the surest pairs' strength at each station, with a dot where it is significant.

    Parameters
    ----------
    pairs : pandas.DataFrame
        The `pairs` of a result with several stations. Up to 20 pairs and 25 stations are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_detections(wl.simulate.simulate_visits(days=100, stations=2))
    >>> ax = wl.plots.plot_layers(result.pairs)
    """
    return draw_layers(layers(pairs), ax=axes_or_new(ax))


def layers(pairs: pd.DataFrame) -> pd.DataFrame:
    """Number the surest pairs in `pair`, and order their stations in `column`, pooled first."""
    from wholeads.detections.data import POOLED

    ends = np.sort(pairs[["leader", "follower"]].to_numpy(object), axis=1)
    pairs = pairs.assign(pair=pd.MultiIndex.from_arrays(ends.T).factorize()[0])
    pairs = pairs[pairs["pair"] < MOST_ROWS]
    local = pairs["station"][pairs["station"] != POOLED].unique()[:MOST_STATIONS]
    stations = pd.Index([POOLED, *sorted(local)])
    return pairs.assign(column=stations.get_indexer(pairs["station"])).query("column >= 0")


@styled
def draw_layers(pairs: pd.DataFrame, *, ax: Axes) -> Axes:
    """Draw what `layers` chose."""
    surest = pairs.drop_duplicates("pair").set_index("pair").sort_index()
    columns, x = np.unique(pairs["column"], return_inverse=True)
    stations = pairs.groupby("column")["station"].first()
    as_named = pairs["leader"].to_numpy() == surest["leader"][pairs["pair"]].to_numpy()
    grid, y = np.full((len(surest), len(columns)), np.nan), surest.index.get_indexer(pairs["pair"])
    grid[y, x] = 100 * pairs["strength"] * np.where(as_named, 1, -1)
    # A pair that met briefly at one station has a wild strength, which must not set the scale.
    most = max(np.quantile(np.abs(np.append(grid[np.isfinite(grid)], 0)), 0.95), 1)
    cells = ax.imshow(
        grid, cmap=DIVERGING, vmin=-most, vmax=most, aspect="auto", interpolation="none"
    )
    sure = pairs["significant"].to_numpy()
    ax.scatter(x[sure], y[sure], s=12, color="black", edgecolors="white", lw=0.5)
    bar = ax.figure.colorbar(
        cells, ax=ax, extend="both", label="Strength (%): blue reversed, red as named"
    )
    bar.formatter = lambda value, _: f"{abs(value):g}"  # type: ignore[assignment]
    ax.set_xticks(range(len(stations)), labels(stations).values(), rotation=60, ha="right", size=7)
    ax.set_xlabel("Station")
    name_rows(ax, _arrows(surest))
    return ax


@styled
def plot_edge_kinds(traits: pd.DataFrame, trait: str, *, ax: Axes | None = None) -> Axes:
    """Draw each kind of edge from its expected to its observed count and strength (Figure 5B).

    Parameters
    ----------
    traits : pandas.DataFrame
        A result's `traits`.
    trait : str
        The trait to draw. Its 8 kinds of edge with the smallest `p` are shown.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> detections = wl.simulate.simulate_sexes(animals=6, share=0.2, days=60)
    >>> result = wl.analyse_detections(detections, resamples=99)
    >>> ax = wl.plots.plot_edge_kinds(result.traits, "sex")
    """
    ax = axes_or_new(ax)
    kinds = traits[traits["trait"] == trait].sort_values("p", kind="stable").head(MOST_KINDS)
    for number, kind in enumerate(kinds.to_dict("records")):
        strength = kind["strength"] if kind["count"] else kind["strength_expected"]
        x, y = (kind["count_expected"], kind["count"]), (kind["strength_expected"], strength)
        name = f"{label(kind['follower_class'])} follows {label(kind['leader_class'])}"
        ax.plot(x, y, "-o", color=colour(number), markevery=[1], label=name)
        ax.plot(x[0], y[0], "x", color="black", markersize=4)
    ax.set(xlabel="Number of edges", ylabel="Mean strength", title=label(trait))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=7)
    return ax


@styled
def plot_classes(classes: pd.DataFrame, *, alpha: float = 0.05, ax: Axes | None = None) -> Axes:
    """Draw the pooled tests of a `classes` table, the surest first.

    Parameters
    ----------
    classes : pandas.DataFrame
        A result's `classes`. Up to 10 tests are drawn.
    alpha : float
        Tests with `p_adjusted` up to this level are blue.
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure by default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> detections = wl.simulate.simulate_sexes(animals=6, share=0.2, days=60)
    >>> result = wl.analyse_detections(detections, resamples=99)
    >>> ax = wl.plots.plot_classes(result.classes)
    """
    ax, rows = axes_or_new(ax), classes.sort_values("p", kind="stable").head(MOST_ROWS // 2)
    inks = np.where(rows["p_adjusted"] <= alpha, FOLLOWER, MUTED)
    ax.barh(range(len(rows)), rows["score"], color=list(inks), height=0.6)
    ax.axvline(0, color="black", linewidth=0.6)
    names = [
        f"{label(row.trait)}: {row.question}"
        if pd.isna(row.leader_class)
        else f"{label(row.trait)}: {label(row.follower_class)} follows {label(row.leader_class)}"
        for row in rows.itertuples()
    ]
    name_rows(ax, names)
    ax.set_xlabel("Pooled score (standard errors)")
    return ax
