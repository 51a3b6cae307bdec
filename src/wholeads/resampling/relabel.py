"""Which labels may change places when categories do not matter, and drawing such relabellings."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from wholeads.resampling.seeds import stream

UNLABELLED = -1


class Item(NamedTuple):
    """One animal in one trial, and the number of its category."""

    row: int
    trial: Hashable
    individual: Hashable
    label: int


# A mover is a list of items that are relabelled together. Movers swap labels within their block.
Mover = list[Item]
Block = list[Mover]


@dataclass(frozen=True)
class _Shuffle:
    """A block. Mover m carries the labels `kinds[observed[m]]`, and `items` read them off."""

    kinds: np.ndarray
    observed: np.ndarray
    items: np.ndarray
    mover: np.ndarray
    place: np.ndarray

    @cached_property
    def ways(self) -> int:
        repeats = map(math.factorial, np.bincount(self.observed))
        return math.factorial(len(self.observed)) // math.prod(repeats)

    def nth(self, rank: np.ndarray) -> np.ndarray:
        """Return the arrangements at these ranks in dictionary order."""
        rows, movers = np.arange(len(rank)), len(self.observed)
        left = np.tile(np.bincount(self.observed), (len(rank), 1))
        ways, chosen = np.full(len(rank), self.ways), np.empty((len(rank), movers), int)
        for mover in range(movers):
            starting = ways[:, None] * left // (movers - mover)
            ends = starting.cumsum(axis=1)
            kind = chosen[:, mover] = (ends <= rank[:, None]).sum(axis=1)
            ways = starting[rows, kind]
            rank = rank - (ends[rows, kind] - ways)
            left[rows, kind] -= 1
        return chosen

    def allows(self, labels: np.ndarray) -> bool:
        """Say whether shuffling can give this block's items these labels."""
        carried = np.empty((len(self.observed), self.kinds.shape[1]), int)
        carried[self.mover, self.place] = labels[self.items]
        return Counter(map(tuple, carried)) == Counter(map(tuple, self.kinds[self.observed]))


@dataclass(frozen=True)
class Design:
    """The observed `labels` and all the relabellings that are as likely under no difference.

    `scheme` says in words what moves. `unit` numbers the sets of trials that share no animal.
    """

    labels: np.ndarray
    unit: np.ndarray
    scheme: tuple[str, ...]
    shuffles: tuple[_Shuffle, ...]

    @cached_property
    def arrangements(self) -> int:
        """How many different labellings there are, the observed one included."""
        return math.prod(shuffle.ways for shuffle in self.shuffles)

    @property
    def smallest_p(self) -> float:
        """The least exact p. Labellings that only exchange the categories' names always tie."""
        ties = math.prod(
            1 + sum(self._can_exchange(first, second) for first in range(second))
            for second in range(self.labels.max(initial=0) + 1)
        )
        return ties / self.arrangements

    def draws(self, resamples: int) -> tuple[int, bool]:
        """Return the number of labellings to try, and whether they are all that there are."""
        return min(self.arrangements, resamples), self.arrangements <= resamples

    def batch(self, seed: int, exact: bool, batch: range) -> np.ndarray:
        """Return one batch of those labellings."""
        return self.enumerate(batch) if exact else self.draw(seed, batch)

    def draw(self, seed: int, batch: range, *key: int | str) -> np.ndarray:
        """Return random labellings as (labelling, item)."""
        rng = stream(seed, "relabel", *key, batch.start)
        return self.read(
            (rng.permuted(np.tile(s.observed, (len(batch), 1)), axis=1) for s in self.shuffles),
            len(batch),
        )

    def enumerate(self, batch: range) -> np.ndarray:
        """Return this part of the list of all labellings. Any part is a fair sample of them."""
        stride = int(0.618 * self.arrangements) + 1
        while math.gcd(stride, self.arrangements) > 1:
            stride += 1
        rank = np.array(batch) * stride % self.arrangements
        chosen = []
        for shuffle in self.shuffles:
            rank, own = np.divmod(rank, shuffle.ways)
            chosen.append(shuffle.nth(own))
        return self.read(chosen, len(batch))

    def read(self, chosen: Iterable[np.ndarray], size: int) -> np.ndarray:
        """Return the labellings in which each shuffle's movers carry the `chosen` kinds."""
        labels = np.tile(self.labels, (size, 1))
        for shuffle, kinds in zip(self.shuffles, chosen, strict=True):
            labels[:, shuffle.items] = shuffle.kinds[kinds[:, shuffle.mover], shuffle.place]
        return labels

    def _can_exchange(self, first: int, second: int) -> bool:
        swapped = self.labels.copy()
        swapped[self.labels == first], swapped[self.labels == second] = second, first
        moving = np.zeros(len(swapped), bool)
        for shuffle in self.shuffles:
            moving[shuffle.items] = True
        fixed = (swapped != self.labels) & ~moving
        return not fixed.any() and all(shuffle.allows(swapped) for shuffle in self.shuffles)


def design(items: Sequence[Item]) -> Design:
    """Work out what may be relabelled.

    Animals are relabelled within their trial when the label varies there, and whole trials when it
    does not. Trials that share animals move together. The order of `items`, and none of their
    names, decides what a seed draws.
    """
    labels, unit = np.full(len(items), UNLABELLED), np.zeros(len(items), int)
    blocks: list[Block] = []
    uniform: Block = []
    scheme = []
    for number, linked in enumerate(_linked(items)):
        unit[[item.row for item in linked]] = number
        linked = [item for item in linked if item.label != UNLABELLED]
        labels[[item.row for item in linked]] = [item.label for item in linked]
        if _varies(linked):
            words, found = _within(linked)
            scheme += [words] if found else []
            blocks += found
        elif linked:
            uniform.append(linked)
    if _varies(item for mover in uniform for item in mover):
        shared = any(len({item.trial for item in mover}) > 1 for mover in uniform)
        scheme.append("whole sets of trials that share animals" if shared else "whole trials")
        blocks.append(uniform)
    return Design(labels, unit, tuple(dict.fromkeys(scheme)), tuple(map(_shuffle, blocks)))


def within_blocks(labels: np.ndarray, block: np.ndarray) -> Design:
    """Return the design in which labels change places freely among the items of a block."""
    order = np.argsort(block, kind="stable")
    shuffles = []
    for items in np.split(order, np.flatnonzero(np.diff(block[order])) + 1):
        observed, kinds = pd.factorize(labels[items])
        movers = np.arange(len(items))
        shuffles.append(_Shuffle(kinds[:, None], observed, items, movers, 0 * movers))
    return Design(labels, block, (), tuple(shuffles))


def linked_sets(trial: np.ndarray, individual: np.ndarray) -> np.ndarray:
    """Number each row's set of trials that are joined by shared individuals. Both are codes."""
    trials = trial.max(initial=-1) + 1
    size = trials + individual.max(initial=-1) + 1
    members = sparse.coo_array((np.ones(len(trial)), (trial, trials + individual)), (size, size))
    return connected_components(members, directed=False)[1][trial]


def _grouped(items: Iterable, key: Callable) -> list[list]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _varies(items: Iterable[Item]) -> bool:
    return len({item.label for item in items}) > 1


def _linked(items: Sequence[Item]) -> list[list[Item]]:
    """Group the items into sets of trials that are joined by shared individuals."""
    trial, individual = (
        pd.factorize(pd.Series([getattr(item, key) for item in items], dtype=object))[0]
        for key in ("trial", "individual")
    )
    return _grouped(items, dict(zip(items, linked_sets(trial, individual), strict=True)).get)


def _within(linked: list[Item]) -> tuple[str, list[Block]]:
    """Return the blocks of one set of linked trials in which the label varies."""
    trials = _grouped(linked, lambda item: item.trial)
    individuals = _grouped((item for trial in trials for item in trial), lambda i: i.individual)
    companions = _grouped(individuals, lambda mover: tuple(item.trial for item in mover))
    blocks = [b for b in companions if len({tuple(i.label for i in mover) for mover in b}) > 1]
    if len(trials) == 1:
        return "animals within their trial", blocks
    if blocks:
        return "animals within their group, each in all its trials at once", blocks
    if not any(map(_varies, individuals)):
        return "individuals, each in all its trials at once", [individuals]
    categories = _grouped(linked, lambda item: item.label)
    # Exchanging categories of unequal size would make the null less noisy than the data.
    if len({len(mover) for mover in categories}) == 1:
        return "categories within each set of trials that share animals", [categories]
    return "trials among those of the same animals", [trials] if len(companions) == 1 else []


def _shuffle(block: Block) -> _Shuffle:
    one_label = not any(map(_varies, block))
    carried = [tuple(item.label for item in (mover[:1] if one_label else mover)) for mover in block]
    kinds = {labels: kind for kind, labels in enumerate(dict.fromkeys(carried))}
    items, mover, place = np.array(
        [
            (item.row, number, 0 if one_label else place)
            for number, members in enumerate(block)
            for place, item in enumerate(members)
        ]
    ).T
    observed = np.array([kinds[labels] for labels in carried])
    return _Shuffle(np.array(list(kinds)), observed, items, mover, place)
