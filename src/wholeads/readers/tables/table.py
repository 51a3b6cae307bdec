"""The one path for tables: named columns, read a block at a time."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from wholeads.errors import InputError
from wholeads.provenance import SourceFile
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
            if self.layout:
                arrays, lines = self._without_filler(wanted, arrays, lines, keep_blank)
            total += len(lines)
            limits.require_at_most(self.where, total, limits.ROWS, "rows or more")
            if len(lines):
                yield {
                    index: Cells(array, lines, self.names[index], self.where, separator)
                    for index, array in zip(wanted, arrays, strict=True)
                }
        if not total:
            raise EmptyFile(f"{self.where} has a header but no rows. Export it again.")

    def whole(self) -> Block:
        """All of a small table."""
        blocks = list(self.read(range(len(self.names))))
        lines = np.concatenate([block[0].lines for block in blocks])
        return {
            index: Cells(
                pa.concat_arrays([block[index].values for block in blocks]),
                lines, cells.column, cells.where, cells.separator,
            )
            for index, cells in blocks[0].items()
        }  # fmt: skip

    def source(self, format_name: str) -> SourceFile | None:
        return self.file.source(format_name) if self.file else None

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
            if role not in roles or (
                "+" in name and name not in self.names and "date" not in roles
            ):
                raise InputError(self.lacks(f"column {name!r}", "Correct --columns."))

    def _without_filler(
        self, wanted: list[int], arrays: list[pa.Array], lines: np.ndarray, keep_blank: bool
    ) -> Columns:
        drop = np.zeros(len(lines), bool)
        fillers = [] if keep_blank else [[""] * len(wanted)]
        if self.layout and self.layout.has_header and len(wanted) > 1:
            fillers.append([self.names[index] for index in wanted])
        for filler in fillers:
            same = np.ones(len(lines), bool)
            for array, cell in zip(arrays, filler, strict=True):
                same &= np.asarray(pc.equal(pc.utf8_trim(array, " \t\ufeff"), cell))
                if not same.any():
                    break
            drop |= same
        if not drop.any():
            return arrays, lines
        return [array.filter(~drop) for array in arrays], lines[~drop]


class FrameTable(Table):
    def __init__(self, frame: pd.DataFrame, where: str) -> None:
        named = [name for name in frame.index.names if name is not None and name not in frame]
        self._frame = frame.reset_index(named) if named else frame
        self.where = where
        self.names = tuple(clean(str(name)) for name in self._frame.columns)

    def _blocks(self, columns: list[int]) -> Iterator[Columns]:
        for start in range(0, len(self._frame), BLOCK_ROWS):
            part = self._frame.iloc[start : start + BLOCK_ROWS]
            arrays = [self._array(part.iloc[:, index]) for index in columns]
            yield arrays, np.arange(len(part)) + start + 1

    @staticmethod
    def _array(column: pd.Series) -> pa.Array:
        return plain(pa.array(column.astype("str") if column.dtype == object else column))


class ParquetTable(Table):
    def __init__(self, file: File) -> None:
        import pyarrow.parquet

        self.file, self.where = file, str(file)
        self._open, self._stream = pyarrow.parquet.ParquetFile, file.open
        with file.open() as stream:
            parquet = self._open(stream)
            self._stored = parquet.schema_arrow.names
            limits.require_at_most(self.where, parquet.metadata.num_rows, limits.ROWS, "rows")
        self.names = tuple(map(clean, self._stored))

    def _blocks(self, columns: list[int]) -> Iterator[Columns]:
        names, start = [self._stored[index] for index in columns], 1
        with self._stream() as stream:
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
