"""Timing one piece of work in a process of its own."""

import time
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

import psutil

from benchmarks.case import Side

LONG_RUN, REPEATS = 12, 3


def _time(side: Side, folder: Path, pipe: Connection) -> None:
    """A long run is timed once. A short one is timed again, without its loading and compiling."""
    work, times = side(folder), []
    pipe.send(None)
    while len(times) <= REPEATS and sum(times) < LONG_RUN:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    pipe.send(median(times[1:] or times))


def measure(side: Side, folder: Path) -> tuple[float, float]:
    """Return the seconds, and the peak megabytes of the process or of the command that it runs."""
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    worker = context.Process(target=_time, args=(side, folder, theirs))
    worker.start()
    theirs.close()
    ours.recv()
    process, own, command = psutil.Process(worker.pid), 0, 0
    while not ours.poll(0.02):
        with suppress(psutil.Error):
            own = max(own, process.memory_info().rss)
            command = max([command, *(each.memory_info().rss for each in process.children())])
    seconds = ours.recv()
    worker.join()
    return seconds, (command or own) / 1e6
