"""Maps of what an animal does against where its neighbours are (S1.2), from per-animal sums."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wholeads.resampling.batches import batches
from wholeads.tracks.kinematics import Motion
from wholeads.tracks.maps.bins import Bins, CellSums, counted
from wholeads.tracks.neighbours import neighbour_samples

# The channel that counts each measure's samples. Its sum, or its cosines and sines, come next.
CURVE_MEASURES = {"presence": 0, "speed": 0, "speed_change": 2, "turn_rate": 4}
MEASURES = {**CURVE_MEASURES, "mean_heading": 6, "heading_focus": 6}
CURVE_CHANNELS, CHANNELS = 6, 9
# Labellings in one matrix product are bounded by the numbers that it gives.
PRODUCT_NUMBERS = 2**21


@dataclass(frozen=True, eq=False)
class MapSums:
    """Counts and sums as (track, channel, bin), for measures against the variables in `bins`.

    A track is one animal in one trial. A bin with fewer than `min_count` samples has no mean.
    """

    axes: str
    bins: Mapping[str, Bins]
    measures: Mapping[str, int]
    sums: np.ndarray
    min_count: int = 1

    def estimates(self, totals: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """Turn sums as (..., channel, bin) into each measure's map as (..., bin)."""
        with np.errstate(invalid="ignore", divide="ignore"):
            maps = [self._estimate(name, totals[..., at:, :]) for name, at in self.measures.items()]
        return zip(self.measures, maps, strict=True)

    def _estimate(self, measure: str, totals: np.ndarray) -> np.ndarray:
        count, total = totals[..., 0, :], totals[..., 1, :]
        if measure == "presence":
            return count / count.sum(axis=-1, keepdims=True)
        if measure == "mean_heading":
            value = np.arctan2(totals[..., 2, :], total)
        elif measure == "heading_focus":
            value = np.sqrt(total**2 + totals[..., 2, :] ** 2) / count
        else:
            value = total / count
        np.copyto(value, np.nan, where=count < self.min_count)
        return value


def pooled(sums: np.ndarray, labels: np.ndarray, categories: int) -> np.ndarray:
    """Add up sums as (track, ...) by labels as (..., track), giving (..., category, ...).

    A whole batch of relabellings is one matrix product (S3).
    """
    members = labels[..., None, :] == np.arange(categories)[:, None]
    totals = members.reshape(-1, len(sums)).astype(float) @ sums.reshape(len(sums), -1)
    return totals.reshape(*members.shape[:-1], *sums.shape[1:])


def parts(array: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Yield runs of so many rows, and of one at least."""
    return (array[part.start : part.stop] for part in batches(len(array), max(size, 1)))


def relabelled_totals(
    sums: np.ndarray, labels: np.ndarray, categories: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield a flat base, and what some labellings add to it, as (labelling, category, number).

    Of two categories only the first is given. The second lacks what the first adds.
    """
    flat = sums.reshape(len(sums), -1)
    rows = PRODUCT_NUMBERS // flat.shape[1]
    if categories > 2:
        for part in parts(labels, rows // categories):
            yield np.zeros(flat.shape[1]), pooled(flat, part, categories)
        return
    # Two categories lie equally far either side of half the total, which halves the product.
    half = (labels[0] >= 0) / 2 @ flat
    sides = np.where(labels < 0, 0, 0.5 - labels)
    # So do tracks that always move together or oppositely, as the two of a pair do.
    facing = np.sign(sides[0])
    moves = np.array([column.tobytes() for column in (sides * facing > 0).T], object)
    group = pd.factorize(moves)[0]
    if 2 * (group.max() + 1) <= len(group) < len(labels):
        members = (group == np.arange(group.max() + 1)[:, None]) * facing
        sides, flat = (sides * facing)[:, np.abs(members).argmax(axis=1)], members @ flat
    for part in parts(sides, rows):
        yield half, (part @ flat)[:, None]


def standard_sums(motion: Motion, focal: int, bins: Bins, nearest: int | None) -> list[np.ndarray]:
    """Return one animal's sums against x, against y and against both, each as (channel, bin)."""
    own = CellSums([bins, bins], CURVE_CHANNELS)
    facing = CellSums([bins, bins], CHANNELS - CURVE_CHANNELS)
    table = counted(*(v[:, focal] for v in (motion.speed, motion.speed_change, motion.turn_rate)))
    for samples in neighbour_samples(motion, focal, reach=bins.edges[-1], nearest=nearest):
        cell = own.locate([samples.x, samples.y])
        own.add(cell, table, samples.frame)
        facing.add(cell, samples.facing, np.arange(len(cell)))
    return [own.binned(0), own.binned(1), np.vstack([own.binned(0, 1), facing.binned(0, 1)])]
