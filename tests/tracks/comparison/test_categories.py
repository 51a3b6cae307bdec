from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from shoals import COARSE, shoals, with_traits

from wholeads.errors import InputError
from wholeads.tracks import Tracks, compare_categories, reduce_tracks
from wholeads.tracks.comparison.holdout import matched_lengths

STUDY = shoals(trials=6, frames=120)


def study_of(tracks, compare="kind", **options):
    return reduce_tracks(tracks, compare=compare, method="published", **COARSE, **options)


def renamed(names, traits, **fields):
    trials = [
        replace(t, animals=tuple(n), **fields) for t, n in zip(STUDY, names.split(), strict=True)
    ]
    return Tracks(trials, traits=pd.DataFrame(traits))


def test_names_in_every_trial_are_slots_unless_a_column_says_who_is_who():
    traits = {"animal": ["A", "B"], "kind": ["x", "y"]}
    slots = study_of(renamed("AB " * 6, traits))
    assert slots.design.arrangements == 64
    same = study_of(renamed("AB " * 6, traits | {"individual": ["Ann", "Bo"]}))
    assert same.design.arrangements == 2
    assert "share animals" in compare_categories(same).untested


def test_reused_animals_move_together_unless_a_tracker_numbered_them():
    traits = {"trial": list(STUDY.animals), "kind": list("xxyyyy")}
    assert study_of(renamed("AB AB CD CD EF EF", traits)).design.arrangements == 3
    assert study_of(renamed("12 12 34 34 56 56", traits, numbered=True)).design.arrangements == 15


def test_numbers_are_levels_when_few_and_are_cut_at_the_median_when_many():
    tracks = with_traits(STUDY, dose=[10, 2.5] * 6, Length=np.arange(12.0))
    assert study_of(tracks, "dose").categories == ("2.5", "10")
    assert study_of(tracks, "length").categories == ("Length up to 5.5", "Length over 5.5")


def test_an_animal_without_a_label_is_only_a_neighbour():
    study = study_of(with_traits(STUDY, kind=[None, *STUDY.traits["kind"][1:]]))
    assert study.design.arrangements == 32
    assert study.animals["frames_compared"].tolist()[:2] == [0, 119]
    np.testing.assert_array_equal(study.maps[2].sums[1], study_of(STUDY).maps[2].sums[1])


@pytest.mark.parametrize(
    "compare, message",
    [("sex", "no such column"), ("same", "into 1 "), ("none", "into 0 ")],
)
def test_columns_that_cannot_be_compared_are_refused(compare, message):
    with pytest.raises(InputError, match=message):
        study_of(with_traits(STUDY, same="x", none=None), compare)


def test_trials_are_cut_only_where_their_category_is_the_longer():
    kinds = dict(zip("abcd", "xxyy", strict=True))
    assert matched_lengths({"a": 100, "b": 300, "c": 900, "d": 1000}, kinds) == {"c": 100, "d": 300}
    assert matched_lengths({"a": 100, "b": 900, "c": 900, "d": 100}, kinds) == {}
    tracks = shoals(trials=4, frames=[200, 600, 200, 600], between=True)
    frames = reduce_tracks(tracks, compare="kind", **COARSE).tracks["frames_compared"]
    np.testing.assert_allclose(frames, 200, atol=1)
