"""All that kempe needs of numba's private names: a shorter compiler pipeline, and a cache.

Importing this module fails if one of those names has moved. `jit` then does without it, so the
kernels give the same results, but are compiled on every run.
"""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.cpu import CPUContext, CPUTargetOptions
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from kempe.kernels.cache import COMPILING, KernelFiles, say_compiling, warn_once

# Overriding a name that has moved would fail late or never, so each is looked up here.
_NAMES = (
    JITCodeLibrary._optimize_functions,
    JITCodeLibrary._optimize_final_module,
    JITCodeLibrary._finalize_final_module,
    CPUContext.get_executable,
    CompileResult._reduce,
    CompileResult._rebuild,
    CPUTargetOptions._nrt,
)


class _KernelLibrary(JITCodeLibrary):
    """LLVM optimizes the kernel once its helpers are linked in, and not function by function."""

    def _optimize_functions(self, module: Any) -> None:
        pass


class _HelperLibrary(_KernelLibrary):
    """A helper is only ever inlined, so it needs neither optimizing nor machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, _: None, *others: Any) -> None:
        super().__init__(typing, target, _KernelLibrary(target.codegen(), "kernel"), *others)
        self.state.library.enable_object_caching()


class _HelperCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, _: None, *others: Any) -> None:
        super().__init__(typing, target, _HelperLibrary(target.codegen(), "helper"), *others)
        # numba needs a distinct built-in function as the entry point, though it never calls it.
        self.state.targetctx.get_executable = lambda *_: [].copy


# Kernels allocate nothing, so they need no reference counts.
OPTIONS = {"_nrt": False}
KERNEL_OPTIONS = OPTIONS | {"pipeline_class": _KernelCompiler}
HELPER_OPTIONS = OPTIONS | {"pipeline_class": _HelperCompiler, "no_cpython_wrapper": True}


class _Cache(NullCache):
    """What a numba dispatcher asks before it compiles, and tells afterward."""

    def __init__(self, function: Callable[..., Any], files: KernelFiles) -> None:
        self._function, self._files = function, files

    def load_overload(self, signature: Any, target: Any) -> Any:
        """The compiled code, or None whatever is wrong with its file."""
        with suppress(Exception):
            for code in self._files.read(self._key(signature, target.codegen())):
                return CompileResult._rebuild(target, *pickle.loads(code))
        COMPILING.set()
        say_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            key, code = self._key(signature, compiled.codegen), dumps(compiled._reduce())
            if not compiled.library.has_dynamic_globals and self._files.write(key, code):
                return
        warn_once(
            "kempe cannot save its compiled code, so each run compiles again: "
            "set NUMBA_CACHE_DIR to a writable folder"
        )

    def _key(self, signature: Any, codegen: Any) -> str:
        """All that decides the machine code, besides the source."""
        closure = [cell.cell_contents for cell in self._function.__closure__ or ()]
        versions = sys.implementation.cache_tag, getattr(sys, "abiflags", ""), numba.__version__
        machine = bool(numba.config.BOUNDSCHECK), codegen.magic_tuple()
        return repr((signature, closure, versions, machine))


def cache_folders() -> list[Path]:
    """NUMBA_CACHE_DIR if it is set, and else the package's own folder and then the user's."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "kempe")]
    return [Path(__file__).with_name("__pycache__"), Path(user_cache_dir("kempe", False))]


def save_on_disk(dispatcher: Any, name: str) -> KernelFiles:
    """Make a dispatcher keep its compiled code in files with this name."""
    files = KernelFiles(cache_folders(), name)
    dispatcher._cache = _Cache(dispatcher.py_func, files)
    return files
