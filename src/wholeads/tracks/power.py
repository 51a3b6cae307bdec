"""Tracks as a pilot: the power of the next study, by its numbers of trials and minutes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from scipy import fft, special

from wholeads.planning.power import adjusted_level, link_power, t_power
from wholeads.planning.table import (
    LINK,
    Row,
    Size,
    effects_to_plant,
    plan_table,
    significant_digits,
)
from wholeads.planning.traits import trait_rows
from wholeads.tracks.effects.traits import standard_errors
from wholeads.tracks.measures import KEYS
from wholeads.tracks.order.blocks import MERGED
from wholeads.tracks.rules.gains import BLOCKS
from wholeads.tracks.rules.influence import PAIR, Influence
from wholeads.units import MINUTE

if TYPE_CHECKING:
    from wholeads.tracks.analysis import TrackAnalysis

GAINS = (0.05, 0.1, 0.25, 0.5, 1.0)
SLOW_WAVES, MOST_LUCK = 2, 0.5
GAIN_UNIT = "gain"
OUTCOMES = {"front_share": "share of time in front", "heeds": "gain", "heeded": "gain"}


def track_power(analysis: "TrackAnalysis") -> pd.DataFrame:
    """Return the rows of `plan.csv`. There are none if the pilot is too small to tell."""
    animals = analysis.animals[analysis.animals["trial"].isin(analysis.leaders["trial"])]
    seconds = animals.groupby("trial")["seconds_used"].max()
    minutes = significant_digits(seconds.mean() / MINUTE, 3)
    size = Size("trials", len(seconds), "minutes", minutes)
    yardsticks = analysis.study.yardsticks.values()
    evidence = max(sum(each.evidence for each in yardsticks), 1)
    luck = min(sum(each.chance for each in yardsticks) / evidence, MOST_LUCK)
    growth = _Growth(analysis.heeding.inflation, luck, evidence)
    noise = partial(_noise, _front_noise(analysis), growth)
    rows = (
        *trait_rows(analysis.effects, OUTCOMES, size, noise),
        *_link_rows(analysis.heeding, size, growth),
    )
    return plan_table(rows, size, ["trials_together"])


@dataclass(frozen=True)
class _Growth:
    """How a gain's variance changes with the size of the study.

    The pilot's fits have this `inflation`. A share of the `evidence` for its rule is `luck`.
    """

    inflation: float
    luck: float
    evidence: float

    def inflated(self, longer: int) -> float:
        """A fit's other columns take a share of the information, which falls with time.

        They raise the variance by this factor, and the jackknife's estimate of it by as much again.
        """
        return 1 + (self.inflation - 1) / longer

    def variance(self, more: int, longer: int) -> float:
        """Return that in one trial, over the pilot's. Luck makes the rule, the unit, too large."""
        unit = 1 - self.luck + self.luck / (more * longer)
        return self.inflated(longer) / self.inflation / longer / unit


def _noise(front: float, growth: _Growth, outcome: str, more: int, longer: int) -> float:
    """Return a measure's variance in another study, over that which its interval states.

    A mean of gains is corrected for bias, and so is inflated twice, like the jackknife's variance.
    """
    if outcome == "front_share":
        return front / longer
    return growth.variance(more, longer) * growth.inflated(longer) / growth.inflation


def _front_noise(analysis: "TrackAnalysis") -> float:
    """Return the variance that front shares show within trials, over that of their intervals.

    The intervals are wide on purpose, to hold for any memory of places. The slowest waves in an
    animal's share, over windows that do not overlap, vary about as much as its mean does.
    """
    timeline, leaders = analysis.leadership.timeline, analysis.leaders
    shares = timeline.assign(window=timeline.groupby(KEYS).cumcount())
    shares = shares.pivot(index=KEYS, columns="window", values="front_share").iloc[:, ::MERGED]
    shares = shares.reindex(pd.MultiIndex.from_frame(leaders[KEYS]))
    swings = shares.sub(shares.mean(axis=1), axis=0).fillna(0).to_numpy()
    waves = fft.dct(swings, norm="ortho")[:, 1 : SLOW_WAVES + 1]
    stated = standard_errors(leaders)["front_share"] ** 2
    used = (stated > 0) & analysis.answers.measured.outcomes["front_share"].notna()
    shown = (waves[used] ** 2).sum() / SLOW_WAVES / swings.shape[1]
    return max(shown, 1e-12) / max(stated[used].sum(), 1e-12)


def _link_rows(heeding: Influence, size: Size, growth: _Growth) -> Iterator[Row]:
    """Plant a gain in each tested pair, in place of its own.

    A gain is a slope, so adding to the follower's responses moves it by that much and leaves its
    error as it was. More trials help a pair only if it meets again in them.
    """
    who, tested = heeding.individuals, heeding.pairs[heeding.pairs["p"].notna()]
    named = tested.assign(**{side: who.labels(tested["trial"], tested[side]) for side in PAIR})
    pairs = heeding.between_individuals.join(
        named.groupby(PAIR).size().rename("together"), on=PAIR, how="inner"
    )
    pairs = pairs[pairs["p"].notna() & (pairs["strength_high"] > pairs["strength_low"])]
    if pairs.empty:
        return
    pooled = pairs["together"].median() > 1
    meet_again, pairs = pooled or size.count == 1, pairs[(pairs["together"] > 1) == pooled]
    freedom = (BLOCKS - 1) * pairs["together"].to_numpy()
    reach = (pairs["strength_high"] - pairs["strength_low"]).to_numpy() / 2
    error, followers = reach / special.stdtrit(freedom, 0.975), pairs["follower"].to_numpy()
    # A pair's test allows for the jackknife's inflation in one trial, but not over several.
    error /= heeding.inflation ** (pooled / 2)
    links = pairs[pairs["significant"]]
    own = (links if len(links) else pairs.nsmallest(1, "p"))["strength"].abs().median()
    # The pairs of a trial share its movements, and all errors are in units of the fitted rule.
    told = 1 / (1 / (BLOCKS - 1) / size.count + 2 / growth.evidence)
    for effect, as_in_pilot in effects_to_plant(GAINS, own).items():
        for more, longer, sizes in size.grid():
            again, groups = (more, 1) if meet_again else (1, more)
            score = effect / error * (again / growth.variance(again, longer)) ** 0.5
            caution = growth.inflated(longer) ** 0.5 if pooled or again > 1 else 1
            power_at = partial(t_power, score, freedom * again, caution=caution)
            level = adjusted_level(heeding.alpha, len(links) * groups, len(pairs) * groups)
            yield sizes | {
                "question": LINK,
                "outcome": "strength",
                "effect": effect,
                "effect_unit": GAIN_UNIT,
                "as_in_pilot": as_in_pilot,
                "pilot_found": len(links) > 0,
                **link_power(power_at, followers, told),
                "power_adjusted": power_at(level=level).mean(),
                "trials_together": again * round(pairs["together"].median()),
            }
