"""What the test would make of a pair's encounters in a longer study, with following planted."""

from dataclasses import dataclass, fields

import numpy as np

from wholeads.detections.following.artefacts import Artefacts, pair_artefacts
from wholeads.detections.following.links import FEWEST_BLOCKS, arrivals_beside
from wholeads.detections.following.planting import shifted_apart, side_by_side, with_following
from wholeads.detections.following.routine import Routines, routines_of
from wholeads.detections.following.scores import excess_order, ratio
from wholeads.detections.following.tally import Encounters, mirrored, tally
from wholeads.detections.following.tally_kernels import (
    AFTER,
    BEFORE,
    BLOCKS_SHARED,
    DISAGREEMENT,
    EXPECTED_AFTER,
    EXPECTED_BEFORE,
    ORDER_SQUARES,
    SHARED,
)
from wholeads.resampling.executor import Executor
from wholeads.units import DAY

SEEN, DUE = [AFTER, BEFORE], [EXPECTED_AFTER, EXPECTED_BEFORE]
# Following is planted in between these numbers of copies, as many as make this many arrivals.
FEWEST_COPIES, MOST_COPIES, ARRIVALS = 24, 200, 200_000
# The share planted varies, so that rounding it to whole visits evens out.
SHARES_PLANTED = 0.1, 0.3


@dataclass(frozen=True, eq=False)
class Pilot:
    """Ordered pairs as they would be if neither led, and what one followed visit adds to them.

    `sums` are the encounters to expect, and `clumping` is their variance over their number.
    `visits` are those of the pair's rarer visitor. `adds` is (after or before, window).
    """

    pairs: np.ndarray
    sums: np.ndarray
    clumping: np.ndarray
    artefacts: Artefacts
    blocks: np.ndarray
    block_lengths: np.ndarray
    visits: np.ndarray
    adds: np.ndarray

    def p_values(
        self, rows: np.ndarray, share: float, longer: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw a study `longer` times as long for each row, and test it. A wrong leader gets 1."""
        sums, clumping = longer * self.sums[rows], self.clumping[rows]
        # These two are mostly noise, which grows as the root of the time.
        sums[:, [SHARED, DISAGREEMENT]] /= np.sqrt(longer)
        # A visit that follows is no longer made in company.
        sums[:, SEEN] -= share * (sums[:, SEEN] - sums[:, DUE])
        artefacts = Artefacts(*(getattr(self.artefacts, x.name)[rows] for x in fields(Artefacts)))
        # The recording makes the order that the test subtracts.
        made = -excess_order(sums, artefacts).excess
        due = sums[:, SEEN] + np.stack([made, -made], axis=1).clip(0)
        drawn = _nested_counts(due, rng)
        followed = _nested_counts(longer * share * self.visits[rows, None, None] * self.adds, rng)
        sums[:, SEEN] = (due + np.sqrt(clumping)[:, None] * (drawn - due)).clip(0) + followed
        # A longer study has longer blocks, up to a day.
        lengths = np.maximum(min(longer * self.block_lengths[0], DAY), self.block_lengths)
        blocks = longer * self.blocks[rows, None] * self.block_lengths[0] / lengths
        sums[:, ORDER_SQUARES] = clumping * drawn.sum(axis=1) + followed.sum(axis=1)
        sums[:, ORDER_SQUARES] += np.diff(followed, axis=1)[:, 0] ** 2 / blocks.clip(1)
        order = excess_order(sums, artefacts)
        return np.where(order.first_leads & (blocks[:, 0] >= FEWEST_BLOCKS), order.p, 1)


def as_pilot(
    routines: Routines,
    encounters: Encounters,
    lag: float,
    rng: np.random.Generator,
    executor: Executor,
) -> Pilot:
    """Keep each tested pair's routines and company, take out its order, and plant at `lag`."""
    sums, artefacts = encounters.sums.astype(float), pair_artefacts(routines, encounters)
    order, visits = excess_order(sums, artefacts), rarer_visits(routines, encounters.pairs)
    adds, apart = _planted_in_copies(routines, encounters.pairs, visits, lag, rng, executor)
    # A link swells its pair's variance, which is then taken from the copies alone.
    unlinked = (order.p > 0.05)[:, None, None] * sums + apart
    clumping = ratio(unlinked[:, ORDER_SQUARES] + 1, unlinked[:, SEEN].sum(axis=1) + 1)
    company = (sums[:, SEEN] - sums[:, DUE]).min(axis=1).clip(0)
    # Company that chance could have made is shrunk away.
    company *= (1 - ratio(clumping * sums[:, DUE].mean(axis=1), company**2)).clip(0)
    sums[:, SEEN] = sums[:, DUE] + company[:, None]
    return Pilot(
        np.concatenate([encounters.pairs, encounters.pairs[:, ::-1]]),
        np.concatenate([sums, mirrored(sums)]),
        np.tile(clumping, (2, 1)),
        Artefacts(
            returns=np.concatenate([artefacts.returns, -artefacts.returns]),
            perch=np.concatenate([artefacts.perch, -artefacts.perch]),
            sharpness=np.tile(artefacts.sharpness, (2, 1)),
            hearing=np.tile(artefacts.hearing, (2, 1)),
        ),
        np.tile(encounters.blocks[:, BLOCKS_SHARED], 2),
        np.array(routines.scales.blocks),
        np.tile(visits, 2),
        adds,
    )


def rarer_visits(routines: Routines, pairs: np.ndarray) -> np.ndarray:
    """Count the arrivals of each pair's rarer visitor, while the other was around."""
    first, second = pairs.T
    return np.minimum(*(arrivals_beside(routines, *x) for x in ((first, second), (second, first))))


def _planted_in_copies(
    routines: Routines,
    pairs: np.ndarray,
    visits: np.ndarray,
    lag: float,
    rng: np.random.Generator,
    executor: Executor,
) -> tuple[np.ndarray, np.ndarray]:
    """Return what a followed visit adds, and the sums of a copy moved apart, both as means."""
    real, scales = routines.visits, routines.scales
    size = np.diff(real.arrivals.bounds)[pairs].sum(axis=1).mean()
    copies = int(np.clip(ARRIVALS / size, FEWEST_COPIES, MOST_COPIES))
    chosen, shares = rng.integers(len(pairs), size=copies), rng.uniform(*SHARES_PLANTED, copies)
    animals = []
    for row, share in zip(chosen, shares, strict=True):
        leader, follower = shifted_apart(real, rng.permutation(pairs[row]), scales.cycles[0], rng)
        planted = with_following(real, leader, follower.copy(), share, lag, rng)
        animals += [leader, follower, leader, planted]
    counted = tally(routines_of(side_by_side(real, animals), scales), executor)
    sums = np.zeros((2 * copies, *counted.sums.shape[1:]))
    sums[counted.pairs[:, 0] // 2] = counted.sums
    added = (sums[1::2] - sums[::2]).sum(axis=0)
    return ratio(added[SEEN] - added[DUE], shares @ visits[chosen]), sums[::2].mean(axis=0)


def _nested_counts(means: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw Poisson counts for windows that each hold the shorter ones, keeping their means."""
    rising = np.maximum.accumulate(means.clip(0), axis=-1)
    return rng.poisson(np.diff(rising, prepend=0)).cumsum(axis=-1) * ratio(means.clip(0), rising)
