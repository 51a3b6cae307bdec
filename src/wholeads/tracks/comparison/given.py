"""Comparing the categories of one trait, given the other traits that were asked for."""

from dataclasses import replace

import pandas as pd

from wholeads.effects.predictors import covariates
from wholeads.resampling.conditional import conditional
from wholeads.resampling.executor import Executor
from wholeads.tracks.comparison.randomisation import Comparison, compare_categories, why_untested
from wholeads.tracks.study import Study

# If most relabellings are the observed one, there is nothing to test.
SETTLED = 0.5


def compare_given_the_rest(
    study: Study, resamples: int | None, seed: int, executor: Executor
) -> tuple[Study, Comparison]:
    """Return the study with the design that was used, and the tests."""
    tracks = pd.MultiIndex.from_frame(study.tracks[["trial", "animal"]])
    rest = study.plan.traits.iloc[:, 1:].reindex(tracks).dropna(axis=1, how="all")
    if len(rest.columns) and not why_untested(study):
        names = " and ".join(rest)
        scheme = tuple(f"{words}, given {names}" for words in study.design.scheme)
        study = replace(study, design=conditional(study.design, covariates(rest), scheme))
        if study.design.smallest_p > SETTLED:
            reason = f"too few animals that are alike in {names} differ in {study.compare}"
            return study, Comparison.without_tests(reason)
    return study, compare_categories(study, resamples=resamples, seed=seed, executor=executor)
