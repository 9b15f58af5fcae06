"""Sampling under quotas by a chain that may break them at a price."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kempe.chains.irreducibility import kempe_proof, single_site_proof
from kempe.chains.moves import Moves
from kempe.chains.penalty.former_engine import Penalty, PenaltyChains
from kempe.chains.penalty.pilot import PenaltyPilot
from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.model.problem import Feature, Problem
from kempe.model.renaming import renamed_within
from kempe.model.results import Guarantee
from kempe.runtime import Runtime
from kempe.structure.ordering import cannot_order
from kempe.typing import Array

NAME = "penalty"


@dataclass(frozen=True)
class PenaltySampler:
    """Each row is its own chain, run for a fixed number of visits to the quotas."""

    problem: Problem
    penalty: Penalty
    starts: Array
    moves: Moves
    rounds: int
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        problem, rng = self.problem, np.random.default_rng(subkey(key, 0))
        starts = rng.permutation(self.starts)[:rows]
        chains = PenaltyChains(problem, self.penalty, starts, rows, subkey(key, 1))
        chains.moves = self.moves
        chains.advance(self.rounds * problem.n, runtime)
        # Local Kempe moves reach every coloring only up to the colors' names.
        return renamed_within(problem.color_classes, chains.read(), subkey(key, 2))


def _diagnosed(problem: Problem, job: Job) -> Offer[Sampler]:
    free = problem.hard.without_quotas
    by_sites = single_site_proof(free)
    if not (proof := by_sites or kempe_proof(free)):
        raise BudgetError(
            "even without the quotas, its moves are not proved to reach every coloring"
        )

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        pilot = PenaltyPilot(problem, everywhere=not by_sites)
        found = pilot.run(job.size, job.eps, key, limit, runtime)
        reason = (
            f"the chain is irreducible ({proof}), and is seen only while it meets the quotas; in "
            f"{len(found.starts)} chains from unlike starts the slowest vertex relaxed in "
            f"{found.relaxation:.3g} sweeps, so each row ran {found.rounds:,}"
            f"{found.moves.describe(problem.n)}"
        )
        recipe = pilot.penalty, found.starts, found.moves, found.rounds, found.row_work
        return PenaltySampler(problem, *recipe, Guarantee("diagnosed", None, reason))

    work = PenaltyPilot(problem, not by_sites).forecast(job.size, job.eps)
    return Offer(
        work,
        f"a chain with a penalty, irreducible as {proof}",
        run,
        sure=False,
        is_likely=partial(cannot_order, problem),
    )


METHOD = Method(
    NAME, "diagnosed", _diagnosed, supports=frozenset(Feature), needs=frozenset({Feature.QUOTAS})
)
