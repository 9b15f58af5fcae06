"""Kempe moves for chains, on a graph whose vertices are numbered in scan order."""

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.updates import CHAINS_PER_KEY, chain_key
from kempe.kernels.colorsets import draw_from_list
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.kempe_chains import swap_chain
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform
from kempe.typing import Array


@inline
def _size_limit(reach: float, n: int, key: Word, counter: int) -> int:
    """A random size limit, which a Kempe chain of size s meets with chance min(1, reach / s)."""
    return int(min(n, reach / (1.0 - uniform(key, counter))))


@kernel
def kempe_steps(
    problem: ProblemArrays,
    rule: tuple[float, bool],
    batch: ChainBatch,
    times: Array,
    stop: int,
    quota: int,
    queue: Array,
) -> None:
    """Run Kempe dynamics in each chain from step `times[chain]` to `stop`, updating `times`.

    It returns early once `quota` vertices have been visited. `rule` is (reach, whether the scan is
    random): a Kempe chain of s vertices is swapped with chance min(1, reach / s).
    """
    (state, keys, first_chain, _), (reach, random_scan) = batch, rule
    n, q, visits = state.shape[1], problem.q, 0
    for row in range(state.shape[0]):
        colors = state[row].reshape(n)
        shared, lane = chain_key(keys, first_chain + row)
        key = derive(shared, lane)
        time = times[row]
        while time < stop and visits < quota:
            vertex = below(key, 3 * time, n) if random_scan else time % n
            color = below(key, 3 * time + 1, q)
            if color != colors[vertex]:
                limit = _size_limit(reach, n, key, 3 * time + 2)
                visits += swap_chain(problem, colors, vertex, color, limit, queue)[1]
            visits += 1
            time += 1
        times[row] = time


@kernel
def kempe_pass(
    problem: ProblemArrays,
    vertices: Array,
    reaches: Array,
    batch: ChainBatch,
    time: int,
    queue: Array,
) -> int:
    """At each of `vertices`, swap a Kempe chain of size s with chance min(1, reach / s).

    The state is `state[unit, v, lane]`. Return the number of vertices visited.
    """
    (n, lanes), visits = batch.state.shape[1:], 0
    for chain in range(batch.chains):
        colors = batch.state[chain // lanes, :, chain % lanes]
        shared, lane = chain_key(batch.keys, batch.first + chain)
        key = derive(derive(shared, 2 * CHAINS_PER_KEY + lane), time)
        for index in range(vertices.size):
            color = draw_from_list(problem.lists, problem.q, vertices[index], key, 2 * index)
            if color != colors[vertices[index]]:
                limit = _size_limit(reaches[index], n, key, 2 * index + 1)
                visits += swap_chain(problem, colors, vertices[index], color, limit, queue)[1]
    return visits
