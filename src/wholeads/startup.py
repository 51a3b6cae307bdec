"""Settings of the command's own process. A small run is mostly imports, and these shorten them."""

import atexit
import gc
import os
import sys


def tune_process() -> None:
    """Call this before anything large is imported, and never in a process that is not ours."""
    # Matrix products run on one thread, so a pool of them would only delay the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and looking through them is a sixth of a small run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # The thread that feeds the drawing process must not wait long for its turn.
    sys.setswitchinterval(0.001)
    # Where Dask is installed, xarray loads it only to ask whether an array is one of Dask's.
    if not any(word.startswith("--scheduler") for word in sys.argv):
        sys.modules.setdefault("dask", None)  # type: ignore[arg-type]
