import numpy as np
from scipy import stats

from wholeads.resampling.bits import kernel_seeds, shuffle
from wholeads.resampling.multiple import false_discovery_rate, holm


def test_shuffles_are_uniform():
    seen = []
    for state in kernel_seeds(0, "test", np.arange(6000)):
        shuffle(values := np.arange(4, dtype=np.int32), state)
        seen.append(values @ [64, 16, 4, 1])
    counts = np.unique(seen, return_counts=True)[1]
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001


def test_adjustments():
    np.testing.assert_allclose(
        false_discovery_rate([0.01, np.nan, 0.04, 0.03]), [0.03, np.nan, 0.04, 0.04]
    )
    np.testing.assert_allclose(holm([0.01, np.nan, 0.04, 0.03]), [0.03, np.nan, 0.06, 0.06])


def test_weights_keep_the_false_discovery_rate():
    p = np.random.default_rng(0).random((4000, 6))
    adjusted = np.array([false_discovery_rate(each, [3, 3, 1, 1, 1, 1]) for each in p])
    assert 0.04 < (adjusted <= 0.05).any(axis=1).mean() < 0.06
    assert (adjusted >= p).all()
