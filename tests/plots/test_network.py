"""The geometry of networks, measured on what Matplotlib is given to draw."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path

from wholeads.plots import plot_network
from wholeads.plots.names import labels
from wholeads.plots.network import MOST_ANIMALS, MOST_EDGES, diagram
from wholeads.report.render import laid_out
from wholeads.report.sheets import network


def drawn_graph(seed, most=130):
    """From two animals to many, sparse to full, with short or long names."""
    rng = np.random.default_rng(seed)
    animals = int(np.exp(rng.uniform(np.log(2), np.log(most))))
    edges = max(int(animals * rng.choice([0.6, 1, 1.4, 3, 8])), 1)
    graph = nx.gnm_random_graph(animals, edges, seed=seed, directed=seed % 5 > 0)
    mutual = rng.choice([0, 0.3, 1])
    graph.add_edges_from([(b, a) for a, b in graph.edges if rng.random() < mutual])
    for edge in graph.edges.values():
        edge.update(p=rng.random(), strength=rng.lognormal(), direct=rng.random() < 0.9)
    letters = list("WMAQ0189ilx$_ é")
    longest = rng.choice([1, 6, 16])
    names = {k: "".join(rng.choice(letters, rng.integers(longest))) + str(k) for k in graph}
    return nx.relabel_nodes(graph, names)


@pytest.mark.parametrize("seed", range(40))
def test_no_link_touches_an_animal_but_its_own_and_each_direction_has_its_head(seed):
    graph = drawn_graph(seed)
    drawn = diagram(graph)
    layout, links = drawn.layout, {link.ends: link for link in drawn.links}
    assert len(links) == min(len(graph.edges), MOST_EDGES)
    across = np.linspace(-1, 1, 41)
    spines = layout.places[:, None] + layout.half_widths[:, None] * across

    def gaps(points):
        return np.abs(points[:, None, None] - spines).min(axis=(0, 2)) - layout.radius

    for (a, b), link in links.items():
        line = np.interp(np.linspace(0, len(link.line) - 1, 120), range(len(link.line)), link.line)
        near = np.abs(line[:, None] - layout.places).min(axis=0) < layout.half_widths + 30
        near[[a, b]] = False
        apart = np.abs(np.append(line, link.head)[:, None, None] - spines[near])
        assert apart.min(initial=np.inf) > layout.radius + link.width / 2
        assert gaps(line[:1])[a] < 3
        if graph.is_directed():
            tip, base = link.head[:1], link.head[1:].mean(keepdims=True)
            assert abs(tip - base) > 3
            assert np.abs(line - base).argmin() <= np.abs(line - tip).argmin()
            assert np.abs(line - base).min() < 3
            assert gaps(link.head)[[a, b]].min() > -1
            if (b, a) in links:
                assert abs(links[b, a].head[0] - tip) > 2


@pytest.mark.parametrize("seed", range(100, 112))
def test_names_are_legible_inside_the_figure_and_clear_of_each_other(seed):
    graph = drawn_graph(seed, most=13)
    [ax] = (figure := laid_out(network("network", "", graph))).axes
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert min(text.get_size() for text in ax.texts) > 7.5
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    for line in ax.collections[0].get_segments():
        path = Path(ax.transData.transform(line))
        assert not any(path.intersects_bbox(box.shrunk(0.9, 0.9), filled=False) for box in boxes)


def test_a_chain_is_drawn_with_its_leader_on_top():
    drawn = diagram(nx.DiGraph([("c", "d"), ("a", "b"), ("b", "c")]))
    assert [drawn.names[k] for k in np.argsort(-drawn.layout.places.imag)] == list("abcd")


def test_a_large_network_keeps_its_surest_links_and_says_so():
    graph = nx.gnm_random_graph(400, 2000, seed=0, directed=True)
    nx.set_edge_attributes(graph, {edge: k / 2000 for k, edge in enumerate(graph.edges)}, "p")
    drawn = diagram(graph)
    assert len(drawn.names) <= MOST_ANIMALS
    assert tuple(int(drawn.names[k]) for k in drawn.links[0].ends) == next(iter(graph.edges))
    assert f"surest {len(drawn.links)} of 2,000 links" in network("n", "", graph).caption


def test_a_network_without_links_says_so():
    ax = plot_network(nx.empty_graph(3, nx.DiGraph), ax=Figure().subplots())
    assert [text.get_text() for text in ax.texts] == ["No links"]


@pytest.mark.parametrize(
    "names, short",
    [
        (["A69-1601-12345", "A69-1601-777"], ["12345", "777"]),
        (["sheep 3 (drive 22)", "sheep 4 (drive 2)"], ["sheep 3 (drive 22)", "sheep 4 (drive 2)"]),
        (
            ["0 (1706_F_05_tandem-position)", "1 (1706_M_01_tandem-position)"],
            ["0 (F_05)", "1 (M_01)"],
        ),
        (["x" * 900, "x" * 901], [f"{'x' * 10}…{'x' * 11} #{k}" for k in (1, 2)]),
        (["2020-01-02 run 1", "2020-02-01 run 1"], ["2020-01-02 run 1", "2020-02-01 run 1"]),
    ],
)
def test_long_names_are_shortened_and_stay_different(names, short):
    assert list(labels(names).values()) == short


def test_many_pairs_are_drawn_in_rows_with_both_directions():
    graph = nx.DiGraph((f"fish{k}", f"fish{k ^ 1}") for k in range(200))
    drawn = diagram(graph)
    assert not drawn.layout.outward.any()
    assert len(drawn.links) == len(drawn.names) >= 40
