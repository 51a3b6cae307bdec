"""Delimited text, a block at a time."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.readers.files import EmptyFile, File, NotData, refusing_damage
from wholeads.readers.log import some
from wholeads.readers.tables.layout import Layout, find_layout, is_remark
from wholeads.readers.tables.table import Columns, ParquetTable, Table, plain
from wholeads.readers.tables.values import numbers, pc

BLOCK_CHARACTERS = 8_000_000
HEAD_LINES = 200
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average)\s*:?", re.IGNORECASE)


class TextTable(Table):
    file: File
    layout: Layout

    def __init__(self, file: File, known: Collection[str]) -> None:
        self.file, self.where = file, str(file)
        lines: list[str] = []
        with self._text() as text:
            while len(lines) < HEAD_LINES and (line := self._line(text)):
                lines.append(line.rstrip("\n"))
                if len(lines) > 20 and len(line) > 5_000:
                    break
        if "".join(lines[:20]).count("\0") > 20:
            raise NotData(f"{file} is not a text table. Save it as CSV.")
        with refusing_damage(file):
            layout = find_layout(lines, known)
        if layout is None:
            raise EmptyFile(f"{file} is empty. Export it again.")
        limits.require_at_most(self.where, len(layout.names), limits.COLUMNS, "columns")
        self.layout, self.names = layout, layout.names

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Whole columns of numbers, with blank rows kept."""
        blocks = self.read(columns, keep_blank=True)
        return np.vstack([np.column_stack([numbers(b[i]) for i in columns]) for b in blocks])

    @cached_property
    def _encoding(self) -> str:
        """The encoding of the first lines that are not ASCII."""
        with self.file.open() as stream:
            blocks = iter(lambda: stream.read(1 << 20) + stream.readline(1 << 24), b"")
            sample = next((block for block in blocks if not block.isascii()), None)
        if sample is None:
            return "utf-8"
        from bs4 import UnicodeDammit

        whole_pairs = sample + b"\n" * (len(sample) % 2)
        return str(UnicodeDammit(whole_pairs, user_encodings=["utf-8", "cp1252"]).original_encoding)

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with self.file.open() as stream:
            text = io.TextIOWrapper(stream, self._encoding)
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text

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

    def _rows(self, text: str) -> Any:
        return csv.reader(io.StringIO(text), delimiter=self.layout.separator, skipinitialspace=True)

    def _checked_end(self, block: str, first: int) -> str:
        """Drop blank rows and a row of totals, and refuse a last line that breaks off."""
        filled = len(block.rstrip(f"\n {self.layout.separator}"))
        end = block.find("\n", filled)
        body, newline, last = block[: len(block) if end < 0 else end].rpartition("\n")
        cells: list[str] = next(self._rows(last), [])
        if _SUMMARY.fullmatch(next((cell.strip() for cell in cells if cell.strip()), "")):
            return body + newline
        before = [len(row) for row in self._rows(body[-20_000:].partition("\n")[2]) if row]
        shortest = min([*before, self.layout.width])
        if end < 0 and not is_remark(cells) and len(cells) < shortest:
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
        arrays = [plain(table[str(index)]).fill_null("") for index in columns]
        return arrays, np.arange(count) + first

    def _ragged(self, block: str, columns: list[int], first: int) -> Columns:
        """Short rows are padded. A long row would put values under the wrong names."""
        width, reader = len(self.names), self._rows(block)
        interleaved = self.names[0] == "DET_DESC"
        cells: list[list[str]] = [[] for _ in columns]
        lines: list[int] = []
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
            if line > (lines[-1] if lines else first - 1) + 1:
                self._require_closed_quotes(row, line)
            lines.append(line)
            for column, index in zip(cells, columns, strict=True):
                column.append(row[index])
        return [pa.array(column, pa.string()) for column in cells], np.array(lines, int)

    def _require_closed_quotes(self, row: list[str], line: int) -> None:
        """A cell may span lines, but one that holds whole rows has lost its closing quote."""
        inner = (part for cell in row for part in cell.split("\n")[1:])
        if any(part.count(self.layout.separator) == self.layout.width - 1 > 0 for part in inner):
            raise InputError(
                f"{self.where}: a quotation mark before line {line} is not closed, at "
                f"{some((cell[:20] for cell in row), 12)!r}. Close or delete it."
            )


def open_table(file: File, known: Collection[str]) -> Table:
    return ParquetTable(file) if file.suffix in (".parquet", ".pq") else TextTable(file, known)
