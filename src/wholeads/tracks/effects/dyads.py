"""The effects of what is known of pairs on their influence and their company."""

from typing import Any

import numpy as np
import pandas as pd

from wholeads.effects.pairs import pair_effects
from wholeads.effects.traits import trait_effects
from wholeads.tracks.effects.traits import weights_of
from wholeads.tracks.measures import with_traits
from wholeads.tracks.order.all_trials import Leadership
from wholeads.tracks.rules.influence import PAIR

KEYS = ["trial", *PAIR]
# Animals can change places throughout a group in which this share of the pairs met.
FILLED = 0.5


def pair_table(
    leadership: Leadership, influence: pd.DataFrame, animals: pd.DataFrame
) -> pd.DataFrame:
    """Return each ordered pair's `strength`, and its `company`: the share of time in the radius."""
    own = leadership.leaders[["trial", "animal", "individual", "group"]]
    own = own.merge(animals[["trial", "animal", "frames_used"]])
    pairs = own.merge(own, on=["trial", "group"], suffixes=("", "_other"))
    pairs = pairs.rename(columns={"animal": "leader", "animal_other": "follower"})
    met = leadership.front_pairs.rename(columns={"front": "leader", "back": "follower"})
    gains = influence.loc[influence["flag"] == "", [*KEYS, "strength", "strength_high"]]
    pairs = pairs[pairs["individual"] != pairs["individual_other"]]
    pairs = pairs.merge(met[[*KEYS, "frames_together"]], "left").merge(gains, "left")
    frames = np.minimum(pairs["frames_used"], pairs["frames_used_other"])
    doubt = (pairs["strength_high"] - pairs["strength"]) ** 2
    weights = weights_of(pd.DataFrame({"company": 1 / frames, "strength": doubt}))
    return pairs.assign(
        company=pairs["frames_together"].fillna(0) / frames,
        company_weight=weights["company"],
        strength_weight=weights["strength"],
    )


def dyad_effects(
    pairs: pd.DataFrame, dyads: pd.DataFrame, **options: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the effect of each column of `dyads` given the others, and the pairs behind them."""
    known = dyads.rename(columns={"animal": "leader", "other": "follower"}).set_index(KEYS)
    known = known.reindex(pd.MultiIndex.from_frame(pairs[KEYS])).set_axis(pairs.index)
    shown = pairs[[*KEYS, "individual", "individual_other", "group", "strength", "company"]]
    shown = shown.rename(
        columns={"individual": "leader_individual", "individual_other": "follower_individual"}
    )
    return _effects(pairs, known, options), with_traits(shown, known)


def _effects(pairs: pd.DataFrame, known: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    """The units are animals, each with all its trials if its group kept meeting.

    Where all pairs of a trial are alike, as in trials of two, they are trials.
    """
    names = [name for name in ("strength", "company") if pairs[name].notna().any()]
    outcomes, weights = pairs[names], pairs[[f"{name}_weight" for name in names]].to_numpy()
    ends = [pairs["individual"], pairs["individual_other"]]

    def varies(within: Any) -> bool:
        return bool((known.groupby(within).nunique() > 1).any(axis=None))

    first = pairs.drop_duplicates(["individual", "individual_other"]).index
    sizes = pairs.groupby("group")["individual"].nunique()
    filled = len(first) >= FILLED * (sizes * (sizes - 1)).sum()
    if filled and varies(pairs["group"]) and not varies(ends):
        weights = outcomes.notna() * np.nan_to_num(weights)
        total = weights.groupby(ends, sort=False).sum()
        outcomes = (outcomes * weights).groupby(ends, sort=False).sum() / total
        known, pairs = known.groupby(ends, sort=False).first(), pairs.loc[first]
        group, weights = pairs["group"], total.to_numpy()
    elif varies(pairs["trial"]):
        group = pairs["trial"]
    else:
        who = {"trial": pairs["trial"].to_numpy(), "individual": ends[1].to_numpy()}
        return trait_effects(known, outcomes, weights=weights, **who, **options)
    return pair_effects(
        known,
        outcomes,
        group=group.to_numpy(),
        animal=pairs["individual"].to_numpy(),
        other=pairs["individual_other"].to_numpy(),
        weights=weights,
        **options,
    )
