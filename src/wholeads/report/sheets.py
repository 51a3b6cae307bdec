"""Pictures put together from plots that lack only their `ax`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from wholeads.plots.network import diagram, draw_diagram
from wholeads.report.parts import Picture

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

Plot = Callable[..., object]
# Inches around a drawing that has no axes.
RIM = 0.14


def panels(
    name: str,
    caption: str,
    plots: Sequence[Plot],
    size: tuple[float, float],
    *,
    columns: int | None = None,
) -> Picture:
    """Set plots in rows, each panel of `size` inches. A legend that repeats is shown once."""
    columns = min(columns or len(plots), len(plots))
    rows = -(-len(plots) // columns)
    draw = partial(_draw_panels, plots, rows, columns)
    return Picture(name, caption, draw, (size[0] * columns, size[1] * rows))


def full_sheet(name: str, caption: str, plot: Plot, points: tuple[float, float]) -> Picture:
    """Give the whole figure to a drawing that has a size of its own."""
    size = points[0] / 72 + RIM, points[1] / 72 + RIM
    return Picture(name, caption, partial(_draw_sheet, plot), size)


def network(name: str, caption: str, graph: nx.Graph, trait: str | None = None) -> Picture:
    """Draw a graph that has edges, and add to the caption what its kinds of line mean."""
    drawn = diagram(graph, trait)
    edges = graph.edges.values()
    if not all(edge.get("direct", True) for edge in edges):
        caption += " Pale arrows are not direct."
    if any(edge.get("kind") == "avoids" for edge in edges):
        caption += " Dashed is avoidance: the animal at the tail stays away after the other came."
    if any(edge.get("kind") == "opposes" for edge in edges):
        caption += " Dashed means that the follower does the opposite of the usual response."
    if len(drawn.links) < len(edges):
        caption += f" The surest {len(drawn.links):,} of {len(edges):,} links are drawn."
    if unlinked := sum(not degree for _, degree in graph.degree):
        caption += f" Not drawn, as they have no link: {unlinked:,} of {len(graph):,} animals."
    return full_sheet(name, caption, partial(draw_diagram, drawn), drawn.shown_size)


def _draw_panels(plots: Sequence[Plot], rows: int, columns: int, figure: Figure) -> None:
    grid, keys = figure.add_gridspec(rows, columns), []
    for number, plot in enumerate(plots):
        plot(ax=(ax := figure.add_subplot(grid[number])))
        if legend := ax.get_legend():
            key = [text.get_text() for text in legend.get_texts()]
            if key in keys:
                legend.remove()
            keys.append(key)


def _draw_sheet(plot: Plot, figure: Figure) -> None:
    x, y = RIM / 2 / figure.get_size_inches()
    plot(ax=figure.add_subplot(figure.add_gridspec(left=x, right=1 - x, bottom=y, top=1 - y)[0]))
