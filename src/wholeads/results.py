"""The two analyses as users call them: each result can also tell its findings and save itself."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import cached_property
from inspect import cleandoc, signature
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from wholeads.detections import analysis as detection_analysis
from wholeads.options import DETECTIONS, TRACKS, Option, parameter_lines
from wholeads.provenance import Provenance
from wholeads.readers.questions import prepare
from wholeads.report.reading import extent, what_was_read
from wholeads.report.verdict import Finding, opening
from wholeads.resampling.executor import Progress
from wholeads.tracks import analysis as track_analysis

if TYPE_CHECKING:
    from wholeads.report.parts import Report

Saving = TypeVar("Saving", bound="Result")


class Result:
    """What both results can do."""

    provenance: Provenance
    _extent: str

    @property
    def what_was_read(self) -> list[str]:
        """The size and dates of the data, and what was left out, changed or reinterpreted."""
        return what_was_read(self._extent, self.animals, self.provenance.alerts)  # type: ignore[attr-defined]

    @cached_property
    def _found(self) -> list[Finding]:
        raise NotImplementedError

    @cached_property
    def _report(self) -> "Report":
        raise NotImplementedError

    @property
    def findings(self) -> list[str]:
        """The findings that open the report, five at most, in plain sentences."""
        return [finding.text for finding in opening(self._found)]

    def save(self, folder: str | PathLike[str], *, progress: Progress | None = None) -> Path:
        """Write the same files as the command does.

        Parameters
        ----------
        folder : path
            Where to write. An earlier run's files there are replaced, and no others.
        progress : callable, optional
            Called with a label, the steps done and their total.

        Returns
        -------
        pathlib.Path
            The path of the report.
        """
        from wholeads.report.save import save_report

        report = replace(self._report, what_was_read=self.what_was_read)
        save_report(report, self.provenance, Path(folder), progress)
        return Path(folder, "report.html")


class TrackResult(track_analysis.TrackAnalysis, Result):
    """The outcome of `analyse_tracks`. docs/outputs.md describes the tables' columns.

    Times are seconds, angles radians and lengths in the unit of the tracks.

    Attributes
    ----------
    findings, what_was_read : list of str
        The sentences that open the report.
    influence : pandas.DataFrame
        For each ordered pair, how strongly the follower responds to the leader.
    graph : networkx.DiGraph
        The significant influences, from leader to follower.
    leaders : pandas.DataFrame
        One row for each animal in each trial, with its traits and every measure.
    groups, group_timeline : pandas.DataFrame
        Each trial's polarisation, spread, spacing and speed, overall and through time.
    effects, effects_given : pandas.DataFrame
        The effects of traits, periods and dyads, and of traits given others that they go with.
    periods, changes : pandas.DataFrame or None
        With periods: the rows of `leaders` for each, and how much each animal changed.
    plan : pandas.DataFrame or None
        Power by size of study, if that was asked for.
    delays : pandas.DataFrame
        For each pair, who turns first and by how long.
    rules : pandas.DataFrame
        The fitted functions of distance, with their bands.
    maps : xarray.Dataset
        Each category's maps, in variables such as `turn_rate_xy`.
    tests : pandas.DataFrame
        The tests between categories.
    repeatability : pandas.DataFrame or None
        Those tests repeated, if that was asked for.
    animals, suspects : pandas.DataFrame
        The data check, by animal and by suspect moment.
    sketches : dict
        Each trial's thinned paths, arena and suspect moments, for the plots.
    heeding, leadership, comparison, answers, study
        The full results of the steps, and the sums behind them.
    settings : dict
        The options as resolved.
    provenance : Provenance
        The files that were read.

    Examples
    --------
    >>> import wholeads as wl
    >>> tracks = wl.simulate.simulate_shoals(trials=1, frames=600, seed=0)
    >>> wl.analyse_tracks(tracks).leaders["front_share"].sum().round(6).item()
    1.0
    """

    @cached_property
    def _found(self) -> list[Finding]:
        from wholeads.report.tracks.findings import track_findings

        return track_findings(self)

    @cached_property
    def _report(self) -> "Report":
        from wholeads.report.tracks.assemble import tracks_report

        return tracks_report(self, lambda: self._found)


class DetectionResult(detection_analysis.DetectionAnalysis, Result):
    """The outcome of `analyse_detections`. docs/outputs.md describes the tables' columns.

    Times are seconds. The published method gives None for the tables that it does not make.

    Attributes
    ----------
    findings, what_was_read : list of str
        The sentences that open the report.
    pairs : pandas.DataFrame
        Each tested pair at each station and pooled, with its leader, strength and p-value.
    graph, companion_graph : networkx.DiGraph, networkx.Graph
        The significant links from leader to follower, and who arrives together.
    leaders : pandas.DataFrame
        One row for each animal, with its traits and how much it leads and follows.
    effects, effects_given : pandas.DataFrame
        The effects of traits, periods and dyads, and of traits given others that they go with.
    periods, period_leaders, period_pairs, changes : pandas.DataFrame or None
        With periods: the following in each, its animals and pairs, and each pair's change.
    plan : pandas.DataFrame or None
        Power by size of study, if that was asked for.
    known_pairs, pair_values : pandas.DataFrame or None
        The table of dyads as it was read, and with each pair's following and company.
    stations : pandas.DataFrame or None
        The stations' coordinates, if they are known.
    companions, order : pandas.DataFrame
        Who arrives together, and who tends to come first or last.
    roles, moves : pandas.DataFrame or None
        With several stations: whether roles hold between them, and trailing on the way.
    classes, traits : pandas.DataFrame
        The tests of classes on all pairs, and on the network's edges.
    dyads, visits : pandas.DataFrame
        Every ordered pair in every window, and every visit, for models of your own.
    self_check : pandas.DataFrame
        False positives and power on these very visits.
    hours, rates : pandas.DataFrame
        Detections by hour, and the rate of followers by the time since their leaders.
    gaps : GapDistribution
        The gaps between detections.
    animals : pandas.DataFrame
        The data check, by animal or ID.
    timing, trait_classes
        How the tags are read, and each animal's class in each trait.
    detected, tested, model, executor
        The detections after the data check, their visits, the model of arrivals, and where
        `self_check` runs.
    settings : dict
        The options as resolved.
    provenance : Provenance
        The files that were read.

    Examples
    --------
    >>> import wholeads as wl
    >>> wl.analyse_detections(wl.simulate.simulate_visits("following"))
    <DetectionResult: 2 animals, 1 links>
    """

    @cached_property
    def _found(self) -> list[Finding]:
        from wholeads.report.detections.findings import detection_findings

        return detection_findings(self)

    @cached_property
    def _report(self) -> "Report":
        from wholeads.report.detections.assemble import detections_report

        return detections_report(self, lambda: self._found)


def _giving(
    result: type[Saving], analyse: Callable[..., Any], options: Mapping[str, Option], doc: str
) -> Callable[..., Saving]:
    """Make the public function, which reads the question's tables and returns a `result`."""
    data_name, *_ = parameters = signature(analyse).parameters
    asked = {name: each for name, each in signature(prepare).parameters.items() if name != "data"}
    public = signature(analyse).replace(
        parameters=[*{**parameters, **asked}.values()], return_annotation=result
    )

    def run(*args: Any, **kwargs: Any) -> Saving:
        given = public.bind(*args, **kwargs).arguments
        question = {name: given.pop(name) for name in asked if name in given}
        data, periods, dyads = prepare(given.pop(data_name), **question)
        analysis = analyse(data, periods=periods, dyads=dyads, **given)
        found = result(**{field.name: getattr(analysis, field.name) for field in fields(analysis)})
        object.__setattr__(found, "_extent", extent(data))
        return found

    defaults = {k: x.default for k, x in public.parameters.items() if x.default is not x.empty}
    run.__name__ = run.__qualname__ = analyse.__name__
    run.__doc__ = cleandoc(doc).format(options=parameter_lines(options, defaults))
    run.__annotations__ = {k: x.annotation for k, x in public.parameters.items()} | {
        "return": result
    }
    run.__signature__ = public  # type: ignore[attr-defined]
    return run


analyse_tracks = _giving(
    TrackResult,
    track_analysis.analyse_tracks,
    TRACKS,
    """Find who heeds and who leads whom, map and fit the rules, and compare categories.

    Parameters
    ----------
    tracks : Tracks
        From `read_tracks` or a simulation.
    {options}

    Returns
    -------
    TrackResult
        The tables, the findings in words, and `save` for the report.

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_tracks(wl.simulate.simulate_shoals(trials=1, frames=600, seed=0))
    >>> len(result.influence)
    2
    """,
)
analyse_detections = _giving(
    DetectionResult,
    detection_analysis.analyse_detections,
    DETECTIONS,
    """Find who follows whom, who keeps company, and whether classes of animals differ.

    Parameters
    ----------
    detections : Detections
        From `read_detections` or a simulation.
    {options}

    Returns
    -------
    DetectionResult
        The tables, the networks, the findings in words, and `save` for the report.

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_detections(wl.simulate.simulate_visits("following"), max_lag="30min")
    >>> list(result.graph.edges)
    [('A01', 'A02')]
    """,
)
