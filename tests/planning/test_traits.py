"""The power of a trait's test, held against running that test on fresh tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from wholeads.effects.traits import trait_effects
from wholeads.planning.power import adjusted_level, link_power, t_power
from wholeads.planning.table import Size, plan_table
from wholeads.planning.traits import _likely_parts, trait_rows


def pairs_tested(trials, rng, effect=0.0, between=1.0, error=1.0):
    bold = np.arange(2 * trials) % 2
    outcome = effect * bold + rng.normal(0, np.hypot(between, error), 2 * trials)
    return trait_effects(
        pd.DataFrame({"kind": np.where(bold, "y", "x")}),
        pd.DataFrame({"heeds": outcome}),
        trial=np.arange(2 * trials) // 2,
        individual=np.arange(2 * trials),
        errors=pd.DataFrame({"heeds": np.full(2 * trials, error)}),
        resamples=199,
    ).assign(question="trait")


def planned(effects, trials):
    size = Size("trials", trials, "minutes", 5)
    rows = trait_rows(effects, {"heeds": "gain"}, size, lambda _, more, longer: 1 / longer)
    return plan_table(rows, size, [])


@pytest.mark.parametrize(("more", "longer"), [(2, 1), (1, 4)])
def test_the_power_is_that_of_fresh_studies(more, longer):
    rng = np.random.default_rng(0)
    pilot = pairs_tested(12, rng, between=0.5).assign(error=(2 * 1.25 / 12) ** 0.5, estimate=0.65)
    plan = planned(pilot, 12).query(f"as_in_pilot & size == {12 * more} & minutes == {5 * longer}")
    fresh = [pairs_tested(12 * more, rng, 0.65, 0.5, longer**-0.5)["p"][0] for _ in range(120)]
    assert plan["power"].item() == pytest.approx(np.mean(np.array(fresh) <= 0.05), abs=0.1)


@settings(max_examples=6)
@given(st.floats(-20, 20), st.integers(0, 99))
def test_the_pilots_own_effect_changes_no_other_row(effect, seed):
    plans = [planned(pairs_tested(8, np.random.default_rng(seed), x), 8) for x in (0, effect)]
    both = plans[0].merge(plans[1], on=["trials", "minutes", "effect"])
    assert both["effect"].nunique() >= 4
    np.testing.assert_allclose(both["power_x"], both["power_y"], atol=0.002)


def test_minutes_shrink_only_the_errors_of_measurement():
    def power(between, error, trials, minutes):
        pilot = pairs_tested(40, np.random.default_rng(1), between=between, error=error)
        plan = planned(pilot.assign(estimate=0.3), 40)
        return plan.query(f"as_in_pilot & trials == {trials} & minutes == {minutes}")[
            "power"
        ].item()

    assert power(1, 0.01, 40, 40) == pytest.approx(power(1, 0.01, 40, 5), abs=0.002)
    assert power(1, 0.01, 320, 5) > power(1, 0.01, 40, 5) + 0.5
    assert power(0, 1, 40, 40) > power(0, 1, 40, 5) + 0.4


def test_no_study_finds_an_effect_within_the_doubt_of_artefacts():
    pilot = pairs_tested(40, np.random.default_rng(1)).assign(estimate=0.5)
    clear, doubtful = (
        planned(pilot.assign(doubt=doubt), 40).query("as_in_pilot")["power"].max()
        for doubt in (0, 0.4)
    )
    assert (clear > 0.99, doubtful < 0.2) == (True, True)


def test_no_power_where_relabelling_cannot_reach_the_level():
    plan = planned(pairs_tested(2, np.random.default_rng(0), effect=100), 2)
    power = plan[plan["as_in_pilot"]].groupby("trials")["power"].max()
    assert power[[2, 4]].tolist() == [0, 0]
    assert power[6] == 1


def test_a_small_pilot_gives_a_wide_range():
    def width(trials):
        plan = planned(pairs_tested(trials, np.random.default_rng(2), error=0.1), trials)
        assert plan["power"].between(plan["power_low"], plan["power_high"]).all()
        return (plan["power_high"] - plan["power_low"]).max()

    assert width(6) > 0.6 > 0.25 > width(100)


def test_t_power_is_the_textbook_one():
    assert t_power(0, 10) == pytest.approx(0.025)
    assert t_power(2.8016, 1e6) == pytest.approx(0.8, abs=1e-3)
    assert t_power([50, 1e4], 29).tolist() == [1, 1]
    assert t_power(2 * 1.96, 1e6, caution=2) == pytest.approx(0.5, abs=1e-3)


def test_a_links_range_widens_when_animals_differ():
    def width(power):
        row = link_power(lambda _: np.array(power), np.arange(4), 1000)
        return row["power_high"] - row["power_low"]

    assert width([0.5] * 4) == 0
    assert width([0.4, 0.6, 0.4, 0.6]) == pytest.approx(2 * 3.182 * 0.0577, abs=0.002)


def test_other_links_ease_the_adjusted_level():
    assert adjusted_level(0.05, 0, 100) == pytest.approx(0.0005)
    assert adjusted_level(0.05, 19, 100) == pytest.approx(0.01)
    assert adjusted_level(0.05, 100, 100) == 0.05


@pytest.mark.parametrize(("variance", "freedom"), [(0.3, 8), (1.5, 8), (3, 40), (1e6, 5)])
def test_the_belief_is_that_of_sampling_the_prior(variance, freedom):
    rng, draws = np.random.default_rng(0), 400_000
    within = 2 * (freedom + 1) / rng.chisquare(2 * (freedom + 1), draws)
    whole = within * np.cosh(rng.uniform(0, 12, draws)) ** 2
    likelihood = stats.chi2.pdf(freedom * variance / whole, freedom) / whole
    between, measured, belief = _likely_parts(variance, 1, freedom)
    expected = np.average((whole - 0.75 * within) ** -0.5, weights=likelihood)
    assert belief @ (between + measured / 4) ** -0.5 == pytest.approx(expected, rel=0.03)
