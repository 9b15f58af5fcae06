"""The state space: every proper coloring of a small graph, in lexicographic order."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from kempe.chains.starts import checked_starts
from kempe.errors import InputError, NoColoringError
from kempe.io.problems import as_problem
from kempe.kernels.theory import enumeration
from kempe.model.arrays import arrays_of
from kempe.model.keywords import Model
from kempe.model.names import positions_of
from kempe.model.problem import Colors, Feature, Problem
from kempe.rules import refuse_rules
from kempe.typing import Array

MAX_VERTICES = 1000
MAX_STATES = 4_000_000
MAX_CELLS = 200_000_000
# Backtracking may read this many neighbors for each state that it is allowed to find.
_LOOKS_PER_STATE = 250


class TooLargeError(InputError):
    """The input is past the size limit of a tool for small graphs."""


def check_size(what: str, size: float, limit: int) -> None:
    """Refuse a `size` past `limit`."""
    if size > limit:
        raise TooLargeError(f"too large for an exact answer: more than {limit:,} {what}")


def problem_of(graph: Any, colors: Colors, **model: Unpack[Model]) -> Problem:
    """Validate the arguments that every function here starts with."""
    refuse_rules(None, model, "kempe.theory")
    problem = as_problem(graph, colors, **model)
    if lacking := problem.features - {Feature.LISTS}:
        raise InputError(
            "kempe.theory is about the uniform law on proper colorings: it does not support "
            + " or ".join(sorted(lacking))
        )
    return problem


def vertex_positions(problem: Problem, vertices: Iterable[Any], name: str) -> Array:
    """The positions of the user's vertices, which came in the argument `name`."""
    if isinstance(vertices, str) or not isinstance(vertices, Iterable):
        raise InputError(f"{name} needs a collection of vertices, not {vertices!r}")
    return positions_of(list(vertices), problem.graph.nodes, f"{name}: no vertex")


def coloring_row(problem: Problem, coloring: Mapping[Any, Any], name: str) -> Array:
    """A proper coloring `{vertex: color}` as positions in the palette."""
    if not hasattr(coloring, "items"):
        raise InputError(f"{name} must map vertices to colors, not be a {type(coloring).__name__}")
    return checked_starts(problem, dict(coloring.items()), 1, name)[0].astype(np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class StateSpace:
    """`array[i, j]` is the position in `palette` of the color that state i gives `nodes[j]`."""

    problem: Problem
    array: Array

    @property
    def nodes(self) -> Sequence[Hashable]:
        return self.problem.graph.nodes

    @property
    def palette(self) -> Sequence[Hashable]:
        return self.problem.palette

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, state: int) -> dict[Hashable, Hashable]:
        colors = map(self.palette.__getitem__, self.array[index(state)].tolist())
        return dict(zip(self.nodes, colors, strict=True))

    def __repr__(self) -> str:
        return f"<StateSpace of {len(self):,} colorings of {self.problem.n:,} vertices>"

    def index(self, colorings: Mapping[Any, Any] | ArrayLike) -> Any:
        """Find the numbers of states.

        Parameters
        ----------
        colorings : mapping or array_like
            A `{vertex: color}`, a row like those of `array`, or many such rows.

        Returns
        -------
        int or numpy.ndarray
            The state's number, or one for each row.
        """
        if isinstance(colorings, Mapping):
            colorings = coloring_row(self.problem, colorings, "the coloring")
        given = np.asarray(colorings)
        if given.ndim not in (1, 2) or given.shape[-1] != self.problem.n:
            raise InputError(f"a coloring needs {self.problem.n} colors; got shape {given.shape}")
        if given.dtype.kind not in "iu":
            raise InputError(f"rows hold positions in the palette, not {given.dtype}")
        rows = np.require(np.atleast_2d(given), np.int64, ["C", "W"])
        places = np.empty(len(rows), np.int64)
        enumeration.find_rows(self.array, rows, places)
        if (places < 0).any():
            raise InputError(f"{rows[places.argmin()].tolist()} is not a proper coloring")
        return places if given.ndim == 2 else int(places[0])

    def groups(self, vertices: Iterable[int]) -> Array:
        """Number the states by their colors at these positions, in lexicographic order from 0.

        Parameters
        ----------
        vertices : iterable of int
            Positions in `nodes`.

        Returns
        -------
        numpy.ndarray
            Each state's group.
        """
        codes, span = np.zeros(len(self), np.int64), 1
        for vertex in vertices:
            if span * self.problem.q >= 2**63:
                codes, span = np.unique(codes, return_inverse=True)[1], len(self)
            codes, span = codes * self.problem.q + self.array[:, vertex], span * self.problem.q
        return np.unique(codes, return_inverse=True)[1]


def enumerate_states(problem: Problem, most: int = MAX_STATES) -> StateSpace:
    """List the colorings, or raise TooLargeError at a cost in proportion to `most`."""
    check_size("vertices", problem.n, MAX_VERTICES)
    most = min(most, MAX_CELLS // max(problem.n, 1))
    graph, order = problem.graph, _tightest_first(problem)
    work = _LOOKS_PER_STATE * max(most, 100_000)

    def search(room: int) -> tuple[int, Array]:
        rows, colors = np.empty((room, graph.n), problem.dtype), np.full(graph.n, -1, np.int64)
        return enumeration.list_colorings(
            arrays_of(problem), order, most + 1, work, colors, rows
        ), rows

    count, _ = search(0)
    if count == enumeration.GAVE_UP:
        check_size("steps of search to list the colorings", np.inf, work)
    check_size("colorings", count, most)
    if count == 0:
        raise NoColoringError("no coloring exists: an exhaustive search found none")
    _, rows = search(count)
    return StateSpace(problem, rows[np.lexsort(rows.T[::-1])] if graph.n else rows)


def _tightest_first(problem: Problem) -> Array:
    # Placing next the vertex with the fewest colors to spare meets dead ends early.
    spare = problem.list_sizes - problem.graph.degrees / (problem.n + 1)
    order = np.empty(problem.n, np.int64)
    for place in range(problem.n):
        order[place] = vertex = int(spare.argmin())
        spare[problem.graph.neighbors(vertex)] -= 1
        spare[vertex] = np.inf
    return order


def state_space(graph: Any, colors: Colors, **model: Unpack[Model]) -> StateSpace:
    """Every proper coloring, in the order of the rows of `transition_matrix`.

    Limits: 1,000 vertices, 4·10⁶ colorings, and 2·10⁸ for their product.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    StateSpace
        The colorings, in lexicographic order.

    Examples
    --------
    >>> space = state_space([("a", "b")], ["red", "blue"])
    >>> len(space), space[1], space.index({"a": "red", "b": "blue"})
    (2, {'a': 'blue', 'b': 'red'}, 0)
    """
    return enumerate_states(problem_of(graph, colors, **model))
