"""All that was measured, in one row for each animal in a trial and one for each trial."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wholeads.resampling.executor import Executor
from wholeads.resampling.relabel import linked_sets
from wholeads.tracks.group_motion import MEASURES, GroupMotion, group_motion
from wholeads.tracks.kinematics import Motion
from wholeads.tracks.order.all_trials import Leadership, combine_leadership
from wholeads.tracks.order.one_trial import TrialLeadership, trial_leadership
from wholeads.tracks.plan import Plan
from wholeads.tracks.rules.influence import Influence

KEYS = ["trial", "animal"]
# Begins the name of a trial's measure in a table of animals.
GROUP = "group_"


@dataclass(frozen=True, eq=False, repr=False)
class TrialMeasures:
    """What one trial, or one period of it, shows without the rest of the study."""

    order: TrialLeadership
    group: GroupMotion


Measure = Callable[[Motion], TrialMeasures]


def measure_trial(
    plan: Plan,
    max_lag: float | None,
    seed: int,
    executor: Executor,
    motion: Motion,
) -> TrialMeasures:
    """Measure the order of two animals or more, and how they move as a group."""
    radius, method = plan.settings.radius, plan.settings.method
    order = trial_leadership(
        motion, radius=radius, max_lag=max_lag, method=method, seed=seed, executor=executor
    )
    return TrialMeasures(order, group_motion(motion))


def joined(
    plan: Plan,
    trials: Sequence[TrialMeasures],
    influence: Influence,
    traits: pd.DataFrame,
    alpha: float,
) -> Leadership:
    """Return the tables of leadership, with all measures and traits in `leaders` and `groups`.

    `traits` is indexed by trial and animal. `groups` gets those that a whole trial shares.
    """
    found = combine_leadership([t.order for t in trials], alpha=alpha, individuals=plan.individuals)
    leaders, means = found.leaders, pd.DataFrame([trial.group.means for trial in trials])
    if plan.fits:
        leaders = leaders.merge(influence.animals, "left", KEYS)
    trial = pd.factorize(leaders["trial"])[0]
    group = leaders["trial"].map(_groups(plan))
    leaders = leaders.assign(
        own_speed=[speed for each in trials for speed in each.group.own_speed.values()],
        group=group,
        group_size=found.groups["animals"].to_numpy()[trial],
        **{GROUP + name: means[name].to_numpy()[trial] for name in MEASURES},
    )
    own = of_rows(traits, leaders)
    shared = own.loc[:, (own.groupby(trial).nunique(dropna=False) == 1).all()]
    firsts = np.unique(trial, return_index=True)[1]
    groups = pd.concat([found.groups.assign(group=group.array[firsts]), means], axis=1)
    return replace(
        found,
        leaders=with_traits(leaders, own),
        groups=with_traits(groups, shared.iloc[firsts].set_axis(groups.index)),
    )


def _groups(plan: Plan) -> dict[str, str]:
    """Name each set of trials that share animals after its first."""
    who = plan.individuals.of
    trials, individuals = pd.Series([trial for trial, _ in who]), pd.Series(list(who.values()))
    sets = linked_sets(pd.factorize(trials)[0], pd.factorize(individuals)[0])
    return dict(zip(trials, trials.groupby(sets).transform("first"), strict=True))


def group_timeline(trials: Sequence[TrialMeasures]) -> pd.DataFrame:
    """Return the measures of each group through time."""
    parts = [trial.group.timeline for trial in trials]
    names = np.array([trial.group.trial for trial in trials], object)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    trial = names.repeat([len(part["start"]) for part in parts])
    return pd.DataFrame({"trial": pd.array(trial, "str"), **columns})


def of_rows(traits: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the traits of each row's trial and animal."""
    return traits.reindex(pd.MultiIndex.from_frame(rows[KEYS])).set_axis(rows.index)


def with_traits(table: pd.DataFrame, traits: pd.DataFrame) -> pd.DataFrame:
    """A trait that is named like a measure gets `trait_` before its name."""
    taken = {*table, "period"}
    return pd.concat(
        [table, traits.rename(columns=lambda x: f"trait_{x}" if x in taken else x)], axis=1
    )
