"""The report's section on the tests between categories."""

from functools import partial

import pandas as pd

from wholeads.plots.comparison import draw_null, null_of
from wholeads.report.parts import Listing, Part
from wholeads.report.sheets import panels
from wholeads.report.words import count, listed
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.comparison.differences import STATISTICS


def comparison_parts(analysis: TrackAnalysis) -> list[Part]:
    comparison = analysis.comparison
    if comparison.untested:
        return []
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
    published = analysis.study.settings.method == "published"
    for test in (
        tests[tests["axes"] != "fitted"].dropna(subset="p").head(int(published)).itertuples()
    ):
        caption = (
            f"The three tests of the clearest map, {test.measure} against {test.axes}. Grey shows "
            "the relabellings and the line the real labels. A line far to the right is evidence."
        )
        nulls = [null_of(analysis, test.measure, test.axes, each) for each in STATISTICS]
        plots = [partial(draw_null, *null) for null in nulls]
        parts.append(panels("null_distributions", caption, plots, (2.4, 2.0)))
    if (repeats := analysis.repeatability) is not None:
        unsettled = repeats["significant"].between(1, repeats["repeats"] - 1)
        caption = (
            f"Each test repeated with new seeds. In {unsettled.sum()} of {len(repeats)} rows some "
            "repeats were significant and others not."
        )
        rows = pd.concat([repeats[unsettled], repeats[~unsettled]])
        parts.append(Listing(caption, rows, "repeatability.csv"))
    return parts
