"""The answers to the study's own questions, gathered."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from wholeads.effects.predictors import effect_table
from wholeads.tracks.effects.changes import Changes
from wholeads.tracks.effects.dyads import dyad_effects
from wholeads.tracks.effects.periods import Periods
from wholeads.tracks.effects.traits import (
    MAIN,
    Measured,
    measured,
    standard_errors,
)
from wholeads.tracks.measures import of_rows
from wholeads.tracks.order.all_trials import Leadership


@dataclass(frozen=True, eq=False, repr=False)
class Answers:
    """What traits, periods and pairs show. A table is empty, or None, if it was not asked for.

    Attributes
    ----------
    effects, effects_given : pandas.DataFrame
        The rows of `effects.csv`, and the traits again given others that they go with.
    predictors, measured
        The traits asked for and the outcomes, row for row with `leaders`.
    periods : Periods
        The tables of each period.
    changes, period_effects : pandas.DataFrame
        Each individual's changes, and the traits' effects in each period.
    pairs : pandas.DataFrame
        Each ordered pair's `strength` and `company`, beside what is known of it.
    """

    effects: pd.DataFrame
    effects_given: pd.DataFrame
    predictors: pd.DataFrame
    measured: Measured
    periods: Periods | None
    changes: pd.DataFrame | None
    period_effects: pd.DataFrame | None
    pairs: pd.DataFrame | None

    def __repr__(self) -> str:
        return f"<Answers: {self.effects['significant'].sum()} of {len(self.effects)} significant>"


def answers(
    leadership: Leadership,
    traits: pd.DataFrame,
    asked: list[str],
    periods: Periods | None,
    pairs: pd.DataFrame | None,
    dyads: pd.DataFrame | None,
    **options: Any,
) -> Answers:
    """Test the traits `asked`, their changes, the periods and the dyads, each as one family.

    `traits` is indexed by trial and animal. `options` are the level, the seed and the resamples.
    """
    own = of_rows(traits, leadership.leaders)
    whole = measured(leadership.leaders, leadership.reversals, **options)
    tables = [
        whole.effects(own[asked], errors=standard_errors(leadership.leaders)).assign(
            question="trait"
        )
    ]
    changes, by_period, known = None, None, None
    if periods is not None:
        tests, predictors = (
            Changes(periods, leadership.reversals, **options),
            of_rows(traits[asked], periods.leaders),
        )
        changes, by_period = tests.of_animals(), tests.by_period(predictors)
        families = [tests.of_traits(predictors)] * bool(asked) + [tests.overall(changes)]
        tables += [effect_table(rows, options["alpha"], MAIN) for rows in families]
    if pairs is not None and dyads is not None:
        effects, known = dyad_effects(pairs, dyads, **options)
        tables.append(effects.assign(question="pair"))
    effects = pd.concat(tables, ignore_index=True)
    given = whole.effects_given(own[asked], own)
    return Answers(effects, given, own[asked], whole, periods, changes, by_period, known)
