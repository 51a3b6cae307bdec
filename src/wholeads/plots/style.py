"""The look that all figures share."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
LEADER, FOLLOWER = PALETTE[:2]
MUTED = "#8c8c8c"
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"
LONGEST_LABEL = 22

STYLE: dict = {
    "axes.prop_cycle": cycler(color=PALETTE),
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
        with mpl.rc_context(STYLE):
            return plot(*args, **kwargs)

    return in_style


def axes_or_new(ax: Axes | None) -> Axes:
    """Return the given axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(4.5, 3.4), layout="constrained")[1]


def colour(index: int) -> str:
    """Return the colour of the category at this place."""
    return PALETTE[index % len(PALETTE)]


def label(name: object) -> str:
    """Shorten a user's name to fit a figure, and keep it from being hidden or read as a formula."""
    text = " ".join(str(name).split())
    if len(text) > LONGEST_LABEL:
        text = f"{text[: LONGEST_LABEL // 2 - 1]}…{text[-LONGEST_LABEL // 2 :]}"
    return f" {text}" if text.startswith("_") else text


def log_scale(ax: Axes, which: str) -> None:
    """Make the "x" or "y" axis logarithmic, with ticks that need no formula typesetting."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    axis.set_major_formatter(lambda value, _: f"{value:g}")
    axis.set_minor_formatter(lambda *_: "")
