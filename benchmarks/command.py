"""The command, from start-up to the finished report, on simulated and on real files."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.case import Case
from validation.recordings import DATA

Work = Callable[[], object]


def wholeads(folder: Path, *words: object, compiled: bool = True) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        cache = {} if compiled else {"NUMBA_CACHE_DIR": scratch, "MPLCONFIGDIR": scratch}
        command = [sys.executable, "-m", "wholeads", *map(str, words)]
        subprocess.run(
            command, cwd=scratch, env=os.environ | cache, check=True, capture_output=True
        )


def command(*words: object, compiled: bool = True) -> Callable[[Path], Work]:
    return partial(_command, words=words, compiled=compiled)


def _command(folder: Path, words: tuple, compiled: bool) -> Work:
    return partial(wholeads, folder, *words, compiled=compiled)


def _on_files(folder: Path, *, write: Callable[[Path], None], words: tuple) -> Work:
    """The files are written by another process, whose memory does not count."""
    from multiprocessing import get_context

    data = folder / write.__name__
    if not data.exists():
        data.mkdir()
        writer = get_context("spawn").Process(target=write, args=(data,))
        writer.start()
        writer.join()
    return partial(wholeads, folder, words[0], data, *words[1:])


def _write(data: object, folder: Path) -> None:
    from wholeads.report.tables import write_csv
    from wholeads.simulate import Simulation

    for name, table in Simulation(data, None).tables().items():
        write_csv(table, folder / name)


def one_station(folder: Path) -> None:
    from benchmarks.detections import study

    _write(study(), folder)


def national_array(folder: Path) -> None:
    """Each of 500 animals visits all of 100 stations, which is the most pairs there can be."""
    from wholeads.simulate import simulate_visits
    from wholeads.simulate.networks import random_links, with_sexes

    world = {
        "stations": 100,
        "days": 365,
        "visits": (0.102,),
        "links": random_links(500, share=0.1),
    }
    _write(with_sexes(simulate_visits(animals=500, seed=5, **world), 500), folder)


def forty_pairs(folder: Path) -> None:
    from wholeads.simulate import simulate_shoals

    _write(simulate_shoals(trials=40, frames=14_400, seed=7), folder)


def large_flock(folder: Path) -> None:
    from wholeads.simulate import simulate_flock

    np.save(
        folder / "flock.npy", simulate_flock(animals=100, frames=100_000, delay_step=1)[0].positions
    )


def daily_sessions(folder: Path) -> None:
    """GPS fixes of four animals, for 15 minutes a day over 25 days."""
    import pandas as pd

    from wholeads.simulate import simulate_flock

    positions = simulate_flock(animals=4, frames=22_500)[0].positions
    day, second = np.divmod(np.arange(len(positions)).repeat(4), 900)
    times = pd.Timestamp("2024-03-01 09:00") + pd.to_timedelta(86_400 * day + second, "s")
    x, y = positions.reshape(-1, 2).T
    table = pd.DataFrame({"time": times, "animal": np.resize(list("PQRS"), len(x)), "x": x, "y": y})
    table.to_csv(folder / "fixes.csv", index=False)


def _case(
    name: str, work: str, write: Callable[[Path], None], *words: object, target: str = ""
) -> Case:
    return Case(f"command-{name}", work, partial(_on_files, write=write, words=words), target)


def _real(name: str, work: str, half: str, path: str, *words: object) -> Case:
    return Case(f"real-{name}", work, command(half, DATA / half / path, *words))


CASES = [
    Case("command-help", "`wholeads --help`", command("--help"), "0.3 s"),
    Case("command-demo", "`wholeads demo`", command("demo"), "15 s"),
    Case(
        "command-first-demo", "`wholeads demo`, first run", command("demo", compiled=False), "45 s"
    ),
    _case("pairs", "40 pairs x 14,400 frames, from CSV", forty_pairs, "tracks"),
    _case(
        "flock",
        "100 animals x 100,000 frames",
        large_flock,
        "tracks",
        "--fps",
        25,
        target="2 min, 2 GB",
    ),
    _case(
        "sessions",
        "90,000 fixes, 15 minutes a day for 25 days",
        daily_sessions,
        "tracks",
        target="500 MB",
    ),
    _case("station", "25 animals, 40,000 detections", one_station, "detections"),
    _case(
        "published", "The same, published test", one_station, "detections", "--method", "published"
    ),
    _case(
        "array",
        "10 million detections, 500 animals, 100 stations, from CSV",
        national_array,
        "detections",
        target="2 min, 2 GB",
    ),
]
if DATA.is_dir():
    CASES += [
        _real("locusts", "5 locusts x 2,845 frames (TRex)", "tracks", "trex-locusts"),
        _real("goats", "16 goats x 3,600 fixes (GPS)", "tracks", "goats"),
        _real("imos", "597 detections of 5 sharks (IMOS)", "detections", "imos"),
        _real("medes", "Medes: 278,131 detections of 70 fish", "detections", "medes"),
        _real("mallorca", "Mallorca: 251,272 detections of 2,843 IDs", "detections", "mallorca"),
    ]
