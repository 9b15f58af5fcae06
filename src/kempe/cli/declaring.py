"""How an option is declared, and how a command receives the values of its options.

Each command is a module with a tuple `OPTIONS` and a function `run(call)`, whose docstring is its
help text.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Literal

from kempe.cli.terminal import say

# The sections of a help page, in their order.
COMMON, GRAPH, READING, COLORS, RULES = "Options", "Graph", "Reading files", "Colors", "Rules"
OUTPUT, METHOD, MACHINE = "Output", "Method", "Machine"
SECTIONS = (COMMON, GRAPH, READING, COLORS, RULES, OUTPUT, METHOD, MACHINE)


@dataclass(frozen=True)
class Option:
    """One option or positional argument.

    `usage` is written as in a manual page: "-n, --size N", "--edges", "--header/--no-header" or
    "GRAPH". `parse` turns the text into the value, and raises ValueError at bad text. `needs` names
    the options of which one must be given too. `file` says that the text may name a file, so that
    no output of a call replaces one of its inputs.
    """

    section: str
    usage: str
    help: str
    parse: Callable[[str], Any] | None = None
    file: Literal["input", "output"] | None = None
    needs: str = ""
    default: Any = None
    required: bool = False

    @cached_property
    def flags(self) -> list[str]:
        """The words of `usage` that begin with a dash. A positional argument has none."""
        return [word.rstrip(",") for word in self.usage.split() if word.startswith("-")]

    @cached_property
    def name(self) -> str:
        """The option's name in Python: an attribute of `Call`, and a keyword argument of kempe."""
        word = (self.flags or [self.usage])[-1].partition("/")[0]
        return word.strip("-").replace("-", "_").lower()

    @property
    def description(self) -> str:
        """Its whole entry on a help page."""
        default = f" Default: {self.default}." * (self.default is not None)
        return self.help + default + " Required." * self.required


def flag_of(name: str) -> str:
    """The long flag for a keyword."""
    return "--" + name.replace("_", "-")


class Call(SimpleNamespace):
    """The value of each of a command's options, or None, and the command `line` as it was typed."""

    _announced = False

    def given(self, *options: Option) -> dict[str, Any]:
        """Those of the options that have a value, as keywords for the library."""
        values = {option.name: vars(self).get(option.name) for option in options}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def target(self) -> tuple[str, str | None]:
        """The path and the format of the output, as the library's writers take them."""
        return self.output or "-", self.output_format

    @cached_property
    def silent_seed(self) -> int:
        """The user's seed or a fresh one, for a result that may turn out not to depend on it."""
        return int.from_bytes(os.urandom(6)) if self.seed is None else self.seed

    def announce_seed(self) -> int:
        """The same seed, for a result that depends on it. A fresh one is shown to the user once."""
        if self.seed is None and not self._announced:
            say(f"to repeat this run: --seed {self.silent_seed}")
        self._announced = True
        return self.silent_seed
