"""Gains as columns of a table: their errors, their means, and their intervals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from wholeads.tracks.rules.gains import BLOCKS

PARTS = ("", "_variance", "_freedom", "_weight")
# Ends the name of a gain on the rule's calls of a step before.
OLDER = "_older"
# Ends the name of an estimate that is not corrected for bias.
PLAIN = "_plain"


def jackknifed(name: str, fits: np.ndarray, weight: np.ndarray) -> dict[str, np.ndarray]:
    """Return the columns of an estimate, from the fit to all steps and those that lack a block."""
    estimate = BLOCKS * fits[0] - (BLOCKS - 1) * fits[1:].mean(axis=0)
    freedom = np.full(estimate.shape, BLOCKS - 1.0)
    values = estimate, (BLOCKS - 1) * fits[1:].var(axis=0), freedom, weight
    return {name + part: x for part, x in zip((*PARTS, PLAIN), (*values, fits[0]), strict=True)}


def averaged(table: pd.DataFrame, by: list[str], names: list[str]) -> pd.DataFrame:
    """Return weighted means of independent estimates, with Satterthwaite's degrees of freedom.

    A weight says how much the animals' positions could tell, and ignores how they answered.
    """
    group = table.groupby(by, sort=False).ngroup().to_numpy()
    means = table[by].drop_duplicates(ignore_index=True)
    columns: dict[str, np.ndarray] = {}
    for name in names:
        known = table[name].notna().to_numpy()
        value, variance, freedom, weight = (table[name + part].to_numpy()[known] for part in PARTS)
        parts = weight, weight * value, weight**2 * variance, (weight**2 * variance) ** 2 / freedom
        total, mean, spread, doubt = (np.bincount(group[known], x, len(means)) for x in parts)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = mean / total, spread / total**2, spread**2 / doubt, total
        columns |= {name + part: value for part, value in zip(PARTS, values, strict=True)}
    return beside(means, columns)


def beside(table: pd.DataFrame, columns: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Add many new columns at once, which is far quicker than one by one."""
    return pd.concat([table, pd.DataFrame(columns, table.index)], axis=1)


def within_trial(pairs: pd.DataFrame) -> pd.DataFrame:
    """Give pairs that are each tested on their own the plain fit, and its variance.

    In one trial the correction for bias adds more noise than it removes, and the jackknife's
    variance has a known inflation. Means keep both, as small biases add up in them.
    """
    names = [name.removesuffix(PLAIN) for name in pairs if name.endswith(PLAIN)]
    columns = {name: pairs[name + PLAIN] for name in names}
    columns |= {name + PARTS[1]: pairs[name + PARTS[1]] / pairs["inflation"] for name in names}
    return beside(pairs.drop(columns=list(columns)), columns)


def with_interval(table: pd.DataFrame, name: str) -> dict[str, np.ndarray]:
    """Return an estimate and its 95% interval."""
    value, variance, freedom = (table[name + part].to_numpy() for part in PARTS[:3])
    distinct, which = np.unique(freedom, return_inverse=True)
    reach = np.nan_to_num(special.stdtrit(distinct, 0.975))[which] * np.sqrt(variance)
    return {name: value, f"{name}_low": value - reach, f"{name}_high": value + reach}


def p_values(table: pd.DataFrame, name: str) -> np.ndarray:
    """Return the two-sided p-value of each pair's gain against zero.

    Tracking noise can leave a leader a small gain below zero on its follower, which fades within a
    step. So a gain below zero must also hold on the calls of a step before.
    """
    below, older_below = (_lower_tail(table, each) for each in (name, name + OLDER))
    return np.minimum(
        2 * np.minimum(np.maximum(below, older_below), _lower_tail(table, name, -1)), 1
    )


def _lower_tail(table: pd.DataFrame, name: str, sign: int = 1) -> np.ndarray:
    value, variance, freedom = (table[name + part].to_numpy() for part in PARTS[:3])
    t = sign * value / np.sqrt(np.where(variance > 0, variance, np.nan))
    return np.where(variance == 0, 1, special.stdtr(freedom, t))
