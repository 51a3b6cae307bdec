"""Where the stations stood. No test uses it, so a faulty coordinate is only left out."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from wholeads.readers.tables.names import Roles, find_roles
from wholeads.readers.tables.table import Block, Table
from wholeads.readers.tables.values import as_text

_OWNERS = ("", "deploy", "station", "receiver", "receiverdeployment", "decimal")
_GLOBE = ", ".join(
    f"{role}={' '.join(owner + word for owner in _OWNERS for word in words)}"
    for role, words in (
        ("longitude", ("longitude", "long", "lon")),
        ("latitude", ("latitude", "lat")),
    )
)
_PLANE = "x=x easting utmeasting, y=y northing utmnorthing"
# Of a block of detections, about this many rows are looked at, and the first of each place.
SAMPLED = 500


def coordinate_columns(table: Table) -> Roles:
    """The columns of `longitude` and `latitude`, or of `x` and `y`, or none."""
    found = (find_roles(table.names, roles) for roles in (_GLOBE, _PLANE))
    return next((roles for roles in found if len(roles) == 2), {})


def telling_rows(*places: pd.Categorical) -> np.ndarray:
    firsts = (np.flatnonzero(~pd.Series(each.codes).duplicated()) for each in places)
    return np.unique(np.r_[0 : len(places[0]) : len(places[0]) // SAMPLED + 1, *firsts])


def coordinates(block: Block, columns: Roles, rows: np.ndarray) -> pd.DataFrame:
    """Those of these rows that have usable coordinates. Receivers write 0,0 for none."""
    texts = {role: as_text(block[i].values.take(rows)).to_pandas() for role, i in columns.items()}
    values = {r: pd.to_numeric(t.str.replace(",", "."), errors="coerce") for r, t in texts.items()}
    table = pd.DataFrame(values, dtype=float).set_axis(rows)
    if "latitude" not in table:
        return table[np.isfinite(table).all(axis=1)]
    return table[table.any(axis=1) & (table.abs() <= [360, 90]).all(axis=1)]


def station_places(
    sources: Iterable[pd.DataFrame | None], stations: Collection[str]
) -> pd.DataFrame | None:
    """Each station's median place, from the first source that has any. Sources have a `station`."""
    for source in (source for source in sources if source is not None):
        for axes in (["longitude", "latitude"], ["x", "y"]):
            known = source.reindex(columns=["station", *axes]).dropna().astype({"station": "str"})
            if len(known := known[known["station"].isin(stations)]):
                return known.groupby("station").median()
    return None
