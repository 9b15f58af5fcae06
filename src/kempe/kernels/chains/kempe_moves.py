"""Kempe moves for chains, on a graph whose vertices are numbered in scan order."""

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.updates import chain_key
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.kempe_chains import swap_chain
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array


@inline
def size_limit(reach: float, n: int, key: Word, counter: int) -> int:
    """A random size limit, which a Kempe chain of size s meets with chance min(1, reach / s)."""
    return int(min(n, reach / (1.0 - uniform(key, counter))))


@kernel
def kempe_steps(
    problem: ProblemArrays,
    reach: float,
    random_scan: bool,
    batch: ChainBatch,
    times: Array,
    stop: int,
    quota: int,
    queue: Array,
) -> int:
    """Step each chain from `times[chain]` to `stop`, until `quota` vertices have been visited.

    `reach` is 1 for the 1/|C| rule and n for WSK. Return the visits: 0 if all had arrived.
    """
    state, keys, first_chain = batch
    n, q, visits = state.shape[1], problem.q, 0
    for row in range(state.shape[0]):
        colors = state[row]
        shared, lane = chain_key(keys, first_chain + row)
        key = derive(shared, lane)
        time = times[row]
        while time < stop and visits < quota:
            vertex = below(key, 3 * time, n) if random_scan else time % n
            color = below(key, 3 * time + 1, q)
            if color != colors[vertex]:
                limit = size_limit(reach, n, key, 3 * time + 2)
                visits += swap_chain(problem, colors, vertex, color, limit, queue)[1]
            visits += 1
            time += 1
        times[row] = time
    return visits
