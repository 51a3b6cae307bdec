"""The paper's three statistics: the mean, median and maximum absolute difference over bins."""

from itertools import combinations

import numpy as np

from wholeads.kernels import kernel

STATISTICS = ("mean", "median", "maximum")
# A difference this small beside the map itself is rounding.
ROUNDING = 1e-11


def absolute_differences(maps: np.ndarray, *, angles: bool = False) -> np.ndarray:
    """Return the largest difference between two categories in each bin of (..., category, bin).

    It is NaN where a category has no value. Angles differ by the smaller angle.
    """
    largest = None
    for first, second in combinations(range(maps.shape[-2]), 2):
        gaps = maps[..., first, :] - maps[..., second, :]
        np.abs(gaps, out=gaps)
        if angles:
            np.minimum(gaps, 2 * np.pi - gaps, out=gaps)
        largest = gaps if largest is None else np.maximum(largest, gaps, out=gaps)
    return np.asarray(largest)


def summarise(differences: np.ndarray, size: np.ndarray | float = 0.0) -> np.ndarray:
    """Return (row, statistic) from (row, bin), leaving out NaN. `size` is that of each map."""
    filled, middle = np.empty_like(differences), differences.shape[1] // 2
    known, total, largest = _tally(differences, filled)
    filled.partition(middle, axis=1)
    upper, lower = filled[:, middle], filled[:, :middle].max(axis=1, initial=0)
    median = np.where(known % 2, upper, (lower + upper) / 2)
    statistics = np.column_stack([total / np.maximum(known, 1), median, largest])
    statistics[statistics < ROUNDING * np.reshape(size, (-1, 1))] = 0
    statistics[known == 0] = np.nan
    return statistics


@kernel
def _tally(differences: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Return each row's count, sum and maximum.

    In `filled`, NaN is the least and the greatest by turns, which leaves the median in the middle.
    """
    rows, bins = differences.shape
    out = np.empty((3, rows))
    for row in range(rows):
        unknown, total, largest = 0, 0.0, 0.0
        for k in range(bins):
            value = differences[row, k]
            known = value == value
            unknown += not known
            filled[row, k] = value if known else np.inf if (unknown + bins) % 2 == 0 else 0.0
            total += value if known else 0.0
            largest = value if value > largest else largest
        out[0, row], out[1, row], out[2, row] = bins - unknown, total, largest
    return out
