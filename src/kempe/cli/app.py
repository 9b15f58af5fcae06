"""Turns each command's function into a typer command, and each error into an exit code."""

import atexit
import gc
import io
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import wraps
from importlib import import_module
from inspect import Parameter, Signature, getdoc, signature
from typing import Annotated, Any

import typer

from kempe import __version__
from kempe.cli.terminal import notices, on_interrupt, say
from kempe.errors import BudgetError, KempeError, NoColoringError

# Each is a function in the module of the same name.
COMMANDS = (
    "sample",
    "color",
    "count",
    "list",
    "marginals",
    "polynomial",
    "explain",
    "check",
    "generate",
    "mixing",
    "sweep",
)
BAD_INPUT, NO_COLORING, GAVE_UP, CLOSED_PIPE = 2, 3, 4, 141


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, by default the process's own, and exit."""
    if arguments is None:
        _prepare_process()
    # Python's own handler would wait for the compiler or a library call to return.
    with on_interrupt(signal.SIG_DFL):
        app = typer.Typer(
            add_completion=False,
            no_args_is_help=True,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"]},
            epilog="Exit codes: 1 check found a fault, 2 bad input, 3 no coloring, 4 gave up.",
        )
        app.callback()(_program)
        for name in COMMANDS:
            app.command()(_command(getattr(import_module(f"kempe.cli.{name}"), name)))
        app(arguments, prog_name="kempe")


def _prepare_process() -> None:
    # Searching numba's objects for garbage, as it loads and at exit, is a quarter of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        # With standard error closed, `print` would put messages among the data.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"kempe {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Uniformly random proper colorings of a graph, and their number, with a guarantee."""


def _command(function: Callable[..., None]) -> Callable[..., None]:
    """Show typer each dataclass among the parameters as its fields, and rebuild it for the call."""
    groups: dict[str, Any] = {}
    parameters: list[Parameter] = []
    for name, parameter in signature(function).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(function)
    def run(**values: Any) -> None:
        with _exit_codes(), notices():
            built = {
                name: group(**{field: values.pop(field) for field in signature(group).parameters})
                for name, group in groups.items()
            }
            function(**built, **values)

    flat = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    # Typer would keep the docstring's line breaks inside a paragraph.
    run.__doc__ = re.sub(r"(?<=\S)\n(?=\S)", " ", getdoc(function) or "")
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


@contextmanager
def _exit_codes() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        raise typer.Exit(CLOSED_PIPE) from None
    except NoColoringError as error:
        raise _failure(NO_COLORING, "no coloring", error) from None
    except BudgetError as error:
        raise _failure(GAVE_UP, "gave up", error) from None
    except MemoryError:
        raise _failure(GAVE_UP, "gave up", "out of memory") from None
    except KempeError as error:
        raise _failure(BAD_INPUT, "error", error) from None
    except OSError as error:
        _discard_output()
        place = f"{error.filename}: " if error.filename else ""
        raise _failure(BAD_INPUT, "error", f"{place}{error.strerror or error}") from None


def _failure(code: int, kind: str, cause: object) -> typer.Exit:
    # The library's advice names its own arguments.
    message = re.sub(
        r'\b(require|method|device|budget)="?(\w+(?:[.+]\d+)*)"?', r"--\1 \2", str(cause)
    )
    switch = r"\b(allow_clashes|fewest|reserve_fixed|fixed_may_touch)=True"
    message = re.sub(switch, lambda match: "--" + match[1].replace("_", "-"), message)
    message = message.replace("kempe.color", "`kempe color`")
    say(message if message.lower().startswith(kind) else f"{kind}: {message}")
    return typer.Exit(code)


def _discard_output() -> None:
    """Keep Python from failing again when it flushes standard output at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
