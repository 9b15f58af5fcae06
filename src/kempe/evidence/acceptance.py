"""The conditions for a statistical answer, and the kinds of answer to which each applies.

Two more come first, since they decide how long a method runs: `autocorrelation` for chains and
`importance_weights` for weighted runs.
"""

import numpy as np

from kempe.evidence.claims import Answer, Basis, Claim, Evidence
from kempe.evidence.conditions import (
    agreement,
    hidden_coloring,
    hot_and_cold,
    irreducibility,
    unvisited_colors,
)
from kempe.kernels.rng import subkey
from kempe.runtime import Runtime


def screen(evidence: Evidence, key: np.uint64, limit: float, runtime: Runtime) -> None:
    """Run the check that depends only on the problem, before a method spends any work.

    It raises a BudgetError if a proper coloring that annealing would miss could dominate Z.
    """
    hidden_coloring.check(evidence, subkey(key, 0), limit, runtime)


def accept(
    claim: Claim[Answer], evidence: Evidence, key: np.uint64, limit: float, runtime: Runtime
) -> Answer:
    """The claim's answer, if it meets every condition. Otherwise raise a BudgetError."""
    agreement.check(claim, evidence)
    # Exact draws cannot be trapped in a phase.
    if claim.basis is not Basis.EXACT_DRAWS:
        screen(evidence, key, limit, runtime)
        irreducibility.check(claim, evidence.problem)
        unvisited_colors.check(claim, evidence.problem, subkey(key, 1), limit, runtime)
        hot_and_cold.check(claim, evidence, subkey(key, 2), limit, runtime)
    return claim.answer
