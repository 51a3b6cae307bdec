"""Putting the animals of a recording on one clock of evenly spaced frames."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.readers.log import Log
from wholeads.readers.recording import Recording, Track, usual_rate

# Fixes further apart than this many of the animal's usual intervals have a gap between them.
GAP = 1.5
# The usual interval counts for at most this many frames.
SLOWEST = 10


@dataclass(frozen=True)
class Clocked:
    """`positions` is (frame, track, 2), and `left_out` counts rows by reason for each track."""

    positions: np.ndarray
    fps: float
    fps_origin: str
    start: float
    left_out: list[Counter[str]]


def on_one_clock(recording: Recording, fps: float | None, log: Log) -> Clocked:
    left_out = [Counter(track.left_out) for track in recording.tracks]
    tracks = [_in_order(t, recording, n) for t, n in zip(recording.tracks, left_out, strict=True)]
    distinct = list({id(track.ticks): track.ticks for track in tracks}.values())
    step = _typical_step(distinct)
    if step is None:
        raise InputError(f"{recording.where} is too short: no animal has two positions.")
    ticks = _union(distinct)
    unit = _tick_unit(recording, ticks, step, fps, log)
    if unit is None:
        rate = fps or recording.fps
        if rate is None:
            raise InputError(
                f"{recording.where} states no frame rate. Pass the video's with --fps."
            )
        _require_dense(recording, ticks, 1, tracks, bounded_only=True)
        stride = int(np.gcd.reduce((ticks - ticks[0]).astype(np.int64)))
        if stride > 1:
            log.note(f"There is a row for one frame in {stride} in {{}}.", recording.where)
        _require_dense(recording, ticks, stride, tracks)
        positions = _placed(tracks, ticks, ((ticks - ticks[0]) // stride).astype(np.intp))
        origin = "--fps" if fps else recording.fps_origin
        return Clocked(positions, rate / stride, origin, ticks[0] / rate, left_out)

    chosen = fps if recording.has_fixes else None
    step = 1 / (chosen * unit) if chosen else step
    _require_dense(recording, ticks, step, tracks)
    frames = None if chosen and np.diff(ticks).min() < 0.9 * step else _shared_frames(ticks, step)
    if frames is not None:
        positions = _placed(tracks, ticks, frames)
        rate = chosen or usual_rate(frames[-1] / (ticks[-1] - ticks[0]) / unit, frames[-1])
    else:
        rate = chosen or usual_rate(1 / (step * unit), 20)
        clock = ticks[0] + np.arange(int((ticks[-1] - ticks[0]) * rate * unit + 1.001)) / (
            rate * unit
        )
        positions = np.full((len(clock), len(tracks), 2), np.nan)
        for index, track in enumerate(tracks):
            left_out[index]["off_clock"] += _interpolate(
                track, clock, 1 / (rate * unit), positions[:, index]
            )
        log.note(
            "The times in {} are not on one even clock, so positions were interpolated onto one, "
            "between neighbouring fixes and never across a gap.",
            recording.where,
        )
    if fps and not chosen:
        return Clocked(positions, fps, "--fps", ticks[0] * unit * rate / fps, left_out)
    return Clocked(
        positions, rate, "--fps" if chosen else "the file's times", ticks[0] * unit, left_out
    )


def _in_order(track: Track, recording: Recording, left_out: Counter[str]) -> Track:
    """Sort by time, count the rows without a position, and deal with repeats."""
    ticks, xy = track.ticks, track.xy
    seen = np.isfinite(xy[:, 0]) & np.isfinite(xy[:, 1])
    if not np.isfinite(ticks).all():
        timed = np.isfinite(ticks)
        left_out["no_time"] += int((~timed).sum())
        ticks, xy, seen = ticks[timed], xy[timed], seen[timed]
    left_out["no_position"] += int((~seen).sum())
    if (np.diff(ticks) > 0).all() and (seen.all() or not recording.has_fixes):
        return Track(track.animal, ticks, xy)
    order = np.flatnonzero(seen)[np.argsort(ticks[seen], kind="stable")]
    first = np.diff(ticks[order], prepend=-np.inf) > 0
    repeats = ticks[order[~first]]
    several_animals = recording.nameless and len(repeats) > len(order) / 3
    if len(repeats) and (several_animals or not recording.has_fixes):
        what = "frame" if recording.ticks == "frames" else "time"
        trial = f" of trial {recording.trial}" if recording.trial else ""
        role = "animal" if recording.nameless else "trial"
        raise InputError(
            f"{recording.where}: animal {track.animal}{trial} has {what} {repeats[0]:.15g} more "
            f"than once. Delete the repeat or, if the file holds several {role}s, name their "
            f"column with --columns {role}=NAME."
        )
    left_out["duplicate"] += len(repeats)
    return Track(track.animal, ticks[order[first]], xy[order[first]])


def _union(clocks: list[np.ndarray]) -> np.ndarray:
    others = [ticks for ticks in clocks[1:] if not np.array_equal(ticks, clocks[0])]
    return np.unique(np.concatenate([clocks[0], *others])) if others else clocks[0]


def _typical_step(clocks: list[np.ndarray]) -> float | None:
    """The interval between rows. Rounded times give 0.03 and 0.04 for 1/30, so take a mean."""
    steps = []
    for intervals in (np.diff(ticks) for ticks in clocks if len(ticks) > 1):
        middle = np.quantile(intervals, 0.5, method="lower")
        steps.append(intervals[(intervals > 0.55 * middle) & (intervals < 1.55 * middle)].mean())
    return float(np.quantile(steps, 0.5, method="lower")) if steps else None


def _tick_unit(
    recording: Recording, ticks: np.ndarray, step: float, fps: float | None, log: Log
) -> float | None:
    """Seconds in one tick, or None if the ticks count frames."""
    if recording.ticks != "numbers":
        return None if recording.ticks == "frames" else 1.0
    where, whole = recording.where, not (ticks % 1).any()
    if fps and step > 2 and abs(step * fps / 1000 - 1) < 0.05:
        log.note("The times in {} were read as milliseconds, which fits --fps.", where)
        return 1e-3
    if fps and abs(step * fps - 1) < 0.05:
        return 1.0
    if whole and fps:
        log.note("The times in {} are whole numbers, and were read as frames.", where)
        return None
    if whole or (step > 4 and not recording.geographic):
        if whole and recording.geographic:
            log.note("The times in {} state no unit, and were read as seconds.", where)
            return 1.0
        raise InputError(
            f"{where} states no frame rate, and its times ({ticks[0]:g}, {ticks[1]:g} ...) state no "
            "unit. If they count frames, pass --fps. Otherwise pass --time-format seconds, or "
            "milliseconds."
        )
    return 1.0


def _require_dense(
    recording: Recording,
    ticks: np.ndarray,
    step: float,
    tracks: list[Track],
    bounded_only: bool = False,
) -> None:
    """Refuse a span that a stray value has stretched, before any memory is set aside for it."""
    size = ((ticks[-1] - ticks[0]) / step + 1) * len(tracks)
    rows = sum(len(track.ticks) for track in tracks)
    if size <= (
        2.0**53
        if bounded_only
        else min(max(limits.SMALL_TRIAL, limits.EMPTIEST * rows), limits.POSITIONS_IN_TRIAL)
    ):
        return
    widest = int(np.argmax(np.diff(ticks)))
    ends = ticks[widest : widest + 2]
    before, after = (
        ends.astype("datetime64[s]") if recording.ticks == "dated" else [f"{t:.0f}" for t in ends]
    )
    raise InputError(
        f"{recording.where} would need {size:,.0f} positions for {rows:,} rows of {len(tracks)} "
        f"animals, which is past the limit. Its longest gap is from {before} to {after}. Delete a "
        "stray row there, or split the recording with a `trial` column."
    )


def _shared_frames(ticks: np.ndarray, step: float) -> np.ndarray | None:
    """Each tick's frame, or None unless all animals keep to one even clock."""
    strides = np.rint(np.diff(ticks) / step)
    if strides.min() < 1:
        return None
    frames = np.concatenate([[0], np.cumsum(strides)])
    drift = ticks - ticks[0] - frames * (ticks[-1] - ticks[0]) / frames[-1]
    return frames.astype(np.intp) if np.ptp(drift) < 0.45 * step else None


def _placed(tracks: list[Track], ticks: np.ndarray, frames: np.ndarray) -> np.ndarray:
    positions = np.full((frames[-1] + 1, len(tracks), 2), np.nan)
    for index, track in enumerate(tracks):
        if len(track.ticks) == len(positions):
            positions[:, index] = track.xy
        else:
            positions[frames[np.searchsorted(ticks, track.ticks)], index] = track.xy
    return positions


def _interpolate(track: Track, clock: np.ndarray, step: float, positions: np.ndarray) -> int:
    """Fill in `positions` at the times of `clock`. Returns how many fixes played no part.

    Moving a fix to the nearest frame would make a logger whose clock is offset seem early or late.
    """
    seen = np.isfinite(track.xy).all(axis=1)
    ticks, xy = track.ticks[seen], track.xy[seen]
    if len(ticks) < 2:
        return len(ticks)
    usual = np.clip(np.median(np.diff(ticks)), step, SLOWEST * step)
    after = np.clip(np.searchsorted(ticks, clock), 1, len(ticks) - 1)
    since, until = clock - ticks[after - 1], ticks[after] - clock
    at_before, at_after = np.abs(since) < 1e-3 * step, np.abs(until) < 1e-3 * step
    between = (since > 0) & (until > 0) & (since + until <= GAP * usual * (1 + 1e-9))
    weight = np.where(at_before, 0, np.where(at_after, 1, since / (since + until)))
    frames = np.flatnonzero(between | at_before | at_after)
    after, weight = after[frames], weight[frames, None]
    positions[frames] = (1 - weight) * xy[after - 1] + weight * xy[after]
    used = np.union1d(after[weight[:, 0] > 0], after[weight[:, 0] < 1] - 1)
    return len(ticks) - len(used)
