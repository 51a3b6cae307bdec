"""The power of a test, and how far a pilot leaves it in doubt."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from wholeads.planning.table import LEVEL

TAILS = (0.025, 0.975)


def t_power(
    score: ArrayLike,
    freedom: ArrayLike,
    factor: float = 1,
    *,
    level: float = LEVEL,
    caution: ArrayLike = 1,
) -> np.ndarray:
    """Return how often a two-sided t test finds an effect of `factor` x `score` errors.

    A finding the wrong way round does not count. The test overstates its error `caution` times.
    """
    critical = np.multiply(caution, special.stdtrit(freedom, 1 - level / 2))
    # SciPy gives NaN in the far tail, where the power is 1.
    return 1 - np.nan_to_num(special.nctdtr(freedom, factor * np.abs(score), critical))


def score_range(freedom: float) -> np.ndarray:
    """Return 95% limits of true over estimated precision, for an error with this much freedom."""
    return np.sqrt(special.chdtri(freedom, TAILS[::-1]) / freedom)


def link_power(
    power_at: Callable[[float], np.ndarray], followers: np.ndarray, freedom: float
) -> dict[str, float]:
    """Return the mean power of pairs, and its 95% interval, as columns of the table.

    `power_at` gives each pair's power with its precision multiplied by a factor. The interval joins
    two doubts: that of the pilot's errors, which have this much `freedom`, and that of which
    animals the pilot happened to hold.
    """
    power = power_at(1)
    mean = power.mean()
    by_errors = [power_at(factor).mean() - mean for factor in score_range(freedom)]
    animal = np.unique(followers, return_inverse=True)[1]
    animals, apart = animal.max() + 1, np.bincount(animal, power - mean) / len(power)
    by_animals = 0.0
    if animals > 2:
        error = np.sqrt(apart @ apart * animals / (animals - 1))
        by_animals = special.stdtrit(animals - 1, TAILS[1]) * error
    below, above = np.hypot(by_errors, by_animals)
    return {"power": mean, "power_low": max(mean - below, 0), "power_high": min(mean + above, 1)}


def adjusted_level(alpha: float, links: float, pairs: float) -> float:
    """Return the p-value that one more link must reach, beside `links` others among `pairs`.

    This is Benjamini and Hochberg's rule.
    """
    return alpha * min((links + 1) / pairs, 1)
