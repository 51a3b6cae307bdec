"""The report as one HTML page that works offline."""

import base64
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from wholeads.report.parts import Listing, Picture
from wholeads.version import __version__

ROWS_SHOWN = 40


def page_template(figures: Path) -> jinja2.Template:
    """Return the page, to be rendered with a `report` once its figures are saved in `figures`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("wholeads.report"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.tests.update(
        picture=lambda part: isinstance(part, Picture),
        listing=lambda part: isinstance(part, Listing),
    )
    environment.filters.update(
        embedded=lambda name: base64.b64encode((figures / f"{name}.png").read_bytes()).decode(),
        top_rows=lambda rows: [map(_cell, row) for row in rows[:ROWS_SHOWN].itertuples(False)],
    )
    return environment.get_template(
        "page.html", None, {"version": __version__, "rows_shown": ROWS_SHOWN}
    )


def _cell(value: object) -> tuple[str, float | None]:
    """Return a cell's text, and its number if it sorts as one."""
    if pd.isna(value):
        return "", None
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no", None
    if isinstance(value, int | float | np.number):
        number = float(value)
        return f"{number:,.0f}" if abs(number) >= 999.5 else f"{number:.3g}", number
    return f"{value:%Y-%m-%d %H:%M}" if isinstance(value, pd.Timestamp) else str(value), None
