"""Telling direct links from those that a third animal explains.

If b only seems to lead c, because both follow a or because b leads a go-between, then c does not
trail b when those others are away. So each link is measured again on the leader's arrivals that
are clear of the follower's other leaders. It must be nearer its full strength than none there, and
stand out among all pairs, since a follower's many leaders include those that chance let through.
The links that do worst are dropped, and the rest are measured again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from wholeads.detections.following.links import ALL_PLACES
from wholeads.detections.following.model import Model
from wholeads.detections.following.routine import Routines, routines_of
from wholeads.detections.following.scales import Scales
from wholeads.detections.following.scores import ratio
from wholeads.detections.following.tally import tally
from wholeads.detections.visits.from_pings import Visits, end_to_end
from wholeads.resampling.executor import Executor


@dataclass(frozen=True)
class _Follower:
    """One animal in one layer: its and its leaders' visits, and its significant `links`."""

    visits: Visits
    animal: int
    links: pd.DataFrame


def direct_links(
    routines: Routines, links: pd.DataFrame, alpha: float, executor: Executor
) -> pd.Series:
    """Say which `links`, with coded animals and places, are significant and direct."""
    direct = links["significant"].copy()
    level = alpha / max(np.sum(links["place"] == ALL_PLACES), 1)
    work = partial(_indirect, routines.scales, level, executor.within_task)
    for dropped in executor.map(work, _followers(routines.visits, links[direct])):
        direct[dropped] = False
    return direct


def _followers(visits: Visits, links: pd.DataFrame) -> Iterator[_Follower]:
    for (place, follower), own in links.groupby(["place", "follower"]):
        if len(own) > 1:
            station = None if place == ALL_PLACES else place
            animals = sorted([follower, *own["leader"]])
            chosen = visits.keep(
                np.r_[tuple(visits.arrivals.of(animal, station) for animal in animals)]
            )
            chosen = chosen if station is None else chosen.without_neighbours()
            yield _Follower(chosen, follower, own)


def _indirect(scales: Scales, level: float, executor: Executor, follower: _Follower) -> list[int]:
    visits, links = follower.visits, follower.links
    leaders, windows = links["leader"].to_numpy(), links["window"].to_numpy()
    measure = partial(
        _excess,
        scales,
        executor,
        follower.animal,
        leaders,
        np.searchsorted(scales.windows, windows),
    )
    near = _near(visits, leaders, windows)
    whole, _, cues = measure(visits)
    standing, unheard = np.ones(len(links), bool), _unheard(visits, leaders)
    while standing.sum() > 1:
        left, error, clear_cues = measure(visits.keep(near[standing].sum(axis=0) == 0))
        due = whole * ratio(clear_cues, cues)
        # Where another leader went unheard, an arrival only seems to be clear of it.
        leak = (whole - due) * unheard[standing].max()
        failing = standing & (
            (left < np.maximum(due / 2, leak)) | (2 * special.ndtr(-ratio(left, error)) > level)
        )
        if not failing.any():
            break
        shortfall = (due / 2 - left) / np.sqrt(error**2 + due.clip(0) + 1)
        worst = np.argsort(np.where(failing, -shortfall, np.inf), kind="stable")
        standing[worst[: max(failing.sum() // 2, 1)]] = False
    return links.index[~standing].tolist()


def _unheard(visits: Visits, leaders: np.ndarray) -> np.ndarray:
    """Return the share of each leader's visits that no ping fell in.

    If stays end at random, that is half the share that only one ping fell in.
    """
    once = (visits.records["detections"] == 1) & visits.timing.on_timer
    return np.array([once[visits.arrivals.of(leader)].mean() / 2 for leader in leaders])


def _near(visits: Visits, leaders: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """Mark for each leader the other leaders' arrivals that lie within a window of its visits."""
    arrivals = visits.arrivals
    reach = np.zeros(len(arrivals.animals))
    reach[leaders] = windows
    time, leave = end_to_end(arrivals, visits.records["leave"], windows.max())
    near = np.zeros((len(leaders), len(time)), bool)
    for marks, leader in zip(near, leaders, strict=True):
        own, margin = arrivals.of(leader), np.maximum(reach[arrivals.animal], reach[leader])
        latest = np.searchsorted(time[own], time + margin)
        marks[:] = np.append(-np.inf, leave[own])[latest] >= time - margin
        marks &= (reach[arrivals.animal] > 0) & (arrivals.animal != leader)
    return near


def _excess(
    scales: Scales,
    executor: Executor,
    follower: int,
    leaders: np.ndarray,
    windows: np.ndarray,
    visits: Visits,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each link's excess of trailing arrivals, its error, and its leader's arrivals."""
    routines = routines_of(visits, scales)
    encounters = tally(routines, executor)
    encounters = encounters.keep((encounters.pairs == follower).any(axis=1))
    order = Model(routines, encounters).order
    excess, error = np.zeros((2, len(visits.arrivals.animals), len(scales.windows)))
    other = encounters.pairs.sum(axis=1) - follower
    excess[other], error[other] = order.excess * np.sign(follower - other)[:, None], order.error
    return (
        excess[leaders, windows],
        error[leaders, windows],
        np.diff(routines.visits.arrivals.bounds)[leaders],
    )
