"""A check of the test on the study's own tracks: animals from different trials cannot interact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wholeads.resampling.executor import Executor
from wholeads.tracks.data import Arena
from wholeads.tracks.kinematics import ARRAYS
from wholeads.tracks.rules.estimates import p_values, within_trial
from wholeads.tracks.rules.followers import Columns, follower_rows, stacked
from wholeads.tracks.rules.products import Model
from wholeads.tracks.rules.solving import Yardstick
from wholeads.tracks.rules.steps import Steps
from wholeads.tracks.rules.walls import middle

# So many tracks are each set among so many others, for at most so many steps.
TRACKS, COMPANY, MOST_STEPS = 24, 8, 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Stranger:
    """One animal's steps, with its arena and its place in the study's tracks."""

    steps: Steps
    arena: Arena
    track: int


def chosen_tracks(trials: pd.Series) -> frozenset[int]:
    """Return tracks that are evenly spread over the study, if it has several trials."""
    spread = np.linspace(0, len(trials) - 1, TRACKS).round().astype(int)
    return frozenset(spread.tolist() if trials.nunique() > 1 else ())


def set_aside(steps: Steps, arena: Arena, track: int, focal: int) -> Stranger:
    """Copy one animal out of its trial."""
    own = {name: getattr(steps, name)[:MOST_STEPS, [focal]] for name in ARRAYS}
    return Stranger(replace(steps, animals=(steps.animals[focal],), **own), arena, track)


def strangers_p(
    strangers: Sequence[Stranger],
    model: Model,
    yardsticks: Mapping[str, Yardstick],
    executor: Executor,
) -> np.ndarray:
    """Return the p-value of each track's gain on animals of other trials, laid over its arena."""
    groups = []
    for k, one in enumerate(strangers):
        others = [s for s in [*strangers[k:], *strangers[:k]] if s.steps.trial != one.steps.trial]
        groups += [[one, *others[:: -(-len(others) // COMPANY)]]] if others else []
    rows = list(executor.map(partial(_among, model, yardsticks), groups))
    p = p_values(within_trial(pd.DataFrame(stacked(rows))), "strength") if rows else np.empty(0)
    return p[~np.isnan(p)]


def _among(model: Model, yardsticks: Mapping[str, Yardstick], group: list[Stranger]) -> Columns:
    """Shorter tracks start again when they end."""
    one, rows = group[0], np.arange(len(group[0].steps.speed))
    fields: dict[str, Any] = {
        name: np.hstack([getattr(each.steps, name).take(rows, 0, mode="wrap") for each in group])
        for name in ARRAYS
    }
    centres = np.array([middle(each.arena)[0] for each in group])
    fields["position"] += (centres[0] - centres)[:, None].view(float)
    for values in fields.values():
        values.flags.writeable = False
    steps = replace(one.steps, animals=tuple(each.steps.animals[0] for each in group), **fields)
    own = {response: each.of([one.track]) for response, each in yardsticks.items()}
    return follower_rows(steps, one.arena, model, own, model.stretch_of(len(rows)), 0)[0]
