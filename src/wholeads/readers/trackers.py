"""Trackers' binary files: NumPy, HDF5 and MATLAB."""

import io
import json
from collections.abc import Mapping, Sequence
from typing import IO, Any

import numpy as np

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.readers.files import EmptyFile, File, NotData
from wholeads.readers.log import Log, some
from wholeads.readers.pickles import load_plain
from wholeads.readers.poses import LIKELIHOOD_CUT, pose_points
from wholeads.readers.recording import Recording, Track, dense_tracks, frame_rate, positive
from wholeads.readers.values import clean
from wholeads.tracks.data import Polygon

_ARENA_NAMES = ("border", "arena", "tank", "wall", "walls")


def read_binary(file: File, keypoint: str | None, log: Log) -> Recording:
    with file.open() as stream:
        start = stream.read(128)
        stream.seek(0)
        if not start:
            raise EmptyFile(f"{file} is empty. Export it again.")
        if file.suffix == ".npy":
            return _from_npy(_load_npy(stream, str(file)), str(file))
        if file.suffix == ".npz":
            return _from_npz(stream, str(file), keypoint)
        if file.suffix == ".mat" and b"MATLAB 7.3" not in start:
            return _from_mat(stream, str(file))
        return _from_hdf5(stream, str(file), keypoint, log)


def _load_npy(stream: IO[bytes], where: str) -> Any:
    old = np.lib.format.read_magic(stream) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, _, kind = header(stream)
    if kind.hasobject:
        return load_plain(stream, where)
    size = int(np.prod(shape, dtype=object)) * kind.itemsize
    limits.require_at_most(where, size, limits.ARRAY_BYTES, "bytes in an array")
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def _from_npy(content: Any, where: str) -> Recording:
    if isinstance(content, dict) and "trajectories" in content:
        return idtrackerai(where, dense_tracks(where, np.asarray(content["trajectories"])), content)
    if not isinstance(content, np.ndarray) or content.ndim != 3 or content.shape[2] != 2:
        held = (
            f"an array of shape {content.shape}" if isinstance(content, np.ndarray) else "no array"
        )
        raise NotData(f"{where} holds {held}. Expected positions of shape (frames, animals, 2).")
    return Recording(where, "NumPy array", dense_tracks(where, content), unit="", slots=True)


def idtrackerai(where: str, tracks: list[Track], facts: Mapping[str, Any]) -> Recording:
    """A recording with what idtracker.ai stores beside the positions."""
    labels = _texts(facts.get("identities_labels"))
    if len(set(labels)) == len(tracks):
        for track, label in zip(tracks, labels, strict=True):
            track.animal = label
    points = facts.get("setup_points") or {}
    outlines = [np.asarray(points[name], float) for name in points if name.lower() in _ARENA_NAMES]
    corners = outlines[0].reshape(-1, 2).tolist() if outlines else []
    pixels_in_unit = positive(facts.get("length_unit"))
    return Recording(
        where,
        "idtracker.ai",
        tracks,
        fps=positive(facts.get("frames_per_second")),
        unit="" if pixels_in_unit else "px",
        scale=pixels_in_unit and 1 / pixels_in_unit,
        body_length=positive(facts.get("body_length")),
        arena=Polygon(tuple(dict.fromkeys(map(tuple, corners)))) if len(corners) > 2 else None,
    )


def _from_npz(stream: IO[bytes], where: str, keypoint: str | None) -> Recording:
    archive = np.lib.npyio.NpzFile(stream)

    def field(name: str) -> Any:
        return _load_npy(archive.zip.open(f"{name}.npy"), where) if name in archive else None

    if "trajectories" in archive:
        return _from_npy({name: field(name) for name in archive}, where)
    if len(archive) == 1:
        return _from_npy(field(archive.files[0]), where)
    x_name = next((name for name in trex_points(keypoint, where) if name in archive), None)
    if "frame" not in archive or not any(name.startswith("X") for name in archive):
        raise NotData(f"{where} holds no positions. Its arrays are: {some(archive, 10)}.")
    y_name = "Y" + (x_name or "X")[1:]
    if x_name is None or y_name not in archive:
        raise InputError(
            f"{where} has no {y_name}. Add it to TRex's output fields, and export again."
        )
    frames, xy = field("frame").astype(float), np.column_stack([field(x_name), field(y_name)])
    if "missing" in archive:
        xy = np.where(field("missing")[:, None] == 1, np.nan, xy)
    stated, pixel = positive(field("frame_rate")), positive(field("cm_per_pixel"))
    timed = frame_rate(frames, field("time").astype(float)) if "time" in archive else None
    lengths = field("midline_length") if pixel and "midline_length" in archive else np.zeros(0)
    lengths = lengths[np.isfinite(lengths)]
    return Recording(
        where,
        "TRex",
        [Track("", frames, xy)],
        fps=stated or timed,
        fps_origin="the file" if stated else "the file's times",
        unit="cm" if pixel and pixel != 1 else "px" if pixel else "",
        pixel=pixel or 1.0,
        body_length=positive(np.median(lengths) * pixel) if len(lengths) else None,
        slots=True,
        nameless=True,
    )


def trex_points(keypoint: str | None, where: str) -> tuple[str, ...]:
    """TRex's names for x, best first. Its plain X is the head."""
    if keypoint is None:
        return ("X#wcentroid", "X#centroid", "X#pcentroid", "X")
    if keypoint.casefold() != "head":
        raise InputError(f"--keypoint is {keypoint!r}, and {where} has no such keypoint. Use head.")
    return ("X",)


def _from_mat(stream: IO[bytes], where: str) -> Recording:
    from scipy.io import loadmat, whosmat

    shapes = {name: shape for name, shape, _ in whosmat(stream)}
    largest = max((int(np.prod(shape, dtype=object)) for shape in shapes.values()), default=0)
    limits.require_at_most(where, 8 * largest, limits.ARRAY_BYTES, "bytes in an array")
    if "trajectories" in shapes:
        positions = loadmat(stream, variable_names=["trajectories"])["trajectories"]
        return Recording(where, "idTracker", dense_tracks(where, positions), slots=True)
    if "trx" in shapes:
        flies = loadmat(stream, variable_names=["trx"], simplify_cells=True)["trx"]
        return _ctrax_trx([flies] if isinstance(flies, dict) else list(flies), where)
    if {"x_pos", "y_pos", "identity", "ntargets"} <= shapes.keys():
        return _ctrax_raw(
            {n: np.ravel(v) for n, v in loadmat(stream).items() if n in shapes}, where
        )
    raise NotData(
        f"{where} is not from idTracker or Ctrax. Its variables are: {some(shapes)}. Save the "
        "positions as `trajectories`, of size frames x animals x 2, or as a table."
    )


def _ctrax_raw(fields: Mapping[str, np.ndarray], where: str) -> Recording:
    targets, identity = fields["ntargets"].astype(int), fields["identity"]
    if targets.sum() != len(identity):
        raise InputError(f"{where}: ntargets does not add up to the positions. Export it again.")
    numbers = np.arange(len(targets), dtype=float) + (positive(fields.get("startframe")) or 0)
    frames, xy = np.repeat(numbers, targets), np.column_stack([fields["x_pos"], fields["y_pos"]])
    stamps = fields.get("timestamps", np.zeros(0)).astype(float)
    return Recording(
        where,
        "Ctrax",
        ctrax_tracks(identity, frames, xy),
        fps=frame_rate(numbers, stamps) if len(stamps) == len(numbers) else None,
        fps_origin="the file's times",
        y_down=False,
        slots=True,
    )


def ctrax_tracks(identity: np.ndarray, frames: np.ndarray, xy: np.ndarray) -> list[Track]:
    order = np.argsort(identity, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(identity[order])) + 1)
    return [Track(str(int(identity[r[0]])), frames[r], xy[r]) for r in groups if len(r)]


def _ctrax_trx(flies: Sequence[Mapping[str, Any]], where: str) -> Recording:
    tracks = []
    for number, fly in enumerate(flies, 1):
        xy = np.column_stack([np.ravel(fly["x"]), np.ravel(fly["y"])])
        tracks.append(Track(str(number), np.arange(len(xy)) + float(fly["firstframe"]) - 1, xy))
    pixels_in_mm = positive(flies[0].get("pxpermm"))
    return Recording(
        where,
        "Ctrax trx",
        tracks,
        fps=positive(flies[0].get("fps")),
        y_down=False,
        unit="mm" if pixels_in_mm else "px",
        scale=pixels_in_mm and 1 / pixels_in_mm,
        slots=True,
    )


def _from_hdf5(stream: IO[bytes], where: str, keypoint: str | None, log: Log) -> Recording:
    import h5py

    with h5py.File(stream) as store:
        if "trajectories" in store:
            positions = _dataset(store["trajectories"], where)
            if "MATLAB_class" in store["trajectories"].attrs:
                return Recording(where, "idTracker", dense_tracks(where, positions.T), slots=True)
            points = {n: _dataset(p, where) for n, p in store.get("setup_points", {}).items()}
            facts = {**store.attrs, "setup_points": points}
            return idtrackerai(where, dense_tracks(where, positions), facts)
        if "node_names" in store and "tracks" in store:
            return _sleap(store, where, keypoint, log)
        for group in store.values():
            if "pandas_type" in group.attrs:
                return deeplabcut(*_pandas_store(group, where), where, keypoint, log)
        raise NotData(
            f"{where} is not from idtracker.ai, SLEAP or DeepLabCut. It holds: {some(store)}. "
            "Export the tracks as a table, or in MATLAB save them with -v7."
        )


def _dataset(dataset: Any, where: str) -> np.ndarray:
    limits.require_at_most(where, dataset.nbytes, limits.ARRAY_BYTES, "bytes in an array")
    return dataset[()]


def _texts(values: Any) -> list[str]:
    items = [] if values is None else np.ravel(values).tolist()
    return [clean(item.decode() if isinstance(item, bytes) else str(item)) for item in items]


def _sleap(store: Any, where: str, keypoint: str | None, log: Log) -> Recording:
    stated = _texts(store["tracks"].attrs.get("dims"))
    dims = (json.loads(stated[0]) if len(stated) == 1 else stated) or [
        "track",
        "xy",
        "node",
        "frame",
    ]
    axes = [dims.index(name) for name in ("track", "frame", "node", "xy")]
    poses = _dataset(store["tracks"], where).transpose(axes)
    points = pose_points(list(poses), _texts(store["node_names"][()]), keypoint, where, log)
    names = _texts(store["track_names"][()]) if "track_names" in store else None
    return Recording(where, "SLEAP", dense_tracks(where, np.stack(points, axis=1), names))


def _pandas_store(group: Any, where: str) -> tuple[list[tuple[str, ...]], np.ndarray, np.ndarray]:
    """The column names, index and values of a data frame. pandas' own reader would unpickle."""
    names: list[tuple[str, ...]] = []
    if "table" in group:
        table = _dataset(group["table"], where)
        blocks = [name for name in table.dtype.names or () if name.startswith("values_block")]
        for block in blocks:
            pickled = bytes(group["table"].attrs[f"{block}_kind"])
            names += [tuple(_texts(name)) for name in load_plain(io.BytesIO(pickled), where)]
        return names, table["index"], np.column_stack([table[block] for block in blocks])
    values = []
    for block in (f"block{number}" for number in range(int(group.attrs["nblocks"]))):
        levels = [
            np.array(_texts(group[f"{block}_items_level{i}"][()]))[
                group[f"{block}_items_label{i}"][()]
            ].tolist()
            for i in range(int(group.attrs.get(f"{block}_items_nlevels", 0)))
        ]
        names += zip(*levels, strict=True)
        values.append(_dataset(group[f"{block}_values"], where))
    if "axis1" not in group:
        raise NotData(f"{where} holds labelled images and not a video's tracks.")
    return names, group["axis1"][()], np.column_stack(values)


def deeplabcut(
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
            if (animal, part, "y") in column:
                pose[:, index] = values[:, [column[animal, part, axis] for axis in "xy"]]
            if (animal, part, "likelihood") in column:
                pose[values[:, column[animal, part, "likelihood"]] < LIKELIHOOD_CUT, index] = np.nan
        pose[(pose == 0).all(axis=2)] = np.nan
    log.note(f"Keypoints with a likelihood below {LIKELIHOOD_CUT} were not used.")
    points = np.stack(pose_points(poses, keypoints, keypoint, where, log), axis=1)
    tracks = dense_tracks(where, points, animals, frames.astype(float))
    return Recording(where, "DeepLabCut", tracks, nameless=animals == [""])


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
    points = pose_points(list(poses), _texts(position["keypoint"]), keypoint, where, log)
    fps, ticks = positive(data.attrs.get("fps")), position["time"].to_numpy().astype(float)
    in_seconds = (
        data.attrs.get("time_unit", "seconds" if fps or (ticks % 1).any() else "") == "seconds"
    )
    if in_seconds and fps:
        ticks = np.rint(ticks * fps)
    tracks = dense_tracks(where, np.stack(points, axis=1), _texts(position["individual"]), ticks)
    unit = position.attrs.get("space_unit") or ""
    return Recording(
        where,
        "movement",
        tracks,
        "seconds" if in_seconds and not fps else "frames",
        fps=fps,
        unit=unit,
    )
