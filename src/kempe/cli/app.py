"""Builds the program from the commands' modules, and turns each error into an exit code."""

import atexit
import gc
import io
import os
import re
import shlex
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from inspect import getdoc
from typing import Any

import click

from kempe import __version__
from kempe.cli.declaring import SECTIONS, Call, Option, flag_of
from kempe.cli.parsing import is_file
from kempe.cli.terminal import INTERRUPTED, notices, on_interrupt, say
from kempe.errors import BudgetError, InputError, KempeError, NoColoringError

# Each is a module of this package.
COMMANDS = (
    *("sample", "color", "count", "list", "marginals", "polynomial", "explain"),
    *("check", "test", "generate", "mixing", "sweep", "compile"),
)
BAD_INPUT, NO_COLORING, GAVE_UP, CLOSED_PIPE = 2, 3, 4, 141


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, by default the process's own, and exit."""
    if arguments is None:
        _prepare_process()
    # Python's own handler would wait for the compiler or a library call to return.
    with on_interrupt(signal.SIG_DFL):
        make_app()(arguments, prog_name="kempe")


def make_app() -> click.Group:
    """The program, with all its commands."""
    app = click.Group(
        commands=list(map(_Command, COMMANDS)),
        help="Uniformly random proper colorings of a graph, and their number, with a guarantee.",
        epilog="Exit codes: 1 check found a fault, 2 bad input, 3 no coloring, 4 gave up.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.list_commands = lambda ctx: list(COMMANDS)  # type: ignore[method-assign]
    return click.version_option(__version__, message="kempe %(version)s")(app)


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


class _Command(click.Command):
    """The command of one module. click splits its line, and the values are checked here."""

    def __init__(self, name: str) -> None:
        module = import_module(f"kempe.cli.{name}")
        # Of two options with one name the later holds, so a command can adapt a shared one.
        self.options: dict[str, Option] = {option.name: option for option in module.OPTIONS}
        self._run = module.run
        # A backspace tells click not to refill a paragraph, here one that ends in an example.
        text = re.sub(r"(?m)^(?=.+\n  \S)", "\b\n", getdoc(module.run) or "")
        parameters = list(map(_for_click, self.options.values()))
        super().__init__(name, params=parameters, help=text, short_help=text.partition("\n")[0])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in SECTIONS}
        for option in self.options.values():
            sections.setdefault(option.section, []).append((option.usage, option.description))
        for title in filter(sections.get, sections):
            with formatter.section(title):
                formatter.write_dl(sections[title])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["line"] = shlex.join(["kempe", str(self.name), *args])
        for parameter, times in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if times > 1:
                ctx.fail(f"{parameter.opts[-1]} is given {times} times: give it once")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        try:
            try:
                with notices():
                    self._run(Call(line=ctx.meta["line"], **self._values(ctx.params)))
            finally:
                sys.stdout.flush()
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(CLOSED_PIPE)
        except OSError as error:
            _discard_output()
            place = f"{error.filename}: " if error.filename else ""
            say(f"error: {place}{error.strerror or error}")
            ctx.exit(BAD_INPUT)
        except MemoryError:
            say("gave up: out of memory")
            ctx.exit(GAVE_UP)
        except KempeError as error:
            ctx.exit(self._report(error))

    def _values(self, texts: dict[str, Any]) -> dict[str, Any]:
        """Each option's value, once those that were given go together and endanger no file."""
        from kempe.io.output.guard import check_outputs

        given = [option for name, option in self.options.items() if texts[name] is not None]
        for option in given:
            if (needs := option.needs.split()) and all(texts[name] is None for name in needs):
                missing = " or ".join(map(flag_of, needs))
                raise InputError(f"{option.flags[-1]} is for {missing}, which is missing")
        inputs = [texts[option.name] for option in given if option.file == "input"]
        if inputs.count("-") > 1:
            raise InputError("two inputs cannot both come from standard input")
        if texts.get("encoding") is not None and not any(map(is_file, inputs)):
            raise InputError("--encoding is for a file to read, but there is none")
        check_outputs([texts[option.name] for option in given if option.file == "output"], inputs)
        values = {name: option.default for name, option in self.options.items()}
        for option in given:
            try:
                text = texts[option.name]
                values[option.name] = option.parse(text) if option.parse else text
            except ValueError as error:
                raise InputError(f"{option.flags[-1]}: {error}") from None
        return values

    def _report(self, error: KempeError) -> int:
        """Print the library's message with its keywords as options, and return the exit code."""

        def as_option(match: re.Match[str]) -> str:
            name, _, value = match.groups()
            option = f"{flag_of(name)} {value}".removesuffix(" True")
            return option if name in self.options else match[0]

        keyword = r"""(?<![\w'"])(\w+)=(["']?)(\w+(?:[.+-]\d+)*%?)\2"""
        message = re.sub(keyword, as_option, str(error)).replace("kempe.color", "`kempe color`")
        if isinstance(error, NoColoringError):
            say(message if message.lower().startswith("no coloring") else f"no coloring: {message}")
            return NO_COLORING
        say(f"{'gave up' if isinstance(error, BudgetError) else 'error'}: {message}")
        return GAVE_UP if isinstance(error, BudgetError) else BAD_INPUT


def _for_click(option: Option) -> click.Parameter:
    """The parameter from which click gives text, True or False for a switch, or None if absent."""
    if not option.flags:
        return click.Argument([option.name])
    if option.usage.endswith(option.flags[-1]):
        return click.Option([*option.flags, option.name], is_flag=True, default=None)
    return click.Option([*option.flags, option.name], required=option.required)


def _discard_output() -> None:
    """Keep Python from failing again when it flushes standard output at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
