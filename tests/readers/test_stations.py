"""A place is known or asked for, and is never counted twice."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reader_samples import (
    detection_table,
    expected_triples,
    left_out,
    notes,
    save,
    triples,
    write,
)

from wholeads.errors import InputError
from wholeads.readers import read_detections

TABLE = detection_table(200)
NOWHERE = TABLE.drop(columns="station")
SITES = pd.factorize(TABLE["station"])[0]


def stations(detections):
    return detections.table["station"].value_counts().to_dict()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Loc", SITES),
        ("Nest box", SITES),
        ("Futterstelle", TABLE["station"]),
        ("latitude", 50 + SITES / 100),
    ],
)
def test_a_column_of_places_is_not_ignored(name, values):
    table = NOWHERE.assign(**{name: values})
    with pytest.raises(InputError, match=f'--columns "station={name}".*station=none'):
        read_detections(table)
    assert len(stations(read_detections(table, columns={"station": name}))) == 2
    assert stations(read_detections(table, columns="station=none")) == {"site": 200}


def test_a_place_that_differs_only_between_files(tmp_path):
    for site, part in NOWHERE.assign(Loc=SITES).groupby("Loc"):
        save(tmp_path / f"{site}.csv", part)
    with pytest.raises(InputError, match="station=Loc"):
        read_detections(tmp_path)


def test_columns_that_are_no_places_need_no_option():
    table = NOWHERE.assign(
        rssi=SITES, Loc="Wood", release_site=TABLE["animal"] + "'s", notes=TABLE["station"]
    )
    assert stations(read_detections(table)) == {"site": 200}


def test_columns_that_compete_for_the_station():
    table = NOWHERE.assign(location=TABLE["station"], Antenna=np.arange(200) % 2)
    with pytest.raises(InputError, match=r"'Antenna'.*'location'.*--columns"):
        read_detections(table)
    assert triples(read_detections(table, columns="station=location")) == expected_triples(TABLE)
    assert stations(read_detections(table, columns="receiver=Antenna")) == {"0": 100, "1": 100}
    for agreeing in (table.assign(Antenna=SITES), table.assign(Antenna=1)):
        assert triples(read_detections(agreeing)) == expected_triples(TABLE)


def test_station_numbers_that_start_again_at_each_site():
    assert (
        len(stations(read_detections(TABLE.assign(station=np.arange(200) % 4, site=[0, 1] * 100))))
        == 4
    )
    with pytest.raises(InputError, match="station=site"):
        read_detections(TABLE.assign(station=np.arange(200) % 4, site=SITES))


def test_columns_that_compete_for_the_animal():
    table = TABLE.rename(columns={"animal": "individual"}).assign(fish=np.arange(200) % 2)
    with pytest.raises(InputError, match='--columns "animal=fish"'):
        read_detections(table)
    assert triples(read_detections(table, columns="animal=individual")) == expected_triples(TABLE)


def test_columns_that_compete_for_the_time():
    with pytest.raises(InputError, match='--columns "time=time"'):
        read_detections(TABLE.assign(timestamp="2022-01-01 10:00"))
    pieces = TABLE.assign(timestamp=TABLE["time"], time=TABLE["time"].dt.strftime("%H:%M"))
    assert triples(read_detections(pieces)) == expected_triples(TABLE)


def test_files_that_name_no_station(tmp_path):
    for site in (0, 1):
        save(tmp_path / "loggers" / f"F{site}.csv", NOWHERE[site == SITES])
        save(tmp_path / "downloads" / f"{site}.csv", NOWHERE[80 * site :][:120])
    with pytest.raises(InputError, match=r"station=file.*station=none"):
        read_detections(tmp_path / "loggers")
    by_file = read_detections(tmp_path / "loggers", columns="station=file")
    assert stations(by_file) == {"F0": sum(SITES == 0), "F1": sum(SITES == 1)}
    assert stations(read_detections(tmp_path / "downloads")) == {"site": 200}


def test_one_receiver_under_two_names():
    again = NOWHERE[50:].assign(station="W-7")
    detections = read_detections(pd.concat([NOWHERE[:150].assign(station="Weir"), again]))
    assert list(stations(detections).values()) == [200]
    assert left_out(detections.rows) == {"duplicate": 100}
    assert "W-7 and Weir" in detections.provenance.alerts[0]


def test_a_station_keeps_its_name_and_not_its_receivers():
    vue = NOWHERE.set_axis(["Date and Time (UTC)", "Transmitter"], axis=1).assign(Receiver="VR2W-1")
    both = pd.concat([vue, vue[::3].assign(**{"Station Name": "Weir"})])
    assert stations(read_detections(both)) == {"Weir": 200}


def test_neighbours_that_hear_many_of_the_same_pings_stay_apart():
    heard = np.random.default_rng(0).random((2, 200)) < 0.75
    table = pd.concat([NOWHERE[heard[n]].assign(station=f"S{n}") for n in (0, 1)])
    assert stations(read_detections(table)) == {f"S{n}": heard[n].sum() for n in (0, 1)}


def fathom(rows, correction):
    corrected = rows["time"] + pd.Timedelta(seconds=correction)
    lines = "DET," + rows["time"].astype(str) + "," + corrected.astype(str) + ",109924,A69-1-5\n"
    return "VEMCO DATA LOG,2\nDET_DESC,Device Time (UTC),Time,Serial Number,Full ID\n" + lines.sum()


def test_overlapping_downloads_with_different_corrections(tmp_path):
    write(tmp_path / "a.csv", fathom(TABLE[:100], 0.5))
    write(tmp_path / "b.csv", fathom(TABLE[60:150], 1.5))
    vue = {
        "Date and Time (UTC)": TABLE["time"],
        "Receiver": "VR2W-109924",
        "Transmitter": "A69-1-5",
    }
    save(tmp_path / "c.csv", pd.DataFrame(vue)[145:])
    detections = read_detections(tmp_path)
    assert stations(detections) == {"VR2W-109924": 200}
    late = np.sort(detections.table["time"]) - [time for time, _, _ in expected_triples(TABLE)]
    assert late.tolist() == [0.5] * 100 + [1.5] * 50 + [0] * 50
    assert "Two names" not in notes(detections)


def test_places_come_from_the_deployments_or_else_from_the_detections(tmp_path):
    header = "time;animal;station;deploy_lat;deploy_long\n"
    (tmp_path / "a.csv").write_text(f"{header}1;a;reef;41,5;3\n2;b;Reef;0;0\n3;a;reef;?;3\n")
    (tmp_path / "b.csv").write_text(f"{header}4;b;cave;42;4\n5;a;bay;;\n6;a;cave;420;4\n")
    assert read_detections(tmp_path).places.to_dict("split") == {
        "index": ["cave", "reef"],
        "columns": ["longitude", "latitude"],
        "data": [[4, 42], [3, 41.5]],
    }
    listed = pd.DataFrame({"station": ["bay", "cave"], "start": 0, "x": [0, 5], "y": [0, 7]})
    places = read_detections(tmp_path, deployments=listed).places
    assert places.to_dict("index") == {"bay": {"x": 0, "y": 0}, "cave": {"x": 5, "y": 7}}


@pytest.mark.parametrize("relative", [False, True])
def test_notes_name_files_from_the_input(tmp_path, monkeypatch, relative):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data" / "may").mkdir(parents=True)
    (tmp_path / "data/may/a.csv").write_text("time,tag\n2024-05-13 10:00,a\n2024-05-13 10:01,b\n")
    (tmp_path / "data/raw.vrl").write_text("")
    (tmp_path / "animals.csv").write_text("animal,start\na,2024-05-13\nb,\n")
    base = Path() if relative else tmp_path
    notes = " ".join(read_detections(base / "data", animals=base / "animals.csv").provenance.notes)
    named = set(re.findall(r"\S+\.(?:csv|vrl)", notes))
    assert named == {"raw.vrl", str(Path("may/a.csv")), "animals.csv"}
