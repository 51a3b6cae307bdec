"""Detections as a pilot."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import wholeads as wl
from wholeads.detections import count_encounters, find_leaders, find_visits, fit_routines
from wholeads.detections.following.longer_studies import as_pilot
from wholeads.errors import InputError
from wholeads.plots import plot_power
from wholeads.report.plan_findings import plan_findings
from wholeads.report.planning import plan_parts
from wholeads.resampling.executor import LOCAL
from wholeads.simulate import Link, simulate_sexes, simulate_visits


def visits(share, days, seed, company=0.0, **changes):
    links = [Link(0, 1, company, lag=0), Link(0, 1, share)]
    return simulate_visits(links=links, days=days, visits=(2,), seed=seed, **changes)


def power(result, effect=0.05, longer=4):
    plan = result.plan.query(f"question == 'link' & effect == {effect}")
    chosen = (plan["tags"] == plan["tags"].min()) & (plan["days"] == longer * plan["days"].min())
    return plan["power"][chosen].item()


@pytest.fixture(scope="module")
def unlinked():
    return wl.analyse_detections(visits(0, 60, 0, animals=6), plan=True)


def test_the_power_is_that_of_fresh_studies(unlinked):
    def found(seed):
        routines = fit_routines(find_visits(visits(0.05, 240, seed)))
        link = find_leaders(routines, count_encounters(routines)).iloc[0]
        return link["p"] <= 0.05 and link["leader"] == "A01"

    assert power(unlinked) == pytest.approx(np.mean([found(k) for k in range(1, 51)]), abs=0.15)


def test_a_pilots_own_link_is_measured_and_not_counted_twice():
    linked, alone = (wl.analyse_detections(visits(x, 200, 1), plan=True) for x in (0.3, 0))
    own = linked.plan[linked.plan["as_in_pilot"]].iloc[0]
    assert own["effect"] == pytest.approx(0.3, abs=0.07)
    assert own["lag"] == pytest.approx(300, rel=0.3)
    assert power(linked, longer=1) == pytest.approx(power(alone, longer=1), abs=0.15)
    assert "as in this run" in plan_findings(linked)[0].text


def test_company_costs_power_and_makes_no_link(unlinked):
    result = wl.analyse_detections(visits(0, 60, 0, company=0.5), plan=True)
    assert power(result, 0.1) < power(unlinked, 0.1) - 0.3
    rng = np.random.default_rng(0)
    p = as_pilot(result.model, 300, rng, LOCAL).p_values(np.arange(2000) % 2, 0, 8, rng)
    assert np.mean(p <= 0.05) <= 0.035


def test_more_tags_cost_one_link_power_only_once_adjusted(unlinked):
    rows = unlinked.plan.query("effect == 0.1").groupby("days").get_group(4 * 60)
    assert rows["tags"].tolist() == [6, 12, 24, 48]
    assert rows["power"].nunique() == 1
    assert (rows["power_adjusted"].diff().dropna() < 0).all()


def test_the_luckiest_pair_is_not_quoted_as_a_link(unlinked):
    assert unlinked.plan["as_in_pilot"].any()
    assert "on 10% of visits after about 5 min at p" in plan_findings(unlinked)[0].text


@pytest.mark.parametrize(("traits", "first"), [("sex", "trait"), (None, "link")])
def test_the_users_own_question_comes_first(traits, first):
    result = wl.analyse_detections(simulate_sexes(animals=10, days=40), traits=traits, plan=True)
    assert result.plan["question"].iloc[0] == first
    assert set(result.plan["outcome"]) == {"leading", "following", "strength"}
    assert (result.plan["size"] == result.plan["tags"].where(result.plan["lag"].isna())).any()
    figure = Figure()
    plan_parts(result)[1].draw(figure)
    assert {ax.get_xlabel() for ax in figure.axes} == {"tags", "days"}


@pytest.mark.parametrize(("days", "method"), [(1, "default"), (20, "published")])
def test_a_run_that_cannot_tell_has_an_empty_plan(days, method):
    detections = simulate_visits(days=days, visits=(3,))
    result = wl.analyse_detections(detections, plan=True, method=method, resamples=19)
    assert result.plan.empty
    assert len(plan_findings(result)) == 1
    with pytest.raises(InputError, match="no plan"):
        plot_power(result.plan)
