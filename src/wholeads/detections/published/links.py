"""The reshuffling test of Fernandez-Gracia et al. (sections 2.1 and 2.3.3), on raw detections."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wholeads.detections.events import Events
from wholeads.detections.published.arrow import add_lags, arrows, as_ticks, ks_arrow
from wholeads.detections.published.binned import LagBins, lag_bins
from wholeads.detections.published.rates import follows_or_avoids
from wholeads.detections.published.reshuffle import hits_by_gaps, hits_by_identities
from wholeads.resampling.batches import batches
from wholeads.resampling.bits import kernel_seeds
from wholeads.resampling.executor import Executor
from wholeads.resampling.pvalues import TIE_TOLERANCE, p_value, share_interval
from wholeads.resampling.seeds import stream

SCHEMES = ("global", "pair", "gaps")
FEWEST_LAGS = 51
EDGE_LEVEL = 0.002
STEPS_PER_TASK = 5 * 10**7
PAIRS_SAMPLED = 8


@dataclass(frozen=True)
class _Pool:
    """Detections that are reshuffled together, and the `rows` of the table that they test.

    `pairs` has the `sizes` of `hits_by_identities`, or the `spans` of `hits_by_gaps`.
    """

    ticks: np.ndarray
    pairs: np.ndarray
    observed: np.ndarray
    rows: np.ndarray
    by_gaps: bool


def published_links(
    events: Events, *, scheme: str, seed: int, resamples: int, executor: Executor
) -> pd.DataFrame:
    """Test each pair with more than 50 lags each way, at each station. Animals are codes."""
    ticks, per_second = as_ticks(events.time)
    links = _observed_arrows(events, ticks)
    links["tau"] /= per_second
    work = [
        (pool, batch, seed)
        for pool in _pools(events, ticks, links, scheme)
        for batch in batches(resamples, _batch_size(pool, resamples))
    ]
    hits = np.zeros(len(links), int)
    for (pool, _, _), found in zip(work, executor.map(_hits, work, "Reshuffling"), strict=True):
        hits[pool.rows] += found
    ahead = links["arrow"] >= 0
    links["leader"] = links["first"].where(ahead, links["second"])
    links["follower"] = links["second"].where(ahead, links["first"])
    links["arrow"] = links["strength"] = links["arrow"].abs()
    links["kind"] = [
        follows_or_avoids(events.time[events.of(a, place)], events.time[events.of(b, place)], tau)
        for a, b, place, tau in links[["leader", "follower", "place", "tau"]].itertuples(False)
    ]
    links["p"] = p_value(hits, resamples)
    links["p_low"], links["p_high"] = share_interval(hits, resamples)
    return links.drop(columns=["first", "second"])


def reshuffled_arrows(
    first: ArrayLike, second: ArrayLike, *, resamples: int = 1000, seed: int = 0
) -> np.ndarray:
    """Return the arrows of one pair with its identities reshuffled (the paper's Figure 3).

    Parameters
    ----------
    first, second : array_like
        Each animal's times, as numbers in one unit and in any order.
    resamples : int
        The number of reshuffles. Each keeps the times, and each animal's number of them.
    seed : int

    Returns
    -------
    numpy.ndarray
        One signed arrow for each reshuffle, NaN where an animal never comes after the other.

    Examples
    --------
    >>> import wholeads as wl
    >>> a, b = wl.simulate.toy_times()
    >>> null = wl.detections.reshuffled_arrows(a, b, resamples=99)
    >>> bool(abs(null).max() < wl.detections.ks_arrow(a, b).arrow)
    True
    """
    pool, rng, split = np.append(first, second), stream(seed, "pair"), np.size(first)
    drawn = (np.split(rng.permutation(pool), [split]) for _ in range(resamples))
    return np.array([ks_arrow(*pair).arrow for pair in drawn])


def _observed_arrows(events: Events, ticks: np.ndarray) -> pd.DataFrame:
    bounds = events.runs
    runs = np.column_stack([bounds[:-1], bounds[1:]])
    runs = runs[runs[:, 1] - runs[:, 0] >= FEWEST_LAGS]
    at_station = pd.Series(runs[:, 0]).groupby(events.station[runs[:, 0]]).indices
    both = [pair for _, own in sorted(at_station.items()) for pair in combinations(own, 2)]
    spans = runs[np.array(both, int).reshape(-1, 2)].reshape(-1, 4)
    arrow, tau, after, before = arrows(ticks, spans, np.arange(len(spans) + 1)).T
    first, second = events.animal[spans[:, ::2].T]
    columns = {"place": events.station[spans[:, 0]], "first": first, "second": second}
    links = pd.DataFrame({**columns, "arrow": arrow, "tau": tau, "lags": (after + before)})
    return links[np.minimum(after, before) >= FEWEST_LAGS].reset_index(drop=True)


def _pools(events: Events, ticks: np.ndarray, links: pd.DataFrame, scheme: str) -> Iterator[_Pool]:
    keys = ["place", "first", "second"] if scheme == "pair" else ["place"]
    for (place, *_), tested in links.groupby(keys):
        animals, pairs = np.unique(tested[["first", "second"]], return_inverse=True)
        own = [ticks[events.of(animal, place)] for animal in animals]
        sizes, pairs = np.array([len(times) for times in own]), pairs.reshape(-1, 2)
        observed, rows = tested["arrow"].abs().to_numpy(), tested.index.to_numpy()
        if scheme == "gaps":
            spans = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum()])[pairs].reshape(-1, 4)
            yield _Pool(np.concatenate(own), spans, observed, rows, True)
        else:
            pool = ticks[events.station == place] if scheme == "global" else np.concatenate(own)
            sizes = -np.sort(-sizes[pairs], axis=1)
            order = np.lexsort(-sizes.T[::-1])
            yield _Pool(np.sort(pool), sizes[order], observed[order], rows[order], False)


def _batch_size(pool: _Pool, resamples: int) -> int:
    steps = np.diff(pool.pairs)[:, ::2].sum() if pool.by_gaps else len(pool.ticks)
    return int(np.clip(STEPS_PER_TASK // steps, 10, max(resamples // 4, 250)))


def _hits(task: tuple[_Pool, range, int]) -> np.ndarray:
    pool, batch, seed = task
    states = kernel_seeds(seed, "reshuffle", np.array(batch), np.full(len(batch), pool.rows.min()))
    count = hits_by_gaps if pool.by_gaps else hits_by_identities
    return count(pool.ticks, pool.pairs, pool.observed * (1 - TIE_TOLERANCE), states, _bins(pool))


def _bins(pool: _Pool) -> LagBins:
    """Place the bins by lags like the reshuffled ones. They change no result."""
    rng = stream(0, "lag bins")
    drawn = pool.ticks if pool.by_gaps else rng.permutation(pool.ticks)
    lags, found = np.empty((2, PAIRS_SAMPLED * len(drawn) + 1)), (0, 0)
    for pair in rng.permutation(pool.pairs)[:PAIRS_SAMPLED]:
        a, b, c, d = pair if pool.by_gaps else (0, pair[0], pair[0], pair.sum())
        found = add_lags(np.sort(drawn[a:b]), np.sort(drawn[c:d]), lags, *found)
    step = int(np.gcd.reduce(np.diff(pool.ticks).astype(np.int64)))
    return lag_bins(np.r_[lags[0, : found[0]], lags[1, : found[1]], 1.0], step)
