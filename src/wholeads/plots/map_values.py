"""A map's or a curve's values, taken from the labelled arrays with all that drawing them needs."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from wholeads.errors import InputError
from wholeads.plots.names import label, labels

if TYPE_CHECKING:
    import xarray as xr

# Each quantity's name on an axis, with {} for the unit of length.
LABELS = {
    "x": "neighbour ahead ({})",
    "y": "neighbour to the left ({})",
    "distance": "distance ({})",
    "bearing": "bearing, leftwards (rad)",
    "relative_heading": "relative heading (rad)",
    "presence": "share of samples",
    "speed": "speed ({}/s)",
    "partner_speed": "neighbour's speed ({}/s)",
    "speed_difference": "speed above neighbour's ({}/s)",
    "speed_change": "speeding up ({}/s²)",
    "turn_rate": "turning left (rad/s)",
    "speeding_force": "forward acceleration ({}/s²)",
    "turning_force": "leftward acceleration ({}/s²)",
    "mean_heading": "neighbour's heading (rad)",
    "heading_focus": "focus of headings, R",
}
UNSIGNED = ("presence", "speed", "partner_speed", "distance", "heading_focus")
ARROWS_A_SIDE = 9
# An arrow of length 1 that points right, as one line.
ARROW = np.array([-0.5, 0.5, 0.15 + 0.2j, 0.5, 0.15 - 0.2j, np.nan])


@dataclass(frozen=True, eq=False)
class Surface:
    """Values against two variables. `outline` and `arrows` are complex lines, broken by NaN."""

    title: str
    values: np.ndarray
    edges: list[np.ndarray]
    axes: list[str]
    quantity: str
    signed: bool
    limits: tuple[float, float]
    spatial: bool
    outline: np.ndarray = field(default_factory=lambda: np.empty(0))
    arrows: np.ndarray = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True, eq=False)
class Curves:
    """Values and their 95% margins as (category, bin), and the bins in which they differ."""

    names: list[str]
    values: np.ndarray
    margins: np.ndarray
    differs: np.ndarray
    edges: np.ndarray
    across: str
    quantity: str
    signed: bool


def axis_label(quantity: str, unit: str) -> str:
    """Name a quantity with its unit."""
    return LABELS[quantity].format(unit) if quantity in LABELS else label(quantity)


def map_curves(maps: xr.Dataset, measure: str, axes: str, alpha: float) -> Curves:
    """Return every category's curve."""
    values, unit = _variable(maps, measure, axes, 1), maps.attrs["unit"]
    margin, p = (maps.variables.get(f"{values.name}_{part}") for part in ("margin", "p"))
    return Curves(
        list(labels(values["category"].values).values()),
        values.values,
        np.full(values.shape, np.nan) if margin is None else margin.values,
        np.zeros(values.shape[1], bool) if p is None else p.values <= alpha,
        _edges(values)[0],
        axis_label(str(values.dims[1]), unit),
        axis_label(measure, unit),
        measure not in UNSIGNED,
    )


def map_surface(maps: xr.Dataset, measure: str, category: str, axes: str) -> Surface:
    """Return one category's map, on the scale of all. Headings are arrows over their focus."""
    shown = "heading_focus" if measure == "mean_heading" else measure
    values = _variable(maps, shown, axes, 2)
    row = values.indexes["category"].get_loc(category)
    own = values.values[row]
    own = np.where(own == 0, np.nan, own) if measure == "presence" else own
    surface = _surface(maps, values, label(category), own, values.values, shown not in UNSIGNED)
    if measure != "mean_heading":
        return surface
    every = max(len(own) // ARROWS_A_SIDE, 1)
    some = slice((len(own) // 2) % every, None, every)
    x, y = ((edges[1:] + edges[:-1])[some] / 2 for edges in surface.edges)
    ways = np.exp(1j * maps["mean_heading_xy"].values[row, some, some])
    length = 0.75 * every * np.diff(surface.edges[0])[0]
    arrows = (x[:, None] + 1j * y)[..., None] + length * ways[..., None] * ARROW
    return replace(surface, arrows=arrows.ravel())


def difference_surface(maps: xr.Dataset, measure: str, axes: str, alpha: float) -> Surface:
    """Return the difference of two categories or the largest among more, with its outline."""
    from wholeads.tracks.comparison.differences import absolute_differences

    values = _variable(maps, measure, axes, 2)
    names = list(labels(values["category"].values).values())
    if len(names) < 2:
        raise InputError("A difference needs two categories, and these maps have one.")
    angles, flat = measure == "mean_heading", values.values.reshape(len(names), -1)
    signed = len(names) == 2 and not angles
    gaps = flat[0] - flat[1] if signed else absolute_differences(flat, angles=angles)
    title = f"{names[0]} minus {names[1]}" if len(names) == 2 else "largest difference"
    title = "angle between them" if angles and len(names) == 2 else title
    surface = _surface(maps, values, title, gaps.reshape(values.shape[1:]), gaps, signed)
    if (name := f"{values.name}_p") not in maps:
        return surface
    return replace(surface, outline=_outline(maps[name].values <= alpha, *surface.edges))


def _variable(maps: xr.Dataset, measure: str, axes: str, variables: int) -> xr.DataArray:
    from wholeads.tracks.maps.labelled import map_name

    name = map_name(measure, axes)
    if name not in maps or maps.variables[name].ndim != variables + 1:
        raise InputError(
            f"There is no map of {measure} against {axes} with {variables} variable(s). Use "
            "plot_curve for one variable and plot_map for two."
        )
    return maps[name]


def _surface(
    maps: xr.Dataset,
    like: xr.DataArray,
    title: str,
    values: np.ndarray,
    on_one_scale: np.ndarray,
    signed: bool,
) -> Surface:
    """The scale keeps a few wild bins from washing out the rest."""
    known, unit = on_one_scale[np.isfinite(on_one_scale)], maps.attrs["unit"]
    low, high = np.quantile(known, [0.01, 0.99]) if known.size else (0, 1)
    reach = max(-low, high) or np.abs(known).max(initial=0) or 1
    limits = (-reach, reach) if signed else (low, high if high > low else low + reach)
    axes = [axis_label(str(name), unit) for name in like.dims[1:]]
    quantity, spatial = axis_label(like.attrs["measure"], unit), like.dims[1:] == ("x", "y")
    return Surface(title, values, _edges(like), axes, quantity, signed, limits, spatial)


def _edges(values: xr.DataArray) -> list[np.ndarray]:
    edges = []
    for centres in (values.indexes[name].to_numpy() for name in values.dims[1:]):
        step = centres[1] - centres[0] if len(centres) > 1 else 1.0
        edges.append(centres[0] + step * (np.arange(len(centres) + 1) - 0.5))
    return edges


def _outline(inside: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the sides that part a marked bin from an unmarked one."""
    marked, corners = np.pad(inside, 1), x[:, None] + 1j * y
    upright, level = np.diff(marked[:, 1:-1], axis=0), np.diff(marked[1:-1], axis=1)
    starts = np.append(corners[:, :-1][upright], corners[:-1][level])
    ends = np.append(corners[:, 1:][upright], corners[1:][level])
    return np.column_stack([starts, ends, starts * np.nan]).ravel()
