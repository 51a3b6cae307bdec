"""The effects of what is known of animals, or of trials, on what was measured of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wholeads.effects.predictors import (
    Contrast,
    contrasts,
    covariates,
    effect_table,
    for_each_outcome,
)
from wholeads.effects.slope import (
    INSEPARABLE,
    NO_CONTRAST,
    ONE_UNIT,
    Relabelled,
    Residuals,
    Slope,
    fit_slope,
)
from wholeads.effects.units import (
    ANIMALS,
    BOTH_WAYS,
    UNITS,
    Units,
    codes,
    distinct,
    means,
    units_of,
)
from wholeads.resampling.relabel import linked_sets, within_blocks

NOT_WITHIN = "only animals of one trial can be compared in this"
NOT_MEASURED = "the outcome is not known for these animals"
SAME_GROUPS = "all groups are made up alike"


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """The rows of one comparison. `others` are the covariates, as (row, column)."""

    values: np.ndarray
    outcome: np.ndarray
    others: np.ndarray
    weights: np.ndarray
    trial: np.ndarray
    individual: np.ndarray
    variances: np.ndarray

    def keep(self, rows: np.ndarray) -> "Rows":
        """Return some rows, with trials and individuals numbered anew."""
        if rows.dtype == bool and rows.all():
            return self
        kept = Rows(*(getattr(self, field.name)[rows] for field in fields(self)))
        return replace(kept, trial=codes(kept.trial), individual=codes(kept.individual))

    def usable(self) -> "Rows":
        """Return the complete rows, in an order that no name affects."""
        numbers = np.column_stack([self.values, self.outcome, self.others, self.weights])
        rows = np.flatnonzero(np.isfinite(numbers).all(axis=1) & (self.weights > 0))
        return self.keep(rows[np.argsort(self.outcome[rows].astype(np.float32), kind="stable")])

    @cached_property
    def units(self) -> Units:
        """Return what may be relabelled."""
        return units_of(self.values, self.trial, self.individual)

    def of_groups(self) -> "Rows":
        """Give every animal the mean of its trial, and of its whole group for a lasting trait."""
        lasting = (distinct(self.values, self.individual) == 1).all()
        within = linked_sets(self.trial, self.individual) if lasting else self.trial
        values = means(self.values, within)[within].astype(np.float32).astype(float)
        return replace(self, values=values, others=means(self.others, self.trial)[self.trial])


def trait_effects(
    predictors: pd.DataFrame,
    outcomes: pd.DataFrame,
    *,
    trial: ArrayLike,
    individual: ArrayLike,
    weights: ArrayLike | None = None,
    errors: pd.DataFrame | None = None,
    given: pd.DataFrame | None = None,
    allow_for: pd.DataFrame | None = None,
    relative: Collection[str] = (),
    of_groups: Collection[str] = (),
    main: Collection[str] = (),
    alpha: float = 0.05,
    seed: int = 0,
    resamples: int | None = None,
) -> pd.DataFrame:
    """Test each predictor against each outcome, given the other predictors.

    All tables have a row for each animal in a trial. `weights` are precisions, in one column or one
    for each outcome. The columns of `given` are held constant but not tested, and so are those of
    `allow_for` unless that would leave nothing to test. `relative` outcomes only compare animals of
    one trial, and those `of_groups` are the same for all of them. The `main` ones are adjusted
    less. `errors` are standard errors, which change no test and only give `measurement_error`.
    """
    weights = for_each_outcome(weights, outcomes)
    trials, individuals = (codes(np.broadcast_to(x, len(outcomes))) for x in (trial, individual))
    variances = (outcomes[[]] if errors is None else errors).reindex(columns=outcomes.columns) ** 2
    # Errors that cancel within a trial show more in a difference between its animals.
    animals = np.bincount(trials)[trials]
    for name in variances.columns.intersection(list(relative)):
        variances[name] *= animals / np.maximum(animals - 1, 1)

    def tests(contrast: Contrast, held: pd.DataFrame) -> Iterator[dict]:
        choices = [held] if allow_for is None else [_beside(held, allow_for), held]
        others = [(table, covariates(table)) for table in choices]
        for (name, outcome), weight in zip(outcomes.items(), weights.T, strict=True):
            measured = outcome.to_numpy(float, na_value=np.nan)
            known = weight, trials, individuals, variances[name].to_numpy(float)
            for table, columns in others:
                rows = Rows(contrast.values, measured, columns, *known)
                slope, unit, n = _test(rows, name in relative, name in of_groups, seed, resamples)
                row = contrast.row(str(name), slope, held if unit == ANIMALS else table, unit, n)
                if slope.note != INSEPARABLE:
                    break
            yield row

    return effect_table(
        (
            row
            for name, column in predictors.items()
            for contrast in contrasts(column)
            for row in tests(contrast, _beside(predictors.drop(columns=name), given))
        ),
        alpha,
        main,
    )


def _beside(table: pd.DataFrame, more: pd.DataFrame | None) -> pd.DataFrame:
    return table if more is None else table.assign(**{str(k): v.array for k, v in more.items()})


def _test(
    rows: Rows, relative: bool, of_groups: bool, seed: int, resamples: int | None
) -> tuple[Slope, str, int]:
    """Return the slope, the units in words, and their number."""
    rows, why = rows.usable(), NO_CONTRAST
    if not len(rows.values):
        return Slope(note=NOT_MEASURED), "", 0
    if len(set(rows.values)) > 1 and of_groups:
        rows, why = rows.of_groups(), SAME_GROUPS
    if len(set(rows.values)) > 1 and relative:
        rows, why = rows.keep(rows.units.kind == UNITS.index(ANIMALS)), NOT_WITHIN
    if len(set(rows.values)) < 2:
        return Slope(note=why), "", 0
    units = rows.units
    rows = rows.keep(distinct(rows.values, units.block) > 1)
    if not len(rows.values):
        return Slope(note=NO_CONTRAST), "", 0
    units = rows.units
    slope = fit_slope(*regression(rows, units), seed=seed, resamples=resamples)
    if _hangs_on_one(rows.values, units.cluster):
        slope = Slope(slope.estimate, note=ONE_UNIT)
    counted = np.where(units.kind == UNITS.index(BOTH_WAYS), -1 - units.block, units.cluster)
    return slope, " and ".join(UNITS[kind] for kind in np.unique(units.kind)), len(set(counted))


def _hangs_on_one(values: np.ndarray, cluster: np.ndarray) -> bool:
    """Say whether all clusters but one have the same value."""
    first = np.unique(codes(values, cluster), return_index=True)[1]
    kinds, holders = np.unique(values[first], return_counts=True)
    return len(np.unique(cluster[values != kinds[holders.argmax()]])) < 2


def regression(
    rows: Rows, units: Units
) -> tuple[np.ndarray, Residuals, np.ndarray, Relabelled, np.ndarray]:
    """Average each mover's rows within a cell, and return what `fit_slope` takes.

    Movers exchange only what the other predictors leave of their values (Smith's scheme).
    """
    record = codes(units.mover, units.cell)
    first = np.unique(record, return_index=True)[1]
    mover, cell, cluster = units.mover[first], units.cell[first], units.cluster[first]
    outcome, others = (means(each, record, rows.weights) for each in (rows.outcome, rows.others))
    # An animal that is seen again tells less each time.
    weights = means(rows.weights, record) / (1 + np.bincount(cluster)[cluster])
    own = np.unique(units.mover, return_index=True)[1]
    values, block = rows.values[own], units.block[own]
    carried = values
    if others.size:
        carried = Residuals([block], means(others, mover), np.ones(len(own)))(values[:, None])[:, 0]
    labels, kinds = pd.factorize(np.round(carried / np.ptp(values), 7))
    kinds, fixed = means(carried, labels), values - means(carried, labels)[labels] - values.mean()
    relabelled = Relabelled(
        within_blocks(labels, block), lambda each: (fixed + kinds[each]).T[mover]
    )
    shares = rows.weights / np.bincount(record, rows.weights)[record]
    variances = np.bincount(record, shares**2 * rows.variances)
    return outcome, Residuals([cell], others, weights), cluster, relabelled, variances
