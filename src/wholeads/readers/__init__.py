"""Reading the files of trackers, GPS loggers and tag receivers."""

from wholeads.readers.detections import read_detections
from wholeads.readers.tracks import read_tracks

__all__ = ["read_detections", "read_tracks"]
