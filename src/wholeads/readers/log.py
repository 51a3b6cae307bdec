"""What a reader did, gathered on the way for the data check."""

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
        self._notes: dict[str, dict[str, None]] = {}
        self._files: dict[str, SourceFile] = {}

    def note(self, sentence: str, about: str = "") -> None:
        """`{}` in the sentence stands for everything that it is said `about`."""
        subjects = self._notes.setdefault(sentence, {})
        if about:
            subjects[about] = None

    def used(self, source: SourceFile | None) -> None:
        if source:
            self._files.setdefault(source.path, source)

    def provenance(self, settings: Mapping[str, object]) -> Provenance:
        notes = tuple(
            sentence.replace("{}", some(subjects, 10), 1) if subjects else sentence
            for sentence, subjects in self._notes.items()
        )
        return Provenance(tuple(self._files.values()), settings, notes)
