from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reader_samples import detection_table, expected_triples, notes, save, triples, utc, write

from wholeads.errors import InputError
from wholeads.readers import read_detections
from wholeads.readers.tables import text as text_module
from wholeads.readers.tables.zones import to_utc

TABLE = detection_table()


def read_times(folder, times, header="time", **options):
    text = f"{header},animal\n" + "".join(f"{time},a{n}\n" for n, time in enumerate(times))
    return read_detections(write(folder / "d.csv", text), **options)


def seconds(folder, times, header="time", **options):
    return read_times(folder, times, header, **options).table["time"].tolist()


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M:%S",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%y %H:%M:%S,000",
        "%y-%m-%d %H:%M:%S",
        "%d-%b-%Y %H:%M:%S",
        "%a, %B %d, %Y %H:%M:%S UTC",
        "%Y%m%d %H:%M:%S",
        "%y%m%d%H%M%S",
        "%Y%m%d%H%M%S",
    ],
)
def test_spellings_need_no_option(tmp_path, monkeypatch, pattern):
    monkeypatch.setattr(text_module, "BLOCK_CHARACTERS", 500)
    path = save(tmp_path / "d.csv", TABLE.assign(time=TABLE["time"].dt.strftime(pattern)))
    assert triples(read_detections(path)) == expected_triples(TABLE)


def test_day_and_month_are_never_guessed(tmp_path):
    times = ["01/02/2024 10:00", "03/02/2024 11:30"]
    with pytest.raises(InputError, match=r"line 2: '01/02/2024 10:00'.*--time-format"):
        read_times(tmp_path, times)
    assert seconds(tmp_path, times, time_format="%d/%m/%Y %H:%M")[0] == utc("2024-02-01 10:00")
    assert seconds(tmp_path, times, time_format="%m/%d/%Y %H:%M:%S")[0] == utc("2024-01-02 10:00")
    assert seconds(tmp_path, [*times, "03/13/2024 11:30"])[0] == utc("2024-01-02 10:00")
    with pytest.raises(InputError, match="is not a readable time"):
        read_times(tmp_path, ["13/02/2024 10:00", "02/14/2024 10:00"])


@pytest.mark.parametrize(
    ("time", "problem"),
    [
        ("soon", "is not a readable time"),
        ("2024-02-30 10:00:00", "is not a readable time"),
        ("2024-02-03 25:00:00", "is not a readable time"),
        ("2024-02-03 10:00:00 123", "not a fixed zone"),
        ("2024-02-03 10:00:00 EST", "not a fixed zone"),
        ("9999-01-01 00:00:00", "outside the years"),
    ],
)
def test_a_bad_time_is_named(tmp_path, time, problem):
    with pytest.raises(InputError, match=rf"d\.csv, line 3: '{time}' in column 'time' .*{problem}"):
        read_times(tmp_path, ["2024-02-03 10:00:00", time, "2024-02-03 11:00:00"])


@pytest.mark.parametrize(
    ("header", "time", "expected"),
    [
        ("time", "2021-07-01 12:00:00", "10:00"),
        ("Time (UTC)", "2021-07-01 12:00:00", "12:00"),
        ("timestampUTC", "2021-07-01 12:00:00", "12:00"),
        ("Date and Time (UTC-04:00)", "2021-07-01 12:00:00", "16:00"),
        ("time", "2021-07-01T12:00:00+05:30", "06:30"),
        ("time", "1 Jul 2021 12:00:00.25 -0100", "13:00:00.25"),
        ("time,timezone", "2021-07-01 12:00:00,UTC", "12:00"),
        ("time,time_utc", "2021-07-01 15:00:00,2021-07-01 12:00:00", "12:00"),
        ("date,time", "2021-07-01,12:00:00", "10:00"),
        ("date,time", "2021-07-01,2021-07-01 12:00:00", "10:00"),
        ("date,time", "2021-07-01 00:00:00,12:00:00", "10:00"),
        ("date,time", "44378,0.5", "10:00"),
        ("date,time", "2021-07-01,93005", "07:30:05"),
        ("datetime", "44378.5", "10:00"),
        ("time", "1625140800", "12:00"),
        ("time", "1625140800250", "12:00:00.25"),
    ],
)
def test_zones(tmp_path, header, time, expected):
    assert seconds(tmp_path, [time], header, timezone="europe/madrid") == [
        utc(f"2021-07-01 {expected}")
    ]


def test_the_notes_say_which_zone_was_assumed(tmp_path):
    assert "taken as UTC" in notes(read_times(tmp_path, ["2021-07-01 12:00"]))
    assert not notes(read_times(tmp_path, ["2021-07-01 12:00Z"]))


@pytest.mark.parametrize(
    "columns", ["date=On,time=At (UTC)", "time=On+At (UTC)", {"time": "on + at"}]
)
def test_date_and_time_by_columns(tmp_path, columns):
    got = seconds(
        tmp_path, ["2021-07-01,12:00:00"], "On,At (UTC)", columns=columns, timezone="Asia/Tokyo"
    )
    assert got == [utc("2021-07-01 12:00")]


def test_daylight_saving_edges(tmp_path):
    for night in ("2021-03-28", "2021-10-31"):
        true = pd.date_range(night, periods=24, freq="10min", tz="UTC")
        local = true.tz_convert("Europe/Madrid").strftime("%Y-%m-%d %H:%M:%S")
        assert seconds(tmp_path, local, timezone="Europe/Madrid") == [t.timestamp() for t in true]
    skipped = read_times(tmp_path, ["2021-03-28 02:30:00"], timezone="Europe/Madrid")
    assert skipped.table["time"][0] == utc("2021-03-28 01:30")
    assert "daylight saving" in notes(skipped)


@given(
    st.integers(10**9, 2 * 10**9),
    st.sampled_from(["America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu"]),
)
def test_zones_match_the_standard_library(local, zone):
    moment = datetime(1970, 1, 1, tzinfo=ZoneInfo(zone)) + timedelta(seconds=local)
    assert to_utc(np.array([local], float), zone)[0][0] == moment.timestamp()


def test_numbers_have_no_calendar(tmp_path):
    assert not read_times(tmp_path, [0.5, 90000]).dated
    assert seconds(tmp_path, [1500, 2000], "time (ms)") == [1.5, 2]
    assert seconds(tmp_path, [1.5, 2], time_format="hours") == [5400, 7200]
    with pytest.raises(InputError, match='"excel" or --time-format "seconds"'):
        read_times(tmp_path, [44378.520833, 44379.1])
    assert seconds(tmp_path, [44378.25], time_format="excel") == [utc("2021-07-01 06:00")]


@pytest.mark.parametrize(
    ("header", "times", "message"),
    [
        ("time", ["10:00:00", "09:00:00"], "no date"),
        ("date", [f"2021-07-0{day}" for day in range(1, 6)], "no time of day"),
        ("date,time", ["2021-07-01,7.5", "2021-07-01,99.5", "2021-07-02,8.5"], "starts again"),
    ],
)
def test_half_a_time_is_refused(tmp_path, header, times, message):
    with pytest.raises(InputError, match=message):
        read_times(tmp_path, times, header)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("timezone", "Mars/Olympus"),
        ("time_format", "dd/mm"),
        ("time_format", "%Q"),
        ("columns", "when=time"),
    ],
)
def test_bad_options(option, value):
    with pytest.raises(InputError, match="--" + option.replace("_", "-")):
        read_detections(TABLE, **{option: value})
