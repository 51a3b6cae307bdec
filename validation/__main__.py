"""`python -m validation` rewrites docs/validation.md, or only the modules or studies named."""

import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from validation.study import markdown

MODULES = (
    "known_answers",
    "drawn",
    "pairs",
    "recordings",
    "populations",
    "peers",
    "tag_effects",
    "real_periods",
    "influence",
    "rules",
    "leadership",
    "fronts",
    "screening",
    "effects",
    "track_effects",
    "planning",
)
PAGE = Path(__file__).parents[1] / "docs" / "validation.md"
HEAD = """# Validation

Every table is measured by the command below, which also writes this page. It needs the public
recordings credited below in the folder named by `WHOLEADS_DATA`, and about two hours on two cores.
Shares come with 95% intervals.

```
pip install -e ".[validation]" && python -m validation
```
"""


def main(wanted: list[str]) -> None:
    """Run the studies, one to a core."""
    studies = [
        study
        for module in MODULES
        for study in import_module(f"validation.{module}").STUDIES
        if not wanted or {module, study.__name__} & set(wanted)
    ]
    os.environ["NUMBA_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        if not wanted:
            PAGE.write_text(HEAD, encoding="utf-8")
        for running in [pool.submit(study) for study in studies]:
            table = running.result()
            section = f"## {table.title}\n\n{table.method}\n\n{markdown(table.rows)}\n"
            print(section, flush=True)
            _put(table.title, section)


def _put(title: str, section: str) -> None:
    """Replace the page's section of this title, or add it at the end."""
    head, *old = re.split(r"\n(?=## )", PAGE.read_text("utf-8"))
    sections = {each.partition("\n")[0]: each for each in old} | {f"## {title}": section}
    PAGE.write_text("\n".join([head, *sections.values()]), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
