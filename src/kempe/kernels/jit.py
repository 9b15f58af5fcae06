"""The decorators of all compiled code, and the one place that sets numba's options.

Importing numba takes longer than a small job, so it waits until something must run natively.
"""

import re
import sys
from collections.abc import Callable
from functools import cache, cached_property, partial, update_wrapper
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any
from zlib import crc32

import kempe.kernels.interpreter as interpreter
from kempe.kernels.cache import KernelFiles, warn_once
from kempe.kernels.compiling import compiler_settings

# A value inside a kernel whose width or signedness varies with the specialization.
Word = Any

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Interpreted array accesses that take about as long as importing numba, and as one compilation.
_TO_IMPORT, _TO_COMPILE = 150_000, 150_000


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._name), name)


numba: Any = _LazyModule("numba")
types: Any = _LazyModule("numba.core.types")
cgutils: Any = _LazyModule("numba.core.cgutils")
_extending: Any = _LazyModule("numba.extending")
_before_import = interpreter.StepLimit(_TO_IMPORT)


@cache
def _internals() -> Any:
    """The module `numba_internals`, or a stand-in that leaves numba as it is."""
    try:
        import kempe.kernels.numba_internals as internals
    except (ImportError, AttributeError):
        warn_once(f"kempe cannot save code compiled by numba {numba.__version__}: upgrade kempe")
        options = dict.fromkeys(["OPTIONS", "KERNEL_OPTIONS", "HELPER_OPTIONS"], _OPTIONS)
        return SimpleNamespace(**options, save_on_disk=lambda _, name: KernelFiles([], name))
    return internals


class _Constant:
    def __init__(self, value: int) -> None:
        self._value = value

    def __index__(self) -> int:
        return self._value


def _register_constants() -> None:
    _extending.typeof_impl.register(_Constant)(lambda value, _: _literal(value))


@cache
def _literal(value: _Constant) -> Any:
    return types.IntegerLiteral(int(value))


# What numba must be told before it compiles anything.
_waiting_registrations: list[Callable[[], Any]] = [_register_constants]


@cache
def constant(value: int) -> Any:
    """An int argument that a kernel is specialized for: each value is compiled apart."""
    return _Constant(int(value))


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _rebound(function: Any, translate: Callable[[Any], Any]) -> Any:
    """A copy of the function that sees each of its globals translated."""
    space = dict(function.__globals__)
    space |= {name: translate(space[name]) for name in _names_in(function.__code__) & space.keys()}
    copy = FunctionType(function.__code__, space, None, function.__defaults__, function.__closure__)
    copy.__qualname__, copy.__module__ = function.__qualname__, function.__module__
    return copy


def _native(value: Any) -> Any:
    return value.native if isinstance(value, _Deferred) else value


def _interpreted(value: Any) -> Any:
    return value.interpreted if isinstance(value, _Deferred) else interpreter.translated(value)


class _Deferred:
    """A function that `decorate` hands to numba once it is needed. `python` can stand in for it."""

    def __init__(self, function: Any, decorate: Callable[[Any], Any], python: Any = None) -> None:
        update_wrapper(self, function)
        self.py_func, self._decorate, self._python = function, decorate, python
        self._native: Any = None

    # Python 3.11's `cached_property` takes a lock, which could deadlock with the compiler's.
    @property
    def native(self) -> Any:
        if self._native is None:
            with compiler_settings():
                while _waiting_registrations:
                    _waiting_registrations.pop()()
                self._native = self._native or self._decorate(_rebound(self.py_func, _native))
        return self._native

    @cached_property
    def interpreted(self) -> Any:
        return self._python or _rebound(self.py_func, _interpreted)

    def __call__(self, *arguments: Any) -> Any:
        return self.native(*arguments)


class _Helper(_Deferred):
    """Its native form can only be inlined, so a call from Python compiles it as a kernel."""

    @cached_property
    def _as_kernel(self) -> _Deferred:
        return _Deferred(self.py_func, _dispatcher)

    def __call__(self, *arguments: Any) -> Any:
        return self._as_kernel(*arguments)


class _Interpretable(_Deferred):
    """It runs as Python for as long as that is quicker than getting its compiled code."""

    @cached_property
    def _before_compiling(self) -> interpreter.StepLimit:
        return interpreter.StepLimit(0 if self.native.files.exist() else _TO_COMPILE)

    def __call__(self, *arguments: Any) -> Any:
        if interpreter.ENABLED and "numba" not in sys.modules:
            done, result = interpreter.attempt(self.interpreted, arguments, _before_import)
            if done:
                return result
        if interpreter.ENABLED and self._before_compiling.left > 0 and not self.native.overloads:
            done, result = interpreter.attempt(self.interpreted, arguments, self._before_compiling)
            if done:
                return result
        return self.native(*arguments)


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


def _dispatcher(function: Any) -> Any:
    dispatcher = numba.njit(**_OPTIONS | _internals().KERNEL_OPTIONS)(function)
    dispatcher.compile = compiler_settings()(dispatcher.compile)
    return dispatcher


def _saved_kernel(function: Any) -> Any:
    # With a checksum of all that the function can call in its name, an upgrade never runs old code.
    function.__qualname__ += f"_{_checksum(function.__module__):08x}"
    name = re.sub("[<>]", "", f"{function.__module__}.{function.__qualname__}")
    dispatcher = _dispatcher(function)
    dispatcher.files = _internals().save_on_disk(dispatcher, name.removeprefix("kempe.kernels."))
    return dispatcher


def _inlined(function: Any) -> Any:
    return numba.njit(forceinline=True, **_OPTIONS | _internals().HELPER_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing, and so needs no reference counts."""
    return _Deferred(function, _saved_kernel)


def interpretable(function: Callable[..., Any]) -> Any:
    """A `kernel` that small jobs need not compile. The tests hold both ways equal."""
    return _Interpretable(function, _saved_kernel)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small function that allocates nothing into each kernel that calls it."""
    return _Helper(function, _inlined)


def intrinsic(function: Any = None, *, python: Any = None, **options: Any) -> Any:
    """numba's `intrinsic`. `python` does the same for the interpreter."""
    if function is None:
        return partial(intrinsic, python=python, **options)

    def decorate(bound: Any) -> Any:
        return (_extending.intrinsic(**options) if options else _extending.intrinsic)(bound)

    return _Deferred(function, decorate, python)


def overload(stub: Callable[..., Any]) -> Callable[[Any], None]:
    """numba's `overload`. The chosen function is inlined, and sees each `constant`'s value."""

    def register(function: Any) -> None:
        inlined = _OPTIONS | _internals().HELPER_OPTIONS | {"forceinline": True}
        decorate = _extending.overload(stub, prefer_literal=True, jit_options=inlined)
        decorate(_rebound(function, _native))

    return lambda function: _waiting_registrations.append(partial(register, function))
