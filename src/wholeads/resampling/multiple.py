"""Adjusting p-values for many tests. NaN is an untested case: it stays NaN and is not counted."""

import numpy as np
from numpy.typing import ArrayLike


def false_discovery_rate(p: ArrayLike) -> np.ndarray:
    """Return Benjamini and Hochberg's adjusted p-values."""
    adjusted = np.array(p, float)
    order = np.argsort(adjusted, kind="stable")[: np.count_nonzero(~np.isnan(adjusted))][::-1]
    scaled = adjusted[order] * (len(order) / np.arange(len(order), 0, -1))
    adjusted[order] = np.minimum(np.minimum.accumulate(scaled), 1)
    return adjusted


def holm(p: ArrayLike) -> np.ndarray:
    """Return Holm's adjusted p-values, which hold the family-wise rate."""
    adjusted = np.array(p, float)
    order = np.argsort(adjusted, kind="stable")[: np.count_nonzero(~np.isnan(adjusted))]
    scaled = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def simes(p: np.ndarray) -> np.ndarray:
    """Combine each row's p-values, none of them NaN, into one for "any of these"."""
    return (np.sort(p, axis=1) * p.shape[1] / np.arange(1, p.shape[1] + 1)).min(axis=1)
