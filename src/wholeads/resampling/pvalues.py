"""From counts of extreme resamples to p-values."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

# Statistics that are equal on paper differ by rounding, and must still count as ties.
TIE_TOLERANCE = 1e-9
# With fewer trials or groups, no sign test can reach 0.05.
FEWEST_SIGNS = 6


def reaches(null: ArrayLike, observed: ArrayLike, tolerance: float = TIE_TOLERANCE) -> np.ndarray:
    """Say which resampled statistics are at least as large as the observed one, ties included."""
    observed = np.asarray(observed)
    return np.asarray(null) >= observed - tolerance * np.abs(observed)


def p_value(hits: ArrayLike, draws: ArrayLike, *, exact: bool = False) -> np.ndarray:
    """Return (k + 1) / (n + 1), or k / n when the draws are all arrangements, the observed too."""
    observed = 0 if exact else 1
    return (np.asarray(hits) + observed) / (np.asarray(draws) + observed)


def share_interval(hits: ArrayLike, draws: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the 95% Clopper-Pearson interval of a share, such as a Monte Carlo p-value."""
    hits, draws = np.asarray(hits, float), np.asarray(draws, float)
    low = np.where(hits > 0, special.betaincinv(hits, draws - hits + 1, 0.025), 0.0)
    high = np.where(hits < draws, special.betaincinv(hits + 1, draws - hits, 0.975), 1.0)
    return low, high
