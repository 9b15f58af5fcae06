"""Modules: sets of vertices that every other vertex is joined to entirely or not at all.

They are found by hashing neighborhoods and by partition refinement, and then checked exactly.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.rng import subkeys
from kempe.model.graph import Graph
from kempe.model.problem import Problem, fact
from kempe.structure.components import components
from kempe.typing import Array

# With more sets of twins than this, larger modules are sought.
_FEW_MODULES = 8
# They are sought only if a vertex is joined to this share of the others, on average.
_LEAST_DENSITY = 1 / 32
_REFINEMENTS = 20
_NEIGHBORS_SAMPLED = 16


class Modules(NamedTuple):
    """A partition of the vertices into modules, as in a modular decomposition.

    A module is a set that each outside vertex is joined to entirely or not at all. `labels` has
    each vertex's module, and `quotient` is the graph with one vertex for each module.
    """

    labels: Array
    quotient: Graph
    # Whether each module has no edge inside.
    independent: Array


@fact
def looks_modular(problem: Problem) -> bool:
    """Guess from three vertices whether typical ones share most of their neighbors with another."""
    graph = problem.graph
    if graph.m < 3 * graph.n:
        return False
    slots = (np.array([1, 3, 5]) * graph.m // 3).astype(graph.indptr.dtype)
    first, second, third = (np.searchsorted(graph.indptr, slots, "right") - 1).tolist()
    votes = _shares_neighbors(graph, first) + _shares_neighbors(graph, second)
    return votes == 2 or (votes == 1 and _shares_neighbors(graph, third))


def _shares_neighbors(graph: Graph, vertex: int) -> bool:
    around = graph.neighbors(vertex)
    around = around[:: -(-around.size // _NEIGHBORS_SAMPLED)].tolist()
    onward = np.concatenate([graph.neighbors(other) for other in around])
    onward = np.sort(onward[onward != vertex])
    # In sorted order, a vertex that occurs more than `half` times equals the one `half` later.
    half = max(len(around) // 2, 3)
    return bool((onward[half:] == onward[:-half]).any())


@fact
def find_modules(problem: Problem) -> Modules | None:
    """Partition the vertices into modules, as in a modular decomposition, or return None.

    A module is a set that each outside vertex is joined to entirely or not at all. The partition
    has at least two, not all single vertices. None does not prove that no such partition exists.

    >>> wheel = Graph(6, [(v, (v + 1) % 5) for v in range(5)] + [(v, 5) for v in range(5)])
    >>> find_modules(Problem(wheel, range(4))).labels.tolist()
    [0, 0, 0, 0, 0, 1]
    """
    graph = problem.graph
    found = _checked(graph, _twins(graph))
    small = found.quotient if found else graph
    if found and small.n <= _FEW_MODULES:
        return found
    if 2 * small.m < _LEAST_DENSITY * small.n**2 or components(problem)[0] > 1:
        return found
    larger = _joined_sets(small)
    larger = larger if larger.any() else _maximal_modules(small)
    return _checked(graph, larger[found.labels] if found else larger) or found


def _checked(graph: Graph, keys: Array) -> Modules | None:
    """Group the vertices by equal `keys`, and return the groups if each is a graph module.

    That is, any two groups must be joined entirely or not at all, which is checked exactly in case
    hashes collide. Return None if that fails, or if there is one group or n of them.
    """
    _, firsts, labels = np.unique(keys, return_index=True, return_inverse=True)
    count = firsts.size
    if not 1 < count < graph.n:
        return None
    labels = np.argsort(np.argsort(firsts))[labels]
    pairs = np.repeat(labels * count, graph.degrees) + labels[graph.indices]
    if count**2 <= pairs.size:
        edges = np.bincount(pairs)
        pairs, edges = np.flatnonzero(edges), edges[edges > 0]
    else:
        pairs, edges = np.unique(pairs, return_counts=True)
    (tails, heads), sizes = np.divmod(pairs, count), np.bincount(labels)
    across = tails != heads
    if (edges != sizes[tails] * sizes[heads])[across].any():
        return None
    independent = np.ones(count, bool)
    independent[tails[~across]] = False
    return Modules(labels, Graph(count, np.column_stack([tails, heads])[across]), independent)


def _tags(count: int) -> Array:
    """Return `count` fixed pseudorandom 64-bit words. A set is hashed by summing its members'."""
    return subkeys(np.uint64(0), count)


def _row_sums(graph: Graph, entries: Array) -> Array:
    sums, filled = np.zeros(graph.n, np.uint64), graph.degrees > 0
    sums[filled] = np.add.reduceat(entries, graph.indptr[:-1][filled].astype(np.int64))
    return sums


def _twins(graph: Graph) -> Array:
    """Return a hash for each vertex that is equal for twins, whether adjacent or not.

    Twins are vertices with the same neighbors, apart from each other.
    """
    tags = _tags(graph.n)
    hashes = _row_sums(graph, tags[graph.indices])
    _, sets, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    return np.where(sizes[sets] > 1, hashes, hashes + tags)


def _joined_sets(graph: Graph) -> Array:
    """Label each vertex by its connected component in the complement of the graph."""
    labels = np.zeros(graph.n, np.int64)
    if 2 * graph.max_degree < graph.n:
        return labels
    unseen, count = np.arange(graph.n), 0
    while unseen.size:
        reached, unseen = unseen[:1], unseen[1:]
        while reached.size:
            labels[reached] = count
            rows = np.concatenate([graph.neighbors(vertex) for vertex in reached.tolist()])
            apart = np.bincount(rows, minlength=graph.n)[unseen] < reached.size
            reached, unseen = unseen[apart], unseen[~apart]
        count += 1
    return labels


def _maximal_modules(graph: Graph) -> Array:
    """Label each vertex by its maximal proper module, as in a modular decomposition.

    The graph and its complement must both be connected.
    """
    labels = _modules_without(graph, 0)
    sizes = np.bincount(labels)
    if sizes.max() > 1:
        others = _modules_without(graph, int((labels == sizes.argmax()).argmax()))
        # The union of modules that overlap is a module.
        labels[np.isin(labels, labels[others == others[0]])] = labels[0]
    return labels


def _modules_without(graph: Graph, vertex: int) -> Array:
    """Label the vertices by the maximal modules that avoid `vertex`, by partition refinement.

    A module is a set that each outside vertex is joined to entirely or not at all. Sets that are
    still splitting after `_REFINEMENTS` rounds are broken into single vertices.
    """
    tags, label_tags = _tags(2 * graph.n).reshape(2, -1)
    labels, entries = (np.arange(graph.n) == vertex).astype(np.int64), tags[graph.indices]
    for _ in range(_REFINEMENTS):
        outside = np.repeat(labels, graph.degrees) != labels[graph.indices]
        hashes = _row_sums(graph, entries * outside) + label_tags[labels]
        before, labels = labels, np.unique(hashes, return_inverse=True)[1]
        if labels.max() in (before.max(), graph.n - 1):
            return labels
    # A set that did not split in the last round is a module, and so is any one vertex.
    whole = np.bincount(before)[before] == np.bincount(labels)[labels]
    return np.where(whole, labels, graph.n + np.arange(graph.n))
