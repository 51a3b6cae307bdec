"""Files in, `Tracks` or `Detections` out."""
