"""Which frames are compared, so that the choice of frames cannot make up a difference."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from wholeads.tracks.front import front_counts, shares_of
from wholeads.tracks.kinematics import Motion

BLOCKS = 40
# The gap, in blocks, is this many times as long as the order of the animals is remembered.
MEMORIES, SHORTEST_GAP, LONGEST_GAP = 2, 4, 24
# Categories whose trials differ more than this in mean length are cut to match.
UNEQUAL = 1.1


def hold_out(motion: Motion, radius: float) -> tuple[np.ndarray, slice]:
    """Return the front shares in the first part of a trial, and the frames of its last part.

    The parts hold equally many frames with two animals moving. Between them lies a gap of a tenth
    of the trial, or more where the order of the animals changes slowly.
    """
    shared = np.flatnonzero((~np.isnan(motion.heading[..., 0])).sum(axis=1) > 1)
    if not len(shared):
        return np.full(len(motion.animals), np.nan), slice(0)
    bounds = np.append(shared, shared[-1] + 1)[np.arange(BLOCKS + 1) * len(shared) // BLOCKS]
    counts = np.array(
        [front_counts(motion.frames(slice(*cut)), radius) for cut in pairwise(bounds)]
    )
    gap = np.clip(MEMORIES * _memory(counts), SHORTEST_GAP, LONGEST_GAP)
    part = (BLOCKS - gap) // 2
    return shares_of(counts[:part].sum(axis=0)), slice(bounds[-1 - part], None)


def _memory(counts: np.ndarray) -> int:
    """Return the first lag, in blocks, at which being in front is no longer correlated."""
    lead, met = counts[:, 0] - counts[:, 1], counts[:, 0] + counts[:, 1]
    excess = lead - met * lead.sum(axis=0) / np.maximum(met.sum(axis=0), 1)
    if not excess.any():
        return BLOCKS
    return next(
        (lag for lag in range(1, BLOCKS) if np.vdot(excess[lag:], excess[:-lag]) <= 0), BLOCKS
    )


def matched_lengths(frames: Mapping[str, int], category: Mapping[str, str]) -> dict[str, int]:
    """Return how many frames to keep of the trials that make their category longer than another.

    Short trials are noisier than long ones, so whole trials can change places only if every
    category has the same spread of lengths.
    """
    lengths: dict[str, list[int]] = {}
    for trial, name in category.items():
        if frames[trial]:
            lengths.setdefault(name, []).append(frames[trial])
    means = [np.mean(each) for each in lengths.values()]
    if len(means) < 2 or max(means) <= UNEQUAL * min(means):
        return {}
    kept = {}
    for trial, name in category.items():
        own = np.array(lengths.get(name, [0]))
        place = ((own < frames[trial]).mean() + (own <= frames[trial]).mean()) / 2
        kept[trial] = int(
            min(np.quantile(each, place, method="hazen") for each in lengths.values())
        )
    return {trial: count for trial, count in kept.items() if count < frames[trial]}
