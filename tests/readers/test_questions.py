"""--start, --end, --periods and --dyads."""

import hashlib
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from wholeads.readers.questions import prepare
from wholeads.tracks import Trial

ZONE = "Europe/Madrid"


def at(text, zone=ZONE):
    return pd.Timestamp(text, tz=zone).timestamp()


def study(start=0.0, traits=None):
    positions = np.random.default_rng(0).normal(size=(3000, 3, 2))
    trials = [Trial("a", ("1", "2", "3"), positions, 10, start=start)]
    trials.append(Trial("b", ("1", "2", "3"), positions[:1000], 10, start=start))
    return wl.Tracks(trials, traits=traits)


@pytest.fixture(scope="module")
def tags():
    """Four tags, heard in turn every 15 minutes over a change of the clocks."""
    time = np.arange(at("2024-03-25"), at("2024-04-05"), 900)
    animal = np.resize(["007", "008", "A69-9001-12", "Bo"], len(time))
    table = pd.DataFrame({"time": time, "animal": animal, "station": "reef"})
    return wl.Detections(table, timezone=ZONE)


def written(tmp_path, text, name="table.csv"):
    (tmp_path / name).write_text(text.replace(" / ", "\n") + "\n")
    return tmp_path / name


@pytest.mark.parametrize("start", [90, "90", "90s", "1.5min", "1:30", "0:01:30", timedelta(0, 90)])
def test_times_within_each_trial(start):
    cut = prepare(study(), start=start, end="2min")[0]
    assert [(t.start, len(t.positions)) for t in cut] == [(90, 300), (90, 100)]


def test_times_are_on_the_clock_that_the_outputs_use_unless_they_have_a_plus():
    assert prepare(study(50), start=60)[0][0].start == 60
    assert prepare(study(50), start="+60")[0][0].start == 110
    assert "a runs from 50 s" in " ".join(prepare(study(50), start=10)[0].provenance.alerts)


def test_a_trial_with_nothing_left_is_named():
    cut = prepare(study(), start=200)[0]
    assert list(cut.animals) == ["a"]
    assert cut.provenance.alerts[-1].endswith("in that time: b.")


def test_gps_tracks_take_dates_and_times_since_their_start():
    first = at("2024-05-01 10:00", "UTC")
    for start in ("2024-05-01 10:01", "2024-05-01T12:01:00+02:00", "1min", 60, first + 60):
        assert prepare(study(first), start=start)[0][0].start == first + 60


@pytest.mark.parametrize(
    ("end", "last"),
    [
        ("2024-03-31", "2024-03-31 23:45"),
        (date(2024, 3, 31), "2024-03-31 23:45"),
        ("31/03/2024", "2024-03-31 23:45"),
        ("20240331", "2024-03-31 23:45"),
        ("31 March 2024 12:00", "2024-03-31 11:45"),
        (datetime(2024, 3, 31), "2024-03-30 23:45"),
        (pd.Timestamp("2024-03-30", tz="UTC"), "2024-03-30 00:45"),
        ("2d", "2024-03-26 23:45"),
    ],
)
def test_ends_are_in_the_sites_zone_and_a_bare_date_includes_its_day(tags, end, last):
    assert prepare(tags, end=end)[0].table["time"].max() == at(last)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": "2024-04-02", "end": "2024-03-27"}, "--end '2024-03-27' is not after the start"),
        ({"start": "2025-01-01"}, "is empty.*from 2024-03-25 00:00:00 CET to 2024-04-04 23:45"),
        ({"start": "10:30"}, "could be a moment on the calendar"),
        ({"start": 2024}, "could be a moment on the calendar"),
        ({"start": "01/04/2024"}, "order of day, month and year. Write"),
        ({"start": "soon"}, "--start 'soon' is not a time"),
        ({"start": "2024-02-30"}, "not a readable time"),
        ({"end": np.nan}, "not a time"),
        ({"start": 1e300}, "is empty"),
    ],
)
def test_bad_stretches(tags, options, cause):
    with pytest.raises(wl.InputError, match=cause):
        prepare(tags, **options)


def test_a_date_on_data_without_dates():
    with pytest.raises(wl.InputError, match="has no dates and runs from 0 s to 300 s"):
        prepare(study(), start="2024-03-01")


def test_periods_of_dates(tags, tmp_path):
    text = "period,start,end / late,2024-04-02, / early,,2024-03-28 / mid,2024-03-28,2024-03-31"
    path = written(tmp_path, text)
    data, periods, _ = prepare(tags, periods=path)
    assert periods["period"].tolist() == ["early", "mid", "late"]
    assert periods["start"].tolist() == [at("2024-03-25"), at("2024-03-28"), at("2024-04-02")]
    assert periods["end"].tolist()[:2] == [at("2024-03-28"), at("2024-04-01")]
    assert 0 < periods["end"].iloc[2] - tags.table["time"].max() < 1e-3
    assert data.provenance.files[-1].sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    frame = pd.read_csv(path, parse_dates=["start", "end"])
    pd.testing.assert_frame_equal(prepare(tags, periods=frame)[1], periods)


def test_periods_of_tracks(tmp_path):
    text = "Period,Start (min),End (min) / calm,0,1 / alarm,1,2 / calm,2,3 / calm,2.5,"
    periods = prepare(study(), start=30, periods=written(tmp_path, text))[1]
    assert periods.to_numpy().tolist() == [
        ["calm", "a", 30, 60],
        ["calm", "b", 30, 60],
        ["alarm", "a", 60, 120],
        ["alarm", "b", 60, 100],
        ["calm", "a", 120, 300],
    ]
    trials = prepare(study(), periods=written(tmp_path, "period,trial / before,B.csv / after,a"))[1]
    assert trials.to_numpy().tolist() == [["before", "b", 0, 100], ["after", "a", 0, 300]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("period,start / x,0 / y,9", "has no column 'end'"),
        ("period,start,end,trail / x,0,9,a / y,9,20,a", "unknown column 'trail'"),
        ("period,start,end / x,0,90 / y,60,", "'x' and 'y' overlap from 60 s to 90 s in trial a"),
        ("period,start,end / x,0,90 / x,5,9 / y,60,", "overlap from 60 s to 90 s"),
        ("period,start,end / x,0,9 / y,20,10", "line 3: '10' in column 'end' is not after"),
        ("period,start,end / x,0,9 / y,400,500", "'y' .from 400 s to 500 s. is empty.* to 300 s"),
        ("period,start,end / x,0,9 / X,20,30", "takes two to compare"),
        ("period,start,end / x,0,9 / ,20,30", "names no period"),
        ("period,trial / x,a / y,c", "'c' in column 'trial' is no trial. The trials are: a, b"),
        ("period,start (frames),end / x,0,9 / y,9,20", "is not a time"),
    ],
)
def test_bad_periods(tmp_path, text, cause):
    with pytest.raises(wl.InputError, match=cause):
        prepare(study(), periods=written(tmp_path, text))


def known(tags, tmp_path, text, name="table.csv"):
    dyads = prepare(tags, dyads=written(tmp_path, text, name))[2]
    return dyads.set_index(["animal", "other"])


@pytest.mark.parametrize(
    ("value", "yes", "no"),
    [("TRUE", "yes", "no"), ("1", 1, 0), ("mate", "mate", "not mate")],
)
def test_a_list_of_mates_says_that_the_others_are_not(tags, tmp_path, value, yes, no):
    bond = known(tags, tmp_path, f"animal,other,bond / 007,bo,{value} / 8,12,{value}")["bond"]
    assert bond["007", "Bo"] == bond["Bo", "007"] == bond["A69-9001-12", "008"] == yes
    assert (len(bond), (bond == no).sum()) == (12, 8)


def test_a_bare_list_of_pairs_takes_its_files_name(tags, tmp_path):
    mates = known(tags, tmp_path, "animal,other / 007,008", "mates.csv")["mates"]
    assert mates.value_counts().to_dict() == {"no": 10, "yes": 2}


def test_unlisted_numbers_are_unknown_and_directions_may_differ(tags, tmp_path):
    text = "animal,other,wins,mates / 007,008,3,yes / 008,007,1, / Bo,007,0,no / Bo,Bo,9,no"
    dyads = known(tags, tmp_path, text)
    assert dyads.to_dict("index") == {
        ("007", "008"): {"wins": 3, "mates": "yes"},
        ("008", "007"): {"wins": 1, "mates": "yes"},
        ("007", "Bo"): {"wins": 0, "mates": "no"},
        ("Bo", "007"): {"wins": 0, "mates": "no"},
    }


def test_a_no_for_animals_outside_the_study_still_makes_unlisted_pairs_unknown(tags, tmp_path):
    with pytest.raises(wl.InputError, match="do not differ in mates"):
        known(tags, tmp_path, "animal,other,mates / 007,008,yes / Al,Cy,no")


def test_dyads_of_tracks_match_individuals_or_tracks():
    who = {"trial": [*"aaabbb"], "animal": [*"123123"], "individual": [*"PQRRQP"]}
    tracks = study(traits=pd.DataFrame(who))

    def mates(**columns):
        data, _, dyads = prepare(tracks, dyads=pd.DataFrame({**columns, "mates": True}))
        return {*dyads[dyads["mates"] == "yes"].iloc[:, :3].sum(axis=1)}, data.provenance.alerts

    pairs, alerts = mates(animal=["P", "P"], other=["Q", "Z"])
    assert pairs == {"a12", "a21", "b32", "b23"}
    assert alerts[0].endswith("match no animal were left out: Z.")
    assert mates(animal=[1], other=[3], trial="b")[0] == {"b13", "b31"}
    assert not tracks.provenance.alerts


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("animal,friend,kin / 007,008,1", "has no column 'other'"),
        ("animal,other,kin / Al,Cy,1", "Al, Cy match no animal. The data have 007"),
        ("animal,other,kin / 007,008,1 / 007,008,2", "gives 007 and 008 two values of kin: 1, 2"),
        ("animal,other,kin / 007,008,no", "do not differ in kin"),
        ("animal,other,kin / 007,,1", "names no animal"),
        ("animal,other,trial / 007,008,a", "detections have none"),
    ],
)
def test_bad_dyads(tags, tmp_path, text, cause):
    with pytest.raises(wl.InputError, match=cause):
        known(tags, tmp_path, text)


@pytest.mark.parametrize("periods", ["period,start,end,trial / x,0,1,a", "period,trial / x,a"])
def test_the_tables_may_lie_among_the_data(tmp_path, periods):
    written(tmp_path, periods, "periods.csv")
    written(tmp_path, "animal,other,kin / Al,Bo,0.5", "related_animals.csv")
    written(tmp_path, "animal,sex,other / Al,m,lame / Bo,f,", "sheet.csv")
    rows = [f"{k},{name},{k},{k % 2}" for k in range(9) for name in ("Al", "Bo")]
    path = written(tmp_path, " / ".join(["frame,animal,x,y", *rows]), "a.csv")
    tracks = wl.read_tracks(tmp_path, fps=1)
    path.write_text("time,animal\n1,Al\n2,Bo\n3,Al\n")
    for data in (tracks, wl.read_detections(tmp_path)):
        assert data.traits["sex"].tolist() == ["male", "female"]
        assert not data.provenance.alerts
