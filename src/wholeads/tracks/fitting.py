"""Solving for attraction, alignment and wall avoidance, for any labelling of the animals."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from wholeads.tracks.maps import pooled
from wholeads.tracks.regression import LAGS, SPLINES, Model

# A fit needs this many steps, counted by their weight.
LEAST_STEPS = 100
# In standard errors: a sign of tracking noise, a disagreement between lags, a measurable inertia.
NOISY, DISAGREE, MEASURABLE = 2.0, 2.5, 5.0
RIDGE = 1e-7
_SECOND_DIFFERENCES = np.diff(np.eye(SPLINES), 2, axis=0)
ROUGHNESS = _SECOND_DIFFERENCES.T @ _SECOND_DIFFERENCES
ASPECTS = ("strength", "shape")


@dataclass(frozen=True, eq=False)
class _Pooled:
    """The fit of all animals together at one lag. No label enters it.

    `left` and `right` turn sums of products into normal equations, with the response last.
    """

    lag: int
    left: np.ndarray
    right: np.ndarray
    penalty: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray
    variance: float
    inertia: float
    inertia_error: float

    def information(self, columns: slice) -> np.ndarray:
        """Return what the data tell about one function, once the others are allowed for."""
        return np.linalg.inv(self.covariance[columns, columns]) - self.penalty[columns, columns]


@dataclass(frozen=True, eq=False)
class RuleSums:
    """Penalised normal equations for one response, as (track, stretch, row, column).

    They add up over animals. `support` is the amount of data under each spline, and `steps` that
    of each track.
    """

    response: str
    terms: dict[str, slice]
    equations: np.ndarray
    steps: np.ndarray
    support: np.ndarray
    fit: _Pooled

    @property
    def tests(self) -> list[str]:
        """The names of the statistics."""
        return [f"{term}_{aspect}" for term in self.terms for aspect in ASPECTS]

    def solve(self, equations: np.ndarray) -> np.ndarray:
        """Return the coefficients of summed equations, or NaN where they hold no data."""
        floor = 1e-6 * np.diag(np.diag(self.fit.penalty)) / self.steps.sum()
        solved = np.linalg.solve(equations[..., :-1] + floor, equations[..., -1:])[..., 0]
        return np.where(equations.any(axis=(-2, -1))[..., None], solved, np.nan)

    def strengths(self, coefficients: np.ndarray, term: str) -> np.ndarray:
        """Return how much of the function that all animals share is in each of these fits."""
        shared = self.fit.coefficients[self.terms[term]]
        direction = self._metric(term) @ shared
        return (
            coefficients[..., self.terms[term]] @ direction / np.sqrt(shared @ direction + 1e-300)
        )

    def statistics(self, labels: np.ndarray, categories: int) -> np.ndarray:
        """Return (labelling, test): the largest difference between two categories' functions."""
        whole = self.equations[:, 0] if self.equations.shape[1] == 1 else self.equations.sum(axis=1)
        coefficients = self.solve(pooled(whole, labels, categories))
        first, second = np.array(list(combinations(range(categories), 2))).T
        differences = coefficients[:, first] - coefficients[:, second]
        columns = []
        for term, at in self.terms.items():
            squares = (differences[..., at] @ self._metric(term) * differences[..., at]).sum(axis=2)
            columns += [np.abs(self.strengths(differences, term)), np.sqrt(np.abs(squares))]
        return np.max(columns, axis=2).T

    def _metric(self, term: str) -> np.ndarray:
        """Weigh distances by what the data tell about them. A constant function keeps its size."""
        information = self.fit.information(self.terms[term])
        return information / information.sum()


def rule_sums(response: str, sums: np.ndarray, model: Model) -> RuleSums | None:
    """Prepare sums of products as (track, stretch, lag, ...), or give None if they are too few."""
    total, steps = sums.sum(axis=(0, 1)), sums[:, :, 0, -3, -3]
    if total[-1, -3, -3] < LEAST_STEPS or total[0, -1, -1] < 1e-12 * steps.sum():
        return None
    support = np.diag(total[0])
    terms = model.terms(response)
    seen = {
        term: at
        for term, at in terms.items()
        if term != "wall_approach" and support[at].sum() > 1e-6 * steps.sum()
    }
    fits = [_fit(total, lag, terms) for lag in range(len(LAGS))]
    # The earlier the state, the safer and the less precise. Noise undoes each turn in the next.
    noisy = fits[0].inertia > NOISY * fits[0].inertia_error
    fit = next(fit for fit in fits[int(noisy) :] if _agree(fit, fits[-1], seen))
    equations = fit.left @ sums[:, :, fit.lag, :-1] @ fit.right
    equations[..., :-1] += fit.penalty * (steps / steps.sum())[..., None, None]
    return RuleSums(response, seen, equations, steps.sum(axis=1), support, fit) if seen else None


def _fit(total: np.ndarray, lag: int, terms: dict[str, slice]) -> _Pooled:
    """Fit by two-stage least squares, allowing for a response that lags behind its rule."""
    size = total.shape[1] - 2
    steps = total[0, size - 1, size - 1]
    # The columns become the regressors, the change in the response, and the response.
    change = np.eye(size + 2)
    change[size:, size] = -1, 1
    own, crossed = total[0, :-1, :-1], total[lag, :-1] @ change
    scale = np.append(np.full(size, steps), total[0, -1, -1])
    left = np.linalg.solve(own + np.diag(RIDGE * 1e-2 * scale), crossed[:, :-1]).T
    normal = left @ crossed
    # The splines of own speed already add up to the constant.
    ridge = np.diag([*[RIDGE * steps] * (size - 1), 1e3 * steps if "own_speed" in terms else 1e-9])
    rest = np.linalg.solve(normal[:size, :size] + ridge, normal[:size, size:])
    told, towards = normal[size, size:] - normal[size, :size] @ rest
    measurable = told > MEASURABLE**2 * (change.T @ total[0] @ change)[size, size] / steps
    inertia = towards / told if measurable else 0.0
    right = np.delete(change, size, axis=1)
    right[:, -1] -= inertia * change[:, size]
    normal = left[:size] @ total[lag, :-1] @ right
    residual = right @ np.append(-(rest[:, 1] - inertia * rest[:, 0]), 1)
    variance = max(residual @ total[0] @ residual, 1e-12 * total[0, -1, -1]) / steps
    penalty = _smoothing(normal, ridge, variance, terms)
    covariance = np.linalg.inv(normal[:, :-1] + penalty)
    error = np.sqrt(variance / told) if measurable else np.inf
    coefficients = covariance @ normal[:, -1]
    return _Pooled(
        lag, left[:size], right, penalty, coefficients, covariance, variance, inertia, error
    )


def _smoothing(
    normal: np.ndarray, ridge: np.ndarray, variance: float, terms: dict[str, slice]
) -> np.ndarray:
    """Choose each function's penalty on roughness by restricted maximum likelihood."""
    told = {term: normal[at, at].trace() + ridge[0, 0] for term, at in terms.items()}
    weights = {term: 1e-4 * amount for term, amount in told.items()}
    for _ in range(15):
        penalty = ridge.copy()
        for term, at in terms.items():
            penalty[at, at] += weights[term] * ROUGHNESS
        covariance = np.linalg.inv(normal[:, :-1] + penalty)
        coefficients = covariance @ normal[:, -1]
        for term, at in terms.items():
            freedom = SPLINES - 2 - weights[term] * (covariance[at, at] * ROUGHNESS).sum()
            rough = coefficients[at] @ ROUGHNESS @ coefficients[at]
            best = variance * freedom / max(rough, 1e-30 * variance)
            weights[term] = np.clip(best, 1e-6 * told[term], 1e-1 * told[term])
    return penalty


def _agree(fit: _Pooled, safest: _Pooled, terms: dict[str, slice]) -> bool:
    """Say whether the inertia and each function's level are within the safest fit's error."""
    errors = [(fit.inertia - safest.inertia) / safest.inertia_error]
    for at in terms.values():
        weights = safest.information(at).sum(axis=0)
        apart = weights @ (fit.coefficients - safest.coefficients)[at]
        errors.append(apart / np.sqrt(safest.variance * abs(weights.sum()) + 1e-300))
    return bool(np.abs(errors).max() <= DISAGREE)
