"""The pictures of the data check: every trial's paths, and the suspect moments."""

from functools import partial

from wholeads.plots.paths import Sheet, draw_sheet, paths_sheet, suspects_sheet
from wholeads.report.parts import Part, Picture
from wholeads.report.sheets import full_sheet
from wholeads.report.words import count
from wholeads.tracks.analysis import TrackAnalysis

TRIALS_A_SHEET, MOST_SHEETS, MOST_MOMENTS = 42, 5, 24


def path_parts(analysis: TrackAnalysis) -> list[Part]:
    """Draw the tracks so that they can be checked by eye."""
    sketches, unit = list(analysis.sketches.values()), analysis.study.settings.unit
    parts: list[Part] = []
    for number, first in enumerate(range(0, len(sketches), TRIALS_A_SHEET)[:MOST_SHEETS], 1):
        some = sketches[first : first + TRIALS_A_SHEET]
        caption = "The paths that were analysed, with a colour for each animal."
        if not all(sketch.whole for sketch in some):
            caption += " Of a long trial, evenly spaced stretches are drawn."
        if any(sketch.wall_given for sketch in some):
            caption += " The full black line is the arena as it was given."
        if any(len(sketch.wall) and not sketch.wall_given for sketch in some):
            caption += " The dashed line is the wall, as found from the tracks."
        if number == MOST_SHEETS and (rest := len(sketches) - first - len(some)):
            caption += f" wholeads.plots.plot_paths draws the {count(rest, 'other trial')}."
        name = "tracks" if number == 1 else f"tracks_{number}"
        parts.append(_picture(name, caption, paths_sheet(some, unit)))
    if len(analysis.suspects):
        sheet = suspects_sheet(sketches, unit, MOST_MOMENTS)
        caption = (
            "The tracker's own positions for a few seconds around "
            f"{len(sheet.tiles)} of {count(len(analysis.suspects), 'suspect moment')}. The first "
            "animal named is orange, the second blue and their neighbours grey. Each path starts "
            "at a ring and is pale until the moment, which a dotted line spans. A path that "
            "changes colour there is a swap."
        )
        parts.append(_picture("suspects", caption, sheet))
    return parts


def _picture(name: str, caption: str, sheet: Sheet) -> Picture:
    return full_sheet(name, caption, partial(draw_sheet, sheet), sheet.size)
