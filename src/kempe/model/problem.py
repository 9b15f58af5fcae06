"""A coloring problem: a graph, a palette, and the weight of each assignment of colors."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from kempe.model.graph import Graph
from kempe.model.lists import ShortLists, full_list, full_lists
from kempe.typing import Array

Colors = int | Iterable[Hashable]
Lists = Mapping[Any, Iterable[Any]] | None
Fixed = Mapping[Any, Any] | None
T = TypeVar("T")

MAX_COLORS = 2**32 - 1
EQUAL_LISTS = np.zeros((0, 1), np.uint64)
UNIT_COUPLINGS = np.zeros(0)
UNIT_WEIGHTS = np.zeros((0, 1))
NO_BOUNDS = UNIT_LOADS = np.zeros(0, np.int64)
_BITS_AT_ONCE = 2**24


class Feature(StrEnum):
    """A part of the model. A method or reduction never sees one that it does not declare."""

    LISTS = "lists"
    # Some edge may clash: both beta and its coupling are finite.
    SOFT = "soft edges"
    WEIGHTS = "weights"
    # They tie all vertices together, so no part of the graph is a problem of its own.
    QUOTAS = "quotas"


LISTS = frozenset({Feature.LISTS})
# The features that weigh each vertex or edge by itself.
POTTS = frozenset({Feature.LISTS, Feature.SOFT, Feature.WEIGHTS})


@dataclass(frozen=True, eq=False)
class Problem:
    """A graph, a palette and the model's features.

    An assignment σ that keeps the lists and the quotas has the weight
    exp(Σ log_weights[v, σ(v)] − beta · Σ J), with J summed over the edges that clash. An edge is
    hard if beta or its J is infinite.

    `lists[v]` has a bit for each allowed color, 64 a word; it has no rows if all are allowed.
    It is made from `stored_lists` when first read.
    `couplings` has the J > 0 of each slot of `graph.indices`; it is empty if all are 1.
    `log_weights` is finite, with q columns, and a row for each vertex or one for all; it has no
    rows if all weights are 1. A weight of 0 is a gap in the lists, and a J of 0 is no edge.
    The loads of the vertices of color c must add up to between `lows[c]` and `highs[c]`. Both are
    empty if there are no quotas, and `loads` is empty if all are 1. All three are int64.
    """

    graph: Graph
    palette: Sequence[Hashable]
    stored_lists: Array | ShortLists = field(default_factory=lambda: EQUAL_LISTS)
    beta: float = math.inf
    couplings: Array = field(default_factory=lambda: UNIT_COUPLINGS)
    log_weights: Array = field(default_factory=lambda: UNIT_WEIGHTS)
    lows: Array = field(default_factory=lambda: NO_BOUNDS)
    highs: Array = field(default_factory=lambda: NO_BOUNDS)
    loads: Array = field(default_factory=lambda: UNIT_LOADS)
    facts: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def n(self) -> int:
        return self.graph.n

    @property
    def q(self) -> int:
        return len(self.palette)

    @cached_property
    def lists(self) -> Array:
        stored = self.stored_lists
        return stored.as_bits() if isinstance(stored, ShortLists) else stored

    @property
    def has_lists(self) -> bool:
        return len(self.stored_lists) > 0

    @property
    def has_weights(self) -> bool:
        return len(self.log_weights) > 0

    @property
    def has_quotas(self) -> bool:
        return self.lows.size > 0

    @property
    def has_loads(self) -> bool:
        return self.loads.size > 0

    @property
    def vertex_loads(self) -> Array:
        """Each vertex's load, even if all are 1."""
        return self.loads if self.has_loads else np.ones(self.n, np.int64)

    @cached_property
    def total_load(self) -> int:
        return int(self.loads.sum()) if self.has_loads else self.n

    def class_loads(self, rows: Array) -> Array:
        """For each coloring, the q sums of the loads of one color's vertices."""
        cells = (rows + self.q * np.arange(len(rows))[:, None]).ravel()
        loads = np.tile(self.loads, len(rows)) if self.has_loads else None
        sums = np.bincount(cells, loads, len(rows) * self.q)
        return sums.astype(np.int64, copy=False).reshape(len(rows), self.q)

    def broken_quotas(self, rows: Array) -> Array:
        """For each coloring, whether each color is outside its quota. No columns without quotas."""
        if not self.has_quotas:
            return np.zeros((len(rows), 0), bool)
        sums = self.class_loads(rows)
        return (sums < self.lows) | (sums > self.highs)

    @cached_property
    def has_soft_edges(self) -> bool:
        if self.beta == math.inf or not self.graph.m:
            return False
        return not self.couplings.size or bool(self.couplings.min() < math.inf)

    @property
    def is_uniform(self) -> bool:
        """Whether the law is uniform on the valid colorings, so that Z is their number."""
        return not (self.has_soft_edges or self.has_weights)

    @cached_property
    def features(self) -> frozenset[Feature]:
        """What it has beyond the uniform law on proper colorings with equal lists."""
        present = {
            Feature.LISTS: self.has_lists,
            Feature.SOFT: self.has_soft_edges,
            Feature.WEIGHTS: self.has_weights,
            Feature.QUOTAS: self.has_quotas,
        }
        return frozenset(feature for feature, is_present in present.items() if is_present)

    @cached_property
    def interchangeable(self) -> bool:
        """Whether every renaming of the colors keeps the law."""
        if (self.lows != self.lows[:1]).any() or (self.highs != self.highs[:1]).any():
            return False
        return not self.has_lists and bool((self.log_weights == self.log_weights[:, :1]).all())

    @cached_property
    def color_classes(self) -> Array:
        """Each color's class, from 0. A renaming within the classes keeps the law."""
        classes = np.zeros(self.q, np.int64)
        if self.has_weights:
            classes = distinct_rows(self.log_weights.T)[1]
        if self.has_quotas:
            classes = distinct_rows(np.column_stack([classes, self.lows, self.highs]))[1]
        step = max(_BITS_AT_ONCE // max(self.q, 1), 1)
        short = np.flatnonzero(self.list_sizes < self.q)
        for start in range(0, short.size, step):
            columns = np.packbits(self.allowed(short[start : start + step]), axis=0).T
            classes = distinct_rows(np.hstack([classes[:, None].view(np.uint8), columns]))[1]
            if classes.max() + 1 == self.q:
                break
        return classes

    @property
    def dtype(self) -> np.dtype[Any]:
        """The smallest unsigned type that holds a color."""
        return np.min_scalar_type(max(self.q - 1, 0))

    @cached_property
    def list_sizes(self) -> Array:
        """|L(v)| for each vertex, as int64."""
        if not self.has_lists:
            return np.full(self.n, self.q, np.int64)
        if isinstance(self.stored_lists, ShortLists):
            return self.stored_lists.sizes
        return np.bitwise_count(self.lists).sum(axis=1, dtype=np.int64)

    def allowed(self, vertices: Array | slice = slice(None)) -> Array:
        """The lists of `vertices`, as a row of q booleans each."""
        if not self.has_lists:
            return np.ones((self.list_sizes[vertices].size, self.q), bool)
        bytes_ = self.lists[vertices].view(np.uint8)
        return np.unpackbits(bytes_, axis=1, count=self.q, bitorder="little").view(bool)

    def log_weights_of(self, vertices: Array | slice = slice(None)) -> Array:
        """The logarithms of the weights of `vertices`, a row of q each; -inf outside the lists."""
        rows = self.log_weights[vertices] if len(self.log_weights) > 1 else self.log_weights
        return np.where(self.allowed(vertices), rows if self.has_weights else 0.0, -np.inf)

    def log_weight_of_each(self, rows: Array) -> Array:
        """For each coloring that keeps the lists and the hard edges, the log of its weight."""
        logs = np.zeros(len(rows))
        if self.has_weights:
            table = np.broadcast_to(self.log_weights, (self.n, self.q))
            logs += table[np.arange(self.n), rows].sum(axis=1)
        if self.has_soft_edges:
            (tails, heads), couplings = self.graph.edges.T, self.edge_couplings
            costs = self.beta * np.where(couplings < math.inf, couplings, 0)
            logs -= (rows[:, tails] == rows[:, heads]) @ costs
        return logs

    @property
    def edge_couplings(self) -> Array:
        """The J of each row of `graph.edges`."""
        if not self.couplings.size:
            return np.ones(self.graph.m)
        return self.couplings[self.graph.tails < self.graph.indices]

    @property
    def clash_costs(self) -> Array:
        """beta · J for each slot of `graph.indices`: infinite where the edge is hard."""
        costs = self.couplings.copy() if self.couplings.size else np.ones(self.graph.indices.size)
        return np.multiply(costs, self.beta, out=costs, where=costs < math.inf)

    @property
    def hard(self) -> "Problem":
        """The hard edges, lists and quotas. Its colorings are the assignments of weight > 0."""
        return self if self.is_uniform else self._hard

    @cached_property
    def _hard(self) -> "Problem":
        graph = self.graph
        if self.has_soft_edges:
            graph = graph.with_slots(self.clash_costs == math.inf)
        plain = Problem(graph, self.palette, self.lists)
        return plain.with_quotas(self.lows, self.highs, self.loads)

    @property
    def without_quotas(self) -> "Problem":
        """The same problem with classes of any size."""
        return self._without_quotas if self.has_quotas else self

    @cached_property
    def _without_quotas(self) -> "Problem":
        return replace(self, lows=NO_BOUNDS, highs=NO_BOUNDS, loads=UNIT_LOADS)

    def with_quotas(self, lows: Array, highs: Array, loads: Array = UNIT_LOADS) -> "Problem":
        """The same problem under other quotas. It has none if every assignment meets them."""
        total = int(loads.sum()) if loads.size else self.n
        if not lows.any() and (highs >= total).all():
            return self.without_quotas
        loads = loads if (loads != 1).any() else UNIT_LOADS
        return replace(self, lows=lows, highs=highs, loads=loads)

    def at(self, beta: float) -> "Problem":
        """The same problem at another inverse temperature."""
        return replace(self, beta=beta)

    def with_couplings(self, couplings: Array) -> "Problem":
        """The same problem with a J ≥ 0 for each slot, equal both ways. Edges with 0 go."""
        kept = couplings > 0
        graph = self.graph if kept.all() else self.graph.with_slots(kept)
        return replace(self, graph=graph, couplings=_unless_unit(couplings[kept]))

    def with_log_weights(self, log_weights: Array) -> "Problem":
        """The same problem with other finite log weights: a row for each vertex, or one for all."""
        return replace(self, log_weights=_fewest_rows(log_weights))

    def with_lists(self, lists: Array) -> "Problem":
        """The same problem under other lists, given as bits."""
        return replace(self, stored_lists=_unless_full(lists, self.q))

    def editable_lists(self) -> Array:
        """A copy of `lists` with a row for each vertex, even if all colors are allowed."""
        return self.lists.copy() if self.has_lists else full_lists(self.n, self.q)

    def pinned(self, vertices: Array, colors: Array) -> "Problem":
        """The problem in which each of `vertices`, all distinct, may have only its one color."""
        lists = self.editable_lists()
        colors = np.asarray(colors, np.uint64)
        kept = lists[vertices, colors // 64] & (np.uint64(1) << colors % 64)
        lists[vertices] = 0
        lists[vertices, colors // 64] = kept
        return self.with_lists(lists)

    def on(self, graph: Graph, origins: Array) -> "Problem":
        """The model on another graph, whose vertex i stands for vertex `origins[i]` of this one.

        Each of its edges must stand for an edge here. Quotas say nothing of a part, so with those
        each vertex must be there once.
        """
        if self.has_quotas and not np.array_equal(np.sort(origins), np.arange(self.n)):
            raise ValueError("quotas hold for all the vertices together: use `without_quotas`")
        lists = self.lists[origins] if self.has_lists else self.lists
        couplings, log_weights = self.couplings, self.log_weights
        if couplings.size:
            origins = np.asarray(origins)
            slots = self.graph.slots(origins[graph.tails], origins[graph.indices])
            if slots.min(initial=0) < 0:
                raise ValueError("an edge stands for no edge of the problem")
            couplings = _unless_unit(couplings[slots])
        if len(log_weights) > 1:
            log_weights = _fewest_rows(log_weights[origins])
        lists = _unless_full(lists, self.q)
        moved = replace(self, graph=graph, stored_lists=lists, couplings=couplings)
        loads = self.loads[origins] if self.has_loads else self.loads
        return replace(moved, log_weights=log_weights, loads=loads)

    def restricted(self, vertices: Array) -> "Problem":
        """The problem induced on ascending positions."""
        return self if len(vertices) == self.n else self.on(self.graph.subgraph(vertices), vertices)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker needs neither the labels nor what planning has remembered.
        graph = Graph.from_rows(range(self.n), self.graph.indptr, self.graph.indices)
        bare = replace(self, graph=graph, palette=range(self.q))
        return Problem, tuple(getattr(bare, each.name) for each in fields(bare) if each.init)


def _unless_full(lists: Array, q: int) -> Array:
    return lists if len(lists) and (lists != full_list(q)).any() else EQUAL_LISTS


def _unless_unit(couplings: Array) -> Array:
    return couplings if (couplings != 1).any() else UNIT_COUPLINGS


def _fewest_rows(log_weights: Array) -> Array:
    if not log_weights.any():
        return UNIT_WEIGHTS
    # Adding 0 makes a copy, and turns -0.0 into 0.0: color classes compare bytes.
    rows = log_weights[:1] if (log_weights == log_weights[0]).all() else log_weights
    return np.add(rows, 0.0, order="C")


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The first of each set of equal rows, and each row's set."""
    length = rows.shape[1] * rows.itemsize
    keys = np.ascontiguousarray(rows).view("u8" if length == 8 else f"V{length}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def fact(function: Callable[..., T]) -> Callable[..., T]:
    """Compute a function of a problem once, however many methods ask for it."""

    @wraps(function)
    def remembered(problem: Problem, *arguments: Hashable) -> T:
        question = (function, *arguments)
        if question not in problem.facts:
            problem.facts[question] = function(problem, *arguments)
        return problem.facts[question]

    return remembered
