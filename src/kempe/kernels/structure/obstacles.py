"""Searches for small proofs that no coloring exists."""

from typing import NamedTuple

import numpy as np

from kempe.kernels.jit import Word, interpretable
from kempe.kernels.machine import popcount
from kempe.kernels.model.adjacency import adjacent
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.typing import Array


class CliqueScratch(NamedTuple):
    """Room for a depth-first search among at most k neighbors. `done`, `ends`, `unions` start as 0.

    `stack` needs k(k + 1)/2 places, and the arrays after it k + 2.
    """

    # Whether each vertex has had its turn as the root.
    done: Array
    # `stack[ends[d - 1]:ends[d]]` are the untried common neighbors of `clique[:d]`.
    stack: Array
    ends: Array
    # `unions[d]` is the union of the lists of `clique[:d]`.
    unions: Array
    clique: Array


@interpretable
def find_crowded_clique(
    problem: ProblemArrays, order: Array, steps: int, scratch: CliqueScratch
) -> int:
    """Look for a clique with more vertices than colors: return its size, or 0 after `steps`.

    Each vertex of `order` is searched, depth first and briefly, with its neighbors before it.
    The clique is left at the front of `scratch.clique`.
    """
    indptr, indices, lists, q = problem.indptr, problem.indices, problem.lists, problem.q
    done, stack, ends, unions, clique = scratch
    for root in order:
        top = 0
        for slot in range(indptr[root], indptr[root + 1]):
            if done[indices[slot]]:
                stack[top] = indices[slot]
                top += 1
        done[root] = True
        steps -= 1 + top
        if steps < 0:
            return 0
        stop = max(0, steps - 4 * top * top - 64)
        size, clique[0], ends[1] = 1, root, top
        while steps >= stop:
            colors = 0 if lists.shape[0] else q
            for word in range(lists.shape[1] if lists.shape[0] else 0):
                unions[size, word] = unions[size - 1, word] | lists[clique[size - 1], word]
                colors += popcount(unions[size, word])
            if size > colors:
                return size
            if size + ends[size] - ends[size - 1] <= colors:
                size -= 1
                if size == 0:
                    break
                continue
            ends[size] -= 1
            top = ends[size]
            clique[size] = vertex = np.int64(stack[top])
            for index in range(ends[size - 1], ends[size]):
                stack[top] = stack[index]
                top += adjacent(indptr, indices, vertex, stack[index])
            steps -= 1 + ends[size] - ends[size - 1]
            size += 1
            ends[size] = top
    return 0


@interpretable
def cover_by_cliques(indptr: Array, indices: Array, cliques: Array, links: Array) -> None:
    """Give each vertex the number of a greedy clique. `cliques` starts at -1, and `links` at 0."""
    member: Word
    count = 0
    for first in range(cliques.size):
        if cliques[first] >= 0:
            continue
        member, size = first, 0
        for slot in range(indptr[first], indptr[first + 1]):
            links[indices[slot]] = 0
        while member >= 0:
            cliques[member], size = count, size + 1
            start, stop, member = indptr[member], indptr[member + 1], -1
            for slot in range(start, stop):
                links[indices[slot]] += 1
            for slot in range(indptr[first], indptr[first + 1]):
                near = np.int64(indices[slot])
                if member < 0 and cliques[near] < 0 and links[near] == size:
                    member = near
        count += 1
