"""Populations of tagged animals, drawn at random, of which any number of studies can be made."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import wholeads as wl
from validation.drawn_groups import between
from validation.drawn_pairs import START, own_arrivals, reads
from wholeads.units import HOUR, MINUTE


@dataclass(frozen=True)
class Site:
    """One draw. `days` is the pilot's length, and `visits` a typical animal's on one day."""

    seed: int
    feeder: bool
    days: int
    routine: str
    visits: float
    storms: float
    company: float


def draw_site(seed: int) -> Site:
    """A third of the sites are feeders, and at half the animals keep company."""
    rng = np.random.default_rng([seed, 0])
    feeder = bool(rng.random() < 1 / 3)
    return Site(
        seed,
        feeder,
        days=int(between(rng, 4, 15) if feeder else between(rng, 20, 80)),
        routine="broad" if feeder else str(rng.choice(["broad", "broad", "often", "once"])),
        visits=between(rng, 8, 40) if feeder else between(rng, 0.7, 6),
        storms=rng.uniform(0.1, 0.8),
        company=rng.uniform(0.1, 0.5) * (rng.random() < 0.5),
    )


def study(
    site: Site, follows: np.ndarray, lag: float, days: int, animals: int, number: int
) -> wl.Detections:
    """Simulate study `number` of the set of animals numbered `animals`, named 0, 1 and so on.

    Each visit of a pair's rarer visitor makes one that is followed with the chance in `follows`,
    as (leader, follower). Only an animal's own visits are followed.
    """
    rng, tags = np.random.default_rng([site.seed, 1]), len(follows)
    width = (
        between(rng, 1.5, 5) * HOUR if site.routine == "broad" else between(rng, 10, 45) * MINUTE
    )
    stay = between(rng, 2, 40) if site.feeder else between(rng, 5, 30) * MINUTE
    ping = rng.uniform(1, 3) if site.feeder else between(rng, 45, 180)
    tightness = between(rng, 2, 60) if site.feeder else between(rng, 10, 600)
    lost = rng.uniform(0, 0.2 if site.feeder else 0.4)
    rng = np.random.default_rng([site.seed, 2, animals])
    rates, stays = np.array([[site.visits], [stay]]) * rng.lognormal(0, 0.3, (2, tags))
    peaks = 11 * HOUR + rng.normal(0, width / 2, tags)
    rng = np.random.default_rng([site.seed, 3, animals, number])
    weather = rng.gamma(1 / site.storms**2, site.storms**2, days)
    own = [
        own_arrivals(rng, site.routine, rate * weather, peak, width, (0, 0))
        for rate, peak in zip(rates, peaks, strict=True)
    ]
    for one in range(0, tags - 1, 2):
        meet = own[one][: int(site.company * min(len(own[one]), len(own[one + 1])))]
        own[one + 1][: len(meet)] = meet + rng.normal(0, tightness, len(meet))
    made = [rng.permutation(times) for times in own]
    for follower in range(tags):
        cues = [
            rng.permutation(times)[: rng.binomial(min(len(times), len(own[follower])), share)]
            for times, share in zip(own, follows[:, follower], strict=True)
        ]
        cues = np.concatenate(cues)[: len(own[follower])]
        made[follower][: len(cues)] = cues + rng.gamma(4, lag / 4, len(cues))
    heard = [
        np.unique(np.floor(reads(rng, x, s * rng.gamma(2, 0.5, len(x)), ping, lost, site.feeder)))
        for x, s in zip(made, stays, strict=True)
    ]
    names = np.repeat(np.arange(tags).astype(str), list(map(len, heard)))
    table = pd.DataFrame(
        {"time": START + np.concatenate(heard), "animal": names, "station": "site"}
    )
    return wl.Detections(table, listed=True)
