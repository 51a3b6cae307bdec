"""The look that all figures share.

No module here loads Matplotlib before it draws, so that the command can leave that to another
process. What it sends there is plain tables and arrays, which need none of the analyses.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from wholeads.units import CALENDAR, DAY, HOUR, MINUTE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
LEADER, FOLLOWER = PALETTE[:2]
INK, MUTED, FAINT = "#333333", "#8c8c8c", "#c8c8c8"
DASHES = ("-", "--", "-.", ":")
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"
MOST_NAMED = 40

STYLE: dict = {
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "font.size": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,
    # Animals' names are text, dollar signs included.
    "text.parse_math": False,
}


def styled(plot: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Draw in the shared style, leaving the user's own settings as they were."""

    @wraps(plot)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawn:
        from matplotlib import rc_context

        with rc_context(STYLE):
            return plot(*args, **kwargs)

    return in_style


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (4.5, 3.4)) -> Axes:
    """Return the given axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def colour(index: int) -> str:
    """Return the colour of the category at this place."""
    return PALETTE[index % len(PALETTE)]


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Put the first name at the top, and name as many rows as can be read."""
    every = -(-len(names) // MOST_NAMED) or 1
    ax.set_yticks(range(0, len(names), every), names[::every], size=7)
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)


def rows_height(rows: int) -> float:
    """Return the inches that a figure with so many named rows needs."""
    return 1.0 + 0.14 * min(rows, MOST_NAMED)


def bare(ax: Axes, width: float, height: float) -> float:
    """Make the axes a blank sheet of this size, and return the points in one unit of it."""
    ax.set(xlim=(0, width), ylim=(0, height), aspect="equal")
    ax.set_axis_off()
    room = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return 72 / ax.figure.dpi * min(room.width / width, room.height / height)


def time_axis(first: float, last: float) -> tuple[float, float, str]:
    """Return the origin, the unit in seconds and the label of an axis that spans these times."""
    units = {"days": DAY, "h": HOUR, "min": MINUTE}
    name = next((name for name, unit in units.items() if last - first > 10 * unit), "s")
    if first < CALENDAR:
        return 0.0, units.get(name, 1.0), f"Time ({name})"
    return first, units.get(name, 1.0), f"Time from the start ({name})"


def round_length(most: float) -> float:
    """Return the longest scale bar up to `most` that is 1, 2 or 5 times a power of ten."""
    power = 10 ** np.floor(np.log10(most))
    return float(power * (5 if most >= 5 * power else 2 if most >= 2 * power else 1))


def band(ax: Axes, x: ArrayLike, mean: ArrayLike, margin: ArrayLike, ink: str) -> None:
    """Shade a margin either side of a curve."""
    ax.fill_between(x, np.subtract(mean, margin), np.add(mean, margin), color=ink, alpha=0.18, lw=0)


def log_scale(ax: Axes, which: str) -> None:
    """Make the "x" or "y" axis logarithmic, with ticks that need no formula typesetting."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    axis.set_major_formatter(lambda value, _: f"{value:g}")
    axis.set_ticks([], minor=True)
