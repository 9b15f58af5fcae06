"""The GPU's sweep: the CPU's own updates, with a thread for each vertex and chain.

The state is `state[v, chain]`, so that adjacent threads, which take adjacent chains, read together.
"""

from typing import Any

import numpy as np
from numba import config, cuda

from kempe.kernels.chains import potts_updates, updates
from kempe.kernels.chains.potts_updates import COLORS_AT_ONCE, Factors
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.typing import Array

# numba's simulator runs kernels as Python, on wrappers that the compiled updates cannot take.
chain_key, uniform_color, heat_bath_color, metropolis_color = (
    rule if config.ENABLE_CUDASIM else rule.native
    for rule in (
        updates.chain_key,
        updates.uniform_color,
        potts_updates.heat_bath_color,
        potts_updates.metropolis_color,
    )
)
_plain = np.asarray if config.ENABLE_CUDASIM else cuda.jit(device=True)(lambda array: array)


def _set_kernel(uniform: bool) -> Any:
    @cuda.jit
    def update_independent_set(
        problem: ProblemArrays,
        factors: Factors,
        metropolis: bool,
        state: Array,
        keys: Array,
        first: int,
        last: int,
        sweep_start: int,
    ) -> None:
        """Update the independent vertices `first` to `last - 1` of the scan, in every chain."""
        vertex = first + cuda.blockIdx.x * cuda.blockDim.y + cuda.threadIdx.y
        if vertex >= last:
            return
        graph = ProblemArrays(
            _plain(problem.indptr), _plain(problem.indices), _plain(problem.lists), problem.q
        )
        model = Factors(factors.beta, _plain(factors.couplings), _plain(factors.log_weights))
        scratch = cuda.local.array(COLORS_AT_ONCE, np.float64)
        first_chain = cuda.blockIdx.y * cuda.blockDim.x + cuda.threadIdx.x
        for chain in range(first_chain, state.shape[1], cuda.gridDim.y * cuda.blockDim.x):
            shared, lane = chain_key(_plain(keys), chain)
            # The simulator would pass on a Python int, which may not fit int64.
            colors, draw = _plain(state)[:, chain], (np.uint64(shared), lane, sweep_start + vertex)
            if uniform:
                colors[vertex] = uniform_color(graph, metropolis, colors, vertex, draw)
            elif metropolis:
                colors[vertex] = metropolis_color(graph, model, colors, vertex, draw)
            else:
                colors[vertex] = heat_bath_color(graph, model, colors, vertex, draw, scratch)

    return update_independent_set


# By whether the law is uniform on proper colorings: that kernel needs far fewer registers.
SET_KERNELS = {uniform: _set_kernel(uniform) for uniform in (False, True)}


@cuda.jit
def spread_colorings(colorings: Array, order: Array, state: Array) -> None:
    """Give chain c the coloring `c % len(colorings)`; row i of the state is vertex `order[i]`."""
    for cell in range(cuda.grid(1), state.size, cuda.gridsize(1)):
        row, chain = cell // state.shape[1], cell % state.shape[1]
        state[row, chain] = colorings[chain % colorings.shape[0], order[row]]


@cuda.jit
def gather_colorings(state: Array, rows: Array, colorings: Array) -> None:
    """Copy colors from `state`, which is (vertices, chains), to `colorings`, (chains, vertices).

    Column j of `colorings` gets the vertex that is stored in row `rows[j]` of `state`.
    """
    for cell in range(cuda.grid(1), colorings.size, cuda.gridsize(1)):
        chain, column = cell // colorings.shape[1], cell % colorings.shape[1]
        colorings[chain, column] = state[rows[column], chain]
