"""Random bits inside kernels (SplitMix64), seeded for each piece of work."""

import numpy as np

from wholeads.kernels import kernel
from wholeads.resampling.seeds import stream


def kernel_seeds(seed: int, purpose: str, *keys: np.ndarray) -> np.ndarray:
    """Return a starting state for each row of the whole-number `keys`."""
    rng = stream(seed, purpose)
    states = np.zeros(len(keys[0]), np.uint64)
    for key in keys:
        offset, factor = rng.integers(2**64, size=2, dtype=np.uint64)
        states = (states + offset + key.astype(np.uint64)) * (factor | np.uint64(1))
        states ^= states >> np.uint64(29)
    return states


@kernel
def next_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return the next state and 64 random bits."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@kernel
def shuffle(values: np.ndarray, state: np.uint64) -> np.uint64:
    """Shuffle in place, and return the next state."""
    for i in range(len(values) - 1, 0, -1):
        state, bits = next_bits(state)
        j = ((bits >> np.uint64(28)) * np.uint64(i + 1)) >> np.uint64(36)
        values[i], values[j] = values[j], values[i]
    return state
