"""Where a network's animals and links go, so that no link touches an animal that is not its own.

Lengths are points and places complex numbers. An animal is a capsule: every place within `radius`
of a level line through its middle. A dot is a capsule whose line has no length.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from wholeads.plots.names import width_in_ems

if TYPE_CHECKING:
    import networkx as nx

WIDEST, TALLEST, ROW = 480, 560, 54
# Rows are used up to this many linked pairs for each animal. More make a tangle there.
SPARSE = 1.5
# Up to this many animals have large names, and on a ring the leaders are at the top.
FEW = 20
# Up to this many, they are far enough apart on a ring for straight links and level names.
STRAIGHT = 12
# Two directions run this far either side of their pair's route, which stays clear of other animals.
LANE, CLEARANCE = 3.2, 2.5
ALONG = np.linspace(0, 1, 65)
Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Layout:
    """Animals, numbered as in the graph, and one route for each linked pair, from the lower number.

    `outward` is the way from each animal to its name, or 0 where the name is inside it.
    """

    places: np.ndarray
    half_widths: np.ndarray
    radius: float
    font_size: float
    outward: np.ndarray
    routes: dict[Pair, np.ndarray]

    def gaps(self, points: np.ndarray, animals: Sequence[int] | slice = slice(None)) -> np.ndarray:
        """Return the distance from each point to the edge of each animal, negative inside."""
        offset = points[:, None] - self.places[animals]
        beyond = np.maximum(np.abs(offset.real) - self.half_widths[animals], 0)
        return np.hypot(beyond, offset.imag) - self.radius


def lay_out(graph: nx.DiGraph, names: Sequence[str]) -> Layout:
    """Put a sparse network in rows with leaders on top, and any other on a ring.

    The nodes are 0, 1, 2 and so on, and the edges come surest first by their `rank`.
    """
    pairs = sorted({(min(edge), max(edge)) for edge in graph.edges})
    if graph.is_directed() and len(pairs) <= SPARSE * len(graph):
        for spread in (1.0, 1.5):
            if layout := _in_rows(graph, names, pairs, spread):
                return layout
    return _on_ring(graph, pairs)


def _in_rows(
    graph: nx.DiGraph, names: Sequence[str], pairs: list[Pair], spread: float
) -> Layout | None:
    import networkx as nx

    size = 10.0 if len(graph) <= FEW else 8.0
    widths, radius = size * np.array([width_in_ems(name) for name in names]), 0.95 * size
    half_widths = np.maximum(widths / 2 - 0.45 * radius, 0)
    column = 2 * (half_widths.max() + radius) + 20 * spread
    most = max(int(WIDEST // column), 2)
    groups = [_rows(graph, sorted(group), most) for group in nx.weakly_connected_components(graph)]
    places, left, top, bottom = np.zeros(len(graph), complex), 0, 0.0, 0.0
    for rows in sorted(groups, key=len, reverse=True):
        width = max(map(len, rows))
        if left + width > most:
            left, top = 0, bottom - 0.3
        for depth, row in enumerate(rows):
            across = left + width * (np.arange(len(row)) + 0.5) / len(row)
            places[row] = column * across - 1j * ROW * (top + depth)
        left, bottom = left + width, max(bottom, top + len(rows))
    if ROW * bottom > TALLEST:
        return None
    layout = Layout(places, half_widths, radius, size, np.zeros(len(graph)), {})
    for a, b in pairs:
        clear = (route for route in _bends(places[a], places[b]) if _is_clear(layout, route, a, b))
        if (route := next(clear, None)) is None:
            return None
        layout.routes[a, b] = route
    return layout


def _rows(graph: nx.DiGraph, animals: list[int], most: int) -> list[list[int]]:
    """Put each animal in a row below its leaders. A loop is cut at its least sure edge."""
    import networkx as nx

    tree = nx.DiGraph()
    tree.add_nodes_from(animals)
    for leader, follower, _ in sorted(graph.edges(animals, "rank"), key=lambda edge: edge[2]):
        if not nx.has_path(tree, follower, leader):
            tree.add_edge(leader, follower)
    levels = [list(level) for level in nx.topological_generations(tree)]
    depth = {k: row for row, level in enumerate(levels) for k in level}
    for k in [*levels[0]]:
        # One that follows nobody goes just above its first follower, which keeps arrows short.
        levels[0].remove(k)
        levels[min(depth[follower] for follower in tree.succ[k]) - 1].append(k)
    across: dict[int, float] = {}
    # Sweeping down and up draws linked animals together, which undoes crossings.
    for sweep, linked in ((levels, tree.pred), (levels[::-1], tree.succ), (levels, tree.pred)):
        for level in sweep:
            pull = {k: [across[x] for x in linked[k]] or [across.get(k, 0.5)] for k in level}
            level.sort(key={k: sum(at) / len(at) for k, at in pull.items()}.__getitem__)
            across.update((k, (place + 0.5) / len(level)) for place, k in enumerate(level))
    parts = [-(-len(level) // most) for level in levels]
    return [level[k::n] for level, n in zip(levels, parts, strict=True) for k in range(n)]


def _bends(start: complex, end: complex) -> Iterator[np.ndarray]:
    side = 1j * np.sign(end - start)
    for depth in (0, *(sign * depth for depth in range(20, 180, 10) for sign in (1, -1))):
        if abs(depth) < 0.8 * abs(end - start):
            yield _curve(start, (start + end) / 2 + depth * side, end)


def _curve(start: complex, control: complex, end: complex) -> np.ndarray:
    return (1 - ALONG) ** 2 * start + 2 * ALONG * (1 - ALONG) * control + ALONG**2 * end


def _is_clear(layout: Layout, route: np.ndarray, *ends: int) -> bool:
    gaps = np.delete(layout.gaps(route), ends, axis=1)
    return gaps.min(initial=np.inf) > LANE + 2 * CLEARANCE


def _on_ring(graph: nx.Graph, pairs: list[Pair]) -> Layout:
    """Links stay inside the ring, and bow inwards until they clear the animals between its ends."""
    animals = len(graph)
    size = float(np.interp(animals, [FEW, 60, 120], [10, 8, 6.5]))
    radius = float(np.interp(animals, [8, FEW, 60, 120], [7, 6, 3.5, 2.5]))
    ring = max(70 + 3 * min(animals, 25), animals * 1.45 * size / (2 * np.pi))
    outward = np.zeros(animals, complex)
    outward[_ring_order(graph)] = 1j * np.exp(-2j * np.pi * np.arange(animals) / animals)
    layout = Layout(ring * outward, np.zeros(animals), radius, size, outward, {})
    routes = {}
    for a, b in pairs:
        start, end = layout.places[[a, b]]
        # Even neighbours get a bow with room for its head. None reaches past the centre.
        depth = min(12 + 0.6 * abs(end - start), 0.4 * abs(start + end)) * (animals > STRAIGHT)
        routes[a, b] = _curve(start, (start + end) / 2 - depth * np.sign(start + end), end)
    return replace(layout, routes=routes)


def _ring_order(graph: nx.Graph) -> list[int]:
    """Go clockwise from the top: few animals by how much they lead, and many by their groups."""
    import networkx as nx

    if graph.is_directed() and len(graph) <= FEW:
        lead = {k: graph.out_degree(k, "width") - graph.in_degree(k, "width") for k in graph}
        ranked = sorted(graph, key=lambda k: -lead[k])
        return ranked[:1] + ranked[1::2] + ranked[2::2][::-1]
    linked = nx.Graph(graph)
    groups = nx.community.louvain_communities(linked, weight=None, seed=0)
    return [k for group in groups for k in nx.dfs_preorder_nodes(linked.subgraph(sorted(group)))]
