"""The report of a tracks analysis."""

from collections.abc import Callable

from wholeads.report.drawing import begin_drawing
from wholeads.report.parts import Report, sections
from wholeads.report.planning import plan_parts
from wholeads.report.tables import graphml
from wholeads.report.tracks import effect_pictures
from wholeads.report.tracks.comparison import comparison_parts
from wholeads.report.tracks.findings import track_findings
from wholeads.report.tracks.influence import influence_parts, influence_tables
from wholeads.report.tracks.maps import maps_parts
from wholeads.report.tracks.methods import REFERENCES, tracks_methods
from wholeads.report.tracks.order import front_parts, group_parts, leadership_tables, turning_parts
from wholeads.report.tracks.paths import path_parts
from wholeads.report.tracks.questions import question_parts, question_tables
from wholeads.report.tracks.rules import rules_parts
from wholeads.report.tracks.screening import track_check_parts
from wholeads.report.verdict import Finding, Topic
from wholeads.report.words import count, listed, reading_notes
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.maps.labelled import maps_table


def tracks_report(
    analysis: TrackAnalysis, find: Callable[[], list[Finding]] | None = None
) -> Report:
    """Gather the parts of the report. `find` gives findings that the caller keeps."""
    settings, leadership = analysis.study.settings, analysis.leadership
    check = track_check_parts(
        analysis.animals, analysis.suspects, unit=settings.unit, method=settings.method
    )
    listings = question_parts(analysis)
    parts = {
        Topic.CHECK: [
            *reading_notes(analysis.provenance.notes),
            *check,
            *_choices(analysis),
            *path_parts(analysis),
        ],
        Topic.INFLUENCE: influence_parts(analysis),
        Topic.FRONT: front_parts(analysis),
        Topic.TURNING: turning_parts(leadership),
        Topic.GROUP: group_parts(analysis),
        Topic.EFFECTS: [*effect_pictures.trait_pictures(analysis), *listings[Topic.EFFECTS]],
        Topic.PERIODS: [*effect_pictures.period_pictures(analysis), *listings[Topic.PERIODS]],
        Topic.DYADS: [*effect_pictures.pair_pictures(analysis), *listings[Topic.DYADS]],
        Topic.PLAN: plan_parts(analysis),
        Topic.COMPARISON: comparison_parts(analysis),
        Topic.RULES: rules_parts(analysis),
        Topic.MAPS: maps_parts(analysis),
    }
    begin_drawing(parts.values())
    found = find() if find else track_findings(analysis)
    optional = {
        **question_tables(analysis),
        "rules.csv": analysis.rules,
        "custom_maps.csv": maps_table(analysis.maps, custom=True),
        "repeatability.csv": analysis.repeatability,
    }
    return Report(
        title="Who leads whom in the tracks",
        found=found,
        sections=sections(parts, found),
        methods=tracks_methods(analysis),
        references=REFERENCES,
        tables={
            "animals.csv": analysis.animals,
            "suspects.csv": analysis.suspects,
            **influence_tables(analysis),
            **leadership_tables(leadership),
            **({} if analysis.plan is None else {"plan.csv": analysis.plan}),
            "maps.csv": maps_table(analysis.maps),
            "tests.csv": analysis.tests,
            **{name: table for name, table in optional.items() if table is not None and len(table)},
        },
        record=analysis.settings,
        documents={"network.graphml": graphml(analysis.graph)} if analysis.study.plan.fits else {},
    )


def _choices(analysis: TrackAnalysis) -> list[str]:
    study, settings = analysis.study, analysis.study.settings
    sizes = study.tracks["category"].value_counts()
    notes = [
        f"The radius is {settings.radius:g} {settings.unit} ({settings.radius_from}). Tracks by "
        f"category: {listed((f'{name} ({sizes[name]:,})' for name in study.categories), 12)}."
    ]
    skipped = analysis.animals["trial"][~analysis.animals["trial"].isin(study.tracks["trial"])]
    if len(skipped):
        notes.append(f"Trials left out for want of two usable animals: {listed(skipped.unique())}.")
    if unlabelled := study.tracks["category"].isna().sum():
        notes.append(
            f"Without a category, and so counted only as neighbours: {count(unlabelled, 'track')}."
        )
    if study.plan.lengths:
        notes.append(
            f"The categories' trials differed in length, so only the start of "
            f"{count(len(study.plan.lengths), 'trial')} was compared."
        )
    return [" ".join(notes)]
