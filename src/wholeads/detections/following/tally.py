"""Observed and expected encounters of every pair, by window and by order.

An encounter is two animals' arrivals at one station within a window of each other. The work goes
block by block and station by station, with running counts of all the animals there side by side.
So an arrival costs the same however many others lie within its windows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wholeads.detections.following import tally_kernels as kernels
from wholeads.detections.following.routine import Routines, ranges
from wholeads.detections.following.scales import Scales
from wholeads.detections.following.tally_kernels import (
    AFTER,
    BEFORE,
    EXPECTED_AFTER,
    EXPECTED_BEFORE,
    SHARED,
)
from wholeads.resampling.executor import Executor
from wholeads.units import DAY

# The study is cut into at most this many spans of time, each with this many arrivals at least.
MOST_TASKS, ARRIVALS_PER_TASK = 4, 2_000
# A period is cut into about this many parts, whose differences give the error of a change.
MOST_PARTS, FEWEST_PARTS = 10, 3


@dataclass(frozen=True, eq=False, repr=False)
class Encounters:
    """Encounters, observed and expected, of each pair of animals that share a station.

    Attributes
    ----------
    pairs : numpy.ndarray
        The codes of the first and the second animal, as (pair, 2).
    sums : numpy.ndarray
        (pair, quantity, window): how often the second arrived after the first and before it, the
        same as their routines expect, and what the errors are made from.
    blocks : numpy.ndarray
        (pair, 2): the blocks in which the two could have met, and those in which they did.
    hidden : numpy.ndarray
        (pair, 2): for each animal, the odds that it is there already when the other arrives.
    returns : numpy.ndarray
        (animal, window): an animal's own returns after each arrival, beyond its routine.
    sharpness : numpy.ndarray
        (animal, window): the share of its routine that lies within the window of its arrival.
    animal_squares : numpy.ndarray
        (animal, window): the variance of its order, summed over all its partners.

    Examples
    --------
    >>> import wholeads as wl
    >>> visits = wl.detections.find_visits(wl.simulate.simulate_visits())
    >>> wl.detections.count_encounters(wl.detections.fit_routines(visits))
    <Encounters: 1 pairs, 5 windows>
    """

    pairs: np.ndarray
    sums: np.ndarray
    blocks: np.ndarray
    hidden: np.ndarray
    returns: np.ndarray
    sharpness: np.ndarray
    animal_squares: np.ndarray

    def __repr__(self) -> str:
        return f"<Encounters: {len(self.pairs):,} pairs, {self.sums.shape[2]} windows>"

    def keep(self, chosen: np.ndarray) -> "Encounters":
        """Return the chosen pairs."""
        rows = {name: getattr(self, name)[chosen] for name in ("pairs", "sums", "blocks", "hidden")}
        return replace(self, **rows)


class Parts(NamedTuple):
    """Spans of time: each one's `order` beyond routine, as (part, pair, window), and `arrivals`."""

    order: np.ndarray
    arrivals: np.ndarray


def mirrored(sums: np.ndarray) -> np.ndarray:
    """Return the sums as they would be with the two animals exchanged."""
    quantities = np.arange(sums.shape[-2])
    quantities[[AFTER, BEFORE, EXPECTED_AFTER, EXPECTED_BEFORE]] = (
        BEFORE,
        AFTER,
        EXPECTED_BEFORE,
        EXPECTED_AFTER,
    )
    swapped = sums[..., quantities, :]
    swapped[..., SHARED, :] *= -1
    return swapped


def pair_rows(pairs: np.ndarray, animals: int) -> np.ndarray:
    """Return the row of each two animals in `pairs`, in either order, or -1."""
    row_of = np.full((animals, animals), -1, np.int32)
    row_of[*pairs.T] = row_of[*pairs.T[::-1]] = np.arange(len(pairs))
    return row_of


def tally(routines: Routines, executor: Executor, label: str = "") -> Encounters:
    """Add up all stations. An arrival that neighbours both heard counts once."""
    pairs, (study, pieces) = _pairs_that_share_a_station(routines), _laid_out(routines)
    count = np.clip(len(routines.time) // ARRIVALS_PER_TASK, 1, MOST_TASKS)
    tasks = _tasks(pieces, study.doublings[-1], count)
    add_up = partial(_add_up, study, pairs, len(routines.visits.arrivals.animals))
    return _encounters(routines, pairs, executor.map(add_up, tasks, label))


def tally_in_parts(
    routines: Routines, whole: Routines, executor: Executor, label: str
) -> tuple[Encounters, Parts]:
    """Add up a period for all the pairs of the `whole` study, and keep its parts' order too.

    Parts are whole days. Only a period with too few days is cut more finely.
    """
    pairs, (study, pieces) = _pairs_that_share_a_station(whole), _laid_out(routines)
    animals, others = len(routines.visits.arrivals.animals), pairs[:, 0] != pairs[:, 1]
    for doublings in range(max(round(np.log2(DAY / routines.scales.blocks[0])), 0), -1, -1):
        tasks = _tasks(pieces, doublings, MOST_PARTS)
        sizes = np.array([np.sum(task["stop"] - task["first"]) for task in tasks])
        if sizes.sum() ** 2 > (FEWEST_PARTS - 0.5) * sizes @ sizes:
            break
    orders, arrivals = [], []

    def noted(added: Iterator[tuple[np.ndarray, ...]]) -> Iterator[tuple[np.ndarray, ...]]:
        for task, part in zip(tasks, added, strict=True):
            excess = part[0][others][:, [AFTER, BEFORE]]
            excess -= part[0][others][:, [EXPECTED_AFTER, EXPECTED_BEFORE]]
            orders.append(excess[:, 0] - excess[:, 1])
            cues = study.cues[ranges(task["first"], task["stop"])]
            arrivals.append(np.bincount(cues["animal"], cues["weight"] ** 2, animals))
            yield part

    added = executor.map(partial(_add_up, study, pairs, animals), tasks, label)
    return _encounters(routines, pairs, noted(added)), Parts(np.array(orders), np.array(arrivals))


def _laid_out(routines: Routines) -> tuple[kernels.Study, np.ndarray]:
    """Return what the kernels read, and the pieces that they work through."""
    visits, scales, days = routines.visits, routines.scales, routines.days
    arrivals = visits.arrivals
    weight = np.sqrt(visits.records["share"])
    order = np.lexsort((routines.time, arrivals.station))
    cues = _cues(routines, weight, order)
    pieces = _pieces(cues["time"], arrivals.station[order], scales, days)
    del order
    doublings = np.log2(np.array(scales.blocks) / scales.blocks[0]).round().astype(np.int64)
    by_start = np.lexsort((days["earliest"], days["station"]))
    study = kernels.Study(
        cues,
        routines.time,
        weight,
        days,
        by_start,
        days["earliest"][by_start],
        float(np.max(days["latest"] - days["earliest"], initial=0)),
        np.array(scales.windows),
        doublings,
        visits.timing.resolution,
    )
    return study, pieces


def _encounters(
    routines: Routines, pairs: np.ndarray, parts: Iterator[tuple[np.ndarray, ...]]
) -> Encounters:
    visits, scales = routines.visits, routines.scales
    arrivals, animals = visits.arrivals, len(visits.arrivals.animals)
    totals = next(parts)
    for part in parts:
        for total, more in zip(totals, part, strict=True):
            total += more
    sums, blocks, presence, squares = totals
    there, around = presence[..., kernels.THERE], presence[..., kernels.AROUND]
    hidden = there / (around - there + 1)
    own = pairs[:, 0] == pairs[:, 1]
    returns, sharpness = np.zeros((2, animals, len(scales.windows)), np.float32)
    made = np.bincount(arrivals.animal, visits.records["share"], animals)[pairs[own, 0], None]
    made = np.maximum(made, 1e-9)
    returns[pairs[own, 0]] = (sums[own, AFTER] - sums[own, EXPECTED_AFTER]) / made
    sharpness[pairs[own, 0]] = sums[own, EXPECTED_BEFORE] / made
    return Encounters(pairs, sums, blocks, hidden, returns, sharpness, squares).keep(~own)


def _pairs_that_share_a_station(routines: Routines) -> np.ndarray:
    """List the pairs in order, each animal with itself too."""
    days, animals = routines.days, len(routines.visits.arrivals.animals)
    stations, station = np.unique(days["station"], return_inverse=True)
    comes = np.zeros((animals, len(stations)), np.float32)
    comes[days["animal"], station] = 1
    return np.argwhere(np.triu(comes @ comes.T))


def _cues(routines: Routines, weight: np.ndarray, order: np.ndarray) -> np.ndarray:
    """List the arrivals in `order`, which is by station and time."""
    visits, days = routines.visits, routines.days
    made = days["stop"] - days["first"]
    cues = np.zeros(len(order), kernels.CUE)
    cues["time"], cues["weight"] = routines.time[order], weight[order]
    for name, daily in {
        "animal": days["animal"],
        "shift": days["shift"],
        "others": 1 - 1 / made,
    }.items():
        cues[name] = daily.astype(cues[name].dtype).repeat(made)[order]
    lasts = visits.records["leave"] - routines.time
    cues["lasts"] = (lasts + visits.timing.visit_gap).astype(np.float32)[order]
    if visits.one_perch:
        stay = visits.records["leave"] - visits.arrivals.time
        cues["stay"] = np.minimum(stay, routines.scales.windows[-1])[order]
    return cues


def _pieces(time: np.ndarray, station: np.ndarray, scales: Scales, days: np.ndarray) -> np.ndarray:
    """Cut the cues into pieces of one station and block, in order of time."""
    block = (time - scales.cut) // scales.blocks[0]
    starts = np.ones(len(time), bool)
    starts[1:] = (block[1:] != block[:-1]) | (station[1:] != station[:-1])
    first = np.flatnonzero(starts)
    pieces = np.zeros(len(first), kernels.PIECE)
    pieces["block"], pieces["first"], pieces["stop"] = (
        block[first],
        first,
        np.append(first, len(block))[1:],
    )
    pieces["station_first"] = np.searchsorted(station, station[first])
    stations = np.sort(days["station"])
    pieces["days"], pieces["days_stop"] = (
        np.searchsorted(stations, station[first], side) for side in ("left", "right")
    )
    return pieces[np.argsort(pieces["block"], kind="stable")]


def _tasks(pieces: np.ndarray, doublings: int, tasks: int) -> list[np.ndarray]:
    """Cut the pieces into spans of time with similar numbers of arrivals, between whole blocks."""
    done = np.cumsum(pieces["stop"] - pieces["first"])
    block = pieces["block"] >> doublings
    marks = np.searchsorted(done, done[-1:].sum() * np.arange(1, tasks) / tasks)
    cuts = np.unique([0, *np.searchsorted(block, block[marks[marks < len(block)]])]).tolist()
    return [pieces[first:stop] for first, stop in pairwise([*cuts, len(pieces)])]


def _add_up(
    study: kernels.Study, pairs: np.ndarray, animals: int, pieces: np.ndarray
) -> tuple[np.ndarray, ...]:
    rows = len(pairs) + animals
    sums = np.zeros((rows, kernels.WORKING_QUANTITIES, len(study.windows)), np.float32)
    blocks = np.zeros((rows, 4), np.int64)
    blocks[:, kernels.LAST_SHARED :] = -(2**62)
    presence = np.zeros((len(pairs), 2, 2), np.float32)
    kernels.add_pieces(study, pieces, pair_rows(pairs, animals), sums, blocks, presence)
    sums[:, kernels.ORDER_SQUARES : kernels.QUANTITIES] += sums[:, kernels.QUANTITIES :] ** 2
    return (
        sums[: len(pairs), : kernels.QUANTITIES],
        blocks[: len(pairs), :2],
        presence,
        sums[len(pairs) :, kernels.ORDER_SQUARES],
    )
