"""The data check: what is wrong with a trial's tracks, and the trial without those faults."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wholeads.errors import require_choice, require_positive
from wholeads.resampling.options import METHODS
from wholeads.tracks.data import Trial, frames_at
from wholeads.tracks.edits import Edits, edits_of
from wholeads.tracks.screening.copies import find_body_points, find_copies, find_merges
from wholeads.tracks.screening.flips import find_flips
from wholeads.tracks.screening.gaps import find_shared_gaps
from wholeads.tracks.screening.jumps import find_jumps
from wholeads.tracks.screening.pace import measure_pace
from wholeads.tracks.screening.reversals import find_reversals
from wholeads.tracks.screening.suspects import Suspect, suspects_table
from wholeads.tracks.screening.swaps import mend_swaps
from wholeads.tracks.settings import own_radius

# A track is a fragment below this share of the fullest one's frames, and a scrap below both of
# the next two.
FRAGMENT, SCRAP, SCRAP_FRAMES = 0.5, 0.05, 100
COPY, BODY_POINT = "copy of another track", "point on another track's body"
Counts = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Screened:
    """What the data check leaves of a trial, and what it found.

    Attributes
    ----------
    trial : Trial
        The usable tracks. Every cut is a frame of NaN, so nothing is differenced across it.
    min_speed : float
        The speed up to which an animal is resting, in the unit of the tracks a second.
    animals : DataFrame
        One row per animal read, as in `animals.csv`.
    suspects : DataFrame
        One row per suspect moment, as in `suspects.csv`.
    edits : Edits or None
        The changes to the trial, so that they can be made again. The published method makes none.
    """

    trial: Trial
    min_speed: float
    animals: pd.DataFrame
    suspects: pd.DataFrame
    edits: Edits | None = None

    def __repr__(self) -> str:
        used = f"{len(self.trial.animals)} of {len(self.animals)} tracks used"
        return f"<Screened {self.trial.name}: {used}, {len(self.suspects)} suspect moments>"


def screen_trial(trial: Trial, *, method: str = "default", radius: float | None = None) -> Screened:
    """Find a tracker's faults, and leave out what cannot be trusted.

    The tracker's names stand, except between a swap and its undoing. Tracks are cut at any other
    swap, at a jump and where their order reverses for good. Copies, further points on one body,
    scraps, merged positions and head-tail flips are left out.

    Parameters
    ----------
    trial : Trial
    method : {"default", "published"}
        With "published" the faults are reported and the trial is returned as it came.
    radius : float, optional
        Animals are ordered within this distance, in the unit of the tracks. By default it is four
        body lengths, or else comes from their spacing.

    Returns
    -------
    Screened
        With the checked `trial`, the `min_speed` for `kinematics`, and the tables `animals` and
        `suspects`.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from wholeads.simulate import simulate_flock
    >>> trial = simulate_flock(animals=3, frames=500)[0]
    >>> positions = trial.positions.copy()
    >>> positions[100:200, :2] = trial.positions[100:200, [1, 0]]
    >>> screen_trial(replace(trial, positions=positions)).suspects[["start", "end", "action"]]
       start  end  action
    0    4.0  8.0  mended
    """
    require_choice("--method", method, METHODS)
    require_positive("--radius", radius)
    acts = method == "default"
    missing = ~np.isfinite(trial.positions.view(complex)[..., 0])
    positions = trial.positions.copy()
    positions[missing] = np.nan
    gaps = _gaps(~missing, trial)
    seen = gaps["frames_seen"]

    reason, same_as = _leave_out_tracks(positions, trial, seen)
    kept = reason == ""
    suspects, faults, dropped = _clean(positions, trial.fps)
    min_step, resting, typical = measure_pace(positions, kept)
    found = find_reversals(positions, suspects, radius or own_radius(trial), min_step, trial.fps)
    for one in found:
        pair = [one.ahead, one.behind]
        for frame in {one.start, one.end} - {0, len(positions)}:
            suspects.append(Suspect("reversal", frame, frame, *sorted(pair)))
            dropped["left_out_at_a_cut"][pair] += ~np.isnan(positions[frame, pair, 0])
            positions[frame, pair] = np.nan

    used = (~np.isnan(positions[..., 0])).sum(axis=0) if acts else seen
    table = pd.DataFrame(
        {
            "trial": trial.name,
            "animal": list(trial.animals),
            "frames_seen": seen,
            "frames_used": used,
            "seconds_used": used / trial.fps,
            "left_out": list(reason) if acts else "",
            **gaps,
            **faults,
            "fragment": seen < FRAGMENT * seen.max(initial=0),
            "same_as": list(same_as),
            "resting_share": resting,
            "typical_speed": typical * trial.fps,
            **({**dropped, "left_out_with_its_track": seen * ~kept} if acts else {}),
        }
    )
    if trial.rows is not None:
        table = _with_rows(table, trial.rows)
    moments = suspects_table(trial, suspects, acted=acts)
    if not acts:
        return Screened(trial, 0.0, table, moments)
    reversals = tuple(one.named(trial) for one in found)
    edits = edits_of(trial, positions, kept, reversals, min_step * trial.fps)
    return Screened(edits.usable(trial, positions), edits.min_speed, table, moments, edits)


def _leave_out_tracks(positions: np.ndarray, trial: Trial, seen: np.ndarray) -> np.ndarray:
    """Blank the tracks that are no animal of their own. Return why, and whom each repeats."""
    reason, same_as = verdicts = np.full((2, len(seen)), "", object)
    reason[(seen == 0) | (seen < min(SCRAP * seen.max(initial=0), SCRAP_FRAMES))] = "too few frames"

    def repeats(why: str, tracks: dict[int, int]) -> None:
        reason[list(tracks)] = why
        same_as[list(tracks)] = [trial.animals[other] for other in tracks.values()]
        positions[:, reason != ""] = np.nan

    repeats(COPY, find_copies(positions, trial.fps, trial.body_length))
    repeats(BODY_POINT, find_body_points(positions))
    return verdicts


def _clean(positions: np.ndarray, fps: float) -> tuple[list[Suspect], Counts, Counts]:
    """Mend and cut in place. Return the moments, and each animal's faults and their extent."""

    def leave_out(which: np.ndarray) -> np.ndarray:
        lost = (which & ~np.isnan(positions[..., 0])).sum(axis=0)
        positions[which] = np.nan
        return lost

    renamed, suspects = mend_swaps(positions, fps)
    swaps = np.zeros(renamed.shape, bool)
    for row in suspects:
        swaps[[[row.start], [row.end]], [row.animal, row.other]] = True
    cut, flipped = np.zeros_like(swaps), np.zeros_like(swaps)
    for row in suspects:
        cut[row.start, [row.animal, row.other]] |= row.kind == "swap"
    merged = leave_out(find_merges(positions))
    flips = np.zeros(len(merged), int)
    for animal, track in enumerate(positions.swapaxes(0, 1)):
        for start, end in find_flips(track, fps, np.flatnonzero(swaps[:, animal]).tolist()):
            suspects.append(Suspect("flip", start, end, animal))
            flipped[start : end + 1, animal] = True
            flips[animal] += 1
    jumps = find_jumps(positions) & ~(cut[1:] | flipped[1:] | flipped[:-1])
    suspects += [Suspect("jump", t + 1, t + 1, animal) for t, animal in np.argwhere(jumps).tolist()]
    suspects += find_shared_gaps(positions, fps)
    cut[:-1] |= jumps
    cut[1:] |= jumps
    faults = {
        "jumps": jumps.sum(axis=0),
        "swaps": swaps.sum(axis=0),
        "flips": flips,
        "merged_frames": merged,
    }
    affected = {
        "changed_name": renamed.sum(axis=0),
        "left_out_merged": merged,
        "left_out_head_tail_flip": leave_out(flipped),
        "left_out_at_a_cut": leave_out(cut),
    }
    return suspects, faults, affected


def _gaps(seen: np.ndarray, trial: Trial) -> dict[str, np.ndarray]:
    """Count each animal's frames, and the gaps between its first and last."""
    missed = [np.diff(frames_at(np.flatnonzero(frames), trial.skips)) - 1 for frames in seen.T]
    return {
        "frames_seen": seen.sum(axis=0),
        "gaps": np.array([np.count_nonzero(frames) for frames in missed]),
        "longest_gap": np.array([frames.max(initial=0) / trial.fps for frames in missed]),
    }


def _with_rows(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add the reader's counts, and a row for each animal that had no usable position."""
    absent = rows.index.difference(table["animal"])
    if len(absent):
        counts = dict.fromkeys(table.select_dtypes("integer"), 0)
        blank = {"left_out": "no usable position", "fragment": False, "same_as": "", **counts}
        extra = pd.DataFrame({"trial": table["trial"].iloc[0], "animal": absent, **blank})
        table = pd.concat([table, extra], ignore_index=True)
    counted = rows.reindex(table["animal"], fill_value=0).reset_index(drop=True)
    return pd.concat([table.iloc[:, :2], counted, table.iloc[:, 2:]], axis=1)
