"""Compiled kernels on disk, in a form that can neither change a result nor stop a run.

numba's own cache has an index beside numbered data files. Two first runs at once can leave it
pointing at another signature's code. Here each signature has one file, which appears whole by a
rename and holds its own key and checksum, so there is nothing to lock.
"""

import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, config, serialize

_CHECKSUM_BYTES = sha256().digest_size


class KernelCache(caching.NullCache):
    """What a numba dispatcher asks before it compiles, and tells afterward.

    The function's name must change whenever its source or a callee's does.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _storage(self) -> Any:
        """Finds numba's usual folder, or raises if none is writable, and serializes code."""
        return caching.CompileResultCacheImpl(self._function)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The compiled code, or None whatever is wrong with its file."""
        with suppress(Exception):
            key = self._key(sig, target_context.codegen())
            content = self._path(key).read_bytes()
            checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if sha256(body).digest() == checksum:
                saved_key, code = pickle.loads(body)
                if saved_key == key:
                    return self._storage.rebuild(target_context, code)
        _say_compiling()
        return None

    def has_code(self) -> bool:
        """Whether any signature has been saved."""
        with suppress(Exception):
            folder = Path(self._storage.locator.get_cache_path())
            return any(folder.glob(f"{self._storage.filename_base}.*.kernel"))
        return False

    def save_overload(self, sig: Any, compiled: Any) -> None:
        try:
            if self._storage.check_cachable(compiled):
                key = self._key(sig, compiled.codegen)
                body = serialize.dumps((key, self._storage.reduce(compiled)))
                self._storage.locator.ensure_cache_path()
                _write_whole(self._path(key), sha256(body).digest() + body)
        except Exception:
            _say_unsaved()

    def _key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        """All that decides the machine code."""
        closure = [cell.cell_contents for cell in self._function.__closure__ or ()]
        compiler = numba.__version__, bool(config.BOUNDSCHECK), codegen.magic_tuple()
        return self._storage.filename_base, sig, closure, compiler

    def _path(self, key: tuple[Any, ...]) -> Path:
        digest = sha256(repr(key).encode()).hexdigest()[:16]
        return Path(self._storage.locator.get_cache_path(), f"{key[0]}.{digest}.kernel")


def _write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f"{os.urandom(8).hex()}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _say_compiling() -> None:
    if "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()):
        print("kempe is compiling for this machine; later runs start faster", file=sys.stderr)


@cache
def _say_unsaved() -> None:
    # Logged, since a warning can be set to raise.
    logging.getLogger("kempe").warning(
        "kempe cannot save its compiled code, so each run compiles again: "
        "set NUMBA_CACHE_DIR to a writable folder"
    )
