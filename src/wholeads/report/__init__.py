"""The files of a run: tables, figures and the report."""
