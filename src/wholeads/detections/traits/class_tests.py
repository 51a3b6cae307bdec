"""Tests of classes on all pairs at once, with labels permuted over the animals."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from wholeads.detections.following.company import together_counts
from wholeads.detections.following.model import Model
from wholeads.detections.following.scores import Order, excess_order, pooled, ratio
from wholeads.detections.following.tally import Encounters
from wholeads.detections.traits.classes import Trait, permutations
from wholeads.resampling.multiple import holm
from wholeads.resampling.pvalues import p_value, reaches

# A pooled test stops once each of its statistics has been reached this often.
ENOUGH_HITS = 200
PILOT = 500
# A pair counts as this many standard errors at most, so that no single pair decides.
LARGEST_SCORE = 4

POOLED_COLUMNS = [
    *("trait", "question", "leader_class", "follower_class", "window", "score", "p", "p_adjusted"),
]


def pooled_classes(model: Model, trait: Trait, *, seed: int, resamples: int) -> pd.DataFrame:
    """Test the classes on all pairs that shared a day, whether or not any pair is significant.

    Asks whether one class leads another, and whether animals follow, or come together with, their
    own class more than others. Pairs count by their evidence, so no busy pair decides alone.
    """
    encounters, windows = model.encounters, model.routines.scales.windows
    codes, names = trait.codes(model.routines.visits.arrivals.animals, encounters.pairs)
    known = (codes[encounters.pairs] >= 0).all(axis=1)
    if len(names) < 2 or not known.any():
        return pd.DataFrame(columns=POOLED_COLUMNS)
    permuted = partial(_permutation_p, seed=seed, resamples=resamples)
    rows = [
        *_class_order(model, codes, names, permuted),
        *_own_class(encounters, model.order, known, codes, permuted),
    ]
    table = pd.DataFrame(rows, columns=POOLED_COLUMNS[1:-1])
    table["window"] = np.array(windows)[table["window"]]
    return table.assign(trait=trait.name, p_adjusted=holm(table["p"]))[POOLED_COLUMNS]


def _class_order(
    model: Model,
    codes: np.ndarray,
    names: np.ndarray,
    permuted: Callable[..., float],
) -> Iterator[tuple]:
    """Test each two classes twice, and keep the larger p.

    Permuting labels asks whether the order goes with the class and not with a few animals. The
    pairs' own errors ask whether it is more than classes with unlike tags or habits would show.
    """
    encounters, order = model.encounters, model.order
    pairs, compared = encounters.pairs, list(combinations(range(len(names)), 2))
    weight = 1 / np.sqrt(order.encounters[:, len(order.excess.T) // 2] + 1)
    first, second = codes[pairs.T]
    between = np.flatnonzero((np.minimum(first, second) >= 0) & (first != second))
    number = np.zeros((len(names),) * 2, int)
    number[np.triu_indices(len(names), 1)] = range(len(compared))
    group = (number + number.T)[first[between], second[between]]
    # Scaled so that each group's weighted encounters vary as plain counts do.
    spread = np.bincount(group, weight[between] ** 2, len(compared))
    scaled = (
        weight[between] * ratio(np.bincount(group, weight[between], len(compared)), spread)[group]
    )
    signed = scaled * np.sign(second - first)[between]
    members = sparse.csr_array((signed, (group, between)), (len(compared), len(pairs)))
    classes = excess_order(*pooled(encounters.sums, model.artefacts, members))
    for (one, other), leads, window, score, p in zip(
        compared,
        classes.first_leads,
        classes.window,
        np.abs(classes.score).max(axis=1),
        classes.p,
        strict=True,
    ):
        # With two classes, the sum over pairs between them is a sum over the animals of either.
        sides = np.select([codes == one, codes == other], [1, 0], -1)
        inside = (sides[pairs] >= 0).all(axis=1)
        net, ahead = (
            order.excess[inside] * weight[inside, None],
            np.zeros((len(codes), order.excess.shape[1])),
        )
        np.add.at(ahead, pairs[inside, 0], net)
        np.add.at(ahead, pairs[inside, 1], -net)
        largest = partial(_largest_sum, ratio(ahead, np.linalg.norm(ahead, axis=0)))
        leader, follower = names[[one, other] if leads else [other, one]]
        yield (
            "one class leads another",
            leader,
            follower,
            window,
            score,
            max(p, permuted(largest, sides)),
        )


def _largest_sum(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.abs((labels == 1) @ values).max(axis=1)


def _own_class(
    encounters: Encounters,
    order: Order,
    known: np.ndarray,
    codes: np.ndarray,
    permuted: Callable[..., float],
) -> Iterator[tuple]:
    pairs, (observed, expected) = encounters.pairs[known], together_counts(encounters.sums[known])
    # A squared score is 1 on average, at most, for a pair that meets in no order.
    direction = np.minimum(order.score**2, LARGEST_SCORE**2) - (order.error > 1e-3)
    company = (observed - expected) / np.sqrt(observed + expected + 1)
    company = company.clip(-LARGEST_SCORE, LARGEST_SCORE)
    same = codes[pairs[:, 0]] == codes[pairs[:, 1]]
    for question, values in (
        ("follow own class", direction[known]),
        ("arrive with own class", company),
    ):
        value = values.mean(axis=1)
        matrix = sparse.csr_array((value - value.mean(), pairs.T), shape=(len(codes),) * 2)
        within = partial(_within, matrix.toarray() if 20 * len(value) > len(codes) ** 2 else matrix)
        pilot = within(next(permutations(codes, PILOT, len(codes), 0)))
        score = ratio(within(codes[None])[0], pilot.std())
        # Being less far below chance than the other pairs is no evidence.
        p = permuted(within, codes) if value[same].sum() > 0 else 1.0
        yield question, None, None, values[same].sum(axis=0).argmax(), float(score), p


def _within(matrix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    members = ((labels == kind).astype(float) for kind in range(labels.max() + 1))
    return np.sum([((member @ matrix) * member).sum(axis=1) for member in members], axis=0)


def _permutation_p(
    statistic: Callable[[np.ndarray], np.ndarray], codes: np.ndarray, *, seed: int, resamples: int
) -> float:
    """Compute one statistic for the labels as they are and for each permutation of them."""
    observed, hits, draws = statistic(codes[None])[0], 0, 0
    for labels in permutations(codes, resamples, len(codes), seed):
        hits, draws = hits + reaches(statistic(labels), observed).sum(), draws + len(labels)
        if hits >= ENOUGH_HITS:
            break
    return float(p_value(hits, draws))
