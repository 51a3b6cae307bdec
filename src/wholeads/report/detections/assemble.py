"""The report of a detections analysis."""

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.report.detections import pictures
from wholeads.report.detections.findings import detection_findings
from wholeads.report.detections.methods import detection_methods
from wholeads.report.detections.self_check import self_check_parts
from wholeads.report.detections.visits import check_section
from wholeads.report.parts import Report, Section
from wholeads.report.tables import graphml

TABLES = ("animals", "pairs", "traits", "classes", "companions", "order", "roles", "moves")


def detections_report(result: DetectionAnalysis) -> Report:
    """Gather the findings, figures, tables and methods."""
    sections = [
        check_section(result),
        Section("Who follows whom", pictures.link_parts(result)),
        Section("The test, tried on these visits", self_check_parts(result)),
        Section("Between stations", pictures.station_parts(result)),
        Section("Companions", pictures.companion_parts(result)),
        Section("Traits", pictures.trait_parts(result)),
        Section("Rhythms", pictures.rhythm_parts(result)),
    ]
    tables = {
        name: getattr(result, name) for name in (*TABLES, "dyads", "self_check", "hours", "rates")
    }
    if result.model:
        tables["visits"] = result.visits.rename(columns={"arrival": "start", "departure": "end"})
    networks = {"network": result.graph, "companions": result.companion_graph}
    methods, references = detection_methods(result)
    return Report(
        title="Who leads whom in the detections",
        findings=detection_findings(result),
        sections=[section for section in sections if section.parts],
        methods=methods,
        references=references,
        tables={f"{name}.csv": table for name, table in tables.items() if table is not None},
        record=result.settings,
        documents={f"{n}.graphml": graphml(g) for n, g in networks.items() if g is not None},
    )
