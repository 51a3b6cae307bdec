"""Cutting resamples into batches, so that memory does not grow with their number."""


def batches(total: int, size: int) -> list[range]:
    """Split `range(total)` into runs of at most `size`. Key a batch's stream by its `start`."""
    return [range(start, min(start + size, total)) for start in range(0, total, size)]
