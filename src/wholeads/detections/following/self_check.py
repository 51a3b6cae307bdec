"""The test tried on the user's own visits: with dates shifted apart, and with following planted."""

import numpy as np
import pandas as pd

from wholeads.detections.following.links import pair_links
from wholeads.detections.following.model import Model
from wholeads.detections.following.planting import shifted_apart, side_by_side, with_following
from wholeads.detections.following.routine import routines_of
from wholeads.detections.following.tally import tally
from wholeads.resampling.executor import Executor
from wholeads.resampling.seeds import stream

# Planted lags, as shares of the longest window: 3 s, 30 s, 5 and 30 minutes, for an hour.
LAGS = (1 / 1200, 1 / 120, 1 / 12, 1 / 2)
SHARES = (0.1, 0.3)
SHIFTED_PER_PLANTED = 8
# Each planted row has between these numbers of pairs, as many as make this many arrivals in all.
FEWEST_PAIRS, MOST_PAIRS, ARRIVALS = 16, 25, 100_000
COLUMNS = ["planted", "lag", "pairs", "found", "found_alone"]


def check_on_own_visits(
    model: Model, *, alpha: float, seed: int, executor: Executor
) -> pd.DataFrame:
    """Draw from the tested pairs, and move one animal of each by whole days, so that none leads.

    The first row gives the share `found` at p <= 0.05, which is the rate of false positives. In the
    others a share of the moved animal's visits is `planted` about `lag` seconds after the other's,
    and is found if the leader is right too. `found_alone` is the share that would be significant
    as the study's only link.
    """
    visits, scales, rng = model.routines.visits, model.routines.scales, stream(seed, "self-check")
    pairs = model.encounters.pairs[model.tested]
    if not len(pairs):
        return pd.DataFrame(columns=COLUMNS)
    plans = [(0.0, np.nan)] * SHIFTED_PER_PLANTED
    plans += [(share, lag * scales.windows[-1]) for share in SHARES for lag in LAGS]
    size = np.diff(visits.arrivals.bounds)[pairs].sum(axis=1).mean()
    each = int(np.clip(ARRIVALS / size / len(plans), FEWEST_PAIRS, MOST_PAIRS))
    trials = pd.DataFrame(np.repeat(plans, each, axis=0), columns=["planted", "lag"])
    copies = []
    for share, lag in trials.itertuples(index=False):
        leader, follower = shifted_apart(
            visits, rng.permutation(rng.choice(pairs)), scales.cycles[0], rng
        )
        copies += [leader, with_following(visits, leader, follower, share, lag, rng)]
    apart = routines_of(side_by_side(visits, copies), scales)
    links = pair_links(Model(apart, tally(apart, executor)))
    links = links.set_index(links["leader"] // 2).reindex(trials.index)
    right = (trials["planted"] == 0) | (links["leader"] % 2 == 0)
    trials["found"] = right & (links["p"] <= 0.05)
    trials["found_alone"] = right & (links["p"] <= alpha / len(pairs))
    return (
        trials[links["p"].notna() | (trials["planted"] > 0)]
        .groupby(["planted", "lag"], dropna=False, as_index=False)
        .agg(pairs=("found", "size"), found=("found", "mean"), found_alone=("found_alone", "mean"))
    )
