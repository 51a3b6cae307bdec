"""Whether an animal is in front more often than chance would put it there.

Places change slowly, so an animal that gets to the front by luck stays for a while. Two tests allow
for that, and the larger p-value is kept. One learns from the group how long a place is remembered.
The other counts on nothing but places being lost and won again, so it is not fooled by an order
that hardly changes at all.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from wholeads.tracks.order.blocks import standard_error
from wholeads.tracks.order.front import shares_of
from wholeads.tracks.order.memory import LEVEL, WAVES, errors_by_memory, margin_of

WIDE = 0.25


@dataclass(frozen=True)
class FrontTest:
    """Each animal's p-value, allowing for the choice among all, and the 95% margin of its share.

    `slow` marks the animals whose places changed too seldom for their share to show anything.
    """

    p: np.ndarray
    margin: np.ndarray
    slow: np.ndarray


def front_test(places: np.ndarray, counts: np.ndarray) -> FrontTest:
    """Test `front_places`, given their counts as (block, 3, animal). No share gives NaN."""
    shares = shares_of(counts.sum(axis=0))
    known = ~np.isnan(shares)
    p, margin, slow = np.full(len(shares), np.nan), np.full(len(shares), np.nan), known & False
    animals = int(np.count_nonzero(known))
    if animals < 2:
        return FrontTest(p, margin, slow)
    excess, company = shares[known] - 0.5, counts[:, 2, known].sum(axis=0)
    # The shares have a fixed sum, so one animal adds nothing.
    weights, errors = errors_by_memory(_residuals(counts)[0][known], company, animals - 1)
    error = _error_by_spells(places[:, known], company)
    by_memory = animals * weights @ special.stdtr(WAVES, -excess / errors)
    p[known] = np.minimum(np.maximum(by_memory, animals * special.ndtr(-excess / error)), 1)
    margin[known] = np.maximum(margin_of(weights, errors), special.ndtri(1 - LEVEL / 2) * error)
    slow[known] = (p[known] > LEVEL) & ((by_memory <= LEVEL) | (margin[known] > WIDE))
    return FrontTest(p, margin, slow)


def block_margin(counts: np.ndarray) -> np.ndarray:
    """Return the published method's margin, from a t interval on blocks."""
    residuals, ordered = _residuals(counts)
    error, freedom = standard_error(residuals[..., None], ordered)
    return (error * special.stdtrit(freedom, 1 - LEVEL / 2))[:, 0]


def _residuals(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how far each block moves each share, and its comparisons, as (animal, block)."""
    shares = shares_of(counts.sum(axis=0))
    ahead, ordered = counts[:, 0].T, counts[:, :2].sum(axis=1).T.astype(float)
    residuals = ((ahead - shares[:, None] * ordered).T / np.maximum(ordered.sum(axis=1), 1)).T
    return np.nan_to_num(residuals), ordered


def _error_by_spells(places: np.ndarray, company: np.ndarray) -> np.ndarray:
    """Return each share's error if it were like the others, with their spells tossed for sign.

    A spell lasts while an animal is ahead of most of its companions, or behind most.
    """
    variance = np.empty(len(company))
    for animal, (ahead, behind) in enumerate(places.swapaxes(0, 1)):
        met = ahead + behind
        lead = (ahead - behind)[met > 0].astype(float)
        starts = np.flatnonzero(np.diff(np.sign(lead), prepend=2))
        variance[animal] = (np.add.reduceat(lead, starts) ** 2).sum() / (2.0 * met.sum()) ** 2
    of_others = (variance @ company - variance * company) / (len(company) - 1)
    return np.sqrt(np.maximum(of_others, 0) / company + 1e-24)
