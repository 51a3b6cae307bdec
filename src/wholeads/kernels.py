"""How every hot loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk.

    Kernels are serial and release the GIL. The executor runs them on all cores, in tasks whose
    bounds do not depend on the number of threads.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # With neither the package nor the home folder writable, kernels are compiled in every run.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a step of a kernel. It may not allocate, which frees it from counting references."""
    lean: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", forceinline=True, **lean)(function))
