from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from wholeads.detections.traits.classes import Trait, choose_traits
from wholeads.detections.traits.edge_kinds import edge_kinds
from wholeads.simulate import Link, World, simulate_sexes, simulate_visits
from wholeads.simulate.networks import with_sexes
from wholeads.simulate.visits import animal_names


def test_females_follow_males_though_no_pair_does():
    result = wl.analyse_detections(simulate_sexes())
    leads = result.classes.set_index("question").loc["one class leads another"]
    assert not result.graph.edges
    assert (leads["leader_class"], leads["follower_class"]) == ("male", "female")
    assert leads["p_adjusted"] <= 0.05
    assert any("females follow males (adj" in finding for finding in result.findings)


def test_a_class_that_only_comes_earlier_does_not_lead():
    world = World(100, routine="dawn", lateness=(0.0,) * 8 + (1500.0,) * 8)
    result = wl.analyse_detections(with_sexes(simulate_visits(world, animals=16), 16))
    assert (result.classes["p_adjusted"] > 0.05).all()


def test_following_within_classes():
    links = [Link(a, b, 0.04) for a in (0, 1, 8, 9) for b in range(a // 8 * 8 + 2, a // 8 * 8 + 8)]
    result = wl.analyse_detections(with_sexes(simulate_visits(links=links, animals=16), 16))
    assert result.classes.set_index("question").loc["follow own class", "p_adjusted"] <= 0.05


@pytest.mark.parametrize("sizes", [(1, 9), (1, 1, 1, 5), (2,) * 10, (1, 2, 3, 4) * 3])
def test_classes_of_any_sizes_do_not_lead_by_chance(sizes):
    animals = sum(sizes)
    traits = pd.DataFrame(
        {"kind": np.repeat(range(len(sizes)), sizes).astype(str)}, animal_names(animals)
    )
    studies = (
        simulate_visits("independent", animals=animals, days=80, seed=seed) for seed in range(8)
    )
    results = [
        wl.analyse_detections(replace(study, traits=traits), resamples=500) for study in studies
    ]
    assert sum((result.classes["p_adjusted"] <= 0.05).any() for result in results) <= 1
    assert pd.concat(result.classes["p"] for result in results).le(0.05).mean() <= 0.1


def test_one_strong_pair_does_not_hide_that_classes_keep_to_themselves():
    links = [
        Link(a, b, 0.04, 0.0) for a in (0, 1, 8, 9) for b in range(a // 8 * 8 + 2, a // 8 * 8 + 8)
    ]
    world = World(links=[*links, Link(16, 17, 1.0, 0.0)], visits=(1.0,) * 16 + (12.0,) * 2)
    sex = pd.DataFrame({"sex": list("m" * 8 + "f" * 8 + "mf")}, animal_names(18))
    classes = wl.analyse_detections(replace(simulate_visits(world, animals=18), traits=sex)).classes
    assert classes.set_index("question").loc["arrive with own class", "p"] <= 0.002


def test_classes_with_unlike_tags_that_keep_company_do_not_lead():
    links = [Link(a, b, 0.1, 0.0) for a in range(8) for b in range(8, 16)]
    world = World(150, visits=(2.0,), links=links, ping=(200.0,) * 8 + (40.0,) * 8, heard=0.6)
    classes = wl.analyse_detections(with_sexes(simulate_visits(world, animals=16), 16)).classes
    assert classes.set_index("question").loc["one class leads another", "p"] > 0.05


def test_edge_kinds_match_listing_every_labelling():
    animals, sexes = np.array(list("abcdef"), object), list("fffmmm")
    edges = pd.DataFrame(
        {
            "leader": [3, 4, 5, 3, 0],
            "follower": [0, 1, 2, 1, 1],
            "strength": [0.5, 0.4, 0.3, 0.6, 0.1],
        }
    )
    table = edge_kinds(
        edges,
        Trait("sex", pd.Series(sexes, animals)),
        animals,
        np.arange(6),
        seed=0,
        resamples=40_000,
    )
    row = table.set_index(["leader_class", "follower_class"]).loc["m", "f"]
    strengths = [
        [s for a, b, s in edges.itertuples(False) if (labels[a], labels[b]) == ("m", "f")]
        for labels in set(permutations(sexes))
    ]
    counts, means = (
        np.array(list(map(len, strengths))),
        np.array([np.mean(s) for s in strengths if s]),
    )
    assert (row["count"], row["strength"]) == pytest.approx((4, 0.45))
    assert (row["count_expected"], row["strength_expected"]) == pytest.approx(
        (counts.mean(), means.mean()), rel=0.02
    )
    assert row["p"] == pytest.approx(2 * np.mean(counts >= 4), abs=0.01)
    assert row["strength_p"] == pytest.approx(2 * np.mean(means >= 0.45 - 1e-9), abs=0.02)


def test_numeric_traits_are_cut_at_the_median_or_where_asked():
    table = pd.DataFrame({"length_cm": [10, 20, 30, 40, np.nan]}, list("abcde"))
    (median,), (asked,) = (
        choose_traits(table, wanted, table.index) for wanted in (None, "length:35")
    )
    assert (median.cut, list(median.classes)) == (25, ["small", "small", "large", "large"])
    assert list(asked.classes) == ["small", "small", "small", "large"]
    with pytest.raises(wl.InputError, match="1 classes"):
        choose_traits(table, "length:99", table.index)
