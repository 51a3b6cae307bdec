from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reader_samples import (
    detection_table,
    expected_triples,
    left_out,
    notes,
    save,
    triples,
    utc,
    write,
)

from wholeads.errors import InputError
from wholeads.readers import read_detections

NOON = "2021-07-01 12:00:00"
EXPORTS = {
    "VUE": (
        "\ufeffDate and Time (UTC),Receiver,Transmitter,Sensor Value,Station Name,Latitude\n"
        f"{NOON},VR2W-1,A69-1601-5\n{NOON},VR2W-2,A69-1601-6,,Bay\n",
        [("A69-1601-5", "VR2W-1"), ("A69-1601-6", "Bay")],
    ),
    "Fathom": (
        "VEMCO DATA LOG,2.0.0,vdat\nRECORD TYPE,FIELD,FIELD\nTEMP_DESC,Device Time (UTC),Ambient\n"
        "DET_DESC,Device Time (UTC),Time,Time Offset (h),Serial Number,Full ID,ID\n"
        "DET_SENS_DESC,Device Time (UTC),Time,Time Offset (h),Serial Number,Full ID,ID,Value\n"
        f"TEMP,{NOON},warm\nDET,{NOON},,,54,A69-1601-5,5\n"
        "DET,2021-07-01 11:59:57,2021-07-01 08:00:00,-4,54,A69-9001-6,6\n"
        "DET_SENS,2021-07-01 11:59:57,2021-07-01 08:00:00,-04:00,54,A69-9001-6,6,2.5\n",
        [("A69-1601-5", "54"), ("A69-9001-6", "54")],
    ),
    "OTN": (
        "catalogNumber,station,receiver,tagName,dateCollectedUTC\n"
        f"Lola,Dock,release,A69-1,2021-06-01\nLola,HFX1,146,A69-1,{NOON}\n",
        [("Lola", "HFX1")],
    ),
    "GLATOS": (
        f"animal_id,detection_timestamp_utc,transmitter_id,station\n153,{NOON},9,TTB\n",
        [("153", "TTB")],
    ),
    "IMOS": (
        f"detection_datetime,tag_id,transmitter_deployment_id,station_name\n{NOON},1,2,Reef\n",
        [("2", "Reef")],
    ),
    "ETN": (
        f"date_time,acoustic_tag_id,animal_id,station_name\n{NOON},A69-1,304,de-1\n",
        [("304", "de-1")],
    ),
    "actel": (
        f"Timestamp,Receiver,CodeSpace,Signal\n{NOON}Z,13,R64K,45\n{NOON}Z,13,S256,45\n",
        [("R64K-45", "13"), ("S256-45", "13")],
    ),
    "Thelma": (f"Date and Time (UTC),ID,Protocol,Receiver\n{NOON},50,OPs,54\n", [("OPs-50", "54")]),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_need_no_option(tmp_path, name):
    text, heard = EXPORTS[name]
    detections = read_detections(write(tmp_path / "d.csv", text), timezone="Asia/Tokyo")
    assert triples(detections) == [(utc(NOON), *each) for each in heard]
    assert [file.format for file in detections.provenance.files] == [name]
    assert detections.listed == (name in ("OTN", "GLATOS", "IMOS", "ETN"))
    assert left_out(detections.rows) == {"Fathom": {"duplicate": 1}, "OTN": {"release": 1}}.get(
        name, {}
    )


@pytest.fixture
def study(tmp_path):
    write(
        tmp_path / "TBR_1.csv",
        """Date,Time (UTC),Receiver,Transmitter
2021-07-01,09:00:00,TBR-54,OPs-11
2021-07-02,09:00:00,TBR-54,OPs-11
2021-07-02,09:00:00,TBR-54,OPs-12
2021-07-02,09:05:00,TBR-54,OPs-12
2021-07-02,09:06:00,TBR-54,OPi-12
2021-07-05,21:00:00,TBR-54,OPs-20
2021-07-07,09:00:00,TBR-54,OPs-20
2021-07-10,10:30:00,TBR-54,OPs-20
2021-07-10,11:30:00,TBR-54,OPs-20
2021-07-11,,TBR-54,OPs-20
2021-07-11,10:00:00,TBR-54,
2021-07-11,11:00:00,TBR-99,OPs-11
""",
    )
    write(
        tmp_path / "fish_metadata.csv",
        """fish_id,tag_id,protocol,tag_date,recapture_date,Sex,length_cm,min_delay
Anna,11,OPs,2021-07-02,,F,40,60
Anna,12,Ops,2021-07-02,,female,40,60
Bob,20,OPs,2021-07-01,2021-07-05,m,52.5,60
Cleo,20,OPs,2021-07-09,,Female,,60
Dan,30,OPs,2021-07-09,,U,30,60
""",
    )
    write(
        tmp_path / "deployments.csv",
        """station_id,receiver_id,date_in,date_out
North,54,2021-06-01 10:00,2021-07-10 12:00
South,54,2021-07-10 13:00,
""",
    )
    return tmp_path


def test_a_folder_alone_is_enough(study):
    detections = read_detections(study, timezone="Europe/Madrid")
    assert triples(detections) == [
        (utc("2021-07-02 09:00"), "Anna", "North"),
        (utc("2021-07-02 09:05"), "Anna", "North"),
        (utc("2021-07-05 21:00"), "Bob", "North"),
        (utc("2021-07-10 11:30"), "Cleo", "South"),
        (utc("2021-07-11 11:00"), "Anna", "TBR-99"),
    ]
    assert left_out(detections.rows) == {
        "no_id": 1, "no_time": 1, "unlisted": 1, "outside_tag_dates": 2,
        "outside_deployment": 1, "duplicate": 1,
    }  # fmt: skip
    assert detections.rows.loc["OPi-12", "left_out_unlisted"] == 1
    assert detections.listed
    assert detections.traits["sex"].to_dict() == {"Anna": "female", "Bob": "male", "Cleo": "female"}
    np.testing.assert_array_equal(detections.traits["length_cm"], [40, 52.5, np.nan])
    assert list(detections.traits) == ["sex", "length_cm"]
    assert detections.tag_windows.to_numpy().tolist() == [
        ["Anna", utc("2021-07-01 22:00"), np.inf],
        ["Bob", utc("2021-06-30 22:00"), utc("2021-07-05 22:00")],
        ["Cleo", utc("2021-07-08 22:00"), np.inf],
    ]
    assert detections.station_windows.to_numpy().tolist() == [
        ["North", utc("2021-06-01 08:00"), utc("2021-07-10 10:00")],
        ["South", utc("2021-07-10 11:00"), np.inf],
        ["TBR-99", -np.inf, np.inf],
    ]
    for said in (
        "used as --animals",
        "used as --deployments",
        "never detected: Dan",
        "list TBR-99",
    ):
        assert said in notes(detections)


def test_tables_by_option_glob_or_data_frame(study):
    expected = triples(read_detections(study))
    paths = {"animals": study / "fish_metadata.csv", "deployments": study / "deployments.csv"}
    frames = {name: pd.read_csv(path) for name, path in paths.items()}
    dates = {"animals": pd.read_csv(paths["animals"], parse_dates=["tag_date", "recapture_date"])}
    for source, options in (
        (study, paths), (study / "TBR_1.csv", frames), (study, dates), (study / "*.csv", {}),
        (sorted(study.iterdir()), {}),
    ):  # fmt: skip
        assert triples(read_detections(source, **options)) == expected


def test_two_animals_tables_need_a_choice(study):
    write(study / "tags.csv", "tag,sex\n11,F\n20,M\n")
    with pytest.raises(InputError, match="Say which to use with --animals"):
        read_detections(study)
    assert list(read_detections(study, animals=study / "tags.csv").traits.index) == ["11", "20"]


def test_other_files_are_named_or_refused(study):
    write(study / "weather.csv", "time,temperature\n2021-07-01 10:00,20\n")
    write(study / "sync_tags.csv", "tag\n77\n")
    write(study / "TBR_2.csv", "Date,Time (UTC),Receiver,Transmitter\n")
    write(study / "TBR_3.vrl", "binary")
    said = notes(read_detections(study))
    assert all(name in said for name in ("weather", "sync_tags", "TBR_2", "TBR_3"))
    write(
        study / "TBR_4.csv", "When,Receiver,Transmitter\n" + "2021-07-01 10:00,TBR-54,OPs-11\n" * 2
    )
    with pytest.raises(InputError, match=r"TBR_4\.csv has no time column"):
        read_detections(study)


def test_station(study):
    read = partial(read_detections, study, timezone="Europe/Madrid")
    detections = read(station="south")
    assert set(detections.table["station"]) == {"South"}
    assert left_out(detections.rows)["other_station"] > 0
    assert set(read(station=["North", "South"]).station_windows["station"]) == {
        "North",
        "South",
    }
    with pytest.raises(InputError, match="Choose from: North, South"):
        read(station="East")


def heard(ids, **columns):
    return pd.DataFrame({"time": np.arange(len(ids)) * 10.0, "tag": ids, **columns})


def test_matching_tags():
    ids = ["A69-1601-5"] * 2 + [
        "A69-9002-5",
        "A69-1601-15",
        "007",
        "7",
        "00ab12",
        "R64K-8",
        "R64K-9",
    ]
    animals = pd.DataFrame({"animal": list("pqrs"), "tag": ["5", "7", "00AB12", "8|9"]})
    assert read_detections(heard(ids), animals=animals).table["animal"].tolist() == list("ppqrss")


def test_a_reused_tag_passes_on_at_the_next_start():
    animals = pd.DataFrame({"animal": ["a", "b"], "tag": [5, 5], "start": [0, 15]})
    detections = read_detections(heard([5] * 4), animals=animals)
    assert detections.table["animal"].tolist() == list("aabb")
    assert detections.tag_windows["end"].tolist() == [15, np.inf]


def test_downtime_without_receivers():
    deployments = pd.DataFrame({"station": "Bay", "start": [0, 25, 28], "end": [10, 30, 40]})
    detections = read_detections(heard(["a"] * 5, station="Bay"), deployments=deployments)
    assert detections.table["time"].tolist() == [0, 10, 30, 40]
    assert detections.station_windows[["start", "end"]].to_numpy().tolist() == [[0, 10], [25, 40]]


@pytest.mark.parametrize(
    ("animals", "message"),
    [
        ({"animal": ["a", "b"], "tag": [5, 5]}, "tag 5 is listed for a, b"),
        ({"animal": ["a"], "tag": [6]}, "None match"),
        ({"sex": ["F"]}, "no column of animals or tags"),
        ({"tag": [5], "start": [9], "end": [3]}, "before the start"),
        ({"tag": [5], "start": ["2021-01-01"]}, "plain numbers"),
        ({"tag": [5], "start": [100]}, "2 outside tag dates"),
    ],
)
def test_bad_animals_tables(animals, message):
    with pytest.raises(InputError, match=message):
        read_detections(heard([5, 5]), animals=pd.DataFrame(animals))


def test_inline_traits():
    table = heard(
        list("aabbc"),
        sex=["F", "f", "Male", None, "U"],
        colony=list("xxyyy"),
        rssi=range(5),
        mass=[2, 2, 3.5, 3.5, 1],
    )
    traits = read_detections(table).traits
    assert traits.fillna("").to_dict("list") == {
        "sex": ["female", "male", ""],
        "colony": list("xyy"),
        "mass": [2, 3.5, 1],
    }


def test_letter_case_joins_codes_and_places_but_not_rings():
    detections = read_detections(
        heard(["0A1f", "0A1F", "0A1F", "Rb", "RB"], station=["Bay", "BAY", "Bay", "all", "all"])
    )
    assert detections.table["animal"].tolist() == ["0A1F"] * 3 + ["Rb", "RB"]
    assert set(detections.table["station"]) == {"Bay", "all (station)"}


def test_dict_and_numbered_columns(tmp_path):
    expected = [(1, "a", "site"), (2, "7", "site"), (3.5, "a", "site")]
    assert triples(read_detections({"a": np.array([1, 3.5]), 7: [2], "none": []})) == expected
    path = write(
        tmp_path / "log.txt",
        "GR1\r00F0 01/13/16 10:29:57\r00C3 01/14/16 10:30:21\r00C3 01/14/16 10:30:25\r",
    )
    assert triples(read_detections(path, columns="animal=1,date=2,time=3"))[0] == (
        utc("2016-01-13 10:29:57"),
        "00F0",
        "site",
    )


def test_missing_file_or_column(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv: no such file"):
        read_detections(tmp_path / "nowhere.csv")
    with pytest.raises(
        InputError, match=r"no column 'Place'\. Its columns are: time, animal, station"
    ):
        read_detections(save(tmp_path / "d.csv", detection_table()), columns="station=Place")


@given(st.lists(st.integers(0, 59), min_size=1, max_size=150))
def test_order_and_overlap_change_nothing(rows):
    table = detection_table()
    detections = read_detections(table.iloc[rows])
    assert triples(detections) == expected_triples(table.iloc[sorted(set(rows))])
    assert detections.rows["rows_read"].sum() == len(rows)
    assert left_out(detections.rows).get("duplicate", 0) == len(rows) - len(set(rows))


def test_the_results_of_an_earlier_run_are_not_input(study):
    expected = triples(read_detections(study))
    for folder in (study, study / "results"):
        write(folder / "animals.csv", "animal,rows_read\nAnna,3\n")
        write(folder / "run.json", '{"program": "wholeads", "outputs": {"animals.csv": "0"}}')
    detections = read_detections(study)
    assert triples(detections) == expected
    assert "earlier run" in notes(detections)
