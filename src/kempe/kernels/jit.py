"""The one place that sets numba's options."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from numba import njit, types
from numpy.typing import NDArray

Array = NDArray[Any]
# A value inside a kernel whose width or signedness varies with the specialization.
Word = Any

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


class _Constant:
    def __init__(self, value: int) -> None:
        self._numba_type_ = types.IntegerLiteral(value)

    def __index__(self) -> int:
        return self._numba_type_.literal_value


@cache
def constant(value: int) -> Any:
    """An int argument that a kernel is specialized for: each value is compiled apart."""
    return _Constant(int(value))


@cache
def _checksum() -> int:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return crc32(b"".join(source.read_bytes() for source in sources))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing, and so needs no reference counts."""
    # numba would miss a change in a callee's file, and run the old code after an upgrade. It names
    # a cache after the function, so the name gets a checksum of every kernel.
    function.__qualname__ += f"_{_checksum():08x}"
    return njit(cache=True, **_OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small function that allocates nothing into each kernel that calls it."""
    return njit(forceinline=True, **_OPTIONS)(function)
