"""The marginal law of a uniform coloring on some vertices of a small graph, and its pinnings.

A pinning fixes the colors of some of those vertices, and conditions the law on them.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.model.problem import Problem
from kempe.theory.inputs import check_size, vertex_positions
from kempe.theory.states import StateSpace, enumerate_states
from kempe.typing import Array

MAX_STATES = 200_000
MAX_CELLS = 30_000_000
MAX_PINNINGS = 20_000
MAX_PINNED_CELLS = 10**9

# Colors by column of `MarginalLaw.array`.
Pinning = Mapping[int, int]


@dataclass(frozen=True, eq=False)
class MarginalLaw:
    """The marginal law of a uniform coloring on the vertices at the positions `vertices`.

    State i of `support` has the chance `weights[i]`. It is row i of `array`, whose column j holds
    the color of `vertices[j]`.
    """

    problem: Problem
    vertices: Array
    support: StateSpace
    weights: Array

    @property
    def array(self) -> Array:
        return self.support.array

    @cached_property
    def indicators(self) -> Array:
        """Booleans whose entry [i, j, c] says whether state i gives `vertices[j]` the color c."""
        check_size("for colorings × vertices × colors", self.array.size * self.problem.q, MAX_CELLS)
        return self.array[:, :, None] == np.arange(self.problem.q)

    def marginals(self, rows: Array) -> Array:
        """The (vertices, q) chances of each color, given that the state's number is in `rows`."""
        weights, indicators = self.weights[rows], self.indicators[rows]
        flat = weights @ indicators.reshape(len(rows), -1) / weights.sum()
        return flat.reshape(indicators.shape[1:])

    def labeled(self, pinning: Pinning) -> dict[Hashable, Hashable]:
        """Turn `{index in vertices: color position}` into the user's `{vertex: color}`."""
        return {self.support.nodes[v]: self.problem.palette[c] for v, c in pinning.items()}

    @cached_property
    def _kinds(self) -> list[int]:
        return self.problem.color_classes.tolist()

    def unlike_colors(self, column: int, rows: Array, used: Iterable[int]) -> Iterator[int]:
        """Yield the colors of `vertices[column]` in the states `rows`, skipping symmetric ones.

        Of the colors that no list tells apart only the first is yielded, except that those in
        `used` always are.
        """
        used, kinds = set(used), set()
        for color in np.flatnonzero(np.bincount(self.array[rows, column])).tolist():
            if color in used:
                yield color
            elif self._kinds[color] not in kinds:
                kinds.add(self._kinds[color])
                yield color

    def pinnings(self, every: bool = True) -> list[tuple[Pinning, Array]]:
        """List the ways to fix some vertices' colors, each with the states that agree with it.

        A pinning is `{index in vertices: color}`. Those that only rename colors, or fix a color
        that is forced already, are skipped. If `every` is false, the empty pinning is the only one.
        """
        found: list[tuple[Pinning, Array]] = [({}, np.arange(len(self.array), dtype=np.int32))]
        width = self.indicators[0].size
        cells = len(self.array) * width
        for column in range(self.vertices.size if every else 0):
            for pinning, rows in found[:]:
                colors = self.array[rows, column]
                if (colors == colors[0]).all():
                    continue
                for color in self.unlike_colors(column, rows, pinning.values()):
                    found.append(({**pinning, column: color}, rows[colors == color]))
                    cells += found[-1][1].size * width
                check_size("pinnings", len(found), MAX_PINNINGS)
                check_size("steps to try every pinning", cells, MAX_PINNED_CELLS)
        return found


def law_of(problem: Problem, vertices: Iterable[Any] | None = None) -> MarginalLaw:
    """Enumerate a problem's colorings, and return their uniform law's marginal on `vertices`.

    These are the user's labels, and None means all vertices.
    """
    if vertices is None:
        positions = np.arange(problem.n)
    else:
        positions = np.unique(vertex_positions(problem.graph, vertices, "vertices"))
    return projected(enumerate_states(problem, MAX_STATES), positions)


def projected(space: StateSpace, positions: Array) -> MarginalLaw:
    """The marginal of the uniform law on `space` at the vertices with ascending `positions`."""
    if positions.size == 0:
        raise InputError("this needs at least one vertex")
    _, first, counts = np.unique(space.groups(positions), return_index=True, return_counts=True)
    rows = np.ascontiguousarray(space.array[first][:, positions])
    support = StateSpace(space.problem.restricted(positions), rows)
    return MarginalLaw(space.problem, positions, support, counts / len(space))
