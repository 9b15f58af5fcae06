"""A coloring problem: a graph, a palette and the colors that each vertex may take."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from functools import cached_property, partial, wraps
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np

from kempe.arguments import suggestion, whole_number
from kempe.errors import InputError
from kempe.kernels.jit import Array
from kempe.model.graph import Graph

Colors = int | Iterable[Hashable]
Lists = Mapping[Any, Iterable[Any]] | None
Fixed = Mapping[Any, Any] | None
T = TypeVar("T")

MAX_COLORS = 2**32 - 1
MAX_LIST_BITS = 2**33
EQUAL_LISTS = np.zeros((0, 1), np.uint64)
_BITS_AT_ONCE = 2**24


class Feature(StrEnum):
    """A part of the model. A method or reduction never sees one that it does not declare."""

    LISTS = "lists"


@dataclass(frozen=True, eq=False)
class Problem:
    """A graph, a palette and the model's features.

    `lists[v]` has a bit for each allowed color, 64 a word; it has no rows if all are allowed.
    """

    graph: Graph
    palette: Sequence[Hashable]
    lists: Array = field(default_factory=lambda: EQUAL_LISTS)
    facts: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def n(self) -> int:
        return self.graph.n

    @property
    def q(self) -> int:
        return len(self.palette)

    @property
    def has_lists(self) -> bool:
        return len(self.lists) > 0

    @property
    def features(self) -> frozenset[Feature]:
        """What it has beyond the uniform law on proper colorings with equal lists."""
        return frozenset([Feature.LISTS] * self.has_lists)

    @property
    def interchangeable(self) -> bool:
        """Whether every renaming of the colors keeps the law."""
        return not self.has_lists

    @cached_property
    def color_classes(self) -> Array:
        """Each color's class, from 0. A renaming within the classes keeps the law."""
        classes = np.zeros(self.q, np.int64)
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
        return np.bitwise_count(self.lists).sum(axis=1, dtype=np.int64)

    def allowed(self, vertices: Array | slice = slice(None)) -> Array:
        """The lists of `vertices`, as a row of q booleans each."""
        if not self.has_lists:
            return np.ones((self.list_sizes[vertices].size, self.q), bool)
        bytes_ = self.lists[vertices].view(np.uint8)
        return np.unpackbits(bytes_, axis=1, count=self.q, bitorder="little").view(bool)

    def with_lists(self, lists: Array) -> "Problem":
        """The same problem under other lists, given as bits."""
        return replace(self, lists=_unless_full(lists, self.q))

    def pinned(self, vertices: Array, colors: Array) -> "Problem":
        """The problem in which each of `vertices`, all distinct, may have only its one color."""
        lists = self.lists.copy() if self.has_lists else np.tile(full_list(self.q), (self.n, 1))
        colors = np.asarray(colors, np.uint64)
        kept = lists[vertices, colors // 64] & (np.uint64(1) << colors % 64)
        lists[vertices] = 0
        lists[vertices, colors // 64] = kept
        return self.with_lists(lists)

    def on(self, graph: Graph, origins: Array) -> "Problem":
        """The model on another graph, whose vertex i stands for vertex `origins[i]` of this one.

        Each of its edges must stand for an edge here.
        """
        lists = self.lists[origins] if self.has_lists else self.lists
        return replace(self, graph=graph, lists=_unless_full(lists, self.q))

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


def full_list(q: int) -> Array:
    """The bits of the list that has all q colors."""
    words = np.full(max(1, -(-q // 64)), 2**64 - 1, np.uint64)
    words[-1] = (1 << (q - 64 * (words.size - 1))) - 1
    return words


def make_problem(
    graph: Graph, colors: Colors, lists: Lists = None, fixed: Fixed = None, forbidden: Lists = None
) -> Problem:
    """Validate the user's colors and the keywords of `Model`. All that apply to a vertex hold."""
    problem = Problem(graph, make_palette(colors))
    for name, given in (("lists", lists), ("fixed", fixed), ("forbidden", forbidden)):
        if given is not None and not hasattr(given, "items"):
            raise InputError(f"{name} must be a mapping from vertices, not {type(given).__name__}")
    constraints: list[tuple[str, Mapping[Any, Any], Sequence[Hashable]]] = [
        ("lists", {} if lists is None else dict(lists.items()), problem.palette),
        ("fixed", {} if fixed is None else {v: (c,) for v, c in fixed.items()}, problem.palette),
        ("forbidden", {} if forbidden is None else dict(forbidden.items()), problem.palette),
    ]
    if graph.lists:
        needed = 1 + max(chain.from_iterable(graph.lists.values()), default=-1)
        if needed > problem.q:
            raise InputError(f"the graph's own lists use {needed} colors, but q is {problem.q}")
        constraints.append(("the graph's own lists", graph.lists, range(problem.q)))
    if not any(given for _, given, _ in constraints):
        return problem
    if graph.n * problem.q > MAX_LIST_BITS:
        raise InputError(
            f"with lists or fixed vertices, vertices × colors must be at most {MAX_LIST_BITS:,}, "
            f"not {graph.n * problem.q:,}"
        )
    bits = np.tile(full_list(problem.q), (graph.n, 1))
    for name, given, palette in constraints:
        if given:
            vertices = positions_of(list(given), graph.nodes, f"{name}: no vertex")
            named = _list_bits(name, given, palette, bits.shape[1])
            bits[vertices] &= ~named if name == "forbidden" else named
    return problem.with_lists(bits)


def make_palette(colors: Colors) -> Sequence[Hashable]:
    """The colors' names: `range(q)` for a number."""
    if isinstance(colors, str | bytes) or not isinstance(colors, Iterable):
        return range(whole_number("the number of colors", colors, 0, MAX_COLORS))
    if isinstance(colors, range):
        whole_number("the number of colors", len(colors), 0, MAX_COLORS)
        return colors
    if isinstance(colors, Set):
        # A set's order varies with PYTHONHASHSEED.
        colors = sorted(colors, key=lambda color: (type(color).__name__, repr(color)))
    names = tuple(colors.tolist() if isinstance(colors, np.ndarray) else colors)
    seen = set()
    for name in names:
        if not isinstance(name, Hashable):
            raise InputError(f"color {name!r} cannot be a name: it is not hashable")
        if name in seen:
            raise InputError(f"color {name!r} is named twice")
        seen.add(name)
    return names


def positions_of(names: Sequence[Any], known: Sequence[Hashable], complaint: str) -> Array:
    """Each name's position in `known`, or an InputError that starts with `complaint`."""
    if isinstance(known, range) and known.step == 1:
        with suppress(TypeError, OverflowError):
            places = np.asarray(array("q", names)) - known.start
            if ((places >= 0) & (places < len(known))).all():
                return places
    lookup: Callable[[Any], int]
    if isinstance(known, range) and len(known) > 4 * len(names):
        lookup = partial(_position_in_range, known)
    else:
        lookup = dict(zip(known, count(), strict=False)).__getitem__
    remaining = iter(names)
    try:
        return np.fromiter(map(lookup, remaining), np.int64, len(names))
    except (KeyError, TypeError, ValueError, OverflowError):
        unknown = names[len(names) - 1 - sum(1 for _ in remaining)]
    raise InputError(f"{complaint} is named {unknown!r}{suggestion(unknown, known)}")


def _position_in_range(known: range, name: Any) -> int:
    # `range.index` searches one by one for anything but an int.
    if int(name) != name:
        raise ValueError(name)
    return known.index(int(name))


def _list_bits(
    name: str, given: Mapping[Any, Any], palette: Sequence[Hashable], words: int
) -> Array:
    named: list[Any] = []
    ends = []
    for vertex, colors in given.items():
        if type(colors) is not list:
            if isinstance(colors, str) or not isinstance(colors, Iterable):
                raise InputError(
                    f"{name}: vertex {vertex!r} needs a list of colors, not {colors!r}"
                )
            colors = colors.tolist() if isinstance(colors, np.ndarray) else colors
        named.extend(colors)
        ends.append(len(named))
    places = positions_of(named, palette, f"{name}: no color")
    rows = np.repeat(np.arange(0, len(given) * words, words), np.diff(ends, prepend=0))
    bits = np.zeros(len(given) * words, np.uint64)
    np.bitwise_or.at(bits, rows + (places >> 6), np.uint64(1) << (places & 63).view(np.uint64))
    return bits.reshape(-1, words)
