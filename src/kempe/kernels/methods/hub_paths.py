"""The short paths that tie a hub's color to that of an earlier hub, or to one color.

A path's pull is the logarithm of the factor by which it favors equal colors at its two ends. The
color c counts as the vertex n + c, adjacent to the vertices whose lists lack it.
"""

import math
from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Array, inline, kernel
from kempe.kernels.machine import popcount

INNER_VERTICES, PARTNERS = 8, 4
_LONGEST_ROW = 256
# Paths that pull both ways are the most dangerous, so they count this many times over.
_CONFLICT = 10


class Search(NamedTuple):
    """Scratch space for a breadth-first tree from one hub. Its arrays are int64 or float64."""

    places: Array  # Each vertex's place in `tree`, or 0.
    tree: Array
    parent: Array
    # The product of -1 / (|L| - 1) along a path from the hub, summed over the shortest paths.
    reach: Array
    # For vertices and colors: the pulls toward equal and toward unequal colors. It starts as 0.
    tallies: Array
    touched: Array
    # The colors of the hub, if there are lists.
    palette: Array


@inline
def _pull(reach: float, others: float) -> float:
    """Exact for one path whose vertices all have `others + 1` colors."""
    return math.log((1 - reach) / (1 + reach / others))


@inline
def _color_pull(lists: Array, hub: int, vertex: int, color: int, reach: float) -> float:
    """The pull on one of the hub's colors, beyond the mean pull on its others."""
    choices, size, missing = 0, 0, 0
    for word in range(lists.shape[1]):
        choices += popcount(lists[hub, word])
        size += popcount(lists[vertex, word])
        missing += popcount(lists[hub, word] & ~lists[vertex, word])
    lacks, others = 1 - allows(lists, vertex, color), max(size, 2)
    excess = lacks - (missing - lacks) / (choices - 1)
    return excess * _pull(reach * max(size - 1, 2) / others, others)


@kernel
def find_paths(
    indptr: Array,
    neighbors: Array,
    lists: Array,
    q: int,
    sizes: Array,
    degrees: Array,
    hubs: Array,
    least: Array,
    search: Search,
    paths: Array,
    pulls: Array,
) -> int:
    """List the paths to each hub's strongest partners, if their pulls add up to `least[hub]`.

    A row of `paths` is the hub, its partner, and the inner vertices from the partner's side, with
    the last one repeated. There are at most `PARTNERS` for each edge of a hub. Return their number.
    """
    places, tree, parent, reach, tallies, touched, palette = search
    n, found = sizes.size, 0
    for hub in hubs:
        colors = 0
        for color in range(palette.size):
            palette[colors] = color
            colors += allows(lists, hub, color)
        tree[0], reach[0], size, level_end, depth, partners, place = hub, 1.0, 1, 1, 0, 0, 0
        while place < size:
            if place == level_end:
                level_end, depth = size, depth + 1
            vertex, pull, row = tree[place], 0.0, degrees[hub]
            if place:
                reach[place] = min(max(reach[place], -0.5), 0.5)
                pull = _pull(reach[place], max(sizes[vertex] - 1, 2))
                row = min(degrees[vertex], _LONGEST_ROW)
            for item in range(row + (colors if place and sizes[vertex] < q else 0)):
                if item < row:
                    other, amount = np.int64(neighbors[indptr[vertex] + item]), pull
                    onward = -reach[place] / max(sizes[other] - 1, 2)
                    if places[other] >= level_end:
                        reach[places[other]] += onward
                    # A path follows the hub's color only until it meets another hub.
                    elif (
                        not places[other]
                        and degrees[other] <= min(degrees[hub] // 2, 4 * degrees[vertex])
                        and depth < INNER_VERTICES
                        and 4 * degrees[hub] * abs(onward) >= least[hub]
                    ):
                        places[other] = size
                        tree[size], parent[size], reach[size] = other, place, onward
                        size += 1
                    if other >= hub or degrees[other] < 2 * degrees[vertex]:
                        continue
                    amount *= other != tree[parent[place]]
                else:
                    other = n + palette[item - row]
                    amount = _color_pull(lists, hub, vertex, other - n, reach[place])
                if amount != 0:
                    touched[partners] = other
                    partners += tallies[other, 0] + tallies[other, 1] == 0
                    tallies[other, np.int64(amount < 0)] += abs(amount)
            place += 1
        # Neighbors have only one mode.
        for slot in range(indptr[hub], indptr[hub + 1]):
            tallies[neighbors[slot], 0] = tallies[neighbors[slot], 1] = 0
        for _ in range(PARTNERS):
            best, score = -1, 0.0
            for index in range(partners):
                up, down = tallies[touched[index], 0], tallies[touched[index], 1]
                if up + down >= least[hub] and up + down + _CONFLICT * min(up, down) > score:
                    best, score = touched[index], up + down + _CONFLICT * min(up, down)
            if best < 0:
                break
            tallies[best, 0] = tallies[best, 1] = 0
            room = found + degrees[hub]
            for place in range(1, size):
                vertex, pull = tree[place], 0.0
                if best >= n:
                    pull = _color_pull(lists, hub, vertex, best - n, reach[place])
                elif degrees[best] >= 2 * degrees[vertex] and best != tree[parent[place]]:
                    for item in range(min(degrees[vertex], _LONGEST_ROW)):
                        if neighbors[indptr[vertex] + item] == best:
                            pull = _pull(reach[place], max(sizes[vertex] - 1, 2))
                if pull != 0 and found < room:
                    paths[found, 0], paths[found, 1], pulls[found], back = hub, best, pull, place
                    for column in range(2, 2 + INNER_VERTICES):
                        paths[found, column] = tree[back]
                        back = parent[back] if parent[back] else back
                    found += 1
        for index in range(partners):
            tallies[touched[index], 0] = tallies[touched[index], 1] = 0
        for place in range(size):
            places[tree[place]] = 0
    return found
