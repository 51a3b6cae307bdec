"""Periods side by side: the amount of following in each, and the tests of what changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from wholeads.detections import tables
from wholeads.detections.changes.amount import Amount, amount_of
from wholeads.detections.changes.difference import change_in_sum
from wholeads.detections.changes.pair_changes import pair_changes
from wholeads.detections.changes.periods import Period, shared_order
from wholeads.detections.following.directions import Directions, directions_of
from wholeads.detections.following.links import Z95, pair_links
from wholeads.detections.following.measures import MEASURES, animal_measures, measure_weights
from wholeads.detections.traits.animal_traits import effects_of_traits
from wholeads.effects.predictors import MOST_PAIRED, Contrast
from wholeads.effects.slope import Slope
from wholeads.units import DAY

UNIT = "blocks of time"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Each period with its directions, `links` and `measures`, and the `changes` of pairs.

    Animals are codes. `effects` are the rows with the predictor `period`.
    """

    periods: list[Period]
    directions: list[Directions]
    amount: Amount
    links: list[pd.DataFrame]
    measures: list[pd.DataFrame]
    changes: pd.DataFrame
    effects: list[dict]

    def summary(self) -> pd.DataFrame:
        """Return a row for each period."""
        rows = []
        for period, directions, links in zip(
            self.periods, self.directions, self.links, strict=True
        ):
            (starts, ends), arrivals = period.spans, period.model.arrivals
            level = self.amount.level(period, directions)
            rows.append(
                {
                    "period": period.name,
                    "start": starts[0],
                    "end": ends[-1],
                    "days": (ends - starts).sum() / DAY,
                    "animals": np.count_nonzero(arrivals),
                    "arrivals": arrivals.sum().round(3),
                    "pairs": len(links),
                    "links": links["significant"].sum(),
                    "following": level.estimate if len(links) else np.nan,
                    "following_low": level.low,
                    "following_high": level.high,
                }
            )
        return pd.DataFrame(rows)

    def trait_changes(
        self, traits: pd.DataFrame, given: dict[str, list], **options: Any
    ) -> Iterator[dict]:
        """Test whether each trait's effect changed: over the animals, and over blocks of time."""
        for both in _compared(len(self.periods)):
            periods, directions = (
                [self.periods[k] for k in both],
                [self.directions[k] for k in both],
            )
            earlier, later = (self.measures[k] for k in both)
            errors = [f"{name}_error" for name in MEASURES]
            changes = (later - earlier)[list(MEASURES)].join(
                np.hypot(later[errors], earlier[errors])
            )
            changes["arrivals"] = 1 / (1 / later["arrivals"] + 1 / earlier["arrivals"])
            weights = list(map(measure_weights, (p.model for p in periods), directions))
            over_time = partial(_trait_change, periods, directions, weights)
            names = {"period": periods[1].name, "period_versus": periods[0].name}
            for row in effects_of_traits(
                traits, given, changes, over_time, rivals=False, **options
            ):
                yield row | {"predictor": f"{row['predictor']}:period", **names}


def _trait_change(
    periods: list[Period],
    directions: list[Directions],
    weights: list[dict],
    row: dict,
    leverage: np.ndarray,
) -> Slope:
    return change_in_sum(periods, directions, [leverage @ own[row["outcome"]] for own in weights])


def compare_periods(periods: list[Period], alpha: float) -> Comparison:
    """Test the pairs' changes, then measure all periods on the same pairs and windows."""
    (order, weights), compared = shared_order(periods), _compared(len(periods))
    shared = directions_of(order, [period.model for period in periods], alpha)
    amount = amount_of(periods, order, weights, shared)
    by_pair = [pair_changes([periods[k] for k in both], shared) for both in compared]
    changes = tables.adjusted(pd.concat([each.table() for each in by_pair]), alpha)
    directions = [_own_directions(period, shared, changes) for period in periods]
    effects = []
    for both, pairs in zip(compared, by_pair, strict=True):
        two, sides = [periods[k] for k in both], [directions[k] for k in both]
        n = sum(len(period.parts.order) for period in two)
        contrast = Contrast("period", np.empty(0), two[1].name, two[0].name)
        effects += [
            contrast.row("following", amount.change(two, sides), [], UNIT, n),
            contrast.row("partners", pairs.partners(alpha), [], UNIT, n) | {"higher": None},
        ]
    return Comparison(
        periods,
        directions,
        amount,
        [tables.adjusted(pair_links(period.model), alpha) for period in periods],
        list(map(animal_measures, (period.model for period in periods), directions)),
        changes,
        effects,
    )


def _compared(periods: int) -> Sequence[tuple[int, int]]:
    """A few periods are compared two by two. Of more, each is compared with the one before."""
    every = range(periods)
    return list(combinations(every, 2) if periods <= MOST_PAIRED else pairwise(every))


def _own_directions(period: Period, shared: Directions, changes: pd.DataFrame) -> Directions:
    """Add the pairs that changed, each turned the way that it clearly points in this period."""
    changed = changes[changes["significant"]].sort_values("p", kind="stable")
    changed = changed[~changed.index.duplicated()]
    rows, (side, window, linked) = changed.index, (each.copy() for each in shared)
    window[rows] = np.searchsorted(period.model.routines.scales.windows, changed["window"])
    score = period.model.order.score[rows, window[rows]]
    usual = np.sign(changed["follower"] - changed["leader"])
    side[rows], linked[rows] = np.where(np.abs(score) > Z95, np.sign(score), usual), True
    return Directions(side, window, linked)
