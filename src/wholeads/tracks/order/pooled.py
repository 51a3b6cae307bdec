"""Delays pooled over the trials in which the same two animals meet.

A trial is the unit. Each gives a score for every band of lags, which is about standard normal if
neither animal leads in it, and the scores' scatter shows how far the trials disagree.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from wholeads.resampling.multiple import simes
from wholeads.resampling.pvalues import FEWEST_SIGNS
from wholeads.resampling.seeds import stream
from wholeads.tracks.individuals import Individuals
from wholeads.tracks.order.blocks import heavy_tailed_weights
from wholeads.tracks.order.correlation import find_peaks
from wholeads.tracks.order.delay_test import peak_interval, resampled_lags
from wholeads.tracks.order.pair_measures import FLAGS, LITTLE, LOW, WIDE, flags

# Until the trials show their own scatter, that of a standard score counts as this many of them.
PRIOR_TRIALS = 4


@dataclass(frozen=True, eq=False)
class PairEvidence:
    """What is pooled of one trial's pairs. Lags and scores are positive where `first` leads.

    `curves` is (pair, lag) at the `lags` in frames, `scores` is (pair, band), and `ahead` counts
    the frames with each animal in front.
    """

    first: np.ndarray
    second: np.ndarray
    fps: float
    lags: np.ndarray
    curves: np.ndarray
    scores: np.ndarray
    frames: np.ndarray
    ahead: np.ndarray


# A pair in one trial: the evidence, its row there, and 1 or -1 for the order of its two animals.
Meeting = tuple[PairEvidence, int, int]


def pooled_delays(evidence: Mapping[str, PairEvidence], who: Individuals) -> list[dict]:
    """Return a row of `delays.csv` for each pair of individuals that met in two trials or more."""
    meetings: dict[tuple[str, str], dict[str, Meeting]] = defaultdict(dict)
    recurring = who.recurring
    for trial, own in evidence.items() if recurring else ():
        # Of several fragments of the same two animals, the fullest comes last and stays.
        for row in np.argsort(own.frames, kind="stable").tolist():
            a, b = who.of[trial, own.first[row]], who.of[trial, own.second[row]]
            if a != b and {a, b} <= recurring and own.frames[row]:
                meetings[min(a, b), max(a, b)][trial] = own, row, 1 if a < b else -1
    return [
        _pooled(pair, list(met.values())) for pair, met in sorted(meetings.items()) if len(met) > 1
    ]


def across_trials_p(scores: np.ndarray, side: float) -> float:
    """Test (trial, band) scores, which may be NaN, for a mean on this side in any band.

    The p-value is two-sided. Trials that disagree raise the error. It is never below the chance
    that they all agree, which is what counts when each has a clear leader of its own.
    """
    scores = scores[:, np.isfinite(scores).sum(axis=0) > 1]
    if not scores.size:
        return 1.0
    trials, mean = np.isfinite(scores).sum(axis=0), np.nanmean(scores, axis=0)
    own, freedom = np.nanvar(scores, axis=0, ddof=1), trials - 1
    # A few trials can be alike by luck, so they cannot show that the scatter is below 1.
    moderated = (freedom * own + PRIOR_TRIALS) / (freedom + PRIOR_TRIALS)
    variance = np.maximum(own, np.where(trials < FEWEST_SIGNS, 1, moderated))
    p = 2 * special.stdtr(freedom, -np.abs(mean) * np.sqrt(trials / variance))
    return float(max(simes(np.where(side * mean > 0, p, 1)[None])[0], 0.5 ** (trials.max() - 1)))


def _pooled(pair: tuple[str, str], meetings: Sequence[Meeting]) -> dict:
    frames = np.array([own.frames[row] for own, row, _ in meetings])
    ahead = np.sum([own.ahead[row, ::order] for own, row, order in meetings], axis=0)
    widest = max((own for own, *_ in meetings), key=lambda own: (own.lags[-1] / own.fps, own.fps))
    lags = widest.lags / widest.fps
    curve, residuals = _mean_curve(meetings, lags, frames)
    peak = find_peaks(curve)
    delay = np.where(peak.edge, np.nan, peak.between)
    p = across_trials_p(_scores(meetings), float(np.sign(delay)))
    # The trials are put in an order that neither their names nor their animals' names affect.
    order = np.lexsort([(residuals**2).sum(axis=1).astype(np.float32), frames])
    weights = heavy_tailed_weights(stream(0, "pooled delays"), len(frames))
    draws = resampled_lags(curve, residuals[order], np.vstack([weights[::2], -weights[::2]]))
    (low,), (high,), (width,) = peak_interval(draws[None], delay[None], np.array([p]))
    flat = peak.tied | (peak.height < LOW) | (width > WIDE * np.isfinite(curve).sum())
    side = -1 if peak.between < 0 else 1
    places = np.arange(len(lags)) - len(lags) // 2
    delay, low, high = side * np.interp([delay, *[low, high][::side]], places, lags)
    return {
        "leader": pair[::side][0],
        "follower": pair[::side][1],
        "delay": abs(delay),
        "delay_low": low,
        "delay_high": high,
        "correlation": float(peak.height),
        "p": np.nan if np.isnan(peak.height) else p,
        "flag": FLAGS[flags(frames.sum() < LITTLE, flat, peak.edge)],
        "frames": frames.sum(),
        "leader_front_share": ahead[::side][0] / ahead.sum() if ahead.any() else np.nan,
        "trials": len(frames),
    }


def _scores(meetings: Sequence[Meeting]) -> np.ndarray:
    """Line up the trials' bands by their lags in seconds, since frame rates may differ."""
    fastest = max(own.fps for own, *_ in meetings)
    shifts = [round(np.log2(fastest / own.fps)) for own, *_ in meetings]
    bands = max(own.scores.shape[1] for own, *_ in meetings) + max(shifts)
    scores = np.full((len(meetings), bands), np.nan)
    for lined, shift, (own, row, order) in zip(scores, shifts, meetings, strict=True):
        lined[shift : shift + own.scores.shape[1]] = order * own.scores[row]
    return scores


def _mean_curve(
    meetings: Sequence[Meeting], lags: np.ndarray, frames: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean correlation at the lags that half the trials reach, and each trial's pull.

    Curves are averaged as changes from lag 0, so that the end of a short one makes no step.
    """
    curves = np.array(
        [
            np.interp(order * lags, own.lags / own.fps, own.curves[row], np.nan, np.nan)
            for own, row, order in meetings
        ]
    )
    level = curves[:, len(lags) // 2]
    changes = curves - level[:, None]
    known = ~np.isnan(changes)
    weights = known * np.sqrt(frames)[:, None]
    weights /= np.maximum(weights.sum(axis=0), 1)
    mean = (weights * np.nan_to_num(changes)).sum(axis=0)
    enough = known.sum(axis=0) >= max(np.isfinite(level).sum() / 2, 2)
    curve = np.where(enough, mean + weights[:, len(lags) // 2] @ np.nan_to_num(level), np.nan)
    return curve, weights * np.nan_to_num(changes - mean)
