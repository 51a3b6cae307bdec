"""A study's maps as labelled arrays and as long tables."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wholeads.resampling.executor import serial_blas
from wholeads.tracks.maps.margins import curve_margins
from wholeads.tracks.maps.sums import pooled
from wholeads.tracks.study import Study

if TYPE_CHECKING:
    import xarray as xr

STANDARD_AXES = ("x", "y", "xy")


@serial_blas()
def interaction_maps(
    study: Study, *, p_adjusted: Mapping[tuple[str, str], np.ndarray] | None = None
) -> "xr.Dataset":
    """Return each category's maps.

    Parameters
    ----------
    study : Study
    p_adjusted : mapping, optional
        The `bins` of a comparison, which add variables such as `turn_rate_xy_p`.

    Returns
    -------
    xarray.Dataset
        Variables such as `turn_rate_xy` and `turn_rate_xy_count`. Coordinates are bin centres, in
        the unit of the tracks. A bin with too few samples is NaN. A curve also has, for
        example, `turn_rate_x_margin`: half the width of its 95% interval.

    Examples
    --------
    >>> from wholeads.simulate import simulate_shoals
    >>> from wholeads.tracks import reduce_tracks
    >>> tracks = simulate_shoals(trials=6, frames=600, seed=1)
    >>> study = reduce_tracks(tracks, compare="kind", bin_step=16)
    >>> interaction_maps(study)["speed_xy"].dims
    ('category', 'x', 'y')
    """
    import xarray as xr

    variables: dict[str, tuple] = {}
    coordinates: dict[str, object] = {"category": list(study.categories)}
    for sums in study.maps:
        coordinates |= {name: bins.centres for name, bins in sums.bins.items()}
        axes, shape = ("category", *sums.bins), [len(bins) for bins in sums.bins.values()]
        totals = pooled(sums.sums, study.design.labels, len(study.categories))
        margins = curve_margins(study, sums) if len(shape) == 1 else {}
        for measure, values in sums.estimates(totals):
            name = map_name(measure, sums.axes)
            counts = totals[:, sums.measures[measure]].astype(int)
            about = {"measure": measure, "axes": sums.axes, "min_count": sums.min_count}
            variables[name] = axes, values.reshape(-1, *shape), about
            variables[f"{name}_count"] = axes, counts.reshape(-1, *shape)
            if margins:
                variables[f"{name}_margin"] = axes, margins[measure]
            if p_adjusted:
                variables[f"{name}_p"] = axes[1:], p_adjusted[measure, sums.axes].reshape(shape)
    return xr.Dataset(variables, coordinates, {"unit": study.settings.unit})


def map_name(measure: str, axes: str) -> str:
    """Return the name of a map's variable."""
    return f"{measure}_{axes.replace(',', '_')}"


def maps_table(maps: "xr.Dataset", *, custom: bool = False) -> pd.DataFrame:
    """Lay maps out as a table.

    Parameters
    ----------
    maps : xarray.Dataset
        What `interaction_maps` returned.
    custom : bool
        Give the custom maps in place of the standard ones.

    Returns
    -------
    pandas.DataFrame
        One row per bin, as in `maps.csv`.

    Examples
    --------
    >>> from wholeads.simulate import simulate_shoals
    >>> from wholeads.tracks import interaction_maps, reduce_tracks
    >>> tracks = simulate_shoals(trials=6, frames=600, seed=1)
    >>> study = reduce_tracks(tracks, compare="kind", bin_step=16)
    >>> list(maps_table(interaction_maps(study)))[:3]
    ['category', 'measure', 'axes']
    """
    import xarray as xr

    tables = []
    for name, values in maps.items():
        if "axes" in values.attrs and custom != (values.attrs["axes"] in STANDARD_AXES):
            parts = {"value": name, "count": f"{name}_count", "p_adjusted": f"{name}_p"}
            columns = {column: maps[part] for column, part in parts.items() if part in maps}
            table = xr.Dataset(columns).to_dataframe(values.dims).reset_index()
            tables.append(table.assign(measure=values.attrs["measure"], axes=values.attrs["axes"]))
    if not tables:
        return pd.DataFrame()
    table = pd.concat(tables, ignore_index=True)
    first, last = ["category", "measure", "axes"], ["value", "count", "p_adjusted"]
    return table.reindex(columns=[*first, *(c for c in table if c not in first + last), *last])
