"""Looking up what the animals table says about each track."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.tracks.data import Tracks

TrackKey = tuple[str, str]


def find_column(names: list[str], wanted: str) -> str | None:
    """Return the column of that name, in whatever case it is written."""
    alike = [name for name in names if str(name).casefold() == wanted.strip().casefold()]
    return wanted if wanted in names else next(iter(alike), None)


def traits_asked(tracks: Tracks, compare: str | Sequence[str] | None) -> list[str]:
    """Return the columns that `compare` names, as in "sex,length"."""
    names = ["animal", "trial", *(tracks.traits.columns if tracks.traits is not None else [])]
    if isinstance(compare, str):
        compare = [compare] if find_column(names, compare) else compare.split(",")
    asked = [find_column(names, name) for name in compare or ()]
    for name, column in zip(compare or (), asked, strict=True):
        if column is None:
            raise InputError(
                f"--compare has {name!r}, and there is no such column. Choose among: "
                f"{', '.join(map(str, dict.fromkeys(names)))}. Traits come from the table in "
                "--animals."
            )
    return [column for column in dict.fromkeys(asked) if column is not None]


def trait_table(tracks: Tracks, columns: Sequence[str]) -> pd.DataFrame:
    """Return some traits of every track, indexed by trial and animal."""
    return pd.DataFrame({name: trait_values(tracks, name) for name in ["animal", *columns]})[
        [*columns]
    ]


def trait_values(tracks: Tracks, column: str) -> pd.Series:
    """Look a trait up for every (trial, animal). A row may name an animal, a trial or both."""
    keys = ["trial", "animal"]
    each = [(trial, name) for trial, names in tracks.animals.items() for name in names]
    wanted = pd.DataFrame(each, columns=keys)
    values = wanted[column] if column in keys else pd.Series(np.nan, wanted.index, object)
    if tracks.traits is not None and column not in keys:
        rows = tracks.traits.reindex(columns=[*keys, column]).dropna(subset=column)
        for given in (keys, ["animal"], ["trial"]):
            matching = (rows[keys].notna() == [key in given for key in keys]).all(axis=1)
            part = rows.loc[matching, [*given, column]].astype(dict.fromkeys(given, str))
            part = part.drop_duplicates()
            if (twice := part.duplicated(given)).any():
                whom = ", ".join(part.loc[twice, given].iloc[0])
                raise InputError(f"--animals gives {whom} two values of {column}. Keep one.")
            values = values.where(values.notna(), wanted.merge(part, "left", given)[column])
    return values.infer_objects().set_axis(pd.MultiIndex.from_frame(wanted))
