"""Reading tracks: from files to trials, one at a time."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.readers.files import ARRAYS, File, PathLike
from wholeads.readers.log import Log, some
from wholeads.readers.survey import Sheet, Survey, open_sheet, pick_sheet
from wholeads.readers.tables.names import parse_columns, vocabulary
from wholeads.readers.tables.table import FrameTable, Table
from wholeads.readers.tables.text import open_table
from wholeads.readers.tables.times import TimeOptions
from wholeads.readers.tracks.animals import KEYS, is_sheet, lists_traits, study_traits
from wholeads.readers.tracks.formats import FORMATS, ROLES
from wholeads.readers.tracks.geometry import parse_arena
from wholeads.readers.tracks.grouping import Copies, Named, named_recordings, without_companions
from wholeads.readers.tracks.pose_files import from_xarray
from wholeads.readers.tracks.recording import Recording, dense_tracks
from wholeads.readers.tracks.sources import read_binary, read_table
from wholeads.readers.tracks.tabular import TableOptions
from wholeads.readers.tracks.trials import Overrides, make_trial
from wholeads.readers.traits import Record
from wholeads.tracks.data import Arena, Tracks, Trial

_HEADER_WORDS = {"others": "coords likelihood x0 y0 x1 y1 x2 y2 probid1"}


def read_tracks(
    source: PathLike | Sequence[PathLike] | pd.DataFrame | np.ndarray | Any,
    *,
    fps: float | None = None,
    scale: float | None = None,
    unit: str | None = None,
    animals: Sheet | None = None,
    columns: str | Mapping[str, str] | None = None,
    keypoint: str | None = None,
    y_axis: str | None = None,
    body_length: float | None = None,
    arena: Arena | str | None = None,
    time_format: str | None = None,
) -> Tracks:
    """Read positions from trackers or GPS loggers. docs/formats.md describes the formats.

    `source` is a file, folder or glob, a list of those, a data frame, an array of shape (frames,
    animals, 2) or a dataset from movement. `fps`, `scale` (`unit`s in a pixel), `body_length` (in
    `unit`), `y_axis` ("up" or "down") and `arena` (in the file's coordinates) override the file's.
    `animals` gives traits of animals or trials, and is found if it lies among the data. `columns`
    names the columns for the roles frame, time, date, animal, x, y, lon, lat and trial. `keypoint`
    stands for a pose in place of its centre.

    Every row read is in a trial's `positions` or counted under a reason in its `rows`.
    """
    log = Log()
    overrides = Overrides(fps, scale, unit, y_axis, body_length, parse_arena(arena))
    options = TableOptions(parse_columns(columns, ROLES), keypoint, TimeOptions(log, time_format))
    reading = _Reading(options, overrides, log)
    sheet = (
        None if animals is None else open_sheet(animals, "--animals", reading.known, lists_traits)
    )
    tracks = Tracks(reading.trials(source, animals))
    sheet = pick_sheet(reading.sheets, "--animals", sheet is not None, log) or sheet
    log.used(sheet.source("animals table") if sheet else None)
    tracks.unit = reading.unit()
    tracks.traits = study_traits(sheet, reading.records, tracks.animals, log)
    rates = sorted(reading.rates)
    settings = {
        "fps": rates[0] if len(rates) == 1 else rates,
        "scale": scale,
        "unit": tracks.unit,
        "animals": sheet.where if sheet else None,
        "columns": dict(options.chosen),
        "keypoint": keypoint,
        "y_axis": y_axis,
        "body_length": body_length,
        "arena": None if arena is None else str(arena),
        "time_format": time_format,
    }
    tracks.provenance = log.provenance(settings)
    return tracks


class _Reading:
    """Yields a study's trials, and keeps what is learnt about it on the way."""

    def __init__(self, options: TableOptions, overrides: Overrides, log: Log) -> None:
        self._options, self._overrides, self._log = options, overrides, log
        roles = [form.roles for form in FORMATS]
        self.known = vocabulary(*roles, KEYS, _HEADER_WORDS, chosen=options.chosen)
        self.sheets: list[Table] = []
        self.records: list[Record] = []
        self.rates: set[float] = set()
        self._units: dict[str, str] = {}
        self._names: set[str] = set()
        self._copies = Copies()
        self._refusal: InputError | None = None

    def trials(self, source: Any, animals: Sheet | None) -> Iterator[Trial]:
        for names, recording in self._recordings(source, animals):
            free = (name for name in names if name not in self._names)
            trial = self._trial(recording, next(free, f"{names[-1]} ({len(self._names) + 1})"))
            recording.tracks = []
            if trial:
                self._names.add(trial.name)
                yield trial
        if self._refusal and not self._names:
            raise self._refusal

    def _trial(self, recording: Recording, name: str) -> Trial | None:
        where, keypoint = recording.where, self._options.keypoint
        if keypoint and not recording.has_keypoints:
            raise InputError(f"--keypoint is {keypoint!r}, and {where} has none. Leave it out.")
        seen = [track.animal for track in recording.tracks if track.seen.any()]
        if len(seen) < 2:
            rows = sum(len(track.ticks) for track in recording.tracks)
            self._log.note("Left out, with fewer than two animals: {}.", f"{name} ({rows:,} rows)")
            self._refusal = self._refusal or InputError(
                f"{where} holds {f'only one animal ({seen[0]})' if seen else 'no position'}, and "
                "it takes two to lead and follow. Give the files of all the animals together, or "
                "name their column with --columns animal=NAME."
            )
            return None
        trial, unit = make_trial(recording, name, self._overrides, self._log)
        if original := self._copies.original(trial, where):
            twins = f"{where} (as {original})"
            self._log.note("Not used, as the same recording was read already: {}.", twins)
            return None
        self.rates.add(trial.fps)
        self._units.setdefault(unit, where)
        # A wide table's traits are the trial's, and so belong to each animal.
        self.records += [
            ((name, each), trait, value)
            for (_, animal), trait, value in recording.traits
            for each in ([animal] if animal else trial.animals)
        ]
        return trial

    def unit(self) -> str:
        stated = {unit: where for unit, where in self._units.items() if unit != "units"}
        if len(stated) > 1:
            files = some(f"{where} is in {unit}" for unit, where in stated.items())
            raise InputError(f"{files}. Pass --unit and --scale, or analyse them apart.")
        if len(self._units) > 1:
            self._log.note("Some files state no unit. Check that their lengths match the others'.")
        return next(iter(stated)) if len(self._units) == len(stated) else "units"

    def _recordings(self, source: Any, animals: Sheet | None) -> Iterator[Named]:
        if isinstance(source, pd.DataFrame):
            recordings = read_table(FrameTable(source, "The data frame"), self._options)
        elif hasattr(source, "dims"):
            recordings = [from_xarray(source, self._options.keypoint, self._log)]
        elif isinstance(source, np.ndarray):
            tracks = dense_tracks("The array", source)
            recordings = [Recording("The array", "an array", tracks, y_down=False, unit="")]
        else:
            survey = Survey(source, [animals], self._log)
            files = without_companions(survey.files, self._log)
            yield from named_recordings(files, partial(self._read_file, survey), self._log)
            if not self._names and not self._refusal:
                raise survey.nothing_found("tracks")
            return
        yield from (([recording.trial or "1"], recording) for recording in recordings)

    def _read_file(self, survey: Survey, file: File) -> list[Recording]:
        recordings = []
        with survey.passing_over(file):
            if file.suffix in ARRAYS:
                recordings = [read_binary(file, self._options.keypoint, self._log)]
            else:
                table = open_table(file, self.known)
                if len(survey.files) > 1 and is_sheet(table, self._options.chosen):
                    self.sheets.append(table)
                    return []
                recordings = read_table(table, self._options)
            self._log.used(file.source(recordings[0].format))
        return recordings
