"""The one place that sets numba's options."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from numba import njit, types
from numpy.typing import NDArray

from kempe.kernels.cache import KernelCache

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
def _source(module: str) -> bytes:
    """The source of a module of this package, or of all the modules in one of its folders."""
    path = Path(__file__).parent.joinpath(*module.split(".")[2:])
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path.with_suffix(".py")]
    return b"".join(file.read_bytes() for file in files)


@cache
def _checksum(module: str) -> int:
    """Of a module's source, and that of every kernel module that it imports, however indirectly."""
    modules = [module]
    for found in modules:
        imported = re.findall(rb"(?:from|import) (kempe\.kernels[\w.]*)", _source(found))
        modules += sorted({name.decode() for name in imported} - set(modules))
    return crc32(b"".join(map(_source, modules)))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing, and so needs no reference counts."""
    # Compiled code is saved under the function's name. With a checksum of all that the function
    # can call in that name, an upgrade never runs the old code.
    function.__qualname__ += f"_{_checksum(function.__module__):08x}"
    compiled = njit(**_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small function that allocates nothing into each kernel that calls it."""
    return njit(forceinline=True, **_OPTIONS)(function)
