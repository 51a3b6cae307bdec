"""The moments at which a tracker may have erred."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from wholeads.tracks.data import Trial, frames_at

NOBODY = -1
ACTIONS = {
    "swap and back": "mended",
    "swap": "cut",
    "jump": "cut",
    "shared gap": "cut",
    "reversal": "cut",
    "flip": "left out",
}


class Suspect(NamedTuple):
    """A kind of fault from the frame `start` to the frame `end`, in the track of `animal`."""

    kind: str
    start: int
    end: int
    animal: int
    other: int = NOBODY


def suspects_table(trial: Trial, suspects: Iterable[Suspect], *, acted: bool) -> pd.DataFrame:
    """List the moments in order of time, in seconds and with the animals' names."""
    rows, names = list(suspects), np.array([*trial.animals, ""], object)
    rows.sort(key=lambda row: row[1:])
    start, end, animal, other = np.array([row[1:] for row in rows], int).reshape(-1, 4).T
    columns = {
        "trial": [trial.name] * len(rows),
        "start": trial.start + frames_at(start, trial.skips) / trial.fps,
        "end": trial.start + frames_at(end, trial.skips) / trial.fps,
        "animal": names[animal],
        "other": names[other],
        "kind": [row.kind for row in rows],
        "action": [ACTIONS[row.kind] if acted else "kept" for row in rows],
    }
    times = ("start", "end")
    return pd.DataFrame({k: v if k in times else pd.array(v, "str") for k, v in columns.items()})
