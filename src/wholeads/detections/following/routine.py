"""Each animal's routine at each station: when it would have come, judged from its other days.

A "day" is one turn of the run's cycle on which the animal came. Days are taken in stretches, and a
day's routine is the arrivals of the stretch's other days, moved by whole periods and scaled to the
day's own number of arrivals. So nothing is smoothed, and shared weather or downtime drops out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wholeads.detections.following.scales import Scales
from wholeads.detections.visits.from_pings import Visits
from wholeads.kernels import kernel
from wholeads.units import DAY, MINUTE

# The other 15 days add a fifteenth to the variance, and lie close enough for drift to be straight.
DAYS_IN_STRETCH = 16
# Sunrise moves by about 2 minutes a day. That is the spread of drifts before any data are seen.
USUAL_DRIFT = 2 * MINUTE / DAY
# Days that agree in phase by chance exceed this in a Rayleigh test twice in a hundred.
IN_PHASE = 4.0
PHASES = 256

ROUTINE_DAY = np.dtype(
    [
        ("first", "i8"),  # its arrivals are `first:stop`
        ("stop", "i8"),
        ("stretch", "i8"),  # its stretch's days are `stretch:stretch_stop`
        ("stretch_stop", "i8"),
        ("turn", "f8"),  # the number of its cycle
        ("period", "f8"),  # the cycle's length in this stretch, with any drift
        ("earliest", "f8"),  # the span of the other days' arrivals, once moved to this day
        ("latest", "f8"),
        ("scale", "f8"),  # the weight of each of them
        ("shift", "f8"),  # how late its activity makes it, in standard deviations
        ("animal", "i4"),
        ("station", "i4"),
    ]
)


@dataclass(frozen=True, eq=False, repr=False)
class Routines:
    """The arrivals that the model uses, and each day's routine.

    Attributes
    ----------
    visits : Visits
        The visits whose start was seen, by animals that came to that station on another day too.
    time : numpy.ndarray
        Their times of arrival in seconds, less the delay in being heard.
    days : numpy.ndarray
        One record for each day on which an animal came to a station.
    scales
        The windows, cycles and blocks, in seconds.

    Examples
    --------
    >>> import wholeads as wl
    >>> visits = wl.detections.find_visits(wl.simulate.simulate_visits(routine="tide"))
    >>> routines = wl.detections.fit_routines(visits)
    >>> round(float(routines.days["period"].mean()) / 3600, 1)
    12.4
    """

    visits: Visits
    time: np.ndarray
    days: np.ndarray
    scales: Scales

    def __repr__(self) -> str:
        return f"<Routines: {len(self.time):,} arrivals on {len(self.days):,} days of an animal>"


def ranges(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Join the whole numbers from each `first` up to its `stop`."""
    return np.arange(np.sum(stop - first)) + (stop - np.cumsum(stop - first)).repeat(stop - first)


def _of_days(routines: Routines, chosen: np.ndarray) -> Routines:
    """Keep whole stretches of days."""
    days = routines.days[chosen]
    dropped = days["stop"] - np.cumsum(days["stop"] - days["first"])
    rows = ranges(days["first"], days["stop"])
    for name in ("first", "stop"):
        days[name] -= dropped
    for name in ("stretch", "stretch_stop"):
        days[name] -= chosen - np.arange(len(chosen))
    return Routines(routines.visits.keep(rows), routines.time[rows], days, routines.scales)


def by_station(routines: Routines) -> Iterator[tuple[int, Routines]]:
    """Yield the routines at each station that has two animals, as if it were the only one."""
    stations = routines.days["station"]
    members = pd.Series(stations).groupby(stations).indices
    for place, days in sorted(members.items()):
        if np.ptp(routines.days["animal"][days]):
            here = _of_days(routines, days)
            yield place, replace(here, visits=here.visits.without_neighbours())


def routines_of(visits: Visits, scales: Scales) -> Routines:
    """Find each run's cycle and its drift, and leave out the arrivals that have no other day."""
    # An animal that was there when its tag or the receiver was switched on did not arrive then.
    seen = visits.arrivals.time - visits.records["opened"] >= visits.timing.visit_gap
    visits = visits if seen.all() else visits.keep(seen)
    runs = visits.arrivals.runs
    time = visits.arrivals.time - visits.records["delay"]
    turn, period = np.empty((2, len(time)))
    _choose_cycles(time, runs, np.array(scales.cycles), turn, period)
    returns = np.repeat(turn[runs[1:] - 1] > turn[runs[:-1]], np.diff(runs))
    if not returns.all():
        visits, time, turn, period = (
            visits.keep(returns),
            *(x[returns] for x in (time, turn, period)),
        )
    arrivals, records = visits.arrivals, visits.records
    first = np.flatnonzero(arrivals.starts | (np.diff(turn, prepend=0) != 0))
    days = np.zeros(len(first), ROUTINE_DAY)
    days["first"], days["stop"] = first, np.append(first, len(time))[1:]
    days["turn"], days["period"] = turn[first], period[first]
    days["animal"], days["station"] = arrivals.animal[first], arrivals.station[first]
    days["stretch"], days["stretch_stop"] = _stretches(arrivals.starts[first])
    if len(days):
        days["earliest"] = np.minimum.reduceat(records["opened"], first)
        days["latest"] = np.maximum.reduceat(records["closed"], first)
    if scales.drifting:
        _fit_drift(days, time)
    _scale_days(days, time)
    if len(days):
        days["shift"] = _shifts(days, time, records["detections"], arrivals.starts[first])
    return Routines(visits, time, days, scales)


def _stretches(starts_run: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut each run's days into equal stretches, and return the bounds of each day's stretch."""
    run = np.cumsum(starts_run) - 1
    first, size = np.flatnonzero(starts_run)[run], np.bincount(run)[run]
    parts = -(-size // DAYS_IN_STRETCH)
    part = (np.arange(len(run)) - first) * parts // size
    return first - (-part * size // parts), first - (-(part + 1) * size // parts)


def _shifts(
    days: np.ndarray, time: np.ndarray, detections: np.ndarray, starts_run: np.ndarray
) -> np.ndarray:
    """Regress each day's time of arrival on its activity, and return the fit in standard units.

    An animal whose visits run together is first heard earlier on a busy day. When two animals
    share their busy days, they are then closer in time than their other days suggest.
    """

    def mean(values: np.ndarray, group: np.ndarray) -> np.ndarray:
        return np.bincount(group, values)[group] / np.bincount(group)[group]

    run = np.cumsum(starts_run) - 1
    phase = np.add.reduceat(time, days["first"]) / (days["stop"] - days["first"])
    phase -= days["turn"] * days["period"]
    activity = np.log(np.add.reduceat(detections, days["first"]))
    phase, activity = (x - mean(x, days["stretch"]) for x in (phase, activity))
    phase, activity = (x / np.sqrt(mean(x**2, run) + 1e-6) for x in (phase, activity))
    return activity * mean(phase * activity, run)


@kernel
def _agreement(times: np.ndarray, period: float, counts: np.ndarray) -> float:
    """Say how closely times agree in phase: pairs that share a bin, summed over all bin widths."""
    for phase in range(PHASES):
        counts[phase] = 0
    for time in times:
        turns = (time - times[0]) / period + 0.5 / PHASES
        counts[int(turns * PHASES) % PHASES] += 1
    pairs, bins = 0, PHASES
    while bins > 2:
        for phase in range(bins):
            pairs += counts[phase] * counts[phase]
        bins //= 2
        for phase in range(bins):
            counts[phase] = counts[2 * phase] + counts[2 * phase + 1]
    return pairs


@kernel
def _choose_cycles(
    time: np.ndarray, runs: np.ndarray, cycles: np.ndarray, turn: np.ndarray, period: np.ndarray
) -> None:
    """Give each run the cycle in which its nearby days agree best, cut at its quietest phase."""
    counts = np.empty(PHASES, np.int64)
    for run in range(len(runs) - 1):
        own, chosen, best = time[runs[run] : runs[run + 1]], cycles[0], 0.0
        for cycle in cycles if len(cycles) > 1 else cycles[:0]:
            score, first, day = 0.0, 0, 0
            for i in range(1, len(own) + 1):
                if i == len(own) or own[i] - own[first] > DAYS_IN_STRETCH * cycles[0]:
                    score, first = score + _agreement(own[first:i], cycle, counts), i
                # Arrivals of one day would agree under any cycle, so they are no evidence.
                if i == len(own) or own[i] - own[day] > cycles[0] or first == i:
                    score -= _agreement(own[day:i], cycle, counts) if i - day > 1 else 7
                    day = i
            if score > best:
                chosen, best = cycle, score
        for hour in range(24):
            counts[hour] = 0
        for arrival in own:
            hour = int(arrival % chosen / chosen * 24)
            for near in range(-11, 12):
                counts[(hour + near) % 24] += (12 - abs(near)) ** 3
        quietest = 0
        for hour in range(24):
            quietest = hour if counts[hour] < counts[quietest] else quietest
        for i in range(runs[run], runs[run + 1]):
            turn[i], period[i] = np.floor(time[i] / chosen - (quietest + 0.5) / 24), chosen


@kernel
def _fit_drift(days: np.ndarray, time: np.ndarray) -> None:
    """Lengthen each stretch's period by the slope of its phases against time.

    Finer and finer harmonics of the cycle each refine the slope, if the days agree in them and they
    tell more than the coarser ones. A slope that the data leave uncertain shrinks towards none.
    """
    first = 0
    while first < len(days):
        stretch = days[first : days[first].stretch_stop]
        own, cycle = time[stretch[0].first : stretch[-1].stop], stretch[0].period
        middle, drift, told = own[0] + (own - own[0]).mean(), 0.0, 0.0
        for doubling in range(7):
            speed = 2 * np.pi * 2**doubling / cycle
            total, moment, doubled, chance, spread, turns = 0j, 0j, 0j, 0.0, 0.0, 0.0
            for day in stretch:
                turns += (day.stop - day.first) * day.turn / len(own)
            for day in stretch:
                since, today = (day.turn - turns) * cycle, 0j
                for i in range(day.first, day.stop):
                    angle = speed * (time[i] - middle - drift * since)
                    phase = complex(np.cos(angle), np.sin(angle))
                    today, doubled = today + phase, doubled + phase * phase
                total, moment = total + today, moment + since * today
                chance, spread = (
                    chance + abs(today) ** 2,
                    spread + since**2 * (day.stop - day.first),
                )
            if abs(total) ** 2 < IN_PHASE * chance:
                continue
            towards, agreement = total.conjugate() / abs(total), abs(total) / len(own)
            scatter = max((1 - (doubled * towards**2).real / len(own)) / 2, 1e-12)
            information = (speed * agreement) ** 2 * spread / scatter
            if information > told:
                slope = drift + (moment * towards).imag / (speed * agreement * spread)
                drift, told = slope * information / (information + USUAL_DRIFT**-2), information
        for day in stretch:
            day.period = cycle * (1 + drift)
        first += len(stretch)


@kernel
def _scale_days(days: np.ndarray, time: np.ndarray) -> None:
    """Scale the other days' arrivals to each day's own.

    Only those count that fall while the tag and the receiver were in place on the day itself.
    """
    for number in range(len(days)):
        day = days[number]
        moved, earliest, latest = 0, np.inf, -np.inf
        for other in range(day.stretch, day.stretch_stop):
            shift = (day.turn - days[other].turn) * day.period
            for i in range(days[other].first, days[other].stop if other != number else 0):
                at = time[i] + shift
                if day.earliest <= at <= day.latest:
                    moved, earliest, latest = moved + 1, min(earliest, at), max(latest, at)
        day.scale = (day.stop - day.first) / max(moved, 1)
        day.earliest, day.latest = (earliest, latest) if moved else (time[day.first], -np.inf)
