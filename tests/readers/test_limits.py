"""Input past a limit is refused before memory is set aside for it, and the limit is named."""

import gzip
import io

import h5py
import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from wholeads.readers import limits

POSITIONS = np.random.default_rng(0).normal(size=(50, 2, 2))


def test_files_that_claim_far_more_than_they_hold(tmp_path, monkeypatch):
    header, shape = io.BytesIO(), (2 * 10**8, 2, 2)
    layout = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, layout)
    (tmp_path / "t.npy.gz").write_bytes(gzip.compress(header.getvalue() + bytes(10**6)))
    with h5py.File(tmp_path / "t.h5", "w") as store:
        store.create_dataset("trajectories", shape, "i1", chunks=True)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    table = pd.DataFrame(np.ones((500_000, 4), "i1"), columns=["frame", "animal", "x", "y"])
    table.to_parquet(tmp_path / "t.parquet")
    for path in tmp_path.iterdir():
        with pytest.raises(wl.InputError, match="times its size, and the limit is 200"):
            wl.read_tracks(path, fps=1)


@pytest.mark.parametrize("value", [1e-300, 1e300, np.inf, np.nan, 0, -1])
@pytest.mark.parametrize(
    "option", ["fps", "scale", "body_length", "radius", "bin_width", "max_lag"]
)
def test_extreme_options_of_tracks(option, value):
    reading = {option: value} if option in ("fps", "scale", "body_length") else {}
    limit = ", from .* to " if value > 0 else ""
    with pytest.raises(wl.InputError, match=f"--{option.replace('_', '-')} is .*above 0{limit}"):
        wl.analyse_tracks(wl.read_tracks(POSITIONS, **{"fps": 1, **reading}), **{option: value})


def test_times_that_imply_an_impossible_frame_rate():
    x, y = POSITIONS.reshape(-1, 2).T
    days = np.arange(50).repeat(2) / 25 / 86400
    with pytest.raises(wl.InputError, match="2,160,000 frames a second, and the limit is 10,000"):
        wl.read_tracks(pd.DataFrame({"time": days, "animal": [*"ab"] * 50, "x": x, "y": y}))


@pytest.mark.parametrize(
    ("arena", "cause"), [("circle:0,0,1e300", "limit of 1e"), ("polygon:0,0,1,1,2,2", "one line")]
)
def test_impossible_arenas(arena, cause):
    with pytest.raises(wl.InputError, match=cause):
        wl.read_tracks(POSITIONS, fps=1, arena=arena)


def test_a_position_past_the_limit_is_lost():
    positions = POSITIONS.copy()
    positions[7, 1, 0] = np.finfo("f4").max
    tracks = wl.read_tracks(positions, fps=1)
    assert np.isnan(tracks[0].positions).sum() == 2
    assert tracks[0].rows["left_out_no_position"].tolist() == [0, 1]


@pytest.mark.parametrize("option", ["visit_gap", "max_lag", "cycle"])
def test_endless_durations(option):
    detections = wl.read_detections({"a": range(0, 900, 7), "b": range(3, 900, 11)})
    with pytest.raises(wl.InputError, match="the limit is 100,000 days"):
        wl.analyse_detections(detections, **{option: "1e999"})
