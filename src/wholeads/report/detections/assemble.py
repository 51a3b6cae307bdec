"""The report of a detections analysis."""

from collections.abc import Callable

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.report.detections import effect_pictures, pictures
from wholeads.report.detections.findings import detection_findings
from wholeads.report.detections.methods import detection_methods
from wholeads.report.detections.questions import question_parts
from wholeads.report.detections.self_check import self_check_parts
from wholeads.report.detections.visits import check_parts
from wholeads.report.drawing import begin_drawing
from wholeads.report.parts import Report, sections
from wholeads.report.planning import plan_parts
from wholeads.report.tables import graphml
from wholeads.report.verdict import Finding, Topic

TABLES = [
    *("animals", "pairs", "traits", "classes", "companions", "order", "roles", "moves", "dyads"),
    *("self_check", "hours", "rates", "leaders", "periods", "period_pairs", "period_leaders"),
    *("changes", "plan"),
]


def detections_report(
    result: DetectionAnalysis, find: Callable[[], list[Finding]] | None = None
) -> Report:
    """Gather the parts of the report. `find` gives findings that the caller keeps."""
    listings = question_parts(result)
    parts = {
        Topic.CHECK: check_parts(result),
        Topic.LINKS: pictures.link_parts(result),
        Topic.SELF_CHECK: [],  # The check runs while the figures are drawn.
        Topic.STATIONS: pictures.station_parts(result),
        Topic.COMPANIONS: pictures.companion_parts(result),
        Topic.EFFECTS: [*effect_pictures.trait_pictures(result), *listings[Topic.EFFECTS]],
        Topic.PERIODS: [*effect_pictures.period_pictures(result), *listings[Topic.PERIODS]],
        Topic.DYADS: [*effect_pictures.pair_pictures(result), *listings[Topic.DYADS]],
        Topic.PLAN: plan_parts(result),
        Topic.CLASSES: pictures.trait_parts(result),
        Topic.RHYTHMS: pictures.rhythm_parts(result),
    }
    begin_drawing(parts.values())
    found = find() if find else detection_findings(result)
    parts[Topic.SELF_CHECK] = self_check_parts(result)
    tables = {name: getattr(result, name) for name in TABLES}
    tables |= {n: table for n in ("effects", "effects_given") if len(table := getattr(result, n))}
    if result.model:
        tables["visits"] = result.visits.rename(columns={"arrival": "start", "departure": "end"})
    networks = {"network": result.graph, "companions": result.companion_graph}
    methods, references = detection_methods(result)
    return Report(
        title="Who leads whom in the detections",
        found=found,
        sections=sections(parts, found),
        methods=methods,
        references=references,
        tables={f"{name}.csv": table for name, table in tables.items() if table is not None},
        record=result.settings,
        documents={f"{n}.graphml": graphml(g) for n, g in networks.items() if g is not None},
    )
