"""What else may explain an animal's next step, and so must not pass for a neighbour's influence.

Each function yields groups of columns, the plainest first, and a fit takes as many as its steps
can bear. Directions are unit complex numbers as the animal sees them: turning answers to their
imaginary part and speeding up to their real part, as a mirror image demands.
"""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial.legendre import legvander

from wholeads.tracks.data import Arena
from wholeads.tracks.rules.products import Model
from wholeads.tracks.rules.responses import earlier
from wholeads.tracks.rules.steps import Steps, places
from wholeads.tracks.rules.walls import middle, nearest_walls

Columns = Iterator[list[np.ndarray]]
# Steps over which past responses are summed, and steps back to points of the animal's own trail.
MEMORIES, TRAIL = (6, 16, 48), (4, 8, 16, 2)
DEGREE = 5


class View:
    """One animal's steps, and its surroundings as it sees them. Unknown values are zero."""

    def __init__(self, steps: Steps, arena: Arena | None, model: Model, focal: int) -> None:
        self.steps, self.focal = steps, focal
        self.place = places(steps.position)[:, focal].copy()
        self.back = _known(places(steps.heading)[:, focal].conj())
        self.speed = _known(steps.speed[:, focal])
        self.pace = legvander(2 * self.speed / (self.speed + model.speed) - 1, DEGREE).T
        self.walls, self.outward = [], np.zeros_like(self.back)
        if arena is not None:
            centre, size = middle(arena)
            self.outward = _known(self.place - centre) / size
            self.walls = [
                (self._levels(distance), inward * self.back)
                for distance, inward in nearest_walls(arena, centre + size * self.outward)
            ]

    def own(self, response: str) -> Columns:
        """Yield the animal's own past and its place.

        A follower retraces its leader's path, so it would stand in for any of these left out.
        """
        turning = response == "turn_rate"
        part, pace = np.imag if turning else np.real, self.pace
        turns, pushes = (
            [earlier(values[:, self.focal], lag) for lag in range(1, 5)]
            for values in (self.steps.turn_rate, self.steps.speed_change)
        )
        past = turns if turning else pushes
        yield [pace[0], *past[:3], *([] if turning else pace[1:3])]
        for level, inward in self.walls[:1]:
            yield [*level[:3] * part(inward)]
        total = past[0].cumsum()
        yield [past[3], *(total - earlier(total, steps) for steps in MEMORIES)]
        for level, inward in self.walls[:1]:
            yield [*level[:3] * part(inward**2), *([] if turning else level[1:3])]
        # The noise in a step depends on its length, and a bent step is shorter than its path.
        yield [*(each * pace[1] for each in past[:3]), past[0] * pace[2]]
        bend = np.exp(1j * turns[0] / self.steps.fps)
        if turning:
            yield [bend.imag, (bend**2).imag, _squashed(turns[0])]
            yield [turns[0] * pushes[0], turns[1] * pushes[0], turns[0] * pushes[1]]
        else:
            yield [*np.abs([*turns[:2], *pushes[:2]]), bend.real * self.speed]
            yield [earlier(bend.real, 1) * self.speed, pushes[0] * pushes[1], *pace[3:]]
        for lag in TRAIL:
            behind = np.zeros_like(self.place)
            behind[lag:] = np.sign(_known(self.place[:-lag] - self.place[lag:]))
            yield [part(earlier(self.back, lag).conj() * self.back), part(behind * self.back)]
        for level, inward in self.walls[1:]:
            yield [*level[:4] * part(inward), *level[:4] * part(inward**2)]
            yield [] if turning else [*level[1:4]]
        for level, inward in self.walls[:1]:
            # A current, a slope or a favourite corner.
            field, spot = self.outward.conj() * self.back, self.outward
            yield [self.back.real, self.back.imag, field.real, field.imag, part(spot * self.back)]
            yield [] if turning else [spot.real, spot.imag, *level[3:]]
            yield [*level[3:] * part(inward), *level[3:] * part(inward**2)]
            yield [*level[1:3] * past[0], past[0] * inward.real]
            for power in (1, 2):
                yield [*level[:3] * (part(inward**power) * pace[1])]
                yield [*level[:3] * part(inward ** (power + 2))]
            if turning:
                side = np.sign(inward.imag)
                yield [*level[:3] * side, *level[:3] * (side * inward.real)]

    def neighbour(self, response: str, other: int, call: np.ndarray) -> Columns:
        """Yield the ways in which the response to one neighbour may depart from the rule's `call`.

        Without them, whoever leads or follows that neighbour would be credited with the rest.
        """
        steps, turning, pace = self.steps, response == "turn_rate", self.pace
        part = np.imag if turning else np.real
        offset = _known(places(steps.position)[:, other] - self.place) * self.back
        way, facing = np.sign(offset), _known(places(steps.heading)[:, other]) * self.back
        faster = _known(steps.speed[:, other] - self.speed)
        pull, match = part(way), facing.imag if turning else faster
        theirs = getattr(steps, response)[:, other]
        yield [pull, match]
        yield [earlier(theirs, 1), earlier(call, 2)]
        level = self._levels(np.abs(offset)) * (offset != 0)
        yield [pull * level[1], match * level[1]]
        yield [earlier(pull, 1), earlier(match, 1)]
        yield [part(way**2), part(facing * way), part(facing * way.conj())]
        # A quick follower answers its leader's present move, which that one's own leader foretells.
        # It comes late, since a mere companion's present move would hide the leader of both.
        yield [_known(theirs)]
        yield [pull * pace[1], match * pace[1], faster * facing.imag if turning else facing.real]
        yield [pull * level[2], match * level[2], earlier(pull, 3), earlier(match, 3)]
        yield [part(way**3), part(facing**2), faster * pull, earlier(theirs, 2)]
        yield [pull * level[3], match * level[3], earlier(pull, 5), earlier(match, 5)]
        yield [part(each) * level[1] for each in (way**2, facing * way, facing * way.conj())]
        push = earlier(steps.speed_change[:, self.focal], 1)
        yield [call * pace[2], call * push, call * earlier(push, 1), earlier(theirs, 3)]
        yield [*level[4:] * pull, *level[4:] * match]
        if turning:
            yield [np.sign(pull), np.sign(match), faster * match * level[1]]
        else:
            along = facing.real * (faster + self.speed)
            yield [*level[1:3], along, along * level[1], earlier(along, 1), earlier(along, 3)]

    def _levels(self, distance: np.ndarray) -> np.ndarray:
        """Return polynomials of a distance's rank, for detail where the animal spends time."""
        seen = distance[self.back != 0]
        seen = np.sort(seen[:: max(len(seen) // 500, 1)]) if len(seen) else np.zeros(1)
        marks = seen[np.linspace(0, len(seen) - 1, 9).astype(int)]
        return legvander(np.interp(distance, marks, np.linspace(-1, 1, 9)), DEGREE).T


def taken(groups: Columns, most: float) -> list[np.ndarray]:
    """Return whole groups of columns, until there are `most` or more."""
    columns: list[np.ndarray] = []
    while len(columns) < most and (group := next(groups, None)) is not None:
        columns += group
    return columns


def _known(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def _squashed(values: np.ndarray) -> np.ndarray:
    return np.tanh(values / (values.std() or 1))
