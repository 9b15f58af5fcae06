"""The state space: every proper coloring of a small graph, in lexicographic order."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from kempe.errors import InputError, NoColoringError
from kempe.kernels.theory import enumeration
from kempe.model.problem import Colors, Problem
from kempe.runtime import Runtime
from kempe.structure.backtracking import Backtracking
from kempe.structure.obstacles import check_obstacles
from kempe.theory.inputs import ListKeywords, check_size, coloring_row, problem_of
from kempe.typing import Array

MAX_VERTICES = 1000
MAX_STATES = 4_000_000
MAX_CELLS = 200_000_000
MAX_COLORS = 1_000_000
# Backtracking may do this much work for each state that it is allowed to find.
_WORK_PER_STATE = 500


@dataclass(frozen=True, eq=False, repr=False)
class StateSpace:
    """All the proper colorings of a small graph, as the numbered states of a Markov chain.

    `array[i, j]` is the position in `palette` of the color that state i gives to `nodes[j]`, and
    `space[i]` is the same state as `{vertex: color}`. The states are in lexicographic order.
    """

    problem: Problem
    array: Array

    @property
    def nodes(self) -> Sequence[Hashable]:
        """The vertices' labels, in the order of the columns of `array`."""
        return self.problem.graph.nodes

    @property
    def palette(self) -> Sequence[Hashable]:
        """The colors' names."""
        return self.problem.palette

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, state: int) -> dict[Hashable, Hashable]:
        colors = map(self.palette.__getitem__, self.array[index(state)].tolist())
        return dict(zip(self.nodes, colors, strict=True))

    def __repr__(self) -> str:
        return f"<StateSpace of {len(self):,} colorings of {self.problem.n:,} vertices>"

    def index(self, colorings: Mapping[Any, Any] | ArrayLike) -> Any:
        """Find the number of the state that is a given coloring, or of each of several.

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
        """Group the states that agree on some vertices, and number the groups from 0.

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


def enumerate_states(problem: Problem, most: int = MAX_STATES, orbits: bool = False) -> StateSpace:
    """List all proper colorings by backtracking, in lexicographic order.

    It raises TooLargeError if there are more than `most`, or if the search passes a limit in
    proportion to that. With `orbits`, it lists only one of the colorings that differ by a renaming
    of colors.
    """
    check_size("vertices", problem.n, MAX_VERTICES)
    check_size("colors", problem.q, MAX_COLORS)
    if not problem.n:
        return StateSpace(problem, np.empty((1, 0), problem.dtype))
    check_obstacles(problem)
    classes = problem.color_classes if orbits else np.arange(problem.q)
    search, found, count = Backtracking(problem, classes, np.zeros(problem.q)), [], 0
    limit = _WORK_PER_STATE * max(most, 100_000)
    for batch, _ in search.batches(limit, Runtime()):
        found.append(batch.astype(problem.dtype))
        check_size("colorings", count := count + len(batch), min(most, MAX_CELLS // problem.n))
    check_size("steps of search to list the colorings", 0 if search.finished else np.inf, limit)
    if not count:
        raise NoColoringError("no coloring exists: an exhaustive search found none")
    rows = np.concatenate(found)
    return StateSpace(problem, rows[np.lexsort(rows.T[::-1])])


def state_space(graph: Any, colors: Colors, **model: Unpack[ListKeywords]) -> StateSpace:
    """List every proper coloring, in the order of the rows of `transition_matrix`.

    Limits: 1,000 vertices, 10⁶ colors, 4·10⁶ colorings, and 2·10⁸ for colorings × vertices.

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
