"""What changed between periods: the mean of all animals, one of them, or a trait's effect."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from wholeads.effects.predictors import Contrast, contrasts, effect_table
from wholeads.effects.slope import LEVEL, Slope
from wholeads.effects.traits import trait_effects
from wholeads.resampling.multiple import false_discovery_rate
from wholeads.resampling.pvalues import FEWEST_SIGNS
from wholeads.tracks.effects.periods import Periods
from wholeads.tracks.effects.traits import (
    FREEDOM,
    OF_ANIMALS,
    REACH,
    RELATIVE,
    Measured,
    half_widths,
    in_doubt,
    measured,
)
from wholeads.tracks.group_motion import MEASURES

PERIOD, OWN_ERRORS, EACH_PERIOD = "period", "blocks of time", "the units of each period"
# Their mean over a group cannot change, or repeats that of `heeds`.
OF_ONE_ANIMAL = ("front_share", "heeded")
MAY_BE_SWAPPED = "the tracker may have swapped names between the periods"


class Changes:
    """The tests of change. `options` are the level, seed and resamples of `trait_effects`.

    With six groups or trials, periods are relabelled within each. With fewer, the errors come from
    the blocks of time in each period, and the answer describes those recordings only.
    """

    def __init__(self, periods: Periods, reversals: pd.DataFrame, **options: Any) -> None:
        self.rows, self.options = periods.leaders, options
        self.measured = measured(self.rows, periods.reversals, **options)
        self.swapped = in_doubt(self.rows, reversals)
        groups = self.rows[[PERIOD, "trial"]].merge(periods.groups, "left")
        self.reach = half_widths(self.rows, OF_ANIMALS).join(half_widths(groups, MEASURES))
        self.contrasts = list(contrasts(self.rows[PERIOD]))

    def of_animals(self) -> pd.DataFrame:
        """Return each individual's change in its place, its heeding and its being heeded."""
        names = [name for name in (*OF_ONE_ANIMAL, "heeds") if name in self.reach]
        rows = [
            row | {"individual": individual, "note": self._note(row["note"], at)}
            for contrast in self.contrasts
            for individual, at in self.rows.groupby("individual", sort=False).indices.items()
            for row in self._change(contrast, at, names)
        ]
        table = effect_table(rows, self.options["alpha"])
        return table.reindex(columns=dict.fromkeys(["individual", *table.columns]))

    def overall(self, of_animals: pd.DataFrame) -> Iterator[dict]:
        """Yield the change in each mean, and that of the animal which changed most clearly.

        Real gains drift more slowly than a period can show. So where the means have trials as their
        units, a change in being heeded needs them too. The front's errors allow for any memory.
        """
        names = [name for name in self.reach if name not in OF_ONE_ANIMAL]
        for contrast in self.contrasts:
            means = self._change(contrast, np.arange(len(self.rows)), names)
            own = of_animals[
                (of_animals["level"] == contrast.level) & (of_animals["versus"] == contrast.versus)
            ].dropna(subset="p")
            if any(row["unit"] != OWN_ERRORS for row in means):
                own = own[~may_be_drift(own)]
            each = (own[own["outcome"] == name] for name in OF_ONE_ANIMAL)
            rows = [_clearest(changes) for changes in each if len(changes)] + means
            yield from (row | {"question": PERIOD} for row in rows)

    def by_period(self, predictors: pd.DataFrame) -> pd.DataFrame:
        """Return the traits' effects in each period."""
        tables = [
            self._part(self.rows[PERIOD] == period).effects(predictors).assign(period=period)
            for period in self.rows[PERIOD].unique()
        ]
        table = pd.concat(tables, ignore_index=True)
        return table[[PERIOD, *table.columns[:-1]]]

    def of_traits(self, predictors: pd.DataFrame) -> Iterator[dict]:
        """Yield each trait's effect in `period` less that in `period_versus`."""
        for contrast in self.contrasts:
            sides = [contrast.values == side for side in (0, 1)]
            rows = self._of_differences(predictors, sides) or self._of_strangers(predictors, sides)
            named = {
                "question": "trait by period",
                "period": contrast.level,
                "period_versus": contrast.versus,
            }
            for row in rows:
                note = self._note(row["note"], np.flatnonzero(sides[0] | sides[1]))
                yield row | named | {"predictor": f"{row['predictor']}:{PERIOD}", "note": note}

    def _part(self, rows: Any) -> Measured:
        return Measured(
            self.measured.outcomes.where(pd.Series(rows), axis=0), self.measured.options
        )

    def _note(self, note: str, at: np.ndarray) -> str:
        doubtful = self.swapped[at] & self.measured.outcomes["front_share"].notna().to_numpy()[at]
        return note or MAY_BE_SWAPPED * bool(doubtful.any())

    def _change(self, contrast: Contrast, at: np.ndarray, names: list[str]) -> list[dict]:
        """Test the mean of some rows."""
        at = at[~np.isnan(contrast.values[at])]
        side, trial = contrast.values[at], self.measured.options["trial"][at]
        twice = set(trial[side == 0]) & set(trial[side == 1])
        if 0 < len(twice) < FEWEST_SIGNS and 2 * len(twice) > len(set(trial)):
            at = at[np.isin(trial, list(twice))]
            slopes = {name: self._from_own_errors(contrast, at, name) for name in names}
            return [contrast.row(name, x, (), OWN_ERRORS, len(twice)) for name, x in slopes.items()]
        if len(set(side)) < 2:
            return []
        rows, options = self.rows.iloc[at], self.measured.options
        paired = twice and rows["group"].nunique() < FEWEST_SIGNS
        sides = pd.Categorical.from_codes(
            side.astype(int), pd.Index([contrast.versus, contrast.level])
        )
        return trait_effects(
            pd.DataFrame({PERIOD: sides}),
            self.measured.outcomes[names].iloc[at],
            trial=2 * pd.factorize(trial)[0] + side,
            individual=trial if paired else options["individual"][at],
            weights=options["weights"][names].iloc[at],
            allow_for=None if options["allow_for"] is None else options["allow_for"].iloc[at],
            of_groups=MEASURES,
            **self.options,
        ).to_dict("records")

    def _from_own_errors(self, contrast: Contrast, at: np.ndarray, name: str) -> Slope:
        """Average the changes of the tracks, or of the trials, that were measured in both."""
        value, reach = (
            table[name].to_numpy()[at] for table in (self.measured.outcomes, self.reach)
        )
        period = self.rows[PERIOD].array.codes[at]
        trial, who = (self.measured.options[key][at] for key in ("trial", "individual"))
        found: dict[tuple, tuple[dict, dict]] = {}
        for k in np.flatnonzero(np.isfinite(value + reach)):
            sides = found.setdefault((trial[k], name in MEASURES or who[k]), ({}, {}))
            sides[int(contrast.values[at[k]])][period[k]] = value[k], reach[k]
        changes = [
            _difference(*(_mean(list(side.values())) for side in sides))
            for sides in found.values()
            if all(sides)
        ]
        return _slope(*_mean(changes)) if changes else Slope(note="not measured in both periods")

    def _of_differences(self, predictors: pd.DataFrame, sides: list[np.ndarray]) -> list[dict]:
        """Test the traits on each animal's own change, if most were seen in both periods."""
        weights = self.measured.options["weights"]
        for within in ("trial", "group"):
            keys = [self.rows[within], self.rows["individual"]]
            before, after = (self._part(side).outcomes.groupby(keys).mean() for side in sides)
            change = after - before
            seen = before.notna().any(axis=1) | after.notna().any(axis=1)
            if 2 * change.notna().any(axis=1).sum() > seen.sum():
                traits = predictors.groupby(keys)
                place, who = (change.index.get_level_values(k).to_numpy() for k in (0, 1))
                return trait_effects(
                    traits.first().where(traits.nunique() == 1),
                    change,
                    trial=place,
                    individual=who,
                    weights=1
                    / sum(
                        (1 / weights[side]).groupby(keys).mean().reindex(change.index)
                        for side in sides
                    ),
                    relative=RELATIVE,
                    of_groups=MEASURES,
                    **self.options,
                ).to_dict("records")
        return []

    def _of_strangers(self, predictors: pd.DataFrame, sides: list[np.ndarray]) -> list[dict]:
        """Compare the effects in two periods that had different animals."""
        before, after = (self._part(side).effects(predictors).to_dict("records") for side in sides)
        rows = []
        for pair in zip(before, after, strict=True):
            slope = _slope(
                *_difference(*((x["estimate"], x["high"] - x["estimate"]) for x in pair))
            )
            row, note = pair[0], pair[0]["note"] or pair[1]["note"]
            named = (row[side] if pd.notna(row[side]) else None for side in ("level", "versus"))
            contrast = Contrast(row["predictor"], np.empty(0), *named)
            slope = Slope(slope.estimate, note=note) if note else slope
            units = sum(x["n"] for x in pair)
            rows.append(contrast.row(row["outcome"], slope, [row["given"]], EACH_PERIOD, units))
        return rows


def may_be_drift(changes: pd.DataFrame) -> pd.Series:
    """Say which changes in being heeded describe a few recordings of one animal."""
    return (changes["outcome"] == "heeded") & (changes["unit"] == OWN_ERRORS)


def _mean(measures: list[tuple[float, float]]) -> tuple[float, float]:
    """Average independent measures, each given with half the width of its interval."""
    values, reaches = np.array(measures).T
    weights = 1 / (reaches**2 + np.median(reaches**2) + 1e-100)
    weights /= weights.sum()
    return weights @ values, float(np.linalg.norm(weights * reaches))


def _difference(before: tuple[float, float], after: tuple[float, float]) -> tuple[float, float]:
    return after[0] - before[0], np.hypot(before[1], after[1])


def _slope(estimate: float, reach: float) -> Slope:
    error = reach / REACH
    p = 2 * special.stdtr(FREEDOM, -abs(estimate) / (error + 1e-300))
    return Slope(estimate, estimate - reach, estimate + reach, p, error)


def _clearest(changes: pd.DataFrame) -> dict:
    """Return the clearest change. Simes's p-value, and a wider interval, allow for the choice."""
    adjusted = false_discovery_rate(changes["p"])
    found = max(int((adjusted <= LEVEL).sum()), 1)
    row = changes.iloc[changes["p"].argmin()].to_dict()
    wider = special.stdtrit(FREEDOM, 1 - LEVEL / 2 * found / len(changes)) / REACH
    reach = wider * (row["high"] - row["estimate"])
    return row | {
        "p": adjusted.min(),
        "low": row["estimate"] - reach,
        "high": row["estimate"] + reach,
    }
