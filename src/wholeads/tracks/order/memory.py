"""The error of a mean over time, when its series may remember for longer than it was recorded."""

from functools import cache

import numpy as np
from scipy import special

from wholeads.tracks.order.blocks import BLOCKS

# The memories tried, in lengths of the trial, and the slow waves that they are judged on.
MEMORIES, WAVES = np.geomspace(0.003, 3, 21), 16
STEPS_IN_BLOCK, HALVINGS = 8, 16
LEVEL = 0.05


@cache
def _models() -> tuple[np.ndarray, ...]:
    """Return the cosine waves and, by memory, the variance of the mean and what the waves have."""
    waves = np.cos(np.pi * np.arange(WAVES + 1)[:, None] * (np.arange(BLOCKS) + 0.5) / BLOCKS)
    fine = waves.repeat(STEPS_IN_BLOCK, axis=1)
    times = np.arange(fine.shape[1]) / fine.shape[1]
    apart = np.abs(times[:, None] - times)
    covariance = np.array([fine @ np.exp(-apart / memory) @ fine.T for memory in MEMORIES])
    of_waves = covariance[:, 1:, 1:]
    return waves[1:], covariance[:, 0, 0], np.linalg.inv(of_waves), np.linalg.slogdet(of_waves)[1]


def errors_by_memory(
    residuals: np.ndarray, company: np.ndarray, independent: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return how well each memory fits (row, block) residuals, and errors as (memory, row).

    An animal that sticks at the front varies little, so a row's error is at least that of all, for
    its amount of `company`. The rows count as so many `independent` ones.
    """
    waves, of_mean, precision, log_size = _models()
    heights = residuals @ waves.T
    scale = ((heights @ precision) * heights).sum(axis=2) / WAVES + 1e-24
    fit = -(log_size + WAVES * np.log(scale).mean(axis=1)) / 2 * independent
    scale = np.maximum(scale, (scale * company).mean(axis=1, keepdims=True) / company)
    return special.softmax(fit), np.sqrt(of_mean[:, None] * scale)


def margin_of(weights: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Find, by halving, the distance beyond which the mixture of t distributions has 2.5%.

    It is 1 at most.
    """
    margin = np.ones(errors.shape[1])
    for halving in range(1, HALVINGS + 1):
        less = margin - 0.5**halving
        margin = np.where(weights @ special.stdtr(WAVES, -less / errors) < LEVEL / 2, less, margin)
    return margin
