"""Reading tracks: from files to trials, one at a time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.readers.files import ARRAYS, File
from wholeads.readers.log import Log, some
from wholeads.readers.survey import Paths, Sheet, Survey
from wholeads.readers.tables.names import parse_columns, vocabulary
from wholeads.readers.tables.table import FrameTable
from wholeads.readers.tables.times import TimeOptions
from wholeads.readers.tracks.animals import KEYS, OWNERS, all_traits, is_sheet, take_arenas
from wholeads.readers.tracks.copies import Copies
from wholeads.readers.tracks.formats import FORMATS, ROLES
from wholeads.readers.tracks.geometry import parse_arena
from wholeads.readers.tracks.grouping import Named, named_recordings
from wholeads.readers.tracks.lost import lost_rows
from wholeads.readers.tracks.pose_files import from_xarray
from wholeads.readers.tracks.recording import Options, Recording, dense_tracks
from wholeads.readers.tracks.sources import read_binary, read_table
from wholeads.readers.tracks.trials import Placing, make_trial
from wholeads.readers.traits import Record
from wholeads.tracks.data import Arena, Tracks, Trial

_WORDS = "others=coords likelihood x0 y0 x1 y1 x2 y2 probid1"


def read_tracks(
    source: Paths | pd.DataFrame | np.ndarray | Any,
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

    Parameters
    ----------
    source : path, list of paths, DataFrame, ndarray or xarray.Dataset
        Files, folders or globs, a table, an array (frames, animals, 2) or a movement dataset.
    fps, scale, body_length : float, optional
        Frames a second, `unit` in a pixel and a body's length in `unit`, in place of the file's.
    unit : str, optional
        The unit of lengths, such as "mm".
    animals : path or DataFrame, optional
        Traits of animals or trials, and each trial's `arena`. Found if it lies among the data.
    columns : str or dict, optional
        The name or number of the column for the roles frame, time, date, animal, x, y, lon, lat,
        trial and arena. ``animal=file`` joins a folder's files of one animal into a trial.
    keypoint : str, optional
        The point that stands for a pose, in place of its centre.
    y_axis : {"up", "down"}, optional
        Where the file's y points.
    arena : str, Circle or Polygon, optional
        In the file's coordinates, as in "circle:x,y,radius".
    time_format : str, optional
        A strptime pattern, or the unit of times that are numbers.

    Returns
    -------
    Tracks
        Every row read is in a trial's `positions`, or counted under a reason in its `rows`.

    Examples
    --------
    >>> import numpy as np
    >>> read_tracks(np.arange(40.0).reshape(10, 2, 2), fps=25).animals
    {'1': ('1', '2')}
    """
    log, chosen = Log(), parse_columns(columns, ROLES)
    roles = {role: name for role, name in chosen.items() if role != "arena"}
    times, shape = TimeOptions(log, time_format), None if arena is None else parse_arena(arena)
    options = Options(log, times, roles, fps, scale, unit, keypoint, y_axis, body_length, shape)
    survey = Survey(vocabulary(roles, *(form.roles for form in FORMATS), OWNERS, _WORDS), times)
    study = _Study(options)
    tracks = Tracks(study.trials(_recordings(source, animals, survey, options), survey))
    sheet = survey.sheet("animals", animals, OWNERS)
    pairs = pd.DataFrame([(t, a) for t, own in tracks.animals.items() for a in own], columns=KEYS)
    traits = all_traits(sheet, study.records, pairs, log)
    if arenas := take_arenas(traits, pairs, chosen.get("arena")):
        tracks = Tracks(
            study.placed(t, arenas[t.name]) if t.name in arenas else t for t in tracks.packed()
        )
    tracks.unit = study.unit()
    tracks.traits = traits if {*traits} - {*KEYS} else None
    rates = sorted(study.rates)
    found = {"fps": rates if rates[1:] else rates[0], "unit": tracks.unit, "columns": chosen}
    given = {n: getattr(options, n) for n in ("scale", "keypoint", "y_axis", "body_length")}
    texts = {"animals": sheet and sheet.where, "arena": arena and str(arena)}
    tracks.provenance = log.provenance({**found, **given, **texts, "time_format": time_format})
    return tracks


def _recordings(source: Any, animals: Any, survey: Survey, options: Options) -> Iterable[Named]:
    if isinstance(source, pd.DataFrame):
        recordings = read_table(FrameTable(source, "The data frame"), options)
    elif hasattr(source, "dims"):
        recordings = [from_xarray(source, options)]
    elif isinstance(source, np.ndarray):
        tracks = dense_tracks("The array", source)
        recordings = [Recording("The array", "an array", tracks, y_down=False, unit="")]
    else:
        read = partial(_read_file, survey, options)
        return named_recordings(survey.find(source, animals), read, options)
    return [([recording.trial or "1"], recording) for recording in recordings]


def _read_file(survey: Survey, options: Options, file: File) -> list[Recording]:
    recordings = []
    with survey.passing_over(file):
        table = None if file.suffix in ARRAYS else survey.open(file)
        if table and survey.sets_aside(table):
            return []
        if table and len(survey.files) > 1 and is_sheet(table, options.chosen):
            survey.found["animals"].append(table)
        else:
            recordings = read_table(table, options) if table else [read_binary(file, options)]
            options.log.used(file.source(recordings[0].format))
    return recordings


class _Study:
    """Yields a study's trials, and keeps what is learnt about it on the way."""

    def __init__(self, options: Options) -> None:
        self._options, self._log, self._copies = options, options.log, Copies(options.log)
        self.records: list[Record] = []
        self.rates: set[float] = set()
        self._units: dict[str, str] = {}
        self._placings: dict[str, Placing] = {}
        self._refusal: InputError | None = None

    def trials(self, recordings: Iterable[Named], survey: Survey) -> Iterator[Trial]:
        for names, recording in recordings:
            free = (name for name in names if name not in self._placings)
            name = next(free, f"{names[-1]} ({len(self._placings) + 1})")
            if self._is_group(recording, name) and not self._copies.is_copy(recording):
                yield self._trial(recording, name)
            recording.tracks = []
        if not self._placings:
            raise self._refusal or survey.nothing_found("tracks")

    def placed(self, trial: Trial, arena: Arena) -> Trial:
        origins = {**trial.origins, "arena": "the animals table"}
        return replace(trial, arena=self._placings[trial.name](arena), origins=origins)

    def _is_group(self, recording: Recording, name: str) -> bool:
        where, keypoint = recording.where, self._options.keypoint
        if keypoint and not recording.has_keypoints:
            raise InputError(f"--keypoint is {keypoint!r}, and {where} has none. Leave it out.")
        for track in recording.tracks:
            # Some trackers write the largest float for an animal that they have lost.
            if (beyond := np.abs(track.xy) > np.float64(limits.COORDINATE)).any():
                track.xy = np.where(beyond, np.nan, track.xy)
            if (lost := lost_rows(track.xy, track.ticks)).any():
                marker = "{:g},{:g}".format(*track.xy[lost][0])
                self._log.alert(f"Positions written as {marker} in {{}} were taken as lost.", where)
                track.xy = np.where(lost[:, None], np.nan, track.xy)
        seen = [track.animal for track in recording.tracks if track.seen.any()]
        if len(seen) < 2:
            rows = sum(len(track.ticks) for track in recording.tracks)
            self._log.alert("Left out, with fewer than two animals: {}.", f"{name} ({rows:,} rows)")
            self._refusal = self._refusal or InputError(
                f"{where} holds {f'only one animal ({seen[0]})' if seen else 'no position'}, and "
                "it takes two to lead and follow. Give the files of all the animals together, or "
                "name their column with --columns animal=NAME."
            )
        return len(seen) > 1

    def _trial(self, recording: Recording, name: str) -> Trial:
        trial, unit, self._placings[name] = make_trial(recording, name, self._options)
        self.rates.add(trial.fps)
        self._units.setdefault(unit, recording.where)
        # A wide table's traits are the trial's, and so belong to each animal.
        for (_, animal), trait, value in recording.traits:
            self.records += [((name, a), trait, value) for a in trial.animals if animal in (a, "")]
        return trial

    def unit(self) -> str:
        stated = {unit: where for unit, where in self._units.items() if unit != "units"}
        if len(stated) > 1:
            files = some(f"{where} is in {unit}" for unit, where in stated.items())
            raise InputError(f"{files}. Pass --unit and --scale, or analyse them apart.")
        if len(self._units) > 1:
            self._log.note("Some files state no unit. Check that their lengths match the others'.")
        return next(iter(stated)) if len(self._units) == len(stated) else "units"
