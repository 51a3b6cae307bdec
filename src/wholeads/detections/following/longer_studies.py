"""What the test would make of a pair's encounters in a longer study, with following planted."""

from dataclasses import dataclass, fields, replace

import numpy as np

from wholeads.detections.following.artefacts import Artefacts
from wholeads.detections.following.links import arrivals_beside
from wholeads.detections.following.model import Model
from wholeads.detections.following.planting import shifted_apart, side_by_side, with_following
from wholeads.detections.following.routine import Routines, routines_of
from wholeads.detections.following.scores import excess_order, ratio
from wholeads.detections.following.tally import mirrored, tally
from wholeads.detections.following.tally_kernels import (
    AFTER,
    BEFORE,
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
MOST_TIMES = 20_000


@dataclass(frozen=True, eq=False)
class Pilot:
    """Ordered pairs as they would be if neither led, and what one followed visit adds to them.

    `sums` are the encounters to expect, and `clumping` is their variance over their number.
    `visits` are those that could be followed. `adds` is (after or before, window).
    """

    routines: Routines
    pairs: np.ndarray
    sums: np.ndarray
    clumping: np.ndarray
    artefacts: Artefacts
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
        added = longer * share * self.visits[rows, None, None] * self.adds
        due = (sums[:, SEEN] + np.stack([made, -made], axis=1).clip(0) + added.clip(max=0)).clip(0)
        drawn, followed = _nested_counts(due, rng), _nested_counts(added.clip(0), rng)
        sums[:, SEEN] = (due + np.sqrt(clumping)[:, None] * (drawn - due)).clip(0) + followed
        sums[:, ORDER_SQUARES] = clumping * drawn.sum(axis=1) + followed.sum(axis=1)
        sums[:, ORDER_SQUARES] += np.diff(followed, axis=1)[:, 0] ** 2 * self._one_block(longer)
        order = excess_order(sums, artefacts)
        return np.where(order.first_leads, order.p, 1)

    def _one_block(self, longer: int) -> np.ndarray:
        """Return the chance that two visits fall in one block. Blocks grow too, up to a day."""
        scales, time = self.routines.scales, self.routines.time
        time = time[:: len(time) // MOST_TIMES + 1] - scales.cut
        lengths = np.maximum(min(longer * scales.blocks[0], DAY), scales.blocks)
        counts = (np.unique(time // length, return_counts=True)[1] for length in lengths)
        return np.array([each @ (each - 1) for each in counts]) / len(time) ** 2 / longer


def as_pilot(tested: Model, lag: float, rng: np.random.Generator, executor: Executor) -> Pilot:
    """Keep each pair's routines and company, take out its order, and plant following at `lag`."""
    tested = _resolving(tested, lag, executor)
    routines, pairs, artefacts = tested.routines, tested.encounters.pairs, tested.artefacts
    sums, visits = tested.encounters.sums.astype(float), rarer_visits(routines, pairs)
    adds, apart = _planted_in_copies(routines, pairs, lag, rng, executor)
    # A link swells its pair's variance, which is then taken from the copies alone.
    linked = (tested.order.p <= 0.05)[:, None]
    unlinked = ~linked[..., None] * sums + apart
    clumping = ratio(unlinked[:, ORDER_SQUARES] + 1, unlinked[:, SEEN].sum(axis=1) + 1)
    beyond = sums[:, SEEN] - sums[:, DUE]
    company = np.where(linked, beyond.min(axis=1), beyond.mean(axis=1)).clip(0)
    # Company that chance could have made is shrunk away. What a short window shows, all hold.
    company *= (1 - ratio(clumping * sums[:, DUE].mean(axis=1), company**2)).clip(0)
    company = np.maximum.accumulate(company, axis=1)
    # Visits that follow already would otherwise have had their share of company.
    own = linked * np.abs(tested.order.excess[np.arange(len(pairs)), tested.order.window, None])
    company /= (1 - ratio(own, visits[:, None])).clip(0.5)
    sums[:, SEEN] = sums[:, DUE] + company[:, None]
    visits = visits - np.minimum(_still_there(routines, company, lag), visits)
    return Pilot(
        routines,
        np.concatenate([pairs, pairs[:, ::-1]]),
        np.concatenate([sums, mirrored(sums)]),
        np.tile(clumping, (2, 1)),
        Artefacts(
            returns=np.concatenate([artefacts.returns, -artefacts.returns]),
            perch=np.concatenate([artefacts.perch, -artefacts.perch]),
            sharpness=np.tile(artefacts.sharpness, (2, 1)),
            hearing=np.tile(artefacts.hearing, (2, 1)),
        ),
        np.tile(visits, 2),
        adds,
    )


def rarer_visits(routines: Routines, pairs: np.ndarray) -> np.ndarray:
    """Estimate the arrivals of each pair's rarer visitor, while both were around.

    An animal is around for a while before its first visit and after its last, and the smaller of
    two counts is partly smaller by chance.
    """
    animal, shares = routines.visits.arrivals.animal, routines.visits.records["share"]
    totals = np.bincount(animal, shares)[pairs.T]
    beside = np.array([arrivals_beside(routines, *order) for order in (pairs.T[::-1], pairs.T)])
    counts = np.minimum(beside * (1 + 2 / (totals[::-1] - 1).clip(1)), totals)
    apart = np.sqrt((np.diff(counts, axis=0)[0] ** 2 - counts.sum(axis=0)).clip(0))
    return (counts.sum(axis=0) - apart) / 2


def _still_there(routines: Routines, company: np.ndarray, lag: float) -> np.ndarray:
    """Count the visits that cannot be followed, as the other came along and has not yet left."""
    visits = routines.visits
    lasts = visits.records["leave"] - visits.arrivals.time + visits.timing.visit_gap
    near = np.searchsorted(routines.scales.windows, np.median(lasts)).clip(max=company.shape[1] - 1)
    return 2 * company[:, near] * np.mean(lasts > lag)


def _resolving(tested: Model, lag: float, executor: Executor) -> Model:
    """Add the short windows that a sparse pilot lacks, and that such following would bring."""
    scales, timing = tested.routines.scales, tested.routines.visits.timing
    finest = max(lag / 2, timing.resolution, 2 * timing.ping * timing.on_timer)
    shorter = scales.windows[0] / 2.0 ** np.arange(int(np.log2(scales.windows[0] / finest)), 0, -1)
    if not len(shorter):
        return tested
    blocks = scales.blocks[:1] * len(shorter) + scales.blocks
    scales = replace(scales, windows=(*shorter, *scales.windows), blocks=blocks)
    routines = replace(tested.routines, scales=scales)
    finer = Model(routines, tally(routines, executor))
    return finer.keep(finer.tested)


def _planted_in_copies(
    routines: Routines,
    pairs: np.ndarray,
    lag: float,
    rng: np.random.Generator,
    executor: Executor,
) -> tuple[np.ndarray, np.ndarray]:
    """Return what a followed visit adds, and the sums of a copy moved apart, both as means."""
    real, scales = routines.visits, routines.scales
    size = np.diff(real.arrivals.bounds)[pairs].sum(axis=1).mean()
    copies = int(np.clip(ARRIVALS / size, FEWEST_COPIES, MOST_COPIES))
    chosen, shares = rng.integers(len(pairs), size=copies), rng.uniform(*SHARES_PLANTED, copies)
    animals, followed = [], 0.0
    for row, share in zip(chosen, shares, strict=True):
        leader, follower = shifted_apart(real, rng.permutation(pairs[row]), scales.cycles[0], rng)
        planted = with_following(real, leader, follower.copy(), share, lag, rng)
        animals += [leader, follower, leader, planted]
        followed += real.records["share"][planted["row"][planted != follower]].sum()
    counted = tally(routines_of(side_by_side(real, animals), scales), executor)
    sums = np.zeros((2 * copies, *counted.sums.shape[1:]))
    sums[counted.pairs[:, 0] // 2] = counted.sums
    added = (sums[1::2] - sums[::2]).sum(axis=0)
    return ratio(added[SEEN] - added[DUE], np.array(followed)), sums[::2].mean(axis=0)


def _nested_counts(means: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw Poisson counts for windows that each hold the shorter ones, keeping their means."""
    rising = np.maximum.accumulate(means, axis=-1)
    return rng.poisson(np.diff(rising, prepend=0)).cumsum(axis=-1) * ratio(means, rising)
