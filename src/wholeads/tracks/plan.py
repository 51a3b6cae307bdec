"""What to take from each trial: all that is decided for the whole study before any is reduced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wholeads.effects.rivals import inseparable
from wholeads.errors import InputError
from wholeads.tracks.comparison.categories import trait_categories
from wholeads.tracks.comparison.holdout import gap_between_parts, matched_lengths, order_memory
from wholeads.tracks.data import Tracks
from wholeads.tracks.individuals import Individuals, who_is_who
from wholeads.tracks.maps.custom import CustomMap
from wholeads.tracks.rules.products import Model
from wholeads.tracks.rules.steps import places, step_duration
from wholeads.tracks.rules.walls import enclosed
from wholeads.tracks.settings import TrackSettings, check_options, glance, resolve
from wholeads.tracks.traits import TrackKey, trait_table, traits_asked

# One group is tested only if it has this many different labellings.
LEAST_IN_ONE_TRIAL = 20
STRETCHES = 8
# Whether the animals are enclosed is judged on at most this many trials.
TRIALS_JUDGED = 7


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """The study's scales, its maps and rule, and where its categories come from.

    `traits` has those asked for, by trial and animal, and `given` the categories of the first.
    Without one the tracks name leaders, and with a `gap` they do so that many seconds before the
    frames compared. `lengths` limits some trials' frames. `individuals` says which tracks are of
    the same animal.
    """

    settings: TrackSettings
    model: Model
    custom: tuple[CustomMap, ...]
    traits: pd.DataFrame
    given: Mapping[TrackKey, str] | None
    gap: float | None
    lengths: Mapping[str, int]
    individuals: Individuals

    @property
    def compare(self) -> str | None:
        """The trait that gives the categories, or None for leaders and followers."""
        return next(iter(self.traits.columns), None)

    @property
    def holds_out(self) -> bool:
        """Whether leaders are named on other frames than are compared."""
        return self.gap is not None

    @property
    def fits(self) -> bool:
        """Whether rules are fitted. The paper fits none."""
        return self.settings.method == "default"


def plan_study(
    tracks: Tracks,
    *,
    compare: str | Sequence[str] | None,
    radius: float | None,
    bin_width: float | None,
    bin_step: float | None,
    neighbours: int | None,
    maps: Sequence[str | CustomMap],
    method: str,
) -> Plan:
    """Check the options, and take from the tracks those that were not given."""
    options = method, radius, bin_width, bin_step, neighbours
    check_options(*options)
    custom = tuple(CustomMap.parse(each) if isinstance(each, str) else each for each in maps)
    asked = traits_asked(tracks, compare)
    categories = [trait_categories(tracks, name) for name in asked]
    given = categories[0] if asked else None
    individuals = who_is_who(tracks, method=method)
    traits = _traits_apart(tracks, asked, individuals)
    glances = {trial.name: glance(trial) for trial in tracks}
    settings = resolve(list(glances.values()), tracks.unit, *options)
    sizes = [len(names) for name, names in tracks.animals.items() if glances[name].frames]
    model = _model(tracks, settings, [each.walls for each in glances.values()], len(sizes))
    careful, testable = method == "default", len(sizes) > 1 or sizes[0] >= LEAST_IN_ONE_TRIAL
    frames = {name: each.frames for name, each in glances.items()}
    lengths = matched_lengths(frames, _whole_trials(given)) if careful and given else {}
    gap = None
    if careful and testable and given is None:
        gap = gap_between_parts([order_memory(trial, settings.radius) for trial in tracks])
    return Plan(settings, model, custom, traits, given, gap, lengths, individuals)


def _traits_apart(tracks: Tracks, asked: list[str], individuals: Individuals) -> pd.DataFrame:
    """Return the traits asked for, or refuse if one adds nothing to the others."""
    traits = trait_table(tracks, asked)
    trial, who = traits.index.get_level_values("trial"), [individuals.of[k] for k in traits.index]
    if found := inseparable(traits, trial=trial.to_numpy(), individual=np.array(who)):
        name, others = found[0], " and ".join(found[1])
        raise InputError(
            f"--compare has {name} and {others}, which cannot be told apart: among the animals "
            f"compared, {name} follows from {others}. Give one of them."
        )
    return traits


def _model(tracks: Tracks, settings: TrackSettings, arenas: list[bool], trials: int) -> Model:
    """Choose the step of the fit, and see whether trials without an arena have walls."""
    scales = settings.radius, settings.typical_speed
    if settings.method != "default":
        return Model(*scales, any(arenas))
    bare = [index for index, given in enumerate(arenas) if not given]
    judged = bare[:: len(bare) // (TRIALS_JUDGED + 1) + 1]
    found = 2 * sum(enclosed(places(tracks[k].positions)) for k in judged) >= max(len(judged), 1)
    stretches, step = STRETCHES if trials < 3 else 1, step_duration(tracks)
    return Model(*scales, found or any(arenas), settings.neighbours, stretches, step, found)


def _whole_trials(given: Mapping[TrackKey, str]) -> dict[str, str]:
    """Return the category of each trial that has only one."""
    found: dict[str, set[str]] = {}
    for (trial, _), category in given.items():
        found.setdefault(trial, set()).add(category)
    return {trial: min(names) for trial, names in found.items() if len(names) == 1}
