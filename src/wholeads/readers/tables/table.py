"""The one path for tables: named columns, read a block at a time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.readers.files import EmptyFile, File
from wholeads.readers.log import Log, some
from wholeads.readers.tables.layout import Layout
from wholeads.readers.tables.names import Roles, key
from wholeads.readers.tables.values import Cells, clean, pc

BLOCK_ROWS = 500_000

Block = dict[int, Cells]
Columns = tuple[list[pa.Array], np.ndarray]


class Table:
    """Named columns, read by their positions. `layout` is None unless the table is text."""

    where: str
    names: tuple[str, ...]
    file: File | None = None
    layout: Layout | None = None

    def _blocks(self, columns: list[int]) -> Iterator[Columns]:
        raise NotImplementedError

    def read(self, columns: Iterable[int], *, keep_blank: bool = False) -> Iterator[Block]:
        """Yield the columns block by block, without blank rows and repeats of the header."""
        wanted = sorted(set(columns))
        separator = self.layout.separator if self.layout else ""
        total = 0
        for arrays, lines in self._blocks(wanted):
            block = {
                index: Cells(array, lines, self.names[index], self.where, separator)
                for index, array in zip(wanted, arrays, strict=True)
            }
            keep = self._real_rows(block, keep_blank) if self.layout else np.ones(len(lines), bool)
            total += int(keep.sum())
            limits.require_at_most(self.where, total, limits.ROWS, "rows or more")
            if keep.any():
                yield block if keep.all() else {i: cells.rows(keep) for i, cells in block.items()}
        if not total:
            raise EmptyFile(f"{self.where} has a header but no rows. Export it again.")

    def whole(self) -> Block:
        """All of a small table."""
        blocks = list(self.read(range(len(self.names))))
        lines = np.concatenate([block[0].lines for block in blocks])
        return {
            i: replace(cells, values=pa.concat_arrays([b[i].values for b in blocks]), lines=lines)
            for i, cells in blocks[0].items()
        }

    def lacks(self, what: str, remedy: str) -> str:
        names = some((name[:40] for name in self.names if name), 30)
        return f"{self.where} has no {what}. Its columns are: {names}. {remedy}"

    def note_roles(self, roles: Roles, log: Log) -> None:
        """Say which columns were taken, unless each bears its role's name."""
        names = {role: self.names[index] for role, index in roles.items()}
        if any(key(name) != role for role, name in names.items()):
            taken = ", ".join(f"{role}={name}" for role, name in names.items())
            log.note(f"The columns of {{}} were read as {taken}.", self.where)

    def require_chosen(self, roles: Roles, chosen: Mapping[str, str]) -> None:
        """Refuse a name in --columns that the table does not have."""
        for role, name in chosen.items():
            joins = "+" in name and name not in self.names
            lacking = role not in roles or (joins and "date" not in roles)
            if lacking and f"{role}={name}" not in ("station=none", "station=file", "animal=file"):
                raise InputError(self.lacks(f"column {name!r}", "Correct --columns."))

    def _real_rows(self, block: Block, keep_blank: bool) -> np.ndarray:
        keep = np.ones(len(next(iter(block.values())).lines), bool)
        has_header = bool(self.layout and self.layout.has_header and len(block) > 1)
        trimmed: dict[int, pa.Array] = {}
        for header in [False] * (not keep_blank) + [True] * has_header:
            same = keep.copy()
            for index, cells in (each for each in block.items() if same.any()):
                if index not in trimmed:
                    trimmed[index] = pc.utf8_trim(cells.values, " \t\ufeff")
                same &= np.asarray(pc.equal(trimmed[index], cells.column * header))
            keep &= ~same
        return keep


class FrameTable(Table):
    def __init__(self, frame: pd.DataFrame, where: str) -> None:
        named = [name for name in frame.index.names if name is not None and name not in frame]
        self._frame, self.where = frame.reset_index(named) if named else frame, where
        self.names = tuple(clean(str(name)) for name in self._frame.columns)

    def _blocks(self, columns: list[int]) -> Iterator[Columns]:
        for start in range(0, len(self._frame), BLOCK_ROWS):
            part = self._frame.iloc[start : start + BLOCK_ROWS]
            series = (part.iloc[:, index] for index in columns)
            arrays = [plain(pa.array(s.astype("str") if s.dtype == object else s)) for s in series]
            yield arrays, np.arange(len(part)) + start + 1


class ParquetTable(Table):
    file: File

    def __init__(self, file: File) -> None:
        import pyarrow.parquet

        self.file, self.where, self._open = file, str(file), pyarrow.parquet.ParquetFile
        with file.open() as stream:
            parquet = self._open(stream)
            self.schema = parquet.schema_arrow
            rows = parquet.metadata.num_rows
        limits.require_at_most(self.where, rows, limits.ROWS, "rows")
        limits.require_packing(self.where, 8 * rows, file.on_disk.stat().st_size)
        self.names = tuple(map(clean, self.schema.names))

    def _blocks(self, columns: list[int]) -> Iterator[Columns]:
        names, start = [self.schema.names[index] for index in columns], 1
        with self.file.open() as stream:
            for batch in self._open(stream).iter_batches(BLOCK_ROWS, columns=names):
                yield [plain(batch[name]) for name in names], np.arange(len(batch)) + start
                start += len(batch)


def plain(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    typed = pa.types.is_primitive(array.type) and not pa.types.is_null(array.type)
    return array if typed else array.cast(pa.string())
