import numpy as np
import pytest
from literal_maps import literal_motion
from shoals import changed, shoals, with_gaps_and_rests

from wholeads.tracks import Trial, kinematics


def one(points):
    return Trial("t", ("a",), np.array(points, float)[:, None], 2)


def test_equals_the_literal_version_with_gaps_and_rests():
    trial = changed(shoals(trials=1), with_gaps_and_rests)[0]
    motion = kinematics(trial)
    for animal in range(2):
        for name, values in literal_motion(trial.positions[:, animal], trial.fps).items():
            np.testing.assert_allclose(getattr(motion, name)[:, animal], values, atol=1e-5)


@pytest.mark.parametrize("angle", np.linspace(0, 6, 7))
def test_a_reversal_is_plus_pi_in_every_direction(angle):
    out = np.array([np.cos(angle), np.sin(angle)])
    motion = kinematics(one([5 + 0 * out, 5 + out, 5 - out]), smooth=False)
    assert motion.turn_rate[0, 0] == 2 * np.pi


def test_a_slow_animal_has_a_speed_and_no_heading():
    motion = kinematics(one([[0, 0], [0.1, 0], [2.1, 0]]), smooth=False, min_speed=1)
    np.testing.assert_allclose(motion.speed[:, 0], [0.2, 4, np.nan])
    np.testing.assert_array_equal(motion.heading[:, 0, 0], [np.nan, 1, np.nan])


def test_a_run_of_frames_keeps_its_time_and_cannot_be_changed():
    part = kinematics(one(np.arange(20).reshape(10, 2))).frames(slice(4, 7))
    assert (part.start, len(part.speed), part.speed.flags.writeable) == (2, 3, False)
