"""Turns each command's function into a typer command, and each error into an exit code."""

import atexit
import gc
import io
import os
import re
import shlex
import signal
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from inspect import Parameter, Signature, getdoc
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand

from kempe import __version__
from kempe.cli.declaring import PANELS, Declared, call_with, flag_of, flat_parameters
from kempe.cli.parsing import is_file
from kempe.cli.terminal import notices, on_interrupt, say
from kempe.errors import BudgetError, InputError, KempeError, NoColoringError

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
    "test",
    "generate",
    "mixing",
    "sweep",
    "compile",
)
BAD_INPUT, NO_COLORING, GAVE_UP, CLOSED_PIPE = 2, 3, 4, 141


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, by default the process's own, and exit."""
    if arguments is None:
        _prepare_process()
    # Python's own handler would wait for the compiler or a library call to return.
    with on_interrupt(signal.SIG_DFL):
        make_app()(arguments, prog_name="kempe")


def make_app() -> typer.Typer:
    """The typer application with all commands."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        epilog="Exit codes: 1 check found a fault, 2 bad input, 3 no coloring, 4 gave up.",
    )
    app.callback()(_program)
    for name in COMMANDS:
        function = getattr(import_module(f"kempe.cli.{name}"), name)
        app.command(name, cls=_Command)(_callback(function))
    return app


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


class _Command(TyperCommand):
    """A command that keeps its line as typed, and refuses an option that is given twice."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["command"] = shlex.join(["kempe", ctx.info_name, *args])
        for parameter, times in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if times > 1:
                say(f"error: {parameter.opts[-1]} is given {times} times: give it once")
                raise typer.Exit(BAD_INPUT)
        return super().parse_args(ctx, args)


def _callback(function: Callable[..., None]) -> Callable[..., None]:
    """The function that typer calls for a command, with all its options as parameters."""
    parameters = {parameter.name: parameter for parameter in flat_parameters(function)}
    declared: dict[str, Declared] = {
        name: get_args(parameter.annotation)[1]
        for name, parameter in parameters.items()
        if parameter.annotation is not typer.Context
    }

    def run(**values: Any) -> None:
        with _exit_codes(declared), notices():
            call_with(function, values | _checked(declared, values))

    shown = [parameters[name] for name in parameters.keys() - declared.keys()]
    for name in sorted(declared, key=lambda name: _place(declared[name])):
        shown.append(_for_typer(parameters[name], declared[name]))
    shown = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in shown]
    run.__signature__ = Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    # Typer would keep the docstring's line breaks inside a paragraph.
    run.__doc__ = re.sub(r"(?<=\S)\n(?=\S)", " ", getdoc(function) or "")
    return run


def _place(declared: Declared) -> int:
    return (*PANELS, declared.panel).index(declared.panel)


def _for_typer(parameter: Parameter, declared: Declared) -> Parameter:
    kind = str if declared.parse else get_args(parameter.annotation)[0]
    details: dict[str, Any] = {"help": declared.help, "metavar": declared.metavar}
    if declared.positional:
        return parameter.replace(annotation=Annotated[kind, typer.Argument(**details)])
    # A switch that is off by default needs no --no- form.
    flags = declared.flags or [flag_of(parameter.name)] * (parameter.default is False)
    info = typer.Option(*flags, rich_help_panel=declared.panel, **details)
    return parameter.replace(annotation=Annotated[kind, info])


def _checked(declared: dict[str, Declared], values: dict[str, Any]) -> dict[str, Any]:
    """The parsed values of the options that were given, if they go together and harm no file."""
    from kempe.io.output.guard import check_outputs

    used = {name: values[name] for name in declared if values[name] is not None}
    used = {name: value for name, value in used.items() if value is not False}
    for name, text in used.items():
        flag = (flag_of(name), *declared[name].flags)[-1]
        if (needs := declared[name].needs.split()) and not used.keys() & needs:
            missing = " or ".join(map(flag_of, needs))
            raise InputError(f"{flag} is for {missing}, which is missing")
        try:
            used[name] = parse(text) if (parse := declared[name].parse) else text
        except ValueError as error:
            raise InputError(f"{flag}: {error}") from None
    inputs, outputs = (
        [values[name] for name in used if declared[name].role == role]
        for role in ("input", "output")
    )
    if inputs.count("-") > 1:
        raise InputError("two inputs cannot both come from standard input")
    if "encoding" in used and not any(map(is_file, inputs)):
        raise InputError("--encoding is for a file to read, but there is none")
    check_outputs(outputs, inputs)
    return used


@contextmanager
def _exit_codes(options: Collection[str]) -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        raise typer.Exit(CLOSED_PIPE) from None
    except NoColoringError as error:
        raise _failure(NO_COLORING, "no coloring", _with_flags(error, options)) from None
    except BudgetError as error:
        raise _failure(GAVE_UP, "gave up", _with_flags(error, options)) from None
    except MemoryError:
        raise _failure(GAVE_UP, "gave up", "out of memory") from None
    except KempeError as error:
        raise _failure(BAD_INPUT, "error", _with_flags(error, options)) from None
    except OSError as error:
        _discard_output()
        place = f"{error.filename}: " if error.filename else ""
        raise _failure(BAD_INPUT, "error", f"{place}{error.strerror or error}") from None


def _with_flags(error: Exception, options: Collection[str]) -> str:
    """The library's message, with its keywords written as this command's options."""

    def as_flag(match: re.Match[str]) -> str:
        name, _, value = match.groups()
        return match[0] if name not in options else f"{flag_of(name)} {value}".removesuffix(" True")

    keyword = r"""(?<![\w'"])(\w+)=(["']?)(\w+(?:[.+-]\d+)*%?)\2"""
    return re.sub(keyword, as_flag, str(error)).replace("kempe.color", "`kempe color`")


def _failure(code: int, kind: str, message: str) -> typer.Exit:
    says_so = code == NO_COLORING and message.lower().startswith(kind)
    say(message if says_so else f"{kind}: {message}")
    return typer.Exit(code)


def _discard_output() -> None:
    """Keep Python from failing again when it flushes standard output at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
