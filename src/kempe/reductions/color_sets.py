"""A dynamic program that gives disjoint sets of colors to adjacent modules of a graph.

A *module* is a set of vertices that all have the same neighbors outside it. Modules take their sets
in turn, and those yet to do so are *waiting*. A state says, for each color, which waiting modules
it is barred from. A *class* is a set of interchangeable colors. Colors come sorted by class, and
then by those bars, so states that differ only by a renaming within classes are one. A set's *kind*
is how many colors it has of each class.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kempe.errors import NoColoringError
from kempe.model.graph import Graph
from kempe.model.problem import distinct_rows
from kempe.runtime import costs
from kempe.typing import Array

# The ways to choose a set, times the number of colors, must fit in an int64.
MAX_COLORS = 56
# A color's word in a state has a bit for each waiting module, and above those its class.
_SLOTS = 58
_BARS = np.uint64(2**_SLOTS - 1)
_MOST_CELLS = 2**23
TOO_FEW_COLORS = (
    "no coloring exists: groups of vertices that are all joined to one another need different "
    "colors, and there are too few to share out"
)


class Kinds:
    """A numbering of color sets by how many colors they have of each interchangeable class.

    Those numbers, read as the digits of one mixed-radix integer, are a set's *kind*. The colors are
    sorted by class, and `class_sizes` has the number in each.
    """

    def __init__(self, class_sizes: Sequence[int]) -> None:
        self.shape = tuple(size + 1 for size in class_sizes)
        self.count = math.prod(self.shape)
        self.classes = np.repeat(np.arange(len(class_sizes)), class_sizes)
        self.first_state = self.classes.astype(np.uint64)[None] << np.uint64(_SLOTS)

    @cached_property
    def examples(self) -> Array:
        """One color set for each kind, as a boolean array of shape (kinds, q).

        A kind says how many colors to take from each class, and the example takes the first ones.
        """
        ranks = np.arange(self.classes.size) - np.searchsorted(self.classes, self.classes)
        return ranks < np.indices(self.shape).reshape(-1, self.count).T[:, self.classes]

    def of(self, sets: Array) -> Array:
        """Encode how many colors of each class a set has as one integer, the set's kind.

        `sets` is a boolean array with a row for each set and a column for each color.
        """
        return sets @ (self.count // np.cumprod(self.shape))[self.classes]

    def onto(self, inside: Array, transposed: bool = False) -> Array:
        """Count the colorings that use every color of a set, by inclusion–exclusion.

        `inside` counts those that use no color outside the set. It and the result have an entry for
        each kind of set. With `transposed`, apply the transpose of this linear map instead.
        """
        table = inside.reshape(self.shape)
        for size in self.shape:
            signed = [[(-1) ** (s + t) * math.comb(s, t) for s in range(size)] for t in range(size)]
            matrix = np.array(signed, object)
            # This moves the first axis to the end, so all come back to their places.
            table = np.tensordot(table, matrix.T if transposed else matrix, (0, 0))
        return table.ravel()


class Transitions(NamedTuple):
    """The ways in which one module of a modular decomposition can take its set of colors.

    Each *move* leads from one of `states` states, which record the colors barred to later modules,
    to a state of the next layer. The arrays have an entry for each move, sorted by `sources`.
    """

    module: int
    # The module's own bit, and those of its waiting neighbors. Without such neighbors its one
    # move offers it every free color, and it need not use them all.
    own: np.uint64
    barred: np.uint64
    states: int
    sources: Array
    targets: Array
    # A row of q booleans for each move, the kind of that set, and how many sets it stands for.
    sets: Array
    kinds: Array
    ways: Array


def next_states(states: Array, sets: Array, own: np.uint64, barred: np.uint64) -> Array:
    """Update `states` after one module takes the colors in `sets`. The result is not sorted.

    Both arrays have a column for each color, and a state's entry has a bit for each module barred
    from that color. The module's bit `own` is cleared, and its neighbors' bits `barred` are set for
    the colors that it took.
    """
    return states & ~own | barred * sets


def make_layers(
    quotient: Graph, sizes: Sequence[int], kinds: Kinds, limit: float
) -> list[Transitions]:
    """List, one module after another, every way to take colors that no earlier neighbor took.

    `quotient` has a vertex for each module of a modular decomposition, and `sizes` their numbers of
    vertices. Return an empty list if the states are too many or too wide, or would take more than
    `limit` estimated nanoseconds. Raises NoColoringError if the colors run out.
    """
    layers: list[Transitions] = []
    states, q = kinds.first_state, kinds.classes.size
    limit -= costs.COLOR_SETS_COLOR * q * quotient.n
    for module, own, barred in _module_order(quotient, sizes):
        # A layer that is too dear to repeat for a quarter of the rest ends the search early.
        cells = min(
            limit / costs.COLOR_SETS_CELL / max((quotient.n - len(layers)) / 4, 1), _MOST_CELLS
        )
        if (own | barred) >> _SLOTS or states.size > cells:
            return []
        free = states & np.uint64(own) == 0
        if not barred:
            sources, sets, ways = np.arange(len(states)), free, np.ones(len(states), np.int64)
        elif moves := _subsets(states, free, sizes[module], cells / q):
            sources, sets, ways = moves
        else:
            return []
        limit -= costs.COLOR_SETS_CELL * sets.size
        bits = np.uint64(own), np.uint64(barred)
        after = next_states(states[sources], sets, *bits)
        alive = sets.any(axis=1) & (np.bitwise_and.reduce(after, axis=1) & _BARS == 0)
        if not alive.any():
            raise NoColoringError(TOO_FEW_COLORS)
        after, sets = np.sort(after[alive], axis=1), sets[alive]
        firsts, targets = distinct_rows(after)
        moves = sources[alive], targets, sets, kinds.of(sets), ways[alive]
        layers.append(Transitions(module, *bits, len(states), *moves))
        states = after[firsts]
    return layers


def _module_order(quotient: Graph, sizes: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Order the vertices of `quotient` greedily, so that few unvisited ones touch visited ones.

    Each such vertex holds one bit, which is reused once it is visited. Yield the vertex, its bit,
    and the mask of its unvisited neighbors' bits. `sizes` breaks ties for a component's first.
    """
    around = [set(quotient.neighbors(module).tolist()) for module in range(quotient.n)]
    bits: dict[int, int] = {}
    done: set[int] = set()
    for start in sorted(range(quotient.n), key=lambda module: (len(around[module]), sizes[module])):
        if start not in done:
            bits[start] = 1
        while bits:
            module = min(bits, key=lambda m: (len(around[m] - bits.keys()), len(around[m]), m))
            for other in sorted(around[module]):
                around[other].remove(module)
                taken = sum(bits.values())
                bits.setdefault(other, ~taken & (taken + 1))
            done.add(module)
            yield module, bits.pop(module), sum(bits[other] for other in around[module])


def _subsets(states: Array, free: Array, size: int, most: float) -> tuple[Array, ...] | None:
    """List, for each row of `states`, the sets of at most `size` colors that are marked `free`.

    Colors with equal entries in a row are interchangeable, so only sets that take the first of them
    are listed. Return three arrays: each set's row of `states`, the set as q booleans, and how many
    sets it stands for. Return None if there are more than `most` sets.
    """
    q = states.shape[1]
    # How many colors from each place on are equal to the one there.
    run = np.ones(states.shape, np.int64)
    for place in reversed(range(q - 1)):
        run[:, place] += run[:, place + 1] * (states[:, place] == states[:, place + 1])
    sources, ways = np.arange(len(states)), np.ones(len(states), np.int64)
    # `streak` counts the colors taken in this run of equal ones, or is -1 after one is left out.
    masks, streak = np.zeros((2, len(states)), np.int64)
    for place in range(q):
        takers = free[sources, place] & (streak >= 0) & (np.bitwise_count(masks) < size)
        if sources.size + takers.sum() > most:
            return None
        more = ways[takers] * run[sources[takers], place] // (streak[takers] + 1)
        streak = np.concatenate([np.full(sources.size, -1), streak[takers] + 1])
        masks = np.concatenate([masks, masks[takers] | 1 << place])
        sources, ways = np.concatenate([sources, sources[takers]]), np.concatenate([ways, more])
        streak[run[sources, place] == 1] = 0
    order = np.argsort(sources, kind="stable")
    return sources[order], masks[order, None] >> np.arange(q) & 1 == 1, ways[order]


def completions(layers: Sequence[Transitions], weights: Sequence[Array]) -> Iterator[Array]:
    """Yield, from the last layer back, the number of ways to color the modules that remain.

    Each array has a Python integer for each state, and the first is [1], for no module left.
    `weights[i][kind]` is the number of colorings of layer i's module for one color set of that
    kind.
    """
    yield (later := np.ones(1, object))
    for layer, weight in zip(layers[::-1], weights[::-1], strict=True):
        terms = layer.ways * weight[layer.kinds] * later[layer.targets]
        yield (later := sums_by(layer.sources, terms, layer.states))


def sums_by(places: Array, terms: Array, size: int) -> Array:
    """Add each of `terms` at its index in `places`, into an array of `size` Python integers."""
    sums = np.zeros(size, object)
    np.add.at(sums, places, terms)
    return sums


def logarithms(numbers: Array) -> Array:
    """The logarithms of whole numbers of any size, and minus infinity where not positive."""
    return np.array([math.log(x) if x > 0 else -math.inf for x in numbers.tolist()])
