"""The report's section and tables on who heeds whom."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from wholeads.plots.influence import MOST_NAMED, plot_heeding, plot_influence
from wholeads.plots.names import labels, width_in_ems
from wholeads.report.parts import Listing, Part, Picture, one_axes
from wholeads.report.sheets import network
from wholeads.tracks.analysis import TrackAnalysis

SHOWN = [
    *("trial", "leader", "follower", "turning", "speed"),
    *("strength", "strength_low", "strength_high", "p_adjusted"),
]


def influence_tables(analysis: TrackAnalysis) -> dict[str, pd.DataFrame]:
    """Return the tables by their file names."""
    if not analysis.study.plan.fits:
        return {}
    recurring = analysis.heeding.recurring
    across = {"influence_across_trials.csv": recurring} if len(recurring) else {}
    return {"influence.csv": analysis.influence, **across}


def influence_parts(analysis: TrackAnalysis) -> list[Part]:
    """Explain the gains, draw them and list the clearest."""
    heeding = analysis.heeding
    if not heeding.pairs["p"].count():
        return []
    pooled = len(heeding.pooled) > 0
    text = (
        "An animal heeds another if its next move depends on that one, beyond what its own recent "
        "motion, its place and all the other animals explain. The gain says how much of the "
        "study's fitted rule it shows towards that one: 1 is the average pair and 0 is no "
        "response. Both directions can hold. A cue that was not tracked, such as a predator, looks "
        "like influence from whoever reacts to it first."
    )
    rows = heeding.table.assign(single=lambda t: t["trial"] != heeding.individuals.all_trials)
    caption = "The gains, those with most evidence first. The follower is the one that responds."
    parts: list[Part] = [
        text,
        *_pictures(analysis),
        Listing(caption, rows.sort_values(["single", "p"], kind="stable")[SHOWN], "influence.csv"),
    ]
    if pooled:
        animals = heeding.recurring.sort_values("heeded", ascending=False).iloc[:, :7]
        caption = "How much each animal heeds and is heeded, over all its trials."
        parts.append(Listing(caption, animals, "influence_across_trials.csv"))
    return parts


def _pictures(analysis: TrackAnalysis) -> list[Picture]:
    """Draw the network, then one group as a matrix or many by their animals."""
    heeding, graph, pictures = analysis.heeding, analysis.graph, []
    pooled = ", pooled over trials" if len(heeding.pooled) else ""
    if graph.edges:
        caption = (
            f"Who heeds whom{pooled}. An arrow runs from the leader to the follower that responds "
            "to it, for each significant gain. Thicker is stronger."
        )
        pictures.append(network("network", caption, _with_categories(analysis), "category"))
    pairs = heeding.between_individuals
    one_group = len(analysis.leadership.groups) == 1 or (
        pooled and 4 * len(pairs) >= len(graph) ** 2
    )
    if one_group and len(graph) <= MOST_NAMED:
        caption = (
            f"Each pair's gain{pooled}. Significant ones have a dot, and untested ones are grey."
        )
        columns = ["leader", "follower", "strength", "significant"]
        plot = partial(plot_influence, pairs[columns].iloc[np.argsort(_order(pairs, graph))])
        names = 7 / 72 * max(map(width_in_ems, labels(graph).values()))
        side = 1.9 + 0.1 * len(graph) + names
        return [*pictures, one_axes("influence", caption, plot, (side + 0.9, side))]
    caption = (
        "Each animal in each trial, with 95% intervals. One above the line is heeded more than it "
        "heeds."
    )
    plot = partial(plot_heeding, analysis.leaders.filter(regex="^(role|heed)"))
    return [*pictures, one_axes("influence", caption, plot, (4.4, 3.4))]


def _with_categories(analysis: TrackAnalysis) -> nx.DiGraph:
    """Give each individual the category that was compared, if it has only one."""
    graph, tracks = analysis.graph.copy(), analysis.study.tracks
    if analysis.study.compare:
        who = analysis.heeding.individuals.labels(tracks["trial"], tracks["animal"])
        own = tracks["category"].groupby(who)
        nx.set_node_attributes(graph, own.first()[own.nunique() == 1].to_dict(), "category")
    return graph


def _order(pairs: pd.DataFrame, graph: nx.DiGraph) -> np.ndarray:
    """Keep the animals in the order in which they were read."""
    place = {name: number for number, name in enumerate(graph)}
    return (pairs["follower"].map(place) * len(place) + pairs["leader"].map(place)).to_numpy()
