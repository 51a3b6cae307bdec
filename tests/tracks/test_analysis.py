import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from shoals import changed, shoals
from threadpoolctl import threadpool_limits

from wholeads import analyse_tracks
from wholeads.errors import InputError
from wholeads.resampling.executor import Executor
from wholeads.simulate.shoal import FISH, simulate_shoals
from wholeads.tracks import Tracks, Trial, reduce_tracks

OPTIONS = {"resamples": 99, "seed": 4}
STUDY = shoals(trials=7, animals=3, frames=500)
STUDY = Tracks([replace(trial, body_length=None) for trial in STUDY], traits=STUDY.traits)


@pytest.fixture(scope="module")
def original():
    return analyse_tracks(STUDY, **OPTIONS)


@settings(max_examples=4)
@given(st.floats(0.1, 6), st.floats(-1e4, 1e4))
def test_turning_and_shifting_the_arena_changes_nothing(original, angle, shift):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    moved = analyse_tracks(changed(STUDY, lambda p: p @ turn + shift), **OPTIONS)
    assert moved.settings == original.settings
    pd.testing.assert_frame_equal(moved.tests, original.tests)
    pd.testing.assert_frame_equal(moved.rules, original.rules, atol=1e-5)
    xr.testing.assert_allclose(moved.maps, original.maps, atol=1e-6)


def test_a_mirror_flips_turning(original):
    mirrored = analyse_tracks(changed(STUDY, lambda p: p * [1, -1]), **OPTIONS)
    np.testing.assert_allclose(
        mirrored.maps["turn_rate_xy"][..., ::-1], -original.maps["turn_rate_xy"]
    )
    np.testing.assert_allclose(mirrored.maps["speed_xy"][..., ::-1], original.maps["speed_xy"])
    pd.testing.assert_frame_equal(mirrored.tests, original.tests)


def test_reversing_time_swaps_leader_and_follower():
    tracks = simulate_shoals(trials=3, frames=2400, seed=1)
    roles = [
        reduce_tracks(each, method="published").tracks["category"]
        for each in (tracks, changed(tracks, lambda p: p[::-1]))
    ]
    assert (roles[0] != roles[1]).all()


@pytest.mark.parametrize("compare", [None, "kind"])
def test_names_and_order_do_not_change_even_the_random_p_values(compare):
    trials = [
        replace(
            t,
            name=t.name[::-1],
            animals=tuple(a[::-1] for a in t.animals[::-1]),
            positions=t.positions[:, ::-1],
        )
        for t in STUDY[::-1]
    ]
    traits = STUDY.traits.map(lambda text: {"a": "z"}.get(text, text[::-1]))
    first, second = (
        analyse_tracks(tracks, compare=compare, **OPTIONS).tests
        for tracks in (STUDY, Tracks(trials, traits=traits))
    )
    pd.testing.assert_frame_equal(first, second)


def test_one_seed_gives_the_same_tables_on_any_number_of_threads():
    one, three = (analyse_tracks(STUDY, resamples=1100, executor=Executor(n)) for n in (1, 3))
    pd.testing.assert_frame_equal(one.tests, three.tests, check_exact=True)
    xr.testing.assert_identical(one.maps, three.maps)
    assert pickle.loads(pickle.dumps(one)).tests.equals(one.tests)


def test_leaders_come_from_the_first_part_and_maps_from_the_last():
    quick = replace(FISH, speed=110)
    first, last = (
        shoals(1, *kinds, trials=6, frames=2000) for kinds in ((quick, FISH), (FISH, quick))
    )
    joined = [
        replace(a, positions=np.vstack([a.positions, a.positions[:1] * np.nan, b.positions]))
        for a, b in zip(first, last, strict=True)
    ]
    analysis = analyse_tracks(Tracks(joined), resamples=9)
    named = analysis.animals.merge(first.traits)
    assert (named["category"] == named["kind"].map({"a": "leader", "b": "follower"})).all()
    assert named["frames_compared"].between(790, 1800).all()
    ahead = (analysis.maps["presence_x"] * analysis.maps["x"]).sum("x")
    assert ahead.sel(category="leader") > 0


def test_a_single_trial_is_mapped_whole_with_its_own_leader():
    analysis = analyse_tracks(shoals(trials=1, animals=5))
    assert analysis.tests.empty
    assert (analysis.animals["frames_compared"] == 399).all()
    assert analysis.animals["category"].tolist() == analysis.leaders["role"].tolist()


def test_a_trial_with_one_usable_animal_is_skipped_or_refused():
    alone = Trial("alone", ("a", "copy"), STUDY[0].positions[:, [0, 0]] + [[0, 0], [1e-3, 0]], 40)
    analysis = analyse_tracks(Tracks([alone, *STUDY[:2]]), resamples=9)
    assert set(analysis.animals["trial"]) - set(analysis.leaders["trial"]) == {"alone"}
    with pytest.raises(InputError, match="two usable animals"):
        analyse_tracks(Tracks([alone]))


def test_the_threads_of_matrix_products_change_no_digit():
    tracks, results = simulate_shoals(trials=20, frames=1200, seed=0), []
    for threads in (1, 4):
        with threadpool_limits(threads):
            results.append(analyse_tracks(tracks, resamples=99))
    assert results[0].maps.identical(results[1].maps)
    assert results[0].rules.equals(results[1].rules)
    assert results[0].tests.equals(results[1].tests)
