"""The shared test knows nothing of the model's errors, so its effects are tested on those too."""

import numpy as np
import pandas as pd
from scipy import special

from wholeads.detections.following.links import Z95
from wholeads.effects.predictors import contrasts, covariates
from wholeads.effects.slope import Residuals, Slope


def leverage_of(
    row: dict, column: pd.Series, held: pd.DataFrame, weights: np.ndarray
) -> np.ndarray:
    """Return the weights on the outcomes that add up to the effect in this `row`."""
    compared = row["level"], row["versus"]
    values = next(x.values for x in contrasts(column) if x.level is None or x[2:] == compared)
    others = covariates(held)
    used = np.isfinite(values + others.sum(axis=1)) & (weights > 0)
    residuals = Residuals([np.zeros(used.sum(), int)], others[used], weights[used])
    left, leverage = residuals(values[used, None] - values[used].mean()), np.zeros(len(values))
    leverage[used] = (left * residuals.root)[:, 0] / (left**2).sum()
    return leverage


def with_error(row: dict, error: float) -> Slope:
    """Test the row's estimate with this standard error. The interval is no shorter for it."""
    estimate = row["estimate"]
    reach = max(Z95 * error, row["high"] - estimate)
    p = 2 * special.ndtr(-abs(estimate) / (error + 1e-300))
    return Slope(estimate, estimate - reach, estimate + reach, p)


def least_sure(row: dict, second: Slope) -> dict:
    """Keep the larger p-value, and an interval that holds both."""
    if second.note:
        return row | second._replace(estimate=row["estimate"])._asdict()
    return row | {
        "low": min(row["low"], second.low),
        "high": max(row["high"], second.high),
        "p": max(row["p"], second.p),
    }
