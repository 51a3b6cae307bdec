import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from shoals import COARSE, shoals

from wholeads.errors import InputError
from wholeads.resampling.executor import Executor
from wholeads.simulate.shoal import FISH
from wholeads.tracks import (
    compare_categories,
    compare_estimator,
    interaction_maps,
    reduce_tracks,
    repeat_tests,
)

TURNS_MORE = replace(FISH, turning=1.3)


def least_p(seed, method):
    study = reduce_tracks(shoals(seed, trials=10, frames=800), method=method, **COARSE)
    return compare_categories(study, resamples=99, seed=seed).tests["p_adjusted"].min()


def test_identical_fish_differ_only_when_leaders_are_named_on_the_tested_frames():
    assert sum(least_p(seed, "default") <= 0.05 for seed in range(40)) <= 5
    assert sum(least_p(seed, "published") <= 0.05 for seed in range(10)) >= 5


def test_a_30_percent_difference_in_turning_is_found_where_it_lies():
    study = reduce_tracks(shoals(1, TURNS_MORE, FISH, trials=40, frames=9600), compare="kind")
    comparison = compare_categories(study, resamples=499)
    p = comparison.tests.set_index(["measure", "axes", "statistic"])["p_adjusted"].sort_index()
    assert p["turn_rate", "y"].min() <= 0.05
    assert p["turn_rate", "fitted", "attraction_strength"] <= 0.05
    assert p["turn_rate", "fitted", "alignment_strength"] > 0.05
    maps = interaction_maps(study, p_adjusted=comparison.bins)
    marked = maps["turn_rate_y"].where(maps["turn_rate_y_p"] <= 0.05, drop=True)
    assert marked.size
    assert ((marked[0] - marked[1]) * marked["y"] > 0).all()


@pytest.mark.parametrize(
    "options, reason",
    [
        ({"trials": 1}, "single trial of 2"),
        ({"trials": 1, "animals": 5}, "single trial of 5"),
        ({"trials": 2, "between": True}, "each category has a single trial"),
    ],
)
def test_too_few_trials_give_a_reason_and_no_test(options, reason):
    comparison = compare_categories(reduce_tracks(shoals(**options), compare="kind", **COARSE))
    assert comparison.tests.empty
    assert reason in comparison.untested


def test_memory_does_not_grow_with_the_resamples(monkeypatch):
    monkeypatch.setattr("wholeads.resampling.familywise.KEPT", 1000)
    monkeypatch.setattr("wholeads.tracks.comparison.randomisation.KEPT", 1000)
    study = reduce_tracks(
        shoals(trials=20, frames=60), compare="kind", method="published", **COARSE
    )
    peaks = []
    for resamples in (3_000, 30_000):
        tracemalloc.start()
        compare_categories(study, resamples=resamples, executor=Executor(threads=1))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_repeats_agree_and_settle_with_more_relabellings():
    study = reduce_tracks(shoals(trials=14), compare="kind", method="published", **COARSE)
    table = repeat_tests(study, resamples=(100, 2000), repeats=4)
    spread = (table["p_largest"] - table["p_smallest"]).groupby(table["resamples"]).mean()
    assert len(table) == 84
    assert 0 < spread[2000] < spread[100] / 2
    assert (table["differing_pairs"] > 0).mean() < 0.15


def box_means(samples, x, y):
    near = [np.abs(samples[n].to_numpy() - c[..., None]) <= 20 for n, c in (("x", x), ("y", y))]
    inside = near[0] & near[1]
    with np.errstate(invalid="ignore"):
        return inside @ samples["speed"].to_numpy() / inside.sum(axis=2)


def test_an_estimator_that_bins_gives_the_built_in_tests():
    tracks = shoals(trials=8, frames=100)
    study = reduce_tracks(tracks, method="published", **COARSE)
    own = compare_estimator(tracks, study, box_means, resamples=19, seed=3).tests
    built_in = compare_categories(study, resamples=19, seed=3).tests
    built_in = built_in.query("measure == 'speed' and axes == 'xy'")
    np.testing.assert_allclose(own[["observed", "p"]], built_in[["observed", "p"]])
    with pytest.raises(InputError, match="shape"):
        compare_estimator(tracks, study, lambda samples, x, y: 0.0)


@pytest.mark.parametrize("kinds", ["ab", "abc"])
def test_the_fitted_statistics_equal_those_of_each_category_solved_alone(kinds):
    tracks = shoals(trials=6, animals=len(kinds), kinds=dict.fromkeys(kinds, FISH))
    study = reduce_tracks(tracks, compare="kind", **COARSE)
    labels, sums = study.design.draw(0, range(40)), study.rules[0]
    fits = [[sums.solve(sums.tested[row == k].sum(0)) for k in range(len(kinds))] for row in labels]
    literal = np.ptp(sums.strengths(np.array(fits), "attraction"), axis=1)
    np.testing.assert_allclose(sums.statistics(labels, len(kinds))[:, 0], literal, rtol=1e-6)
