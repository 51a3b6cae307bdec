"""Randomisation tests of whether categories follow different rules, and where."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from wholeads.resampling.batches import batches
from wholeads.resampling.executor import LOCAL, Executor, serial_blas
from wholeads.resampling.familywise import KEPT, Family, adjust_points, westfall_young
from wholeads.resampling.options import RESAMPLES, check_test_options
from wholeads.resampling.relabel import Design
from wholeads.tracks.comparison.differences import ROUNDING, STATISTICS, summarise
from wholeads.tracks.comparison.holdout import order_outlasts
from wholeads.tracks.comparison.map_gaps import comparable, map_gaps
from wholeads.tracks.maps.sums import MapSums
from wholeads.tracks.plan import LEAST_IN_ONE_TRIAL
from wholeads.tracks.rules.solving import RuleSums
from wholeads.tracks.study import Study

TASK, PILOT = 500, 200
STRENGTH_WEIGHT = 3
TEST = ["measure", "axes", "statistic"]
RESULTS = ["observed", "p", "p_adjusted", "p_low", "p_high"]
Surface = tuple[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The tests between categories.

    Attributes
    ----------
    tests : pandas.DataFrame
        One row per test, as in `tests.csv`.
    null : numpy.ndarray
        The first 10,000 statistics under relabelling, as (relabelling, test).
    bins : dict
        Each bin's p-value by measure and axes, adjusted over all the bins of all the maps.
    resamples : int
    exact : bool
        Whether the resamples were all the labellings that there are.
    untested : str
        Why there is no test, if there is none.

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=6, frames=600, seed=1)
    >>> study = wl.tracks.reduce_tracks(tracks, compare="kind", bin_step=16)
    >>> comparison = wl.tracks.compare_categories(study)
    >>> comparison.exact
    True
    """

    tests: pd.DataFrame
    null: np.ndarray
    bins: dict[Surface, np.ndarray]
    resamples: int = 0
    exact: bool = False
    untested: str = ""

    @classmethod
    def without_tests(cls, reason: str) -> "Comparison":
        """Return a comparison that only says why there is none."""
        empty = pd.DataFrame(columns=TEST + RESULTS).astype(dict.fromkeys(RESULTS, float))
        return cls(empty, np.empty((0, 0)), {}, untested=reason)

    def __repr__(self) -> str:
        return f"<Comparison: {len(self.tests)} tests, {self.resamples} relabellings>"


@dataclass(frozen=True, eq=False)
class _Statistics:
    """Gives every test's statistic for any labelling, and then each map's most unusual bin.

    `sizes` tells differences from rounding. `precision` standardises each bin's difference.
    `maps` hold only the bins that can be compared, which `filled` marks.
    """

    categories: int
    maps: list[MapSums]
    rules: list[RuleSums]
    filled: dict[Surface, np.ndarray]
    sizes: dict[Surface, float]
    precision: dict[Surface, np.ndarray]

    def differences(self, labels: np.ndarray) -> Iterator[tuple[Surface, np.ndarray]]:
        """Yield each map's differences, weighed by the samples behind them."""
        for sums in self.maps:
            for gaps, weight in map_gaps(sums, labels, self.categories):
                yield from _weighed(sums, gaps, weight)

    def unusual(self, labels: np.ndarray) -> dict[Surface, np.ndarray]:
        """Return one labelling's standardised difference in every bin."""
        maps = {surface: np.full(len(bins), np.nan) for surface, bins in self.filled.items()}
        for surface, gaps in self.differences(labels):
            maps[surface][self.filled[surface]] = gaps[0] * self.precision[surface]
        return maps

    def __call__(self, labels: np.ndarray) -> np.ndarray:
        tested, peaks = zip(*(self._of_maps(sums, labels) for sums in self.maps), strict=True)
        fitted = [sums.statistics(labels, self.categories) for sums in self.rules]
        return np.hstack([*tested, *fitted, *peaks])

    def _of_maps(self, sums: MapSums, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes, tested, peaks = [self.sizes[name, sums.axes] for name in sums.measures], [], []
        for gaps, weight in map_gaps(sums, labels, self.categories):
            summary = summarise(gaps.reshape(-1, gaps.shape[2]), np.repeat(sizes, len(weight)))
            tested.append(np.hstack(list(summary.reshape(len(sizes), len(weight), -1))))
            for surface, weighed in _weighed(sums, gaps, weight):
                weighed *= self.precision[surface]
            peaks.append(np.fmax.reduce(gaps, axis=2, initial=0).T)
        return np.vstack(tested), np.vstack(peaks)


def _weighed(
    sums: MapSums, gaps: np.ndarray, weight: np.ndarray
) -> Iterator[tuple[Surface, np.ndarray]]:
    """Weigh each measure's differences in place."""
    for measure, own in zip(sums.measures, gaps, strict=True):
        if measure != "presence":
            own *= weight
        yield (measure, sums.axes), own


@serial_blas()
def compare_categories(
    study: Study, *, resamples: int | None = None, seed: int = 0, executor: Executor = LOCAL
) -> Comparison:
    """Test every map with the three statistics, and every fitted function, by relabelling.

    `p_adjusted` holds the family-wise rate over all the tests, half of it spent on the fitted
    functions. `p_low` and `p_high` bound the Monte Carlo error of `p` (95%).

    Parameters
    ----------
    study : Study
    resamples : int, optional
        The most relabellings to try, 10,000 by default.
    seed : int
    executor : Executor
        Where the relabellings run.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from wholeads.simulate import simulate_shoals
    >>> from wholeads.tracks import reduce_tracks
    >>> tracks = simulate_shoals(trials=6, frames=600, seed=1)
    >>> study = reduce_tracks(tracks, compare="kind", bin_step=16)
    >>> compare_categories(study).exact
    True
    """
    check_test_options(seed=seed, resamples=resamples)
    if reason := why_untested(study):
        return Comparison.without_tests(reason)
    design, labels = study.design, study.design.labels[None]
    draws, exact = design.draws(resamples or RESAMPLES)
    statistics = _calibrated(study, seed, exact)
    names = [(*surface, name) for surface in statistics.sizes for name in STATISTICS]
    fitted = [(sums.response, "fitted", name) for sums in study.rules for name in sums.tests]
    weights = np.array([STRENGTH_WEIGHT if "strength" in name else 1 for *_, name in fitted])
    weights = np.append(np.full(len(names), 1 / len(names)), weights / max(weights.sum(), 1))
    peaks: list[np.ndarray] = []

    def nulls() -> Iterator[np.ndarray]:
        task = partial(_resample, statistics, design, seed, exact)
        for batch in executor.map(task, batches(draws, TASK), "Relabellings"):
            if len(peaks) * TASK < KEPT:
                peaks.append(batch[:, len(weights) :])
            yield batch[:, : len(weights)]

    observed = statistics(labels)[0, : len(weights)]
    circular = order_outlasts(study.plan.gap, study.animals)
    observed[: len(names) * circular] = np.nan
    family = westfall_young(observed, nulls(), weights=weights, exact=exact)
    unusual = statistics.unusual(labels)
    bins = adjust_points(list(unusual.values()), np.vstack(peaks), exact=exact and draws <= KEPT)
    bins = [p * np.nan for p in bins] if circular else bins
    tests = table_of_tests(names + fitted, observed, family)
    return Comparison(tests, family.null, dict(zip(unusual, bins, strict=True)), draws, exact)


def why_untested(study: Study) -> str:
    """Say why the study allows no test, or return "" if it does."""
    design = study.design
    if len(study.categories) < 2 and study.compare is None:
        return "no trial has one animal that is steadily the most in front"
    if len(study.categories) < 2:
        return f"the usable animals all have the same {study.compare}"
    trials = study.tracks.loc[study.tracks["category"].notna(), "trial"].nunique()
    if trials == 1 and design.smallest_p > 1 / LEAST_IN_ONE_TRIAL:
        return (
            f"a single trial of {len(design.labels[design.labels >= 0])} animals can be relabelled "
            f"in only {design.arrangements} ways, too few for a small p-value. "
            "That takes at least six pairs, or two or three larger groups"
        )
    if design.smallest_p < 1:
        return ""
    if len(set(design.unit)) < trials:
        return (
            "the trials share animals, so they are not independent and cannot be relabelled apart. "
            "If a name stands for a different animal in each trial, add a column `individual` to "
            "--animals"
        )
    return "each category has a single trial, so the categories and the trials cannot be told apart"


def table_of_tests(
    names: list[tuple[str, str, str]], observed: np.ndarray, family: Family
) -> pd.DataFrame:
    """Return one row per test."""
    results = observed, family.p, family.p_adjusted, family.p_low, family.p_high
    return pd.DataFrame(names, columns=TEST).assign(**dict(zip(RESULTS, results, strict=True)))


def _resample(
    statistics: _Statistics, design: Design, seed: int, exact: bool, batch: range
) -> np.ndarray:
    return statistics(design.batch(seed, exact, batch))


def _calibrated(study: Study, seed: int, exact: bool) -> _Statistics:
    """Measure each bin's difference under no effect, on relabellings of its own."""
    sizes = {
        (measure, sums.axes): float(np.fmax.reduce(np.abs(values), initial=0))
        for sums in study.maps
        for measure, values in sums.estimates(sums.sums.sum(axis=0))
    }
    categories = len(study.categories)
    maps = [part for sums in study.maps for part in comparable(sums, categories)]
    filled = {(measure, sums.axes): bins for sums, bins in maps for measure in sums.measures}
    statistics = _Statistics(categories, [sums for sums, _ in maps], study.rules, filled, sizes, {})
    design = study.design
    some = range(min(PILOT, design.arrangements))
    pilot = design.enumerate(some) if exact else design.draw(seed, range(PILOT), "pilot")
    squares: dict[Surface, np.ndarray] = {}
    for surface, gaps in statistics.differences(pilot):
        sums = np.array([(gaps == gaps).sum(axis=0), (np.fmax(gaps, 0) ** 2).sum(axis=0)])
        squares[surface] = squares.get(surface, 0) + sums
    precision = {}
    for surface, (known, total) in squares.items():
        varies = (known >= len(pilot) / 10) & (
            total > known * (1e3 * ROUNDING * sizes[surface]) ** 2
        )
        precision[surface] = np.sqrt(known / np.where(varies, total, np.inf))
    return replace(statistics, precision=precision)
