"""Directional correlation against time lag (Schaerf et al. 2021, equation 17), and its peak."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wholeads.errors import InputError, require_positive
from wholeads.kernels import kernel
from wholeads.tracks.kinematics import Motion, for_lags

if TYPE_CHECKING:
    import xarray as xr

# The default window is the paper's: in seconds for video, and in frames for slow GPS.
PAPER_SECONDS, PAPER_FRAMES = 3.0, 120
FEWEST_LAGS, SLOW_FPS, PART_OF_TRIAL = 30, 2.0, 4
MAX_LAG_FRAMES = 20_000
# A lag with fewer samples than either of these is too noisy to be a peak.
FEWEST_SAMPLES, LEAST_SHARE = 10, 0.1
# Correlations that differ by less than this are equal.
ROUNDING = 1e-10


def lag_frames(motion: Motion, max_lag: float | None) -> int:
    """Return the longest lag in frames. It never exceeds half the trial."""
    require_positive("--max-lag", max_lag)
    frames = len(motion.heading)
    if max_lag is None:
        video = min(max(round(PAPER_SECONDS * motion.fps), FEWEST_LAGS), MAX_LAG_FRAMES)
        return max(
            min(PAPER_FRAMES if motion.fps <= SLOW_FPS else video, frames // PART_OF_TRIAL), 1
        )
    lags = min(max_lag * motion.fps, max(frames // 2, 2))
    if not 1.5 <= lags <= MAX_LAG_FRAMES:
        raise InputError(
            f"--max-lag is {max_lag:g} s, and trial {motion.trial} has {motion.fps:g} frames a "
            f"second. Give a lag from {2 / motion.fps:g} to {MAX_LAG_FRAMES / motion.fps:g} s."
        )
    return round(lags)


def directional_correlation(motion: Motion, *, max_lag: float | None = None) -> "xr.DataArray":
    """Return the mean of `first`'s heading now times `second`'s heading `lag` seconds later.

    A peak at a positive lag means that `second` follows `first`.

    Parameters
    ----------
    motion : Motion
    max_lag : float, optional
        In seconds. By default 3 s but at least 30 frames, or 120 fixes of a slow GPS, and at most
        a quarter of the trial.

    Returns
    -------
    DataArray
        By `first`, `second` and `lag`. The mean is over all frames in which both have a heading,
        and is NaN where there are none.

    Examples
    --------
    >>> from wholeads.simulate import simulate_flock
    >>> from wholeads.tracks import kinematics
    >>> motion = kinematics(simulate_flock(animals=2, frames=3000, delay_step=10)[0])
    >>> curve = directional_correlation(motion, max_lag=1).sel(first="bird 1", second="bird 2")
    >>> round(abs(float(curve.idxmax())), 1)
    0.4
    """
    import xarray as xr

    lags = lag_frames(motion, max_lag)
    series = heading_series(for_lags(motion, lags)[0], slice(None))
    sums, counts = lagged_sums(series, series, lags, 0, series.shape[2])
    names = list(motion.animals)
    coords = {"first": names, "second": names, "lag": np.arange(-lags, lags + 1) / motion.fps}
    return xr.DataArray(mean_curve(sums, counts), coords, list(coords), name="correlation")


def heading_series(motion: Motion, animals: slice) -> np.ndarray:
    """Return the heading's x and y, and 1 where it is known, as (animal, 3, frame) with no NaN."""
    heading = motion.heading[:, animals].transpose(1, 2, 0)
    series = np.empty((len(heading), 3, heading.shape[2]))
    series[:, :2] = heading
    series[:, 2] = ~np.isnan(series[:, 0])
    series[np.isnan(series)] = 0
    return series


def lagged_sums(
    first: np.ndarray, second: np.ndarray, lags: int, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray]:
    """Sum and count the products of two sets of `heading_series`, as (first, second, lag).

    Each of a product's two frames carries half of it, and only frames from `start` to `stop`
    count. So sums over adjoining stretches add up, and favour neither animal.
    """
    from scipy import fft

    size = fft.next_fast_len(min(max(stop - start, 1), max(6 * lags, 256)) + 2 * lags, real=True)
    step = size - 2 * lags
    segments = max(-(-(stop - start) // step), 1)

    def spectra(series: np.ndarray) -> np.ndarray:
        """Transform each segment without and with its margins, as (part, freq, animal, 2, seg)."""
        low, high = max(start - lags, 0), min(stop + lags, series.shape[2])
        padded = np.zeros((2, len(series), 3, segments * step + 2 * lags))
        padded[0, ..., lags : lags + stop - start] = series[..., start:stop]
        padded[1, ..., low - start + lags : high - start + lags] = series[..., low:high]
        cut = np.lib.stride_tricks.sliding_window_view(padded, size, axis=3)[..., ::step, :].copy()
        cut[0, ..., :lags] = cut[0, ..., lags + step :] = 0
        return fft.rfft(cut).transpose(2, 4, 1, 0, 3)

    left = spectra(first)
    right = left if second is first else spectra(second)

    def products(parts: slice) -> np.ndarray:
        a = np.moveaxis(left[parts], 0, 2).conj().reshape(left.shape[1], len(first), -1)
        b = np.moveaxis(right[parts, :, :, ::-1], 0, 2).reshape(left.shape[1], len(second), -1)
        circular = fft.irfft((a @ b.swapaxes(1, 2)).transpose(1, 2, 0), size)
        return np.concatenate([circular[..., -lags:], circular[..., : lags + 1]], axis=2)

    return products(slice(2)) / 2, np.rint(products(slice(2, 3))) / 2


def mean_curve(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Divide sums by counts, giving NaN where there is no sample."""
    return np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0)


@kernel
def split_sums(first: np.ndarray, second: np.ndarray, order: np.ndarray, lags: int) -> np.ndarray:
    """Sum and count the products of two `heading_series` while the same animal is in front.

    The result is (sums or counts, first or second in front, lag). As in the paper, both frames of
    a product must have that order.
    """
    frames, width = len(order), 2 * lags + 1
    out = np.zeros((2, 2, width))
    for side in range(2):
        ahead, sums, counts = 1 - 2 * side, out[0, side], out[1, side]
        u, v = np.zeros(frames + 3), np.zeros(frames + 3)
        x, y = np.zeros(frames + width + 2), np.zeros(frames + width + 2)
        known = np.zeros(frames + width, np.int64)
        for t in range(frames):
            if order[t] == ahead:
                u[t], v[t] = first[0, t], first[1, t]
                x[t + lags], y[t + lags] = second[0, t], second[1, t]
                known[t + lags + 1] = second[2, t]
        for t in range(1, frames + width):
            known[t] += known[t - 1]
        # Four frames at a time, so that the sums are read and written a quarter as often.
        for t in range(0, frames, 4):
            u0, u1, u2, u3 = u[t], u[t + 1], u[t + 2], u[t + 3]
            v0, v1, v2, v3 = v[t], v[t + 1], v[t + 2], v[t + 3]
            if u0 or u1 or u2 or u3 or v0 or v1 or v2 or v3:
                a, b = x[t:], y[t:]
                for k in range(width):
                    sums[k] += (u0 * a[k] + u1 * a[k + 1] + u2 * a[k + 2] + u3 * a[k + 3]) + (
                        v0 * b[k] + v1 * b[k + 1] + v2 * b[k + 2] + v3 * b[k + 3]
                    )
        # A whole spell is counted at once, from the running total of the second's frames.
        began = 0
        for t in range(frames + 1):
            if t == frames or order[t] != ahead or not first[2, t]:
                if began < t:
                    until, before = known[t:], known[began:]
                    for k in range(width):
                        counts[k] += until[k] - before[k]
                began = t + 1
    return out


def searchable(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return curves that are NaN at the lags with too few samples to be a peak."""
    enough = counts >= np.maximum(LEAST_SHARE * counts.max(axis=-1, keepdims=True), FEWEST_SAMPLES)
    return mean_curve(sums, counts * enough)


@dataclass(frozen=True)
class Peaks:
    """The highest point of each curve.

    `lag` is in whole frames and `between` adds the part of a frame that a parabola gives. `edge`
    is true when the curve may rise further, and `tied` when no lag is the single highest. All
    numbers are NaN for a curve with no data.
    """

    lag: np.ndarray
    between: np.ndarray
    height: np.ndarray
    edge: np.ndarray
    tied: np.ndarray


def find_peaks(curves: np.ndarray) -> Peaks:
    """Find the peaks of `searchable` curves, whose last axis is the lag."""
    padded = np.full((*curves.shape[:-1], curves.shape[-1] + 2), -np.inf)
    np.copyto(padded[..., 1:-1], curves, where=~np.isnan(curves))
    at = padded[..., 1:-1].argmax(axis=-1)
    around = np.take_along_axis(padded, at[..., None] + np.arange(3), axis=-1)
    before, top, after = np.moveaxis(np.where(np.isinf(around), np.nan, around), -1, 0)
    tied = (padded >= top[..., None] - ROUNDING).sum(axis=-1) > 1
    edge = np.isnan(before + after) & ~np.isnan(top) & ~tied
    lag = np.where(np.isnan(top) | tied, np.nan, at - curves.shape[-1] // 2)
    shift = (after - before) / np.maximum(2 * (2 * top - before - after), ROUNDING)
    return Peaks(lag, np.round(lag + np.nan_to_num(shift), 6), top, edge, tied)
