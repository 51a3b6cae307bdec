"""Keeping some times only, and packing empty ones, held against their definitions."""

import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from wholeads.provenance import OUTSIDE
from wholeads.tracks import Trial
from wholeads.tracks.data import LONGEST_EMPTY


def within(times, spans):
    return np.array([any(start <= time < end for start, end in spans) for time in times], bool)


def fixes(trial):
    frame, animal = np.nonzero(np.isfinite(trial.positions[..., 0]))
    return np.c_[trial.times[frame], animal, trial.positions[frame, animal]]


def drawn_trial(rng):
    positions = rng.normal(size=(3000, 2, 2))
    positions[rng.random((3000, 2)) < 0.1] = np.nan
    for start in rng.integers(-300, 3000, 3):
        positions[max(start, 0) : start + rng.integers(300, 900)] = np.nan
    rows = pd.DataFrame({"rows_read": np.isfinite(positions[..., 0]).sum(axis=0)}, ["a", "b"])
    return Trial("t", ("a", "b"), positions, 4, start=100, rows=rows)


@pytest.mark.parametrize("seed", range(8))
def test_a_trial_keeps_exactly_the_fixes_within_and_counts_the_rest(seed):
    rng = np.random.default_rng(seed)
    trial, (first, second) = drawn_trial(rng), np.sort(rng.integers(0, 900, (2, 3, 2)))
    cut, all_fixes = trial.during(first).during(second), fixes(trial)
    kept = within(all_fixes[:, 0], first) & within(all_fixes[:, 0], second)
    np.testing.assert_array_equal(fixes(cut), all_fixes[kept])
    assert cut.rows[OUTSIDE].sum() == (~kept).sum()


@pytest.mark.parametrize("seed", range(8))
def test_packing_keeps_every_time_and_users_get_every_frame(seed):
    trial = drawn_trial(np.random.default_rng(seed))
    tracks = wl.Tracks([trial])
    packed = tracks.packed()[0]
    np.testing.assert_array_equal(fixes(packed), fixes(trial))
    np.testing.assert_array_equal(tracks[0].positions, trial.positions)
    seen = np.flatnonzero(np.isfinite(packed.positions).any(axis=(1, 2)))
    assert np.diff(seen).max() <= LONGEST_EMPTY + 1


def test_a_rounded_frame_time_is_at_its_bound():
    trial = Trial("t", ("a", "b"), np.zeros((900, 2, 2)), 30, start=0.1)
    assert {len(trial.during([(k / 10, (k + 1) / 10)]).positions) for k in range(1, 300)} == {3}


@pytest.mark.parametrize("seed", range(8))
def test_detections_are_not_observed_outside_the_spans(seed):
    rng = np.random.default_rng(seed)
    time, spans = rng.permutation(100), np.sort(rng.integers(0, 100, (3, 2)))
    table = pd.DataFrame({"time": time, "end": time + 5, "animal": [*"ab"] * 50, "station": "s"})
    field = pd.DataFrame({"animal": "a", "start": [-np.inf, 60], "end": [40, np.inf]})
    cut = wl.Detections(table, dated=False, tag_windows=field).during(spans)
    assert cut.table["time"].tolist() == time[within(time, spans)].tolist()
    assert within(cut.table["end"] - 0.5, spans).all()
    assert cut.rows["rows_read"].sum() - cut.rows[OUTSIDE].sum() == len(cut.table)
    grid = np.arange(-1, 101.0)
    windows = cut.tag_windows.set_index("animal")
    for own, given in (
        (windows.loc[["a"]], (grid < 40) | (grid >= 60)),
        (cut.station_windows, True),
    ):
        observed = within(grid, own[["start", "end"]].to_numpy())
        np.testing.assert_array_equal(observed, within(grid, spans) & given)
