"""The report's section on the maps of interaction."""

from dataclasses import replace
from functools import partial

from wholeads.plots.comparison import SHOWN
from wholeads.plots.map_values import (
    Surface,
    axis_label,
    difference_surface,
    map_curves,
    map_surface,
)
from wholeads.plots.maps import draw_curves, draw_mosaic, draw_surface, mosaic_size
from wholeads.report.parts import Part, Picture
from wholeads.report.sheets import full_sheet, panels
from wholeads.report.words import listed
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.maps.labelled import map_name

MEASURES = ("presence", "speed", "speed_change", "turn_rate", "mean_heading")
# Each measure along the direction in which it shows most.
CURVES = (("presence", "x"), ("speed_change", "x"), ("turn_rate", "y"))


def maps_parts(analysis: TrackAnalysis) -> list[Part]:
    """Draw the standard maps on one sheet, their main curves, and each custom map."""
    study, unit = analysis.study, analysis.study.settings.unit
    if not analysis.maps["presence_xy_count"].values.any():
        return ["No moving animal had a neighbour within the radius. Give a larger --radius."]
    tested = not analysis.comparison.untested
    columns = [_surfaces(analysis, measure, "xy") for measure in MEASURES]
    caption = (
        "The animal is the black triangle, heading right, and each place is a position of its "
        "neighbour. The columns show where neighbours are, the animal's speed, its speeding up "
        "(red ahead means catching up), its turning (red above and blue below mean turning towards "
        "the neighbour), and the neighbour's mean heading over how closely it keeps to that "
        "(arrows to the right mean alignment). Grey bins have too few samples."
    )
    if len(study.categories) > 1:
        caption += " In the last row, headings differ by an angle in radians."
    caption += " Outlines mark the bins that differ significantly." * tested
    if len(study.categories) > SHOWN:
        caption += f" The first {SHOWN} categories are drawn, and maps.csv has them all."
    mosaic = full_sheet("maps", caption, partial(draw_mosaic, columns, unit), mosaic_size(columns))
    caption = (
        "The maps as curves: by how far ahead the neighbour is, and for turning by how far to the "
        "left. Bands are 95% intervals over trials, or over animals if there are few trials."
    )
    caption += " Black bars mark where the categories differ significantly." * tested
    alpha = analysis.leadership.alpha
    curves = [partial(draw_curves, map_curves(analysis.maps, *each, alpha)) for each in CURVES]
    custom = [_custom(analysis, number) for number in range(len(study.plan.custom))]
    return [mosaic, panels("curves", caption, curves, (2.5, 2.2)), *custom]


def _surfaces(analysis: TrackAnalysis, measure: str, axes: str) -> list[Surface]:
    maps, categories = analysis.maps, analysis.study.categories
    surfaces = [map_surface(maps, measure, name, axes) for name in categories[:SHOWN]]
    if len(categories) > 1:
        surfaces.append(difference_surface(maps, measure, axes, analysis.leadership.alpha))
    return surfaces


def _custom(analysis: TrackAnalysis, number: int) -> Picture:
    custom, maps = analysis.study.plan.custom[number], analysis.maps
    measure, axes, name = custom.measure, custom.axes, f"custom_map_{number + 1}"
    named = [axis_label(each, maps.attrs["unit"]) for each in (measure, *custom.against)]
    caption = f"The mean of {named[0]} against {listed(named[1:])}."
    values = maps[map_name(measure, axes)]
    if values.ndim == 2:
        curves = map_curves(maps, measure, axes, analysis.leadership.alpha)
        return panels(name, caption, [partial(draw_curves, curves)], (4.0, 2.6))
    if values.ndim == 3:
        surfaces = _surfaces(analysis, measure, axes)
    else:
        # Of three variables, the last is shown at a low, a middling and a high value.
        last = values.dims[-1]
        counts = maps[f"{values.name}_count"].sum(values.dims[:-1]).values.cumsum()
        parts = [maps.isel({last: counts.searchsorted(counts[-1] * at)}) for at in (0.1, 0.5, 0.9)]
        surfaces = [
            replace(surface, title=f"{surface.title}, {last} {float(part[last]):.3g}")
            for category in analysis.study.categories[:SHOWN]
            for part in parts
            for surface in [map_surface(part, measure, category, axes)]
        ]
    plots = [partial(draw_surface, surface) for surface in surfaces]
    return panels(name, caption, plots, (3.1, 2.2), columns=3)
