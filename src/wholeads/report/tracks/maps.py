"""The report's section on the maps of interaction."""

from functools import partial

from matplotlib.figure import Figure

from wholeads.plots.comparison import SHOWN, plot_comparison
from wholeads.plots.maps import axis_label, plot_curve, plot_map
from wholeads.report.parts import Part, Picture
from wholeads.report.words import listed
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.maps.labelled import map_name
from wholeads.tracks.maps.sums import CURVE_MEASURES

MAP_CAPTIONS = {
    "presence": "Where neighbours are found. Yellow is most often.",
    "speed": "The animal's speed, by where a neighbour is. Yellow is fastest.",
    "speed_change": "Red is speeding up and blue is slowing. Red ahead means catching up.",
    "turn_rate": "Red is turning left and blue is turning right. Red above the animal and blue "
    "below mean turning towards the neighbour.",
    "mean_heading": "Arrows give the neighbour's mean heading, and colours how closely it keeps to "
    "that (R, where 1 is always). Arrows that point right mean alignment.",
}


def maps_parts(analysis: TrackAnalysis) -> list[Part]:
    study, alpha = analysis.study, analysis.leadership.alpha
    if not analysis.maps["presence_xy_count"].any():
        return ["No moving animal had a neighbour within the radius. Give a larger --radius."]
    text = (
        "The animal is the black triangle, heading right, and each place on a map is a position of "
        "its neighbour. Blank bins have too few samples."
    )
    if not analysis.comparison.untested:
        text += " Outlines and grey stripes mark the bins that differ significantly."
    if len(study.categories) > SHOWN:
        text += f" The first {SHOWN} categories are drawn, and maps.csv has them all."

    def curves(figure: Figure) -> None:
        for axes, row in zip("xy", figure.subplots(2, len(CURVE_MEASURES)), strict=True):
            for measure, ax in zip(CURVE_MEASURES, row, strict=True):
                plot_curve(analysis.maps, measure, axes=axes, alpha=alpha, ax=ax)
                ax.legend().remove()
        ax.legend()

    parts: list[Part] = [text]
    shown = [(f"map_{measure}", measure, "xy", words) for measure, words in MAP_CAPTIONS.items()]
    for number, custom in enumerate(study.plan.custom, 1):
        named = [
            axis_label(name, study.settings.unit) for name in (custom.measure, *custom.against)
        ]
        words = f"The mean of {named[0]} against {listed(named[1:])}."
        shown.append((f"custom_map_{number}", custom.measure, custom.axes, words))
    panels = min(len(study.categories), SHOWN) + (len(study.categories) > 1)
    for name, measure, axes, caption in shown:
        draw = partial(_draw_map, analysis, measure, axes)
        parts.append(Picture(name, caption, draw, (max(2.6 * panels, 3.6), 2.4)))
    caption = "The same maps averaged across the animal's path (top) and along it (bottom)."
    return [*parts, Picture("curves", caption, curves, (8.5, 4.0))]


def _draw_map(analysis: TrackAnalysis, measure: str, axes: str, figure: Figure) -> None:
    values = analysis.maps[map_name(measure, axes)]
    if values.ndim < 4:
        plot_comparison(analysis, measure, axes=axes, nulls=False, figure=figure)
        return
    # Of three variables, the last is shown at a low, a middling and a high value.
    last, categories = values.dims[-1], analysis.study.categories[:SHOWN]
    counts = analysis.maps[f"{values.name}_count"].sum(values.dims[:-1]).values.cumsum()
    figure.set_size_inches(7.5, 2.3 * len(categories))
    for category, row in zip(
        categories, figure.subplots(len(categories), 3, squeeze=False), strict=True
    ):
        for share, ax in zip((0.1, 0.5, 0.9), row, strict=True):
            part = analysis.maps.isel({last: counts.searchsorted(counts[-1] * share)})
            plot_map(part, measure, category, axes=axes, ax=ax)
            ax.set_title(f"{ax.get_title()}, {last} {float(part[last]):.3g}")
