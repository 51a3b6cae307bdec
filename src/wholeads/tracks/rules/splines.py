"""The splines that the rule's functions are made of, summed over neighbours."""

import numpy as np

from wholeads.kernels import inlined, kernel

# Each function is a quadratic spline of v / (v + scale), so that no distance or speed is left out.
SPLINES = 12
# The cues of the neighbours: the step and animal of each, its place and heading, and both speeds.
Cues = tuple[np.ndarray, ...]


@inlined
def _pieces(value: float, scale: float) -> tuple[int, float, float, float]:
    """Return the first of the three splines that are above zero, and their heights."""
    along = (SPLINES - 2) * value / (value + scale)
    piece = min(int(along), SPLINES - 3)
    low, high = (1 + piece - along) ** 2 / 2, (along - piece) ** 2 / 2
    return piece, low, 1 - low - high, high


@inlined
def _cue(cues: Cues, focal: int, k: int) -> tuple[float, float, float, float, float]:
    """Return a neighbour's distance, and what the functions of turning and of speed multiply."""
    step, x, y = np.uint64(cues[0][k]), cues[2][k], cues[3][k]
    distance = np.sqrt(x * x + y * y) + 1e-300
    faster = cues[6][step, np.uint64(cues[1][k])] - cues[5][step, np.uint64(focal)]
    return distance, y / distance, cues[4][k, 2], x / distance, faster


@inlined
def _add(out: np.ndarray, row: int, first: int, pieces: tuple, factor: float) -> None:
    piece, low, middle, high = pieces
    out[np.uint64(row), np.uint64(first + piece)] += factor * low
    out[np.uint64(row), np.uint64(first + piece + 1)] += factor * middle
    out[np.uint64(row), np.uint64(first + piece + 2)] += factor * high


@inlined
def _value(rules: np.ndarray, stretch: int, function: int, pieces: tuple) -> float:
    piece, low, middle, high = pieces
    return (
        low * rules[np.uint64(stretch), function, np.uint64(piece)]
        + middle * rules[np.uint64(stretch), function, np.uint64(piece + 1)]
        + high * rules[np.uint64(stretch), function, np.uint64(piece + 2)]
    )


@kernel
def add_splines(
    values: np.ndarray, scale: float, factor: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Add each value's splines, times its factor, to its row from the column `first` on."""
    for k in range(len(values)):
        if values[k] >= 0:
            _add(out, k, first, _pieces(values[k], scale), factor[k])


@kernel
def add_cues(
    cues: Cues, focal: int, scale: float, turning: np.ndarray, speeding: np.ndarray
) -> None:
    """Add the neighbours to each response's table. That of speeding may be empty."""
    for k, step in enumerate(cues[0]):
        distance, left, across, ahead, faster = _cue(cues, focal, k)
        pieces = _pieces(distance, scale)
        _add(turning, step, 0, pieces, left)
        _add(turning, step, SPLINES, pieces, across)
        if len(speeding):
            _add(speeding, step, 0, pieces, ahead)
            _add(speeding, step, SPLINES, pieces, faster)


@kernel
def apply_rules(
    cues: Cues,
    focal: int,
    scale: float,
    rules: np.ndarray,
    stretch: np.ndarray,
    by_animal: np.ndarray,
    by_function: np.ndarray,
) -> None:
    """Fill in what the four functions of (stretch, function, spline) call for."""
    for k in range(len(cues[0])):
        distance, left, across, ahead, faster = _cue(cues, focal, k)
        step, other = np.uint64(cues[0][k]), np.uint64(cues[1][k])
        part, pieces = stretch[step], _pieces(distance, scale)
        left *= _value(rules, part, 0, pieces)
        across *= _value(rules, part, 1, pieces)
        ahead *= _value(rules, part, 2, pieces)
        faster *= _value(rules, part, 3, pieces)
        by_animal[0, other, step], by_animal[1, other, step] = left + across, ahead + faster
        by_function[0, step] += left
        by_function[1, step] += across
        by_function[2, step] += ahead
        by_function[3, step] += faster
