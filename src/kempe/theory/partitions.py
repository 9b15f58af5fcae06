"""The decomposition of a chain into a projection chain and restriction chains.

This is Proposition 2 of the chordal-graph paper.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Unpack

import numpy as np
from scipy.sparse import csr_array, diags_array

from kempe.errors import InputError
from kempe.model.problem import Colors
from kempe.theory.bound import Bound
from kempe.theory.inputs import check_size, vertex_position
from kempe.theory.spectrum import matrix_gap
from kempe.theory.transitions import ChainKeywords, ExactChain, chain_of
from kempe.typing import Array

MAX_PARTS = 10_000

Partition = Callable[[dict[Hashable, Hashable]], Hashable] | Iterable[Hashable]


@dataclass(frozen=True, eq=False)
class Projection:
    """A chain whose states are partitioned into `parts`, the i-th with the states `members[i]`.

    The projection chain moves between the parts, with the transition `matrix`, the law `stationary`
    and the spectral gap `projection_gap`. `restrictions[i]` moves within part i, and stays put
    where the chain would leave it. `escape` is the largest chance of leaving a part in one step.
    `gap` is the whole chain's spectral gap, beside the lower bound that these give.
    """

    parts: list[Hashable]
    members: list[Array] = field(repr=False)
    stationary: Array = field(repr=False)
    matrix: csr_array = field(repr=False)
    restrictions: list[csr_array] = field(repr=False)
    restriction_gaps: Array
    projection_gap: float
    escape: float
    gap: Bound


def project(chain: ExactChain, parts: Sequence[Hashable], labels: Array) -> Projection:
    """Split a chain into a projection between parts of its states and a restriction to each.

    State i is in `parts[labels[i]]`, and no part may be empty. The result has these chains'
    spectral gaps, and the lower bound that they give on the whole chain's.
    """
    check_size("parts", len(parts), MAX_PARTS)
    step, size, sizes = chain.random_step(), len(labels), np.bincount(labels)
    member = csr_array((np.ones(size), labels, np.arange(size + 1)))
    matrix = csr_array(diags_array(1 / sizes) @ (member.T @ (step @ member)))
    order = np.argsort(labels, kind="stable")
    step, ends = step[order][:, order], np.append(0, sizes.cumsum())
    restrictions, escape = [], 0.0
    for start, end in pairwise(ends):
        inside = step[start:end, start:end]
        leaving = np.maximum(1 - inside.sum(axis=1), 0)
        restrictions.append(inside + diags_array(leaving, format="csr"))
        escape = max(escape, float(leaving.max()))
    gaps = np.array([matrix_gap(restriction) for restriction in restrictions])
    outer = matrix_gap(matrix, sizes / size)
    bound = outer and min(outer / 3, outer * float(gaps.min()) / (3 * escape + outer))
    gap = Bound("spectral gap", matrix_gap(step), "≥", bound)
    members, law = np.split(order, ends[1:-1]), sizes / size
    return Projection(list(parts), members, law, matrix, restrictions, gaps, outer, escape, gap)


def project_on_vertex(chain: ExactChain, position: int) -> Projection:
    """Split a chain into projection and restrictions, by the color of the vertex at `position`."""
    colors, labels = np.unique(chain.space.array[:, position], return_inverse=True)
    return project(chain, [chain.space.palette[color] for color in colors.tolist()], labels)


def projection(
    graph: Any, colors: Colors, partition: Partition, **chain: Unpack[ChainKeywords]
) -> Projection:
    """Decompose a chain along a partition of its states, to bound its spectral gap.

    The projection chain moves between the parts, and a restriction chain within each. With their
    gaps λ̄ and at least λ, and the largest chance γ of leaving a part, the chain's gap is at least
    min(λ̄/3, λ̄λ/(3γ + λ̄)). This is Proposition 2 of the chordal-graph paper. The chain is the
    random scan of the dynamics. The limits are those of `transition_matrix`, and 10⁴ parts.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    partition : callable or sequence
        A function from `{vertex: color}` to the name of its part, or such a name for each state of
        `state_space`.
    **chain
        `dynamics`, `blocks`, `lists`, `fixed` and `forbidden`, as in `transition_matrix`. The
        default dynamics is "metropolis" here.

    Returns
    -------
    Projection
        The projection's `.matrix`, the `.restrictions`, their gaps, and the bound `.gap`.

    Examples
    --------
    >>> cut = projection([(0, 1), (1, 2)], 4, lambda coloring: coloring[1] < 2)
    >>> cut.parts, cut.gap
    ([True, False], spectral gap = 0.1122 ≥ 0.01196)
    """
    listed = chain_of(graph, colors, {"dynamics": "metropolis", **chain})
    states = range(len(listed.space))
    if callable(partition):
        partition = [partition(listed.space[state]) for state in states]
    places: dict[Hashable, int] = {}
    try:
        labels = np.array([places.setdefault(name, len(places)) for name in partition])
    except TypeError:
        raise InputError("partition must give each coloring a hashable name") from None
    if len(labels) != len(states):
        raise InputError(f"partition has {len(labels):,} names for {len(states):,} colorings")
    return project(listed, list(places), labels)


def vertex_projection(
    graph: Any, colors: Colors, vertex: Any, **chain: Unpack[ChainKeywords]
) -> Projection:
    """Decompose a chain as `projection` does, with a part for each color of one vertex.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    vertex : hashable
        The vertex v.
    **chain
        `dynamics`, `blocks`, `lists`, `fixed` and `forbidden`, as in `transition_matrix`. The
        default dynamics is "metropolis" here.

    Returns
    -------
    Projection
        As for `projection`, with a part for each color.

    Examples
    --------
    >>> cut = vertex_projection([(0, 1), (1, 2)], 4, 1)
    >>> cut.parts, round(cut.projection_gap, 4)
    ([0, 1, 2, 3], 0.1481)
    """
    listed = chain_of(graph, colors, {"dynamics": "metropolis", **chain})
    return project_on_vertex(listed, vertex_position(listed.space.problem.graph, vertex))
