"""Sets of times, held as the sorted starts and ends of intervals."""

from collections.abc import Iterable, Sequence

import numpy as np

Intervals = tuple[np.ndarray, np.ndarray]
# Pairs of a start and an end. A span holds its start, and not its end.
Spans = Iterable[Sequence[float]] | np.ndarray


def union(starts: np.ndarray, ends: np.ndarray) -> Intervals:
    """Merge intervals that touch or overlap."""
    order = np.argsort(starts)
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    fresh = starts > np.append(-np.inf, ends[:-1])
    fresh[:1] = True
    return starts[fresh], ends[np.roll(fresh, -1)]


def from_spans(spans: Spans) -> Intervals:
    """Merge pairs of a start and an end, without those that hold no time."""
    starts, ends = np.array(list(spans), float).reshape(-1, 2).T
    return union(starts[starts < ends], ends[starts < ends])


def intersection(first: Intervals, second: Intervals) -> Intervals:
    """Return the times that are in both of two merged sets."""
    starts = np.union1d(first[0], second[0])
    ends = np.minimum(end_around(first, starts), end_around(second, starts))
    return starts[starts < ends], ends[starts < ends]


def end_around(intervals: Intervals, times: np.ndarray) -> np.ndarray:
    """Return the end of the last interval begun by each time. It is later only for times within."""
    return np.append(-np.inf, intervals[1])[np.searchsorted(intervals[0], times, "right")]
