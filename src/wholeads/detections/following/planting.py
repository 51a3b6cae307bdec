"""Copies of real pairs' visits: moved apart by whole days, and with following planted in them."""

from dataclasses import replace

import numpy as np

from wholeads.detections.events import Events
from wholeads.detections.following.routine import DAYS_IN_STRETCH
from wholeads.detections.visits.from_pings import Visits
from wholeads.detections.visits.hearing import QUANTILES, Hearing


def shifted_apart(
    visits: Visits, pair: np.ndarray, cycle: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return two animals' visits while both were around, with the second's a few days on."""
    own = [_visits_of(visits, animal) for animal in pair]
    start = max(each["time"].min() for each in own)
    days = max(np.ceil((min(each["time"].max() for each in own) - start) / cycle), 2)
    one, other = (
        each[(each["time"] >= start) & (each["time"] < start + days * cycle)] for each in own
    )
    moved = other["time"] + rng.integers(1, min(days, DAYS_IN_STRETCH // 2)) * cycle
    other["time"] = np.where(moved < start + days * cycle, moved, moved - days * cycle)
    return one, other


def _visits_of(visits: Visits, animal: int) -> np.ndarray:
    rows = np.r_[visits.arrivals.of(animal)]
    own = np.empty(len(rows), [("row", "i8"), ("time", "f8"), ("station", "i8")])
    own["row"], own["time"], own["station"] = (
        rows,
        visits.arrivals.time[rows],
        visits.arrivals.station[rows],
    )
    return own


def with_following(
    visits: Visits,
    leader: np.ndarray,
    follower: np.ndarray,
    share: float,
    lag: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Move some of the follower's visits behind the leader's, as they would have been recorded."""
    count = round(share * min(len(leader), len(follower)))
    cues, moved = (
        rng.choice(leader, count, replace=False),
        rng.choice(len(follower), count, replace=False),
    )
    rows, step = (cues["row"], follower["row"][moved]), visits.timing.resolution
    heard_late = [
        visits.records["delay"][own]
        + visits.hearing.left[visits.arrivals.animal[own], rng.integers(len(QUANTILES), size=count)]
        for own in rows
    ]
    start = visits.records["leave"][rows[0]] if visits.one_perch else cues["time"]
    time = (
        start
        + step * rng.random(count)
        + rng.gamma(4, lag / 4, count)
        - heard_late[0]
        + heard_late[1]
    )
    follower["time"][moved], follower["station"][moved] = (
        time // step * step if step else time,
        cues["station"],
    )
    return follower


def side_by_side(visits: Visits, copies: list[np.ndarray]) -> Visits:
    """Make one study in which each two copies are a pair, with stations of their own."""
    arrivals, every = visits.arrivals, np.concatenate(copies)
    animal = np.repeat(np.arange(len(copies)), list(map(len, copies)))
    station = np.unique(
        animal // 2 * len(arrivals.stations) + every["station"], return_inverse=True
    )[1]
    order = np.lexsort((every["time"], station, animal))
    rows, time = every["row"][order], every["time"][order]
    records = visits.records[rows]
    records["leave"] += time - arrivals.time[rows]
    records["opened"], records["closed"] = -np.inf, np.inf
    names = np.arange(len(copies)), np.arange(station.max(initial=0) + 1)
    events = Events(time, animal[order], station[order], *names)
    source = np.zeros(len(copies), int)
    source[events.animal] = arrivals.animal[rows]
    hearing = Hearing(visits.hearing.left[source], visits.hearing.error[source])
    # A visit that was moved into another is part of it.
    fresh = events.starts | (time - np.roll(records["leave"], 1) >= visits.timing.visit_gap)
    return replace(visits, arrivals=events, records=records, hearing=hearing).keep(fresh)
