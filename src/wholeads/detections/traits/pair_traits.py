"""What is known of pairs, tested against following and company over all pairs at once."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wholeads.detections.following.directions import Directions
from wholeads.detections.following.links import pair_efforts
from wholeads.detections.following.measures import company_of, precisions
from wholeads.detections.following.model import Model
from wholeads.detections.following.scores import ratio
from wholeads.detections.tables import apart_from
from wholeads.effects.pairs import pair_effects
from wholeads.resampling.trait_cuts import is_numeric

ENDS = ["animal", "other"]
# On average, `unsigned` falls short of a true order by this many standard errors at most.
MOST_SHORTFALL = 0.45


def effects_of_pairs(
    model: Model, directions: Directions, dyads: pd.DataFrame, **options: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Test each column of `dyads` given the others, and return the values tested too.

    `options` are those of `pair_effects`.
    """
    measured = pair_measures(model, directions)
    known = dyads.set_index(ENDS).reindex(measured.index).reset_index(drop=True)
    outcomes = ["following", "company"]
    weights = [
        precisions(*measured[[name, f"{name}_error", f"{name}_spread"]].to_numpy().T)
        for name in outcomes
    ]
    test = partial(
        pair_effects,
        known,
        group=0,
        **{end: measured.index.get_level_values(end).to_numpy() for end in ENDS},
        weights=np.column_stack(weights),
    )
    values = measured.reset_index(drop=True)
    found = test(values[outcomes], **options)
    # An interval also holds for the fuller counts, and for orders too weak to count in full.
    gain = test(values[[f"{name}_fuller" for name in outcomes]], resamples=1)["estimate"]
    gain = (gain - found["estimate"]).fillna(0)
    spans = {name: np.ptp(x.dropna()) for name, x in known.items() if is_numeric(x) and x.count()}
    usual = weights[0] @ measured["following_error"] / (weights[0].sum() + 1e-300)
    short = MOST_SHORTFALL / 2 * usual / found["predictor"].map(lambda name: spans.get(name) or 1)
    short *= found["outcome"] == "following"
    found["low"] += np.minimum(gain, -short) * (found["low"] <= 0)
    found["high"] += np.maximum(gain, short) * (found["high"] >= 0)
    return found, measured[outcomes].reset_index().join(apart_from(known, outcomes))


def pair_measures(model: Model, directions: Directions) -> pd.DataFrame:
    """For each tested pair in both orders: how far `other` follows `animal`, and their company.

    Following is per arrival of `other`, and company per geometric mean of the two's arrivals.
    The `fuller` counts take the next window, and joint arrivals that a routine would explain.
    """
    order, names = model.order, model.routines.visits.arrivals.animals
    size = unsigned(order.excess, order.chance, order.error, order.encounters)
    follows = (size + order.excess * [[[1]], [[-1]]]) / 2
    efforts = pair_efforts(model.routines, model.encounters.pairs)
    (close, expected, window), both = company_of(model), np.sqrt(efforts.prod(axis=0))
    usable, pairs = model.tested & (both >= 1), model.encounters.pairs
    following, company = efforts[::-1].clip(1), np.tile(both.clip(1), (2, 1))
    windows, expected = expected.shape[1], expected[:, window] + 1
    fuller = ratio(
        close.excess[:, min(window + 1, windows - 1)], 1 - model.artefacts.sharpness[:, window]
    )
    columns = {
        "following": directions.pick(follows) / following,
        "following_fuller": directions.wider(windows).pick(follows) / following,
        "following_error": np.hypot(directions.pick(order.error), 1) / following,
        "following_spread": expected / following**2,
        "company": close.excess[:, window] / company,
        "company_fuller": fuller / company,
        "company_error": np.sqrt(close.excess[:, window].clip(0) + expected) / company,
        "company_spread": expected / company**2,
    }
    ends = [names[each[:, usable].ravel()] for each in (pairs.T, pairs.T[::-1])]
    return pd.DataFrame(
        {name: values[:, usable].ravel() for name, values in columns.items()},
        pd.MultiIndex.from_arrays(ends, names=ENDS),
    )


def unsigned(
    excess: np.ndarray, chance: np.ndarray, error: np.ndarray, encounters: np.ndarray
) -> np.ndarray:
    """Return the size of each order, such that it is 0 on average where there is none.

    Each encounter counts for or against the direction that the pair's other encounters show, as
    far as they are sure of it. Encounters come in clumps of the size that their variance shows.
    """
    clump = ratio(chance, encounters).clip(1)
    forward, back = (chance / clump + excess) / 2, (chance / clump - excess) / 2
    return forward * np.tanh(ratio(excess - clump, error)) - back * np.tanh(
        ratio(excess + clump, error)
    )
