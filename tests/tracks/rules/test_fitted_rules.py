from dataclasses import replace

import numpy as np
import pytest
from shoals import COARSE, changed, shoals, with_gaps_and_rests

from wholeads import read_tracks
from wholeads.simulate.shoal import FISH, planted_rules
from wholeads.tracks import Tracks, fit_influence, fit_rules, kinematics, reduce_tracks
from wholeads.tracks.rules.products import ANSWERED, SAME, WHOLE, Model, cue_weights, products
from wholeads.tracks.rules.responses import step_weights, tamed
from wholeads.tracks.rules.steps import in_steps

TEN = {"animals": 10, "trials": 3, "frames": 2400}
MIXED = np.array([0.5, 0.7, -0.3, 0.2, -0.1])


def fitted(fish, **options):
    tracks = shoals(2, fish, **{"trials": 16, "frames": 4800, **options})
    rules = fit_rules(reduce_tracks(tracks, compare="kind", bin_step=16), together=True)
    return {" ".join(name): rows for name, rows in rules.groupby(["measure", "term"])}


@pytest.mark.parametrize("options", [{"tank": 300}, TEN, {"noise": 0.3}, TEN | {"noise": 0.3}])
def test_planted_functions_are_recovered(options):
    functions = fitted(FISH, **options)
    names = set(functions) & set(planted_rules(FISH, np.ones(1)))
    assert len(names) == 3 + ("tank" in options)
    for name in names:
        value, true = functions[name]["value"], planted_rules(FISH, functions[name]["at"])[name]
        assert np.corrcoef(value, true)[0, 1] >= 0.95
        assert value @ true / (true @ true) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("inertia, noise", [(0, 0), (0, 0.05), (0, 0.5), (0.15, 0), (0.15, 0.1)])
def test_a_world_without_alignment_shows_none(inertia, noise):
    alignment = fitted(replace(FISH, alignment=0, inertia=inertia), noise=noise)[
        "turn_rate alignment"
    ]
    assert abs(alignment["value"].mean()) < 0.1


def test_a_category_that_is_tracked_worse_does_not_seem_to_align_more():
    rng = np.random.default_rng(0)
    tracks = shoals(3, trials=16, frames=4800, between=True)
    noise = iter([0.5, 0] * 8)
    tracks = changed(tracks, lambda p: p + next(noise) * rng.standard_normal(p.shape))
    rules = fit_rules(reduce_tracks(tracks, compare="kind", bin_step=16))
    strength = rules.query("term == 'alignment'").groupby("category")["strength"].first()
    assert strength["a"] == pytest.approx(strength["b"], rel=0.2)


def test_sums_of_products_equal_the_literal_ones(monkeypatch):
    trial = changed(shoals(trials=1, animals=3, frames=90), with_gaps_and_rests)[0]
    model, raw = Model(100, 80, False), kinematics(trial, smooth=False)
    angle, turn = np.arctan2(raw.heading[..., 1], raw.heading[..., 0]), raw.turn_rate[:, 0]
    halfway = (trial.positions[1:] + trial.positions[:-1]) / 2
    end = halfway + raw.velocity[:-1] / trial.fps / 2

    def row(t, late):
        cells = np.zeros(24)
        for other in (1, 2):
            place = halfway[t - 1, other] + raw.velocity[t - 1, other] / trial.fps
            dx, dy = place - halfway[t, 0] if late else np.diff(end[t, [0, other]], axis=0)[0]
            if not np.isnan(dx):
                sines = np.sin([np.arctan2(dy, dx), angle[t - late, other]] - angle[t, 0])
                splines = model.basis("attraction", np.hypot([dx], dy))
                cells += np.outer(np.nan_to_num(sines), splines).ravel()
        return np.append(cells, [1, *np.nan_to_num([turn[t - k] * (t >= k) for k in (3, 2, 1, 0)])])

    steps = in_steps(trial, 0)
    calm = tamed(steps, 0, "turn_rate", step_weights(steps, 80, 0, "turn_rate"))
    literal = np.zeros(model.shape("turn_rate")[1:])
    for t in range(2, 88):
        if not np.isnan(turn[t - 2 : t + 1]).any():
            weight = raw.speed[t, 0] ** 2 / (raw.speed[t, 0] ** 2 + 40**2)
            perceived = np.append(row(t, 1)[:-1], calm[t])
            literal[WHOLE] += weight * np.outer(perceived, perceived)
            literal[SAME] += weight * np.outer(row(t, 0), row(t, 0)) * (t >= 40)
            answered = sum(w * row(t + 1 - k, 0) for k, w in enumerate(MIXED))
            answered[24:] = row(t, 0)[24:]
            literal[ANSWERED] += weight * np.outer(row(t, 0), answered) * (t >= 40)
    monkeypatch.setattr("wholeads.tracks.rules.products.cue_weights", lambda stride: MIXED)
    fast = products(steps, slice(40, None), None, model, 0)[0][0]
    assert literal[SAME].any()
    np.testing.assert_allclose(fast, literal, atol=1e-7)


@pytest.mark.parametrize("stride", [1, 2, 5])
def test_the_weights_of_the_cues_undo_the_averaging_of_frames(stride):
    walk = np.random.default_rng(0).standard_normal(40_000 * stride).cumsum().cumsum()
    turns = np.diff(walk.reshape(-1, stride).mean(axis=1), 2)
    lagged = np.lib.stride_tricks.sliding_window_view(turns, 4)[:, ::-1]
    whitening = np.append(1, -np.linalg.lstsq(lagged[:, 1:], lagged[:, 0])[0])
    later = (stride - 1) / (2 * stride)
    expected = np.convolve([later, 1 - later], whitening / whitening.sum())
    np.testing.assert_allclose(cue_weights(stride), expected, atol=0.03)


def test_the_rule_reproduces_the_measured_curves():
    functions = fitted(FISH, trials=8, noise=0.3)
    for name in ("turn_rate attraction", "speed_change attraction"):
        assert functions[name]["agreement"].iloc[0] > 0.9
    assert functions["turn_rate alignment"]["measured"].isna().all()


def test_animals_that_only_differ_in_preferred_speed_show_no_rule_of_speed():
    quick, slow = (replace(FISH, speeding=0, speed=speed) for speed in (84, 80))
    tracks = shoals(1, quick, slow, trials=12, frames=2400)
    rules = fit_rules(reduce_tracks(tracks, compare="kind", **COARSE), together=True)
    rows = rules.query("measure == 'speed_change' and term == 'attraction'")
    assert (rows["low"] * rows["high"] <= 0).mean() > 0.7


def test_real_termites_close_the_gap_and_the_male_steers(real_data):
    tracks = read_tracks(real_data / "tracks" / "termites", fps=30)
    tracks = Tracks(tracks[:5])
    study = reduce_tracks(tracks, compare="animal", **COARSE | {"radius": 27, "bin_step": 27})
    rules = fit_rules(study).query("measure == 'speed_change' and term == 'attraction'")
    for _, rows in rules.groupby("category"):
        assert np.interp(25, rows["at"], rows["value"]) > 10
    gains = fit_influence(tracks, study).pairs.pivot(index="trial", columns="follower")["turning"]
    assert (gains["1"] > gains["0"] + 0.5).all()


def test_one_trial_gets_bands_from_stretches_of_time():
    rules = fit_rules(reduce_tracks(shoals(trials=1, frames=3000), **COARSE))
    assert (rules["low"] < rules["high"]).all()
    assert set(rules["category"]) == {"leader", "follower"}
