"""Reading tables of tracks that have a header: long, wide or with poses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wholeads.readers import limits
from wholeads.readers.tables.names import METRES, Roles, natural, unit_of
from wholeads.readers.tables.table import Block, Table
from wholeads.readers.tables.times import TimeColumn, TimeOptions
from wholeads.readers.tables.values import NO_ID, labels, numbers, renamed
from wholeads.readers.tracks.formats import PLAIN, Format, Points
from wholeads.readers.tracks.poses import pose_points
from wholeads.readers.tracks.recording import Recording, Ticks, Track, frame_rate, groups
from wholeads.readers.traits import InlineTraits

# GPS loggers garble the odd fix. More unreadable times than this share are a wrong format.
GARBLED_FIXES = 0.002
# Some rows of one animal: their ticks, their coordinates and whether each is hidden.
Part = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class TableOptions:
    chosen: Mapping[str, str]
    keypoint: str | None
    times: TimeOptions


class _Clock:
    """A table's frames or times, or else its row numbers. With both, it finds the frame rate."""

    def __init__(self, table: Table, form: Format, roles: Roles, options: TimeOptions) -> None:
        self._frame, self._rows = roles.get("frame"), 0
        self._timed: dict[str, list[np.ndarray]] = {}
        self._time = None
        if "time" in roles:
            self._time = TimeColumn(
                table,
                roles["time"],
                options,
                date=roles.get("date"),
                zone="UTC" if form.utc else None,
                garbled=GARBLED_FIXES if "lon" in roles else 0.0,
                restarts="trial" in roles or "frame" in roles,
            )

    @property
    def kind(self) -> Ticks:
        if self._frame is not None or self._time is None:
            return "frames"
        return self._time.kind or "seconds"

    def read(self, block: Block, trials: pd.Categorical) -> np.ndarray:
        times = self._time.read(block) if self._time else None
        if self._frame is None:
            self._rows += len(trials)
            return np.arange(self._rows - len(trials), self._rows, 1.0) if times is None else times
        frames = numbers(block[self._frame])
        if (wrong := np.abs(frames - np.rint(frames)) > 1e-3).any():
            remedy = "If the column holds seconds, pass it as --columns time=NAME."
            raise block[self._frame].error(wrong, f"is not a whole frame number. {remedy}")
        if times is not None:
            for rows in groups(trials.codes):
                few = rows[:: len(rows) // 2000 + 1]
                self._timed.setdefault(trials[rows[0]], []).append(
                    np.stack([frames[few], times[few]])
                )
        return np.rint(frames)

    def rate(self, trial: str) -> float | None:
        if self._time is None or trial not in self._timed:
            return None
        rate = frame_rate(*np.hstack(self._timed[trial]))
        # Without a unit, times that rise by 1 or more a frame may be frames or milliseconds.
        return None if self._time.kind == "numbers" and (rate or 0) <= 1 else rate


def read_rows(
    table: Table, form: Format, roles: Roles, points: Points, options: TableOptions
) -> list[Recording]:
    """A recording for each trial. `points` are keypoints if a column names the animals."""
    clock = _Clock(table, form, roles, options.times)
    axes = [index for pair in points.values() for index in pair]
    spare = sorted({*range(len(table.names))} - {*roles.values(), *axes})
    traits = InlineTraits(table, spare if form is PLAIN else [])
    parts: dict[str, dict[str, list[Part]]] = {}
    by_row = "frame" not in roles and "time" not in roles
    for block in table.read([*roles.values(), *axes, *traits.columns], keep_blank=by_row):
        values = np.column_stack([numbers(block[index]) for index in axes])
        hidden = _hidden(block, roles, values)
        trials = _names(block, roles.get("trial"), len(values))
        animals = _names(block, roles.get("animal"), len(values))
        if (wrong := trials.codes < 0).any():
            raise block[roles["trial"]].error(wrong, "names no trial. Give every row its trial.")
        ticks = clock.read(block, trials)
        traits.add(block, [trials, animals])
        width = len(animals.categories) + 1
        for rows in groups(trials.codes.astype(np.int64) * width + animals.codes):
            own = parts.setdefault(trials[rows[0]], {})
            animal = animals[rows[0]] if animals.codes[rows[0]] >= 0 else NO_ID
            own.setdefault(animal, []).append((ticks[rows], values[rows], hidden[rows]))
            limits.require_at_most(table.where, len(own), limits.ANIMALS_IN_TRIAL, "IDs or more")
    stated, is_long = unit_of(table.names[axes[0]]), "animal" in roles
    template = Recording(
        table.where,
        "GPS table" if form is PLAIN and "lon" in roles else form.name,
        [],
        clock.kind,
        fps_origin="the file's times",
        y_down=form.y_down,
        geographic="lon" in roles,
        # TRex writes "cm" whether or not it was calibrated.
        unit=stated if stated in (*METRES, "px") and form.name != "TRex" else form.unit,
        slots=form.slots,
        nameless=not is_long and len(points) == 1,
        has_keypoints=form.name == "TRex" or (is_long and "" not in points),
    )
    records, recordings = traits.records(), []
    for trial in sorted(parts, key=natural):
        own = parts.pop(trial)
        tracks = [_track(animal, own.pop(animal)) for animal in sorted(own, key=natural)]
        recordings.append(
            replace(
                template,
                tracks=_one_point_each(tracks, list(points), is_long, table.where, options),
                trial=trial,
                fps=clock.rate(trial),
                traits=[record for record in records if record[0][0] == trial],
            )
        )
    return recordings


def _names(block: Block, index: int | None, rows: int) -> pd.Categorical:
    return renamed(np.zeros(rows, int), [""]) if index is None else labels(block[index])


def _hidden(block: Block, roles: Roles, values: np.ndarray) -> np.ndarray:
    """Blank the positions that the file disowns. Returns the rows marked as not visible."""
    if "missing" in roles:
        values[numbers(block[roles["missing"]]) == 1] = np.nan
    hidden = np.zeros(len(values), bool)
    if "visible" in roles:
        flags = labels(block[roles["visible"]])
        hidden = flags.isin([name for name in flags.categories if name.lower() in ("false", "0")])
    if "lon" in roles:
        values[(values == 0).all(axis=1)] = np.nan
        for axis, role, most in ((0, "lon", 360), (1, "lat", 90)):
            if (wrong := (np.abs(values[:, axis]) > most) & ~hidden).any():
                remedy = "Give decimal degrees, or call projected coordinates x and y."
                raise block[roles[role]].error(wrong, f"is not on the globe. {remedy}")
    return hidden


def _track(animal: str, parts: list[Part]) -> Track:
    """One animal's usable rows in time order, with all its points side by side."""
    ticks, values, hidden = map(np.concatenate, zip(*parts, strict=True))
    keep, left_out = np.ones(len(ticks), bool), {}
    reasons = {"no_id": keep & (animal == NO_ID), "invisible": hidden, "no_time": np.isnan(ticks)}
    for reason, rows in reasons.items():
        left_out[reason] = int((rows & keep).sum())
        keep = keep & ~rows
    if not (keep.all() and (np.diff(ticks) >= 0).all()):
        order = np.flatnonzero(keep)[np.argsort(ticks[keep], kind="stable")]
        ticks, values = ticks[order], values[order]
    return Track(animal, ticks, values, left_out)


def _one_point_each(
    tracks: list[Track], points: list[str], is_long: bool, where: str, options: TableOptions
) -> list[Track]:
    if points == [""]:
        return tracks
    poses = [track.xy.reshape(len(track.xy), len(points), 2) for track in tracks]
    if not is_long:
        return [replace(tracks[0], animal=name, xy=poses[0][:, i]) for i, name in enumerate(points)]
    centres = pose_points(poses, points, options.keypoint, where, options.times.log)
    return [replace(track, xy=xy) for track, xy in zip(tracks, centres, strict=True)]
