"""The regressors of the rule, and each animal's sums of their products."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from wholeads.kernels import kernel
from wholeads.tracks.data import Arena
from wholeads.tracks.kinematics import Motion
from wholeads.tracks.neighbours import neighbour_samples
from wholeads.tracks.rules.responses import LAGS, earlier, step_weights, tamed
from wholeads.tracks.rules.splines import SPLINES, Cues, add_cues, add_splines, apply_rules
from wholeads.tracks.rules.steps import Steps, places
from wholeads.tracks.rules.walls import nearest_walls

# The two functions of a neighbour that each response has.
SOCIAL = {
    "turn_rate": ("attraction", "alignment"),
    "speed_change": ("attraction", "speed_matching"),
}
RESPONSES = tuple(SOCIAL)
# The middle of a function of distance, as a share of the radius.
DISTANCE_SCALE = 0.6
# After the splines come the animal's own columns, a constant and its latest responses, and then
# the response.
CONSTANT, RESPONSE = -LAGS - 2, -1
# In the frames that are compared between categories, the products of a step with itself and with
# the cues that it answers. In the whole trial, those with itself.
SAME, ANSWERED, WHOLE = KINDS = range(3)


@dataclass(frozen=True)
class Model:
    """The form of a study's fitted rules.

    Attributes
    ----------
    radius, speed : float
        The scales of distance and of speed, in the unit of the tracks and that unit per second.
    walls : bool
        Whether the rule has terms for the wall.
    nearest : int or None
        How many of the nearest neighbours count, if not all.
    stretches : int
        The number of stretches of time whose sums are kept apart.
    step : float
        Seconds in one step.
    finds_walls : bool
        Whether a trial without an arena takes the outline of its tracks for one.
    """

    radius: float
    speed: float
    walls: bool
    nearest: int | None = None
    stretches: int = 1
    step: float = 0.0
    finds_walls: bool = False

    def terms(self, response: str) -> dict[str, slice]:
        """Return the columns of each function.

        `wall_approach` lets turning depend on whether the wall is ahead or behind.
        """
        turning = response == "turn_rate"
        names = [*SOCIAL[response], *["own_speed"] * (not turning), *["wall"] * self.walls]
        names += ["wall_approach"] * (self.walls and turning)
        return {name: slice(k * SPLINES, (k + 1) * SPLINES) for k, name in enumerate(names)}

    def columns(self, response: str) -> int:
        """Return the number of columns in the sums of products."""
        return len(self.terms(response)) * SPLINES - CONSTANT

    def shape(self, response: str) -> tuple[int, ...]:
        """Return the shape of one animal's sums of products."""
        return self.stretches, len(KINDS), self.columns(response), self.columns(response)

    def scale(self, term: str) -> float:
        """Return the distance or speed at the middle of a function's splines."""
        return self.speed if term == "own_speed" else DISTANCE_SCALE * self.radius

    def basis(self, term: str, values: np.ndarray) -> np.ndarray:
        """Return the splines at these distances or speeds, as (value, spline)."""
        out = np.zeros((len(values), SPLINES))
        add_splines(values, self.scale(term), np.ones(len(out)), 0, out)
        return out

    def stretch_of(self, steps: int) -> np.ndarray:
        """Return the stretch that each of a trial's steps is in."""
        return np.arange(steps) * self.stretches // max(steps, 1)


@cache
def averaging_slopes(stride: int) -> np.ndarray:
    """Return the slopes of a response on the last ones that the averaging of frames alone gives."""
    spread = np.convolve(np.convolve(*np.ones((2, stride))), np.ones(stride))
    alike = np.correlate(np.pad(spread, (0, LAGS * stride)), spread)[::stride]
    lags = np.arange(LAGS)
    return np.linalg.solve(alike[np.abs(lags - lags[:, None])], alike[1:])


def cue_weights(stride: int) -> np.ndarray:
    """Return how much a response answers the cues of the next step, its own and those before.

    It is made between its own step and the next. Taking out the last responses takes out their
    answers to the last cues too.
    """
    slopes, later = averaging_slopes(stride), (stride - 1) / (2 * stride)
    return np.convolve([later, 1 - later], np.append(1, -slopes)) / (1 - slopes.sum())


def _cues(own: Motion, others: Motion, model: Model, focal: int) -> Iterator[Cues]:
    for seen in neighbour_samples(own, focal, nearest=model.nearest, others=others):
        yield seen.frame, seen.partner, seen.x, seen.y, seen.facing, own.speed, others.speed


def products(
    steps: Steps, compared: slice, arena: Arena | None, model: Model, focal: int
) -> list[np.ndarray]:
    """Return one animal's sums for each response, as (stretch, kind, column, column).

    Neighbours are taken as perceived. Only the categories' turning takes them as they are, since
    a heading is copied so fast that a step's delay would cost much of the power to compare it.
    """
    whole = _own_regressors(steps, arena, model, focal)
    part, scale = whole | {"turn_rate": whole["turn_rate"].copy()}, model.scale("attraction")
    for cues in _cues(steps, steps.perceived, model, focal):
        add_cues(cues, focal, scale, *whole.values())
    for cues in _cues(steps.present, steps.present, model, focal):
        add_cues(cues, focal, scale, part["turn_rate"], np.empty((0, 0)))
    sums, count = [], len(steps.speed)
    for response in RESPONSES:
        root = step_weights(steps, model.speed, focal, response)
        now, everything, each = part[response], whole[response], np.empty(model.shape(response))
        answered = _answered(now, cue_weights(steps.stride), root)
        now *= root[:, None]
        if everything is not now:
            everything *= root[:, None]
        for stretch, rows in enumerate(_stretches(model, *compared.indices(count)[:2])):
            each[stretch, SAME] = now[rows].T @ now[rows]
            each[stretch, ANSWERED] = now[rows].T @ answered[rows]
        everything[:, RESPONSE] = root * tamed(steps, focal, response, root)
        for stretch, rows in enumerate(_stretches(model, 0, count)):
            each[stretch, WHOLE] = everything[rows].T @ everything[rows]
        sums.append(each)
    return sums


def _stretches(model: Model, first: int, last: int) -> list[slice]:
    bounds = model.stretch_of(max(last - first, 0)).searchsorted(np.arange(model.stretches + 1))
    return [slice(*pair) for pair in pairwise(first + bounds)]


def _own_regressors(
    steps: Steps, arena: Arena | None, model: Model, focal: int
) -> dict[str, np.ndarray]:
    """Return each response's table, with all but the columns of the neighbours filled in."""
    count = len(steps.speed)
    tables = {name: np.zeros((count, model.columns(name))) for name in RESPONSES}
    for response, table in tables.items():
        table[:, CONSTANT] = 1
        for lag in range(LAGS + 1):
            table[:, RESPONSE - lag] = earlier(getattr(steps, response)[:, focal], lag)

    def add(response: str, term: str, at: np.ndarray, factor: np.ndarray) -> None:
        first, factor = model.terms(response)[term].start, np.ascontiguousarray(factor)
        add_splines(at, model.scale(term), factor, first, tables[response])

    add("speed_change", "own_speed", steps.speed[:, focal].copy(), np.ones(count))
    if arena is not None:
        distance, inward = nearest_walls(arena, np.nan_to_num(places(steps.position)[:, focal]))[0]
        distance = np.maximum(distance, 0)
        inward = inward * np.nan_to_num(places(steps.heading)[:, focal]).conj()
        add("turn_rate", "wall", distance, inward.imag)
        add("turn_rate", "wall_approach", distance, inward.imag * inward.real)
        add("speed_change", "wall", distance, inward.real)
    return tables


def called_for(
    steps: Steps, model: Model, focal: int, rules: dict[str, np.ndarray], stretch: np.ndarray
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return the response that the rule calls for, by (animal, step) and by (function, step).

    `rules` holds each response's coefficients as (stretch, function, spline), and `stretch` says
    which of them serve for each step.
    """
    count, animals = steps.speed.shape
    none = np.zeros((model.stretches, 2, SPLINES))
    both = np.concatenate([rules.get(response, none) for response in RESPONSES], axis=1)
    calls, functions = np.zeros((2, animals, count)), np.zeros((4, count))
    for cues in _cues(steps, steps.perceived, model, focal):
        apply_rules(cues, focal, model.scale("attraction"), both, stretch, calls, functions)
    each = zip(RESPONSES, calls, functions.reshape(2, 2, -1), strict=True)
    return {response: (call, parts) for response, call, parts in each if response in rules}


@kernel
def _answered(table: np.ndarray, weights: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Return the rows times `root`, with the cues mixed by `cue_weights`."""
    steps, columns = table.shape
    out = np.zeros((steps, columns))
    for t in range(steps):
        row = out[t]
        for k in range(max(t + 2 - steps, 0), min(t + 2, len(weights))):
            source, weight = table[t + 1 - k], weights[k] * root[t]
            for column in range(columns + CONSTANT):
                row[column] += weight * source[column]
        for column in range(columns + CONSTANT, columns):
            row[column] = root[t] * table[t, column]
    return out
