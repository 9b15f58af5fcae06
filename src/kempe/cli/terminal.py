"""What the user sees and does at the terminal: messages, the progress bar and Ctrl-C."""

import json
import logging
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from kempe.signals import handling

if TYPE_CHECKING:
    from kempe.runtime import Progress

# Work that ends sooner than this, in seconds, shows no bar.
BAR_DELAY = 0.7
# The exit code after Ctrl-C.
INTERRUPTED = 130


def say(text: str) -> None:
    """Print a message on standard error, apart from the data."""
    print(text, file=sys.stderr, flush=True)


def json_text(data: Any) -> str:
    """Data as one line of JSON."""
    return json.dumps(data, ensure_ascii=False, allow_nan=False, default=str)


@contextmanager
def on_interrupt(handler: Any) -> Iterator[None]:
    """Handle SIGINT and SIGTERM in this way during a block, unless they are being ignored."""
    numbers = signal.SIGINT, signal.SIGTERM
    with handling([n for n in numbers if signal.getsignal(n) != signal.SIG_IGN], handler):
        yield


@contextmanager
def notices() -> Iterator[None]:
    """Show how each table was read, and each warning as one line."""
    logger, handler = logging.getLogger("kempe.io"), logging.StreamHandler(sys.stderr)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"note: {message}")
            yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress_bar(stage: str = "planning") -> Iterator["Progress | None"]:
    """A bar on standard error, if that is a terminal, which appears once the work proves long."""
    if not sys.stderr.isatty():
        yield None
        return
    with closing(_Bar(stage)) as bar:
        yield bar


class _Bar:
    """A `Progress` that rich draws, and that says "compiling" while numba does."""

    def __init__(self, stage: str) -> None:
        from rich import console, progress, text

        from kempe.kernels.cache import COMPILING

        stage_column = progress.TextColumn("")
        stage_column.render = lambda task: text.Text(  # type: ignore[method-assign]
            "compiling" if COMPILING.is_set() else task.description
        )
        self.display = progress.Progress(
            stage_column,
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=console.Console(file=sys.stderr),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        )
        self.task = self.display.add_task(stage, total=None)
        self.timer = threading.Timer(BAR_DELAY, self._show)
        self.timer.start()

    def close(self) -> None:
        self.timer.cancel()
        self.timer.join()
        if self.display.live.is_started:
            self.display.stop()

    def _show(self) -> None:
        self.display.start()
        # Ctrl-C ends the process at once, which would leave the cursor hidden.
        self.display.console.show_cursor(True)

    def begin(self, stage: str, work: float | None) -> None:
        # Rich's own `reset` cannot go back to an unknown total.
        task = self.display.tasks[0]
        task.description, task.total, task.completed, task.finished_time = stage, work, 0, None

    def advance(self, work: float) -> None:
        self.display.advance(self.task, work)
