"""What `Chain.record` can measure: energy, class sizes, staggered magnetization, any function."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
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


def class_sizes(problem: Problem, engine: Engine) -> Array:
    """Count each chain's vertices by side of the bipartition and by color: (chains, 2, q).

    If the graph is not bipartite, only the sum over the two sides has a meaning.
    """
    state, vertices = engine.in_place()
    sizes = np.zeros((len(state), state.shape[2], 2, problem.q), np.int32)
    add_class_sizes(state, sides(problem).astype(np.uint8)[vertices], sizes)
    return sizes.reshape(len(state) * state.shape[2], 2, problem.q)[: engine.chains]


def measure(problem: Problem, engine: Engine, wanted: Mapping[str, Observable]) -> dict[str, Array]:
    """Evaluate the observables `wanted` on the chains' current colorings.

    Return an array for each name, with a number or a vector for each chain.
    """
    sizes, q = cache(lambda: class_sizes(problem, engine)), problem.q
    rows: Array = (
        engine.read().astype(np.int64) if any(map(callable, wanted.values())) else np.empty(0)
    )
    rows.flags.writeable = False

    def value(name: str, observable: Observable) -> Array:
        if callable(observable):
            return _numbers(name, [np.array(observable(row)) for row in rows])
        if observable == "energy":
            return engine.energies()
        if observable == "sizes":
            return sizes()[:, 0] + sizes()[:, 1]
        # Each color is a unit vector to a corner of a simplex, and the sides' sums are subtracted.
        excess = (sizes()[:, 0] - sizes()[:, 1]).astype(float)
        squares = q * (excess**2).sum(axis=1) - excess.sum(axis=1) ** 2
        return np.sqrt(squares.clip(0) / (q - 1)) / problem.n

    return {name: value(name, observable) for name, observable in wanted.items()}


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
