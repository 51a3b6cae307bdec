"""The study's own questions in the tracks: traits, periods and pairs, and the groups' measures."""

from collections.abc import Iterator

import pandas as pd

from wholeads.report.effect_parts import effect_listings
from wholeads.report.effects import TRAIT, Outcome, Outcomes, effect_findings
from wholeads.report.parts import Listing, Part
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import count, interval, listed, rounded
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.effects.changes import may_be_drift
from wholeads.tracks.group_motion import MEASURES

POINTS, GAIN = "percentage points", "times the average response"
# In a group of two, these only mirror `heeded` and `nearest_neighbour`.
MIRRORED = ["heeds", "spread"]


def _outcomes(unit: str) -> Outcomes:
    return {
        "front_share": Outcome("are more often in front", POINTS, 100, leads=True, most=100),
        "heeded": Outcome("are heeded more", GAIN, leads=True),
        "delay_after_first": Outcome("turn earlier", "s", -1, leads=True),
        "heeds": Outcome("heed others more", GAIN),
        "attraction": Outcome("turn towards neighbours more", GAIN),
        "alignment": Outcome("align with neighbours more", GAIN),
        "speed_attraction": Outcome("adjust their speed to the gap more", GAIN),
        "speed_matching": Outcome("match neighbours' speed more", GAIN),
        "polarisation": Outcome("are more polarised", "on a scale of 0 to 1", of_groups=True),
        "spread": Outcome("are more spread out", unit, of_groups=True),
        "nearest_neighbour": Outcome("keep further apart", unit, of_groups=True),
        "speed": Outcome("move faster", f"{unit}/s", of_groups=True),
        "strength": Outcome("heed others more", GAIN),
        "company": Outcome("are more often together", POINTS, 100, most=100),
    }


def question_findings(analysis: TrackAnalysis) -> Iterator[Finding]:
    """Answer what was asked, and describe the groups."""
    effects, unit = analysis.effects, analysis.study.settings.unit
    if analysis.groups["animals"].max() == 2:
        effects = effects[~((effects["question"] == TRAIT) & effects["outcome"].isin(MIRRORED))]
    yield from effect_findings(effects, analysis.effects_given, _outcomes(unit))
    if analysis.changes is not None and not may_be_drift(effects).any():
        yield from _single_changes(analysis.changes[may_be_drift(analysis.changes)])
    yield from _group_measures(analysis.groups, unit)


def _single_changes(changes: pd.DataFrame) -> Iterator[Finding]:
    changed = changes.dropna(subset="p").groupby("individual")["significant"].any()
    if changed.any():
        text = (
            f"Being heeded differs between the periods for {changed.sum()} of "
            f"{count(len(changed), 'animal')}, each taken alone (changes.csv). Single animals also "
            "drift, so that does not show an effect of the period."
        )
        detail = "To test a change in who is heeded, name the roles in a trait and compare by it."
        yield Finding(text, Topic.PERIODS, Standing.MINOR, detail=detail)


def _group_measures(groups: pd.DataFrame, unit: str) -> Iterator[Finding]:
    words = {
        "polarisation": "polarisation is {}",
        "spread": f"spread is {{}} {unit}",
        "nearest_neighbour": f"the nearest neighbour is {{}} {unit} away",
        "speed": f"speed is {{}} {unit}/s",
    }
    clauses = []
    for name in (name for name in MEASURES if groups[name].count()):
        ends = f"{rounded(groups[name].min())} to {rounded(groups[name].max())}"
        if len(groups) == 1:
            low, high = groups[[f"{name}_low", f"{name}_high"]].iloc[0].clip(0)
            ends = interval(low, high) if pd.notna(low) else "no interval"
        clauses.append(f"{words[name].replace('{}', rounded(groups[name].median()), 1)} ({ends})")
    if clauses:
        scope = "In this group" if len(groups) == 1 else "Over the trials (median and range)"
        detail = "Polarisation is 1 when all head the same way."
        yield Finding(f"{scope}, {listed(clauses)}.", Topic.GROUP, Standing.ASIDE, detail=detail)


def question_parts(analysis: TrackAnalysis) -> dict[Topic, list[Part]]:
    """List the tests, and the results of each period."""
    parts = effect_listings(analysis.effects, analysis.effects_given)
    if (periods := analysis.answers.periods) is not None:
        animals = periods.leaders.sort_values(["trial", "animal"], kind="stable")
        columns = ["trial", "animal", "period", "front_share", "turn_rank", "heeds", "heeded"]
        groups = periods.groups.sort_values("trial", kind="stable")
        leaders = ["trial", "period", "most_in_front", "turns_first", *MEASURES]
        parts[Topic.PERIODS] += [
            Listing("Each animal in each period.", animals.filter(columns), "periods.csv"),
            Listing("Each group in each period.", groups[leaders], "period_groups.csv"),
        ]
    return parts


def question_tables(analysis: TrackAnalysis) -> dict[str, pd.DataFrame | None]:
    """Return the tables by their file names. Those not asked for are None or empty."""
    answers = analysis.answers
    by_period = ("groups", "delays", "influence") if answers.periods else ()
    return {
        "group_timeline.csv": analysis.group_timeline,
        "effects.csv": analysis.effects,
        "effects_given.csv": analysis.effects_given,
        "periods.csv": analysis.periods,
        "changes.csv": analysis.changes,
        "period_effects.csv": answers.period_effects,
        **{f"period_{name}.csv": getattr(answers.periods, name) for name in by_period},
        "dyads.csv": answers.pairs,
    }
