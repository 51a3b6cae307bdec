"""Telling which tracker wrote a file or a table, and handing it to its reader."""

import math
from typing import IO

import numpy as np

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.readers.files import EmptyFile, File, NotData
from wholeads.readers.log import Log, some
from wholeads.readers.tables.names import Roles, key
from wholeads.readers.tables.table import Table
from wholeads.readers.tables.text import TextTable
from wholeads.readers.tracks import ctrax, idtracker, pose_files, trex
from wholeads.readers.tracks.arrays import Npz, load_npy
from wholeads.readers.tracks.formats import (
    IDTRACKERAI,
    PLAIN,
    Format,
    Points,
    are_animals,
    point_columns,
    recognise,
)
from wholeads.readers.tracks.headerless import read_headerless
from wholeads.readers.tracks.recording import Recording
from wholeads.readers.tracks.tabular import TableOptions, read_rows


def read_table(table: Table, options: TableOptions) -> list[Recording]:
    """The table's recordings, one for each trial in it."""
    chosen = options.chosen
    if isinstance(table, TextTable):
        if "coords" in map(key, table.names[:2]) and table.layout.above:
            return [pose_files.from_deeplabcut_csv(table, options.keypoint, options.times.log)]
        if not table.layout.has_header and not chosen:
            return read_headerless(table, options)
    form, roles = recognise(table.names, chosen)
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
        table.note_roles({r: i for r, i in roles.items() if r not in copied}, options.times.log)
    recordings = read_rows(table, form, roles, points, options)
    if form is IDTRACKERAI and table.file:
        return [idtracker.with_attributes(recordings[0], table.file)]
    return recordings


def _points(table: Table, form: Format, roles: Roles, options: TableOptions) -> Points:
    """The pairs of columns that hold positions."""
    points, is_long = point_columns(table.names), "animal" in roles
    is_wide = not is_long and len(points) > 1 and are_animals(points)
    if (
        "x" in roles
        and "y" in roles
        and not (is_wide and form is PLAIN and "x" not in options.chosen)
    ):
        return {"": (roles["x"], roles["y"])}
    if is_wide or (points and is_long and (form.name == "SLEAP" or options.keypoint)):
        return points
    if len(points) == 1 and "x" not in roles and "y" not in roles:
        return {"": next(iter(points.values()))}
    missing = [axis for axis in "xy" if axis not in roles] or ["x", "y"]
    absent = (
        repr(options.chosen[axis]) if axis in options.chosen else axis.upper() for axis in missing
    )
    example = ",".join(f"{axis}=NAME" for axis in missing)
    message = table.lacks(
        f"{' or '.join(absent)} column",
        f"Export both coordinates, or say which is which with --columns {example}.",
    )
    # A table with part of a position is meant as tracks, and must not be passed over.
    meant = points or len(missing) == 1 or "x" in recognise(table.names, {})[1]
    raise InputError(message) if meant else NotData(message)


def read_binary(file: File, keypoint: str | None, log: Log) -> Recording:
    where = str(file)
    with file.open() as stream:
        start = stream.read(128)
        stream.seek(0)
        if not start:
            raise EmptyFile(f"{file} is empty. Export it again.")
        if file.suffix == ".npy":
            return idtracker.from_npy(load_npy(stream, where), where)
        if file.suffix == ".npz":
            fields = Npz(stream, where)
            if "trajectories" in fields or len(fields) == 1:
                content = dict(fields) if "trajectories" in fields else next(iter(fields.values()))
                return idtracker.from_npy(content, where)
            return trex.from_npz(fields, where, keypoint)
        if file.suffix == ".mat" and b"MATLAB 7.3" not in start:
            return _from_mat(stream, where)
        return _from_hdf5(stream, where, keypoint, log)


def _from_mat(stream: IO[bytes], where: str) -> Recording:
    from scipy.io import loadmat, whosmat

    sizes = {name: math.prod(shape) for name, shape, _ in whosmat(stream)}
    limits.require_array(where, 8 * max(sizes.values(), default=0))
    if "trajectories" in sizes:
        return idtracker.from_mat(
            loadmat(stream, variable_names=["trajectories"])["trajectories"], where
        )
    if "trx" in sizes:
        flies = loadmat(stream, variable_names=["trx"], simplify_cells=True)["trx"]
        return ctrax.from_trx([flies] if isinstance(flies, dict) else list(flies), where)
    if {"x_pos", "y_pos", "identity", "ntargets"} <= sizes.keys():
        fields = loadmat(stream)
        return ctrax.from_raw({name: np.ravel(fields[name]) for name in sizes}, where)
    raise NotData(
        f"{where} is not from idTracker or Ctrax. Its variables are: {some(sizes)}. Save the "
        "positions as `trajectories`, of size frames x animals x 2, or as a table."
    )


def _from_hdf5(stream: IO[bytes], where: str, keypoint: str | None, log: Log) -> Recording:
    import h5py

    with h5py.File(stream) as store:
        if "trajectories" in store:
            return idtracker.from_hdf5(store, where)
        if "node_names" in store and "tracks" in store:
            return pose_files.from_sleap(store, where, keypoint, log)
        for group in store.values():
            if "pandas_type" in group.attrs:
                return pose_files.from_deeplabcut_hdf5(group, where, keypoint, log)
        raise NotData(
            f"{where} is not from idtracker.ai, SLEAP or DeepLabCut. It holds: {some(store)}. "
            "Export the tracks as a table, or in MATLAB save them with -v7."
        )
