"""The test: the slope of an outcome on one predictor, given the others, against relabellings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from wholeads.effects.units import indicators
from wholeads.resampling.batches import batches
from wholeads.resampling.options import RESAMPLES
from wholeads.resampling.pvalues import p_value, reaches
from wholeads.resampling.relabel import Design

LEVEL = 0.05
# A column keeps this share of its size, or less, when other columns explain it.
NOTHING, RIDGE, TIES = 1e-6, 1e-9, 1e-6
# Numbers in one batch, and in all the relabellings unless their count is given.
BATCH_CELLS, ALL_CELLS, FEWEST_DRAWS = 2**17, 2**25, 199
# Relabelling stops once it has reached the observed statistic this often.
ENOUGH_HITS = 200
NO_CONTRAST = "the predictor does not vary"
INSEPARABLE = "cannot be told apart from the other predictors"
CONSTANT = "the outcome does not vary"
ONE_UNIT = "rests on a single animal or group"
FEW = "too few animals or groups for a small p-value"


class Slope(NamedTuple):
    """An estimate with its 95% interval and standard error. `note` says why any is missing.

    The error has `freedom` degrees of freedom. The rows' own errors would give `measurement_error`.
    """

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    error: float = np.nan
    note: str = ""
    freedom: float = np.nan
    measurement_error: float = np.nan


@dataclass(frozen=True, eq=False, repr=False)
class Relabelled:
    """A design, and the predictor that its labellings give, as (row, labelling)."""

    design: Design
    predictor: Callable[[np.ndarray], np.ndarray]


class Residuals:
    """Takes out of a column all that the constants of some factors, and some covariates, explain.

    What it returns is scaled by the roots of the weights.
    """

    def __init__(self, factors: list[np.ndarray], covariates: np.ndarray, weights: np.ndarray):
        self.root = np.sqrt(weights / weights.mean())[:, None]
        columns = [*map(indicators, factors), sparse.csr_array(covariates - covariates.mean(0))]
        basis = sparse.hstack(columns, "csr") * self.root
        self._scale = 1 / np.sqrt((basis**2).sum(axis=0) + 1e-300)
        self._bounds = np.cumsum([each.shape[1] for each in columns[:-1]])
        self._basis = (basis * self._scale).tocsr()
        self._across = self._basis.T.tocsr()
        products = (self._across @ self._basis).toarray()
        self._inverse = np.linalg.inv(products + RIDGE * np.eye(len(products)))

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        """Return what is left of (row, column) values."""
        return self.of_scaled(columns * self.root)

    def of_scaled(self, columns: np.ndarray) -> np.ndarray:
        """The same, for columns that are weighted already."""
        return columns - self._basis @ (self._inverse @ (self._across @ columns))

    def constants(self, column: np.ndarray) -> list[np.ndarray]:
        """Return each factor's constants in the fit of a column."""
        fitted = self._inverse @ (self._across @ ((column - column.mean()) * self.root[:, 0]))
        return np.split(fitted * self._scale, self._bounds)[:-1]

    def leaves(self, column: np.ndarray) -> bool:
        """Say whether anything is left of a column."""
        centred = column[:, None] - column.mean()
        varies = np.ptp(column) > 1e-12 * np.abs(column).max()
        return bool(varies and (self(centred) ** 2).sum() > NOTHING * (centred**2).sum())


def fit_slope(
    outcome: np.ndarray,
    residuals: Residuals,
    cluster: np.ndarray,
    relabelled: Relabelled,
    variances: np.ndarray | float = np.nan,
    *,
    seed: int,
    resamples: int | None,
) -> Slope:
    """Test the slope twice, and keep the larger p-value and the wider interval.

    Relabelling is exact when the units are alike, whatever their distribution. A t test with
    Bell and McCaffrey's errors holds when a small category is also the more variable.
    """
    design = relabelled.design
    predictor = relabelled.predictor(design.labels[None])
    if not residuals.leaves(predictor[:, 0]):
        return Slope(note=INSEPARABLE)
    if not residuals.leaves(outcome):
        return Slope(note=CONSTANT)
    left, members = residuals(outcome[:, None] - outcome.mean()), indicators(cluster).T.tocsr()

    def fit(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the slopes, and how far each cluster moves them."""
        own = residuals(columns)
        size = np.einsum("rb,rb->b", own, own)
        size = np.where(size > NOTHING * len(own) * predictor.var(), size, np.inf)
        slopes = left[:, 0] @ own / size
        return slopes, members @ (own * (left - own * slopes)) / size

    def score(labels: np.ndarray) -> np.ndarray:
        slopes, moves = fit(relabelled.predictor(labels))
        return np.abs(slopes) / (np.linalg.norm(moves, axis=0) + TIES * np.abs(slopes) + 1e-300)

    (slope,), moves = fit(predictor)
    own = residuals(predictor)[:, 0]
    shrinkage, freedom = _small_sample(own, residuals, cluster)
    if np.isnan(freedom):
        return Slope(slope, note=ONE_UNIT)
    error = np.sqrt(moves[:, 0] ** 2 @ shrinkage)
    p, critical = _relabelling(score, design, len(outcome), seed, resamples)
    reach = np.fmax(
        special.stdtrit(freedom, 1 - LEVEL / 2) * error, critical * np.linalg.norm(moves)
    )
    p = max(p, 2 * special.stdtr(freedom, -abs(slope) / (error + 1e-300)))
    measured = np.sqrt(np.sum((own * residuals.root[:, 0]) ** 2 * variances)) / (own @ own)
    note = FEW if np.isnan(critical) else ""
    return Slope(slope, slope - reach, slope + reach, p, error, note, freedom, measured)


def _relabelling(
    score: Callable[[np.ndarray], np.ndarray],
    design: Design,
    rows: int,
    seed: int,
    resamples: int | None,
) -> tuple[float, float]:
    """Return p, and the score that must be passed for 0.05, or NaN if none can be."""
    draws, exact = design.draws(
        resamples or int(np.clip(ALL_CELLS // rows, FEWEST_DRAWS, RESAMPLES))
    )
    observed, scores, hits = score(design.labels[None])[0], [], 0
    for batch in batches(draws, int(np.clip(BATCH_CELLS // rows, 1, 1000))):
        scores.append(score(design.batch(seed, exact, batch)))
        hits += reaches(scores[-1], observed, TIES).sum()
        if hits >= ENOUGH_HITS and batch.stop < draws:
            exact = False
            break
    null = np.sort(np.concatenate(scores))[::-1]
    allowed = np.count_nonzero(
        p_value(np.arange(1, len(null) + 1), len(null), exact=exact) <= LEVEL
    )
    reachable = not reaches(null[allowed], null[0], TIES) or hits <= allowed
    return float(p_value(hits, len(null), exact=exact)), null[allowed] if reachable else np.nan


def _small_sample(
    predictor: np.ndarray, residuals: Residuals, cluster: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return how much fitting shrinks each cluster's variance, and the degrees of freedom.

    Both are worked out for rows that vary as much within clusters as between them. In a large
    study, only the weightiest clusters are, and the others get their median.
    """
    members = indicators(cluster).T.tocsr()
    variance = members @ predictor**2 + (members @ predictor) ** 2
    count = np.count_nonzero(variance > NOTHING * variance.max())
    chosen = np.argsort(-variance, kind="stable")[
        : min(count, max(ALL_CELLS // 16 // len(cluster), 8))
    ]
    seen = residuals.of_scaled(members[chosen].toarray().T * predictor[:, None])
    seen -= np.outer(predictor, predictor @ seen / (predictor @ predictor))
    kept = ((seen**2).sum(axis=0) + ((members @ seen) ** 2).sum(axis=0)) / variance[chosen]
    if (kept < NOTHING).any():
        return kept, np.nan
    shrinkage = np.full(len(variance), 1 / np.median(kept))
    shrinkage[chosen] = 1 / kept
    return shrinkage, max(variance.sum() ** 2 / (variance**2 @ shrinkage), 1)
