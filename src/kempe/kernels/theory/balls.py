"""Searches of limited depth: the cycles in each ball, and the heaviest short path."""

import numpy as np

from kempe.kernels.colorsets import bit
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.machine import prefetch
from kempe.kernels.model.adjacency import adjacent
from kempe.typing import Array

# The weight of a walk that does not exist. It stays negative when a path's weight is added.
NO_WALK = -100

# Each vertex's cycle rank, then room for one search: a zeroed bit for each vertex, and a queue.
BallRanks = tuple[Array, Array, Array]
# Each vertex's weight, and the arrays `best` and `via` that `extend_walks` fills.
Walks = tuple[Array, Array, Array]


@kernel
def ball_ranks(
    indptr: Array, indices: Array, centers: Array, radius: int, limit: int, out: BallRanks
) -> tuple[int, int]:
    """Count the independent cycles, up to 2, in the ball of `radius` around each center.

    The counts go to `out[0]`, by vertex. It stops once its work, in estimated nanoseconds, reaches
    `limit`, and returns the number of centers done and that work.
    """
    (ranks, seen, queue), done, work = out, 0, 0
    while done < centers.size and work < limit:
        center = centers[done]
        queue[0] = center
        seen[center >> 6] |= bit(center)
        head, size, level_end, depth = 0, 1, 1, 0
        # An edge outside the search tree is met from both ends, and a tree edge from its child.
        met = 1
        while head < size and met < 3:
            if head == level_end:
                level_end, depth = size, depth + 1
            prefetch(indices, np.int64(indptr[queue[min(head + 6, size - 1)]]))
            low, end = np.int64(indptr[queue[head]]), np.int64(indptr[queue[head] + 1])
            met -= 1
            head += 1
            if depth < radius:
                for slot in range(low, end):
                    vertex = indices[slot]
                    if seen[vertex >> 6] & bit(vertex):
                        met += 1
                    else:
                        seen[vertex >> 6] |= bit(vertex)
                        prefetch(indptr, np.int64(vertex))
                        queue[size] = vertex
                        size += 1
            elif end - low > 16 * size:
                # A hub on the rim of many small balls is not read whole for each of them.
                for member in range(size):
                    met += adjacent(indptr, indices, queue[head - 1], queue[member])
                end = low + 16 * size
            else:
                for slot in range(low, end):
                    met += (seen[indices[slot] >> 6] & bit(indices[slot])) != 0
            work += 2 * int(end - low) + 20
        for member in range(size):
            seen[queue[member] >> 6] = 0
        ranks[center] = min(2, (met + 1) // 2)
        done += 1
    return done, work


@inline
def _onward(best: Array, via: Array, length: int, vertex: Word, previous: Word) -> int:
    """The largest weight of a non-backtracking walk of `length` edges from `vertex`.

    Walks whose first step goes to `previous` are excluded. It is negative if there is no walk.
    """
    return best[length, vertex, 1 if via[length, vertex] == previous else 0]


@kernel
def extend_walks(indptr: Array, indices: Array, walks: Walks, length: int) -> None:
    """Find the heaviest non-backtracking walks of `length` edges, given the shorter ones.

    `walks` is (weight, best, via), and a walk weighs the sum of its vertices' weights.
    `best[length, v]` gets the weights of the two heaviest from v whose first steps differ, and
    `via[length, v]` the first step of the heavier.
    """
    weight, best, via = walks
    for vertex in range(weight.size):
        first = second = NO_WALK
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            rest = _onward(best, via, length - 1, indices[slot], vertex)
            if rest >= 0 and rest + weight[vertex] > first:
                first, second = rest + weight[vertex], first
                via[length, vertex] = indices[slot]
            elif rest >= 0:
                second = max(second, rest + weight[vertex])
        best[length, vertex, 0] = first
        best[length, vertex, 1] = second


@kernel
def find_path(
    indptr: Array, indices: Array, walks: Walks, target: int, steps: int, stack: Array
) -> tuple[bool, int]:
    """Search depth first for a simple path whose vertices weigh at least `target` in all.

    The path has `stack.shape[1]` vertices, and goes to `stack[0]`. The heaviest walks of each
    length, in `walks`, prune the search. Return whether a path was found, and how many of the
    allowed search `steps` are left.
    """
    weight, best, via = walks
    path, slots, last = stack[0], stack[1], stack.shape[1] - 1
    for start in range(weight.size):
        if best[last, start, 0] < target:
            continue
        path[0], slots[0] = start, indptr[start]
        top, total = 0, np.int64(weight[start])
        while 0 <= top < last:
            steps -= 1
            if steps < 0:
                return False, steps
            vertex = path[top]
            if slots[top] == indptr[vertex + 1]:
                total -= weight[vertex]
                top -= 1
                continue
            neighbor = indices[slots[top]]
            slots[top] += 1
            usable = total + _onward(best, via, last - top - 1, neighbor, vertex) >= target
            for earlier in range(top if usable else 0):
                usable &= path[earlier] != neighbor
            if usable:
                top += 1
                path[top], slots[top] = neighbor, indptr[neighbor]
                total += weight[neighbor]
        if top == last:
            return True, steps
    return False, steps
