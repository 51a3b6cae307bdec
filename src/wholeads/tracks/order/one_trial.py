"""Who is in front and who turns first in one trial, reduced to the rows of a few small tables."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import pairwise

import numpy as np

from wholeads.errors import InputError, require_choice
from wholeads.resampling.batches import batches
from wholeads.resampling.executor import LOCAL, Executor
from wholeads.resampling.options import METHODS
from wholeads.tracks.data import Reversal, frames_at
from wholeads.tracks.kinematics import Motion, for_lags
from wholeads.tracks.order import blocks
from wholeads.tracks.order.correlation import MAX_LAG_FRAMES, PART_OF_TRIAL, lag_frames
from wholeads.tracks.order.front import front_places, leader_changes, name_leader, shares_of
from wholeads.tracks.order.front_test import block_margin, front_test
from wholeads.tracks.order.group_ranks import lead_times, rank_agreement, ranks
from wholeads.tracks.order.pair_measures import (
    FLAGS,
    LOW,
    REVERSES,
    Columns,
    Pairs,
    Window,
    measure_pairs,
)
from wholeads.tracks.order.pooled import PairEvidence

DRAWN_AT_ONCE = 2_000_000
# The default window doubles, up to so many times, while most pairs peak this high at its edge.
DOUBLINGS, HIGH = 3, 0.5
SELDOM_TOGETHER, SELDOM_CHANGES = "seldom in company", "places seldom change"


@dataclass(frozen=True, eq=False, repr=False)
class TrialLeadership:
    """The columns of one trial's rows in each table of `Leadership`, by the table's name.

    `evidence` is what `combine_leadership` pools over trials. The published method has none.
    """

    trial: str
    tables: dict[str, Columns]
    evidence: PairEvidence | None = None

    def __repr__(self) -> str:
        return f"<TrialLeadership {self.trial}: {len(self.tables['leaders']['animal'])} animals>"


def trial_leadership(
    motion: Motion,
    *,
    radius: float,
    max_lag: float | None = None,
    method: str = "default",
    seed: int = 0,
    executor: Executor = LOCAL,
) -> TrialLeadership:
    """Measure who is in front and who turns first in one trial.

    Parameters
    ----------
    motion : Motion
        Of a trial that `screen_trial` has checked, so that reversals of the order are known.
    radius : float
        Animals are ordered within this distance, in the unit of the tracks.
    max_lag : float, optional
        The longest delay, in seconds. By default it starts at 3 s but at least 30 frames, or at 120
        fixes of a slow GPS. It grows while most pairs peak at its edge, and is cut to a quarter of
        the time in which a pair moves together.
    method : {"default", "published"}
        With "published" the default `max_lag` does not adapt, and nothing is pooled over trials.
    seed : int
        Affects only the intervals and the ranking.
    executor : Executor
        Where the work runs.

    Returns
    -------
    TrialLeadership
        For `combine_leadership`, which makes the tables.

    Examples
    --------
    >>> from wholeads.simulate import simulate_flock
    >>> from wholeads.tracks import kinematics
    >>> trial_leadership(kinematics(simulate_flock(animals=3, frames=500)[0]), radius=120)
    <TrialLeadership flock 1: 3 animals>
    """
    require_choice("--method", method, METHODS)
    if len(motion.animals) < 2:
        raise InputError(f"Trial {motion.trial} has fewer than two animals. Give two or more.")
    careful = method == "default"
    window = Window(lag_frames(motion, max_lag), adapts=careful and max_lag is None)
    shared = np.flatnonzero((~np.isnan(motion.heading[..., 0])).sum(axis=1) > 1)
    bounds = blocks.block_bounds(*((shared[0], shared[-1] + 1) if len(shared) else (0, 0)))
    cuts = [0, *bounds[1:-1], len(motion.heading)]
    places = front_places(motion, radius)
    counts = np.array([places[..., slice(*cut)].sum(axis=2) for cut in pairwise(cuts)])

    def measure(window: Window) -> Pairs:
        spaced, rows = for_lags(motion, window.lags)
        return measure_pairs(spaced, radius, window, rows[bounds], seed, executor.within_task)

    window, pairs = _widened(measure, window, min(len(shared) // PART_OF_TRIAL, MAX_LAG_FRAMES))
    names = np.array(motion.animals, object)
    sure = _set_reversals_aside(motion, pairs.columns)
    leaders = _front(motion, places, counts, careful) | _turning(
        len(names), pairs.columns, motion.fps
    )
    lengths = np.flatnonzero(pairs.spells)
    tables = {
        "leaders": leaders,
        "delays": _delays(names, pairs.columns, motion.fps),
        "front_pairs": _front_pairs(names, pairs.columns, motion.fps),
        "spells": {"duration": lengths / motion.fps, "spells": pairs.spells[lengths]},
        "curves": _curves(names, pairs, motion.fps),
        "reversals": _reversals(motion),
        "timeline": _timeline(motion, counts, pairs.columns, bounds),
        "groups": _group(motion, leaders, window.lags / motion.fps),
    }
    evidence = _evidence(names, pairs.columns, sure, window, motion.fps) if careful else None
    return TrialLeadership(motion.trial, tables, evidence)


def _widened(measure: Callable[[Window], Pairs], window: Window, most: int) -> tuple[Window, Pairs]:
    """Measure the pairs, and again in a wider window if the animals are slower than it."""
    pairs = measure(window)
    for _ in range(DOUBLINGS if window.adapts else 0):
        beyond = (FLAGS[pairs.columns["flag"]] == "edge peak") & (
            pairs.columns["correlation"] > HIGH
        )
        if window.lags >= most or beyond.mean() < 0.5:
            break
        window = replace(window, lags=min(2 * window.lags, most))
        pairs = measure(window)
    return window, pairs


def _set_reversals_aside(motion: Motion, pairs: Columns) -> np.ndarray:
    """Withdraw the test of each pair whose turning order reverses, and say which pairs are left.

    A reversal at a cut is probably a swap, which puts both names in doubt in all their pairs.
    """
    sure = np.ones(len(pairs["p"]), bool)
    for one in (one for one in motion.reversals if one.turning):
        both = [motion.animals.index(name) for name in (one.ahead, one.behind)]
        involved = np.isin([pairs["first"], pairs["second"]], both).sum(axis=0)
        sure &= involved < (1 if one.at_cut else 2)
    pairs["p"][~sure], pairs["flag"][~sure] = np.nan, REVERSES
    return sure


def _evidence(
    names: np.ndarray, pairs: Columns, sure: np.ndarray, window: Window, fps: float
) -> PairEvidence:
    first, second = (names[pairs[side][sure]] for side in ("first", "second"))
    measures = (pairs[name][sure] for name in ("kept_curve", "scores", "frames", "ahead"))
    return PairEvidence(first, second, fps, window.kept, *measures)


def _behind_first(times: np.ndarray, fps: float) -> np.ndarray:
    return (np.fmax.reduce(times, axis=0) - times) / fps


def _turning_times(animals: int, pairs: Columns) -> np.ndarray:
    """Fit each animal's lead, then again in every draw. Precise delays count for more."""
    weights = np.where(pairs["flag"] == 0, (pairs["high"] - pairs["low"] + 1) ** -2.0, 0)
    fit = partial(lead_times, animals, pairs["first"], pairs["second"], weights=weights)
    delay = pairs["delay"][:, None]
    # A direction that the test leaves in doubt is reversed in that share of the draws.
    doubt = np.tile(np.arange(1, blocks.DRAWS, 2) / blocks.DRAWS, 2)
    times = [fit(delay)]
    for batch in batches(blocks.DRAWS, max(DRAWN_AT_ONCE // len(delay), 1)):
        draws = pairs["draws"][:, batch] + (delay - np.rint(delay))
        times.append(fit(np.where(doubt[batch] < pairs["p"][:, None] / 2, -draws, draws)))
    return np.hstack(times)


def _front(motion: Motion, places: np.ndarray, counts: np.ndarray, careful: bool) -> Columns:
    names, shares = np.array(motion.animals, object), shares_of(counts.sum(axis=0))
    test, disputed = front_test(places[:2], counts), leader_changes(motion)
    leader = None if disputed else name_leader(shares)
    role = np.full(len(names), None, object)
    if leader is not None:
        role[~np.isnan(shares)] = "follower"
        role[leader] = "leader"
    involved = [name for one in motion.reversals for name in (one.ahead, one.behind)]
    reverses = np.isin(names, involved) | disputed
    why = (
        [np.isnan(shares), reverses, test.slow],
        [SELDOM_TOGETHER, FLAGS[REVERSES], SELDOM_CHANGES],
    )
    margin = test.margin if careful else block_margin(counts)
    return {
        "animal": names,
        "front_share": shares,
        "role": role,
        "front_share_low": np.maximum(shares - margin, 0),
        "front_share_high": np.minimum(shares + margin, 1),
        "front_p": np.where(reverses, np.nan, test.p),
        "front_flag": np.select(*why, ""),
        "frames_in_company": counts[:, 2].sum(axis=0),
        "front_rank": ranks(shares),
    }


def _turning(animals: int, pairs: Columns, fps: float) -> Columns:
    times = _turning_times(animals, pairs)
    places = ranks(times)
    low, high = np.quantile(places[:, 1:], [0.025, 0.975], axis=1)
    return {
        "turn_rank": places[:, 0],
        "turn_rank_low": np.floor(np.minimum(low, places[:, 0])),
        "turn_rank_high": np.ceil(np.maximum(high, places[:, 0])),
        "delay_after_first": _behind_first(times[:, 0], fps),
    }


def _leader_first(pairs: Columns) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the leaders, the followers, and whether that is the reverse of the pair's order."""
    flip = pairs["towards"] < 0
    first, second = pairs["first"], pairs["second"]
    return np.where(flip, second, first), np.where(flip, first, second), flip


def _delays(names: np.ndarray, pairs: Columns, fps: float) -> Columns:
    leader, follower, flip = _leader_first(pairs)
    together = pairs["ahead"].sum(axis=1)
    ahead = np.where(flip, pairs["ahead"][:, 1], pairs["ahead"][:, 0])
    return {
        "leader": names[leader],
        "follower": names[follower],
        "delay": np.abs(pairs["delay"]) / fps,
        "delay_low": np.where(flip, -pairs["high"], pairs["low"]) / fps,
        "delay_high": np.where(flip, -pairs["low"], pairs["high"]) / fps,
        "correlation": pairs["correlation"],
        "p": pairs["p"],
        "flag": FLAGS[pairs["flag"]],
        "frames": pairs["frames"],
        "leader_front_share": ahead / np.where(together, together, np.nan),
    }


def _front_pairs(names: np.ndarray, pairs: Columns, fps: float) -> Columns:
    """Give each pair that was together two rows, one for each animal being in front."""
    met = pairs["ahead"].any(axis=1)
    front = np.column_stack([pairs["first"], pairs["second"]])[met]
    ahead = pairs["ahead"][met]
    together = ahead.sum(axis=1).repeat(2)
    lag = (pairs["split_lag"][met] * [1, -1]).ravel()
    front, back = names[front.ravel()], names[front[:, ::-1].ravel()]
    return {
        "front": front,
        "back": back,
        "frames_together": together,
        "front_share": ahead.ravel() / together,
        "spells": pairs["spells"][met].ravel(),
        "longest_spell": pairs["longest_spell"][met].ravel() / fps,
        "turns_first": np.select([lag > 0, lag < 0], [front, back], np.array(None)),
        "delay": np.abs(lag) / fps,
        "correlation": pairs["split_correlation"][met].ravel(),
        "flag": FLAGS[pairs["split_flag"][met].ravel()],
    }


def _curves(names: np.ndarray, pairs: Pairs, fps: float) -> Columns:
    leader, follower, flip = (column[pairs.drawn] for column in _leader_first(pairs.columns))
    curves = np.where(flip[:, None, None], pairs.curves[:, [0, 2, 1, 3], ::-1], pairs.curves)
    width = curves.shape[2]
    return {
        "leader": names[leader].repeat(width),
        "follower": names[follower].repeat(width),
        "lag": np.tile(np.arange(width) - width // 2, len(curves)) / fps,
        "correlation": curves[:, 0].ravel(),
        "correlation_error": curves[:, 3].ravel(),
        "leader_in_front": curves[:, 1].ravel(),
        "follower_in_front": curves[:, 2].ravel(),
    }


def _reversals(motion: Motion) -> Columns:
    kinds = {field.name: object if field.type is str else field.type for field in fields(Reversal)}
    return {
        name: np.array([getattr(one, name) for one in motion.reversals], kind)
        for name, kind in kinds.items()
    }


def _timeline(motion: Motion, counts: np.ndarray, pairs: Columns, bounds: np.ndarray) -> Columns:
    """Repeat both rankings in overlapping windows, each a seventh of the trial."""
    animals, span = len(motion.animals), blocks.MERGED
    delays, correlations = pairs["window_delay"], pairs["window_correlation"]
    weights = np.where(~np.isnan(delays) & (correlations >= LOW), correlations**2, 0).astype(float)
    windows = range(delays.shape[1])
    shares = np.column_stack([shares_of(part) for part in blocks.sliding_windows(counts[None])[0]])
    first, second = pairs["first"], pairs["second"]
    times = np.hstack(
        [lead_times(animals, first, second, delays[:, [k]], weights[:, k]) for k in windows]
    )
    seconds = motion.start + frames_at(bounds, motion.skips) / motion.fps
    return {
        "animal": np.array(motion.animals, object).repeat(len(windows)),
        "start": np.tile(seconds[:-span], animals),
        "end": np.tile(seconds[span:], animals),
        "front_share": shares.ravel(),
        "turn_rank": ranks(times).ravel(),
        "delay_after_first": _behind_first(times, motion.fps).ravel(),
    }


def _group(motion: Motion, leaders: Columns, max_lag: float) -> Columns:
    names = leaders["animal"]
    front, first = name_leader(leaders["front_share"]), name_leader(-leaders["turn_rank"])
    front = None if leader_changes(motion) else front
    # The animals of a likely swap have no rank by turning first, and either could be the first.
    if any(one.turning and (one.at_cut or one.leader_changes) for one in motion.reversals):
        first = None
    row = {
        "animals": len(names),
        "most_in_front": None if front is None else names[front],
        "turns_first": None if first is None else names[first],
        "rank_agreement": rank_agreement(leaders["front_rank"], leaders["turn_rank"]),
        "max_lag": max_lag,
        "fps": motion.fps,
    }
    return {name: np.array([value]) for name, value in row.items()}
