"""The parts of an update that do not depend on how the bounding sets are stored.

An update draws a *sure* color, which no neighbor can have, and a few *rivals* from the *doubtful*
colors, which some neighbor may have. The vertex takes the first free rival if that stands early
enough, and else the sure color. Step `sweep * n + v` of a block updates vertex v.
"""

from typing import NamedTuple

import numpy as np

from kempe.kernels.colorsets import ONE, allows, nth_in_list
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.rng import below, bits, derive
from kempe.typing import Array

NEXT_STAMP = np.uint64(2**32)


class OrderedProblem(NamedTuple):
    """A problem, with its vertices numbered in the order of a sweep.

    If `spans` has rows, the lists are not bits. Row v is then a start, an end and a flag: v may
    take just `named[start:end]`, which ascend, if the flag is 1, and else all colors but those.
    """

    indptr: Array
    indices: Array
    lists: Array
    list_sizes: Array
    q: int
    spans: Array
    named: Array


@inline
def is_listed(problem: OrderedProblem, vertex: Word, color: Word) -> bool:
    """Whether the vertex's list has the color."""
    spans, found = problem.spans, False
    if not len(spans):
        return allows(problem.lists, vertex, color)
    for other in problem.named[spans[vertex, 0] : spans[vertex, 1]]:
        found |= other == color
    return found == spans[vertex, 2]


@inline
def nth_color(problem: OrderedProblem, vertex: Word, rank: Word) -> Word:
    """Color number `rank`, from 0, of the vertex's list."""
    spans = problem.spans
    if not len(spans):
        return nth_in_list(problem.lists, vertex, rank)
    if spans[vertex, 2]:
        return problem.named[spans[vertex, 0] + rank]
    for missing in problem.named[spans[vertex, 0] : spans[vertex, 1]]:
        rank += missing <= rank
    return rank


@inline
def reach(doubtful: Word, taken: Word, safe: Word) -> float:
    """The threshold that couples a vertex's heat-bath updates across all bounded colorings.

    Of its allowed colors, `safe` are in no neighbor's bounding set and `doubtful` are in some.
    Neighbors really have `taken` of the doubtful ones, fewer than all. Put those in random order,
    with the first free one at place J, from 0, and let u be uniform. Taking it if J + u < reach,
    and else a safe color, is a heat-bath update. The threshold rises with `taken`, so a bound on
    `taken` bounds the number of doubtful colors that could be chosen.
    """
    free = doubtful - taken
    if safe >= taken:
        return doubtful / (safe + free)
    if safe == 0:
        return taken + 1.0
    sure_chance, all_taken, place = safe / (safe + free), 1.0, 0
    while all_taken * (taken - place) > sure_chance * (doubtful - place):
        all_taken *= (taken - place) / (doubtful - place)
        place += 1
    return place + (1 - sure_chance / all_taken) * (doubtful - place) / free


@inline
def rival_count(doubtful: int, taken: int, safe: int, delay: float) -> Word:
    """How many doubtful colors, which a neighbor may have, an update must keep as candidates.

    That is the number of places J ≥ 0 with J + `delay` < `reach`, for `delay` uniform in [0, 1).
    Neighbors have at most `taken` of the `doubtful` colors, and cannot have the `safe` ones.
    """
    taken = min(taken, doubtful - 1)
    if safe == 0:
        return taken + 1
    return min(np.int64(np.ceil(reach(doubtful, taken, safe) - delay)), taken + 1)


@inline
def is_new(table: Array, stamp: Word, color: Word, add: bool) -> Word:
    """Return 1 if `color` is not in the hash set `table`, else 0. If `add`, also insert it.

    The set is the entries `stamp + color`, so a new stamp, `NEXT_STAMP` higher, starts an empty
    one. The table has 2**k entries, at first 0: more than the set will hold, or one for each color.
    """
    wanted, wrap = stamp + np.uint64(color), np.uint64(table.size - 1)
    place = wanted & wrap
    # Go on while the entry has this stamp and another color.
    while (table[place] ^ wanted) - ONE < NEXT_STAMP - ONE:
        place = (place + (bits(0, color) | ONE)) & wrap
    new = np.int64(table[place] != wanted)
    if add:
        table[place] = wanted
    return new


@kernel
def collect_taken(
    problem: OrderedProblem, vertex: int, colors: Array, taken: Array, stamp: Word
) -> int:
    """Count the distinct colors of the vertex's list that its neighbors have in `colors`.

    They are inserted in the hash set `taken`, under `stamp`.
    """
    count = 0
    for slot in range(problem.indptr[vertex], problem.indptr[vertex + 1]):
        color = colors[problem.indices[slot]]
        if is_listed(problem, vertex, color):
            count += is_new(taken, stamp, color, True)
    return count


@inline
def opening(problem: OrderedProblem, vertex: int, key: Word) -> tuple[Word, Word]:
    """Draw a vertex's bounding set for the first sweep, when nothing is known of its neighbors.

    Return (shared, color): the set is the first `shared` colors of its list, and `color`, drawn
    from the rest. In a proper coloring at least as many colors are free as are not shared.
    """
    size = problem.list_sizes[vertex]
    degree = np.int64(problem.indptr[vertex + 1]) - np.int64(problem.indptr[vertex])
    shared = min(degree, size - 1)
    return shared, nth_color(problem, vertex, shared + below(key, vertex, size - shared))


@kernel
def open_colorings(
    problem: OrderedProblem, keys: Array, colors: Array, taken: Array, first: int, last: int
) -> None:
    """Apply the first sweep's heat-bath updates at vertices `first` to `last - 1` to `colors`.

    Row r is a proper coloring, which ends within the bounding sets drawn from `keys[r]`. `taken` is
    a zeroed hash table for scratch.
    """
    stamp = np.uint64(0)
    for row in range(keys.size):
        for vertex in range(first, last):
            size = problem.list_sizes[vertex]
            if size == 1:
                continue
            shared, color = opening(problem, vertex, keys[row])
            stamp += NEXT_STAMP
            free = size - collect_taken(problem, vertex, colors[row], taken, stamp)
            key, draws = derive(keys[row], vertex), 0
            done = is_new(taken, stamp, color, False) & (below(key, draws, free) < size - shared)
            while not done:
                draws += 1
                color = nth_color(problem, vertex, below(key, draws, shared))
                done = is_new(taken, stamp, color, False)
            colors[row, vertex] = color
