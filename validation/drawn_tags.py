"""Groups of tagged animals drawn at random, in which following and company can be planted.

Like `drawn_pairs`, whose routines and tags it uses, it shares no code with `wholeads.simulate`.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import wholeads as wl
from validation.drawn_groups import between
from validation.drawn_pairs import START, own_arrivals, reads
from wholeads.units import DAY, HOUR, MINUTE

ROUTINES = ["broad", "broad", "once", "often", "drifting", "tidal"]


@dataclass(frozen=True)
class Group:
    """Habits and tags, with a value for each animal or for each leader and follower.

    `follows` is the share of a leader's own visits that a follower trails, and `moods` how much
    that varies from day to day. `company` is the share of two animals' visits made together.
    Everyone also joins flocks, as often as its `sociability` says.
    """

    days: int
    feeder: bool
    routine: str
    storms: float
    lag: float
    tightness: float
    moods: float
    rate: np.ndarray
    peak: np.ndarray
    width: np.ndarray
    stay: np.ndarray
    ping: np.ndarray
    lost: np.ndarray
    sociability: np.ndarray
    follows: np.ndarray
    company: np.ndarray

    @property
    def names(self) -> np.ndarray:
        """The animals' names."""
        return np.array([f"{number:02}" for number in range(len(self.rate))])

    def about(self) -> dict[str, float]:
        """The parameters by which results are sorted into regions."""
        numbers = {"animals": len(self.rate), "days": self.days, "weather": self.storms}
        numbers |= {"daily variation": self.moods, "flocking": self.sociability.mean()}
        numbers |= {"width of routine": self.width.mean()}
        return numbers | {"rate of visits": self.rate.mean(), "stay": self.stay.mean()}


def drawn_tags(rng: np.random.Generator) -> Group:
    """Return 8 to 24 animals at a receiver or a feeder. Half the groups flock. Nobody follows."""
    animals, feeder, routine = int(between(rng, 8, 25)), rng.random() < 0.3, rng.choice(ROUTINES)

    def around(low: float, high: float, spread: float) -> np.ndarray:
        return between(rng, low, high) * np.exp(rng.uniform(-spread, spread, animals))

    width = around(1.5 * HOUR, 4 * HOUR, 0.3) if routine == "broad" else around(600, 2400, 0.3)
    return Group(
        days=int(between(rng, 8, 30) if feeder else between(rng, 30, 160)),
        feeder=feeder,
        routine="broad" if feeder else routine,
        storms=rng.uniform(0.05, 0.8),
        lag=between(rng, 3, 40) if feeder else between(rng, 3, 15) * MINUTE,
        tightness=between(rng, 2, 60) if feeder else between(rng, 10, 600),
        moods=rng.uniform(0.01, 0.7),
        rate=around(6, 25, 0.7) if feeder else around(0.7, 4, 0.7),
        peak=rng.uniform(6, 17) * HOUR + rng.normal(0, width.min() / 2, animals),
        width=around(2 * HOUR, 4 * HOUR, 0.3) if feeder else width,
        stay=around(3, 20, 0.5) if feeder else around(8 * MINUTE, 25 * MINUTE, 0.5),
        ping=np.full(animals, rng.uniform(1, 3)) if feeder else around(70, 130, 0.3),
        lost=rng.uniform(0, 0.2 if feeder else 0.4, animals),
        sociability=rng.uniform(0, 1, animals) * rng.uniform(0.2, 0.8) * (rng.random() < 0.5),
        follows=np.zeros((animals, animals)),
        company=np.zeros((animals, animals)),
    )


def unlike(rng: np.random.Generator, group: Group, which: np.ndarray, *, tags: bool) -> Group:
    """Give some animals other rates and routines, and perhaps other stays and tags."""

    def factor(most: float) -> np.ndarray:
        return between(rng, 1 / most, most) ** which.astype(float)

    later = rng.normal(0, group.width.mean()) * which
    group = replace(
        group, rate=group.rate * factor(3), peak=group.peak + later, width=group.width * factor(2)
    )
    if tags:
        ping = group.ping * (1 if group.feeder else factor(1.7))
        group = replace(group, stay=group.stay * factor(2.5), ping=ping)
    return group


def true_visits(rng: np.random.Generator, group: Group, first_day: int = 0) -> pd.DataFrame:
    """Return each visit's `time` and `animal`, and any `leader` whose `cue` it trails or joins."""
    storms, season = group.storms, (rng.uniform(1, 3) * HOUR, rng.uniform(0, 2 * np.pi))
    weather = rng.gamma(1 / storms**2, storms**2, group.days)
    moods = rng.gamma(1 / group.moods**2, group.moods**2, group.days)

    def arrivals(rate: float, peak: float, width: float) -> np.ndarray:
        return own_arrivals(rng, group.routine, rate * weather, peak, width, season)

    def joining(times: np.ndarray, share: float) -> np.ndarray:
        times = times[rng.random(len(times)) < share]
        return times + rng.normal(0, group.tightness, len(times))

    usual = group.rate.mean(), group.peak.mean(), group.width.mean()
    own = [arrivals(*each) for each in zip(group.rate, group.peak, group.width, strict=True)]
    flocks = arrivals(*usual)
    parts = [(times, animal, -1, np.nan) for animal, times in enumerate(own)]
    parts += [
        (joining(flocks, x), animal, -1, np.nan) for animal, x in enumerate(group.sociability)
    ]
    for pair in np.argwhere(np.triu(group.company)):
        meetings = joining(arrivals(*usual), group.company[*pair])
        one, other = joining(meetings, 1), joining(meetings, 1)
        parts += [(one, pair[0], -1, np.nan), (other, pair[1], pair[0], one)]
    for leader, follower in np.argwhere(group.follows):
        mood = moods[(own[leader] // DAY).astype(int).clip(0, group.days - 1)]
        cues = own[leader][rng.random(len(mood)) < group.follows[leader, follower] * mood]
        parts.append((cues + rng.gamma(4, group.lag / 4, len(cues)), follower, leader, cues))
    columns = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
    names = ["time", "animal", "leader", "cue"]
    visits = pd.DataFrame(dict(zip(names, map(np.concatenate, columns), strict=True)))
    visits = visits[visits["time"].between(0, group.days * DAY)]
    later = START + first_day * DAY
    return visits.assign(time=visits["time"] + later, cue=visits["cue"] + later)


def heard(
    rng: np.random.Generator, group: Group, visits: pd.DataFrame, **traits: np.ndarray
) -> wl.Detections:
    """Return the detections of these visits."""
    times = []
    for animal, habits in enumerate(zip(group.stay, group.ping, group.lost, strict=True)):
        own = visits["time"].to_numpy()[visits["animal"] == animal]
        stays = habits[0] * rng.gamma(2, 0.5, len(own))
        times.append(np.unique(np.floor(reads(rng, own, stays, *habits[1:], group.feeder))))
    animal = pd.Categorical.from_codes(
        np.repeat(np.arange(len(times)), list(map(len, times))), group.names
    )
    table = pd.DataFrame({"time": np.concatenate(times), "animal": animal, "station": "site"})
    return wl.Detections(table, traits=pd.DataFrame(traits, group.names), listed=True)


def recorded(group: Group, visits: pd.DataFrame, found: pd.DataFrame) -> tuple[np.ndarray, ...]:
    """Count each leader and follower's planted trailings that are on record, and all arrivals.

    A true visit is on record if it is the last before one of the visits that were `found`.
    Others went unheard, or ran into the animal's previous visit.
    """
    on_record, arrivals = [], np.zeros(len(group.rate))
    for animal, name in enumerate(group.names):
        own = np.sort(visits["time"].to_numpy()[visits["animal"] == animal])
        starts = found["arrival"].to_numpy()[found["animal"] == name] + 1
        starts = starts[(starts >= own.min(initial=np.inf)) & (starts <= own.max(initial=0) + HOUR)]
        on_record.append(own[np.searchsorted(own, starts) - 1])
        arrivals[animal] = len(starts)
    known, trailed = np.concatenate(on_record), np.zeros(group.follows.shape)
    both = visits[visits["time"].isin(known) & visits["cue"].isin(known)]
    np.add.at(trailed, (both["leader"], both["animal"]), 1)
    return trailed, arrivals
