"""What goes with leading and following among animals: the shared test, on the model's measures."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wholeads.detections.following.directions import Directions
from wholeads.detections.following.measures import (
    MEASURES,
    holding_wider,
    measure_weights,
    precisions,
    shared_doubt,
)
from wholeads.detections.following.model import Model
from wholeads.detections.traits.second_test import least_sure, leverage_of, with_error
from wholeads.effects.predictors import covariates
from wholeads.effects.rivals import rival_effects
from wholeads.effects.slope import Residuals, Slope
from wholeads.effects.traits import trait_effects

# A trait that was not asked for is held constant only if this share of the animals remain.
MOST_KEPT = 0.8
# Nor is it tested on fewer animals than this, which leave no variance within a class.
FEWEST_ANIMALS = 4
# From a row of effects, and each animal's weight in its estimate, to the model's own verdict.
SecondTest = Callable[[dict, np.ndarray], Slope]


def held_constant(traits: pd.DataFrame, chosen: Sequence[str], *, asked: bool) -> dict[str, list]:
    """Say which other traits each is tested given: all that were asked for.

    Of traits chosen by default, those are left out that would leave too little to test.
    """
    given: dict[str, list] = {}
    for name in chosen:
        if not asked and traits[name].count() < FEWEST_ANIMALS:
            continue
        given[name] = []
        for other in chosen:
            if other != name and (asked or _leaves_enough(traits, name, [*given[name], other])):
                given[name].append(other)
    return given


def _leaves_enough(traits: pd.DataFrame, name: str, others: list[str]) -> bool:
    known = traits[[name, *others]].dropna()
    held, ones = covariates(known[others]), np.ones(len(known))
    if len(known) < max(MOST_KEPT * traits[name].count(), 3 * held.shape[1]):
        return False
    residuals = Residuals([0 * ones.astype(int)], held, ones)
    return all(residuals.leaves(column) for column in covariates(known[[name]]).T)


def effects_of_traits(
    traits: pd.DataFrame,
    given: dict[str, list],
    measures: pd.DataFrame,
    second_test: SecondTest,
    **options: Any,
) -> list[dict]:
    """Return the rows of `shared_tests`, each no surer than the `second_test` finds it."""
    return [
        row if leverage is None else least_sure(row, second_test(row, leverage))
        for row, leverage in shared_tests(traits, given, measures, **options)
    ]


def shared_tests(
    traits: pd.DataFrame,
    given: dict[str, list],
    measures: pd.DataFrame,
    *,
    rivals: bool,
    **options: Any,
) -> Iterator[tuple[dict, np.ndarray | None]]:
    """Test each trait of `given` on the `measures`, or with `rivals` given those it goes with.

    Both tables have a row for each coded animal. `options` are those of `trait_effects`. A row that
    has a test comes with each animal's weight in its estimate.
    """
    outcomes, spread = measures[list(MEASURES)], 1 / measures["arrivals"].clip(lower=1).to_numpy()
    errors = measures[[f"{name}_error" for name in MEASURES]].set_axis(MEASURES, axis=1)
    weights = {
        name: precisions(outcomes[name].to_numpy(), errors[name].to_numpy(), spread)
        for name in MEASURES
    }
    options |= {"trial": 0, "individual": np.arange(len(traits))}
    options |= {"weights": np.column_stack([*weights.values()])}
    for name, others in given.items():
        if rivals:
            found = rival_effects(traits[[name, *others]], traits, outcomes, **options)
            found = found[found["predictor"] == str(name)]
        else:
            found = trait_effects(
                traits[[name]], outcomes, given=traits[others], errors=errors, **options
            )
        for row in found.to_dict("records"):
            leverage = None
            if np.isfinite(row["p"]):
                held = traits[[*others, *([row["goes_with"]] if rivals else [])]]
                leverage = leverage_of(row, traits[name], held, weights[row["outcome"]])
            yield row, leverage


def with_artefacts(model: Model, directions: Directions) -> SecondTest:
    """Relabelling cannot tell leading from an artefact that goes with the trait, as a tag may."""
    return partial(_with_artefacts, model, directions, measure_weights(model, directions))


def _with_artefacts(
    model: Model, directions: Directions, weights: dict, row: dict, leverage: np.ndarray
) -> Slope:
    of_pairs, excess = leverage @ weights[row["outcome"]], model.order.excess
    error = np.hypot(row["error"], shared_doubt(model, directions, of_pairs))
    gain = directions.wider(excess.shape[1]).pick(excess) - directions.pick(excess)
    return holding_wider(with_error(row, error), of_pairs @ gain)
