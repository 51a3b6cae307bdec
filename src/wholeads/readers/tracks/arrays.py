"""Arrays from NumPy and HDF5 files, sized up before they are loaded and never unpickled."""

import math
import zipfile
from typing import IO, Any

import numpy as np

from wholeads.readers import limits
from wholeads.readers.tables.values import clean
from wholeads.readers.tracks.pickles import load_plain

_TRX = ("x", "y", "firstframe", "fps", "pxpermm", "timestamps")


def load_npy(stream: IO[bytes], where: str, stored: int) -> Any:
    """`stored` is the size of the file on disk."""
    old = np.lib.format.read_magic(stream) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, _, kind = header(stream)
    if kind.hasobject:
        return load_plain(stream, where)
    limits.require_array(where, math.prod(shape) * math.ceil(kind.itemsize / 8), stored)
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def load_npz(stream: IO[bytes], where: str, stored: int) -> dict[str, Any]:
    archive = zipfile.ZipFile(stream)
    limits.require_array(where, sum(each.file_size for each in archive.infolist()) // 8, stored)
    members = {name.removesuffix(".npy"): name for name in archive.namelist()}
    return {key: load_npy(archive.open(name), where, stored) for key, name in members.items()}


def load_dataset(dataset: Any, where: str) -> np.ndarray:
    values = max(dataset.size, dataset.nbytes // 8)
    limits.require_array(where, values, dataset.id.get_storage_size())
    return dataset[()]


def load_matlab(node: Any, where: str) -> Any:
    """A variable of a v7.3 file as SciPy gives older ones. Struct arrays are held by reference."""
    if hasattr(node, "dtype"):
        return load_dataset(node, where).T
    fields = {name: load_dataset(node[name], where).ravel() for name in _TRX if name in node}
    if fields["x"].dtype != object:
        return fields
    flies = range(len(fields["x"]))
    return [{n: load_dataset(node.file[fields[n][i]], where) for n in fields} for i in flies]


def texts(values: Any) -> list[str]:
    items = [] if values is None else np.ravel(values).tolist()
    return [clean(item.decode() if isinstance(item, bytes) else str(item)) for item in items]
