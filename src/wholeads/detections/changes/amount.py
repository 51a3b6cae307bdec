"""The amount of following in a period: trailing arrivals beyond chance, per arrival."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from wholeads.detections.changes.difference import change_in_sum, level_of_sum
from wholeads.detections.changes.periods import Period
from wholeads.detections.following.directions import Directions
from wholeads.detections.following.links import Z95
from wholeads.detections.following.measures import stretched
from wholeads.detections.following.scores import Order, ratio
from wholeads.effects.slope import Slope

# The sizes of true order, in standard errors, whose shares among the pairs are fitted.
SIZES = np.array([0, 1, 2, 3, 4.5, 6.5])
FITTING_STEPS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Amount:
    """Pairs of unknown direction count as far as they are likely to have one, their `leaning`.

    Some of what they so add to each period, per arrival, is the `luck` that made them lean.
    `missed` encounters are the rest of the order that they may have.
    """

    leaning: np.ndarray
    luck: dict[str, float]
    missed: float

    def level(self, period: Period, directions: Directions) -> Slope:
        """Return the amount in one period."""
        weights = self._weights(period, directions)
        found = level_of_sum(period, directions, weights, self.luck[period.name])
        reach = np.hypot(found.high - found.estimate, _unseen(period, directions))
        return found._replace(high=found.estimate + reach + self._missed(period))

    def change(self, periods: Sequence[Period], directions: Sequence[Directions]) -> Slope:
        """Test the later of two periods against the earlier."""
        weights = list(map(self._weights, periods, directions))
        found = change_in_sum(periods, directions, weights, [self.luck[p.name] for p in periods])
        unseen = np.linalg.norm([*map(_unseen, periods, directions)])
        reach = np.hypot([found.estimate - found.low, found.high - found.estimate], unseen)
        down, up = reach + np.array([*map(self._missed, periods)])
        return stretched(found, found.estimate - down, found.estimate + up)

    def _weights(self, period: Period, directions: Directions) -> np.ndarray:
        side = np.where(directions.side == 0, self.leaning, directions.side)
        return ratio(side * period.model.tested, period.model.arrivals.sum())

    def _missed(self, period: Period) -> float:
        return self.missed / max(period.model.arrivals.sum(), 1)


def _unseen(period: Period, directions: Directions) -> float:
    """Return the following, per arrival, that chance could hide in pairs of unknown direction."""
    unknown = period.model.tested & (directions.side == 0)
    variance = directions.pick(period.model.order.error)[unknown] ** 2
    return Z95 * np.sqrt(variance.sum()) / max(period.model.arrivals.sum(), 1)


def amount_of(
    periods: Sequence[Period], order: Order, weights: np.ndarray, directions: Directions
) -> Amount:
    """Judge each pair by the scores of all, in the `order` that the periods share by `weights`.

    By Stein's lemma, luck is a period's covariance with the score times the slope of the leaning.
    """
    score, error = directions.pick(order.score), directions.pick(order.error)
    forward, back = np.zeros((2, len(score), len(SIZES)))
    forward[error > 0], back[error > 0] = chances_of_sizes(score[error > 0])
    unknown = directions.side == 0
    leaning, mean = unknown * (forward - back).sum(axis=1), (forward - back) @ SIZES
    slope = unknown * ((forward + back) @ SIZES) - leaning * mean
    luck = {
        period.name: slope
        @ ratio(directions.pick(weight * period.model.order.chance), error)
        / max(period.model.arrivals.sum(), 1)
        for period, weight in zip(periods, weights, strict=True)
    }
    return Amount(leaning, luck, slope @ error)


def chances_of_sizes(score: np.ndarray) -> np.ndarray:
    """Return the chance that each true score is each of `SIZES`, as (forward or back, row, size).

    The sizes' shares among the rows are fitted by expectation-maximisation, with one more row
    spread over all sizes so that none is ruled out.
    """
    likelihood = special.softmax(
        -((score[:, None] - np.multiply.outer([1, -1], SIZES)[:, None]) ** 2) / 2, axis=(0, 2)
    )
    either, shares = likelihood.sum(axis=0), np.full(len(SIZES), 1 / len(SIZES))
    for _ in range(FITTING_STEPS):
        rows = shares * (1 / (either @ shares) @ either) + 1 / len(SIZES)
        shares = rows / rows.sum()
    return likelihood * shares / (either @ shares)[:, None]
