"""Detections as a pilot: the power of the next study, by its numbers of tags and days."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from wholeads.detections import tables
from wholeads.detections.following.directions import directions_of
from wholeads.detections.following.links import pair_links
from wholeads.detections.following.longer_studies import as_pilot, rarer_visits
from wholeads.detections.following.measures import animal_measures, measure_weights, shared_doubt
from wholeads.detections.following.model import Model
from wholeads.detections.traits.animal_traits import held_constant, shared_tests
from wholeads.planning.power import adjusted_level, link_power
from wholeads.planning.table import (
    LEVEL,
    LINK,
    MAIN_MULTIPLES,
    TRAIT,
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
# A window of this many mean lags holds most of the following.
WINDOW_PER_LAG = 1.5
DRAWS = 3000


class _Following(NamedTuple):
    """What the pilot shows: a share of visits, a lag, and whether any link is significant."""

    share: float
    lag: float
    found: bool


def detection_power(analysis: "DetectionAnalysis") -> pd.DataFrame:
    """Return the rows of `plan.csv`. There are none if the pilot is too small to tell."""
    days = np.ptp(analysis.detected.time) / DAY
    days = math.ceil(days) if days >= 10 else significant_digits(days)
    size = Size("tags", len(analysis.detected.heard), "days", days)
    if analysis.model is None or not analysis.model.tested.any():
        return plan_table([], size, ["lag"])
    tested = analysis.model.keep(analysis.model.tested)
    own = _own_following(tested, analysis.alpha)
    tests, noise = _trait_tests(analysis, analysis.model, own.lag), partial(_noise, size.count)
    traits = list(trait_rows(tests, OUTCOMES, size, noise))
    link = list(_link_rows(analysis, tested, own, size))
    return plan_table(
        traits + link if analysis.settings["traits_asked"] else link + traits, size, ["lag"]
    )


def _trait_tests(analysis: "DetectionAnalysis", model: Model, lag: float) -> pd.DataFrame:
    """Return the traits' tests, with the errors of following at `lag`, and the artefacts' `doubt`.

    The measures' window is where the evidence is. In a pilot it falls much by chance, and errors
    differ thirtyfold between windows, while a study that finds the effect finds its window too.
    """
    tests = analysis.effects[analysis.effects["question"] == TRAIT].reset_index(drop=True)
    if tests.empty or analysis.leaders is None:
        return tests
    own, windows = (
        directions_of(model.order, [model], analysis.alpha),
        model.routines.scales.windows,
    )
    holding = np.abs(np.log(np.divide(windows, WINDOW_PER_LAG * lag))).argmin()
    at_lag = own._replace(window=np.where(own.linked, own.window, holding))
    measures, names = animal_measures(model, at_lag), [x.name for x in analysis.trait_classes]
    leaders = analysis.leaders.set_index("animal").reindex(model.routines.visits.arrivals.animals)
    traits = pd.DataFrame({x: leaders.get(f"{x}_given", leaders.get(x)) for x in names})
    known = traits[measures["leading"].notna().to_numpy()]
    given = held_constant(known, names, asked=analysis.settings["traits_asked"])
    weights = measure_weights(model, at_lag)
    # Only the errors are wanted, and they take no relabelling.
    again = [
        row | {"doubt": shared_doubt(model, at_lag, leverage @ weights[row["outcome"]])}
        if leverage is not None
        else row
        for row, leverage in shared_tests(traits, given, measures, rivals=False, resamples=1)
    ]
    errors = pd.DataFrame(again, columns=["error", "measurement_error", "freedom", "doubt"])
    return tests.assign(**errors.astype(float))


def _noise(tags: int, _outcome: str, more: int, longer: int) -> float:
    """Return a measure's variance over the pilot's. Each further partner adds chance encounters."""
    return (more * tags - 1) / (tags - 1) / longer


def _link_rows(
    analysis: "DetectionAnalysis", tested: Model, own: _Following, size: Size
) -> Iterator[Row]:
    """Plant following in tested pairs drawn at random, in place of their own order."""
    rng = stream(analysis.settings["seed"], "plan")
    pilot = as_pilot(tested, own.lag, rng, analysis.executor)
    # Some followed visits go unheard, or merge with the follower's others.
    share = own.share / max(np.max(pilot.adds[0] - pilot.adds[1]), own.share, 1e-9)
    rows = np.resize(rng.permutation(len(pilot.pairs)), DRAWS)
    followers = pilot.pairs[rows, 1]
    cycles = np.ptp(tested.routines.time) / tested.routines.scales.cycles[0]
    links, families = analysis.pairs["significant"].sum(), 1 + (analysis.roles is not None)
    for effect, as_in_pilot in effects_to_plant(SHARES, share).items():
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
                "pilot_found": own.found,
                **link_power(partial(_found, p[longer]), followers, cycles),
                "power_adjusted": (p[longer] <= level).mean(),
                "lag": own.lag,
            }


def _found(p: np.ndarray, factor: float) -> np.ndarray:
    """Say which draws would reach the level, with their scores multiplied by `factor`."""
    return (factor * special.ndtri(p / 2) <= special.ndtri(LEVEL / 2)).astype(float)


def _own_following(tested: Model, alpha: float) -> _Following:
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
    return _Following(share, significant_digits(lag), bool(sure.any()))
