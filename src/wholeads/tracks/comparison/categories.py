"""Which category each animal of each trial is in."""

import pandas as pd

from wholeads.errors import InputError
from wholeads.resampling.trait_cuts import is_numeric, numeric_classes, usual_cut
from wholeads.tracks.data import Tracks
from wholeads.tracks.traits import TrackKey, trait_values

MAX_CATEGORIES = 12


def trait_categories(tracks: Tracks, column: str) -> dict[TrackKey, str]:
    """Return the category of each (trial, animal) that has one, in the order of the categories."""
    values = trait_values(tracks, column).dropna()
    if is_numeric(values):
        values = _classes(values.sort_values(), column)
    else:
        values = values.astype(str).sort_values()
    found = values.unique()
    if not 2 <= len(found) <= MAX_CATEGORIES:
        examples = ", ".join(found[:4]) or "no name in --animals matches"
        raise InputError(
            f"--compare {column} divides the tracked animals into {len(found):,} ({examples}). "
            f"Choose a column with 2 to {MAX_CATEGORIES} categories."
        )
    return values.to_dict()


def _classes(numbers: pd.Series, column: str) -> pd.Series:
    cut = usual_cut(numbers)
    return numeric_classes(
        numbers, cut, f"{column} up to {cut or 0:g}", f"{column} over {cut or 0:g}"
    )
