"""The times that a study's data cover, and those times in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wholeads.detections.data import Detections
from wholeads.errors import InputError
from wholeads.readers.log import some
from wholeads.readers.tables.values import Cells, labels
from wholeads.readers.tracks.animals import spelled_as
from wholeads.tracks.data import HAIR, Tracks, in_company
from wholeads.units import CALENDAR


@dataclass(frozen=True)
class Coverage:
    """Each trial's `start` and `end`, indexed by its name. Detections are one trial, named "".

    `zone` is None for data with no calendar.
    """

    data: Tracks | Detections
    bounds: pd.DataFrame
    zone: str | None

    @classmethod
    def of(cls, data: Tracks | Detections) -> "Coverage":
        if isinstance(data, Detections):
            first, last = data.table["time"].min(), data.table.filter(["time", "end"]).max().max()
            spans, zone = {"": (first, np.nextafter(last, np.inf))}, data.dated and data.timezone
        else:
            ends = ((t, t.times.max(initial=t.start) + 1 / t.fps) for t in data.packed())
            spans = {trial.name: (trial.start, end) for trial, end in ends}
            zone = min(start for start, _ in spans.values()) > CALENDAR and "UTC"
        return cls(data, pd.DataFrame(spans, ["start", "end"]).T, zone or None)

    def with_pairs(self, rows: pd.DataFrame) -> np.ndarray:
        """Whether each row's `trial` has two animals between its `start` and its `end`."""
        spans, found = rows[["start", "end"]].to_numpy(float), np.zeros(len(rows), bool)
        if isinstance(self.data, Detections):
            time, animal = self.data.table["time"], self.data.table["animal"].cat.codes
            # The rows do not overlap, so each has a stretch between two edges to itself.
            edges = np.unique(spans)
            heard = animal.groupby(np.searchsorted(edges, time, "right")).agg(["min", "max"])
            mixed = heard.index[heard["min"] < heard["max"]]
            stretch = np.searchsorted(edges, spans[:, 0], "right")
            return np.isin(stretch, mixed) & (spans[:, 0] < spans[:, 1])
        for trial in self.data.packed():
            own = (rows["trial"] == trial.name).to_numpy()
            times = trial.times[in_company(trial)] + HAIR / trial.fps
            found[own] = np.diff(np.searchsorted(times, spans[own]))[:, 0] > 0
        return found

    def trials(self, cells: Cells) -> np.ndarray:
        """The trial that each cell names, or None where it is empty."""
        written = labels(cells)
        if isinstance(self.data, Detections) and len(written.categories):
            raise cells.error(
                written.notna(), "names a trial, and detections have none. Delete it."
            )
        spelled = spelled_as(written.categories, self.bounds.index)
        if (unknown := written.notna() & ~written.isin(list(spelled))).any():
            raise cells.error(
                unknown, f"is no trial. The trials are: {some(self.bounds.index, 10)}."
            )
        return np.array([spelled.get(name) for name in written], object)

    def words(self, start: float, end: float) -> str:
        """Such as "from 30 s to 90 s". An open end is left unsaid."""
        ends = {"from": start, "to" if np.isfinite(start) else "up to": end}
        said = (f"{word} {self._moment(time)}" for word, time in ends.items() if np.isfinite(time))
        return " ".join(said) or "throughout"

    def empty(self, what: str) -> InputError:
        """The error for a stretch that holds no two animals."""
        covered = self.words(self.bounds["start"].min(), self.bounds["end"].max())
        late = not self.zone and self.bounds["start"].min() > 1
        hint = " To count from their start, write a plus, as in +90s." * bool(late)
        return InputError(
            f"{what} is empty: it holds no data of two animals. The data run {covered}.{hint}"
        )

    def _moment(self, time: float) -> str:
        if self.zone is None:
            return f"{time:,.3f}".rstrip("0").removesuffix(".") + " s"
        moment = pd.Timestamp(round(time), unit="s", tz=self.zone)
        return f"{moment:%Y-%m-%d %H:%M:%S} {moment:%Z}"
