"""Fitted rules as tables: each function, with a band from leaving out one trial at a time."""

import numpy as np
import pandas as pd
from scipy import special

from wholeads.resampling.executor import serial_blas
from wholeads.tracks.rules.solving import ROUGHNESS, RuleSums
from wholeads.tracks.rules.splines import SPLINES
from wholeads.tracks.study import Study

POINTS = 50
# A function is given where all but this share of its data lie on either side, and up to this far
# along its splines.
TAIL, FARTHEST = 0.01, 0.85
LEAST_PARTS = 3
# The response to where neighbours are can be measured without a model, and so checks the rule.
CHECKED, UNCHECKED, PLAIN_SMOOTHING = "attraction", (np.nan,) * 3, 1e-4
COLUMNS = [
    *("category", "measure", "term", "at", "value", "low", "high", "strength"),
    *("measured", "predicted", "agreement"),
]


@serial_blas()
def fit_rules(study: Study, *, together: bool = False) -> pd.DataFrame:
    """Return each category's functions, with pointwise 95% bands (S2, S4).

    Parameters
    ----------
    study : Study
    together : bool
        Make one category of all the animals.

    Returns
    -------
    pandas.DataFrame
        One row per point of a function. `at` is a distance or, for the term `own_speed`, a speed.
        A positive `value` means turning or speeding towards a neighbour (`attraction`), taking up
        its heading (`alignment`) or its speed (`speed_matching`), or turning or speeding away from
        the `wall`. `strength` is one number for the whole function, as tested. For `attraction`,
        `measured` is the plain mean response to a neighbour's place, `predicted` is the same mean
        of the whole rule, and `agreement` is the share of `measured` that it reproduces.

    Examples
    --------
    >>> from wholeads.simulate import simulate_shoals
    >>> from wholeads.tracks import reduce_tracks
    >>> study = reduce_tracks(simulate_shoals(trials=4, frames=2400, seed=1), compare="kind")
    >>> list(fit_rules(study)["term"].unique())
    ['attraction', 'alignment', 'speed_matching', 'own_speed']
    """
    labels = study.design.labels
    groups = {name: labels == number for number, name in enumerate(study.categories)}
    tables = [
        _functions(study, sums, name, members)
        for sums in study.rules
        for name, members in ({"all": np.ones(len(labels), bool)} if together else groups).items()
        if sums.steps[members].any()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _functions(study: Study, sums: RuleSums, category: str, members: np.ndarray) -> pd.DataFrame:
    parts = _independent_parts(study, sums, members)
    total = parts.sum(axis=0)
    coefficients = sums.solve(total)
    without = sums.solve(total - parts) if len(parts) >= LEAST_PARTS else np.nan * total.T
    reach = special.stdtrit(len(parts) - 1, 0.975) * np.sqrt(len(parts) - 1)
    tested = sums.solve(sums.tested[members].sum(axis=0))
    support, tables = sums.squares.sum(axis=0).diagonal(), []
    for term, columns in sums.terms.items():
        at = _supported(support[columns], sums.steps.sum(), study.model.scale(term))
        basis = study.model.basis(term, at)
        value = basis @ coefficients[columns]
        error = reach * (without[:, columns] @ basis.T).std(axis=0)
        strength = sums.strengths(tested, term)
        check = _plain_curves(sums, members, coefficients, basis) if term == CHECKED else UNCHECKED
        cells = category, sums.response, term, at, value, value - error, value + error, strength
        tables.append(pd.DataFrame(dict(zip(COLUMNS, (*cells, *check), strict=True))))
    return pd.concat(tables)


def _plain_curves(
    sums: RuleSums, members: np.ndarray, coefficients: np.ndarray, basis: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Regress the response, and then the rule's prediction of it, on the neighbours' places alone.

    Speeding up is taken at equal own speed. Return both curves, and how well they agree.
    """
    plain, squares = sums.plain[members].sum(axis=0), sums.squares[members].sum(axis=0)
    at = np.r_[sums.terms[CHECKED], sums.terms.get("own_speed", slice(0))]
    means = np.column_stack([plain[:, -1], plain[:, :-1] @ np.nan_to_num(coefficients)])[at]
    normal = squares[np.ix_(at, at)]
    penalty = PLAIN_SMOOTHING * normal.trace() * np.kron(np.eye(len(at) // SPLINES), ROUGHNESS)
    curves = np.linalg.lstsq(normal + penalty, means, rcond=1e-9)[0][:SPLINES]
    measured, predicted = (basis @ curves).T
    data = basis @ normal.diagonal()[:SPLINES]
    whole = data @ measured**2
    return measured, predicted, 1 - data @ (measured - predicted) ** 2 / whole if whole else np.nan


def _independent_parts(study: Study, sums: RuleSums, members: np.ndarray) -> np.ndarray:
    """Sum the equations by set of linked trials, or else by trial, or else by stretch of time."""
    equations, trials = sums.equations[members], pd.factorize(study.tracks["trial"])[0]
    for units in (study.design.unit[members], trials[members]):
        if len(set(units)) >= LEAST_PARTS:
            equations = equations.sum(axis=1, keepdims=True)
            break
    parts = np.concatenate([equations[units == unit].sum(axis=0) for unit in np.unique(units)])
    return parts[parts.any(axis=(1, 2))]


def _supported(support: np.ndarray, steps: float, scale: float) -> np.ndarray:
    bounds = np.clip((np.arange(SPLINES + 1) - 1) / (SPLINES - 2), 0, 1)
    # In a large group, near neighbours are a small share of many samples.
    tail = TAIL * min(1, steps / 3 / support.sum())
    along = np.interp([tail, 1 - tail], np.append(0, support.cumsum()) / support.sum(), bounds)
    along = np.minimum(along, [FARTHEST - 0.1, FARTHEST])
    low, high = scale * along / (1 - along)
    return np.linspace(low, high, POINTS)
