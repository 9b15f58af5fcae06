"""The one place that sets numba's options."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]
# A value inside a kernel whose width or signedness varies with the specialization.
Word = Any

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing, and so needs no reference counts."""
    return njit(cache=True, _nrt=False, **_OPTIONS)(function)


def allocating_kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that creates or returns arrays."""
    return njit(cache=True, **_OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small function that allocates nothing into each kernel that calls it."""
    return njit(forceinline=True, _nrt=False, **_OPTIONS)(function)
