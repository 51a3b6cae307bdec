"""One animal's responses: which of its steps count, and how far a sudden one may count."""

import numpy as np

from wholeads.tracks.kinematics import Motion

# A response is set against this many of the last ones.
LAGS = 3
# A surprise levels off at this many times the animal's mean one.
LEVELS_OFF = 2
RIDGE = 1e-7


def earlier(values: np.ndarray, steps: int) -> np.ndarray:
    """Return each row's values of some steps before, and zero where those are unknown."""
    shifted = np.zeros_like(values)
    shifted[steps:] = values[: max(len(values) - steps, 0)]
    shifted[np.isnan(shifted)] = 0
    return shifted


def step_weights(steps: Motion, typical_speed: float, focal: int, response: str) -> np.ndarray:
    """Return the root of each step's weight. The heading of a slow animal is mostly noise.

    A step counts only if its response and the two before are known.
    """
    speed = steps.speed[:, focal]
    known = ~np.isnan(getattr(steps, response)[:, focal])
    usable = known & earlier(known, 1) & earlier(known, 2) & ~np.isnan(steps.heading[:, focal, 0])
    return np.where(usable, speed / np.sqrt(speed**2 + typical_speed**2 / 4), 0)


def tamed(steps: Motion, focal: int, response: str, root: np.ndarray) -> np.ndarray:
    """Return the responses with the sudden ones drawn in, and zero where a step does not count.

    A few darts and tracking errors would otherwise be most of the noise. A small push on the
    responses keeps its size. No neighbour enters, so none can be favoured.
    """
    values, used = getattr(steps, response)[:, focal].copy(), root > 0
    speed = [earlier(steps.speed[:, focal], 0)] * (response == "speed_change")
    past = [earlier(values, lag) for lag in range(1, LAGS + 1)]
    answer, columns = np.where(used, values, 0), np.array([*past, used, *speed]) * root
    slopes = np.linalg.solve(steadied(columns @ columns.T), columns @ (answer * root))
    surprise = (answer * root - slopes @ columns)[used]
    if surprise.any():
        limit = LEVELS_OFF * np.abs(surprise).mean()
        level = np.tanh(surprise / limit)
        answer[used] += (limit * level / (1 - (level**2).mean()) - surprise) / root[used]
    return answer


def steadied(sums: np.ndarray) -> np.ndarray:
    """Add a ridge that is too small to matter, unless columns are empty or repeat each other."""
    return sums + np.diag(np.where(sums.diagonal() > 0, RIDGE * sums.diagonal(), 1))
