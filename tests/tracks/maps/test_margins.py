from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from shoals import COARSE, shoals

from wholeads.tracks import interaction_maps, reduce_tracks


@pytest.mark.parametrize("measure", ["presence", "turn_rate"])
def test_margins_are_those_of_mapping_again_without_each_trial(measure):
    study = reduce_tracks(shoals(trials=5, frames=1200), compare="kind", **COARSE)
    maps, name, without = interaction_maps(study), f"{measure}_y", []
    for trial in study.tracks["trial"].unique():
        kept = (study.tracks["trial"] != trial).to_numpy()[:, None, None]
        sums = [replace(each, sums=each.sums * kept, min_count=1) for each in study.maps]
        without.append(interaction_maps(replace(study, maps=sums)))
    values = np.array([each[name] for each in without])
    in_all = np.all([each[f"{name}_count"] < maps[f"{name}_count"] for each in without], axis=0)
    expected = stats.t.ppf(0.975, 4) * np.sqrt(4 * values.var(axis=0))
    assert in_all.all()
    assert np.allclose(maps[f"{name}_margin"], expected)


def test_two_animals_give_no_margin():
    study = reduce_tracks(shoals(trials=1, frames=600), compare="kind", **COARSE)
    assert interaction_maps(study)["speed_x_margin"].isnull().all()
