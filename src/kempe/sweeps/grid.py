"""The points of a sweep, from text such as `gnp:1e3,1e4:5..10`."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.generators.specs import numerical_parameters, split_spec

MAX_POINTS = 10**6
# As a generator's argument, this repeats the one before it.
SAME = "="

# The generator's arguments, then q and the seed.
Point = tuple[float, ...]
Values = int | str | Iterable[int]


@dataclass(frozen=True)
class Grid:
    """`names` are a point's coordinates, and `axes` the values of those that vary on their own."""

    # Its name, and the word after its numbers if there is one: `cubic:periodic`.
    generator: str
    names: tuple[str, ...]
    axes: dict[str, list[Any]]

    @property
    def points(self) -> list[Point]:
        free = list(self.axes)
        sources: list[int] = []
        for name in self.names:
            sources.append(free.index(name) if name in free else sources[-1])
        return [tuple(values[i] for i in sources) for values in product(*self.axes.values())]

    def spec(self, point: Point) -> str:
        """The point's graph, as `kempe generate` takes it."""
        name, *switches = self.generator.split(":")
        return ":".join([name, *map(str, point[:-2]), *switches])


def make_grid(graphs: str, colors: Values, seeds: Values) -> Grid:
    """Validate the user's description of a grid.

    >>> make_grid("grid:2,4x=", "3..4", 1).points
    [(2, 2, 3, 1), (2, 2, 4, 1), (4, 4, 3, 1), (4, 4, 4, 1)]
    """
    if not isinstance(graphs, str):
        raise InputError(f"graphs must be text such as 'gnp:100,1000:10', not {graphs!r}")
    generator, words, switches = split_spec(graphs)
    parameters = numerical_parameters(generator)
    words += [str(parameter.default) for parameter in parameters[len(words) :]]
    names = [parameter.name for parameter in parameters]
    axes = {
        name: _numbers(name, word)
        for name, word in zip(names, words, strict=True)
        if word != SAME or name == names[0]
    }
    axes |= {"q": _whole_numbers("q", colors), "seed": _whole_numbers("seed", seeds)}
    whole_number("the number of rows", math.prod(map(len, axes.values())), 1, MAX_POINTS)
    return Grid(":".join([generator, *switches]), (*names, "q", "seed"), axes)


def number(text: str) -> Any:
    """An int if the text's value is whole, else a float. Raises ValueError if it is neither."""
    if text.strip().isdecimal():
        return int(text)
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return int(value) if value.is_integer() else value


def _numbers(name: str, text: str) -> list[Any]:
    if re.search(r",0\d\d\b", text):
        raise InputError(f"{name}: commas part the values, so write {text!r} without grouping")
    values: list[Any] = []
    for word in text.split(","):
        try:
            first, *rest = map(number, word.split(".."))
            last, step = (*rest, 1) if len(rest) == 1 else rest or (first, 1)
            span = range(first, last + 1, step) if rest else [first]
            if step < 1 or not span or "..." in word:
                raise ValueError(word)
        except (TypeError, ValueError):
            raise InputError(
                f"{name}: {word!r} is not a number, or whole numbers FIRST..LAST[..STEP]"
            ) from None
        values += islice(span, MAX_POINTS + 1 - len(values))
    return _distinct(name, values)


def _whole_numbers(name: str, given: Values) -> list[Any]:
    if isinstance(given, str):
        given = _numbers(name, given)
    values = islice(given, MAX_POINTS + 1) if isinstance(given, Iterable) else [given]
    return _distinct(name, [whole_number(name, value) for value in values])


def _distinct(name: str, values: list[Any]) -> list[Any]:
    if not 0 < len(values) <= MAX_POINTS:
        raise InputError(f"{name} must have from 1 to {MAX_POINTS:,} values")
    return sorted(set(values))
