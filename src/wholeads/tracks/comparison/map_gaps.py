"""How far the categories' maps differ in each bin, for many labellings at once."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wholeads.kernels import inlined, kernel
from wholeads.tracks.maps.sums import MapSums, parts, relabelled_totals

# Labellings in one pass are bounded by the numbers that fit in the cache.
CACHE_NUMBERS = 2**17
MEAN, SHARE, ANGLE, LENGTH = range(4)
KINDS = {"presence": SHARE, "mean_heading": ANGLE, "heading_focus": LENGTH}
# The arctangent's series, highest power first. Up to an eighth of pi it errs by under 1e-14.
TERMS = 16
SERIES = np.array([(-1) ** k / (2 * k + 1) for k in reversed(range(TERMS))])


def comparable(sums: MapSums, categories: int) -> Iterator[tuple[MapSums, np.ndarray]]:
    """Split a map's measures by the bins that some labelling could compare, and mark those bins.

    Presence has a value in every bin, and a mean only where each category has enough samples.
    """
    counts, means = sums.sums[:, 0].sum(axis=0), dict(sums.measures)
    if means.pop("presence", None) is not None:
        presence = replace(sums, measures={"presence": 0}, sums=sums.sums[:, :1].copy())
        yield presence, np.ones(len(counts), bool)
    if means:
        filled = counts >= min(categories * sums.min_count, counts.max())
        yield replace(sums, measures=means, sums=sums.sums.compress(filled, axis=2)), filled


def map_gaps(
    sums: MapSums, labels: np.ndarray, categories: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield a few labellings' `absolute_differences` as (measure, labelling, bin), and weights.

    A bin that one category seldom fills is noisier than under relabelling, and would stand out. Its
    weight is the root of the samples behind the difference.
    """
    measures = np.array([(KINDS.get(name, MEAN), at) for name, at in sums.measures.items()])
    shape = sums.sums.shape[1:]
    for base, products in relabelled_totals(sums.sums, labels, categories):
        for own in parts(products, CACHE_NUMBERS // shape[1] // len(measures)):
            gaps = np.empty((len(measures) + 1, len(own), shape[1]))
            own = own.reshape(len(own), -1, *shape)
            _gaps(base.reshape(shape), own, categories, measures, float(sums.min_count), gaps)
            yield gaps[:-1], gaps[-1]


@inlined
def _category(own: np.ndarray, category: int) -> tuple[np.ndarray, float]:
    """The second of two categories lacks what the first adds."""
    return own[category % len(own)], 1.0 if category < len(own) else -1.0


@inlined
def _angle(a: float, b: float, c: float, d: float) -> float:
    """Return the angle between (a, b) and (c, d). Unlike atan2, it runs on several bins at once."""
    cross, dot = abs(a * d - b * c), a * c + b * d
    length = np.sqrt(cross * cross + dot * dot)
    along = length + abs(dot)
    quarter = cross / (along + np.sqrt(2 * length * along) + 1e-300)
    series = 0.0
    for k in range(TERMS):
        series = series * (quarter * quarter) + SERIES[k]
    return 4 * quarter * series if dot >= 0 else np.pi - 4 * quarter * series


@kernel
def _gaps(
    base: np.ndarray,
    totals: np.ndarray,
    categories: int,
    measures: np.ndarray,
    least: float,
    out: np.ndarray,
) -> None:
    last, bins = len(base) - 1, base.shape[1]
    value, low, fewest = np.empty(bins), np.empty(bins), np.empty(bins)
    for row in range(len(totals)):
        weight = out[-1, row]
        for k in range(bins):
            weight[k] = 0
        for category in range(categories):
            own, sign = _category(totals[row], category)
            for k in range(bins):
                weight[k] += 1 / max(base[0, k] + sign * own[0, k], 1.0)
        for k in range(bins):
            weight[k] = 1 / np.sqrt(weight[k])
        for measure in range(len(measures)):
            kind, at, high = measures[measure, 0], measures[measure, 1], out[measure, row]
            for k in range(bins):
                high[k], low[k], fewest[k] = -np.inf, np.inf, np.inf
            for category in range(categories):
                own, sign = _category(totals[row], category)
                n, x, y = base[at], base[min(at + 1, last)], base[min(at + 2, last)]
                dn, dx, dy = own[at], own[min(at + 1, last)], own[min(at + 2, last)]
                if kind == SHARE:
                    total = 0.0
                    for k in range(bins):
                        total += n[k] + sign * dn[k]
                    for k in range(bins):
                        value[k] = (n[k] + sign * dn[k]) / total
                        fewest[k] = min(fewest[k], least if total > 0 else -1.0)
                else:
                    for k in range(bins):
                        fewest[k] = min(fewest[k], n[k] + sign * dn[k])
                if kind == MEAN:
                    for k in range(bins):
                        value[k] = (x[k] + sign * dx[k]) / (n[k] + sign * dn[k])
                elif kind == LENGTH:
                    for k in range(bins):
                        a, b = x[k] + sign * dx[k], y[k] + sign * dy[k]
                        value[k] = np.sqrt(a * a + b * b) / (n[k] + sign * dn[k])
                if kind != ANGLE:
                    for k in range(bins):
                        high[k], low[k] = max(high[k], value[k]), min(low[k], value[k])
                for other in range(category if kind == ANGLE else 0):
                    theirs, side = _category(totals[row], other)
                    ex, ey = theirs[at + 1], theirs[at + 2]
                    for k in range(bins):
                        a, b = x[k] + sign * dx[k], y[k] + sign * dy[k]
                        value[k] = _angle(a, b, x[k] + side * ex[k], y[k] + side * ey[k])
                    for k in range(bins):
                        high[k], low[k] = max(high[k], value[k]), 0.0
            for k in range(bins):
                high[k] = high[k] - low[k] if fewest[k] >= least else np.nan
