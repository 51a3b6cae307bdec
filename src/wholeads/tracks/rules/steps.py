"""Tracks as steps: positions averaged over runs of frames, long enough to rise above noise.

Smoothing would mix a turn into the heading that is to explain it. Runs share no frame.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from wholeads.tracks.data import Trial, in_company
from wholeads.tracks.kinematics import Motion, kinematics

# Seconds. Shorter steps resolve the strokes of fins and legs, and a tracker's own smoothing.
SHORTEST_STEP = 0.1
# The lengths tried, as multiples of the shortest.
LENGTHS = (1, 1.4, 2, 3, 4, 6, 8)
# Averaging alone gives successive turns a correlation of about twice the first. Below it they undo
# each other. That is noise if the next longer step raises their correlation by the second.
LASTING, RELIEF = 0.2, 0.1
# Noise is judged on about this many steps of all the animals, and on this many of each at least.
STEPS_JUDGED, STEPS_OF_EACH = 4_000, 100
# A gap is bridged unless the animal crossed it faster than it made this share of its moves.
FAST = 0.95


@dataclass(frozen=True, eq=False, repr=False)
class Steps(Motion):
    """The motion from step to step, with each position halfway along its `stride` frames."""

    stride: int = 1

    @cached_property
    def present(self) -> Motion:
        """The animals half a frame further on, since a frame's turn is made at its end."""
        position = self.position + self.velocity / (2 * self.stride * self.fps)
        position.flags.writeable = False
        return replace(self, position=position)

    @cached_property
    def perceived(self) -> Motion:
        """The animals as a neighbour can know them: carried forward from the step before.

        A close follower's present step tells where its leader truly is, better than the leader's
        own noisy track does, and so would seem to steer it.
        """
        fields = {"position": self.position + self.velocity / self.fps, "heading": self.heading}
        earlier: dict[str, Any] = {}
        for name, values in {**fields, "speed": self.speed}.items():
            earlier[name] = np.concatenate([values[:1] * np.nan, values[:-1]])
            earlier[name].flags.writeable = False
        return replace(self, **earlier)


def places(positions: np.ndarray) -> np.ndarray:
    """View (frame, animal, 2) coordinates as (frame, animal) complex numbers."""
    return positions.view(complex)[..., 0]


def step_duration(trials: Iterable[Trial]) -> float:
    """Return the seconds in a step: the fewest that leave noise below real turns in most trials.

    All trials get the same step, or the better tracked would seem to have sharper rules.
    """
    return float(np.quantile([_stride(t) / t.fps for t in trials], 0.8, method="higher"))


def in_steps(trial: Trial, duration: float, min_speed: float = 0.0) -> Steps:
    """Return a trial's steps of about `duration` seconds.

    `min_speed` is the speed of a resting animal's jitter from frame to frame.
    """
    stride = frames_in(duration, trial)
    means = _means(places(trial.positions), stride)[..., None].view(float)
    stepped = replace(trial, positions=means, fps=trial.fps / stride, skips=())
    motion = kinematics(stepped, smooth=False, min_speed=min_speed / stride)
    halfway = motion.position + motion.velocity / (2 * motion.fps)
    halfway.flags.writeable = False
    return Steps(**vars(motion) | {"position": halfway}, stride=stride)


def steps_within(trial: Trial, duration: float, frames: slice) -> slice:
    """Return the steps that start in a run of frames."""
    first, last, _ = frames.indices(len(trial.positions))
    return slice(-(-first // (stride := frames_in(duration, trial))), last // stride)


def frames_in(duration: float, trial: Trial) -> int:
    """Return the frames in a step of about so many seconds."""
    return max(round(duration * trial.fps), 1)


def _means(points: np.ndarray, stride: int) -> np.ndarray:
    """Average each run. One that lacks frames is moved to its middle, at the pace it came with."""
    runs = points[: len(points) // stride * stride].reshape(-1, stride, points.shape[1])
    seen = np.isfinite(runs)
    if seen.all():
        return runs.mean(axis=1)
    count = np.where(seen.any(axis=1), seen.sum(axis=1), np.nan)
    mean = runs.sum(axis=1, where=seen) * (1 / count)
    late = np.einsum("rfa,f->ra", seen, np.arange(stride) - (stride - 1) / 2) / count / stride
    pace = np.diff(mean, axis=0, prepend=np.nan) * (1 / (1 + np.diff(late, axis=0, prepend=0)))
    mean = np.where(late == 0, mean, mean - late * pace)
    for animal in np.flatnonzero(~seen.all(axis=(0, 1))):
        mean[_breaks(runs[:, :, animal].ravel()) // stride, animal] = np.nan
    return mean


def _breaks(track: np.ndarray) -> np.ndarray:
    """Return the first frame of each gap that hides a jump, or an exchange of names."""
    seen = np.flatnonzero(np.isfinite(track))
    frames = np.diff(seen)
    pace = np.abs(np.diff(track[seen])) / frames
    fastest = np.quantile(pace[frames == 1], FAST) if (frames == 1).any() else np.inf
    return seen[:-1][(frames > 1) & (pace > fastest)] + 1


def _stride(trial: Trial) -> int:
    """Lengthen the step while noise rules its turns, or halve it if animals correct them sooner."""
    frames, shortest = np.flatnonzero(in_company(trial)), max(SHORTEST_STEP * trial.fps, 1)
    steps = max(STEPS_JUDGED // len(trial.animals), STEPS_OF_EACH)

    def turns(stride: int) -> tuple[float, float, float]:
        middle = frames[max(len(frames) - steps * stride, 0) // 2 :][: steps * stride]
        return _successive_turns(_means(places(trial.positions)[middle], stride))

    stride, *others = dict.fromkeys(int(length * shortest + 0.6) for length in LENGTHS)
    agreement, error, variance = turns(stride)
    for longer in others:
        if agreement >= LASTING * variance:
            break
        then = turns(longer)
        if then[0] < agreement + RELIEF * variance:
            half = -(-stride // 2)
            return half if longer == others[0] and turns(half)[2] < variance else stride
        if agreement >= -error:
            break
        stride, (agreement, error, variance) = longer, then
    return stride


def _successive_turns(points: np.ndarray) -> tuple[float, float, float]:
    """Return the covariance of successive turns, its error, and their variance.

    An error in one position makes a turn and undoes it in the next. Fast steps count more.
    """
    step = np.diff(points, axis=0)
    turn = step[1:] * step[:-1].conj()
    both = turn[1:] * turn[:-1]
    known = np.abs(both) > 0
    if known.sum() < STEPS_OF_EACH:
        return 0.0, 0.0, 0.0
    weight, sine = np.sqrt(np.abs(both[known])), np.sin(np.angle(turn))
    weight = np.minimum(weight, np.quantile(weight, 0.98))
    weight /= weight.sum()
    agreement = (sine[1:] * sine[:-1])[known] * weight
    return agreement.sum(), np.sqrt(agreement @ agreement), sine[1:][known] ** 2 @ weight
