"""How an option is declared: once, as an annotated parameter of a command or field of a dataclass.

A dataclass among a command's parameters, or among another's fields, adds all its own fields as
options. A name that occurs in several is one option. `app.py` shows typer the flat list.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from inspect import Parameter, signature
from typing import Any, Literal

# The help page's panels, in their order. The first is typer's own.
COMMON, GRAPH, READING, COLORS, RULES = None, "Graph", "Reading files", "Colors", "Rules"
OUTPUT, METHOD, MACHINE = "Output", "Method", "Machine"
PANELS = (COMMON, GRAPH, READING, COLORS, RULES, OUTPUT, METHOD, MACHINE)


@dataclass(frozen=True)
class Declared:
    """An option or, if its `metavar` comes with `positional`, an argument.

    `parse` turns its text into its value, and raises ValueError at bad text. `needs` names the
    parameters of which one must be given too. `role` says that its text may name a file.
    """

    panel: str | None
    help: str
    flags: tuple[str, ...] = ()
    metavar: str | None = None
    parse: Callable[[str], Any] | None = None
    needs: str = ""
    role: Literal["input", "output"] | None = None
    positional: bool = False


def option(panel: str | None, help: str, *flags: str, **details: Any) -> Declared:
    """An option in one of the help page's panels. Its flag is by default its parameter's name."""
    return Declared(panel, help, flags, **details)


def input_file(panel: str | None, help: str, *flags: str, **details: Any) -> Declared:
    """An option that may name a file to read, which no output may then replace."""
    return option(panel, help, *flags, role="input", **{"metavar": "FILE", **details})


def output_file(panel: str | None, help: str, *flags: str, **details: Any) -> Declared:
    """An option that names a file to write, which is checked before the work."""
    return option(panel, help, *flags, role="output", metavar="FILE", **details)


def argument(metavar: str, help: str) -> Declared:
    """A positional argument that may name a file to read."""
    return Declared(COMMON, help, metavar=metavar, role="input", positional=True)


def flag_of(name: str) -> str:
    """The long flag of a parameter."""
    return "--" + name.replace("_", "-")


def flat_parameters(owner: Callable[..., Any]) -> Iterator[Parameter]:
    """The parameters of a command, with each dataclass replaced by its fields."""
    for parameter in signature(owner).parameters.values():
        if is_dataclass(group := parameter.annotation):
            yield from flat_parameters(group)  # type: ignore[arg-type]
        else:
            yield parameter


def call_with(owner: Callable[..., Any], values: dict[str, Any]) -> Any:
    """Call a command with the values of its flat parameters, building each dataclass first."""
    arguments = {
        name: call_with(kind, values) if is_dataclass(kind) else values[name]  # type: ignore[arg-type]
        for name, parameter in signature(owner).parameters.items()
        for kind in [parameter.annotation]
    }
    return owner(**arguments)


def given(group: Any) -> dict[str, Any]:
    """A dataclass's fields that differ from their defaults, as keywords for the library."""
    values = ((field, getattr(group, field.name)) for field in fields(group))
    return {field.name: value for field, value in values if value is not field.default}
