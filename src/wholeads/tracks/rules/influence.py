"""Who heeds whom in a whole study: each ordered pair's gain on the rule that all animals share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wholeads.intervals import Spans
from wholeads.resampling.executor import LOCAL, Executor, serial_blas
from wholeads.resampling.multiple import false_discovery_rate
from wholeads.resampling.options import check_test_options
from wholeads.tracks.data import Tracks, Trial
from wholeads.tracks.edits import Edits
from wholeads.tracks.individuals import Individuals
from wholeads.tracks.rules.estimates import (
    OLDER,
    PARTS,
    averaged,
    beside,
    p_values,
    with_interval,
    within_trial,
)
from wholeads.tracks.rules.followers import (
    FUNCTIONS,
    GAINS,
    HEEDED,
    Columns,
    follower_rows,
    stacked,
)
from wholeads.tracks.rules.periods import Period, PeriodFits
from wholeads.tracks.rules.products import Model
from wholeads.tracks.rules.solving import Yardstick
from wholeads.tracks.rules.steps import in_steps, places
from wholeads.tracks.rules.strangers import Stranger, chosen_tracks, set_aside, strangers_p
from wholeads.tracks.rules.walls import outline
from wholeads.tracks.study import Study

if TYPE_CHECKING:
    import networkx as nx

PAIR = ["leader", "follower"]
OF_A_PAIR = [name + when for name in [*GAINS.values(), "strength"] for when in ("", OLDER)]
OF_AN_ANIMAL = ["heeds", "heeded", *(name for names in FUNCTIONS.values() for name in names)]
SWAPPED = "order reverses"
# A trial, what the data check did to it, the place of its first track in the study, the yardsticks
# of its tracks, and the period to keep.
Task = tuple[Trial, Edits, int, Mapping[str, Yardstick], Period | None]


@dataclass(frozen=True, eq=False, repr=False)
class Influence:
    """Who heeds whom. A gain of 1 is the study's typical response, and 0 is none.

    Attributes
    ----------
    pairs : pandas.DataFrame
        One row per ordered pair in a trial: the `follower`'s gain on the `leader` in `turning`, in
        `speed` and in both (`strength`), given all the other animals. Each has a 95% interval and
        a two-sided p-value. `kind` is "heeds", or "opposes" for a gain below zero. `flag` says why
        a pair is untested: "little data", or "order reverses" where the tracker may have swapped
        the two.
    pooled : pandas.DataFrame
        The same over trials, for individuals that were together in more than one.
    animals : pandas.DataFrame
        One row per animal in a trial: its mean gain on the others (`heeds`), theirs on it
        (`heeded`), and its gain on each function of the rule, all with 95% intervals.
    recurring : pandas.DataFrame
        The same over trials, for each `individual` that is in more than one.
    strangers : numpy.ndarray
        P-values of pairs put together from different trials. About 5% should be 0.05 or less.
    individuals : Individuals
        Which tracks are of the same animal.
    alpha : float
        The false discovery rate of the `significant` rows, in `pairs` and in `pooled`.
    inflation : float
        How many times the variance of a mean of gains is overstated. It nears 1 in long trials.

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_influence([[0, 1], [0, 0]], frames=4800, seed=1)
    >>> influence = wl.tracks.fit_influence(tracks, wl.tracks.reduce_tracks(tracks))
    >>> influence.pairs.query("significant")["leader"].tolist()
    ['fish1']
    """

    pairs: pd.DataFrame
    pooled: pd.DataFrame
    animals: pd.DataFrame
    recurring: pd.DataFrame
    strangers: np.ndarray
    individuals: Individuals
    alpha: float
    inflation: float = 1.0

    @property
    def table(self) -> pd.DataFrame:
        """The rows of `pairs` and then those of `pooled`, as in `influence.csv`."""
        return pd.concat([self.pairs, self.pooled], ignore_index=True)

    @property
    def between_individuals(self) -> pd.DataFrame:
        """One row per ordered pair of individuals: the pooled one, or else that of its trial."""
        named = _by_individual(self.pairs, self.individuals).sort_values("p", kind="stable")
        return pd.concat([self.pooled, named]).drop_duplicates(PAIR, ignore_index=True)

    def graph(self) -> "nx.DiGraph":
        """Return the network, with an edge from leader to follower for each significant gain."""
        import networkx as nx

        graph = nx.DiGraph()
        own = self.animals.assign(
            individual=self.individuals.labels(self.animals["trial"], self.animals["animal"])
        )
        nodes = pd.concat([self.recurring, own]).drop_duplicates("individual")
        for name, node in nodes.set_index("individual")[["heeds", "heeded"]].iterrows():
            graph.add_node(name, **node.dropna().to_dict())
        links = self.between_individuals.query("significant").drop(columns="significant")
        for edge in links.to_dict("records"):
            ends = [edge.pop(side) for side in PAIR]
            graph.add_edge(*ends, **{key: x for key, x in edge.items() if pd.notna(x)})
        return graph

    def __repr__(self) -> str:
        links, tested = self.pairs["significant"].sum(), self.pairs["p"].count()
        return f"<Influence: {links} of {tested} ordered pairs significant>"


@serial_blas()
def fit_influence(
    tracks: Tracks, study: Study, *, alpha: float = 0.05, executor: Executor = LOCAL
) -> Influence:
    """Measure how much each animal heeds each other one, on whole trials.

    Parameters
    ----------
    tracks : Tracks
    study : Study
        What `reduce_tracks` made of these tracks. The published method fits no rule, and so gives
        tables without rows.
    alpha : float
        The false discovery rate.
    executor : Executor
        Where the trials run.

    Returns
    -------
    Influence

    Examples
    --------
    >>> from wholeads.simulate import simulate_influence
    >>> from wholeads.tracks import reduce_tracks
    >>> tracks = simulate_influence([[0, 1], [0, 0]], frames=4800, seed=1)
    >>> pairs = fit_influence(tracks, reduce_tracks(tracks)).pairs
    >>> pairs.loc[pairs["significant"], ["leader", "follower"]].to_numpy().tolist()
    [['fish1', 'fish2']]
    """
    return _influence(_Tasks(tracks, study), study, alpha, executor)


@serial_blas()
def influence_during(
    tracks: Tracks,
    study: Study,
    spans: Mapping[str, Mapping[str, Spans]],
    period: str,
    *,
    alpha: float = 0.05,
    executor: Executor = LOCAL,
) -> Influence:
    """Measure the gains in one period, without strangers. `spans` is by period, and then by trial.

    The data check, the arenas and the shared rule are those of the whole study, so the gains of
    different periods can be compared.
    """
    recorded = study.animals.groupby("trial")["seconds_used"].max()
    seconds = (
        [min(np.diff(list(own)).sum(), recorded.get(trial, 0)) for trial, own in each.items()]
        for each in spans.values()
    )
    shortest = min((np.median(each) for each in seconds if any(each)), default=np.inf)
    periods = {
        trial: Period(own, [each[trial] for each in spans.values() if trial in each], shortest)
        for trial, own in spans[period].items()
    }
    return _influence(_Tasks(tracks, study, periods), study, alpha, executor)


def _influence(tasks: "_Tasks", study: Study, alpha: float, executor: Executor) -> Influence:
    check_test_options(seed=0, resamples=None, alpha=alpha)
    who = study.plan.individuals
    chosen = chosen_tracks(study.tracks["trial"]) if tasks.periods is None else frozenset()
    each_trial = partial(_one_trial, study.model, chosen, executor.within_task)
    trials = list(executor.map(each_trial, tasks, "Influence"))
    pairs = _table([trial[0] for trial in trials], ["trial", *PAIR, "flag"], [*OF_A_PAIR, HEEDED])
    animals = _table([trial[1] for trial in trials], ["trial", "animal"], OF_AN_ANIMAL)
    strangers = [stranger for trial in trials for stranger in trial[2]]
    animals = _with_heeded(animals, pairs)
    return Influence(
        _tested(within_trial(pairs), alpha),
        _tested(_pooled(pairs, who), alpha),
        _with_intervals(animals, ["trial", "animal"]),
        _with_intervals(_recurring(animals, who), ["individual"]),
        strangers_p(strangers, study.model, study.yardsticks, executor),
        who,
        alpha,
        float(pairs["inflation"].median()),
    )


class _Tasks:
    """The trials that the study used, read one at a time."""

    def __init__(
        self, tracks: Tracks, study: Study, periods: Mapping[str, Period] | None = None
    ) -> None:
        self._tracks, self._study, self.periods = tracks.packed(), study, periods
        rows = study.tracks.groupby("trial").indices if study.plan.fits else {}
        self._rows = {name: at for name, at in rows.items() if periods is None or name in periods}

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Task]:
        for index, name in enumerate(self._tracks.animals):
            if (rows := self._rows.get(name)) is not None:
                own = {response: each.of(rows) for response, each in self._study.yardsticks.items()}
                period = None if self.periods is None else self.periods[name]
                yield self._tracks[index], self._study.edits[name], int(rows[0]), own, period


def _one_trial(
    model: Model, chosen: frozenset[int], executor: Executor, task: Task
) -> tuple[Columns, Columns, list[Stranger]]:
    """The outline of the tracks is allowed for even in open country, where it does no harm."""
    trial, edits, first, yardsticks, period = task
    steps = in_steps(edits.applied(trial), model.step, edits.min_speed)
    arena = trial.arena or outline(places(steps.position))
    names, focals = np.array(steps.animals, object), range(len(steps.animals))
    fit = (
        partial(follower_rows, steps, arena, model, yardsticks, model.stretch_of(len(steps.speed)))
        if period is None
        else PeriodFits(steps, arena, model, yardsticks, trial.times, period)
    )
    pairs, animals = zip(*executor.map(fit, focals), strict=True)
    follower, leader = np.nonzero(~np.eye(len(names), dtype=bool))
    where, flag = np.full(len(leader), trial.name, object), np.full(len(leader), "", object)
    for each in steps.reversals:
        both = np.isin(names, [each.ahead, each.behind]) & each.at_cut
        flag[both[leader] & both[follower]] = SWAPPED
    named = {"trial": where, "leader": names[leader], "follower": names[follower], "flag": flag}
    return (
        named | stacked(pairs),
        {"trial": where[: len(names)], "animal": names, **stacked(animals)},
        [set_aside(steps, arena, first + k, k) for k in focals if arena and first + k in chosen],
    )


def _table(rows: list[Columns], keys: list[str], names: list[str]) -> pd.DataFrame:
    numbers = [name + part for name in names for part in PARTS]
    empty = {name: np.empty(0) for name in [*keys, *numbers, "inflation"]}
    columns = stacked(rows) if rows else empty
    return pd.DataFrame(columns | {key: pd.array(columns[key], "str") for key in keys})


def _with_heeded(animals: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    means = averaged(pairs, ["trial", "leader"], [HEEDED]).rename(columns={"leader": "animal"})
    return animals.drop(columns=means.columns[2:], errors="ignore").merge(means, "left")


def _by_individual(pairs: pd.DataFrame, who: Individuals) -> pd.DataFrame:
    named = pairs.assign(**{side: who.labels(pairs["trial"], pairs[side]) for side in PAIR})
    return named[named["leader"] != named["follower"]]


def _pooled(pairs: pd.DataFrame, who: Individuals) -> pd.DataFrame:
    named = _by_individual(pairs if who.recurring else pairs[:0], who)
    named = named[named["flag"] == ""]
    again = named[named.groupby(PAIR)["trial"].transform("nunique") > 1]
    return averaged(again, PAIR, OF_A_PAIR).assign(trial=who.all_trials, flag="")


def _recurring(animals: pd.DataFrame, who: Individuals) -> pd.DataFrame:
    named = animals.assign(individual=who.labels(animals["trial"], animals["animal"]))
    return averaged(named[named["individual"].isin(who.recurring)], ["individual"], OF_AN_ANIMAL)


def _with_intervals(animals: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    columns = {k: x for name in OF_AN_ANIMAL for k, x in with_interval(animals, name).items()}
    return beside(animals[keys], columns)


def _tested(pairs: pd.DataFrame, alpha: float) -> pd.DataFrame:
    p = np.where(pairs["flag"] == "", p_values(pairs, "strength"), np.nan)
    adjusted = false_discovery_rate(p) if len(p) else p
    kind = pd.Series(np.where(pairs["strength"] < 0, "opposes", "heeds"), pairs.index, "str")
    columns: dict[str, Any] = dict.fromkeys(GAINS.values()) | with_interval(pairs, "strength")
    columns |= {
        "p": p,
        "p_adjusted": adjusted,
        "significant": adjusted <= alpha,
        "kind": kind.where(adjusted <= alpha),
        "flag": pairs["flag"].where(pairs["strength"].notna(), "little data").astype("str"),
    }
    for name in GAINS.values():
        columns |= with_interval(pairs, name) | {f"{name}_p": p_values(pairs, name)}
    return beside(pairs[["trial", *PAIR]].astype({"trial": "str"}), columns)
