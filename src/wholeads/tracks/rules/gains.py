"""One animal's gains: how much of the shared rule it shows towards each of the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wholeads.tracks.data import Arena
from wholeads.tracks.rules.controls import View, taken
from wholeads.tracks.rules.products import Model, called_for
from wholeads.tracks.rules.responses import LAGS, steadied, step_weights, tamed
from wholeads.tracks.rules.steps import Steps

BLOCKS, LEAST_STEPS = 30, 40
# Steps needed for each column: of the animal's own, of a neighbour's gain, of a departure.
STEPS_PER_OWN, STEPS_PER_GAIN, STEPS_PER_DEPARTURE = 10, 4, 15
# At most this many neighbours get a gain, and this many of the clearest get departures.
MOST_GAINS, MOST_DETAILED = 100, 6
# A neighbour gets one departure for this much of chi-square. Above the last, it is a likely leader.
EVIDENCE_PER_DEPARTURE, LIKELY = 2, 4


@dataclass(frozen=True, eq=False, repr=False)
class Gains:
    """One animal's gains in one response. Row 0 is from all steps, and each other lacks a block.

    `pairs` has a column for each of the `others`, and `older` the same on the calls of a step
    before. `information` says how well each call differs from all else, and `inflation` how much
    refitting all else swells the jackknife's variance. `functions` has the gains on the rule's two.
    `prompt` is the share of a lasting response that the animal shows within a step.
    """

    others: np.ndarray
    pairs: np.ndarray
    older: np.ndarray
    information: np.ndarray
    inflation: np.ndarray
    functions: np.ndarray
    prompt: np.ndarray


def animal_gains(
    steps: Steps,
    arena: Arena | None,
    model: Model,
    rules: dict[str, np.ndarray],
    stretch: np.ndarray,
    focal: int,
) -> dict[str, Gains]:
    """Fit each response that has enough steps. `called_for` explains `rules` and `stretch`."""
    view, gains = View(steps, arena, model, focal), {}
    for response, (calls, functions) in called_for(steps, model, focal, rules, stretch).items():
        root = step_weights(steps, model.speed, focal, response)
        if np.count_nonzero(root) >= LEAST_STEPS and (calls @ root).any():
            gains[response] = _fit(view, response, root, calls, functions)
    return gains


def asked_for(
    steps: Steps, model: Model, rules: dict[str, np.ndarray], stretch: np.ndarray, focal: int
) -> dict[str, np.ndarray]:
    """Return the weighted mean square of the rule's calls towards each animal, by response."""
    calls = called_for(steps, model, focal, rules, stretch)
    return {
        response: own**2 @ step_weights(steps, model.speed, focal, response) ** 2 / len(stretch)
        for response, (own, _) in calls.items()
    }


def _fit(
    view: View, response: str, root: np.ndarray, calls: np.ndarray, functions: np.ndarray
) -> Gains:
    count = int(np.count_nonzero(root))
    answer = tamed(view.steps, view.focal, response, root)[None]
    others = _most_called_for(calls, root, min(count // STEPS_PER_GAIN, MOST_GAINS))
    delayed = np.zeros((len(others), 1 + len(root)))
    for row, other in zip(delayed, others, strict=True):
        row[1:] = calls[other]
    tested, older = delayed[:, 1:], delayed[:, :-1]
    rest = [functions.sum(axis=0) - tested.sum(axis=0)] * int(calls.any(axis=1).sum() > len(others))
    plainest = next(groups := view.own(response))
    unseen = np.isnan(view.steps.speed[:, others] + view.steps.perceived.speed[:, others])
    rest += _for_the_lost(unseen, root, tested)
    own = np.array([*plainest, *taken(groups, count / STEPS_PER_OWN - len(plainest)), *rest])
    # Departures of the only neighbour could explain nothing away.
    departures: dict[int, list[np.ndarray]] = {}
    if len(others) > 1:
        plain = sum(part @ part.T for part in _blocks([own, tested, answer], root))
        evidence = _evidence(np.asarray(plain), count)[-len(others) :]
        clearest = np.argsort(-evidence, kind="stable")[:MOST_DETAILED]
        wanted = evidence[clearest] / EVIDENCE_PER_DEPARTURE
        wanted *= min(1, count / STEPS_PER_DEPARTURE / max(wanted.sum(), 1))
        for k, most in zip(clearest, wanted.astype(int), strict=True):
            departures[k] = taken(view.neighbour(response, others[k], tested[k]), most)
        root = _while_seen(root, unseen[:, clearest[evidence[clearest] > LIKELY]])
    extra = np.reshape([x for columns in departures.values() for x in columns], (-1, len(root)))
    sums = _jackknife_products([own, tested, extra, older, functions, answer], root)
    bounds = np.cumsum([len(own), len(tested) + len(extra), len(older), len(functions)])
    full, before, both = _without_own(sums, [slice(*ends) for ends in pairwise(bounds)])
    sizes = {k: len(each) for k, each in departures.items()}
    pairs, information = _each_given_the_rest(*full, len(others), sizes)
    # Without the other columns, the shares of information that the blocks hold would add up to 1.
    inflation = np.maximum((1 - information[1:] / information[0]).sum(axis=0), 1)
    prompt = _promptness(sums, len(plainest))
    late, parts = (np.linalg.solve(*each)[..., 0] for each in (before, both))
    return Gains(others, pairs, late, information[0], inflation, parts, prompt)


def _most_called_for(calls: np.ndarray, root: np.ndarray, most: int) -> np.ndarray:
    """Choose neighbours by how much the rule asks of the animal, and not by how it answers."""
    asked = np.einsum("at,at,t->a", calls, calls, root)
    return np.sort(np.argsort(-asked, kind="stable")[: min(most, np.count_nonzero(asked))])


def _for_the_lost(unseen: np.ndarray, root: np.ndarray, calls: np.ndarray) -> list[np.ndarray]:
    """Return a column, if any, that gives each lost neighbour the mean call of those still seen.

    They would get the credit otherwise. As many as are lost in three steps of four are not counted.
    """
    lost = unseen.sum(axis=1)
    more = lost - np.quantile(lost[root > 0], 0.25, method="lower")
    column = more * calls.sum(axis=0) / np.maximum(len(calls) - lost, 1)
    return [column] * bool((column * root).any())


def _while_seen(root: np.ndarray, leaders_unseen: np.ndarray) -> np.ndarray:
    """Leave out the steps in which a leader was lost, as its companions would stand in for it.

    Half of the steps are kept in any case.
    """
    half = max(np.count_nonzero(root) / 2, LEAST_STEPS)
    for lost in leaders_unseen.T:
        seen = root * ~lost
        root = seen if np.count_nonzero(seen) >= half else root
    return root


def _blocks(tables: list[np.ndarray], root: np.ndarray) -> Iterator[np.ndarray]:
    """Yield tables of (column, step) as one, weighted, in blocks of equally many steps."""
    used, rows = np.flatnonzero(root), np.cumsum([0, *map(len, tables)]).tolist()
    for start, stop in pairwise([*used[np.arange(BLOCKS) * len(used) // BLOCKS], len(root)]):
        block = np.empty((rows[-1], stop - start))
        for table, (first, last) in zip(tables, pairwise(rows), strict=True):
            np.multiply(table[:, start:stop], root[start:stop], out=block[first:last])
        yield block


def _jackknife_products(tables: list[np.ndarray], root: np.ndarray) -> np.ndarray:
    """Return the sums of products over all steps, and then without each block."""
    columns = sum(map(len, tables))
    sums = np.empty((BLOCKS + 1, columns, columns))
    for out, block in zip(sums[1:], _blocks(tables, root), strict=True):
        np.matmul(block, block.T, out=out)
    sums[0] = steadied(sums[1:].sum(axis=0))
    np.subtract(sums[0].copy(), sums[1:], out=sums[1:])
    return sums


def _promptness(sums: np.ndarray, plainest: int) -> np.ndarray:
    """Fit the last column on the plainest own ones and the two functions, and sum the memory."""
    at = np.r_[:plainest, -3, -2]
    slopes = np.linalg.solve(sums[:, at[:, None], at], sums[:, at, -1:])
    return 1 - slopes[:, 1 : 1 + LAGS, 0].sum(axis=1)


def _without_own(sums: np.ndarray, fits: list[slice]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each fit's normal equations for the last column, given the columns before any fit."""
    own = fits[0].start
    slopes = np.linalg.solve(sums[:, :own, :own], sums[:, :own, own:])
    for at in fits:
        crossed = sums[:, at, :own]
        yield (
            sums[:, at, at] - crossed @ slopes[..., at.start - own : at.stop - own],
            sums[:, at, -1:] - crossed @ slopes[..., -1:],
        )


def _evidence(sums: np.ndarray, count: int) -> np.ndarray:
    """Return each column's chi-square, as if steps were independent."""
    sums = steadied(sums)
    inverse = np.linalg.inv(sums[:-1, :-1])
    slopes = inverse @ sums[:-1, -1]
    return slopes**2 / inverse.diagonal() * count / (sums[-1, -1] - slopes @ sums[:-1, -1])


def _each_given_the_rest(
    products: np.ndarray, answers: np.ndarray, gains: int, departures: dict[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each gain from a fit with all the columns but its own neighbour's departures."""
    inverse = np.linalg.inv(products)
    slopes = (inverse @ answers)[..., 0]
    information, start = 1 / np.einsum("bii->bi", inverse)[:, :gains], gains
    for k, size in departures.items():
        at = np.array([k, *range(start, start + size)])
        told = np.linalg.inv(inverse[:, at[:, None], at])[:, 0]
        slopes[:, k] = (told * slopes[:, at]).sum(axis=1) / told[:, 0]
        information[:, k] = told[:, 0]
        start += size
    return slopes[:, :gains], information
