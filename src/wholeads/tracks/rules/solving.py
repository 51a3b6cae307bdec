"""Solving for the rule: for any labelling of the animals, and without any one animal's answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from wholeads.tracks.maps.sums import parts, pooled, relabelled_totals
from wholeads.tracks.rules.products import (
    ANSWERED,
    CONSTANT,
    RESPONSE,
    SAME,
    WHOLE,
    Model,
    averaging_slopes,
)
from wholeads.tracks.rules.responses import LAGS
from wholeads.tracks.rules.splines import SPLINES

# A fit needs this many steps, counted by their weight.
LEAST_STEPS = 50
RIDGE = 1e-7
# Keeps equations without data solvable.
FLOOR = 1e-6 * RIDGE
SOLVED_AT_ONCE = 32
# An animal shows at least this share of a lasting response within one step.
LEAST_PROMPTNESS = 0.05
_SECOND_DIFFERENCES = np.diff(np.eye(SPLINES), 2, axis=0)
ROUGHNESS = _SECOND_DIFFERENCES.T @ _SECOND_DIFFERENCES
ASPECTS = ("strength", "shape")
OWN, MEMORY = slice(CONSTANT, RESPONSE), slice(CONSTANT + 1, RESPONSE)
SOCIAL_COLUMNS = slice(2 * SPLINES)


@dataclass(frozen=True, eq=False, repr=False)
class RuleSums:
    """Penalised normal equations for one response, as (track, stretch, row, column).

    They add up over animals. `equations` give each track a memory of its own, so that a jackknife
    holds. `tested` are each track's with the memory shared as far as the data allow, and `plain`
    with nothing taken out. `squares` are the products of its regressors, and `steps` its amount of
    data. `shared` is the fit of all, and `metrics` weigh splines by what the data tell of them.
    """

    response: str
    terms: dict[str, slice]
    equations: np.ndarray
    tested: np.ndarray
    plain: np.ndarray
    squares: np.ndarray
    steps: np.ndarray
    shared: np.ndarray
    metrics: dict[str, np.ndarray]

    @property
    def tests(self) -> list[str]:
        """The names of the statistics."""
        return [f"{term}_{aspect}" for term in self.terms for aspect in ASPECTS]

    def solve(self, equations: np.ndarray) -> np.ndarray:
        """Return the coefficients of summed equations, or NaN where they hold no data."""
        floor = FLOOR * np.eye(len(self.shared))
        solved = np.linalg.solve(equations[..., :-1] + floor, equations[..., -1:])[..., 0]
        return np.where(equations[..., :1, 0] != 0, solved, np.nan)

    def strengths(self, coefficients: np.ndarray, term: str) -> np.ndarray:
        """Return how much of the function that all animals share is in each of these fits."""
        at = self.terms[term]
        direction = self.metrics[term] @ self.shared[at]
        size = self.shared[at] @ direction
        return coefficients[..., at] @ direction / (np.sqrt(size) if size > 0 else np.inf)

    def statistics(self, labels: np.ndarray, categories: int) -> np.ndarray:
        """Return (labelling, test): the largest difference between two categories' functions."""
        coefficients = np.concatenate(list(self._fits(labels, categories)))
        coefficients[pooled(self.steps, labels, categories) == 0] = np.nan
        first, second = np.array(list(combinations(range(categories), 2))).T
        differences = coefficients[:, first] - coefficients[:, second]
        columns = []
        for term, at in self.terms.items():
            squares = (differences[..., at] @ self.metrics[term] * differences[..., at]).sum(axis=2)
            columns += [np.abs(self.strengths(differences, term)), np.sqrt(np.abs(squares))]
        return np.max(columns, axis=2).T

    def _fits(self, labels: np.ndarray, categories: int) -> Iterator[np.ndarray]:
        size = len(self.shared)
        for base, added in relabelled_totals(self.tested, labels, categories):
            for own in parts(added, SOLVED_AT_ONCE):
                totals = np.empty((len(own), categories, len(base)))
                np.add(base, own, out=totals[:, : own.shape[1]])
                np.subtract(base, own[:, :1], out=totals[:, own.shape[1] :])
                totals[..., :: size + 2] += FLOOR
                equations = totals.reshape(len(own), categories, size, size + 1)
                yield np.linalg.solve(equations[..., :-1], equations[..., -1:])[..., 0]


@dataclass(frozen=True, eq=False, repr=False)
class Yardstick:
    """The shared rule of one response, as each track is measured against it.

    `rules` is (track, stretch, function, spline). None was fitted to the answers that it is to
    explain. `evidence` is the rule's chi-square, of which noise alone would give `chance`.
    `variance` is that of a step, and `prompt` the share of a lasting response that shows in one.
    """

    rules: np.ndarray
    evidence: float
    chance: float
    variance: float
    prompt: float

    def of(self, tracks: Sequence[int]) -> "Yardstick":
        """Keep the rules of some tracks."""
        return replace(self, rules=self.rules[tracks])


def rule_sums(
    response: str, sums: np.ndarray, model: Model, strides: Sequence[int]
) -> RuleSums | None:
    """Prepare sums of products as (track, stretch, kind, ...), or give None if they are too few.

    A response is set against the cues that it answers, for which those at its start are the
    instruments. Each track has a constant and a memory of its latest responses, and the
    functions are scaled to the response that would result if their cue lasted. `strides` are the
    frames in each track's step.
    """
    same, terms = sums[:, :, SAME], model.terms(response)
    steps, support = same[..., CONSTANT, CONSTANT], np.einsum("tsii->i", same)
    seen = {
        term: at
        for term, at in terms.items()
        if term != "wall_approach" and support[at].sum() > 1e-6 * steps.sum()
    }
    if not seen or not _enough(same):
        return None
    start, raw = _without_own(same).sum(axis=(0, 1)), same.sum(axis=(0, 1))
    rough, covariance = _smoothing(start, raw, terms)

    def fit(answered: np.ndarray) -> tuple[np.ndarray, ...]:
        apart = _without_own(answered)
        first = _solved(apart.sum(axis=(0, 1)), rough)
        return apart, *_with_shared_memory(answered.sum(axis=1), first, _variance(start, raw))

    # A memory longer than averaging explains is inertia, and answers the cues at the step's start.
    ratio = fit(sums[:, :, ANSWERED])[2] / [1 - averaging_slopes(k).sum() for k in strides]
    explained = np.minimum(ratio, 1)[:, None, None, None]
    answered = same + explained * (sums[:, :, ANSWERED] - same)
    apart, alike, prompt = fit(answered)
    plain = np.delete(answered, OWN, axis=3)
    penalty = rough * np.average(prompt**2, weights=steps.sum(axis=1))

    def lasting(equations: np.ndarray, plain: np.ndarray, steps: np.ndarray) -> np.ndarray:
        equations = equations[:, :, :-1] * prompt[:, None, None, None]
        equations[..., :-1] *= prompt[:, None, None, None]
        equations[..., :-1] += penalty * (steps / steps.sum())[..., None, None]
        if own := terms.get("own_speed"):
            # The tracks' constants took the level of this function. The mean response sets it.
            equations[:, :, own] += plain[:, :, CONSTANT, None] / SPLINES
        return equations

    told = {t: np.linalg.inv(covariance[at, at]) - rough[at, at] for t, at in seen.items()}
    tested = lasting(alike[:, None], plain.sum(1, keepdims=True), steps.sum(1, keepdims=True))[:, 0]
    return RuleSums(
        response,
        seen,
        lasting(apart, plain, steps),
        tested,
        plain[:, :, :CONSTANT].sum(axis=1),
        same[:, :, :CONSTANT, :CONSTANT].sum(axis=1),
        steps.sum(axis=1),
        np.linalg.solve(tested.sum(axis=0)[:, :-1], tested.sum(axis=0)[:, -1]),
        {term: _metric(information) for term, information in told.items()},
    )


def yardstick(response: str, sums: np.ndarray, model: Model) -> Yardstick | None:
    """Fit the rule that best predicts the next step, to whole trials."""
    whole = sums[:, :, WHOLE]
    if not _enough(whole):
        return None
    equations, raw = _without_own(whole), whole.sum(axis=(0, 1))
    total = equations.sum(axis=(0, 1))
    penalty, covariance = _smoothing(total, raw, model.terms(response))
    metric = total[SOCIAL_COLUMNS, SOCIAL_COLUMNS]
    fit, track = _solved(total, penalty), whole.sum(axis=1)
    shared, memory = fit[SOCIAL_COLUMNS], _own_slopes(track)[:, 1:] @ np.append(-fit, 1)
    prompt = 1 - np.average(memory.sum(axis=1), weights=track[:, CONSTANT, CONSTANT])
    held_out = np.einsum("sk,tkij->tsij", ~_teaches(model.stretches), equations)
    rules = _solved(total - held_out, penalty)[..., SOCIAL_COLUMNS]
    # All get the size of the shared rule, so that one gain means the same for every animal.
    size = max(shared @ metric @ shared, 0)
    rules *= np.sqrt(size / np.maximum((rules @ metric * rules).sum(axis=2), 1e-300))[..., None]
    rules, variance = rules.reshape(*rules.shape[:2], 2, SPLINES), _variance(total, raw)
    noise = covariance[SOCIAL_COLUMNS] @ total[:-1, :-1] @ covariance[:, SOCIAL_COLUMNS]
    chance = float((metric * noise).sum())
    return Yardstick(rules, size / variance, chance, variance, prompt) if size else None


def _teaches(stretches: int) -> np.ndarray:
    """Say which of a track's own stretches (column) go into the rule for each (row).

    Each gets equally many, from before and after it. No two teach each other, as their chance
    likeness would then count twice.
    """
    apart = np.arange(1, (stretches + 1) // 2)
    offsets = (np.arange(stretches) - np.arange(stretches)[:, None]) % stretches
    return np.isin(offsets, apart * (-1) ** apart % stretches)


def _metric(information: np.ndarray) -> np.ndarray:
    """Scale a function's information so that a constant keeps its size.

    Where the data tell next to nothing, rounding leaves some of it below zero.
    """
    amounts, shapes = np.linalg.eigh(information)
    told = shapes * np.maximum(amounts, 0) @ shapes.T
    return told / (told.sum() or 1)


def _variance(normal: np.ndarray, raw: np.ndarray) -> float:
    return max(normal[-1, -1], 1e-12 * raw[-1, -1]) / raw[CONSTANT, CONSTANT]


def _enough(sums: np.ndarray) -> bool:
    steps = sums[..., CONSTANT, CONSTANT].sum()
    return bool(steps >= LEAST_STEPS and sums[..., -1, -1].sum() > 1e-12 * steps)


def _solved(equations: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    return np.linalg.solve(equations[..., :-1, :-1] + penalty, equations[..., :-1, -1:])[..., 0]


def _own_slopes(track: np.ndarray, ridge: np.ndarray | float = 0.0) -> np.ndarray:
    """Regress every other column on each track's own columns."""
    own = track[:, OWN, OWN]
    steadied = own + ridge + (1e-9 * own + 1e-100) * np.eye(own.shape[1])
    return np.linalg.solve(steadied, np.delete(track[:, OWN], OWN, axis=2))


def _without_own(sums: np.ndarray) -> np.ndarray:
    """Return each stretch's products of what a track's own columns leave of the others."""
    track = sums.sum(axis=1)
    left, right = np.tile(np.delete(np.eye(track.shape[1]), OWN, axis=1), (2, len(track), 1, 1))
    left[:, OWN], right[:, OWN] = -_own_slopes(track.mT), -_own_slopes(track)
    return left.mT[:, None] @ sums @ right[:, None]


def _with_shared_memory(
    track: np.ndarray, coefficients: np.ndarray, variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Take out each track's memory as a random effect, which costs no power if all are alike.

    Return what is left, and the share of a lasting response that each track shows in one step.
    Inertia and smoothing lower that share, and tracking noise raises it.
    """
    residual = np.append(-coefficients, 1)
    own, constant = track[:, OWN, OWN], track[:, CONSTANT, CONSTANT, None, None] + 1e-100
    told = (own - own[:, :, :1] * own[:, :1] / constant)[:, 1:, 1:]
    told += 1e-9 * told.sum(axis=0).trace() / len(told) * np.eye(LAGS) + 1e-100 * np.eye(LAGS)
    memory = (_own_slopes(track) @ residual)[:, 1:]
    usual = np.linalg.solve(told.sum(axis=0), np.einsum("tij,tj->i", told, memory))
    # DerSimonian and Laird's estimate of the variance between tracks.
    scatter = np.einsum("ti,tij,tj", memory - usual, told, memory - usual) / variance
    excess = max(scatter - LAGS * (np.count_nonzero(track[:, CONSTANT, CONSTANT]) - 1), 1e-6)
    ridge = np.diag(np.append(0, np.full(LAGS, told.sum(axis=0).trace() / excess)))
    track = track.copy()
    track[:, :, RESPONSE] -= track[:, :, MEMORY] @ usual
    slopes, rest = _own_slopes(track, ridge), np.delete(track, OWN, axis=1)
    prompt = 1 - usual.sum() - slopes[:, 1:].sum(axis=1) @ residual
    left = np.delete(rest, OWN, axis=2) - rest[:, :, OWN] @ slopes
    return left, np.maximum(prompt, LEAST_PROMPTNESS)


def _smoothing(
    normal: np.ndarray, raw: np.ndarray, terms: dict[str, slice]
) -> tuple[np.ndarray, np.ndarray]:
    """Choose each function's penalty on roughness by restricted maximum likelihood.

    Return the penalty, and the coefficients' covariance for a response of unit variance.
    """
    steps, products = raw[CONSTANT, CONSTANT], normal[:-1, :-1].copy()
    variance = _variance(normal, raw)
    if at := terms.get("own_speed"):
        products[at, at] += np.outer(raw[CONSTANT, at], raw[CONSTANT, at]) / steps
    told = {term: products[at, at].trace() or steps for term, at in terms.items()}
    weights = {term: 1e-4 * amount for term, amount in told.items()}
    for _ in range(15):
        penalty = np.zeros_like(products)
        for term, at in terms.items():
            penalty[at, at] = weights[term] * ROUGHNESS + RIDGE * told[term] * np.eye(SPLINES)
        covariance = np.linalg.inv(products + penalty)
        coefficients = covariance @ normal[:-1, -1]
        for term, at in terms.items():
            freedom = SPLINES - 2 - weights[term] * (covariance[at, at] * ROUGHNESS).sum()
            rough = coefficients[at] @ ROUGHNESS @ coefficients[at]
            best = variance * freedom / max(rough, 1e-30 * variance)
            weights[term] = np.clip(best, 1e-6 * told[term], 1e-1 * told[term])
    return penalty, covariance
