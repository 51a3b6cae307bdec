"""Who follows whom: one row for each pair, with the strength of the link and its p-value."""

import numpy as np
import pandas as pd
from scipy import special

from wholeads.detections.following.model import Model
from wholeads.detections.following.routine import Routines
from wholeads.detections.following.scores import Order, ratio
from wholeads.detections.following.tally import mirrored, pair_rows
from wholeads.detections.following.tally_kernels import (
    AFTER,
    BEFORE,
    BLOCKS_SHARED,
    EXPECTED_AFTER,
    EXPECTED_BEFORE,
)

ALL_PLACES = -1
Z95 = float(special.ndtri(0.975))


def pair_links(model: Model) -> pd.DataFrame:
    """Name each tested pair's leader, however weak the evidence. Animals are codes.

    The upper end of the interval holds for the next window too, and without a significant order
    for every window.
    """
    routines, encounters, order = model.routines, model.encounters, model.order
    ahead, p, rows = order.first_leads, order.p, np.arange(len(encounters.pairs))
    leader, follower = np.where(ahead, encounters.pairs.T, encounters.pairs.T[::-1])
    sums = np.where(ahead[:, None, None], encounters.sums, mirrored(encounters.sums))
    excess, error = np.where(ahead[:, None], order.excess, -order.excess), order.error
    window = holding_window(order, excess)
    after, before, due_after, due_before = (
        sums[rows, :, window]
        .T[[AFTER, BEFORE, EXPECTED_AFTER, EXPECTED_BEFORE]]
        .astype(float)
        .round(3)
    )
    low = np.where(p <= 0.05, (excess - Z95 * error)[rows, window], 0)
    high = excess + Z95**2 / 2 + Z95 * np.sqrt(error**2 + Z95**2 / 4)
    wider = np.minimum(window + 1, high.shape[1] - 1)
    high = np.where(p <= 0.05, np.maximum(high[rows, window], high[rows, wider]), high.max(axis=1))
    arrivals = arrivals_beside(routines, leader, follower)
    return pd.DataFrame(
        {
            "place": ALL_PLACES,
            "leader": leader,
            "follower": follower,
            "window": np.array(routines.scales.windows)[window],
            "strength": ratio(excess[rows, window], arrivals).clip(0, 1),
            "strength_low": ratio(low, arrivals).clip(0, 1),
            "strength_high": ratio(high, arrivals).clip(0, 1),
            "kind": np.where(after - due_after >= due_before - before, "follows", "avoids"),
            "after": after,
            "before": before,
            "expected_after": due_after,
            "expected_before": due_before,
            "follower_arrivals": arrivals,
            "blocks_shared": encounters.blocks[:, BLOCKS_SHARED],
            "p": p,
        }
    )[model.tested].reset_index(drop=True)


def holding_window(order: Order, excess: np.ndarray) -> np.ndarray:
    """Widen the window with most evidence for as long as that lowers the mean squared error.

    It keeps half of that evidence, since a pair's later visits echo an encounter for a long time.
    """
    window, variance, evidence = order.window, order.error**2, order.score**2
    gains = np.diff(excess) > np.sqrt(2 * np.diff(variance).clip(1))
    gains &= 2 * evidence[:, 1:] >= evidence.max(axis=1, keepdims=True)
    for shorter, gain in enumerate(gains.T):
        window += (window == shorter) & gain
    return window


def arrivals_beside(routines: Routines, leader: np.ndarray, follower: np.ndarray) -> np.ndarray:
    """Count the follower's arrivals between the leader's first and its last."""
    arrivals, time = routines.visits.arrivals, routines.time
    lifetime = pd.Series(time).groupby(arrivals.animal).agg(["min", "max"])
    lifetime += np.array([-0.5, 0.5]) * routines.scales.cycles[0]
    spans = lifetime.reindex(range(len(arrivals.animals)), fill_value=0).to_numpy()
    # Times become ranks among the spans' ends, so that one search serves all followers.
    ends = np.unique(spans)
    ranks = np.int64(len(ends) + 1)
    keys = arrivals.animal * ranks + np.searchsorted(ends, time, "right")
    order = np.argsort(keys, kind="stable")
    made = np.append(0, np.cumsum(routines.visits.records["share"][order], dtype=float))
    wanted = follower[:, None] * ranks + np.searchsorted(ends, spans)[leader]
    return np.diff(made[np.searchsorted(keys[order], wanted, "right")])[:, 0].round(3)


def pair_efforts(routines: Routines, pairs: np.ndarray) -> np.ndarray:
    """Count the first's arrivals beside the second and the reverse, as (2, pair)."""
    beside = arrivals_beside(routines, pairs.T[::-1].ravel(), pairs.T.ravel())
    return beside.reshape(2, -1)


def dyad_table(model: Model, animals: np.ndarray) -> pd.DataFrame:
    """List every ordered pair of the coded `animals` in every window, for models of one's own."""
    routines, encounters, order = model.routines, model.encounters, model.order
    names, windows = routines.visits.arrivals.animals, routines.scales.windows
    leader, follower = (animals[side] for side in np.nonzero(~np.eye(len(animals), dtype=bool)))
    # Pairs that share no station get a last row, of zeros.
    row = pair_rows(encounters.pairs, len(names))[leader, follower]
    ahead = (leader < follower)[:, None]

    def of_pairs(values: np.ndarray) -> np.ndarray:
        return np.pad(values.astype(np.float32), ((0, 1), (0, 0)))[row]

    def follower_after(after: int, before: int) -> np.ndarray:
        return np.where(
            ahead, *(of_pairs(encounters.sums[:, each]) for each in (after, before))
        ).ravel()

    effort = np.where(row >= 0, arrivals_beside(routines, leader, follower), 0).astype(np.float32)
    per_arrival = 1 / np.where(effort, effort, np.nan)[:, None]
    return pd.DataFrame(
        {
            "leader": pd.Categorical.from_codes(leader.repeat(len(windows)), names),
            "follower": pd.Categorical.from_codes(follower.repeat(len(windows)), names),
            "window": np.tile(windows, len(leader)),
            "observed": follower_after(AFTER, BEFORE).round(3),
            "expected": follower_after(EXPECTED_AFTER, EXPECTED_BEFORE).round(3),
            "estimate": (
                of_pairs(order.excess) * np.where(ahead, per_arrival, -per_arrival)
            ).ravel()
            + 0,
            "error": (of_pairs(order.error) * per_arrival).ravel(),
            "effort": effort.repeat(len(windows)),
        }
    )
