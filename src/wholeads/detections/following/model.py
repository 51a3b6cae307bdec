"""The fitted model of arrivals, from which every question about following is answered."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from wholeads.detections.following.artefacts import Artefacts, pair_artefacts
from wholeads.detections.following.routine import Routines
from wholeads.detections.following.scores import Order, excess_order, ratio
from wholeads.detections.following.tally import Encounters
from wholeads.detections.following.tally_kernels import BLOCKS_SHARED, ORDER_SQUARES

# With fewer blocks, no order could reach p = 0.05 by a sign test.
FEWEST_BLOCKS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The routines, and the encounters set against them. Rows are the pairs of `encounters`."""

    routines: Routines
    encounters: Encounters

    @cached_property
    def artefacts(self) -> Artefacts:
        """The order that the recording makes when nobody leads."""
        return pair_artefacts(self.routines, self.encounters)

    @cached_property
    def order(self) -> Order:
        """The order that is left."""
        return excess_order(self.encounters.sums, self.artefacts)

    @cached_property
    def arrivals(self) -> np.ndarray:
        """Each animal's arrivals. One that neighbouring stations both heard counts once."""
        visits = self.routines.visits
        animal, animals = visits.arrivals.animal, len(visits.arrivals.animals)
        return np.bincount(animal, visits.records["share"], animals).astype(float)

    @cached_property
    def dependence(self) -> np.ndarray:
        """How many times more an animal's order varies than its pairs' do, as (animal, window)."""
        pairs, squares = self.encounters.pairs, self.encounters.animal_squares
        apart = pair_ends(pairs, len(squares), 1, 1) @ self.encounters.sums[:, ORDER_SQUARES]
        return ratio(squares, apart).clip(1)

    @property
    def tested(self) -> np.ndarray:
        """Whether each pair could have met in enough blocks."""
        return self.encounters.blocks[:, BLOCKS_SHARED] >= FEWEST_BLOCKS

    def keep(self, chosen: np.ndarray) -> "Model":
        """Return the chosen pairs."""
        return Model(self.routines, self.encounters.keep(chosen))


def pair_ends(
    pairs: np.ndarray, animals: int, first: ArrayLike, second: ArrayLike
) -> sparse.csr_array:
    """Return (animal, pair) weights, for each pair's `first` animal and for its `second`."""
    weights = np.empty(pairs.shape)
    weights[:, 0], weights[:, 1] = first, second
    places = pairs.ravel(), np.arange(len(pairs)).repeat(2)
    return sparse.csr_array((weights.ravel(), places), (animals, len(pairs)))
