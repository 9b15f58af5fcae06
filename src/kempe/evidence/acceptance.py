"""Run a Monte Carlo method, and let its answer stand only if it passes every convergence check.

The checks are that no planted coloring could dominate Z, that independent estimators agree, that
the chain is irreducible in practice, that colors and counts never visited are rare, and that hot
and cold starts agree. A method itself checks its autocorrelation times or the tail of its
importance weights, since those decide how long it runs.
"""

from collections.abc import Callable

import numpy as np

from kempe.evidence.claims import Answer, Basis, Claim
from kempe.evidence.conditions import (
    agreement,
    hidden_coloring,
    hot_and_cold,
    irreducibility,
    unvisited_colors,
    unvisited_counts,
)
from kempe.evidence.turn import Evidence, Turn
from kempe.kernels.rng import subkey
from kempe.runtime import Runtime

_AFTER_THE_RUN = agreement, irreducibility, unvisited_colors, unvisited_counts, hot_and_cold


def checked_answer(
    run: Callable[[Turn], Claim[Answer]],
    evidence: Evidence,
    key: np.uint64,
    limit: float,
    runtime: Runtime,
) -> Answer:
    """Call a method's `run`, and return its answer if that passes every convergence check.

    Otherwise raise a BudgetError. The method, the check before it and the checks after it each get
    `limit` estimated nanoseconds. `evidence` has what earlier methods found on the same problem.
    """
    # This condition depends only on the problem, so it comes before the method spends any work.
    hidden_coloring.check(Turn(evidence, subkey(key, 0), limit, runtime))
    claim = run(Turn(evidence, subkey(key, 1), limit, runtime))
    # Exact draws cannot be trapped in a phase.
    if claim.basis is not Basis.EXACT_DRAWS:
        checks = Turn(evidence, subkey(key, 2), limit, runtime)
        for condition in _AFTER_THE_RUN:
            condition.check(claim, checks)
    return claim.answer
