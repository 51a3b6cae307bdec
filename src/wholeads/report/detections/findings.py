"""What a detections analysis found, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.detections.data import POOLED
from wholeads.detections.following.model import FEWEST_BLOCKS
from wholeads.detections.network import strongest_links
from wholeads.report.detections.class_findings import class_findings
from wholeads.report.detections.questions import question_findings
from wholeads.report.detections.self_check import ruled_out, self_check_findings
from wholeads.report.detections.visits import check_findings, lag_text
from wholeads.report.plan_findings import plan_findings
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import (
    count,
    duration,
    interval,
    listed,
    named,
    out_of,
    p_text,
    percent,
    rounded,
)
from wholeads.units import MINUTE

NAMED_LINKS = 3
# A leader that leaves first on fewer of their visits than this may only be heard from further off.
LEAVES_LAST = 0.3


def detection_findings(result: DetectionAnalysis) -> list[Finding]:
    """List the findings. Of those that are equally strong, the earlier opens the report."""
    if result.settings["method"] == "published":
        return [
            *plan_findings(result),
            *_published(result),
            *class_findings(result),
            *check_findings(result),
        ]
    return [
        *question_findings(result),
        *plan_findings(result),
        *(_links(result) if result.graph.edges else [_no_link(result)]),
        *self_check_findings(result),
        *_hidden_by_rounding(result),
        *_stations(result),
        *_company(result),
        *check_findings(result),
        *class_findings(result),
    ]


def _published(result: DetectionAnalysis) -> Iterator[Finding]:
    pairs, links = result.pairs, strongest_links(result.pairs)
    text = (
        "These p-values are for comparison with the literature only: reshuffling finds links "
        "between most animals that ignore each other. Leave out --method published for p-values "
        "that can be believed."
    )
    detail = "Reshuffling single detections destroys visits and daily routines."
    yield Finding(text, Topic.LINKS, Standing.WARNING, detail=detail)
    arrows = (f"{_leads(link)} (arrow {link.arrow:.2f})" for link in links.itertuples())
    text = (
        f"In {pairs['significant'].sum():,} of {count(len(pairs), 'tested pair')}, p <= "
        f"{result.alpha:g}, unadjusted{': ' if len(links) else ''}{listed(arrows, NAMED_LINKS)}."
    )
    if pairs.empty:
        text = "No pair could be tested, as none has more than 50 lags each way at a station."
    elif pairs["p"].min() > result.alpha < 1 / (result.settings["resamples"] + 1):
        text += " So few reshuffles cannot give a p that small. Raise --resamples."
    yield Finding(text, Topic.LINKS, Standing.FOUND, p=0)


def _links(result: DetectionAnalysis) -> Iterator[Finding]:
    links = strongest_links(result.pairs)
    direct = links[links["direct"]]
    best, *others = (direct if len(direct) else links).itertuples()
    text = f"Among {count(len(result.detected.heard), 'animal')}, {count(len(links), 'link')} "
    text += "is significant" if len(links) == 1 else "are significant"
    detail = f"The false discovery rate is {100 * result.alpha:g}%."
    if len(direct) < len(links):
        text += f", and {len(direct) or 'none'} direct"
        detail += " Links that are not direct fade once other leaders are allowed for."
    text += f"{'. The clearest' * (len(links) > 1)}: {_link(result, best)}."
    yield Finding(text, Topic.LINKS, Standing.MAIN, detail=detail)
    if others:
        brief = (
            _leads(link)
            + f" ({percent(link.strength)} of arrivals, {percent(link.strength_low)} to "
            f"{percent(link.strength_high)})" * (link.kind != "avoids")
            for link in others
        )
        text = f"Among the other links, {listed(brief, NAMED_LINKS)}."
        yield Finding(text, Topic.LINKS, Standing.FOUND, p=0)
    louder = direct[(direct["kind"] != "avoids") & (direct["leaves_first"] < LEAVES_LAST)]
    if len(louder):
        pairs = listed(
            (f"{named(x.leader)} to {named(x.follower)}" for x in louder.itertuples()), 2
        )
        text = (
            f"In {count(len(louder), 'link')} ({pairs}) the leader usually leaves last, so its tag "
            "may only be louder: heard sooner, and lost later."
        )
        yield Finding(text, Topic.LINKS, Standing.WARNING)


def _leads(link: pd.Series) -> str:
    verb = "avoids" if getattr(link, "kind", "") == "avoids" else "leads"
    return f"{named(link.leader)} {verb} {named(link.follower)}"


def _link(result: DetectionAnalysis, link: pd.Series) -> str:
    local = link.station != POOLED and len(result.detected.stations) > 1
    who = _leads(link) + f" at {named(link.station, 'station')}" * local
    within, sure = lag_text(result, link.window), f"adjusted {p_text(link.p_adjusted)}"
    if link.kind == "avoids":
        return (
            f"{who}, arriving within {within} after it {link.before:,.0f} times against "
            f"{link.expected_before:,.0f} expected ({sure})"
        )
    return (
        f"{who}. Beyond chance, {percent(link.strength)} of the follower's arrivals come within "
        f"{within} after the leader's "
        f"({interval(link.strength_low, link.strength_high, percent)}; {sure})"
    )


def _no_link(result: DetectionAnalysis) -> Finding:
    pairs = result.pairs
    if pairs.empty:
        text = (
            "These data cannot show who leads whom. A test takes two animals that come to the same "
            "station again and again, on several days. Animals that pass once, or never leave, "
            "give none."
        )
        detail = (
            f"Both must arrive in at least {FEWEST_BLOCKS} blocks of "
            f"{lag_text(result, result.settings['blocks'][0])}."
        )
        return Finding(text, Topic.LINKS, Standing.MAIN, detail=detail, figure="raster")
    best = pairs.iloc[0]
    tested = len({*map(frozenset, zip(pairs["leader"], pairs["follower"], strict=True))})
    text = f"No single animal was shown to lead another ({count(tested, 'pair')} tested). "
    detail = (
        f"The closest is {named(best['leader'])} before {named(best['follower'])} "
        f"({p_text(best['p'])}; adjusted {p_text(best['p_adjusted'])})."
    )
    # Planted lags are spread out, and so are found where real ones hide within the rounding.
    text += "" if any(_hidden_by_rounding(result)) else ruled_out(result)
    # The figure of strengths shows the best of many pairs, which look like links even by chance.
    figure = "companions" if result.companion_graph and result.companion_graph.edges else "raster"
    return Finding(text.strip(), Topic.LINKS, Standing.MAIN, detail=detail, figure=figure)


def _hidden_by_rounding(result: DetectionAnalysis) -> Iterator[Finding]:
    """Name the companions without a leader whose company lies within one step of the clock."""
    step, companions = result.timing.resolution, result.companions
    if companions is None or step < MINUTE:
        return
    close = _unlinked(result, companions[companions["window"] <= step])
    if pairs := [f"{named(x.animal)} with {named(x.companion)}" for x in close.itertuples()]:
        text = (
            f"Times are rounded to {duration(step)}, which hides who comes first of animals that "
            f"arrive within that time of each other: {listed(pairs, NAMED_LINKS)}. One may be "
            "following the other. Export the times with their seconds."
        )
        yield Finding(text, Topic.CHECK, Standing.WARNING)


def _unlinked(result: DetectionAnalysis, companions: pd.DataFrame) -> pd.DataFrame:
    """Keep the significant companions of which neither leads the other."""
    together, edge = companions[companions["significant"]], result.graph.has_edge
    pairs = zip(together["animal"], together["companion"], strict=True)
    return together.loc[[not (edge(one, other) or edge(other, one)) for one, other in pairs]]


def _stations(result: DetectionAnalysis) -> Iterator[Finding]:
    if result.roles is None or result.moves is None or not len(result.roles) + len(result.moves):
        return
    hold, reverse = (result.roles[result.roles["roles"] == kind] for kind in ("hold", "reverse"))
    if len(hold) or len(reverse):
        swaps = (
            f"{_leads(pair)} at {named(pair.leads_at, 'station')} but follows it at "
            f"{named(pair.follows_at, 'station')}"
            for pair in reverse.itertuples()
        )
        text = (
            f"From station to station, roles hold in {count(len(hold), 'pair')} and reverse in "
            f"{len(reverse) or 'none'}{': ' if len(reverse) else ''}{listed(swaps, 2)}."
        )
        # A reversal qualifies the pooled links, where roles that hold only bear them out.
        yield Finding(text, Topic.STATIONS, Standing.FOUND, 0 if len(reverse) else result.alpha)
    trailing = result.moves[result.moves["significant"] & (result.moves["kind"] == "follows")]
    for link in trailing.head(1).itertuples():
        text = (
            f"One animal trails another from one station to the next in "
            f"{count(len(trailing), 'pair')}{'. The clearest' * (len(trailing) > 1)}: "
            f"{named(link.follower)} trails {named(link.leader)} on {percent(link.strength)} of "
            f"its moves ({interval(link.strength_low, link.strength_high, percent)}; adjusted "
            f"{p_text(link.p_adjusted)})."
        )
        yield Finding(text, Topic.STATIONS, Standing.FOUND, link.p_adjusted, figure="moves")


def _company(result: DetectionAnalysis) -> Iterator[Finding]:
    """Company and order open the report only if they say more than the links do."""
    companions, order = result.companions, result.order
    if companions is None or order is None or companions.empty:
        return
    together, unlinked = int(companions["significant"].sum()), _unlinked(result, companions)
    pair = next((unlinked if len(unlinked) else companions).itertuples())
    text = "Animals arrive together more than routine explains in "
    text += f"{out_of(together, len(companions), 'pair')}. The clearest"
    if 0 < len(unlinked) < together:
        text += " without a leader"
    if not together:
        text = "No pair was shown to arrive together more than routine explains. The closest"
    text += (
        f" is {named(pair.animal)} with {named(pair.companion)}: "
        f"{count(round(pair.together), 'time')} within {lag_text(result, pair.window)}, against "
        f"{rounded(pair.expected)} expected (adjusted {p_text(pair.p_adjusted)})."
    )
    if len(unlinked):
        yield Finding(text, Topic.COMPANIONS, Standing.FOUND, pair.p_adjusted)
    else:
        yield Finding(text, Topic.COMPANIONS, Standing.ASIDE)
    steady = order[order["significant"]]
    if len(steady) and len(order) > 2:
        sides = steady.groupby("tends_to_come")["animal"]
        best = next(steady.itertuples())
        tally = listed(f"{len(own):,} {side}" for side, own in sides)
        text = (
            f"Some animals keep a place among their companions ({tally}). The clearest: "
            f"{named(best.animal)} came first {best.first:,.0f} times and last {best.last:,.0f}, "
            f"where routine explains {best.expected_first:,.0f} and {best.expected_last:,.0f} "
            f"(adjusted {p_text(best.p_adjusted)})."
        )
        detail = " ".join(f"{side.title()}: {listed(map(named, own), 8)}." for side, own in sides)
        standing = Standing.ASIDE if len(result.graph.edges) == 1 else Standing.FOUND
        yield Finding(text, Topic.COMPANIONS, standing, best.p_adjusted, detail, "order")
