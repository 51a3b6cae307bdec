"""Random streams that depend on the seed and on the piece of work, never on who runs it."""

import zlib

import numpy as np


def stream(seed: int, *key: int | str) -> np.random.Generator:
    """Return the generator of one piece of work, such as `stream(seed, "relabel", batch)`."""
    words = [zlib.crc32(part.encode()) if isinstance(part, str) else int(part) for part in key]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=words))
