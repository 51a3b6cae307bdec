"""Analyses of video and GPS tracks."""
