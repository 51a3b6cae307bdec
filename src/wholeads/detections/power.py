"""Detections as a pilot: the power of the next study, by its numbers of tags and days."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from wholeads.detections import tables
from wholeads.detections.following.links import pair_links
from wholeads.detections.following.longer_studies import as_pilot, rarer_visits
from wholeads.detections.following.model import Model
from wholeads.planning.power import adjusted_level, link_power
from wholeads.planning.table import (
    LEVEL,
    LINK,
    MAIN_MULTIPLES,
    Row,
    Size,
    effects_to_plant,
    plan_table,
    significant_digits,
)
from wholeads.planning.traits import trait_rows
from wholeads.resampling.seeds import stream
from wholeads.units import DAY

if TYPE_CHECKING:
    from wholeads.detections.analysis import DetectionAnalysis

SHARES = (0.02, 0.05, 0.1, 0.2)
SHARE_UNIT = "share of visits followed"
OUTCOMES = {"leading": "followers per arrival", "following": "share of arrivals that follow"}
# Where the pilot shows no lag, one is planted at this share of the longest window: 5 minutes of an
# hour for tags on a timer, and 30 seconds for tags that are read at once.
TIMER_LAG, PASSIVE_LAG = 1 / 12, 1 / 120
DRAWS = 3000


def detection_power(analysis: "DetectionAnalysis") -> pd.DataFrame:
    """Return the rows of `plan.csv`. There are none if the pilot is too small to tell."""
    days = np.ptp(analysis.detected.time) / DAY
    days = math.ceil(days) if days >= 10 else significant_digits(days)
    size = Size("tags", len(analysis.detected.heard), "days", days)
    traits = trait_rows(analysis.effects, OUTCOMES, size, partial(_noise, size.count))
    return plan_table((*traits, *_link_rows(analysis, size)), size, ["lag"])


def _noise(tags: int, _outcome: str, more: int, longer: int) -> float:
    """Return a measure's variance over the pilot's. Each further partner adds chance encounters."""
    return (more * tags - 1) / (tags - 1) / longer


def _link_rows(analysis: "DetectionAnalysis", size: Size) -> Iterator[Row]:
    """Plant following in tested pairs drawn at random, in place of their own order."""
    if analysis.model is None or not analysis.model.tested.any():
        return
    tested = analysis.model.keep(analysis.model.tested)
    rng = stream(analysis.settings["seed"], "plan")
    followed, lag = _own_following(tested, analysis.alpha)
    pilot = as_pilot(tested, lag, rng, analysis.executor)
    # Some followed visits go unheard, or merge with the follower's others.
    own = min(followed / max(np.max(pilot.adds[0] - pilot.adds[1]), followed, 1e-9), 1)
    rows = np.resize(rng.permutation(len(pilot.pairs)), DRAWS)
    followers = pilot.pairs[rows, 1]
    links, families = analysis.pairs["significant"].sum(), 1 + (analysis.roles is not None)
    for effect, as_in_pilot in effects_to_plant(SHARES, own).items():
        p = {longer: pilot.p_values(rows, effect, longer, rng) for longer in MAIN_MULTIPLES}
        for more, longer, sizes in size.grid(by_length=True):
            pairs = len(tested.encounters.pairs) * more * (more * size.count - 1) / (size.count - 1)
            level = adjusted_level(analysis.alpha, links * more, pairs * families)
            yield sizes | {
                "question": LINK,
                "outcome": "strength",
                "effect": effect,
                "effect_unit": SHARE_UNIT,
                "as_in_pilot": as_in_pilot,
                **link_power(partial(_found, p[longer]), followers, max(size.length, 1)),
                "power_adjusted": (p[longer] <= level).mean(),
                "lag": lag,
            }


def _found(p: np.ndarray, factor: float) -> np.ndarray:
    """Say which draws would reach the level, with their scores multiplied by `factor`."""
    return (factor * special.ndtri(p / 2) <= special.ndtri(LEVEL / 2)).astype(float)


def _own_following(tested: Model, alpha: float) -> tuple[float, float]:
    """Return the median share and lag of the pilot's links, or the share of its surest pair."""
    routines, order, links = tested.routines, tested.order, pair_links(tested)
    windows = np.array(routines.scales.windows)
    sure = tables.adjusted(links, alpha)["significant"].to_numpy()
    rows = np.flatnonzero(sure) if sure.any() else [links["p"].argmin()]
    counts = (links["strength"] * links["follower_arrivals"]).to_numpy()[rows]
    share = float(np.median(counts / rarer_visits(routines, tested.encounters.pairs[rows]).clip(1)))
    lag = windows[-1] * (TIMER_LAG if routines.visits.timing.on_timer else PASSIVE_LAG)
    if sure.any():
        excess = np.where(order.first_leads[:, None], order.excess, -order.excess)[rows]
        reached = np.maximum.accumulate(np.pad(excess, ((0, 0), (1, 0))), axis=1)
        halfway = zip(counts / 2, reached, strict=True)
        lag = np.median([np.interp(half, each, [0, *windows]) for half, each in halfway])
    return share, significant_digits(lag)
