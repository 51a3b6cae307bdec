"""What the figures of traits, ranks and arrays claim is what the tables hold."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import wholeads as wl
from wholeads.plots import plot_array, plot_effect, plot_groups
from wholeads.plots.array import array_map
from wholeads.plots.standings import standings

pytestmark = pytest.mark.filterwarnings("error")
ANIMALS = pd.DataFrame(
    {"sex": list("ffmm"), "length": [1.0, 2, 3, 6], "front_share": [0.9, 0.7, 0.1, 0.3]}
)


def effect(predictor, level, versus):
    numbers = {"estimate": -0.6, "low": -0.9, "high": -0.2, "p": 0.01, "p_adjusted": 0.02}
    named = {"predictor": predictor, "outcome": "front_share", "level": level, "versus": versus}
    rows = pd.DataFrame([numbers | named | {"significant": True}])
    return plot_effect(ANIMALS, predictor, "front_share", effects=rows, ax=Figure().subplots())


def test_a_difference_names_the_higher_side_and_is_measured_from_the_other():
    ax = effect("sex", "m", "f")
    assert "'f' is higher\nby 0.6 (0.2 to 0.9)" in ax.get_title()
    interval, estimate = (line.get_ydata() for line in ax.lines[-2:])
    assert np.allclose([*interval, *estimate], [-0.1, 0.6, 0.2])


def test_a_slope_is_the_tested_one_through_the_means():
    ax = effect("length", None, None)
    assert "falls with each unit\nby 0.6" in ax.get_title()
    assert np.allclose(ax.lines[-1].get_xydata(), [[1, 1.7], [3, 0.5], [6, -1.3]])


def test_an_unknown_column_is_refused():
    with pytest.raises(wl.InputError, match="length"):
        plot_effect(ANIMALS, "size", "front_share")


def test_animals_are_ranked_by_all_their_trials():
    rows = {"individual": list("aaabbbc"), "turn_rank": [1.0, 3, 3, 2, 1, 1, 2]}
    table = standings(pd.DataFrame(rows).assign(turn_rank_low=1.5, turn_rank_high=3.0), "turn_rank")
    assert list(table.index) == ["b", "c", "a"]
    assert table.loc["b", "high"] == pytest.approx(4 / 3 + 4.3027 / 3, abs=1e-3)
    assert table.loc["c"].tolist() == [2, 1.5, 3]


def test_dated_sessions_are_drawn_from_their_start_with_the_pause_open():
    start = 1.7e9 + np.r_[0:7200:60, 86_400:93_600:60]
    timeline = pd.DataFrame({"trial": "t", "start": start, "end": start + 60, "speed": 2.0})
    ax = plot_groups(timeline, "speed", ax=Figure().subplots())
    x, y = ax.lines[0].get_data()
    assert ax.get_xlabel() == "Time from the start (h)"
    assert np.isnan(y[(x > 3) & (x < 23)]).all() and np.nanmin(y) == 2


def test_the_array_shows_each_stations_links_and_moves_also_across_the_date_line():
    data = wl.simulate.simulate_kind("array", animals=4, length=150).data
    east = (180 + data.places["x"] / 111_195 + 180) % 360 - 180
    globe = pd.DataFrame({"longitude": east, "latitude": data.places["y"] / 111_195})
    result = wl.analyse_detections(data, resamples=99)
    drawn = array_map(result)
    assert np.allclose(array_map(replace(result, stations=globe)).places, drawn.places, atol=0.01)
    linked = set(result.pairs.query("significant and station != 'all'")["station"])
    assert linked and set(result.stations.index[drawn.linked]) == linked
    assert drawn.routes["moves"].sum() == (result.tested.records["origin"] >= 0).sum()
    assert any("→" in text.get_text() for text in plot_array(result, ax=Figure().subplots()).texts)
    with pytest.raises(wl.InputError, match="latitude"):
        plot_array(replace(result, stations=globe * 0))
