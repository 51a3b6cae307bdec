"""The one path for tables: delimited text, sheets, Parquet and data frames, a block at a time."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import IO

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from wholeads.errors import InputError
from wholeads.provenance import SourceFile
from wholeads.readers import limits
from wholeads.readers.files import EmptyFile, File, NotData
from wholeads.readers.layout import Layout, find_layout, is_remark
from wholeads.readers.log import some
from wholeads.readers.names import Roles
from wholeads.readers.values import Cells, clean, pc

BLOCK_CHARACTERS = 8_000_000
BLOCK_ROWS = 500_000
HEAD_LINES = 200
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average)\s*:?", re.IGNORECASE)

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
        return _plain(pa.array(column.astype("str") if column.dtype == object else column))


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
                yield [_plain(batch[name]) for name in names], np.arange(len(batch)) + start
                start += len(batch)


def _plain(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    typed = pa.types.is_primitive(array.type) and not pa.types.is_null(array.type)
    return array if typed else array.cast(pa.string())


class TextTable(Table):
    file: File
    layout: Layout

    def __init__(self, file: File, known: Collection[str]) -> None:
        self.file, self.where = file, str(file)
        with self._text() as text:
            head = text.read(200_000)
            head += self._line(text)
            lines = head.split("\n")[:HEAD_LINES]
            lines += [self._line(text) for _ in range(10 - len(lines))]
            if "\0" in head[:1000].replace("\0", "", 20):
                raise NotData(f"{file} is not a text table. Save it as CSV.")
            layout = find_layout(
                [line.rstrip("\n") for line in lines if line or line in head], known
            )
        if layout is None:
            raise EmptyFile(f"{file} is empty. Export it again.")
        limits.require_at_most(self.where, len(layout.names), limits.COLUMNS, "columns")
        self.layout, self.names = layout, layout.names

    @cached_property
    def _encoding(self) -> str:
        with self.file.open() as stream:
            blocks = iter(lambda: stream.read(1 << 20), b"")
            # The first megabyte that is not ASCII, up to the end of a character.
            sample = next((block for block in blocks if not block.isascii()), b"")
            sample = re.sub(rb"^[\x80-\xbf]{1,3}", b"", sample + stream.read(4096))
        match = charset_normalizer.from_bytes(
            sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10
        ).best()
        if match is None:
            raise NotData(f"{self.file} is not text in a known encoding. Save it as CSV UTF-8.")
        return "utf_8_sig" if match.encoding == "utf_8" else match.encoding

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with self.file.open() as stream:
            yield io.TextIOWrapper(stream, self._encoding)

    def _line(self, text: IO[str]) -> str:
        line = text.readline(limits.LINE_CHARACTERS + 1)
        limits.require_at_most(
            self.where, len(line), limits.LINE_CHARACTERS, "characters in a line"
        )
        return line

    def _blocks(self, columns: list[int]) -> Iterator[Columns]:
        with self._text() as text:
            first = 1 + sum(1 for _ in islice(text, self.layout.skip))
            block = self._next_block(text)
            while block:
                following = self._next_block(text)
                if not following:
                    block = self._checked_end(block, first)
                count = block.count("\n")
                yield self._regular(block, columns, first, count) or self._ragged(
                    block, columns, first
                )
                block, first = following, first + count

    def _next_block(self, text: IO[str]) -> str:
        block = text.read(BLOCK_CHARACTERS) + self._line(text)
        inside_quotes = '"' in block and block.count('"') % 2
        for _ in range(100 if inside_quotes else 0):
            block += (line := self._line(text))
            if line.count('"') % 2:
                break
        return block

    def _rows(self, text: str) -> "csv._reader":  # type: ignore[name-defined]
        return csv.reader(io.StringIO(text), delimiter=self.layout.separator, skipinitialspace=True)

    def _checked_end(self, block: str, first: int) -> str:
        """Drop a row of totals, and refuse a last line that breaks off."""
        body, newline, last = block.rstrip("\n").rpartition("\n")
        cells = next(self._rows(last), [])
        if _SUMMARY.fullmatch(next((cell.strip() for cell in cells if cell.strip()), "")):
            return body + newline
        before = [len(row) for row in self._rows(body[-20_000:].partition("\n")[2]) if row]
        shortest = min([*before, self.layout.width])
        if not block.endswith("\n") and not is_remark(cells) and len(cells) < shortest:
            raise InputError(
                f"{self.where}, line {first + block.count(chr(10))}: the file breaks off at "
                f"{last[-60:]!r}. Copy it again, or delete that line."
            )
        return body + newline + last + "\n"

    def _regular(self, block: str, columns: list[int], first: int, count: int) -> Columns | None:
        """The fast way, for a block in which every line is a row of the usual width."""
        width, separator = self.layout.width, self.layout.separator
        if f'{separator} "' in block or (separator == " " and re.search("  |^ |\n ", block)):
            return None
        names = [str(index) for index in range(width)]
        spare = names[len(self.names) :]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block.encode()),
                pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 22),
                pyarrow.csv.ParseOptions(delimiter=separator),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=[*map(str, columns), *spare],
                    include_missing_columns=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != count or any(pc.any(pc.not_equal(table[n], "")).as_py() for n in spare):
            return None
        arrays = [_plain(table[str(index)]).fill_null("") for index in columns]
        return arrays, np.arange(count) + first

    def _ragged(self, block: str, columns: list[int], first: int) -> Columns:
        """Short rows are padded. A long row would put values under the wrong names."""
        width, reader = len(self.names), self._rows(block)
        interleaved = self.names[0] == "DET_DESC"
        cells: list[list[str]] = [[] for _ in columns]
        lines = []
        for row in reader:
            line = first + reader.line_num - 1
            if len(row) != width:
                if is_remark(row):
                    continue
                if not interleaved and any(map(str.strip, row[width:])):
                    raise InputError(
                        f"{self.where}, line {line} has {len(row)} fields, and the table has "
                        f"{width} columns: {some(row, 12)}. Put quotes around any value that "
                        f"holds {self.layout.separator!r}."
                    )
                row += [""] * (width - len(row))
            if "\n" in row[-1] and row[-1].count(self.layout.separator) >= width - 1 > 0:
                raise InputError(
                    f"{self.where}: a quotation mark before line {line} is not closed. Close it."
                )
            lines.append(line)
            for column, index in zip(cells, columns, strict=True):
                column.append(row[index])
        return [pa.array(column, pa.string()) for column in cells], np.array(lines, int)


def open_table(file: File, known: Collection[str]) -> Table:
    return ParquetTable(file) if file.suffix in (".parquet", ".pq") else TextTable(file, known)
