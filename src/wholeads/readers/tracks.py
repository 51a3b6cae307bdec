"""Reading tracks: from files to trials, one at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.readers.files import ARRAYS, File, NotData, PathLike
from wholeads.readers.geometry import parse_arena
from wholeads.readers.log import Log, some
from wholeads.readers.names import parse_columns, vocabulary
from wholeads.readers.recording import Recording, dense_tracks
from wholeads.readers.survey import Sheet, Survey, open_sheet, pick_sheet
from wholeads.readers.table import FrameTable, Table, open_table
from wholeads.readers.times import TimeOptions
from wholeads.readers.track_files import Copies, folder_labels, named_recordings, without_companions
from wholeads.readers.track_formats import FORMATS, ROLES
from wholeads.readers.track_tables import TableOptions, read_table
from wholeads.readers.track_traits import KEYS, lists_traits, study_traits
from wholeads.readers.trackers import from_xarray, read_binary
from wholeads.readers.traits import Record
from wholeads.readers.trials import Overrides, make_trial
from wholeads.tracks.data import Arena, Tracks, Trial

_HEADER_WORDS = {"others": "coords likelihood x0 y0 x1 y1 x2 y2 probid1"}
_SAYS_NOTHING = (
    "trajectories",
    "tracking",
    "tracks",
    "without_gaps",
    "with_gaps",
    "validated",
    "trajectories_wo_gaps",
    "trajectories_nogaps",
)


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

    def trials(self, source: Any, animals: Sheet | None) -> Iterator[Trial]:
        copies, names, alone = Copies(), set(), []
        for choices, recording in self._recordings(source, animals):
            name = next(
                (name for name in choices if name not in names), f"{choices[-1]} ({len(names) + 1})"
            )
            seen = [t.animal for t in recording.tracks if np.isfinite(t.xy[:, 0]).any()]
            if len(seen) < 2:
                alone.append((recording, seen))
                rows = sum(len(track.ticks) for track in recording.tracks)
                self._log.note(
                    "Left out, as fewer than two animals were seen: {}.", f"{name} ({rows:,} rows)"
                )
                recording.tracks = []
                continue
            trial, unit = make_trial(recording, name, self._overrides, self._log)
            recording.tracks = []
            if original := copies.original(trial, recording.where):
                twins = f"{recording.where} (as {original})"
                self._log.note("Not used, as the same recording was read already: {}.", twins)
                continue
            names.add(name)
            self.rates.add(trial.fps)
            self._units.setdefault(unit, recording.where)
            self.unit()
            self.records += self._records(recording, trial)
            yield trial
        if not names:
            recording, seen = alone[0]
            held = f"only one animal ({seen[0]})" if seen else "no position"
            raise InputError(
                f"{recording.where} holds {held}, and it takes two to lead and follow. Give the "
                "files of all the animals together, or name their column with --columns animal=NAME."
            )

    def unit(self) -> str:
        stated = {unit: where for unit, where in self._units.items() if unit != "units"}
        if len(stated) > 1:
            files = some(f"{where} is in {unit}" for unit, where in stated.items())
            raise InputError(
                f"The lengths differ in unit: {files}. Pass --unit and --scale, or analyse them apart."
            )
        if len(self._units) > 1:
            self._log.note(
                "Some files state a unit and some do not. Check that their lengths agree."
            )
        return next(iter(stated)) if len(self._units) == len(stated) else "units"

    @staticmethod
    def _records(recording: Recording, trial: Trial) -> list[Record]:
        """A wide table's traits are the trial's, and so belong to each animal."""
        return [
            ((trial.name, each), trait, value)
            for (_, animal), trait, value in recording.traits
            for each in ([animal] if animal else trial.animals)
        ]

    def _recordings(
        self, source: Any, animals: Sheet | None
    ) -> Iterator[tuple[list[str], Recording]]:
        """Each recording, with names for it from best to worst."""
        if isinstance(source, pd.DataFrame):
            recordings = read_table(FrameTable(source, "The data frame"), self._options)
        elif hasattr(source, "dims"):
            recordings = [from_xarray(source, self._options.keypoint, self._log)]
        elif isinstance(source, np.ndarray):
            tracks = dense_tracks("The array", source)
            recordings = [Recording("The array", "an array", tracks, y_down=False, unit="")]
        else:
            yield from self._from_files(Survey(source, [animals], self._log))
            return
        yield from (([recording.trial or "1"], recording) for recording in recordings)

    def _from_files(self, survey: Survey) -> Iterator[tuple[list[str], Recording]]:
        files = without_companions(survey.files, self._log)
        labels = folder_labels(files)
        stems: dict[str, set[object]] = {}
        for file in files:
            stems.setdefault(file.stem, set()).add(file.path.parent)

        def read(file: File) -> list[Recording]:
            with survey.passing_over(file):
                recordings = self._read_file(file, len(files) > 1)
                if recordings:
                    self._log.used(file.source(recordings[0].format))
                return recordings
            return []

        found = False
        for file, name, recording in named_recordings(files, read, self._log):
            found, label = True, labels[file.path.parent]
            longer = [f"{label}/{name}"] if label else []
            choices = [
                name,
                *longer,
                f"{file.stem}/{name}" if name != file.stem else file.path.name,
            ]
            if (
                label
                and name == file.stem
                and name.lower() in _SAYS_NOTHING
                and len(stems[name]) > 1
            ):
                choices = [label, *choices]
            elif (
                label
                and not recording.trial
                and len(stems[file.stem]) > 1
                and name != label.rpartition("/")[2]
            ):
                choices = choices[1:]
            yield choices, recording
        if not found:
            raise survey.nothing_found("tracks")

    def _read_file(self, file: File, among_others: bool) -> list[Recording]:
        if file.suffix in ARRAYS:
            return [read_binary(file, self._options.keypoint, self._log)]
        table = open_table(file, self.known)
        try:
            return read_table(table, self._options)
        except NotData:
            if not (among_others and _is_sheet(table)):
                raise
            self.sheets.append(table)
            return []


def _is_sheet(table: Table) -> bool:
    from wholeads.readers.track_formats import recognise

    return lists_traits(table) and not {"frame", "time"} & {*recognise(table.names, {})[1]} - (
        {"time"} if "date" in map(str.casefold, table.names) else set()
    )
