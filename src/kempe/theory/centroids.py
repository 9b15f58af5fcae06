"""Centroid decomposition of a tree decomposition: Theorem 1 and Claim 3 of the chordal-graph paper.

A centroid is a bag whose removal leaves pieces of at most half of the bags each, so removing
centroids recursively takes logarithmically many levels.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from kempe.io import as_graph
from kempe.methods.treewidth import checked_decomposition
from kempe.model.problem import Problem
from kempe.model.tree_decomposition import TreeDecomposition
from kempe.structure.decomposition import clique_tree
from kempe.structure.decomposition_search import find_decomposition
from kempe.theory.bound import Bound
from kempe.theory.inputs import check_size, chordal_order

MAX_VERTICES = 1_000_000

Clique = tuple[Hashable, ...]


@dataclass(frozen=True)
class Separator:
    """A node of a centroid decomposition: the `vertices` of a bag that no ancestor removed.

    `depth` is the level of the recursion. `parent` is the index of the separator one level up, or
    None at depth 0.
    """

    vertices: tuple[Hashable, ...]
    depth: int
    parent: int | None


def centroid_separators(tree: TreeDecomposition, names: Sequence[Hashable]) -> list[Separator]:
    """List the nodes of the centroid decomposition of `tree`, in depth-first order.

    It removes a bag that leaves pieces of at most half of the bags, and recurses on each piece.
    Vertex v appears as `names[v]`.
    """
    bags = tree.bags
    near: list[set[int]] = [set() for _ in bags]
    for first, second in tree.tree.tolist():
        near[first].add(second)
        near[second].add(first)
    separators: list[Separator] = []
    removed = [False] * len(names)
    pending: list[tuple[int, int, int | None]] = [(0, 0, None)] if bags else []
    while pending:
        start, depth, parent = pending.pop()
        center = _centroid(near, start)
        for other in sorted(near[center], reverse=True):
            near[other].remove(center)
            pending.append((other, depth + 1, len(separators)))
        fresh = [vertex for vertex in bags[center] if not removed[vertex]]
        for vertex in fresh:
            removed[vertex] = True
        separators.append(Separator(tuple(names[vertex] for vertex in fresh), depth, parent))
    return separators


def _centroid(near: list[set[int]], start: int) -> int:
    """A centroid of the component of `start`, in a forest given by each node's neighbors."""
    nodes, above = [start], [0]
    for place, node in enumerate(nodes):
        came_from = nodes[above[place]]
        for other in near[node]:
            if other != came_from:
                nodes.append(other)
                above.append(place)
    # From the leaves up, the first subtree to hold over half of the nodes hangs from a centroid.
    sizes, place = [1] * len(nodes), len(nodes) - 1
    while 2 * sizes[place] <= len(nodes):
        sizes[above[place]] += sizes[place]
        place -= 1
    return nodes[place]


@dataclass(frozen=True, eq=False)
class CentroidRecursion:
    """A centroid decomposition: its `separators`, depth first, and the tree's `width`.

    `removed` is the most vertices that the separators along one branch hold, beside its bound
    (width + 1) × (⌊log₂(number of bags)⌋ + 1).
    """

    separators: list[Separator] = field(repr=False)
    width: int
    removed: Bound


def centroid_recursion(graph: Any, *, decomposition: Any = None) -> CentroidRecursion:
    """Split a graph recursively at the centroid bags of a tree decomposition.

    Each step removes a bag that leaves pieces of at most half of the bags. The proof of Theorem 1
    of the chordal-graph paper pays a constant factor for each vertex removed along a branch. Limit:
    10⁶ vertices.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    decomposition : TreeDecomposition or path, optional
        A tree decomposition of the graph, or its .td file. By default one is searched for.

    Returns
    -------
    CentroidRecursion
        The `.separators`, and the most vertices `.removed` along a branch, beside its bound.

    Examples
    --------
    >>> centroid_recursion([(v, v + 1) for v in range(7)]).removed
    vertices removed along a branch = 5 ≤ 6
    """
    graph = as_graph(graph)
    check_size("vertices", graph.n, MAX_VERTICES)
    if decomposition is None:
        tree = find_decomposition(graph)
    else:
        tree = checked_decomposition(graph, decomposition)
    separators = centroid_separators(tree, graph.nodes)
    removed: list[int] = []
    for separator in separators:
        above = 0 if separator.parent is None else removed[separator.parent]
        removed.append(above + len(separator.vertices))
    most = (tree.width + 1) * len(tree.bags).bit_length()
    bound = Bound("vertices removed along a branch", max(removed, default=0), "≤", most)
    return CentroidRecursion(separators, tree.width, bound)


@dataclass(frozen=True, eq=False)
class PathDecomposition:
    """A path decomposition whose `bags` are lists of disjoint cliques.

    `cliques_per_bag` is the most cliques in a bag, beside its bound ⌊log₂(number of maximal
    cliques)⌋ + 1.
    """

    bags: list[list[Clique]] = field(repr=False)
    cliques_per_bag: Bound

    def intervals(self) -> dict[Hashable, tuple[int, int]]:
        """The first and the last bag that holds each vertex."""
        spans: dict[Hashable, tuple[int, int]] = {}
        for place, bag in enumerate(self.bags):
            for vertex in chain.from_iterable(bag):
                spans[vertex] = spans.get(vertex, (place,))[0], place
        return spans


def decompose_into_path(problem: Problem, names: Sequence[Hashable]) -> PathDecomposition:
    """Build a path decomposition of a chordal graph from its clique tree's centroids.

    Each branch of the centroid decomposition, from its root to a leaf, gives one bag: the cliques
    removed along it. Vertex v appears as `names[v]`.
    """
    check_size("vertices", problem.n, MAX_VERTICES)
    chordal_order(problem, "Claim 3")
    tree: Any = clique_tree(problem.graph)
    separators = centroid_separators(tree, names)
    inner = {separator.parent for separator in separators}
    bags: list[list[Clique]] = []
    above: list[Clique] = []
    for place, separator in enumerate(separators):
        above[separator.depth :] = [separator.vertices]
        if place not in inner:
            bags.append([clique for clique in above if clique])
    most, levels = max(map(len, bags), default=0), len(tree.bags).bit_length()
    return PathDecomposition(bags, Bound("cliques in a bag", most, "≤", levels))


def path_decomposition(graph: Any) -> PathDecomposition:
    """Find a path decomposition of a chordal graph in which each bag is a few cliques.

    By Claim 3 of the chordal-graph paper, a bag has at most ⌊log₂(number of maximal cliques)⌋ + 1
    cliques. Limit: 10⁶ vertices.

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
