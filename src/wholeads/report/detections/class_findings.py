"""Whether classes of animals follow or keep company with each other, in plain sentences."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.detections.traits.classes import Trait
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import animals_of, count, listed, p_text

LEADS = "one class leads another"

_finding = partial(Finding, topic=Topic.CLASSES)


def class_findings(result: DetectionAnalysis) -> Iterator[Finding]:
    """Tell of each trait that shows something, and of all the others at once."""
    yield from _edge_kinds(result)
    if (classes := result.classes) is None:
        return
    untested, null = [], []
    for trait in result.trait_classes:
        rows = classes[classes["trait"] == trait.name].sort_values("p", kind="stable")
        if rows.empty or result.pairs.empty:
            untested.append(trait.name)
        elif rows["p_adjusted"].min() > result.alpha:
            null.append(trait.name)
        else:
            yield _found(trait, rows, result.alpha)
    if null:
        p = classes.loc[classes["trait"].isin(null), "p_adjusted"].min()
        text = (
            f"By {listed(null)}, no class was shown to follow another, nor to follow or arrive "
            f"with its own (smallest adjusted {p_text(p)})."
        )
        yield _finding(text, standing=Standing.MINOR)
    if untested:
        text = f"By {listed(untested)}, too few animals met often enough for a test."
        yield _finding(text, standing=Standing.ASIDE)


def _found(trait: Trait, rows: pd.DataFrame, alpha: float) -> Finding:
    sure = rows[rows["p_adjusted"] <= alpha]
    claims = (f"{_claim(row)} (adjusted {p_text(row.p_adjusted)})" for row in sure.itertuples())
    cut = "" if trait.cut is None else f" (small is up to {trait.cut:g})"
    text = f"By {trait.name}{cut}, pooled over all pairs, {listed(claims, 3)}."
    detail = "No class was shown to follow another." * (LEADS not in set(sure["question"]))
    return _finding(text, standing=Standing.FOUND, p=sure["p_adjusted"].min(), detail=detail)


def _claim(row: pd.Series) -> str:
    if row.question == LEADS:
        return _follow(row)
    return f"animals {row.question.removesuffix(' own class')} their own kind more than others"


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
