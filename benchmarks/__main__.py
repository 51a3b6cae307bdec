"""`python -m benchmarks` rewrites docs/performance.md's tables, or prints the cases named."""

import re
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.case import Case
from benchmarks.measure import measure
from validation.study import markdown

GROUPS = {
    "Through Python": ("detections", "feeders", "rules", "leadership", "questions", "reading"),
    "Through the command, with the report": ("command",),
}
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


def _row(case: Case, folder: Path) -> dict[str, str]:
    seconds, memory = measure(case.ours, folder)
    row = {"Work": case.work, "Time": f"{seconds:.3g} s", "Memory": f"{memory:,.0f} MB"}
    if case.baseline:
        theirs, their_memory = measure(case.baseline, folder)
        theirs *= case.baseline_scale
        row["Beside"] = f"{case.baseline_name}: {theirs:.3g} s, {their_memory:,.0f} MB"
        faster = theirs > seconds
        row["Ratio"] = f"{max(theirs / seconds, seconds / theirs):.1f}x " + (
            "faster" if faster else "as long"
        )
    print(case.name, *row.values(), case.target, sep=" | ", flush=True)
    return row


def main(wanted: list[str]) -> None:
    """Run the cases one at a time. The machine should be otherwise idle."""
    sections = []
    with tempfile.TemporaryDirectory() as folder:
        for title, modules in GROUPS.items():
            cases = [case for name in modules for case in import_module(f"benchmarks.{name}").CASES]
            chosen = [case for case in cases if not wanted or any(w in case.name for w in wanted)]
            sections.append(
                f"## {title}\n\n{markdown([_row(c, Path(folder)) for c in chosen])}\n\n"
            )
    if not wanted:
        between_marks = re.compile(r"(?<=<!-- tables -->\n).*(?=<!-- end -->)", re.DOTALL)
        page = between_marks.sub(lambda _: "\n" + "".join(sections), PAGE.read_text("utf-8"))
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
