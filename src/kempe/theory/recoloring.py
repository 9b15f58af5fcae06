"""Paths of single recolorings, and extending a coloring.

See Lemma 5.1 and Proposition 5.11 of the random-graph paper.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from kempe.arguments import Seed, root_key, whole_number
from kempe.errors import BudgetError, InputError
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import subkey
from kempe.kernels.theory import recoloring
from kempe.model.keywords import Model
from kempe.model.problem import Colors, Problem
from kempe.runtime import SECOND, SLICE, Runtime
from kempe.structure.degeneracy import degeneracy_order, removable, slack_order
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.greedy import Greedy
from kempe.structure.obstacles import check_obstacles
from kempe.theory.states import check_size, coloring_row, problem_of
from kempe.typing import Array

MAX_COLORS = 10**7
MAX_MOVES = 10**9


@dataclass(frozen=True, eq=False, repr=False)
class RecoloringPath:
    """Move i gives `nodes[vertices[i]]` the color `palette[colors[i]]`. Iterate for those pairs.

    No path is shorter than `distance`, the number of vertices at which the two ends differ.
    """

    vertices: Array
    colors: Array
    nodes: Sequence[Hashable]
    palette: Sequence[Hashable]
    distance: int

    def __len__(self) -> int:
        return len(self.vertices)

    def __iter__(self) -> Iterator[tuple[Hashable, Hashable]]:
        for vertex, color in zip(self.vertices.tolist(), self.colors.tolist(), strict=True):
            yield self.nodes[vertex], self.palette[color]

    def __repr__(self) -> str:
        return f"<RecoloringPath of {len(self):,} moves between colorings {self.distance:,} apart>"


def recoloring_path(
    graph: Any,
    colors: Colors,
    start: Mapping[Any, Any],
    end: Mapping[Any, Any],
    *,
    max_moves: int = 10**7,
    **model: Unpack[Model],
) -> RecoloringPath:
    """Moves of one vertex each that turn `start` into `end` through proper colorings.

    The vertices that are not fixed must be removable one by one, each with two more colors than
    neighbors left. A vertex in the way takes the color that its neighbors need latest. With few
    colors to spare the path can still be exponentially long: past `max_moves` it is a BudgetError.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    start : mapping
        A proper coloring, as `{vertex: color}`.
    end : mapping
        The proper coloring to reach.
    max_moves : int
        The longest path to build.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    RecoloringPath
        Iterate over it for the moves, as `(vertex, new color)`.

    Examples
    --------
    >>> list(recoloring_path([("a", "b")], 3, {"a": 0, "b": 1}, {"a": 1, "b": 0}))
    [('a', 2), ('b', 0), ('a', 1)]
    """
    problem = problem_of(graph, colors, **model)
    check_size("colors", problem.q, MAX_COLORS)
    max_moves = whole_number("max_moves", max_moves, 0, MAX_MOVES)
    first, last = coloring_row(problem, start, "start"), coloring_row(problem, end, "end")
    free, part = _without_fixed(problem)
    order = _roomiest_order(part)[::-1]
    vertices, new_colors = _lift(part, order, first[free[order]], last[free[order]], max_moves)
    distance = int((first != last).sum())
    return RecoloringPath(
        free[order][vertices], new_colors, problem.graph.nodes, problem.palette, distance
    )


def _without_fixed(problem: Problem) -> tuple[Array, Problem]:
    """The positions that have a choice, and the problem that the others leave them."""
    is_fixed = problem.list_sizes == 1
    if problem.has_lists:
        edges, lists = problem.graph.edges, problem.lists.copy()
        for tails, heads in (edges.T, edges.T[::-1]):
            tails, heads = tails[is_fixed[tails]], heads[is_fixed[tails]]
            np.bitwise_and.at(lists, heads, ~problem.lists[tails])
        problem = problem.with_lists(lists)
    free = np.flatnonzero(~is_fixed)
    return free, problem.restricted(free)


def _roomiest_order(problem: Problem) -> Array:
    order = slack_order(problem, 2)
    if order is None:
        stuck = np.setdiff1d(np.arange(problem.n), removable(problem, 2))
        raise InputError(
            f"Lemma 5.1 does not apply: in a part of {stuck.size:,} vertices, which includes "
            f"{problem.graph.nodes[int(stuck[0])]!r}, none has two more colors than neighbors"
        )
    # The more colors each vertex has to spare, the less often it is in the way.
    if problem.interchangeable:
        return degeneracy_order(problem)[0]
    enough, too_much = 2, int(problem.list_sizes.min()) + 1
    while too_much - enough > 1:
        slack = (enough + too_much) // 2
        if (better := slack_order(problem, slack)) is None:
            too_much = slack
        else:
            enough, order = slack, better
    return order


def _lift(
    problem: Problem, order: Array, start: Array, end: Array, max_moves: int
) -> tuple[Array, Array]:
    rows = problem.graph.renamed_rows(order)
    lists = problem.lists[order] if problem.has_lists else problem.lists
    first = np.ones(problem.n + 1, np.int64)
    # Pages that the path does not reach are never touched.
    moves, tags = np.zeros((max_moves + 1, 4), np.int32), np.zeros(max_moves + 1, np.int64)
    neighbors = np.empty((problem.graph.max_degree, 3), np.int64)
    scratch = recoloring.LiftScratch(
        neighbors, np.empty((max_moves, 2), np.int32), np.zeros(problem.q, np.int32)
    )
    arrays, path = ProblemArrays(*rows, lists, problem.q), recoloring.LinkedPath(first, moves, tags)
    done = 0
    while done < problem.n:
        done = recoloring.lift(arrays, start, end, done, int(SLICE), path, scratch)
        if done < 0:
            raise BudgetError(
                f"the path has more than {max_moves:,} moves: use more colors, or raise max_moves"
            )
    vertices, colors = np.empty((2, first[-1] - 1), np.int32)
    recoloring.unlink(moves, vertices, colors)
    return vertices, colors.astype(problem.dtype)


def extend_coloring(
    graph: Any, colors: Colors, fixed: Mapping[Any, Any], *, seed: Seed = None, **model: Any
) -> dict[Hashable, Hashable]:
    """Some proper coloring that agrees with `fixed`. For a uniform one, use `kempe.sample`.

    By Proposition 5.11 it exists for any proper coloring of U, if q > D and the graph has any
    coloring: color the high degrees, which have no neighbor in U, and then the rest greedily.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    fixed : mapping
        The colors to keep, as `{vertex: color}`.
    seed : int or numpy.random.Generator, optional
        Equal seeds give equal results.
    **model
        `lists` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    dict
        The coloring, as `{vertex: color}`.

    Examples
    --------
    >>> extend_coloring([("a", "b"), ("b", "c")], ["red", "blue"], {"a": "blue"})
    {'a': 'blue', 'b': 'red', 'c': 'blue'}
    """
    problem, key = problem_of(graph, colors, fixed=fixed, **model), root_key(seed)
    check_obstacles(problem)
    free, part = _without_fixed(problem)
    easy = removable(part, 1)
    core = np.setdiff1d(np.arange(part.n), easy)
    found = np.zeros((1, part.n), problem.dtype)
    if core.size:
        found[0, core] = valid_coloring(part.restricted(core), key, 60 * SECOND, Runtime())
    Greedy(part, easy[::-1]).fill(found, subkey(key, 3))
    row = np.zeros(problem.n, np.int64)
    if problem.has_lists:
        row = problem.allowed().argmax(axis=1)
    row[free] = found[0]
    return dict(
        zip(problem.graph.nodes, map(problem.palette.__getitem__, row.tolist()), strict=True)
    )
