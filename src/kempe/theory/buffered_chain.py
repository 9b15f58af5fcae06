"""Block dynamics that resamples the high-degree buffer with each update, on a graph of any size.

The buffer S is the vertices of high degree and their neighbors. This is section 5.5 of "Rapid
Mixing for Sampling Colorings of Random Graphs up to Tree Uniqueness Threshold": a step resamples S
and one other vertex u. The new color of u depends only on the components of S next to u, and no
later step reads the colors in S. So a step here resamples just those components, and a run ends by
resampling S.
"""

from bisect import bisect_left
from typing import Any, Unpack

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from kempe.arguments import Seed, root_key
from kempe.chains.base import BaseChain, checked_chain_count, starting_colorings
from kempe.chains.blocks import Blocks
from kempe.chains.engine import Engine, repeated
from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.model.problem import Colors, Problem
from kempe.runtime import SLICE, Runtime, make_runtime
from kempe.structure.obstacles import check_obstacles
from kempe.theory.buffers import Buffer, high_degree_buffer
from kempe.theory.inputs import ListKeywords, problem_of
from kempe.typing import Array

# The blocks may hold this many vertices in all, beyond one for each vertex of the graph.
MAX_OVERLAP = 5_000_000
_LONGEST_SLICE = 2**20


def _blocks(problem: Problem, buffer: Buffer) -> Blocks:
    """Build the sets of vertices that the buffered chain resamples exactly.

    First comes one for each vertex outside the buffer, with the buffer's components next to it, and
    then one for each component. Sets that are too costly raise BudgetError.
    """
    rest, inside = buffer.rest_positions(), np.flatnonzero(buffer.in_buffer)
    entries = np.ones(inside.size, bool), (buffer.components, inside)
    members = csr_array(entries, shape=(buffer.sizes.size, problem.n))
    adjacent = problem.graph.to_scipy()[rest].astype(bool) @ members.T
    try:
        if buffer.sizes[adjacent.indices].sum() > MAX_OVERLAP:
            raise BudgetError(f"its blocks would repeat more than {MAX_OVERLAP:,} vertices")
        own = eye_array(problem.n, dtype=bool, format="csr")[rest]
        rows = vstack([adjacent @ members + own, members], format="csr")
        return Blocks(problem, np.split(rows.indices, rows.indptr[1:-1]))
    except BudgetError as error:
        raise BudgetError(
            f"the buffer at cutoff {buffer.cutoff}, with a component of {buffer.sizes[0]:,} "
            f"vertices, cannot be resampled ({error}): smallest_cutoff finds one that can"
        ) from None


def smallest_cutoff(graph: Any, colors: Colors, **model: Unpack[ListKeywords]) -> int:
    """Find the smallest degree cutoff at which `BufferedChain` can be built, by bisection.

    The buffer is the vertices of degree above the cutoff, and their neighbors. A lower cutoff gives
    a larger one, which must leave some vertex outside it, and have components of small enough
    treewidth to be resampled exactly.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    int
        The cutoff D.

    Examples
    --------
    >>> smallest_cutoff([(0, 1), (1, 2), (2, 3), (3, 4), (3, 5)], 4)
    2
    """
    problem = problem_of(graph, colors, **model)
    check_obstacles(problem)

    def works(cutoff: int) -> bool:
        buffer = high_degree_buffer(problem.graph, cutoff)
        try:
            return not buffer.in_buffer.all() and _blocks(problem, buffer) is not None
        except BudgetError:
            return False

    # The buffer changes only at a degree that occurs, and is empty at the largest.
    cutoffs = np.union1d(0, problem.graph.degrees).tolist()
    return int(cutoffs[bisect_left(cutoffs, True, hi=len(cutoffs) - 1, key=works)])


class _BufferedDynamics(Engine):
    """Block dynamics whose step resamples a uniformly random one of the first `rest` blocks.

    The later blocks, the components of the high-degree buffer, are each resampled once at the end
    of a run.
    """

    def __init__(self, blocks: Blocks, rest: int, colorings: Array, key: np.uint64) -> None:
        self._blocks, self._colorings, self._key = blocks, colorings, key
        self.chains, self.time, self.steps_per_sweep = len(colorings), 0, rest

    @property
    def step_work(self) -> float:
        return float(self._blocks.works[: self.steps_per_sweep].mean())

    def _run_to(self, stop: int, runtime: Runtime) -> None:
        blocks, rest, steps = self._blocks, self.steps_per_sweep, stop - self.time
        work = self.step_work
        stride = int(np.clip(SLICE / work, 1, _LONGEST_SLICE))
        key, components = subkey(self._key, self.time), np.arange(rest, len(blocks))

        def run_chain(chain: int, runtime: Runtime) -> None:
            rng = np.random.default_rng(subkey(key, chain))
            for done in range(0, steps, stride):
                count = min(stride, steps - done)
                which = rng.integers(rest, size=count)
                if done + count == steps:
                    which = np.append(which, components)
                blocks.update(self._colorings[chain], which, root_key(rng))
                runtime.advance(count * work)

        list(runtime.map_locally(run_chain, range(self.chains)))

    def read(self, vertices: Array | None = None) -> Array:
        return self._colorings.copy() if vertices is None else self._colorings[:, vertices]


class BufferedChain(BaseChain):
    """Block dynamics whose step resamples the high-degree buffer and one other vertex.

    The buffer S and the other vertices U are those of `high_degree_buffer`. A step draws a uniform
    vertex of U, and resamples it together with S, exactly; a sweep has a step for each vertex of U.
    So the colors on U follow `marginal_chain`. See section 5.5 of the random-graph paper.

    Like `kempe.Chain`, it does not check that it has mixed. A buffer whose treewidth is too large
    raises BudgetError, and `smallest_cutoff` finds a cutoff that works.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    cutoff : int, optional
        The degree D above which a degree is high. The default is `degree_cutoff` of the average
        degree.
    chains : int
        The number of independent chains.
    start : mapping or array_like, optional
        The starting colorings, as in `kempe.Chain`.
    seed : int or numpy.random.Generator, optional
        Equal seeds give equal results.
    threads : int, optional
        The most threads to use. The default is one for each core.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Examples
    --------
    >>> chain = BufferedChain([(0, 1), (1, 2), (2, 3), (3, 4), (3, 5)], 4, cutoff=2, chains=8)
    >>> chain.run(sweeps=10).array.shape, chain.marginal.shape, chain.buffer.rest
    ((8, 6), (8, 2), [0, 1])
    """

    def __init__(
        self,
        graph: Any,
        colors: Colors,
        *,
        cutoff: int | None = None,
        chains: int = 1,
        start: Any = None,
        seed: Seed = None,
        threads: int | None = None,
        **model: Unpack[ListKeywords],
    ) -> None:
        self._problem = problem = problem_of(graph, colors, **model)
        chains = checked_chain_count(problem, chains)
        key, self._runtime = root_key(seed), make_runtime(threads)
        check_obstacles(problem)
        self.buffer = high_degree_buffer(problem.graph, cutoff)
        self._rest, blocks = self.buffer.rest_positions(), _blocks(problem, self.buffer)
        start = starting_colorings(problem, start, chains, subkey(key, 0), self._runtime)
        self._engine = _BufferedDynamics(
            blocks, self._rest.size, repeated(start, chains), subkey(key, 1)
        )

    @property
    def marginal(self) -> Array:
        """The current colors on U: the columns of `array` for the vertices `buffer.rest`."""
        return self._engine.read(self._rest)
