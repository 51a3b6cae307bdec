from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from shoals import tandem

from validation.drawn_groups import SIMULATORS, drawn_group, leadership
from validation.flock_worlds import analyse, as_trial
from wholeads.report.tracks.order_findings import leadership_findings
from wholeads.simulate.shoal import Fish, simulate_shoals
from wholeads.tracks.order.front_test import _error_by_spells
from wholeads.tracks.order.memory import WAVES, margin_of


def test_identical_animals_seldom_have_a_significant_leader():
    groups = [
        leadership(drawn_group(np.random.default_rng([7, run]), name, frames=600)[0]).leaders
        for name in SIMULATORS
        for run in range(10)
    ]
    assert np.mean([(leaders["front_p"] <= 0.05).any() for leaders in groups]) <= 0.07
    missed = [(own["front_share_low"] > 0.5) | (own["front_share_high"] < 0.5) for own in groups]
    assert np.concatenate(missed).mean() <= 0.07


@pytest.mark.parametrize("animals", [2, 6])
def test_a_faster_fish_is_found_and_named(animals):
    kinds = {str(k): Fish(speed=80 if k else 100) for k in range(animals)}
    trial = simulate_shoals(trials=1, animals=animals, frames=9000, seed=0, kinds=kinds)[0]
    result = leadership(trial)
    assert (result.leaders["front_p"] <= 0.05).tolist() == [True] + [False] * (animals - 1)
    assert leadership_findings(result)[0].text.startswith("Most often in front is fish1")


def test_an_order_that_never_changes_shows_no_preference():
    result = analyse(as_trial(tandem()))
    first = result.leaders.iloc[0]
    assert first[["front_share", "role", "front_flag"]].tolist() == [
        1,
        "leader",
        "places seldom change",
    ]
    assert first["front_p"] > 0.05 and first["front_share_low"] < 0.5
    assert "places changed too seldom" in leadership_findings(result)[0].text


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=30))
def test_spells_are_runs_ahead_of_most_companions_or_behind(frames):
    frames = [(1, 0), *frames]
    leads = [ahead - behind for ahead, behind in frames if ahead + behind]
    spells = [sum(run) for _, run in groupby(leads, np.sign)]
    places = np.array(frames).T[:, None].repeat(2, axis=1)
    expected = np.linalg.norm(spells) / np.sum(frames) / 2
    np.testing.assert_allclose(_error_by_spells(places, np.ones(2)), expected)


def test_with_one_memory_the_margin_is_that_of_a_t_interval():
    margin = margin_of(np.ones(1), np.array([[0.1]]))
    assert margin == pytest.approx(0.1 * stats.t.ppf(0.975, WAVES), abs=1e-4)
