"""One trial, from its positions to the few sums that every later step works on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from wholeads.resampling.executor import Executor
from wholeads.tracks.comparison.roles import roles_and_frames
from wholeads.tracks.data import Trial
from wholeads.tracks.edits import Edits
from wholeads.tracks.kinematics import Motion, kinematics
from wholeads.tracks.maps.sums import standard_sums
from wholeads.tracks.plan import Plan
from wholeads.tracks.rules.products import Model, products
from wholeads.tracks.rules.steps import frames_in, in_steps, places, steps_within
from wholeads.tracks.rules.walls import outline
from wholeads.tracks.screening.check import Screened, screen_trial


@dataclass(frozen=True, eq=False)
class Reduced:
    """A trial's rows of the data check, and one entry per usable animal in each other field.

    `sums` lists the three standard maps, the custom maps and the fitted responses. `signature`
    describes a track in numbers that neither its name nor the arena's orientation affects.
    `stride` is the number of frames in a step of the fit.
    """

    trial: str
    check: pd.DataFrame
    suspects: pd.DataFrame
    edits: Edits | None
    animals: tuple[str, ...] = ()
    roles: list[str | None] = field(default_factory=list)
    frames: list[int] = field(default_factory=list)
    signature: list[tuple[float, ...]] = field(default_factory=list)
    sums: list[list[np.ndarray]] = field(default_factory=list)
    stride: int = 1


def checked_motion(plan: Plan, trial: Trial) -> tuple[Screened, Motion]:
    """Run the data check, and return what it leaves with its motion."""
    screened = screen_trial(
        trial.packed(), method=plan.settings.method, radius=plan.settings.radius
    )
    return screened, kinematics(screened.trial, min_speed=screened.min_speed)


def reduce_trial(plan: Plan, screened: Screened, motion: Motion, executor: Executor) -> Reduced:
    """Choose the frames of a checked trial to compare, and sum them animal by animal."""
    trial, check = screened.trial, (screened.animals, screened.suspects, screened.edits)
    if len(trial.animals) < 2:
        return Reduced(trial.name, *check)
    roles, compared = roles_and_frames(plan, trial, motion)
    focals = range(len(trial.animals))
    signature = [_signature(motion, focal) for focal in focals]
    motion = motion.frames(compared)
    moving = ~np.isnan(motion.heading[..., 0])
    sums = list(executor.map(partial(_map_sums, plan, motion), focals))
    if plan.fits:
        fitted = _rule_sums(plan.model, screened, compared, executor)
        sums = [maps + rules for maps, rules in zip(sums, fitted, strict=True)]
    frames = moving.sum(axis=0).tolist()
    stride = frames_in(plan.model.step, trial)
    return Reduced(trial.name, *check, trial.animals, roles, frames, signature, sums, stride)


def _rule_sums(
    model: Model, screened: Screened, compared: slice, executor: Executor
) -> Iterator[list[np.ndarray]]:
    trial = screened.trial
    steps = in_steps(trial, model.step, screened.min_speed)
    arena = trial.arena or (outline(places(steps.position)) if model.finds_walls else None)
    each = partial(products, steps, steps_within(trial, model.step, compared), arena, model)
    return executor.map(each, range(len(trial.animals)))


def _map_sums(plan: Plan, motion: Motion, focal: int) -> list[np.ndarray]:
    standard = standard_sums(motion, focal, plan.settings.bins, plan.settings.neighbours)
    return standard + [custom.sums(motion, focal, plan.settings) for custom in plan.custom]


def _signature(motion: Motion, focal: int) -> tuple[float, ...]:
    """Single precision hides the rounding that turning the arena brings."""
    speed, turn = np.nan_to_num(motion.speed[:, focal]), np.nan_to_num(motion.turn_rate[:, focal])
    return tuple(np.array([speed.sum(), turn @ turn, speed @ np.arange(len(speed))], np.float32))
