"""Fitted rules as tables: each function, with a band from leaving out one trial at a time."""

import numpy as np
import pandas as pd
from scipy import special

from wholeads.tracks.fitting import RuleSums
from wholeads.tracks.regression import SPLINES
from wholeads.tracks.study import Study

POINTS = 50
# A function is given where all but this share of its data lie on either side, and up to this far
# along its splines.
TAIL, FARTHEST = 0.01, 0.85
LEAST_PARTS = 3
COLUMNS = ["category", "measure", "term", "at", "value", "low", "high", "strength"]


def fit_rules(study: Study) -> pd.DataFrame:
    """Return each category's functions, with pointwise 95% bands (S2, S4).

    `at` is a distance or, for the term `own_speed`, a speed. A positive `value` means turning or
    speeding towards a neighbour (`attraction`), turning to its heading (`alignment`), or turning
    or speeding away from the `wall`. `strength` is one number for the whole function, as tested.
    """
    tables = [
        _functions(study, sums, number)
        for sums in study.rules
        for number in range(len(study.categories))
        if sums.steps[study.design.labels == number].any()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _functions(study: Study, sums: RuleSums, category: int) -> pd.DataFrame:
    parts = _independent_parts(study, sums, study.design.labels == category)
    total = parts.sum(axis=0)
    coefficients = sums.solve(total)
    without = sums.solve(total - parts) if len(parts) >= LEAST_PARTS else np.nan * total.T
    reach = special.stdtrit(len(parts) - 1, 0.975) * np.sqrt(len(parts) - 1)
    tables = []
    for term, columns in sums.terms.items():
        at = _supported(sums.support[columns], study.model.scale(term))
        basis = study.model.basis(term, at)
        value = basis @ coefficients[columns]
        error = reach * (without[:, columns] @ basis.T).std(axis=0)
        names = study.categories[category], sums.response, term
        cells = (
            *names,
            at,
            value,
            value - error,
            value + error,
            sums.strengths(coefficients, term),
        )
        tables.append(pd.DataFrame(dict(zip(COLUMNS, cells, strict=True))))
    return pd.concat(tables)


def _independent_parts(study: Study, sums: RuleSums, members: np.ndarray) -> np.ndarray:
    """Sum the equations by set of linked trials, or else by trial, or else by stretch of time."""
    equations, trials = sums.equations[members], pd.factorize(study.tracks["trial"])[0]
    for units in (study.design.unit[members], trials[members]):
        if len(set(units)) >= LEAST_PARTS:
            equations = equations.sum(axis=1, keepdims=True)
            break
    parts = np.concatenate([equations[units == unit].sum(axis=0) for unit in np.unique(units)])
    return parts[parts.any(axis=(1, 2))]


def _supported(support: np.ndarray, scale: float) -> np.ndarray:
    bounds = np.clip((np.arange(SPLINES + 1) - 1) / (SPLINES - 2), 0, 1)
    along = np.interp([TAIL, 1 - TAIL], np.append(0, support.cumsum()) / support.sum(), bounds)
    along = np.minimum(along, [FARTHEST - 0.1, FARTHEST])
    return np.linspace(*(scale * along / (1 - along)), POINTS)
