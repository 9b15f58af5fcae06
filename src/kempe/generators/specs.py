"""A generator and its arguments as one word, such as `gnp:1000:10` or `grid:8x8:diagonals`."""

import re
from collections.abc import Callable
from inspect import Parameter, getmembers, isfunction, signature
from typing import NamedTuple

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


class Spec(NamedTuple):
    name: str
    # The text of each numerical argument that is given.
    words: list[str]
    # The keywords that are turned on, such as `periodic`.
    switches: list[str]


def from_spec(spec: str, seed: Seed = None) -> Graph:
    """The graph that `name:argument:argument` names. An `x` may stand for a later colon.

    A last word, `periodic` or `diagonals`, turns that keyword on. `seed` decides a random graph.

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
    return GENERATORS[name](*(_number(word, spec) for word in words), **keywords)


def split_spec(spec: str) -> Spec:
    """The parts of a spec, whose name and form are checked."""
    name = _name(spec)
    rest = spec.partition(":")[2]
    words = re.split("[:x×]", rest) if rest else []
    switches = [words.pop()] if words and words[-1] in _switches(name) else []
    parameters = numerical_parameters(name)
    needed = sum(parameter.default is Parameter.empty for parameter in parameters)
    if not needed <= len(words) <= len(parameters):
        raise InputError(f"{spec!r} does not have the form {usage(name)}")
    return Spec(name, words, switches)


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


def _number(word: str, spec: str) -> float:
    try:
        number = float(word)
    except ValueError:
        raise InputError(f"{word!r} in {spec!r} is not a number") from None
    return int(number) if number.is_integer() else number
