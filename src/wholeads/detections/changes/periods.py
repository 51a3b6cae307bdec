"""The model fitted to each period by itself, and the directions that the periods share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from wholeads.detections.following.links import pair_efforts
from wholeads.detections.following.model import Model
from wholeads.detections.following.routine import Routines, routines_of
from wholeads.detections.following.scales import block_lengths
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
        visits, scales = whole.visits.during(spans), whole.scales
        blocks = block_lengths(visits.arrivals.time, scales.windows, scales.cut)
        routines = routines_of(visits, replace(scales, blocks=blocks))
        encounters, parts = tally_in_parts(routines, whole, executor, f"Testing {name}")
        yield Period(str(name), spans, Model(routines, encounters), parts)


def shared_order(periods: Sequence[Period]) -> Order:
    """Add up the periods' order, each weighted by its precision.

    That mean is uncorrelated with any difference between periods. A pair chosen by it, even by luck,
    shows no false change when one period has most of the data.
    """
    models = [period.model for period in periods]
    tested = np.array([model.tested for model in models])[..., None]
    excess, chance, doubt, encounters = (
        tested * np.array([getattr(model.order, name) for model in models])
        for name in ("excess", "chance", "doubt", "encounters")
    )
    plain = Order(*(each.sum(axis=0) for each in (excess, chance, doubt, encounters)))
    at_best = np.s_[:, np.arange(len(plain.excess)), plain.window]
    effort = np.sqrt([period.efforts.prod(axis=0) for period in periods])
    alike = ratio(excess[at_best].sum(axis=0), effort.sum(axis=0)) * effort
    variance = (chance[at_best] - np.abs(excess[at_best])).clip(0) + np.abs(alike) + 1
    weights = effort / variance
    # Scaled so that the weighted excess is still a count of encounters.
    weights *= ratio(effort.sum(axis=0), (weights * effort).sum(axis=0))
    weights = weights[..., None]
    return Order(
        (weights * excess).sum(axis=0),
        (weights**2 * chance).sum(axis=0),
        (weights * np.sqrt(doubt)).sum(axis=0) ** 2,
        plain.encounters,
    )
