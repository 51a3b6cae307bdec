"""The units of a comparison: what carries a value as a whole, and where it may be moved."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from wholeads.resampling.pvalues import FEWEST_SIGNS
from wholeads.resampling.relabel import linked_sets

ANIMALS, GROUPS, BOTH_WAYS, TRIALS = UNITS = (
    "animals within their group",
    "groups",
    "groups seen both ways",
    "trials of the same animals",
)


@dataclass(frozen=True, eq=False, repr=False)
class Units:
    """Codes for each row. A `mover` carries one value and swaps it within its `block`.

    Rows are compared within their `cell`, and are independent between `cluster`s. `kind` indexes
    `UNITS`.
    """

    mover: np.ndarray
    block: np.ndarray
    cell: np.ndarray
    cluster: np.ndarray
    kind: np.ndarray


def codes(*columns: np.ndarray) -> np.ndarray:
    """Number the distinct rows of these columns, in order of appearance."""
    joined = pd.factorize(columns[0])[0]
    for column in columns[1:]:
        joined = pd.factorize(joined * (len(column) + 1) + pd.factorize(column)[0])[0]
    return joined


def distinct(values: np.ndarray, within: np.ndarray) -> np.ndarray:
    """Return, for each row, the number of different values among the rows with its code."""
    first = np.unique(codes(within, values), return_index=True)[1]
    return np.bincount(within[first])[within]


def indicators(codes: np.ndarray) -> sparse.csr_array:
    """Return a column for each code, with 1 in its rows."""
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def means(values: np.ndarray, within: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the mean of each column for each code."""
    weights = np.ones(len(within)) if weights is None else weights
    sums = indicators(within).T @ (values.T * weights).T
    return (sums.T / np.bincount(within, weights)).T


def units_of(values: np.ndarray, trial: np.ndarray, individual: np.ndarray) -> Units:
    """Choose the units from where the values vary. Trials that share animals are one group.

    Where animals of a trial differ, they are compared within it. Otherwise whole trials are, and
    those of animals that never had another value count as one.
    """
    group, rows = linked_sets(trial, individual), np.arange(len(values))
    mixed = _anywhere(distinct(values, trial) > 1, group)
    loyal = distinct(values, individual) == 1
    fixed = ~_anywhere(~loyal, group)
    batch = linked_sets(trial, codes(np.where(loyal, individual, -1 - rows)))
    both_ways = ~mixed & ~fixed
    enough = len(np.unique(group[both_ways])) >= FEWEST_SIGNS
    kind = np.select([mixed, ~both_ways, both_ways & enough], range(3), 3)
    mover = np.choose(
        kind, [np.where(fixed, individual, -1 - rows), group, codes(group, values), batch]
    )
    block = np.choose(kind, [np.where(fixed, group, -1 - trial), 0, group, group])
    return Units(
        codes(kind, mover),
        codes(kind, block),
        codes(kind, np.where(mixed, trial, block)),
        codes(kind, np.where(mixed, individual, mover)),
        kind,
    )


def _anywhere(holds: np.ndarray, within: np.ndarray) -> np.ndarray:
    return np.bincount(within, holds)[within] > 0
