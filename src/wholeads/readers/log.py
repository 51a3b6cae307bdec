"""What a reader did, gathered on the way for the data check."""

import os
import re
from collections.abc import Iterable, Mapping

from wholeads.provenance import Provenance, SourceFile


def some(items: Iterable[object], most: int = 5) -> str:
    """List the first few items."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


class Log:
    """Notes and files. A note that holds for many files is written once, with their names."""

    def __init__(self) -> None:
        self._folders: set[str] = set()
        self._notes: dict[str, dict[str, None]] = {}
        self._alerts: set[str] = set()
        self._files: dict[str, SourceFile] = {}

    def note(self, sentence: str, about: object = "") -> None:
        """`{}` in the sentence stands for all that it is said `about`."""
        self._notes.setdefault(sentence, {})[str(about)] = None

    def alert(self, sentence: str, about: object = "") -> None:
        """A note that also opens the report."""
        self.note(sentence, about)
        self._alerts.add(sentence)

    def name_from(self, folder: object) -> None:
        """Leave this folder out of the names of files, as reports get passed on."""
        self._folders.add(str(folder).rstrip(os.sep) + os.sep)

    def used(self, source: SourceFile) -> None:
        self._files.setdefault(source.path, source)

    def provenance(self, settings: Mapping[str, object]) -> Provenance:
        """An alert names few things, and its note in the data check names more."""
        notes = tuple(self._said(s, 10 if s in self._alerts else 3) for s in self._notes)
        alerts = tuple(self._said(s, 3) for s in self._notes if s in self._alerts)
        return Provenance(tuple(self._files.values()), settings, notes, alerts)

    def _said(self, sentence: str, most: int) -> str:
        folders = "|".join(map(re.escape, sorted(self._folders, key=len, reverse=True)))
        said = sentence.replace("{}", some(self._notes[sentence], most), 1)
        return re.sub(rf"(?<!\S)({folders})(?=\S)", "", said)
