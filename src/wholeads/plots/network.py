"""Networks of leaders and followers, and of companions."""

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from wholeads.plots.style import MUTED, axes_or_new, colour, label, styled

MOST_EDGES, MOST_ANIMALS, MOST_IN_A_ROW = 60, 40, 8


def drawable(graph: nx.Graph) -> nx.Graph:
    """Keep the surest edges that fit a readable figure, direct ones first, and their animals."""
    part = graph.__class__()
    edges = graph.edges(data=True)
    for a, b, edge in sorted(edges, key=lambda e: (not e[2].get("direct", True), e[2]["p"])):
        if len(part.edges) < MOST_EDGES and len({*part, a, b}) <= MOST_ANIMALS:
            part.add_nodes_from((name, graph.nodes[name]) for name in (a, b))
            part.add_edge(a, b, **edge)
    return part


def rows_of(graph: nx.DiGraph) -> list[list[str]]:
    """Put each animal in a row below its leaders. A loop is cut at its least sure edge."""
    tree = nx.DiGraph()
    tree.add_nodes_from(graph)
    for leader, follower in sorted(graph.edges, key=lambda edge: graph.edges[edge]["p"]):
        if not nx.has_path(tree, follower, leader):
            tree.add_edge(leader, follower)
    rows: list[list[str]] = []
    across: dict[str, float] = {}
    for level in nx.topological_generations(tree):
        level.sort(key=lambda name: np.mean([across[x] for x in tree.pred[name]] or [0]))
        across.update(zip(level, (np.arange(len(level)) + 0.5) / len(level), strict=True))
        parts = -(-len(level) // MOST_IN_A_ROW)
        rows += [level[part::parts] for part in range(parts)]
    return rows


@styled
def plot_network(graph: nx.Graph, *, trait: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a result's `graph` with leaders on top, or its `companion_graph` in a ring.

    Animals without an edge are left out. `trait` colours the animals (the paper's Figure 5A).
    """
    ax, graph = axes_or_new(ax), drawable(graph)
    place = _layered(graph) if graph.is_directed() else _ring(graph)
    classes = sorted({node[trait] for node in graph.nodes.values() if trait in node})
    boxes = {}
    for name, node in graph.nodes.items():
        edge = colour(classes.index(node[trait])) if trait in node else "#444444"
        box = {
            "boxstyle": "round,pad=0.3",
            "facecolor": "white",
            "edgecolor": edge,
            "linewidth": 1.6,
        }
        text = ax.text(*place[name], label(name), ha="center", va="center", size=7, bbox=box)
        boxes[name] = text
    strongest = max((edge.get("strength", 1) for edge in graph.edges.values()), default=1) or 1
    for (a, b), edge in graph.edges.items():
        direct = edge.get("direct", True)
        skips = graph.is_directed() and abs(place[a][1] - place[b][1] - 1) > 0.1
        arrow = {
            "arrowstyle": "-|>" if graph.is_directed() else "-",
            "connectionstyle": f"arc3,rad={0.2 * skips}",
            "color": "#333333" if direct else "#c4c4c4",
            "linestyle": "--" if edge.get("kind") == "avoids" else "-",
            "linewidth": 0.5 + 1.8 * edge.get("strength", 0.3) / strongest,
            "patchA": boxes[a].get_bbox_patch(),
            "patchB": boxes[b].get_bbox_patch(),
        }
        ax.annotate("", place[b], place[a], arrowprops=arrow, zorder=4 + direct / 2)
    if classes:
        keys = [Line2D([], [], color=colour(k), marker="s", ls="") for k in range(len(classes))]
        names = list(map(label, classes))
        ax.legend(keys, names, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4)
    if not place:
        ax.text(0.5, 0.5, "No links", ha="center", color=MUTED, transform=ax.transAxes)
    ax.update_datalim(list(place.values()) or [(0, 0)])
    ax.margins(0.12, 0.08)
    ax.autoscale_view()
    ax.set_axis_off()
    return ax


def _layered(graph: nx.DiGraph) -> dict[str, tuple[float, float]]:
    return {
        name: ((column + 0.5) / len(row), -depth)
        for depth, row in enumerate(rows_of(graph))
        for column, name in enumerate(row)
    }


def _ring(graph: nx.Graph) -> dict[str, tuple[float, float]]:
    """Space the animals evenly in height, so that labels do not meet at the top and bottom."""
    names = list(nx.dfs_preorder_nodes(graph))
    turn = (np.arange(len(names)) + 0.5) / max(len(names), 1)
    height = np.abs(4 * turn - 2) - 1
    across = np.where(turn < 0.5, 1, -1) * np.sqrt(1 - 0.9 * height**2)
    return dict(zip(names, zip(across, height, strict=True), strict=True))
