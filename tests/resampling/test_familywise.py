import numpy as np
import pytest

from wholeads.resampling import familywise
from wholeads.resampling.familywise import adjust_points, westfall_young


def family(rows, weights=1.0, observed=0):
    null = np.delete(rows, observed, axis=0)
    weights = np.broadcast_to(weights, rows.shape[1])
    return westfall_young(rows[observed], np.array_split(null, 9), weights=weights, exact=False)


def statistics(size, tests=6):
    rng = np.random.default_rng(0)
    return np.abs(rng.normal(size=(size, 1)) + rng.normal(size=(size, tests))) * np.arange(
        1, tests + 1
    )


def test_lies_within_the_ties_of_the_literal_step_down():
    rows = statistics(400)
    rows[0] = np.quantile(rows, 0.93, axis=0) * np.linspace(0.7, 1.3, 6)
    p = (rows[None] >= rows[:, None]).mean(axis=1)
    order = np.argsort(p[0])
    least = np.column_stack([p[:, order[k:]].min(axis=1) for k in range(6)])
    low, high = (
        np.maximum.accumulate(f(least, p[0, order]).mean(axis=0)) for f in (np.less, np.less_equal)
    )
    result = family(rows)
    np.testing.assert_allclose(result.p, p[0])
    assert (low < result.p_adjusted[order]).all()
    assert (result.p_adjusted[order] <= high + 1e-12).all()
    assert ((result.p_low < result.p) & (result.p < result.p_high)).all()


@pytest.mark.parametrize("weights", [1.0, [9, 1, 1, 1, 1, 1]])
def test_exactly_alpha_of_all_exchangeable_outcomes_are_rejected(weights):
    rows = statistics(100)
    rejected = [family(rows, weights, k).p_adjusted.min() <= 0.05 for k in range(100)]
    assert sum(rejected) == 5


def test_few_resamples_can_still_find_a_clear_effect_among_many_tests():
    rows = statistics(100, 50)
    rows[0, 0] = 30
    assert family(rows).p_adjusted[0] == 0.01


def test_undefined_resamples_count_against_significance_and_ties_count():
    rows = np.ones((100, 3))
    rows[0], rows[1:31, 0] = [9, 1 + 1e-13, np.nan], np.nan
    result = family(rows)
    np.testing.assert_allclose(result.p, [0.31, 1, np.nan])
    assert np.isnan(result.p_adjusted[2])


def test_resamples_beyond_those_kept_are_counted_alike(monkeypatch):
    rows = statistics(9001)
    rows[0] = np.quantile(rows, 0.98, axis=0) * np.linspace(0.8, 1.1, 6)
    whole = family(rows)
    monkeypatch.setattr(familywise, "KEPT", 2000)
    bounded = family(rows)
    assert len(bounded.null) == 2000
    np.testing.assert_array_equal(bounded.p, whole.p)
    np.testing.assert_allclose(bounded.p_adjusted, whole.p_adjusted, atol=0.015)


def test_points_hold_the_rate_over_all_surfaces():
    rows = statistics(100, 8).reshape(100, 2, 4)
    peaks = rows.max(axis=2)
    least = [
        np.min(adjust_points(list(rows[k]), np.delete(peaks, k, axis=0), exact=False))
        for k in range(100)
    ]
    assert sum(p <= 0.05 for p in least) == 5
