"""The toy model of Fernandez-Gracia et al. (section 2.2)."""

import numpy as np
import pandas as pd

from wholeads.detections.data import ONLY_STATION, Detections
from wholeads.errors import InputError, require_positive


def toy_times(
    *, excess: float = 4.0, window: float = 0.2, length: float = 1000.0, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the times of A and B. Both come at rate 1, B at 1 + `excess` for `window` after A."""
    require_positive("length", length)
    if excess < -1:
        raise InputError(f"excess is {excess}, which makes a negative rate. Give -1 or more.")
    rng = np.random.default_rng(seed)
    highest = 1 + max(excess, 0)
    a, b = (np.sort(rng.uniform(0, length, rng.poisson(rate * length))) for rate in (1, highest))
    since = b - np.append(-np.inf, a)[np.searchsorted(a, b)]
    return a, b[rng.random(len(b)) * highest < 1 + excess * (since <= window)]


def simulate_toy(
    *, excess: float = 4.0, window: float = 0.2, length: float = 1000.0, seed: int = 0
) -> Detections:
    """Return `toy_times` as detections. B follows A if `excess` is above 0, and avoids it below."""
    a, b = toy_times(excess=excess, window=window, length=length, seed=seed)
    animal = np.repeat(["A", "B"], [len(a), len(b)])
    table = pd.DataFrame({"time": np.append(a, b), "animal": animal, "station": ONLY_STATION})
    return Detections(table.sort_values("time", ignore_index=True), dated=False, listed=True)
