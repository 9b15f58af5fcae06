"""The buffer around the vertices of high degree, and a report on a graph's local structure.

The buffer S is those vertices and their neighbors, and U is the other vertices. See section 5.2 of
"Rapid Mixing for Sampling Colorings of Random Graphs up to Tree Uniqueness Threshold".
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from kempe.arguments import number_between, whole_number
from kempe.errors import InputError
from kempe.io import as_graph
from kempe.model.graph import Graph
from kempe.structure.breadth_first import is_near
from kempe.theory.inputs import labels_at, vertex_positions
from kempe.theory.locality import (
    PathShare,
    ball_cycle_ranks,
    high_degree_bound,
    high_degree_share,
    two_cycles_bound,
)
from kempe.typing import Array


def degree_cutoff(d: float, eta: float = 0.5) -> int:
    """The degree D = ⌊(1 + η/3)d⌋ above which a vertex of G(n, d/n) counts as of high degree.

    This is the choice of "Rapid Mixing for Sampling Colorings of Random Graphs up to Tree
    Uniqueness Threshold".

    Parameters
    ----------
    d : float
        The expected degree of G(n, d/n).
    eta : float
        The paper's η, between 0 and 1: there are (1 + η)d colors.

    Returns
    -------
    int
        The cutoff D.

    Examples
    --------
    >>> degree_cutoff(10), degree_cutoff(600)
    (11, 700)
    """
    eta, d = number_between("eta", eta, 0, 1), number_between("d", d)
    # In floating point, (1 + 0.45 / 3) * 100 is below 115.
    return math.floor((1 + Fraction(str(eta)) / 3) * Fraction(str(d)))


def chosen_cutoff(graph: Graph, cutoff: int | None, eta: float = 0.5) -> int:
    """The degree above which a degree counts as high: `cutoff`, if it is given.

    Otherwise it is ⌊(1 + eta/3)d⌋ for the graph's average degree d.
    """
    if cutoff is not None:
        return whole_number("cutoff", cutoff)
    return degree_cutoff(2 * graph.m / graph.n, eta) if graph.m else 0


@dataclass(frozen=True, eq=False, repr=False)
class Buffer:
    """A split of the vertices: those of high degree with their neighbors (S), and the `rest` U.

    `high` lists the vertices whose degree is above `cutoff`, and `buffer` adds their neighbors.
    `is_high` and `in_buffer` say the same with a boolean for each of `graph.nodes`.
    """

    graph: Graph
    cutoff: int
    is_high: Array
    in_buffer: Array

    @property
    def high(self) -> list[Hashable]:
        return labels_at(self.graph, np.flatnonzero(self.is_high))

    @property
    def buffer(self) -> list[Hashable]:
        return labels_at(self.graph, np.flatnonzero(self.in_buffer))

    @property
    def rest(self) -> list[Hashable]:
        return labels_at(self.graph, np.flatnonzero(~self.in_buffer))

    def rest_positions(self) -> Array:
        """The positions of the vertices outside the buffer, or an InputError if there are none."""
        if self.in_buffer.all():
            raise InputError(f"at cutoff {self.cutoff} the buffer is the whole graph: raise cutoff")
        return np.flatnonzero(~self.in_buffer)

    @cached_property
    def _induced(self) -> Graph:
        return self.graph.subgraph(np.flatnonzero(self.in_buffer))

    @cached_property
    def components(self) -> Array:
        """For each vertex of `buffer`, its component in the graph induced on S, largest first."""
        labels = connected_components(self._induced.to_scipy(), connection="strong")[1]
        return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]

    @property
    def sizes(self) -> Array:
        """The number of vertices in each component of the graph induced on S."""
        return np.bincount(self.components)

    @property
    def cycle_ranks(self) -> Array:
        """Edges − vertices + 1 for each component: 0 for a tree, 1 if it is unicyclic."""
        ends = np.bincount(self.components, self._induced.degrees).astype(np.int64)
        return ends // 2 - self.sizes + 1

    def __repr__(self) -> str:
        inside = int(self.in_buffer.sum())
        return f"<Buffer of {inside:,} of {self.graph.n:,} vertices at cutoff {self.cutoff}>"


def high_degree_buffer(
    graph: Any, cutoff: int | None = None, *, marked: Iterable[Any] = ()
) -> Buffer:
    """Split a graph into the buffer S, the high degrees and their neighbors, and the rest U.

    On G(n, d/n) with a high enough cutoff the components of S are small, so block dynamics can
    resample S exactly. See section 5.2 of the random-graph paper.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    cutoff : int, optional
        The degree D above which a degree is high. The default is `degree_cutoff` of the average
        degree.
    marked : iterable
        Further vertices that join the buffer with their neighbors, as in the paper's Lemma 5.10.

    Returns
    -------
    Buffer
        The lists of vertices `.high`, `.buffer` (S) and `.rest` (U), and the components of S.

    Examples
    --------
    >>> b = high_degree_buffer([(0, 1), (1, 2), (2, 3), (3, 4), (3, 5)], 2)
    >>> b.high, b.buffer, b.rest, b.sizes.tolist(), b.cycle_ranks.tolist()
    ([3], [2, 3, 4, 5], [0, 1], [4], [0])
    """
    graph = as_graph(graph)
    cutoff = chosen_cutoff(graph, cutoff)
    high = graph.degrees > cutoff
    seeds = high.copy()
    seeds[vertex_positions(graph, marked, "marked")] = True
    return Buffer(graph, cutoff, high, is_near(graph, seeds, 1))


@dataclass(frozen=True, eq=False, repr=False)
class StructureReport:
    """A graph's high degrees and short cycles, which print beside the bounds for G(n, d/n).

    `buffer` has the vertices of high degree and their neighbors. `ball_ranks` counts the cycles, up
    to 2, in the ball of `radius` around each vertex. `path` is the path of a given length with the
    largest share of vertices within `reach` edges of a high degree.
    """

    d: float
    buffer: Buffer
    radius: int
    ball_ranks: Array
    reach: int
    path: PathShare

    def __repr__(self) -> str:
        buffer, d, n = self.buffer, self.d, self.buffer.graph.n
        high, inside = int(buffer.is_high.sum()), int(buffer.in_buffer.sum())
        trees, unicyclic, others = np.bincount(self.ball_ranks, minlength=3).tolist()
        high_bound = n * high_degree_bound(d, buffer.cutoff) if d else 0
        chance = two_cycles_bound(n, d, 4 * self.radius + 1) if d > 1 and n else 1
        rows = [
            ("", "This graph", "The paper, on G(n, d/n)"),
            ("Vertices n", f"{n:,}", ""),
            ("Degree d", f"{d:.4g}", ""),
            ("Cutoff D", f"{buffer.cutoff:,}", ""),
            ("High degree", f"{high:,}", f"mean ≤ {high_bound:,.0f} (Lemma 3.4)"),
            ("Buffer S", f"{inside:,}", ""),
            ("Rest U", f"{n - inside:,}", f"≥ {n * math.exp(-d) / 2:,.0f} (Prop. 5.11)"),
            ("Components of S", f"{buffer.sizes.size:,}", ""),
            ("  largest size", f"{buffer.sizes.max(initial=0):,}", "O(ln n) (Lemma 5.10)"),
            ("  largest cycle rank", f"{buffer.cycle_ranks.max(initial=0):,}", "≤ 1 (Lemma 5.10)"),
            (f"Tree balls of radius {self.radius}", f"{trees:,}", ""),
            ("  unicyclic", f"{unicyclic:,}", ""),
            ("  with more cycles", f"{others:,}", f"any with chance ≤ {chance:.2g} (Lemma 3.2)"),
            (f"Within {self.reach} of a high degree", f"{self.path.overall:.1%}", ""),
            ("  on the worst path", f"{self.path.share:.1%}", "≤ 50% (Lemma 3.3)"),
        ]
        return "\n".join(f"{name:<28}{value:>11}  {paper}".rstrip() for name, value, paper in rows)


def structure_report(
    graph: Any,
    *,
    cutoff: int | None = None,
    eta: float = 0.5,
    d: float | None = None,
    radius: int = 1,
    path_vertices: int = 10,
    reach: int = 0,
) -> StructureReport:
    """Compare a graph's local structure with what the random-graph paper proves for G(n, d/n).

    The report tabulates `high_degree_buffer`, `ball_cycle_ranks` and `high_degree_share`. The
    paper's own radii and lengths are 0 for any graph that fits in memory, so they are parameters
    here.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    cutoff : int, optional
        The degree D above which a degree is high. The default is ⌊(1 + η/3)d⌋.
    eta : float
        The paper's η, between 0 and 1: there are (1 + η)d colors.
    d : float, optional
        The expected degree. The default is the average degree.
    radius : int
        The radius of the ball, in edges.
    path_vertices : int
        The number of vertices on the path of `high_degree_share`.
    reach : int
        A vertex within this many edges of a high degree counts as near it.

    Returns
    -------
    StructureReport
        Print it to see the paper's figures beside this graph's.

    Examples
    --------
    >>> report = structure_report([(0, 1), (1, 2), (2, 3), (3, 4), (3, 5)], cutoff=2)
    >>> report.buffer.rest, int(report.ball_ranks.max())
    ([0, 1], 0)
    """
    graph = as_graph(graph)
    if d is None:
        d, cutoff = 2 * graph.m / max(graph.n, 1), chosen_cutoff(graph, cutoff, eta)
    elif cutoff is None:
        cutoff = degree_cutoff(d, eta)
    else:
        d = number_between("d", d)
    buffer = high_degree_buffer(graph, cutoff)
    path = high_degree_share(graph, buffer.cutoff, vertices=path_vertices, reach=reach)
    return StructureReport(d, buffer, radius, ball_cycle_ranks(graph, radius), reach, path)
