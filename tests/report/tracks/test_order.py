from dataclasses import replace

import numpy as np
import pytest
from said import joined

from validation.flock_worlds import analyse, as_trial, flock, independent
from wholeads import Tracks, analyse_tracks
from wholeads.errors import InputError
from wholeads.plots.leadership import plot_correlation
from wholeads.report.parts import Listing, Picture
from wholeads.report.render import laid_out
from wholeads.report.tracks.order import front_parts, group_parts, leadership_tables, turning_parts
from wholeads.report.tracks.order_findings import leadership_findings
from wholeads.report.tracks.screening import track_check_findings
from wholeads.simulate.flock import simulate_flock
from wholeads.tracks import combine_leadership, trial_leadership
from wholeads.tracks.kinematics import kinematics
from wholeads.tracks.screening.check import screen_trial


def study(trials):
    return combine_leadership([trial_leadership(kinematics(one), radius=200) for one in trials])


def steered_from_behind():
    """A pair in which the one that turns first is kept behind the other."""
    rng = np.random.default_rng(0)
    angle = 0.4 * np.convolve(rng.normal(size=3010), np.hanning(30), "same") / 3.3
    route = np.cumsum(3 * np.column_stack([np.cos(angle), np.sin(angle)]), axis=0)
    trial = as_trial(np.stack([route[10:], route[:-10] + np.array([90, 0])], axis=1))
    return replace(trial, animals=("$rear", "_<b>"))


CASES = {
    "flock": lambda: simulate_flock(animals=4, frames=1500),
    "pairs": lambda: simulate_flock(animals=2, frames=800, trials=6, delay_step=8),
    "odd names": lambda: [steered_from_behind()],
    "independent": lambda: [as_trial(independent(np.random.default_rng(0), frames=400))],
    "still": lambda: [as_trial(np.zeros((50, 3, 2)) + np.arange(3)[:, None])],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES)
def test_every_part_can_be_made(case):
    analysis = analyse_tracks(Tracks(CASES[case]()), radius=200, resamples=9, bin_step=50)
    leadership = analysis.leadership
    tables = leadership_tables(leadership)
    texts = [joined(leadership_findings(leadership))]
    for part in [*front_parts(analysis), *turning_parts(leadership), *group_parts(analysis)]:
        if isinstance(part, Picture):
            assert all(ax.get_xlabel() or ax.get_ylabel() for ax in laid_out(part).axes)
        elif isinstance(part, Listing):
            assert set(part.rows) <= set(tables[part.file])
        else:
            texts.append(part)
    assert "nan" not in " ".join(texts).lower()


def test_findings_say_when_the_two_kinds_of_leader_differ():
    text = joined(leadership_findings(study([steered_from_behind()])))
    assert "$rear turns 0.4 s before _<b>" in text
    assert "disagree: _<b> is most often in front, but $rear turns first" in text


def test_findings_say_what_could_have_been_missed():
    leaderless = analyse(as_trial(flock(np.random.default_rng(0), animals=3)))
    assert "could have been missed" in leadership_findings(leaderless)[1].text
    assert "could not have shown" in leadership_findings(study(CASES["still"]()))[1].text


def test_a_curve_that_was_not_kept_is_refused():
    with pytest.raises(InputError, match="no curve"):
        plot_correlation(study(CASES["still"]()), "trial", "a", "b")


@pytest.mark.parametrize(("method", "done"), [("default", "left out"), ("published", "keeps both")])
def test_the_data_check_says_what_was_done(method, done):
    positions = flock(np.random.default_rng(0), frames=300, animals=3)[:, [0, 1, 2, 0]]
    screened = screen_trial(as_trial(positions), method=method)
    tables = screened.animals, screened.suspects
    [finding] = track_check_findings(*tables, method=method)
    assert "animal 003 repeats animal 000" in finding.text and done in finding.text
    assert finding.warns == (method == "published")
