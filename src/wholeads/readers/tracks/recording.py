"""What every tracker's file is turned into, and the options that are then applied."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from wholeads.errors import InputError, require_choice, require_positive
from wholeads.readers import limits
from wholeads.readers.log import Log
from wholeads.readers.tables.times import TimeOptions
from wholeads.readers.traits import Record
from wholeads.tracks.data import FASTEST, Arena

# "numbers" are in a column of times that states no unit, and "clock" is a time of day.
Ticks = Literal["frames", "numbers", "seconds", "clock", "dated"]


@dataclass(frozen=True)
class Options:
    """`chosen` is --columns. The others take the place of what a file says."""

    log: Log
    times: TimeOptions
    chosen: Mapping[str, str]
    fps: float | None
    scale: float | None
    unit: str | None
    keypoint: str | None
    y_axis: str | None
    body_length: float | None
    arena: Arena | None

    def __post_init__(self) -> None:
        require_positive("--fps", self.fps, 1e-9, FASTEST)
        require_positive("--scale", self.scale, 1e-9, 1e9)
        require_positive("--body-length", self.body_length, 1e-9, 1e9)
        require_choice("--y-axis", self.y_axis or "up", ("up", "down"))


@dataclass
class Track:
    """One animal's rows: `xy` is (row, 2) with NaN where it was not seen, at rising `ticks`."""

    animal: str
    ticks: np.ndarray
    xy: np.ndarray
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def seen(self) -> np.ndarray:
        return np.isfinite(self.xy[:, 0]) & np.isfinite(self.xy[:, 1])

    def drop(self, reason: str, rows: np.ndarray) -> None:
        if rows.any():
            self.left_out[reason] += int(rows.sum())
            self.ticks, self.xy = self.ticks[~rows], self.xy[~rows]

    def __post_init__(self) -> None:
        self.drop("no_time", ~np.isfinite(self.ticks))
        if (np.diff(self.ticks) < 0).any():
            order = np.argsort(self.ticks, kind="stable")
            self.ticks, self.xy = self.ticks[order], self.xy[order]


@dataclass
class Recording:
    """Tracks in the file's own coordinates, and what the file says about them.

    `trial` is empty unless the file names it. `scale` turns coordinates into `unit`, and `pixel` is
    one pixel in coordinates, if known. `body_length` and `arena` are in coordinates. `slots` is
    true when the tracker numbers the animals itself. `nameless` means one animal that the file does
    not name. `video` is the file's path without its stage.
    """

    where: str
    format: str
    tracks: list[Track]
    ticks: Ticks = "frames"
    trial: str = ""
    video: str = ""
    fps: float | None = None
    fps_origin: str = "the file"
    y_down: bool = True
    geographic: bool = False
    unit: str = "px"
    scale: float | None = None
    pixel: float | None = 1.0
    body_length: float | None = None
    arena: Arena | None = None
    slots: bool = False
    nameless: bool = False
    has_keypoints: bool = False
    traits: list[Record] = field(default_factory=list)

    @property
    def has_fixes(self) -> bool:
        """Loggers keep their own clocks, where a video has one for all animals."""
        return self.geographic or self.ticks in ("dated", "clock")


def dense_tracks(
    where: str, positions: np.ndarray, animals: Sequence[str] = (), ticks: np.ndarray | None = None
) -> list[Track]:
    """Tracks from positions of shape (frame, animal, 2). Animals are numbered from 1 by default."""
    if positions.ndim != 3 or positions.shape[2] != 2 or positions.dtype.kind not in "fiu":
        raise InputError(
            f"{where} holds an array of shape {positions.shape} and type {positions.dtype}. "
            "Expected numbers of shape (frames, animals, 2)."
        )
    count = positions.shape[1]
    if count > limits.ANIMALS_IN_TRIAL or (count > 100 and count > 10 * len(positions)):
        raise InputError(
            f"{where} holds {len(positions):,} frames of {count:,} animals. The axes must be "
            f"(frames, animals, 2), with at most {limits.ANIMALS_IN_TRIAL:,} animals."
        )
    if len(animals) != count:
        animals = [str(number + 1) for number in range(count)]
    ticks = np.arange(len(positions), dtype=float) if ticks is None else ticks
    return [Track(name, ticks, positions[:, i].copy("F")) for i, name in enumerate(animals)]


def groups(codes: np.ndarray) -> list[np.ndarray]:
    """The rows of each value, in order."""
    codes = codes.astype(np.int16) if np.abs(codes).max(initial=0) < 2**15 else codes
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(order) else []


def positive(value: Any) -> float | None:
    """A file's figure, unless it is absent or a placeholder such as -1."""
    try:
        number = float(np.asarray(value, float).ravel()[0])
    except (TypeError, ValueError, IndexError):
        return None
    return number if np.isfinite(number) and number > 0 else None


def frame_rate(frames: np.ndarray, seconds: np.ndarray) -> float | None:
    """Frames a second, from the whole span, since single times are often rounded."""
    known = np.isfinite(frames) & np.isfinite(seconds)
    frames, first = np.unique(frames[known], return_index=True)
    seconds = seconds[known][first]
    if len(frames) < 2 or seconds[-1] <= seconds[0]:
        return None
    # Long strides are precise, and their median ignores a stray time.
    stride = max(len(frames) * 2 // 3, 1)
    step = np.median((seconds[stride:] - seconds[:-stride]) / (frames[stride:] - frames[:-stride]))
    return usual_rate(1 / step, frames[stride] - frames[0]) if step > 0 else None


def usual_rate(rate: float, frames: float) -> float:
    """The nearest usual rate, if it is within what rounded times can tell over so many frames."""
    usual = round(rate) if rate >= 1 else 1 / round(1 / rate)
    error = abs(usual / rate - 1)
    close = error < 1e-6 or (error < 0.01 and error * frames < min(0.2, 1e-3 * rate))
    return float(usual if close else f"{rate:.9g}")
