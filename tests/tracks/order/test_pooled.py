"""Delays pooled over trials, and the window that adapts to each trial and pair."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sheep_drives import sheep_drives
from shoals import tandem

from validation.flock_worlds import aligning, analyse, as_trial, flock, measure
from validation.leadership import pooled
from wholeads.report.tracks.order_findings import leadership_findings
from wholeads.tracks import Tracks, combine_leadership, kinematics, trial_leadership, who_is_who
from wholeads.tracks.order.pooled import across_trials_p

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ("Zoe", "Abe", "Max")


@pytest.fixture(scope="module")
def trials():
    rng = np.random.default_rng(0)
    return [
        replace(as_trial(flock(rng, 250, 3, delay_step=4), f"day {k}"), animals=NAMES)
        for k in range(10)
    ]


def test_brief_trials_together_show_what_none_does_alone(trials):
    result = combine_leadership([measure(trial) for trial in trials])
    assert not result.trial_delays["significant"].any()
    rows = result.delays.query("trial == 'all'").set_index(["leader", "follower"])
    assert rows["significant"].all() and (rows["trials"] == 10).all()
    true = {("Abe", "Max"): 0.16, ("Zoe", "Abe"): 0.16, ("Zoe", "Max"): 0.32}
    assert rows["delay"].to_dict() == pytest.approx(true, abs=0.06)
    assert pd.Series(true).between(rows["delay_low"], rows["delay_high"]).all()
    assert "in all 3 pairs, pooled" in " ".join(map(str, leadership_findings(result)))


def test_the_order_of_trials_and_of_columns_changes_nothing(trials):
    turned = [replace(t, animals=NAMES[::-1], positions=t.positions[:, ::-1]) for t in trials[:5]]
    one, other = (
        combine_leadership([measure(trial) for trial in each]).pooled_delays
        for each in (trials, trials[5:] + turned)
    )
    pd.testing.assert_frame_equal(one, other, rtol=1e-4)


def test_trials_at_different_frame_rates_pool_in_seconds():
    fast = [as_trial(tandem(600, seed=k), f"fast {k}") for k in range(3)]
    slow = [as_trial(tandem(600, seed=k)[::2], f"slow {k}", fps=12.5) for k in range(3, 6)]
    parts = [measure(replace(trial, animals=NAMES[:2])) for trial in fast + slow]
    row = combine_leadership(parts).pooled_delays.iloc[0]
    assert row["leader"] == "Zoe" and row["significant"]
    assert row["delay"] == pytest.approx(0.32, abs=0.03)


def test_nothing_is_pooled_for_names_that_count_or_by_the_published_method(trials):
    counted = [measure(replace(trial, animals=("1", "2", "3"))) for trial in trials[:3]]
    published = [trial_leadership(kinematics(t), radius=99, method="published") for t in trials[:3]]
    assert all(combine_leadership(parts).pooled_delays.empty for parts in (counted, published))


def test_leaderless_studies_have_few_pooled_links():
    rng = np.random.default_rng(1)
    studies = [pooled(aligning(rng, 200) for _ in range(6)) for _ in range(5)]
    assert (pd.concat(study.pooled_delays for study in studies)["p"] <= 0.05).mean() <= 0.07


def test_trials_that_disagree_are_tested_by_their_own_scatter():
    scores = np.array([90.0, 70, -80, 60, 100, -20])
    assert across_trials_p(scores[:, None], 1) == pytest.approx(stats.ttest_1samp(scores, 0).pvalue)
    assert across_trials_p(scores[:, None], -1) == 1


def test_a_few_clear_trials_that_agree_are_no_surer_than_as_many_tosses_of_a_coin():
    assert [across_trials_p(np.full((n, 1), 9.0), 1) for n in (4, 6)] == [1 / 8, 1 / 32]


def test_the_same_sheep_turn_first_from_drive_to_drive(real_data):
    drives = sheep_drives(real_data)
    traits = pd.DataFrame({"animal": drives[0].animals, "individual": drives[0].animals})
    parts = [measure(drive, radius=3) for drive in drives]
    result = combine_leadership(parts, individuals=who_is_who(Tracks(drives, traits=traits)))
    links = result.pooled_delays.query("significant")
    assert len(links) >= 10 and links["leader"].mode().tolist() == ["sheep 8"]


def test_a_gps_pair_that_mostly_rests_gets_a_window_of_its_own():
    positions = np.concatenate([tandem(200), np.full((800, 2, 2), np.nan), tandem(10)])
    motion = kinematics(as_trial(positions, fps=1))
    default, published = (
        combine_leadership([trial_leadership(motion, radius=99, method=method)]).delays.iloc[0]
        for method in ("default", "published")
    )
    assert (default["flag"], published["flag"]) == ("", "little data")
    assert default["delay"] == pytest.approx(8, abs=1)


def test_the_window_grows_for_animals_that_are_slower_than_it():
    result = analyse(as_trial(tandem(6000, lag=lambda frame: 40), fps=10))
    assert result.groups["max_lag"].tolist() == [6]
    assert result.delays["delay"].tolist() == pytest.approx([4], abs=0.1)
