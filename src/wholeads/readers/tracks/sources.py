"""Telling which tracker wrote a file or a table, and handing it to its reader."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import IO, Any

import numpy as np

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.readers.files import EmptyFile, File, NotData
from wholeads.readers.log import some
from wholeads.readers.tables.names import Roles, key
from wholeads.readers.tables.rivals import require_one_animal_column
from wholeads.readers.tables.table import Table
from wholeads.readers.tables.text import TextTable
from wholeads.readers.tables.values import clean
from wholeads.readers.tracks import ctrax, formats, idtracker, pose_files, trex
from wholeads.readers.tracks.arrays import load_matlab, load_npy, load_npz
from wholeads.readers.tracks.formats import PLAIN, Points, Tracker, recognise
from wholeads.readers.tracks.headerless import read_headerless
from wholeads.readers.tracks.recording import Options, Recording, dense_tracks
from wholeads.readers.tracks.tabular import read_rows

_CTRAX = ("x_pos", "y_pos", "identity", "ntargets")
_MATLAB = ("trajectories", "trx", "timestamps", "startframe", *_CTRAX)


def read_table(table: Table, options: Options) -> list[Recording]:
    """The table's recordings, one for each trial in it."""
    chosen, log, stem = options.chosen, options.log, table.file.stem if table.file else ""
    if isinstance(table, TextTable):
        if "coords" in map(key, table.names[:2]) and table.layout.above:
            return [pose_files.from_deeplabcut_csv(table, options)]
        if not table.layout.has_header and "x" not in chosen and "lon" not in chosen:
            return _named_arenas(read_headerless(table, options), stem)
    form, roles = recognise(table.names, chosen)
    keys = set(map(key, table.names))
    if {"arena", "track"} <= keys and ("avgposx" in keys or stem.startswith("Transitions")):
        raise NotData(f"{table.where} is ToxTrac's list of events. Give its Tracking file.")
    if form.name == "TRex" and trex.wants_head(options.keypoint, table.where):
        chosen = {"x": "X", "y": "Y", **chosen}
        roles = recognise(table.names, chosen)[1]
    points = _points(table, form, roles, options)
    table.require_chosen(roles, chosen)
    if "animal" in roles and "frame" not in roles and "time" not in roles:
        remedy = "Say which it is with --columns frame=NAME or time=NAME."
        raise InputError(table.lacks("frame or time column", remedy))
    if form is PLAIN:
        copied = ("x", "y") if "lon" in roles else ()
        table.note_roles({role: i for role, i in roles.items() if role not in copied}, log)
        require_one_animal_column(table, roles, chosen)
    heights = keys & {"z", "posz", "zpos", "positionz", "zposition", "zcoord", "altitude", "depth"}
    if heights or any({*"xz"} <= {*axes} for axes in formats.axis_columns(table.names).values()):
        log.alert(pose_files.Z_IGNORED, table.where)
    recordings = read_rows(table, form, roles, points, options)
    if form.name == "EthoVision" and table.layout:
        told = {key(row[0]): clean(row[1]) for row in table.layout.above if row[1:]}
        if told.get("subjectname") and told.get("trialname"):
            recordings[0].trial = f"{told['trialname']} {told.get('arenaname', '')}".strip()
            recordings[0].nameless, recordings[0].tracks[0].animal = False, told["subjectname"]
    return [idtracker.with_attributes(each, table) for each in _named_arenas(recordings, stem)]


def _named_arenas(recordings: list[Recording], stem: str) -> list[Recording]:
    """Each of AnimalTA's and ToxTrac's arenas is a trial. An only arena takes its file's name."""
    if (first := recordings[0]).format == "AnimalTA" and not first.trial:
        arenas: dict[str, Recording] = {}
        for track in first.tracks:
            arena, _, track.animal = track.animal.partition("_")
            arenas.setdefault(arena, replace(first, trial=arena, tracks=[])).tracks.append(track)
        recordings = list(arenas.values())
    for each in recordings if first.format in ("AnimalTA", "ToxTrac") else []:
        own = f"{stem}/{each.trial}" if first.format == "AnimalTA" else each.trial
        each.trial = own if len(recordings) > 1 else ""
    return recordings


def _points(table: Table, form: Tracker, roles: Roles, options: Options) -> Points:
    """The pairs of columns that hold positions."""
    points, is_long = formats.point_columns(table.names), "animal" in roles
    is_wide = not is_long and len(points) > 1 and not formats.are_measures(points)
    # Anipose counts the cameras that saw each point.
    anipose = [point for point in points if f"{point}_ncams" in table.names]
    pose = anipose or formats.body_points(points)
    may_be_wide = is_wide and not pose and form is PLAIN and "x" not in options.chosen
    if "x" in roles and "y" in roles and not may_be_wide:
        return {"": (roles["x"], roles["y"])}
    if is_wide and pose:
        raise formats.points_of_one_animal(table.where, pose)
    for axes in formats.axis_columns(table.names).values() if points and not is_long else []:
        if len(axes) == 1 and "z" not in axes:
            lone, other = table.names[min(axes.values())], "y" if "x" in axes else "x"
            raise InputError(table.lacks(f"{other} column for {lone!r}", "Add it, or delete both."))
    if is_wide or (points and is_long and (form.name == "SLEAP" or options.keypoint)):
        return points
    if len(points) == 1 and "x" not in roles and "y" not in roles:
        return {"": next(iter(points.values()))}
    missing = [axis for axis in "xy" if axis not in roles] or ["x", "y"]
    absent = (repr(options.chosen[a]) if a in options.chosen else a.upper() for a in missing)
    example = ",".join(f"{axis}=NAME" for axis in missing)
    remedy = f"Export both coordinates, or say which is which with --columns {example}."
    # A table with part of a position is meant as tracks, and must not be passed over.
    meant = points or len(missing) == 1 or "x" in recognise(table.names, {})[1]
    raise (InputError if meant else NotData)(table.lacks(f"{' or '.join(absent)} column", remedy))


def read_binary(file: File, options: Options) -> Recording:
    where, stored = str(file), file.on_disk.stat().st_size
    with file.open() as stream:
        start = stream.read(128)
        stream.seek(0)
        if not start:
            raise EmptyFile(f"{file} is empty. Export it again.")
        if file.suffix == ".npy":
            return idtracker.from_npy(load_npy(stream, where, stored), where)
        if file.suffix == ".npz":
            fields = load_npz(stream, where, stored)
            if "trajectories" in fields or len(fields) == 1:
                content = fields if "trajectories" in fields else next(iter(fields.values()))
                return idtracker.from_npy(content, where)
            return trex.from_npz(fields, where, options.keypoint)
        if file.suffix == ".mat" and b"MATLAB 7.3" not in start:
            from scipy.io import loadmat, whosmat

            largest = max((math.prod(shape) for _, shape, _ in whosmat(stream)), default=0)
            limits.require_array(where, largest, stored)
            return _from_matlab(loadmat(stream, variable_names=_MATLAB, simplify_cells=True), where)
        return _from_hdf5(stream, file, options)


def _from_matlab(fields: Mapping[str, Any], where: str) -> Recording:
    if "trajectories" in fields:
        tracks = dense_tracks(where, fields["trajectories"])
        return Recording(where, "idTracker", tracks, slots=True)
    if "trx" in fields:
        return ctrax.from_trx(fields, where)
    if {*_CTRAX} <= fields.keys():
        return ctrax.from_raw({name: np.ravel(field) for name, field in fields.items()}, where)
    raise NotData(
        f"{where} is not from idTracker or Ctrax. Save the positions as `trajectories`, of size "
        "frames x animals x 2, or as a table."
    )


def _from_hdf5(stream: IO[bytes], file: File, options: Options) -> Recording:
    import h5py

    where = str(file)
    with h5py.File(stream) as store:
        if file.suffix == ".mat":
            fields = {name: load_matlab(store[name], where) for name in _MATLAB if name in store}
            return _from_matlab(fields, where)
        if "trajectories" in store:
            return idtracker.from_hdf5(store, where)
        if "node_names" in store and "tracks" in store:
            return pose_files.from_sleap(store, where, options)
        for group in (group for group in store.values() if "pandas_type" in group.attrs):
            table = pose_files.pandas_store(group, where)
            return pose_files.from_deeplabcut(*table, where, options)
        raise NotData(
            f"{where} is not from idtracker.ai, SLEAP or DeepLabCut. It holds: {some(store)}. "
            "Export the tracks as a table."
        )
