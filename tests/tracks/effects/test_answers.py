from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from wholeads.report.tracks.questions import question_findings
from wholeads.simulate import Fish, simulate_influence, simulate_shoals
from wholeads.simulate.shoal import BOLD_AND_SHY, swim
from wholeads.tracks.effects import changes
from wholeads.tracks.effects.traits import time_lost

QUICK = {"resamples": 999, "bin_step": 50, "bin_width": 50}
HALVES = pd.DataFrame({"period": ["before", "after"], "start": [0, 60], "end": [60, None]})
BOLD, SHY = BOLD_AND_SHY.values()


def row(table, predictor, outcome):
    return table.set_index(["predictor", "outcome"]).loc[predictor, outcome]


@pytest.fixture(scope="module")
def pairs():
    """Bold fish are longer, and length itself does nothing."""
    tracks = simulate_shoals(trials=24, frames=1200, seed=1)
    noise = np.random.default_rng(0).normal(0, 1, 48)
    length = 25 + 2 * (tracks.traits["kind"] == "bold") + noise
    tracks.traits = tracks.traits.assign(length=length, role=tracks.traits["kind"].str.upper())
    return tracks


def two_phases(trials, first, second, frames=2400, pause=0):
    def each(number):
        rng, everyone = np.random.default_rng(number), np.ones((len(first),) * 2)
        one, two = (swim(f, everyone, frames, rng, tank=None, noise=0.1) for f in (first, second))
        gap = np.full((pause, len(first), 2), np.nan)
        return replace(
            one, name=f"t{number}", positions=np.vstack([one.positions, gap, two.positions])
        )

    kinds = pd.DataFrame({"animal": ["fish1", "fish2"], "kind": ["bold", "shy"]})
    return wl.Tracks(map(each, range(trials)), traits=kinds)


def test_a_trait_that_goes_with_the_cause_gets_both_answers(pairs):
    result = wl.analyse_tracks(pairs, compare="length", **QUICK)
    alone = row(result.effects, "length", "front_share")
    given = row(result.effects_given.query("goes_with == 'kind'"), "length", "front_share")
    assert (alone["significant"], alone["higher"]) == (True, "larger")
    assert given["p"] > 0.05


def test_a_kind_that_the_tracker_loses_is_tested_again_given_that():
    tracks, rng = (
        simulate_shoals(trials=10, animals=4, frames=1600, seed=1),
        np.random.default_rng(0),
    )
    bold, trials = tracks.traits.query("kind == 'bold'")["animal"], []
    for trial in tracks:
        lost = (rng.random((20, 4)) < 0.4).repeat(80, axis=0) & np.isin(trial.animals, bold)
        trials.append(replace(trial, positions=np.where(lost[..., None], np.nan, trial.positions)))
    again, seen = (
        wl.analyse_tracks(x, compare="kind", **QUICK).effects_given
        for x in (wl.Tracks(trials, traits=tracks.traits), tracks)
    )
    assert set(again["goes_with"]) == {"time lost by the tracker"}
    assert seen.empty


def test_the_best_tracked_animal_has_lost_nothing_at_any_length():
    seconds = np.outer(np.arange(1500, 1600), [1, 0.99, 0.75]) / 30
    rows = {"trial": np.arange(100).repeat(3), "animal": [*"abc"] * 100}
    lost = time_lost(pd.DataFrame(rows).assign(seconds_used=seconds.ravel()))
    assert lost.tolist() == [0, 0, 2] * 100


def test_real_female_termites_lead_and_nothing_else_explains_it(real_data):
    tracks = wl.read_tracks(real_data / "tracks" / "termites", fps=30)
    tracks.traits = pd.DataFrame({"animal": ["0", "1"], "sex": ["female", "male"]})
    result = wl.analyse_tracks(tracks, compare="sex", resamples=999)
    assert result.findings[0].startswith("Females lead")
    assert result.effects_given.empty


def test_several_traits_are_each_tested_given_the_others(pairs):
    result = wl.analyse_tracks(pairs, compare="length, Kind", **QUICK)
    kind = row(result.effects, "kind", "front_share")
    assert (kind["significant"], kind["higher"], kind["given"]) == (True, "bold", "length")
    assert not result.effects.query("predictor == 'length'")["significant"].any()
    assert not (result.tests["p_adjusted"] <= 0.05).any()


def test_one_table_has_every_trait_and_measure(pairs):
    result = wl.analyse_tracks(pairs, **QUICK)
    leaders = result.leaders
    assert leaders["length"].tolist() == pairs.traits["length"].tolist()
    assert leaders["trait_role"].tolist() == pairs.traits["role"].tolist()
    assert leaders["group_speed"].tolist() == result.groups["speed"].repeat(2).tolist()
    assert leaders["group"].nunique() == 24 and leaders.columns.is_unique
    assert result.effects.empty and result.periods is None


@pytest.mark.parametrize(
    ("compare", "words"),
    [("kind,mass", "'mass'.*length"), ("kind,role", "kind and role.*cannot be told apart")],
)
def test_traits_that_cannot_be_tested_are_refused(pairs, compare, words):
    with pytest.raises(wl.InputError, match=words):
        wl.analyse_tracks(pairs, compare=compare)


def test_a_change_in_who_leads_is_a_change_in_the_traits_effect():
    result = wl.analyse_tracks(
        two_phases(10, [BOLD, SHY], [SHY, SHY]), compare="kind", periods=HALVES, **QUICK
    )
    change = row(result.effects, "kind:period", "front_share")
    each = result.answers.period_effects.query("outcome == 'front_share'").set_index("period")
    assert (change["period"], change["period_versus"], change["p"] < 0.01) == (
        "after",
        "before",
        True,
    )
    assert change["estimate"] == pytest.approx(each["estimate"].diff()["after"], abs=0.02)
    assert each["significant"].tolist() == [True, False]
    assert len(result.periods) == 40


def test_one_trial_is_tested_on_its_own_errors():
    deaf = Fish(turning=0.3, speeding=0.3)
    tracks = two_phases(1, [SHY, SHY], [SHY, deaf], frames=7200)
    result = wl.analyse_tracks(tracks, periods=HALVES.replace(60, 180), **QUICK)
    heeds = result.changes.query("outcome == 'heeds'")
    assert heeds["significant"].tolist() == [False, True]
    change = row(result.effects, "period", "heeds")
    assert (change["unit"], change["higher"]) == (changes.OWN_ERRORS, "before")
    weights = 1 / (heeds["error"] ** 2 + (heeds["error"] ** 2).median())
    assert change["estimate"] == pytest.approx(np.average(heeds["estimate"], weights=weights))


@pytest.mark.parametrize(("trials", "in_effects"), [(2, True), (6, False)])
def test_among_many_trials_one_animals_change_is_no_effect_of_the_period(trials, in_effects):
    deaf = Fish(turning=0.1, speeding=0.1)
    drifts = two_phases(1, [SHY, SHY], [SHY, deaf], frames=7200)[0]
    steady = list(two_phases(trials, [SHY, SHY], [SHY, SHY], frames=7200))[1:]
    result = wl.analyse_tracks(
        wl.Tracks([drifts, *steady]), periods=HALVES.replace(60, 180), **QUICK
    )
    assert result.changes.query("outcome == 'heeded'")["significant"].iloc[0]
    assert (
        result.effects.query("outcome == 'heeded'")["significant"].tolist() == [True] * in_effects
    )
    said = " ".join(finding.text for finding in question_findings(result))
    assert ("each taken alone" in said) != in_effects


def test_a_reversal_in_the_pause_between_periods_is_flagged():
    fast = Fish(speed=100, turning=0.5)
    tracks = two_phases(1, [fast, SHY], [SHY, fast], frames=4800, pause=80)
    result = wl.analyse_tracks(tracks, periods=HALVES.replace(60, 121), **QUICK)
    change = row(result.effects, "period", "front_share")
    assert (change["significant"], change["note"]) == (True, changes.MAY_BE_SWAPPED)


def test_periods_may_be_whole_trials_of_different_animals():
    tracks = simulate_shoals(trials=12, frames=1200, seed=2)
    periods = pd.DataFrame({"period": ["dry", "wet"] * 6, "trial": list(tracks.animals)})
    periods = periods.assign(start=None, end=None)
    effects = wl.analyse_tracks(tracks, compare="kind", periods=periods, **QUICK).effects
    assert row(effects, "period", "heeds")["unit"] == "groups"
    assert row(effects, "kind:period", "front_share")["unit"] == changes.EACH_PERIOD
    assert not effects.query("predictor != 'kind'")["significant"].any()


def test_mates_heed_each_other_more():
    mates = np.arange(10)[:, None] // 2 == np.arange(10) // 2
    tracks = simulate_influence(0.1 + mates, frames=3600, trials=2, seed=1)
    names = tracks[0].animals
    dyads = pd.DataFrame({"animal": names[::2], "other": names[1::2], "mates": "yes"})
    effects = wl.analyse_tracks(tracks, dyads=dyads, **QUICK).effects
    found = row(effects, "mates", "strength")
    assert (found["significant"], found["higher"], found["n"]) == (True, "yes", 10)


def test_in_trials_of_two_the_pairs_are_the_units():
    kinds = {"kin": SHY, "strangers": Fish(turning=0.4, speeding=0.4)}
    tracks = simulate_shoals(trials=12, frames=4800, seed=3, kinds=kinds, between=True)
    first, second = tracks.traits[::2], tracks.traits[1::2]
    dyads = first[["animal", "kind"]].assign(other=second["animal"].array)
    found = row(wl.analyse_tracks(tracks, dyads=dyads, **QUICK).effects, "kind", "strength")
    assert (found["significant"], found["higher"], found["n"]) == (True, "kin", 12)


def test_the_same_group_in_other_trials_is_set_against_itself():
    tracks = simulate_influence(1 - np.eye(8), frames=400, trials=2, seed=1)
    tracks.traits = tracks.traits.assign(size=np.arange(8.0))
    periods = pd.DataFrame({"period": ["dry", "wet"], "trial": list(tracks.animals)})
    effects = wl.analyse_tracks(tracks, compare="size", periods=periods, **QUICK).effects
    assert row(effects, "size:period", "front_share")["n"] == 8
    assert not effects.query("predictor == 'period'")["significant"].any()


def test_periods_far_shorter_than_the_groups_memory_show_no_change():
    tracks = simulate_shoals(trials=4, animals=4, frames=400, seed=1)
    periods = pd.DataFrame({"period": list("abc"), "start": [0, 0.1, 1], "end": [0.1, 1, 2]})
    assert not wl.analyse_tracks(tracks, periods=periods, **QUICK).effects["significant"].any()
