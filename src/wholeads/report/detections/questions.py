"""The study's own questions in the detections: traits, periods and pairs."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.report.effect_parts import effect_listings
from wholeads.report.effects import PERIOD, Outcome, effect_findings
from wholeads.report.parts import Listing, Part
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import count, interval, listed, named, p_text, percent, rounded

OUTCOMES = {
    "leading": Outcome("are followed more", "followers in 100 arrivals", 100, leads=True),
    "following": Outcome("follow others more", "arrivals in 100", 100),
    "company": Outcome("arrive together more", "arrivals in 100", 100),
}
MEASURED = "animal arrivals leading leading_low leading_high following following_low following_high"


def question_findings(result: DetectionAnalysis) -> Iterator[Finding]:
    """Answer what was asked. Traits that were not asked for speak if they show something."""
    of_periods = result.effects["question"] == PERIOD
    asked = result.settings.get("traits_asked", False)
    for amount in effect_findings(result.effects[of_periods], None, OUTCOMES):
        yield from _of_periods(result, amount)
    yield from effect_findings(result.effects[~of_periods], result.effects_given, OUTCOMES, asked)


def _of_periods(result: DetectionAnalysis, amount: Finding) -> Iterator[Finding]:
    """Following can change in its amount, and in who follows whom."""
    assert result.periods is not None and result.changes is not None
    levels = [
        f"{percent(max(row.following, 0))} in '{row.period}'"
        for row in result.periods.dropna(subset="following").itertuples()
    ]
    if levels:
        told = f"Arrivals that trail another's, beyond chance: {listed(levels, 8)}."
        amount = replace(amount, detail=f"{told} {amount.detail}".strip())
    partners = result.effects.query("question == @PERIOD and outcome == 'partners'")
    p = partners["p_adjusted"].min()
    if not partners["significant"].any():
        steady = f" Who follows whom was not shown to change (adjusted {p_text(p)})."
        yield replace(amount, text=amount.text + steady if pd.notna(p) else amount.text)
        return
    text = f"Who follows whom changed between periods (adjusted {p_text(p)})."
    changed = result.changes[result.changes["significant"]]
    for pair in changed.head(1).itertuples():
        other = pair.period_versus if pair.higher == pair.period else pair.period
        low, high = sorted(100 * abs(end) for end in (pair.low, pair.high))
        pairs = len({*map(frozenset, zip(changed["leader"], changed["follower"], strict=True))})
        text += (
            f" It shows in {count(pairs, 'pair')}. The clearest: {named(pair.follower)} follows "
            f"{named(pair.leader)} more in '{pair.higher}' than in '{other}', by "
            f"{rounded(100 * abs(pair.change))} arrivals in 100 ({interval(low, high)})"
            f"{', and the two changed roles' if pair.reversed else ''}."
        )
    yield Finding(text, Topic.PERIODS, Standing.ASKED, p)
    yield amount


def question_parts(result: DetectionAnalysis) -> dict[Topic, list[Part]]:
    """List the tests, the animals' measures, and the results of each period."""
    parts = effect_listings(result.effects, result.effects_given)
    if result.leaders is not None and result.leaders["leading"].count():
        caption = (
            "How much each animal leads and follows, beyond chance. `leading` is the followers "
            "that it draws per arrival, and `following` the share of its arrivals that trail "
            "another's. Noise can put either below zero."
        )
        rows = result.leaders.sort_values("leading_low", ascending=False)[MEASURED.split()]
        parts[Topic.EFFECTS].append(Listing(caption, rows, "leaders.csv"))
    if result.periods is not None and result.changes is not None:
        caption = "Each period. `following` is the share of arrivals that trail another's."
        changes = (
            "Each pair's change, the clearest first. `higher` is the period with more following."
        )
        parts[Topic.PERIODS] += [
            Listing(caption, result.periods.drop(columns=["start", "end"]), "periods.csv"),
            Listing(changes, result.changes, "changes.csv"),
        ]
    return parts
