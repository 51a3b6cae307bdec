"""Everything that is measured on the pairs of one trial, in tiles of animals to bound memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from wholeads.resampling.batches import batches
from wholeads.resampling.executor import Executor
from wholeads.tracks.kinematics import Motion
from wholeads.tracks.order import blocks, delay_test
from wholeads.tracks.order.correlation import (
    PART_OF_TRIAL,
    find_peaks,
    heading_series,
    lagged_sums,
    searchable,
    split_sums,
)
from wholeads.tracks.order.front import count_spells, course, front_order

# A tile holds at most this many pairs times lags, and this many animals a side times frames.
TILE_LAGS, TILE_FRAMES = 60_000, 1_000_000
# A curve has little data below this many frames, or below twice the longest lag.
LITTLE = 50
# For pooling, a curve is kept at every lag up to this one, and then at lags this many times longer.
EVERY_LAG, SPARSER = 24, 1.04
# A curve is flat when its 95% interval covers this share of the window, or its peak is this low.
WIDE, LOW = 0.5, 0.1
# Curves are kept for all pairs of up to ten animals, and for this many pairs of a larger group.
KEPT_CURVES = 45
# The bootstrap merges blocks whose neighbours correlate by more than this.
RELATED = 0.25
FLAGS = np.array(["", "little data", "edge peak", "flat curve", "order reverses"], object)
REVERSES = 4

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Pairs:
    """Arrays with one row per pair, in frames. A positive delay means that `first` leads.

    `spells` counts the spells in front by their length. `curves` is (pair, kind, lag) for the rows
    `drawn`: overall, with the first and the second in front, and the overall one's standard error.
    """

    columns: Columns
    spells: np.ndarray
    drawn: np.ndarray
    curves: np.ndarray


@dataclass(frozen=True)
class Window:
    """The longest lag in frames. If it `adapts`, it is less for a pair that meets only briefly."""

    lags: int
    adapts: bool

    def of_pairs(self, frames: np.ndarray) -> np.ndarray:
        """Return the longest lag for pairs that share so many frames."""
        own = np.maximum(frames // PART_OF_TRIAL, 2)
        return np.where(self.adapts, np.minimum(own, self.lags), self.lags)

    def inside(self, frames: np.ndarray) -> np.ndarray:
        """Mark those lags, on a last axis."""
        return np.abs(np.arange(-self.lags, self.lags + 1)) <= self.of_pairs(frames)[..., None]

    def too_brief(self, frames: np.ndarray) -> np.ndarray:
        """Say which pairs have little data."""
        return frames < np.maximum(LITTLE, 2 * self.of_pairs(frames))

    @property
    def kept(self) -> np.ndarray:
        """The lags at which curves are kept for pooling."""
        sparse = EVERY_LAG * SPARSER ** np.arange(np.log(self.lags) / np.log(SPARSER))
        lags = np.minimum(np.append(np.arange(EVERY_LAG), sparse.round()), self.lags).astype(int)
        return np.union1d(-lags, lags)


def measure_pairs(
    motion: Motion, radius: float, window: Window, bounds: np.ndarray, seed: int, executor: Executor
) -> Pairs:
    """Measure each pair's delay and front order. `bounds` cuts the trial into blocks."""
    lags = window.lags
    side = int(max(min((TILE_LAGS / (2 * lags + 1)) ** 0.5, TILE_FRAMES / max(bounds[-1], 1)), 2))
    groups = batches(len(motion.animals), side)
    tiles = [(a, b) for k, a in enumerate(groups) for b in groups[k:] if a != b or len(a) > 1]
    work = partial(_tile, motion, float(radius), window, bounds, blocks.block_weights(seed))
    parts: list[Columns] = []
    spell_counts = np.zeros(len(motion.heading) + 1, np.int64)
    drawn, curves = np.zeros(0, int), np.zeros((0, 4, 2 * lags + 1), np.float32)
    rows, clarity = 0, np.zeros((2, 0))
    for columns, counted, new_curves in executor.map(work, tiles):
        parts.append(columns)
        spell_counts += counted
        clarity = np.hstack([clarity, [-columns["correlation"], columns["p"]]])
        best = np.lexsort(clarity)[:KEPT_CURVES]
        drawn = np.append(drawn, rows + np.arange(len(new_curves)))[best]
        curves, clarity = np.concatenate([curves, new_curves])[best], clarity[:, best]
        rows += len(new_curves)
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Pairs(joined, spell_counts, drawn, curves)


def _tile(
    motion: Motion,
    radius: float,
    window: Window,
    bounds: np.ndarray,
    weights: tuple[np.ndarray, np.ndarray],
    tile: tuple[range, range],
) -> tuple[Columns, np.ndarray, np.ndarray]:
    rows, others = (slice(group.start, group.stop) for group in tile)
    i, j = np.nonzero(np.less.outer(tile[0], tile[1]))
    first = heading_series(motion, rows)
    second = first if rows == others else heading_series(motion, others)
    columns, overall = _delays(first, second, (i, j), window, bounds, weights)

    lags = window.lags
    split = np.zeros((len(i), 2, 2, 2 * lags + 1))
    totals = np.zeros((len(i), 3, 2), np.int64)
    spell_counts = np.zeros(len(motion.heading) + 1, np.int64)
    for pair, order in enumerate(_orders(motion, rows, others, (i, j), radius)):
        if order.any():
            split[pair] = split_sums(first[i[pair]], second[j[pair]], order, lags)
            totals[pair] = count_spells(order, spell_counts)
    together = split[:, 1, :, lags]
    in_front = searchable(split[:, 0], split[:, 1] * window.inside(together))
    peaks = find_peaks(in_front)
    depth = peaks.height - np.fmin.reduce(in_front, axis=2)
    columns |= {
        "first": i + rows.start,
        "second": j + others.start,
        "ahead": totals[:, 0],
        "spells": totals[:, 1],
        "longest_spell": totals[:, 2],
        "split_lag": np.where(peaks.edge, np.nan, peaks.lag),
        "split_correlation": peaks.height,
        "split_flag": flags(
            window.too_brief(together),
            peaks.tied | (peaks.height < LOW) | (depth < 1e-3),
            peaks.edge,
        ),
    }
    curves = np.concatenate([overall[:, :1], in_front, overall[:, 1:]], axis=1)
    return columns, spell_counts, curves.astype(np.float32)


def _orders(
    motion: Motion, rows: slice, others: slice, pairs: tuple[np.ndarray, ...], radius: float
) -> Iterator[np.ndarray]:
    first, second = course(motion, rows), course(motion, others)
    return (front_order(first[i], second[j], radius) for i, j in zip(*pairs, strict=True))


def _delays(
    first: np.ndarray,
    second: np.ndarray,
    pairs: tuple[np.ndarray, np.ndarray],
    window: Window,
    bounds: np.ndarray,
    weights: tuple[np.ndarray, np.ndarray],
) -> tuple[Columns, np.ndarray]:
    lags = window.lags
    sums, counts = np.empty((2, len(pairs[0]), blocks.BLOCKS, 2 * lags + 1))
    for block in range(blocks.BLOCKS):
        summed, counted = lagged_sums(first, second, lags, *bounds[block : block + 2])
        sums[:, block], counts[:, block] = summed[pairs], counted[pairs]
    frames = counts[..., lags].sum(axis=1)
    inside = window.inside(frames)
    if not inside.all():
        counts *= inside[:, None]
    curves = searchable(sums.sum(axis=1), counts.sum(axis=1))
    peaks = find_peaks(curves)
    delay = np.where(peaks.edge, np.nan, peaks.between)

    residuals = delay_test.block_residuals(sums, counts, curves)
    samples = counts[..., lags]
    block_frames = (bounds[-1] - bounds[0]) / blocks.BLOCKS
    asymmetry, p_time, related = delay_test.across_time(curves, residuals, samples, block_frames)
    span = first[..., bounds[0] : bounds[-1]]
    other = span if second is first else second[..., bounds[0] : bounds[-1]]
    scores = delay_test.across_frequencies(span, other, lags)[pairs]
    bands = inside[:, lags + 1 :] @ delay_test.lag_bands(lags).T > 0
    by_band = delay_test.band_p(asymmetry, p_time, scores)
    p = delay_test.direction_p(delay, asymmetry, by_band, bands.sum(axis=1))
    standard = -special.ndtri(np.maximum(by_band, 1e-300) / 2) * np.sign(asymmetry)

    merged = (related > RELATED) | (2 * np.abs(peaks.lag) > block_frames)
    draws = np.empty((len(curves), blocks.DRAWS), np.int16)
    for pair, curve in enumerate(curves):
        draws[pair] = delay_test.resampled_lags(curve, residuals[pair], weights[int(merged[pair])])
    low, high, width = delay_test.peak_interval(draws, delay, p)
    flat = peaks.tied | (peaks.height < LOW) | (width > WIDE * 2 * window.of_pairs(frames))

    local = find_peaks(searchable(blocks.sliding_windows(sums), blocks.sliding_windows(counts)))
    columns = {
        "frames": frames.astype(np.int64),
        "towards": np.nan_to_num(np.sign(peaks.between)),
        "delay": delay,
        "low": low,
        "high": high,
        "correlation": peaks.height,
        "p": np.where(np.isnan(peaks.height), np.nan, p),
        "flag": flags(window.too_brief(frames), flat, peaks.edge),
        "scores": np.where(bands & (asymmetry != 0), standard, np.nan),
        "kept_curve": curves[:, window.kept + lags].astype(np.float32),
        "draws": draws,
        "window_delay": np.where(local.edge, np.nan, local.between).astype(np.float32),
        "window_correlation": local.height.astype(np.float32),
    }
    error = blocks.standard_error(residuals, samples)[0]
    return columns, np.stack([curves, np.where(np.isfinite(error), error, np.nan)], axis=1)


def flags(brief: np.ndarray, flat: np.ndarray, edge: np.ndarray) -> np.ndarray:
    """Return places in `FLAGS`."""
    return np.select([brief, edge, flat], [1, 2, 3]).astype(np.int8)
