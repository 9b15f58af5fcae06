"""A path of single-vertex moves between two colorings, built by adding one vertex at a time.

The new vertex moves just before an earlier neighbor would take its color, and once more at the end.
The moves form a circular list in time order, with move 0 as its head. Each has a tag that grows
along the list, so that two moves compare in constant time (Dietz and Sleator's order maintenance).
"""

from typing import NamedTuple

from kempe.kernels.colorsets import allows, list_size
from kempe.kernels.jit import inline, kernel
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.typing import Array

VERTEX, COLOR, NEXT, PREVIOUS = range(4)
# For each neighbor already on the path: its next move, the end of its moves, and its color.
CURSOR, END, CURRENT = range(3)
TAGS = 2**62


class LinkedPath(NamedTuple):
    """A sequence of moves, each of which recolors one vertex, as a circular linked list.

    Those of vertex v are numbered from `first[v]` to `first[v + 1]` − 1. `tags` has an integer
    label for each move that grows with time, modulo `TAGS`.
    """

    first: Array
    # A row for each move: VERTEX, COLOR, NEXT, PREVIOUS.
    moves: Array
    tags: Array


class LiftScratch(NamedTuple):
    """The work arrays in which `lift` merges the recolorings of one vertex's neighbors."""

    # A row for each earlier neighbor: CURSOR, END, CURRENT.
    neighbors: Array
    # The neighbors' moves in time order, each with its row in `neighbors`.
    events: Array
    # For each color, the last move that could not take it. It starts as 0.
    ruled_out: Array


@inline
def _gap(tags: Array, base: int, move: int) -> int:
    """The distance, from 1 to `TAGS`, from the order label of `base` to that of `move`.

    The labels, `tags`, grow along the linked list of recolorings, modulo `TAGS`.
    """
    return ((tags[move] - tags[base] - 1) & (TAGS - 1)) + 1


@inline
def _insert(moves: Array, tags: Array, new: int, following: int, vertex: int, color: int) -> None:
    """Link entry `new`, which gives `vertex` the `color`, into the list before `following`.

    Its order label in `tags` is put midway between its neighbors' labels, after the next few have
    been spread out if they are crowded.
    """
    base = moves[following, PREVIOUS]
    count, end = 1, following
    while _gap(tags, base, end) <= count * count:
        count, end = count + 1, moves[end, NEXT]
    step, move = _gap(tags, base, end) // count, following
    for rank in range(1, count):
        tags[move] = (tags[base] + rank * step) & (TAGS - 1)
        move = moves[move, NEXT]
    tags[new] = (tags[base] + _gap(tags, base, following) // 2) & (TAGS - 1)
    moves[new, VERTEX], moves[new, COLOR] = vertex, color
    moves[new, NEXT], moves[new, PREVIOUS] = following, base
    moves[base, NEXT] = moves[following, PREVIOUS] = new


@inline
def _merge(moves: Array, tags: Array, neighbors: Array, count: int, events: Array) -> int:
    """Merge the recolorings of the first `count` of `neighbors` in time order, into `events`.

    A row of `events` gets a recoloring's index in `moves`, and its vertex's row in `neighbors`.
    Return the number of events.
    """
    size = 0
    while True:
        earliest, time = -1, TAGS
        for row in range(count):
            move = neighbors[row, CURSOR]
            if move < neighbors[row, END] and _gap(tags, 0, move) < time:
                earliest, time = row, _gap(tags, 0, move)
        if earliest < 0:
            return size
        events[size, 0], events[size, 1] = neighbors[earliest, CURSOR], earliest
        neighbors[earliest, CURSOR] += 1
        size += 1


@kernel
def lift(
    problem: ProblemArrays,
    start: Array,
    end: Array,
    vertex: int,
    limit: int,
    path: LinkedPath,
    scratch: LiftScratch,
) -> int:
    """Extend a path of single-vertex recolorings from `start` to `end` to further vertices.

    `path` covers the vertices before `vertex`. The others are added in order, until about `limit`
    nanoseconds are spent. Each needs two more colors than it has earlier neighbors. Return the next
    vertex to add, or -1 if the path's arrays are full.
    """
    indptr, indices, lists, q = problem.indptr, problem.indices, problem.lists, problem.q
    first, moves, tags = path
    neighbors, events, ruled_out = scratch
    while vertex < start.size and limit > 0:
        count = 0
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[slot]
            if other < vertex:
                neighbors[count, CURSOR], neighbors[count, END] = first[other], first[other + 1]
                neighbors[count, CURRENT] = start[other]
                count += 1
        size = _merge(moves, tags, neighbors, count, events)
        limit -= 100 + 10 * size * count
        color, new = start[vertex], first[vertex]
        for event in range(size + 1):
            last = event == size
            if color != end[vertex] if last else moves[events[event, 0], COLOR] == color:
                if new == tags.size:
                    return -1
                # Rule out the neighbors' colors, then those they need soonest, until one is left.
                left, ahead = list_size(lists, q, vertex), event - count
                while left > 1 and ahead < size:
                    if ahead < event:
                        taken = neighbors[event - ahead - 1, CURRENT]
                    else:
                        taken = moves[events[ahead, 0], COLOR]
                    left -= ruled_out[taken] != new and allows(lists, vertex, taken)
                    ruled_out[taken] = new
                    ahead += 1
                color = end[vertex]
                if ruled_out[color] == new:
                    color = 0
                    while ruled_out[color] == new or not allows(lists, vertex, color):
                        color += 1
                _insert(moves, tags, new, 0 if last else events[event, 0], vertex, color)
                new += 1
            if not last:
                neighbors[events[event, 1], CURRENT] = moves[events[event, 0], COLOR]
        vertex += 1
        first[vertex] = new
    return vertex
