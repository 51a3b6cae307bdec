"""How a group moves as a whole: its polarisation, spread, spacing and speed."""

from dataclasses import dataclass

import numpy as np

from wholeads.tracks.kinematics import Motion
from wholeads.tracks.order.blocks import BLOCKS
from wholeads.tracks.order.memory import errors_by_memory, margin_of

MEASURES = ("polarisation", "spread", "nearest_neighbour", "speed")
# Evenly spaced frames are measured: at most so many, or as many as hold so many pairs.
MOST_FRAMES, MOST_PAIRS, FEWEST_FRAMES, PAIRS_AT_ONCE = 4_000, 4_000_000, 4 * BLOCKS, 2**17
# No margin is wider than this many mean deviations of a block.
WIDEST = 20
# Seconds in a row of the timeline: the first that gives no more than this many rows.
WINDOWS, MOST_WINDOWS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400), 300


@dataclass(frozen=True, eq=False, repr=False)
class GroupMotion:
    """One trial's `means` with their intervals, its `timeline`, and each animal's `own_speed`."""

    trial: str
    means: dict[str, float]
    timeline: dict[str, np.ndarray]
    own_speed: dict[str, float]


def group_motion(motion: Motion) -> GroupMotion:
    """Measure the frames in which two animals or more are seen."""
    animals = len(motion.animals)
    shared = np.flatnonzero(np.isfinite(motion.speed) @ np.ones(animals, np.float32) > 1)
    most = int(np.clip(MOST_PAIRS // animals**2, FEWEST_FRAMES, MOST_FRAMES))
    frames = shared[np.linspace(0, len(shared) - 1, min(most, len(shared))).round().astype(int)]
    values, speed = _in_each_frame(motion, frames), motion.speed[frames]
    known = ~np.isnan(values)
    block = np.arange(len(frames)) * BLOCKS // max(len(frames), 1)
    sums, counts = (_sums(x, block, BLOCKS) for x in (np.nan_to_num(values), known))
    mean = _ratio(sums.sum(axis=1), counts.sum(axis=1))
    moves = np.nan_to_num((sums - mean[:, None] * counts) / counts.sum(axis=1)[:, None].clip(1))
    reach = [_margin(*each) for each in zip(moves, counts, strict=True)]
    means = {
        name + end: float(np.clip(mean[k] + side * reach[k], 0, np.inf if k else 1))
        for k, name in enumerate(MEASURES)
        for end, side in (("_low", -1), ("_high", 1))
    }
    own = _ratio(np.nansum(speed, axis=0), np.isfinite(speed).sum(axis=0))
    return GroupMotion(
        motion.trial,
        dict(zip(MEASURES, mean.tolist(), strict=True)) | means,
        _timeline(values, motion.times[frames], len(shared) / motion.fps),
        dict(zip(motion.animals, own.tolist(), strict=True)),
    )


def _margin(moves: np.ndarray, counts: np.ndarray) -> float:
    """Return the 95% margin of a mean from how far each block moves it, if most have data."""
    size = np.abs(moves).sum() * WIDEST
    if 2 * np.count_nonzero(counts) < BLOCKS or not size:
        return np.nan
    return size * margin_of(*errors_by_memory(moves[None] / size, np.ones(1), 1)).item()


def _in_each_frame(motion: Motion, frames: np.ndarray) -> np.ndarray:
    """Return (measure, frame). Polarisation needs two animals that move."""

    def mean(values: np.ndarray, fewest: int = 1) -> np.ndarray:
        known = np.isfinite(values)
        count = known.sum(axis=1)
        return _ratio(np.where(known, values, 0).sum(axis=1), count * (count >= fewest))

    place, heading = (x[frames].view(complex)[..., 0] for x in (motion.position, motion.heading))
    nearest, others = np.empty(place.shape), np.diag(np.full(place.shape[1], np.inf))
    step = max(PAIRS_AT_ONCE // others.size, 1)
    for first in range(0, len(place), step):
        part = place[first : first + step]
        apart = part[:, :, None] - part[:, None]
        nearest[first : first + step] = np.fmin.reduce(apart.real**2 + apart.imag**2 + others, 2)
    spread = mean(np.abs(place - mean(place)[:, None]))
    return np.array(
        [np.abs(mean(heading, 2)), spread, mean(nearest**0.5), mean(motion.speed[frames])]
    )


def _timeline(values: np.ndarray, times: np.ndarray, seconds: float) -> dict[str, np.ndarray]:
    spacing = np.median(np.diff(times)) if len(times) > 1 else 0
    width = next((w for w in WINDOWS if w >= max(seconds / MOST_WINDOWS, spacing)), WINDOWS[-1])
    starts, window = np.unique((times + 1e-6) // width * width, return_inverse=True)
    means = _ratio(*(_sums(x, window, len(starts)) for x in (np.nan_to_num(values), values >= 0)))
    return {"start": starts, "end": starts + width} | dict(zip(MEASURES, means, strict=True))


def _sums(values: np.ndarray, part: np.ndarray, parts: int) -> np.ndarray:
    return np.array([np.bincount(part, row, parts) for row in values])


def _ratio(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return sums * (1 / np.where(counts > 0, counts, np.nan))
