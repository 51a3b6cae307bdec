"""Networks of leaders and followers, and of companions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wholeads.plots.names import labels, width_in_ems
from wholeads.plots.network_layout import LANE, STRAIGHT, Layout, lay_out
from wholeads.plots.style import FAINT, INK, MUTED, axes_or_new, bare, colour, styled

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

MOST_EDGES, MOST_ANIMALS = 300, 150
FEWER_ANIMALS, SMALL_GROUP = (56, 40, 24, 16), 3
MARGIN, KEY_ROW, KEYS_IN_A_ROW, SHOWN_AT_LEAST = 8, 16, 4, 300
AGAINST = ("avoids", "opposes")


@dataclass(frozen=True, eq=False)
class Link:
    """An edge as it is drawn: a line between the animals' outlines, and its head if it has one."""

    ends: tuple[int, int]
    line: np.ndarray
    head: np.ndarray
    width: float
    ink: str
    against: bool


@dataclass(frozen=True, eq=False)
class Diagram:
    """A network that is ready to draw, on a sheet from `corner` of `size` points."""

    names: list[str]
    inks: list[str]
    key: dict[str, str]
    layout: Layout
    links: list[Link]
    corner: complex
    size: tuple[float, float]

    @property
    def shown_size(self) -> tuple[float, float]:
        """The size in points of a figure of it, in which a small network is enlarged."""
        scale = float(np.clip(SHOWN_AT_LEAST / max(self.size), 1, 1.6))
        return scale * self.size[0], scale * self.size[1]


@styled
def plot_network(graph: nx.Graph, *, trait: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a network of leaders or of companions. No link passes behind another animal.

    Arrows run from leader to follower, one for each direction, and thicker is stronger. A sparse
    network is drawn in rows with leaders on top, and a dense one on a ring.

    Parameters
    ----------
    graph : networkx.Graph
        A result's `graph`, `layer(station)` or `companion_graph`. The surest edges are drawn, up to
        300 among 150 animals. Animals without an edge are left out.
    trait : str, optional
        The trait that colours the animals (the paper's Figure 5A).
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure of the size that the network needs.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> detections = wl.simulate.simulate_sexes(animals=6, share=0.2, days=60)
    >>> result = wl.analyse_detections(detections, resamples=99)
    >>> ax = wl.plots.plot_network(result.graph, trait="sex")
    """
    if not graph.edges:
        ax = axes_or_new(ax)
        ax.text(0.5, 0.5, "No links", ha="center", color=MUTED, transform=ax.transAxes)
        ax.set_axis_off()
        return ax
    drawn = diagram(graph, trait)
    return draw_diagram(
        drawn, ax=axes_or_new(ax, (drawn.shown_size[0] / 72, drawn.shown_size[1] / 72))
    )


def diagram(graph: nx.Graph, trait: str | None = None) -> Diagram:
    """Lay out a graph that has edges."""
    import networkx as nx

    # Many small groups, such as trials of two, say nothing on a ring. The surest go in rows.
    for most in (MOST_ANIMALS, *FEWER_ANIMALS):
        animals, part = _surest(graph, most)
        layout = lay_out(part, names := list(labels(animals).values()))
        if not (part.is_directed() and layout.outward.any() and len(part) > FEWER_ANIMALS[-1]):
            break
        if max(map(len, nx.weakly_connected_components(part))) > SMALL_GROUP:
            break
    own = [graph.nodes[animal].get(trait) for animal in animals]
    classes = sorted({node[trait] for node in graph.nodes.values() if trait in node}, key=str)
    inks = [INK if name is None else colour(classes.index(name)) for name in own]
    key = {text: colour(k) for k, (name, text) in enumerate(labels(classes).items()) if name in own}
    links = [_link(layout, part, a, b) for a, b in part.edges]
    points = np.concatenate([*(link.line for link in links), *_reach(layout, names)])
    rows = -(-len(key) // KEYS_IN_A_ROW)
    keys = min(len(key), KEYS_IN_A_ROW) * (8 * max(map(width_in_ems, key), default=0) + 32)
    width = max(np.ptp(points.real) + 2 * MARGIN, keys, 150)
    height = np.ptp(points.imag) + 2 * MARGIN + KEY_ROW * rows
    middle = (points.real.min() + points.real.max()) / 2
    corner = complex(middle - width / 2, points.imag.max() + MARGIN - height)
    return Diagram(names, inks, key, layout, links, corner, (width, height))


def _surest(graph: nx.Graph, most: int) -> tuple[list[str], nx.Graph]:
    """Keep the surest edges that can be read, direct ones first, and number their animals."""
    part, number = graph.__class__(), dict[str, int]()
    edges = graph.edges(data=True)
    for a, b, edge in sorted(edges, key=lambda e: (not e[2].get("direct", True), e[2].get("p", 0))):
        if (rank := part.number_of_edges()) == MOST_EDGES:
            break
        if a != b and len(number.keys() | {a, b}) <= most:
            ends = [number.setdefault(name, len(number)) for name in (a, b)]
            part.add_edge(*ends, **edge | {"rank": rank, "width": abs(edge.get("strength", 1))})
    widths = [edge["width"] for edge in part.edges.values()]
    strong = np.quantile(widths, 0.9, method="higher") or 1
    widest = np.interp(len(widths), [10, 60, MOST_EDGES], [2.4, 1.7, 0.8])
    for edge in part.edges.values():
        share = min(edge["width"] / strong, 1) if part.is_directed() else 0.3
        edge["width"] = widest * (0.25 + 0.75 * share)
    return list(number), part


def _link(layout: Layout, graph: nx.Graph, a: int, b: int) -> Link:
    edge, directed = graph.edges[a, b], graph.is_directed()
    route = layout.routes[min(a, b), max(a, b)][:: 1 if a < b else -1]
    route = np.interp(np.linspace(0, len(route) - 1, 4 * len(route)), range(len(route)), route)
    if directed and graph.has_edge(b, a):
        lane = min(LANE, 0.5 * layout.radius)
        route = route - 1j * lane * np.sign(np.gradient(route))
    line = route[(layout.gaps(route, [a, b]) > (0.8 if directed else -1)).all(axis=1)]
    length = np.append(0, np.abs(np.diff(line)).cumsum())
    head, stop = np.empty(0, complex), length[-1]
    if directed:
        long = min(4.5 + 2.2 * edge["width"], 0.4 * length[-1])
        # Among many animals, heads would pile up at a busy one. They go part of the way there.
        crowded = layout.outward.any() and (
            len(graph) > STRAIGHT or len(graph.edges) > 2 * len(graph)
        )
        tip = (0.75 * (stop - long) + long) if crowded else stop
        base, point = np.interp([tip - long, tip], length, line)
        head = np.array([point, base + 0.36j * (point - base), base - 0.36j * (point - base)])
        stop = stop if crowded else tip - 0.8 * long
    line = np.interp(np.linspace(0, stop, 25), length, line)
    ink = FAINT if not edge.get("direct", True) else INK if directed else MUTED
    return Link((a, b), line, head, edge["width"], ink, edge.get("kind") in AGAINST)


def _reach(layout: Layout, names: list[str]) -> list[np.ndarray]:
    """Return points that span every animal and its name."""
    half, outward = layout.half_widths + layout.radius * (1 + 1j), layout.outward
    widths = layout.font_size * np.array([width_in_ems(name) for name in names])
    if not outward.any():
        return [layout.places + half, layout.places - half]
    start = _name_places(layout)
    if len(names) > STRAIGHT:
        return [start + outward * widths + 4 * side for side in (1 + 1j, -1 - 1j)]
    box = widths / 2 + 0.6j * layout.font_size
    middle = start + box.real * _side(outward.real) + 1j * box.imag * _side(outward.imag)
    return [middle + box, middle - box, layout.places + half, layout.places - half]


def _name_places(layout: Layout) -> np.ndarray:
    return layout.places + layout.outward * (layout.radius + 3)


def _side(part: np.ndarray) -> np.ndarray:
    return np.sign(part).astype(int) * (np.abs(part) > 0.1)


@styled
def draw_diagram(drawn: Diagram, *, ax: Axes) -> Axes:
    """Draw a diagram as large as the axes allow."""
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.lines import Line2D

    layout, scale = drawn.layout, bare(ax, *drawn.size)

    def xy(points: np.ndarray) -> np.ndarray:
        return np.column_stack([(points - drawn.corner).real, (points - drawn.corner).imag])

    links = sorted(drawn.links, key=lambda link: link.ink != FAINT)
    inks, strength = [link.ink for link in links], 1 if len(links) <= 40 else 0.7
    lines = LineCollection(
        [xy(link.line) for link in links],
        colors=inks,
        alpha=strength,
        linewidths=[scale * link.width for link in links],
        linestyles=[(0, (2.5, 1.5)) if link.against else "-" for link in links],
    )
    ax.add_collection(lines)
    if len(links[0].head):
        ax.add_collection(
            PolyCollection([xy(link.head) for link in links], fc=inks, lw=0, zorder=2)
        )
    arc = layout.radius * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 17))
    outlines = [
        xy(place + np.append(half + arc, -half - arc))
        for place, half in zip(layout.places, layout.half_widths, strict=True)
    ]
    faces = drawn.inks if layout.outward.any() else [(ink, 0.12) for ink in drawn.inks]
    rim = 0 if layout.outward.any() else 1.4 * scale
    ax.add_collection(PolyCollection(outlines, fc=faces, ec=drawn.inks, lw=rim, zorder=3))
    for name, (x, y), way in zip(
        drawn.names, xy(_name_places(layout)), layout.outward, strict=True
    ):
        ax.text(x, y, name, size=scale * layout.font_size, **_aligned(way, len(drawn.names)))
    if drawn.key:
        dots = [Line2D([], [], color=ink, marker="o", ls="") for ink in drawn.key.values()]
        spacing: dict = {"borderaxespad": 0, "handletextpad": 0, "columnspacing": 1}
        spacing |= {"fontsize": 8 * scale, "markerscale": scale}
        ax.legend(dots, drawn.key, loc="lower center", ncols=KEYS_IN_A_ROW, **spacing)
    return ax


def _aligned(way: complex, animals: int) -> dict:
    if not way:
        return {"ha": "center", "va": "center_baseline"}
    if animals > STRAIGHT:
        left = way.real < 0
        turned = {"rotation": np.angle(-way if left else way, deg=True), "rotation_mode": "anchor"}
        return {"ha": "right" if left else "left", "va": "center_baseline", **turned}
    across, up = _side(np.array([way.real, way.imag]))
    return {"ha": ("center", "left", "right")[across], "va": ("center", "bottom", "top")[up]}
