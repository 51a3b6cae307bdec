"""Who tends to come first or last, pooled over its partners."""

import numpy as np
import pandas as pd

from wholeads.detections.following.model import FEWEST_BLOCKS, Model, pair_ends
from wholeads.detections.following.scores import excess_order, pooled
from wholeads.detections.following.tally_kernels import (
    AFTER,
    BEFORE,
    EXPECTED_AFTER,
    EXPECTED_BEFORE,
    ORDER_SQUARES,
)


def animal_order(model: Model) -> pd.DataFrame:
    """Test each animal as the first of a pair whose second is all the others. Animals are codes."""
    encounters, windows = model.encounters, model.routines.scales.windows
    animals = len(encounters.animal_squares)
    members = pair_ends(encounters.pairs, animals, 1, -1)
    sums, artefacts = pooled(encounters.sums, model.artefacts, members)
    # Partners that arrive together are not independent, so the animal has blocks of its own.
    sums[:, ORDER_SQUARES] = encounters.animal_squares
    order, rows = excess_order(sums, artefacts), np.arange(animals)
    counts = sums[rows, :, order.window].round(3)
    table = pd.DataFrame(
        {
            "animal": rows,
            "tends_to_come": np.where(order.first_leads, "first", "last"),
            "window": np.array(windows)[order.window],
            "first": counts[:, AFTER],
            "last": counts[:, BEFORE],
            "expected_first": counts[:, EXPECTED_AFTER],
            "expected_last": counts[:, EXPECTED_BEFORE],
            "p": order.p,
        }
    )
    return table[order.encounters[:, -1] >= FEWEST_BLOCKS]
