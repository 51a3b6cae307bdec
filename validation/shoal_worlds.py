"""Populations of fish, drawn at random, of which any number of studies can be made."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import wholeads as wl
from validation.drawn_groups import between
from wholeads.simulate.shoal import FPS, Fish, swim


@dataclass(frozen=True)
class Population:
    """One draw. Fish differ in how much they heed by the share `variety`, and in pace by a tenth
    of that. A trait is carried by some fish of each trial, or by `whole_groups`."""

    seed: int
    fish: Fish
    animals: int
    seconds: float
    tank: float | None
    noise: float
    variety: float
    whole_groups: bool


def draw_population(seed: int) -> Population:
    """Half have a tank, half have tracking noise, and in a third the fish do not differ."""
    rng = np.random.default_rng([seed, 0])
    fish = Fish(
        turning=between(rng, 0.6, 1.5),
        alignment=between(rng, 0.4, 2),
        speeding=between(rng, 0.5, 1.5),
        speed=between(rng, 60, 120),
        inertia=rng.choice([0, 0.1]),
        zonal=bool(rng.random() < 0.25),
    )
    return Population(
        seed,
        fish,
        animals=int(rng.choice([2, 2, 3, 4, 6])),
        seconds=round(between(rng, 20, 60)),
        tank=between(rng, 200, 600) if rng.random() < 0.5 else None,
        noise=between(rng, 0.05, 0.5) * (rng.random() < 0.5),
        variety=rng.uniform(0.1, 0.35) * (rng.random() < 2 / 3),
        whole_groups=bool(rng.random() < 0.25),
    )


def one_group(world: Population, gains: np.ndarray, trials: int, longer: int, study: int):
    """Record the same fish several times. `gains` is (leader, follower)."""
    rng, fish = np.random.default_rng([world.seed, 1, study]), [world.fish] * world.animals
    tracks = wl.Tracks([_trial(world, fish, gains, longer, k, rng) for k in range(trials)])
    tracks.traits = pd.DataFrame(dict.fromkeys(["animal", "individual"], tracks[0].animals))
    return tracks


def new_groups(world: Population, boldness: float, trials: int, longer: int, study: int):
    """Each trial has new fish. Bold ones heed less by that share, and are a little faster."""
    rng, size = np.random.default_rng([world.seed, 2, study]), world.animals
    bold = (np.arange(trials)[:, None] + np.arange(size) * (not world.whole_groups)) % 2
    swum = []
    for k, kinds in enumerate(bold):
        heeds = (1 - boldness * kinds) * rng.lognormal(0, world.variety, size)
        pace = (1 + boldness * kinds / 10) * rng.lognormal(0, world.variety / 10, size)
        fish = [replace(world.fish, speed=world.fish.speed * each) for each in pace]
        swum.append(_trial(world, fish, np.tile(heeds, (size, 1)), longer, k, rng))
    rows = [(trial.name, animal) for trial in swum for animal in trial.animals]
    traits = pd.DataFrame(rows, columns=["trial", "animal"])
    return wl.Tracks(swum, traits=traits.assign(kind=np.where(bold.ravel(), "bold", "shy")))


def _trial(
    world: Population, fish: list, gains: np.ndarray, longer: int, number: int, rng
) -> wl.tracks.Trial:
    frames = round(longer * world.seconds * FPS)
    trial = swim(fish, gains, frames, rng, tank=world.tank, noise=world.noise)
    return replace(trial, name=f"trial {number:03}")
