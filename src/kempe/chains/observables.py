"""What `Chain.record` can measure: energy, class sizes, staggered magnetization, any function."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from kempe.arguments import one_of
from kempe.chains.engine import Engine
from kempe.errors import InputError
from kempe.kernels.chains.populations import add_class_sizes
from kempe.model.problem import Problem
from kempe.structure.components import bipartite_components, sides
from kempe.typing import Array

Observable = str | Callable[[Array], Any]
Observables = Observable | Iterable[Observable] | Mapping[str, Observable] | None

BUILT_IN = ("energy", "sizes", "staggered")
# With more colors than this, class sizes are recorded only when asked for.
_FEW_COLORS = 64


def class_sizes(engine: Engine, sides: Array, q: int) -> Array:
    """(chains, 2, q): each color's vertices on each side, from `sides[v]`, an unsigned 0 or 1."""
    state, vertices = engine.in_place()
    sizes = np.zeros((*state.shape[::2], 2, q), np.int32)
    add_class_sizes(state, sides[vertices], sizes)
    return sizes.reshape(math.prod(sizes.shape[:2]), 2, q)[: engine.chains]


class Snapshot:
    """The chains at one moment. What several observables need is computed once."""

    def __init__(self, problem: Problem, engine: Engine, groups: Array) -> None:
        self._problem, self._engine, self._groups = problem, engine, groups

    @cached_property
    def _sizes_by_side(self) -> Array:
        return class_sizes(self._engine, self._groups, self._problem.q)

    @cached_property
    def _colorings(self) -> Array:
        colorings = self._engine.read().astype(np.int64)
        colorings.flags.writeable = False
        return colorings

    def measure(self, name: str, observable: Observable) -> Array:
        """A number or a vector for each chain."""
        if callable(observable):
            return _numbers(name, [np.array(observable(row)) for row in self._colorings])
        if observable == "energy":
            return self._engine.energies()
        sizes, q = self._sizes_by_side, self._problem.q
        if observable == "sizes":
            return sizes[:, 0] + sizes[:, 1]
        # Each color is a unit vector to a corner of a simplex, and the sides' sums are subtracted.
        excess = (sizes[:, 0] - sizes[:, 1]).astype(float)
        squares = q * (excess**2).sum(axis=1) - excess.sum(axis=1) ** 2
        return np.sqrt(squares.clip(0) / (q - 1)) / self._problem.n


def _numbers(name: str, values: list[Array]) -> Array:
    for value in values:
        if value.ndim > 1 or not value.size or value.dtype.kind not in "biuf":
            raise InputError(
                f"the observable {name!r} must return one number or a vector of them, not {value!r}"
            )
        check_shape(name, value.shape, values[0].shape)
    return np.array(values, float)


def check_shape(name: str, shape: tuple[int, ...], first: tuple[int, ...]) -> None:
    """Refuse a value whose length differs from that of the observable's first."""
    if shape != first:
        raise InputError(f"the observable {name!r} must return equally many numbers each time")


def side_of_each(problem: Problem) -> Array:
    """Each vertex's side of a bipartite graph, 0 or 1, as a `Snapshot` takes it."""
    return sides(problem).astype(np.uint8)


def checked_observables(problem: Problem, given: Observables) -> dict[str, Observable]:
    """The user's observables by name. None stands for the built-in ones that apply."""
    two_sided = problem.n > 0 and problem.q > 1 and bool(bipartite_components(problem).all())
    if given is None:
        few = 0 < problem.q <= _FEW_COLORS
        given = ["energy", *["sizes"] * few, *["staggered"] * (few and two_sided)]
    if isinstance(given, Mapping):
        named = [(str(name), observable) for name, observable in given.items()]
    else:
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        named = [(str(getattr(each, "__name__", each)), each) for each in listed]
    if not named:
        raise InputError("there is nothing to record")
    for name, observable in named:
        if not callable(observable):
            one_of("an observable that is not a function", observable, BUILT_IN)
        if name in ("sweep", "chain") or sum(name == other for other, _ in named) > 1:
            raise InputError(f"the name {name!r} is taken: give observables as {{name: function}}")
        if observable == "staggered" and not two_sided:
            raise InputError("the staggered magnetization needs a bipartite graph and two colors")
    return dict(named)
