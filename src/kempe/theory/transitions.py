"""The sparse transition matrix of each dynamics, on the listed colorings of a small graph.

Every update is a symmetric matrix, so every dynamics keeps the uniform law.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Unpack

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from kempe.chains.blocks import Blocks
from kempe.chains.chain import check_dynamics
from kempe.chains.layout import scan_order
from kempe.errors import InputError
from kempe.kernels.theory import enumeration
from kempe.model.arrays import arrays_of
from kempe.model.problem import Colors, Problem
from kempe.theory.inputs import ListKeywords, check_size, problem_of, vertex_positions
from kempe.theory.states import MAX_STATES, StateSpace, enumerate_states
from kempe.typing import Array

MAX_ENTRIES = 200_000_000

VertexSets = Iterable[Iterable[Any]] | None


class ChainKeywords(ListKeywords, total=False):
    """The keywords of `transition_matrix` that describe a random scan."""

    dynamics: str
    blocks: VertexSets


class ScanKeywords(ChainKeywords, total=False):
    """All the keywords of `transition_matrix`."""

    scan: str
    order: Iterable[Any] | None


def block_update(space: StateSpace, block: Array) -> csr_array:
    """The matrix of the heat-bath update of the vertices at these positions, given all others."""
    groups = space.groups(np.setdiff1d(np.arange(space.problem.n), block)).astype(np.int32)
    sizes = np.bincount(groups)[groups]
    check_size("matrix entries", sizes.sum(), MAX_ENTRIES)
    # Row g of the transpose is the uniform law on the states of group g.
    members = csr_array((1 / sizes, groups, np.arange(len(space) + 1, dtype=np.int32)))
    return members.T.tocsr()[groups]


def _cluster_update(space: StateSpace) -> csr_array:
    """The transition matrix of one Wang–Swendsen–Kotecký update.

    It draws two colors, and swaps each of their Kempe chains with probability 1/2. That is a
    uniform draw among the states that are equal once the two colors are merged.
    """
    problem, total = space.problem, csr_array((len(space), len(space)))
    pairs = problem.q * (problem.q - 1) // 2
    check_size("pairs of colors × colorings", pairs * (space.array.size + 10_000), MAX_ENTRIES)
    for first, second in combinations(range(problem.q), 2):
        merged = StateSpace(problem, np.where(space.array == second, first, space.array))
        total += block_update(merged, np.empty(0, int))
        check_size("matrix entries", total.nnz, MAX_ENTRIES)
    return total / pairs if pairs else eye_array(len(space), format="csr")


def _metropolis_update(space: StateSpace, site: Array) -> csr_array:
    """The transition matrix of a Metropolis update of the one vertex in `site`.

    It proposes a uniform color from the vertex's list, and accepts if no neighbor has it.
    """
    heat_bath = block_update(space, site)
    accepted = np.diff(heat_bath.indptr) / space.problem.list_sizes[site]
    return diags_array(accepted) @ heat_bath + diags_array(1 - accepted, format="csr")


def _kempe_update(space: StateSpace, vertex: int, always_swap: bool) -> csr_array:
    """The transition matrix that draws a uniform color and swaps its Kempe chain C at `vertex`.

    The swap has chance 1 with `always_swap`, and otherwise 1/|C|.
    """
    problem, graph, count, q = space.problem, space.problem.graph, len(space), space.problem.q
    check_size("matrix entries", count * q, MAX_ENTRIES)
    states = np.arange(count, dtype=np.int32)
    targets, sizes = moves = np.zeros((2, count, q), np.int32)
    targets[:] = states[:, None]
    scratch = np.empty(graph.n, problem.dtype), np.empty(graph.n, np.uint32)
    enumeration.kempe_targets(arrays_of(problem), space.array, vertex, scratch, moves)
    chances = (sizes > 0) / (q if always_swap else q * np.maximum(sizes, 1.0))
    chances[states, space.array[:, vertex]] = 1 - chances.sum(axis=1)
    rows = np.arange(0, count * q + 1, q, dtype=np.int32)
    update = csr_array((chances.ravel(), targets.ravel(), rows), shape=(count, count))
    update.eliminate_zeros()
    update.sort_indices()
    return update


@dataclass(frozen=True, eq=False)
class ExactChain:
    """A Markov chain on the enumerated colorings `space`, which builds its transition matrices.

    `sites` has an array for each update of a sweep: the positions of the vertex or block updated.
    """

    space: StateSpace
    dynamics: str
    scan: str
    sites: Sequence[Array]

    def updates(self) -> Iterator[csr_array]:
        """The matrix of each update, in the order of a systematic scan."""
        entries = 0
        for site in self.sites:
            if self.dynamics in ("heat-bath", "block"):
                update = block_update(self.space, site)
            elif self.dynamics == "cluster":
                update = _cluster_update(self.space)
            elif self.dynamics == "metropolis":
                update = _metropolis_update(self.space, site)
            else:
                update = _kempe_update(self.space, int(site[0]), self.dynamics == "wsk")
            entries += update.nnz
            check_size("matrix entries", entries, MAX_ENTRIES)
            yield update

    def random_step(self) -> csr_array:
        """The matrix of one step of a random scan, which is the mean of the updates."""
        if self.scan != "random":
            raise InputError("this is defined for a random scan only")
        updates = self.updates()
        total = sum(updates, next(updates))
        total.data /= len(self.sites)
        return total

    def sweep(self) -> csr_array:
        """The matrix of one sweep of a systematic scan, which is the updates' product."""
        total = eye_array(len(self.space), format="csr")
        for update in self.updates():
            products = np.diff(update.indptr)[total.indices].sum()
            check_size("matrix entries", min(products, len(self.space) ** 2), MAX_ENTRIES)
            total = total @ update
        return total


def check_chain(problem: Problem, dynamics: str, scan: str, blocks: VertexSets) -> None:
    """Refuse a dynamics, scan and blocks that do not define a chain on this problem."""
    check_dynamics(dynamics, scan, blocks is not None)
    if problem.n == 0:
        raise InputError("a chain needs a graph with at least one vertex")
    if not isinstance(blocks, Iterable | None):
        raise InputError("blocks must be lists of vertices")


def exact_chain(
    problem: Problem,
    dynamics: str = "heat-bath",
    scan: str = "random",
    blocks: VertexSets = None,
    order: Iterable[Any] | None = None,
    most: int = MAX_STATES,
) -> ExactChain:
    """Validate the user's description of a chain, and list its states, up to `most` of them."""
    check_chain(problem, dynamics, scan, blocks)
    if order is not None and (scan != "systematic" or dynamics in ("block", "cluster")):
        raise InputError("order is for a systematic scan of vertices; blocks keep their own order")
    space = enumerate_states(problem, most)
    if blocks is not None:
        sites = [vertex_positions(problem.graph, block, "blocks") for block in blocks]
        if not sites:
            raise InputError("blocks is empty")
    elif dynamics == "cluster":
        sites = [np.arange(problem.n)]
    elif dynamics == "block":
        found = Blocks(problem)
        sites = [found.vertices(block) for block in range(len(found))]
    elif order is not None:
        positions = vertex_positions(problem.graph, order, "order")
        if not np.array_equal(np.sort(positions), np.arange(problem.n)):
            raise InputError("order must name every vertex once")
        sites = list(positions[:, None])
    else:
        sites = list((np.arange(problem.n) if scan == "random" else scan_order(problem))[:, None])
    return ExactChain(space, dynamics, scan, sites)


def chain_of(graph: Any, colors: Colors, keywords: Any, most: int = MAX_STATES) -> ExactChain:
    """Build an `ExactChain` from the user's graph, colors and keywords of `transition_matrix`.

    More than `most` colorings raise TooLargeError.
    """
    model = dict(keywords)
    names = model.keys() & {"dynamics", "scan", "blocks", "order"}
    chain = {name: model.pop(name) for name in names}
    return exact_chain(problem_of(graph, colors, **model), most=most, **chain)


def transition_matrix(
    graph: Any,
    colors: Colors,
    *,
    dynamics: str = "heat-bath",
    scan: str = "random",
    blocks: VertexSets = None,
    order: Iterable[Any] | None = None,
    **model: Unpack[ListKeywords],
) -> csr_array:
    """The transition matrix of one step of a random scan, or one sweep of a systematic scan.

    Rows and columns are the colorings of `state_space`, whose limits hold. The matrix may have
    2·10⁸ entries.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    dynamics : str
        The update rule, as in `kempe.Chain`.
    scan : {"random", "systematic"}
        Whether each update is at a random vertex, or at the next of a fixed sequence.
    blocks : iterable of iterables, optional
        The sets of vertices that block dynamics resamples, as in `kempe.Chain`.
    order : iterable, optional
        The sequence of vertices of a systematic scan. The default is `kempe.Chain`'s.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    scipy.sparse.csr_array
        Entry [i, j] is the chance of going from state i to state j.

    Examples
    --------
    >>> transition_matrix([("a", "b")], 2, dynamics="kempe").toarray().tolist()
    [[0.75, 0.25], [0.25, 0.75]]
    """
    chain = exact_chain(problem_of(graph, colors, **model), dynamics, scan, blocks, order)
    return chain.random_step() if scan == "random" else chain.sweep()
