import numpy as np
import pytest

from wholeads.tracks import Trial, kinematics
from wholeads.tracks.group_motion import MEASURES, group_motion


def literal(motion):
    rows = []
    for position, heading, speed in zip(motion.position, motion.heading, motion.speed, strict=True):
        if np.isfinite(speed).sum() < 2:
            continue
        seen, moving = (each[np.isfinite(each[:, 0])] for each in (position, heading))
        apart = [[np.hypot(*(a - b)) for b in seen if b is not a and (a != b).any()] for a in seen]
        rows.append(
            [
                np.hypot(*moving.mean(axis=0)) if len(moving) > 1 else np.nan,
                np.hypot(*(seen - seen.mean(axis=0)).T).mean(),
                np.mean([min(each) for each in apart]),
                np.nanmean(speed),
            ]
        )
    return np.nanmean(rows, axis=0)


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_are_those_of_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    positions = rng.normal(0.3, 1, (300, 2 + seed, 2)).cumsum(axis=0)
    positions[rng.random(positions.shape[:2]) < 0.1] = np.nan
    motion = kinematics(Trial("t", tuple("abcd"[: 2 + seed]), positions, 10), min_speed=4)
    found = group_motion(motion).means
    assert [found[name] for name in MEASURES] == pytest.approx(literal(motion))
    assert all(found[f"{name}_low"] < found[name] < found[f"{name}_high"] for name in MEASURES)


def test_the_timeline_shows_a_change_at_its_true_time():
    steps = np.where(np.arange(400)[:, None, None] < 200, 1.0, 3.0) * [[1, 0], [1, 0]]
    trial = Trial("t", ("a", "b"), steps.cumsum(axis=0) + np.array([[0, 0], [0, 4]]), 10, start=60)
    timeline = group_motion(kinematics(trial)).timeline
    assert timeline["start"].tolist() == list(range(60, 100))
    assert timeline["speed"][[0, 18, 21, -1]] == pytest.approx([10, 10, 30, 30])
    assert (timeline["polarisation"], timeline["spread"]) == (pytest.approx(1), pytest.approx(2))
