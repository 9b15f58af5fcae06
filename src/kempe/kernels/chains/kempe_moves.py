"""Kempe moves for chains, on a graph whose vertices are numbered in scan order."""

import numpy as np

from kempe.kernels.chains.batch import ChainBatch
from kempe.kernels.chains.updates import CHAINS_PER_KEY, chain_key
from kempe.kernels.colorsets import bit
from kempe.kernels.jit import Array, Word, inline, kernel
from kempe.kernels.kempe_chains import swap_back, swap_chain
from kempe.kernels.machine import trailing_zeros
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, derive, uniform

# A Kempe chain this small is swapped whatever share of its two colors it holds.
_ALWAYS_LOCAL = 16


@inline
def size_limit(reach: float, n: int, key: Word, counter: int) -> int:
    """A limit that a chain of s vertices is within with probability min(1, reach / s)."""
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


@inline
def _color_of(code: Word, one_hot: bool) -> Word:
    return trailing_zeros(code) if one_hot else np.int64(code)


@kernel
def local_kempe_pass(
    problem: ProblemArrays,
    movers: Array,
    reaches: Array,
    batch: ChainBatch,
    chains: int,
    time: int,
    queue: Array,
    class_sizes: Array,
) -> int:
    """A Kempe move at each mover, in the first `chains` of the batch. Return the vertices visited.

    A large chain that holds most of its two colors stays: swapping it would mostly rename the
    colors, and make a stuck coloring look as if it moved. Swapping all the other chains gives
    the same coloring but for the names. `class_sizes` needs q entries if q ≤ n.

    The state is `state[unit, v, lane]`. With one lane it holds colors; with more it holds their
    bits, and then the lists must be equal.
    """
    state, keys, first_chain = batch
    n, lanes = state.shape[1:]
    q, one_hot, visits = problem.q, lanes > 1, 0
    local = max(_ALWAYS_LOCAL, n // (8 * q)) if q <= n else n
    for chain in range(chains):
        colors = state[chain // lanes, :, chain % lanes]
        shared, lane = chain_key(keys, first_chain + chain)
        key = derive(derive(shared, 2 * CHAINS_PER_KEY + lane), time)
        counted = False
        for index in range(movers.size):
            vertex = np.int64(movers[index])
            old, new = _color_of(colors[vertex], one_hot), below(key, 2 * index, q)
            if old == new:
                continue
            old_code, code = np.int64(colors[vertex]), np.int64(bit(new)) if one_hot else new
            limit = size_limit(reaches[index], n, key, 2 * index + 1)
            swapped, size = swap_chain(problem, colors, vertex, code, limit, queue)
            visits += size
            if not swapped or (size <= local and not counted):
                continue
            if not counted:
                for color in range(q):
                    class_sizes[color] = 0
                for other in range(n):
                    class_sizes[_color_of(colors[other], one_hot)] += 1
            gained = 0
            for member in range(size):
                gained += 1 if _color_of(colors[queue[member]], one_hot) == new else -1
            if counted:
                class_sizes[new] += gained
                class_sizes[old] -= gained
            counted = True
            if size > local and 2 * size > class_sizes[old] + class_sizes[new]:
                swap_back(colors, queue, size, old_code, code)
                class_sizes[new] -= gained
                class_sizes[old] += gained
    return visits
