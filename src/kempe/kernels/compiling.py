"""The state of the process while numba makes or loads a kernel's code."""

import gc
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from kempe.kernels.cache import COMPILING, warn_once

_lock = threading.RLock()
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if name in dir(signal)
]


@contextmanager
def _signals_held() -> Iterator[None]:
    """Run signal handlers afterward, since LLVM's callbacks into Python swallow exceptions."""
    caught: list[int] = []
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else []
    handlers = {n: handler for n in numbers if callable(handler := signal.getsignal(n))}
    for number in handlers:
        signal.signal(number, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in caught:
            signal.raise_signal(number)


@contextmanager
def compiler_settings() -> Iterator[None]:
    """Let one thread compile, with no garbage collection and no interruption. It may be nested."""
    from numba import config

    with _lock, _signals_held():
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
