"""Sorting out a folder: which files are data, and which describe the animals or the receivers."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from wholeads.errors import InputError
from wholeads.readers.files import ARRAYS, EmptyFile, File, NotData, PathLike, find_files
from wholeads.readers.log import Log, some
from wholeads.readers.side_tables import question_kind
from wholeads.readers.tables.names import find_roles
from wholeads.readers.tables.table import FrameTable, Table
from wholeads.readers.tables.text import open_table
from wholeads.readers.tables.times import TimeOptions

Paths: TypeAlias = PathLike | Sequence[PathLike]
Sheet: TypeAlias = PathLike | pd.DataFrame
# Lists of tags that are not the study's animals, and tables that are not a list at all.
_NOT_A_REGISTER = re.compile(r"truth|sync|exclu|dead|false|sentinel|measurement|summary|result")
_A_REGISTER = re.compile(r"animal|metadata|biometric|tag|individual|trait|deploy|trial")


class Survey:
    """The files of a study, if its source is files. Those given as `sheets` are not data."""

    def __init__(self, known: frozenset[str], times: TimeOptions) -> None:
        self.files: list[File] = []
        self.found: dict[str, list[Table]] = defaultdict(list)
        self.log, self.open = times.log, partial(open_table, known=known)
        times.study = self._tables
        self._refusals: list[NotData] = []

    def find(self, source: Paths, *sheets: Sheet | None) -> list[File]:
        files = find_files(source, self.log)
        given = {Path(s).expanduser().resolve() for s in sheets if isinstance(s, str | os.PathLike)}
        self.files = [file for file in files if file.on_disk.resolve() not in given] or files
        return self.files

    def _tables(self) -> Iterator[Table]:
        for file in (file for file in self.files if file.suffix not in ARRAYS):
            with suppress(NotData):
                yield self.open(file)

    @contextmanager
    def passing_over(self, file: File) -> Iterator[None]:
        """Note and skip a file that holds no data, unless the user asked for that very file."""
        try:
            yield
        except NotData as refusal:
            empty = isinstance(refusal, EmptyFile)
            if len(self.files) == 1 or (file.named and not empty):
                raise
            self._refusals.append(refusal)
            reason = "there are no rows" if empty else "the layout is not that of the data"
            self.log.alert(f"Not read, as {reason}: {{}}.", file)

    def sets_aside(self, table: Table) -> bool:
        """Whether a table among the data is one of periods or dyads, and so is not to be read."""
        kind = len(self.files) > 1 and question_kind(table)
        if kind:
            self.log.note(f"{{}} lies among the data, and is read only as --{kind}.", table.where)
        return bool(kind)

    def nothing_found(self, what: str) -> InputError:
        first = f" {self._refusals[0]}" if self._refusals else " Check the path."
        return InputError(f"Found no {what} in {some(self.files, 2)}.{first}")

    def sheet(self, kind: str, given: Sheet | None, roles: str) -> Table | None:
        """The table of a kind such as "animals" that was given, or else lies among the data."""
        stems = {table: table.file.stem.casefold() for table in self.found[kind] if table.file}
        tables = [table for table in stems if not _NOT_A_REGISTER.search(stems[table])]
        tables = [table for table in tables if _A_REGISTER.search(stems[table])] or tables
        if isinstance(given, pd.DataFrame):
            tables = [FrameTable(given, f"The {kind} table")]
        elif given is not None:
            # Of a workbook's sheets, the one with the most of the roles.
            tables = [self.open(file) for file in find_files(given, Log())]
            fits = {table: len(find_roles(table.names, roles)) for table in tables}
            tables = [table for table in fits if fits[table] == max(fits.values())]
        if len(tables) > 1:
            raise InputError(
                f"{some(table.where for table in tables)} each look like a table of {kind}. Say "
                f"which to use with --{kind}, or join them into one."
            )
        for table in stems:
            done = "was used" if table in tables else "was not used. It can be passed"
            self.log.note(f"{{}} lies among the data, and {done} as --{kind}.", table.where)
        if tables and tables[0].file:
            self.log.name_from(tables[0].file.on_disk.parent)
            self.log.used(tables[0].file.source(f"{kind} table"))
        return tables[0] if tables else None
