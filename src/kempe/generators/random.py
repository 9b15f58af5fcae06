"""Random graphs. The same seed gives the same graph."""

import math
from numbers import Real

import numpy as np

from kempe.arguments import Seed, generator, root_key, whole_number
from kempe.errors import InputError
from kempe.generators.classic import complete
from kempe.generators.pairs import check_size, joining, vertex_count
from kempe.kernels.generators.attachment import attach_by_degree
from kempe.kernels.generators.edge_switches import pair_ends, switch_ends
from kempe.kernels.generators.random_chordal import grow_chordal, grow_k_tree
from kempe.kernels.rng import subkey
from kempe.model.graph import Graph
from kempe.typing import Array

# Up to this degree, one pairing in about e² has no loop and no repeat.
_EXACTLY_UNIFORM_DEGREE = 3
# Edges are switched until the chance that any one was never moved is about this small.
_UNMOVED = 1e-6
# With at most this many vertices for each neighbor, a matrix of bits is worth its memory.
_MATRIX_RATIO = 256
# Ctrl-C waits for this many tries.
_SWITCHES_AT_ONCE = 2**21


def gnp(n: int, d: float, seed: Seed = None) -> Graph:
    """The Erdős–Rényi graph G(n, d/n): each pair is an edge with probability d/n.

    Parameters
    ----------
    n : int
        The number of vertices.
    d : float
        The average degree, from 0 to n.
    seed : int, SeedSequence or Generator, optional
        Decides the graph. By default each call is fresh.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> gnp(1000, 10, seed=1)
    <kempe.Graph with 1,000 vertices and ... edges>
    """
    n = vertex_count("n", n)
    d = _number_up_to("the average degree d", d, n)
    check_size(n, d * max(n - 1, 0) / 2)
    # Pair (v, w) with w < v has the number v(v - 1)/2 + w.
    firsts = np.arange(n + 1)
    firsts = firsts * (firsts - 1) // 2
    chosen = _successes(int(firsts[-1]), d / max(n, 1), generator(seed))
    counts = np.diff(np.searchsorted(chosen, firsts))
    chosen -= np.repeat(firsts[:-1], counts)
    return Graph(n, joining((np.repeat(np.arange(n, dtype=np.uint32), counts), chosen)))


def regular(n: int, d: int, seed: Seed = None) -> Graph:
    """A uniformly random graph on n labeled vertices, each of degree d.

    It comes from the configuration model, which pairs the ends of edges at random. For d ≤ 3 or d ≥
    n − 4, a pairing with a loop or a repeated edge is rejected, so the graph is exactly uniform.
    Otherwise the few faulty pairs are paired again, and a Markov chain of edge switches follows,
    whose law tends to the uniform one. Its length is checked against enumeration, not proved.

    Parameters
    ----------
    n : int
        The number of vertices.
    d : int
        The degree. n × d must be even.
    seed : int, SeedSequence or Generator, optional
        Decides the graph. By default each call is fresh.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> regular(10, 3, seed=1).degrees.tolist()
    [3, 3, 3, 3, 3, 3, 3, 3, 3, 3]
    """
    n = vertex_count("n", n, 1)
    d = whole_number("the degree d", d, 0, n - 1)
    if n * d % 2:
        raise InputError(f"no graph has {n:,} vertices of degree {d:,}: n × d must be even")
    check_size(n, n * d // 2)
    sparser, rng = min(d, n - 1 - d), generator(seed)
    edges = joining(np.divmod(_simple_pairing(n, sparser, rng), n))
    if sparser > _EXACTLY_UNIFORM_DEGREE:
        edges = _switched(edges, n, sparser, _kernel_key(rng))
    if d == sparser:
        return Graph(n, edges)
    complement = ~np.tri(n, dtype=bool)
    complement[edges[:, 0], edges[:, 1]] = False
    return Graph(n, np.argwhere(complement))


def barabasi_albert(n: int, k: int, seed: Seed = None) -> Graph:
    """The Barabási–Albert graph of preferential attachment, whose degrees follow a power law.

    Each new vertex is joined to k earlier ones, drawn in proportion to their degrees. It starts
    from a star with k leaves, as NetworkX's does, and has k(n − k) edges.

    Parameters
    ----------
    n : int
        The number of vertices.
    k : int
        The number of edges that each new vertex brings.
    seed : int, SeedSequence or Generator, optional
        Decides the graph. By default each call is fresh.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> barabasi_albert(1000, 3, seed=1)
    <kempe.Graph with 1,000 vertices and 2,991 edges>
    """
    n = vertex_count("n", n, 2)
    k = whole_number("k", k, 1, n - 1)
    check_size(n, k * (n - k))
    edges = np.zeros((k * (n - k), 2), np.uint32)
    edges[:k, 1] = np.arange(1, k + 1)
    attach_by_degree(edges.reshape(-1), k, np.zeros(n, np.uint32), _kernel_key(seed))
    return Graph(n, edges)


def tree(n: int, seed: Seed = None) -> Graph:
    """A uniformly random labeled tree.

    It is made by Aldous's construction.

    Parameters
    ----------
    n : int
        The number of vertices.
    seed : int, SeedSequence or Generator, optional
        Decides the graph. By default each call is fresh.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> tree(100, seed=1).m
    99
    """
    n = vertex_count("n", n, 1)
    rng = generator(seed)
    parents = np.minimum(rng.integers(n, size=n - 1), np.arange(n - 1))
    names = rng.permutation(n)
    return Graph(n, joining((names[1:], names[parents])))


def k_tree(n: int, k: int, seed: Seed = None) -> Graph:
    """A random k-tree: after a first clique, each new vertex joins a uniform clique of size k.

    Parameters
    ----------
    n : int
        The number of vertices.
    k : int
        The size of the clique that each new vertex joins.
    seed : int, SeedSequence or Generator, optional
        Decides the graph. By default each call is fresh.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> k_tree(10, 2, seed=1).m
    17
    """
    return partial_k_tree(n, k, 1.0, seed)


def partial_k_tree(n: int, k: int, keep: float = 0.7, seed: Seed = None) -> Graph:
    """A random k-tree in which each edge stays with probability `keep`: treewidth at most k.

    Parameters
    ----------
    n : int
        The number of vertices.
    k : int
        The size of the clique that each new vertex joins.
    keep : float, default 0.7
        The chance that an edge stays.
    seed : int, SeedSequence or Generator, optional
        Decides the graph. By default each call is fresh.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> partial_k_tree(10, 2, keep=0.5, seed=1).m < 17
    True
    """
    keep = _number_up_to("keep", keep, 1)
    earlier, sizes = _first_clique(n, k)
    rng = generator(seed)
    grow_k_tree(earlier, _kernel_key(rng))
    edges = _edges_to(earlier, sizes)
    return Graph(n, edges if keep == 1 else edges[rng.random(len(edges)) < keep])


def chordal(n: int, k: int = 4, seed: Seed = None) -> Graph:
    """A connected chordal graph whose largest clique has k + 1 vertices, if n is that large.

    After a first such clique, each vertex joins a random earlier vertex and up to k - 1 of that
    one's earlier neighbors.

    Parameters
    ----------
    n : int
        The number of vertices.
    k : int, default 4
        The size of the largest clique, less one.
    seed : int, SeedSequence or Generator, optional
        Decides the graph. By default each call is fresh.

    Returns
    -------
    Graph
        The graph, on the vertices 0 to n − 1.

    Examples
    --------
    >>> chordal(100, 3, seed=1).n
    100
    """
    earlier, sizes = _first_clique(n, k)
    grow_chordal(earlier, sizes, _kernel_key(seed))
    return Graph(n, _edges_to(earlier, sizes))


def delaunay(n: int, seed: Seed = None) -> Graph:
    """A random map: the Delaunay triangulation of n uniform points in the unit square.

    Parameters
    ----------
    n : int
        The number of vertices.
    seed : int, SeedSequence or Generator, optional
        Decides the graph. By default each call is fresh.

    Returns
    -------
    Graph
        The graph, with the points as its positions.

    Examples
    --------
    >>> delaunay(50, seed=1).positions.shape
    (50, 2)
    """
    from scipy.spatial import Delaunay

    points = generator(seed).random((vertex_count("n", n), 2))
    if n <= 3:
        return Graph(n, complete(n).edges, positions=points)
    triangles = Delaunay(points).simplices
    return Graph(n, joining((triangles, np.roll(triangles, 1, axis=1))), positions=points)


def _kernel_key(seed: Seed) -> np.uint64:
    # Users give a graph and its coloring the same seed, and the two must not share their bits.
    return subkey(root_key(seed), 2**62)


def _number_up_to(name: str, value: float, most: int) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= value <= most:
        raise InputError(f"{name} must be a number from 0 to {most:,}, not {value!r}")
    return float(value)


def _successes(trials: int, chance: float, rng: np.random.Generator) -> Array:
    """The ascending indices of the successes among Bernoulli trials, from geometric gaps."""
    if chance == 1:
        return np.arange(trials)
    found, last = [np.empty(0, np.int64)], -1
    while chance and last < trials - 1:
        expected = (trials - last) * chance
        gaps = rng.standard_exponential(int(expected + 4 * math.sqrt(expected)) + 1)
        rate = -math.log1p(-chance)
        # The cap, past the last trial, keeps a tiny chance from overflowing.
        np.minimum(gaps, (trials + 1) * rate, out=gaps)
        gaps /= rate
        numbers = gaps.astype(np.int64)
        numbers += 1
        numbers[0] += last
        last = int(np.cumsum(numbers, out=numbers)[-1])
        found.append(numbers[: np.searchsorted(numbers, trials)])
    return np.concatenate(found)


def _simple_pairing(n: int, d: int, rng: np.random.Generator) -> Array:
    """The edges of a d-regular graph, each coded as n * smaller end + larger end."""
    kept, loose = np.empty(0, np.int64), np.repeat(np.arange(n), d)
    while loose.size:
        rng.shuffle(loose)
        tails, heads = loose.reshape(2, -1)
        fresh = np.sort(n * np.minimum(tails, heads) + np.maximum(tails, heads))
        codes = np.sort(np.concatenate([kept, fresh]), kind="stable")
        redo = codes % (n + 1) == 0
        redo[1:] |= codes[1:] == codes[:-1]
        if faults := np.count_nonzero(redo):
            # Faulty pairs alone may have no simple pairing, so some good ones join them.
            others = rng.integers(codes.size, size=1 + faults // 4)
            redo[others if d > _EXACTLY_UNIFORM_DEGREE else slice(None)] = True
        kept, loose = codes[~redo], np.concatenate(np.divmod(codes[redo], n))
    return kept


def _switched(edges: Array, n: int, d: int, key: np.uint64) -> Array:
    """The edges of a d-regular graph after many random switches, with smaller ends first."""
    mates = np.empty(n * d, np.uint32)
    matrix = np.zeros((n if n <= _MATRIX_RATIO * d else 0, -(-n // 8)), np.uint8)
    pair_ends(edges, np.arange(0, n * d, d, dtype=np.uint32), mates, matrix)
    # A pass tries each edge from both ends. A try fails if either new edge is a loop or a repeat.
    fails = 1 - (1 - (d + 1) / n) ** 2
    tries = mates.size * math.ceil(math.log(_UNMOVED / len(edges)) / math.log(fails**2))
    for start in range(0, tries, _SWITCHES_AT_ONCE):
        switch_ends(mates, d, matrix, key, start, min(start + _SWITCHES_AT_ONCE, tries))
    tails, heads = np.repeat(np.arange(n, dtype=np.uint32), d), mates // np.uint32(d)
    forward = tails < heads
    return joining((tails[forward], heads[forward]))


def _first_clique(n: int, k: int) -> tuple[Array, Array]:
    """Rows of earlier neighbors and their lengths, with the first k + 1 vertices a clique."""
    n = vertex_count("n", n, 1)
    k = whole_number("k", k, 1, n)
    check_size(n, n * k)
    earlier = np.empty((n, k), np.uint32)
    earlier[: k + 1] = np.arange(k)
    return earlier, np.minimum(np.arange(n), k)


def _edges_to(earlier: Array, sizes: Array) -> Array:
    """The edges from each vertex v to the first `sizes[v]` vertices in its row of `earlier`."""
    tails = np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes)
    return joining((tails, earlier[np.arange(earlier.shape[1]) < sizes[:, None]]))
