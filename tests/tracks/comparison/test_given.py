import numpy as np
import pandas as pd

from wholeads.resampling.relabel import Item, design
from wholeads.tracks.comparison.given import given_the_rest


def narrowed(labels, trial, **rest):
    rows = np.arange(len(labels))
    plain = design([Item(*item) for item in zip(rows, trial, rows, labels, strict=True)])
    return plain, given_the_rest(plain, trial, rows, pd.DataFrame(rest), seed=0)


def test_in_pairs_each_sex_keeps_its_share_of_long_animals():
    female = np.tile([True, False], 12)
    long = (female ^ (np.arange(24) // 2 % 3 == 0)).astype(int)
    drawn = narrowed(long, np.arange(24) // 2, female=female)[1].draw(0, range(50))
    assert (drawn[:, female].sum(axis=1) == long[female].sum()).all()
    assert (drawn.reshape(50, 12, 2).sum(axis=2) == 1).all()
    assert len(np.unique(drawn, axis=0)) > 40


def test_in_large_groups_labels_move_between_neighbours_in_size():
    length, labels = np.arange(24.0) % 12, np.arange(24) % 2
    drawn = narrowed(labels, np.arange(24) // 12, length=length)[1].draw(0, range(50))
    assert (drawn.reshape(50, 12, 2).sum(axis=2) == 1).all()
    assert len(np.unique(drawn, axis=0)) > 40


def test_a_trait_of_whole_trials_is_already_allowed_for():
    trial = np.arange(16) // 2
    plain, given = narrowed(np.arange(16) % 2, trial, treatment=np.where(trial % 2, "a", "b"))
    assert given is plain


def test_a_treatment_moves_only_among_trials_of_one_batch():
    batch, labels = np.arange(12) // 6, np.array([0, 0, 0, 0, 1, 1, 0, 1, 1, 1, 1, 1])
    given = narrowed(labels, np.arange(12), batch=batch.astype(str))[1]
    assert given.arrangements == 15 * 6
