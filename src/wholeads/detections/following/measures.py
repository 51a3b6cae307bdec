"""How much each animal leads and follows, per arrival of its own.

Both are weighted sums of the pairs' excess order, so that routines and artefacts are out of them,
and an animal with no leader or follower has 0 on average however often it comes.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from wholeads.detections.following.company import close_arrivals
from wholeads.detections.following.directions import Directions, common_window
from wholeads.detections.following.links import Z95
from wholeads.detections.following.model import Model, pair_ends
from wholeads.detections.following.scores import Order, excess_order, pooled, ratio
from wholeads.effects.slope import Slope

MEASURES = ("leading", "following")


def measure_weights(model: Model, directions: Directions) -> dict[str, sparse.csr_array]:
    """Return each measure's weights on the pairs' excess, as (animal, pair).

    A pair's excess is its leader's leading and its follower's following. If it is not known which
    is which, half is taken each way, which keeps each animal's leading less following exact.
    """
    pairs, per_arrival = model.encounters.pairs, ratio(np.ones(1), model.arrivals)
    forward, back = ((directions.side + way) / 2 * model.tested for way in (1, -1))
    first, second = per_arrival[pairs.T]
    return {
        "leading": pair_ends(pairs, len(per_arrival), forward * first, back * second),
        "following": pair_ends(pairs, len(per_arrival), back * first, forward * second),
    }


def animal_measures(model: Model, directions: Directions) -> pd.DataFrame:
    """Return a row for each coded animal. One with no tested pair has no measures."""
    order, pairs, arrivals = model.order, model.encounters.pairs, model.arrivals
    columns: dict[str, np.ndarray] = {}
    for name, weights in measure_weights(model, directions).items():
        squares, value = weights**2, weights @ directions.pick(order.excess)
        in_window = directions.window[:, None] == np.arange(order.chance.shape[1])
        chance = (squares @ (order.chance * in_window) * model.dependence).sum(axis=1)
        # One encounter more or less is the least that a count can be wrong by.
        error = np.sqrt(
            chance + squares @ directions.pick(order.doubt) + ratio(np.ones(1), arrivals) ** 2
        )
        columns |= {
            name: value,
            f"{name}_low": value - Z95 * error,
            f"{name}_high": value + Z95 * error,
            f"{name}_error": error,
        }
    partners, (close, _, window) = (
        pair_ends(pairs, len(arrivals), model.tested, model.tested),
        company_of(model),
    )
    table = pd.DataFrame(
        {**columns, "company": ratio(partners @ close.excess[:, window], arrivals)}
    )
    table[partners.sum(axis=1) == 0] = np.nan
    table.insert(0, "arrivals", arrivals.round(3))
    return table


def company_of(model: Model) -> tuple[Order, np.ndarray, int]:
    """Return the pairs' close arrivals beyond chance, those expected, and the window to take."""
    close, expected = close_arrivals(model.encounters.sums)
    return close, expected, common_window([close])


def precisions(values: np.ndarray, errors: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Weigh rows by one over their error variance plus the true variance between them.

    A row's own error grows with its value, so error variances are taken in proportion to `spread`.
    """
    known = np.isfinite(values + errors + spread)
    if not known.any():
        return np.zeros(len(values))
    noise = spread * np.mean((errors**2 / spread)[known])
    weights, own = 1 / noise[known], values[known]
    scatter = weights @ (own - np.average(own, weights=weights)) ** 2 - (len(own) - 1)
    between = max(scatter, 0) / max(weights.sum() - weights @ weights / weights.sum(), 1e-300)
    return np.where(known, 1 / (noise + between), 0)


def holding_wider(found: Slope, gain: float) -> Slope:
    """Let an interval hold for the next window too, in which the estimate is `gain` more."""
    return stretched(found, found.low + gain, found.high + gain)


def stretched(found: Slope, low: float, high: float) -> Slope:
    """Allow for following that was not counted. An end that excludes 0 stays where it is."""
    return found._replace(
        low=found.low if found.low > 0 else min(found.low, low),
        high=found.high if found.high < 0 else max(found.high, high),
    )


def shared_doubt(model: Model, directions: Directions, weights: np.ndarray) -> float:
    """Return how far artefacts could move a weighted sum of the pairs' excess, erring together.

    They are judged from the sum. Taken pair by pair they also answer to noise, so the difference
    between the two ways is part of the doubt.
    """
    scale, pairs = np.abs(weights).max(initial=0), np.flatnonzero(weights)
    windows = np.arange(model.order.excess.shape[1])
    members = sparse.csr_array(
        (weights[pairs] / scale, (directions.window[pairs], pairs)), (len(windows), len(weights))
    )
    order = excess_order(*pooled(model.encounters.sums, model.artefacts, members))
    apart = weights @ directions.pick(model.order.excess) - scale * order.excess.trace()
    return float(np.hypot(scale * np.sqrt(order.doubt.diagonal()).sum(), apart))
