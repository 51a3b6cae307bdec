"""Who leads whom in a group of animals, and by what rules.

Single steps are in `wholeads.tracks`, `wholeads.detections`, `wholeads.plots` and
`wholeads.simulate`. Names load on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wholeads.errors import InputError
from wholeads.version import __version__

if TYPE_CHECKING:
    from wholeads import detections, plots, simulate, tracks
    from wholeads.detections.data import Detections
    from wholeads.readers import read_detections, read_tracks
    from wholeads.resampling.executor import Executor
    from wholeads.results import DetectionResult, TrackResult, analyse_detections, analyse_tracks
    from wholeads.tracks.data import Tracks

__all__ = [
    "DetectionResult",
    "Detections",
    "Executor",
    "InputError",
    "TrackResult",
    "Tracks",
    "__version__",
    "analyse_detections",
    "analyse_tracks",
    "detections",
    "plots",
    "read_detections",
    "read_tracks",
    "simulate",
    "tracks",
]

_HOMES = {
    "Detections": "detections.data",
    "Executor": "resampling.executor",
    "Tracks": "tracks.data",
    **dict.fromkeys(["read_detections", "read_tracks"], "readers"),
    **dict.fromkeys(["DetectionResult", "analyse_detections"], "results"),
    **dict.fromkeys(["TrackResult", "analyse_tracks"], "results"),
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"wholeads.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"wholeads.{name}")
    raise AttributeError(f"module 'wholeads' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
