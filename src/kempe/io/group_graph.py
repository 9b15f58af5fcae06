"""The graph in which the members of each group are all neighbors, by a sparse matrix product."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.model.graph import Graph
from kempe.typing import Array

MAX_PAIRS = 2 * 10**8


class GroupGraph(Graph):
    """A graph made of groups, perhaps added to another graph.

    `shared` has the number of groups that hold both ends of each of `edges`, and `group_counts`
    the number of groups that hold each of `nodes`.
    """

    _held: Any

    def __init__(
        self, groups: Array, members: Array, nodes: Sequence[Hashable], base: Graph | None
    ) -> None:
        from scipy import sparse

        shape = int(groups.max(initial=0)) + 1, len(nodes)
        held = sparse.csr_array((np.ones(len(groups), bool), (groups, members)), shape)
        sizes = np.diff(held.indptr).astype(np.int64)
        if (pairs := int(sizes @ (sizes - 1)) // 2) > MAX_PAIRS:
            raise InputError(f"the groups hold {pairs:,} pairs; the limit is {MAX_PAIRS:,}")
        if isinstance(base, GroupGraph):
            held = sparse.vstack([base._held, held], "csr")
        self._held = held = held.astype(np.int32)
        self._together = sparse.triu(held.T @ held, 1, "csr")
        edges = np.column_stack(self._together.nonzero())
        super().__init__(nodes, np.concatenate([base.edges, edges]) if base else edges)
        if base:
            self.inherit(base)

    @property
    def shared(self) -> Array:
        """For each of `edges`, the number of groups that hold both its ends."""
        return self._together[*self.edges.T] if self.m else np.zeros(0, np.int32)

    @property
    def group_counts(self) -> Array:
        """For each of `nodes`, the number of groups that hold it."""
        return np.bincount(self._held.indices, minlength=self.n)


def with_groups(
    names: Sequence[Hashable], groups: Array, members: Array, base: Graph
) -> GroupGraph:
    """A graph with groups added. If no vertex is in two, they are its attribute `block`."""
    graph = GroupGraph(groups, members, base.nodes, base)
    if graph.group_counts.max(initial=0) == 1 and "block" not in graph.attributes:
        block = dict(zip(members.tolist(), map(names.__getitem__, groups.tolist()), strict=True))
        graph.set_attributes({"block": list(map(block.get, range(graph.n)))})
    return graph
