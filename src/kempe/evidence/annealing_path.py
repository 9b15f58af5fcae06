"""The path of distributions from infinite temperature, where Z is known, to a problem's own.

Annealing, thermodynamic integration and the checks' own cooling runs all follow it.
"""

import math
from dataclasses import dataclass

import numpy as np

from kempe.chains.engine import Engine
from kempe.chains.layout import layout_of
from kempe.chains.sites import Glauber
from kempe.evidence import thresholds
from kempe.evidence.turn import Turn
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array

_COOLED_CHAINS = 16


@dataclass(frozen=True)
class AnnealingPath:
    """The path from beta = 0 to beta = 1 of `softened`, in which every edge is soft.

    Hard edges get a large finite coupling, so at beta = 1 the law is close to the problem's.
    """

    softened: Problem
    # The edges that must not clash at the end, or None if any energy is such a clash.
    hard_edges: Array | None
    # What ln Z has beyond that of `softened`.
    log_scale: float = 0.0

    @classmethod
    def of(cls, problem: Problem, leads: Array | None = None) -> "AnnealingPath":
        """Build the path for a problem, by giving each hard edge a large finite coupling.

        `leads` has a number for each vertex. A hard edge's coupling is multiplied by the smaller of
        its ends' numbers, so that some regions cool sooner.
        """
        costs, graph = problem.clash_costs, problem.graph
        hard, hardness = costs == math.inf, np.array(thresholds.HARDNESS + math.log1p(graph.m))
        if leads is not None:
            hardness = hardness * np.minimum(leads[graph.tails], leads[graph.indices])
        softened = problem.with_couplings(np.where(hard, hardness, costs)).at(1.0)
        return cls(
            softened, None if hard.all() and not problem.has_rules else problem.hard.graph.edges
        )

    @property
    def log_start(self) -> float:
        """ln Z of `softened` at beta = 0, if it has no rules."""
        problem = self.softened
        if problem.has_weights:
            return float(np.logaddexp.reduce(problem.log_weights_of(), axis=1).sum())
        return float(np.log(problem.list_sizes).sum())

    def hot_chains(self, count: int, key: np.uint64, runtime: Runtime, metropolis: bool) -> Glauber:
        """Start `count` chains at beta = 0, each from an exact sample."""
        problem, layout = self.softened, layout_of(self.softened)
        starts = problem.allowed().argmax(axis=1) if problem.has_lists else np.zeros(problem.n)
        starts = starts.astype(problem.dtype)[None]
        # One sweep is exact by heat-bath, and without weights by Metropolis too.
        if metropolis and problem.has_weights:
            starts = self.hot_chains(count, subkey(key, 0), runtime, metropolis=False).read()
        chains = Glauber(layout, starts, count, key, metropolis=metropolis)
        chains.beta = 0.0
        chains.advance(problem.n, runtime)
        return chains

    def is_invalid(self, chains: Engine) -> Array:
        """Whether each chain has a clash on a hard edge, or breaks a rule."""
        edges, invalid = self.hard_edges, np.zeros(chains.chains, bool)
        if self.softened.has_rules:
            invalid = ~self.softened.keeps_rules(chains.read())
        if edges is None:
            return invalid | (chains.energies() > 0)
        if edges.size:
            invalid |= [(row[edges[:, 0]] == row[edges[:, 1]]).any() for row in chains.read()]
        return invalid

    def cool(self, turn: Turn) -> tuple[Array, Array]:
        """Make a few short runs of annealed importance sampling. Return their states and ln W."""
        chains = self.hot_chains(_COOLED_CHAINS, turn.key(), turn.runtime, metropolis=True)
        logs = np.full(_COOLED_CHAINS, self.log_start)
        strongest = self.softened.clash_costs.max(initial=1.0)
        for beta in np.geomspace(1, 1 + strongest, thresholds.RELAXATION_SWEEPS)[1:]:
            logs -= ((beta - 1) / strongest - chains.beta) * chains.energies()
            chains.beta = (beta - 1) / strongest
            chains.advance(self.softened.n, turn.runtime)
        turn.spend(chains.chains * chains.time * chains.step_work)
        return chains.read(), logs
