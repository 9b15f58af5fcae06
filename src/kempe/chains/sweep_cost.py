"""The forecast of the work of one sweep of Glauber dynamics."""

from kempe.chains.sites import lane_count, potts_lane_count
from kempe.model.problem import Problem, fact
from kempe.runtime.costs import potts_update_work, update_work


@fact
def sweep_work(problem: Problem, chains: int, metropolis: bool = False) -> float:
    """The work of a sweep for each of this many chains, with its share of any spare lanes."""
    n, q, degree, couplings = problem.n, problem.q, mean_degree(problem), problem.couplings
    if problem.is_uniform:
        lanes = lane_count(n, q, chains)
        update = update_work(n, degree, q, lanes)
    else:
        lanes = potts_lane_count(n, q, chains, metropolis)
        uneven = problem.has_weights or bool((couplings != couplings[:1]).any())
        update = potts_update_work(n, degree, q, lanes, metropolis, uneven)
    return n * update * max(1, lanes / max(chains, 1))


def mean_degree(problem: Problem) -> float:
    return 2 * problem.graph.m / max(problem.n, 1)
