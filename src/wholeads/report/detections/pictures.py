"""The figures and listings of a detections report, section by section."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.detections.data import POOLED
from wholeads.detections.network import strongest_links
from wholeads.detections.published.links import reshuffled_arrows
from wholeads.plots.lags import plot_arrows, plot_lags, plot_rates
from wholeads.plots.links import (
    MOST_ROWS,
    plot_classes,
    plot_edge_kinds,
    plot_layers,
    plot_order,
    plot_strengths,
)
from wholeads.plots.network import drawable, layered, plot_network
from wholeads.plots.rhythms import MOST_ANIMALS, plot_gaps, plot_hours, plot_raster
from wholeads.report.parts import Listing, Part, Picture, one_axes

LEADING_COLUMNS = [
    *("station", "leader", "follower", "kind", "strength", "strength_low", "strength_high"),
    *("window", "p", "p_adjusted", "significant", "direct", "leaves_first", "arrow", "tau"),
]
SHOWN_RESHUFFLES = 300


def _first_trait(result: DetectionAnalysis) -> str | None:
    return next((t.name for t in result.trait_classes if t.classes.nunique() <= 8), None)


def _unit(result: DetectionAnalysis) -> str:
    return "s" if result.timing.on_clock else "time units"


def _height(rows: int) -> float:
    return 0.9 + 0.16 * min(rows, MOST_ROWS)


def link_parts(result: DetectionAnalysis) -> list[Part]:
    """Show who follows whom."""
    pairs, parts = result.pairs, list[Part]()
    if pairs.empty:
        return []
    if result.graph.edges:
        shown = drawable(result.graph)
        caption = (
            "Arrows point from leader to follower, with leaders on top. Thicker is stronger. Pale "
            "arrows are not direct. A dashed arrow is avoidance: the animal at "
            f"its tail stays away after the other has come. {len(shown.edges):,} of "
            f"{len(result.graph.edges):,} links are drawn, and network.graphml has them all."
        )
        draw = partial(plot_network, result.graph, trait=_first_trait(result))
        height = min(1.5 - 0.6 * min(y for _, y in layered(shown).values()), 10)
        parts.append(one_axes("network", caption, draw, (7.5, height)))
    if "strength_low" in pairs:
        caption = (
            "The pairs with most evidence, as leader → follower, with 95% intervals. Blue links "
            "are significant and direct. For the others, the right end of the line is the "
            "strongest link that the data allow."
        )
        draw = partial(plot_strengths, pairs)
        parts.append(one_axes("strengths", caption, draw, (7.0, _height(len(pairs)))))
    caption = "The pairs, those with most evidence first. Lags are in seconds."
    if "leaves_first" in pairs:
        caption += (
            " leaves_first is how often the leader also left first. Well below a half, it may only "
            "have the louder tag, which is heard sooner and lost later."
        )
    parts.append(Listing(caption, pairs.filter(LEADING_COLUMNS), "pairs.csv"))
    local = pairs[pairs["station"].isin(result.detected.stations)].head(2)
    if len(local):
        caption = (
            "The lags behind the arrow, for the pairs with most evidence at one station. A "
            "follower has the shorter lags, so its blue curve lies above. The arrow is the widest "
            "gap."
        )
        parts.append(
            Picture("lags", caption, partial(_draw_lags, result, local), (3.6 * len(local), 2.8))
        )
    if result.settings["method"] == "published":
        parts.append(_reshuffled(result, pairs.iloc[0]))
    for kind in result.rates["kind"].unique():
        caption = (
            f"Appearance rates with standard errors, averaged over the links of the kind '{kind}'. "
            "Following shows as a blue hump at short lags, and avoidance as an orange dip."
        )
        draw = partial(plot_rates, result.rates, kind=kind, unit=_unit(result))
        parts.append(one_axes(f"rates_{kind}", caption, draw, (4.6, 2.7)))
    return parts


def _reshuffled(result: DetectionAnalysis, link: pd.Series) -> Picture:
    def draw(figure: Figure) -> None:
        leader, follower = (
            result.arrivals(link[role], link["station"]) for role in ("leader", "follower")
        )
        null = reshuffled_arrows(
            leader, follower, resamples=SHOWN_RESHUFFLES, seed=result.settings["seed"]
        )
        plot_arrows({"reshuffled": null}, observed=link["arrow"], ax=figure.subplots())

    caption = (
        f"The arrow from {link['leader']} to {link['follower']} (line), beside {SHOWN_RESHUFFLES} "
        "reshuffles within the pair. A line outside the heap gives a small published p-value."
    )
    return Picture("reshuffled_arrows", caption, draw, (4.6, 2.7))


def _draw_lags(result: DetectionAnalysis, links: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots(1, len(links), squeeze=False)[0]
    for link, ax in zip(links.itertuples(), axes, strict=True):
        arrow = result.arrow(link.leader, link.follower, link.station)
        plot_lags(arrow, (link.leader, link.follower), unit=_unit(result), ax=ax)


def station_parts(result: DetectionAnalysis) -> list[Part]:
    """Show how roles differ between stations."""
    if result.roles is None or result.moves is None or result.pairs.empty:
        return []
    caption = (
        f"One row a pair and one column a station, with '{POOLED}' pooled over stations. A row "
        "that is red throughout keeps its roles, and one with red and blue reverses them. Dots "
        "mark significant links. Blank cells were not tested."
    )
    rows = len(strongest_links(result.pairs.head(1000).assign(significant=True)))
    draw = partial(plot_layers, result.pairs.head(100_000))
    parts: list[Part] = [
        one_axes("stations", caption, draw, (7.0, 1.6 + _height(rows))),
        Listing(
            "Whether a pair's roles hold or reverse between stations.", result.roles, "roles.csv"
        ),
    ]
    if result.moves["significant"].any():
        caption = "As above, for arrivals after both animals made the same move between stations."
        draw = partial(plot_strengths, result.moves)
        parts.append(one_axes("moves", caption, draw, (7.0, _height(len(result.moves)))))
    caption = "Whether one animal trails another from one station to the next."
    return [*parts, Listing(caption, result.moves, "moves.csv")]


def companion_parts(result: DetectionAnalysis) -> list[Part]:
    """Show who arrives together, and who first."""
    companions, order, graph = result.companions, result.order, result.companion_graph
    if companions is None or order is None or graph is None or companions.empty:
        return []
    parts: list[Part] = []
    if graph.edges:
        shown = drawable(graph)
        caption = (
            "Arcs join animals that arrive close together more often than their routines explain, "
            f"whoever comes first. {len(shown.edges):,} of {len(graph.edges):,} are drawn."
        )
        draw = partial(plot_network, graph, trait=_first_trait(result))
        parts.append(one_axes("companions", caption, draw, (4.5, 0.8 + 0.15 * len(shown))))
    caption = "Arrivals within the window of each other, and how many the routines explain."
    parts.append(Listing(caption, companions, "companions.csv"))
    if len(order):
        caption = (
            "How often each animal came before its companions, pooled over them (dot), beside what "
            "its routine explains (tick). Orange is significantly first, and blue last."
        )
        parts.append(
            one_axes("order", caption, partial(plot_order, order), (5.5, _height(len(order))))
        )
    return [*parts, Listing("Who tends to come first or last.", order, "order.csv")]


def trait_parts(result: DetectionAnalysis) -> list[Part]:
    """Show how classes differ."""
    parts: list[Part] = [
        f"For {trait.name}, small is up to {trait.cut:g} and large is above. Set another cut as in "
        f"--traits {trait.name}:{trait.cut:g}."
        for trait in result.trait_classes
        if trait.cut is not None
    ]
    if len(result.trait_classes) > 1:
        parts.append(
            "Traits are tested one at a time. If two go together, as species and size often do, a "
            "result for one may belong to the other."
        )
    if result.classes is not None and len(result.classes):
        caption = (
            "Each question is asked of all pairs at once, with the labels permuted over animals. "
            "Longer bars are more evidence, and blue ones are significant."
        )
        draw = partial(plot_classes, result.classes, alpha=result.alpha)
        rows = result.classes.sort_values("p", kind="stable")
        parts.append(one_axes("classes", caption, draw, (7.0, _height(min(len(rows), 10)))))
        parts.append(Listing("The pooled tests of classes.", rows, "classes.csv"))
    if result.traits["count"].any():
        with_edges = result.traits["trait"][result.traits["count"] > 0].unique()
        for number, trait in enumerate(with_edges[:4], 1):
            caption = (
                "Each kind of edge in the network, from what shuffled labels give (cross) to what "
                "was observed (dot). Further right is more edges, and higher is stronger ones."
            )
            draw = partial(plot_edge_kinds, result.traits, trait)
            parts.append(one_axes(f"edge_kinds_{number}", caption, draw, (6.0, 2.6)))
        rows = result.traits.sort_values("p", kind="stable")
        parts.append(Listing("The kinds of edge in the network.", rows, "traits.csv"))
    return parts


def rhythm_parts(result: DetectionAnalysis) -> list[Part]:
    """Show when animals were heard."""
    if not len(result.detected.time):
        return []
    trait, animals = _first_trait(result), min(len(result.graph), MOST_ANIMALS)
    caption = f"When the {animals} animals with most detections were heard, at any station."
    draw = partial(plot_raster, result, trait=trait)
    parts: list[Part] = [one_axes("raster", caption, draw, (7.5, 1.3 + 0.11 * animals))]
    if result.hours is not None:
        caption = (
            f"Detections by hour in {result.settings['timezone']}. Grey lines are single animals, "
            "and coloured ones the means of classes. A peak is a daily routine."
        )
        parts.append(
            one_axes("hours", caption, partial(plot_hours, result.hours, trait=trait), (6.0, 2.6))
        )
    if len(result.gaps.density):
        caption = (
            "Times between an animal's successive detections at a station. A long straight tail "
            "means bursts of detections between long absences. The line is the closest power law, "
            "which is not proof of one."
        )
        draw = partial(plot_gaps, result.gaps, unit=_unit(result))
        parts.append(one_axes("gaps", caption, draw, (4.6, 2.8)))
    return parts
