"""How sure the maps of one variable are: half the width of each bin's 95% interval."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from wholeads.tracks.maps.sums import MapSums
from wholeads.tracks.study import Study

FEWEST_UNITS = 3


def curve_margins(study: Study, sums: MapSums) -> dict[str, np.ndarray]:
    """Return each measure's margins as (category, bin), by leaving out one trial at a time.

    In a category with fewer than three trials, one track is left out at a time. A bin that fewer
    than three of them have samples in has no margin.
    """
    margins = np.full((len(sums.measures), len(study.categories), sums.sums.shape[-1]), np.nan)
    trials = pd.factorize(study.tracks["trial"])[0]
    for category in range(len(study.categories)):
        own = np.flatnonzero(study.design.labels == category)
        units = np.unique(trials[own], return_inverse=True)[1]
        units = units if units.max(initial=0) + 1 >= FEWEST_UNITS else np.arange(len(own))
        parts = np.zeros((units.max(initial=0) + 1, *sums.sums.shape[1:]))
        np.add.at(parts, units, sums.sums[own])
        without = replace(sums, min_count=1).estimates(parts.sum(axis=0) - parts)
        for row, (measure, values) in enumerate(without):
            counts = parts[:, sums.measures[measure]]
            # An empty bin is a value of `presence`, and no value of a mean.
            present = counts > 0 if measure != "presence" else counts.any(axis=1, keepdims=True)
            margins[row, category] = _jackknife(values, np.broadcast_to(present, counts.shape))
    return dict(zip(sums.measures, margins, strict=True))


def _jackknife(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    units = np.where(present.sum(axis=0) >= FEWEST_UNITS, present.sum(axis=0), np.nan)
    squares = (values - values.sum(axis=0, where=present) / units) ** 2
    error = np.sqrt(squares.sum(axis=0, where=present) * (units - 1) / units)
    return error * special.stdtrit(units - 1, 0.975)
