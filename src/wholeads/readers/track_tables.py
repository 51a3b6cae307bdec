"""Reading tables of tracks: long, wide, with poses, or bare numbers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.readers.files import NotData, refusing_damage
from wholeads.readers.layout import is_number
from wholeads.readers.names import METRES, Roles, key, natural, unit_of
from wholeads.readers.poses import pose_points
from wholeads.readers.recording import Recording, Ticks, Track, dense_tracks, frame_rate
from wholeads.readers.table import Block, Table
from wholeads.readers.times import TimeColumn, TimeOptions
from wholeads.readers.track_formats import (
    IDTRACKERAI,
    PLAIN,
    TOXTRAC,
    Format,
    is_body_part,
    point_columns,
    recognise,
)
from wholeads.readers.trackers import ctrax_tracks, deeplabcut, idtrackerai, trex_points
from wholeads.readers.traits import InlineTraits
from wholeads.readers.values import labels, numbers, renamed

NO_ID = "(no ID)"
Points = dict[str, tuple[int, int]]


@dataclass(frozen=True)
class TableOptions:
    chosen: Mapping[str, str]
    keypoint: str | None
    times: TimeOptions


def read_table(table: Table, options: TableOptions) -> list[Recording]:
    """The table's recordings, one for each trial in it."""
    layout = table.layout
    if layout and key(table.names[0]) == "coords" and layout.above:
        return [_deeplabcut(table, options)]
    if layout and not layout.has_header and not options.chosen:
        return _bare_numbers(table, options)
    form, roles = recognise(table.names, options.chosen)
    points = point_columns(table.names)
    if form.name == "TRex" and options.keypoint:
        head = trex_points(options.keypoint, table.where)
        form, roles = form, recognise(table.names, {"x": head[0], "y": "Y", **options.chosen})[1]
    if {"x", "y"} <= {*roles}:
        points = {"": (roles["x"], roles["y"])}
    elif "x" in roles or "y" in roles or not points:
        raise _no_positions(table, roles)
    table.require_chosen(roles, options.chosen)
    if "animal" in roles and not {"frame", "time"} & {*roles}:
        remedy = "Say which it is with --columns frame=NAME or time=NAME."
        raise InputError(table.lacks("frame or time column", remedy))
    if form is PLAIN and "animal" not in roles and any(map(is_body_part, points)):
        remedy = "Say which is which with --columns animal=NAME,x=NAME,y=NAME."
        raise InputError(table.lacks("animal column", remedy))
    recordings = _read_rows(table, form, roles, points, options)
    return [_with_attributes(table, recordings[0])] if form is IDTRACKERAI else recordings


def _no_positions(table: Table, roles: Roles) -> InputError:
    missing = [axis for axis in "xy" if axis not in roles]
    example = ",".join(f"{axis}=NAME" for axis in missing)
    message = table.lacks(
        f"{' or '.join(missing).upper()} column",
        f"Export it with both coordinates, or say which is which with --columns {example}.",
    )
    return NotData(message) if len(missing) == 2 else InputError(message)


class _Clock:
    """A table's frames or times, and the frame rate if it has both."""

    def __init__(self, table: Table, roles: Roles, utc: bool, options: TimeOptions) -> None:
        self._frame, self._rows = roles.get("frame"), 0
        self._time = None
        if "time" in roles:
            self._time = TimeColumn(table, roles["time"], options, date=roles.get("date"), utc=utc)
        self._name = table.names[roles["time"]] if "time" in roles else ""

    @property
    def kind(self) -> Ticks:
        return (
            "frames" if self._frame is not None or not self._time else self._time.kind or "seconds"
        )

    def read(self, block: Block) -> tuple[np.ndarray, np.ndarray | None]:
        """Each row's tick, and its time if the ticks are frames."""
        times = self._time.read(block) if self._time else None
        if self._frame is None:
            rows = len(next(iter(block.values())).lines)
            self._rows += rows
            return np.arange(self._rows - rows, self._rows, 1.0) if times is None else times, None
        frames = numbers(block[self._frame])
        if (wrong := np.abs(frames - np.rint(frames)) > 1e-3).any():
            remedy = "If the column holds seconds, pass it as --columns time=NAME."
            raise block[self._frame].error(wrong, f"is not a whole frame number. {remedy}")
        return np.rint(frames), times

    def rate(self, frames: np.ndarray, times: np.ndarray) -> float | None:
        """Whole numbers with no unit may be frames, seconds or milliseconds, so they give none."""
        unsure = self._time and self._time.kind == "numbers"
        rate = frame_rate(frames, times)
        if (
            unsure
            and rate
            and (rate < 0.5 or not (times[np.isfinite(times)] % 1).any() and rate < 2)
        ):
            return None
        return rate


def _read_rows(
    table: Table, form: Format, roles: Roles, points: Points, options: TableOptions
) -> list[Recording]:
    """`points` are animals if there is no column of animals, and keypoints if there is."""
    clock = _Clock(table, roles, form.utc, options.times)
    axes = [index for pair in points.values() for index in pair]
    spare = {*range(len(table.names))} - {*roles.values(), *axes}
    has_traits = form is PLAIN and (not table.layout or table.layout.has_header)
    traits = InlineTraits(table, sorted(spare) if has_traits else [])
    parts: dict[str, dict[str, list[tuple[np.ndarray, np.ndarray, np.ndarray]]]] = {}
    timed: dict[str, list[np.ndarray]] = {}
    by_row = not {"frame", "time"} & {*roles}
    for block in table.read([*roles.values(), *axes, *traits.columns], keep_blank=by_row):
        ticks, times = clock.read(block)
        values = np.column_stack([numbers(block[index]) for index in axes])
        hidden = _hidden(block, roles, values)
        trials, animals = (
            _owners(block, roles.get(role), len(ticks)) for role in ("trial", "animal")
        )
        if (trials.codes < 0).any() and (
            wrong := (trials.codes < 0) & np.isfinite(values[:, 0])
        ).any():
            raise block[roles["trial"]].error(wrong, "names no trial. Give every row its trial.")
        traits.add(block, [trials, animals])
        owner = trials.codes.astype(np.int64) * (len(animals.categories) + 1) + animals.codes + 1
        for rows in _groups(np.where(trials.codes < 0, -1, owner)):
            trial, animal = trials[rows[0]], animals[rows[0]]
            if isinstance(trial, str):
                own = parts.setdefault(trial, {})
                name = animal if isinstance(animal, str) else NO_ID
                own.setdefault(name, []).append((ticks[rows], values[rows], hidden[rows]))
                limits.require_at_most(
                    table.where, len(own), limits.ANIMALS_IN_TRIAL, "IDs or more in a trial"
                )
                if times is not None:
                    few = rows[:: max(len(rows) // 500, 1)]
                    timed.setdefault(trial, []).append(np.stack([ticks[few], times[few]]))
    stated = unit_of(table.names[axes[0]])
    template = Recording(
        table.where,
        "GPS table" if form is PLAIN and "lon" in roles else form.name,
        [],
        clock.kind,
        fps_origin="the file's times",
        y_down=form.y_down,
        geographic="lon" in roles,
        unit=stated if stated in (*METRES, "px") and form.name != "TRex" else form.unit,
        slots=form.slots,
        nameless="animal" not in roles and len(points) == 1,
    )
    records = traits.records()
    return [
        replace(
            template,
            tracks=_tracks(parts.pop(trial), list(points), "animal" in roles, table.where, options),
            trial=trial,
            fps=clock.rate(*np.hstack(timed[trial])) if trial in timed else None,
            traits=[record for record in records if record[0][0] == trial],
        )
        for trial in sorted(parts, key=natural)
    ]


def _owners(block: Block, index: int | None, rows: int) -> pd.Categorical:
    return renamed(np.zeros(rows, int), [""]) if index is None else labels(block[index])


def _groups(codes: np.ndarray) -> list[np.ndarray]:
    small = codes.astype(np.int16) if codes.max() < 2**15 else codes
    order = np.argsort(small, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(small[order])) + 1)


def _hidden(block: Block, roles: Roles, values: np.ndarray) -> np.ndarray:
    """Blank the positions that the file disowns. Returns the rows marked as not visible."""
    if "missing" in roles:
        values[numbers(block[roles["missing"]]) == 1] = np.nan
    if "lon" in roles:
        values[(values == 0).all(axis=1)] = np.nan
        for axis, role, most in ((0, "lon", 360), (1, "lat", 90)):
            if (wrong := np.abs(values[:, axis]) > most).any():
                remedy = (
                    "Give decimal degrees, or pass projected metres as --columns x=NAME,y=NAME."
                )
                raise block[roles[role]].error(wrong, f"is not on the globe. {remedy}")
    if "visible" not in roles:
        return np.zeros(len(values), bool)
    flags = labels(block[roles["visible"]])
    return np.array([*(name.lower() in ("false", "0") for name in flags.categories), False])[
        flags.codes
    ]


def _tracks(
    parts: dict[str, list[tuple[np.ndarray, np.ndarray, np.ndarray]]],
    points: list[str],
    is_long: bool,
    where: str,
    options: TableOptions,
) -> list[Track]:
    tracks = []
    for animal in sorted(parts, key=natural):
        ticks, values, hidden = map(np.concatenate, zip(*parts.pop(animal), strict=True))
        left_out = {}
        keep = np.ones(len(ticks), bool)
        for reason, rows in (
            ("no_id", keep & (animal == NO_ID)),
            ("invisible", hidden),
            ("no_time", np.isnan(ticks)),
        ):
            left_out[reason] = int((rows & keep).sum())
            keep = keep & ~rows
        if not (keep.all() and (np.diff(ticks) >= 0).all()):
            order = np.flatnonzero(keep)[np.argsort(ticks[keep], kind="stable")]
            ticks, values = ticks[order], values[order]
        tracks.append(Track(animal, ticks, values.reshape(len(ticks), len(points), 2), left_out))
    if not is_long and len(points) > 1:
        whole = tracks[0]
        return [
            Track(name, whole.ticks, whole.xy[:, index], dict(whole.left_out))
            for index, name in enumerate(points)
        ]
    poses = [track.xy for track in tracks]
    if points == [""] or not is_long:
        centres = [pose[:, 0] for pose in poses]
    else:
        centres = pose_points(poses, points, options.keypoint, where, options.times.log)
    return [replace(track, xy=xy) for track, xy in zip(tracks, centres, strict=True)]


def _with_attributes(table: Table, recording: Recording) -> Recording:
    """idtracker.ai's CSV export keeps its frame rate and the rest in a file beside it."""
    beside = table.file.path.with_name("attributes.json") if table.file else None
    if beside is None or not beside.is_file():
        return recording
    with refusing_damage(beside):
        known = idtrackerai(table.where, recording.tracks, json.loads(beside.read_bytes()))
    if known.fps is None:
        return replace(known, ticks=recording.ticks)
    for track in known.tracks:
        track.ticks = np.rint(track.ticks * known.fps)
    return replace(known, fps_origin="attributes.json")


def _all_numbers(table: Table) -> np.ndarray:
    columns = range(len(table.names))
    blocks = table.read(columns, keep_blank=True)
    return np.vstack([np.column_stack([numbers(block[i]) for i in columns]) for block in blocks])


def _deeplabcut(table: Table, options: TableOptions) -> Recording:
    above = (
        {key(row[0]): [cell.strip() for cell in row] for row in table.layout.above if row}
        if table.layout
        else {}
    )
    levels = [above[name] for name in ("individuals", "bodyparts") if name in above]
    if "bodyparts" not in above or not (
        table.layout and all(is_number(r[0]) for r in table.layout.sample)
    ):
        raise NotData(f"{table.where} is not a table of DeepLabCut's tracks.")
    names = [("", *name) for name in zip(*levels, table.names, strict=False)][1:]
    values = _all_numbers(table)
    values = values[np.isfinite(values[:, 0])]
    log = options.times.log
    return deeplabcut(names, values[:, 0], values[:, 1:], table.where, options.keypoint, log)


def _bare_numbers(table: Table, options: TableOptions) -> list[Recording]:
    """Without a header, the numbers themselves must say what they are."""
    refusal = (
        f"{table.where} has no header, and its {len(table.names)} columns are not plainly x1 y1 x2 "
        "y2 and so on. Give them by number, as in --columns frame=1,animal=2,x=3,y=4."
    )
    sample = table.layout.sample if table.layout else []
    if len(table.names) < 2 or not all(is_number(cell) for cell in sample[0]):
        raise NotData(refusal)
    values = _all_numbers(table)
    values = (
        values[:, : np.flatnonzero([True, *np.isfinite(values).any(axis=0)])[-1]]
        if not any(row[-1] for row in sample)
        else values
    )
    width, rows = values.shape[1], np.arange(len(values), dtype=float)
    whole = ~(values % 1 > 0).any(axis=0)
    if (
        width == 6
        and whole[[0, 1, 2, 5]].all()
        and np.nanmax(values[:, 5]) <= 3
        and np.nanmax(values[:, 1]) < 100
    ):
        roles = {"frame": 0, "trial": 1, "animal": 2, "x": 3, "y": 4}
        return _read_rows(table, TOXTRAC, roles, {"": (3, 4)}, options)
    if width % 6 == 0 and width and whole[::6].all() and not (np.abs(values[:, 5::6]) > 7).any():
        targets = values.reshape(-1, 6)
        seen = targets[:, 0] >= 0
        tracks = ctrax_tracks(
            targets[seen, 0], np.repeat(rows, width // 6)[seen], targets[seen, 1:3]
        )
        return [Recording(table.where, "Ctrax CSV", tracks, y_down=False, slots=True)]
    # Frames, times and IDs give themselves away: they climb steadily, or take few values.
    steps = np.diff(values[:, :2], axis=0)
    counts = [_is_counter(values[:, i], steps[:, i], whole[i]) for i in range(min(width, 2))]
    if width % 2 and width > 3 and counts == [True, False] and (steps[:, 0] > 0).all():
        kind: Ticks = "numbers"
        rows, values = values[:, 0], values[:, 1:]
    elif width % 2 or width < 2 or any(counts):
        raise InputError(refusal) if width > 2 else NotData(refusal)
    else:
        kind = "frames"
    tracks = dense_tracks(table.where, values.reshape(len(values), -1, 2), ticks=rows)
    return [
        Recording(
            table.where,
            "bare numbers",
            tracks,
            kind,
            y_down=False,
            unit="",
            slots=True,
            nameless=width == 2,
        )
    ]


def _is_counter(column: np.ndarray, steps: np.ndarray, whole: bool) -> bool:
    rises = steps[steps > 0]
    steady = len(rises) > 0 and rises.max() < 1.2 * rises.min() and (steps < 0).mean() < 0.1
    starts_low = column[0] <= 1 or (whole and steady and rises[0] == 1)
    return bool(starts_low and (steady or (whole and len(np.unique(column)) < len(column) / 10)))
