from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from validation.flock_worlds import as_trial, bursts, flock, independent, noisy
from wholeads.simulate import simulate_flock
from wholeads.tracks.kinematics import kinematics
from wholeads.tracks.screening.check import screen_trial


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def clean(rng):
    return flock(rng, frames=600, animals=4, delay_step=3)


def screen(positions, method="default", **options):
    return screen_trial(as_trial(positions, **options), method=method)


def spoiled(rng, clean):
    positions = np.concatenate([clean, noisy(rng, clean[:, :1], 0.3)], axis=1)
    positions[300:380, [1, 2]] = positions[300:380, [2, 1]]
    positions[100, 3] += 80
    positions[400:410, 3] = np.nan
    return positions


def test_clean_movement_is_untouched(rng, clean):
    speed = np.where(np.arange(1000) < 960, 0.0, 6.0)[:, None, None]
    stampede = noisy(rng, np.cumsum(speed * [1, 0], axis=0) + rng.normal(0, 50, (5, 2)), 0.05)
    path = independent(rng, frames=600, animals=1)
    retraced = np.concatenate([path[5:], path[:-5]], axis=1)
    for positions in (clean, bursts(rng), stampede, retraced):
        np.testing.assert_array_equal(screen(positions).trial.positions, positions)


def test_each_fault_is_mended_and_counted(rng, clean):
    screened = screen(spoiled(rng, clean))
    expected = clean.copy()
    expected[99:102, 3] = expected[400:410, 3] = np.nan
    np.testing.assert_array_equal(screened.trial.positions, expected)
    table = screened.animals
    assert table["swaps"].tolist() == [0, 2, 2, 0, 0]
    assert table["jumps"].tolist() == [0, 0, 0, 2, 0]
    assert table["frames_used"].tolist() == [600, 600, 600, 587, 0]
    assert table.loc[3, ["gaps", "longest_gap"]].tolist() == [1, 0.4]
    assert table.loc[4, ["left_out", "same_as"]].tolist() == ["copy of another track", "000"]
    assert table["typical_speed"][:4].tolist() == pytest.approx([75] * 4, rel=0.05)


def test_published_reports_and_keeps_everything(rng, clean):
    positions = spoiled(rng, clean)
    screened = screen(positions, "published")
    np.testing.assert_array_equal(screened.trial.positions, positions)
    assert screened.min_speed == 0
    assert screened.animals[["swaps", "jumps"]].sum().tolist() == [4, 2]
    assert set(screened.animals["left_out"]) == {""}


@given(st.floats(0, 6.3), st.permutations(range(5)))
def test_rotation_and_column_order_change_nothing(angle, order):
    rng = np.random.default_rng(5)
    positions = spoiled(rng, flock(rng, frames=600, animals=4, delay_step=3))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    before = screen(positions).animals.iloc[order].reset_index(drop=True)
    after = screen((positions @ turn + 500)[:, order]).animals
    pd.testing.assert_frame_equal(*(t.drop(columns=["animal", "same_as"]) for t in (before, after)))


def test_swaps_in_a_ring_back_again_and_in_a_gap(clean):
    positions = clean.copy()
    positions[100:200, :3] = clean[100:200, [1, 2, 0]]
    positions[400:500, [0, 3]] = clean[400:500, [3, 0]]
    positions[398:402, 0] = positions[399:403, 3] = np.nan
    mended = screen(positions).trial.positions
    assert np.nanmax(np.abs(mended - clean)) == 0
    assert np.isnan(mended).sum() == np.isnan(positions).sum()


@pytest.mark.parametrize(("offset", "body_length"), [(0, None), (1, None), (4, 30)])
def test_a_displaced_or_partial_copy_is_left_out(clean, offset, body_length):
    copy = clean[:, 1:2] + offset
    copy[:200] = np.nan
    screened = screen(np.concatenate([copy, clean], axis=1), body_length=body_length)
    assert screened.trial.animals == ("001", "002", "003", "004")


def test_two_animals_exported_as_one_lose_those_frames(clean):
    positions = clean.copy()
    positions[200:250, :2] = clean[200:250, :2].mean(axis=1, keepdims=True)
    assert screen(positions).animals["merged_frames"].tolist() == [50, 50, 0, 0]


def test_fragments_are_flagged_and_scraps_left_out(clean):
    positions = clean.copy()
    positions[200:, 0] = positions[10:, 1] = np.nan
    screened = screen(positions)
    assert screened.trial.animals == ("000", "002", "003")
    assert screened.animals["fragment"].tolist() == [True, True, False, False]


def test_jitter_at_rest_gives_no_heading(rng, clean):
    screened = screen(noisy(rng, np.concatenate([clean, clean[-1:].repeat(600, axis=0)]), 0.3))
    moving = ~np.isnan(kinematics(screened.trial, min_speed=screened.min_speed).heading[..., 0])
    assert moving[:595].all()
    assert moving[605:].mean() < 0.01


def test_animals_without_a_position_keep_their_row(clean):
    rows = pd.DataFrame({"rows_read": [600] * 4 + [7]}, ["000", "001", "002", "003", "lost"])
    table = screen(clean, rows=rows).animals.set_index("animal")
    assert table.loc["lost", ["rows_read", "frames_used"]].tolist() == [7, 0]
    assert table.loc["lost", "left_out"] == "no usable position"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frames", [0, 1, 2, 30])
@pytest.mark.parametrize("value", [0.0, np.nan, np.inf])
def test_empty_tracks_raise_nothing(frames, value):
    assert len(screen(np.full((frames, 2, 2), value)).animals) == 2


@pytest.mark.parametrize("seed", range(3))
def test_the_edits_of_a_check_give_the_checked_trial_again(seed):
    rng = np.random.default_rng(seed)
    trial = simulate_flock(animals=4, frames=500, seed=seed)[0]
    positions = trial.positions.copy()
    positions[100:200, :2] = trial.positions[100:200, [1, 0]]
    positions[:, 3] = positions[:, 2]
    positions[rng.integers(250, 500, 5), 0, 0] = rng.choice([np.nan, np.inf, 1e6], 5)
    trial = replace(trial, positions=positions)
    screened = screen_trial(trial)
    again = screened.edits.applied(trial)
    assert len(screened.edits.moved) and len(again.animals) == 3
    np.testing.assert_array_equal(again.positions, screened.trial.positions)
