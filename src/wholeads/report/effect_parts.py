"""The listings of `effects.csv` and the methods of its test, for both halves."""

import pandas as pd

from wholeads.report.effects import PAIR, TOPICS, TRAIT
from wholeads.report.parts import Listing, Part
from wholeads.report.verdict import Topic
from wholeads.report.words import listed

SHOWN = "predictor outcome higher level versus estimate low high p p_adjusted given unit n note"


def effect_methods(effects: pd.DataFrame, alpha: float) -> list[str]:
    """Return the sentences on the test that both halves share, for what was asked."""
    tested, sentences = effects.dropna(subset="p"), []
    for question, measure in ((TRAIT, "each measure"), (PAIR, "each measure of a pair")):
        if len(rows := tested[tested["question"] == question]):
            names = rows["predictor"].unique()
            held = dict.fromkeys(rows["given"].str.split(", ").explode())
            given = ["each given the others"] if len(names) > 1 else []
            if further := [name for name in held if name and name not in names]:
                given.append(f"allowing for {listed(further)}")
            units = f"with {listed(rows['unit'].unique())} as the units"
            sentences.append(
                f"We regressed {measure} on {', '.join([listed(names, 20), *given, units])}."
            )
    if sentences:
        sentences.append(
            "Each slope was tested by relabelling those units and by a t test with cluster-robust "
            "errors (Bell and McCaffrey's correction), keeping the larger p-value and the wider "
            "interval."
        )
    if len(tested):
        sentences.append(
            f"The false discovery rate was held at {alpha:g} over the effects of each predictor, "
            "with Holm's correction over predictors."
        )
    return sentences


def effect_listings(effects: pd.DataFrame, given: pd.DataFrame) -> dict[Topic, list[Part]]:
    """List each section's rows of `effects.csv`, the clearest first."""
    caption = (
        "Each test, the clearest first. `higher` names the side with more of the outcome. The "
        "estimate, with its 95% interval, is `level` less `versus`, or the change for each unit of "
        "a number."
    )
    parts: dict[Topic, list[Part]] = {topic: [] for topic in TOPICS.values()}
    for topic, rows in effects.groupby(effects["question"].map(TOPICS)):
        parts[Topic(topic)].append(Listing(caption, _clearest_first(rows), "effects.csv"))
    if len(given):
        caption = "The same tests, given a further trait that goes with the one asked for."
        parts[Topic.EFFECTS].append(Listing(caption, _clearest_first(given), "effects_given.csv"))
    return parts


def _clearest_first(rows: pd.DataFrame) -> pd.DataFrame:
    shown = rows.sort_values("p", kind="stable").filter(
        ["individual", "period", "period_versus", *SHOWN.split()]
    )
    return shown.loc[:, (shown.notna() & (shown != "")).any()]
