"""Centroid splits of a tree decomposition (the chordal-graph paper, Theorem 1 and Claim 3)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from kempe.model.tree_decomposition import TreeDecomposition

MAX_VERTICES = 1_000_000


@dataclass(frozen=True)
class Separator:
    """The `vertices` of a centroid bag that no separator above it has removed.

    `parent` is the place of the separator just above, or None at depth 0.
    """

    vertices: tuple[Hashable, ...]
    depth: int
    parent: int | None


def centroid_separators(tree: TreeDecomposition, names: Sequence[Hashable]) -> list[Separator]:
    """Remove a bag that halves the tree, and so on in the pieces, depth first."""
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
