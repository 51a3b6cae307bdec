"""The paper's tests for any other way of estimating a rule (S4)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.resampling.batches import batches
from wholeads.resampling.executor import LOCAL, Executor, serial_blas
from wholeads.resampling.familywise import westfall_young
from wholeads.resampling.options import check_test_options
from wholeads.tracks.comparison.differences import STATISTICS, absolute_differences, summarise
from wholeads.tracks.comparison.randomisation import (
    table_of_tests,
    why_untested,
)
from wholeads.tracks.comparison.roles import roles_and_frames
from wholeads.tracks.data import Tracks, Trial
from wholeads.tracks.maps.custom import QUANTITIES
from wholeads.tracks.neighbours import neighbour_samples
from wholeads.tracks.plan import Plan
from wholeads.tracks.reduction import checked_motion
from wholeads.tracks.study import Study

# Given one category's samples and the x and y of the bins' centres, returns a value for each bin.
Estimator = Callable[[pd.DataFrame, np.ndarray, np.ndarray], np.ndarray]
MAX_SAMPLES, TASK = 5_000_000, 20


@dataclass(frozen=True, eq=False, repr=False)
class EstimatorComparison:
    """The tests of your own estimator.

    Attributes
    ----------
    tests : pandas.DataFrame
        The mean, median and maximum absolute difference, with their p-values.
    null : numpy.ndarray
        The statistics under relabelling, as (relabelling, test).
    estimates : numpy.ndarray
        As (category, x, y).
    """

    tests: pd.DataFrame
    null: np.ndarray
    estimates: np.ndarray

    def __repr__(self) -> str:
        categories, draws = len(self.estimates), len(self.null)
        return f"<EstimatorComparison: {categories} categories, {draws} relabellings>"


@serial_blas()
def compare_estimator(
    tracks: Tracks,
    study: Study,
    estimator: Estimator,
    *,
    resamples: int = 199,
    seed: int = 0,
    executor: Executor = LOCAL,
) -> EstimatorComparison:
    """Refit your own estimator to every relabelling.

    Parameters
    ----------
    tracks : Tracks
    study : Study
        What `reduce_tracks` made of these tracks.
    estimator : callable
        `estimator(samples, x, y)` gets a table with a row for each frame and neighbour in the
        domain and a column for each of `QUANTITIES`, NaN where unknown. It returns an array shaped
        like `x` and `y`, with NaN where it has no estimate.
    resamples : int
        The most relabellings to try.
    seed : int
    executor : Executor
        Where the relabellings run.

    Returns
    -------
    EstimatorComparison

    Examples
    --------
    >>> from wholeads.simulate import simulate_shoals
    >>> from wholeads.tracks import reduce_tracks
    >>> tracks = simulate_shoals(trials=6, frames=600, seed=1)
    >>> study = reduce_tracks(tracks, compare="kind", bin_step=16)
    >>> compare_estimator(tracks, study, lambda s, x, y: 0 * x + s["speed"].mean(), resamples=9)
    <EstimatorComparison: 2 categories, 9 relabellings>
    """
    check_test_options(seed=seed, resamples=resamples)
    if reason := why_untested(study):
        raise InputError(f"The estimator cannot be tested, because {reason}.")
    if (size := study.maps[0].sums[:, 0].sum() * _step_share(study)) > MAX_SAMPLES:
        raise InputError(
            f"The estimator would get about {size:,.0f} samples, and the limit is {MAX_SAMPLES:,}. "
            "Give a smaller radius, fewer neighbours or fewer frames."
        )
    tables = executor.map(partial(_samples, study.plan), tracks)
    samples = [table for trial in tables for table in trial]
    mesh = np.meshgrid(*[study.settings.bins.centres] * 2, indexing="ij")
    fit = partial(_estimates, estimator, samples, mesh, len(study.categories))
    draws, exact = study.design.draws(resamples)
    labels = (study.design.batch(seed, exact, batch) for batch in batches(draws, TASK))
    estimates = fit(study.design.labels)
    observed = _statistics(estimates)
    nulls = executor.map(partial(_resample, fit), labels)
    family = westfall_young(observed, nulls, weights=np.ones(len(STATISTICS)), exact=exact)
    names = [("estimator", "xy", statistic) for statistic in STATISTICS]
    return EstimatorComparison(table_of_tests(names, observed, family), family.null, estimates)


def _step_share(study: Study) -> float:
    """A sample lies in several overlapping bins."""
    return study.settings.bin_step / study.settings.bin_width


def _samples(plan: Plan, trial: Trial) -> list[np.ndarray]:
    """Return each usable animal's samples as (sample, quantity)."""
    settings = plan.settings
    screened, motion = checked_motion(plan, trial)
    if len(screened.trial.animals) < 2:
        return []
    motion = motion.frames(roles_and_frames(plan, screened.trial, motion)[1])
    near = partial(neighbour_samples, reach=settings.radius, nearest=settings.neighbours)
    return [
        np.vstack(
            [np.empty((0, len(QUANTITIES)))]
            + [
                np.column_stack([of(run) for of in QUANTITIES.values()])
                for run in near(motion, focal)
            ]
        )
        for focal in range(len(motion.animals))
    ]


def _estimates(
    estimator: Estimator,
    samples: list[np.ndarray],
    mesh: tuple[np.ndarray, ...],
    categories: int,
    labels: np.ndarray,
) -> np.ndarray:
    estimates = np.full((categories, *mesh[0].shape), np.nan)
    for category in range(categories):
        rows = np.vstack([samples[track] for track in np.flatnonzero(labels == category)])
        if len(rows):
            estimate = estimator(pd.DataFrame(rows, columns=list(QUANTITIES), copy=False), *mesh)
            if np.shape(estimate) != mesh[0].shape:
                raise InputError(
                    f"The estimator returned shape {np.shape(estimate)}. Return {mesh[0].shape}, "
                    "the shape of x and y."
                )
            estimates[category] = estimate
    return estimates


def _statistics(estimates: np.ndarray) -> np.ndarray:
    return summarise(absolute_differences(estimates.reshape(1, len(estimates), -1)))[0]


def _resample(fit: Callable[[np.ndarray], np.ndarray], labels: np.ndarray) -> np.ndarray:
    return np.array([_statistics(fit(row)) for row in labels])
