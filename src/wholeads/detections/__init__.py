"""Analyses of tag detections."""
