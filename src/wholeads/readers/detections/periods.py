"""Looking up and joining the periods in which tags and receivers were in the field."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from wholeads.intervals import union
from wholeads.readers.tables.names import Aliases


def owner_at(
    heard: pd.Categorical, time: np.ndarray, entries: pd.DataFrame, listed: Aliases, device: str
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the entry that it belongs to (-1 if none), and whether it is in that period.

    `listed` maps what was heard to the tags or receivers listed. A row outside all periods goes to
    the latest that had begun, or else to the first.
    """
    periods, codes = entries.groupby(device).indices, heard.codes
    own = [periods.get(listed.get(name), ()) for name in heard.categories] + [()]
    start, end = (np.append(entries[bound].to_numpy(float), np.nan) for bound in ("start", "end"))
    entry = np.array([rows[0] if len(rows) else -1 for rows in own], np.int32)[codes]
    inside = (time >= start[entry]) & (time <= end[entry])
    for turn in range(1, max(map(len, own))):
        later = np.array([rows[turn] if len(rows) > turn else -1 for rows in own], np.int32)
        rows = np.flatnonzero((later >= 0)[codes])
        rows = rows[time[rows] >= start[later[codes[rows]]]]
        candidate = later[codes[rows]]
        within = time[rows] <= end[candidate]
        entry[rows] = np.where(within | ~inside[rows], candidate, entry[rows])
        inside[rows] |= within
    return entry, inside


def windows(entries: pd.DataFrame, owner: str, names: Iterable[str]) -> pd.DataFrame | None:
    """Each owner's periods, with overlaps joined. An owner without an entry is always there."""
    if not np.isfinite(entries[["start", "end"]].to_numpy(float)).any():
        return None
    table = pd.DataFrame({owner: list(names)}).merge(entries.astype({owner: "str"}), how="left")
    spans = table.fillna({"start": -np.inf, "end": np.inf})[["start", "end"]].to_numpy(float)
    joined = [
        (name, *period)
        for name, own in sorted(table.groupby(owner).indices.items())
        for period in zip(*union(*spans[own].T), strict=True)
    ]
    return pd.DataFrame(joined, columns=[owner, "start", "end"])
