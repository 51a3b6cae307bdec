"""Maps and curves of what an animal does against where its neighbours are."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from wholeads.plots.map_values import Curves, Surface, difference_surface, map_curves, map_surface
from wholeads.plots.names import width_in_ems
from wholeads.plots.style import (
    DASHES,
    DIVERGING,
    INK,
    MUTED,
    SEQUENTIAL,
    axes_or_new,
    band,
    bare,
    colour,
    styled,
)

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap

ANIMAL = [(-1, -0.6), (1.4, 0), (-1, 0.6), (-1, -0.6)]
PLATE = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
# Points on a mosaic, and the pixels in each.
TILE, GAP, SIDE, KEY, PIXELS = 100, 5, 14, 16, 2


@styled
def plot_map(
    maps: xr.Dataset,
    measure: str,
    category: str,
    *,
    axes: str = "xy",
    key: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw one category's map, on the colour scale of all of them.

    `mean_heading` is drawn as arrows over `heading_focus`. Select one bin of a third variable
    first, as in `maps.isel(speed=2)`.

    Parameters
    ----------
    maps : xarray.Dataset
        A result's `maps`.
    measure : str
        Such as "presence", "speed", "speed_change" or "turn_rate".
    category : str
    axes : str
        The map's variables, as in `tests`.
    key : bool
        Add the colour bar.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=6, frames=600, seed=1)
    >>> result = wl.analyse_tracks(tracks, compare="kind", bin_step=16)
    >>> ax = plot_map(result.maps, "turn_rate", "shy")
    """
    return draw_surface(map_surface(maps, measure, category, axes), key=key, ax=axes_or_new(ax))


@styled
def plot_difference(
    maps: xr.Dataset, measure: str, *, axes: str = "xy", alpha: float = 0.05, ax: Axes | None = None
) -> Axes:
    """Draw how two categories differ, or the largest difference among more.

    Parameters
    ----------
    maps : xarray.Dataset
        A result's `maps`.
    measure : str
        Such as "presence", "speed", "speed_change" or "turn_rate".
    axes : str
        The map's variables, as in `tests`.
    alpha : float
        Bins whose adjusted p is at most this are marked.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=6, frames=600, seed=1)
    >>> result = wl.analyse_tracks(tracks, compare="kind", bin_step=16)
    >>> ax = plot_difference(result.maps, "speed")
    """
    return draw_surface(difference_surface(maps, measure, axes, alpha), ax=axes_or_new(ax))


@styled
def plot_curve(
    maps: xr.Dataset, measure: str, *, axes: str = "x", alpha: float = 0.05, ax: Axes | None = None
) -> Axes:
    """Draw each category against one variable in its 95% band, with a bar where they differ.

    Parameters
    ----------
    maps : xarray.Dataset
        A result's `maps`.
    measure : str
        Such as "presence", "speed", "speed_change" or "turn_rate".
    axes : str
        The map's variables, as in `tests`.
    alpha : float
        Bins whose adjusted p is at most this are marked.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=6, frames=600, seed=1)
    >>> result = wl.analyse_tracks(tracks, compare="kind", bin_step=16)
    >>> ax = plot_curve(result.maps, "speed", axes="x")
    """
    return draw_curves(map_curves(maps, measure, axes, alpha), ax=axes_or_new(ax))


@styled
def draw_curves(curves: Curves, *, ax: Axes) -> Axes:
    """Draw each category's curve in its band."""
    middles = (curves.edges[1:] + curves.edges[:-1]) / 2
    for number, name in enumerate(curves.names):
        ax.plot(
            middles, curves.values[number], DASHES[number % 4], color=colour(number), label=name
        )
        band(ax, middles, curves.values[number], curves.margins[number], colour(number))
    changes = np.flatnonzero(np.diff(curves.differs, prepend=False, append=False))
    for start, stop in curves.edges[changes].reshape(-1, 2):
        ax.axvspan(start, stop, 0, 0.025, color=INK, lw=0)
    if curves.signed:
        ax.axhline(0, color=MUTED, lw=0.5)
    ax.set(xlabel=curves.across, ylabel=curves.quantity)
    ax.legend()
    return ax


@styled
def draw_surface(surface: Surface, *, key: bool = True, ax: Axes) -> Axes:
    """Draw one map on axes of its own."""
    from matplotlib.colors import Normalize

    (left, *_, right), (bottom, *_, top) = surface.edges
    image = ax.imshow(
        surface.values.T,
        _colours(surface),
        Normalize(*surface.limits),
        aspect="equal" if surface.spatial else "auto",
        interpolation="none",
        origin="lower",
        extent=(left, right, bottom, top),
    )
    _overlay(ax, [(surface, 0j)], 1.0)
    ax.set(title=surface.title, xlabel=surface.axes[0], ylabel=surface.axes[1])
    if key:
        ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.05, 1)), label=surface.quantity)
    return ax


def mosaic_size(columns: Sequence[Sequence[Surface]]) -> tuple[float, float]:
    """Return the width and height of `draw_mosaic`, in points."""
    rows = len(columns[0])
    return SIDE + len(columns) * (TILE + GAP), rows * (TILE + GAP) + KEY * (1 + (rows > 1)) + 12


@styled
def draw_mosaic(columns: Sequence[Sequence[Surface]], unit: str, *, ax: Axes) -> Axes:
    """Draw square maps with a column for each measure. Several categories end in a difference.

    They share one axes and one image, which is several times quicker than a panel for each.
    """
    from matplotlib.image import PcolorImage

    width, height = mosaic_size(columns)
    scale, rows = bare(ax, width, height), len(columns[0])
    text = partial(ax.text, size=7 * scale, ha="center", va="center")
    pixels = np.full((PIXELS * int(height), PIXELS * int(width), 4), 255, np.uint8)

    def paint(surface: Surface, values: np.ndarray, x: int, y: int, tall: int) -> None:
        low, high = surface.limits
        inks = _colours(surface)((values.T - low) / (high - low), bytes=True)
        up, across = (
            np.arange(PIXELS * size) * bins // (PIXELS * size)
            for size, bins in zip((tall, TILE), inks.shape, strict=False)
        )
        pixels[PIXELS * y :, PIXELS * x :][: len(up), : len(across)] = inks[up][:, across]

    def key(surface: Surface, x: int, y: int) -> None:
        paint(surface, np.linspace(*surface.limits)[:, None], x, y + 9, 4)
        for side, limit, edge in zip(("left", "right"), surface.limits, (0, TILE), strict=True):
            number = f"{float(f'{limit:.2g}'):g}".replace("-", "\u2212")
            text(x + edge, y + 4, number, ha=side, size=6.5 * scale)

    placed, top = [], int(height) - KEY - 10
    for column, surfaces in enumerate(columns):
        x = SIDE + column * (TILE + GAP)
        text(x + TILE / 2, top + KEY + 3, surfaces[0].quantity)
        key(surfaces[0], x, top + 1)
        for row, surface in enumerate(surfaces):
            y = top - row * (TILE + GAP) - TILE
            paint(surface, surface.values, x, y, TILE)
            placed.append((surface, complex(x + TILE / 2, y + TILE / 2)))
            if not column:
                size = scale * min(7.5, TILE / width_in_ems(surface.title))
                text(SIDE / 2 - 1, y + TILE / 2, surface.title, rotation=90, size=size)
        if rows > 1:
            key(surfaces[-1], x, y - KEY + 1)
    # `imshow` would resample this in double precision, which takes over 100 MB.
    up, along = (np.arange(size + 1) / PIXELS for size in pixels.shape[:2])
    ax.add_image(PcolorImage(ax, along, up, pixels, extent=(0, along[-1], 0, up[-1])))
    across = np.ptp(columns[0][0].edges[0])
    _overlay(ax, placed, TILE / across)
    text(SIDE + TILE / 2, top - TILE + 5, f"{across:.3g} {unit} across", bbox=PLATE, size=6 * scale)
    return ax


def _colours(surface: Surface) -> Colormap:
    from matplotlib import colormaps

    return colormaps[DIVERGING if surface.signed else SEQUENTIAL].with_extremes(bad="#e8e8e8")


def _overlay(ax: Axes, placed: Sequence[tuple[Surface, complex]], scale: float) -> None:
    """Add the animal, the outline of significant bins and the arrows of maps centred on places."""
    outlines = np.concatenate([at + scale * surface.outline for surface, at in placed])
    ax.plot(outlines.real, outlines.imag, color="black", lw=0.7, scalex=False, scaley=False)
    arrows = np.concatenate([at + scale * surface.arrows for surface, at in placed])
    for ink, width in (("white", 1.1), ("black", 0.45)) if len(arrows) else ():
        ax.plot(arrows.real, arrows.imag, color=ink, lw=width, scalex=False, scaley=False)
    animals = np.array([at for surface, at in placed if surface.spatial], complex)
    ax.plot(animals.real, animals.imag, ls="", marker=ANIMAL, ms=9, c="black", mec="white", mew=0.6)
