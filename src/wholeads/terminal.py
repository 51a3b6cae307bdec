"""What the command shows while it works and when it is done."""

import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
P_VALUE = re.compile(r"\bp (=|<|<=) ")


def printable(text: object) -> str:
    """Keep names from a file from steering the terminal."""
    return CONTROL_CHARACTERS.sub(" ", str(text))


def print_wrapped(lines: list[str], bullet: str = "") -> None:
    """Print each line as a paragraph, or as an item of a list."""
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    wrapper = textwrap.TextWrapper(
        width - 1, bullet, "  ", break_on_hyphens=False, break_long_words=False
    )
    for line in lines:
        kept_together = P_VALUE.sub(lambda found: found[0].replace(" ", "\0"), printable(line))
        print(wrapper.fill(kept_together).replace("\0", " "))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Show one bar on standard error, if that is a terminal, and clear it afterwards."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)

        def show(label: str, done: int, total: int) -> None:
            if label != bar.tasks[0].description:
                bar.reset(task)
            bar.update(task, description=label, completed=done, total=total)

        yield show
