"""Tracks as a pilot."""

import numpy as np
import pytest

import wholeads as wl
from wholeads.report.plan_findings import plan_findings
from wholeads.report.planning import plan_parts
from wholeads.simulate import simulate_influence, simulate_shoals
from wholeads.tracks import fit_influence, reduce_tracks


def planned(tracks, **options):
    return wl.analyse_tracks(tracks, plan=True, resamples=99, **options)


@pytest.fixture(scope="module")
def kinds():
    return planned(simulate_shoals(trials=8, frames=1200, seed=0), compare="kind")


def test_the_trait_comes_first_with_the_pilots_size_and_effect(kinds):
    plan = kinds.plan
    assert plan["outcome"].unique().tolist() == ["front_share", "heeds", "heeded", "strength"]
    sizes = {(8 * more, 0.5 * longer) for more in (1, 2, 4, 8) for longer in (1, 2, 4, 8)}
    for _, rows in plan.groupby(["outcome", "effect"]):
        assert sizes <= set(zip(rows["size"], rows["minutes"], strict=True))
    own = plan.query("as_in_pilot & outcome == 'heeds'")["effect"].unique().item()
    estimate = kinds.effects.set_index("outcome").loc["heeds", "estimate"]
    assert own == pytest.approx(abs(estimate), rel=0.01)


def test_trials_of_other_animals_do_not_help_a_link(kinds):
    link = kinds.plan.query("question == 'link' & effect == 0.5")
    assert link.groupby("minutes")["power"].nunique().max() == 1
    assert link.groupby("minutes")["power"].first().diff().min() > 0


def test_one_sentence_opens_and_a_pairs_mirrored_outcome_is_said_once(kinds):
    texts = [finding.text for finding in plan_findings(kinds)]
    assert "percentage points in time in front between" in texts[0]
    assert "trials of" in texts[0]
    assert len(texts) == 3


def test_one_pair_plans_its_link_and_says_that_it_cannot_plan_the_trait():
    result = planned(simulate_shoals(trials=1, frames=1200, seed=0), compare="kind")
    assert set(result.plan["question"]) == {"link"}
    assert "too few animals or groups to plan the test of kind" in plan_findings(result)[0].text


@pytest.mark.parametrize(("trials", "longer"), [(4, 1), (1, 4)])
def test_a_links_power_is_that_of_the_errors_in_a_fresh_study(trials, longer):
    pilot = planned(simulate_influence(np.ones((4, 4)), frames=1600, seed=0)).plan
    row = pilot[(pilot["trials"] == trials) & (pilot["minutes"] == longer * pilot["minutes"].min())]
    fresh = simulate_influence(np.ones((4, 4)), frames=1600 * longer, trials=trials, seed=1)
    pairs = fit_influence(fresh, reduce_tracks(fresh)).between_individuals
    # Each pair is moved to a true gain of 0.25, with every pair's miss in both directions.
    miss, reach = pairs["strength"] - 1, pairs["strength_high"] - pairs["strength"]
    found = 0.25 + np.r_[miss, -miss][:, None] > reach.to_numpy()
    assert row.query("effect == 0.25")["power"].item() == pytest.approx(found.mean(), abs=0.15)


@pytest.mark.parametrize(
    ("options", "frames", "said"),
    [({}, 60, "too small"), ({"method": "published"}, 600, "default")],
)
def test_a_run_that_cannot_tell_says_so(options, frames, said):
    result = planned(simulate_shoals(trials=1, frames=frames, seed=0), compare="kind", **options)
    assert result.plan.empty
    assert {"size", "effect", "power"} <= set(result.plan)
    assert said in plan_findings(result)[0].text
    assert plan_parts(result) == []
    assert len(result.leaders) == 2
