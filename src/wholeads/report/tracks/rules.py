"""The report's section on the fitted rules."""

from functools import partial

from wholeads.plots.rules import plot_rule, plot_rule_check
from wholeads.report.parts import Part
from wholeads.report.sheets import panels
from wholeads.tracks.analysis import TrackAnalysis

TERMS = {
    "turn_rate": ("attraction", "alignment", "wall"),
    "speed_change": ("attraction", "speed_matching", "wall"),
}


def rules_parts(analysis: TrackAnalysis) -> list[Part]:
    """Draw a row for each response: its fitted functions, then the measured and predicted curve."""
    rules, unit, model = analysis.rules, analysis.study.settings.unit, analysis.study.model
    fitted, plots = set(zip(rules["measure"], rules["term"], strict=True)), []
    for measure, terms in TERMS.items():
        plots += [
            partial(plot_rule, rules, measure, term, unit=unit)
            for term in terms
            if (measure, term) in fitted
        ]
        if (measure, "attraction") in fitted:
            plots.append(partial(plot_rule_check, rules, measure, unit=unit))
    if not plots:
        return []
    text = "A map mixes attraction, alignment and walls. These functions tell them apart."
    if model.finds_walls:
        text += " The animals keep within an outline, which was taken as each trial's wall."
    elif not model.walls:
        text += " The tracks show no wall, so the rule has none."
    caption = (
        "The fitted rules. Above zero, the animal does what the title says, and below zero the "
        "opposite. Values are for one neighbour directly to the side (turning) or ahead (speeding "
        "up). Bands are 95% intervals over trials, or over stretches of time if there are fewer "
        "than three. On the right, dots are the animals' plain mean response at each distance, and "
        "lines what all the functions together predict for the same moments. A rule whose line "
        "misses the dots is not to be believed."
    )
    columns = 3 + bool(model.walls)
    return [text, panels("fitted_rules", caption, plots, (2.25, 2.0), columns=columns)]
