"""What a benchmark case is. Each side runs in a process of its own, for its peak memory."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Given a scratch folder, does the untimed set-up and returns the work to time.
Side = Callable[[Path], Callable[[], object]]


@dataclass(frozen=True)
class Case:
    """One row. `baseline_scale` scales up a baseline that does only part of the work."""

    name: str
    work: str
    ours: Side
    target: str = ""
    baseline: Side | None = None
    baseline_name: str = ""
    baseline_scale: float = 1.0


def growth(name: str, work: str, large: Side, small: Side) -> Case:
    """Set a piece of work beside a tenth of itself."""
    return Case(f"growth-{name}", work, large, "at most 12x the time", small, "a tenth of it")
