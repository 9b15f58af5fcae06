"""Cliques: branch and bound with a greedy coloring as the bound, and a greedy cover by cliques."""

from typing import NamedTuple

from kempe.kernels.colorsets import bit, list_size
from kempe.kernels.jit import inline, interpretable
from kempe.kernels.machine import popcount, trailing_zeros
from kempe.kernels.model.adjacency import adjacent
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.typing import Array

# The places in `CliqueSearch.counts`: the present root's turn, the steps so far, and the number
# of roots whose search was cut short.
TURN, STEPS, CUT_SHORT = range(3)


class CliqueSearch(NamedTuple):
    """Each vertex of `order` in turn is the root of a search among its neighbors of lower rank.

    If a root has at most k of those, the arrays from `near` to `clique` need k + 2 rows.
    """

    order: Array
    ranks: Array
    near: Array
    # Rows of bits, with a bit for each vertex of `near`: the edges among them, the common
    # neighbors of `clique[:d]`, and those of them that are still to be tried.
    edges: Array
    candidates: Array
    branches: Array
    # `unions[d]` is the union of the lists of `clique[:d]`. Row 0 is empty.
    unions: Array
    clique: Array
    counts: Array


@inline
def _list_branches(search: CliqueSearch, size: int, words: int, classes: int) -> None:
    """Find the vertices to branch on: those that `classes` greedy independent sets leave out.

    A clique of more than `classes` candidates must contain one of them.
    """
    branches, free = search.branches[size], search.branches[0]
    for word in range(words):
        branches[word] = search.candidates[size, word]
    for _ in range(min(classes, 64 * words)):
        for word in range(words):
            free[word] = branches[word]
        for word in range(words):
            while free[word]:
                index = 64 * word + trailing_zeros(free[word])
                branches[word] ^= bit(index)
                free[word] ^= bit(index)
                for later in range(word, words):
                    free[later] &= ~search.edges[index, later]
                search.counts[STEPS] += 1


@inline
def _search_root(problem: ProblemArrays, search: CliqueSearch, words: int, stop: int) -> int:
    """Extend `clique[0]` from `candidates[1]` to a clique with more vertices than colors.

    Return its size, or 0 if there is none or the step count passes `stop`. `words` is the length of
    a bit set of candidates, in 64-bit words.
    """
    lists, unions = problem.lists, search.unions
    candidates, branches = search.candidates, search.branches
    size, descended = 1, True
    while size:
        colors = 0 if lists.shape[0] else problem.q
        if descended:
            for word in range(lists.shape[1] if lists.shape[0] else 0):
                unions[size, word] = unions[size - 1, word] | lists[search.clique[size - 1], word]
                colors += popcount(unions[size, word])
            if lists.shape[0] and size > colors:
                return size
            _list_branches(search, size, words, colors - size)
        word = words - 1
        while word >= 0 and not branches[size, word]:
            word -= 1
        if word < 0 and size > problem.q:
            return size
        if word < 0 and search.counts[STEPS] > stop:
            search.counts[CUT_SHORT] += 1
            return 0
        descended = word >= 0
        if descended:
            index = 64 * word + trailing_zeros(branches[size, word])
            branches[size, word] ^= bit(index)
            candidates[size, word] ^= bit(index)
            search.clique[size] = search.near[index]
            for word in range(words):
                candidates[size + 1, word] = candidates[size, word] & search.edges[index, word]
        size += 1 if descended else -1
    return 0


@interpretable
def find_crowded_clique(
    problem: ProblemArrays, search: CliqueSearch, root_steps: int, stop: int
) -> int:
    """Look for a clique with more vertices than colors, and return its size, or else 0.

    The branch and bound from each root vertex gets about `root_steps` steps, and the search pauses
    after `stop` steps in all. The clique is left at the front of `search.clique`. Without lists it
    cannot be extended by a vertex of lower rank.
    """
    indptr, indices, near, counts = problem.indptr, problem.indices, search.near, search.counts
    while counts[TURN] < search.order.size and counts[STEPS] < stop:
        root, count = search.order[counts[TURN]], 0
        for slot in range(indptr[root], indptr[root + 1]):
            near[count] = indices[slot]
            count += search.ranks[indices[slot]] < search.ranks[root]
        counts[STEPS] += 1 + count
        if count >= list_size(problem.lists, problem.q, root):
            words, search.clique[0] = (count + 63) >> 6, root
            for word in range(words):
                search.candidates[1, word] = 0
            for first in range(count):
                search.candidates[1, first >> 6] |= bit(first)
                for word in range(words):
                    search.edges[first, word] = 0
                for second in range(first):
                    if adjacent(indptr, indices, near[first], near[second]):
                        search.edges[first, second >> 6] |= bit(second)
                        search.edges[second, first >> 6] |= bit(first)
            counts[STEPS] += 2 * count * count
            size = _search_root(problem, search, words, counts[STEPS] + root_steps)
            if size:
                return size
        counts[TURN] += 1
    return 0


@interpretable
def cover_by_cliques(
    indptr: Array, indices: Array, cliques: Array, sizes: Array, links: Array
) -> None:
    """Put each vertex in turn into the first clique that it is joined to entirely, or a new one.

    `cliques` starts as 0 to n - 1, and gets the first vertex of each one's clique. The scratch
    arrays `sizes` and `links` start as zeros.
    """
    for vertex in range(cliques.size):
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            clique = cliques[indices[slot]]
            links[clique] += 1
            if links[clique] == sizes[clique]:
                cliques[vertex] = min(cliques[vertex], clique)
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            links[cliques[indices[slot]]] = 0
        sizes[cliques[vertex]] += 1
