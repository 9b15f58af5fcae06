"""The GPU's sweep: the CPU's own update, with a thread for each vertex and chain."""

import numpy as np
from numba import config, cuda

from kempe.kernels.chains.updates import chain_key, update_site
from kempe.kernels.jit import Array
from kempe.kernels.problem_arrays import ProblemArrays

# numba's simulator runs kernels as Python, on wrappers that the compiled update cannot take.
_plain = np.asarray if config.ENABLE_CUDASIM else cuda.jit(device=True)(lambda array: array)


@cuda.jit
def update_independent_set(
    problem: ProblemArrays,
    metropolis: bool,
    state: Array,
    keys: Array,
    first: int,
    last: int,
    sweep_start: int,
) -> None:
    """Update rows `first` to `last` of `state[v, chain]`. Adjacent threads take adjacent chains."""
    vertex = first + cuda.blockIdx.x * cuda.blockDim.y + cuda.threadIdx.y
    if vertex >= last:
        return
    plain_problem = ProblemArrays(
        _plain(problem.indptr), _plain(problem.indices), _plain(problem.lists), problem.q
    )
    first_chain = cuda.blockIdx.y * cuda.blockDim.x + cuda.threadIdx.x
    for chain in range(first_chain, state.shape[1], cuda.gridDim.y * cuda.blockDim.x):
        key, lane = chain_key(_plain(keys), chain)
        colors, time = _plain(state)[:, chain], sweep_start + vertex
        update_site(plain_problem, metropolis, colors, vertex, key, lane, time)
