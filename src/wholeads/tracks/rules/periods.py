"""Gains in one period of a trial, measured so that they can be set against another period's.

An animal's own moves shape its later cues, so a shorter fit finds a larger gain. Starts and stops
change its memory of its last responses. Neither may pass for a change in heeding.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from wholeads.intervals import Spans, end_around, from_spans
from wholeads.tracks.data import Arena
from wholeads.tracks.kinematics import ARRAYS
from wholeads.tracks.rules.estimates import PARTS
from wholeads.tracks.rules.followers import HEEDED, Columns, follower_rows
from wholeads.tracks.rules.gains import LEAST_STEPS, asked_for
from wholeads.tracks.rules.products import RESPONSES, Model
from wholeads.tracks.rules.responses import earlier, step_weights
from wholeads.tracks.rules.solving import Yardstick
from wholeads.tracks.rules.steps import Steps

# A response spans two steps, and the step beside a rest may be part rest.
BESIDE_A_REST = 2
# This share of a piece is not worth a fit of its own.
LEFT_OVER = 0.1


@dataclass(frozen=True)
class Period:
    """One trial's `spans` in the period, and those of `every` period in it.

    A trial that has no other period is fitted in pieces of the `shortest` period's seconds.
    """

    spans: Spans
    every: Sequence[Spans]
    shortest: float


class PeriodFits:
    """Called with an animal, returns its rows as `follower_rows` does.

    Its gains on single neighbours take all of the period. Those that are compared between periods
    are means over pieces, each with as many steps of steady movement as its shortest period has.
    """

    def __init__(
        self,
        steps: Steps,
        arena: Arena | None,
        model: Model,
        yardsticks: Mapping[str, Yardstick],
        times: np.ndarray,
        period: Period,
    ) -> None:
        self._trial, self._arena, self._model, self._yardsticks = steps, arena, model, yardsticks
        self._all_stretches, steady = model.stretch_of(len(steps.speed)), _steady(steps)
        kept = _within(steps, times, period.spans)
        self._steps, self._steady = _only(steps, kept), _only(steady, kept)
        self._stretch = self._all_stretches[_with_breaks(kept)]
        parts = (_only(steady, _within(steps, times, spans)) for spans in period.every)
        counts = np.array([[len(self._usable(x, k)) for k in range(len(x.animals))] for x in parts])
        longest = np.inf if len(counts) > 1 else max(period.shortest * steps.fps, LEAST_STEPS)
        self._piece = counts.astype(float).min(axis=0, where=counts >= LEAST_STEPS, initial=longest)

    def __call__(self, focal: int) -> tuple[Columns, Columns]:
        """Pairs are weighted as in the whole trial, or a mean would change with weights alone."""
        rules = {response: each.rules[focal] for response, each in self._yardsticks.items()}
        asked = asked_for(self._trial, self._model, rules, self._all_stretches, focal)
        fit = partial(self._fit, focal, asked)
        pairs, own = fit(self._steps, slice(None))
        usable = self._usable(self._steady, focal)
        pieces, overlap = _pieces(usable, self._piece[focal])
        if len(pieces) == 1 and len(usable) == len(self._usable(self._steps, focal)):
            return pairs, own
        of_pairs, of_animal = zip(*(fit(self._steady, piece) for piece in pieces), strict=True)
        alike = _mean(of_pairs, overlap)
        heeded = {HEEDED + part: alike[HEEDED + part] for part in PARTS}
        return pairs | heeded, own | _mean(of_animal, overlap)

    def _usable(self, steps: Steps, focal: int) -> np.ndarray:
        return np.flatnonzero(step_weights(steps, self._model.speed, focal, RESPONSES[0]))

    def _fit(
        self, focal: int, asked: dict[str, np.ndarray], steps: Steps, rows: slice
    ) -> tuple[Columns, Columns]:
        part = steps if rows == slice(None) else steps.frames(rows)
        known = self._arena, self._model, self._yardsticks, self._stretch[rows]
        return follower_rows(part, *known, focal, asked)


def _pieces(usable: np.ndarray, length: float) -> tuple[list[slice], float]:
    """Cover the usable steps evenly with pieces that each hold `length` of them.

    Also return the variance of the pieces' mean over that of one. They overlap where they must.
    """
    count = int(np.ceil(len(usable) / length - LEFT_OVER))
    if count <= 1:
        return [slice(None)], 1
    length = int(length)
    firsts = np.linspace(0, len(usable) - length, count).round().astype(int)
    shared = (length - np.abs(firsts - firsts[:, None])).clip(0) / length
    # A step needs the two before it.
    return [slice(usable[k] - 2, usable[k + length - 1] + 1) for k in firsts], shared.mean()


def _mean(pieces: Sequence[Columns], overlap: float) -> Columns:
    """Average each estimate over the pieces that have it, all alike."""
    means: Columns = {}
    for name in (x.removesuffix(PARTS[1]) for x in pieces[0] if x.endswith(PARTS[1])):
        parts = np.array([[piece[name + part] for piece in pieces] for part in PARTS])
        known = ~np.isnan(parts[0])
        count = np.where(known.any(axis=0), known.sum(axis=0), np.nan)
        value, variance, freedom, weight = parts.sum(axis=1, where=known) / count
        independent = np.maximum(count / len(pieces) / overlap, 1)
        found = value, variance / independent, freedom * independent, weight * independent
        means |= {name + part: x for part, x in zip(PARTS, found, strict=True)}
    return means


def _steady(steps: Steps) -> Steps:
    """Leave out each animal's responses beside its rests."""
    rests = np.isnan(steps.heading[..., 0]) & ~np.isnan(steps.speed)
    near = np.zeros_like(rests)
    for apart in range(BESIDE_A_REST + 1):
        near |= earlier(rests, apart) | earlier(rests[::-1], apart)[::-1]
    arrays = {name: np.where(near, np.nan, getattr(steps, name)) for name in RESPONSES}
    return _with(steps, arrays)


def _within(steps: Steps, times: np.ndarray, spans: Spans) -> np.ndarray:
    """Say which steps have their responses within a span."""
    first = np.arange(len(steps.speed)) * steps.stride
    last = np.minimum(first + 3 * steps.stride, len(times)) - 1
    return times[last] < end_around(from_spans(spans), times[first])


def _with_breaks(kept: np.ndarray) -> np.ndarray:
    return np.flatnonzero(kept | np.append(True, kept[:-1]))


def _only(steps: Steps, kept: np.ndarray) -> Steps:
    """Keep some steps, with an empty step at each break."""
    rows = _with_breaks(kept)
    arrays = {name: getattr(steps, name)[rows] for name in ARRAYS}
    for values in arrays.values():
        values[~kept[rows]] = np.nan
    return _with(steps, arrays)


def _with(steps: Steps, arrays: dict[str, Any]) -> Steps:
    for values in arrays.values():
        values.flags.writeable = False
    return replace(steps, **arrays)
