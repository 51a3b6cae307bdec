"""Each part of the model has a world in which nobody leads, and which goes wrong without it."""

from dataclasses import replace

import literal_detections as literal
import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from validation import drawn_pairs
from validation.pairs import separate_pairs
from wholeads.detections import (
    count_encounters,
    find_companions,
    find_leaders,
    find_visits,
    fit_routines,
)
from wholeads.detections.following import tally_kernels as kernels
from wholeads.detections.following.artefacts import Artefacts
from wholeads.detections.following.scores import excess_order
from wholeads.simulate import Link, World, simulate_visits
from wholeads.units import DAY, HOUR, MINUTE, TIDE

START = drawn_pairs.START
TOGETHER = (Link(0, 1, 0.7, 0.0),)


def p_values(detections):
    routines = fit_routines(find_visits(detections))
    return find_leaders(routines, count_encounters(routines))["p"]


def built_pairs(arrivals, pairs=20, ping=100.0, stay=900.0):
    """Hear pairs whose true arrivals are made by `arrivals(rng)`, each at a station of its own."""
    tables = []
    for number in range(pairs):
        rng = np.random.default_rng(number)
        for name, times in zip("ab", arrivals(rng), strict=True):
            stays = stay * rng.gamma(2, 0.5, len(times))
            time = START + np.floor(drawn_pairs.reads(rng, times, stays, ping, 0.1, passive=False))
            tables.append(
                pd.DataFrame({"time": time, "animal": f"{number}{name}", "station": str(number)})
            )
    return wl.Detections(pd.concat(tables), listed=True)


def around(rng, daily, hour, minutes, period=DAY):
    """Arrivals near one time of each cycle, with `daily` of them in each on average."""
    due = np.repeat(np.arange(len(daily)) * period + hour * HOUR, rng.poisson(daily))
    return rng.permutation(due + rng.normal(0, minutes * MINUTE, len(due)))


def in_company(rng, first, second, share=0.6):
    joint = int(share * min(len(first), len(second)))
    return [
        np.append(own[joint:], first[:joint] + rng.normal(0, 40, joint)) for own in (first, second)
    ]


def frequent_companion(rng):
    return in_company(rng, around(rng, [3] * 200, 10, 120), around(rng, [12] * 200, 10, 120))


def busy_days_shared(rng):
    weather = 10 * rng.gamma(1, 1, 300)
    return around(rng, weather, 10, 10), around(rng, weather, 10.25, 10)


def tide_and_day(rng):
    return in_company(
        rng, around(rng, [8] * 200, 10, 15), around(rng, [4] * 386, 10, 15, TIDE), 0.5
    )


def offset_companions(rng):
    once = [np.arange(400) * DAY + rng.normal(hour * HOUR, 12 * MINUTE, 400) for hour in (6, 6.4)]
    return in_company(rng, *map(rng.permutation, once), 0.5)


def tight_tides(rng):
    return around(rng, [1] * 400, 3, 8, TIDE), around(rng, [1] * 400, 3.3, 8, TIDE)


def fast_drift(rng):
    period = DAY + 4 * MINUTE
    return around(rng, [1] * 300, 6, 6, period), around(rng, [1] * 300, 6.2, 6, period)


@pytest.mark.parametrize(
    "world",
    [
        frequent_companion,
        busy_days_shared,
        tide_and_day,
        fast_drift,
        tight_tides,
        offset_companions,
    ],
)
def test_habits_make_no_leader(world):
    assert (p_values(built_pairs(world)) <= 0.05).sum() <= 3


@pytest.mark.parametrize("world", [busy_days_shared, offset_companions])
def test_habits_lean_no_score_by_two_thirds_of_an_error(world):
    dyads = wl.analyse_detections(built_pairs(world, 30)).dyads.dropna()
    dyads = dyads[dyads["leader"].str.endswith("a")]
    assert (dyads["estimate"] / dyads["error"]).groupby(dyads["window"]).mean().abs().max() < 2 / 3


@pytest.mark.parametrize(
    "world",
    [
        World(links=TOGETHER, ping=(120.0, 40.0), rounding=60.0),
        World(links=TOGETHER, visits=(3.0,), ping=(200.0, 30.0), heard=0.5),
        World(links=TOGETHER, visits=(3.0,), ping=(200.0, 30.0), stay=(200.0,)),
    ],
    ids=["rounded", "lost pings", "brief visits"],
)
def test_unequal_tags_make_no_leader(world):
    assert (p_values(separate_pairs(world, 20, 0)) <= 0.05).sum() <= 3


def scores_of(sums):
    """Score one window of hand-made sums, with no artefact."""
    row = np.zeros((1, kernels.QUANTITIES, 1))
    for quantity, value in sums.items():
        row[0, getattr(kernels, quantity)] = value
    return excess_order(row, Artefacts(*np.zeros((4, 1, 1)))).score.item()


def test_encounters_that_were_due_and_did_not_happen_have_a_poisson_error():
    due = {"EXPECTED_AFTER": 4, "ORDER_SQUARES": 100 * 0.04**2}
    assert scores_of(due) == pytest.approx(-2, abs=0.05)


def test_encounters_that_were_nearly_certain_have_a_binomial_error():
    every_day = {"AFTER": 100, "EXPECTED_AFTER": 96, "ORDER_SQUARES": 100 * 0.04**2}
    assert scores_of(every_day) == pytest.approx(2, abs=0.05)


def test_routines_that_disagree_leave_that_much_in_doubt():
    sums = {
        "AFTER": 60,
        "BEFORE": 20,
        "EXPECTED_AFTER": 40,
        "EXPECTED_BEFORE": 20,
        "ORDER_SQUARES": 80,
    }
    assert scores_of(sums) > 2.2
    assert scores_of(sums | {"DISAGREEMENT": 20}) < 1


@pytest.mark.parametrize(("minutes", "drift", "within"), [(8, 3, 0.4), (8, 0, 0.4), (200, 0, 1)])
def test_drift_is_found_where_it_is_and_not_where_it_cannot_be_told(minutes, drift, within):
    period = DAY + drift * MINUTE
    pair = built_pairs(lambda rng: [around(rng, [1.5] * 200, 12, minutes, period) for _ in "ab"], 1)
    found = fit_routines(find_visits(pair)).days["period"]
    assert np.sqrt(np.mean((found - period) ** 2)) <= (within + 0.3) * MINUTE


def test_blocks_are_long_beside_their_windows_and_many_in_a_short_study():
    scales = fit_routines(find_visits(single_reads(days=5))).scales
    assert len(scales.windows) == 8
    assert scales.blocks[0] <= 5 * 10 * HOUR / 128
    assert all(
        block >= 4 * window for block, window in zip(scales.blocks, scales.windows, strict=True)
    )


def test_a_pair_that_shares_too_few_blocks_is_not_tested():
    times = {name: START + np.arange(3) * DAY + offset for name, offset in (("a", 0), ("b", 60))}
    assert p_values(literal.detections_of(times)).empty


@pytest.mark.parametrize("waits", [True, False])
def test_a_single_perch_makes_no_leader(waits):
    rng = np.random.default_rng(0)
    own = [around(rng, [80] * 60, 12, 100) for _ in range(2)]
    stays = [mean * rng.gamma(2, 0.5, len(times)) for mean, times in zip((3, 60), own, strict=True)]
    visits = zip("ab", *drawn_pairs.one_at_a_time(own, stays, waits=waits), strict=True)
    table = pd.concat(
        pd.DataFrame({"time": t, "end": t + s, "animal": name, "station": "x"})
        for name, t, s in visits
    )
    assert p_values(wl.Detections(table)).min() > 0.05


@pytest.mark.parametrize("family", drawn_pairs.FAMILIES)
def test_drawn_pairs_have_few_false_leaders(family):
    p = pd.concat(
        p_values(wl.Detections(drawn_pairs.drawn_pair(family, seed)[0]))
        for seed in range(1, 25)
        if drawn_pairs.drawn_pair(family, seed)[0]["animal"].nunique() == 2
    )
    assert len(p) >= 15
    assert (p <= 0.05).sum() <= 4


def single_reads(days=30, each=40, lag=(1, 4), share=0.5, rounding=1):
    """Birds read once a visit, in daylight only. The second trails the first."""
    rng = np.random.default_rng(3)
    times = {
        f"B{k}": START
        + rng.integers(days, size=days * each) * DAY
        + rng.uniform(7, 17, days * each) * HOUR
        for k in range(4)
    }
    cues = times["B0"][: int(share * days * each)]
    times["B1"][: len(cues)] = cues + rng.uniform(*lag, len(cues))
    return literal.detections_of(
        {name: np.unique(own // rounding * rounding) for name, own in times.items()}
    )


def test_following_within_seconds_is_found_at_a_feeder_that_closes_at_night():
    result = wl.analyse_detections(single_reads())
    assert result.timing.visit_gap == 0
    assert list(result.graph.edges) == [("B0", "B1")]
    assert result.pairs.iloc[0]["strength"] == pytest.approx(0.5, abs=0.03)


def test_one_mistyped_date_changes_nothing():
    detections = single_reads(days=10)
    stray = detections.table.copy()
    stray.loc[stray.index[-1], "time"] -= 20 * 365 * DAY
    one, other = (
        wl.analyse_detections(replace(detections, table=t)) for t in (detections.table, stray)
    )
    assert list(one.graph.edges) == list(other.graph.edges) == [("B0", "B1")]
    assert one.settings["windows"] == other.settings["windows"]


def test_a_short_study_has_no_floor_under_p():
    result = wl.analyse_detections(single_reads(days=9, each=11, share=1))
    assert result.pairs.iloc[0]["p_adjusted"] < 1e-8


def test_rounding_that_hides_the_order_is_named_and_makes_no_companions():
    result = wl.analyse_detections(single_reads(each=20, lag=(1, 2), rounding=60))
    assert not result.graph.edges
    assert [set(edge) for edge in result.companion_graph.edges] == [{"B0", "B1"}]
    assert any("rounded to 60 s, which hides" in finding for finding in result.findings)
    power = result.self_check.set_index(["planted", "lag"])["found"]
    assert power[0.3, 3.0] <= 0.3 < 0.9 <= power[0.3, 300.0]


def test_routines_on_another_cycle_are_allowed_for_when_it_is_given():
    def days_and_a_bit(rng):
        return [around(rng, [2] * 200, hour, 8, 27 * HOUR) for hour in (6, 6.3)]

    detections = built_pairs(days_and_a_bit, pairs=3)
    assert not wl.analyse_detections(detections, cycle="27h").graph.edges


def test_the_self_check_shows_level_and_power():
    check = wl.analyse_detections(
        simulate_visits(links=[Link(0, 1, 0.5)], animals=4, days=150)
    ).self_check
    assert check.iloc[0]["pairs"] == 8 * check.iloc[1]["pairs"] >= 128
    assert check.iloc[0]["found"] <= 0.08
    assert check.set_index(["planted", "lag"]).loc[(0.3, 300.0), "found"] >= 0.9


def test_dyads_hold_every_ordered_pair_and_agree_with_the_links():
    detections = simulate_visits(links=[Link(0, 1, 0.3)], animals=3)
    stranger = pd.DataFrame(
        {"time": START + np.arange(0, 600, 120), "animal": "A04", "station": "site"}
    )
    result = wl.analyse_detections(
        replace(detections, table=pd.concat([detections.table, stranger]))
    )
    link, dyads = result.pairs.iloc[0], result.dyads.set_index(["leader", "follower", "window"])
    assert len(dyads) == 12 * len(result.settings["windows"])
    row, reverse = (dyads.loc[*pair, link["window"]] for pair in (("A01", "A02"), ("A02", "A01")))
    assert [row["observed"], reverse["observed"], row["estimate"], row["effort"]] == pytest.approx(
        link[["after", "before", "strength", "follower_arrivals"]].tolist()
    )
    assert reverse["estimate"] * reverse["effort"] == pytest.approx(
        -row["estimate"] * row["effort"]
    )
    assert (dyads.loc["A04"][["observed", "expected", "effort"]] == 0).all(axis=None)


def test_the_steps_give_what_the_whole_analysis_does():
    detections = simulate_visits(links=[Link(0, 1, 0.3)], animals=3)
    routines, result = fit_routines(find_visits(detections)), wl.analyse_detections(detections)
    for step, table in ((find_leaders, result.pairs), (find_companions, result.companions)):
        found = step(routines, count_encounters(routines))
        pd.testing.assert_frame_equal(found, table[found.columns])


def test_visits_that_a_file_lists_are_kept_as_they_are():
    rows = [(0, 50, "a"), (50, 70, "a"), (60, 90, "a"), (100, 130, "b"), (9000, 9001, "a")]
    table = pd.DataFrame(rows, columns=["time", "end", "animal"]).assign(station="bin")
    visits = find_visits(wl.Detections(table)).table()
    assert visits[["arrival", "departure"]].values.tolist() == [
        [0, 50],
        [50, 90],
        [9000, 9001],
        [100, 130],
    ]


def test_mice_that_chase_are_found_the_right_way_round(real_data):
    folder = real_data / "detections"
    mice = wl.read_detections(folder / "mice", columns="date=2,time=3,station=4,animal=6")
    graph, chases = wl.analyse_detections(mice).graph, pd.read_csv(folder / "mice-chases.csv")
    pairs = chases.loc[chases["has_direction"], ["leader", "follower"]].to_numpy()
    assert sum(graph.has_edge(*pair) for pair in pairs) >= 17
    assert not any(graph.has_edge(*pair[::-1]) for pair in pairs)
