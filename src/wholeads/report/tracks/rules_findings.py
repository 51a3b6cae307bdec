"""What the fitted rules show, in plain sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import animals_of, listed, rounded
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.rules.curves import fit_rules

Term = tuple[str, str]
# What a function above zero means, and one below.
HABITS = {
    ("turn_rate", "attraction"): ("turn towards neighbours", "turn away from neighbours"),
    ("turn_rate", "alignment"): ("align with neighbours", "turn against neighbours' headings"),
    ("turn_rate", "wall"): ("turn away from the wall", "turn towards the wall"),
    ("speed_change", "attraction"): ("adjust speed to close in", "adjust speed to keep apart"),
    ("speed_change", "speed_matching"): ("match neighbours' speed", "go against neighbours' speed"),
}
ALIGNMENT = "turn_rate", "alignment"
# Fitted terms under this share of the largest of their kind may come from noise or timing alone.
NEGLIGIBLE = 0.15
# A band this much wider than the pointwise one holds for about the whole curve.
WHOLE_CURVE = 1.5
# A rule is claimed only if it reproduces this share of the measured curve.
LEAST_AGREEMENT = 0.5
RESPONSES = {"turn_rate": "turning", "speed_change": "speeding up"}


def rules_findings(analysis: TrackAnalysis) -> Iterator[Finding]:
    """Name the terms that are clear of zero over a stretch of distance, for all animals."""
    habits, failed = clear_habits(analysis, fit_rules(analysis.study, together=True))
    unit = analysis.study.settings.unit
    if habits:
        reaches = (
            f"{habit} at {rounded(rows['at'].min())} to {rounded(rows['at'].max())} {unit}"
            for own in habits.values()
            for habit, rows in own.items()
        )
        text = f"Taken together, the animals {listed(reaches, 9)}."
        unaligned = "turn_rate" not in failed and ALIGNMENT not in habits
        detail = _alignment_by_category(analysis) if unaligned else ""
        # The rule has no test of its own, so it opens the report only beside a link that has.
        linked = (analysis.influence["kind"] == "heeds").any()
        standing = Standing.FOUND if linked else Standing.ASIDE
        yield Finding(text, Topic.RULES, standing, detail=detail)
    if failed:
        text = (
            f"No rule is claimed for {listed(RESPONSES[measure] for measure in failed)}, because "
            "the fitted one does not reproduce the measured curve."
        )
        yield Finding(text, Topic.RULES, Standing.ASIDE)


def _alignment_by_category(analysis: TrackAnalysis) -> str:
    aligned = [
        animals_of(analysis.study.compare or "role", name)
        for name, rules in analysis.rules.groupby("category", sort=False)
        if ALIGNMENT in clear_habits(analysis, rules)[0]
    ]
    if aligned:
        return f"Alignment is clear only in {listed(aligned)}."
    return "They show no clear alignment."


def clear_habits(
    analysis: TrackAnalysis, rules: pd.DataFrame
) -> tuple[dict[Term, dict[str, pd.DataFrame]], list[str]]:
    """Read one category's rules.

    Return the rows of each function that clearly show a habit, by the words for that habit, and
    the responses that are left out because their rule fails its check.
    """
    settings = analysis.study.settings
    rules = rules[rules["low"].notna() & (rules["at"] <= 2 * settings.radius)]
    social = rules[rules["term"] == "attraction"].groupby("measure")
    floors = NEGLIGIBLE * social["value"].agg(lambda values: values.abs().max())
    habits: dict[Term, dict[str, pd.DataFrame]] = {}
    for (measure, term), rows in rules.groupby(["measure", "term"], sort=False):
        # Matching is a rate, which acts on differences of a fraction of the typical speed.
        floor = floors.get(measure, 0) / (settings.typical_speed / 4 if "match" in term else 1)
        for habit, sign in zip(HABITS.get((measure, term), ()), (1, -1), strict=False):
            if len(clear := _longest_clear(rows, sign, floor)) > 2:
                habits.setdefault((measure, term), {})[habit] = clear
    missed = social["agreement"].first() < LEAST_AGREEMENT
    failed = [name for name in missed.index[missed] if (name, "attraction") in habits]
    return {term: own for term, own in habits.items() if term[0] not in failed}, failed


def _longest_clear(rows: pd.DataFrame, sign: int, floor: float) -> pd.DataFrame:
    """Return the longest stretch with this sign. The measured curve may not contradict the rule."""
    value, high, measured, predicted = (
        rows[name].to_numpy(float) for name in ("value", "high", "measured", "predicted")
    )
    wrong = (sign * measured < 0) & (sign * predicted > 0)
    clear = (sign * value > np.maximum(WHOLE_CURVE * (high - value), floor)) & ~wrong
    run = (~clear).cumsum()
    return rows[clear & (run == np.bincount(run, clear).argmax())]
