"""Sample under rules by a Markov chain that penalizes violations and records only valid states."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.chains.engine import repeated
from kempe.chains.penalty.passes import misses_per_hit
from kempe.errors import NotApplicableError
from kempe.evidence.claims import Claim
from kempe.evidence.conditions.irreducibility import kempe_proof, single_site_proof
from kempe.evidence.pilot.diagnosis import diagnose
from kempe.evidence.pilot.forecast import forecast
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.suspects import has_no_suspects
from kempe.evidence.turn import Turn
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Method, Sampler, StatisticalOffer
from kempe.model.problem import POTTS, RULES, Problem
from kempe.model.renaming import renamed_within
from kempe.model.results import Guarantee
from kempe.runtime import Runtime
from kempe.typing import Array

NAME = "penalty"
# Each chain has its own totals, which can take far more memory than its colors.
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class PenaltySampler:
    """Each row is its own chain, run for a fixed number of rounds from one of `starts`."""

    dynamics: Dynamics
    starts: Array
    rounds: int
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        starts = repeated(np.random.default_rng(subkey(key, 0)).permutation(self.starts), rows)
        problem = self.dynamics.problem
        group = 1 + _CELLS_AT_ONCE // (
            problem.n + problem.sums.members.size + problem.sums.lows.size
        )
        for first in range(0, rows, group):
            some = starts[first : first + group]
            chains = self.dynamics.start(some, subkey(key, 1, first), math.inf, runtime)
            self.dynamics.run(chains, self.rounds, runtime)
            some[:] = chains.read()
        # Local Kempe moves reach every coloring only up to the colors' names.
        return renamed_within(problem.color_classes, starts, subkey(key, 2))


def _offer(problem: Problem, job: Job) -> StatisticalOffer[Sampler]:
    free = problem.hard.without_rules
    if not (proof := single_site_proof(free) or kempe_proof(free)):
        raise NotApplicableError(
            "even without the rules, its moves are not proved to reach every coloring"
        )

    def run(turn: Turn) -> Claim[Sampler]:
        found = diagnose(dynamics_for(problem), turn, job.size, job.eps)
        reason = (
            f"a Markov chain that can reach every assignment ({proof}), sampled only when it "
            f"meets all the rules; {found.clause}"
        )
        recipe = found.dynamics, found.starts, found.rounds, found.row_work
        return found.claim(PenaltySampler(*recipe, Guarantee("diagnosed", None, reason)))

    work = forecast(dynamics_for(problem), job.size, job.eps) * misses_per_hit(problem)
    summary = f"a chain with a penalty, irreducible as {proof}"
    return StatisticalOffer(work, summary, run, partial(has_no_suspects, problem))


METHOD = Method(NAME, "diagnosed", _offer, supports=POTTS | RULES, needs=RULES)
