"""A generator and its arguments as one word, such as `gnp:1000:10` or `grid:8x8:diagonals`."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter, getmembers, isfunction, signature
from typing import Any

from kempe.arguments import Seed, suggestion
from kempe.errors import InputError
from kempe.generators import classic, lattices, random
from kempe.model.graph import Graph

GENERATORS: dict[str, Callable[..., Graph]] = {
    name: function
    for module in (classic, lattices, random)
    for name, function in getmembers(module, isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}


def from_spec(spec: str, seed: Seed = None) -> Graph:
    """Make the graph that a text such as `gnp:1000:10` names, as the commands do.

    The text is a generator's name and its arguments, with colons between. An `x` may stand for any
    colon but the first. A last word, `periodic` or `diagonals`, turns that keyword on.

    Parameters
    ----------
    spec : str
        A generator's name and arguments.
    seed : int, SeedSequence or Generator, optional
        Decides the graph. By default each call is fresh.

    Returns
    -------
    Graph
        What that generator returns.

    Examples
    --------
    >>> from_spec("grid:8x8")
    <kempe.Graph with 64 vertices and 112 edges>
    >>> from_spec("regular:1e3:4", seed=1).m
    2000
    >>> from_spec("cubic:3x3x3:periodic").m
    81
    """
    name, words, switches = split_spec(spec)
    keywords = dict.fromkeys(switches, True) | ({"seed": seed} if is_random(spec) else {})
    return GENERATORS[name](*map(parse_number, words), **keywords)


def split_spec(spec: str) -> tuple[str, list[str], list[str]]:
    """Split a spec into its generator's name, the text of its numbers, and its switches.

    A switch is a last word that turns a keyword on, such as `periodic`. The form is checked.
    """
    name = _name(spec)
    rest = spec.partition(":")[2]
    words = re.split("[:x×]", rest) if rest else []
    switches = [words.pop()] if words and words[-1] in _switches(name) else []
    parameters = numerical_parameters(name)
    needed = sum(parameter.default is Parameter.empty for parameter in parameters)
    if not needed <= len(words) <= len(parameters):
        raise InputError(f"{spec!r} does not have the form {usage(name)}")
    return name, words, switches


def is_random(spec: str) -> bool:
    """Whether the graph depends on the seed."""
    return GENERATORS[_name(spec)].__module__ == random.__name__


def usage(name: str) -> str:
    """A generator's spec with its arguments' names, such as `chordal:N[:K]`."""
    numbers = (
        (":{}" if parameter.default is Parameter.empty else "[:{}]").format(parameter.name.upper())
        for parameter in numerical_parameters(name)
    )
    return "".join([name, *numbers, *(f"[:{word}]" for word in _switches(name))])


def numerical_parameters(name: str) -> list[Parameter]:
    """A generator's parameters that a spec gives as numbers, in their order."""
    parameters = signature(GENERATORS[name]).parameters.values()
    return [p for p in parameters if p.name != "seed" and p.kind is not Parameter.KEYWORD_ONLY]


def _switches(name: str) -> list[str]:
    parameters = signature(GENERATORS[name]).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is Parameter.KEYWORD_ONLY]


def _name(spec: str) -> str:
    name = spec.partition(":")[0].replace("-", "_")
    if name not in GENERATORS:
        hint = suggestion(name, GENERATORS) or f"; the generators are {', '.join(GENERATORS)}"
        raise InputError(f"no generator is named {name!r}{hint}")
    return name


def parse_number(text: str) -> Any:
    """An int if the text's value is whole, and else a float."""
    with suppress(ValueError):
        # A float would round a long seed.
        if not math.isnan(value := int(text) if text.strip().isdecimal() else float(text)):
            return int(value) if value % 1 == 0 else value
    raise InputError(f"{text!r} is not a number")
