"""From the delays of pairs to an order of the whole group."""

import numpy as np
import pandas as pd


def lead_times(
    animals: int, first: np.ndarray, second: np.ndarray, delays: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Fit one time per animal whose differences best match the pairs' delays, by least squares.

    `delays` is (pair, set), positive where `first` leads, and each set is fitted on its own. Only
    the animals of the largest linked group get a time: the others have nothing to be set against.
    """
    used = weights > 0
    first, second, delays, weights = first[used], second[used], delays[used], weights[used]
    times = np.full((animals, delays.shape[1]), np.nan)
    if not used.any():
        return times
    links = np.zeros((animals, animals))
    links[first, second] = links[second, first] = weights
    inside = np.ones(animals, bool)
    if (links > 0).sum(axis=1).max() < animals - 1:
        from scipy.sparse.csgraph import connected_components

        groups = connected_components(links > 0, directed=False)[1]
        firmness = np.bincount(groups, links.sum(axis=1))
        inside = groups == np.lexsort([firmness, np.bincount(groups)])[-1]
    pull = _summed(first, weights, delays, animals) - _summed(second, weights, delays, animals)
    laplacian = (np.diag(links.sum(axis=1)) - links)[np.ix_(inside, inside)]
    # Adding a constant fixes the mean time at zero.
    times[inside] = np.linalg.solve(laplacian + weights.mean(), pull[inside])
    return np.round(times, 6)


def _summed(animal: np.ndarray, weights: np.ndarray, delays: np.ndarray, count: int) -> np.ndarray:
    """Add up each animal's weighted rows of `delays`."""
    sets = delays.shape[1]
    cells, values = animal[:, None] * sets + np.arange(sets), weights[:, None] * delays
    return np.bincount(cells.ravel(), values.ravel(), count * sets).reshape(count, sets)


def ranks(scores: np.ndarray) -> np.ndarray:
    """Rank along the first axis with 1 for the highest score. Ties share the mean, NaN stays."""
    table = pd.DataFrame(scores.reshape(len(scores), -1))
    return table.rank(ascending=False).to_numpy(copy=True).reshape(scores.shape)


def rank_agreement(a: np.ndarray, b: np.ndarray) -> float:
    """Return Spearman's correlation over the animals that have both scores, or NaN."""
    both = ~np.isnan(a + b)
    varied = min(len(set(a[both])), len(set(b[both]))) > 1
    return round(np.corrcoef(ranks(a[both]), ranks(b[both]))[0, 1], 12) if varied else np.nan


def count_triads(leader: np.ndarray, follower: np.ndarray) -> tuple[int, int]:
    """Count the trios whose three pairs all have a leader, and those of them that form no loop."""
    names, index = np.unique(np.append(leader, follower), return_inverse=True)
    leads = np.zeros((len(names), len(names)))
    leads[index[: len(leader)], index[len(leader) :]] = 1
    two_steps = leads @ leads
    transitive, loops = (two_steps * leads).sum(), (two_steps * leads.T).sum() / 3
    return round(transitive + loops), round(transitive)
