import numpy as np
import pandas as pd
import pytest

from wholeads.effects.pairs import pair_effects
from wholeads.effects.slope import NO_CONTRAST


def effect(x, y, group=0, **options):
    animal, other = np.nonzero(~np.eye(len(x), dtype=bool))
    return pair_effects(
        pd.DataFrame({"x": x[animal, other]}),
        pd.DataFrame({"y": y[animal, other]}),
        group=group,
        animal=animal,
        other=other,
        **{"resamples": 199} | options,
    ).iloc[0]


def symmetric(rng, animals):
    noise = rng.normal(size=(animals, animals))
    return (noise + noise.T) / 2**0.5


def test_the_estimate_is_that_of_a_regression_with_both_animals_levels():
    rng = np.random.default_rng(0)
    mates = np.arange(12)[:, None] // 2 == np.arange(12) // 2
    y = 3 * mates + rng.normal(size=12)[:, None] + rng.normal(size=(12, 12))
    animal, other = np.nonzero(~np.eye(12, dtype=bool))
    own = np.hstack([np.eye(12)[animal], np.eye(12)[other]])
    levels = np.linalg.lstsq(own, y[animal, other])[0]
    columns = np.column_stack([mates[animal, other], levels[animal] * levels[12 + other], own])
    found = effect(mates * 1.0, y)
    assert found["estimate"] == pytest.approx(
        np.linalg.lstsq(columns, y[animal, other])[0][0], 1e-5
    )
    assert found["low"] < 3 < found["high"]
    assert (found["significant"], found["given"], found["n"]) == (True, "sociability", 12)


def test_a_trait_that_only_goes_with_sociability_is_not_credited():
    p = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        both = np.outer(*[rng.lognormal(0, 0.6, 16)] * 2)
        p.append(effect(both + symmetric(rng, 16), both + symmetric(rng, 16) / 2)["p"])
    assert np.mean(np.array(p) <= 0.05) <= 0.1


def test_trios_are_tested_without_sociability_and_say_so():
    rng = np.random.default_rng(1)
    animal, other = (np.tile(side, 12) for side in np.nonzero(~np.eye(3, dtype=bool)))
    kin = animal + other == 1
    found = pair_effects(
        pd.DataFrame({"kin": np.where(kin, "yes", "no")}),
        pd.DataFrame({"y": 2 * kin + rng.normal(size=72)}),
        group=np.arange(12).repeat(6),
        animal=animal,
        other=other,
    ).iloc[0]
    assert (found["significant"], found["higher"], found["given"]) == (True, "yes", "")


def test_no_pairs_give_a_row_with_a_note():
    assert effect(np.ones((1, 1)), np.ones((1, 1)))["note"] == NO_CONTRAST
