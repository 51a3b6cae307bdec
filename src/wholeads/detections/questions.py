"""The study's own questions: which animals lead, in which period, and which pairs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from wholeads.detections import tables
from wholeads.detections.changes.comparison import Comparison, compare_periods
from wholeads.detections.changes.periods import fit_periods
from wholeads.detections.following.directions import directions_of
from wholeads.detections.following.measures import animal_measures
from wholeads.detections.following.model import Model
from wholeads.detections.network import strongest_links
from wholeads.detections.traits.animal_traits import (
    effects_of_traits,
    held_constant,
    with_artefacts,
)
from wholeads.detections.traits.pair_traits import effects_of_pairs
from wholeads.detections.visits.from_pings import Visits
from wholeads.effects.predictors import effect_table
from wholeads.effects.slope import NO_CONTRAST
from wholeads.resampling.executor import Executor

UNTESTED = "too few of these animals met others often enough to be tested"


@dataclass(frozen=True, eq=False, repr=False)
class Questions:
    """The animals' `traits`, of which the `chosen` were `asked` for or taken by default."""

    traits: pd.DataFrame
    chosen: list[str]
    asked: bool
    periods: pd.DataFrame | None
    dyads: pd.DataFrame | None


def answers(
    questions: Questions,
    model: Model,
    visits: Visits,
    pairs: pd.DataFrame,
    executor: Executor,
    **options: Any,
) -> dict[str, pd.DataFrame]:
    """Return the result's tables. `options` are the tests' `alpha`, `seed` and `resamples`."""
    alpha, traits = options["alpha"], questions.traits.reindex(visits.arrivals.animals)
    directions = directions_of(model.order, [model], alpha)
    measures, second_test = animal_measures(model, directions), with_artefacts(model, directions)
    given = held_constant(
        traits[measures["leading"].notna().to_numpy()], questions.chosen, asked=questions.asked
    )
    of_traits, with_rivals = (
        effects_of_traits(traits, given, measures, second_test, rivals=rivals, **options)
        for rivals in (False, True)
    )
    families: dict[str, Iterable[dict]] = {"trait": of_traits}
    found = {"leaders": tables.leader_table(visits, traits, measures, strongest_links(pairs))}
    if questions.periods is not None:
        periods = list(fit_periods(model.routines, questions.periods, executor))
        comparison = compare_periods(periods, alpha)
        families["period"] = comparison.effects
        families["trait by period"] = comparison.trait_changes(traits, given, **options)
        found |= _period_tables(comparison, visits, traits)
    if questions.dyads is not None:
        families["pair"], found["pair_values"] = effects_of_pairs(
            model, directions, questions.dyads, **options
        )
    return found | _effect_tables(families, with_rivals, alpha)


def no_answers() -> dict[str, pd.DataFrame]:
    """Return the tables of effects, empty."""
    return _effect_tables({"trait": []}, [], 1)


def _effect_tables(
    families: dict[str, Iterable[dict]], with_rivals: list[dict], alpha: float
) -> dict[str, pd.DataFrame]:
    """Each question is a family of tests."""
    effects = [effect_table(rows, alpha).assign(question=name) for name, rows in families.items()]
    rivals = pd.array([row["goes_with"] for row in with_rivals], dtype="str")
    return {
        "effects": pd.concat(effects, ignore_index=True).replace({"note": {NO_CONTRAST: UNTESTED}}),
        "effects_given": effect_table(with_rivals, alpha).assign(goes_with=rivals),
    }


def _period_tables(
    comparison: Comparison, visits: Visits, traits: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    pairs, leaders = {}, {}
    for period, links, measures in zip(
        comparison.periods, comparison.links, comparison.measures, strict=True
    ):
        pairs[period.name] = own = tables.named(links.drop(columns="place"), visits.arrivals)
        leaders[period.name] = tables.leader_table(
            visits.during(period.spans), traits, measures, own[own["significant"]]
        )
    return {
        "periods": comparison.summary(),
        "period_pairs": tables.by_period(pairs),
        "period_leaders": tables.by_period(leaders),
        "changes": tables.named(comparison.changes, visits.arrivals),
    }
