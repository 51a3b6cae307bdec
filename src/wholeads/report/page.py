"""The report as one HTML page that works offline, and its figures as files."""

import base64
import warnings
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from wholeads.plots.style import styled
from wholeads.report.parts import Listing, Picture, Report
from wholeads.version import __version__

ROWS_SHOWN = 40
DOTS_PER_INCH = 200


@styled
def save_picture(picture: Picture, folder: Path) -> None:
    """Save a figure as PNG and as PDF."""
    figure = Figure(figsize=picture.size, dpi=DOTS_PER_INCH, layout="constrained")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        picture.draw(figure)
        # Lay the figure out once, and not again for each file.
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        figure.savefig(folder / f"{picture.name}.png", pil_kwargs={"compress_level": 3})
        figure.savefig(folder / f"{picture.name}.pdf", metadata={"CreationDate": None})


def render_page(report: Report, figures: Path) -> str:
    """Fill in the template, embedding the figures that were saved in `figures`."""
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
    template = environment.get_template("page.html")
    return template.render(report=report, version=__version__, rows_shown=ROWS_SHOWN)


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
