"""The figures and listings of a detections report, section by section."""

from functools import partial

import pandas as pd

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.detections.data import POOLED
from wholeads.detections.published.links import reshuffled_arrows
from wholeads.plots.array import array_map, draw_array
from wholeads.plots.lags import plot_arrows, plot_lags, plot_rates
from wholeads.plots.links import (
    MOST_ROWS,
    draw_layers,
    layers,
    plot_classes,
    plot_edge_kinds,
    plot_order,
    plot_strengths,
)
from wholeads.plots.names import labels, width_in_ems
from wholeads.plots.rhythms import draw_raster, plot_gaps, plot_hours, raster
from wholeads.plots.style import rows_height
from wholeads.report.parts import Listing, Part, Picture, one_axes
from wholeads.report.sheets import full_sheet, network, panels

LEADING_COLUMNS = [
    *("station", "leader", "follower", "kind", "strength", "strength_low", "strength_high"),
    *("window", "p", "p_adjusted", "significant", "direct", "leaves_first", "arrow", "tau"),
]
SHOWN_RESHUFFLES, NEXT_FEW = 300, 6


def _first_trait(result: DetectionAnalysis) -> str | None:
    return next((t.name for t in result.trait_classes if t.classes.nunique() <= 8), None)


def _unit(result: DetectionAnalysis) -> str:
    return "s" if result.timing.on_clock else "time units"


def _height(rows: int) -> float:
    return rows_height(min(rows, MOST_ROWS)) - 0.2


def _published(result: DetectionAnalysis) -> bool:
    """The published method's report has the paper's figures, and the default one only its own."""
    return result.settings["method"] == "published"


def _room_for(pairs: pd.DataFrame) -> float:
    """Return the inches that rows named by their pair and station take."""
    names = pairs.filter(["leader", "follower", "station"])
    return sum(7 / 72 * max(map(width_in_ems, labels(own).values())) for _, own in names.items())


def _strengths(name: str, caption: str, pairs: pd.DataFrame) -> Picture:
    """Draw the significant links and the next few."""
    rows = pairs.head(min(pairs["significant"].sum() + NEXT_FEW, MOST_ROWS))
    return one_axes(
        name, caption, partial(plot_strengths, rows), (_room_for(rows) + 4.5, _height(len(rows)))
    )


def link_parts(result: DetectionAnalysis) -> list[Part]:
    """Show who follows whom."""
    pairs, parts = result.pairs, list[Part]()
    if pairs.empty:
        return []
    if pairs["significant"].any():
        caption = "Who follows whom. Arrows point from leader to follower, and thicker is stronger."
        parts.append(network("network", caption, result.graph, _first_trait(result)))
    if "strength_low" in pairs:
        caption = (
            "The pairs with most evidence, as leader → follower, with 95% intervals. Blue links "
            "are significant and direct. Grey ones are not: among so many pairs, the best few "
            "stay clear of zero by chance."
        )
        parts.append(_strengths("strengths", caption, pairs))
    caption = "The pairs, those with most evidence first. Lags are in seconds."
    if "leaves_first" in pairs:
        caption += (
            " leaves_first is how often the leader also left first. Well below a half, it may only "
            "have the louder tag, which is heard sooner and lost later."
        )
    parts.append(Listing(caption, pairs.filter(LEADING_COLUMNS), "pairs.csv"))
    local = pairs[pairs["station"].isin(result.detected.stations)].head(2)
    if len(local) and _published(result):
        caption = (
            "The lags behind the arrow, for the pairs with most evidence at one station. A "
            "follower has the shorter lags, so its blue curve lies above. The arrow is the widest "
            "gap."
        )
        plots = [
            partial(plot_lags, result.arrow(*link), link[:2], unit=_unit(result))
            for link in local[["leader", "follower", "station"]].itertuples(False, None)
        ]
        parts.append(panels("lags", caption, plots, (3.6, 2.8)))
    if _published(result):
        parts.append(_reshuffled(result, pairs.iloc[0]))
    for kind in result.rates["kind"].unique():
        caption = (
            f"Appearance rates with 95% bands, averaged over the links of the kind '{kind}'. "
            "Following shows as a blue hump at short lags, and avoidance as an orange dip."
        )
        draw = partial(plot_rates, result.rates, kind=kind, unit=_unit(result))
        parts.append(one_axes(f"rates_{kind}", caption, draw, (4.6, 2.7)))
    return parts


def _reshuffled(result: DetectionAnalysis, link: pd.Series) -> Picture:
    ends = (result.arrivals(link[role], link["station"]) for role in ("leader", "follower"))
    null = reshuffled_arrows(*ends, resamples=SHOWN_RESHUFFLES, seed=result.settings["seed"])
    draw = partial(plot_arrows, {"reshuffled": null}, observed=link["arrow"])
    caption = (
        f"The arrow from {link['leader']} to {link['follower']} (line), beside {SHOWN_RESHUFFLES} "
        "reshuffles within the pair. A line outside the heap gives a small published p-value."
    )
    return one_axes("reshuffled_arrows", caption, draw, (4.6, 2.7))


def _array(result: DetectionAnalysis) -> list[Part]:
    if (drawn := array_map(result)) is None:
        return []
    caption = (
        "The stations where they stand, north up. Larger ones had more visits, and thicker lines "
        "more moves between two stations."
    )
    if drawn.linked.any():
        caption += " Orange stations have significant links, the surest named as leader → follower."
    if drawn.routes["trailed"].any():
        caption += (
            " A blue route was taken by both animals of a pair in which one trails the other."
        )
    return [full_sheet("array", caption, partial(draw_array, drawn), drawn.size)]


def _layers(result: DetectionAnalysis) -> Picture:
    caption = (
        f"One row a pair and one column a station, with '{POOLED}' pooled over stations. A row "
        "that is red throughout keeps its roles, and one with red and blue reverses them. Dots "
        "mark significant links. Blank cells were not tested."
    )
    cells = layers(result.pairs.head(100_000))
    width = _room_for(cells) + min(2.4 + 0.25 * cells["column"].nunique(), 6.0)
    size = width, max(0.7 + _height(cells["pair"].nunique()), 3.2)
    return one_axes("stations", caption, partial(draw_layers, cells), size)


def station_parts(result: DetectionAnalysis) -> list[Part]:
    """Show the array, how links differ between its stations, and trailing on the way."""
    parts = _array(result)
    if result.roles is None or result.moves is None or result.pairs.empty:
        return parts
    if result.pairs["significant"].any():
        parts.append(_layers(result))
    caption = "Whether a pair's roles hold or reverse between stations."
    parts.append(Listing(caption, result.roles, "roles.csv"))
    if result.moves["significant"].any():
        caption = "The pairs with most evidence, for arrivals after both made the same move."
        parts.append(_strengths("moves", caption, result.moves))
    caption = "Whether one animal trails another from one station to the next."
    return [*parts, Listing(caption, result.moves, "moves.csv")]


def companion_parts(result: DetectionAnalysis) -> list[Part]:
    """Show who arrives together, and who first."""
    companions, order = result.companions, result.order
    if companions is None or order is None or companions.empty:
        return []
    parts: list[Part] = []
    if companions["significant"].any() and (graph := result.companion_graph):
        caption = (
            "Lines join animals that arrive close together more often than their routines explain, "
            "whoever comes first."
        )
        parts.append(network("companions", caption, graph, _first_trait(result)))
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
        if (rows["p_adjusted"] <= result.alpha).any():
            parts.append(one_axes("classes", caption, draw, (6.0, _height(min(len(rows), 10)))))
        parts.append(Listing("The pooled tests of classes.", rows, "classes.csv"))
    if result.traits["count"].any():
        shown = _published(result) or result.traits["p_adjusted"] <= result.alpha
        with_edges = result.traits["trait"][(result.traits["count"] > 0) & shown].unique()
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
    trait = _first_trait(result)
    animals = len((heard := raster(result, trait)).times)
    caption = f"When the {animals} animals with most detections were heard, at any station."
    draw = partial(draw_raster, heard)
    parts: list[Part] = [one_axes("raster", caption, draw, (6.5, rows_height(animals)))]
    if result.hours is not None:
        caption = (
            f"Detections by hour in {result.settings['timezone']}. Grey lines are single animals, "
            "and coloured ones the means of classes. A peak is a daily routine."
        )
        parts.append(
            one_axes("hours", caption, partial(plot_hours, result.hours, trait=trait), (5.2, 2.4))
        )
    if _published(result) and len(result.gaps.density):
        caption = (
            "Times between an animal's successive detections at a station. A long straight tail "
            "means bursts of detections between long absences. The line is the closest power law, "
            "which is not proof of one."
        )
        draw = partial(plot_gaps, result.gaps, unit=_unit(result))
        parts.append(one_axes("gaps", caption, draw, (4.6, 2.8)))
    return parts
