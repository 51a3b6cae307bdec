"""Kernels of the published test: how often a reshuffled arrow is as long as the observed one.

To one pair, a reshuffle of identities is two disjoint sets of the pool's times, drawn at random
with the sizes of its own. So one random order of the pool serves all pairs: the larger animal takes
the first times of one part, and the smaller the first of another. The sets are then nested, and
each pair's lags follow from the previous pair's by taking a few detections out of a linked list.
"""

from typing import Any

import numpy as np

from wholeads.detections.published.arrow import add_lags
from wholeads.detections.published.binned import BINS, IN_DOUBT, LagBins, bin_of, bound, settle
from wholeads.kernels import inlined, kernel
from wholeads.resampling.bits import next_bits, shuffle

# An instant is heard from the first animal (1), the second (2) or both (3), and a lag's kind is
# four times its earlier instant's number plus its later one's.
AFTER, BEFORE, KINDS = 4 * 1 + 2, 4 * 2 + 1, 16
# `held` counts each animal's detections. `cell` is where the lag to the next instant is counted, by
# kind and bin, and `undo` is the previous instant's cell before this one was taken out.
_LINKS = [("time", "f8"), ("earlier", "u4"), ("later", "u4")]
INSTANT = np.dtype(
    [*_LINKS, ("held", "u2", 2), ("cell", "u2"), ("undo", "u2"), ("heard", "u2")], align=True
)


@kernel
def hits_by_identities(
    ticks: np.ndarray, sizes: np.ndarray, bars: np.ndarray, states: np.ndarray, bins: LagBins
) -> np.ndarray:
    """Reshuffle once for each state, and count each pair's arrows that reach its bar.

    `ticks` are sorted. `sizes` has each pair's numbers of detections, the larger first, and falls
    by the first and then by the second.
    """
    of_key, most = bins.of_key, np.zeros(len(sizes) + 1, np.int64)
    for pair in range(len(sizes) - 1, -1, -1):
        most[pair] = max(most[pair + 1], sizes[pair, 1])
    split, drawn = sizes[0, 0], sizes[0, 0] + most[0]
    order, place = np.empty(len(ticks), np.uint32), np.empty(len(ticks), np.uint32)
    instants, home = np.empty(drawn + 2, INSTANT), np.empty(drawn, np.uint32)
    lags, doubtful = np.empty((2, drawn + 1)), np.empty(BINS, np.bool_)
    hits, counts = np.zeros(len(sizes), np.int64), np.empty(KINDS * BINS, np.int32)
    after, before = counts[AFTER * BINS :], counts[BEFORE * BINS :]
    firsts, seconds = home[:split], home[split:]
    for state in states:
        draw(order, drawn, state)
        _link(ticks, order, split, place, instants, home, counts, of_key)
        first, second = split, most[0]
        for pair in range(len(sizes)):
            if sizes[pair, 0] < first:
                # Once the first animal loses times, what the second has lost cannot be put back.
                _put_back(instants, seconds[second : most[pair]], counts, of_key)
                _take_out(instants, firsts[sizes[pair, 0] : first], 0, counts, of_key)
                first, second = sizes[pair, 0], max(second, most[pair])
            _take_out(instants, seconds[sizes[pair, 1] : second], 1, counts, of_key)
            second = sizes[pair, 1]
            verdict = bound(after, before, bars[pair], bins.mixed, doubtful)
            if verdict == IN_DOUBT:
                _list_lags(instants, seconds[:second], lags)
                verdict = settle(lags, after, before, bars[pair], of_key, doubtful)
            hits[pair] += verdict
    return hits


@kernel
def draw(order: np.ndarray, count: int, state: np.uint64) -> None:
    """Start `order` with so many of its indices, drawn at random without replacement."""
    for i in range(len(order)):
        order[i] = i
    for i in range(count):
        state, bits = next_bits(state)
        j = np.uint64(i) + (((bits >> np.uint64(28)) * np.uint64(len(order) - i)) >> np.uint64(36))
        order[i], order[j] = order[j], order[i]


@kernel
def _link(
    ticks: np.ndarray,
    order: np.ndarray,
    split: int,
    place: np.ndarray,
    instants: np.ndarray,
    home: np.ndarray,
    counts: np.ndarray,
    of_key: np.ndarray,
) -> None:
    """List the instants drawn, between two that nobody is heard at, and count their lags.

    `home` gets the instant of each detection drawn, of which those before `split` are the first
    animal's.
    """
    drawn, one = len(instants) - 2, np.uint64(1)
    for i in range(len(place)):
        place[i] = drawn
    for i in range(drawn):
        place[order[i]] = i
    kept = np.uint64(0)
    for i in range(len(place)):
        order[kept] = i
        kept += np.uint64(place[i] < drawn)
    last, previous, first, second = np.uint64(0), -np.inf, 0, 0
    for i in order[:drawn]:
        tied, is_second = ticks[i] == previous, place[i] >= split
        last, previous = last + np.uint64(not tied), ticks[i]
        first, second = first * tied + (not is_second), second * tied + is_second
        at, home[place[i]] = instants[last], last
        at.time, at.earlier, at.later = previous, last - one, last + one
        at.held[0], at.held[1], at.heard = first, second, (first > 0) + 2 * (second > 0)
    for end in (instants[0], instants[last + one]):
        end.time, end.heard, end.later = np.inf, 0, 1
    for k in range(BINS):
        counts[AFTER * BINS + k] = counts[BEFORE * BINS + k] = 0
    for i in range(np.int64(last) + 1):
        instants[i].cell = cell = _cell(instants[i], instants[i + 1], of_key)
        counts[cell] += 1


@inlined
def _cell(earlier: Any, later: Any, of_key: np.ndarray) -> np.uint16:
    kind = 4 * earlier.heard + later.heard
    return np.uint16(BINS * kind + bin_of(later.time - earlier.time, of_key))


@kernel
def _take_out(
    instants: np.ndarray, homes: np.ndarray, side: int, counts: np.ndarray, of_key: np.ndarray
) -> None:
    """Remove one animal's detections, from the last drawn to the first."""
    own = np.uint64(side)
    for home in homes[::-1]:
        at = instants[home]
        at.held[own] -= 1
        if at.held[own]:
            continue
        at.heard -= 1 + side
        earlier, later, lost = instants[at.earlier], instants[at.later], at.cell
        if at.heard:
            at.cell, won = _cell(at, later, of_key), _cell(earlier, at, of_key)
            counts[at.cell] += 1
        else:
            won, earlier.later, later.earlier = _cell(earlier, later, of_key), at.later, at.earlier
        at.undo, earlier.cell = earlier.cell, won
        counts[at.undo] -= 1
        counts[lost] -= 1
        counts[won] += 1


@kernel
def _put_back(
    instants: np.ndarray, homes: np.ndarray, counts: np.ndarray, of_key: np.ndarray
) -> None:
    """Undo the latest removals, all of the second animal. Each instant still has its links."""
    for home in homes:
        at = instants[home]
        at.held[1] += 1
        if at.heard & 2:
            continue
        at.heard += 2
        earlier, later = instants[at.earlier], instants[at.later]
        if at.heard == 3:
            counts[at.cell] -= 1
            at.cell = _cell(at, later, of_key)
        lost, earlier.cell, earlier.later, later.earlier = earlier.cell, at.undo, home, home
        counts[lost] -= 1
        counts[at.undo] += 1
        counts[at.cell] += 1


@kernel
def _list_lags(instants: np.ndarray, homes: np.ndarray, lags: np.ndarray) -> None:
    """Find the lags around the second animal's detections, taking each instant once."""
    after, before = np.uint64(0), np.uint64(0)
    for home in homes:
        at = instants[home]
        at.held[1] -= 1
        if at.heard == 2 and not at.held[1]:
            earlier, later = instants[at.earlier], instants[at.later]
            # Each slot is written and perhaps not kept, which is faster than branching.
            lags[0, after], lags[1, before] = at.time - earlier.time, later.time - at.time
            after += np.uint64(earlier.heard == 1)
            before += np.uint64(later.heard == 1)
    for home in homes:
        instants[home].held[1] += 1


@kernel
def hits_by_gaps(
    ticks: np.ndarray, spans: np.ndarray, bars: np.ndarray, states: np.ndarray, bins: LagBins
) -> np.ndarray:
    """Shuffle each animal's gaps once for each state, and count the arrows that reach their bars.

    `ticks` holds one animal after another, and `spans` the bounds in it of each pair's two.
    """
    zero: Any = np.int64(0)  # for a literal 0, Numba would compile the callee again
    hits, stops = np.zeros(len(spans), np.int64), np.zeros(len(ticks), np.int64)
    for span in spans:
        stops[span[0]], stops[span[2]] = span[1], span[3]
    times, lags = np.empty(len(ticks)), np.empty((2, len(ticks) + 1))
    counts, doubtful = np.empty((2, BINS), np.int32), np.empty(BINS, np.bool_)
    for state in states:
        first = 0
        while first < len(ticks):
            stop, times[first] = stops[first], ticks[first]
            for i in range(first + 1, stop):
                times[i] = ticks[i] - ticks[i - 1]
            state = shuffle(times[first + 1 : stop], state)
            for i in range(first + 1, stop):
                times[i] += times[i - 1]
            first = stop
        for pair, span in enumerate(spans):
            found = add_lags(times[span[0] : span[1]], times[span[2] : span[3]], lags, zero, zero)
            for side in range(2):
                for k in range(BINS):
                    counts[side, k] = 0
                for i in range(found[side]):
                    counts[side, bin_of(lags[side, i], bins.of_key)] += 1
            verdict = bound(counts[0], counts[1], bars[pair], bins.mixed, doubtful)
            if verdict == IN_DOUBT:
                verdict = settle(lags, counts[0], counts[1], bars[pair], bins.of_key, doubtful)
            hits[pair] += verdict
    return hits
