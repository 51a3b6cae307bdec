"""Small made-up studies for the readers' tests."""

import numpy as np
import pandas as pd


def walk(frames=40, animals=2, seed=0):
    """Positions of shape (frames, animals, 2), with two decimals."""
    steps = np.random.default_rng(seed).normal(0, 5, (frames, animals, 2))
    return (1000 + 50 * np.arange(animals)[:, None] + steps.cumsum(axis=0)).round(2)


def long_table(positions, names="ab"):
    frame, animal = np.indices(positions.shape[:2]).reshape(2, -1)
    x, y = positions.reshape(-1, 2).T
    return pd.DataFrame({"frame": frame, "animal": np.array(list(names))[animal], "x": x, "y": y})


def detection_table(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    seconds = np.sort(rng.choice(9 * 86400, rows, replace=False))
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2021-09-10") + pd.to_timedelta(seconds, "s"),
            "animal": rng.choice(["007", "7", "Zoë"], rows),
            "station": rng.choice(["Récif, north", "Bay"], rows),
        }
    )


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def save(path, table, **options):
    return write(path, table.to_csv(**{"index": False, "lineterminator": "\n", **options}))


def utc(text):
    return pd.Timestamp(text, tz="UTC").timestamp()


def triples(detections):
    return sorted(detections.table.itertuples(index=False, name=None))


def expected_triples(table):
    seconds = (table["time"] - pd.Timestamp(0)).dt.total_seconds()
    return sorted(zip(seconds, table["animal"], table["station"], strict=True))


def left_out(rows):
    """The total for each reason."""
    return {name.removeprefix("left_out_"): n for name, n in rows.sum().iloc[1:].items()}


def notes(data):
    return " ".join(data.provenance.notes)
