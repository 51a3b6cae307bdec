from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from wholeads.errors import InputError
from wholeads.plots import plot_paths, plot_suspects
from wholeads.simulate import simulate_flock
from wholeads.tracks import Circle, Trial, screen_trial
from wholeads.tracks.sketch import POINTS, POINTS_A_TRIAL, sketch_trial, varied


def sketched(trial, trials=1, finds_walls=False):
    return sketch_trial(trial, screen_trial(trial), trials=trials, finds_walls=finds_walls)


def circling(frames, turn=0.02):
    angle = turn * np.arange(frames)[:, None] + [0, 1]
    places = (100 - 60 * np.sin(angle / 7.3) ** 2) * np.exp(1j * angle)
    return Trial("t", ("a", "b"), np.stack([places.real, places.imag], axis=2), 25)


@pytest.mark.parametrize(
    "frames, trials, whole", [(500, 1, True), (20_000, 1, True), (60_000, 50, False)]
)
def test_a_sketch_is_small_and_its_steps_cut_no_corners(frames, trials, whole):
    trial = circling(frames)
    sketch = sketched(trial, trials)
    assert sketch.whole == whole
    assert sketch.paths.size <= 1.02 * min(POINTS // trials, POINTS_A_TRIAL[1])
    assert np.nanmax(np.abs(np.diff(sketch.paths, axis=0))) < 12
    known = sketch.paths[np.isfinite(sketch.paths)]
    assert np.isin(known, trial.positions.view(complex)).all()


def test_no_path_is_drawn_across_a_jump():
    positions = circling(40_000, 0.002).positions.copy()
    positions[20_001:, 0] += 900
    paths = sketched(Trial("t", ("a", "b"), positions, 25)).paths
    assert np.nanmax(np.abs(np.diff(paths, axis=0))) < 12


def test_the_wall_is_the_given_one_or_else_the_one_found():
    trial = circling(9000)
    given, found = sketched(replace(trial, arena=Circle(5, 0, 120))), sketched(trial, 1, True)
    assert given.wall_given and np.allclose(np.abs(given.wall - 5), 120)
    assert not found.wall_given and np.allclose(np.abs(found.wall), 100, rtol=0.05)
    assert not len(sketched(trial).wall)


def test_a_clip_holds_the_trackers_own_frames_around_its_moment_also_after_a_pause():
    trial = simulate_flock(animals=6, frames=3000)[0]
    positions = trial.positions.copy()
    positions[500:1500] = np.nan
    positions[2000:2100, :2] = trial.positions[2000:2100, [1, 0]]
    sketch = sketched(replace(trial, positions=positions, start=60.0).packed())
    [clip] = [clip for clip in sketch.clips if clip.kind == "swap and back"]
    assert (clip.time, clip.animals[: clip.involved]) == (140.0, trial.animals[:2])
    shown = positions[2000 - clip.at : 2000 + clip.at, :2].view(complex)[..., 0]
    assert np.array_equal(clip.places[:, :2], shown)
    ax = plot_suspects({"t": sketch}, ax=Figure().subplots())
    assert any("swap and back at 140.0 s" in text.get_text() for text in ax.texts)


def test_the_first_moments_cover_every_kind_and_trial():
    rows = [("jump", "a")] * 5 + [("jump", "b"), ("swap", "b")]
    moments = pd.DataFrame(rows, columns=["kind", "trial"])
    assert [rows[k] for k in varied(moments)[:3]] == [("swap", "b"), ("jump", "a"), ("jump", "b")]


def test_what_cannot_be_drawn_is_refused():
    sketches = {"t": sketched(circling(200))}
    with pytest.raises(InputError, match="no suspect moment"):
        plot_suspects(sketches)
    with pytest.raises(InputError, match="trial"):
        plot_paths(sketches, "other")
