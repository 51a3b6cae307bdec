"""Drawing on a second core: a process that loads Matplotlib while the first reads and analyses.

It takes pictures from its standard input and ends when that closes, so it never outlives the run.
"""

from __future__ import annotations

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wholeads.report.parts import Part, Picture

# The contents of a picture's files, by their kind.
Files = dict[str, bytes]
# The second process draws this many in the time that the first would need to load Matplotlib.
WORTH_JOINING = 5


class SecondProcess:
    """The process, and the pictures that it has been given."""

    def __init__(self) -> None:
        self.given: dict[Picture, Future[Files]] = {}
        self._thread = ThreadPoolExecutor(1)
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )

    def give(self, pictures: Iterable[Picture]) -> None:
        """Queue those that are new."""
        for picture in _largest_first(pictures):
            if picture not in self.given:
                self.given[picture] = self._thread.submit(self._exchange, picture)

    def close(self) -> None:
        """End the process, whatever it is doing."""
        self._process.kill()
        self._thread.shutdown(cancel_futures=True)
        self._process.communicate()

    def _exchange(self, picture: Picture) -> Files:
        self._process.stdin.write(pickle.dumps(picture))
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


_second: ContextVar[SecondProcess | None] = ContextVar("second", default=None)


@contextmanager
def second_process() -> Iterator[None]:
    """Let another process share the drawing of the reports that are saved within."""
    second = None if os.environ.get("NUMBA_NUM_THREADS") == "1" else SecondProcess()
    token = _second.set(second)
    try:
        yield
    finally:
        _second.reset(token)
        if second:
            second.close()


def begin_drawing(sections: Iterable[Sequence[Part]]) -> None:
    """Give the pictures among these parts to the second process, if there is one."""
    from wholeads.report.parts import Picture

    if second := _second.get():
        second.give(part for parts in sections for part in parts if isinstance(part, Picture))


def drawn(pictures: Sequence[Picture]) -> Iterator[tuple[Picture, Files]]:
    """Yield every picture with its files, drawing here what the second process has not begun.

    A picture that fails there is drawn here too, where its error can be seen.
    """
    there: dict[Picture, Future[Files]] = {}
    if second := _second.get():
        second.give(pictures)
        there, second.given = second.given, {}
    joins = sum(not future.done() for future in there.values()) > WORTH_JOINING
    if joins:
        import_module("wholeads.report.render")
    for picture in _largest_first(pictures):
        if picture not in there or (joins and there[picture].cancel()):
            there.pop(picture, None)
            yield picture, _here(picture)
    for picture in filter(there.__contains__, pictures):
        yield picture, _here(picture) if there[picture].exception() else there[picture].result()


def _largest_first(pictures: Iterable[Picture]) -> list[Picture]:
    """Leave the quick ones for last, so that both processes end together."""
    return sorted(pictures, key=lambda picture: -picture.size[0] * picture.size[1])


def _here(picture: Picture) -> Files:
    from wholeads.report import render

    return render.rendered(picture)


def _serve() -> None:
    gc.disable()
    import_module("wholeads.report.render").warm_up()
    gc.freeze()
    with suppress(EOFError):
        while True:
            sys.stdout.buffer.write(pickle.dumps(_here(pickle.load(sys.stdin.buffer))))
            sys.stdout.buffer.flush()
            gc.collect()


if __name__ == "__main__":
    _serve()
