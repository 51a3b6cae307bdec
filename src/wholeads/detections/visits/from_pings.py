"""From pings to visits: arrivals, with all that the model needs to know about each."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wholeads.detections.data import Detections
from wholeads.detections.events import Events
from wholeads.detections.visits.hearing import Hearing, hearing_delays
from wholeads.detections.visits.timing import Timing
from wholeads.intervals import Intervals, union

NEIGHBOUR_OVERLAP = 0.25

VISIT = np.dtype(
    [
        ("leave", "f8"),
        ("opened", "f8"),  # the unbroken time, around this visit, with tag and receiver in place
        ("closed", "f8"),
        ("delay", "f4"),  # the usual wait between entering the range and being heard
        ("share", "f4"),  # 1 / the number of neighbouring stations that heard this arrival
        ("origin", "i4"),  # the station that it came from, or -1 for this one or a neighbour
        ("detections", "i4"),
    ]
)


@dataclass(frozen=True, eq=False, repr=False)
class Visits:
    """Each animal's visits to each station.

    Attributes
    ----------
    arrivals
        The first detection of each visit, with coded animals and stations.
    records : numpy.ndarray
        For each visit its `leave`, its number of `detections`, and what else the model needs.
    timing
        The ping interval, visit gap and rounding of the times, in seconds.
    hearing
        How uncertain each animal's time of arrival is.
    one_perch : bool
        Whether a station holds one animal at a time.

    Examples
    --------
    >>> import wholeads as wl
    >>> visits = wl.detections.find_visits(wl.simulate.simulate_visits(days=30))
    >>> list(visits.table())
    ['animal', 'station', 'arrival', 'departure', 'detections']
    """

    arrivals: Events
    records: np.ndarray
    timing: Timing
    hearing: Hearing
    one_perch: bool

    def __repr__(self) -> str:
        return f"<Visits: {len(self.records):,} by {len(self.arrivals.heard)} animals>"

    def keep(self, chosen: np.ndarray | slice) -> "Visits":
        """Return the chosen visits."""
        return replace(self, arrivals=self.arrivals.keep(chosen), records=self.records[chosen])

    def during(self, spans: Intervals) -> "Visits":
        """Return the visits that start within the spans, as if nothing were recorded outside."""
        time, (starts, ends) = self.arrivals.time, spans
        span = np.searchsorted(starts, time, "right") - 1
        inside = np.flatnonzero((span >= 0) & (time < ends[span]))
        kept, span = self.keep(inside), span[inside]
        # Unlike a receiver that is switched on, a span's start makes no false arrival.
        opened = starts[span] - self.timing.visit_gap
        kept.records["opened"] = np.maximum(kept.records["opened"], opened)
        kept.records["closed"] = np.minimum(kept.records["closed"], ends[span])
        return kept

    def without_neighbours(self) -> "Visits":
        """Count each arrival in full, as at a station that is looked at alone."""
        records = self.records.copy()
        records["share"] = 1
        return replace(self, records=records)

    def table(self) -> pd.DataFrame:
        """List the visits, with times on the clock of `Detections.table`."""
        arrivals = self.arrivals
        return pd.DataFrame(
            {
                "animal": pd.Categorical.from_codes(arrivals.animal, arrivals.animals),
                "station": pd.Categorical.from_codes(arrivals.station, arrivals.stations),
                "arrival": arrivals.time,
                "departure": self.records["leave"],
                "detections": self.records["detections"],
            }
        )


def group_pings(events: Events, timing: Timing, detections: Detections) -> Visits:
    """Collapse pings into visits: a visit starts after a silence longer than the visit gap."""
    silence, ends = events.gaps, events.time
    if events.end is not None:
        ends = pd.Series(events.end).groupby(np.cumsum(events.starts)).cummax().to_numpy()
        # Visits that a file lists back to back are two, so they are a hair more than 0 apart.
        silence = np.where(
            events.starts, np.inf, np.nextafter(events.time - np.roll(ends, 1), np.inf)
        )
    first = np.flatnonzero(silence > timing.visit_gap)
    bounds = np.append(first, len(events.time))
    arrivals = replace(events.keep(first), end=None)
    records = np.zeros(len(first), VISIT)
    records["leave"], records["detections"] = ends[bounds[1:] - 1], np.diff(bounds)
    records["opened"], records["closed"] = _in_the_field(arrivals, detections)
    records["share"], records["origin"] = _echoes_and_origins(arrivals, records["leave"], timing)
    delays, hearing = hearing_delays(events, timing)
    records["delay"] = delays[np.cumsum(arrivals.starts) - 1]
    one_perch = not timing.on_timer and _holds_one(arrivals, records["leave"])
    return Visits(arrivals, records, timing, hearing, one_perch)


def end_to_end(arrivals: Events, leave: np.ndarray, apart: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the times with the stations laid in a row, so that one search covers them all."""
    later = arrivals.station * (leave.max() - arrivals.time.min() + 2 * apart)
    return arrivals.time + later, leave + later


def _holds_one(arrivals: Events, leave: np.ndarray) -> bool:
    """Say whether far fewer arrivals fall within others' visits than just before those visits."""
    if not (leave > arrivals.time).any():
        return False
    start, _ = end_to_end(arrivals, leave, np.max(leave - arrivals.time))
    ordered, some = np.sort(start), slice(None, None, max(len(start) // 200_000, 1))
    start, stay = start[some], (leave - arrivals.time)[some]
    during, before = (
        np.maximum(np.searchsorted(ordered, to) - np.searchsorted(ordered, since, "right"), 0).sum()
        for since, to in ((start, start + stay), (start - stay, start))
    )
    return bool(2 * during < before)


def _in_the_field(arrivals: Events, detections: Detections) -> tuple[np.ndarray, np.ndarray]:
    opened, closed = np.full((2, len(arrivals.time)), [[-np.inf], [np.inf]])
    for windows, role, codes, names in (
        (detections.tag_windows, "animal", arrivals.animal, arrivals.animals),
        (detections.station_windows, "station", arrivals.station, arrivals.stations),
    ):
        if windows is None:
            continue
        members = pd.Series(codes).groupby(names[codes]).indices
        for name, spans in windows.groupby(role, observed=True):
            starts, ends = union(spans["start"].to_numpy(float), spans["end"].to_numpy(float))
            own = members.get(name, np.empty(0, int))
            span = np.maximum(np.searchsorted(starts, arrivals.time[own], "right") - 1, 0)
            opened[own] = np.maximum(opened[own], starts[span])
            closed[own] = np.minimum(closed[own], ends[span])
    return opened, closed


def _echoes_and_origins(
    arrivals: Events, leave: np.ndarray, timing: Timing
) -> tuple[np.ndarray, np.ndarray]:
    """Find arrivals that neighbouring stations both heard, and where each animal came from.

    Stations are neighbours if the visits that start close together often overlap. Their arrivals
    then need only lie within the visit gap, which leaves room for drifting clocks.
    """
    order = np.lexsort((arrivals.time, arrivals.animal))
    time, animal, station = arrivals.time[order], arrivals.animal[order], arrivals.station[order]
    before, after = station[:-1].astype(np.int64), station[1:]
    moved = (animal[1:] == animal[:-1]) & (before != after)
    overlap = time[1:] <= leave[order][:-1]
    between = np.minimum(before, after) * len(arrivals.stations) + np.maximum(before, after)
    close = moved & (np.diff(time) <= timing.visit_gap)
    overlaps = pd.Series(overlap[close]).groupby(between[close]).mean()
    echo = close & np.isin(between, overlaps.index[overlaps >= NEIGHBOUR_OVERLAP])
    group = np.cumsum(np.append(False, ~echo))[: len(time)]
    share, origin = np.empty(len(time)), np.full(len(time), -1)
    share[order] = 1 / np.bincount(group)[group]
    origin[order[1:]] = np.where(moved & ~echo & ~overlap, before, -1)
    return share, origin


def each_detection_a_visit(events: Events, timing: Timing, detections: Detections) -> Visits:
    """Take the detections as they are, which is what the published method does."""
    records = np.zeros(len(events.time), VISIT)
    records["leave"], records["detections"] = events.time, 1
    records["opened"], records["closed"] = _in_the_field(events, detections)
    timing = replace(timing, ping=0.0, visit_gap=0.0)
    return Visits(events, records, timing, hearing_delays(events, timing)[1], False)
