"""The effects of traits on the measures of animals and of groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from wholeads.effects.rivals import rival_effects
from wholeads.effects.traits import trait_effects
from wholeads.resampling.trait_cuts import MOST_LEVELS
from wholeads.tracks.group_motion import MEASURES
from wholeads.tracks.measures import GROUP, KEYS
from wholeads.tracks.rules.influence import OF_AN_ANIMAL

# These place an animal among its companions, and so mean nothing between trials.
RELATIVE = ("front_share", "delay_after_first")
OF_ANIMALS = (*RELATIVE, *OF_AN_ANIMAL)
# These say who leads, and the other outcomes by what rule or to what end.
MAIN = (*RELATIVE, "heeds", "heeded")
GROUP_SIZE, TIME_LOST = "group size", "time lost by the tracker"
# The degrees of freedom of the front's margin, which are fewer than the gains'.
FREEDOM = 16
REACH = special.stdtrit(FREEDOM, 0.975)


@dataclass(frozen=True, eq=False, repr=False)
class Measured:
    """The rows of `leaders` as the test takes them. `options` go to `trait_effects`."""

    outcomes: pd.DataFrame
    options: dict[str, Any]

    def effects(self, predictors: pd.DataFrame, **more: Any) -> pd.DataFrame:
        """Test each predictor given the others."""
        return trait_effects(predictors, self.outcomes, **self.options | more)

    def effects_given(self, predictors: pd.DataFrame, traits: pd.DataFrame) -> pd.DataFrame:
        """Test each again, given any other trait that it goes with."""
        return rival_effects(predictors, traits, self.outcomes, **self.options)


def measured(leaders: pd.DataFrame, swapped: pd.DataFrame, **options: Any) -> Measured:
    """Gather the outcomes. Animals in `swapped`, a table of reversals, have none of their own.

    A measure that is less sure than is usual counts for less, and groups of unlike size are
    compared given their size.
    """
    own = leaders[[name for name in OF_ANIMALS if name in leaders]]
    own = own.mask(np.broadcast_to(in_doubt(leaders, swapped)[:, None], own.shape))
    outcomes = own.assign(**{name: leaders[GROUP + name] for name in MEASURES})
    frames, sizes = leaders["frames_in_company"].to_numpy() + 1, leaders["group_size"]
    doubts = pd.DataFrame(dict.fromkeys(outcomes, 1 / frames), leaders.index)
    doubts = doubts.assign(**half_widths(leaders, OF_AN_ANIMAL) ** 2)
    sizes = sizes.astype(str) if sizes.nunique() <= MOST_LEVELS else sizes**-0.5
    return Measured(
        outcomes,
        {
            "trial": leaders["trial"].to_numpy(),
            "individual": leaders["individual"].to_numpy(),
            "weights": weights_of(doubts),
            "allow_for": sizes.to_frame(GROUP_SIZE) if sizes.nunique() > 1 else None,
            "relative": RELATIVE,
            "of_groups": MEASURES,
            "main": MAIN,
            **options,
        },
    )


def time_lost(animals: pd.DataFrame) -> pd.Series:
    """Return how much less each track was seen than the best in its trial, in whole tenths.

    Whoever is still seen gets some of the credit for leading by an animal that is lost. In a pair,
    nothing is measured meanwhile.
    """
    seen = animals.set_index(KEYS)["seconds_used"]
    trials = seen.groupby("trial")
    return (10 - 10 * (seen / trials.transform("max"))) // 1 * (trials.transform("size") > 2)


def weights_of(variances: pd.DataFrame) -> pd.DataFrame:
    """Weigh as if animals truly differed by as much as a typical one's error."""
    return 1 / (variances + variances.median().fillna(1) + 1e-100)


def half_widths(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Return each interval's longer side, since that of a share is cut off at 0 or 1."""
    return pd.DataFrame(
        {
            name: np.maximum(
                table[f"{name}_high"] - table[name], table[name] - table[f"{name}_low"]
            )
            for name in names
            if f"{name}_low" in table
        }
    )


def standard_errors(leaders: pd.DataFrame) -> pd.DataFrame:
    """Return the errors of the main outcomes, from which a study can be planned."""
    return half_widths(leaders, ("front_share", "heeds", "heeded")) / REACH


def in_doubt(leaders: pd.DataFrame, reversals: pd.DataFrame) -> np.ndarray:
    """Say which rows are of animals whose order reverses where a swap is likely."""
    named = reversals[reversals["at_cut"]].melt("trial", ["ahead", "behind"], value_name="animal")
    return pd.MultiIndex.from_frame(leaders[KEYS]).isin(pd.MultiIndex.from_frame(named[KEYS]))
