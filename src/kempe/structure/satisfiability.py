"""A coloring, or a proof that there is none, from the SAT solver CaDiCaL.

The encoding is the direct one, with sequential counters for the bounded sums. Each of the user's
rules is switched on by an assumption, so that an unsatisfiable core names the rules at fault.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np

from kempe.model.problem import Problem
from kempe.model.sums import in_a_sentence
from kempe.runtime import SLICE, costs
from kempe.structure.cliques import large_clique
from kempe.structure.obstacles import no_coloring
from kempe.structure.turns import Search, until_found, within
from kempe.typing import Array

# The solver keeps about 100 bytes for each clause.
_MAX_CLAUSES = 10**7
_FIRST_CONFLICTS, _MOST_CONFLICTS = 200, 5000
# The variable that is always true, and the assumptions: the gaps', and then one for each rule.
_TRUE, _GAPS, _FIRST_RULE = 1, 2, 3
_Clauses = Iterator[list[list[int]]]


class _Choices(NamedTuple):
    """A variable for each allowed pair of a vertex and a color. Those of v begin at `starts[v]`."""

    owners: Array
    colors: Array
    variables: Array
    starts: Array

    def of(self, vertices: Array) -> tuple[Array, Array]:
        """Return the indices of all (vertex, color) pairs whose vertex is in `vertices`.

        Also return, for each pair, the position of its vertex in `vertices`.
        """
        counts = self.starts[vertices + 1] - self.starts[vertices]
        which = np.arange(vertices.size).repeat(counts)
        return np.arange(which.size) + (self.starts[vertices + 1] - counts.cumsum())[which], which


def solve_by_sat(problem: Problem, key: np.uint64, limit: float) -> Search:
    """Yield a coloring found by a SAT solver, or raise NoColoringError if it proves there is none.

    The cost of each slice is yielded first, in estimated nanoseconds. It gives up at once if the
    formula is too large, or building it would cost over half of `limit`. Soft edges are left out.
    """
    problem = problem.hard
    (tails, heads), sizes, sums = problem.graph.edges.T, problem.list_sizes, problem.sums
    clauses = np.minimum(sizes[tails], sizes[heads]) @ (2.0 * problem.edge_gaps - 1) + sizes.sum()
    if problem.has_sums:
        counters = np.take_along_axis(_counted(problem), sums.column_table, 1).sum(1, dtype=float)
        clauses += sizes @ (sizes - 1.0) / 2 + (4 * counters + 20 * problem.q) @ (sums.sizes + 4)
    if clauses > min(_MAX_CLAUSES, limit / 2 / costs.SAT_CLAUSE):
        return
    # The clauses are charged before they are built, so that the other searches get that work first.
    yield costs.SEARCH_SETUP + float(clauses) * costs.SAT_CLAUSE
    from pysat.solvers import Cadical195

    rules = {_GAPS: "gap"} if problem.has_gaps else {}
    rules |= {_FIRST_RULE + i: sums.sources[i].name for i in np.unique(sums.source_of).tolist()}
    choices = _choices(problem, np.random.default_rng(key))
    with Cadical195() as solver:
        for batch in chain(_edge_clauses(problem, choices), _sum_clauses(problem, choices)):
            solver.append_formula(batch)
            yield 0.0
        model = yield from until_found(_solve(solver, [*rules], problem))
        if model is None or not model.size:
            at_fault = _least_core(solver, problem)
            names = in_a_sentence([rules[literal] for literal in sorted(at_fault)])
            keeps = f" that keeps {'both ' * (len(at_fault) == 2)}{names}" if names else ""
            raise no_coloring(problem, f"a SAT solver has ruled out every one{keeps}")
    chosen, coloring = model[choices.variables - 1] > 0, np.empty(problem.n, np.uint32)
    coloring[choices.owners[chosen]] = choices.colors[chosen]
    yield coloring


def _solve(solver: Any, assumptions: list[int], problem: Problem) -> Search:
    """Run the SAT solver under `assumptions`, yielding each slice's cost in estimated ns.

    Last it yields a satisfying assignment as an array of literals, empty if there is none.
    """
    # Learned clauses grow with the degree.
    conflict_work = 6000 + 700 * problem.graph.m / problem.n

    def spent() -> float:
        counts = solver.accum_stats()
        return counts["propagations"] * costs.SAT_PROPAGATION + counts["conflicts"] * conflict_work

    conflicts, solved = _FIRST_CONFLICTS, None
    while solved is None:
        solver.conf_budget(conflicts)
        # On the main thread pysat would take Ctrl-C for itself, and leave the solver broken.
        with ThreadPoolExecutor(1) as thread:
            before, solved = spent(), thread.submit(solver.solve_limited, assumptions).result()
        work = max(spent() - before, 1.0)
        conflicts = int(min(4 * conflicts, _MOST_CONFLICTS, 10 + conflicts * SLICE / 2 / work))
        if solved is None:
            yield work
    yield np.array(solver.get_model() if solved else [])


def _least_core(solver: Any, problem: Problem) -> list[int]:
    """Shrink the last unsatisfiable core, by dropping each assumption that proves unnecessary."""
    core = solver.get_core() or []
    for literal in core[:]:
        others = [other for other in core if other != literal]
        *_, outcome = within(SLICE / 4, _solve(solver, others, problem))
        core = others if isinstance(outcome, np.ndarray) and not outcome.size else core
    return core


def _choices(problem: Problem, rng: np.random.Generator) -> _Choices:
    """Number the SAT variables. With interchangeable colors, fix one clique to break symmetry."""
    allowed = problem.allowed()
    if problem.interchangeable:
        clique = large_clique(problem)[: problem.q]
        allowed[clique] = False
        allowed[clique, rng.permutation(problem.q)[: clique.size]] = True
    owners, colors = np.nonzero(allowed)
    # The solver's decisions follow the variables' numbers, so each key numbers them anew.
    variables = _FIRST_RULE + len(problem.sums.sources) + rng.permutation(owners.size)
    return _Choices(owners, colors, variables, np.searchsorted(owners, np.arange(problem.n + 1)))


def _edge_clauses(problem: Problem, choices: _Choices) -> _Clauses:
    """The clauses that give each vertex at least one color, and keep the edges and their gaps."""
    q, numbers, starts = problem.q, choices.variables.tolist(), choices.starts.tolist()
    yield [[_TRUE], *(numbers[starts[vertex] : starts[vertex + 1]] for vertex in range(problem.n))]
    codes, sizes = choices.owners * q + choices.colors, np.diff(choices.starts)
    edges, widest = problem.graph.edges.astype(np.int64), int(problem.gaps.max(initial=1))
    edges = np.where((sizes[edges[:, 0]] > sizes[edges[:, 1]])[:, None], edges[:, ::-1], edges)
    for shift in range(1 - widest, widest):
        near = edges[problem.edge_gaps > abs(shift)]
        batches = 1 + int(sizes[near[:, 0]].sum() * costs.SAT_CLAUSE / SLICE)
        for batch in np.array_split(near, batches):
            own, edge = choices.of(batch[:, 0])
            colors = choices.colors[own] + shift
            wanted = batch[edge, 1] * q + colors
            other = np.searchsorted(codes, wanted) % codes.size
            pairs = np.column_stack([own, other])[(codes[other] == wanted) & (colors % q == colors)]
            literals = choices.variables[pairs]
            yield (-(np.insert(literals, 0, _GAPS, axis=1) if shift else literals)).tolist()


def _counted(problem: Problem) -> Array:
    """Return, for each total of the bounded sums, how high its unary counter must count.

    That is the upper bound plus 1 if the total can exceed it, and else the lower bound.
    """
    sums = problem.sums
    return np.where(sums.highs < sums.scope_loads[:, None], sums.highs + 1, sums.lows)


def _sum_clauses(problem: Problem, choices: _Choices) -> _Clauses:
    """The clauses that give each vertex at most one color, and a unary counter for each total."""
    if not problem.has_sums:
        return
    for own in np.split(-choices.variables, choices.starts[1:-1]):
        yield list(map(list, combinations(own.tolist(), 2)))
    sums, tops, unused = problem.sums, _counted(problem), int(choices.variables.max()) + 1
    for scope, column in np.argwhere(tops > 0).tolist():
        span, top = slice(*sums.starts[scope : scope + 2]), int(tops[scope, column])
        own, member = choices.of(sums.members[span].astype(np.int64))
        counts = sums.column_table[scope, choices.colors[own]] == column
        loads, literals = sums.loads[span][member[counts]], choices.variables[own[counts]]
        # `reached[i, k]` says that the first i choices bring a load of k or more.
        reached = np.full((loads.size + 1, top + 1), -_TRUE)
        reached[:, 0], reached[1:, 1:] = (
            _TRUE,
            unused + np.arange(loads.size * top).reshape(-1, top),
        )
        unused += loads.size * top
        without, now, chosen = reached[:-1, 1:], reached[1:, 1:], literals[:, None].repeat(top, 1)
        rest = np.maximum(np.arange(1, top + 1) - loads[:, None], 0)
        before = np.take_along_axis(reached[:-1], rest, axis=1)
        for clause in (
            (-without, now),
            (-chosen, -before, now),
            (-now, without, chosen),
            (-now, without, before),
        ):
            yield np.stack(clause, axis=2).reshape(-1, len(clause)).tolist()
        off = -_FIRST_RULE - int(sums.source_of[scope])
        yield [[off, int(reached[-1, min(sums.lows[scope, column], top)])]]
        if top > sums.highs[scope, column]:
            yield [[off, -int(reached[-1, top])]]
