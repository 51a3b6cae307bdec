"""From the files of trackers and GPS loggers to trials."""
