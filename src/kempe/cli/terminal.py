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

import kempe
from kempe.signals import handling
from kempe.text import counted, vertices

if TYPE_CHECKING:
    from kempe.runtime import Progress

# Work that ends sooner than this, in seconds, shows no bar.
BAR_DELAY = 0.7


def say(text: str) -> None:
    """Tell the user something, apart from the data."""
    print(text, file=sys.stderr, flush=True)


def json_text(data: Any) -> str:
    """Data as one line of JSON."""
    return json.dumps(data, ensure_ascii=False, allow_nan=False, default=str)


def print_json(data: Any) -> None:
    """Print data as one line of JSON."""
    print(json_text(data))


def say_size(name: str, graph: "kempe.Graph") -> None:
    """Tell the user how many vertices and edges were read or made."""
    say(f"{name}: {vertices(graph.n)}, {counted(graph.m, 'edge')}")


def say_guarantee(guarantee: "kempe.Guarantee") -> None:
    """Tell the user how far the result can be trusted."""
    say(f"guarantee: {guarantee}")


@contextmanager
def on_interrupt(handler: Any) -> Iterator[None]:
    """Handle Ctrl-C and a polite kill in this way for a while, unless they are being ignored."""
    numbers = signal.SIGINT, signal.SIGTERM
    with handling([n for n in numbers if signal.getsignal(n) != signal.SIG_IGN], handler):
        yield


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def notices() -> Iterator[None]:
    """Show how each table was read, and each warning as one line."""
    logger, handler = logging.getLogger("kempe.io"), _Teller()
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
