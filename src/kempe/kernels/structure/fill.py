"""Eliminating vertices: each one's remaining neighbors are joined into a clique, by fill edges."""

import numpy as np

from kempe.kernels.jit import Word, inline, interpretable
from kempe.kernels.machine import multiply_high
from kempe.kernels.model.adjacency import adjacent
from kempe.kernels.rng import GAMMA
from kempe.typing import Array

OUT_OF_ROOM = -1
_GAMMA = np.uint64(GAMMA)
# The columns of `nodes`. Row n + d heads the circular list of the vertices of degree d.
_NEXT, _PREVIOUS, DEGREE, _FILL = range(4)


@inline
def _unlink(nodes: Array, vertex: int) -> None:
    nodes[nodes[vertex, _NEXT], _PREVIOUS] = nodes[vertex, _PREVIOUS]
    nodes[nodes[vertex, _PREVIOUS], _NEXT] = nodes[vertex, _NEXT]


@inline
def _link(nodes: Array, vertex: int, n: int) -> None:
    head = min(n + nodes[vertex, DEGREE], len(nodes) - 1)
    nodes[vertex, _NEXT], nodes[vertex, _PREVIOUS] = head, nodes[head, _PREVIOUS]
    nodes[nodes[head, _PREVIOUS], _NEXT] = vertex
    nodes[head, _PREVIOUS] = vertex


@inline
def _is_new(seen: Array, first: int, second: int) -> bool:
    """Put a pair in a hash set, and tell whether it was missing."""
    pair = min(first, second) << 32 | max(first, second)
    slot: Word = np.int64(multiply_high(np.uint64(pair) * _GAMMA, np.uint64(seen.size)))
    while seen[slot] != 0:
        if seen[slot] == pair:
            return False
        slot = slot + 1 if slot + 1 < seen.size else 0
    seen[slot] = pair
    return True


@interpretable
def eliminate_least_degree(
    indptr: Array, indices: Array, nodes: Array, seen: Array, fill: Array, near: Array, order: Array
) -> int:
    """Run minimum-degree elimination while some vertex has degree at most `near.size`.

    The vertices go in `order`. Return their number, or OUT_OF_ROOM if `fill` is too small. `nodes`
    is (n + near.size + 2, 4) zeros, `seen` is zeros, and `fill` holds the new edges as linked lists
    of (neighbor, next).
    """
    n, width = order.size, near.size
    for head in range(n, len(nodes)):
        nodes[head, _NEXT] = nodes[head, _PREVIOUS] = head
    for vertex in range(n):
        nodes[vertex, DEGREE] = indptr[vertex + 1] - indptr[vertex]
        _link(nodes, vertex, n)
    filled, least = 1, 0
    for done in range(n):
        while least <= width and nodes[n + least, _NEXT] == n + least:
            least += 1
        if least > width:
            return done
        vertex = order[done] = nodes[n + least, _NEXT]
        _unlink(nodes, vertex)
        nodes[vertex, DEGREE] = -1
        size, slot, link = 0, np.int64(indptr[vertex]), nodes[vertex, _FILL]
        while size < least:
            if link:
                near[size], link = fill[link, 0], fill[link, 1]
            else:
                near[size] = indices[slot]
                slot += 1
            size += nodes[near[size], DEGREE] >= 0
        for i in range(size):
            first = near[i]
            for j in range(i + 1, size):
                second = near[j]
                few, many = first, second
                if nodes[first, DEGREE] > nodes[second, DEGREE]:
                    few, many = second, first
                if adjacent(indptr, indices, few, many) or not _is_new(seen, first, second):
                    continue
                if filled + 2 > len(fill):
                    return OUT_OF_ROOM
                for _ in range(2):
                    fill[filled, 0], fill[filled, 1] = many, nodes[few, _FILL]
                    nodes[few, _FILL] = filled
                    nodes[few, DEGREE] += 1
                    filled += 1
                    few, many = many, few
            nodes[first, DEGREE] -= 1
            _unlink(nodes, first)
            _link(nodes, first, n)
        least = max(least - 1, 0)
    return n


@interpretable
def find_separators(
    indptr: Array, indices: Array, width: int, parent: Array, mark: Array, cursor: Array, out: Word
) -> bool:
    """Eliminate the vertices 0, 1, ... in turn, and find each one's remaining neighbors.

    Return whether none has more than `width` of them. `out` is the arrays `later` and `is_edge`.
    Call it first with `later` empty, `parent` all -1 and `cursor` zeros: it finds the elimination
    tree and counts those neighbors in `cursor`. Call it again with `cursor` at each vertex's offset
    in `later`: it lists them there, descending, and marks the graph's own edges in `is_edge`.
    """
    (later, is_edge), n, counting = out, parent.size, out[0].size == 0
    for turn in range(n):
        # A vertex lies in the separators on the tree's paths from its earlier neighbors up to it.
        vertex = turn if counting else n - 1 - turn
        mark[vertex] = stamp = vertex if counting else n + vertex
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            other = np.int64(indices[slot])
            if other > vertex:
                continue
            walker = other
            while mark[walker] != stamp:
                mark[walker] = stamp
                if not counting:
                    later[cursor[walker]] = vertex
                elif cursor[walker] == width:
                    return False
                elif parent[walker] < 0:
                    parent[walker] = vertex
                cursor[walker] += 1
                walker = np.int64(parent[walker])
            if not counting:
                is_edge[cursor[other] - 1] = True
    return True
