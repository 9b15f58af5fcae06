"""Running a kernel's own source as Python, with the arithmetic that it has when compiled.

NumPy's small integers would overflow where numba widens them, so a kernel sees Python ints, and
`Unsigned` for uint64. A run that proves too long is undone, and left to the compiled code.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

ENABLED = True
# A call with a larger array is sure to be too long.
_LARGEST_ARRAY = 2**17


class Unsigned(int):
    """A uint64."""

    def __new__(cls, value: Any) -> "Unsigned":
        return super().__new__(cls, int(value) & (2**64 - 1))

    def __invert__(self) -> "Unsigned":
        return Unsigned(~int(self))


def _wrapping(operation: Callable[..., Any], reflected: bool) -> Callable[..., Any]:
    def method(own: Unsigned, other: Any) -> Any:
        pair = int(own), int(other) if isinstance(other, int) else other
        result = operation(*(pair[::-1] if reflected else pair))
        return Unsigned(result) if isinstance(result, int) else result

    return method


for _name in ("add", "sub", "mul", "floordiv", "mod", "and", "or", "xor", "lshift", "rshift"):
    setattr(Unsigned, f"__{_name}__", _wrapping(getattr(operator, f"__{_name}__"), False))
    setattr(Unsigned, f"__r{_name}__", _wrapping(getattr(operator, f"__{_name}__"), True))


def _wrapped(value: Any, bits: int, signed: bool) -> int:
    half = signed << bits - 1
    return (int(value) + half) % (1 << bits) - half


_NUMPY = SimpleNamespace(
    inf=np.inf,
    uint64=Unsigned,
    int64=lambda value: _wrapped(value, 64, True),
    uint32=lambda value: _wrapped(value, 32, False),
)


@dataclass
class StepLimit:
    """The array accesses that may still be interpreted."""

    left: float


class _TooLong(Exception):
    pass


class _View:
    """An array that counts its accesses, and logs what each write replaces."""

    def __init__(self, array: Any, limit: StepLimit, log: list[tuple[Any, Any, Any]]) -> None:
        self._array, self._limit, self._log = array, limit, log
        self.size, self.shape = array.size, array.shape

    def __len__(self) -> int:
        return len(self._array)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        self._limit.left -= 1
        if self._limit.left < 0:
            raise _TooLong
        found = self._array[index]
        if type(found) is np.ndarray:
            return _View(found, self._limit, self._log)
        return _scalar(found)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._limit.left -= 1
        array, kind = self._array, self._array.dtype.kind
        self._log.append((array, index, array[index]))
        array[index] = _wrapped(value, 8 * array.itemsize, kind == "i") if kind in "iu" else value


def _scalar(value: np.generic) -> Any:
    return Unsigned(value) if type(value) is np.uint64 else value.item()


def translated(value: Any, limit: StepLimit | None = None, log: Any = None) -> Any:
    """An argument, or a global constant, as an interpreted kernel must see it."""
    if isinstance(value, np.ndarray):
        if limit and value.size > _LARGEST_ARRAY:
            raise _TooLong
        return _View(value, limit or StepLimit(np.inf), log)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), (translated(each, limit, log) for each in value))
    if isinstance(value, np.generic):
        return _scalar(value)
    return _NUMPY if value is np else Unsigned if value is np.uint64 else value


def _returned(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_returned, value))
    return int(value) if isinstance(value, Unsigned) else value


def attempt(function: Any, arguments: tuple[Any, ...], limit: StepLimit) -> tuple[bool, Any]:
    """Whether the call ended within the limit, and its result. If not, nothing has changed."""
    log: list[tuple[Any, Any, Any]] = []
    try:
        return True, _returned(function(*translated(arguments, limit, log)))
    # Compiled code goes on with an infinity where Python raises.
    except (_TooLong, ArithmeticError):
        for array, index, value in reversed(log):
            array[index] = value
        return False, None
