"""What the data check did to a trial, small enough to keep and quick to do again."""

from dataclasses import dataclass, replace

import numpy as np

from wholeads.errors import InputError
from wholeads.tracks.data import Reversal, Trial


@dataclass(frozen=True, eq=False, repr=False)
class Edits:
    """The tracks that were `kept`, and one bit for each position that is `lost`.

    The positions that changed name are at the flat indices `moved`, and hold the complex `places`.
    """

    shape: tuple[int, ...]
    kept: np.ndarray
    lost: np.ndarray
    moved: np.ndarray
    places: np.ndarray
    reversals: tuple[Reversal, ...]
    min_speed: float

    def applied(self, trial: Trial) -> Trial:
        """Return the trial as the check left it."""
        if trial.positions.shape != self.shape:
            raise InputError(
                f"Trial {trial.name} is not the one that the study was made of. Give the same "
                "tracks as to reduce_tracks."
            )
        points = trial.positions.view(complex).ravel().copy()
        points[np.unpackbits(self.lost, count=len(points)).view(bool)] = complex(np.nan, np.nan)
        points[self.moved] = self.places
        return self.usable(trial, points.view(float).reshape(self.shape))

    def usable(self, trial: Trial, positions: np.ndarray) -> Trial:
        """Return the trial with the kept tracks of these positions."""
        animals = tuple(np.array(trial.animals, object)[self.kept])
        positions = positions if self.kept.all() else positions[:, self.kept]
        return replace(trial, animals=animals, positions=positions, reversals=self.reversals)


def edits_of(
    trial: Trial,
    checked: np.ndarray,
    kept: np.ndarray,
    reversals: tuple[Reversal, ...],
    min_speed: float,
) -> Edits:
    """Note how the `checked` positions differ from the trial's."""
    before, after = (each.view(complex).ravel() for each in (trial.positions, checked))
    lost = np.isnan(after)
    moved = np.flatnonzero((before != after) & ~lost)
    return Edits(checked.shape, kept, np.packbits(lost), moved, after[moved], reversals, min_speed)
