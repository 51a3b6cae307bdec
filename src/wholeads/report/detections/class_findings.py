"""Whether classes of animals follow or keep company with each other, in plain sentences."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import animals_of, count, listed, p_text

LEADS = "one class leads another"

_finding = partial(Finding, topic=Topic.CLASSES)


def class_findings(result: DetectionAnalysis) -> Iterator[Finding]:
    """Answer each question for all the traits that show something, and then tell of the rest."""
    yield from _edge_kinds(result)
    if (classes := result.classes) is None:
        return
    tested = classes[: len(classes) if len(result.pairs) else 0].sort_values("p", kind="stable")
    asked = result.settings.get("traits_asked", False)
    sure = tested[tested["p_adjusted"] <= result.alpha]
    for question, rows in sure.groupby("question", sort=False):
        yield _found(question, rows, asked and question == LEADS)
    if null := [trait for trait in tested["trait"].unique() if trait not in set(sure["trait"])]:
        p = tested.loc[tested["trait"].isin(null), "p_adjusted"].min()
        text = (
            f"By {listed(null)}, no class was shown to follow another, nor to follow or arrive "
            f"with its own (smallest adjusted {p_text(p)})."
        )
        yield _finding(text, standing=Standing.ASIDE)
    if untested := [t.name for t in result.trait_classes if t.name not in set(tested["trait"])]:
        text = f"By {listed(untested)}, too few animals met often enough for a test."
        yield _finding(text, standing=Standing.ASIDE)


def _found(question: str, rows: pd.DataFrame, asked: bool) -> Finding:
    claims = (
        f"{_follow(row) if question == LEADS else 'by ' + row.trait} "
        f"(adjusted {p_text(row.p_adjusted)})"
        for row in rows.itertuples()
    )
    habit = f"animals {question.removesuffix(' own class')} their own kind more than others, "
    text = f"Pooled over all pairs, {'' if question == LEADS else habit}{listed(claims, 3)}."
    if rows["trait"].nunique() > 1:
        text += " One trait may stand in for another."
    return _finding(
        text, standing=Standing.ASKED if asked else Standing.FOUND, p=rows["p_adjusted"].min()
    )


def _follow(row: pd.Series) -> str:
    sides = (animals_of(row.trait, level) for level in (row.follower_class, row.leader_class))
    return " follow ".join(sides)


def _edge_kinds(result: DetectionAnalysis) -> Iterator[Finding]:
    kinds = result.traits[result.traits["p_adjusted"] <= result.alpha].sort_values("p")
    for _, kind in kinds.head(2).iterrows():
        text = (
            f"In the network, {_follow(kind)} in {count(kind['count'], 'link')}, against "
            f"{kind['count_expected']:.1f} expected if {kind['trait']} played no part (adjusted "
            f"{p_text(kind['p_adjusted'])})."
        )
        yield _finding(text, standing=Standing.FOUND, p=kind["p_adjusted"], figure="edge_kinds_1")
