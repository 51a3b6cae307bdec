"""Whether an arrow reaches a given length, told from lags that are counted in bins.

The bins bound the arrow. Only when the length lies between the bounds are the lags of the doubtful
bins sorted, so the answer is exact.
"""

from typing import Any, NamedTuple

import numpy as np

from wholeads.detections.published.arrow import largest_gap
from wholeads.kernels import inlined, kernel

BINS, BLOCK = 512, 32
# A lag's leading bits, 64 to the octave, index a table of bins.
SHIFT, FIRST_KEY, KEYS = 46, 1023 << 6, 64 << 6
SHORTER, AS_LONG, IN_DOUBT = 0, 1, 2


class LagBins(NamedTuple):
    """The bin of each key, and for each bin 1 if it can hold different lags or else 0."""

    of_key: np.ndarray
    mixed: np.ndarray


def lag_bins(lags: np.ndarray, step: int) -> LagBins:
    """Make bins of similar shares of typical `lags`, which are multiples of `step` ticks."""
    keys = np.sort((lags.view(np.int64) >> SHIFT) - FIRST_KEY)
    few_values = len(np.unique(keys)) <= BINS
    share = np.linspace(0, 1, BINS // (1 + few_values) + 1)[1:-1]
    # Arrows are longest in the middle of the distribution, so bins are finer there.
    marks = np.unique(keys[((share + 0.06 * np.sin(2 * np.pi * share)) * len(keys)).astype(int)])
    if few_values:
        marks = np.union1d(marks, marks + 1)
    edges = ((np.r_[0, marks, KEYS - 1] + FIRST_KEY) << SHIFT).view(float)
    mixed = np.ones(BINS, np.int64)
    mixed[: len(marks) + 1] = np.diff(np.ceil(edges / step)) > 1
    return LagBins(
        np.roll(np.searchsorted(marks, np.arange(KEYS), "right").astype(np.uint16), FIRST_KEY),
        mixed,
    )


@inlined
def bin_of(lag: float, of_key: np.ndarray) -> int:
    key = np.float64(lag).view(np.uint64) >> np.uint64(SHIFT)
    return of_key[key & np.uint64(KEYS - 1)]


@kernel
def bound(
    after: np.ndarray, before: np.ndarray, bar: float, mixed: np.ndarray, doubtful: np.ndarray
) -> int:
    """Compare a pair's arrow with `bar` from binned lags, and mark the bins that could decide."""
    n_after, n_before = _total(after, 0, BINS), _total(before, 0, BINS)
    if not n_after * n_before:
        return AS_LONG  # no arrow: count it against the link
    reach, gap, verdict = np.int64(np.ceil(bar * n_after * n_before)), 0, SHORTER
    for k in range(BINS):
        doubtful[k] = False
    for block in range(0, BINS, BLOCK):
        up, down = _total(after, block, BLOCK) * n_before, _total(before, block, BLOCK) * n_after
        if max(gap + up, down - gap) < reach:
            gap += up - down
            continue
        for k in range(block, block + BLOCK):
            up, down = after[k] * n_before, before[k] * n_after
            if max(gap + up, down - gap) >= reach:
                if abs(gap + up - down) >= reach:
                    return AS_LONG
                if mixed[k]:
                    doubtful[k], verdict = True, IN_DOUBT
            gap += up - down
    return verdict


@inlined
def _total(counts: np.ndarray, first: int, bins: int) -> int:
    total = 0
    for k in range(bins):
        total += counts[np.uint64(first + k)]
    return total


@kernel
def settle(
    lags: np.ndarray,
    after: np.ndarray,
    before: np.ndarray,
    bar: float,
    of_key: np.ndarray,
    doubtful: np.ndarray,
) -> int:
    """Decide what `bound` left in doubt. The two rows of `lags` start with those counted."""
    found = _total(after, 0, BINS), _total(before, 0, BINS)
    for side in range(2):
        kept = 0
        for i in range(found[side]):
            lags[side, kept] = lags[side, i]
            kept += doubtful[bin_of(lags[side, i], of_key)]
        _sort(lags[side, :kept])
    gap: Any = np.int64(0)  # for a literal 0, Numba would compile the callee again
    i = j = 0
    for k in range(BINS):
        if doubtful[k]:
            later, earlier = lags[0, i : i + after[k]], lags[1, j : j + before[k]]
            largest, _ = largest_gap(later, earlier, found[0], found[1], gap)
            if abs(largest) >= bar * found[0] * found[1]:
                return AS_LONG
            i, j = i + after[k], j + before[k]
        gap += after[k] * found[1] - before[k] * found[0]
    return SHORTER


@kernel
def _sort(values: np.ndarray) -> None:
    """Shell's sort, which is quick for the few lags in doubt and quick to compile."""
    stride = len(values) // 3 + 1
    while stride:
        for i in range(stride, len(values)):
            value, j = values[i], i
            while j >= stride and values[j - stride] > value:
                values[j], j = values[j - stride], j - stride
            values[j] = value
        stride = stride // 3 + 1 if stride > 1 else 0
