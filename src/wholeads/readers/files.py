"""From paths, folders, globs, archives and workbooks to a list of files that can be opened."""

import csv
import glob
import gzip
import hashlib
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from wholeads.errors import InputError
from wholeads.provenance import SourceFile
from wholeads.readers import limits
from wholeads.readers.log import Log
from wholeads.readers.tables.names import natural
from wholeads.readers.tables.values import written
from wholeads.run_record import RUN_RECORD, recorded_outputs

PathLike = str | os.PathLike[str]
TEXT = {".csv", ".tsv", ".txt", ".dat", ".tab"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
TABLES = {*TEXT, *WORKBOOKS, ".parquet", ".pq"}
ARRAYS = {".npy", ".npz", ".h5", ".hdf5", ".mat"}
# Data that only their own software can read, and what to do about it.
CLOSED = {
    **dict.fromkeys((".rda", ".rds", ".rdata"), "In R, save the table with write.csv"),
    **dict.fromkeys((".vrl", ".vdat"), "Export it as CSV from VUE or Fathom"),
    **dict.fromkeys((".pickle", ".pkl"), "Give the tracker's .h5 or CSV file"),
    ".slp": "In SLEAP, choose Export Analysis HDF5",
    ".tbdb": "Export it as CSV from ComPort",
    ".gpx": "Convert it to a table of time, longitude and latitude",
    ".nc": "Open it with xarray and pass the dataset to read_tracks",
}


class NotData(InputError):
    """A file with nothing to read. It is passed over, with a note, when there are others."""


class EmptyFile(NotData):
    """A file without rows."""


class _Unpacking(gzip.GzipFile):
    def read1(self, size: int = -1) -> bytes:
        limits.require_packing(self.name, self.tell(), cast(IO[bytes], self.fileobj).tell())
        return super().read1(size)


@dataclass(frozen=True)
class File:
    """A file, a member of an archive or a sheet. `named` is true if the user gave this very one."""

    path: Path
    on_disk: Path
    opener: Callable[[], Any]
    suffix: str
    named: bool = False

    def __str__(self) -> str:
        return str(self.path)

    @property
    def stem(self) -> str:
        name = self.path.name
        name = name[:-3] if name.lower().endswith(".gz") else name
        return name[: -len(self.suffix)] if name.lower().endswith(self.suffix or "/") else name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with refusing_damage(self.path), self.opener() as stream:
            zipped = self.path.suffix.lower() == ".gz" and not isinstance(stream, io.BytesIO)
            yield cast(IO[bytes], _Unpacking(self.path, fileobj=stream) if zipped else stream)

    def holding(self, rows: Iterable[Iterable[object]]) -> "File":
        """This file with the rows as its CSV text, so that they take the path of any table."""
        csv.writer(text := io.StringIO()).writerows(rows)
        return replace(self, opener=partial(io.BytesIO, text.getvalue().encode()))

    def source(self, format_name: str) -> SourceFile:
        with self.on_disk.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return SourceFile(str(self.on_disk), format_name, digest)


@contextmanager
def refusing_damage(path: object) -> Iterator[None]:
    """Libraries raise errors of every type on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 throughout. Save it as CSV UTF-8.") from error
    except Exception as error:
        raise InputError(
            f"{path} cannot be read ({error}). It may be damaged, cut short or open in another "
            "program. Export or copy it again."
        ) from error


def find_files(source: PathLike | Sequence[PathLike], log: Log) -> list[File]:
    """Every file that may hold data, once, folder by folder."""
    found: dict[Path, list[File]] = {}
    given = [source] if isinstance(source, str | os.PathLike) else list(source)
    for entry in given:
        if not isinstance(entry, str | os.PathLike):
            raise InputError(f"Expected a path and got a {type(entry).__name__}.")
        for path, named in _paths(Path(entry).expanduser(), log):
            limits.require_at_most(entry, len(found), limits.FILES, "files or more")
            file = File(path, path, partial(path.open, "rb"), _suffix(path), named)
            if path.resolve() not in found:
                found[path.resolve()] = list(_unpacked(file, log))
    if not (files := [file for each in found.values() for file in each]):
        raise InputError(
            f"{', '.join(map(str, given)) or 'The list of paths'} holds no file that wholeads "
            f"reads. Give files that end in {', '.join(sorted(TABLES | ARRAYS))}."
        )
    return sorted(files, key=lambda f: (natural(str(f.path.parent)), natural(f.path.name)))


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def _paths(path: Path, log: Log) -> Iterator[tuple[Path, bool]]:
    matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    if not (matches := sorted(matches)):
        raise InputError(f"{path}: no such file or folder. Check the path.")
    log.name_from(
        os.path.commonpath([each if each.is_dir() else each.parent for each in matches]) or "."
    )
    for match in matches:
        if match.is_dir():
            yield from ((inner, False) for inner in _walk(match, log))
        elif match == path or not _is_hidden(match.name):
            yield match, match == path


def _walk(top: Path, log: Log) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        if results := recorded_outputs(Path(folder, RUN_RECORD)) or {}:
            log.note(
                "The results of an earlier run, which {} lists, were not read.",
                Path(folder, RUN_RECORD),
            )
        paths = (Path(folder, name) for name in names if not _is_hidden(name))
        yield from (path for path in paths if path.name not in results and path.is_file())


def _unpacked(file: File, log: Log) -> Iterator[File]:
    if file.suffix in CLOSED:
        if file.named:
            raise InputError(f"{file}: wholeads cannot read this type. {CLOSED[file.suffix]}.")
        log.alert(f"Not read, as the type cannot be opened: {{}}. {CLOSED[file.suffix]}.", file)
    elif file.suffix == ".zip" and file.path == file.on_disk:
        with refusing_damage(file), zipfile.ZipFile(file.path) as archive:
            members = _members(archive, file)
        for name in members:
            if not any(part != ".." and _is_hidden(part) for part in Path(name).parts):
                path = file.path / name.lstrip("/")
                opener = partial(_member, file.path, name)
                yield from _unpacked(File(path, file.path, opener, _suffix(path)), log)
    elif file.suffix in WORKBOOKS:
        yield from _sheets(file)
    elif file.named or file.suffix in TABLES | ARRAYS:
        yield file
    elif re.fullmatch(r"|\.(\d+|log|out|asc|xz|bz2|7z|rar|tar|zip|feather|sqlite|db)", file.suffix):
        log.alert("Not read, because of how the name ends: {}. Unpack it or name it .csv.", file)


def _member(path: Path, name: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        return archive.open(name)


def _members(archive: zipfile.ZipFile, file: File) -> list[str]:
    members = archive.infolist()
    limits.require_at_most(file, len(members), limits.FILES, "files")
    sizes = [(member.file_size, member.compress_size) for member in members]
    limits.require_packing(file, sum(size for size, _ in sizes), sum(size for _, size in sizes))
    return [member.filename for member in members if not member.is_dir()]


def _require_compact(book: zipfile.ZipFile, file: File) -> None:
    """A sheet is loaded as a full rectangle, which one stray cell can stretch to gigabytes."""
    for name in (name for name in _members(book, file) if "worksheets/" in name):
        cells = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', book.read(name)) or [(b"A", b"1")]
        column = max({column for column, _ in cells}, key=lambda name: (len(name), name))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(column[::-1]))
        if width * int(cells[-1][1]) > max(limits.SMALL, limits.EMPTIEST * len(cells)):
            raise InputError(
                f"{file} has {len(cells):,} cells that reach to column {column.decode()} and row "
                f"{int(cells[-1][1])}, past the limit of {limits.SMALL:,}. Delete the stray cell."
            )


def _sheets(file: File) -> Iterator[File]:
    from python_calamine import CalamineWorkbook

    with file.open() as stream:
        if file.suffix in (".xlsx", ".xlsm"):
            _require_compact(zipfile.ZipFile(stream), file)
            stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        sheets = [book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names]
    filled = [sheet for sheet in sheets if sheet.height] or sheets
    for sheet in filled:
        rows: list[Any] = [[]] * (sheet.start or (0,))[0] + sheet.to_python()
        opened = file.holding(map(written, row) for row in rows)
        yield replace(opened, path=file.path / sheet.name, named=False) if filled[1:] else opened
