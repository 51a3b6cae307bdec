"""Relabelling one trait given others: labels move only between animals that are alike in those."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from wholeads.effects.predictors import covariates
from wholeads.effects.units import codes, distinct, means, units_of
from wholeads.resampling.executor import Executor
from wholeads.resampling.relabel import UNLABELLED, Block, Design, Item, Mover, with_blocks
from wholeads.resampling.seeds import stream
from wholeads.resampling.trait_cuts import is_numeric, usual_cut
from wholeads.tracks.comparison.randomisation import Comparison, compare_categories, why_untested
from wholeads.tracks.study import Study

# Movers are matched on a number in twos, if their block has this many. Whole blocks are in threes.
FEWEST_TO_MATCH, MOVERS_MATCHED, BLOCKS_MATCHED = 8, 2, 3


def compare_given_the_rest(
    study: Study, resamples: int | None, seed: int, executor: Executor
) -> tuple[Study, Comparison]:
    """Compare the categories of the first trait. Return the study with the design that was used."""
    trial, animal = study.tracks["trial"], study.tracks["animal"]
    rest = study.plan.traits.iloc[:, 1:].reindex(pd.MultiIndex.from_arrays([trial, animal]))
    testable = not why_untested(study)
    if testable and len(rest.columns):
        who = study.plan.individuals.labels(trial, animal).to_numpy()
        study = replace(
            study, design=given_the_rest(study.design, trial.to_numpy(), who, rest, seed)
        )
    comparison = compare_categories(study, resamples=resamples, seed=seed, executor=executor)
    if testable and comparison.untested:
        reason = f"too few animals that are alike in {', '.join(rest)} differ in {study.compare}"
        comparison = replace(comparison, untested=reason)
    return study, comparison


def given_the_rest(
    design: Design, trial: np.ndarray, individual: np.ndarray, rest: pd.DataFrame, seed: int
) -> Design:
    """Narrow a design by the traits in `rest`, which has a row for each of its items.

    A group in which no two animals are alike, such as a male with a female, exchanges all its
    labels with a group of the same make-up.
    """
    rows = np.flatnonzero((design.labels != UNLABELLED) & rest.notna().all(axis=1).to_numpy())
    scheme = (f"animals or groups that are alike in {', '.join(rest)}",)
    if not len(rows):
        return replace(with_blocks(design, []), scheme=scheme)
    labels, rest = design.labels[rows], rest.iloc[rows]
    units = units_of(labels, codes(trial[rows]), codes(individual[rows]))
    first = np.unique(units.mover, return_index=True)[1]
    graded = [name for name in rest if is_numeric(rest[name]) and usual_cut(rest[name]) is not None]
    classes = means(covariates(rest.drop(columns=graded)), units.mover).round(6)
    numbers = means(covariates(rest[graded]), units.mover)
    block, kind = units.block[first], codes(np.zeros(len(first)), *classes.T)
    plain = np.column_stack([np.ones(len(first)), classes, numbers])
    score = (
        numbers @ np.linalg.lstsq(plain, labels[first])[0][plain.shape[1] - len(graded) :]
    ).astype(np.float32)
    if (
        len(rows) == np.count_nonzero(design.labels != UNLABELLED)
        and (distinct(codes(kind, score), block) == 1).all()
    ):
        return design
    movers: list[Mover] = [[] for _ in first]
    for row, mover, label in zip(rows.tolist(), units.mover, labels, strict=True):
        movers[mover].append(Item(row, trial[row], individual[row], label))
    blocks: list[Block] = []
    whole = defaultdict(list)
    order = np.lexsort([stream(seed, "ties").random(len(first)), score, kind, block])
    for own in np.split(order, np.flatnonzero(np.diff(block[order])) + 1):
        alike = _alike(own, kind, score)
        if len(alike) < len(own):
            blocks += [[movers[k] for k in run] for run in alike]
        else:
            make_up = tuple((kind[k], len(movers[k])) for k in own)
            whole[make_up].append((np.ptp(score[own]), [item for k in own for item in movers[k]]))
    for groups in whole.values():
        groups.sort(key=lambda group: group[0])
        runs = _runs(np.array([spread for spread, _ in groups]), BLOCKS_MATCHED)
        blocks += [[groups[k][1] for k in run] for run in runs]
    return replace(with_blocks(design, blocks), scheme=scheme)


def _alike(own: np.ndarray, kind: np.ndarray, score: np.ndarray) -> list[np.ndarray]:
    """Split a block's movers, which are in order of kind and score, into those that may swap."""
    size = MOVERS_MATCHED if len(own) >= FEWEST_TO_MATCH else 1
    parts = np.split(own, np.flatnonzero(np.diff(kind[own])) + 1)
    return [part[run] for part in parts for run in _runs(score[part], size)]


def _runs(scores: np.ndarray, size: int) -> list[np.ndarray]:
    """Cut sorted scores into runs of at least `size`, unless they are all the same."""
    places = np.arange(len(scores))
    return np.array_split(places, max(len(scores) // size, 1)) if np.ptp(scores) else [places]
