"""Sorting out a folder: which files are data, and which describe the animals or the receivers."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from wholeads.errors import InputError
from wholeads.readers.files import EmptyFile, File, NotData, PathLike, find_files
from wholeads.readers.log import Log, some
from wholeads.readers.tables.table import FrameTable, Table
from wholeads.readers.tables.text import open_table

Sheet: TypeAlias = PathLike | pd.DataFrame
# Lists of tags that are not the study's animals, and tables that are not a list at all.
_NOT_A_REGISTER = re.compile(r"truth|sync|exclu|dead|false|sentinel|measurement|summary|result")
_A_REGISTER = re.compile(r"animal|metadata|biometric|tag|individual|trait|deploy|trial")


class Survey:
    """The files of a study. Those given as --animals or --deployments are not data."""

    def __init__(
        self, source: PathLike | Sequence[PathLike], sheets: Sequence[Sheet | None], log: Log
    ) -> None:
        self._log = log
        self._refusals: list[NotData] = []
        files = find_files(source, log)
        paths = [sheet for sheet in sheets if isinstance(sheet, str | os.PathLike)]
        given = {Path(path).expanduser().resolve() for path in paths}
        self.files = [file for file in files if file.path.resolve() not in given] or files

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
            self._log.note(f"Not read, as {reason}: {{}}.", str(file))

    def nothing_found(self, what: str) -> InputError:
        first = f" {self._refusals[0]}" if self._refusals else " Check the path."
        return InputError(f"Found no {what} in {some(self.files)}.{first}")


def open_sheet(
    sheet: Sheet, option: str, known: Collection[str], fits: Callable[[Table], bool]
) -> Table:
    """The table given as `option`. Of a workbook's sheets, the one that fits."""
    if isinstance(sheet, pd.DataFrame):
        return FrameTable(sheet, f"The {option[2:]} table")
    tables = [open_table(file, known) for file in find_files(sheet, Log())]
    if len(tables) > 1:
        tables = [table for table in tables if fits(table)] or tables
    if len(tables) > 1:
        raise InputError(f"{option} is {sheet}, which holds {len(tables)} tables. Give one.")
    return tables[0]


def pick_sheet(found: Sequence[Table], option: str, given: bool, log: Log) -> Table | None:
    """The animals or deployments table that lies among the data, unless one was `given`."""
    stems = {table: table.file.stem.casefold() if table.file else "" for table in found}
    likely = [] if given else [t for t in found if not _NOT_A_REGISTER.search(stems[t])]
    likely = [table for table in likely if _A_REGISTER.search(stems[table])] or likely
    if len(likely) > 1:
        raise InputError(
            f"{some(table.where for table in likely)} each look like a table of {option[2:]}. "
            f"Say which to use with {option}, or join them into one."
        )
    for table in found:
        if table in likely:
            log.note(f"{{}} lies among the data, and was used as {option}.", table.where)
        else:
            log.note(f"Not used: {{}}. To use such a table, pass it as {option}.", table.where)
    return likely[0] if likely else None
