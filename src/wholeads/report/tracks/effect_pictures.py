"""The pictures of traits, periods and pairs in tracks."""

from wholeads.report.effect_pictures import (
    PANEL,
    THE_EFFECT,
    by_trait_and_period,
    grid,
    panel,
    shown_outcomes,
    tested,
)
from wholeads.report.parts import Picture
from wholeads.report.sheets import panels
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.effects.traits import OF_ANIMALS
from wholeads.tracks.group_motion import MEASURES

MAIN = ("front_share", "heeded")


def trait_pictures(analysis: TrackAnalysis) -> list[Picture]:
    """Draw leading by each trait that was asked for."""
    answers, rows = analysis.answers, tested(analysis.effects, "trait")
    others = [name for name in OF_ANIMALS if name not in (*MAIN, "heeds")]
    shown = shown_outcomes(rows, MAIN, others) or shown_outcomes(rows, others[:1])
    dots = "Which animals lead. Each dot is an animal in a trial."
    return grid("effects", dots, rows, answers.predictors, answers.measured.outcomes, shown)


def period_pictures(analysis: TrackAnalysis) -> list[Picture]:
    """Draw the animals and the groups from period to period."""
    if (periods := analysis.answers.periods) is None:
        return []
    rows, leaders = tested(analysis.effects, "period"), periods.leaders
    plots = [
        panel(leaders, "period", name, rows, joined="individual")
        for name in MAIN
        if name in leaders
    ]
    measure = next((name for name in rows["outcome"] if name in MEASURES), MEASURES[0])
    unit = analysis.study.settings.unit
    plots.append(panel(periods.groups, "period", measure, rows, joined="trial", unit=unit))
    caption = (
        "From period to period. Grey lines join the same animal, or on the right the same trial, "
        f"for the measure of the group that changed most clearly. Orange is the animal that did. "
        f"{THE_EFFECT}"
    )
    by_trait = by_trait_and_period(analysis.effects, leaders, MAIN)
    return [panels("periods", caption, plots, PANEL), *by_trait]


def pair_pictures(analysis: TrackAnalysis) -> list[Picture]:
    """Draw influence and company by what is known of the pairs."""
    if (pairs := analysis.answers.pairs) is None:
        return []
    rows = tested(analysis.effects, "pair")
    dots = (
        "Each dot is an ordered pair in a trial: the follower's gain on the leader, and the share "
        "of time that they spent within the radius."
    )
    return grid("dyads", dots, rows, pairs, pairs, shown_outcomes(rows, ("strength", "company")))
