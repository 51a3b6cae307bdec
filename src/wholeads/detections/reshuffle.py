"""Kernels of the published test: how often a reshuffled arrow is as long as the observed one.

Lags are counted in bins, which bounds each arrow. Only when the observed arrow lies between the
bounds are the lags of the doubtful bins sorted, so the answer is exact.
"""

from typing import Any, NamedTuple

import numpy as np

from wholeads.detections.arrow import add_lags, largest_gap
from wholeads.kernels import inlined, kernel
from wholeads.resampling.bits import shuffle
from wholeads.resampling.pvalues import TIE_TOLERANCE

BINS = 128
# A lag's leading bits, 64 to the octave, index a table of bins.
SHIFT, FIRST_KEY, KEYS = 46, 1023 << 6, 64 << 6
SHORTER, AS_LONG, IN_DOUBT = 0, 1, 2


class LagBins(NamedTuple):
    """The bin of each key, and for each bin 1 if it can hold different lags or else 0."""

    of_key: np.ndarray
    mixed: np.ndarray


def lag_bins(lags: np.ndarray, step: int) -> LagBins:
    """Make bins that hold equal shares of typical `lags`, which are multiples of `step` ticks."""
    keys = np.sort((lags.view(np.int64) >> SHIFT) - FIRST_KEY)
    marks = keys[np.arange(1, BINS // 2) * len(keys) // (BINS // 2)]
    marks = np.union1d(marks, marks + 1)
    if len(np.unique(keys)) > 4 * BINS:
        marks = np.unique(keys[np.arange(1, BINS) * len(keys) // BINS])
    edges = ((np.r_[0, marks, KEYS - 1] + FIRST_KEY) << SHIFT).view(float)
    mixed = np.ones(BINS, np.int64)
    mixed[: len(marks) + 1] = np.diff(np.ceil(edges / step)) > 1
    return LagBins(np.searchsorted(marks, np.arange(KEYS), "right").astype(np.uint8), mixed)


@kernel
def count_hits(
    ticks: np.ndarray,
    labels: np.ndarray,
    pairs: np.ndarray,
    observed: np.ndarray,
    states: np.ndarray,
    bins: LagBins,
    by_gaps: bool,
    all_at_once: bool,
) -> np.ndarray:
    """Reshuffle once for each state, and count each pair's arrows that reach the observed one.

    `ticks` are sorted. The highest label stands for all animals that are in no pair.
    """
    animals = pairs.max() + 2
    bounds = np.zeros(animals + 1, np.int64)
    for label in labels:
        bounds[label + 1] += 1
    for animal in range(animals):
        bounds[animal + 1] += bounds[animal]
    hits, drawn = np.zeros(len(pairs), np.int64), np.empty(len(labels), np.int32)
    times, lags = np.empty(len(ticks)), np.empty((2, len(ticks) + 1))
    counts = np.zeros((animals * animals if all_at_once else 0, BINS), np.int32)
    own_counts, doubtful = np.zeros((2, BINS), np.int32), np.zeros(BINS, np.int64)
    for state in states:
        for i in range(len(labels)):
            drawn[i] = labels[i]
        if not by_gaps:
            shuffle(drawn, state)
        if all_at_once:
            _count_all_lags(ticks, drawn, animals, bins.of_key, counts)
        grouped = False
        for pair in range(len(pairs)):
            a, b = pairs[pair, 0], pairs[pair, 1]
            bar, verdict = observed[pair] * (1 - TIE_TOLERANCE), IN_DOUBT
            if all_at_once:
                after, before = counts[b * animals + a], counts[a * animals + b]
                verdict = _bound(after, before, bar, bins.mixed, doubtful)
            if verdict == IN_DOUBT:
                if not grouped:
                    _group(ticks, drawn, bounds, by_gaps, state, times, lags[0])
                    grouped = True
                first, second = times[bounds[a] : bounds[a + 1]], times[bounds[b] : bounds[b + 1]]
                verdict = _settle(first, second, bar, bins, lags, own_counts, doubtful)
            hits[pair] += verdict
    return hits


@inlined
def _bin(lag: float, of_key: np.ndarray) -> int:
    key = np.float64(lag).view(np.uint64) >> np.uint64(SHIFT)
    return of_key[(key - np.uint64(FIRST_KEY)) & np.uint64(KEYS - 1)]


@kernel
def _count_all_lags(
    ticks: np.ndarray, labels: np.ndarray, animals: int, of_key: np.ndarray, counts: np.ndarray
) -> None:
    """Bin the lags of all pairs in one pass, with the animals listed by when last heard."""
    flat = counts.reshape(-1)
    for i in range(len(flat)):
        flat[i] = 0
    listed, last = np.empty(animals, np.uint32), np.empty(animals)
    heard_now = np.zeros(animals, np.bool_)
    for animal in range(animals):
        listed[animal], last[animal] = animal, -np.inf
    start = 0
    while start < len(ticks):
        now, stop = ticks[start], start + 1
        while stop < len(ticks) and ticks[stop] == now:
            stop += 1
        if stop == start + 1:
            _pass_ahead(np.uint32(labels[start]), now, False, heard_now, listed, last, of_key, flat)
        else:
            for i in range(start, stop):
                heard_now[labels[i]] = True
            for i in range(start, stop):
                _pass_ahead(np.uint32(labels[i]), now, True, heard_now, listed, last, of_key, flat)
            for i in range(start, stop):
                heard_now[labels[i]] = False
        start = stop


@inlined
def _pass_ahead(
    animal: np.uint32,
    now: float,
    tied: bool,
    heard_now: np.ndarray,
    listed: np.ndarray,
    last: np.ndarray,
    of_key: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Move an animal to the head of the list, with a lag after each animal that it passes."""
    since, row = last[animal], np.uint64(animal) * np.uint64(len(listed) * BINS)
    place, other = np.uint64(0), listed[0]
    listed[0], last[animal] = animal, now
    while other != animal:
        heard = last[other]
        if heard > since and not (tied and heard_now[other]):
            counts[row + np.uint64(other) * np.uint64(BINS) + _bin(now - heard, of_key)] += 1
        place += np.uint64(1)
        other, listed[place] = listed[place], other


@kernel
def _bound(
    after: np.ndarray, before: np.ndarray, bar: float, mixed: np.ndarray, doubtful: np.ndarray
) -> int:
    """Compare a pair's arrow with `bar` from binned lags, and mark the bins that could decide."""
    n_after = n_before = 0
    for k in range(BINS):
        n_after, n_before = n_after + after[k], n_before + before[k]
    if not n_after * n_before:
        return AS_LONG  # no arrow: count it against the link
    reach, gap, in_doubt, largest = np.int64(np.ceil(bar * n_after * n_before)), 0, 0, 0
    for k in range(BINS):
        up, down = after[k] * n_before, before[k] * n_after
        doubtful[k] = mixed[k] * (max(gap + up, down - gap) >= reach)
        gap += up - down
        in_doubt, largest = in_doubt + doubtful[k], max(largest, abs(gap))
    return AS_LONG if largest >= reach else IN_DOUBT if in_doubt else SHORTER


@kernel
def _settle(
    first: np.ndarray,
    second: np.ndarray,
    bar: float,
    bins: LagBins,
    lags: np.ndarray,
    counts: np.ndarray,
    doubtful: np.ndarray,
) -> int:
    """Compare one pair's arrow with `bar` exactly."""
    zero: Any = np.int64(0)  # for a literal 0, Numba would compile the callees again
    found = add_lags(first, second, lags, zero, zero)
    for side in range(2):
        for k in range(BINS):
            counts[side, k] = 0
        for i in range(found[side]):
            counts[side, _bin(lags[side, i], bins.of_key)] += 1
    verdict = _bound(counts[0], counts[1], bar, bins.mixed, doubtful)
    if verdict != IN_DOUBT:
        return verdict
    for side in range(2):
        kept = 0
        for i in range(found[side]):
            lags[side, kept] = lags[side, i]
            kept += doubtful[_bin(lags[side, i], bins.of_key)]
        _sort(lags[side, :kept])
    gap, i, j = zero, 0, 0
    for k in range(BINS):
        if doubtful[k]:
            after, before = lags[0, i : i + counts[0, k]], lags[1, j : j + counts[1, k]]
            largest, _ = largest_gap(after, before, found[0], found[1], gap)
            if abs(largest) >= bar * found[0] * found[1]:
                return AS_LONG
            i, j = i + counts[0, k], j + counts[1, k]
        gap += counts[0, k] * found[1] - counts[1, k] * found[0]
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


@kernel
def _group(
    ticks: np.ndarray,
    labels: np.ndarray,
    bounds: np.ndarray,
    by_gaps: bool,
    state: np.uint64,
    times: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Put each animal's times together, in order. With `by_gaps`, shuffle the gaps between them."""
    filled = bounds.copy()
    for i in range(len(ticks)):
        times[filled[labels[i]]] = ticks[i]
        filled[labels[i]] += 1
    for animal in range(len(bounds) - 2 if by_gaps else 0):
        own = times[bounds[animal] : bounds[animal + 1]]
        gaps = spare[: len(own) - 1]
        for i in range(len(gaps)):
            gaps[i] = own[i + 1] - own[i]
        state = shuffle(gaps, state)
        for i in range(len(gaps)):
            own[i + 1] = own[i] + gaps[i]
