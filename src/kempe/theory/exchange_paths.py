"""Canonical paths that carry out the swap of a Kempe chain by single-site moves.

Their congestion compares Glauber with Kempe dynamics: see Lemma 8 of the chordal-graph paper, which
calls such a swap a Kempe exchange.
"""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from math import exp, log, log1p
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kempe.model.problem import Colors, Problem
from kempe.structure.breadth_first import breadth_first
from kempe.theory.bound import Bound
from kempe.theory.centroids import decompose_into_path
from kempe.theory.comparison import Comparison, comparison_of
from kempe.theory.inputs import (
    check_size,
    color_position,
    coloring_row,
    problem_of,
    require_chordal,
    require_slack,
    vertex_position,
)
from kempe.theory.states import MAX_CELLS, StateSpace
from kempe.theory.transitions import ExactChain, exact_chain
from kempe.typing import Array

MAX_STATES = 200_000
MAX_LISTED_PATHS = 100_000
# For the congestion, where an exchange of k vertices is counted as (q − 1)^k paths.
MAX_PATHS = 1_000_000_000
_BATCH_PATHS = 1_000_000


class CanonicalPath(NamedTuple):
    """One path: its `moves` as `(vertex, new color)`, and its `weight` among the swap's paths."""

    weight: float
    moves: list[tuple[Hashable, Hashable]]


@dataclass(frozen=True, eq=False)
class KempeComparison(Comparison):
    """A bound on the Metropolis chain's relaxation time by that of Kempe dynamics.

    `congestion_bound` is the largest congestion of the canonical paths, beside its bound from Lemma
    8 of the chordal-graph paper.
    """

    congestion_bound: Bound


class _PathExtension(NamedTuple):
    """The canonical paths under construction, after each has had a turn to recolor `vertex`.

    Path i extends the earlier path `parents[i]`, and has reached the coloring `rows[i]`. `moved[i]`
    is false if the vertex kept its color.
    """

    vertex: int
    parents: Array
    rows: Array
    weights: Array
    moved: Array


def log_congestion_bound(problem: Problem, omega: int, cliques: float) -> float:
    """ln(2nq²(1 + ω/(q − Δ − 1))^(2K)), a bound on the log of the canonical paths' congestion.

    The paths carry out Kempe swaps one vertex at a time (Lemma 8 of the chordal-graph paper). ω is
    the clique number, and K = `cliques` the most cliques in a bag of a path decomposition.
    """
    spare = problem.q - problem.graph.max_degree - 1
    return log(2 * problem.n * problem.q**2) + 2 * cliques * log1p(omega / spare)


def _schedule(problem: Problem) -> tuple[list[tuple[int, bool]], float]:
    """The order in which canonical paths recolor the vertices, and ln of their congestion bound.

    Each vertex comes twice, as (vertex, whether it takes its final color): it takes a temporary
    color at its first bag of the path decomposition, and its final color at its last.
    """
    omega = require_chordal(problem, "Lemma 8")
    require_slack(problem, 2, "Lemma 8")
    path = decompose_into_path(problem, range(problem.n))
    spans: dict[Any, tuple[int, int]] = path.intervals()
    events = sorted((span[end], end, v) for v, span in spans.items() for end in (False, True))
    bound = log_congestion_bound(problem, omega, path.cliques_per_bag.bound)
    return [(vertex, final) for _, final, vertex in events], bound


def _extensions(
    problem: Problem, events: list[tuple[int, bool]], starts: Array, ends: Array, most: int
) -> Iterator[_PathExtension]:
    """Grow all the canonical paths from each coloring in `starts` to the same row of `ends`.

    It yields them after each of the `events` (vertex, final) whose vertex some path must change.
    That vertex takes its final color, or else the path branches evenly over its free colors. More
    than `most` paths raise TooLargeError.
    """
    rows, exchanges, weights = starts, np.arange(len(starts)), np.ones(len(starts))
    on_chain = starts != ends
    for vertex, final in events:
        if not on_chain[:, vertex].any():
            continue
        paths = np.arange(len(rows))
        if final:
            parents, colors = paths, ends[exchanges, vertex]
        else:
            choices = np.ones((len(rows), problem.q), bool)
            choices[paths[:, None], rows[:, problem.graph.neighbors(vertex)]] = False
            choices &= on_chain[exchanges, vertex, None]
            choices[paths, rows[:, vertex]] = ~on_chain[exchanges, vertex]
            check_size("paths", choices.sum(), most)
            parents, colors = choices.nonzero()
            weights = (weights / choices.sum(axis=1))[parents]
        rows, exchanges = rows[parents], exchanges[parents]
        moved = rows[:, vertex] != colors
        rows[:, vertex] = colors
        yield _PathExtension(vertex, parents, rows, weights, moved)


def canonical_paths(
    graph: Any, colors: Colors, start: Mapping[Any, Any], vertex: Any, color: Any
) -> list[CanonicalPath]:
    """List the paths of single-site moves that carry out one swap of a Kempe chain.

    The swap is the one that gives `vertex` the `color` in `start`. Along a path decomposition, each
    vertex of the chain takes any free temporary color, and later its final one. The paths' weights
    add up to 1. This is Lemma 8 of the chordal-graph paper, for a chordal graph with at least two
    more colors than its largest degree. Limits: 10⁵ paths, and 2·10⁸ for paths × vertices.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    start : mapping
        A proper coloring, as `{vertex: color}`.
    vertex : hashable
        The vertex at which the Kempe chain starts.
    color : hashable
        The color that the swap gives it.

    Returns
    -------
    list of CanonicalPath
        Each path's `.weight`, and its `.moves` as `(vertex, new color)`.

    Examples
    --------
    >>> for path in canonical_paths([("a", "b")], 3, {"a": 0, "b": 1}, "a", 1):
    ...     print(path)
    CanonicalPath(weight=1.0, moves=[('a', 2), ('b', 0), ('a', 1)])
    """
    problem = problem_of(graph, colors)
    nodes, palette = problem.graph.nodes, problem.palette
    row = coloring_row(problem, start, "start").astype(problem.dtype)
    position, target = vertex_position(problem.graph, vertex), color_position(problem, color)
    events, _ = _schedule(problem)
    check_size("colors", problem.q, MAX_LISTED_PATHS)
    most = min(MAX_LISTED_PATHS, MAX_CELLS // max(problem.n, problem.q))
    end = _exchanged(problem, row, position, target)
    paths = [CanonicalPath(1.0, [])]
    for step in _extensions(problem, events, row[None], end[None], most):
        columns = step.parents, step.weights, step.moved, step.rows[:, step.vertex]
        paths = [
            CanonicalPath(weight, paths[old].moves + moved * [(nodes[step.vertex], palette[new])])
            for old, weight, moved, new in zip(*(each.tolist() for each in columns), strict=True)
        ]
    return paths


def _exchanged(problem: Problem, row: Array, vertex: int, color: int) -> Array:
    """The coloring after the swap of the Kempe chain that gives the vertex the color."""
    pair = np.flatnonzero((row == row[vertex]) | (row == color))
    chain = pair[breadth_first(problem.graph.subgraph(pair), np.searchsorted(pair, vertex)).order]
    end = row.copy()
    end[chain] = np.where(row[chain] == color, row[vertex], color)
    return end


def _load(space: StateSpace, events: list[tuple[int, bool]], starts: Array, ends: Array) -> Any:
    """For each single-site transition, sum weight × length over the canonical paths through it.

    The paths lead from the states numbered `starts` to those numbered `ends`, and recolor vertices
    in the order of `events`. The result is a sparse (states, states) matrix.
    """
    states, lengths, history = starts, np.zeros(len(starts)), []
    rows = space.array[starts], space.array[ends]
    for step in _extensions(space.problem, events, *rows, MAX_CELLS // space.problem.n):
        states, lengths = states[step.parents], lengths[step.parents] + step.moved
        before = states[step.moved]
        states[step.moved] = after = space.index(step.rows[step.moved])
        history.append((step.parents, step.moved, before, after))
    load = csr_array((len(space), len(space)))
    carried: Array = step.weights * lengths
    for parents, moved, before, after in reversed(history):
        load += csr_array((carried[moved], (before, after)), shape=load.shape)
        carried = np.bincount(parents, carried)
    return load


def kempe_comparison(graph: Any, colors: Colors) -> KempeComparison:
    """Bound the Metropolis chain's relaxation time by that of Kempe dynamics.

    Every swap of a Kempe chain is routed along its `canonical_paths`, whose conditions hold here
    too. Limits: 2·10⁵ colorings, and 10⁹ for the sum of (q − 1)^(chain's size) over the swaps.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.

    Returns
    -------
    KempeComparison
        The result of `compare_chains`, with the paper's bound as `.congestion_bound`.

    Examples
    --------
    >>> result = kempe_comparison([(0, 1), (1, 2)], 4)
    >>> result.relaxation, result.congestion_bound
    (relaxation time = 8.916 ≤ 38.25, congestion = 12.75 ≤ 7776)
    """
    problem = problem_of(graph, colors)
    glauber = exact_chain(problem, "metropolis", most=MAX_STATES)
    events, log_bound = _schedule(problem)
    space, size = glauber.space, len(glauber.space)
    kempe = ExactChain(space, "kempe", "random", glauber.sites).random_step()
    starts, ends = kempe.nonzero()
    starts, ends = starts[starts != ends], ends[starts != ends]
    sizes = sum(column[starts] != column[ends] for column in space.array.T)
    paths = np.cumsum((problem.q - 1.0) ** sizes)
    check_size("paths", paths[-1], MAX_PATHS)
    cuts = np.flatnonzero(np.diff(paths // _BATCH_PATHS)) + 1
    batches = zip(np.split(starts, cuts), np.split(ends, cuts), strict=True)
    # Each exchange has chance 1/(nq).
    load = sum(_load(space, events, *batch) for batch in batches) / (size * problem.n * problem.q)
    law = np.full(size, 1 / size)
    found = comparison_of(glauber.random_step(), kempe, load, law, law)
    bound = Bound("congestion", found.max_congestion, "≤", exp(log_bound))
    return KempeComparison(**vars(found), congestion_bound=bound)
