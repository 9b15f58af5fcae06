"""A coloring, or a proof that there is none, from a SAT solver."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, combinations

import numpy as np

from kempe.errors import NoColoringError
from kempe.model.problem import Problem
from kempe.runtime import SLICE, costs
from kempe.structure.obstacles import crowded_clique
from kempe.structure.racing import Search
from kempe.typing import Array

_SLICE_CONFLICTS = 2000
# The solver keeps about 50 bytes for each clause.
_MAX_CLAUSES = 2 * 10**7


def solve_by_sat(problem: Problem, key: np.uint64, limit: float) -> Search:
    """Search with one variable for each vertex and allowed color. Soft edges are left out."""
    problem = problem.hard
    tails, heads = problem.graph.edges.T
    sizes = problem.list_sizes
    clauses = int(np.minimum(sizes[tails], sizes[heads]).sum() + sizes.sum())
    if problem.has_quotas:
        clauses += int(sizes @ (sizes - 1.0) / 2) + 4 * problem.n * int(_counted(problem).sum())
    if clauses > min(_MAX_CLAUSES, limit / 2 / costs.SAT_CLAUSE):
        return
    # Charge for the clauses before building them, so that local search gets that much work first.
    yield SLICE / 10 + clauses * costs.SAT_CLAUSE
    from pysat.solvers import Glucose4

    rng = np.random.default_rng(key)
    owners, colors = _choices(problem, rng)
    # The solver's choices follow the variables' numbers, so each key numbers them anew.
    variables = 1 + rng.permutation(owners.size)
    with Glucose4() as solver:
        choices = problem, owners, colors, variables
        for batch in chain(_clauses(*choices), _quota_clauses(*choices)):
            solver.append_formula(batch)
            yield 0.0
        spent, solved = 0.0, None
        # Learned clauses grow with the degree.
        conflict_work = 10_000 + 1000 * problem.graph.m / problem.n
        while solved is None:
            solver.conf_budget(_SLICE_CONFLICTS)
            # This setting releases the GIL and leaves Python's own handler for Ctrl-C in place.
            solved = solver.solve_limited(expect_interrupt=True)
            counts = solver.accum_stats()
            total = (
                counts["propagations"] * costs.SAT_PROPAGATION + counts["conflicts"] * conflict_work
            )
            if solved is None:
                yield total - spent
            spent = total
        if not solved:
            meets = " that meets the quotas" if problem.has_quotas else ""
            raise NoColoringError(
                f"no coloring exists: a SAT solver has ruled out every one{meets}"
            )
        chosen = np.array(solver.get_model())[variables - 1] > 0
    coloring = np.empty(problem.n, np.uint32)
    coloring[owners[chosen]] = colors[chosen]
    yield coloring


def large_clique(problem: Problem) -> Array:
    """The largest clique, of about q vertices at most, that a brief search finds. No lists."""
    too_large = bisect_left(
        range(problem.q), True, key=lambda size: not crowded_clique(problem, size).size
    )
    return crowded_clique(problem, max(too_large - 1, 0))


def _choices(problem: Problem, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each allowed (vertex, color), in order. Equal lists let a clique's colors be fixed."""
    allowed = problem.allowed()
    if problem.interchangeable:
        clique = large_clique(problem)
        allowed[clique] = False
        allowed[clique, rng.permutation(problem.q)[: clique.size]] = True
    owners, colors = np.nonzero(allowed)
    return owners, colors


def _clauses(
    problem: Problem, owners: Array, colors: Array, variables: Array
) -> Iterator[list[list[int]]]:
    """A color for each vertex, and not the same one for neighbors. Spare colors do no harm."""
    starts = np.searchsorted(owners, np.arange(problem.n + 1))
    numbers, bounds = variables.tolist(), starts.tolist()
    yield [numbers[bounds[vertex] : bounds[vertex + 1]] for vertex in range(problem.n)]
    codes, sizes, edges = owners * problem.q + colors, np.diff(starts), problem.graph.edges
    edges = np.where((sizes[edges[:, 0]] > sizes[edges[:, 1]])[:, None], edges[:, ::-1], edges)
    batches = 1 + int(sizes[edges[:, 0]].sum() * costs.SAT_CLAUSE / SLICE)
    for batch in np.array_split(edges.astype(np.int64), batches):
        tails, heads = batch.T
        counts = sizes[tails]
        own = np.arange(counts.sum()) + np.repeat(starts[tails] + counts - counts.cumsum(), counts)
        wanted = np.repeat(heads, counts) * problem.q + colors[own]
        other = np.searchsorted(codes, wanted) % codes.size
        shared = codes[other] == wanted
        yield (-variables[np.column_stack([own[shared], other[shared]])]).tolist()


def _counted(problem: Problem) -> Array:
    """How far each color's load must be counted to tell whether it meets its quota."""
    return np.where(problem.highs < problem.total_load, problem.highs + 1, problem.lows)


def _quota_clauses(
    problem: Problem, owners: Array, colors: Array, variables: Array
) -> Iterator[list[list[int]]]:
    """No spare colors, and for each color a counter that adds up its vertices' loads in unary."""
    if not problem.has_quotas:
        return
    for own in np.split(-variables, np.searchsorted(owners, np.arange(1, problem.n))):
        yield list(map(list, combinations(own.tolist(), 2)))
    true = variables.size + 1
    yield [[true]]
    unused, loads = true + 1, problem.vertex_loads
    for color, top in enumerate(_counted(problem).tolist()):
        # `reached[k]` says that the vertices so far give this color a load of k or more.
        reached = np.append(true, np.full(top, -true))
        for choice in np.flatnonzero(colors == color) if top else ():
            without, chosen = reached[1:], np.full(top, variables[choice])
            before = reached[np.maximum(np.arange(1, top + 1) - loads[owners[choice]], 0)]
            now, unused = np.arange(unused, unused + top), unused + top
            for clause in (
                (-without, now),
                (-chosen, -before, now),
                (-now, without, chosen),
                (-now, without, before),
            ):
                yield np.column_stack(clause).tolist()
            reached = np.append(true, now)
        yield [[int(reached[problem.lows[color]])]]
        if top > problem.highs[color]:
            yield [[-int(reached[top])]]
