"""Seeds, batches, p-values and multiple testing, for both halves."""
