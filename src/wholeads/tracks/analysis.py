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
from wholeads.tracks.comparison.given import compare_given_the_rest
from wholeads.tracks.comparison.randomisation import Comparison
from wholeads.tracks.comparison.repeatability import repeat_tests
from wholeads.tracks.data import Tracks, Trial
from wholeads.tracks.effects.answers import Answers, answers
from wholeads.tracks.effects.dyads import pair_table
from wholeads.tracks.effects.periods import PeriodSpans, measure_periods, side_by_side, spans_of
from wholeads.tracks.effects.traits import TIME_LOST, time_lost
from wholeads.tracks.individuals import INDIVIDUAL
from wholeads.tracks.maps.custom import CustomMap
from wholeads.tracks.maps.labelled import interaction_maps
from wholeads.tracks.measures import Measure, TrialMeasures, group_timeline, joined, measure_trial
from wholeads.tracks.order.all_trials import Leadership
from wholeads.tracks.plan import Plan, plan_study
from wholeads.tracks.power import track_power
from wholeads.tracks.reduction import Reduced, checked_motion, reduce_trial
from wholeads.tracks.rules.curves import fit_rules
from wholeads.tracks.rules.influence import Influence, fit_influence, influence_during
from wholeads.tracks.sketch import Sketch, Sketches, sketch_trial
from wholeads.tracks.study import Study, StudySums
from wholeads.tracks.traits import trait_table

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
    answers : Answers
        What traits, periods and pairs show, in full. `effects` is its main part.
    group_timeline : pandas.DataFrame
        Each group's polarisation, spread, spacing and speed through time.
    sketches : dict
        Each trial's thinned paths, arena and suspect moments, for `plot_paths` and `plot_suspects`.
    study : Study
        The sums behind the maps, rules and tests.
    settings : dict
        The options as resolved.
    provenance : Provenance
        The files that were read.
    plan : pandas.DataFrame or None
        Power by size of study, if that was asked for.
    """

    maps: "xr.Dataset"
    rules: pd.DataFrame
    heeding: Influence
    leadership: Leadership
    comparison: Comparison
    repeatability: pd.DataFrame | None
    answers: Answers
    group_timeline: pd.DataFrame
    sketches: Sketches
    study: Study
    settings: dict[str, object]
    provenance: Provenance
    plan: pd.DataFrame | None = None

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
    def groups(self) -> pd.DataFrame:
        """Each trial's leaders, polarisation, spread, spacing and speed."""
        return self.leadership.groups

    @property
    def effects(self) -> pd.DataFrame:
        """The effect on each measure of the traits compared, the periods and the dyads."""
        return self.answers.effects

    @property
    def effects_given(self) -> pd.DataFrame:
        """The traits' effects once more, given each other trait that they go with."""
        return self.answers.effects_given

    @property
    def periods(self) -> pd.DataFrame | None:
        """The rows of `leaders` for each period, or None without periods."""
        return self.answers.periods and self.answers.periods.leaders

    @property
    def changes(self) -> pd.DataFrame | None:
        """How much each animal changed between periods, or None without periods."""
        return self.answers.changes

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
    compare: str | Sequence[str] | None = None,
    radius: float | None = None,
    bin_width: float | None = None,
    bin_step: float | None = None,
    max_lag: float | None = None,
    neighbours: int | None = None,
    maps: Sequence[str | CustomMap] = (),
    repeatability: bool = False,
    periods: pd.DataFrame | None = None,
    dyads: pd.DataFrame | None = None,
    plan: bool = False,
    method: str = "default",
    resamples: int | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    executor: Executor = LOCAL,
) -> TrackAnalysis:
    """Check the tracks, measure each trial and test. `wholeads.options` describes the options."""
    check_test_options(seed=seed, resamples=resamples, alpha=alpha, method=method)
    require_positive("--max-lag", max_lag)
    steps = plan_study(
        tracks,
        compare=compare,
        radius=radius,
        bin_width=bin_width,
        bin_step=bin_step,
        neighbours=neighbours,
        maps=maps,
        method=method,
    )
    named = [] if tracks.traits is None else tracks.traits.columns
    unnamed = ("trial", "animal", INDIVIDUAL)
    traits = trait_table(tracks, [x for x in named if str(x).casefold() not in unnamed])
    sums, spans, trials = StudySums(steps, tracks), spans_of(periods), []
    measure, sketches = (
        partial(measure_trial, steps, max_lag, seed, executor.within_task),
        Sketches(),
    )
    each_trial = partial(_analyse_trial, steps, spans, measure, len(tracks), executor.within_task)
    for reduced, measures, sketch in executor.map(each_trial, tracks, "Trials"):
        sums.add(reduced)
        trials.append(measures)
        sketches[reduced.trial] = sketch
    study, whole = sums.study(), [each[None] for each in trials if each]
    influence = fit_influence(tracks, study, alpha=alpha, executor=executor)
    leadership = joined(steps, whole, influence, traits, alpha)
    in_periods = {}
    for period in spans:
        if parts := [each[period] for each in trials if period in each]:
            gains = influence_during(tracks, study, spans, period, alpha=alpha, executor=executor)
            in_periods[period] = joined(steps, parts, gains, traits, alpha), gains
    found = answers(
        leadership,
        traits.assign(**{TIME_LOST: time_lost(study.animals)} | dict(steps.traits)),
        list(steps.traits),
        side_by_side(in_periods) if in_periods else None,
        None if dyads is None else pair_table(leadership, influence.pairs, study.animals),
        dyads,
        alpha=alpha,
        seed=seed,
        resamples=resamples,
    )
    study, comparison = compare_given_the_rest(study, resamples, seed, executor)
    repeats = None
    if repeatability and not comparison.untested:
        repeats = repeat_tests(study, alpha=alpha, seed=seed, executor=executor)
    settings = {
        **asdict(study.settings),
        "compare": ",".join(steps.traits) or None,
        "categories": list(study.categories),
        "held_out": study.plan.holds_out,
        "holdout_gap": study.plan.gap,
        "maps": [f"{custom.measure}:{custom.axes}" for custom in study.plan.custom],
        "max_lag": float(leadership.groups["max_lag"].max()),
        "step": steps.model.step or None,
        "walls_found": steps.model.finds_walls,
        "relabelled": list(study.design.scheme),
        "resamples": comparison.resamples or resamples or RESAMPLES,
        "exact": comparison.exact,
        "alpha": alpha,
        "seed": seed,
    }
    analysis = TrackAnalysis(
        interaction_maps(study, p_adjusted=comparison.bins),
        fit_rules(study),
        influence,
        leadership,
        comparison,
        repeats,
        found,
        group_timeline(whole),
        sketches,
        study,
        settings,
        tracks.provenance,
    )
    return replace(analysis, plan=track_power(analysis)) if plan else analysis


def _analyse_trial(
    plan: Plan,
    spans: PeriodSpans,
    measure: Measure,
    trials: int,
    executor: Executor,
    trial: Trial,
) -> tuple[Reduced, dict[str | None, TrialMeasures], Sketch]:
    """Take every step that needs a trial's frames. Measures are by period; None is all."""
    screened, motion = checked_motion(plan, trial)
    measures: dict[str | None, TrialMeasures] = {}
    if len(motion.animals) > 1:
        measures[None] = measure(motion)
        measures.update(measure_periods(screened, spans, measure).items())
    sketch = sketch_trial(trial, screened, trials=trials, finds_walls=plan.model.finds_walls)
    return reduce_trial(plan, screened, motion, executor), measures, sketch
