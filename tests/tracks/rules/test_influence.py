from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from shoals import COARSE, changed

from wholeads import analyse_tracks
from wholeads.errors import InputError
from wholeads.simulate import simulate_influence
from wholeads.simulate.shoal import Fish, swim
from wholeads.tracks import Tracks, Trial, fit_influence, reduce_tracks
from wholeads.tracks.rules.estimates import averaged
from wholeads.tracks.rules.followers import follower_rows
from wholeads.tracks.rules.gains import _each_given_the_rest, _for_the_lost, asked_for
from wholeads.tracks.rules.influence import influence_during
from wholeads.tracks.rules.responses import step_weights, tamed
from wholeads.tracks.rules.steps import in_steps

pytestmark = pytest.mark.filterwarnings("error")
# fish1 ignores the others, fish3 heeds it only through fish2, and fish3 and fish4 heed each other.
PLANTED = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 1, 0]])
LINKS = {(f"fish{a + 1}", f"fish{b + 1}") for a, b in np.argwhere(PLANTED)}
STUDY = simulate_influence(PLANTED, trials=3, frames=4000, seed=2, tank=300, noise=0.3)


def influence(tracks):
    return fit_influence(tracks, reduce_tracks(tracks, compare="animal", **COARSE))


def links(pairs):
    return set(pairs.query("significant")[["leader", "follower"]].itertuples(index=False))


@pytest.fixture(scope="module")
def result():
    return analyse_tracks(STUDY, resamples=9, **COARSE)


def test_the_planted_network_is_found_without_reverses_or_shortcuts(result):
    assert links(result.influence.query("trial == 'all'")) == set(result.graph.edges) == LINKS
    assert len(result.influence) == 4 * 12
    assert result.influence.eval("strength_low < strength < strength_high").all()


def test_an_animal_that_ignores_the_others_heeds_nobody_and_is_heeded(result):
    robot = result.heeding.recurring.set_index("individual").loc["fish1"]
    assert robot["heeds_low"] < 0 < robot["heeds_high"] < robot["heeded_low"]
    own = result.leaders.groupby("animal")[["attraction", "alignment", "speed_attraction"]].mean()
    assert (own.loc["fish1"] < own.loc["fish2"]).all()


def test_strangers_are_seldom_linked(result):
    assert len(result.heeding.strangers) == 12 * 8
    assert (result.heeding.strangers <= 0.05).mean() < 0.1


def test_a_stimulus_at_the_same_time_in_every_trial_shows_among_strangers():
    rng = np.random.default_rng(0)
    course = np.cumsum(rng.normal(0, 0.2, 1500))

    def walk(late):
        heading = np.roll(course, late) + lfilter([1], [1, -0.8], rng.normal(0, 0.1, 1500))
        return np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)

    trials = [Trial(f"t{k}", ("a", "b"), np.stack([walk(k), walk(3)], 1), 10) for k in range(4)]
    findings = analyse_tracks(Tracks(trials), resamples=9, radius=20, bin_step=10).findings
    assert any("That is too many" in finding for finding in findings)


def test_names_that_restart_in_each_trial_are_not_pooled():
    heeding = influence(Tracks(STUDY[:2]))
    assert heeding.pooled.empty
    assert ("fish1 (trial2)", "fish2 (trial2)") in heeding.graph().edges


def test_a_pair_without_links_is_not_linked_by_a_rule_fitted_to_its_own_noise():
    pairs = (simulate_influence(np.zeros((2, 2)), frames=2000, seed=k, tank=200) for k in range(12))
    assert (pd.concat([influence(each).pairs["p"] for each in pairs]) <= 0.05).sum() <= 3


def test_close_followers_do_not_seem_to_steer_a_noisily_tracked_leader():
    p = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        turns = lfilter([0.01], [1, -0.97], rng.standard_normal(9000))
        lead = np.exp(1j * np.cumsum(turns)) / 10
        kicks = rng.normal(0, 0.02, (9000, 3, 2)) @ [1, 1j]
        moves = np.column_stack([lead, lfilter([0, 0.15], [1, -0.85], lead[:, None] + kicks, 0)])
        positions = np.ascontiguousarray(moves.cumsum(axis=0))[..., None].view(float)
        trial = Trial("t", tuple("rabc"), positions + rng.normal(0, 0.08, positions.shape), 30)
        pairs = influence(Tracks([trial])).pairs
        assert pairs.query("leader == 'r'")["significant"].all()
        p += list(pairs.query("follower == 'r'")["p"])
    assert (np.array(p) <= 0.05).sum() <= 2


def test_a_long_chain_of_quick_followers_has_no_shortcut():
    pairs = influence(simulate_influence(3 * np.eye(4, k=1), frames=60_000, seed=0)).pairs
    down_the_chain = links(pairs.query("leader < follower"))
    assert down_the_chain == {("fish1", "fish2"), ("fish2", "fish3"), ("fish3", "fish4")}


def test_an_animal_that_does_the_opposite_is_named():
    planted = [[0, 1, 1, -0.5], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
    pairs = influence(simulate_influence(planted, frames=6000, trials=2, seed=1, tank=60)).pooled
    assert pairs.query("leader == 'fish1'")["kind"].tolist() == ["heeds", "heeds", "opposes"]


def test_units_mirrors_and_the_order_of_animals_change_no_gain():
    one = Tracks([replace(STUDY[0], arena=None, body_length=None)])
    other = replace(one[0], animals=one[0].animals[::-1], positions=one[0].positions[:, ::-1])
    other = changed(Tracks([other]), lambda p: p * [10, -10] + 77)
    first, second = (
        fit_influence(each, reduce_tracks(each)).pairs.set_index(["leader", "follower"])
        for each in (one, other)
    )
    np.testing.assert_allclose(second.loc[first.index, "strength"], first["strength"], atol=1e-2)


def test_a_brief_track_is_flagged_and_the_rest_still_tested():
    def lose(positions):
        positions[130:, 3] = np.nan
        return positions

    pairs = influence(changed(Tracks(STUDY[:1]), lose)).pairs
    assert set(pairs.query("follower == 'fish4'")["flag"]) == {"little data"}
    assert ("fish1", "fish2") in links(pairs)


def test_darts_are_drawn_in_and_a_small_push_keeps_its_size():
    rng = np.random.default_rng(0)
    push, darts = rng.normal(0, 0.002, 100_000), 0.01 * rng.standard_t(2, 100_000).clip(-99, 99)
    path = np.exp(1j * np.cumsum(push + darts)).cumsum()[:, None, None].view(float)
    steps = in_steps(Trial("t", ("a",), path, 1), 1)
    calm = tamed(steps, 0, "turn_rate", step_weights(steps, 1, 0, "turn_rate"))
    assert calm[:-2] @ push[2:] / (push @ push) == pytest.approx(1, abs=0.1)
    assert calm.var() < darts.var() / 2


def test_slow_animals_do_not_seem_to_heed_more_for_being_tracked_worse():
    rng, fish = np.random.default_rng(0), [Fish(speed=v, inertia=0.15) for v in (65, 105)]
    pairs = (swim([one] * 2, np.ones((2, 2)), 48_000, rng, tank=None, noise=0.4) for one in fish)
    tracks = Tracks(replace(trial, name=str(k)) for k, trial in enumerate(pairs))
    slow, fast = influence(tracks).animals.groupby("trial")["attraction"].mean()
    assert slow == pytest.approx(fast, abs=0.12)


def test_neighbours_that_are_seen_get_no_credit_for_those_that_are_lost():
    rng, root = np.random.default_rng(0), np.ones(20_000)
    calls = rng.normal(size=(4, len(root))) + 2 * rng.normal(size=len(root))
    lost = rng.random((len(root), 4)) < [0.4, 0.4, 0, 0]
    seen = calls * ~lost.T
    plain, allowing = (
        np.linalg.lstsq(np.vstack([seen, *more]).T, calls.sum(axis=0))[0][:4]
        for more in ([], _for_the_lost(lost, root, seen))
    )
    assert plain[2] - plain[0] > 0.8
    np.testing.assert_allclose(allowing, 1, atol=0.05)
    assert _for_the_lost(np.tile([True, False, False, False], (len(root), 1)), root, seen) == []


def test_a_link_that_turns_round_is_found_in_each_period():
    headings = np.random.default_rng(0).normal(0, 0.1, (2000, 2))
    for t in range(1, 2000):
        heeds = [0, 0.2] if t < 1000 else [0.2, 0]
        headings[t] += headings[t - 1] + heeds * np.sin(headings[t - 1, ::-1] - headings[t - 1])
    paths = (np.exp(1j * headings).cumsum(axis=0) + 5 * np.arange(2))[..., None].view(float)
    tracks = Tracks([Trial("trial1", ("fish1", "fish2"), paths, 10)])
    study = reduce_tracks(tracks, compare="animal", **COARSE)
    early, late, never = (
        influence_during(tracks, study, {"one": {"trial1": spans}}, "one").pairs
        for spans in ([(0, 40), (50, 100)], [(101, 200)], [(500, 600)])
    )
    assert (links(early), links(late)) == ({("fish1", "fish2")}, {("fish2", "fish1")})
    assert set(never["flag"]) == {"little data"}


def test_pairs_weigh_the_same_in_every_period(result):
    study, steps = result.study, in_steps(STUDY[0], result.study.model.step)
    stretch = study.model.stretch_of(len(steps.speed))
    rows = partial(follower_rows, arena=None, model=study.model, yardsticks=study.yardsticks)
    rules = {name: each.rules[2] for name, each in study.yardsticks.items()}
    asked = asked_for(steps, study.model, rules, stretch, 2)
    early, late = (
        rows(steps.frames(at), stretch=stretch[at], focal=2, asked=asked)[0]
        for at in (slice(400), slice(400, 800))
    )
    assert (early["strength"] != late["strength"]).all()
    np.testing.assert_allclose(early["strength_weight"], late["strength_weight"])


def test_tracks_other_than_the_studys_are_refused(result):
    with pytest.raises(InputError, match="same tracks"):
        fit_influence(changed(STUDY, lambda p: p[:-1]), result.study)


def test_the_published_method_has_no_influence():
    result = analyse_tracks(Tracks(STUDY[:1]), method="published", **COARSE)
    assert result.influence.empty
    assert "heeds" not in result.leaders


def test_each_gain_equals_a_fit_without_its_own_departures():
    table = np.random.default_rng(0).normal(size=(50, 9)).cumsum(axis=1)
    sums = (table.T @ table)[None, :-1]
    gains, information = _each_given_the_rest(sums[..., :-1], sums[..., -1:], 3, {2: 3, 0: 2})
    for k, left_out in {0: [6, 7], 1: [], 2: [3, 4, 5]}.items():
        design = np.delete(table[:, :-1], left_out, axis=1)
        assert gains[0, k] == pytest.approx(np.linalg.lstsq(design, table[:, -1])[0][k])
        assert 1 / information[0, k] == pytest.approx(np.linalg.inv(design.T @ design)[k, k])


def test_pooling_weighs_by_information_and_passes_over_untested_rows():
    rows = {
        "k": "a",
        "g": [1, 4, np.nan],
        "g_variance": 1.0,
        "g_freedom": 10,
        "g_weight": [2, 1, 0],
    }
    mean = averaged(pd.DataFrame(rows), ["k"], ["g"]).iloc[0, 1:]
    np.testing.assert_allclose(mean.astype(float), [2, 5 / 9, 250 / 17, 3])


def test_a_matrix_that_is_not_square_is_refused():
    with pytest.raises(InputError, match="square"):
        simulate_influence([[0, 1]], frames=10, seed=0)
