"""The report of a tracks analysis."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from wholeads.plots.comparison import SHOWN, plot_comparison, plot_null
from wholeads.plots.maps import axis_label, plot_curve, plot_map
from wholeads.plots.rules import plot_rule
from wholeads.report.leadership import leadership_findings, leadership_sections, leadership_tables
from wholeads.report.parts import Listing, Part, Picture, Report, Section
from wholeads.report.track_check import track_check_findings, track_check_section
from wholeads.report.tracks_findings import rules_findings
from wholeads.report.tracks_methods import REFERENCES, tracks_methods
from wholeads.report.words import count, listed, reading_notes
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.atlas import map_name, maps_table
from wholeads.tracks.differences import STATISTICS
from wholeads.tracks.maps import CURVE_MEASURES

MAP_CAPTIONS = {
    "presence": "Where neighbours are found. Yellow is most often.",
    "speed": "The animal's speed, by where a neighbour is. Yellow is fastest.",
    "speed_change": "Red is speeding up and blue is slowing. Red ahead means catching up.",
    "turn_rate": "Red is turning left and blue is turning right. Red above the animal and blue "
    "below mean turning towards the neighbour.",
    "mean_heading": "Arrows give the neighbour's mean heading, and colours how closely it keeps to "
    "that (R, where 1 is always). Arrows that point right mean alignment.",
}


def tracks_report(analysis: TrackAnalysis) -> Report:
    """Gather the findings, figures, tables and methods."""
    settings, leadership = analysis.study.settings, analysis.leadership
    check = track_check_section(analysis.animals, unit=settings.unit, method=settings.method)
    sections = [
        Section(
            check.title,
            [*reading_notes(analysis.provenance.notes), *check.parts, *_choices(analysis)],
        ),
        *leadership_sections(leadership, radius=settings.radius, unit=settings.unit),
        Section("Tests between categories", _tests(analysis)),
        Section("Fitted rules", _rules(analysis)),
        Section("Maps of interaction", _maps(analysis)),
    ]
    optional = {
        "rules.csv": analysis.rules,
        "custom_maps.csv": maps_table(analysis.maps, custom=True),
        "repeatability.csv": analysis.repeatability,
    }
    return Report(
        title="Who leads whom in the tracks",
        findings=[
            *leadership_findings(leadership),
            *rules_findings(analysis),
            *track_check_findings(analysis.animals, method=settings.method),
        ],
        sections=[section for section in sections if section.parts],
        methods=tracks_methods(analysis),
        references=REFERENCES,
        tables={
            "animals.csv": analysis.animals,
            **leadership_tables(leadership),
            "maps.csv": maps_table(analysis.maps),
            "tests.csv": analysis.tests,
            **{name: table for name, table in optional.items() if table is not None and len(table)},
        },
        record=analysis.settings,
    )


def _choices(analysis: TrackAnalysis) -> list[str]:
    study, settings = analysis.study, analysis.study.settings
    sizes = study.tracks["category"].value_counts()
    notes = [
        f"The radius is {settings.radius:g} {settings.unit} ({settings.radius_from}). Tracks by "
        f"category: {listed((f'{name} ({sizes[name]:,})' for name in study.categories), 12)}."
    ]
    skipped = analysis.animals["trial"][~analysis.animals["trial"].isin(study.tracks["trial"])]
    if len(skipped):
        notes.append(f"Trials left out for want of two usable animals: {listed(skipped.unique())}.")
    if unlabelled := study.tracks["category"].isna().sum():
        notes.append(
            f"Without a category, and so counted only as neighbours: {count(unlabelled, 'track')}."
        )
    if study.plan.lengths:
        notes.append(
            f"The categories' trials differed in length, so only the start of "
            f"{count(len(study.plan.lengths), 'trial')} was compared."
        )
    return [" ".join(notes)]


def _tests(analysis: TrackAnalysis) -> list[Part]:
    comparison = analysis.comparison
    if comparison.untested:
        return [f"There is no test, because {comparison.untested}."]
    tests = analysis.tests.sort_values(["p_adjusted", "p"], kind="stable")
    moved = listed(analysis.study.design.scheme)
    parts: list[Part] = [
        f"If the categories do not matter, swapping the labels of {moved} "
        "should give differences as large as those observed. p is the share of "
        f"{count(comparison.resamples, 'relabelling')} that did, and p_low and p_high say how far "
        "another seed could move it. Draw conclusions from p_adjusted, which allows for the number "
        "of tests. A map can differ between animals with the same rules if they spend their time "
        "differently, so read the maps beside the fitted rules.",
        Listing("The tests, those with most evidence first.", tests, "tests.csv"),
    ]
    for test in tests[tests["axes"] != "fitted"].dropna(subset="p").head(1).itertuples():
        caption = (
            f"The three tests of the clearest map, {test.measure} against {test.axes}. Grey shows "
            "the relabellings and the line the real labels. A line far to the right is evidence."
        )
        draw = partial(_draw_nulls, analysis, test.measure, test.axes)
        parts.append(Picture("null_distributions", caption, draw, (7.0, 1.9)))
    if (repeats := analysis.repeatability) is not None:
        unsettled = repeats["significant"].between(1, repeats["repeats"] - 1)
        caption = (
            f"Each test repeated with new seeds. In {unsettled.sum()} of {len(repeats)} rows some "
            "repeats were significant and others not."
        )
        rows = pd.concat([repeats[unsettled], repeats[~unsettled]])
        parts.append(Listing(caption, rows, "repeatability.csv"))
    return parts


def _draw_nulls(analysis: TrackAnalysis, measure: str, axes: str, figure: Figure) -> None:
    for statistic, ax in zip(STATISTICS, figure.subplots(1, 3), strict=True):
        plot_null(analysis, measure, axes, statistic, ax=ax)


def _rules(analysis: TrackAnalysis) -> list[Part]:
    terms = list(dict.fromkeys(zip(analysis.rules["measure"], analysis.rules["term"], strict=True)))
    if not terms:
        return []
    columns = 3 if len(terms) > 4 else 2
    rows = -(-len(terms) // columns)

    def draw(figure: Figure) -> None:
        for number, term in enumerate(terms, 1):
            ax = figure.add_subplot(rows, columns, number)
            plot_rule(analysis.rules, *term, unit=analysis.study.settings.unit, ax=ax)
            ax.legend().set_visible(number == 1)

    text = "A map mixes attraction, alignment and walls. These functions tell them apart."
    if not analysis.study.model.walls:
        text += " No arena was given, so turning at a wall can pass for a response to neighbours."
    caption = (
        "Above zero, the animal does what the title says, and below zero the opposite. Values are "
        "for one neighbour directly to the side (turning) or ahead (speeding up). Bands are 95% "
        "intervals over trials, or over stretches of time if there are fewer than three."
    )
    return [text, Picture("fitted_rules", caption, draw, (7.5, 2.3 * rows))]


def _maps(analysis: TrackAnalysis) -> list[Part]:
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
        figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=6)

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
