from itertools import product

import numpy as np
import pytest
from scipy import stats

from wholeads.resampling.bits import kernel_seeds, shuffle
from wholeads.resampling.flips import flip_p
from wholeads.resampling.multiple import false_discovery_rate, holm


def p_of(terms, seed=0):
    observed = np.abs(terms.sum(axis=0) / np.sqrt((terms**2).sum(axis=0))).max(keepdims=True)
    states = kernel_seeds(seed, "test", np.arange(1))
    return flip_p(terms, np.array([0, len(terms)]), observed, states, resamples=10_000)[0]


@pytest.mark.parametrize(
    ("blocks", "lean", "tolerance"), [(3, 0, 0), (11, 0.5, 0), (16, 0.3, 0.3), (17, 2, 0.4)]
)
def test_equals_listing_every_flip(blocks, lean, tolerance):
    terms = np.random.default_rng(blocks).normal(lean, 1, (blocks, 3)).cumsum(axis=1).round()
    unit = terms / np.sqrt((terms**2).sum(axis=0))
    null = np.abs(np.array(list(product([1, -1], repeat=blocks))) @ unit).max(axis=1)
    assert p_of(terms) == pytest.approx(np.mean(null >= null[0] - 1e-9), rel=tolerance)


@pytest.mark.parametrize(("ahead", "behind"), [(40, 0), (70, 20), (400, 200), (150, 0)])
def test_tiny_p_values_match_the_sign_test(ahead, behind):
    terms = np.repeat([1.0, -1.0], [ahead, behind])[:, None]
    assert p_of(terms) / stats.binomtest(ahead, ahead + behind).pvalue == pytest.approx(
        1.05, abs=0.25
    )


def test_shuffles_are_uniform():
    seen = []
    for state in kernel_seeds(0, "test", np.arange(6000)):
        shuffle(values := np.arange(4, dtype=np.int32), state)
        seen.append(values @ [64, 16, 4, 1])
    counts = np.unique(seen, return_counts=True)[1]
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001


def test_adjustments():
    p = np.random.default_rng(0).random(50) ** 3
    np.testing.assert_allclose(
        false_discovery_rate([*p, np.nan])[:-1], stats.false_discovery_control(p)
    )
    np.testing.assert_allclose(holm([0.01, np.nan, 0.04, 0.03]), [0.03, np.nan, 0.06, 0.06])
