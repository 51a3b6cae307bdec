"""Pairs of tagged animals whose habits, tags and study are all drawn at random.

This simulator shares no code with `wholeads.simulate`, and nothing in it is of the model's form.
"""

import numpy as np
import pandas as pd

from wholeads.units import DAY, HOUR, MINUTE, TIDE

START = 1_704_067_200.0
FAMILIES = {
    "Broad routines": {"routine": "broad"},
    "Sharp routines, at most once a day": {"routine": "once"},
    "Sharp routines, several times a day": {"routine": "often"},
    "Routines that drift with the sunrise": {"routine": "drifting"},
    "Tidal routines": {"routine": "tidal"},
    "Companions": {"routine": "broad", "company": True},
    "Companions, with any routines": {"routine": "any", "company": True},
    "Feeders": {"routine": "broad", "feeder": True},
    "Feeders, companions": {"routine": "broad", "feeder": True, "company": True},
}


def drawn_pair(family: str, seed: int, followed: float = 0.0) -> tuple[pd.DataFrame, dict]:
    """Return the detections of animals "a" and "b", and the parameters that were drawn.

    b trails the share `followed` of a's visits, or as many as it makes visits of its own.
    """
    kind = FAMILIES[family]
    rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
    feeder = kind.get("feeder", False)

    def between(low: float, high: float, size: int | None = None) -> np.ndarray:
        return np.exp(rng.uniform(np.log(low), np.log(high), size))

    days = int(between(5, 60) if feeder else between(15, 300))
    rate = between(5, 60, 2) if feeder else between(0.3, 15, 2)
    stay = between(2, 40, 2) if feeder else between(5, 40, 2) * MINUTE
    ping = np.full(2, rng.uniform(1, 3)) if feeder else between(45, 180, 2)
    lost = rng.uniform(0, 0.2 if feeder else 0.5, 2)
    storms = rng.uniform(0, 1)
    weather = rng.gamma(1 / storms**2, storms**2, days) * (rng.random(days) > storms / 2)
    routines = ["broad", "once", "often", "drifting", "tidal"]
    routine = rng.choice(routines, 2) if kind["routine"] == "any" else [kind["routine"]] * 2
    width = np.where(
        np.equal(routine, "broad"), between(1.5, 5, 2) * HOUR, between(5, 45, 2) * MINUTE
    )
    peak = rng.uniform(5, 18) * HOUR + rng.normal(0, width.min(), 2)
    season = rng.uniform(1, 3) * HOUR, rng.uniform(0, 2 * np.pi)
    own = [
        own_arrivals(rng, routine[k], rate[k] * weather, peak[k], width[k], season)
        for k in range(2)
    ]
    company = rng.uniform(0.1, 0.8) if kind.get("company") else 0.0
    tightness = between(2, 60) if feeder else between(10, 600)
    joint = int(company * min(map(len, own)))
    meet = own[rng.integers(2)][:joint]
    own = [
        np.append(times[joint:], meet + rng.normal(0, tightness / 2**0.5, joint)) for times in own
    ]
    lag = between(2, 60) if feeder else between(2, 20) * MINUTE
    cues = rng.permutation(own[0])[: round(followed * min(map(len, own)))]
    own[1] = np.append(
        rng.permutation(own[1])[len(cues) :], cues + rng.gamma(4, lag / 4, len(cues))
    )
    stays = [stay[k] * rng.gamma(2, 0.5, len(own[k])) for k in range(2)]
    # A companion that finds the perch taken does not leave.
    perch = rng.choice(["open", "wait", "leave"][: 2 if company else 3]) if feeder else "open"
    if perch != "open":
        own, stays = one_at_a_time(own, stays, waits=perch == "wait")
    heard = [reads(rng, own[k], stays[k], ping[k], lost[k], feeder) for k in range(2)]
    table = pd.DataFrame(
        {
            "time": START + np.floor(np.concatenate(heard)),
            "animal": np.repeat(["a", "b"], list(map(len, heard))),
            "station": "site",
        }
    )
    drawn = {"days": days, "weather": storms}
    for name, values in {
        "rate": rate,
        "stay": stay,
        "ping": ping,
        "losses": lost,
        "width": width,
    }.items():
        drawn |= {
            f"lower {name}": values.min(),
            f"higher {name}": values.max(),
            f"{name} ratio": values.max() / values.min(),
        }
    drawn |= {"company": company, "looseness": tightness} if company else {}
    return table.drop_duplicates(), drawn


def own_arrivals(
    rng: np.random.Generator,
    routine: str,
    rate: np.ndarray,
    peak: float,
    width: float,
    season: tuple,
) -> np.ndarray:
    """Return one animal's arrivals in random order. `rate` is its visits on each day."""
    period = TIDE if routine == "tidal" else DAY
    due = np.arange(peak % period, len(rate) * DAY, period)
    mood = rng.gamma(3, 1 / 3, len(due) // 3 + 1).repeat(3)[: len(due)]
    count = rng.poisson(rate[(due // DAY).astype(int)] * mood * period / DAY)
    once = routine == "once" or (routine in ("drifting", "tidal") and rng.random() < 0.5)
    due = due.repeat(np.minimum(count, 1) if once else count)
    if routine == "drifting":
        due += season[0] * np.cos(2 * np.pi * due / (365 * DAY) + season[1])
    return rng.permutation(due + rng.normal(0, width, len(due)))


def one_at_a_time(own: list, stays: list, *, waits: bool) -> tuple[list, list]:
    """A bird that finds the perch taken waits its turn, or leaves unread."""
    visits = sorted(
        (time, stay, k) for k in range(2) for time, stay in zip(own[k], stays[k], strict=True)
    )
    kept, free = [[], []], -np.inf
    for time, stay, k in visits:
        if waits or time >= free:
            kept[k].append((max(time, free), stay))
            free = max(time, free) + stay + 1
    times, lengths = zip(*(np.reshape(each, (-1, 2)).T for each in kept), strict=True)
    return list(times), list(lengths)


def reads(
    rng: np.random.Generator,
    arrivals: np.ndarray,
    stays: np.ndarray,
    ping: float,
    lost: float,
    passive: bool,
) -> np.ndarray:
    """A passive tag is read as it lands. An acoustic tag's timer runs all the time."""
    if passive:
        count = (stays // ping).astype(int) + 1
        turn = np.arange(count.sum()) - np.repeat(count.cumsum() - count, count)
        return (arrivals.repeat(count) + turn * ping)[(turn == 0) | (rng.random(len(turn)) >= lost)]
    if not len(arrivals):
        return arrivals
    length = np.ptp(arrivals) + stays.max() + 20 * ping
    pings = (
        arrivals.min()
        - 10 * ping
        + np.cumsum(ping * rng.uniform(0.5, 1.5, int(1.02 * length / ping) + 20))
    )
    there = np.searchsorted(np.sort(arrivals), pings) > np.searchsorted(
        np.sort(arrivals + stays), pings
    )
    return pings[there & (rng.random(len(pings)) >= lost)]
