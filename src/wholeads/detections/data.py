"""Detections: when each animal was heard at each station."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.intervals import Intervals, Spans, end_around, from_spans, intersection
from wholeads.provenance import OUTSIDE, Provenance

POOLED = "all"
ONLY_STATION = "site"


@dataclass(frozen=True, eq=False)
class Detections:
    """A study's detections, with the times in which they could have happened.

    Attributes
    ----------
    table : pandas.DataFrame
        `time` (float seconds) and the categorical text columns `animal` and `station`, in any order
        and with no row twice. Where a file lists visits, a column `end` holds the time of leaving,
        and each row is a visit.
    dated : bool
        Whether times count from 1970-01-01 UTC. If not, they are plain numbers with no calendar.
    timezone : str
        The site's zone, as in "Europe/Madrid".
    traits : pandas.DataFrame, optional
        Indexed by animal.
    tag_windows, station_windows : pandas.DataFrame, optional
        When tags (`animal, start, end`) and receivers (`station, start, end`) were in the field, on
        the clock of `time`, with infinity for an open end.
    rows : pandas.DataFrame, optional
        Counts of `rows_read` and of each `left_out_<reason>`, indexed by animal or unlisted ID.
    listed : bool
        Whether the animals are known ones, from an animals table or a curated export, and not
        whatever IDs the receiver decoded.
    provenance : Provenance
        The files read, and what the reader decided.
    places : pandas.DataFrame, optional
        `longitude` and `latitude`, or `x` and `y`, indexed by the stations whose place is known.

    Examples
    --------
    >>> import wholeads as wl
    >>> import pandas as pd
    >>> table = pd.DataFrame({"time": [0, 40, 95], "animal": ["a", "b", "a"], "station": "reef"})
    >>> wl.Detections(table, dated=False)
    <Detections: 3 of 2 animals at 1 stations>
    """

    table: pd.DataFrame
    dated: bool = True
    timezone: str = "UTC"
    traits: pd.DataFrame | None = None
    tag_windows: pd.DataFrame | None = None
    station_windows: pd.DataFrame | None = None
    rows: pd.DataFrame | None = None
    listed: bool = False
    provenance: Provenance = field(default_factory=Provenance)
    places: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if not {"time", "animal", "station"} <= set(self.table):
            raise InputError(
                f"Expected the columns time, animal and station, and got {list(self.table)}."
            )
        kinds = {"time": float, "animal": "category", "station": "category"}
        kinds |= {"end": float} if "end" in self.table else {}
        table = self.table[list(kinds)].astype(kinds)
        if not np.isfinite(table["time"]).all() or table.isna().any(axis=None):
            raise InputError("Every detection needs a time, an animal and a station.")
        if "end" in table and (table["end"] < table["time"]).any():
            raise InputError("A visit ends before it starts. Check the columns of time and end.")
        object.__setattr__(self, "table", table)

    def during(self, spans: Spans) -> "Detections":
        """Keep only some times. Tags and stations count as not in the field at any other.

        Parameters
        ----------
        spans : sequence of (start, end)
            Seconds on the clock of `table`. A span holds its start, and not its end.

        Returns
        -------
        Detections
            A listed visit belongs where it starts, and ends with its span at the latest. `rows`
            counts what was left out.

        Examples
        --------
        >>> import wholeads as wl
        >>> wl.read_detections({"anna": [0, 60, 900], "bo": [20, 75]}).during([(0, 70)])
        <Detections: 3 of 2 animals at 1 stations>
        """
        kept, time = from_spans(spans), self.table["time"].to_numpy()
        closes = end_around(kept, time)
        inside = time < closes
        table = self.table[inside].reset_index(drop=True)
        if "end" in table:
            table["end"] = np.minimum(table["end"], closes[inside])
        for role in ("animal", "station"):
            table[role] = table[role].cat.remove_unused_categories()
        animals = self.table["animal"].cat.rename_categories(str)
        rows = animals.value_counts().to_frame("rows_read") if self.rows is None else self.rows
        rows = rows.set_axis(rows.index.astype(str))
        lost = animals[~inside].value_counts().reindex(rows.index, fill_value=0)
        return replace(
            self,
            table=table,
            tag_windows=_narrowed(self.tag_windows, table["animal"], kept),
            station_windows=_narrowed(self.station_windows, table["station"], kept),
            rows=rows.assign(**{OUTSIDE: rows.get(OUTSIDE, 0) + lost}),
        )

    def __repr__(self) -> str:
        animals, stations = self.table["animal"].nunique(), self.table["station"].nunique()
        return f"<Detections: {len(self.table):,} of {animals} animals at {stations} stations>"


def _narrowed(windows: pd.DataFrame | None, owners: pd.Series, kept: Intervals) -> pd.DataFrame:
    """Cut each owner's windows to the times kept. One that has none was always in the field."""
    role, rows, listed = str(owners.name), [], defaultdict(list)
    for name, *span in [] if windows is None else windows[[role, "start", "end"]].to_numpy():
        listed[str(name)].append(span)
    for name in owners.cat.categories.astype(str):
        own = listed[name] or [(-np.inf, np.inf)]
        rows += [(name, *span) for span in zip(*intersection(from_spans(own), kept), strict=True)]
    return pd.DataFrame(rows, columns=[role, "start", "end"])
