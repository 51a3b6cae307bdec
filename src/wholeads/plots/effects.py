"""A measure against a trait, a period or what is known of pairs, with the effect that was found."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.errors import require_choice
from wholeads.plots.names import label, labels
from wholeads.plots.style import FAINT, FOLLOWER, MUTED, axes_or_new, colour, styled, time_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OUTCOMES = {
    "front_share": "Share of time in front",
    "delay_after_first": "Delay after the first to turn (s)",
    "heeds": "Heeds the others (gain)",
    "heeded": "Heeded by the others (gain)",
    "attraction": "Turning towards others (gain)",
    "alignment": "Aligning with others (gain)",
    "speed_attraction": "Speeding up to close in (gain)",
    "speed_matching": "Matching speed (gain)",
    "polarisation": "Polarisation",
    "spread": "Spread ({})",
    "nearest_neighbour": "Nearest neighbour ({})",
    "speed": "Speed ({}/s)",
    "strength": "Strength of the link",
    "company": "Company",
    "leading": "Leading (followers per arrival)",
    "following": "Following (share of arrivals)",
}
MOST_LEVELS, MANY_DOTS, TIME_BINS, GOLDEN = 12, 150, 50, 0.618


def outcome_label(outcome: str, unit: str) -> str:
    """Name an outcome with its unit."""
    return OUTCOMES[outcome].format(unit) if outcome in OUTCOMES else label(outcome)


@styled
def plot_effect(
    table: pd.DataFrame,
    predictor: str,
    outcome: str,
    *,
    effects: pd.DataFrame | None = None,
    by: str | None = None,
    joined: str | None = None,
    unit: str = "units",
    ax: Axes | None = None,
) -> Axes:
    """Draw a measure by category or against a number, with the effect and its 95% interval.

    Parameters
    ----------
    table : pandas.DataFrame
        A result's `leaders` or `periods`, or any table with the columns below.
    predictor, outcome : str
        The columns along the two axes.
    effects : pandas.DataFrame, optional
        A result's `effects`. The surest row for this predictor and outcome is drawn in black.
    by : str, optional
        A column of categories that colours the dots.
    joined : str, optional
        A column such as "individual". Lines join its means in neighbouring categories.
    unit : str
        The unit of length, for the labels.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=6, frames=600, seed=1)
    >>> result = wl.analyse_tracks(tracks, compare="kind", bin_step=16)
    >>> plot_effect(result.leaders, "kind", "front_share", effects=result.effects).get_xlabel()
    'kind'
    """
    columns = [name for name in (predictor, outcome, by, joined) if name is not None]
    for name in columns:
        require_choice("The column", name, list(table))
    ax, rows = axes_or_new(ax), table.dropna(subset=columns)
    effect = _surest(effects, predictor, outcome)
    y = rows[outcome].to_numpy(float)
    classes, names = pd.factorize(rows[by], sort=True) if by else (np.zeros(len(y), int), [None])
    dots: dict = {"ls": "", "marker": "o", "mew": 0, "ms": 4 if len(y) <= MANY_DOTS else 2}
    dots |= {"alpha": 0.7 if len(y) <= MANY_DOTS else 0.4, "rasterized": len(y) > 5000}
    if rows[predictor].dtype.kind in "iuf":
        x = rows[predictor].to_numpy(float)
        for k, name in enumerate(labels(names).values()):
            own, ink = classes == k, colour(k) if by else FOLLOWER
            ax.plot(x[own], y[own], color=ink, label=name if by else None, **dots)
            if by and len(set(x[own])) > 1:
                ends = np.array([x[own].min(), x[own].max()])
                ax.plot(ends, np.polyval(np.polyfit(x[own], y[own], 1), ends), color=ink)
        if effect is not None and len(x):
            _draw_slope(ax, x, y, effect)
    else:
        x, levels = _levels(rows[predictor])
        for k, name in enumerate(labels(names).values()):
            own, width = (classes == k) & (x >= 0), 0.6 / len(names)
            at = x[own] + width * (k - (len(names) - 1) / 2)
            scatter = 0 if joined else 0.6 * width * (np.arange(own.sum()) * GOLDEN % 1 - 0.5)
            ax.plot(
                at + scatter,
                y[own],
                color=colour(k) if by else FOLLOWER,
                label=name if by else None,
                **dots,
            )
            means = pd.Series(y[own]).groupby(at).mean()
            line: dict = {"color": colour(k) if by else "black", "ls": "-" if by else ""}
            ax.plot(means.index, means, marker="_", ms=14, mew=1.5, **line)
        if joined:
            _join(ax, rows[joined][x >= 0], x[x >= 0], y[x >= 0], effect)
        if effect is not None:
            _draw_difference(ax, rows, x, levels, effect)
        _name_levels(ax, levels)
    if effect is not None:
        ax.set_title(_in_words(effect), size=7)
    ax.set(xlabel=label(predictor), ylabel=outcome_label(outcome, unit))
    if ax.get_legend_handles_labels()[0]:
        above: dict = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2}
        spacing: dict = {"handlelength": 1, "borderaxespad": 0, "markerscale": 4 / dots["ms"]}
        ax.legend(fontsize=7, **spacing, **above if effect is None else {})
    return ax


def _surest(effects: pd.DataFrame | None, predictor: str, outcome: str) -> pd.Series | None:
    if effects is None:
        return None
    rows = effects[(effects["predictor"] == predictor) & (effects["outcome"] == outcome)]
    rows = rows.dropna(subset=["p", "estimate"]).sort_values("p", kind="stable")
    return rows.iloc[0] if len(rows) else None


def _levels(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Number the commonest categories in their order, and give the others -1."""
    common = column.isin(column.value_counts().index[:MOST_LEVELS])
    x, levels = pd.factorize(column.where(common), sort=True)
    return x, [str(level) for level in levels]


def _name_levels(ax: Axes, levels: list[str]) -> None:
    texts = list(labels(levels).values())
    tilted: dict = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(texts)), texts, **tilted if len("".join(texts)) > 18 else {})
    ax.set_xlim(-0.5, max(len(levels), 1) - 0.4)


def _join(ax: Axes, who: pd.Series, x: np.ndarray, y: np.ndarray, effect: pd.Series | None) -> None:
    means = pd.Series(y).groupby([who.to_numpy(), x]).mean().unstack()
    lines = np.pad(means.to_numpy(), ((0, 0), (0, 1)), constant_values=np.nan)
    across = np.tile([*means.columns, np.nan], len(means))
    ax.plot(across, lines.ravel(), color=FAINT, lw=0.6, zorder=1)
    if effect is not None and (one := effect.get("individual")) in means.index:
        name = labels(means.index)[one]
        ax.plot(means.columns, means.loc[one], color=colour(0), marker="o", ms=4, label=name)


def _draw_slope(ax: Axes, x: np.ndarray, y: np.ndarray, effect: pd.Series) -> None:
    """The line and the fan of its interval turn about the means."""
    along = np.array([x.min(), x.mean(), x.max()])
    line, low, high = (
        y.mean() + effect[k] * (along - x.mean()) for k in ("estimate", "low", "high")
    )
    ax.plot(along, line, color="black")
    ax.fill_between(along, low, high, color="black", alpha=0.12, lw=0)


def _draw_difference(
    ax: Axes, rows: pd.DataFrame, x: np.ndarray, levels: list[str], effect: pd.Series
) -> None:
    """Set the effect beside its category, measured from the mean of the one it is compared with."""
    if effect["level"] not in levels:
        return
    level, own = levels.index(effect["level"]), np.ones(len(x), bool)
    versus = x == levels.index(effect["versus"]) if effect["versus"] in levels else x != level
    if pd.notna(one := effect.get("individual")):
        own = (rows["individual"] == one).to_numpy()
    start, at = rows[effect["outcome"]][versus & own].mean(), level + 0.38
    ax.hlines(start, -0.4, len(levels) - 0.5, MUTED, ":", linewidth=0.8)
    ax.plot([at, at], start + effect[["low", "high"]].to_numpy(float), color="black", lw=1.2)
    ax.plot(at, start + effect["estimate"], "D", color="black", ms=3.5)


def _in_words(effect: pd.Series) -> str:
    """Name the higher side, so that no sign needs decoding."""
    sign = -1 if effect["estimate"] < 0 else 1
    low, high = sorted([sign * effect["low"], sign * effect["high"]])
    size = f"{abs(effect['estimate']):.2g} ({low:.2g} to {high:.2g})".replace("(-", "(\u2212")
    if pd.isna(effect["level"]):
        claim = f"{'rises' if sign > 0 else 'falls'} with each unit"
    else:
        claim = f"'{label(effect['level' if sign > 0 else 'versus'])}' is higher"
    verdict = "significant" if effect["significant"] else "not significant"
    return f"{verdict}, adj. p = {effect['p_adjusted']:.2g}\n{claim}\nby {size}"


@styled
def draw_totals(totals: pd.DataFrame, *, ax: Axes) -> Axes:
    """Draw a table of four columns: a category, an outcome, and the ends of its interval."""
    (across, levels), (outcome, values), (_, low), (_, high) = totals.items()
    ax.vlines(range(len(levels)), low, high, FOLLOWER)
    ax.plot(range(len(levels)), values, "o", color=FOLLOWER, ms=4)
    ax.axhline(0, color=MUTED, lw=0.5)
    _name_levels(ax, list(map(str, levels)))
    ax.set(xlabel=across, ylabel=outcome_label(str(outcome), ""))
    return ax


@styled
def plot_groups(
    timeline: pd.DataFrame,
    measure: str = "polarisation",
    *,
    unit: str = "units",
    ax: Axes | None = None,
) -> Axes:
    """Draw a group measure through time: of several trials, the median and the middle 80%.

    Parameters
    ----------
    timeline : pandas.DataFrame
        A result's `group_timeline`, or some of its trials.
    measure : {"polarisation", "spread", "nearest_neighbour", "speed"}
    unit : str
        The unit of length, for the labels.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_tracks(wl.simulate.simulate_flock(animals=3, frames=1500))
    >>> plot_groups(result.group_timeline, "spread", unit="mm").get_ylabel()
    'Spread (mm)'
    """
    require_choice("measure", measure, list(timeline.columns.drop(["trial", "start", "end"])))
    ax, several = axes_or_new(ax), timeline["trial"].nunique() > 1
    first = timeline.groupby("trial")["start"].transform("min") if several else 0
    time = (timeline["start"] + timeline["end"]) / 2 - first
    origin, seconds, title = time_axis((timeline["start"] - first).min(), time.max())
    step = max((timeline["end"] - timeline["start"]).max(), np.ptp(time) / TIME_BINS)
    bins = ((time - time.min()) / step + 1e-6).astype(int)
    means = timeline[measure].groupby([bins, timeline["trial"]]).mean().groupby(level=0)
    # Bins without a trial stay empty, so that no line bridges a pause.
    every = np.arange(bins.max() + 1)
    low, middle, high = (means.quantile(share).reindex(every) for share in (0.1, 0.5, 0.9))
    x = (time.groupby(bins).mean().reindex(every).interpolate() - origin) / seconds
    if several:
        ax.fill_between(x, low, high, color=FOLLOWER, alpha=0.18, lw=0)
    ax.plot(x, middle, marker="." if middle.isna().any() else "", color=FOLLOWER, lw=1, ms=3)
    ax.update_datalim([(x.min(), 0)])
    ax.autoscale()
    ax.set(xlabel=title, ylim=(0, None))
    ax.set_ylabel(outcome_label(measure, unit))
    return ax
