"""Where the data came from, carried from the readers to `run.json` and the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# The column of `rows` that counts what `during` leaves out.
OUTSIDE = "left_out_outside_the_chosen_times"


@dataclass(frozen=True)
class SourceFile:
    """One input file: its path as given, its format's name, and its SHA-256."""

    path: str
    format: str
    sha256: str


@dataclass(frozen=True, repr=False)
class Provenance:
    """The files read, the reading options as resolved, and what the reader decided.

    `settings` holds plain JSON values. Each note is a sentence for the data check. `alerts`
    repeat, at the top of the report, the notes that tell of data left out or reinterpreted.
    """

    files: tuple[SourceFile, ...] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    alerts: tuple[str, ...] = ()

    def __add__(self, later: "Provenance") -> "Provenance":
        return Provenance(
            tuple(dict.fromkeys(self.files + later.files)),
            {**self.settings, **later.settings},
            self.notes + later.notes,
            self.alerts + later.alerts,
        )

    def __repr__(self) -> str:
        return f"<Provenance: {len(self.files)} files, {len(self.notes)} notes>"
