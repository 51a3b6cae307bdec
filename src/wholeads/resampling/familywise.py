"""Holding the family-wise error rate with the same resamples for all tests (Westfall and Young).

Statistics are never negative, and large ones are evidence. An undefined statistic (NaN) counts as
larger than any other, so a resample that has none can only raise a p-value.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import special

from wholeads.resampling.pvalues import TIE_TOLERANCE, p_value, share_interval

# This many resamples are kept, to put the tests on one scale. Later ones are only counted.
KEPT = 10_000


@dataclass(frozen=True)
class Family:
    """One value per test, and the `null` statistics that were kept, as (resample, test).

    `p_low` and `p_high` are the 95% Monte Carlo interval of `p`.
    """

    p: np.ndarray
    p_low: np.ndarray
    p_high: np.ndarray
    p_adjusted: np.ndarray
    null: np.ndarray


class _Rarity:
    """How rare a statistic is among its own test's resamples: smaller is rarer.

    Every test has a rarest resample, so ranks alone would tie, and few resamples could never give
    a small adjusted p. The distance from the mean breaks those ties.
    """

    def __init__(self, observed: np.ndarray, null: np.ndarray, exact: bool) -> None:
        self.pool = _defined(null if exact else np.vstack([observed, null]))
        self.ranked = np.sort(self.pool.T)
        finite = np.ma.masked_invalid(self.ranked)
        self.mean = finite.mean(axis=1).filled(0)
        self.spread = finite.std(axis=1).filled(0) + TIE_TOLERANCE * self.mean + 1e-300

    def of(self, test: int, values: np.ndarray) -> np.ndarray:
        reaching = len(self.pool) - np.searchsorted(self.ranked[test], _lowered(values))
        with np.errstate(over="ignore"):
            tie_break = special.expit((self.mean[test] - values) / self.spread[test])
        return np.maximum(reaching - 1, 0) + tie_break

    def of_all(self, values: np.ndarray) -> np.ndarray:
        return np.column_stack([self.of(test, column) for test, column in enumerate(values.T)])


def _defined(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), np.inf, values)


def _lowered(values: np.ndarray) -> np.ndarray:
    return values * (1 - TIE_TOLERANCE)


def westfall_young(
    observed: np.ndarray, nulls: Iterable[np.ndarray], *, weights: np.ndarray, exact: bool
) -> Family:
    """Return p-values and their step-down adjustment, in memory that does not grow.

    `nulls` yields batches as (resample, test), and with `exact` they list every arrangement.
    A test with twice the weight gets twice the share of the error rate.
    """
    nulls, first = iter(nulls), []
    for batch in nulls:
        first.append(batch)
        if sum(map(len, first)) >= KEPT:
            break
    kept = np.vstack(first)
    rarity = _Rarity(observed, kept, exact)
    bar = _lowered(_defined(observed))
    rarity_bar = rarity.of_all(bar[None])[0] / weights
    order = np.argsort(-rarity_bar, kind="stable")
    hits, family_hits, draws = np.zeros(len(bar), int), np.zeros(len(bar), int), 0
    for batch in map(_defined, chain([kept], nulls)):
        rarest = np.minimum.accumulate((rarity.of_all(batch) / weights)[:, order], axis=1)
        family_hits[order] += (rarest <= rarity_bar[order]).sum(axis=0)
        hits += (batch >= bar).sum(axis=0)
        draws += len(batch)
    untested = np.isnan(observed)
    p = np.where(untested, np.nan, p_value(hits, draws, exact=exact))
    adjusted = np.where(untested, np.nan, p_value(family_hits, draws, exact=exact))
    adjusted[order[::-1]] = np.fmax.accumulate(adjusted[order[::-1]])
    low, high = (p, p) if exact else share_interval(hits, draws)
    return Family(p, np.minimum(low, p), np.maximum(high, p), np.maximum(adjusted, p), kept)


def adjust_points(
    observed: list[np.ndarray], peaks: np.ndarray, *, exact: bool
) -> list[np.ndarray]:
    """Return a p-value for every point of several surfaces, adjusted over all of them.

    `peaks` holds each surface's highest point in each resample, as (resample, surface).
    """
    highest = np.array([np.fmax.reduce(surface, initial=0) for surface in observed])
    rarity = _Rarity(highest, peaks, exact)
    rarest = np.sort(rarity.of_all(rarity.pool).min(axis=1))
    adjusted = []
    for number, surface in enumerate(observed):
        hits = np.searchsorted(rarest, rarity.of(number, _lowered(surface)), side="right")
        adjusted.append(np.where(np.isnan(surface), np.nan, np.maximum(hits, 1) / len(rarest)))
    return adjusted
