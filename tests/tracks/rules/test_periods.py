"""Gains that are compared between periods."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wholeads import Tracks
from wholeads.simulate import simulate_shoals
from wholeads.tracks import reduce_tracks
from wholeads.tracks.rules.influence import influence_during
from wholeads.tracks.rules.periods import _pieces

COARSE = {"compare": "kind", "bin_step": 50, "bin_width": 50}


def in_periods(tracks, study, **spans):
    every = {period: dict.fromkeys(tracks.animals, own) for period, own in spans.items()}
    return [influence_during(tracks, study, every, period) for period in every]


@pytest.fixture(scope="module")
def shoals():
    tracks = simulate_shoals(trials=30, frames=2400, seed=1)
    return tracks, reduce_tracks(tracks, **COARSE)


def test_a_short_period_is_not_more_heedful_than_a_long_one(shoals):
    short, long = in_periods(*shoals, short=[(0, 10)], long=[(10, 60)])
    (alone,) = in_periods(*shoals, long=[(10, 60)])
    means = [each.animals["heeds"].mean() for each in (short, long, alone)]
    assert means[0] == pytest.approx(means[1], abs=0.15)
    assert means[1] > means[2] + 0.1
    # Each pair's own test still has the whole period.
    np.testing.assert_array_equal(long.pairs["p"], alone.pairs["p"])


def test_equal_periods_of_steady_movement_are_fitted_whole(shoals):
    late = in_periods(*shoals, early=[(0, 30)], late=[(30, 60)])[1]
    assert late.animals.equals(in_periods(*shoals, late=[(30, 60)])[0].animals)


def test_whole_trials_are_cut_to_the_shortest_period(shoals):
    first, second = list(shoals[0].animals)[:2]
    long, short = {first: [(0, np.inf)]}, {second: [(0, 10)]}
    cut, whole, beside = (
        influence_during(*shoals, spans, "long").animals["heeds"]
        for spans in (
            {"long": long, "short": short},
            {"long": long},
            {"long": long, "other": {second: [(0, np.inf)]}},
        )
    )
    assert whole.equals(beside)
    assert (cut != whole).all()


def test_rests_leave_the_gains_as_they_were():
    tracks = simulate_shoals(trials=4, frames=9600, seed=2, noise=0.2)
    # The same movement again, with a rest after each 3 s.
    again = np.minimum(np.arange(200), 119) + 120 * np.arange(80)[:, None]
    frames = np.append(np.arange(9600), again)
    tracks = Tracks(
        [replace(x, positions=x.positions[frames]) for x in tracks], traits=tracks.traits
    )
    study = reduce_tracks(tracks, **COARSE)
    steady, resting = in_periods(tracks, study, steady=[(0, 240)], resting=[(240.5, 640)])
    for name in ("heeds", "speed_attraction"):
        assert resting.animals[name].mean() == pytest.approx(steady.animals[name].mean(), abs=0.12)


@given(st.integers(40, 600), st.integers(40, 200), st.integers(0, 99))
def test_pieces_are_equal_and_their_overlap_is_counted(count, length, seed):
    usable = 2 + np.sort(np.random.default_rng(seed).choice(1000, count, replace=False))
    pieces, overlap = _pieces(usable, length)
    if len(pieces) == 1:
        assert (count <= 1.1 * length, overlap) == (True, 1)
        return
    inside = np.array([(usable >= x.start + 2) & (usable < x.stop) for x in pieces])
    assert (inside.sum(axis=1) == length).all()
    assert inside.any(axis=0).sum() >= count - 0.1 * length - 1
    assert overlap == pytest.approx((inside.mean(axis=0) ** 2).sum() / length)
