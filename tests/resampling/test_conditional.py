from itertools import combinations

import numpy as np
import pytest

from wholeads.resampling.conditional import conditional
from wholeads.resampling.relabel import Item, design


def given(labels, trial, other):
    rows = np.arange(len(labels))
    plain = design([Item(*item) for item in zip(rows, trial, rows, labels, strict=True)])
    return plain, conditional(plain, np.array(other, float)[:, None], ())


def test_labellings_are_drawn_as_often_as_their_odds_say():
    labels = np.array([0, 1, 0, 0, 1, 1])
    weighed = given(labels, np.zeros(6), [1, 2, 3, 4, 5, 6])[1]
    every = np.array([np.isin(range(6), ones) for ones in combinations(range(6), 3)], int)
    kinds = np.argsort(weighed.shuffles[0].kinds[:, 0])[every]
    chances = np.exp(weighed.odds[range(6), kinds].sum(axis=1))
    drawn = (weighed.draw(0, range(4000))[:, None] == every).all(axis=2).mean(axis=0)
    assert drawn == pytest.approx(chances / chances.sum(), abs=0.025)
    assert chances[-1] > 10 * chances[0]


def test_in_pairs_each_sex_keeps_its_share_of_long_animals():
    female = np.tile([True, False], 24)
    long = (female ^ (np.arange(48) // 2 % 4 == 0)).astype(int)
    drawn = given(long, np.arange(48) // 2, female)[1].draw(0, range(500))
    assert drawn[:, female].mean() == pytest.approx(0.75, abs=0.02)
    assert (drawn.reshape(500, 24, 2).sum(axis=2) == 1).all()


def test_a_trait_that_only_goes_with_the_cause_is_not_credited():
    p, trial, sex = [], np.arange(60) // 4, np.arange(60) % 2
    for seed in range(40):
        length, noise = np.random.default_rng(seed).normal(size=(2, 60)) + np.outer([1.5, 0], sex)
        drawn = np.vstack([sex, given(sex, trial, length)[1].draw(seed, range(99))])
        gaps = np.abs((2 * drawn - 1) @ (2 * length + noise))
        p.append((gaps >= gaps[0]).mean())
    assert np.mean(np.array(p) <= 0.05) <= 0.05


def test_a_trait_of_whole_trials_is_already_allowed_for():
    plain, weighed = given(np.arange(16) % 2, np.arange(16) // 2, np.arange(16) // 2 % 2)
    assert weighed is plain


def test_labels_that_another_trait_settles_cannot_give_a_small_p():
    sex = np.arange(20) % 2
    assert given(sex, np.arange(20) // 2, sex + np.linspace(0, 0.1, 20))[1].smallest_p > 0.9


def test_an_animal_whose_other_trait_is_unknown_keeps_its_label():
    other = np.where(np.arange(12) < 3, np.nan, np.arange(12) % 5)
    drawn = given(np.arange(12) % 2, np.zeros(12), other)[1].draw(0, range(100))
    assert (np.ptp(drawn, axis=0) == np.isfinite(other)).all()
