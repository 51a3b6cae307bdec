"""Which files make a trial, what it is called, and which are the same recording again."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from wholeads.errors import InputError
from wholeads.readers.files import File
from wholeads.readers.log import Log, some
from wholeads.readers.recording import Recording, Track
from wholeads.tracks.data import Trial

_COMPANION = re.compile(
    r"_posture_|^id_probabilities$|^areas$|_statistics$|_(meta|full|assemblies)$|_skeleton$|^CollectedData_"
)
_ONE_ANIMAL = re.compile(
    r"(.+)[_ -](?:id|fish|animal|ind|individual)[_ -]?(\d+|[A-Z])", re.IGNORECASE
)
# Endings of the same recording at different stages, best first.
_STAGES = ("validated", "without_gaps", "wo_gaps", "nogaps", "filtered", "", "with_gaps")
_STAGE = re.compile(rf"(?:trajectories|_)?_?({'|'.join(filter(None, _STAGES))})$")


def without_companions(files: Sequence[File], log: Log) -> list[File]:
    """Leave out what trackers write beside the tracks, and all but the last stage of those."""
    if len(files) == 1:
        return list(files)
    stages: dict[tuple[Path, str], dict[str, list[File]]] = {}
    for file in files:
        if _COMPANION.search(file.stem):
            log.note("Not read, as they hold no tracks: {}.", str(file))
            continue
        found = _STAGE.search(file.stem)
        recording = _STAGE.sub("", file.stem).removesuffix("trajectories")
        by_stage = stages.setdefault((file.path.parent, recording), {})
        by_stage.setdefault(found[1] if found else "", []).append(file)
    kept = []
    for by_stage in stages.values():
        best, *others = sorted(by_stage, key=_STAGES.index)
        # Binary files say more about the recording than their text exports.
        kept += sorted(by_stage[best], key=lambda file: file.suffix in (".csv", ".txt"))
        for file in (file for stage in others for file in by_stage[stage]):
            log.note("Not read, as a later stage of the same tracks lies beside it: {}.", str(file))
    return kept


def named_recordings(
    files: Sequence[File], read: Callable[[File], list[Recording]], log: Log
) -> Iterator[tuple[File, str, Recording]]:
    """Each recording with its first file and its name. Files of one animal each are joined."""
    for (folder, video), batch in groupby(files, key=_batch):
        singles: dict[str, list[tuple[File, Recording]]] = {}
        for file in batch:
            recordings = read(file)
            for recording in recordings:
                trial = (
                    recording.trial if recording.format != "ToxTrac" or len(recordings) > 1 else ""
                )
                if all(len(each.tracks) == 1 for each in recordings):
                    singles.setdefault(trial, []).append((file, recording))
                else:
                    yield file, trial or file.stem, recording
        for trial, pieces in singles.items():
            whole = video or (folder.resolve().name if len(pieces) > 1 else pieces[0][0].stem)
            yield pieces[0][0], trial or whole, _joined(pieces, bool(video or trial), log)


def _batch(file: File) -> tuple[Path, str]:
    found = _ONE_ANIMAL.fullmatch(file.stem)
    return file.path.parent, found[1] if found else ""


def _joined(pieces: list[tuple[File, Recording]], is_certain: bool, log: Log) -> Recording:
    first = pieces[0][1]
    where = some((recording.where for _, recording in pieces), 2)
    tracks: dict[str, list[Track]] = {}
    records = []
    for file, recording in pieces:
        found = _ONE_ANIMAL.fullmatch(file.stem)
        own = (
            (found[2] if found else file.stem) if recording.nameless else recording.tracks[0].animal
        )
        # TRex's .npz and CSV of one animal are the same rows.
        if not (recording.nameless and own in tracks):
            tracks.setdefault(own, []).append(recording.tracks[0])
            records += [((owner[0], own), trait, value) for owner, trait, value in recording.traits]
        alike = (recording.ticks, recording.geographic) == (first.ticks, first.geographic)
        if recording.fps and first.fps and abs(recording.fps / first.fps - 1) > 0.02:
            alike = False
        if not alike and not (
            recording.nameless
            and len(tracks[own]) == 1
            and tracks[own][0] is not recording.tracks[0]
        ):
            raise InputError(
                f"{first.where} and {recording.where} hold one animal each, on different kinds of "
                "clock. Put the files of each trial in a folder of their own."
            )
    if len(pieces) > 1:
        if not is_certain and not first.has_fixes:
            _require_one_trial(pieces, len(tracks), where)
        log.note("Files that hold one animal each were joined into one trial: {}.", where)
    lengths = [recording.body_length for _, recording in pieces if recording.body_length]
    return replace(
        first,
        where=where,
        tracks=[_end_to_end(animal, parts) for animal, parts in tracks.items()],
        body_length=float(np.median(lengths)) if lengths else None,
        traits=records,
    )


def _require_one_trial(pieces: list[tuple[File, Recording]], animals: int, where: str) -> None:
    """Names such as t1_a, t1_b, t2_a, t2_b stand for several trials."""
    words = [re.findall(r"[^\W\d_]+|\d+", file.stem) for file, _ in pieces]
    varying = [set(place) for place in zip(*words, strict=False) if len(set(place)) > 1]
    crossed = len(varying) > 1 and all(len(values) < len(pieces) for values in varying)
    solo = (
        all(re.search(r"(?i)trial|video|session|run", file.stem) for file, _ in pieces)
        and len(varying) == 1
        and all(
            re.search(r"(?i)(trial|video|session|run)[_ -]?\d+$", file.stem) for file, _ in pieces
        )
    )
    if crossed or solo or animals < len(pieces) and not pieces[0][1].nameless:
        raise InputError(
            f"{where} hold one animal each, and their names do not say which were recorded "
            "together. Put the files of each trial in a folder of their own, or name them as in "
            "trial1_id1.csv."
        )


def _end_to_end(animal: str, parts: list[Track]) -> Track:
    reasons = {reason for part in parts for reason in part.left_out}
    return Track(
        animal,
        np.concatenate([part.ticks for part in parts]),
        np.concatenate([part.xy for part in parts]),
        {reason: sum(part.left_out.get(reason, 0) for part in parts) for reason in sorted(reasons)},
    )


def folder_labels(files: Sequence[File]) -> dict[Path, str]:
    """For each folder, the parts of its path that not all folders share."""
    paths = {file.path.parent: file.path.parent.resolve().parts for file in files}
    shared = set.intersection(*map(set, paths.values())) if paths else set()
    return {
        folder: "/".join(p for p in parts if p not in shared) for folder, parts in paths.items()
    }


class Copies:
    """Recognises a recording that was read before, which would otherwise count as a second trial."""

    def __init__(self) -> None:
        self._seen: dict[tuple[int, ...], list[tuple[str, np.ndarray]]] = {}

    def original(self, trial: Trial, where: str) -> str | None:
        sample = trial.positions[:: len(trial.positions) // 50 + 1].copy()
        earlier = self._seen.setdefault(trial.positions.shape, [])
        movement = np.abs(np.diff(sample, axis=0))
        movement = movement[np.isfinite(movement)]
        tolerance = 1e-3 * movement.mean() if len(movement) else 0
        for other, other_sample in earlier:
            differences = np.abs(sample - other_sample)
            if (
                other != where
                and np.isfinite(differences).any()
                and not (differences > tolerance).any()
            ):
                return other
        earlier.append((where, sample))
        return None
