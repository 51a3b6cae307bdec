"""Traits of animals and of pairs against leading, following and company."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wholeads as wl
from wholeads.detections.analysis import analyse_detections
from wholeads.detections.following.measures import precisions
from wholeads.detections.traits.animal_traits import held_constant
from wholeads.detections.traits.pair_traits import MOST_SHORTFALL, unsigned
from wholeads.detections.traits.second_test import leverage_of
from wholeads.simulate import Link, World, simulate_sexes, simulate_visits
from wholeads.simulate.visits import animal_names

NAMES = animal_names(16)
FEMALE = np.arange(16) < 8
TRAITS = pd.DataFrame(
    {
        "sex": np.where(FEMALE, "f", "m"),
        "length": 4.0 * FEMALE + np.arange(16) % 8,
        "visits": np.arange(16) % 2,
    },
    NAMES,
)
MATES = pd.DataFrame(
    [(NAMES[a], NAMES[b], float(abs(a - b) == 8)) for a, b in permutations(range(16), 2)],
    columns=["animal", "other", "mates"],
)


def study(share=0.3, lag=300.0, **world):
    links = [Link(female, female + 8, share, lag) for female in range(8)]
    detections = simulate_visits(World(100, visits=(2.0,), links=links), animals=16, **world)
    return replace(detections, traits=TRAITS)


def effects(result):
    return result.effects.set_index(["predictor", "outcome"])


@pytest.fixture(scope="module")
def females_lead():
    return analyse_detections(study(), traits="length", dyads=MATES, resamples=499)


def test_each_animal_has_its_traits_and_the_planted_measures(females_lead):
    leaders = females_lead.leaders
    assert leaders["animal"].tolist() == NAMES
    assert leaders["length"].tolist() == TRAITS["length"].tolist()
    assert leaders["trait_visits"].tolist() == TRAITS["visits"].tolist()
    assert leaders["visits"].sum() == len(females_lead.visits)
    means = leaders.groupby("sex")[["leading", "following"]].mean()
    np.testing.assert_allclose(means, [[0.28, 0], [0, 0.28]], atol=0.05)
    assert leaders["followers"][FEMALE].min() == leaders["leaders"][~FEMALE].min() == 1


def test_whatever_one_animal_leads_another_follows(females_lead):
    leaders = females_lead.leaders
    assert leaders["arrivals"] @ leaders["leading"] == pytest.approx(
        leaders["arrivals"] @ leaders["following"]
    )


def test_a_trait_that_only_goes_with_the_cause_gets_both_answers(females_lead):
    assert effects(females_lead).loc[("length", "leading"), "significant"]
    second = females_lead.effects_given
    assert set(second["goes_with"]) == {"sex"}
    assert (second["p"] > 0.05).all()


@pytest.mark.parametrize("traits", ["sex,length", None])
def test_several_traits_are_each_tested_given_the_others(traits):
    found = effects(analyse_detections(study(), traits=traits, resamples=499))
    sex, length = found.loc["sex", "leading"], found.loc["length", "leading"]
    assert "length" in sex["given"]
    assert sex["higher"] == "f"
    assert sex["low"] < -0.28 < sex["high"] < 0
    assert length["low"] < 0 < length["high"]


def test_a_redundant_column_costs_the_default_traits_nothing():
    traits = TRAITS.assign(gender=TRAITS["sex"].str.upper(), mass=[1, 2, 3] + [np.nan] * 13)
    chosen = ["sex", "gender", "mass", "length"]
    assert held_constant(traits, chosen, asked=False)["sex"] == ["length"]
    assert held_constant(traits, chosen, asked=True)["sex"] == chosen[1:]


def test_traits_that_cannot_be_told_apart_say_so_and_lose_nothing():
    detections = replace(study(), traits=TRAITS.assign(gender=FEMALE))
    result = analyse_detections(detections, traits="sex,gender", resamples=99)
    assert result.effects["p"].isna().all()
    assert result.effects["note"].str.contains("told apart").all()
    assert len(result.graph.edges) >= 8


def test_following_too_weak_for_any_pair_shows_in_the_class():
    leading = effects(analyse_detections(simulate_sexes(), resamples=499)).loc["sex", "leading"]
    assert leading["higher"] == "male"
    assert 0 < leading["low"] < 12 * 0.006 < leading["high"]


def test_companions_with_faster_tags_do_not_lead():
    tags = {"ping": (30.0,) * 8 + (200.0,) * 8, "heard": 0.5, "visits": (3.0,)}
    result = analyse_detections(study(0.7, 0.0, **tags), traits="sex", resamples=499)
    row = effects(result).loc["sex", "leading"]
    assert row["p"] > 0.05
    assert row["high"] - row["low"] > 5 * row["error"]


def test_mates_that_follow_are_found_and_join_the_table_of_pairs(females_lead):
    following = effects(females_lead).loc["mates", "following"]
    assert following["significant"]
    # One of the pair's two orders has it all.
    strength = females_lead.pairs.query("significant")["strength"].mean()
    assert following["low"] < strength / 2 < following["high"]
    dyads = females_lead.dyads.set_index(["leader", "follower"])["mates"].sort_index()
    assert set(dyads["A01", "A09"]) == {1}
    assert set(dyads["A01", "A10"]) == {0}
    values = females_lead.pair_values.set_index(["animal", "other"])["following"]
    assert values["A01", "A09"] > 0.15 > values["A09", "A01"]


def test_mates_that_come_together_keep_company_and_do_not_follow():
    found = effects(analyse_detections(study(lag=0.0), dyads=MATES, resamples=499)).loc["mates"]
    assert found["significant"].to_dict() == {"following": False, "company": True}


def test_pairs_that_never_met_are_not_tested():
    table = study().table
    result = analyse_detections(wl.Detections(table[:40], listed=True), dyads=MATES)
    assert result.effects["note"].str.contains("too few").all()


@pytest.mark.parametrize("encounters", [1, 2, 7, 40])
def test_the_size_of_no_order_is_zero_on_average(encounters):
    forward, counts = np.arange(encounters + 1), np.full(encounters + 1, float(encounters))
    sizes = unsigned(2.0 * forward - encounters, counts, np.sqrt(counts), counts)
    assert stats.binom.pmf(forward, encounters, 0.5) @ sizes == pytest.approx(0, abs=1e-12)


def test_the_size_of_a_true_order_falls_short_by_no_more_than_is_allowed_for():
    noise, true = stats.norm.ppf(np.linspace(0, 1, 2001)[1:-1]), np.linspace(0, 6, 25)[:, None]
    counts = np.full((len(true), len(noise)), 1e4)
    sizes = unsigned(100 * (true + noise), counts, np.sqrt(counts), counts).mean(axis=1) / 100
    assert (true[:, 0] - sizes).max() == pytest.approx(MOST_SHORTFALL, abs=0.02)
    assert sizes[-1] == pytest.approx(6, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_leverage_gives_the_weighted_least_squares_slope(seed):
    values, held, outcome, weights = np.random.default_rng(seed).random((4, 12))
    design = np.column_stack([values, held, np.ones(12)]) * np.sqrt(weights)[:, None]
    slope = np.linalg.lstsq(design, outcome * np.sqrt(weights))[0][0]
    row = {"level": None, "versus": None}
    assert leverage_of(
        row, pd.Series(values), pd.DataFrame(held), weights
    ) @ outcome == pytest.approx(slope, abs=1e-6)


def test_animals_count_by_their_arrivals_only_as_far_as_noise_is_what_parts_them():
    spread = 1 / np.array([10, 10, 1000, 1000])
    alike, unlike = (precisions(x * np.arange(4), np.sqrt(spread), spread) for x in (0.0, 100.0))
    assert alike[2] / alike[0] == pytest.approx(100)
    assert unlike[2] / unlike[0] == pytest.approx(1, abs=0.001)
