"""The tests of detections, beside plain NumPy."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import wholeads as wl
from benchmarks.case import Case, growth
from wholeads.simulate import simulate_kind

RESHUFFLES, BASELINE_RESHUFFLES = 10_000, 100


def study(days: int = 300) -> wl.Detections:
    """About 40,000 detections of 25 animals at one station, for each 300 days."""
    return simulate_kind("network", animals=25, length=days, seed=11).data


def lopsided_study() -> wl.Detections:
    """As many detections, in lognormal shares: one tag has two thirds, and 53 pairs are tested."""
    rng = np.random.default_rng(4)
    weights = rng.lognormal(0, 3, 25)
    animal = rng.choice(25, 40_000, p=weights / weights.sum()).astype(str)
    time = 1.6e9 + rng.integers(30_000_000, size=len(animal))
    table = pd.DataFrame({"time": time, "animal": animal, "station": "site"})
    return wl.Detections(table.drop_duplicates())


def graded_study() -> wl.Detections:
    """About as many detections, in shares that fall by a third from tag to tag: 66 pairs."""
    table, rng = study(2400).table, np.random.default_rng(0)
    shares = np.r_[np.geomspace(1, 0.007, 12), np.geomspace(0.004, 0.0005, 13)]
    kept = shares[table["animal"].cat.codes]
    return wl.Detections(table[rng.random(len(table)) < kept])


def analysis(_: Path, *, days: int = 300, **options: object) -> Callable[[], object]:
    return partial(wl.analyse_detections, study(days), **options)


def numpy_arrow(first: np.ndarray, second: np.ndarray) -> float:
    times = np.concatenate([first, second])
    order = np.argsort(times, kind="stable")
    lags, change = np.diff(times[order]), np.diff((order >= len(first)).astype(np.int8))
    after, before = np.sort(lags[change > 0]), np.sort(lags[change < 0])
    pooled = np.concatenate([after, before])
    below = [np.searchsorted(side, pooled, "right") / len(side) for side in (after, before)]
    return np.abs(below[0] - below[1]).max()


def reshuffles(_: Path, data: Callable[[], wl.Detections]) -> Callable[[], object]:
    return partial(wl.analyse_detections, data(), method="published", resamples=RESHUFFLES)


def numpy_reshuffles(_: Path, data: Callable[[], wl.Detections]) -> Callable[[], object]:
    """Only the pairs that can be tested."""
    detections, rng = data(), np.random.default_rng(0)
    tested = wl.analyse_detections(detections, method="published", resamples=1).pairs
    times, animals = detections.table["time"].to_numpy(), detections.table["animal"].cat
    labels = animals.codes.to_numpy()
    pairs = np.transpose(
        [animals.categories.get_indexer(tested[k]) for k in ("leader", "follower")]
    )

    def run() -> None:
        for _ in range(BASELINE_RESHUFFLES):
            drawn = rng.permutation(labels)
            own = {animal: times[drawn == animal] for animal in np.unique(pairs)}
            for first, second in pairs:
                numpy_arrow(own[first], own[second])

    return run


def beside_numpy(suffix: str, work: str, data: Callable[[], wl.Detections]) -> Case:
    ours, theirs = partial(reshuffles, data=data), partial(numpy_reshuffles, data=data)
    scale = RESHUFFLES / BASELINE_RESHUFFLES
    return Case(f"detections-reshuffle{suffix}", work, ours, "60x", theirs, "NumPy", scale)


published = partial(analysis, method="published", resamples=RESHUFFLES)
CASES = [
    beside_numpy("", "Published test: 25 animals, 40,000 detections, 10,000 reshuffles", study),
    beside_numpy("-lopsided", "The same, one tag with most detections: 53 pairs", lopsided_study),
    beside_numpy("-graded", "The same, tags of steadily falling shares: 66 pairs", graded_study),
    Case(
        "detections-pair-scheme",
        "The first data, 1,000 reshuffles within each pair",
        partial(published, scheme="pair", resamples=1000),
    ),
    Case(
        "detections-gap-scheme",
        "The same, 1,000 shuffles of gaps",
        partial(published, scheme="gaps", resamples=1000),
    ),
    Case("detections-default", "Default analysis of the same data", analysis, "3 s"),
    growth(
        "detections",
        "Default analysis of 400,000 detections",
        partial(analysis, days=3000),
        analysis,
    ),
    growth("reshuffles", "10,000 reshuffles", published, partial(published, resamples=1000)),
]
