"""The options that many commands share: the seed, the method, the machine and the output."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated, Any

from kempe.cli import parsing
from kempe.cli.declaring import COLORS, COMMON, MACHINE, METHOD, OUTPUT, option, output_file
from kempe.cli.terminal import progress_bar, say
from kempe.methods import registry

_LEVELS = "The weakest guarantee to accept: unchecked, diagnosed, estimated, proved or exact."


def size_option(help: str) -> Any:
    """The option -n, with what it counts in one command."""
    return option(COMMON, help, "-n", "--size", metavar="N", parse=parsing.whole_number)


Size = Annotated[int, size_option("The number of samples.")]
Eps = Annotated[
    float, option(METHOD, "The most total variation between a sample and its law.", metavar="X")
]
Budget = Annotated[
    float, option(METHOD, "Multiplies the work limit, which is about a minute.", metavar="X")
]
Decomposition = Annotated[
    str | None, option(METHOD, "Your tree decomposition: a PACE .td.", metavar="FILE", role="input")
]
Threads = Annotated[
    int | None, option(MACHINE, "Use at most so many. By default, one a core.", metavar="N")
]
Device = Annotated[str, option(MACHINE, "cpu, or cuda to run chains on a GPU.", metavar="NAME")]
Scheduler = Annotated[str | None, option(MACHINE, "Run on this Dask cluster.", metavar="ADDRESS")]
AsJson = Annotated[bool, option(OUTPUT, "Print JSON.", "--json")]
Plot = Annotated[str | None, output_file(COMMON, "Draw a picture: .png, .svg, .pdf or .jpg.")]
UpToRenaming = Annotated[
    bool, option(COLORS, "Colorings that only exchange interchangeable colors are one.")
]


@dataclass
class Output:
    """Where a command's data goes."""

    output: Annotated[
        str | None,
        output_file(COMMON, "Write here, in the format that the suffix names.", "-o", "--output"),
    ] = None
    output_format: Annotated[
        str | None, option(OUTPUT, "The format to write, whatever the suffix.", metavar="NAME")
    ] = None

    @property
    def target(self) -> tuple[str, str | None]:
        """The path and the format, as the library's writers take them."""
        return self.output or "-", self.output_format


@dataclass
class Seed:
    """The user's seed, or a fresh one that is told when a result depends on it."""

    seed: Annotated[int | None, option(COMMON, "Makes the run repeatable.", metavar="N")] = None

    @cached_property
    def number(self) -> int:
        """The seed, for a result that may not depend on it."""
        return int.from_bytes(os.urandom(6)) if self.seed is None else self.seed

    @property
    def value(self) -> int:
        """The seed, for a result that depends on it. A fresh one is told to the user."""
        self.tell()
        return self.number

    def tell(self) -> None:
        """Say a fresh seed, once."""
        if self.seed is None:
            self.seed = self.number
            say(f"to repeat this run: --seed {self.seed}")


@dataclass
class Planning:
    """The library's keywords that choose a method."""

    require: Annotated[str, option(METHOD, _LEVELS, metavar="LEVEL")] = "diagnosed"
    method: Annotated[
        str, option(METHOD, f"One of: {', '.join(registry.NAMES)}.", metavar="NAME")
    ] = registry.AUTO
    budget: Budget = 1.0
    decomposition: Decomposition = None

    def arguments(self) -> dict[str, Any]:
        """The keywords."""
        return asdict(self)


@dataclass
class Drawing(Planning):
    """The method, the number of samples, and how near they must be to their law."""

    size: Size = 1
    eps: Eps = 0.01


@dataclass
class Workers:
    """Where the work runs."""

    threads: Threads = None
    scheduler: Scheduler = None

    @contextmanager
    def arguments(self, bar: bool = True) -> Iterator[dict[str, Any]]:
        """The library's `threads`, `executor`, `progress` and, if there is one, `device`."""
        arguments = asdict(self)
        with ExitStack() as stack:
            if (address := arguments.pop("scheduler")) is not None:
                from kempe.runtime.executors import connect

                arguments["executor"] = stack.enter_context(connect(address))
            progress = stack.enter_context(progress_bar()) if bar else None
            yield {"executor": None, **arguments, "progress": progress}


@dataclass
class Machine(Workers):
    """Where the work runs, for commands that can use a GPU."""

    device: Device = "cpu"
