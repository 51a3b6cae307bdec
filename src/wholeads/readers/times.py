"""A column of times as seconds. Nothing here guesses between day and month."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from functools import cached_property
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa

from wholeads.errors import InputError
from wholeads.readers import dates, limits
from wholeads.readers.dates import DAY
from wholeads.readers.log import Log
from wholeads.readers.names import SECONDS, key, unit_of, zone_of
from wholeads.readers.table import Block, Table
from wholeads.readers.values import Cells, as_text, matches, numbers, pc

# "numbers" have no stated unit, and "clock" is a time of day with no date.
Kind = Literal["dated", "clock", "seconds", "numbers"]
NUMBER_FORMATS = ("seconds", "milliseconds", "minutes", "hours", "days", "unix", "excel")
_STAMP = (
    r"^(?P<date>.*?)[T ,_]*(?:(?P<clock>\d\d?:\d\d(?::\d\d)?)(?P<fraction>[.,]\d*)?"
    r"(?P<half> ?[AaPp]\.?[Mm]\.?)? *(?P<zone>[^ ]*|[A-Z]+ [+-][\d:]+))?$"
)
_PACKED = {10: ["%y%m%d%H%M"], 12: ["%y%m%d%H%M%S", "%Y%m%d%H%M"], 14: ["%Y%m%d%H%M%S"]}
_EXCEL_1970 = 25569
EARLIEST = dates.day_start(f"{limits.FIRST_YEAR}-01-01", "ymd")
LATEST = dates.day_start(f"{limits.LAST_YEAR}-12-31", "ymd") + DAY


@dataclass(frozen=True)
class TimeOptions:
    """--time-format and --timezone, checked."""

    log: Log
    time_format: str | None = None
    zone_name: str = "UTC"

    def __post_init__(self) -> None:
        if self.time_format is None or self.time_format in NUMBER_FORMATS:
            return
        try:
            pd.to_datetime(["0"], format=self.time_format, errors="coerce")
            valid = "%" in self.time_format
        except (ValueError, re.error):
            valid = False
        if not valid:
            raise InputError(
                f'--time-format is {self.time_format!r}. Give a pattern such as "%d/%m/%Y %H:%M:%S",'
                f" or one of: {', '.join(NUMBER_FORMATS)}."
            )


def checked_zone(name: str | None) -> str:
    """The zone's name as the time zone database spells it."""
    if name is None or str(name).upper() == "UTC":
        return "UTC"
    spelled = {zone.casefold(): zone for zone in available_timezones()}.get(str(name).casefold())
    if spelled is None:
        raise InputError(
            f"--timezone is {name!r}, which is not a known zone. Give a name such as "
            "Europe/Madrid, or Etc/GMT-2 for a clock that is always 2 hours ahead of UTC."
        )
    return spelled


class TimeColumn:
    """Reads the times in column `index`, with their dates in column `date` if they have none.

    `kind` is known after the first value. `siblings` are columns whose dates have the same order.
    `field_sheet` is for the dates in an animals or deployments table.
    """

    def __init__(
        self,
        table: Table,
        index: int,
        options: TimeOptions,
        *,
        date: int | None = None,
        utc: bool = False,
        siblings: Iterable[int] = (),
        field_sheet: bool = False,
    ) -> None:
        self._table, self._index, self._date, self._options = table, index, date, options
        self._field_sheet, self._siblings = field_sheet, siblings
        self.columns = [index] if date is None else [index, date]
        stated = [zone for i in self.columns if (zone := zone_of(table.names[i]))]
        self._stated = stated[0] if stated else "+0" if utc else None
        self._format = options.time_format
        if field_sheet and self._format in NUMBER_FORMATS:
            self._format = self._format if self._format != "excel" else None
        self._numeric: bool | None = None
        self.kind: Kind | None = None

    def read(self, block: Block) -> np.ndarray:
        """Seconds, from 1970 UTC if dated, with NaN for an empty cell."""
        cells = block[self._index]
        if pa.types.is_duration(cells.values.type):
            self.kind = "seconds"
            return cells.values.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        if self._numeric is None:
            first = as_text(cells.values).drop_null()[:100]
            if not len(first):
                return np.full(len(cells.lines), np.nan)
            self._decide(block, first)
        if self._numeric:
            seconds = self._from_numbers(cells)
        else:
            if self._date is not None:
                both = as_text(block[self._date].values), as_text(cells.values)
                cells = cells.holding(pc.binary_join_element_wise(*both, " "))
            seconds = self._from_text(cells)
        if self.kind == "dated" and (wrong := (seconds < EARLIEST) | (seconds > LATEST)).any():
            if self._field_sheet:
                return np.where(wrong, np.copysign(np.inf, seconds), seconds)
            years = f"{limits.FIRST_YEAR} to {limits.LAST_YEAR}"
            raise cells.error(wrong, f"is outside the years {years}. Correct or delete that row.")
        return seconds

    def _decide(self, block: Block, first: pa.Array) -> None:
        cells = block[self._index]
        numeric = matches(
            first, r"^[+-]?([\d ]*[.,]?\d+|\d+\.|[\d,]+\.\d+|[\d.]+,\d+)([eE][+-]?\d+)?$"
        )
        self._numeric = bool(numeric.mean() > 0.5) and "%" not in (self._format or "")
        if self._numeric and self._format is None:
            self._format = self._meaning_of_numbers(cells)
            self._numeric = "%" not in (self._format or "")
        holds_date = matches(first, r"\d[-/. ]\w+[-/. ,]+\d|^\d{10}").mean() > 0.5
        if holds_date or (self._numeric and self.kind != "clock"):
            if self._numeric and self._date is not None and not holds_date:
                self._refuse_several_dates(block[self._date], cells)
            self._date = None

    def _refuse_several_dates(self, days: Cells, cells: Cells) -> None:
        """Numbers that start again each day would put all days on top of each other."""
        values = pd.Series(numbers(cells)).groupby(as_text(days.values).to_pandas())
        spans = values.agg(["min", "max"]).sort_values("min").to_numpy()
        if self._field_sheet is False and (spans[1:, 0] < spans[:-1, 1]).any():
            raise cells.error(
                [True],
                f"is a number that starts again with each date in {days.column!r}. Write times "
                "as hh:mm:ss, or give each date a trial of its own with --columns.",
            )

    def _meaning_of_numbers(self, cells: Cells) -> str | None:
        values = numbers(cells)
        values = values[np.isfinite(values)]
        if not len(values) or unit_of(cells.column) in ("s", "sec", "seconds") and values[0] < 6e8:
            return None
        low, middle, high = np.percentile(values, [1, 50, 99])
        whole = (values % 1 == 0).all()
        meanings = []
        if whole and middle > 1e9:
            text = pd.Series(values[:5000].astype(np.int64)).astype(str)
            packed = _PACKED.get(len(str(int(middle))), [])
            meanings = [f for f in packed if _written_as(text, f)]
        if 6e8 < middle < 4e9 or (6e11 < middle < 4e12 and not meanings):
            meanings.append("unix")
        if self._field_sheet and whole and low > 19e6 and high < 21e6:
            meanings = ["%Y%m%d"]
        if low > 32874 and high < 55000:
            if "date" in key(cells.column):
                meanings = ["excel"]
            elif (np.abs(values * 1e3 - np.rint(values * 1e3)) > 1e-3).any() or self._field_sheet:
                meanings = ["excel", "seconds"]
        if len(meanings) > 1:
            options = " or ".join(f'--time-format "{meaning}"' for meaning in meanings)
            raise cells.error(
                ~np.isnan(numbers(cells)), f"can be read in two ways. Pass {options}."
            )
        if meanings:
            self._options.log.note(
                f'The times in {{}} are numbers, and were read as --time-format "{meanings[0]}".',
                cells.where,
            )
        return meanings[0] if meanings else None

    def _from_numbers(self, cells: Cells) -> np.ndarray:
        values = numbers(cells)
        if self._format == "excel":
            self.kind = "dated"
            return self._to_utc(np.round((values - _EXCEL_1970) * DAY, 3))
        if self._format == "unix":
            self.kind = "dated"
            return np.where(values > 1e11, values / 1e3, values)
        unit = SECONDS.get(self._format or unit_of(cells.column))
        self.kind = "seconds" if unit else "numbers"
        return values * (unit or 1)

    def _from_text(self, cells: Cells) -> np.ndarray:
        if pa.types.is_timestamp(cells.values.type):
            self.kind = "dated"
            return self._from_timestamps(cells.values)
        seconds = np.full(len(cells.lines), np.nan)
        text = cells.values.cast(pa.string())
        if self._format and "%" in self._format:
            seconds = self._by_format(as_text(text), self._format)
            if not np.isnan(seconds).any():
                return seconds
        else:
            for zone in (None, "UTC"):
                try:
                    text[:1].cast(pa.timestamp("us", zone))
                    stamps = text.cast(pa.timestamp("us", zone))
                except pa.ArrowInvalid:
                    continue
                self.kind = "dated"
                return self._from_timestamps(stamps)
        text = pc.if_else(np.isnan(seconds), as_text(text), None)
        return np.where(np.isnan(seconds), self._by_parts(cells, text), seconds)

    def _from_timestamps(self, stamps: pa.Array) -> np.ndarray:
        micro = stamps.cast(pa.timestamp("us", stamps.type.tz), safe=False).cast(pa.int64())
        seconds = micro.to_numpy(zero_copy_only=False) / 1e6
        return seconds if stamps.type.tz else self._to_utc(seconds)

    def _by_format(self, text: pa.Array, pattern: str) -> np.ndarray:
        zoned = "%z" in pattern.lower()
        stamps = pd.to_datetime(text.to_pandas(), format=pattern, errors="coerce", utc=zoned)
        if stamps.isna().all():
            return np.full(len(text), np.nan)
        if not re.search("%[dj]", pattern):
            self.kind = "clock"
            return (stamps - stamps.dt.normalize()).dt.total_seconds().to_numpy()
        if not re.search("%[yY]", pattern):
            raise InputError(f"--time-format is {pattern!r}, which has no year. Add the year.")
        self.kind = "dated"
        return self._from_timestamps(pa.array(stamps))

    def _by_parts(self, cells: Cells, text: pa.Array) -> np.ndarray:
        """Dates and times of day repeat, so each distinct one is read once."""
        given = np.asarray(text.is_valid())
        if not given.any():
            return np.full(len(text), np.nan)
        day, clock, fraction, half, zone = _split(text)
        self.kind = self.kind or ("dated" if matches(day, ".").any() else "clock")
        seconds = _each(pc.binary_join_element_wise(clock, half, ""), dates.time_of_day)
        seconds += _each(fraction, lambda digits: float(f"0.{digits[1:]}"))
        if self.kind == "dated":
            seconds += _each(day, lambda spelled: dates.day_start(spelled, self._order))
        else:
            # 12:30.5 is minutes and seconds, and a date among clock times is a mistake.
            seconds[matches(day, ".") | ~matches(clock, ":.*:")] = np.nan
        offsets = _each(zone, dates.utc_offset)
        if (wrong := given & matches(zone, ".") & np.isnan(offsets) & ~np.isnan(seconds)).any():
            raise cells.error(
                wrong,
                "ends in a zone whose meaning is not fixed. Write offsets such as +02:00, or "
                "delete the zone and pass --timezone.",
            )
        if (wrong := given & np.isnan(seconds)).any():
            raise cells.error(
                wrong,
                "is not a readable time. Correct it, or give the pattern with --time-format, as in "
                '"%d/%m/%Y %H:%M:%S".',
            )
        if self.kind == "clock":
            return seconds
        local = self._to_utc(np.where(np.isnan(offsets), seconds, np.nan))
        return np.where(np.isnan(offsets), local, seconds - offsets)

    @cached_property
    def _order(self) -> str:
        """Day or month first, from --time-format or else from all the dates in the file."""
        given = dates.order_in(self._options.time_format or "")
        if given and not self._field_sheet:
            return given
        columns = [self._index if self._date is None else self._date, *self._siblings]
        seen: set[str] = set()
        for block in self._table.read(columns):
            for cells in block.values():
                seen.update(_split(as_text(cells.values))[0].drop_null().unique().to_pylist())
            orders = dates.possible_orders(seen)
            if (
                len(orders) == 1
                and np.isnan([dates.day_start(d, orders[0]) for d in seen]).sum() < len(seen)
                and any(np.isnan(dates.day_start(d, o)) for d in seen for o in ("dmy", "mdy"))
            ):
                break
        if given in orders or len(orders) == 1:
            return given if given in orders else orders[0]
        cells = block[columns[0]]
        raise cells.error(
            as_text(cells.values).is_valid(),
            "could have the day or the month first, and no other row settles it. Pass "
            '--time-format "%d/%m/%Y %H:%M:%S" or "%m/%d/%Y %H:%M:%S".',
        )

    def _to_utc(self, local: np.ndarray) -> np.ndarray:
        if self._stated:
            return local - dates.utc_offset(self._stated)
        name, log = self._options.zone_name, self._options.log
        if np.isnan(local).all():
            return local
        if name == "UTC":
            log.note("The times in {} state no zone, and were taken as UTC.", self._table.where)
            return local
        log.note(f"The times in {{}} state no zone, and were taken as {name}.", self._table.where)
        seconds, doubtful = to_utc(local, ZoneInfo(name))
        if doubtful:
            log.note(
                "Some times in {} fall in an hour that daylight saving skips or repeats. If the "
                "logger's clock never changed, pass a fixed --timezone such as Etc/GMT-1.",
                self._table.where,
            )
        return seconds


def _written_as(text: pd.Series, pattern: str) -> bool:
    stamps = pd.to_datetime(text, format=pattern, errors="coerce")
    return bool((stamps.dt.strftime(pattern) == text).mean() > 0.99)


def _split(text: pa.Array) -> list[pa.Array]:
    """Date, clock, fraction, am or pm, and zone."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    return pc.extract_regex(text, _STAMP).flatten()


def _each(text: pa.Array, read: Callable[[str], float]) -> np.ndarray:
    coded = text.dictionary_encode()
    values = np.array([*map(read, coded.dictionary.to_pylist()), np.nan])
    return values[np.asarray(coded.indices.fill_null(-1))]


def to_utc(local: np.ndarray, zone: tzinfo) -> tuple[np.ndarray, bool]:
    """Wall-clock seconds as UTC, and whether any fell in a skipped or repeated hour.

    A repeated hour is its first pass until the rows step back in time. A skipped hour keeps the
    offset from before the change.
    """
    codes, quarters = pd.factorize(np.clip(local, EARLIEST, LATEST) // 900)
    epoch = pd.Timestamp(0).to_pydatetime().replace(tzinfo=zone)
    moments = [epoch + timedelta(seconds=900 * quarter) for quarter in quarters]
    before, after = (
        np.array(
            [
                *(
                    (m.replace(fold=fold).utcoffset() or timedelta()).total_seconds()
                    for m in moments
                ),
                0,
            ]
        )[codes]
        for fold in (0, 1)
    )
    repeated = np.flatnonzero(before > after)
    doubtful = bool((before != after).any())
    # One run of neighbouring rows is one logger's passage through the hour.
    for run in np.split(repeated, np.flatnonzero(np.diff(repeated) > 1) + 1):
        back = np.flatnonzero(np.diff(local[run]) < 0)
        if len(back) == 1:
            second_pass = run[back[0] + 1 :]
            before[second_pass] = after[second_pass]
    return local - before, doubtful
