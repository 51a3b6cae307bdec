"""Adjusting p-values for many tests. NaN is an untested case: it stays NaN and is not counted."""

import numpy as np
from numpy.typing import ArrayLike


def false_discovery_rate(p: ArrayLike, weights: ArrayLike = 1) -> np.ndarray:
    """Return Benjamini and Hochberg's adjusted p-values.

    A test with twice the weight, set beforehand, gets twice the share of the rate.
    """
    p = np.asarray(p, float)
    weights = np.broadcast_to(weights, p.shape)
    adjusted = p / weights
    order = np.argsort(adjusted, kind="stable")[: np.count_nonzero(~np.isnan(p))][::-1]
    scaled = adjusted[order] * (weights[order].sum() / np.arange(len(order), 0, -1))
    adjusted[order] = np.clip(np.minimum.accumulate(scaled), p[order], 1)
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
