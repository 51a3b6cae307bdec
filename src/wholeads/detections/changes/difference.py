"""The test of a change: weighted sums of the pairs' excess order, in one period against another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, special

from wholeads.detections.changes.periods import Period
from wholeads.detections.following.directions import Directions
from wholeads.detections.following.measures import holding_wider, shared_doubt
from wholeads.detections.following.scores import SMALLEST_P, ratio
from wholeads.effects.slope import LEVEL, Slope

TOO_SHORT = "a period has too few arrivals or blocks of time"


@dataclass(frozen=True, eq=False)
class Amounts:
    """Weighted sums in each period, as (period, row).

    `variance` has `freedom` degrees of freedom, and `doubt` is that of the artefacts. `unchanged`,
    as (case, period, row), is what the sums would be if only the animals' activity differed.
    """

    value: np.ndarray
    variance: np.ndarray
    freedom: np.ndarray
    doubt: np.ndarray
    unchanged: np.ndarray

    def test(self, signs: Sequence[float] = (-1, 1)) -> tuple[np.ndarray, ...]:
        """Return the periods' sum with these signs: its estimate, low, high, p and error.

        This is Welch's test against the nearest value that activity alone would give.
        """
        squares = np.square(signs)
        estimate, variance = signs @ self.value, squares @ self.variance
        error = np.sqrt(variance + squares @ self.doubt)
        unsure = squares**2 @ (self.variance**2 / self.freedom)
        freedom = variance**2 / np.where(unsure > 0, unsure, np.nan)
        reach = special.stdtrit(freedom, 1 - LEVEL / 2) * error
        shifts = signs @ self.unchanged
        least, most = shifts.min(axis=0, initial=0), shifts.max(axis=0, initial=0)
        beyond = np.abs(estimate - estimate.clip(least, most))
        p = np.maximum(2 * special.stdtr(freedom, -beyond / (error + 1e-300)), SMALLEST_P)
        return estimate, estimate - most - reach, estimate - least + reach, p, error


def amounts(
    periods: Sequence[Period], directions: Directions, weights: Sequence[sparse.csr_array]
) -> Amounts:
    """Sum each period's excess with its (row, pair) `weights`, in the `directions`' windows.

    The variance is that between a period's parts, and no less than chance gives.
    """
    pick = directions.pick
    excess = np.array([pick(period.model.order.excess) * period.model.tested for period in periods])
    cases = _if_unchanged(periods, excess)
    rows = []
    for period, own, weight, alike in zip(periods, excess, weights, cases, strict=True):
        order, squares = period.model.order, weight**2
        # A period that missed encounters due in it does not show their variance.
        chance = pick(order.chance) + (np.abs(alike[0]) - np.abs(own)).clip(0)
        between, freedom = _between_parts(period, pick(period.parts.order), weight, chance)
        variance, doubt = np.maximum(between, squares @ chance), squares @ pick(order.doubt)
        if (np.diff(weight.indptr) <= 1).all():
            # A single pair's chance variance is well known, so only what may lie beyond it is not.
            most = between * np.exp(np.sqrt(2 / freedom))
            freedom /= (1 - squares @ chance / (most + 1e-100)).clip(0.1) ** 2
        rows.append((weight @ own, variance, freedom, doubt, (weight @ alike.T).T))
    value, variance, freedom, doubt, unchanged = map(np.array, zip(*rows, strict=True))
    return Amounts(value, variance, freedom, doubt, unchanged.swapaxes(0, 1))


def _between_parts(
    period: Period, order: np.ndarray, weights: sparse.csr_array, chance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the variance of each sum from how the parts stray, and its degrees of freedom."""
    shares, size = period.shares, weights**2
    strays = (order - shares * order.sum(axis=0)) / np.sqrt((1 - shares).clip(1e-6))
    own = size @ (shares * (chance + 1e-3)).T
    own /= own.sum(axis=1, keepdims=True) + 1e-300
    freedom = ratio(np.ones(1), (own**2).sum(axis=1)) - 1
    return ((weights @ strays.T) ** 2).sum(axis=1), np.where(freedom > 0.1, freedom, np.nan)


def _if_unchanged(periods: Sequence[Period], excess: np.ndarray) -> np.ndarray:
    """Share each pair's excess out among the periods, as (period, case, pair).

    Following may keep in step with the leader's arrivals or the follower's. And a busy animal may
    be there already, which hides an arrival that it led or followed.
    """
    efforts = np.array([period.efforts for period in periods])
    efforts = np.where(excess.sum(axis=0) >= 0, efforts, efforts[:, ::-1])
    seen = np.array([1 / (1 + p.model.encounters.hidden).prod(axis=1) for p in periods])
    cases = np.concatenate([efforts, efforts * seen[:, None]], axis=1)
    return excess.sum(axis=0) * ratio(cases, cases.sum(axis=0))


def change_in_sum(
    periods: Sequence[Period],
    directions: Sequence[Directions],
    weights: Sequence[np.ndarray],
    luck: Sequence[float] = (0, 0),
) -> Slope:
    """Test one sum over many pairs, in the later of two periods against the earlier.

    An artefact that moves all those pairs together counts as far as it differs between the two.
    """
    earlier, later = map(shared_doubt, (p.model for p in periods), directions, weights)
    return _one_sum(periods, directions[0], weights, abs(later - earlier), luck)


def level_of_sum(period: Period, directions: Directions, weights: np.ndarray, luck: float) -> Slope:
    """Return one sum over many pairs in one period, with its interval."""
    doubt = shared_doubt(period.model, directions, weights)
    return _one_sum([period], directions, [weights], doubt, [luck])


def _one_sum(
    periods: Sequence[Period],
    directions: Directions,
    weights: Sequence[np.ndarray],
    doubt: float,
    luck: Sequence[float],
) -> Slope:
    """`luck` is taken off. Like an artefact, it also enters the error at its own size."""
    signs = (-1, 1)[-len(periods) :]
    doubt = np.hypot(doubt, np.dot(signs, luck))

    def slope(directions: Directions) -> Slope:
        found = amounts(periods, directions, [sparse.csr_array(each[None]) for each in weights])
        found = replace(
            found,
            value=found.value - np.reshape(luck, (-1, 1)),
            doubt=found.doubt + doubt**2 / len(periods),
            unchanged=found.unchanged * (len(periods) > 1),
        )
        estimate, low, high, p, error = (each.item() for each in found.test(signs))
        return Slope(estimate, low, high, p, error, note=TOO_SHORT if np.isnan(p) else "")

    wider = slope(directions.wider(len(periods[0].model.routines.scales.windows)))
    found = slope(directions)
    return holding_wider(found, wider.estimate - found.estimate)
