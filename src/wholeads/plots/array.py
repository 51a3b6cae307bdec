"""The stations where they stand, with the links found at each and the moves between them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.plots.names import labels, width_in_ems
from wholeads.plots.style import (
    FOLLOWER,
    INK,
    LEADER,
    MUTED,
    axes_or_new,
    bare,
    round_length,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wholeads.detections.analysis import DetectionAnalysis

METRES_IN_A_DEGREE = 111_195
# Points on the sheet.
LARGEST, LEAST, MARGIN, FONT = (400, 330), (200, 40), 62 + 34j, 6.5
MOST_ROUTES, MOST_NAMED, LINKS_NAMED = 400, 40, 2
SIDES = (1 + 0j, -1 + 0j, 1j, -1j, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j)


@dataclass(frozen=True, eq=False)
class ArrayMap:
    """Stations at complex `places`, in points. A route is a row `start, end, moves, trailed`."""

    places: np.ndarray
    radii: np.ndarray
    linked: np.ndarray
    routes: pd.DataFrame
    texts: list[tuple[complex, str]]
    bar: tuple[float, str]
    size: tuple[float, float]


@styled
def plot_array(result: DetectionAnalysis, *, ax: Axes | None = None) -> Axes:
    """Draw the stations as a map, with the links at each and the animals' moves between them.

    Larger stations had more visits, and orange ones have significant links, the surest of which
    are named. A blue route was taken by both animals of a pair in which one trails the other.

    Parameters
    ----------
    result : DetectionResult
        Of detections whose stations have coordinates.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> ax = plot_array(wl.analyse_detections(wl.simulate.simulate_kind("array", length=40).data))
    """
    if (drawn := array_map(result)) is None:
        raise InputError(
            "A map needs two stations in different places. Give the columns longitude and "
            "latitude, or x and y, in the table of deployments."
        )
    return draw_array(drawn, ax=axes_or_new(ax, (drawn.size[0] / 72, drawn.size[1] / 72)))


def array_map(result: DetectionAnalysis) -> ArrayMap | None:
    """Lay out the stations that have coordinates, if they are not all in one place."""
    if result.stations is None or len(stations := result.stations.dropna()) < 2:
        return None
    places, in_metres = _on_a_plane(stations)
    extent = np.array([np.ptp(places.real), np.ptp(places.imag)])
    if not extent.any():
        return None
    scale = 1 / (extent / LARGEST).max()
    width, height = np.maximum(scale * extent, LEAST) + 2 * np.array([MARGIN.real, MARGIN.imag])
    middle = complex(places.real.min(), places.imag.min()) + complex(*extent) / 2
    places = scale * (places - middle) + complex(width, height) / 2

    arrivals = result.tested.arrivals
    row = stations.index.get_indexer(pd.Index(arrivals.stations))
    visits = np.bincount(row[arrivals.station] + 1, minlength=len(stations) + 1)[1:]
    radii = 1.5 + (7 if len(stations) < 30 else 4.5) * np.sqrt(visits / max(visits.max(), 1))
    links = result.pairs[result.pairs["significant"] & result.pairs["station"].isin(stations.index)]
    linked = stations.index.isin(links["station"])
    order = np.lexsort([-visits, ~linked])[:MOST_NAMED]
    texts = _placed(_captions(stations.index, links), order, places, radii, complex(width, height))
    length = round_length(extent.max() / 4)
    in_words = f"{length / 1000:,g} km" if length >= 1000 else f"{length:g} m"
    bar = scale * length, in_words if in_metres else f"{length:,g}"
    return ArrayMap(places, radii, linked, _routes(result, row), texts, bar, (width, height))


def _on_a_plane(stations: pd.DataFrame) -> tuple[np.ndarray, bool]:
    if "latitude" not in stations:
        return stations["x"].to_numpy() + 1j * stations["y"].to_numpy(), False
    east, north = stations["longitude"].to_numpy(), stations["latitude"].to_numpy()
    east = (east - east[0] + 180) % 360 - 180
    return METRES_IN_A_DEGREE * (east * np.cos(np.radians(north.mean())) + 1j * north), True


def _routes(result: DetectionAnalysis, row: np.ndarray) -> pd.DataFrame:
    """Count the moves between each two stations, whichever way, and keep the busiest routes."""
    arrivals, origin = result.tested.arrivals, result.tested.records["origin"]
    moved = np.flatnonzero((origin >= 0) & (row[origin] >= 0) & (row[arrivals.station] >= 0))
    ends = np.sort([row[origin[moved]], row[arrivals.station[moved]]], axis=0).astype(np.int64)
    stations = row.max() + 1
    route, animal = ends[0] * stations + ends[1], arrivals.animal[moved]
    routes, moves = np.unique(route, return_counts=True)
    trailed = np.zeros(len(routes), bool)
    if result.moves is not None:
        pairs = result.moves.loc[result.moves["significant"], ["leader", "follower"]].to_numpy()
        codes = pd.Index(arrivals.animals).get_indexer(pd.Index(pairs.ravel())).reshape(-1, 2)
        # Arrivals are sorted by animal.
        taken = {k: np.unique(route[slice(*animal.searchsorted([k, k + 1]))]) for k in codes.flat}
        for leader, follower in codes:
            trailed[routes.searchsorted(np.intersect1d(taken[leader], taken[follower]))] = True
    start, end = np.divmod(routes, max(stations, 1))
    table = pd.DataFrame({"start": start, "end": end, "moves": moves, "trailed": trailed})
    return table.nlargest(MOST_ROUTES, "moves")[::-1]


def _captions(stations: pd.Index, links: pd.DataFrame) -> list[str]:
    """Give each station its name over its surest links."""
    names, animals = labels(stations), labels(links[["leader", "follower"]].to_numpy().ravel())
    lines = {station: [name] for station, name in names.items()}
    for station, own in links.groupby("station"):
        named = own[["leader", "follower"]].to_numpy()[:LINKS_NAMED]
        lines[station] += [f"{animals[leader]} → {animals[follower]}" for leader, follower in named]
        lines[station] += [f"and {len(own) - LINKS_NAMED:,} more"] * (len(own) > LINKS_NAMED)
    return ["\n".join(own) for own in lines.values()]


def _placed(
    captions: list[str], order: np.ndarray, places: np.ndarray, radii: np.ndarray, sheet: complex
) -> list[tuple[complex, str]]:
    """Put each caption on the first side where it covers nothing, or its name alone, or nothing."""
    middles, halves, texts = places, radii * (0.8 + 0.8j), []
    for k in order:
        # Routes run inwards, so the outer sides come first.
        sides = sorted(SIDES, key=lambda side: abs(np.angle((places[k] - sheet / 2) / side)))
        for text, side in product((captions[k], captions[k].split("\n")[0]), sides):
            lines = text.split("\n")
            half = FONT / 2 * complex(max(map(width_in_ems, lines)), 1.25 * len(lines))
            reach = half + (radii[k] + 1.5) * (1 + 1j) / abs(side)
            at = places[k] + complex(side.real * reach.real, side.imag * reach.imag)
            if (
                _within(at - sheet / 2, sheet / 2 - half)
                and not _within(np.delete(at - middles, k), np.delete(halves + half, k)).any()
            ):
                middles, halves = np.append(middles, at), np.append(halves, half)
                texts.append((at, text))
                break
    return texts


def _within(offset: np.ndarray | complex, half: np.ndarray | complex) -> np.ndarray:
    return (np.abs(offset.real) < half.real) & (np.abs(offset.imag) < half.imag)


@styled
def draw_array(drawn: ArrayMap, *, ax: Axes) -> Axes:
    """Draw a map of the array as large as the axes allow."""
    from matplotlib.collections import LineCollection

    scale, places, routes = bare(ax, *drawn.size), drawn.places, drawn.routes
    ends = places[routes[["start", "end"]].to_numpy()]
    widths = 0.3 + 2.5 * np.sqrt(routes["moves"] / routes["moves"].max())
    inks = [(FOLLOWER, 0.55) if trailed else (MUTED, 0.5) for trailed in routes["trailed"]]
    lines = list(np.stack([ends.real, ends.imag], axis=-1))
    ax.add_collection(LineCollection(lines, colors=inks, linewidths=scale * widths, zorder=1))
    faces, areas = np.where(drawn.linked, LEADER, INK), (2 * scale * drawn.radii) ** 2
    ax.scatter(places.real, places.imag, areas, list(faces), edgecolors="white", linewidths=0.5)
    plate = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
    for at, text in drawn.texts:
        ax.text(at.real, at.imag, text, size=scale * FONT, ha="center", va="center", bbox=plate)
    ax.plot([6, 6 + drawn.bar[0]], [5, 5], color=INK, lw=1.2)
    ax.text(10 + drawn.bar[0], 5, drawn.bar[1], size=7 * scale, va="center_baseline")
    return ax
