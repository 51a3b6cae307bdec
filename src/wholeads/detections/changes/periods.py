"""The model fitted to each period by itself, and the directions that the periods share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wholeads.detections.following.company import together_counts
from wholeads.detections.following.links import pair_efforts
from wholeads.detections.following.model import Model
from wholeads.detections.following.routine import Routines, routines_of
from wholeads.detections.following.scales import scales_within
from wholeads.detections.following.scores import Order, ratio
from wholeads.detections.following.tally import Parts, tally_in_parts
from wholeads.intervals import Intervals, from_spans
from wholeads.resampling.executor import Executor


@dataclass(frozen=True, eq=False, repr=False)
class Period:
    """A period's times, and its model, which has a row for every pair of the whole study."""

    name: str
    spans: Intervals
    model: Model
    parts: Parts

    @cached_property
    def efforts(self) -> np.ndarray:
        """The arrivals of each animal of a tested pair while the other was around: (2, pair)."""
        return pair_efforts(self.model.routines, self.model.encounters.pairs) * self.model.tested

    @cached_property
    def shares(self) -> np.ndarray:
        """Each part's share of each pair's chances to meet, as (part, pair)."""
        both = np.sqrt(self.parts.arrivals[:, self.model.encounters.pairs].prod(axis=2))
        return ratio(both, both.sum(axis=0))


def fit_periods(whole: Routines, table: pd.DataFrame, executor: Executor) -> Iterator[Period]:
    """Give each period routines and blocks of its own. Visits and windows stay as they are."""
    for name, rows in table.groupby("period", sort=False, observed=True):
        spans = from_spans(rows[["start", "end"]].to_numpy())
        visits = whole.visits.during(spans)
        routines = routines_of(visits, scales_within(whole.scales, visits.arrivals.time))
        encounters, parts = tally_in_parts(routines, whole, executor, f"Testing {name}")
        yield Period(str(name), spans, Model(routines, encounters), parts)


def shared_order(periods: Sequence[Period]) -> tuple[Order, np.ndarray]:
    """Add up the periods' order, and return their weights too, as (period, pair, window).

    Each is weighted by its precision, which leaves the sum uncorrelated with any difference between
    periods. A pair chosen by it, even by luck, then shows no false change.
    """
    models = [period.model for period in periods]
    tested = np.array([model.tested for model in models])[..., None]
    excess, chance, doubt, encounters = (
        tested * np.array([getattr(model.order, name) for model in models])
        for name in ("excess", "chance", "doubt", "encounters")
    )
    effort = np.sqrt([period.efforts.prod(axis=0) for period in periods])[..., None]
    due = tested * np.array([together_counts(model.encounters.sums)[1] + 0.01 for model in models])
    # The variance of following goes with the arrivals, and the rest with the encounters due.
    following = ratio(np.abs(excess.sum(axis=0)), chance.sum(axis=0)).clip(max=1)
    effort, due = (ratio(each, each.sum(axis=0)) for each in (effort, due))
    weights = ratio(effort, following * effort + (1 - following) * due)
    weights = ratio(weights, (weights * effort).sum(axis=0))
    order = Order(
        (weights * excess).sum(axis=0),
        (weights**2 * chance).sum(axis=0),
        (weights * np.sqrt(doubt)).sum(axis=0) ** 2,
        encounters.sum(axis=0),
    )
    return order, weights
