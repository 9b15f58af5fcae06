"""Chains that penalize violations of the rules, and the induced chain on valid colorings.

Their stationary law is the model's without rules, times a positive factor that is 1 where all rules
hold. So if the moves connect all colorings, the visits to valid ones form an irreducible chain with
the target law. Time must be counted in visits, since the first valid state after a fixed time is
biased.
"""

import numpy as np

from kempe.chains.engine import Engine, in_slices, repeated
from kempe.chains.penalty.passes import bulks, heavy_vertices
from kempe.kernels.chains.sum_moves import Bulks, PenaltyModel, Scan, Walkers, Workspace, run_pass
from kempe.kernels.rng import subkeys
from kempe.model.arrays import arrays_of, sum_arrays_of
from kempe.model.problem import Problem, fact
from kempe.runtime import Runtime, costs
from kempe.runtime.costs import update_work
from kempe.structure.objectives import boltzmann_energy, swap_space
from kempe.typing import Array

# Block trades may look at this many places for each step of a pass.
_PLACES_FOR_A_STEP = 16
# Numbers of edges, and the work that waiting for memory adds to a vertex.
_CACHE_MISSES = [1e5, 3e6], [0, 200]
# Even at beta = 0, a rule with the price FORBIDDEN must hold.
_LEAST_BETA = 1e-100


@fact
def step_costs(problem: Problem) -> Array:
    """Return two costs of a penalty chain, in estimated nanoseconds of one core.

    The first is that of a step. The second is added for each vertex past the first whose edges the
    step reads.
    """
    n, m = problem.n, problem.graph.m
    reading = update_work(n, 2 * m / n, 8) * (m > 0) * (1 + _needs_objective(problem))
    step = costs.PENALTY_STEP + 4 * problem.sums.members.size / n
    step += problem.has_lists * problem.q / 64
    # Only the first vertex comes in sequence. In a large graph the others are not in the cache.
    return np.array([step + reading, 10 + reading + np.interp(m, *_CACHE_MISSES)])


def _needs_objective(problem: Problem) -> bool:
    return problem.has_gaps or not problem.is_uniform


@fact
def _model(problem: Problem) -> PenaltyModel:
    sums, n = problem.sums, problem.n
    is_plain = problem.only_quotas and sums.members.size == n and not sums.has_loads
    arrays = arrays_of(problem), sum_arrays_of(problem), np.zeros(n, bool)
    flags = problem.hard.graph.m > 0, is_plain and problem.q <= 64
    return PenaltyModel(*arrays, *flags, step_costs(problem), beta=1.0)


class PenaltyChains(Engine):
    """Markov chains that start at `colorings` in turn, and may violate the rules at a penalty.

    The caller sets `scans`, the parameters of passes over the vertices: each sweep makes one pass,
    and takes them in rotation. The starts must be valid if the scans have a positive `patience`,
    and else keep the lists and hard edges. `beta` multiplies the penalty, and the costs of clashes
    at the problem's own temperature.
    """

    scans: tuple[Scan, ...]

    def __init__(self, problem: Problem, colorings: Array, chains: int, key: np.uint64) -> None:
        self.problem, self.model, self.beta, self.work = problem, _model(problem), 1.0, 0.0
        self.chains, self.time, self.steps_per_sweep = chains, 0, problem.n
        colors, keys = repeated(colorings, chains).astype(problem.dtype, "C"), subkeys(key, chains)
        energies, counts = np.zeros(self.chains), np.zeros((self.chains, 2), np.int64)
        self.walkers = Walkers(colors, problem.sums.totals(colors), energies, keys, counts)

    @property
    def step_work(self) -> float:
        return float(self.model.costs[0])

    def read(self, vertices: Array | None = None) -> Array:
        colors = self.walkers.colors
        return colors.copy() if vertices is None else colors.take(vertices, axis=1)

    def energies(self) -> Array:
        # A running sum would drift, so that equal energies would no longer compare as equal.
        (tails, heads), couplings = self.problem.graph.edges.T, self.problem.edge_couplings
        return np.array([couplings[row[tails] == row[heads]].sum() for row in self.walkers.colors])

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        problem, n, scans = self.problem, self.problem.n, self.scans
        objective = boltzmann_energy(problem) if _needs_objective(problem) else None
        heavy = heavy_vertices(problem).size
        blocks = Bulks(bulks(problem), _PLACES_FOR_A_STEP * n / heavy) if heavy else None
        fixed = self.model._replace(beta=max(self.beta, _LEAST_BETA)), objective, blocks

        def run(chains: slice, turns: range) -> float:
            walkers = Walkers(*(array[chains] for array in self.walkers))
            pools, saved = np.empty((2, n), np.uint32)
            space = Workspace(swap_space(problem), pools, saved, np.empty((3, problem.q), int))
            return sum(run_pass(*fixed, scans[t % len(scans)], walkers, space, t) for t in turns)

        work = n * self.model.costs.sum() * sum(scan.sweeps for scan in scans) / len(scans)
        self.work += in_slices(run, self.chains, range(self.time // n, stop // n), work, runtime)
