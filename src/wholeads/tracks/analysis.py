"""The whole analysis of a study's tracks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pandas as pd

from wholeads.errors import require_positive
from wholeads.provenance import Provenance
from wholeads.resampling.executor import LOCAL, Executor, serial_blas
from wholeads.resampling.options import RESAMPLES, check_test_options
from wholeads.tracks.comparison.randomisation import Comparison, compare_categories
from wholeads.tracks.comparison.repeatability import repeat_tests
from wholeads.tracks.data import Tracks, Trial
from wholeads.tracks.maps.custom import CustomMap
from wholeads.tracks.maps.labelled import interaction_maps
from wholeads.tracks.order.all_trials import Leadership, combine_leadership
from wholeads.tracks.order.one_trial import TrialLeadership, trial_leadership
from wholeads.tracks.plan import Plan, plan_study
from wholeads.tracks.reduction import Reduced, checked_motion, reduce_trial
from wholeads.tracks.rules.curves import fit_rules
from wholeads.tracks.rules.influence import Influence, fit_influence
from wholeads.tracks.study import Study, StudySums

if TYPE_CHECKING:
    import networkx as nx
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False)
class TrackAnalysis:
    """Who heeds whom, who leads, what animals do beside neighbours, and where categories differ.

    Attributes
    ----------
    maps : xarray.Dataset
        Each category's maps of interaction.
    rules : pandas.DataFrame
        The fitted functions, as `fit_rules` returns them.
    heeding : Influence
        Who heeds whom, in full. `influence` and `graph` are its main parts.
    leadership : Leadership
        Who is in front, and who turns first.
    comparison : Comparison
        The tests between categories.
    repeatability : pandas.DataFrame or None
        The repeated tests, if they were asked for.
    study : Study
        The sums behind the maps, rules and tests.
    settings : dict
        The options as resolved.
    provenance : Provenance
        The files that were read.
    """

    maps: "xr.Dataset"
    rules: pd.DataFrame
    heeding: Influence
    leadership: Leadership
    comparison: Comparison
    repeatability: pd.DataFrame | None
    study: Study
    settings: dict[str, object]
    provenance: Provenance

    @property
    def animals(self) -> pd.DataFrame:
        """The data check: one row per animal read, with its category and the frames compared."""
        return self.study.animals

    @property
    def suspects(self) -> pd.DataFrame:
        """The moments at which the tracker may have erred, and what was done about each."""
        return self.study.suspects

    @property
    def influence(self) -> pd.DataFrame:
        """For each ordered pair, how strongly the follower responds to the leader."""
        return self.heeding.table

    @cached_property
    def graph(self) -> "nx.DiGraph":
        """The network of influence, with edges from leader to follower."""
        return self.heeding.graph()

    @property
    def leaders(self) -> pd.DataFrame:
        """Each animal's share of time in front, its role, and how much it heeds and is heeded."""
        return self.leadership.leaders

    @property
    def delays(self) -> pd.DataFrame:
        """For each pair, who turns first and by how many seconds."""
        return self.leadership.delays

    @property
    def tests(self) -> pd.DataFrame:
        """One row per test. It is empty if `comparison.untested` gives a reason."""
        return self.comparison.tests

    def __repr__(self) -> str:
        trials, tests = self.study.tracks["trial"].nunique(), len(self.tests)
        return (
            f"<{type(self).__name__}: {trials} trials, {len(self.leaders)} tracks, {tests} tests>"
        )


@serial_blas()
def analyse_tracks(
    tracks: Tracks,
    *,
    compare: str | None = None,
    radius: float | None = None,
    bin_width: float | None = None,
    bin_step: float | None = None,
    max_lag: float | None = None,
    neighbours: int | None = None,
    maps: Sequence[str | CustomMap] = (),
    repeatability: bool = False,
    method: str = "default",
    resamples: int | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    executor: Executor = LOCAL,
) -> TrackAnalysis:
    """Find leaders, map and fit the rules of interaction, and test them between categories.

    `compare` names a trait. Without it, each trial's leader is compared with the rest, on other
    frames than named it. `radius`, `bin_width` and `bin_step` are in the unit of the tracks and
    `max_lag` in seconds. `neighbours` keeps only that many nearest ones. `maps` adds maps such as
    `"turning_force:x,y"` to those tested. `repeatability` runs the tests 15 more times (S6.1).
    `resamples` is 10,000 by default.
    """
    check_test_options(seed=seed, resamples=resamples, alpha=alpha, method=method)
    require_positive("--max-lag", max_lag)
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
    sums, orders = StudySums(plan, tracks), []
    each_trial = partial(_analyse_trial, plan, max_lag, seed, executor.within_task)
    for order, reduced in executor.map(each_trial, tracks, "Trials"):
        sums.add(reduced)
        orders += [order] if order else []
    study = sums.study()
    leadership = combine_leadership(orders, alpha=alpha, individuals=plan.individuals)
    influence = fit_influence(tracks, study, alpha=alpha, executor=executor)
    if plan.fits:
        leaders = leadership.leaders.merge(influence.animals, "left", ["trial", "animal"])
        leadership = replace(leadership, leaders=leaders)
    comparison = compare_categories(study, resamples=resamples, seed=seed, executor=executor)
    repeats = None
    if repeatability and not comparison.untested:
        repeats = repeat_tests(study, alpha=alpha, seed=seed, executor=executor)
    settings = {
        **asdict(study.settings),
        "compare": compare,
        "categories": list(study.categories),
        "held_out": study.plan.holds_out,
        "holdout_gap": study.plan.gap,
        "maps": [f"{custom.measure}:{custom.axes}" for custom in study.plan.custom],
        "max_lag": float(leadership.groups["max_lag"].max()),
        "step": plan.model.step or None,
        "walls_found": plan.model.finds_walls,
        "relabelled": list(study.design.scheme),
        "resamples": comparison.resamples or resamples or RESAMPLES,
        "exact": comparison.exact,
        "alpha": alpha,
        "seed": seed,
    }
    return TrackAnalysis(
        interaction_maps(study, p_adjusted=comparison.bins),
        fit_rules(study),
        influence,
        leadership,
        comparison,
        repeats,
        study,
        settings,
        tracks.provenance,
    )


def _analyse_trial(
    plan: Plan, max_lag: float | None, seed: int, executor: Executor, trial: Trial
) -> tuple[TrialLeadership | None, Reduced]:
    """Take every step that needs a trial's frames, in one pass."""
    screened, motion = checked_motion(plan, trial)
    order = None
    if len(motion.animals) > 1:
        radius, method = plan.settings.radius, plan.settings.method
        order = trial_leadership(
            motion, radius=radius, max_lag=max_lag, method=method, seed=seed, executor=executor
        )
    return order, reduce_trial(plan, screened, motion, executor)
