"""Slow, literal versions of the definitions for detections, and ways to make small inputs."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd

import wholeads as wl


def lags(first, second):
    """Return "second after first" and "first after second"."""
    instants = sorted({*first, *second})
    heard = [(time, time in set(first), time in set(second)) for time in instants]
    after, before = [], []
    for (earlier, *then), (later, *now) in pairwise(heard):
        if then == [True, False] and now == [False, True]:
            after.append(later - earlier)
        if then == [False, True] and now == [True, False]:
            before.append(later - earlier)
    return after, before


def arrow(first, second):
    """Return the arrow and tau."""
    after, before = lags(first, second)
    if not after or not before:
        return np.nan, np.nan

    def gap(lag):
        below = [Fraction(sum(x <= lag for x in side), len(side)) for side in (after, before)]
        return below[0] - below[1]

    tau = max(sorted(after + before), key=lambda lag: abs(gap(lag)))
    return float(gap(tau)), tau


def score(own, other, shift, correction, timing):
    """Return how much of one encounter lies in each window after, and before."""
    windows = np.array(timing.windows)
    blur = max((own["delay"] + other["delay"]) / 2, timing.resolution, windows[0] / 1000)
    lag = other["time"] - shift - own["time"] - correction * (other["delay"] - own["delay"])
    longer = correction * (other["stay"] - own["stay"])
    if own["silence"] <= timing.visit_gap + max(longer, 0):
        return np.zeros((2, len(windows)))
    if other["silence"] <= timing.visit_gap + max(-longer, 0):
        return np.zeros((2, len(windows)))

    def within(low, high):
        return np.maximum(np.minimum(high, lag + blur) - np.maximum(low, lag - blur), 0) / (
            2 * blur
        )

    return np.array([within(0, windows), within(-windows, 0)])


def observed(first, second, timing, correction=1):
    """Count after and before over every pair of visits."""
    return sum(score(a, b, 0, correction, timing) for a in first for b in second)


def routine(first, second, timing, period):
    """Count after and before against the nearest seven other days on each side."""

    def one_way(mine, theirs):
        total = np.zeros((2, len(timing.windows)))
        for own in mine:
            day = np.rint((theirs["time"] - own["time"]) / period)
            days = [*np.unique(day[day < 0])[-7:], *np.unique(day[day > 0])[:7]]
            for other_day in days:
                visits = theirs[day == other_day]
                counts = sum(score(own, other, other_day * period, 1, timing) for other in visits)
                total += counts * np.sum(day == 0) / len(visits) / len(days)
        return total

    return (one_way(first, second) + one_way(second, first)[::-1]) / 2


def detections_of(times, station="site", **fields):
    """Make detections from each animal's times in seconds."""
    table = pd.concat(
        pd.DataFrame({"time": np.asarray(own, float), "animal": name, "station": station})
        for name, own in times.items()
    )
    return wl.Detections(table.drop_duplicates(), **fields)


def times_of(detections):
    """Return each animal's times."""
    groups = detections.table.groupby("animal", observed=True)["time"]
    return {name: np.sort(own.to_numpy()) for name, own in groups}
