"""Power by the size of a study and of an effect."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.errors import InputError, require_choice
from wholeads.planning import table
from wholeads.plots.style import LEADER, MUTED, axes_or_new, log_scale, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@styled
def plot_power(plan: pd.DataFrame, *, along: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a line of power for each planted effect, with a 95% band on the one that is quoted.

    More tags, or more trials of other animals, do not change the test of one link. Along those, the
    power that is left after adjusting over all pairs is drawn.

    Parameters
    ----------
    plan : pandas.DataFrame
        A result's `plan`, or the rows of it that you want. The first question is drawn.
    along : {"trials", "minutes", "tags", "days"}, optional
        What grows, while the rest stays as in the pilot. By default it is `size`.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_detections(wl.simulate.simulate_visits(days=60), plan=True)
    >>> plot_power(result.plan).get_xlabel()
    'days'
    """
    from matplotlib import colormaps

    if plan is None or plan.empty:
        raise InputError("There is no plan to draw. Analyse a larger pilot, with plan=True.")
    rows = table.questions(plan)[0]
    along = along or table.size_axes(rows)[0]
    require_choice("along", along, table.size_axes(rows))
    ax, rows, single = axes_or_new(ax), table.along(rows, along), table.helped_by(rows, along)
    shades = colormaps["Blues"](np.linspace(0.4, 1, rows["effect"].nunique()))
    for shade, (effect, line) in zip(shades, rows.groupby("effect"), strict=True):
        size, power = line[along], line["power" if single else "power_adjusted"]
        name = f"{effect:g}" + " (pilot)" * bool(line["as_in_pilot"].any())
        if effect != table.effect_to_quote(rows):
            ax.plot(size, power, color=shade, label=name)
            continue
        ax.plot(size, power, "o-", color=LEADER, ms=3, zorder=3, label=name)
        if single:
            band = line["power_low"], line["power_high"]
            ax.fill_between(size, *band, color=LEADER, alpha=0.15, lw=0)
    ax.axhline(table.ENOUGH, color=MUTED, lw=0.6, ls=":")
    log_scale(ax, "x")
    ticks = rows[along].min() * np.array(table.OTHER_MULTIPLES)
    ax.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
    ax.set_xticks([], minor=True)
    ax.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    ax.set(
        xlabel="minutes in a trial" if along == "minutes" else along,
        ylabel="power" if single else "power among all pairs",
        ylim=(0, 1.03),
    )
    ax.legend(title=rows["effect_unit"].iloc[0])
    return ax


def draw_questions(questions: list[tuple[str, pd.DataFrame]], figure: Figure) -> None:
    """Give each titled question a row, with a panel for each axis of size and one legend."""
    panels = figure.subplots(len(questions), 2, squeeze=False)
    for (left, right), (title, rows) in zip(panels, questions, strict=True):
        for ax, axis in zip((left, right), table.size_axes(rows), strict=True):
            plot_power(rows, along=axis, ax=ax)
        left.set_title(title, loc="left")
        left.get_legend().remove()
        unit = textwrap.fill(rows["effect_unit"].iloc[0], 20)
        right.legend(title=unit, loc="center left", bbox_to_anchor=(1, 0.5), alignment="left")
