"""Breadth-first search, for components, balls and rooted trees."""

from typing import NamedTuple

from kempe.kernels.jit import interpretable
from kempe.kernels.prefetching import fetch_rows_ahead
from kempe.typing import Array


class SearchTree(NamedTuple):
    """The vertices that a breadth-first search reached, in `order`, and the forest of the search.

    `order[i]` was reached from `order[parent[i]]`, and is `depth[i]` edges from a root. A root has
    the parent -1.
    """

    order: Array
    parent: Array
    depth: Array


@interpretable
def extend_search(
    indptr: Array, indices: Array, tree: SearchTree, size: int, radius: int, seen: Array, fill: bool
) -> int:
    """Search from the roots `tree.order[:size]` as far as `radius`, and return the new size.

    `seen` marks the vertices in the tree, whose parents start as -1 and depths as 0. The search
    ends when the tree's arrays are full. With `fill`, it goes on from the first unseen vertex
    whenever a component is exhausted.
    """
    (order, parent, depth), head, unseen = tree, 0, 0
    while size < order.size:
        if head == size and fill:
            while seen[unseen]:
                unseen += 1
            order[size], seen[unseen] = unseen, True
            size += 1
        if head == size or depth[head] == radius:
            break
        fetch_rows_ahead(indptr, indices, order, head, size, seen)
        for slot in range(indptr[order[head]], indptr[order[head] + 1]):
            other = indices[slot]
            if not seen[other] and size < order.size:
                order[size], parent[size], depth[size] = other, head, depth[head] + 1
                seen[other] = True
                size += 1
        head += 1
    return size
