"""What is kept of a trial's frames to draw it: thinned paths, the arena and suspect moments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wholeads.tracks.data import Arena, Circle, Trial
from wholeads.tracks.rules.steps import places
from wholeads.tracks.rules.walls import outline
from wholeads.tracks.screening.check import Screened

# A study keeps about this many points and clips, shared among its trials within these bounds.
POINTS, POINTS_A_TRIAL = 50_000, (300, 20_000)
CLIPS, CLIPS_A_TRIAL = 600, (2, 100)
# A step of a thinned path may span this share of the area used. Longer ones would cut corners.
LONGEST_STEP, PIECES = 0.03, 6
CLIP_SECONDS, CLIP_FRAMES, BYSTANDERS = 1.5, (8, 60), 3
GOLDEN = (5**0.5 - 1) / 2
# The faults that would do most harm if the check had misjudged them come first.
KINDS = ("reversal", "swap", "swap and back", "flip", "jump", "shared gap")


@dataclass(frozen=True, eq=False, repr=False)
class Clip:
    """The tracker's own positions around a row of `suspects`, as complex (frame, animal).

    The `involved` animals come first. The moment falls just before the frame `at`.
    """

    kind: str
    action: str
    time: float
    animals: tuple[str, ...]
    involved: int
    places: np.ndarray
    at: int

    def __repr__(self) -> str:
        return f"<Clip: {self.kind} at {self.time:g} s>"


@dataclass(frozen=True, eq=False, repr=False)
class Sketch:
    """A trial as it is drawn. Places are complex numbers, and `paths` are (point, animal).

    The paths are those that the data check left. Unless they are `whole`, they are evenly spaced
    pieces. `wall` is empty in open country.
    """

    trial: str
    animals: tuple[str, ...]
    paths: np.ndarray
    whole: bool
    wall: np.ndarray
    wall_given: bool
    clips: list[Clip]

    def __repr__(self) -> str:
        return f"<Sketch {self.trial}: {len(self.animals)} paths, {len(self.clips)} clips>"


class Sketches(dict[str, Sketch]):
    """The sketch of each trial, by the trial's name."""

    def __repr__(self) -> str:
        return f"<Sketches of {len(self)} trials>"


def sketch_trial(trial: Trial, screened: Screened, *, trials: int, finds_walls: bool) -> Sketch:
    """Sketch one of a study's `trials`, in a size that does not grow with its frames."""
    used = places(screened.trial.positions)
    points = int(np.clip(POINTS // trials, *POINTS_A_TRIAL))
    arena = trial.arena or (outline(used) if finds_walls and used.size else None)
    return Sketch(
        trial.name,
        screened.trial.animals,
        *_thinned(used, max(points // max(used.shape[1], 1), 40)),
        _wall(arena),
        trial.arena is not None,
        _clips(trial, screened.suspects, int(np.clip(CLIPS // trials, *CLIPS_A_TRIAL))),
    )


def varied(moments: pd.DataFrame) -> np.ndarray:
    """Order moments so that the first few cover every `kind`, and each kind every `trial`."""
    if len(moments) < 2:
        return np.arange(len(moments))
    harm = pd.Index(KINDS).get_indexer(moments["kind"])
    order = np.argsort(moments.groupby(["kind", "trial"]).cumcount().to_numpy(), kind="stable")
    turn = moments.iloc[order].groupby("kind").cumcount().to_numpy()
    return order[np.lexsort([harm[order], turn])]


def _thinned(paths: np.ndarray, points: int) -> tuple[np.ndarray, bool]:
    """Keep every so many frames, or pieces of the trial where those would be too far apart."""
    if len(paths) <= points or not paths.size:
        return paths.copy(), True
    seen = np.flatnonzero(np.isfinite(paths[:, :: -(-paths.shape[1] // 8)]).any(axis=1))
    every = widest = max(-(-len(seen) // points), 1)
    sample = paths[seen[::every]]
    known = sample[np.isfinite(sample)]
    if not len(known):
        return paths[:: -(-len(paths) // points)].copy(), True
    reach = LONGEST_STEP * max(np.ptp(known.real), np.ptp(known.imag))
    starts = seen[::every]
    while every > 1:
        steps = np.abs(paths[np.minimum(starts + every, len(paths) - 1)] - sample)
        if (steps > reach).sum() <= 0.25 * np.isfinite(steps).sum():
            break
        every = every * 2 // 3
    rows = seen[::every]
    if every < widest:
        pieces = min(PIECES, max(points // 100, 2))
        first = np.linspace(0, max(len(rows) - points // pieces, 0), pieces).astype(int)
        rows = rows[np.unique(first[:, None] + np.arange(min(points // pieces, len(rows))))]
    breaks = np.flatnonzero(np.diff(rows) > 2 * every) + 1
    # A long step across frames that were cut, as at a jump, is no path that the animal took.
    kept, cut = paths[rows], np.logical_or.reduceat(np.isnan(paths.real), rows)[:-1]
    kept[1:][cut & (np.abs(np.diff(kept, axis=0)) > reach)] = np.nan
    return np.insert(kept, breaks, np.nan, axis=0), every == widest


def _wall(arena: Arena | None) -> np.ndarray:
    if arena is None:
        return np.empty(0, complex)
    if isinstance(arena, Circle):
        return complex(arena.x, arena.y) + arena.radius * np.exp(np.linspace(0, 2j * np.pi, 73))
    return np.array([complex(*corner) for corner in (*arena.corners, arena.corners[0])])


def _clips(trial: Trial, moments: pd.DataFrame, most: int) -> list[Clip]:
    if moments.empty:
        return []
    # One clip shows all the moments of a kind that the same animals have within its seconds.
    within = moments[["kind", "animal", "other"]].assign(at=moments["start"] // (2 * CLIP_SECONDS))
    moments = moments[~within.duplicated()]
    # In this order, any first few are spread over the whole trial.
    moments = moments.iloc[np.argsort(np.arange(len(moments)) * GOLDEN % 1)]
    times, shown = trial.times, moments.iloc[varied(moments)[:most]]
    return [_clip(trial, times, moment) for moment in shown.to_dict("records")]


def _clip(trial: Trial, times: np.ndarray, moment: dict) -> Clip:
    reach = int(np.clip(CLIP_SECONDS * trial.fps, *CLIP_FRAMES))
    start, end = np.searchsorted(
        times, np.array([moment["start"], moment["end"]]) - 0.5 / trial.fps
    )
    # Where both animals were lost, the clip goes on from where they were found.
    resumes = end + 1 if moment["kind"] == "shared gap" else start
    rows = np.r_[max(start - reach, 0) : start, resumes : min(resumes + reach, len(times))]
    around = places(trial.positions)[rows]
    involved = [trial.animals.index(name) for name in (moment["animal"], moment["other"]) if name]
    apart = np.fmin.reduce(np.abs(around - around[:, involved[:1]]), axis=0, initial=np.inf)
    near = [k for k in np.argsort(apart, kind="stable").tolist() if k not in involved]
    shown = [*involved, *near[:BYSTANDERS]]
    names = tuple(trial.animals[k] for k in shown)
    about = moment["kind"], moment["action"], moment["start"]
    return Clip(*about, names, len(involved), around[:, shown], int(min(start, reach)))
