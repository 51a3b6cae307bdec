"""The pictures of traits, periods and pairs in detections."""

from functools import partial

import pandas as pd

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.plots.effects import draw_totals
from wholeads.report.effect_pictures import (
    PANEL,
    by_trait_and_period,
    grid,
    panel,
    shown_outcomes,
    tested,
)
from wholeads.report.parts import Picture
from wholeads.report.sheets import Plot, panels

MAIN = ("leading", "following")


def trait_pictures(result: DetectionAnalysis) -> list[Picture]:
    """Draw leading by each trait that was asked for, or else by those that show an effect."""
    rows = tested(result.effects, "trait")
    if not result.settings.get("traits_asked"):
        rows = rows[rows["predictor"].isin(rows["predictor"][rows["significant"]])]
    if result.leaders is None or rows.empty:
        return []
    dots = "Which animals lead. Each dot is an animal, less what chance explains."
    return grid("effects", dots, rows, result.leaders, result.leaders, shown_outcomes(rows, MAIN))


def period_pictures(result: DetectionAnalysis) -> list[Picture]:
    """Draw all following, and each link, from period to period."""
    if result.periods is None or result.period_leaders is None:
        return []
    assert result.changes is not None and result.period_pairs is not None
    order = {"period": pd.CategoricalDtype(result.periods["period"].unique())}
    leaders, totals = result.period_leaders.astype(order), result.periods.astype(order)
    plots: list[Plot] = [
        partial(draw_totals, totals[["period", "following", "following_low", "following_high"]]),
        panel(leaders, "period", "leading", None, joined="animal"),
    ]
    caption = (
        "From period to period: all following with its 95% interval, and each animal's leading. "
        "Grey lines join the same animal"
    )
    if len(links := _links_by_period(result.changes, result.period_pairs)):
        plots.append(panel(links.astype(order), "period", "strength", None, joined="pair"))
        caption += (
            ", or on the right the same pair, of those linked in any period. Strength is the share "
            "of the follower's arrivals that trail, and is below zero where the other animal led"
        )
    by_trait = by_trait_and_period(result.effects, leaders, MAIN)
    return [panels("periods", f"{caption}.", plots, PANEL), *by_trait]


def _links_by_period(changes: pd.DataFrame, by_period: pd.DataFrame) -> pd.DataFrame:
    """Return `pair, period, strength` for the pairs that are linked in any period."""

    def pair(rows: pd.DataFrame) -> list[frozenset]:
        return list(map(frozenset, zip(rows["leader"], rows["follower"], strict=True)))

    changes = changes[
        pd.Series(pair(changes), changes.index).isin(pair(by_period.query("significant")))
    ]
    changes = changes.assign(pair=changes["leader"] + " → " + changes["follower"])
    earlier = changes.assign(period=changes["period_versus"], strength=changes["strength_versus"])
    links = pd.concat([changes, earlier])[["pair", "period", "strength"]]
    return links.drop_duplicates(["pair", "period"], ignore_index=True)


def pair_pictures(result: DetectionAnalysis) -> list[Picture]:
    """Draw following and company by what is known of the pairs."""
    if (pairs := result.pair_values) is None:
        return []
    rows = tested(result.effects, "pair")
    dots = "Each dot is an ordered pair, less what chance explains."
    return grid("dyads", dots, rows, pairs, pairs, shown_outcomes(rows, ("following", "company")))
