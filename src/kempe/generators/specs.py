"""A generator and its arguments as one word, such as `gnp:1000:10` or `grid:8x8`."""

import re
from collections.abc import Callable
from inspect import Parameter, getmembers, isfunction, signature

from kempe.arguments import Seed, suggestion
from kempe.errors import InputError
from kempe.generators import classic, random
from kempe.model.graph import Graph

GENERATORS: dict[str, Callable[..., Graph]] = {
    name: function
    for module in (classic, random)
    for name, function in getmembers(module, isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}


def from_spec(spec: str, seed: Seed = None) -> Graph:
    """The graph that `name:argument:argument` names. An `x` may stand for a later colon.

    >>> from_spec("grid:8x8")
    <kempe.Graph with 64 vertices and 112 edges>
    >>> from_spec("regular:1e3:4", seed=1).m
    2000
    """
    name, words = split_spec(spec)
    parameters = _parameters(name)
    needed = sum(parameter.default is Parameter.empty for parameter in parameters)
    if not needed <= len(words) <= len(parameters):
        raise InputError(f"{spec!r} does not have the form {usage(name)}")
    numbers = [_number(word, spec) for word in words]
    return GENERATORS[name](*numbers, **({"seed": seed} if is_random(spec) else {}))


def split_spec(spec: str) -> tuple[str, list[str]]:
    """The generator's name, checked, and the text of each argument."""
    name, _, rest = spec.partition(":")
    name = name.replace("-", "_")
    if name not in GENERATORS:
        hint = suggestion(name, GENERATORS) or f"; the generators are {', '.join(GENERATORS)}"
        raise InputError(f"no generator is named {name!r}{hint}")
    return name, re.split("[:x×]", rest) if rest else []


def is_random(spec: str) -> bool:
    """Whether the graph depends on the seed."""
    return GENERATORS[split_spec(spec)[0]].__module__ == random.__name__


def usage(name: str) -> str:
    """A generator's spec with its arguments' names, such as `chordal:N[:K]`."""
    return name + "".join(
        (":{}" if parameter.default is Parameter.empty else "[:{}]").format(parameter.name.upper())
        for parameter in _parameters(name)
    )


def _parameters(name: str) -> list[Parameter]:
    parameters = signature(GENERATORS[name]).parameters.values()
    return [parameter for parameter in parameters if parameter.name != "seed"]


def _number(word: str, spec: str) -> float:
    try:
        number = float(word)
    except ValueError:
        raise InputError(f"{word!r} in {spec!r} is not a number") from None
    return int(number) if number.is_integer() else number
