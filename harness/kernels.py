"""Compiled inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba on first call, to run without the GIL, and keep the result for later processes.

    Numba takes a third of a second to import, so import a module of kernels only where it is used.
    """
    import numba

    try:
        return cast(Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:
        # Neither the installation nor the user's cache folder can be written.
        return cast(Function, numba.njit(nogil=True)(function))
