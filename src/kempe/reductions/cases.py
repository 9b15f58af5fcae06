"""Cutset conditioning: fix a few vertices in every way, and weigh each case by its count.

The graph is cut into *pieces*, which form a tree. A piece's *border* is its vertices that are
fixed, and its *joint* is the one of them that it shares with its parent. A case is a coloring of
the border. Counts pass up the tree by the sum-product algorithm, and samples are drawn from the top
down. Hubs and cliques make a single piece, and cut vertices make several.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kempe.errors import NoColoringError
from kempe.kernels.rng import subkey
from kempe.methods.base import FunctionSampler, Sampler
from kempe.methods.categorical import Categoricals
from kempe.methods.patterns import Patterns
from kempe.model.problem import Problem
from kempe.model.renaming import averaged_within, renamed_within
from kempe.model.results import Count
from kempe.reductions.base import Split, weakest
from kempe.reductions.parts import part_work
from kempe.runtime import Runtime
from kempe.structure.cut_vertices import NO_JOINT
from kempe.typing import Array


class Piece(NamedTuple):
    """A subgraph, with a *case* for each coloring of its fixed vertices.

    `joint` is the vertex that it shares with its parent piece, or NO_JOINT at a root. The arrays
    other than `vertices` have an entry for each case, sorted by the joint's color.
    """

    vertices: Array
    joint: int
    # The joint's color in each case, or 0 if there is no joint.
    given: Array
    # The same for the other vertices of the border, from which other pieces may hang.
    colors: dict[int, Array]
    # Each case's part, and the renaming that turns that part's colorings into its own.
    parts: Array
    renamings: Array


class Cases(Split):
    """A split that sums over the colorings of a few fixed vertices in a tree of subgraphs.

    `pieces` are the subgraphs, parents first, and `parts` the problems that fixing those vertices
    leaves. `what` names the fixed vertices in messages, as in "3 hubs".
    """

    weighs = True
    require = "exact"

    def __init__(
        self, problem: Problem, pieces: Sequence[Piece], parts: Sequence[Problem], what: str
    ) -> None:
        super().__init__(problem)
        self.pieces, self.parts, self.classes = pieces, parts, problem.color_classes
        # How many renamings of its border each part stands for.
        self.ways = [1] * len(parts)
        cases = f"{len(parts):,} cases" if len(parts) != 1 else "one case"
        self.summary = f"fix the colors of {what}, in {cases} up to renaming"
        self.remark = f"{what} fixed, in {cases} up to renaming"
        self.disproof = f"no coloring exists: no choice of colors for {what} extends to the rest"
        self.row_work = 10.0 * problem.n + 40.0 * problem.q + 200.0 * len(pieces)

    def _upward(
        self, values: Array, times: np.ufunc, plus: np.ufunc
    ) -> tuple[Array, list[tuple[Array, Array]]]:
        """Run the sum-product algorithm from the leaves up, given each part's count in `values`.

        Return Z and, for each piece, two arrays: the count of its subtree in each case, and the
        sums of those by the color of the vertex shared with its parent. Counts are integers or
        logarithms, and `times` and `plus` are the operations to match.
        """
        ones, steps = np.full(self.q, times.identity, values.dtype), []
        below: dict[int, Array] = defaultdict(ones.copy)
        for piece in reversed(self.pieces):
            terms, sums = values[piece.parts], np.full(self.q, plus.identity, values.dtype)
            for vertex, colors in piece.colors.items():
                terms = times(terms, below[vertex][colors])
            plus.at(sums, piece.given, terms)
            below[piece.joint] = times(below[piece.joint], sums)
            steps.append((terms, sums))
        return below[NO_JOINT][0], steps[::-1]

    def _upward_logs(self, logs: Sequence[float]) -> tuple[Array, list[tuple[Array, Array]]]:
        weighted = np.add([*map(math.log, self.ways)], logs)
        return self._upward(weighted, np.add, np.logaddexp)

    def _chances(self, counts: Sequence[Count]) -> list[Array]:
        """For each piece, the probability of each coloring of its fixed vertices, in an array.

        It is conditional on the color of the vertex shared with the parent piece. `counts` has the
        parts' counts; if it is empty, they are taken as equal. Raises NoColoringError if Z is 0.
        """
        log, steps = self._upward_logs([count.log for count in counts] or [0.0] * len(self.ways))
        if log == -math.inf:
            raise NoColoringError(self.disproof)
        return [
            np.exp(terms - np.nan_to_num(sums, neginf=0.0)[piece.given])
            for piece, (terms, sums) in zip(self.pieces, steps, strict=True)
        ]

    def _value(self, counts: Sequence[Count]) -> int:
        values = [ways * int(count) for ways, count in zip(self.ways, counts, strict=True)]
        return int(self._upward(np.array(values, object), np.multiply, np.add)[0])

    def count(self, counts: Sequence[Count]) -> Count:
        # Adding the intervals' ends is safe, since independent errors would partly cancel.
        columns = np.reshape([(count.log, *count.interval) for count in counts], (-1, 3)).T
        log, low, high = (float(self._upward_logs(logs)[0]) for logs in columns)
        if log == -math.inf:
            return Count.zero("", self.disproof)
        guarantee = weakest([count.guarantee for count in counts if count], self.remark)
        value = partial(self._value, counts) if all(count.exact for count in counts) else None
        return Count(log, (low, high), guarantee, "", value)

    def weighing_error(self, counts: Sequence[Count]) -> float:
        # Errors h in the logarithms move chances p by about the sum of p(1 - p)h. The exponential
        # allows for a rare case whose count is too low while the others' are too high.
        if all(count.exact for count in counts):
            return 0.0
        (chances,), error = self._chances(counts), 0.0
        for chance, count in zip(chances.tolist(), counts, strict=True):
            if count:
                half = max(count.interval[1] - count.log, count.log - count.interval[0])
                error += chance * (1 - chance) * math.expm1(2 * half) / 2
        return error

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        tables = [
            Categoricals(np.searchsorted(piece.given, np.arange(self.q + 1)), chances)
            for piece, chances in zip(self.pieces, self._chances(counts), strict=True)
        ]
        guarantees = [each.guarantee for each in samplers if each]
        worst = weakest([*guarantees, *(each.guarantee for each in counts if each)], self.remark)
        # A row comes from one case, so the cases' own errors do not add up.
        tv = max(each.tv or 0.0 for each in guarantees) + self.weighing_error(counts)
        works = np.array([sampler.row_work if sampler else 0 for sampler in samplers])
        row_work = self.row_work + sum(works[piece.parts].max() for piece in self.pieces)
        draw = partial(self._draw, tables, samplers)
        return FunctionSampler(draw, row_work, replace(worst, tv=tv))

    def _draw(
        self,
        tables: Sequence[Categoricals],
        samplers: Sequence[Sampler],
        key: np.uint64,
        rows: int,
        runtime: Runtime,
    ) -> Array:
        rng, array = np.random.default_rng(subkey(key, 0)), np.empty((rows, self.n), self.dtype)
        for number, (piece, table) in enumerate(zip(self.pieces, tables, strict=True), 1):
            given = array[:, piece.joint] if piece.joint != NO_JOINT else np.zeros(rows)
            cases = table.draw(given.astype(int), rng)
            for part in np.unique(piece.parts[cases]).tolist():
                alike = np.flatnonzero(piece.parts[cases] == part)
                drawn = samplers[part].draw(subkey(key, number, part), alike.size, runtime)
                array[np.ix_(alike, piece.vertices)] = piece.renamings[cases[alike, None], drawn]
        return renamed_within(self.classes, array, rng)

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        array = np.empty((self.n, self.q))
        for piece, chances in zip(self.pieces, self._chances(counts), strict=True):
            if piece.joint != NO_JOINT:
                chances = chances * array[piece.joint, piece.given]
            mixed = np.zeros((piece.vertices.size, self.q))
            for case in np.flatnonzero(chances).tolist():
                mixed[:, piece.renamings[case]] += chances[case] * marginals[piece.parts[case]]
            array[piece.vertices] = mixed
        return averaged_within(self.classes, array)


def conditioned(
    problem: Problem, vertices: Array, patterns: Patterns, task: str, what: str
) -> Cases:
    """Split a problem into one part for each way to color `vertices`, up to renaming.

    `patterns` maps each such coloring to the number of colorings that it stands for, and `what`
    names the vertices in messages. The parts' answers need not be exact, but none may be merely
    diagnosed: after a failed diagnosis of the whole, that would be a second chance to overlook the
    same fault.
    """
    parts, cases = [problem.pinned(vertices, np.array(each)) for each in patterns], len(patterns)
    unchanged = np.broadcast_to(np.arange(problem.q, dtype=problem.dtype), (cases, problem.q))
    whole = np.arange(problem.n), NO_JOINT, np.zeros(cases, int)
    split = Cases(problem, [Piece(*whole, {}, np.arange(cases), unchanged)], parts, what)
    split.ways, split.work = list(patterns.values()), cases * part_work(problem.graph, task)
    # A single case has all the weight, whatever its count.
    split.weighs, split.require = cases != 1, "estimated"
    return split
