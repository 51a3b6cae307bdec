"""Arrays from NumPy and HDF5 files, sized up before they are loaded and never unpickled."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np

from wholeads.readers import limits
from wholeads.readers.tables.values import clean
from wholeads.readers.tracks.pickles import load_plain


def load_npy(stream: IO[bytes], where: str) -> Any:
    old = np.lib.format.read_magic(stream) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, _, kind = header(stream)
    if kind.hasobject:
        return load_plain(stream, where)
    limits.require_array(where, math.prod(shape) * kind.itemsize)
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


class Npz(Mapping[str, Any]):
    """The arrays of an .npz file, each loaded when it is asked for."""

    def __init__(self, stream: IO[bytes], where: str) -> None:
        self._archive, self._where = zipfile.ZipFile(stream), where
        self._members = {name.removesuffix(".npy"): name for name in self._archive.namelist()}

    def __getitem__(self, name: str) -> Any:
        with self._archive.open(self._members[name]) as member:
            return load_npy(member, self._where)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


def load_dataset(dataset: Any, where: str) -> np.ndarray:
    limits.require_array(where, dataset.nbytes)
    return dataset[()]


def texts(values: Any) -> list[str]:
    items = [] if values is None else np.ravel(values).tolist()
    return [clean(item.decode() if isinstance(item, bytes) else str(item)) for item in items]
