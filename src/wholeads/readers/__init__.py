"""Reading the files of trackers, GPS loggers and tag receivers. Each half loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wholeads.readers.detections.read import read_detections
    from wholeads.readers.tracks.read import read_tracks

__all__ = ["read_detections", "read_tracks"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"{__name__}.{name.removeprefix('read_')}.read"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
