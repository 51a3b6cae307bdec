from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from wholeads.effects import slope, units
from wholeads.effects.predictors import effect_table
from wholeads.effects.rivals import inseparable, rival_effects
from wholeads.effects.traits import NOT_MEASURED, NOT_WITHIN, SAME_GROUPS, trait_effects

NUMBERS = ["estimate", "low", "high", "p"]


def effect(x, y, trial=None, individual=None, **options):
    rows = np.arange(len(y))
    return trait_effects(
        pd.DataFrame({"x": x}),
        pd.DataFrame({"y": y}),
        trial=rows if trial is None else trial,
        individual=rows if individual is None else individual,
        **options,
    ).iloc[0]


def test_pairs_give_the_paired_t_test_or_the_count_of_flips():
    y = np.random.default_rng(0).normal(size=(9, 2)) + np.array([0, 1])
    found = effect(["f", "m"] * 9, y.ravel(), np.arange(9).repeat(2))
    gaps, paired = y[:, 1] - y[:, 0], stats.ttest_rel(y[:, 1], y[:, 0])
    flips = np.abs(np.array(list(product([-1, 1], repeat=9))) @ gaps)
    assert found["estimate"] == pytest.approx(gaps.mean())
    assert (found["error"], found["freedom"]) == pytest.approx((stats.sem(gaps), 8))
    assert found["p"] == pytest.approx(max(paired.pvalue, (flips >= gaps.sum() - 1e-9).mean()))
    assert (found["level"], found["versus"], found["higher"]) == ("m", "f", "m")


def test_groups_give_welchs_error_and_a_studentised_relabelling():
    y = np.random.default_rng(1).normal(size=12) * np.repeat([3, 1], [4, 8]) + (np.arange(12) < 4)

    def score(chosen):
        one, other = y[list(chosen)], np.delete(y, chosen)
        return abs(one.mean() - other.mean()) / np.sqrt(one.var() / 4 + other.var() / 8)

    scores = np.array([score(each) for each in combinations(range(12), 4)])
    found = effect(np.arange(12) < 4, y, resamples=200)
    assert found["error"] == pytest.approx(np.hypot(stats.sem(y[:4]), stats.sem(y[4:])))
    assert found["p"] == pytest.approx((scores >= scores[0]).mean(), abs=0.1)


def test_numbers_stay_numbers_and_are_tested_given_the_others():
    rng = np.random.default_rng(2)
    sex, trial = np.tile([0, 1], 30), np.arange(30).repeat(2)
    table = pd.DataFrame(
        {"length": 8 + sex + rng.normal(0, 0.4, 60), "sex": np.where(sex, "f", "m")}
    )
    y = pd.DataFrame({"y": 2 * sex + rng.normal(size=30)[trial] + rng.normal(0, 0.5, 60)})
    who = {"trial": trial, "individual": np.arange(60)}
    both = trait_effects(table, y, **who).set_index("predictor")
    columns = np.column_stack([table["length"], sex, np.eye(30)[trial]])
    assert both["estimate"].tolist() == pytest.approx(
        np.linalg.lstsq(columns, y["y"])[0][:2] * [1, -1]
    )
    assert both["significant"].tolist() == [False, True]
    assert trait_effects(table[["length"]], y, **who)["significant"].all()
    others = table.assign(noise=rng.normal(size=60), name=[f"n{k}" for k in range(60)])
    second = rival_effects(table[["length"]], others, y, **who)
    assert second["goes_with"].tolist() == ["sex"]
    assert second["p"].item() == both.loc["length", "p"]


def test_seeing_animals_again_adds_no_animals():
    y = np.random.default_rng(3).normal(size=8)
    once = effect(np.arange(8) % 2, y, 0)
    again = effect(
        np.tile(np.arange(8) % 2, 5), np.tile(y, 5), np.arange(5).repeat(8), np.tile(range(8), 5)
    )
    assert (again["n"], again["estimate"]) == (8, pytest.approx(once["estimate"]))
    assert again["p"] >= once["p"] * 0.9


@pytest.mark.parametrize(
    ("x", "trial", "individual", "unit", "n"),
    [
        ([0, 1] * 4, np.arange(8) // 2, np.arange(8), units.ANIMALS, 8),
        (
            np.arange(16) // 8,
            np.arange(16) // 2,
            np.arange(16) // 4 * 2 + np.arange(16) % 2,
            units.GROUPS,
            4,
        ),
        (np.arange(24) % 2, np.arange(24), np.arange(24) // 4, units.BOTH_WAYS, 6),
        (np.arange(8) % 2, np.arange(8), np.zeros(8), units.TRIALS, 8),
    ],
)
def test_the_unit_is_whatever_carries_the_trait(x, trial, individual, unit, n):
    found = effect(x, np.random.default_rng(4).normal(size=len(x)), trial, individual)
    assert (found["unit"], found["n"]) == (unit, n)


def test_one_animal_in_every_trial_does_not_make_groups_seen_again_independent():
    trial = np.arange(12).repeat(2)
    individual = np.where(np.arange(24) % 2, "robot", trial // 3)
    assert effect(trial // 6, np.random.default_rng(5).normal(size=24), trial, individual)["n"] == 4


def test_what_cannot_be_tested_says_why():
    y, pairs = np.random.default_rng(6).normal(size=12), np.arange(12) // 2
    assert effect(np.arange(12) == 0, y, 0)["note"] == slope.ONE_UNIT
    dog = effect(np.arange(12) % 4 == 0, y, np.arange(12) // 4, np.arange(12) % 4, weights=1 + y**2)
    assert dog["note"] == slope.ONE_UNIT
    assert effect(np.arange(12) % 2, np.ones(12))["note"] == slope.CONSTANT
    assert effect(pairs % 2, y, pairs, relative=["y"])["note"] == NOT_WITHIN
    assert effect(np.arange(12) % 2, y, pairs, of_groups=["y"])["note"] == SAME_GROUPS
    assert effect(np.empty(0), np.empty(0))["note"] == NOT_MEASURED
    few = effect([0, 1] * 4, np.tile([0, 9], 4) + y[:8], pairs[:8])
    assert (few["note"], few["p"]) == (slope.FEW, 0.125)
    twins = pd.DataFrame({"sex": ["f", "m"] * 6, "mass": y, "role": [3, 1] * 6})
    assert inseparable(twins, trial=pairs, individual=np.arange(12)) == ("sex", ["role"])
    assert inseparable(twins[["sex", "mass"]], trial=pairs, individual=np.arange(12)) is None


def test_group_size_is_allowed_for_unless_it_is_the_question():
    rng = np.random.default_rng(7)
    treated, size = np.arange(30) < 15, np.repeat([2, 6, 2, 6], [12, 3, 3, 12])
    y, sizes = size + rng.normal(0, 0.1, 30), pd.DataFrame({"size": size})
    assert effect(treated, y)["significant"]
    assert abs(effect(treated, y, allow_for=sizes)["estimate"]) < 0.2
    assert effect(size, y, allow_for=sizes)["estimate"] == pytest.approx(1, abs=0.05)


def test_many_categories_are_each_set_against_the_rest():
    y = pd.DataFrame({"y": np.random.default_rng(8).normal(size=30)})
    for count, versus in ((3, ["control", "control", "a"]), (5, ["the rest"] * 5)):
        x = pd.DataFrame({"x": np.resize(["b", "control", "a", "c", "d"][:count], 30)})
        found = trait_effects(x, y, trial=0, individual=np.arange(30), resamples=99)
        assert found["versus"].tolist() == versus


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 5), st.floats(0.01, 100), st.booleans())
def test_order_names_and_units_change_nothing(seed, size, scale, between):
    rng = np.random.default_rng(seed)
    trial = np.arange(10).repeat(size)
    x, y = rng.normal(size=(2, len(trial)))
    x, order = x[trial] if between else x, rng.permutation(len(trial))
    plain = effect(x, y + x / 2, trial, resamples=199)
    moved = effect(5 + x[order] * scale, (y + x / 2)[order], 50 - trial[order], resamples=199)
    assert list(moved[NUMBERS] * [scale, scale, scale, 1]) == pytest.approx(
        list(plain[NUMBERS]), 1e-4
    )
    assert (plain["p"] <= 0.05) == (plain["low"] * plain["high"] > 0)


def test_the_real_effects_of_one_trait_do_not_ease_the_way_for_another():
    p = {"cause": [1e-4] * 6, "other": [0.02, 0.5, 0.6, 0.7, 0.8, 0.9]}
    rows = [{"predictor": name, "p": x, "n": 1} for name, each in p.items() for x in each]
    adjusted = effect_table(rows, 0.05)["p_adjusted"]
    assert adjusted[[0, 6]].tolist() == pytest.approx([2e-4, 0.12])


def test_a_main_outcome_has_three_shares_of_the_error_rate():
    p = {"front": 0.02, "rule": 0.02, "speed": 0.9, "spread": np.nan}
    rows = [{"predictor": "sex", "outcome": name, "p": x, "n": 1} for name, x in p.items()]
    adjusted = effect_table(rows, 0.05, main=["front"])["p_adjusted"]
    np.testing.assert_allclose(adjusted, [0.02 * 5 / 3, 0.02 * 5 / 2, 1, np.nan])
