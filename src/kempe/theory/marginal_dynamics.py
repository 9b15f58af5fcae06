"""Glauber dynamics for a marginal law, and its exact comparison with block and Glauber dynamics.

See section 5.5 of the random-graph paper.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from kempe.model.problem import Colors
from kempe.theory.bound import Bound
from kempe.theory.buffers import high_degree_buffer
from kempe.theory.inputs import ListKeywords, check_size, problem_of
from kempe.theory.pinnings import MarginalLaw, law_of, projected
from kempe.theory.spectrum import inverse, matrix_gap
from kempe.theory.states import StateSpace, enumerate_states
from kempe.theory.transitions import block_update
from kempe.typing import Array

MAX_STATES = 20_000
MAX_ENTRIES = 50_000_000


@dataclass(frozen=True, eq=False)
class MarginalChain:
    """A chain on `states` whose transition `matrix` is reversible for the law `stationary`."""

    states: StateSpace
    stationary: Array
    matrix: csr_array

    @property
    def gap(self) -> float:
        """The spectral gap 1 − λ₂ of one step."""
        return matrix_gap(self.matrix, self.stationary)


def _heat_bath(law: MarginalLaw) -> MarginalChain:
    """The random-scan heat-bath dynamics for a law that need not be uniform."""
    total = csr_array((len(law.array),) * 2)
    for column in np.arange(law.vertices.size)[:, None]:
        weighted = block_update(law.support, column) @ diags_array(law.weights)
        total += diags_array(1 / weighted.sum(axis=1)) @ weighted
    return MarginalChain(law.support, law.weights, total / law.vertices.size)


def marginal_chain(
    graph: Any, colors: Colors, vertices: Iterable[Any], **model: Unpack[ListKeywords]
) -> MarginalChain:
    """Build Glauber dynamics for the marginal law of a uniform coloring on some vertices.

    A step resamples a uniform one of `vertices` from that law, given the colors of the others among
    them. Limit: 200,000 colorings of the graph.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    vertices : iterable
        The vertices that the chain colors.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    MarginalChain
        The `.states`, their `.stationary` law, and the transition `.matrix`.

    Examples
    --------
    >>> chain = marginal_chain([("a", "b"), ("b", "c")], 3, ["a", "c"])
    >>> (12 * chain.stationary[:3]).tolist(), round(chain.gap, 6)
    ([2.0, 1.0, 1.0], 0.375)
    """
    return _heat_bath(law_of(problem_of(graph, colors, **model), vertices))


@dataclass(frozen=True)
class BufferedGaps:
    """The spectral gaps of the buffered block dynamics and of the marginal chain on U.

    U is the `rest` vertices that neither have a high degree nor are next to one. A block is one of
    them with all the vertices outside U. The lemmas are those of the random-graph paper.

    The gaps are in continuous time, at rate 1 for each vertex of U, and Lemma 5.16 says `block_gap`
    = min(`rest`, `marginal_gap`). `inside_blocks` is the logarithm of the longest relaxation time
    of Glauber dynamics within one block, beside the bound of Proposition 5.17, which is infinite
    where its conditions fail. `glauber` is the relaxation time of Glauber dynamics on the whole
    graph, beside the bound that Lemma 5.2 makes of those two.
    """

    rest: int
    block_gap: float
    marginal_gap: float
    inside_blocks: Bound
    glauber: Bound


def buffered_gaps(
    graph: Any, colors: Colors, *, cutoff: int | None = None, **model: Unpack[ListKeywords]
) -> BufferedGaps:
    """Compute the spectral gaps that lead from the buffered chain to Glauber dynamics.

    The buffer S and the other vertices U are those of `high_degree_buffer`. The chains are that of
    `BufferedChain`, `marginal_chain` on U, and Glauber dynamics within a block and on the whole
    graph. See section 5.5 of the random-graph paper. Limits: 20,000 colorings, and 5·10⁷ matrix
    entries.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    cutoff : int, optional
        The degree D above which a degree is high. The default is `degree_cutoff` of the average
        degree.
    **model
        `lists`, `fixed` and `forbidden`, as in `kempe.Model`.

    Returns
    -------
    BufferedGaps
        `.block_gap` and `.marginal_gap`, and the bounds `.inside_blocks` and `.glauber`.

    Examples
    --------
    >>> gaps = buffered_gaps([(0, 1), (1, 2), (2, 3), (3, 4), (3, 5)], 4, cutoff=2)
    >>> gaps.rest, round(gaps.block_gap, 6), round(gaps.marginal_gap, 6)
    (2, 0.666667, 0.666667)
    """
    problem = problem_of(graph, colors, **model)
    buffer = high_degree_buffer(problem.graph, cutoff)
    rest, inside = buffer.rest_positions(), np.flatnonzero(buffer.in_buffer)
    space, blocks = enumerate_states(problem, MAX_STATES), [np.union1d(inside, u) for u in rest]
    outsides = [space.groups(rest[rest != u]) for u in rest]
    entries = sum((np.bincount(groups) ** 2).sum() for groups in outsides)
    check_size("matrix entries", entries, MAX_ENTRIES)
    block_gap = rest.size * matrix_gap(sum(block_update(space, b) for b in blocks) / rest.size)
    updates = [block_update(space, vertex) for vertex in np.arange(problem.n)[:, None]]
    slowest = max(
        _slowest_inside(space, sum(updates[v] for v in block) / block.size, block, groups)
        for block, groups in zip(blocks, outsides, strict=True)
    )
    applies = problem.interchangeable and problem.q >= max(5, buffer.cutoff + 2)
    log_bound = math.inf
    if applies and buffer.cycle_ranks.max(initial=0) <= 1:
        parts = (connected_components(problem.graph.subgraph(b).to_scipy())[1] for b in blocks)
        log_bound = (1 + 2 * max(int(np.bincount(p).max()) for p in parts)) * math.log(problem.q)
    bound = problem.n * slowest * inverse(block_gap) * (rest.size if inside.size else 1)
    marginal_gap = rest.size * _heat_bath(projected(space, rest)).gap
    inside_blocks = Bound("ln relaxation time", math.log(slowest), "≤", log_bound)
    glauber = Bound("relaxation time", inverse(matrix_gap(sum(updates) / problem.n)), "≤", bound)
    return BufferedGaps(rest.size, block_gap, marginal_gap, inside_blocks, glauber)


def _slowest_inside(space: StateSpace, step: csr_array, block: Array, groups: Array) -> float:
    """The longest relaxation time of Glauber dynamics in a block, under any colors outside it.

    `step` is the matrix that updates a random vertex of `block`, and time is scaled so that each is
    updated at rate 1. `groups` numbers the states by their colors outside the block.
    """
    members = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])
    distinct = {space.array[rows][:, block].tobytes(): rows for rows in members}
    return inverse(block.size * min(matrix_gap(step[rows][:, rows]) for rows in distinct.values()))
