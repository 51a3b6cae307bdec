"""What goes with leading and following among animals: the shared test, on the model's measures."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from wholeads.detections.following.directions import Directions
from wholeads.detections.following.links import Z95
from wholeads.detections.following.measures import (
    MEASURES,
    holding_wider,
    measure_weights,
    precisions,
    shared_doubt,
)
from wholeads.detections.following.model import Model
from wholeads.effects.predictors import contrasts, covariates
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
    *,
    rivals: bool,
    **options: Any,
) -> list[dict]:
    """Test each trait of `given` on the `measures`, or with `rivals` given those it goes with.

    Both tables have a row for each coded animal. `options` are those of `trait_effects`.
    """
    outcomes, spread = measures[list(MEASURES)], 1 / measures["arrivals"].clip(lower=1).to_numpy()
    errors = measures[[f"{name}_error" for name in MEASURES]].set_axis(MEASURES, axis=1)
    weights = {
        name: precisions(outcomes[name].to_numpy(), errors[name].to_numpy(), spread)
        for name in MEASURES
    }
    options |= {"trial": 0, "individual": np.arange(len(traits))}
    options |= {"weights": np.column_stack([*weights.values()])}
    rows = []
    for name, others in given.items():
        if rivals:
            found = rival_effects(traits[[name, *others]], traits, outcomes, **options)
            found = found[found["predictor"] == str(name)]
        else:
            found = trait_effects(
                traits[[name]], outcomes, given=traits[others], errors=errors, **options
            )
        compared = {
            contrast.level and contrast[2:]: contrast for contrast in contrasts(traits[name])
        }
        for row in found.to_dict("records"):
            if np.isfinite(row["p"]):
                held = covariates(traits[[*others, *([row["goes_with"]] if rivals else [])]])
                contrast = compared.get((row["level"], row["versus"])) or compared[None]
                leverage = _leverage(contrast.values, held, weights[row["outcome"]])
                row = _least_sure(row, second_test(row, leverage))
            rows.append(row)
    return rows


def _leverage(values: np.ndarray, held: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weights on the animals' outcomes that add up to the slope."""
    used = np.isfinite(values + held.sum(axis=1)) & (weights > 0)
    residuals = Residuals([np.zeros(used.sum(), int)], held[used], weights[used])
    left, leverage = residuals(values[used, None] - values[used].mean()), np.zeros(len(values))
    leverage[used] = (left * residuals.root)[:, 0] / (left**2).sum()
    return leverage


def _least_sure(row: dict, second: Slope) -> dict:
    """Keep the larger p-value, and an interval that holds both."""
    if second.note:
        return row | second._replace(estimate=row["estimate"])._asdict()
    return row | {
        "low": min(row["low"], second.low),
        "high": max(row["high"], second.high),
        "p": max(row["p"], second.p),
    }


def with_artefacts(model: Model, directions: Directions) -> SecondTest:
    """Relabelling cannot tell leading from an artefact that goes with the trait, as a tag may."""
    return partial(_with_artefacts, model, directions, measure_weights(model, directions))


def _with_artefacts(
    model: Model, directions: Directions, weights: dict, row: dict, leverage: np.ndarray
) -> Slope:
    of_pairs, order = leverage @ weights[row["outcome"]], model.order
    estimate, error = (
        row["estimate"],
        np.hypot(row["error"], shared_doubt(model, directions, of_pairs)),
    )
    reach = max(Z95 * error, row["high"] - estimate)
    p = 2 * special.ndtr(-abs(estimate) / (error + 1e-300))
    gain = directions.wider(order.excess.shape[1]).pick(order.excess) - directions.pick(
        order.excess
    )
    return holding_wider(Slope(estimate, estimate - reach, estimate + reach, p), of_pairs @ gain)
