"""Paths of single-vertex moves between two colorings, and the extension of a partial coloring.

See Lemma 5.1 and Proposition 5.11 of the random-graph paper.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from kempe.arguments import Seed, root_key, whole_number
from kempe.errors import BudgetError, InputError
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.theory.recoloring import COLOR, TAGS, VERTEX, LiftScratch, LinkedPath, lift
from kempe.model.problem import Colors, Problem
from kempe.runtime import SECOND, SLICE, Runtime
from kempe.structure.degeneracy import degeneracy_order, removable, slack_order
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.fixed_vertices import without_fixed_vertices
from kempe.theory.inputs import ListKeywords, check_size, coloring_row, problem_of
from kempe.typing import Array

MAX_COLORS = 10**7
MAX_MOVES = 10**9


@dataclass(frozen=True, eq=False, repr=False)
class RecoloringPath:
    """A sequence of single-vertex recolorings. Iterate for the pairs (vertex, new color).

    The i-th gives `nodes[vertices[i]]` the color `palette[colors[i]]`. No path is shorter than
    `distance`, the number of vertices at which the two ends differ.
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
    **model: Unpack[ListKeywords],
) -> RecoloringPath:
    """Find single-vertex moves that lead from `start` to `end` through proper colorings.

    By Lemma 5.1 of the random-graph paper they exist if the vertices that are not fixed can be
    removed one by one, each with two more colors than it has neighbors left. A vertex that blocks a
    neighbor's move takes the color that its neighbors need latest. With few colors to spare the
    path can still be exponentially long: past `max_moves` it is a BudgetError.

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
    free, part = np.flatnonzero(problem.list_sizes > 1), without_fixed_vertices(problem)
    order = _removal_order(part)[::-1]
    vertices, new_colors = _lift(part, order, first[free[order]], last[free[order]], max_moves)
    nodes, distance = problem.graph.nodes, int((first != last).sum())
    return RecoloringPath(free[order][vertices], new_colors, nodes, problem.palette, distance)


def _removal_order(problem: Problem) -> Array:
    """An order in which to remove the vertices, each with more colors than neighbors left.

    The least such surplus is made as large as possible. If it is below 2, InputError is raised.
    """
    if slack_order(problem, 2) is None:
        stuck = np.setdiff1d(np.arange(problem.n), removable(problem, 2))
        raise InputError(
            f"Lemma 5.1 does not apply: in a part of {stuck.size:,} vertices, which includes "
            f"{problem.graph.nodes[int(stuck[0])]!r}, none has two more colors than neighbors"
        )
    # The more colors each vertex has to spare, the less often it is in the way.
    if problem.interchangeable:
        return degeneracy_order(problem)[0]
    slacks = range(int(problem.list_sizes.min(initial=problem.q)) + 1)
    too_much = bisect_left(slacks, True, 2, key=lambda slack: slack_order(problem, slack) is None)
    return removable(problem, too_much - 1)


def _lift(
    problem: Problem, order: Array, start: Array, end: Array, max_moves: int
) -> tuple[Array, Array]:
    """Build a path of single-vertex recolorings from `start` to `end`, a vertex at a time.

    The vertices are added in `order`, which `start` and `end` follow too. Return each recoloring's
    vertex, as an index into `order`, and its new color. More than `max_moves` raise BudgetError.
    """
    rows = problem.graph.renamed_rows(order)
    lists = problem.lists[order] if problem.has_lists else problem.lists
    first = np.ones(problem.n + 1, np.int64)
    # Pages that the path does not reach are never touched.
    moves, tags = np.zeros((max_moves + 1, 4), np.int32), np.zeros(max_moves + 1, np.int64)
    neighbors = np.empty((problem.graph.max_degree, 3), np.int64)
    events = np.empty((max_moves, 2), np.int32)
    scratch = LiftScratch(neighbors, events, np.zeros(problem.q, np.int32))
    arrays, path = ProblemArrays(*rows, lists, problem.q), LinkedPath(first, moves, tags)
    done = 0
    while done < problem.n:
        done = lift(arrays, start, end, done, int(SLICE), path, scratch)
        if done < 0:
            raise BudgetError(
                f"the path passes {max_moves:,} moves: add colors, or raise max_moves"
            )
    in_time = 1 + np.argsort((tags[1 : first[-1]] - tags[0]) % TAGS)
    return moves[in_time, VERTEX], moves[in_time, COLOR].astype(problem.dtype)


def extend_coloring(
    graph: Any, colors: Colors, fixed: Mapping[Any, Any], *, seed: Seed = None, **model: Any
) -> dict[Hashable, Hashable]:
    """Find some proper coloring that agrees with `fixed`. For a uniform one, use `kempe.sample`.

    By Proposition 5.11 of the random-graph paper, every proper coloring of the vertices outside a
    `high_degree_buffer` extends, if q is above the buffer's cutoff and the graph has any coloring.
    Where there is no extension, NoColoringError is raised.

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
    problem = problem_of(graph, colors, fixed=fixed, **model)
    row = valid_coloring(problem, root_key(seed), 60 * SECOND, Runtime()).tolist()
    return dict(zip(problem.graph.nodes, map(problem.palette.__getitem__, row), strict=True))
