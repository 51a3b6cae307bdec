"""The effects of what is known of pairs on what was measured of them, with animals as the units."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wholeads.effects.predictors import contrasts, covariates, effect_table, for_each_outcome
from wholeads.effects.slope import NO_CONTRAST, Relabelled, Residuals, Slope, fit_slope
from wholeads.effects.units import codes, distinct
from wholeads.resampling.relabel import within_blocks

UNIT, SOCIABILITY = "animals", "sociability"
PAIRS_IN_A_TRIO = 6


@dataclass(frozen=True, eq=False, repr=False)
class _Pairs:
    """Ordered pairs. `ends` codes the two animals, as (2, pair)."""

    values: np.ndarray
    outcome: np.ndarray
    others: np.ndarray
    weights: np.ndarray
    group: np.ndarray
    ends: np.ndarray


def pair_effects(
    predictors: pd.DataFrame,
    outcomes: pd.DataFrame,
    *,
    group: ArrayLike,
    animal: ArrayLike,
    other: ArrayLike,
    weights: ArrayLike | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    resamples: int | None = None,
) -> pd.DataFrame:
    """Test each predictor against each outcome, given the others and the animals' sociability.

    The tables have one row for each ordered pair, and animals change places within their `group`.
    `weights` are precisions, in one column or one for each outcome.
    """
    weights = for_each_outcome(weights, outcomes)
    groups = codes(np.broadcast_to(group, len(outcomes)))
    ends = codes(np.tile(groups, 2), np.concatenate([animal, other])).reshape(2, -1)
    rows = []
    for name, column in predictors.items():
        held = predictors.drop(columns=name)
        others = covariates(held)
        for contrast in contrasts(column):
            for (measure, outcome), weight in zip(outcomes.items(), weights.T, strict=True):
                measured = outcome.to_numpy(float, na_value=np.nan)
                pairs = _usable(_Pairs(contrast.values, measured, others, weight, groups, ends))
                slope, allowed = _test(pairs, seed, resamples)
                animals = pairs.ends.max(initial=-1) + 1
                rows.append(contrast.row(str(measure), slope, [*held, *allowed], UNIT, animals))
    return effect_table(rows, alpha)


def _usable(pairs: _Pairs) -> _Pairs:
    """Keep the complete rows of groups whose pairs differ, in an order that no name affects."""
    numbers = np.column_stack([pairs.values, pairs.outcome, pairs.others, pairs.weights])
    rows = np.flatnonzero(np.isfinite(numbers).all(axis=1) & (pairs.weights > 0))
    rows = rows[distinct(pairs.values[rows], pairs.group[rows]) > 1]
    rows = rows[np.argsort(-pairs.outcome[rows].astype(np.float32), kind="stable")]
    ends = codes(pairs.ends[:, rows].T.ravel()).reshape(-1, 2).T
    values, outcome, weights = numbers[rows].T[[0, 1, -1]]
    return _Pairs(values, outcome, pairs.others[rows], weights, codes(pairs.group[rows]), ends)


def _test(pairs: _Pairs, seed: int, resamples: int | None) -> tuple[Slope, list[str]]:
    """Return the slope, and whether sociability could be allowed for: in trios it cannot."""
    if not len(pairs.values):
        return Slope(note=NO_CONTRAST), []
    factors, others, allowed = [*pairs.ends], pairs.others, [SOCIABILITY]
    if Residuals(factors, others[:, :0], pairs.weights).leaves(pairs.values):
        others = np.column_stack([others, _both_sociable(pairs)])
    elif np.bincount(pairs.group).max() <= PAIRS_IN_A_TRIO:
        factors, allowed = [pairs.group], []
    residuals = Residuals(factors, others, pairs.weights)
    carried = (residuals(pairs.values[:, None] - pairs.values.mean()) / residuals.root)[:, 0]
    home = np.empty(pairs.ends.max() + 1, int)
    home[pairs.ends] = pairs.group
    place = pd.Series(home).groupby(home).cumcount().to_numpy()
    known = np.zeros((len(home), place.max() + 1))
    known[pairs.ends[0], place[pairs.ends[1]]] = carried
    fixed = (pairs.values - pairs.values.mean() - carried)[:, None]

    def predictor(labels: np.ndarray) -> np.ndarray:
        return fixed + known[labels.T[pairs.ends[0]], place[labels.T][pairs.ends[1]]]

    relabelled = Relabelled(within_blocks(np.arange(len(home)), home), predictor)
    cluster = codes(*np.sort(pairs.ends, axis=0))
    slope = fit_slope(pairs.outcome, residuals, cluster, relabelled, seed=seed, resamples=resamples)
    return slope, allowed


def _both_sociable(pairs: _Pairs) -> np.ndarray:
    """Return the product of the two animals' own levels, since chances of meeting multiply.

    The levels are fitted without the predictor, which would otherwise take some of their credit.
    """
    own = Residuals([*pairs.ends], pairs.others, pairs.weights).constants(pairs.outcome)
    first, second = (levels[ends] for levels, ends in zip(own, pairs.ends, strict=True))
    return first * second
