"""What is known of pairs, tested against following and company over all pairs at once."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wholeads.detections.following.directions import Directions
from wholeads.detections.following.links import pair_efforts
from wholeads.detections.following.measures import company_of, holding_wider, precisions, stretched
from wholeads.detections.following.model import Model
from wholeads.detections.following.scores import ratio
from wholeads.detections.tables import apart_from
from wholeads.detections.traits.second_test import least_sure, leverage_of, with_error
from wholeads.effects.pairs import pair_effects

ENDS = ["animal", "other"]
# On average, `unsigned` falls short of a true order by this many standard errors at most.
MOST_SHORTFALL = 0.45
# What a pair's two rows make of their squared errors: they split its order, and repeat its company.
BOTH_ORDERS = {"following": 1 / 2, "company": 2}


def effects_of_pairs(
    model: Model, directions: Directions, dyads: pd.DataFrame, **options: Any
) -> tuple[list[dict], pd.DataFrame]:
    """Test each column of `dyads` given the others, and return the values tested too.

    `options` are those of `pair_effects`.
    """
    measured = pair_measures(model, directions)
    known = dyads.set_index(ENDS).reindex(measured.index).reset_index(drop=True)
    outcomes, values = list(BOTH_ORDERS), measured.reset_index(drop=True)
    weights = {
        name: precisions(*values[[name, f"{name}_error", f"{name}_spread"]].to_numpy().T)
        for name in outcomes
    }
    test = partial(
        pair_effects,
        group=0,
        animal=measured.index.get_level_values("animal").to_numpy(),
        other=measured.index.get_level_values("other").to_numpy(),
        weights=np.column_stack([*weights.values()]),
    )
    fuller = test(known, values[[f"{name}_fuller" for name in outcomes]], resamples=1)["estimate"]
    rows = []
    for row, more in zip(
        test(known, values[outcomes], **options).to_dict("records"), fuller, strict=True
    ):
        if np.isfinite(row["p"]):
            name, outcome = row["predictor"], row["outcome"]
            leverage = leverage_of(row, known[name], known.drop(columns=name), weights[outcome])
            moves = leverage * values[f"{outcome}_error"].to_numpy()
            # A few pairs can agree by luck, so the error is no less than chance gives.
            found = with_error(row, np.sqrt(BOTH_ORDERS[outcome] * moves @ moves))
            found = holding_wider(found, more - row["estimate"])
            short = MOST_SHORTFALL / 4 * np.abs(moves).sum() * (outcome == "following")
            row = least_sure(row, stretched(found, found.low - short, found.high + short))
        rows.append(row)
    return rows, measured[outcomes].reset_index().join(apart_from(known, outcomes))


def pair_measures(model: Model, directions: Directions) -> pd.DataFrame:
    """For each tested pair in both orders: how far `other` follows `animal`, and their company.

    Following is per arrival of `other`, and company per geometric mean of the two's arrivals.
    The `fuller` counts take the next window, and the joint arrivals that an excess leaves out.
    """
    order, names = model.order, model.routines.visits.arrivals.animals
    size = unsigned(order.excess, order.chance, order.error, order.encounters)
    follows = (size + order.excess * [[[1]], [[-1]]]) / 2
    efforts = pair_efforts(model.routines, model.encounters.pairs)
    (close, expected, window), both = company_of(model), np.sqrt(efforts.prod(axis=0))
    usable, pairs = model.tested & (both >= 1), model.encounters.pairs
    following, company = efforts[::-1].clip(1), np.tile(both.clip(1), (2, 1))
    windows, expected = expected.shape[1], expected[:, window] + 1
    # For each of the two, a joint arrival also counts as routine and hides its next arrivals.
    own = model.encounters.sharpness - model.encounters.returns.clip(max=0)
    hidden = (1 + own[pairs, window]).prod(axis=1)
    fuller = close.excess[:, min(window + 1, windows - 1)] * hidden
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
