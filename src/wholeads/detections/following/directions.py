"""Which way each pair's order points, where that is known, and in which window it is measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wholeads.detections.following.links import holding_window
from wholeads.detections.following.model import Model, pair_ends
from wholeads.detections.following.scores import Order, ratio
from wholeads.resampling.multiple import false_discovery_rate


class Directions(NamedTuple):
    """For each pair: `side` is 1 if the first animal leads, -1 if the second, and 0 if unknown.

    A pair is `linked` if its own order is significant.
    """

    side: np.ndarray
    window: np.ndarray
    linked: np.ndarray

    def wider(self, windows: int) -> "Directions":
        """Take each pair's next window, of so many."""
        return self._replace(window=np.minimum(self.window + 1, windows - 1))

    def pick(self, values: np.ndarray) -> np.ndarray:
        """Take each pair's window from (..., pair, window) values."""
        return values[..., np.arange(len(self.window)), self.window]


def directions_of(order: Order, models: Sequence[Model], alpha: float) -> Directions:
    """Orient the links, and the other pairs of animals that come first or last among those others.

    `order` is that of the one model, or of several with the same pairs taken together.
    """
    pairs, tested = models[0].encounters.pairs, np.any([m.tested for m in models], axis=0)
    dependence = np.max([model.dependence for model in models], axis=0)
    linked = false_discovery_rate(np.where(tested, order.p, np.nan)) <= alpha
    side = np.where(order.first_leads, 1, -1)
    rest = _of_animals(order, pairs, tested & ~linked, dependence)
    sure = false_discovery_rate(np.where(rest.encounters[:, -1] > 0, rest.p, np.nan)) <= alpha
    rank = sure * np.where(rest.first_leads, 1, -1)
    rows = [_of_animals(m.order, pairs, m.tested, m.dependence) for m in models]
    shared = common_window(rows + [model.order for model in models])
    own = holding_window(order, order.excess * side[:, None])
    own = np.where(order.window <= shared, np.minimum(own, shared), own)
    return Directions(
        np.where(linked, side, np.sign(rank[pairs[:, 0]] - rank[pairs[:, 1]]) * tested),
        np.where(linked, own, shared),
        linked,
    )


def common_window(orders: Sequence[Order]) -> int:
    """Return the window in which the rows have most evidence, widened to hold their excess.

    Evidence is the squared scores. In an order with n times the fewest rows, only what exceeds the
    usual largest of n counts, so that a few sure pairs are not lost among many idle ones.
    """
    sizes = np.array([len(order.excess) for order in orders])
    rows = Order(*map(np.concatenate, zip(*(vars(x).values() for x in orders), strict=True)))
    usual = 2 * np.log(sizes.clip(1) / sizes.clip(1).min()).repeat(sizes)
    evidence = (rows.score**2 - usual[:, None]).clip(0)
    weights = ratio(np.sign(rows.score) * np.sqrt(evidence), rows.error)
    weights = weights[None, :, evidence.sum(axis=0).argmax()]
    weights /= np.abs(weights).max(initial=1e-300)
    squares = weights**2
    total = Order(
        weights @ rows.excess,
        squares @ rows.chance,
        squares @ rows.doubt,
        squares @ rows.encounters,
    )
    return int(holding_window(total, total.excess)[0])


def _of_animals(
    order: Order, pairs: np.ndarray, chosen: np.ndarray, dependence: np.ndarray
) -> Order:
    """Add up the chosen pairs, with each animal as the first."""
    signed = pair_ends(pairs, len(dependence), chosen, -1.0 * chosen)
    size = abs(signed)
    return Order(
        signed @ order.excess,
        size @ order.chance * dependence,
        size @ order.doubt,
        size @ order.encounters,
    )
