"""Relabelling given other traits: labellings are drawn as often as those traits make them likely.

This is the conditional permutation test of Berrett, Wang, Barber and Samworth (2020).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from wholeads.resampling.relabel import Design
from wholeads.resampling.seeds import stream

# Rounds of swaps in one draw, random pairings that the odds are fitted to, and steps of that fit.
ROUNDS, PAIRINGS, STEPS = 24, 20, 30
# Keeps the odds finite where the other traits settle the labels.
RIDGE = 1e-3
TRIAL_DRAWS, NEVER = 200, 1e9


@dataclass(frozen=True, eq=False, repr=False)
class _Movers:
    """The movers of all blocks in a row. `kinds` are the observed ones."""

    block: np.ndarray
    kinds: np.ndarray

    def paired(self, rng: np.random.Generator, draws: int) -> tuple[np.ndarray, np.ndarray]:
        """Pair the movers of each block at random, as two arrays of (draw, pair)."""
        order = np.argsort(self.block + rng.random((draws, len(self.block))), axis=1)
        place = np.arange(len(self.block)) - np.searchsorted(self.block, self.block)
        second = np.flatnonzero(place % 2)
        return order[:, second - 1], order[:, second]


@dataclass(frozen=True, eq=False, repr=False)
class Conditional(Design):
    """A design whose `odds` are the log odds of each mover carrying each kind of labels."""

    movers: _Movers
    odds: np.ndarray

    @cached_property
    def smallest_p(self) -> float:
        """The chance of drawing the observed labels again, if that is above the plain design's."""
        again = (self.draw(0, range(TRIAL_DRAWS)) == self.labels).all(axis=1).mean()
        return max(super().smallest_p, float(again))

    def draws(self, resamples: int) -> tuple[int, bool]:
        """Labellings are not equally likely, so they are never listed."""
        return resamples, False

    def draw(self, seed: int, batch: range, *key: int | str) -> np.ndarray:
        """All draws start as far from one labelling as the observed is, so none is special."""
        start = self._swapped(self.movers.kinds[None], stream(seed, "start"))
        rng = stream(seed, "relabel", *key, batch.start)
        kinds = self._swapped(start.repeat(len(batch), axis=0), rng)
        bounds = np.flatnonzero(np.diff(self.movers.block)) + 1
        return self.read(np.split(kinds, bounds, axis=1), len(batch))

    def _swapped(self, kinds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        kinds, draw = kinds.copy(), np.arange(len(kinds))[:, None]
        for _ in range(ROUNDS):
            one, other = self.movers.paired(rng, len(kinds))
            its, theirs = kinds[draw, one], kinds[draw, other]
            gain = self.odds[one, theirs] + self.odds[other, its]
            swap = (
                rng.logistic(size=one.shape) < gain - self.odds[one, its] - self.odds[other, theirs]
            )
            kinds[draw, one], kinds[draw, other] = np.where(swap, [theirs, its], [its, theirs])
        return kinds


def conditional(design: Design, others: np.ndarray, scheme: tuple[str, ...]) -> Design:
    """Weigh a design by the (item, column) values of other traits. Where unknown, nothing moves.

    Each label's log odds are linear in them. They are fitted to which of two movers has which.
    """
    others = (others - np.nanmean(others, axis=0)) / (np.nanstd(others, axis=0) + 1e-300)
    sizes = [len(shuffle.observed) for shuffle in design.shuffles]
    most_kinds = max(len(shuffle.kinds) for shuffle in design.shuffles)
    labels = np.eye(design.labels.max() + 1)
    features = np.zeros((sum(sizes), most_kinds, len(labels), others.shape[1]))
    for shuffle, own in zip(
        design.shuffles, np.split(features, np.cumsum(sizes)[:-1]), strict=True
    ):
        sums = np.zeros((len(own), shuffle.kinds.shape[1], 1 + others.shape[1]))
        np.add.at(sums, (shuffle.mover, shuffle.place), np.insert(others[shuffle.items], 0, 1, 1))
        means = sums[..., 1:] / sums[..., :1]
        own[:, : len(shuffle.kinds)] = np.einsum("kpl,mpc->mklc", labels[shuffle.kinds], means)
    features = features.reshape(*features.shape[:2], -1)
    kinds = np.concatenate([shuffle.observed for shuffle in design.shuffles])
    movers = _Movers(np.arange(len(sizes)).repeat(sizes), kinds)
    one, other = (each.ravel() for each in movers.paired(stream(0, "odds"), PAIRINGS))
    kept = features[one, kinds[one]] + features[other, kinds[other]]
    kept -= features[one, kinds[other]] + features[other, kinds[one]]
    if np.abs(kept).max(initial=0) < 1e-9:
        return design
    odds = features @ _logistic(kept[np.isfinite(kept).all(axis=1)])
    unknown = np.isnan(odds).any(axis=1)
    odds[unknown] = np.where(np.arange(most_kinds) == kinds[unknown, None], 0, -NEVER)
    return Conditional(design.labels, design.unit, scheme, design.shuffles, movers, odds)


def _logistic(kept: np.ndarray) -> np.ndarray:
    """Return the coefficients that make the observed side of each swap most likely."""
    slopes, ridge = np.zeros(kept.shape[1]), RIDGE * PAIRINGS
    for _ in range(STEPS):
        lost = special.expit(-kept @ slopes)
        curvature = (kept.T * lost * (1 - lost)) @ kept + ridge * np.eye(len(slopes))
        slopes += np.linalg.solve(curvature, lost @ kept - ridge * slopes)
    return slopes
