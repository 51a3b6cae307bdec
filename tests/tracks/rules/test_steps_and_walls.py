from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shoals import COARSE, changed, shoals

from wholeads.tracks import Circle, Polygon, Tracks, Trial, fit_rules, reduce_tracks
from wholeads.tracks.rules.steps import in_steps, step_duration
from wholeads.tracks.rules.walls import middle, nearest_walls, outline


def walking(frames=60):
    return np.arange(frames)[:, None, None] * [[2.0, 1.0], [1.0, 0.0]]


def test_a_lost_frame_does_not_shift_its_step():
    positions = walking()
    positions[[13, 22, 23], 0] = np.nan
    steps = in_steps(Trial("t", ("a", "b"), positions, 40), 0.1)
    np.testing.assert_allclose(steps.velocity[:-1, 0], [[80, 40]] * 14)


def test_no_step_spans_a_gap_that_hides_a_jump():
    positions = walking()
    positions[22:, 0] += 50
    positions[21, 0] = np.nan
    speed = in_steps(Trial("t", ("a", "b"), positions, 40), 0.1).speed[:-1, 0]
    assert np.isnan(speed).sum() == 2
    assert np.nanmax(speed) == pytest.approx(np.hypot(80, 40))


def test_noise_lengthens_the_step():
    clean, noisy = (step_duration(shoals(trials=2, frames=4000, noise=n)) for n in (0, 4))
    assert clean == 0.1
    assert 0.2 <= noisy <= 0.6


def test_animals_that_correct_their_turns_at_once_get_no_longer_step():
    clean, noisy = (
        step_duration(shoals(trials=2, animals=10, frames=2400, noise=n)) for n in (0, 0.3)
    )
    assert (clean, noisy) == (0.05, 0.1)


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearest_wall_of_a_polygon_and_of_a_circle(order):
    points = np.array([1 + 5j, 5 + 8j, 12 + 5j])
    square = Polygon(((0, 0), (10, 0), (10, 10), (0, 10), (0, 0))[::order])
    for arena in (square, Circle(5, 5, 5)):
        nearest = nearest_walls(arena, points)[0]
        np.testing.assert_allclose(nearest, [[1, 2, -2], [1, -1j, -1]], atol=1e-12)
    np.testing.assert_allclose(nearest_walls(square, np.array([1 + 2j]))[1], [[2], [1j]])


@given(st.floats(0, 6), st.complex_numbers(max_magnitude=1e3), st.booleans())
def test_a_dish_or_a_box_is_found_despite_a_stray_point(angle, centre, is_round):
    points = np.random.default_rng(0).uniform(-1, 1, (2500, 2, 2)) @ [1, 1j]
    points[np.abs(points) > (1 if is_round else 2)] = np.nan
    points[0, 0] = 30
    arena = outline(points * np.exp(1j * angle) + centre)
    assert isinstance(arena, Circle) if is_round else len(arena.corners) == 4
    found, size = middle(arena)
    assert abs(found - centre) < 0.02
    assert size == pytest.approx(1 if is_round else 2 / np.sqrt(np.pi), rel=0.03)


def test_each_trial_finds_its_own_wall_and_open_water_has_none():
    def wall(tracks):
        rules = fit_rules(reduce_tracks(tracks, compare="kind", **COARSE), together=True)
        return rules.query("measure == 'turn_rate' and term == 'wall'")["value"]

    tank, rng = shoals(trials=4, frames=6000, tank=250), np.random.default_rng(0)
    bare = Tracks([replace(trial, arena=None) for trial in tank], traits=tank.traits)
    moved = changed(bare, lambda p: p + rng.normal(0, 500, 2))
    assert np.corrcoef(wall(moved), wall(tank))[0, 1] > 0.98
    assert wall(shoals(trials=4, frames=6000)).empty
