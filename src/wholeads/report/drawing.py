"""Drawing on a second core: a process that loads Matplotlib while the first reads and analyses.

It takes pictures from its standard input and ends when that closes, so it never outlives the run.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wholeads.report.parts import Picture
    from wholeads.resampling.executor import Progress

# The second process draws this many in the time that the first would need to load Matplotlib.
WORTH_JOINING = 4
_second: ContextVar[Any] = ContextVar("second", default=None)


@contextmanager
def second_process() -> Iterator[None]:
    """Let another process share the drawing of the reports that are saved within."""
    if os.environ.get("NUMBA_NUM_THREADS") == "1":
        yield
        return
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    token = _second.set(process)
    try:
        yield
    finally:
        _second.reset(token)
        process.kill()
        process.communicate()


@contextmanager
def drawing(
    pictures: "Sequence[Picture]", folder: Path, progress: "Progress | None"
) -> Iterator[None]:
    """Save the pictures in `folder`, starting while the body runs if there is a second process."""
    waiting = deque(sorted(pictures, key=lambda picture: picture.size[0] * picture.size[1]))
    saved: set[str] = set()

    def draw(queue: "deque[Picture]", save: "Callable[[Picture], object]") -> None:
        for picture in _taken(queue):
            save(picture)
            saved.add(picture.name)
            if progress:
                progress("Drawing figures", len(saved), len(pictures))

    if (process := _second.get()) is None:
        yield
    else:
        with ThreadPoolExecutor(1) as thread:
            there = thread.submit(draw, waiting, lambda picture: _send(process, picture, folder))
            try:
                yield
                if len(waiting) > WORTH_JOINING:
                    draw(waiting, _saver(folder))
                there.exception()
            except BaseException:
                process.kill()
                raise
    # If the other process failed, its picture fails again here, where the error can be seen.
    if left := deque(picture for picture in pictures if picture.name not in saved):
        draw(left, _saver(folder))


def _taken(queue: "deque[Picture]") -> "Iterator[Picture]":
    with suppress(IndexError):
        while True:
            yield queue.pop()


def _saver(folder: Path) -> "Callable[[Picture], None]":
    from wholeads.report import render

    return lambda picture: render.save_picture(picture, folder)


def _send(process: Any, picture: "Picture", folder: Path) -> None:
    process.stdin.write(pickle.dumps((picture, folder)))
    process.stdin.flush()
    pickle.load(process.stdout)


def _serve() -> None:
    gc.disable()
    from wholeads.report.render import save_picture, warm_up

    import_module("wholeads.plots")
    warm_up()
    gc.freeze()
    with suppress(EOFError):
        while True:
            save_picture(*pickle.load(sys.stdin.buffer))
            pickle.dump(None, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            gc.collect()


if __name__ == "__main__":
    _serve()
