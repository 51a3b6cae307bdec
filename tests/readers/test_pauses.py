"""Recordings with long pauses: memory follows the rows, and every time stays true."""

import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from wholeads.tracks.data import LONGEST_EMPTY

SESSIONS, FRAMES, FIRST = 3, 400, 1.6e9
POSITIONS = wl.simulate.simulate_flock(animals=3, frames=SESSIONS * FRAMES)[0].positions


def in_sessions(starts, fps=1.0, *, offsets=(0, 0, 0), positions=POSITIONS):
    """A logger's table, and the true time of each frame."""
    times = (np.array(starts)[:, None] + np.arange(FRAMES) / fps).ravel()
    stamps = pd.to_datetime(FIRST + (times[:, None] + offsets).ravel(), unit="s").round("ms")
    x, y = positions.reshape(-1, 2).T
    table = pd.DataFrame({"time": stamps, "animal": [*"abc"] * len(times), "x": x, "y": y})
    return table, FIRST + times


@pytest.mark.parametrize("seed", range(6))
def test_sessions_that_start_at_any_moment_keep_their_fixes_and_times(seed):
    rng = np.random.default_rng(seed)
    fps = rng.choice([0.1, 1, 5, 30])
    table, times = in_sessions(rng.uniform(1e4, 1e6, SESSIONS).cumsum(), fps)
    trial = wl.read_tracks(table, unit="m").packed()[0]
    seen = np.isfinite(trial.positions[:, 0, 0])
    assert len(seen) == SESSIONS * FRAMES + (SESSIONS - 1) * LONGEST_EMPTY
    np.testing.assert_array_equal(trial.positions[seen], POSITIONS)
    np.testing.assert_allclose(trial.times[seen], times, rtol=0, atol=0.01)


def test_offset_loggers_are_interpolated_at_the_true_times():
    times = in_sessions([0, 5e4 + 0.6, 9e6])[1] - FIRST
    offsets = np.array([0, 0.3, 0.5])
    moving = (times[:, None] + offsets)[..., None] * [1, 1]
    table = in_sessions([0, 5e4 + 0.6, 9e6], offsets=offsets, positions=moving)[0]
    trial = wl.read_tracks(table, unit="m").packed()[0]
    late = trial.positions[..., 0] - (trial.times - FIRST)[:, None]
    assert np.nanmax(np.abs(late)) < 1e-3 < 0.99 < np.isfinite(late).sum() / len(table)


def test_a_video_with_a_pause_gives_users_every_frame():
    frames = np.r_[10:20:2, 5000:5010:2].repeat(2)
    table = pd.DataFrame({"frame": frames, "animal": [*"ab"] * 10, "x": frames, "y": range(20)})
    trial = wl.read_tracks(table, fps=4)[0]
    rows = np.flatnonzero(np.isfinite(trial.positions[:, 0, 0]))
    np.testing.assert_array_equal(trial.start + rows / trial.fps, frames[::2] / 4)


def test_a_span_too_long_to_lay_out_is_refused_only_when_that_is_asked_for():
    tracks = wl.read_tracks(in_sessions([0, 1e7, 1e8], 30)[0], unit="m")
    assert len(tracks.packed()[0].positions) < 2000
    with pytest.raises(wl.InputError, match="the limit is 500,000,000 positions"):
        tracks[0]


@pytest.mark.parametrize("max_lag", [None, 300])
def test_the_length_of_a_pause_changes_no_result_and_times_stay_true(max_lag):
    positions, results = POSITIONS.copy(), []
    positions[900:960, :2] = POSITIONS[900:960, [1, 0]]
    for starts in ([0, 2e3, 4e3], [0, 9e4, 3e6]):
        table, times = in_sessions(starts, positions=positions)
        result = wl.analyse_tracks(wl.read_tracks(table, unit="m"), max_lag=max_lag)
        mended = result.suspects.query("action == 'mended'")
        assert mended[["start", "end"]].to_numpy().tolist() == [[times[900], times[960]]]
        assert result.animals["longest_gap"].max() == np.diff(starts).max() - FRAMES
        results.append(result)
    for name in ("influence", "leaders", "delays", "rules"):
        pd.testing.assert_frame_equal(*(getattr(result, name) for result in results))
