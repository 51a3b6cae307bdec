import numpy as np
import pytest

from wholeads.tracks.comparison.differences import absolute_differences, summarise
from wholeads.tracks.comparison.map_gaps import map_gaps
from wholeads.tracks.maps.sums import MEASURES, MapSums, pooled


@pytest.mark.parametrize("seed", range(12))
def test_gaps_equal_the_differences_of_each_labellings_maps(seed):
    rng, categories = np.random.default_rng(seed), 2 + seed % 3
    counts = rng.poisson(rng.uniform(0, 3, 41), (8, 41))
    channels = rng.normal(size=(8, 9, 41)) * counts[:, None]
    channels[:, [0, 2, 4, 6]] = counts[:, None]
    sums = MapSums("xy", {}, MEASURES, channels, int(rng.integers(1, 5)))
    labels = rng.permuted(np.tile(np.arange(8) % categories, (20, 1)), axis=1)
    if seed % 6 == 0:
        labels = rng.permuted(np.tile([0, 1], (20, 4, 1)), axis=2).reshape(20, 8)
    if seed % 2:
        labels[:, 0] = -1
    [(gaps, weight)] = map_gaps(sums, labels, categories)
    totals = pooled(channels, labels, categories)
    for fast, (measure, maps) in zip(gaps, sums.estimates(totals), strict=True):
        literal = absolute_differences(maps, angles=measure == "mean_heading")
        np.testing.assert_allclose(fast, literal, atol=1e-12)
    np.testing.assert_allclose(weight**-2, (1 / np.maximum(totals[:, :, 0], 1)).sum(axis=1))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("bins", [1, 2, 7, 8, 301])
def test_summaries_leave_out_unknown_bins(bins):
    rng = np.random.default_rng(bins)
    values = rng.random((200, bins))
    values[rng.random(values.shape) < rng.random((200, 1))] = np.nan
    literal = [each(values, axis=1) for each in (np.nanmean, np.nanmedian, np.nanmax)]
    np.testing.assert_allclose(summarise(values).T, literal)
