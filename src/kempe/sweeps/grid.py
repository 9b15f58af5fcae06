"""The points of a parameter sweep, from text such as `gnp:1e3,1e4:5..10`."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, islice, product
from typing import Any

from kempe.arguments import number_between, one_of, whole_number
from kempe.chains.chain import DYNAMICS
from kempe.errors import InputError
from kempe.generators.specs import numerical_parameters, parse_number, split_spec
from kempe.model.factors import checked_beta

MAX_POINTS = 10**6
# As a generator's argument, this repeats the one before it.
SAME = "="

# The axis that gives q as a multiple of the graph's degree.
RATIO = "q_per_d"

# The generator's arguments, then q or its ratio, beta if it is given, the seed, and for mixing the
# dynamics.
Point = tuple[Any, ...]
# A row of the table, or a part of one, by column.
Row = dict[str, Any]
Values = int | str | Iterable[int]
Numbers = float | str | Iterable[float]


@dataclass(frozen=True)
class ParameterGrid:
    """The points of a parameter sweep.

    `names` are a point's coordinates. `axes` has the values of each, but for a generator's argument
    that repeats the one before it.
    """

    # Its name, and the word after its numbers if there is one: `cubic:periodic`.
    generator: str
    names: tuple[str, ...]
    axes: dict[str, list[Any]]

    @property
    def points(self) -> list[Point]:
        """Every combination of the axes' values."""
        # A coordinate that has no axis of its own repeats the one before it.
        sources = [total - 1 for total in accumulate(name in self.axes for name in self.names)]
        return [tuple(values[i] for i in sources) for values in product(*self.axes.values())]

    def spec(self, point: Point) -> str:
        """The point's graph, as `kempe generate` takes it."""
        name, *switches = self.generator.split(":")
        return ":".join([name, *map(str, point[: len(numerical_parameters(name))]), *switches])


def make_grid(
    graphs: str,
    colors: Values | None,
    seeds: Values,
    beta: Numbers | None = None,
    q_per_d: Numbers | None = None,
    dynamics: str | Iterable[str] | None = None,
) -> ParameterGrid:
    """Validate the user's description of a grid.

    >>> make_grid("grid:2,4x=", "3..4", 1).points
    [(2, 2, 3, 1), (2, 2, 4, 1), (4, 4, 3, 1), (4, 4, 4, 1)]
    >>> make_grid("cycle:5", 3, 1, beta="0..0.3..0.1,inf").axes["beta"]
    [0, 0.1, 0.2, 0.3, inf]
    """
    if not isinstance(graphs, str):
        raise InputError(f"graphs must be text such as 'gnp:100,1000:10', not {graphs!r}")
    generator, words, switches = split_spec(graphs)
    parameters = numerical_parameters(generator)
    words += [str(parameter.default) for parameter in parameters[len(words) :]]
    names = [parameter.name for parameter in parameters]
    axes = {
        name: _values(name, word, _finite)
        for name, word in zip(names, words, strict=True)
        if word != SAME or name == names[0]
    }
    if colors is not None and q_per_d is None:
        model = {"q": _values("q", colors, whole_number)}
    elif q_per_d is not None and colors is None:
        model = {RATIO: _values(RATIO, q_per_d, number_between)}
    else:
        raise InputError(f"give either the numbers of colors or {RATIO}")
    if beta is not None:
        model["beta"] = _values("beta", beta, lambda _, value: checked_beta(value))
    model["seed"] = _values("seed", seeds, whole_number)
    if dynamics is not None:
        model["dynamics"] = _dynamics(dynamics)
    whole_number("the number of rows", math.prod(map(len, (axes | model).values())), 1, MAX_POINTS)
    return ParameterGrid(":".join([generator, *switches]), (*names, *model), axes | model)


def _dynamics(given: Any) -> list[str]:
    names = re.split(r"\s*,\s*", given) if isinstance(given, str) else given
    names = list(names) if isinstance(names, Iterable) else []
    return sorted({one_of("dynamics", name, DYNAMICS) for name in names or [given]})


def _finite(name: str, value: float) -> float:
    if not math.isfinite(value):
        raise InputError(f"{name}: {value} is not a number")
    return value


def _values(name: str, given: Any, check: Callable[[str, Any], Any]) -> list[Any]:
    """The distinct values of an axis, ascending, as the table's text will give them back."""
    if isinstance(given, str):
        given = _numbers(name, given)
    values = list(islice(given, MAX_POINTS + 1)) if isinstance(given, Iterable) else [given]
    if not 0 < len(values) <= MAX_POINTS:
        raise InputError(f"{name} must have from 1 to {MAX_POINTS:,} values")
    return sorted({parse_number(str(check(name, value))) for value in values})


def _numbers(name: str, text: str) -> Iterator[Any]:
    """The values of a text such as "1,4..6,10..20..5"."""
    if re.search(r",0\d\d\b", text):
        raise InputError(f"{name}: commas part the values, so write {text!r} without grouping")
    for word in text.split(","):
        try:
            yield from _span(word)
        except ValueError:
            raise InputError(
                f"{name}: {word!r} is not a number, whole numbers FIRST..LAST, or FIRST..LAST..STEP"
            ) from None


def _span(word: str) -> Iterator[Any]:
    """The values of one number, of FIRST..LAST or of FIRST..LAST..STEP. Else a ValueError."""
    first, *rest = map(parse_number, word.split(".."))
    if not rest:
        yield first
        return
    if len(rest) == 1 and isinstance(first, int) and isinstance(rest[0], int):
        rest.append(1)
    # In fractions, three steps of 0.1 end at 0.3.
    start, last, step = (Fraction(str(value)) for value in (first, *rest))
    if step <= 0 or last < start or "..." in word:
        raise ValueError(word)
    unit = start.denominator * step.denominator
    for value in range(int(start * unit), math.floor(last * unit) + 1, int(step * unit)):
        yield value / unit if value % unit else value // unit
