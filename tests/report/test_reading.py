import pandas as pd
from reader_samples import detection_table

from wholeads.readers import read_detections
from wholeads.report.reading import extent, losses, what_was_read


def test_the_extent_of_detections_is_in_the_sites_days():
    table = detection_table()[:2].assign(
        time=["2021-09-10 23:30Z", "2021-09-12 10:00Z"], animal="a"
    )
    assert extent(read_detections(table.assign(station="Bay"), timezone="Asia/Tokyo")) == (
        "Read 2 detections of 1 ID at 1 station, from 11 September 2021 to 12 September 2021."
    )


def test_only_losses_over_one_in_a_hundred_are_named():
    animals = pd.DataFrame({"rows_read": [600, 400], "left_out_duplicate": [5, 0]})
    assert losses(animals) == []
    assert losses(animals.assign(left_out_no_time=[0, 30], changed_name=[100, 100])) == [
        "Left out 3.5% of 1,000 rows: no time (3.0%).",
        "Changed 20.0% of 1,000 rows: given another name (20.0%).",
    ]


def test_a_mistyped_year_does_not_pass_for_the_start_of_the_study():
    times = [pd.Timestamp("2000-01-01"), *pd.date_range("2021-03-01", periods=400, freq="1min")]
    table = pd.DataFrame({"time": times, "animal": "a", "station": "Bay"})
    assert extent(read_detections(table)).endswith("to 1 March 2021 (nearly all on 1 March 2021).")


def test_many_alerts_leave_the_opening_short():
    alerts = [f"Alert {k}." for k in range(9)]
    assert what_was_read("Read.", pd.DataFrame({"rows_read": [9]}), alerts) == [
        *("Read.", "Alert 0.", "Alert 1.", "Alert 2."),
        "The data check has 6 more such notes.",
    ]
