"""Who arrives together, in either order, more than their routines explain."""

import numpy as np
import pandas as pd
from scipy import special

from wholeads.detections.following.model import Model
from wholeads.detections.following.scores import SMALLEST_P, Order, ratio
from wholeads.detections.following.tally_kernels import (
    AFTER,
    BEFORE,
    EXPECTED_AFTER,
    EXPECTED_BEFORE,
    TOGETHER_SQUARES,
)
from wholeads.resampling.multiple import simes


def together_counts(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the encounters in each window, and as many as the routines explain."""
    sums = sums.astype(float)
    return sums[:, AFTER] + sums[:, BEFORE], (
        sums[:, EXPECTED_AFTER] + sums[:, EXPECTED_BEFORE]
    ).clip(0)


def close_arrivals(sums: np.ndarray) -> tuple[Order, np.ndarray]:
    """Return the encounters beyond those expected, as if they were an order, and those expected."""
    observed, expected = together_counts(sums)
    chance = np.maximum(sums[:, TOGETHER_SQUARES], expected)
    return Order(observed - expected, chance, 0 * chance, observed), expected


def pair_company(model: Model) -> pd.DataFrame:
    """Test the pairs' encounters against those with each other's other days. Animals are codes.

    If the two ignore each other, an encounter is as likely to be with any day of a stretch as with
    the day itself. That is a binomial test, on clumps of the size that the blocks show. Windows are
    combined by Simes's rule.
    """
    routines, encounters = model.routines, model.encounters.keep(model.tested)
    days, animals = routines.days, len(routines.visits.arrivals.animals)
    made = days["stop"] - days["first"]
    per_other_day = np.bincount(
        days["animal"], made / (days["stretch_stop"] - days["stretch"] - 1), animals
    )
    other_days = ratio(np.bincount(days["animal"], made, animals), per_other_day)
    other_days = other_days[encounters.pairs].min(axis=1, keepdims=True)
    observed, expected = together_counts(encounters.sums)
    clump = ratio(encounters.sums[:, TOGETHER_SQUARES], observed).clip(1)
    tail = special.betainc(
        observed / clump + 1e-9, other_days * expected / clump + 1, 1 / (other_days + 1)
    )
    p = np.where(observed > expected, tail, 1.0)
    rows, window = np.arange(len(p)), p.argmin(axis=1)
    return pd.DataFrame(
        {
            "animal": encounters.pairs[:, 0],
            "companion": encounters.pairs[:, 1],
            "window": np.array(routines.scales.windows)[window],
            "together": observed[rows, window].round(3),
            "expected": expected[rows, window].round(3),
            "p": np.maximum(simes(p), SMALLEST_P),
        }
    )
