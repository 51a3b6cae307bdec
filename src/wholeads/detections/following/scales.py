"""The time scales of the model: windows of lag, cycles of routine and blocks for errors."""

import math
from dataclasses import dataclass, replace

import numpy as np

from wholeads.detections.visits.from_pings import Visits
from wholeads.errors import InputError
from wholeads.units import DAY, HOUR, TIDE, seconds

# Windows double in length, or grow faster where that would make more than this many.
MOST_WINDOWS = 8
# A cycle or a block is this many windows long at least, so that few encounters lie across its ends.
WINDOWS_IN_BLOCK = 4
# Blocks are days, halved until the study has this many. n blocks can give a score of at most √n.
BLOCKS_WANTED = 128


@dataclass(frozen=True)
class Scales:
    """The scales of the model, in seconds.

    Routines may follow any of the `cycles`, and drift from one to the next if `drifting`. Each
    window's errors come from its own length in `blocks`, which are cut at the time `cut`.
    """

    windows: tuple[float, ...]
    cycles: tuple[float, ...]
    drifting: bool
    blocks: tuple[float, ...]
    cut: float


def model_scales(
    visits: Visits, *, max_lag: str | float | None = None, cycle: str | float | None = None
) -> Scales:
    """Take from the visits each scale that the user has not given."""
    timing, time = visits.timing, visits.arrivals.time
    longest = _usual_longest(visits) if max_lag is None else seconds(max_lag, "--max-lag")
    if not longest:
        raise InputError("--max-lag is 0. Give the longest lag that counts, such as 1h.")
    shortest = min(max(_finest_lag(visits), 2 * timing.ping * timing.on_timer), longest)
    count = min(round(math.log2(longest / (shortest or longest))) + 1, MOST_WINDOWS)
    windows = np.geomspace(longest, shortest or longest, count)[::-1]
    step = timing.resolution
    windows = np.maximum(np.rint(windows / step), 1) * step if step else windows
    windows = np.unique([w if step else float(f"{w:.3g}") for w in windows])
    hours = np.bincount((time % DAY // HOUR).astype(int), minlength=24)
    cut = float((np.argmin(hours) + 0.5) * HOUR)
    cycles, drifting = _cycles(cycle, windows[-1], daily=timing.on_clock and timing.span >= 3 * DAY)
    lags = tuple(windows.tolist())
    return Scales(lags, cycles, drifting, _block_lengths(time, lags, cut), cut)


def scales_within(whole: Scales, time: np.ndarray) -> Scales:
    """Return the scales for some of a study's arrivals. Under two cycles, they have no cycle."""
    scales = replace(whole, blocks=_block_lengths(time, whole.windows, whole.cut))
    if len(time) and np.ptp(time) < 2 * whole.cycles[0]:
        cycles, drifting = _cycles(None, whole.windows[-1], daily=False)
        return replace(scales, cycles=cycles, drifting=drifting)
    return scales


def _block_lengths(time: np.ndarray, windows: tuple[float, ...], cut: float) -> tuple[float, ...]:
    """Return each window's length of block, for arrivals at these times."""
    block, sample = DAY, time[:: max(len(time) // 100_000, 1)]
    while block >= 2 * WINDOWS_IN_BLOCK * windows[0]:
        if len(np.unique((sample - cut) // block)) >= BLOCKS_WANTED:
            break
        block /= 2
    doublings = np.ceil(np.log2(WINDOWS_IN_BLOCK * np.array(windows) / block)).clip(0)
    return tuple((block * 2**doublings).tolist())


def _usual_longest(visits: Visits) -> float:
    """An hour, or the usual absence where times have no unit, and less in a short record."""
    timing, gaps = visits.timing, visits.arrivals.gaps
    gaps = gaps[np.isfinite(gaps)]
    usual = HOUR if timing.on_clock or not len(gaps) else float(np.median(gaps))
    return min(usual, timing.span / 50)


def _finest_lag(visits: Visits) -> float:
    """Return the lag within which one arrival in a hundred follows another animal's."""
    arrivals = visits.arrivals
    chosen = np.flatnonzero(arrivals.time <= np.sort(arrivals.time)[:200_000].max(initial=-np.inf))
    order = chosen[np.lexsort((arrivals.time[chosen], arrivals.station[chosen]))]
    lags = np.diff(arrivals.time[order])
    lags = lags[(np.diff(arrivals.station[order]) == 0) & (np.diff(arrivals.animal[order]) != 0)]
    finest = float(np.quantile(lags[lags > 0], 0.01)) if (lags > 0).any() else 0.0
    return max(finest, visits.timing.resolution)


def _cycles(
    cycle: str | float | None, longest: float, *, daily: bool
) -> tuple[tuple[float, ...], bool]:
    """Without a cycle, an animal is compared with the stretches before and after."""
    shortest = WINDOWS_IN_BLOCK * float(longest)
    if cycle is None and daily and shortest <= DAY:
        return tuple(period for period in (DAY, TIDE) if period >= shortest), True
    if cycle is None or str(cycle).lower() == "none":
        return (shortest,), False
    period = seconds(cycle, "--cycle")
    if period < shortest:
        raise InputError(f"--cycle is {cycle}. Give at least four times --max-lag, or none.")
    return ((DAY, period) if daily and period != DAY and shortest <= DAY else (period,)), True
