"""Do classes of animals differ in whom they follow? Labels are permuted over the animals."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from wholeads.detections import evidence
from wholeads.detections.classes import Trait
from wholeads.detections.pairs import PairScan
from wholeads.resampling.batches import batches
from wholeads.resampling.multiple import holm
from wholeads.resampling.pvalues import p_value, reaches
from wholeads.resampling.seeds import stream

EDGE_PERMUTATIONS = 100_000
CELLS_PER_BATCH = 500_000
# A pooled test stops once each of its statistics has been reached this often.
ENOUGH_HITS = 200
PILOT = 500

EDGE_COLUMNS = [
    *("trait", "leader_class", "follower_class"),
    *("count", "count_expected", "count_p", "strength", "strength_expected", "strength_p"),
    *("p", "p_adjusted"),
]
POOLED_COLUMNS = [
    *("trait", "question", "leader_class", "follower_class", "window", "score", "p", "p_adjusted"),
]


def _permutations(codes: np.ndarray, total: int, cells: int, seed: int) -> Iterator[np.ndarray]:
    """Yield labels as (permutation, animal). An animal of unknown class keeps its place."""
    known = np.flatnonzero(codes >= 0)
    for batch in batches(total, int(np.clip(CELLS_PER_BATCH // cells, 10, 2000))):
        labels = np.tile(codes, (len(batch), 1))
        labels[:, known] = stream(seed, "traits", batch.start).permuted(labels[:, known], axis=1)
        yield labels


def edge_kinds(
    edges: pd.DataFrame,
    trait: Trait,
    animals: np.ndarray,
    tested: np.ndarray,
    *,
    seed: int,
    resamples: int,
) -> pd.DataFrame:
    """Count each kind of edge and its mean strength, on the fixed network (Figure 5).

    `edges` has coded `leader` and `follower`, and `strength`. Labels move among the
    `tested` animals. P-values are twice the smaller tail; `p` is the count's.
    """
    codes, names = trait.codes(animals, tested)
    if len(names) < 2:
        return pd.DataFrame(columns=EDGE_COLUMNS)
    ends = edges[["leader", "follower"]].to_numpy(int)
    known = (codes[ends] >= 0).all(axis=1)
    ends, strength, kinds = ends[known], edges["strength"].to_numpy()[known], len(names) ** 2

    def measure(labels: np.ndarray) -> np.ndarray:
        cell = labels[:, ends[:, 0]] * len(names) + labels[:, ends[:, 1]]
        cell = (cell + kinds * np.arange(len(labels))[:, None]).ravel()
        count, total = (
            np.bincount(cell, weights, kinds * len(labels)).reshape(-1, kinds)
            for weights in (None, np.tile(strength, len(labels)))
        )
        return np.stack([count, total / np.where(count, count, np.nan)], axis=1)

    observed = measure(codes[None])[0]
    above, below, draws, sums = np.zeros((4, 2, kinds))
    cells = max(len(ends), len(codes), kinds)
    for labels in _permutations(codes, resamples if len(ends) else 1, cells, seed):
        null = measure(labels)
        above += reaches(null, observed).sum(axis=0)
        below += reaches(-null, -observed).sum(axis=0)
        draws += np.isfinite(null).sum(axis=0)
        sums += np.nansum(null, axis=0)
    p = np.minimum(2 * p_value(np.minimum(above, below), draws), 1) + 0 * observed
    expected = sums / np.where(draws, draws, np.nan)
    count, mean = zip(observed, expected, p, strict=True)
    classes = (np.repeat(names, len(names)), np.tile(names, len(names)))
    values = (trait.name, *classes, *count, *mean, p[0], holm(p[0]))
    return pd.DataFrame(dict(zip(EDGE_COLUMNS, values, strict=True))).astype({"count": int})


def pooled_classes(
    scan: PairScan,
    trait: Trait,
    animals: np.ndarray,
    windows: tuple[float, ...],
    *,
    seed: int,
    resamples: int,
) -> pd.DataFrame:
    """Test the classes on all pairs that shared a day, whether or not any pair is significant.

    Asks whether one class leads another, and whether animals follow, or come together with, their
    own class more than others. Pairs count by their evidence, so no busy pair decides alone.
    """
    codes, names = trait.codes(animals, scan.pairs)
    known = (codes[scan.pairs] >= 0).all(axis=1)
    pairs, totals, error = scan.pairs[known], scan.totals[known], scan.error[known]
    if len(names) < 2 or not len(pairs):
        return pd.DataFrame(columns=POOLED_COLUMNS)
    rows = [
        *_class_order(pairs, totals, error, codes, names, seed, resamples),
        *_own_class(pairs, totals, error, codes, seed, resamples),
    ]
    table = pd.DataFrame(rows, columns=POOLED_COLUMNS[1:-1])
    table["window"] = np.array(windows)[table["window"]]
    return table.assign(trait=trait.name, p_adjusted=holm(table["p"]))[POOLED_COLUMNS]


def _class_order(
    pairs: np.ndarray,
    totals: np.ndarray,
    error: np.ndarray,
    codes: np.ndarray,
    names: np.ndarray,
    seed: int,
    resamples: int,
) -> Iterator[tuple]:
    weight = 1 / np.sqrt(0.75 * np.add(*evidence.routine_counts(totals)) + 0.25 * error**2 + 2)
    net = evidence.net_order(totals) * weight
    for one, other in combinations(range(len(names)), 2):
        # With two classes, the sum over pairs between them is a sum over the animals of either.
        sides = np.select([codes == one, codes == other], [1, 0], -1)
        inside = (sides[pairs] >= 0).all(axis=1)
        ahead = np.zeros((len(codes), net.shape[1]))
        np.add.at(ahead, pairs[inside, 0], net[inside])
        np.add.at(ahead, pairs[inside, 1], -net[inside])
        n, n_one = np.sum(sides >= 0), np.sum(sides == 1)
        spread = np.sqrt((ahead**2).sum(axis=0) * n_one * (n - n_one) / (n * (n - 1)))
        weighted = [
            (totals[chosen] * weight[chosen, None]).sum(axis=0)
            for chosen in ((sides[pairs] == order).all(axis=1) for order in ([1, 0], [0, 1]))
        ]
        between = weighted[0] + evidence.mirrored(weighted[1])
        scores = np.abs(evidence.order_scores(between, spread))
        unit = evidence.ratio(ahead, spread)

        def largest(labels: np.ndarray, unit: np.ndarray = unit) -> np.ndarray:
            return np.abs((labels == 1) @ unit).max(axis=1)

        p = _permutation_p(largest, scores.max(), sides, len(codes), seed, resamples)
        first = evidence.first_leads(between[None], spread[None])[0]
        leader, follower = names[[one, other] if first else [other, one]]
        yield "one class leads another", leader, follower, scores.argmax(), scores.max(), p


def _own_class(
    pairs: np.ndarray,
    totals: np.ndarray,
    error: np.ndarray,
    codes: np.ndarray,
    seed: int,
    resamples: int,
) -> Iterator[tuple]:
    observed, expected = evidence.together_counts(totals)
    # A squared score is 1 on average, at most, for a pair that meets in no order.
    direction = np.minimum(evidence.order_scores(totals, error) ** 2, 16) - (error > 1e-6)
    company = ((observed - expected) / np.sqrt(observed + expected + 1)).clip(-4, 4)
    for question, values in (("follow own class", direction), ("arrive with own class", company)):
        value = values.mean(axis=1)
        matrix = sparse.csr_array((value - value.mean(), pairs.T), shape=(len(codes),) * 2)
        matrix = matrix.toarray() if 20 * len(value) > len(codes) ** 2 else matrix

        def within(labels: np.ndarray, matrix: np.ndarray = matrix) -> np.ndarray:
            members = ((labels == kind).astype(float) for kind in range(codes.max() + 1))
            return np.sum([((member @ matrix) * member).sum(axis=1) for member in members], axis=0)

        same = codes[pairs[:, 0]] == codes[pairs[:, 1]]
        statistic = within(codes[None])[0]
        p = _permutation_p(within, statistic, codes, len(codes), seed, resamples)
        pilot = within(next(_permutations(codes, PILOT, len(codes), seed)))
        score = evidence.ratio(statistic, pilot.std())
        # Being less far below chance than the other pairs is no evidence.
        p = p if value[same].sum() > 0 else 1.0
        yield question, None, None, values[same].sum(axis=0).argmax(), float(score), p


def _permutation_p(
    statistic: Callable[[np.ndarray], np.ndarray],
    observed: float,
    codes: np.ndarray,
    cells: int,
    seed: int,
    resamples: int,
) -> float:
    hits = draws = 0
    for labels in _permutations(codes, resamples, cells, seed):
        hits, draws = hits + reaches(statistic(labels), observed).sum(), draws + len(labels)
        if hits >= ENOUGH_HITS:
            break
    return float(p_value(hits, draws))
