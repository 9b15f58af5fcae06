"""The options that commands share. A dataclass among a command's parameters adds all its fields."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated, Any

from typer import Option

from kempe.cli.terminal import progress_bar, say
from kempe.methods import registry

GRAPH, COLORS, METHOD, MACHINE, OUTPUT = "Graph", "Colors", "Method", "Machine", "Output"


def option(panel: str | None, help: str, *names: str, metavar: str | None = None) -> Any:
    """An option in one of the help page's panels."""
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


def whole_number(text: str) -> int:
    """Also reads `1e6`."""
    if not float(text).is_integer():
        raise ValueError(f"{text} is not a whole number")
    return int(float(text))


def a_file(panel: str, help: str, *names: str) -> Any:
    """An option that names a file."""
    return option(panel, help, *names, metavar="FILE")


Size = Annotated[
    int, Option("-n", "--size", help="The number of samples.", metavar="N", parser=whole_number)
]
Eps = Annotated[float, option(METHOD, "The most total variation from uniform.", metavar="X")]
Budget = Annotated[float, option(METHOD, "Multiplies the work limit.", metavar="X")]
Decomposition = Annotated[str | None, a_file(METHOD, "Your tree decomposition, as a PACE .td.")]
Threads = Annotated[int | None, option(MACHINE, "By default, every core.", metavar="N")]
Device = Annotated[str, option(MACHINE, "cpu or cuda.", metavar="NAME")]
Scheduler = Annotated[str | None, option(MACHINE, "Run on this Dask cluster.", metavar="ADDRESS")]
AsJson = Annotated[bool, option(OUTPUT, "Print JSON.", "--json")]
Plot = Annotated[str | None, a_file(OUTPUT, "Draw a picture: .png, .svg or .pdf.")]
Output = Annotated[
    str | None,
    a_file(OUTPUT, "Write here, in the format that the suffix names.", "-o", "--output"),
]
OutputFormat = Annotated[
    str | None, option(OUTPUT, "The format to write, whatever the suffix.", metavar="NAME")
]


@dataclass
class Seed:
    seed: Annotated[int | None, option(None, "Makes the run repeatable.", metavar="N")] = None

    @cached_property
    def number(self) -> int:
        """The user's seed or a fresh one, for a result that may not depend on it."""
        return int.from_bytes(os.urandom(6)) if self.seed is None else self.seed

    @property
    def value(self) -> int:
        """The same number, for a result that does."""
        self.tell()
        return self.number

    def tell(self) -> None:
        """Say a fresh seed, once."""
        if self.seed is None:
            self.seed = self.number
            say(f"to repeat this run: --seed {self.seed}")


@dataclass
class Planning:
    require: Annotated[
        str,
        option(
            METHOD,
            "The weakest of: unchecked, diagnosed, estimated, proved, exact.",
            metavar="LEVEL",
        ),
    ] = "diagnosed"
    method: Annotated[
        str,
        option(METHOD, f"One of: {', '.join(registry.NAMES)}.", metavar="NAME"),
    ] = registry.AUTO
    budget: Budget = 1.0
    decomposition: Decomposition = None

    def arguments(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class Workers:
    threads: Threads = None
    scheduler: Scheduler = None

    @contextmanager
    def arguments(self) -> Iterator[dict[str, Any]]:
        """The library's `threads`, `executor`, `progress` and, if there is one, `device`."""
        arguments = asdict(self)
        with ExitStack() as stack:
            if (address := arguments.pop("scheduler")) is not None:
                from kempe.runtime.executors import connect

                arguments["executor"] = stack.enter_context(connect(address))
            yield {"executor": None, **arguments, "progress": stack.enter_context(progress_bar())}


@dataclass
class Machine(Workers):
    device: Device = "cpu"
