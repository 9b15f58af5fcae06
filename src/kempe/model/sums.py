"""Bounded sums: the one form that quotas and the other rules take inside a problem.

A *scope* is a set of vertices, each with a whole positive load. It has a total for each color, the
load of its members of that color, and each total must lie between two bounds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kempe import text
from kempe.typing import Array

NO_POOLS = np.zeros((0, 0), np.int32)
QUOTAS = "quotas"
MAX_COLORS_WITH_SUMS = 2**20
# Sums of loads are then exact in float64 too.
MAX_TOTAL_LOAD = 2**52
_CELLS_AT_ONCE = 2**22


class Quotas(NamedTuple):
    """The bounds on each color's load among all vertices. `loads` is empty if all are 1."""

    lows: Array
    highs: Array
    loads: Array


def in_a_sentence(names: Sequence[str]) -> str:
    """The names with commas, and "and" before the last."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


@dataclass(frozen=True, eq=False)
class Source:
    """One of the user's rules, as it is named in messages about the bounded sums that it made.

    `name` is the rule in the user's words, and `subject` turns a scope's label into words for its
    vertices. `unit` converts the stored integer loads to the user's, by multiplication, and is None
    if the rule counts vertices. `widens` says whether `slack` applies.
    """

    name: str
    subject: Callable[[int], str] = "all vertices".format
    unit: float | None = None
    widens: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker needs none of the user's labels.
        return Source, (self.name, str, self.unit, self.widens)


@dataclass(frozen=True, eq=False)
class Sums:
    """Bounds on the total load that each of some sets of vertices, or scopes, gives each color.

    Scope s has the vertices `members[starts[s] : starts[s + 1]]`, ascending, with their `loads`.

    A member of color c adds its load to column c of its scope's totals, which must lie between
    `lows[s, c]` and `highs[s, c]`. If some scope pools colors, `columns[s, c]` is the column
    instead: a pool shares that of its first color. Otherwise `columns` has no rows.
    `sources[source_of[s]]` made scope s, and knows it as `labels[s]`.
    `members` is uint32, `columns` int32, and the other arrays int64.
    """

    starts: Array
    members: Array
    loads: Array
    lows: Array
    highs: Array
    columns: Array
    sources: tuple[Source, ...]
    source_of: Array
    labels: Array

    @classmethod
    def of(
        cls,
        source: Source,
        sizes: Array | Sequence[int],
        members: Array,
        bounds: tuple[Array, Array],
        loads: Array | None = None,
    ) -> "Sums":
        """Build the bounded sums of one rule, over scopes (sets of vertices) labeled from 0.

        Scope s has the next `sizes[s]` entries of `members` and of `loads`, which default to 1.
        `bounds` has the least and the most load of each color, as two (scopes, q) arrays.
        """
        count = len(sizes)
        return cls(
            np.append(0, np.cumsum(sizes, dtype=np.int64)),
            np.ascontiguousarray(members, np.uint32),
            np.ones(len(members), np.int64) if loads is None else loads.astype(np.int64),
            np.array(bounds[0], np.int64, order="C"),
            np.array(bounds[1], np.int64, order="C"),
            NO_POOLS,
            (source,),
            np.zeros(count, np.int64),
            np.arange(count),
        )

    @classmethod
    def of_quotas(cls, source: Source, lows: Array, highs: Array, loads: Array) -> "Sums":
        """Build the one bounded sum that keeps color c's load from `lows[c]` to `highs[c]`.

        `loads` has a load for every vertex. Vertices of load 0 are left out of the scope.
        """
        members = np.flatnonzero(loads)
        return cls.of(source, [members.size], members, (lows[None], highs[None]), loads[members])

    @classmethod
    def joined(cls, parts: Sequence["Sums"]) -> "Sums":
        """Concatenate several `Sums` into one that has all their scopes, in order."""
        parts = [part for part in parts if len(part)]
        if len(parts) < 2:
            return parts[0] if parts else NO_SUMS

        def whole(name: str) -> Array:
            return np.concatenate([getattr(part, name) for part in parts])

        firsts = np.cumsum([0, *(len(part.sources) for part in parts)])
        return cls(
            np.append(0, np.cumsum(whole("sizes"))),
            whole("members"),
            whole("loads"),
            whole("lows"),
            whole("highs"),
            whole("column_table") if any(part.columns.size for part in parts) else NO_POOLS,
            tuple(source for part in parts for source in part.sources),
            whole("source_of") + firsts[:-1].repeat([len(part) for part in parts]),
            whole("labels"),
        )

    def __len__(self) -> int:
        return len(self.lows)

    @cached_property
    def sizes(self) -> Array:
        """The number of members of each scope."""
        return np.diff(self.starts)

    @cached_property
    def scope_of(self) -> Array:
        """For each entry of `members`, the number of the scope (set of vertices) that holds it."""
        return np.arange(len(self)).repeat(self.sizes)

    @cached_property
    def scope_loads(self) -> Array:
        """The load of all the members of each scope, which its totals add up to."""
        return np.bincount(self.scope_of, self.loads, len(self)).astype(np.int64)

    @cached_property
    def has_loads(self) -> bool:
        """Whether some member's load is not 1."""
        return bool((self.loads != 1).any())

    @property
    def column_table(self) -> Array:
        """A (scopes, q) array of the total that each color counts toward in each scope.

        It is `columns` if some scope pools colors into one total, and otherwise each row is 0 to q
        − 1.
        """
        if self.columns.size:
            return self.columns
        return np.broadcast_to(np.arange(self.lows.shape[1], dtype=np.int32), self.lows.shape)

    @property
    def key(self) -> bytes:
        """Bytes for use as a cache key: equal if the scopes, loads, bounds and pools are equal."""
        arrays = self.starts, self.members, self.loads, self.lows, self.highs, self.columns
        return np.array([a.size for a in arrays]).tobytes() + b"".join(a.tobytes() for a in arrays)

    @property
    def color_signatures(self) -> Array:
        """An array whose row c has color c's bounds, and its pool if any, in every scope.

        Exchanging two colors with equal rows keeps every bounded sum.
        """
        if not self.columns.size:
            return np.vstack([self.lows, self.highs]).T
        lows, highs = (np.take_along_axis(b, self.columns, 1) for b in (self.lows, self.highs))
        scopes, pooled = np.arange(len(self))[:, None], np.zeros(self.lows.shape, bool)
        moved = self.columns != np.arange(self.lows.shape[1])
        pooled[np.nonzero(moved)[0], self.columns[moved]] = True
        return np.vstack([lows, highs, np.where(pooled[scopes, self.columns], self.columns, -1)]).T

    def totals(self, rows: Array) -> Array:
        """Sum the loads by color within each scope (set of vertices), for each coloring in `rows`.

        The result has shape (colorings, scopes, q). Pooled colors add up in their first color's
        column.
        """
        shape, colors = (len(rows), *self.lows.shape), rows.take(self.members, axis=1)
        columns = self.columns[self.scope_of, colors] if self.columns.size else colors
        cells = columns + shape[2] * self.scope_of + self.lows.size * np.arange(len(rows))[:, None]
        loads = np.tile(self.loads, len(rows)) if self.has_loads else None
        totals = np.bincount(cells.ravel(), loads, len(rows) * self.lows.size)
        return totals.astype(np.int64, copy=False).reshape(shape)

    def broken(self, rows: Array) -> Array:
        """Whether each total load is out of bounds, as booleans of shape (colorings, scopes, q)."""
        totals = self.totals(rows)
        return (totals < self.lows) | (totals > self.highs)

    def met(self, rows: Array) -> Array:
        """For each coloring, whether it keeps every bound."""
        step = max(_CELLS_AT_ONCE // (1 + self.members.size + self.lows.size), 1)
        met = np.ones(len(rows), bool)
        for start in range(0, len(rows), step):
            met[start : start + step] = ~self.broken(rows[start : start + step]).any(axis=(1, 2))
        return met

    def selected(self, scopes: Array) -> "Sums":
        """Only some of the scopes, given as a mask or as ascending positions."""
        kept = np.zeros(len(self), bool)
        kept[scopes] = True
        if kept.all():
            return self
        inside, columns = kept[self.scope_of], self.columns[kept[: len(self.columns)]]
        return Sums(
            np.append(0, np.cumsum(self.sizes[kept])),
            self.members[inside],
            self.loads[inside],
            self.lows[kept],
            self.highs[kept],
            columns if (columns != np.arange(columns.shape[1])).any() else NO_POOLS,
            self.sources,
            self.source_of[kept],
            self.labels[kept],
        )

    def renumbered(self, positions: Array) -> "Sums":
        """The sums once each vertex v is `positions[v]`. Members that coincide add their loads."""
        if not len(self):
            return self
        width = int(positions.max(initial=0)) + 1
        codes = self.scope_of * width + positions[self.members]
        codes, which = np.unique(codes, return_inverse=True)
        return replace(
            self,
            starts=np.searchsorted(codes, width * np.arange(len(self) + 1)),
            members=(codes % width).astype(np.uint32),
            loads=np.bincount(which, self.loads, codes.size).astype(np.int64),
        )

    def on(self, origins: Array, n: int) -> "Sums":
        """The sums of a subproblem whose vertex i is vertex `origins[i]` of the n here.

        Scopes with no vertex in it are dropped. Any other scope must have each of its vertices in
        `origins` exactly once, or ValueError is raised.
        """
        positions = np.full(n, -1)
        positions[origins] = np.arange(len(origins))
        copies = np.bincount(origins, minlength=n)[self.members]
        whole = np.bincount(self.scope_of, copies == 1, len(self)) == self.sizes
        touched = np.bincount(self.scope_of, copies, len(self)) > 0
        if (touched & ~whole).any():
            raise ValueError("a rule holds for all its vertices together: use `without_rules`")
        return self.selected(whole).renumbered(positions)

    def by_vertex(self, n: int) -> tuple[Array, Array, Array]:
        """Index the sums by vertex, as CSR arrays `(starts, scopes, loads)`.

        Vertex v is in `scopes[starts[v] : starts[v + 1]]`, with the same slice of `loads`.
        """
        order = np.argsort(self.members, kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(self.members, minlength=n)))
        return starts, self.scope_of[order].astype(np.uint32), self.loads[order]

    def source(self, scope: int) -> Source:
        """The user's rule that gave rise to the bounded sum number `scope`."""
        return self.sources[int(self.source_of[scope])]

    def rule_names(self, scopes: Array | slice = slice(None)) -> str:
        """The rules that made these scopes, such as "quotas and balance on 'sex'"."""
        return in_a_sentence([self.sources[i].name for i in np.unique(self.source_of[scopes])])

    def scope_name(self, scope: int) -> str:
        """A scope's vertices in words, such as "the vertices with sex 'F'"."""
        return self.source(scope).subject(int(self.labels[scope]))

    def number(self, scope: int, load: int) -> str:
        """Format an integer `load` of the bounded sum `scope` as a number in the user's unit."""
        unit = self.source(scope).unit
        return f"{int(load):,}" if unit in (None, 1) else f"{load * (unit or 1):,.12g}"

    def amount(self, scope: int, load: int) -> str:
        """A load of this scope in words: "3 vertices", or "a load of 2.5"."""
        if self.source(scope).unit is None:
            return text.vertices(int(load))
        return f"a load of {self.number(scope, load)}"

    def bounds_in_words(self, scope: int, column: int) -> str:
        """What a total must be: "exactly 2", "2 to 6", "at least 2" or "at most 6"."""
        low, high = self.lows[scope, column], self.highs[scope, column]
        least, most = self.number(scope, low), self.number(scope, high)
        if least == most:
            return f"exactly {least}"
        if high >= self.scope_loads[scope]:
            return f"at least {least}"
        return f"{least} to {most}" if low else f"at most {most}"


NO_SUMS = Sums.of(Source(""), [], np.zeros(0), (np.zeros((0, 0)), np.zeros((0, 0))))
