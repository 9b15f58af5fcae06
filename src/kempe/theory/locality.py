"""The local structure of G(n, d/n): few cycles in a ball, and few high degrees along a path.

See section 3 of the random-graph paper.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kempe.arguments import number_between, whole_number
from kempe.io import as_graph
from kempe.kernels.theory.balls import ball_ranks, extend_walks, find_path
from kempe.model.graph import Graph
from kempe.runtime import SECOND, SLICE
from kempe.structure.breadth_first import is_near
from kempe.theory.inputs import check_size, labels_at
from kempe.typing import Array

MAX_BALL_WORK = int(60 * SECOND)
MAX_PATH_VERTICES = 64
MAX_PATH_CELLS = 2 * 10**8
MAX_PATH_STEPS = 10**8
_PROBES = 200


def ball_cycle_ranks(graph: Any, radius: int) -> Array:
    """Count the independent cycles in the ball around each vertex: 0, 1, or 2 for more.

    A ball is the subgraph induced on the vertices within `radius` edges. The call is refused at
    once if a sample of the balls shows that all would take over about a minute.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    radius : int
        The radius of the ball, in edges.

    Returns
    -------
    numpy.ndarray
        A number for each vertex.

    Examples
    --------
    >>> ball_cycle_ranks([(0, 1), (1, 2), (0, 2), (2, 3)], 1).tolist()
    [1, 1, 1, 0]
    """
    graph = as_graph(graph)
    radius = min(whole_number("radius", radius), graph.n)
    ranks, what = np.empty(graph.n, np.int8), f"steps to search every ball of radius {radius}"
    out = ranks, np.zeros(graph.n // 64 + 1, np.uint64), np.empty(graph.n, np.uint32)
    stride = max(1, graph.n // _PROBES)
    for step in (stride, 1) if stride > 1 else (1,):
        centers, spent = np.arange(0, graph.n, step), 0
        while centers.size:
            done, work = ball_ranks(graph.indptr, graph.indices, centers, radius, int(SLICE), out)
            centers, spent = centers[done:], spent + work
            check_size(what, spent * step, MAX_BALL_WORK)
    return ranks


@dataclass(frozen=True)
class PathShare:
    """The `path` with the largest `share` of vertices near one of high degree.

    Lemma 3.3 of the random-graph paper gives the `bound` 1/2 on G(n, d/n). `overall` is the share
    among all vertices. If no path is long enough, `path` is empty.
    """

    share: float
    path: list[Hashable]
    overall: float
    bound: float = 0.5


def high_degree_share(graph: Any, cutoff: int, *, vertices: int, reach: int = 0) -> PathShare:
    """Find the simple path with the largest share of vertices near one of high degree.

    On G(n, d/n), Lemma 3.3 of the random-graph paper bounds that share by 1/2 for long paths. The
    search is exact. Limits: 64 vertices on the path, 2·10⁸ for that number times n, and 10⁸ steps
    of backtracking, of which a graph with few short cycles needs hardly any.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    cutoff : int
        The degree D above which a degree is high.
    vertices : int
        The number of vertices on the path.
    reach : int
        A vertex within this many edges of a high degree counts as near it.

    Returns
    -------
    PathShare
        The `.path`, its `.share`, and the `.overall` share among all vertices.

    Examples
    --------
    >>> fork = [(0, 1), (1, 2), (2, 3), (3, 4), (3, 5)]
    >>> high_degree_share(fork, 2, vertices=4, reach=1)
    PathShare(share=0.75, path=[1, 2, 3, 4], overall=0.666..., bound=0.5)
    """
    graph = as_graph(graph)
    vertices = whole_number("vertices", vertices, 1, MAX_PATH_VERTICES)
    check_size("for vertices on the path × in the graph", vertices * graph.n, MAX_PATH_CELLS)
    high = graph.degrees > whole_number("cutoff", cutoff)
    near = is_near(graph, high, whole_number("reach", reach))
    path = _heaviest_path(graph, near.view(np.int8), vertices)
    overall = int(near.sum()) / max(graph.n, 1)
    return PathShare(int(near[path].sum()) / vertices, labels_at(graph, path), overall)


def _heaviest_path(graph: Graph, weight: Array, vertices: int) -> Array:
    """Find the simple path of exactly `vertices` vertices with the largest total `weight`.

    Return its vertices' positions in order, or an empty array if no path is that long.
    """
    best = np.empty((vertices, graph.n, 2), np.int8)
    via = np.full((vertices, graph.n), -1, np.int32)
    best[0], walks = weight[:, None], (weight, best, via)
    for length in range(1, vertices):
        extend_walks(graph.indptr, graph.indices, walks, length)
    stack, steps = np.empty((2, vertices), np.int64), MAX_PATH_STEPS
    heaviest = min(int(best[-1].max(initial=-1)), int(weight.sum())) if vertices <= graph.n else -1
    for target in range(heaviest, -1, -1):
        found, steps = find_path(graph.indptr, graph.indices, walks, target, steps, stack)
        if found:
            return stack[0]
        check_size("steps to search the paths", MAX_PATH_STEPS - steps, MAX_PATH_STEPS)
    return stack[0, :0]


def two_cycles_bound(n: int, d: float, vertices: int) -> float:
    """Bound the chance that G(n, d/n) has a small connected subgraph with two cycles.

    This is Lemma 3.2 of the random-graph paper. A ball of radius ℓ with two cycles has such a
    subgraph on at most 4ℓ + 1 vertices.

    Parameters
    ----------
    n : int
        The number of vertices of the graph.
    d : float
        The expected degree of G(n, d/n).
    vertices : int
        The most vertices in the subgraph.

    Returns
    -------
    float
        An upper bound on the probability.

    Examples
    --------
    >>> round(two_cycles_bound(10**6, 1.2, 5), 3)
    0.016
    """
    n, m = whole_number("n", n, 1), whole_number("vertices", vertices, 1)
    growth = math.e * number_between("d", d, 1)
    log = math.log(growth * d / (growth - 1)) + math.log(m * m) - math.log(n) + m * math.log(growth)
    return math.exp(min(0.0, log))


def high_degree_bound(d: float, cutoff: int, vertices: int = 1, edges: int = 0) -> float:
    """Bound the chance that some given vertices of G(n, d/n) all have a high degree.

    This is the Chernoff bound of Lemma 3.4 of the random-graph paper, at its best exponent.

    Parameters
    ----------
    d : float
        The expected degree of G(n, d/n).
    cutoff : int
        The degree D above which a degree is high.
    vertices : int
        The number of given vertices.
    edges : int
        The number of particular edges, anywhere in the graph, that are known to be present.

    Returns
    -------
    float
        An upper bound on the probability.

    Examples
    --------
    >>> round(high_degree_bound(10, 20), 3)
    0.145
    """
    mean = whole_number("vertices", vertices, 1) * number_between("d", d)
    needed = whole_number("cutoff", cutoff) * vertices - 2 * whole_number("edges", edges)
    if needed <= mean:
        return 1.0
    return math.exp((needed - mean - needed * math.log(needed / mean)) / 2)
