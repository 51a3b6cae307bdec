"""From positions to speeds, headings and their changes (Schaerf et al. 2021, S1.1)."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wholeads.kernels import kernel
from wholeads.tracks.data import Reversal, Skips, Trial, frames_at, size_in_words, spaced, spread

SPAN = 5
# Row k gives the value at frame k of the parabola fitted to five frames (Savitzky-Golay).
_POWERS = np.vander(np.arange(SPAN) - SPAN // 2, 3)
SMOOTHER = _POWERS @ np.linalg.pinv(_POWERS)
# A step this small beside the largest coordinate, or a sine this small, is rounding.
STILL, PARALLEL = 1e-13, 1e-9
ARRAYS = ("position", "velocity", "heading", "speed", "speed_change", "turn_rate")


@dataclass(frozen=True, eq=False, repr=False)
class Motion:
    """The movement of one trial's animals, in read-only arrays indexed by frame and animal.

    A value is NaN where a frame that it needs is missing. An animal that is not moving has a
    speed, but no heading and no turn rate.

    Attributes
    ----------
    trial, animals, fps, start, reversals, skips
        As in the `Trial`, whose name is `trial`.
    position, velocity, heading : ndarray
        With a last axis of x and y. Velocity is in the unit of the tracks a second, and a heading
        is a unit vector.
    speed, speed_change : ndarray
        In that unit a second, and a second squared.
    turn_rate : ndarray
        In radians a second, positive anticlockwise.

    Examples
    --------
    >>> import numpy as np
    >>> from wholeads.tracks import Trial, kinematics
    >>> motion = kinematics(Trial("day 1", ("Anna", "Bob"), np.zeros((1500, 2, 2)), fps=25))
    >>> motion.frames(slice(100, 200))
    <Motion day 1: 2 animals, 100 frames at 25 a second>
    """

    trial: str
    animals: tuple[str, ...]
    fps: float
    start: float
    position: np.ndarray
    velocity: np.ndarray
    heading: np.ndarray
    speed: np.ndarray
    speed_change: np.ndarray
    turn_rate: np.ndarray
    reversals: tuple[Reversal, ...] = ()
    skips: Skips = ()

    @property
    def times(self) -> np.ndarray:
        """The time of each frame, in seconds."""
        return self.start + frames_at(np.arange(len(self.position)), self.skips) / self.fps

    def __repr__(self) -> str:
        return f"<Motion {self.trial}: {size_in_words(self.position, self.fps)}>"

    def frames(self, which: slice) -> Self:
        """Return a view of a run of frames."""
        first = which.indices(len(self.position))[0]
        arrays = {name: getattr(self, name)[which] for name in ARRAYS}
        start = self.start + float(frames_at(first, self.skips)) / self.fps
        skips = tuple((row - first, frames) for row, frames in self.skips if row > first)
        return replace(self, start=start, skips=skips, **arrays)


def kinematics(trial: Trial, *, smooth: bool = True, min_speed: float = 0.0) -> Motion:
    """Smooth each unbroken run of positions and take forward differences (equations 1-7).

    Parameters
    ----------
    trial : Trial
    smooth : bool
        Whether to fit a parabola to every five frames. Shorter runs are never smoothed.
    min_speed : float
        An animal at or below this speed, in the unit of the tracks a second, is not moving.

    Returns
    -------
    Motion
        In which an exact reversal is a turn of +pi.

    Examples
    --------
    >>> import numpy as np
    >>> from wholeads.tracks import Trial
    >>> walk = np.arange(10)[:, None, None] * np.array([[3.0, 4.0]])
    >>> kinematics(Trial("walk", ("Anna",), walk, fps=2)).speed[:3, 0].round(6)
    array([10., 10., 10.])
    """
    position, velocity, heading = (np.full(trial.positions.shape, np.nan) for _ in range(3))
    speed, change, turn = (np.full(trial.positions.shape[:2], np.nan) for _ in range(3))
    extent = _smooth(trial.positions, SMOOTHER, SPAN if smooth else len(position) + 1, position)
    slowest = max(float(min_speed), STILL * extent * trial.fps)
    _differentiate(position, float(trial.fps), slowest, velocity, heading, speed, change, turn)
    arrays = (position, velocity, heading, speed, change, turn)
    for array in arrays:
        array.flags.writeable = False
    clock = trial.fps, trial.start
    return Motion(trial.name, trial.animals, *clock, *arrays, trial.reversals, trial.skips)


def for_lags(motion: Motion, lags: int) -> tuple[Motion, np.ndarray]:
    """Put back enough of the skipped frames that no lag reaches across them.

    Also returns the new place of each frame, and of the end.
    """
    rows, skips = spaced(len(motion.position) + 1, motion.skips, lags)
    if rows[-1] == len(motion.position):
        return motion, rows
    arrays: dict[str, Any] = {name: spread(getattr(motion, name), rows[:-1]) for name in ARRAYS}
    for array in arrays.values():
        array.flags.writeable = False
    return replace(motion, skips=skips, **arrays), rows


@kernel
def _smooth(raw: np.ndarray, smoother: np.ndarray, shortest: int, out: np.ndarray) -> float:
    """Smooth the runs of at least `shortest` frames, and return the largest coordinate."""
    frames, animals, _ = raw.shape
    run = np.zeros(animals, np.int64)
    extent = 0.0
    for t in range(frames):
        for i in range(animals):
            size = abs(raw[t, i, 0]) + abs(raw[t, i, 1])
            if not size < np.inf:
                run[i] = 0
                continue
            extent = max(extent, size)
            run[i] += 1
            out[t, i, 0], out[t, i, 1] = raw[t, i, 0], raw[t, i, 1]
            if run[i] < shortest:
                continue
            # The newest frames are treated as the run's end until later ones overwrite them.
            first = t - SPAN + 1
            for row in range(0 if run[i] == SPAN else SPAN // 2, SPAN):
                for axis in range(2):
                    own, shift = raw[first + row, i, axis], 0.0
                    for k in range(SPAN):
                        shift += smoother[row, k] * (raw[first + k, i, axis] - own)
                    out[first + row, i, axis] = own + shift
    return extent


@kernel
def _differentiate(
    position: np.ndarray,
    fps: float,
    slowest: float,
    velocity: np.ndarray,
    heading: np.ndarray,
    speed: np.ndarray,
    speed_change: np.ndarray,
    turn_rate: np.ndarray,
) -> None:
    for t in range(len(position) - 1):
        for i in range(position.shape[1]):
            u = (position[t + 1, i, 0] - position[t, i, 0]) * fps
            v = (position[t + 1, i, 1] - position[t, i, 1]) * fps
            s = math.sqrt(u * u + v * v)
            velocity[t, i, 0], velocity[t, i, 1], speed[t, i] = u, v, s
            if s > slowest:
                heading[t, i, 0], heading[t, i, 1] = u / s, v / s
            if t:
                speed_change[t - 1, i] = (s - speed[t - 1, i]) * fps
                a, b = heading[t - 1, i, 0], heading[t - 1, i, 1]
                cross = a * heading[t, i, 1] - b * heading[t, i, 0]
                dot = a * heading[t, i, 0] + b * heading[t, i, 1]
                reverses = dot < 0 and abs(cross) < PARALLEL
                turn_rate[t - 1, i] = (math.pi if reverses else math.atan2(cross, dot)) * fps
