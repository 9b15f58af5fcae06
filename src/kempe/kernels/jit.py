"""The one place that sets numba's options."""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit, types
from numpy.typing import NDArray

Array = NDArray[Any]
# A value inside a kernel whose width or signedness varies with the specialization.
Word = Any

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Constant:
    def __init__(self, value: int) -> None:
        self._numba_type_ = types.IntegerLiteral(value)

    def __index__(self) -> int:
        return self._numba_type_.literal_value


@cache
def constant(value: int) -> Any:
    """An int argument that a kernel is specialized for: each value is compiled apart."""
    return _Constant(int(value))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing, and so needs no reference counts."""
    return njit(cache=True, _nrt=False, **_OPTIONS)(function)


def allocating_kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that creates or returns arrays."""
    return njit(cache=True, **_OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small function that allocates nothing into each kernel that calls it."""
    return njit(forceinline=True, _nrt=False, **_OPTIONS)(function)
