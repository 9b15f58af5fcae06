"""A coloring problem: a graph, a palette, and the weight of each assignment of colors."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from kempe.model.attributes import Grouping
from kempe.model.graph import Graph
from kempe.model.lists import ShortLists, full_list, full_lists
from kempe.model.sums import NO_SUMS, QUOTAS, Quotas, Source, Sums
from kempe.typing import Array

Colors = int | Iterable[Hashable]
Lists = Mapping[Any, Iterable[Any]] | None
Fixed = Mapping[Any, Any] | None
T = TypeVar("T")

MAX_COLORS = 2**32 - 1
EQUAL_LISTS = np.zeros((0, 1), np.uint64)
UNIT_COUPLINGS = np.zeros(0)
UNIT_WEIGHTS = np.zeros((0, 1))
UNIT_GAPS = UNIT_LOADS = np.zeros(0, np.int64)
_BITS_AT_ONCE = 2**24


class Feature(StrEnum):
    """A way in which a problem may go beyond uniform proper colorings, such as weights.

    Each method and reduction declares the features that it supports, and is given no others.
    """

    LISTS = "lists"
    # Some edge may clash: both beta and its coupling are finite.
    SOFT = "soft edges"
    WEIGHTS = "weights"
    # Quotas and the other bounded sums. Each ties its vertices together, as an edge does.
    SUMS = "quotas or other bounded sums"
    # Some edge keeps its colors more than 1 apart in the palette.
    GAPS = "gaps"


RULES = frozenset({Feature.SUMS, Feature.GAPS})
LISTS = frozenset({Feature.LISTS})
# The features that weigh each vertex or edge by itself.
POTTS = frozenset({Feature.LISTS, Feature.SOFT, Feature.WEIGHTS})


@dataclass(frozen=True, eq=False)
class Statement:
    """The problem as the user stated it, and how it maps to the problem that is solved.

    `problem` has the user's vertices and edges, and every rule but `together` and `apart`, whose
    groups are beside it; it is None if there are no rules. `merged_into[v]` is the vertex that
    stands for v, or None if none are merged. `contradiction` proves in the user's words that no
    coloring exists, if translating them showed it.
    """

    problem: "Problem | None" = None
    merged_into: Array | None = None
    # Those of `problem` as the user gave them, before gaps made their edges hard.
    couplings: Array | None = None
    together: tuple[Grouping, ...] = ()
    apart: tuple[Grouping, ...] = ()
    balanced: tuple[Grouping, ...] = ()
    slack: float | str | None = None
    contradiction: str | None = None
    restate: "Callable[..., Problem | None] | None" = None


@dataclass(frozen=True, eq=False)
class Problem:
    """A graph, a palette, and the lists, weights and rules that define a law on colorings.

    An assignment σ that keeps the lists, the sums and the gaps has the weight
    exp(Σ log_weights[v, σ(v)] − beta · Σ J), with J summed over the edges that clash. An edge is
    hard if beta or its J is infinite.

    `lists[v]` has a bit for each allowed color, 64 a word; it has no rows if all are allowed.
    It is made from `stored_lists` when first read.
    `couplings` has the J > 0 of each entry of `graph.indices`; it is empty if all are 1.
    `log_weights` is finite, with q columns, and a row for each vertex or one for all; it has no
    rows if all weights are 1. A weight of 0 is stored as a color missing from the list, and
    a J of 0 as no edge.
    `gaps` has, for each such entry, the least distance in the palette between its ends' colors, as
    int64; it is empty if all are 1. An edge whose gap exceeds 1 is hard.
    `statement` maps the problem back to the user's vertices and rules. Derived problems have an
    empty one, except for `hard`.
    """

    graph: Graph
    palette: Sequence[Hashable]
    stored_lists: Array | ShortLists = field(default_factory=lambda: EQUAL_LISTS)
    beta: float = math.inf
    couplings: Array = field(default_factory=lambda: UNIT_COUPLINGS)
    log_weights: Array = field(default_factory=lambda: UNIT_WEIGHTS)
    sums: Sums = NO_SUMS
    gaps: Array = field(default_factory=lambda: UNIT_GAPS)
    statement: Statement = field(default=Statement(), init=False, repr=False)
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
    def has_sums(self) -> bool:
        return len(self.sums) > 0

    @property
    def has_gaps(self) -> bool:
        return self.gaps.size > 0

    @property
    def has_rules(self) -> bool:
        return self.has_sums or self.has_gaps

    @cached_property
    def quotas(self) -> Quotas | None:
        """The bounds on each color's total load over the whole graph, or None if there are none.

        They are the first scope of `sums`, provided that it pools no colors, and that it came from
        the keyword `quotas` or holds every vertex.
        """
        sums = self.sums
        if not self.has_sums or (sums.column_table[0] != np.arange(self.q)).any():
            return None
        if sums.source(0).name != QUOTAS and sums.sizes[0] < self.n:
            return None
        size, loads = sums.starts[1], UNIT_LOADS
        if size < self.n or sums.scope_loads[0] > size:
            loads = np.zeros(self.n, np.int64)
            loads[sums.members[:size]] = sums.loads[:size]
        return Quotas(sums.lows[0], sums.highs[0], loads)

    @property
    def only_quotas(self) -> bool:
        """Whether it has quotas, and no other rule."""
        return len(self.sums) == 1 and not self.has_gaps and self.quotas is not None

    @property
    def keeping_rules(self) -> str:
        """A clause such as " that keeps quotas and the gaps", or "" if there are no rules."""
        names = [self.sums.rule_names()] * self.has_sums + ["the gaps"] * self.has_gaps
        return f" that keeps {' and '.join(names)}" * self.has_rules

    def keeps_rules(self, rows: Array) -> Array:
        """For each coloring in `rows`, whether it meets every bounded sum and every gap above 1.

        Lists and ordinary edges are not checked.
        """
        kept = self.sums.met(rows)
        if self.has_gaps:
            wide = self.edge_gaps > 1
            (tails, heads), signed = self.graph.edges[wide].T, rows.astype(np.int64)
            kept &= (abs(signed[:, tails] - signed[:, heads]) >= self.edge_gaps[wide]).all(axis=1)
        return kept

    @cached_property
    def ties(self) -> Graph:
        """The graph with further edges: a path through the vertices of each bounded sum.

        No edge or sum spans two of its connected components, so they are independent problems.
        """
        if not self.has_sums:
            return self.graph
        members, same = self.sums.members, np.diff(self.sums.scope_of) == 0
        paths = np.column_stack([members[:-1][same], members[1:][same]])
        return Graph(self.graph.nodes, np.vstack([self.graph.edges, paths]))

    @property
    def stated(self) -> "Problem":
        """The problem on the user's own vertices and edges, without `together` and `apart`."""
        return self.statement.problem or self

    @property
    def contradiction(self) -> str | None:
        return self.statement.contradiction

    @property
    def slack(self) -> float | str | None:
        return self.statement.slack

    @property
    def balanced(self) -> tuple[Grouping, ...]:
        return self.statement.balanced

    def unmerged(self, array: Array, axis: int = -1) -> Array:
        """Expand `array` along `axis` from this problem's vertices to the user's vertices.

        The vertices that `together` merged each get the entry of the vertex that stands for them.
        """
        merged_into = self.statement.merged_into
        return array if merged_into is None else array.take(merged_into, axis)

    def restated(self, q: int | None = None, slack: float | str | None = None) -> "Problem | None":
        """The user's problem with q colors, the first ones or some more, or with another slack.

        It is None if a rule needs a color that is left out, if weights lack one that is added, or
        if this problem has no statement.
        """
        return self.statement.restate(q, slack) if self.statement.restate else None

    def stated_as(self, statement: Statement) -> "Problem":
        """A copy that records the user's original statement of the problem."""
        problem = replace(self)
        object.__setattr__(problem, "statement", statement)
        return problem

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
        """The features that it has beyond the uniform law on proper colorings with equal lists."""
        present = {
            Feature.LISTS: self.has_lists,
            Feature.SOFT: self.has_soft_edges,
            Feature.WEIGHTS: self.has_weights,
            Feature.SUMS: self.has_sums,
            Feature.GAPS: self.has_gaps,
        }
        return frozenset(feature for feature, is_present in present.items() if is_present)

    @cached_property
    def interchangeable(self) -> bool:
        """Whether every renaming of the colors keeps the law."""
        signatures = self.sums.color_signatures
        if self.has_gaps or (signatures != signatures[:1]).any():
            return False
        return not self.has_lists and bool((self.log_weights == self.log_weights[:, :1]).all())

    @cached_property
    def color_classes(self) -> Array:
        """Number each color's class from 0: colors that no list, weight or rule tells apart.

        Permuting the colors within their classes keeps the law.
        """
        if self.has_gaps:
            return np.arange(self.q)
        classes = np.zeros(self.q, np.int64)
        if self.has_weights:
            classes = distinct_rows(self.log_weights.T)[1]
        if self.has_sums:
            classes = distinct_rows(np.column_stack([classes, self.sums.color_signatures]))[1]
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

    @cached_property
    def edge_gaps(self) -> Array:
        """For each of `graph.edges`, the least distance in the palette between its ends' colors."""
        if not self.has_gaps:
            return np.ones(self.graph.m, np.int64)
        return self.gaps[self.graph.tails < self.graph.indices]

    @property
    def clash_costs(self) -> Array:
        """beta · J for each entry of `graph.indices`: the log weight lost if that edge clashes.

        It is infinite where the edge is hard.
        """
        costs = self.couplings.copy() if self.couplings.size else np.ones(self.graph.indices.size)
        return np.multiply(costs, self.beta, out=costs, where=costs < math.inf)

    @property
    def hard(self) -> "Problem":
        """The problem without its soft edges and weights: uniform on the same valid colorings."""
        return self if self.is_uniform else self._hard

    @cached_property
    def _hard(self) -> "Problem":
        hard = self.with_slots(self.clash_costs == math.inf) if self.has_soft_edges else self
        hard = replace(hard, beta=math.inf, couplings=UNIT_COUPLINGS, log_weights=UNIT_WEIGHTS)
        return hard.stated_as(self.statement)

    @property
    def without_rules(self) -> "Problem":
        """The same problem with no sums, and with ordinary edges in place of those with gaps."""
        return self._without_rules if self.has_rules else self

    @cached_property
    def _without_rules(self) -> "Problem":
        return replace(self, sums=NO_SUMS, gaps=UNIT_GAPS)

    def with_sums(self, sums: Sums) -> "Problem":
        """A copy whose bounded sums are `sums`, less the scopes that no assignment can violate."""
        loose: Any = (sums.lows <= 0) & (sums.highs >= sums.scope_loads[:, None])
        return replace(self, sums=NO_SUMS if loose.all() else sums.selected(~loose.all(1)))

    def with_quotas(self, lows: Array, highs: Array, loads: Array = UNIT_LOADS) -> "Problem":
        """A copy in which the total load of color c must lie from `lows[c]` to `highs[c]`.

        `loads` has each vertex's load, or is empty if all are 1. Earlier quotas are replaced, and
        the other bounded sums are kept.
        """
        source = Source(QUOTAS, unit=1 if (loads != 1).any() else None)
        loads = loads if loads.size else np.ones(self.n, np.int64)
        others = self.sums.selected(np.arange(self.quotas is not None, len(self.sums)))
        return self.with_sums(Sums.joined([Sums.of_quotas(source, lows, highs, loads), others]))

    def with_gaps(self, gaps: Array) -> "Problem":
        """A copy in which the colors of each edge's ends lie at least `gaps` apart in the palette.

        `gaps` has a number ≥ 1 for each entry of `graph.indices`, equal for an edge's two
        directions.
        """
        return replace(self, gaps=gaps if (gaps != 1).any() else UNIT_GAPS)

    def with_slots(self, kept: Array) -> "Problem":
        """The problem with only the edges that `kept`, a mask over `graph.indices`, marks.

        It must mark both directions of an edge, or neither.
        """
        return self if kept.all() else self._with_edges_of(self.graph.with_slots(kept), kept)

    def _with_edges_of(self, graph: Graph, slots: Array) -> "Problem":
        """A copy on `graph`, whose edges take their couplings and gaps from the present edges.

        `slots` indexes or masks `self.graph.indices`, to pick one entry for each of
        `graph.indices`.
        """
        couplings = _unless_unit(self.couplings[slots]) if self.couplings.size else self.couplings
        moved = replace(self, graph=graph, couplings=couplings)
        return moved.with_gaps(self.gaps[slots]) if self.has_gaps else moved

    def at(self, beta: float) -> "Problem":
        """The same problem at another inverse temperature."""
        return replace(self, beta=beta)

    def with_couplings(self, couplings: Array) -> "Problem":
        """A copy with a coupling J ≥ 0 for each entry of `graph.indices`.

        An edge's two directions must agree. Edges with J = 0 are removed.
        """
        return replace(self, couplings=_unless_unit(couplings)).with_slots(couplings > 0)

    def with_log_weights(self, log_weights: Array) -> "Problem":
        """The same problem with other finite log weights: a row for each vertex, or one for all."""
        if not log_weights.any():
            return replace(self, log_weights=UNIT_WEIGHTS)
        rows = log_weights[:1] if (log_weights == log_weights[0]).all() else log_weights
        # Adding 0 makes a copy, and turns -0.0 into 0.0: color classes compare bytes.
        return replace(self, log_weights=np.add(rows, 0.0, order="C"))

    def with_lists(self, lists: Array | ShortLists) -> "Problem":
        """The same problem under other lists, given as bits or by their colors."""
        if isinstance(lists, ShortLists):
            binding: Any = (lists.sizes < self.q).any()
        else:
            binding = len(lists) and (lists != full_list(self.q)).any()
        return replace(self, stored_lists=lists if binding else EQUAL_LISTS)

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
        """Carry the model over to `graph`, whose vertex i stands for vertex `origins[i]` here.

        Each of its edges must stand for an edge here. The vertices of each bounded sum must all be
        there once, or else none of them, since the sum says nothing about a subset.
        """
        origins, moved = np.asarray(origins), replace(self, graph=graph)
        if self.couplings.size or self.has_gaps:
            slots = self.graph.slots(origins[graph.tails], origins[graph.indices])
            if slots.min(initial=0) < 0:
                raise ValueError("an edge stands for no edge of the problem")
            moved = self._with_edges_of(graph, slots)
        if self.has_lists:
            moved = moved.with_lists(self.lists[origins])
        if len(self.log_weights) > 1:
            moved = moved.with_log_weights(self.log_weights[origins])
        return moved.with_sums(self.sums.on(origins, self.n)) if self.has_sums else moved

    def restricted(self, vertices: Array) -> "Problem":
        """The problem on the subgraph induced by `vertices`, which are ascending positions."""
        return self if len(vertices) == self.n else self.on(self.graph.subgraph(vertices), vertices)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker needs neither the labels nor what planning has remembered.
        graph = Graph.from_rows(range(self.n), self.graph.indptr, self.graph.indices)
        bare = replace(self, graph=graph, palette=range(self.q))
        return Problem, tuple(getattr(bare, each.name) for each in fields(bare) if each.init)


def _unless_unit(couplings: Array) -> Array:
    return couplings if (couplings != 1).any() else UNIT_COUPLINGS


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Group the rows of a 2-D array that are equal byte for byte.

    Return the index of each group's first row, and the number of each row's group.
    """
    length = rows.shape[1] * rows.itemsize
    keys = np.ascontiguousarray(rows).view("u8" if length == 8 else f"V{length}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def fact(function: Callable[..., T]) -> Callable[..., T]:
    """A decorator that caches a function of a problem on that problem."""

    @wraps(function)
    def remembered(problem: Problem, *arguments: Hashable) -> T:
        question = (function, *arguments)
        if question not in problem.facts:
            problem.facts[question] = function(problem, *arguments)
        return problem.facts[question]

    return remembered
