"""Poses from SLEAP, DeepLabCut and movement."""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from wholeads.errors import InputError
from wholeads.readers.files import NotData
from wholeads.readers.log import Log, some
from wholeads.readers.tables.layout import is_number
from wholeads.readers.tables.names import key
from wholeads.readers.tables.text import TextTable
from wholeads.readers.tables.values import clean
from wholeads.readers.tracks.arrays import load_dataset, texts
from wholeads.readers.tracks.pickles import load_plain
from wholeads.readers.tracks.poses import pose_points
from wholeads.readers.tracks.recording import (
    Recording,
    Ticks,
    dense_tracks,
    positive,
)

# DeepLabCut's own default for drawing a keypoint.
LIKELIHOOD_CUT = 0.6
_SLEAP_AXES = ("track", "xy", "node", "frame")
_COORDINATES = ("x", "y", "likelihood")


def from_sleap(store: Any, where: str, keypoint: str | None, log: Log) -> Recording:
    stated = texts(store["tracks"].attrs.get("dims"))
    dims = json.loads(stated[0]) if len(stated) == 1 else stated or _SLEAP_AXES
    axes = [dims.index(name) for name in ("track", "frame", "node", "xy")]
    poses = load_dataset(store["tracks"], where).transpose(axes)
    points = pose_points(list(poses), texts(store["node_names"][()]), keypoint, where, log)
    names = texts(store["track_names"][()]) if "track_names" in store else None
    return Recording(
        where, "SLEAP", dense_tracks(where, np.stack(points, axis=1), names), has_keypoints=True
    )


def from_deeplabcut_csv(table: TextTable, keypoint: str | None, log: Log) -> Recording:
    first = list(map(key, table.names)).index("coords")
    above = {key(row[first]): list(map(clean, row)) for row in table.layout.above if row[first:]}
    levels = [above[name] for name in ("individuals", "bodyparts") if name in above]
    if "bodyparts" not in above or not all(is_number(row[first]) for row in table.layout.sample):
        raise NotData(f"{table.where} is not a table of DeepLabCut's tracks.")
    headers = dict(enumerate(zip(*levels, map(key, table.names), strict=False)))
    names = {i: ("", *name) for i, name in headers.items() if name[-1] in _COORDINATES}
    values = table.numbers([first, *names])
    values = values[np.isfinite(values[:, 0])]
    return _deeplabcut([*names.values()], values[:, 0], values[:, 1:], table.where, keypoint, log)


def from_deeplabcut_hdf5(group: Any, where: str, keypoint: str | None, log: Log) -> Recording:
    return _deeplabcut(*_pandas_store(group, where), where, keypoint, log)


def _pandas_store(group: Any, where: str) -> tuple[list[tuple[str, ...]], np.ndarray, np.ndarray]:
    """The column names, index and values of a data frame. pandas' own reader would unpickle."""
    names: list[tuple[str, ...]] = []
    if "table" in group:
        table = load_dataset(group["table"], where)
        blocks = [name for name in table.dtype.names or () if name.startswith("values_block")]
        for block in blocks:
            pickled = bytes(group["table"].attrs[f"{block}_kind"])
            names += [tuple(texts(name)) for name in load_plain(io.BytesIO(pickled), where)]
        return names, table["index"], np.column_stack([table[block] for block in blocks])
    values = []
    for block in (f"block{number}" for number in range(int(group.attrs["nblocks"]))):
        count = int(group.attrs.get(f"{block}_items_nlevels", 0))
        levels = []
        for level in range(count):
            words = texts(group[f"{block}_items_level{level}"][()])
            levels.append([words[code] for code in group[f"{block}_items_label{level}"][()]])
        names += zip(*levels, strict=True)
        values.append(load_dataset(group[f"{block}_values"], where))
    if "axis1" not in group:
        raise NotData(f"{where} holds labelled images and not a video's tracks.")
    return names, group["axis1"][()], np.column_stack(values)


def _deeplabcut(
    names: Sequence[tuple[str, ...]],
    frames: np.ndarray,
    values: np.ndarray,
    where: str,
    keypoint: str | None,
    log: Log,
) -> Recording:
    """`names` are (scorer, individual, keypoint, coordinate), with no individual for one animal."""
    column = {
        (name[1] if len(name) == 4 else "", name[-2], name[-1].lower()): index
        for index, name in enumerate(names)
        if len(name) in (3, 4)
    }
    if frames.dtype.kind not in "fiu" or not any(axis == "y" for *_, axis in column):
        raise NotData(f"{where} is not a table of DeepLabCut's tracks.")
    animals = list(dict.fromkeys(animal for animal, *_ in column))
    if "single" in animals and len(animals) > 1:
        animals.remove("single")
        log.note("DeepLabCut's `single`, which holds landmarks, was left out of {}.", where)
    keypoints = list(dict.fromkeys(part for animal, part, _ in column if animal in animals))
    poses = [np.full((len(frames), len(keypoints), 2), np.nan) for _ in animals]
    for animal, pose in zip(animals, poses, strict=True):
        for index, part in enumerate(keypoints):
            if ((animal, part, "x") in column) != ((animal, part, "y") in column):
                raise InputError(f"{where} has only one coordinate of {part}. Export it again.")
            if (animal, part, "x") in column:
                pose[:, index] = values[:, [column[animal, part, axis] for axis in "xy"]]
            if (animal, part, "likelihood") in column:
                pose[values[:, column[animal, part, "likelihood"]] < LIKELIHOOD_CUT, index] = np.nan
        pose[(pose == 0).all(axis=2)] = np.nan
    log.note(f"Keypoints with a likelihood below {LIKELIHOOD_CUT} were not used.")
    points = np.stack(pose_points(poses, keypoints, keypoint, where, log), axis=1)
    tracks = dense_tracks(where, points, animals, frames.astype(float))
    return Recording(where, "DeepLabCut", tracks, nameless=animals == [""], has_keypoints=True)


def from_xarray(data: Any, keypoint: str | None, log: Log) -> Recording:
    """A dataset from movement, or its `position` array."""
    where = "The dataset"
    position = data["position"] if "position" in getattr(data, "data_vars", ()) else data
    plurals = {name: name[:-1] for name in ("individuals", "keypoints") if name in position.dims}
    position = position.rename(plurals)
    if (
        hasattr(position, "data_vars")
        or not {"time", "individual", "space"} <= {*position.dims}
        or position.sizes["space"] < 2
    ):
        raise InputError(
            f"{where} has the dimensions {some(position.dims)}. Expected `position` with time, "
            "space and individual, as movement makes it."
        )
    if "keypoint" not in position.dims:
        position = position.expand_dims(keypoint=["centre"])
    position = position.sel(space=["x", "y"]) if "space" in position.coords else position
    poses = position.transpose("individual", "time", "keypoint", "space").to_numpy()[..., :2]
    points = pose_points(list(poses), texts(position["keypoint"]), keypoint, where, log)
    fps, ticks = positive(data.attrs.get("fps")), position["time"].to_numpy().astype(float)
    in_seconds = (
        data.attrs.get("time_unit", "seconds" if fps or (ticks % 1).any() else "") == "seconds"
    )
    kind: Ticks = "seconds" if in_seconds and not fps else "frames"
    if in_seconds and fps:
        ticks = np.rint(ticks * fps)
    tracks = dense_tracks(where, np.stack(points, axis=1), texts(position["individual"]), ticks)
    unit = position.attrs.get("space_unit") or ""
    return Recording(
        where,
        "movement",
        tracks,
        kind,
        fps=fps,
        unit=unit,
        has_keypoints=True,
    )
