"""Lasting reversals of the order of two animals, which is how an unseen swap shows.

Where a pair's tracks are cut together, the two sides are compared in who is ahead and in who turns
first. Elsewhere a reversal has to stand out by itself: any follower gets ahead now and then, the
sizes of such spells fall off exponentially, and a reversal is a steady spell far beyond that scale.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

import numpy as np
from scipy import special

from wholeads.kernels import kernel
from wholeads.tracks.data import Reversal, Trial, frames_at
from wholeads.tracks.order.front import course_places, front_order, name_leader, shares_of
from wholeads.tracks.screening.steps import lengths
from wholeads.tracks.screening.suspects import NOBODY, Suspect

FRAMES_SAMPLED, PARTS, REACH = 5_000, 10, 2
# The chance of sides so unlike, allowing for all the stretches between a trial's cuts.
CHANCE_BETWEEN_CUTS = 0.01
# Turning first is judged at these lags, in frames at up to `FPS` a second and else in proportion.
LAGS, FPS = np.array([4, 8, 16]), 25
# Up to this many spells can stand out, and this many smaller ones give the scale.
MOST, SCALE = 4, 8
# The chance of so large a spell, times that of its beginning or ending so near a cut.
CHANCE, AT_CUT, LUCKIEST = 1e-3, 0.05, 0.01
# In such a spell and outside it, one animal is ahead this often.
STEADY = 0.7
# During a reversal the pair covers this many times its own length, or more if far from any cut.
JOURNEY, LONG_JOURNEY = 10, 50
# It must then also take this share of their time, and be this many times any other pair's spell.
LASTING, BEYOND = 0.05, 2

# The first frame of a stretch, the frame after its last, and whether it is at a cut.
Stretch = tuple[int, int, bool]


@dataclass(frozen=True)
class Found:
    """A `Reversal` in frames and in the animals' indices."""

    start: int
    end: int
    ahead: int
    behind: int
    at_cut: bool
    leader_changes: bool
    front: bool
    turning: bool

    def named(self, trial: Trial) -> Reversal:
        """Put it in seconds and names."""
        frames = frames_at(np.array([self.start, self.end]), trial.skips)
        start, end = (trial.start + frames / trial.fps).tolist()
        ahead, behind = trial.animals[self.ahead], trial.animals[self.behind]
        return Reversal(
            start, end, ahead, behind, self.at_cut, self.leader_changes, self.front, self.turning
        )


@dataclass(frozen=True)
class _Order:
    """A pair in the `frames` in which it has an order, out of a trial's `length`.

    `usual` is positive in its usual order, and `side` is 1 if the first animal then leads. `travel`
    is how many of its own lengths it covers in each frame or, for turning, how many lags pass.
    """

    frames: np.ndarray
    usual: np.ndarray
    travel: np.ndarray
    side: int
    length: int

    def reverses(self, start: int, end: int) -> bool:
        """Say whether a stretch fails to show the order that the rest of the trial does."""
        inside = (self.frames >= start) & (self.frames < end)
        return bool(self.usual[inside].sum() * self.usual[~inside].sum() <= 0)


def find_reversals(
    positions: np.ndarray, suspects: Sequence[Suspect], radius: float, min_step: float, fps: float
) -> list[Found]:
    """Search the pairs that share a suspect moment, and those among the leaders of any part."""
    frames = np.arange(REACH, len(positions) - REACH, -(-len(positions) // FRAMES_SAMPLED) or 1)
    if len(frames) < PARTS:
        return []
    courses = _courses(positions, frames, min_step)
    places = course_places(courses, radius)
    leaders = {_leader(part) for part in np.array_split(places, PARTS, axis=2)}
    own, shared = _cuts(suspects)
    stretches = sum((len(cuts) + 1) * (len(cuts) + 2) // 2 - 1 for cuts in shared.values())
    level, lags = CHANCE_BETWEEN_CUTS / max(stretches, 1), LAGS * max(round(fps / FPS), 1)
    headings = cache(partial(_headings, positions, frames, lags, min_step))
    found = []
    pairs = {*shared, *combinations(sorted(k for k in leaders if k is not None), 2)}
    for pair in sorted(pairs):
        cuts, spells = np.array(sorted(own[pair[0]] | own[pair[1]]), int), []
        if front := _front(courses[list(pair)], frames, radius, len(positions)):
            spells = list(_standing_out(front, cuts, len(pairs)))
            if pair in shared and not any(at_cut for *_, at_cut in spells):
                spells = _between_cuts(front, shared[pair], level) or spells
        if not spells and pair not in shared:
            continue
        turning = _turning(headings()[list(pair)], frames, lags[-1], len(positions))
        each = [(spell, front.side, True) for spell in spells if front]
        if pair in shared and not any(
            at_cut and turning.reverses(*ends) for *ends, at_cut in spells
        ):
            each += [(s, turning.side, False) for s in _between_cuts(turning, shared[pair], level)]
        for (start, end, at_cut), side, in_front in each:
            inside, (ahead, behind) = (frames >= start) & (frames < end), pair[::-side]
            sides = [_leader(places[..., part]) for part in (inside, ~inside)]
            if at_cut or (sides == [ahead, behind] and _alone(courses, pair, inside, radius)):
                changes = sides[0] != sides[1] or len(courses) == 2
                verdicts = at_cut, changes, in_front, turning.reverses(start, end)
                found.append(Found(start, end, ahead, behind, *verdicts))
    return found


def _cuts(suspects: Sequence[Suspect]) -> tuple[dict[int, set], dict[tuple[int, int], set]]:
    """Return the frames at which each track is cut, and at which each pair is cut together."""
    own, shared = defaultdict(set), defaultdict(set)
    for row in suspects:
        if row.kind in ("swap", "shared gap", "jump"):
            own[row.animal].add(row.start)
            if row.other != NOBODY:
                own[row.other].add(row.start)
                shared[row.animal, row.other].add(row.start)
    return own, shared


def _courses(positions: np.ndarray, frames: np.ndarray, min_step: float) -> np.ndarray:
    """Return what `front.course` does, for some frames and without working out all the motion."""
    velocity = (positions[frames + REACH] - positions[frames - REACH]) / (2 * REACH)
    moving = lengths(velocity)[..., None] > min_step
    courses = np.concatenate([positions[frames], velocity, moving], axis=2)
    return np.ascontiguousarray(courses.transpose(1, 2, 0))


def _leader(places: np.ndarray) -> int | None:
    return name_leader(shares_of(places.sum(axis=2)))


def _front(pair: np.ndarray, frames: np.ndarray, radius: float, length: int) -> _Order | None:
    order = front_order(pair[0], pair[1], radius).astype(np.int64)
    met = np.flatnonzero(order)
    if len(met) < PARTS:
        return None
    first, second = pair[..., met]
    steps = np.hypot(*(first[2:4] + second[2:4])) / 2 * (frames[1] - frames[0])
    side = 1 if order.sum() >= 0 else -1
    travel = steps / np.median(np.hypot(*(first[:2] - second[:2])))
    return _Order(frames[met], side * order[met], travel, side, length)


def _headings(
    positions: np.ndarray, frames: np.ndarray, lags: np.ndarray, min_step: float
) -> np.ndarray:
    """Return each heading and the sum of those `lags` later, as (animal, 2, frame) and complex."""

    def at(lag: int) -> np.ndarray:
        _, _, u, v, moving = _courses(
            positions, np.minimum(frames + lag, frames[-1]), min_step
        ).swapaxes(0, 1)
        return np.where(moving, np.exp(1j * np.arctan2(v, u)), np.nan)

    return np.stack([at(0), np.sum([at(lag) for lag in lags], axis=0)], axis=1)


def _turning(pair: np.ndarray, frames: np.ndarray, lag: int, length: int) -> _Order:
    """Order a pair by how much more the second takes up the first's heading than the reverse."""
    lead = (pair[0, 0] * pair[1, 1].conj() - pair[1, 0] * pair[0, 1].conj()).real
    known = ~np.isnan(lead)
    side = 1 if lead[known].sum() >= 0 else -1
    travel = np.full(known.sum(), (frames[1] - frames[0]) / lag)
    return _Order(frames[known], side * lead[known], travel, side, length)


def _between_cuts(order: _Order, cuts: set[int], level: float) -> list[Stretch]:
    """Return the stretch between cuts that most goes against the usual order, if beyond chance."""
    marks = np.array([0, *sorted(cuts), order.length])
    at = np.searchsorted(order.frames, marks)
    totals = np.append(0, order.usual.cumsum())[at]
    last = int((np.maximum.accumulate(totals) - totals).argmax())
    first = int(totals[: last + 1].argmax())
    inside = np.zeros(len(order.usual), bool)
    inside[at[first] : at[last]] = True
    if order.travel[inside].sum() < JOURNEY:
        return []
    means = order.usual[inside].mean(), order.usual[~inside].mean()
    parts = np.array_split(order.usual - np.where(inside, *means), PARTS)
    # No part is taken to be steadier than if its frames were independent.
    variance = sum(part.sum() ** 2 / len(part) for part in parts) / (PARTS - 2)
    variance = max(variance, np.mean(order.usual**2))
    error = np.sqrt(variance * (1 / inside.sum() + 1 / (~inside).sum()))
    chance = special.stdtr(PARTS - 2, (means[0] - means[1]) / error)
    return [(int(marks[first]), int(marks[last]), True)] if chance <= level else []


def _standing_out(order: _Order, cuts: np.ndarray, pairs: int) -> Iterator[Stretch]:
    """Yield the steady spells against the usual order that are far larger than the rest."""
    size, first, stop = _largest_spells(order.usual, MOST + SCALE + 1).T
    # Spacings of an exponential's largest values, each times its rank, are alike and independent.
    spacing = -np.diff(size) * np.arange(1, len(size))
    scale = np.array([spacing[rank + 1 : rank + 1 + SCALE].sum() + 1 for rank in range(MOST)])
    chance = (1 + spacing[:MOST] / scale) ** -SCALE
    spells = [slice(*ends) for ends in zip(first, stop, strict=True)][: chance.argmin() + 1]
    rest = np.delete(order.usual, np.r_[tuple(spells)])
    if chance.min() * LUCKIEST > CHANCE or (rest > 0).mean() < STEADY:
        return
    for spell in spells:
        travel = order.travel[spell].sum()
        if travel < JOURNEY or (order.usual[spell] < 0).mean() < STEADY:
            continue
        ends = (_change(order, at, cuts, pairs * len(spells)) for at in (spell.start, spell.stop))
        (start, luck), (end, more) = ends
        at_cut = min(luck, more) <= AT_CUT
        lasts = spell.stop - spell.start >= LASTING * len(order.usual) and travel >= LONG_JOURNEY
        if chance.min() * min(luck, more) <= CHANCE and (at_cut or lasts):
            yield start, end, at_cut


def _change(order: _Order, at: int, cuts: np.ndarray, tries: int) -> tuple[int, float]:
    """Return the frame at which a spell starts or stops, and the chance of a cut so near to it."""
    if at in (0, len(order.frames)):
        return order.length if at else 0, 1.0
    low, high = order.frames[at - 1 : at + 1]
    if len(cuts):
        beyond = np.maximum(np.maximum(low - cuts, cuts - high), 0)
        luck = tries * len(cuts) * (high - low + 2 * beyond.min()) / order.length
        if luck <= AT_CUT:
            return int(cuts[beyond.argmin()]), max(luck, LUCKIEST)
    return int(high), 1.0


def _alone(courses: np.ndarray, pair: tuple[int, int], inside: np.ndarray, radius: float) -> bool:
    """Say whether a reversal stands out in its group. In a herd all overtaking is slow."""
    size = abs(front_order(courses[pair[0]], courses[pair[1]], radius)[inside].sum())
    others = np.delete(courses, pair, axis=0)
    orders = (front_order(a, b, radius).astype(np.int64) for a, b in combinations(others, 2))
    return all(size > BEYOND * _largest_spells(o if o.sum() > 0 else -o, 1)[0, 0] for o in orders)


@kernel
def _largest_spells(order: np.ndarray, number: int) -> np.ndarray:
    """Return the size, start and stop of the separate runs whose sums are the most negative."""
    spells, taken = np.zeros((number, 3), np.int64), np.zeros(len(order), np.bool_)
    for spell in spells:
        size = began = 0
        for t in range(len(order)):
            size = 0 if taken[t] else max(size - order[t], 0)
            if not size:
                began = t + 1
            elif size > spell[0]:
                spell[0], spell[1], spell[2] = size, began, t + 1
        taken[spell[1] : spell[2]] = True
    return spells
