"""One picture as PNG and as PDF, with as little measuring of text as a tidy layout needs."""

import os
import warnings
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import cast

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import offset_copy
from PIL import Image

from wholeads.plots.style import styled
from wholeads.report.parts import Picture

DOTS_PER_INCH = 200
MOST_STEPS = 5
FONT, SMALL_FONT = "DejaVu Sans", "DejaVu Sans, Latin part"
LETTERS = "".join(map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x100)])) + "\u2212…→"


def warm_up() -> None:
    """Load what Matplotlib leaves until its first figure."""
    rendered(Picture("", "", Figure.subplots, (1, 1)))


@styled
def rendered(picture: Picture) -> dict[str, bytes]:
    """Return the contents of a picture's files, by their kind."""
    png, pdf = BytesIO(), BytesIO()
    fonts = {"font.family": [small_font(), FONT], "text.hinting": "none"}
    with mpl.rc_context(fonts), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = laid_out(picture)
        canvas = cast(FigureCanvasAgg, figure.canvas)
        canvas.draw()
        pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
        pixels.convert("RGB").save(png, "png", dpi=(DOTS_PER_INCH,) * 2, compress_level=3)
        FigureCanvasPdf(figure).print_pdf(pdf, metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def laid_out(picture: Picture) -> Figure:
    """Draw a picture and fix every part in its place. One without axis lines has done so itself."""
    figure = Figure(figsize=picture.size, dpi=DOTS_PER_INCH)
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    picture.draw(figure)
    every = [each for ax in figure.axes for each in (ax, *ax.child_axes) if each.axison]
    if not every:
        return figure
    labels = [_settled(axis) for ax in every for axis in (ax.xaxis, ax.yaxis)]
    # Only a label's height needs room: a long one must not squeeze its panel.
    texts = {label: label.get_text() for label in labels}
    for label, text in texts.items():
        label.set_text("|\n" * text.count("\n") + "|" * bool(text))
    TightLayoutEngine(pad=0.6, w_pad=1.2, h_pad=1.0).execute(figure)
    for label, text in texts.items():
        label.set_text(text)
        _slide_inside(label, figure)
    return figure


def _slide_inside(label: Text, figure: Figure) -> None:
    """Move a label that is longer than its panel along it, if it would leave the figure."""
    box, room = label.get_window_extent(), figure.bbox.padded(-4)
    shift = np.maximum(room.p0 - box.p0, 0) + np.minimum(room.p1 - box.p1, 0)
    shift *= [0, 1] if label.get_rotation() else [1, 0]
    if shift.any():
        label.set_transform(offset_copy(label.get_transform(), figure, *shift / DOTS_PER_INCH))


def _settled(axis: Axis) -> Text:
    """Hand an axis's ticks and label over to its axes, and return the label.

    An axis chooses and measures its ticks a dozen times on the way to two files, which takes half
    of the time. This does so once.
    """
    ax, label, upright = axis.axes, axis.label, axis is axis.axes.yaxis
    if type(locator := axis.get_major_locator()) is AutoLocator:
        locator.set_params(nbins=min(max(axis.get_tick_space(), 2), MOST_STEPS))
    low, high = sorted(axis.get_view_interval())
    slack = 1e-9 * min(high - low, abs(low) or np.inf)
    places, formatter = axis.get_majorticklocs(), axis.get_major_formatter()
    thickness = 0.0
    for tick, place, text in zip(
        axis.get_major_ticks(len(places)), places, formatter.format_ticks(list(places)), strict=True
    ):
        if low - slack <= place <= high + slack:
            tick.update_position(place)
            for part in (tick.tick1line, tick.tick2line, tick.label1, tick.label2):
                if part.get_visible():
                    ax.add_artist(part).set_clip_on(False)
                    if isinstance(part, Text):
                        part.set_text(text)
                        size = part.get_window_extent().size[1 - upright] * 72 / DOTS_PER_INCH
                        thickness = max(
                            thickness, size + cast(float, tick.get_pad()) + tick.get_tick_padding()
                        )
    far = axis.get_label_position() in ("right", "top")
    away = (thickness + axis.labelpad) * (1 if far else -1)
    x, y = (away, 0) if upright else (0, away)
    label.set(
        text=", ".join(filter(None, [label.get_text(), formatter.get_offset()])),
        position=(far, 0.5) if upright else (0.5, far),
        transform=offset_copy(ax.transAxes, ax.figure, x, y, "points"),  # type: ignore[arg-type]
    )
    ax.add_artist(label).set_clip_on(False)
    axis.set_visible(False)
    for spine in ax.spines.values():
        spine.set_in_layout(False)
    return label


@cache
def small_font() -> str:
    """Register the font's common letters as a font of their own, and return its name.

    Each PDF embeds the letters that it uses, and picking them from the whole font takes longer than
    drawing the figure. Other letters still come from there.
    """
    path = Path(mpl.get_cachedir(), f"wholeads-{mpl.__version__}-{len(LETTERS)}.ttf")
    if not path.exists():
        from fontTools import subset

        options = subset.Options(hinting=False, glyph_names=True, notdef_outline=True)
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM", "kern"]
        font = subset.load_font(mpl.get_data_path() + "/fonts/ttf/DejaVuSans.ttf", options)
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=LETTERS)
        subsetter.subset(font)
        font.save(unfinished := path.with_suffix(f".{os.getpid()}"))
        font.close()
        # Windows refuses if another process has just made the same file and opened it.
        with suppress(PermissionError):
            unfinished.replace(path)
    entry = font_manager.FontEntry(fname=str(path), name=SMALL_FONT, weight=400, size="scalable")
    font_manager.fontManager.ttflist.append(entry)
    return SMALL_FONT
