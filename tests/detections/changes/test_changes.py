"""Periods: what changed, and what only seems to."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wholeads as wl
from wholeads.detections import find_visits, fit_routines
from wholeads.detections.analysis import analyse_detections
from wholeads.detections.changes.difference import Amounts
from wholeads.detections.changes.periods import fit_periods
from wholeads.simulate import Link, World, simulate_visits
from wholeads.simulate.visits import START, animal_names
from wholeads.units import DAY, MINUTE

LINKS = [Link(leader, leader + 4, 0.3) for leader in range(4)]
USUAL = World(60, visits=(2.0,), links=LINKS)
SEXES = pd.DataFrame({"sex": list("ffffmmmm")}, animal_names(8))


def in_turn(*worlds, seed=0, names="abcde"):
    edges = START + DAY * np.cumsum([0, *(world.days for world in worlds)])
    tables = []
    for number, world in enumerate(worlds):
        table = simulate_visits(world, animals=8, seed=10 * seed + number).table
        table["time"] += edges[number] - START
        tables.append(table[table["time"].between(*edges[number : number + 2], "left")])
    names = list(names)[: len(worlds)]
    periods = pd.DataFrame({"period": names, "start": edges[:-1], "end": edges[1:]})
    detections = wl.Detections(pd.concat(tables), traits=SEXES, listed=True)
    return analyse_detections(detections, periods=periods, resamples=199)


def effects(result):
    return result.effects.set_index(["predictor", "outcome"]).sort_index()


def test_following_that_stops_is_a_change_in_amount_and_in_the_traits_effect():
    result = in_turn(USUAL, replace(USUAL, links=()))
    found, periods = effects(result), result.periods
    amount = found.loc["period", "following"]
    assert (amount["level"], amount["versus"], amount["higher"]) == ("b", "a", "a")
    assert amount["p"] < 0.001
    assert amount["estimate"] == pytest.approx(periods["following"].diff()[1])
    assert periods["links"].tolist() == [4, 0]
    assert periods["following_low"][1] < 0 < periods["following_high"][1]
    assert found.loc["period", "partners"]["p"] > 0.05
    assert found.loc["sex:period", "leading"]["low"] > 0
    assert found.loc["sex:period", "following"]["high"] < 0


def test_a_reversal_changes_who_follows_whom_and_not_the_amount():
    reverse = [Link(link.follower, link.leader, link.share) for link in LINKS]
    result = in_turn(USUAL, replace(USUAL, links=reverse))
    found, changed = effects(result), result.changes.query("significant")
    assert found.loc["period", "partners"]["p"] < 0.001
    assert found.loc["period", "following"]["p"] > 0.05
    assert result.periods["following_low"].min() > 0
    assert len(changed) == 4
    assert changed["reversed"].all()
    leaders = result.period_pairs.query("significant").groupby("period")["leader"].agg(set)
    assert leaders.tolist() == [set(SEXES.index[:4]), set(SEXES.index[4:])]


@pytest.mark.parametrize(
    "later",
    [
        {"visits": (8.0,), "days": 20},
        {"visits": (8.0,) * 4 + (2.0,) * 4},
        {"visits": (2.0,) * 4 + (8.0,) * 4},
        {"visits": (1.0,), "routine": "dawn", "lateness": (0.0,) * 4 + (25 * MINUTE,) * 4},
    ],
    ids=["all busier", "leaders busier", "followers busier", "schedules"],
)
def test_activity_alone_is_no_change(later):
    result = in_turn(USUAL, replace(USUAL, **later))
    changes = result.effects.query("question != 'trait'")
    assert len(changes) == 4
    assert (changes["p"] > 0.05).all()
    assert (changes["low"] <= 0).all()
    assert not result.changes["significant"].any()


def test_days_that_differ_widen_the_error():
    def error(shares):
        days = [replace(USUAL, days=2, visits=(12.0,), stay=(60.0,), ping=(10.0,))] * len(shares)
        worlds = [
            replace(day, links=[replace(link, share=share, lag=20.0) for link in LINKS])
            for day, share in zip(days, shares, strict=True)
        ]
        result = in_turn(*worlds, names="aaaabbbb")
        return effects(result).loc["period", "following"]["error"]

    assert error([0.0, 0.8] * 4) > 2 * error([0.4] * 8)


def test_each_period_has_its_own_row_for_each_animal_and_many_are_compared_in_turn():
    result = in_turn(*[replace(USUAL, days=10)] * 5)
    leaders = result.period_leaders
    assert list(leaders) == ["period", *result.leaders]
    assert leaders.groupby("period")["animal"].agg(list).tolist() == [list(SEXES.index)] * 5
    assert leaders.groupby("animal")["visits"].sum().tolist() == result.leaders["visits"].tolist()
    compared = effects(result).loc["period", "following"]
    assert (compared["versus"] + compared["level"]).tolist() == ["ab", "bc", "cd", "de"]


@pytest.mark.parametrize("seed", range(4))
def test_parts_add_up_to_their_period(seed):
    rng = np.random.default_rng(seed)
    detections = simulate_visits(
        replace(USUAL, days=int(rng.integers(4, 30))), animals=8, seed=seed
    )
    edges = np.sort(rng.choice(detections.table["time"], 7))
    table = pd.DataFrame({"period": list("ababab"), "start": edges[:-1], "end": edges[1:]})
    for period in fit_periods(fit_routines(find_visits(detections)), table, wl.Executor()):
        after, before, due_after, due_before = period.model.encounters.sums.swapaxes(0, 1)[:4]
        order = after - before - due_after + due_before
        np.testing.assert_allclose(period.parts.order.sum(axis=0), order, atol=1e-3)
        np.testing.assert_allclose(period.parts.arrivals.sum(axis=0), period.model.arrivals)
        time, spans = period.model.routines.visits.arrivals.time, np.array(period.spans)
        assert (np.searchsorted(spans.T.ravel(), time, "right") % 2).all()


def test_the_test_is_welchs_when_activity_explains_nothing():
    samples = [np.random.default_rng(size).normal(size=(size, 1)) * size for size in (4, 9)]
    value, variance = np.array([[x.mean(0), x.var(0, ddof=1) / len(x)] for x in samples]).T[0]
    found = Amounts(*np.c_[value, variance, [3, 8], [0, 0]].T[..., None], np.zeros((1, 2, 1)))
    welch = stats.ttest_ind(*samples[::-1], equal_var=False)
    np.testing.assert_allclose(found.test()[1:4], [*welch.confidence_interval(), welch.pvalue])


def test_a_period_with_hardly_an_arrival_is_named_and_loses_nothing():
    detections = simulate_visits(USUAL, animals=8)
    edges = START + DAY * np.array([0, 0.4, 60])
    periods = pd.DataFrame({"period": ["a", "b"], "start": edges[:-1], "end": edges[1:]})
    result = analyse_detections(detections, periods=periods)
    assert result.effects["note"].str.contains("too few").all()
    assert result.periods["links"].tolist() == [0, 4]


def test_the_published_method_has_no_periods():
    with pytest.raises(wl.InputError, match="--start and --end"):
        analyse_detections(simulate_visits(), periods=pd.DataFrame(), method="published")
