"""Periods: what changed, and what only seems to."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from wholeads.detections.analysis import analyse_detections
from wholeads.simulate import Link, World, simulate_visits
from wholeads.simulate.visits import START, animal_names
from wholeads.units import DAY

LINKS = [Link(leader, leader + 4, 0.3) for leader in range(4)]
USUAL = World(60, visits=(2.0,), links=LINKS)
SEXES = pd.DataFrame({"sex": list("ffffmmmm")}, animal_names(8))


def in_turn(*worlds, seed=0):
    edges = START + DAY * np.cumsum([0, *(world.days for world in worlds)])
    tables = []
    for number, world in enumerate(worlds):
        table = simulate_visits(world, animals=8, seed=10 * seed + number).table
        table["time"] += edges[number] - START
        tables.append(table[table["time"].between(*edges[number : number + 2], "left")])
    names = list("abcdef")[: len(worlds)]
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
