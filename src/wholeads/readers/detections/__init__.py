"""From the files of receivers and feeders to detections."""
