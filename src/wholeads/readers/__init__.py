"""Reading the files of trackers, GPS loggers and tag receivers."""

from wholeads.readers.detections.read import read_detections
from wholeads.readers.tracks.read import read_tracks

__all__ = ["read_detections", "read_tracks"]
