"""Traits that go with the one asked for, and so may be the real cause of its effect."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from wholeads.effects.predictors import contrasts, covariates, effect_table
from wholeads.effects.slope import LEVEL, NOTHING
from wholeads.effects.traits import Rows, regression, trait_effects
from wholeads.effects.units import codes
from wholeads.resampling.trait_cuts import is_numeric

MOST_RIVALS, MOST_CATEGORIES = 3, 12


def rival_effects(
    predictors: pd.DataFrame, table: pd.DataFrame, outcomes: pd.DataFrame, **options: Any
) -> pd.DataFrame:
    """Test each predictor again, given each other trait of `table` that it goes with.

    `options` are those of `trait_effects`. The further column `goes_with` names the other trait.
    """
    rows: list[dict] = []
    for name, column in predictors.items():
        held, unasked = (
            predictors.drop(columns=name),
            table.drop(columns=predictors, errors="ignore"),
        )
        chances = {
            rival: chance_of_overlap(column, held, values, options["trial"], options["individual"])
            for rival, values in unasked.items()
            if _is_trait(values)
        }
        for rival in sorted(chances, key=chances.__getitem__)[:MOST_RIVALS]:
            if chances[rival] <= LEVEL:
                given = held.assign(**{str(rival): table[rival].array})
                found = trait_effects(predictors[[name]], outcomes, given=given, **options)
                rows += found.assign(goes_with=rival).to_dict("records")
    if not rows:
        return effect_table([], 1).assign(goes_with=pd.Series(dtype="str"))
    return pd.DataFrame(rows).astype(effect_table(rows[:0], 1).dtypes.to_dict())


def inseparable(
    predictors: pd.DataFrame, *, trial: ArrayLike, individual: ArrayLike
) -> tuple[str, list[str]] | None:
    """Return a predictor of which the others leave nothing to test, and the ones to blame."""
    for name, column in predictors.items():
        held = predictors.drop(columns=name)

        def wiped_out(others: pd.DataFrame, column: pd.Series = column) -> bool:
            shares = [x for x, *_ in _left(column, others.iloc[:, :0], others, trial, individual)]
            return bool(shares) and max(shares) < NOTHING

        if len(held.columns) and wiped_out(held):
            blamed = [str(other) for other in held if wiped_out(held[[other]])]
            return str(name), blamed[:1] or [*map(str, held)]
    return None


def chance_of_overlap(
    column: pd.Series, held: pd.DataFrame, rival: pd.Series, trial: ArrayLike, individual: ArrayLike
) -> float:
    """Return the F test's p-value for the rival explaining the column, among the units compared."""
    chances = [
        special.betainc(freedom / 2, used / 2, share) if freedom > 0 and used > 0 else 1.0
        for share, used, freedom in _left(column, held, rival.to_frame(), trial, individual)
    ]
    return min(chances, default=1) * max(len(chances), 1)


def _is_trait(values: pd.Series) -> bool:
    """Names and remarks have about as many values as rows."""
    count = values.nunique()
    return count > 1 and (is_numeric(values) or count <= min(MOST_CATEGORIES, values.count() / 2))


def _left(
    column: pd.Series,
    held: pd.DataFrame,
    more: pd.DataFrame,
    trial: ArrayLike,
    individual: ArrayLike,
) -> Iterator[tuple[float, int, int]]:
    """Yield each contrast's share that `more` leaves, the freedom that it uses, and that left."""
    before = covariates(held)
    others = np.hstack([before, covariates(more)])
    ones = np.ones(len(column))
    trials, who = (codes(np.broadcast_to(each, len(column))) for each in (trial, individual))
    for contrast in contrasts(column):
        rows = Rows(contrast.values, ones, others, ones, trials, who, ones).usable()
        if len(set(rows.values)) < 2:
            continue
        units = rows.units
        fewer = replace(rows, others=rows.others[:, : before.shape[1]])
        _, residuals, cluster, relabelled, _ = regression(fewer, units)
        values = residuals(relabelled.predictor(relabelled.design.labels[None]))
        first = np.unique(codes(units.mover, units.cell), return_index=True)[1]
        rivals = rows.others[first, before.shape[1] :]
        rivals = residuals((rivals - rivals.mean(axis=0)) / (rivals.std(axis=0) + 1e-300))
        basis, sizes, _ = np.linalg.svd(rivals, full_matrices=False)
        basis = basis[:, sizes**2 > NOTHING * len(values)]
        whole, used = (values**2).sum(), basis.shape[1]
        freedom = cluster.max() - units.block.max() - used
        yield max(1 - ((basis.T @ values) ** 2).sum() / (whole + 1e-300), 0), used, freedom
