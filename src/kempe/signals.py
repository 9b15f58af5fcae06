"""Changing, for a while, how the signals that stop a process are handled."""

import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def handling(numbers: Iterable[int], handler: Any) -> Iterator[None]:
    """Handle these signals in this way. Python allows that in the main thread only."""
    allowed = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if allowed}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Run the Python handlers of `STOPS` only after the block."""
    caught: list[int] = []
    handled = [number for number in STOPS if callable(signal.getsignal(number))]
    try:
        with handling(handled, lambda number, _: caught.append(number)):
            yield
    finally:
        for number in caught:
            signal.raise_signal(number)
