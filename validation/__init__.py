"""Simulation studies that regenerate docs/validation.md."""
