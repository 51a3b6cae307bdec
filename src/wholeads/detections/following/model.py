"""The fitted model of arrivals, from which every question about following is answered."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wholeads.detections.following.artefacts import Artefacts, pair_artefacts
from wholeads.detections.following.routine import Routines
from wholeads.detections.following.scores import Order, excess_order
from wholeads.detections.following.tally import Encounters
from wholeads.detections.following.tally_kernels import BLOCKS_SHARED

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

    @property
    def tested(self) -> np.ndarray:
        """Whether each pair could have met in enough blocks."""
        return self.encounters.blocks[:, BLOCKS_SHARED] >= FEWEST_BLOCKS

    def __getitem__(self, place: int):  # type: ignore[no-untyped-def]
        return (self.routines, self.encounters)[place]

    def keep(self, chosen: np.ndarray) -> "Model":
        """Return the chosen pairs."""
        return Model(self.routines, self.encounters.keep(chosen))
