"""Reading large and many files, beside what a user would write with pandas or NumPy."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.case import Case
from wholeads.readers import read_detections, read_tracks

Work = Callable[[], object]


def _written(path: Path, blocks: Iterator[pa.Table]) -> Path:
    """Write block by block, so that the set-up does not set the peak memory."""
    if not path.exists():
        with path.open("wb") as stream:
            for index, block in enumerate(blocks):
                options = pyarrow.csv.WriteOptions(include_header=not index, quoting_style="none")
                pyarrow.csv.write_csv(block, stream, options)
    return path


def _detection_blocks() -> Iterator[pa.Table]:
    rng, rows = np.random.default_rng(0), 200_000
    animals = pa.array([f"A69-1602-{number}" for number in range(10_000, 10_500)])
    stations = pa.array([f"Station {number}" for number in range(100)])
    for week in range(50):
        seconds = 1_600_000_000 + 604_800 * week + np.sort(rng.integers(0, 604_800, rows))
        yield pa.table(
            {
                "time": seconds.astype("datetime64[s]"),
                "animal": animals.take(rng.integers(0, len(animals), rows)),
                "station": stations.take(rng.integers(0, len(stations), rows)),
            }
        )


def _track_blocks(animals: int, frames: int, seed: int) -> Iterator[pa.Table]:
    rng, length = np.random.default_rng(seed), min(frames, 200_000 // animals)
    for start in range(0, frames, length):
        x, y = rng.uniform(0, 2000, (2, length * animals)).round(3)
        frame, animal = np.divmod(np.arange(length * animals), animals)
        yield pa.table({"frame": start + frame, "animal": animal, "x": x, "y": y})


def _detections_csv(folder: Path) -> Path:
    return _written(folder / "ten-million.csv", _detection_blocks())


def _crowd_csv(folder: Path) -> Path:
    return _written(folder / "crowd.csv", _track_blocks(100, 100_000, 0))


def _pair_csvs(folder: Path) -> list[Path]:
    return [_written(folder / f"pair-{n}.csv", _track_blocks(2, 14_400, n)) for n in range(80)]


def _pivoted(path: Path) -> np.ndarray:
    table = pd.read_csv(path, dtype={"animal": "category"})
    return table.pivot(index="frame", columns="animal", values=["x", "y"]).to_numpy()


def detections(folder: Path) -> Work:
    path = _detections_csv(folder)
    return lambda: read_detections(path)


def detections_with_pandas(folder: Path) -> Work:
    path, kinds = _detections_csv(folder), {"animal": "category", "station": "category"}
    return lambda: pd.read_csv(path, dtype=kinds, parse_dates=["time"]).drop_duplicates()


def crowd(folder: Path) -> Work:
    path = _crowd_csv(folder)
    return lambda: read_tracks(path, fps=30)


def crowd_with_pandas(folder: Path) -> Work:
    path = _crowd_csv(folder)
    return lambda: _pivoted(path)


def crowd_array(folder: Path) -> Work:
    path = folder / "crowd.npy"
    np.save(path, np.random.default_rng(0).uniform(0, 2000, (100_000, 100, 2)))
    return lambda: read_tracks(path, fps=30)


def pairs(folder: Path) -> Work:
    paths = _pair_csvs(folder)
    return lambda: read_tracks(paths, fps=40)


def pairs_with_pandas(folder: Path) -> Work:
    paths = _pair_csvs(folder)
    return lambda: [_pivoted(path) for path in paths]


CASES = [
    Case(
        "read-detections",
        "Read 10 million detections from CSV",
        detections,
        "20 s, 1 GB",
        detections_with_pandas,
        "pandas read_csv and drop_duplicates",
    ),
    Case(
        "read-tracks",
        "Read 100 animals x 100,000 frames from CSV",
        crowd,
        "20 s, 1 GB",
        crowd_with_pandas,
        "pandas read_csv and pivot",
    ),
    Case("read-array", "Read 100 animals x 100,000 frames from .npy", crowd_array, "20 s, 1 GB"),
    Case(
        "read-trials",
        "Read 80 CSV files of 2 animals x 14,400 frames",
        pairs,
        baseline=pairs_with_pandas,
        baseline_name="pandas read_csv and pivot",
    ),
]
