"""One animal's gains: how much of the shared rule it shows towards each of the others."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from wholeads.tracks.data import Arena
from wholeads.tracks.rules.controls import View, taken
from wholeads.tracks.rules.products import Model, called_for, earlier, step_weights
from wholeads.tracks.rules.steps import Steps

BLOCKS, LEAST_STEPS = 30, 40
# Steps needed for each column: of the animal's own, of a neighbour's gain, of a departure.
STEPS_PER_OWN, STEPS_PER_GAIN, STEPS_PER_DEPARTURE = 10, 4, 15
# At most this many neighbours get a gain, and this many of the clearest get departures.
MOST_GAINS, MOST_DETAILED = 100, 6
# A neighbour gets one departure for this much of chi-square. Above the last, it is clearly heeded.
EVIDENCE_PER_DEPARTURE, CLEAR = 2, 16
RIDGE = 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class Gains:
    """One animal's gains in one response. Row 0 is from all steps, and each other lacks a block.

    `pairs` has a column for each of the `others`, and `older` the same on the calls of a step
    before. `information` says how well each call differs from all else, and `inflation` how much
    refitting all else swells the jackknife's variance. `functions` has the gains on the rule's two.
    """

    others: np.ndarray
    pairs: np.ndarray
    older: np.ndarray
    information: np.ndarray
    inflation: np.ndarray
    functions: np.ndarray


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
        root = step_weights(steps, model, focal, response)
        if np.count_nonzero(root) >= LEAST_STEPS and (calls @ root).any():
            gains[response] = _fit(view, response, root, calls, functions)
    return gains


def _fit(
    view: View, response: str, root: np.ndarray, calls: np.ndarray, functions: np.ndarray
) -> Gains:
    count = int(np.count_nonzero(root))
    answer = getattr(view.steps, response)[:, view.focal]
    own = taken(view.own(response), count / STEPS_PER_OWN)
    others = _most_called_for(calls, root, min(count // STEPS_PER_GAIN, MOST_GAINS))
    rest = functions.sum(axis=0) - calls[others].sum(axis=0)
    own_and_rest = [*own, rest] if calls.any(axis=1).sum() > len(others) else own
    # Departures of the only neighbour could explain nothing away.
    departures: dict[int, list[np.ndarray]] = {}
    if len(others) > 1:
        plain = _products([*own_and_rest, *calls[others], answer], root, 1)
        evidence = _evidence(plain[0], count)[-len(others) :]
        clearest = np.argsort(-evidence, kind="stable")[:MOST_DETAILED]
        wanted = evidence[clearest] / EVIDENCE_PER_DEPARTURE
        wanted *= min(1, count / STEPS_PER_DEPARTURE / max(wanted.sum(), 1))
        for k, most in zip(clearest, wanted.astype(int), strict=True):
            departures[k] = taken(view.neighbour(response, others[k], calls[others[k]]), most)
        root = _while_seen(view.steps, root, others[clearest[evidence[clearest] > CLEAR]])
    extra = [column for columns in departures.values() for column in columns]
    fits = [[*calls[others], *extra], [earlier(calls[other], 1) for other in others], [*functions]]
    sums = _products([*own_and_rest, *chain(*fits), answer], root, BLOCKS)
    total = sums.sum(axis=0, keepdims=True)
    left = _without(len(own_and_rest), np.concatenate([total, total - sums]))
    columns = np.split(np.arange(left.shape[1] - 1), np.cumsum([len(fit) for fit in fits[:-1]]))
    full, older, both = (left[:, *np.ix_([*at, -1], [*at, -1])] for at in columns)
    sizes = {k: len(each) for k, each in departures.items()}
    pairs, information = _each_given_the_rest(full, len(others), sizes)
    # Without the other columns, the shares of information that the blocks hold would add up to 1.
    inflation = np.maximum((1 - information[1:] / information[0]).sum(axis=0), 1)
    return Gains(others, pairs, _slopes(older)[0], information[0], inflation, _slopes(both)[0])


def _most_called_for(calls: np.ndarray, root: np.ndarray, most: int) -> np.ndarray:
    """Choose neighbours by how much the rule asks of the animal, and not by how it answers."""
    asked = np.einsum("at,at,t->a", calls, calls, root)
    return np.sort(np.argsort(-asked, kind="stable")[: min(most, np.count_nonzero(asked))])


def _while_seen(steps: Steps, root: np.ndarray, leaders: np.ndarray) -> np.ndarray:
    """Leave out the steps in which a leader was lost, as its companions would stand in for it.

    Half of the steps are kept in any case.
    """
    half = max(np.count_nonzero(root) / 2, LEAST_STEPS)
    for leader in leaders:
        seen = root * ~np.isnan(steps.speed[:, leader] + steps.perceived.speed[:, leader])
        root = seen if np.count_nonzero(seen) >= half else root
    return root


def _products(columns: list[np.ndarray], root: np.ndarray, blocks: int) -> np.ndarray:
    """Return the weighted sums of products in consecutive blocks of equally many steps."""
    sums = np.empty((blocks, len(columns), len(columns)))
    table = np.array(columns)
    table[-1, root == 0] = 0
    table *= root
    used = np.flatnonzero(root)
    bounds = np.append(used[np.arange(blocks) * len(used) // blocks], len(root))
    for block in range(blocks):
        part = table[:, bounds[block] : bounds[block + 1]]
        np.matmul(part, part.T, out=sums[block])
    return sums


def _steadied(sums: np.ndarray) -> np.ndarray:
    """Add a ridge that is too small to matter, unless columns are empty or repeat each other."""
    size = np.einsum("...ii->...i", sums).reshape(-1, sums.shape[-1])[0]
    return sums + np.diag(np.where(size > 0, RIDGE * size, 1))


def _without(own: int, sums: np.ndarray) -> np.ndarray:
    """Return the products of what the first `own` columns leave of the others."""
    sums = _steadied(sums)
    crossed = sums[:, :own, own:]
    return sums[:, own:, own:] - crossed.mT @ np.linalg.solve(sums[:, :own, :own], crossed)


def _slopes(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the slopes of the last column on the others, and the inverse of their products."""
    inverse = np.linalg.inv(sums[..., :-1, :-1])
    return (inverse @ sums[..., :-1, -1:])[..., 0], inverse


def _evidence(sums: np.ndarray, count: int) -> np.ndarray:
    """Return each column's chi-square, as if steps were independent."""
    sums = _steadied(sums)
    slopes, inverse = _slopes(sums)
    return slopes**2 / inverse.diagonal() * count / (sums[-1, -1] - slopes @ sums[:-1, -1])


def _each_given_the_rest(
    sums: np.ndarray, gains: int, departures: dict[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each gain from a fit with all the columns but its own neighbour's departures."""
    slopes, inverse = _slopes(sums)
    information, start = 1 / np.einsum("bii->bi", inverse)[:, :gains], gains
    for k, size in departures.items():
        at = np.array([k, *range(start, start + size)])
        told = np.linalg.inv(inverse[:, at[:, None], at])[:, 0]
        slopes[:, k] = (told * slopes[:, at]).sum(axis=1) / told[:, 0]
        information[:, k] = told[:, 0]
        start += size
    return slopes[:, :gains], information
