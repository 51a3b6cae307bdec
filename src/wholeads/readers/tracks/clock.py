"""Putting the animals of a recording on one clock of evenly spaced frames."""

from typing import NamedTuple

import numpy as np

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.readers.log import Log
from wholeads.readers.tracks.recording import Recording, Track, usual_rate
from wholeads.tracks.data import LONGEST_EMPTY, MOST_POSITIONS, Skips

# Fixes further apart than this many of the animal's usual intervals have a gap between them.
GAP = 1.5
# An animal's usual interval counts for at most this many frames.
SLOWEST = 10
# Loggers repeat the odd time. More than this share, at different places, is a faulty clock.
CLASHES = 0.1


class Clocked(NamedTuple):
    """The parts of a packed `Trial`, and where `fps` came from."""

    positions: np.ndarray
    fps: float
    origin: str
    start: float
    skips: Skips


def on_one_clock(recording: Recording, fps: float | None, log: Log) -> Clocked:
    """For a video, `fps` replaces the file's rate. For loggers it is the rate of the new clock."""
    where, tracks = recording.where, recording.tracks
    _drop_strays(recording, log)
    for track in tracks:
        _drop_repeats(track, recording)
    clocks = list({id(track.ticks): track.ticks for track in tracks}.values())
    step, ticks = typical_step(clocks, where), _union(clocks)
    unit = _seconds_in_tick(recording, ticks, step, fps, log)
    if unit is None:
        ticks, resumed, skipped = _close_pauses(recording, ticks, np.rint(step))
        step = stride = int(np.gcd.reduce(np.diff(ticks).astype(np.int64)))
        _require_dense(recording, ticks, stride)
        rate, origin, first = recording.fps, recording.fps_origin, ticks[0]
        if stride > 1:
            log.note(f"There is a row for one frame in {stride} in {{}}.", where)
        positions = _placed(tracks, ticks, ((ticks - ticks[0]) // stride).astype(np.intp))
    else:
        stride, origin, own = 1, "the file's times", step
        step = 1 / (fps * unit) if fps and recording.has_fixes else step
        ticks, resumed, skipped = _close_pauses(recording, ticks, max(step, own))
        _require_dense(recording, ticks, step)
        if (frames := _shared_frames(ticks, step)) is not None:
            positions = _placed(tracks, ticks, frames)
            rate = usual_rate(frames[-1] / (ticks[-1] - ticks[0]) / unit, frames[-1])
        else:
            rate = fps if fps and recording.has_fixes else usual_rate(1 / (step * unit), 0)
            positions = _interpolated(tracks, ticks, 1 / (rate * unit))
            done = "so positions were interpolated onto one, and never across a gap"
            log.alert(f"The times in {{}} are not on one even clock, {done}.", where)
        first, step = ticks[0] * unit * rate, 1 / (rate * unit)
    if fps and rate and abs(fps / rate - 1) > 0.01:
        log.note(f"--fps {fps:g} replaced the rate of {rate:.4g} a second in {{}}.", where)
    if not (rate := fps or rate):
        raise InputError(f"{where} states no frame rate. Pass the video's with --fps.")
    start = ticks[0] if recording.has_fixes and unit else first / rate
    rows = np.rint((resumed - ticks[0]) / step).astype(int)
    skips = tuple(zip(rows.tolist(), (skipped / step).tolist(), strict=True))
    if skips:
        log.note(f"There are pauses of over {LONGEST_EMPTY} frames, with no row, in {{}}.", where)
    return Clocked(positions, rate / stride, "--fps" if fps else origin, float(start), skips)


def _close_pauses(recording: Recording, ticks: np.ndarray, step: float) -> tuple[np.ndarray, ...]:
    """Give every long pause one length, so that neither memory nor results depend on its own.

    Moves the tracks' ticks. Returns all ticks, those at which a pause ends, and the ticks skipped.
    """
    pause, steps = (LONGEST_EMPTY + 1) * step, np.diff(ticks)
    most = limits.FRAMES_NUMBERED if recording.ticks == "frames" else limits.FRAMES_TIMED
    if ticks[-1] - ticks[0] > most * step:
        before, after = ticks[np.argmax(steps) :][:2]
        raise InputError(
            f"{recording.where} spans more than the limit of {most:,} frames. Its "
            f"longest gap is from {before:.15g} to {after:.15g}. Delete the stray rows there."
        )
    resumes = np.flatnonzero(steps > pause) + 1
    skipped = steps[resumes - 1] - pause
    moves, starts = np.append(0, skipped.cumsum()), ticks[resumes]

    def moved(own: np.ndarray) -> np.ndarray:
        return own - moves[np.searchsorted(starts, own, "right")] if len(resumes) else own

    for track in recording.tracks:
        track.ticks = moved(track.ticks)
    return moved(ticks), moved(starts), skipped


def _drop_strays(recording: Recording, log: Log) -> None:
    """Set aside the odd row that lies further from the recording than the recording is long."""
    ticks = _union([track.ticks for track in recording.tracks])
    few = 1 + len(ticks) // 1000
    low, high = (ticks[few], ticks[-1 - few]) if len(ticks) > 20 else (ticks[0], ticks[-1])
    for track in recording.tracks:
        if (stray := (track.ticks < 2 * low - high) | (track.ticks > 2 * high - low)).any():
            alert = "Rows whose frame or time lies far from all others were left out: {}."
            log.alert(alert, f"{track.ticks[stray][0]:.15g} in {recording.where}")
            track.drop("stray_time", stray)


def _drop_repeats(track: Track, recording: Recording) -> None:
    """Count the rows without a position, and leave a logger's repeats out or refuse a video's."""
    if not recording.has_fixes and np.diff(track.ticks).all():
        track.left_out["no_position"] += int((~track.seen).sum())
        return
    track.drop("no_position", ~track.seen)
    again = np.diff(track.ticks, prepend=-np.inf) == 0
    moved = np.sum(np.diff(track.xy, axis=0).any(axis=1) & again[1:])
    if moved > CLASHES * len(again) if recording.has_fixes else again.any():
        what = f"{'frame' if recording.ticks == 'frames' else 'time'} {track.ticks[again][0]:.15g}"
        remedy = "Delete the repeat"
        if recording.has_fixes:
            what = f"{moved:,} of its {len(again):,} times"
            remedy = "Export the times again if they have lost their seconds or fractions"
        trial = f" of trial {recording.trial}" if recording.trial else ""
        role = "animal" if recording.nameless else "trial"
        raise InputError(
            f"{recording.where}: animal {track.animal}{trial} has {what} more than once. {remedy} "
            f"or, if the file holds several {role}s, name their column with --columns {role}=NAME."
        )
    track.drop("duplicate", again)


def _union(clocks: list[np.ndarray]) -> np.ndarray:
    others = [ticks for ticks in clocks[1:] if not np.array_equal(ticks, clocks[0])]
    return np.unique(np.concatenate([clocks[0], *others])) if others else clocks[0]


def typical_step(clocks: list[np.ndarray], where: str) -> float:
    """The interval between rows. Rounded times give 0.03 and 0.04 for 1/30, so take a mean."""
    steps = []
    for intervals in (np.diff(ticks) for ticks in clocks if len(ticks) > 1):
        middle = np.quantile(intervals, 0.5, method="lower")
        steps.append(intervals[(intervals > 0.45 * middle) & (intervals < 1.55 * middle)].mean())
    if not steps:
        raise InputError(f"{where} is too short: no animal has two positions. Give more frames.")
    return float(np.quantile(steps, 0.5, method="lower"))


def _seconds_in_tick(
    recording: Recording, ticks: np.ndarray, step: float, fps: float | None, log: Log
) -> float | None:
    """None if the ticks count frames."""
    if recording.ticks != "numbers":
        return None if recording.ticks == "frames" else 1.0
    where, whole = recording.where, not (ticks % 1).any()
    if recording.geographic:
        log.note("The times in {} state no unit, and were read as seconds.", where)
        return 1.0
    if fps and step > 2 and abs(step * fps / 1000 - 1) < 0.05:
        log.note("The times in {} were read as milliseconds, which fits --fps.", where)
        return 1e-3
    if (fps and abs(step * fps - 1) < 0.05) or (not whole and step < 4):
        return 1.0
    if whole and fps:
        log.note("The times in {} are whole numbers, and were read as frames.", where)
        return None
    raise InputError(
        f"{where} states no frame rate, and its times ({ticks[0]:g}, {ticks[1]:g} ...) state no "
        "unit. If they count frames, pass --fps, and else --time-format seconds or milliseconds."
    )


def _require_dense(recording: Recording, ticks: np.ndarray, step: float) -> None:
    """Refuse frames that would be almost all empty, before any memory is set aside for them."""
    tracks = recording.tracks
    size = ((ticks[-1] - ticks[0]) / step + 1) * len(tracks)
    rows = sum(len(track.ticks) for track in tracks)
    limit = np.clip(limits.EMPTIEST * rows, limits.SMALL, MOST_POSITIONS)
    if size > limit:
        raise InputError(
            f"{recording.where} would need {size:,.0f} positions for {rows:,} rows of "
            f"{len(tracks)} animals, and the limit is {limit:,}. Check --fps and the columns of "
            "time and animal, or split the recording with a `trial` column."
        )


def _shared_frames(ticks: np.ndarray, step: float) -> np.ndarray | None:
    """Each tick's frame, or None unless all animals keep to one even clock."""
    strides = np.rint(np.diff(ticks) / step)
    if strides.min() < 1:
        return None
    frames = np.concatenate([[0], np.cumsum(strides)])
    spacing = (ticks[-1] - ticks[0]) / frames[-1]
    is_even = np.ptp(ticks - frames * spacing) < 0.45 * step and abs(spacing / step - 1) < 0.02
    return frames.astype(np.intp) if is_even else None


def _placed(tracks: list[Track], ticks: np.ndarray, frames: np.ndarray) -> np.ndarray:
    positions = np.full((frames[-1] + 1, len(tracks), 2), np.nan)
    for index, track in enumerate(tracks):
        if len(track.ticks) == len(positions):
            positions[:, index, 0], positions[:, index, 1] = track.xy.T
        else:
            positions[frames[np.searchsorted(ticks, track.ticks)], index] = track.xy
    return positions


def _interpolated(tracks: list[Track], every_tick: np.ndarray, step: float) -> np.ndarray:
    """Positions at even times. Fixes that play no part are counted in `left_out`.

    Moving a fix to the nearest frame would make a logger whose clock is offset seem early or late.
    """
    clock = every_tick[0] + step * np.arange(int((every_tick[-1] - every_tick[0]) / step + 1.001))
    positions = np.full((len(clock), len(tracks), 2), np.nan)
    for index, track in enumerate(tracks):
        ticks, xy = track.ticks[track.seen], track.xy[track.seen]
        track.left_out["off_clock"] += len(ticks)
        if len(ticks) < 2:
            continue
        usual = np.clip(np.median(np.diff(ticks)), step, SLOWEST * step)
        after = np.clip(np.searchsorted(ticks, clock), 1, len(ticks) - 1)
        since, until = clock - ticks[after - 1], ticks[after] - clock
        at_before, at_after = np.abs(since) < 1e-3 * step, np.abs(until) < 1e-3 * step
        between = (since > 0) & (until > 0) & (since + until <= GAP * usual)
        weight = np.where(at_before, 0, np.where(at_after, 1, since / (since + until)))
        frames = np.flatnonzero(between | at_before | at_after)
        after, weight = after[frames], weight[frames]
        positions[frames, index] = xy[after - 1] + weight[:, None] * (xy[after] - xy[after - 1])
        track.left_out["off_clock"] -= len(np.union1d(after[weight > 0], after[weight < 1] - 1))
    return positions
