"""One valid coloring under rules, or a proof that there is none, by integer linear programming.

It settles what follows from adding and subtracting bounded sums, which SAT solvers do poorly.
"""

from typing import Any

import numpy as np

from kempe.errors import TooExpensiveError
from kempe.model.problem import Problem
from kempe.typing import Array

_MOST_ENTRIES, _MOST_NODES = 2**21, 200
_INFEASIBLE = 2


def solve_integer_program(problem: Problem) -> Array | None:
    """Return a coloring that keeps the hard edges, lists and rules, or None if there is none.

    Raise TooExpensiveError if the program is too large, or a short search does not settle it.
    """
    from scipy import optimize, sparse

    hard, sums, n, q = problem.hard, problem.sums, problem.n, problem.q
    if q * (n + sums.members.size + 2 * int(hard.edge_gaps.sum())) > _MOST_ENTRIES:
        raise TooExpensiveError("its integer program would be too large")
    # Variable v·q + c says whether vertex v has color c.
    cells = q * sums.scope_of[:, None] + sums.column_table[sums.scope_of]
    variables = q * sums.members[:, None].astype(np.int64) + np.arange(q)
    totals = sparse.csr_array(
        (sums.loads.repeat(q), (cells.ravel(), variables.ravel())), (sums.lows.size, n * q)
    )
    vertices = sparse.eye_array(n, format="csr")
    constraints: list[Any] = [(totals, sums.lows.ravel(), sums.highs.ravel())]
    constraints.append((sparse.kron(vertices, np.ones((1, q))), 1, 1))
    for gap in np.unique(hard.edge_gaps).tolist():
        # At most one end of an edge lies in any `gap` consecutive colors.
        tails, heads = hard.graph.edges[hard.edge_gaps == gap].T
        windows = sum(sparse.eye_array(q, k=shift) for shift in range(min(gap, q)))
        constraints.append((sparse.kron(vertices[tails] + vertices[heads], windows), 0, 1))
    found = optimize.milp(
        np.zeros(n * q),
        integrality=1,
        bounds=(0, hard.allowed().ravel()),
        constraints=constraints,
        options={"node_limit": _MOST_NODES},
    )
    if found.status == _INFEASIBLE:
        return None
    if found.x is not None:
        colors = found.x.reshape(n, q).argmax(axis=1).astype(problem.dtype)
        # The solver's tolerances can hide a miss among large loads.
        if problem.keeps_rules(colors[None])[0]:
            return colors
    raise TooExpensiveError("its integer program was not solved in a short search")
