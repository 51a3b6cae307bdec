import pickle
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from said import joined
from shoals import changed, shoals, with_traits

from wholeads import analyse_tracks
from wholeads.plots.comparison import plot_comparison
from wholeads.report.parts import Picture
from wholeads.report.tracks.assemble import tracks_report
from wholeads.simulate.shoal import FISH, simulate_shoals

pytestmark = pytest.mark.filterwarnings("error")


def drawn(report):
    """Build every figure from a copy, as the second process would."""
    figures = {}
    for picture in (p for s in report.sections for p in s.parts if isinstance(p, Picture)):
        copy = pickle.loads(pickle.dumps(picture))
        copy.draw(figures.setdefault(picture.name, Figure(picture.size)))
    return figures


def test_a_real_difference_is_named_drawn_and_tabled():
    tracks = simulate_shoals(trials=24, frames=4800, seed=1, tank=400)
    custom = ["turn_rate:x,y,speed", "turning_force:distance"]
    analysis = analyse_tracks(tracks, maps=custom, resamples=199, bin_step=8)
    report = tracks_report(analysis)
    text = joined(report.found)
    assert "Leaders and followers differ" in text
    assert "Followers turn towards neighbours more strongly than leaders" in text
    assert "199 random relabellings of animals within their trial" in report.methods
    columns = ["category", "measure", "axes", "x", "y", "value", "count"]
    assert list(report.tables["maps.csv"])[:7] == columns
    assert report.tables["maps.csv"].groupby(["measure", "axes"]).ngroups == 14
    assert set(report.tables["custom_maps.csv"]["axes"]) == {"x,y,speed", "distance"}
    figures = drawn(report)
    assert set(figures) > {"fitted_rules", "maps", "curves", "custom_map_1", "custom_map_2"}
    outlines = figures["maps"].axes[0].lines[0].get_xdata()
    assert np.isfinite(outlines).any()
    assert len(plot_comparison(analysis, "speed", figure=Figure()).axes) == 6


@pytest.mark.parametrize(
    "study, options, words",
    [
        ({"trials": 12, "frames": 2400}, {}, "would probably have been found"),
        ({"trials": 4}, {}, "could not have shown a difference"),
        ({"trials": 1}, {}, "no test, because"),
        ({}, {"method": "published"}, "for comparison with the literature"),
        (
            {"fish": replace(FISH, alignment=0), "frames": 4800, "noise": 0.2},
            {},
            "no clear alignment",
        ),
    ],
)
def test_findings_say_what_limits_them(study, options, words):
    report = tracks_report(analyse_tracks(shoals(**study), resamples=99, bin_step=16, **options))
    assert words in joined(report.found)


def test_an_order_that_never_changes_is_pointed_out():
    tracks = changed(shoals(trials=10, frames=1000), lambda p: np.stack([p[20:, 0], p[:-20, 0]], 1))
    analysis = analyse_tracks(tracks, resamples=199, bin_step=16)
    report = tracks_report(analysis)
    drawn(report)
    assert "seldom changed" in joined(report.found)
    assert "nan" not in joined(report.found)
    assert analysis.tests["p"].notna().equals(analysis.tests["axes"] == "fitted")


def straight(positions):
    return np.arange(len(positions))[:, None, None] * [1.0, 0] + positions[0]


@pytest.mark.parametrize(
    "change", [straight, lambda p: p * 0 + p[0], lambda p: p[:3], lambda p: p + np.eye(2) * 1e4]
)
def test_tracks_with_nothing_to_learn_from_give_a_report_and_no_finding(change):
    analysis = analyse_tracks(changed(shoals(), change), compare="kind", resamples=49, bin_step=16)
    report = tracks_report(analysis)
    drawn(report)
    assert not (analysis.tests["p_adjusted"] <= 0.05).any()
    assert "nan" not in joined(report.found)


def test_many_categories_with_awkward_names_are_drawn():
    tracks = with_traits(shoals(animals=5), kind=["$a", "_b", "<c>", "d" * 60, "e"] * 8)
    report = tracks_report(analyse_tracks(tracks, compare="kind", resamples=19, bin_step=16))
    texts = {text.get_text() for text in drawn(report)["maps"].axes[0].texts}
    assert {"$a", " _b", "largest difference"} < texts


def test_a_trait_with_the_name_of_a_measure_is_drawn_as_itself():
    tracks = with_traits(shoals(frames=600), heeded=np.arange(16.0) + 100)
    report = tracks_report(analyse_tracks(tracks, compare="heeded", resamples=19, bin_step=16))
    for ax in drawn(report)["effects"].axes:
        assert ax.get_xlabel() == "heeded"
        assert ax.lines[0].get_xdata().min() >= 100 > ax.lines[0].get_ydata().max()
