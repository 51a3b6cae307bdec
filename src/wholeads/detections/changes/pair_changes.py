"""Which pairs changed, and whether who follows whom did beyond a common rise or fall."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
from scipy import sparse

from wholeads.detections.changes.difference import TOO_SHORT, Amounts, amounts
from wholeads.detections.changes.periods import Period
from wholeads.detections.following.directions import Directions
from wholeads.detections.following.links import Z95, holding_window
from wholeads.detections.following.scores import Order, ratio
from wholeads.effects.slope import Slope
from wholeads.resampling.multiple import false_discovery_rate, holm, simes

# The ratios of the later period's following to the earlier's that are tried, as angles.
RATIOS = np.linspace(0, np.pi / 2, 181)


@dataclass(frozen=True, eq=False, repr=False)
class PairChanges:
    """The pairs that two periods both tested. `rows` are their places among all pairs.

    `by_window` holds the strength with which the first animal leads if `side` is 1, or the second
    if it is -1. A link is tested in its own `window`, and any other pair in all.
    """

    periods: Sequence[Period]
    rows: np.ndarray
    side: np.ndarray
    window: np.ndarray
    linked: np.ndarray
    by_window: list[Amounts]

    @property
    def chosen(self) -> Amounts:
        """The strengths in each pair's window."""
        stacks = (
            np.stack([getattr(x, f.name) for x in self.by_window], -1) for f in fields(Amounts)
        )
        return Amounts(*(each[..., np.arange(len(self.rows)), self.window] for each in stacks))

    def p(self, signs: Sequence[float] = (-1, 1)) -> np.ndarray:
        """Return each pair's p-value for this sum of the two periods."""
        p = np.nan_to_num(np.column_stack([each.test(signs)[3] for each in self.by_window]), nan=1)
        return np.where(self.linked, p[np.arange(len(p)), self.window], simes(p))

    def table(self) -> pd.DataFrame:
        """Return a row for each pair, with coded animals, indexed by `rows`."""
        (earlier, later), found = self.periods, self.chosen
        change, low, high, _, _ = found.test()
        ends = earlier.model.encounters.pairs[self.rows].T
        leader, follower = np.where(self.side > 0, ends, ends[::-1])
        return pd.DataFrame(
            {
                "period": later.name,
                "period_versus": earlier.name,
                "leader": leader,
                "follower": follower,
                "window": np.array(earlier.model.routines.scales.windows)[self.window],
                "strength": found.value[1],
                "strength_versus": found.value[0],
                "change": change,
                "low": low,
                "high": high,
                "higher": np.where(change > 0, later.name, earlier.name),
                "reversed": (found.value < -Z95 * np.sqrt(found.variance + found.doubt)).any(
                    axis=0
                ),
                "p": self.p(),
            },
            self.rows,
        )

    def partners(self, alpha: float) -> Slope:
        """Test whether one ratio turns every pair's earlier strength into its later one.

        The estimate counts the pairs that depart from the best ratio. Holm's count is its low end.
        """
        if not len(self.rows):
            return Slope(note=TOO_SHORT)
        found = self.chosen
        variance = found.variance + found.doubt + 1e-300
        tried = np.column_stack([-np.sin(RATIOS), np.cos(RATIOS)])
        misfits = [np.sum((signs @ found.value) ** 2 / (signs**2 @ variance)) for signs in tried]
        signs = tried[np.argmin(misfits)]
        # What activity does to all pairs alike is part of the ratio.
        moved = [
            replace(x, unchanged=x.unchanged * np.abs(signs[::-1, None]) * np.sqrt(2))
            for x in self.by_window
        ]
        p = replace(self, by_window=moved).p(signs)
        adjusted = false_discovery_rate(p)
        changed, surely = (float(np.sum(each <= alpha)) for each in (adjusted, holm(p)))
        return Slope(changed, surely, len(p), adjusted.min())


def pair_changes(periods: Sequence[Period], shared: Directions) -> PairChanges:
    """Measure each pair in both periods, per arrival of the animal that follows more clearly."""
    rows = np.flatnonzero(np.all([period.efforts >= 1 for period in periods], axis=(0, 1)))
    one, other = (period.model.order for period in periods)
    clearer = np.abs(one.score).max(axis=1) >= np.abs(other.score).max(axis=1)
    order = Order(
        *(
            np.where(clearer[:, None], *(vars(x)[f.name] for x in (one, other)))
            for f in fields(Order)
        )
    )
    side = np.where(shared.linked, shared.side, np.where(order.first_leads, 1, -1))
    window = np.where(
        shared.linked, shared.window, holding_window(order, order.excess * side[:, None])
    )
    weights = [
        sparse.diags_array(ratio(side, np.where(side > 0, *period.efforts[::-1]))).tocsr()[rows]
        for period in periods
    ]
    by_window = [
        amounts(periods, shared._replace(window=np.full(len(side), each)), weights)
        for each in range(one.excess.shape[1])
    ]
    return PairChanges(periods, rows, side[rows], window[rows], shared.linked[rows], by_window)
