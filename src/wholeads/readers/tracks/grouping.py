"""Which files make a trial, what it is called, and which are the same recording again."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from wholeads.errors import InputError
from wholeads.readers.files import ARRAYS, File
from wholeads.readers.log import Log, some
from wholeads.readers.tables.names import natural
from wholeads.readers.tracks.recording import Recording, Track
from wholeads.readers.traits import Record
from wholeads.tracks.data import Trial

_COMPANION = re.compile(
    r"_posture_|^(id_probabilities|areas|CollectedData_.*)$|_(statistics|skeleton)$"
)
_ONE_ANIMAL = re.compile(r"(?i)(.+)[_ -](?:id|fish|animal|ind|individual)[_ -]?(\d+|[a-z])")
# Endings of the same recording at different stages, best first.
_STAGES = ("validated", "fixed", "without_gaps", "wo_gaps", "nogaps", "filtered", "", "with_gaps")
_STAGE = re.compile(rf"(?:^|_)({'|'.join(filter(None, _STAGES))})$|^(fixed)_")
_SAYS_NOTHING = ("", "trajectories", "tracking", "tracks")

Piece = tuple[File, Recording]
# Names for a trial, from best to worst.
Named = tuple[list[str], Recording]


def without_companions(files: Sequence[File], log: Log) -> list[File]:
    """Leave out what trackers write beside the tracks, and all but the last stage of those."""
    if len(files) == 1:
        return list(files)
    stages: dict[tuple[Path, str], dict[str, list[File]]] = {}
    calibrated = {file.path.parent for file in files if file.stem.startswith("Tracking_RealSpace")}
    for file in files:
        if _COMPANION.search(file.stem):
            log.note("Not read, as they hold no tracks: {}.", str(file))
            continue
        if file.path.parent in calibrated and re.fullmatch(r"Tracking_\d+", file.stem):
            log.note("Not read, as ToxTrac's Tracking_RealSpace holds the same: {}.", str(file))
            continue
        found, recording = _STAGE.search(file.stem), _STAGE.sub("", file.stem)
        by_stage = stages.setdefault((file.path.parent, recording or "trajectories"), {})
        by_stage.setdefault(found[0].strip("_") if found else "", []).append(file)
    kept = []
    for by_stage in stages.values():
        best, *others = sorted(by_stage, key=_STAGES.index)
        kept += by_stage[best]
        for file in (file for stage in others for file in by_stage[stage]):
            log.note("Not read, as a later stage of the same tracks lies beside it: {}.", str(file))
    # Binary files come first, as they say more about a recording than their text exports.
    batches = {batch: place for place, batch in enumerate(dict.fromkeys(map(_batch, kept)))}
    return sorted(kept, key=lambda file: (batches[_batch(file)], file.suffix not in ARRAYS))


def _batch(file: File) -> tuple[Path, str]:
    """The folder, and the video if the name is like video_id3."""
    found = _ONE_ANIMAL.fullmatch(file.stem)
    return file.path.parent, found[1] if found else ""


def named_recordings(
    files: Sequence[File], read: Callable[[File], list[Recording]], log: Log
) -> Iterator[Named]:
    """Read the files one by one, joining those that hold one animal each."""
    labels = _folder_labels(files)
    homes = Counter(name for _, name in {(f.path.parent, _batch(f)[1] or f.stem) for f in files})

    def names(file: File, own: str, trial: str) -> list[str]:
        label = labels[file.path.parent]
        if label and homes[own] > 1:
            own = label if _STAGE.sub("", own).lower() in _SAYS_NOTHING else f"{label}/{own}"
        return [trial, f"{own}/{trial}"] if trial else [own, file.path.name]

    for (folder, video), batch in groupby(files, key=_batch):
        singles: dict[str, list[Piece]] = {}
        for file in batch:
            recordings = read(file)
            is_single = all(len(recording.tracks) == 1 for recording in recordings)
            for recording in recordings:
                only_arena = recording.format == "ToxTrac" and len(recordings) == 1
                trial = "" if only_arena else recording.trial
                if is_single:
                    singles.setdefault(trial, []).append((file, recording))
                else:
                    yield names(file, file.stem, trial), recording
        for trial, pieces in singles.items():
            file = pieces[0][0]
            own = video or (folder.resolve().name if len(pieces) > 1 else file.stem)
            yield names(file, own, trial), _joined(pieces, bool(video or trial), log)


def _folder_labels(files: Sequence[File]) -> dict[Path, str]:
    """For each folder, the parts of its path that not all folders share."""
    paths = {folder: folder.resolve().parts for folder in {file.path.parent for file in files}}
    shared = set.intersection(*map(set, paths.values())) if paths else set()
    return {folder: "/".join(p for p in path if p not in shared) for folder, path in paths.items()}


def _joined(pieces: list[Piece], is_certain: bool, log: Log) -> Recording:
    first = pieces[0][1]
    where = some((recording.where for _, recording in pieces), 2)
    tracks: dict[str, list[Track]] = {}
    records: list[Record] = []
    for file, recording in pieces:
        found, animal = _ONE_ANIMAL.fullmatch(file.stem), recording.tracks[0].animal
        if recording.nameless:
            animal = found[2] if found else file.stem
            if animal in tracks:
                log.note("Not used, as that animal was read in another format: {}.", str(file))
                continue
        rates_differ = recording.fps and first.fps and abs(recording.fps / first.fps - 1) > 0.02
        clocks = {(each.ticks, each.geographic, each.unit) for each in (first, recording)}
        if rates_differ or len(clocks) > 1:
            raise InputError(
                f"{first.where} and {recording.where} hold one animal each, and differ in their "
                "clocks or units. Put the files of each trial in a folder of their own."
            )
        tracks.setdefault(animal, []).append(recording.tracks[0])
        records += [((owner[0], animal), trait, value) for owner, trait, value in recording.traits]
    if len(pieces) > 1:
        if not (is_certain or first.has_fixes) and _are_several_trials([f.stem for f, _ in pieces]):
            raise InputError(
                f"{where} hold one animal each, and their names do not say which were recorded "
                "together. Put the files of each trial in a folder of their own, or name them as "
                "in trial1_id1.csv."
            )
        log.note("Files that hold one animal each were joined into one trial: {}.", where)
    lengths = [recording.body_length for _, recording in pieces if recording.body_length]
    return replace(
        first,
        where=where,
        tracks=[_end_to_end(animal, tracks[animal]) for animal in sorted(tracks, key=natural)],
        fps=max(pieces, key=lambda piece: len(piece[1].tracks[0].ticks))[1].fps,
        body_length=float(np.median(lengths)) if lengths else None,
        traits=records,
    )


def _are_several_trials(stems: list[str]) -> bool:
    """Names such as t1_a, t1_b, t2_a, t2_b, or trial1, trial2."""
    words = [re.findall(r"[^\W\d_]+|\d+", stem) for stem in stems]
    varying = [set(place) for place in zip(*words, strict=False) if len(set(place)) > 1]
    crossed = len(varying) > 1 and any(len(values) < len(stems) for values in varying)
    trials = {
        found[0] for s in stems if (found := re.search(r"(?i)(trial|video|session)[_ -]?\d+", s))
    }
    return crossed or len(trials) > 1


def _end_to_end(animal: str, parts: list[Track]) -> Track:
    return Track(
        animal,
        np.concatenate([part.ticks for part in parts]),
        np.concatenate([part.xy for part in parts]),
        sum((Counter(part.left_out) for part in parts), Counter()),
    )


class Copies:
    """Recognises a recording that was read before, which would otherwise count as a new trial."""

    _FRAMES = np.unique(np.geomspace(1, 1e7, 150).astype(int)) - 1

    def __init__(self) -> None:
        self._seen: dict[int, list[tuple[str, int, np.ndarray]]] = {}

    def original(self, trial: Trial, where: str) -> str | None:
        """The earlier file that holds all of this trial, if there is one."""
        frames = len(trial.positions)
        sample = trial.positions[self._FRAMES[frames > self._FRAMES]]
        moves = np.abs(np.diff(sample, axis=0))
        tolerance = 1e-3 * np.nansum(moves) / max(np.isfinite(moves).sum(), 1)
        earlier = self._seen.setdefault(len(trial.animals), [])
        for other, other_frames, other_sample in earlier:
            if other == where or abs(sample[0, 0, 0] - other_sample[0, 0, 0]) > tolerance:
                continue
            differences = np.abs(sample[: len(other_sample)] - other_sample[: len(sample)])
            if (differences > tolerance).any() or np.isnan(differences).all():
                continue
            if frames > other_frames:
                raise InputError(f"{other} is the first part of {where}. Give only one of them.")
            return other
        earlier.append((where, frames, sample))
        return None
