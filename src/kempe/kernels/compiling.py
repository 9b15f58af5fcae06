"""The state of the process while numba makes or loads a kernel's code."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from kempe.kernels.cache import COMPILING, warn_once
from kempe.signals import signals_deferred

_lock = threading.RLock()


@contextmanager
def compiler_settings() -> Iterator[None]:
    """Let one thread compile, with no garbage collection and no interruption. It may be nested."""
    from numba import config

    # LLVM's callbacks into Python would swallow the exception of a Ctrl-C.
    with _lock, signals_deferred():
        disabled, collecting, nested = config.DISABLE_JIT, gc.isenabled(), COMPILING.is_set()
        if disabled:
            warn_once("NUMBA_DISABLE_JIT does not apply to kempe, whose kernels are partly LLVM")
        config.DISABLE_JIT = False
        # The compiler makes millions of objects, which the collector would scan again and again.
        gc.disable()
        try:
            yield
        finally:
            config.DISABLE_JIT = disabled
            if collecting:
                gc.enable()
            if not nested:
                COMPILING.clear()
