"""The worlds of `wholeads simulate`, and their plain tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from wholeads.detections.data import Detections
from wholeads.errors import InputError, require_choice, require_positive
from wholeads.simulate.flock import simulate_flock
from wholeads.simulate.influence import random_influence, simulate_influence
from wholeads.simulate.networks import random_links, with_sexes
from wholeads.simulate.shoal import FISH, simulate_shoals
from wholeads.simulate.toy import simulate_toy
from wholeads.simulate.visits import WORLDS, World, planted_links, simulate_visits
from wholeads.tracks.data import Tracks

MOST_ANIMALS, MOST_STEPS = 5000, 10_000_000


@dataclass(frozen=True, repr=False)
class Simulation:
    """Simulated data, and what was planted in them.

    Attributes
    ----------
    data : Tracks or Detections
    truth : pandas.DataFrame
        The planted links, or each animal's planted traits.

    Examples
    --------
    >>> import wholeads as wl
    >>> simulation = wl.simulate.simulate_kind("following", length=30)
    >>> simulation.truth[["leader", "follower"]].to_numpy().tolist()
    [['A01', 'A02']]
    """

    data: Tracks | Detections
    truth: pd.DataFrame

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the plain tables, by file name."""
        data, traits = self.data, self.data.traits
        if isinstance(data, Tracks):
            tables = {"tracks.csv": _long_table(data), "animals.csv": traits}
        else:
            time = data.table["time"]
            when = pd.to_datetime(time, unit="s", utc=True).dt.as_unit("s") if data.dated else time
            animals = None if traits is None else traits.rename_axis("animal").reset_index()
            table = data.table.assign(time=when)
            table = table if data.places is None else table.join(data.places, "station")
            tables = {"detections.csv": table, "animals.csv": animals}
        tables["truth.csv"] = self.truth
        return {name: table for name, table in tables.items() if table is not None}

    def __repr__(self) -> str:
        return f"<Simulation: {self.data!r} and {len(self.truth)} rows of truth>"


def _long_table(tracks: Tracks) -> pd.DataFrame:
    parts = []
    for trial in tracks:
        frame, animal = np.indices(trial.positions.shape[:2]).reshape(2, -1)
        x, y = trial.positions.reshape(-1, 2).round(4).T
        where = {"animal": pd.Categorical.from_codes(animal, trial.animals), "x": x, "y": y}
        when = {"frame": frame, "time": frame / trial.fps}
        parts.append(pd.DataFrame({"trial": trial.name, **when, **where}))
    return pd.concat(parts, ignore_index=True)


def _tracks(simulate: Callable[..., Tracks], **options: object) -> Simulation:
    tracks = simulate(**options)
    return Simulation(tracks, tracks.traits)


def _toy(*, seed: int, length: int = 1000, animals: int = 2) -> Simulation:
    require_choice("The toy model's number of animals", str(animals), ["2"])
    truth = pd.DataFrame({"leader": ["A"], "follower": ["B"], "excess": [4.0], "window": [0.2]})
    return Simulation(simulate_toy(length=length, seed=seed), truth)


def _visits(world: str, *, seed: int, length: int = 400, animals: int = 2) -> Simulation:
    detections = simulate_visits(world, animals=animals, days=length, seed=seed)
    return Simulation(detections, planted_links(WORLDS[world].links, animals))


def _network(stations: int, *, seed: int, length: int = 200, animals: int = 10) -> Simulation:
    links = random_links(animals, seed=seed, share=0.25)
    world = World(length, stations, visits=(stations**-0.5,), links=links)
    detections = simulate_visits(world, animals=animals, seed=seed)
    if stations > 1:
        names = detections.table["station"].cat.categories
        angle = 2 * np.pi * np.arange(len(names)) / len(names)
        ring = {"x": 900 * np.cos(angle), "y": 500 * np.sin(angle)}
        detections = replace(detections, places=pd.DataFrame(ring, names).round())
    return Simulation(with_sexes(detections, animals), planted_links(links, animals))


def _shoals(*, length: int = 4800, **options: object) -> Simulation:
    return _tracks(simulate_shoals, trials=20, frames=length, **options)


def _influence(*, seed: int, length: int = 4800, animals: int = 6) -> Simulation:
    planted = random_influence(animals, seed)
    tracks = simulate_influence(planted, trials=3, frames=length, seed=seed, tank=400, noise=0.2)
    names, (leader, follower) = np.array(tracks[0].animals), np.nonzero(planted)
    return Simulation(tracks, pd.DataFrame({"leader": names[leader], "follower": names[follower]}))


def _flock(*, length: int = 6000, **options: object) -> Simulation:
    return _tracks(simulate_flock, frames=length, **options)


KINDS: dict[str, Callable[..., Simulation]] = {
    "pairs": _shoals,
    "identical-pairs": partial(_shoals, kinds={"one": FISH, "other": FISH}),
    "influence": _influence,
    "flock": _flock,
    "toy": _toy,
    **{world: partial(_visits, world) for world in WORLDS},
    "network": partial(_network, 1),
    "array": partial(_network, 5),
}


def simulate_kind(
    kind: str, *, seed: int = 0, animals: int | None = None, length: int | None = None
) -> Simulation:
    """Simulate one of the worlds of `wholeads simulate`.

    Parameters
    ----------
    kind : str
        A key of `KINDS`.
    seed : int
    animals : int, optional
        The size of a group, or the number of tagged animals.
    length : int, optional
        Frames for tracks, and days for detections.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> list(simulate_kind("influence", length=100).truth)
    ['leader', 'follower']
    """
    require_choice("KIND", kind, KINDS)
    require_positive("--length", length)
    if (animals or 2) * (length or 1) > MOST_STEPS or (animals or 2) > MOST_ANIMALS:
        raise InputError(
            f"Give --animals up to {MOST_ANIMALS:,}, and up to {MOST_STEPS:,} for --animals times "
            "--length."
        )
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give a whole number, 0 or above.")
    sizes = {"animals": animals, "length": length}
    return KINDS[kind](seed=seed, **{name: n for name, n in sizes.items() if n is not None})
