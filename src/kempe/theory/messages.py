"""A recursion on trees of good and bad nodes, which bounds how far a disagreement spreads.

A good node damps what its children pass up, and a bad one, such as a node of high degree, adds it
all up. See equation (2) and sections 4.2 to 4.4 of the random-graph paper.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kempe.arguments import Seed, generator, number_between, whole_number
from kempe.errors import InputError
from kempe.io import as_graph
from kempe.kernels.theory.trees import pass_messages
from kempe.model.graph import Graph
from kempe.model.names import positions_of
from kempe.structure.breadth_first import breadth_first, fundamental_cycle, is_near
from kempe.theory.bound import Bound
from kempe.theory.buffers import chosen_cutoff
from kempe.theory.inputs import check_size, labels_at, rooted, vertex_position, vertex_positions
from kempe.typing import Array

MAX_NODES = 10**7


@dataclass(frozen=True, eq=False, repr=False)
class MarkedTree:
    """A rooted tree in which each node has a `cost`, and is `bad` or good.

    Node i is named `nodes[i]`. The root is node 0, and `parent[i]` comes before i.
    """

    nodes: Sequence[Hashable]
    parent: Array
    bad: Array
    cost: Array

    def message(self, alpha: float) -> float:
        """The root's message φ, for a damping factor `alpha` between 0 and 1.

        A node's message is its cost, plus the sum of its children's messages if it is bad, or
        `alpha` times the largest of them if it is good.
        """
        alpha, message = number_between("alpha", alpha, 0, 1), np.zeros(len(self.nodes))
        pass_messages(self.parent, self.bad, self.cost, alpha, message)
        return float(message[0])

    def rerooting(self, node: Any, alpha: float) -> Bound:
        """The message at `node` once the root is removed and `node` becomes the root of its piece.

        Lemma 4.6 of the random-graph paper bounds it by ℓ·alpha^(−ℓ) times the old root's
        `message`, where ℓ is the node's depth and `alpha` the damping factor.
        """
        place = int(positions_of([node], self.nodes, "no node")[0])
        if place == 0:
            raise InputError(f"{node!r} is the root: choose another node")
        order, parent, depth = breadth_first(_edges(self.parent, above=0), place)
        moved = MarkedTree(range(order.size), parent, self.bad[order], self.cost[order])
        distance = 1 + int(depth[self.parent[order] == 0][0])
        message = self.message(alpha)
        with np.errstate(over="ignore"):
            bound = distance * np.float64(alpha) ** -distance * message if message else 0.0
        return Bound("rerooted message", moved.message(alpha), "≤", float(bound))

    def good_nodes_before_cost(self) -> float:
        """The fewest ancestors not marked `bad` that any node of positive cost has, or inf.

        This is ℓ in Proposition 4.8 of the random-graph paper.
        """
        counts, bad = [0], self.bad.tolist()
        for parent in self.parent[1:].tolist():
            counts.append(counts[parent] + (not bad[parent]))
        return float(np.array(counts, float)[self.cost > 0].min(initial=math.inf))

    def __repr__(self) -> str:
        return f"<MarkedTree of {len(self.nodes):,} nodes, {int(self.bad.sum()):,} of them bad>"


def _edges(parent: Array, above: int = -1) -> Graph:
    """The forest that joins each node to its `parent`, if the parent's number exceeds `above`."""
    children = np.flatnonzero(parent > above)
    return Graph(parent.size, np.column_stack([children, parent[children]]))


def marked_tree(
    tree: Any, root: Any, *, bad: Iterable[Any] = (), cost: float | Mapping[Any, float] = 1.0
) -> MarkedTree:
    """Root a tree and mark its bad nodes and costs, to compute the root's message.

    A node's message is its cost, plus the sum of its children's messages if it is bad, or a
    fraction of the largest if it is good. This is equation (2) of the random-graph paper.

    Parameters
    ----------
    tree : graph-like
        A tree, in any form that `kempe.sample` takes.
    root : hashable
        The vertex at the root.
    bad : iterable
        The bad nodes.
    cost : float or mapping
        One cost for every node, or `{node: cost}`, where missing nodes cost 0.

    Returns
    -------
    MarkedTree
        The rooted tree, with the methods `.message` and `.rerooting`.

    Examples
    --------
    >>> star = [("hub", "a"), ("hub", "b")]
    >>> marked_tree(star, "hub").message(0.5), marked_tree(star, "hub", bad=["hub"]).message(0.5)
    (1.5, 3.0)
    """
    tree = as_graph(tree)
    order, parent, _ = rooted(tree, root)
    marks, costs = np.zeros(tree.n, bool), np.zeros(tree.n)
    marks[vertex_positions(tree, bad, "bad")] = True
    if isinstance(cost, Mapping):
        costs[vertex_positions(tree, cost, "cost")] = list(map(_cost, cost.values()))
    else:
        costs[:] = _cost(cost)
    return MarkedTree(labels_at(tree, order), parent, marks[order], costs[order])


def _cost(value: Any) -> float:
    return 0.0 if value == 0 else number_between("a cost other than 0", value)


def ball_trees(
    graph: Any,
    center: Any,
    radius: int,
    *,
    cutoff: int | None = None,
    reach: int = 0,
    margin: int = 1,
) -> tuple[MarkedTree, MarkedTree]:
    """Turn a ball with at most one cycle into two marked trees, by contracting that cycle.

    These are the trees Y and Z of section 4.3 of the random-graph paper, as `marked_tree` makes
    them. Nodes within `reach` of the cycle or of a degree above `cutoff` are bad. In Y a node costs
    its number of vertices, which leaves out the paper's factor 2(D^R + 1). In Z it costs the number
    of those within `margin` of the ball's outside. The cycle's node is named by the tuple of its
    vertices.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    center : hashable
        The vertex at the center of the ball.
    radius : int
        The radius of the ball, in edges.
    cutoff : int, optional
        The degree D above which a degree is high. The default is `degree_cutoff` of the average
        degree.
    reach : int
        A node within this many edges of the cycle or of a high degree is bad.
    margin : int
        In Z, a vertex within this many edges of the ball's outside has a cost.

    Returns
    -------
    (MarkedTree, MarkedTree)
        The trees Y and Z.

    Examples
    --------
    >>> lollipop = [(0, 1), (1, 2), (2, 3), (1, 3), (3, 4), (4, 5)]
    >>> y, z = ball_trees(lollipop, 0, 3, cutoff=3)
    >>> y.nodes, y.message(0.5), z.message(0.5)
    ([0, (1, 2, 3), 4], 3.0, 0.5)
    """
    graph = as_graph(graph)
    cutoff, reach = chosen_cutoff(graph, cutoff), whole_number("reach", reach)
    root = vertex_position(graph, center, "center")
    found = breadth_first(graph, root, whole_number("radius", radius))
    size, degrees = found.order.size, graph.degrees[found.order]
    ball = Graph(size, Graph.from_rows(range(size), *graph.renamed_rows(found.order)).edges)
    if ball.m > size:
        raise InputError(
            f"the ball of radius {radius} around {center!r} has {ball.m - size + 1:,} independent "
            "cycles, and may have one: take a smaller radius"
        )
    boundary = is_near(ball, ball.degrees < degrees, whole_number("margin", margin, 1) - 1)
    edges, cycle = ball.edges, np.empty(0, np.int64)
    for ends in edges[found.parent[edges[:, 1]] != edges[:, 0]]:
        cycle = fundamental_cycle(found.parent, *ends)
    kept = np.ones(size, bool)
    kept[cycle[1:]] = False
    node = np.cumsum(kept) - 1
    node[cycle] = node[cycle[:1]]
    parent = node[found.parent[kept]]
    parent[0] = -1
    nodes = labels_at(graph, found.order[kept])
    if cycle.size:
        nodes[node[cycle[0]]] = tuple(labels_at(graph, found.order[cycle]))
    sizes = np.bincount(node).astype(float)
    seeds = (np.bincount(node, degrees > cutoff) > 0) | (sizes > 1)
    whole = MarkedTree(nodes, parent, is_near(_edges(parent), seeds, reach), sizes)
    return whole, replace(whole, cost=np.bincount(node, boundary))


def galton_watson_tree(
    d: float, depth: int, *, cutoff: int, reach: int = 0, bad_levels: int = 0, seed: Seed = None
) -> MarkedTree:
    """Draw a marked Galton–Watson tree, which stands in for a ball of G(n, d/n).

    Each node has Poisson(d + 1) children, as in section 4.4 of the random-graph paper. Its marks
    are the inputs of `MarkedTree.message`: a cost of 1, and whether it is bad. A node is bad if it
    lies within `reach` of one with more than `cutoff` − 3 children, or in the first `bad_levels`
    levels (0 for the paper's random variable X, and 2h for its Y). The marks need `depth + reach`
    levels, which may hold 10⁷ nodes. A seed gives the same tree at every depth.

    Parameters
    ----------
    d : float
        The expected degree of G(n, d/n).
    depth : int
        The number of levels below the root.
    cutoff : int
        The degree D above which a degree is high.
    reach : int
        A vertex within this many edges of a high degree counts as near it.
    bad_levels : int
        The number of top levels that are bad whatever their degrees.
    seed : int or numpy.random.Generator, optional
        Equal seeds give equal results.

    Returns
    -------
    MarkedTree
        The random tree.

    Examples
    --------
    >>> galton_watson_tree(3, 4, cutoff=100, seed=1).message(0.5)
    1.9375
    """
    mean, cutoff = number_between("d", d, 0, MAX_NODES) + 1, whole_number("cutoff", cutoff)
    depth, reach = whole_number("depth", depth), whole_number("reach", reach)
    bad_levels, rng = whole_number("bad_levels", bad_levels), generator(seed)
    children, ends = [rng.poisson(mean, 1)], [0, 1]
    while len(children) <= depth + reach and (born := int(children[-1].sum())):
        check_size("nodes", ends[-1] + born, MAX_NODES)
        children.append(rng.poisson(mean, born))
        ends.append(ends[-1] + born)
    counts = np.concatenate(children)
    parent = np.concatenate([[-1], np.repeat(np.arange(ends[-2]), counts[: ends[-2]])])
    bad = is_near(_edges(parent), counts > cutoff - 3, reach)
    bad[: ends[min(bad_levels, len(children))]] = True
    size = ends[min(depth + 1, len(children))]
    return MarkedTree(range(size), parent[:size], bad[:size], np.ones(size))
