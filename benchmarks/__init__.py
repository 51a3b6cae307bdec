"""Timings that regenerate the table in docs/performance.md."""
