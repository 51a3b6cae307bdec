"""Starts and ends as people write them: dates, seconds, 5min or 1:30."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from wholeads.errors import InputError
from wholeads.readers.coverage import Coverage
from wholeads.readers.log import some
from wholeads.readers.tables.dates import EXCEL_1970
from wholeads.readers.tables.names import Roles, unit_of
from wholeads.readers.tables.table import Block, Table
from wholeads.readers.tables.times import TimeColumn, TimeOptions
from wholeads.readers.tables.values import NUMERIC, Cells, as_text, each, matches, numbers, pc
from wholeads.readers.tables.zones import to_utc
from wholeads.units import CALENDAR, DAY, SECONDS_IN, seconds

_STOPWATCH = r"^\+?\d+(:[0-5]\d){1,2}([.,]\d+)?$"
_FORMS = "Write seconds, 90s, 5min, 1:30, or a date such as 2024-03-01 12:00."


def read_bounds(
    table: Table, block: Block, roles: Roles, coverage: Coverage, options: TimeOptions
) -> pd.DataFrame:
    """The `row` of the table, `trial`, `start` and `end`, with infinity for an open end.

    A row that names no trial is repeated for each.
    """
    count = len(block[0].lines)
    named = coverage.trials(block[roles["trial"]]) if "trial" in roles else [None] * count
    every = list(coverage.bounds.index)
    each_trial = [(row, t) for row, own in enumerate(named) for t in ([own] if own else every)]
    rows = pd.DataFrame(each_trial, columns=["row", "trial"])
    first, row = coverage.bounds["start"][rows["trial"]].to_numpy(), rows["row"].to_numpy()
    columns = [roles[role] for role in ("start", "end") if role in roles]
    for role, opened in (("start", -np.inf), ("end", np.inf)):
        time, (elapsed, is_day) = np.full(count, np.nan), np.zeros((2, count), bool)
        if role in roles:
            dates = TimeColumn(table, roles[role], options, bounds=columns)
            time, elapsed, is_day = _moments(block[roles[role]], dates, coverage)
        rows[role] = np.where(np.isnan(time[row]), opened, time[row] + first * elapsed[row])
    if is_day.any():
        rows["end"] = _with_last_days(rows, is_day[row], options.zone)
    if (wrong := rows["end"] <= rows["start"]).any():
        wrong = np.isin(np.arange(count), row[wrong])
        start = block[roles["start"]].values[int(wrong.argmax())]
        raise block[roles["end"]].error(wrong, f"is not after the start, {start}. Correct it.")
    if late := _late_starters(rows, coverage):
        options.log.alert(
            "Starts and ends were read on the files' own clock, which does not begin at 0: {}. To "
            "count from the first frame or detection, write a plus, as in +90s.",
            some(late, 3),
        )
    return rows


def _late_starters(rows: pd.DataFrame, coverage: Coverage) -> list[str]:
    """The trials that begin after a bound of theirs, which may be meant to count from then."""
    first = coverage.bounds["start"][rows["trial"]].to_numpy()
    early = rows[["start", "end"]].abs().min(axis=1) < first - 1
    late = coverage.bounds["start"][rows["trial"][early & (coverage.zone is None)].unique()]
    return [
        f"{name or 'the record'} runs {coverage.words(at, np.inf)}" for name, at in late.items()
    ]


def _moments(cells: Cells, dates: TimeColumn, coverage: Coverage) -> tuple[np.ndarray, ...]:
    """Seconds, whether they count from a trial's start, and whether each was a bare date."""
    cells = cells.holding(text := _as_written(cells.values))
    is_packed = matches(text, r"^(19|20)\d{6}(\d{4}|\d{6})?$") & bool(coverage.zone)
    is_number = matches(text, f"^{NUMERIC}$") & ~is_packed
    unit = unit_of(cells.column)
    if unit and unit not in SECONDS_IN and unit != "local":
        raise InputError(f"{cells.where}: column {cells.column!r} is not a time. {_FORMS}")
    plain = numbers(cells.holding(pc.if_else(is_number, text, None))) * SECONDS_IN.get(unit, 1)
    time = np.where(is_number | is_packed, plain, each(text, _duration))
    is_date = np.isnan(time) & np.asarray(text.is_valid()) & ~matches(text, "(?i)^[+-]?inf$")
    if (wrong := is_date & ~matches(text, r"\d.*[-/. ].*\d|^\d{8}")).any():
        raise cells.error(wrong, f"is not a time. {_FORMS}")
    if coverage.zone is None:
        if is_date.any():
            covered = coverage.words(coverage.bounds["start"].min(), coverage.bounds["end"].max())
            problem = f"is not a time on the data's clock, which has no dates and runs {covered}."
            raise cells.error(is_date, f"{problem} Write seconds, 90s, 5min or 1:30.")
        return time, matches(text, r"^\+"), is_date
    _require_plain_meaning(cells, np.where(is_number & (not unit), time, np.nan), coverage)
    try:
        read = dates.read({dates.index: cells.holding(pc.if_else(is_date, text, None))})
    except InputError as error:
        cause = re.split(r"\. (Correct it, or|Pass --time)", str(error))[0]
        raise InputError(f"{cause}. {_FORMS}") from error
    if is_date.any() and dates.kind != "dated":
        raise cells.error(is_date, f"is not a time. {_FORMS}")
    is_day = is_date & ~matches(text, r":|^\d{12}")
    return np.where(is_date, read, time), ~is_date & (time < CALENDAR), is_day


def _as_written(values: pa.Array) -> pa.Array:
    """A data frame's durations and dates as text. A column of midnights holds bare dates."""
    if pa.types.is_duration(values.type):
        elapsed = values.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        return pa.array([None if np.isnan(s) else f"{s}s" for s in elapsed], pa.string())
    text = pc.utf8_normalize(as_text(values), "NFKC")
    if pa.types.is_timestamp(values.type) and not values.type.tz:
        return text if matches(text, " .*[1-9]").any() else pc.utf8_slice_codeunits(text, 0, 10)
    return text


def _duration(text: str) -> float:
    text = text.replace(",", ".").removeprefix("+")
    if re.fullmatch(_STOPWATCH, text):
        return sum(float(part) * 60**place for place, part in enumerate(text.split(":")[::-1]))
    try:
        return seconds(text, "")
    except InputError:
        return np.nan


def _require_plain_meaning(cells: Cells, bare: np.ndarray, coverage: Coverage) -> None:
    """On a calendar, 10:30 may be a time of day, and a number a year or a spreadsheet's date."""
    first, last = coverage.bounds["start"].min() / DAY, coverage.bounds["end"].max() / DAY
    days = np.array([bare - EXCEL_1970, (bare - 1970) * 365.25])
    doubtful = ((days > first - 731) & (days < last + 731)).any(axis=0)
    doubtful |= matches(cells.values, _STOPWATCH) & ~matches(cells.values, r"^\+")
    if doubtful.any():
        raise cells.error(
            doubtful,
            "could be a moment on the calendar or the time since the data begin. Write a date, as "
            "in 2024-03-01 10:30, or a duration with its unit, as in 90s.",
        )


def _with_last_days(rows: pd.DataFrame, is_day: np.ndarray, zone: str) -> np.ndarray:
    """An end that is a bare date includes that day, unless another row starts with it."""
    starts = pd.MultiIndex.from_frame(rows[["trial", "start"]])
    handed_on = pd.MultiIndex.from_frame(rows[["trial", "end"]]).isin(starts)
    ends = rows["end"].to_numpy(copy=True)
    whole = is_day & np.isfinite(ends) & (~handed_on | (rows["start"] == ends).to_numpy())
    local = pd.to_datetime(ends[whole], unit="s", utc=True).tz_convert(zone).tz_localize(None)
    days = (local.normalize() - pd.Timestamp(0)).total_seconds().to_numpy()
    ends[whole] = to_utc(days + DAY, zone)[0]
    return ends
