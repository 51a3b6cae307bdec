"""The leader-follower network, from the table of pairs."""

from typing import TYPE_CHECKING

import pandas as pd

from wholeads.detections.data import POOLED

if TYPE_CHECKING:
    import networkx as nx

EDGE_FIELDS = ("station", "strength", "kind", "arrow", "tau", "window", "p", "p_adjusted", "direct")


def strongest_links(pairs: pd.DataFrame) -> pd.DataFrame:
    """Keep one significant row for each leader and follower: the pooled one, or else the surest."""
    links = pairs[pairs["significant"]]
    links = links.assign(stations=links["station"] != POOLED).sort_values(
        ["stations", "p"], kind="stable"
    )
    links["stations"] = links.groupby(["leader", "follower"])["stations"].transform("sum")
    return links.drop_duplicates(["leader", "follower"]).sort_values("p", kind="stable")


def leader_graph(pairs: pd.DataFrame, nodes: pd.DataFrame) -> "nx.DiGraph":
    """Join the animals that index `nodes` by edges that point from leader to follower."""
    graph = _with_nodes(nodes, directed=True)
    links = strongest_links(pairs)
    fields = [name for name in (*EDGE_FIELDS, "stations") if name in links]
    for link in links.to_dict("records"):
        known = {name: link[name] for name in fields if pd.notna(link[name])}
        graph.add_edge(link["leader"], link["follower"], weight=link["strength"], **known)
    return graph


def companion_graph(companions: pd.DataFrame, nodes: pd.DataFrame) -> "nx.Graph":
    """Join the animals that arrive together more than their routines explain."""
    graph = _with_nodes(nodes, directed=False)
    for link in companions[companions["significant"]].to_dict("records"):
        graph.add_edge(link.pop("animal"), link.pop("companion"), **link)
    return graph


def _with_nodes(nodes: pd.DataFrame, *, directed: bool) -> "nx.Graph":
    import networkx as nx

    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from(nodes.index)
    for name, values in nodes.items():
        nx.set_node_attributes(graph, values.dropna().to_dict(), str(name))
    return graph
