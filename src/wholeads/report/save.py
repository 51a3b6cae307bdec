"""Writing everything that a run gives."""

from dataclasses import asdict
from pathlib import Path

from wholeads.provenance import Provenance
from wholeads.report.drawing import begin_drawing, drawn
from wholeads.report.folder import replacing
from wholeads.report.page import page_template
from wholeads.report.parts import Picture, Report
from wholeads.report.tables import write_csv
from wholeads.resampling.executor import Progress
from wholeads.run_record import RUN_RECORD


def save_report(
    report: Report, provenance: Provenance, folder: Path, progress: Progress | None
) -> None:
    """Write the tables, figures, page and record, in place of any earlier run's."""
    record = {
        "seed": report.record["seed"],
        "settings": {**provenance.settings, **report.record},
        "inputs": [asdict(file) for file in provenance.files],
        "read": report.what_was_read,
        "notes": provenance.notes,
    }
    inputs = [file.path for file in provenance.files]
    parts = (part for section in report.sections for part in section.parts)
    pictures = [part for part in parts if isinstance(part, Picture)]
    with replacing(folder, record, record_name=RUN_RECORD, inputs=inputs) as scratch:
        begin_drawing([pictures])
        for name, table in report.tables.items():
            write_csv(table, scratch / name)
        figures = scratch / "figures"
        # The template is compiled while the second process draws.
        template = page_template(figures)
        figures.mkdir()
        for done, (picture, files) in enumerate(drawn(pictures), 1):
            for kind, content in files.items():
                (figures / f"{picture.name}.{kind}").write_bytes(content)
            if progress:
                progress("Drawing figures", done, len(pictures))
        page = template.render(report=report)
        for name, text in {**report.documents, "report.html": page}.items():
            (scratch / name).write_text(text, encoding="utf-8")
