"""A study reduced to per-animal sums, with its categories and what may be relabelled (S3)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.resampling.executor import LOCAL, Executor, serial_blas
from wholeads.resampling.relabel import UNLABELLED, Design, Item, design
from wholeads.tracks.comparison.roles import ROLES
from wholeads.tracks.data import Tracks, Trial
from wholeads.tracks.edits import Edits
from wholeads.tracks.maps.bins import Bins
from wholeads.tracks.maps.custom import CustomMap
from wholeads.tracks.maps.sums import CHANNELS, CURVE_CHANNELS, CURVE_MEASURES, MEASURES, MapSums
from wholeads.tracks.plan import Plan, plan_study
from wholeads.tracks.reduction import Reduced, checked_motion, reduce_trial
from wholeads.tracks.rules.products import RESPONSES, Model
from wholeads.tracks.rules.solving import RuleSums, Yardstick, rule_sums, yardstick
from wholeads.tracks.settings import TrackSettings
from wholeads.tracks.traits import TrackKey

MAX_BYTES, MAX_MAP_BINS = 2**30, 100_000
# By default, a bin needs this many samples, and this share of the mean in the smallest category.
LEAST_SAMPLES, LEAST_SHARE = 10, 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Everything that maps, fitted rules and tests need. It holds no frames.

    Attributes
    ----------
    plan : Plan
        What was decided for the whole study before any trial was reduced.
    categories : tuple of str
        The only one is "all" when there is nothing to compare.
    tracks : pandas.DataFrame
        One row per usable animal of each trial, in the order of all the sums and of the design.
    animals, suspects : pandas.DataFrame
        The data check.
    design : Design
        Which tracks may exchange their categories.
    maps, rules : list
        Each track's sums for the maps, and for the fitted rule of each response.
    yardsticks : dict
        The shared rule of each response, on which `fit_influence` measures the gains.
    edits : dict
        What the data check did to each trial, so that `fit_influence` need not run it again.

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=6, frames=600, seed=1)
    >>> study = wl.tracks.reduce_tracks(tracks, compare="kind")
    >>> study.categories
    ('bold', 'shy')
    """

    plan: Plan
    categories: tuple[str, ...]
    tracks: pd.DataFrame
    animals: pd.DataFrame
    suspects: pd.DataFrame
    design: Design
    maps: list[MapSums]
    rules: list[RuleSums]
    yardsticks: dict[str, Yardstick]
    edits: dict[str, Edits]

    @property
    def compare(self) -> str | None:
        """The trait that gives the categories, or None for leaders and followers."""
        return self.plan.compare

    @property
    def settings(self) -> TrackSettings:
        """The options as resolved."""
        return self.plan.settings

    @property
    def model(self) -> Model:
        """The form of the fitted rules."""
        return self.plan.model

    def __repr__(self) -> str:
        trials, categories = self.tracks["trial"].nunique(), len(self.categories)
        return f"<Study: {trials} trials, {len(self.tracks)} tracks, {categories} categories>"


@serial_blas()
def reduce_tracks(
    tracks: Tracks,
    *,
    compare: str | None = None,
    radius: float | None = None,
    bin_width: float | None = None,
    bin_step: float | None = None,
    neighbours: int | None = None,
    maps: Sequence[str | CustomMap] = (),
    method: str = "default",
    executor: Executor = LOCAL,
) -> Study:
    """Reduce the trials, one at a time, to the sums that maps, rules and tests work on.

    Parameters
    ----------
    tracks : Tracks
    compare : str, optional
        The trait that gives the categories. By default they are leaders and followers.
    radius, bin_width, bin_step : float, optional
        The reach of the maps and their bins, in the unit of the tracks.
    neighbours : int, optional
        Keep only this many nearest neighbours.
    maps : sequence of str or CustomMap
        Further maps, such as "turning_force:x,y".
    method : {"default", "published"}
    executor : Executor
        Where the trials run.

    Returns
    -------
    Study

    Examples
    --------
    >>> from wholeads.simulate import simulate_shoals
    >>> reduce_tracks(simulate_shoals(trials=3, frames=400, seed=1), compare="kind")
    <Study: 3 trials, 6 tracks, 2 categories>
    """
    tracks = tracks.packed()
    plan = plan_study(
        tracks,
        compare=compare,
        radius=radius,
        bin_width=bin_width,
        bin_step=bin_step,
        neighbours=neighbours,
        maps=maps,
        method=method,
    )
    sums = StudySums(plan, tracks)
    for reduced in executor.map(partial(_reduce, plan, executor.within_task), tracks, "Trials"):
        sums.add(reduced)
    return sums.study()


def _reduce(plan: Plan, executor: Executor, trial: Trial) -> Reduced:
    return reduce_trial(plan, *checked_motion(plan, trial), executor)


class StudySums:
    """Gathers the trials' sums as they arrive, so that none is held twice."""

    def __init__(self, plan: Plan, tracks: Tracks) -> None:
        self._plan = plan
        self._sums = _allocate(plan, sum(map(len, tracks.animals.values())))
        self._trials: list[Reduced] = []
        self._rows = 0

    def add(self, trial: Reduced) -> None:
        """Move one trial's sums into the study's arrays."""
        while trial.sums:
            for array, own in zip(self._sums, trial.sums.pop(0), strict=True):
                array[self._rows] = own
            self._rows += 1
        self._trials.append(trial)

    def study(self) -> Study:
        """Label the tracks, and work out what may be relabelled."""
        return _study(self._plan, self._trials, self._sums)


def _study(plan: Plan, trials: list[Reduced], sums: list[np.ndarray]) -> Study:
    table, categories = _labelled(trials, plan.given)
    who = plan.individuals.of
    signatures = [signature for trial in trials for signature in trial.signature]
    labels = pd.Index(categories).get_indexer(table["category"])
    keys = list(zip(table["trial"], table["animal"], strict=True))
    order = sorted(range(len(keys)), key=signatures.__getitem__)
    relabelling = design([Item(k, keys[k][0], who[keys[k]], labels[k]) for k in order])

    sums = [array[: len(table)] for array in sums]
    layouts = _layouts(plan)
    smallest = np.bincount(labels[labels != UNLABELLED]).min() / len(labels)
    map_sums = [
        MapSums(*layout, array, _min_count(array, smallest) if plan.fits else 1)
        for layout, array in zip(layouts, sums, strict=False)
    ]
    products = list(zip(RESPONSES, sums[len(layouts) :], strict=False))
    strides = [trial.stride for trial in trials for _ in trial.animals]
    check = pd.concat([trial.check for trial in trials], ignore_index=True)
    check = check.merge(table, "left", ["trial", "animal"]).fillna({"frames_compared": 0})
    check["individual"] = plan.individuals.labels(check["trial"], check["animal"])
    return Study(
        plan,
        categories,
        table,
        check.astype({"frames_compared": int}),
        pd.concat([trial.suspects for trial in trials], ignore_index=True),
        relabelling,
        map_sums,
        [fit for each in products if (fit := rule_sums(*each, plan.model, strides))],
        {each[0]: rule for each in products if (rule := yardstick(*each, plan.model))},
        {trial.trial: trial.edits for trial in trials if trial.edits},
    )


def _layouts(plan: Plan) -> list[tuple[str, dict[str, Bins], Mapping[str, int]]]:
    bins = plan.settings.bins
    layouts: list[tuple[str, dict[str, Bins], Mapping[str, int]]] = [
        ("x", {"x": bins}, CURVE_MEASURES),
        ("y", {"y": bins}, CURVE_MEASURES),
        ("xy", {"x": bins, "y": bins}, MEASURES),
        *((c.axes, c.resolved_bins(plan.settings), {c.measure: 0}) for c in plan.custom),
    ]
    if len({(custom.measure, custom.axes) for custom in plan.custom}) < len(plan.custom):
        raise InputError("--map names the same map twice. Give each once.")
    variables = {pair for _, axes, _ in layouts for pair in axes.items()}
    if len(variables) > len({name for name, _ in variables}):
        raise InputError("Two maps bin one variable differently. Give it another name in one.")
    return layouts


def _allocate(plan: Plan, tracks: int) -> list[np.ndarray]:
    """Make room for every track's sums, or refuse before any work is done."""
    bins = [math.prod(map(len, axes.values())) for _, axes, _ in _layouts(plan)]
    channels = [CURVE_CHANNELS, CURVE_CHANNELS, CHANNELS] + [2] * len(plan.custom)
    shapes: list[tuple[int, ...]] = list(zip(channels, bins, strict=True))
    shapes += [plan.model.shape(response) for response in RESPONSES if plan.fits]
    needed = 8 * tracks * sum(map(math.prod, shapes))
    if max(bins) > MAX_MAP_BINS or needed > MAX_BYTES:
        raise InputError(
            f"Maps of {max(bins):,} bins for {tracks:,} tracks need {needed / 2**30:.1f} GB. The "
            f"limits are {MAX_MAP_BINS:,} bins and {MAX_BYTES / 2**30:g} GB. Give a larger "
            "--bin-step, or fewer trials."
        )
    return [np.zeros((tracks, *shape)) for shape in shapes]


def _labelled(
    trials: list[Reduced], given: Mapping[TrackKey, str] | None
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return the usable tracks with their categories, and the categories in order."""
    rows = [
        (trial.trial, animal, role if given is None else given.get((trial.trial, animal)), frames)
        for trial in trials
        for animal, role, frames in zip(trial.animals, trial.roles, trial.frames, strict=True)
    ]
    if not rows:
        raise InputError(
            f"No trial has two usable animals (the first is {trials[0].trial}). Copies of another "
            "track, further points on one animal's body and very short tracks are left out. Give "
            "tracks of two animals or more."
        )
    table = pd.DataFrame(rows, columns=["trial", "animal", "category", "frames_compared"])
    present = set(table["category"])
    names = tuple(
        name for name in dict.fromkeys(given.values() if given else ROLES) if name in present
    )
    if not names:
        names, table["category"] = ("all",), "all"
    table.loc[table["category"].isna(), "frames_compared"] = 0
    return table, names


def _min_count(sums: np.ndarray, smallest_share: float) -> int:
    counts = sums[:, 0].sum(axis=0)
    mean = counts.sum() / max(np.count_nonzero(counts), 1)
    return max(LEAST_SAMPLES, round(LEAST_SHARE * smallest_share * mean))
