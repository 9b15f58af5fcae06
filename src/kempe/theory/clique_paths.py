"""A path decomposition whose bags are unions of few cliques (chordal-graph paper, Claim 3)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from kempe.errors import InputError, NoColoringError
from kempe.io import as_graph
from kempe.model.problem import Problem
from kempe.structure.chordal import perfect_order
from kempe.structure.decomposition import clique_tree
from kempe.theory.bound import Bound
from kempe.theory.centroids import MAX_VERTICES, centroid_separators
from kempe.theory.states import check_size
from kempe.typing import Array

Clique = tuple[Hashable, ...]
_NOT_CHORDAL = "needs a chordal graph, and this one has a cycle with no chord"


@dataclass(frozen=True, eq=False)
class PathDecomposition:
    """Each of `bags` is a list of disjoint cliques. `cliques_per_bag` is Claim 3."""

    bags: list[list[Clique]] = field(repr=False)
    cliques_per_bag: Bound

    def intervals(self) -> dict[Hashable, tuple[int, int]]:
        """The first and the last bag that holds each vertex."""
        spans: dict[Hashable, tuple[int, int]] = {}
        for place, bag in enumerate(self.bags):
            for clique in bag:
                for vertex in clique:
                    spans[vertex] = spans.get(vertex, (place,))[0], place
        return spans


def chordal_order(problem: Problem, result: str) -> tuple[Array, Array]:
    """A perfect elimination order and each place's earlier neighbors, which the `result` needs."""
    if not problem.interchangeable:
        raise InputError(f"{result} needs equal lists, and this graph has lists of its own")
    found = perfect_order(problem)
    if found is None:
        raise InputError(f"{result} {_NOT_CHORDAL}")
    return found


def clique_number(problem: Problem, result: str) -> int:
    """ω of a chordal graph that has a coloring, which the `result` needs."""
    omega = int(chordal_order(problem, result)[1].max(initial=0)) + 1
    if omega > problem.q:
        raise NoColoringError(f"a clique of {omega} vertices cannot take {problem.q} colors")
    return omega


def decompose_into_path(problem: Problem, names: Sequence[Hashable]) -> PathDecomposition:
    """The decomposition of Claim 3, with the vertices called `names`."""
    check_size("vertices", problem.n, MAX_VERTICES)
    tree = clique_tree(problem.graph)
    if tree is None:
        raise InputError(f"Claim 3 {_NOT_CHORDAL}")
    separators = centroid_separators(tree, names)
    inner = {separator.parent for separator in separators}
    bags: list[list[Clique]] = []
    above: list[Clique] = []
    for place, separator in enumerate(separators):
        above[separator.depth :] = [separator.vertices]
        if place not in inner:
            bags.append([clique for clique in above if clique])
    most = max(map(len, bags), default=0)
    return PathDecomposition(
        bags, Bound("cliques in a bag", most, "≤", len(tree.bags).bit_length())
    )


def path_decomposition(graph: Any) -> PathDecomposition:
    """Find a path decomposition of a chordal graph whose bags hold few cliques (Claim 3).

    A bag has at most ⌊log₂(number of maximal cliques)⌋ + 1 cliques. Limit: 10⁶ vertices.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.

    Returns
    -------
    PathDecomposition
        `.bags`, each a list of disjoint cliques, and the bound `.cliques_per_bag`.

    Examples
    --------
    >>> path_decomposition([(0, 1), (1, 2), (2, 3)]).bags
    [[(1, 2), (3,)], [(1, 2), (0,)]]
    """
    problem = Problem(as_graph(graph), ())
    return decompose_into_path(problem, problem.graph.nodes)
