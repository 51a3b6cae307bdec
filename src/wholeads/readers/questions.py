"""The study's own question: --start, --end, --periods and --dyads, as plain checked tables."""

from dataclasses import replace
from datetime import date, timedelta
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

from wholeads.detections.data import Detections
from wholeads.errors import InputError
from wholeads.readers.bounds import read_bounds
from wholeads.readers.coverage import Coverage
from wholeads.readers.dyads import read_dyads
from wholeads.readers.log import Log, some
from wholeads.readers.periods import read_periods
from wholeads.readers.side_tables import DYADS, PERIODS
from wholeads.readers.survey import Sheet, Survey
from wholeads.readers.tables.names import vocabulary
from wholeads.readers.tables.table import FrameTable
from wholeads.readers.tables.times import TimeOptions
from wholeads.tracks.data import Tracks

Data = TypeVar("Data", Tracks, Detections)
Moment: TypeAlias = str | float | date | timedelta | np.datetime64


def prepare(
    data: Data,
    *,
    start: Moment | None = None,
    end: Moment | None = None,
    periods: Sheet | None = None,
    dyads: Sheet | None = None,
) -> tuple[Data, pd.DataFrame | None, pd.DataFrame | None]:
    """Cut the data to `start` and `end`, and read the two tables. docs/formats.md has the rules.

    The periods have `period`, `start` and `end`, in finite seconds on the data's clock and in
    order. The dyads have `animal`, `other` and what is known of them, with NaN for unknown. For
    tracks, both have `trial` too, and the tracks come back packed.
    """
    if isinstance(data, Tracks):
        data = data.packed()
    if all(option is None for option in (start, end, periods, dyads)):
        return data, None, None
    log, whole = Log(), Coverage.of(data)
    pattern = str(data.provenance.settings.get("time_format") or "")
    times = TimeOptions(log, pattern if "%" in pattern else None, whole.zone or "UTC")
    bounds = {"start": _as_text(start), "end": _as_text(end)}
    cut = whole
    if any(bounds.values()):
        data = data.during(_stretch(bounds, whole, times))  # type: ignore[arg-type]
        cut = Coverage.of(data)
    survey = Survey(vocabulary({}, PERIODS, DYADS), times)
    of_periods = survey.sheet("periods", periods, PERIODS)
    of_dyads = survey.sheet("dyads", dyads, DYADS)
    phases = read_periods(of_periods, whole, cut, times) if of_periods else None
    pairs = read_dyads(of_dyads, whole, log) if of_dyads else None
    named = {"periods": of_periods and of_periods.where, "dyads": of_dyads and of_dyads.where}
    provenance = data.provenance + log.provenance(bounds | named)
    if isinstance(data, Detections):
        phases, pairs = (None if t is None else t.drop(columns="trial") for t in (phases, pairs))
        return replace(data, provenance=provenance), phases, pairs
    data.provenance = provenance
    return data, phases, pairs


def _as_text(moment: Moment | None) -> str | None:
    if isinstance(moment, timedelta):
        return f"{moment.total_seconds()}s"
    return None if moment is None else str(moment)


def _stretch(
    bounds: dict[str, str | None], whole: Coverage, times: TimeOptions
) -> dict[str, list[tuple[float, float]]] | list[tuple[float, float]]:
    """The spans that --start and --end leave, by trial for tracks."""
    given = {role: text for role, text in bounds.items() if text}
    table = FrameTable(pd.DataFrame({f"--{role}": [given[role]] for role in given}), "the options")
    roles = {role: index for index, role in enumerate(given)}
    rows = read_bounds(table, table.whole(), roles, whole, times).set_index("trial", drop=False)
    for role, text in given.items():
        if np.isinf(rows[role]).all() and "inf" not in text.casefold():
            raise InputError(f"--{role} is {text!r}, which is not a time. Correct it.")
    asked = " ".join(f"--{role} {text}" for role, text in given.items())
    filled = whole.with_pairs(rows)
    if not filled.any():
        raise whole.empty(f"The stretch {asked}")
    spans = rows[["start", "end"]].drop_duplicates().to_numpy()
    when = whole.words(*spans[0]) if len(spans) == 1 else f"within {asked} of each trial's start"
    times.log.alert(f"Only the time {when} was analysed.")
    if not filled.all():
        times.log.alert(f"Left out, with no two animals in that time: {some(rows.index[~filled])}.")
    by_trial = {trial: [span] for trial, *span in rows[["trial", "start", "end"]].to_numpy()}
    return by_trial[""] if isinstance(whole.data, Detections) else by_trial
