"""Tracks: the positions of animals in one or more trials."""

import copy
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import overload

import numpy as np
import pandas as pd

from wholeads.errors import InputError, require_positive
from wholeads.intervals import Spans, end_around, from_spans
from wholeads.provenance import OUTSIDE, Provenance

# Positions beyond this many bytes wait on disk, so memory does not grow with the trials.
RESIDENT_BYTES = 128 * 2**20
# Packing shortens a stretch in which no animal is seen to this many frames.
LONGEST_EMPTY = 250
# The times of frames are rounded, so one this many frames short of a bound is at that bound.
HAIR = 1e-3
# Pairs of a row of `positions` and the empty frames left out just before it. They need not be
# whole, as a logger that wakes starts its clock anew.
Skips = tuple[tuple[int, float], ...]
MOST_POSITIONS, FASTEST = 500_000_000, 10_000


@dataclass(frozen=True)
class Circle:
    """A round arena, in the coordinates of `Trial.positions`.

    Attributes
    ----------
    x, y : float
        The centre, in the unit of the tracks and with y pointing up.
    radius : float
        In the same unit.

    Examples
    --------
    >>> Circle(0, 0, 250)
    Circle(x=0, y=0, radius=250)
    """

    x: float
    y: float
    radius: float


@dataclass(frozen=True, repr=False)
class Polygon:
    """An arena with straight walls, in the coordinates of `Trial.positions`.

    Attributes
    ----------
    corners : tuple of (x, y)
        In order around the arena, in the unit of the tracks and with y pointing up.

    Examples
    --------
    >>> Polygon(((0, 0), (600, 0), (600, 300), (0, 300)))
    <Polygon: 4 corners>
    """

    corners: tuple[tuple[float, float], ...]

    def __repr__(self) -> str:
        return f"<Polygon: {len(self.corners)} corners>"


Arena = Circle | Polygon


@dataclass(frozen=True)
class Reversal:
    """A lasting stretch in which two animals have the opposite of their usual order.

    Attributes
    ----------
    start, end : float
        Seconds.
    ahead, behind : str
        The animals, as they are ordered during the stretch.
    at_cut : bool
        Whether it begins or ends where a track breaks or both are lost, so that a swap is likely.
    leader_changes : bool
        Whether the group has another leader during the stretch than outside it.
    front, turning : bool
        Whether it reverses who is in front, and who turns first.
    """

    start: float
    end: float
    ahead: str
    behind: str
    at_cut: bool
    leader_changes: bool
    front: bool
    turning: bool


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """Animals recorded together on one clock.

    Attributes
    ----------
    name : str
    animals : tuple of str
        A different name for each.
    positions : ndarray
        Of shape (frame, animal, 2), with y pointing up and NaN where an animal was not seen. The
        trial's view of it is read-only.
    fps : float
        Frames a second.
    body_length : float, optional
        In the unit of `positions`. It sets the default radius.
    arena : Circle or Polygon, optional
    start : float
        The time of the first frame, in seconds.
    rows : DataFrame, optional
        Indexed by animal, with `rows_read` and each `left_out_<reason>`. It may list animals that
        have no usable row.
    origins : mapping
        Where `fps`, `scale`, `body_length`, `y_axis` and `arena` came from.
    numbered : bool
        Whether a tracker numbered the animals, so that a number means nothing in another trial.
    reversals : tuple of Reversal
        Set by `screen_trial`.
    skips : tuple of (row, frames)
        Set by `packed` and `during`: the empty frames left out before these rows of `positions`.

    Examples
    --------
    >>> import numpy as np
    >>> Trial("day 1", ("Anna", "Bob"), np.zeros((1500, 2, 2)), fps=25)
    <Trial day 1: 2 animals, 1,500 frames at 25 a second>
    """

    name: str
    animals: tuple[str, ...]
    positions: np.ndarray
    fps: float
    body_length: float | None = None
    arena: Arena | None = None
    start: float = 0.0
    rows: pd.DataFrame | None = None
    origins: Mapping[str, str] = field(default_factory=dict)
    numbered: bool = False
    reversals: tuple[Reversal, ...] = ()
    skips: Skips = ()

    def __post_init__(self) -> None:
        positions = np.ascontiguousarray(self.positions, float).view()
        if positions.ndim != 3 or positions.shape[1:] != (len(self.animals), 2):
            raise InputError(
                f"Trial {self.name}: expected positions of shape (frames, {len(self.animals)}, 2) "
                f"and got {positions.shape}."
            )
        if len(set(self.animals)) < len(self.animals):
            raise InputError(f"Trial {self.name}: two animals share a name. Give each its own.")
        require_positive("--fps", self.fps)
        if self.fps > FASTEST:
            raise InputError(
                f"Trial {self.name} has {self.fps:,.0f} frames a second, and the limit is "
                f"{FASTEST:,}. Check --fps, and the unit of the times (--time-format)."
            )
        positions.flags.writeable = False
        object.__setattr__(self, "positions", positions)

    @property
    def times(self) -> np.ndarray:
        """The time of each row of `positions`, in seconds."""
        return self.start + frames_at(np.arange(len(self.positions)), self.skips) / self.fps

    def during(self, spans: Spans) -> "Trial":
        """Keep only some times.

        Parameters
        ----------
        spans : sequence of (start, end)
            Seconds on the clock of `start`. A span holds its start, and not its end.

        Returns
        -------
        Trial
            Packed, from the first position kept to the last. It has no frames if none is kept.
            `rows` counts what was left out.

        Examples
        --------
        >>> import numpy as np
        >>> trial = Trial("day 1", ("Anna", "Bob"), np.zeros((1500, 2, 2)), fps=25)
        >>> trial.during([(10, 20)]).times[[0, -1]]
        array([10.  , 19.96])
        """
        times, seen = self.times + HAIR / self.fps, np.isfinite(self.positions[..., 0])
        inside = times < end_around(from_spans(spans), times)
        kept, rows = np.flatnonzero(inside & seen.any(axis=1)), self.rows
        if rows is not None:
            lost = pd.Series(seen[~inside].sum(axis=0), list(self.animals))
            lost = lost.reindex(rows.index, fill_value=0)
            rows = rows.assign(**{OUTSIDE: rows.get(OUTSIDE, 0) + lost})
        frames = frames_at(kept, self.skips)
        start = self.start + frames[:1].sum() / self.fps
        positions, skips = pack(self.positions[kept], frames - frames[:1].sum())
        return replace(self, positions=positions, start=float(start), rows=rows, skips=skips)

    def packed(self) -> "Trial":
        """Shorten each long stretch in which no animal is seen. `times` stays true.

        Returns
        -------
        Trial
            With at most 250 empty frames in a row, and `skips` for the others.

        Examples
        --------
        >>> import numpy as np
        >>> positions = np.full((90_000, 2, 2), np.nan)
        >>> positions[[0, -1]] = 0
        >>> packed = Trial("day 1", ("Anna", "Bob"), positions, fps=1).packed()
        >>> len(packed.positions), packed.times[-1].item()
        (252, 89999.0)
        """
        seen = np.isfinite(self.positions[:, :1, 0]).any(axis=1)
        seen[~seen] = np.isfinite(self.positions[~seen, :, 0]).any(axis=1)
        seen[:1] = seen[-1:] = True
        kept = np.flatnonzero(seen)
        if np.diff(kept).max(initial=0) <= LONGEST_EMPTY + 1:
            return self
        positions, skips = pack(self.positions[kept], frames_at(kept, self.skips))
        return replace(self, positions=positions, skips=skips)

    def _unpacked(self) -> "Trial":
        if not self.skips:
            return self
        frames = frames_at(np.arange(len(self.positions)), self.skips)
        if frames[-1] * len(self.animals) > MOST_POSITIONS:
            raise InputError(
                f"Trial {self.name} spans {frames[-1]:,.0f} frames, most of them empty, and the "
                f"limit is {MOST_POSITIONS:,} positions. Take it from `tracks.packed()`."
            )
        return replace(
            self, positions=spread(self.positions, np.rint(frames).astype(int)), skips=()
        )

    def __repr__(self) -> str:
        return f"<Trial {self.name}: {size_in_words(self.positions, self.fps)}>"


def frames_at(rows: np.ndarray | int, skips: Skips) -> np.ndarray:
    """Count the frames from a trial's first to these rows of its positions."""
    if not skips:
        return np.asarray(rows)
    after, skipped = np.array(skips, float).reshape(-1, 2).T
    return rows + np.append(0, skipped.cumsum())[np.searchsorted(after, rows, "right")]


def packed_rows(frames: np.ndarray, empty: int = LONGEST_EMPTY) -> tuple[np.ndarray, Skips]:
    """Give each of the rising frames, of which the first is 0, its row in a packed trial."""
    steps = np.diff(frames, prepend=0)
    kept = np.rint(np.minimum(steps, empty + 1))
    rows, at = kept.cumsum().astype(np.intp), np.abs(steps - kept) > HAIR
    return rows, tuple(zip(rows[at].tolist(), (steps - kept)[at].tolist(), strict=True))


def pack(positions: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, Skips]:
    """Lay out the positions of these frames as a packed trial has them."""
    rows, skips = packed_rows(frames)
    return spread(positions, rows), skips


def spaced(rows: int, skips: Skips, empty: int) -> tuple[np.ndarray, Skips]:
    """Move so many packed rows apart, until `empty` frames of each skipped stretch are back."""
    return packed_rows(frames_at(np.arange(rows), skips), max(empty - LONGEST_EMPTY, 0))


def spread(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Put the values in these rows of an array that is otherwise NaN."""
    laid_out = np.full((rows.max(initial=-1) + 1, *values.shape[1:]), np.nan)
    laid_out[rows] = values
    return laid_out


def in_company(trial: Trial) -> np.ndarray:
    """Say in which frames two animals or more are seen."""
    return np.isfinite(trial.positions[..., 0]) @ np.ones(len(trial.animals), np.float32) > 1


def size_in_words(positions: np.ndarray, fps: float) -> str:
    """Describe the size of a recording, for a `repr`."""
    return f"{positions.shape[1]} animals, {len(positions):,} frames at {fps:g} a second"


class Tracks(Sequence[Trial]):
    """A study: a sequence of trials.

    Parameters
    ----------
    trials : iterable of Trial
        With different names. Beyond 128 MB, positions wait on disk until they are needed.
    unit : str
        The unit of length.
    traits : DataFrame, optional
        A text column `animal`, a column `trial` or both, then any traits. A trait `individual`
        says which tracks are of the same animal.
    provenance : Provenance, optional
        The files that were read, and what was assumed.

    Attributes
    ----------
    animals : dict
        The names in each trial, by the trial's name.

    Examples
    --------
    >>> import numpy as np
    >>> from wholeads.tracks import Trial
    >>> trial = Trial("day 1", ("Anna", "Bob"), np.zeros((1500, 2, 2)), fps=25)
    >>> tracks = Tracks([trial], unit="mm")
    >>> tracks, tracks.animals
    (<Tracks: 1 trials, 2 tracks>, {'day 1': ('Anna', 'Bob')})
    """

    def __init__(
        self,
        trials: Iterable[Trial],
        *,
        unit: str = "units",
        traits: pd.DataFrame | None = None,
        provenance: Provenance | None = None,
    ) -> None:
        self.unit = unit
        self.traits = traits
        self.provenance = provenance or Provenance()
        self._trials: list[Trial] = []
        self._on_disk: dict[int, Path] = {}
        self._folder: Path | None = None
        self._view_of: Tracks | None = None
        held = 0
        for index, trial in enumerate(each.packed() for each in trials):
            held += trial.positions.nbytes
            if index and held > RESIDENT_BYTES:
                trial = self._put_on_disk(index, trial)
            self._trials.append(trial)
        if not self._trials:
            raise InputError("There are no trials. Give at least one, with two animals or more.")
        if len(self.animals) < len(self._trials):
            raise InputError("Two trials share a name. Give each its own.")

    @property
    def animals(self) -> dict[str, tuple[str, ...]]:
        """The animals of each trial, by the trial's name."""
        return {trial.name: trial.animals for trial in self._trials}

    @property
    def numbered(self) -> bool:
        """Whether a tracker numbered the animals of every trial."""
        return all(trial.numbered for trial in self._trials)

    def packed(self) -> "Tracks":
        """Give the trials as the analyses take them, without their long empty stretches.

        Returns
        -------
        Tracks
            The same study, in which each trial is `Trial.packed`.

        Examples
        --------
        >>> from wholeads.simulate import simulate_flock
        >>> simulate_flock(animals=3, frames=500).packed()
        <Tracks: 1 trials, 3 tracks>
        """
        view = copy.copy(self)
        # The files on disk last as long as the original.
        view._view_of = self
        return view

    def during(self, spans: Spans | Mapping[str, Spans]) -> "Tracks":
        """Keep only some times, and the trials that have two animals in a frame at those times.

        Parameters
        ----------
        spans : sequence of (start, end), or dict
            As for `Trial.during`, or a dict of them by trial. A trial that it lacks is left out.

        Returns
        -------
        Tracks
            Packed, with the same traits and provenance.

        Examples
        --------
        >>> from wholeads.simulate import simulate_flock
        >>> len(simulate_flock(animals=3, frames=500).during([(0, 4)])[0].positions)
        100
        """
        of = spans if isinstance(spans, Mapping) else dict.fromkeys(self.animals, tuple(spans))
        whole = self.packed()
        cut = (whole[k].during(of[name]) for k, name in enumerate(self.animals) if name in of)
        kept = (trial for trial in cut if in_company(trial).any())
        return Tracks(kept, unit=self.unit, traits=self.traits, provenance=self.provenance).packed()

    def __len__(self) -> int:
        return len(self._trials)

    @overload
    def __getitem__(self, index: int) -> Trial: ...
    @overload
    def __getitem__(self, index: slice) -> list[Trial]: ...
    def __getitem__(self, index: int | slice) -> Trial | list[Trial]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        path = self._on_disk.get(range(len(self))[index])
        trial = self._trials[index]
        trial = trial if path is None else replace(trial, positions=np.load(path))
        return trial._unpacked() if self._view_of is None else trial

    def __iter__(self) -> Iterator[Trial]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Tracks: {len(self)} trials, {sum(map(len, self.animals.values()))} tracks>"

    def _put_on_disk(self, index: int, trial: Trial) -> Trial:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="wholeads-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._on_disk[index] = self._folder / f"{index}.npy"
        np.save(self._on_disk[index], trial.positions)
        return replace(trial, positions=np.empty((0, len(trial.animals), 2)))
