from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from said import said
from shoals import COARSE, shoals

from wholeads import analyse_tracks
from wholeads.tracks import Tracks, Trial, who_is_who


def study(trials, traits=None, **fields):
    groups = [tuple(names.split(",")) for names in trials.split(";")]
    each = (Trial(f"t{k}", g, np.zeros((1, len(g), 2)), 25, **fields) for k, g in enumerate(groups))
    return Tracks(each, traits=traits and pd.DataFrame(traits))


@pytest.mark.parametrize(
    "trials, animals",
    [
        ("1,2;1,2", 4),
        ("f0,f1;f0,f1,f2", 5),
        ("fish_1,fish_2,fish_3;fish_1,fish_3", 5),
        ("A,B;A,B", 4),
        ("ant a,ant b;ant a,ant b", 4),
        ("01,02;01,02", 4),
        ("fish 1,fish 2,robot;fish 1,fish 2,robot", 5),
        ("Anna,Bob;Anna,Bob", 2),
        ("Ana,Anb;Ana,Anb", 2),
        ("607,608;607,608", 2),
        ("985121000000001,985121000000002;985121000000001,985121000000002", 2),
        ("3D9.1,3D9.2;3D9.1,3D9.2", 2),
        ("1,2;1,2;3,4", 4),
        ("M1,F1;M1,F2", 3),
        ("B,C;B,C", 2),
    ],
)
def test_only_names_that_count_restart(trials, animals):
    assert len(set(who_is_who(study(trials)).of.values())) == animals


def test_a_trackers_numbers_restart_even_with_gaps_but_its_names_do_not():
    who = who_is_who(study("1,5,Anna;5,9,Anna", numbered=True))
    assert (who.restarted, who.kept, who.recurring) == (("5",), ("Anna",), {"Anna"})


def test_a_column_overrides_both_ways():
    same = who_is_who(study("1,2;1,2", {"animal": ["1", "2"], "Individual": [2, None]}))
    assert list(same.of.values()) == ["2", "2 (t0)", "2", "2 (t1)"]
    rows = {"trial": ["t0", "t1"], "animal": "male", "individual": ["Al", "Bo"]}
    assert who_is_who(study("male,female;male,female", rows)).kept == ("female",)


def test_pooled_rows_never_take_a_trials_name():
    trials = study("1,2;1,2")
    assert who_is_who(trials).all_trials == "all"
    assert who_is_who(Tracks([replace(trials[0], name="all")])).all_trials == "all trials"


@pytest.mark.parametrize(
    "names, method, ways, tested, words",
    [
        (("Anna", "Bob"), "default", 2, {"Anna", "Bob"}, "the same animal in every trial"),
        (("f0", "f1"), "default", 256, set(), "a different animal in each trial"),
        (("Anna", "Bob"), "published", 256, set(), "a different animal in each trial"),
    ],
)
def test_every_test_takes_the_same_answer(names, method, ways, tested, words):
    tracks = Tracks(replace(trial, animals=names) for trial in shoals(frames=200))
    result = analyse_tracks(tracks, compare="animal", method=method, resamples=9, **COARSE)
    assert result.study.design.arrangements == ways
    assert set(result.leadership.across_trials["animal"]) == tested
    assert words in said(result)
