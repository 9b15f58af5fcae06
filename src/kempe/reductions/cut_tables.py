"""Message passing on the tree of blocks: each subtree sends a count for each cut vertex color.

The graph is cut into *pieces*, each of one block or of several small ones. A piece's *border* is
its joint and the vertices from which other pieces hang. A part is a piece with its border pinned.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from kempe.errors import NoColoringError
from kempe.methods.base import Job, Sampler
from kempe.model.lists import full_list
from kempe.model.problem import LISTS, Problem
from kempe.model.results import Count, Guarantee
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.cut_vertices import blocks_if_useful
from kempe.reductions.parts import DistinctParts, groups_of, part_work
from kempe.runtime import Runtime, costs
from kempe.structure.cut_vertices import NO_JOINT, BlockTree
from kempe.typing import Array

NAME = "cut tables"
_NO_COLORING = "no coloring exists: the blocks never agree on the colors of their cut vertices"
# A block of fewer vertices is no obstacle to a tree decomposition, so it is cut only from larger.
_LARGE_BLOCK = 16
_MOST_BORDER_COLORINGS = 1024
# A piece with more of the vertices than this is hardly easier than the whole.
_LARGEST_SHARE = 0.75
_MOST_BLOCKS = 20_000


class _Piece(NamedTuple):
    vertices: Array
    joint: int
    # The joint comes first, if there is one.
    border: list[int]
    # A row for each coloring of the border: its colors, its part, and the renaming that turns
    # that part's colorings into its own.
    colors: Array
    parts: Array
    renamings: Array

    @property
    def given(self) -> Array:
        """The joint's color in each row, or 0 if there is no joint."""
        return self.colors[:, 0] if self.joint != NO_JOINT else np.zeros(len(self.parts), int)


@dataclass(frozen=True)
class _TopDown:
    pieces: Sequence[_Piece]
    # For each piece: the chance of each coloring of its border, given its joint's color.
    chances: Sequence[Array]
    samplers: Sequence[Sampler]
    n: int
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        rng = np.random.default_rng(key)
        array = np.empty((rows, self.n), self.pieces[0].renamings.dtype)
        for piece, chances in zip(self.pieces, self.chances, strict=True):
            given = array[:, piece.joint] if piece.joint != NO_JOINT else np.zeros(rows, int)
            chosen = np.empty(rows, np.int64)
            for color in np.unique(given).tolist():
                alike, odds = given == color, chances * (piece.given == color)
                chosen[alike] = rng.choice(odds.size, alike.sum(), p=odds)
            for part in np.unique(piece.parts[chosen]).tolist():
                alike = np.flatnonzero(piece.parts[chosen] == part)
                key = np.uint64(rng.bit_generator.random_raw())
                drawn = self.samplers[part].draw(key, alike.size, runtime)
                array[np.ix_(alike, piece.vertices)] = piece.renamings[chosen[alike, None], drawn]
        return array


class ByTables(Split):
    weighs = True
    require = "exact"

    def __init__(self, problem: Problem, pieces: Sequence[_Piece], parts: DistinctParts) -> None:
        self.problem, self.pieces, self.parts = problem, pieces, parts
        self.summary = f"pass tables through the cut vertices between {len(pieces):,} pieces"
        self.reason = f"summed over the colors of the cut vertices between {len(pieces):,} pieces"
        self.row_work = 10.0 * problem.n + 200.0 * len(pieces)

    def _bottom_up(self, counts: Sequence[Count]) -> tuple[int, list[Array]]:
        """Z, and for each piece the chances of its border's colorings given its joint's color."""
        q, values = self.problem.q, np.array([int(count) for count in counts], object)
        below: dict[int, Array] = defaultdict(lambda: np.ones(q, object))
        chances = []
        for piece in reversed(self.pieces):
            ways, table = values[piece.parts], np.zeros(q, object)
            for vertex, colors in zip(piece.border, piece.colors.T, strict=True):
                ways = ways if vertex == piece.joint else ways * below[vertex][colors]
            np.add.at(table, piece.given, ways)
            chances.append((ways / np.maximum(table, 1)[piece.given]).astype(float))
            below[piece.joint] *= table
        return below[NO_JOINT][0], chances[::-1]

    def _chances(self, counts: Sequence[Count]) -> list[Array]:
        total, chances = self._bottom_up(counts)
        if not total:
            raise NoColoringError(_NO_COLORING)
        return chances

    def count(self, counts: Sequence[Count]) -> Count:
        if total := self._bottom_up(counts)[0]:
            return Count.exactly(math.log(total), total.__int__, NAME, self.reason)
        return Count.zero(NAME, _NO_COLORING)

    def sampler(self, samplers: Sequence[Sampler], counts: Sequence[Count]) -> Sampler:
        chances, works = self._chances(counts), np.array([s.row_work if s else 0 for s in samplers])
        row_work = self.row_work + sum(works[piece.parts].max() for piece in self.pieces)
        guarantee = Guarantee("exact", 0.0, f"drawn from exact counts, {self.reason}")
        return _TopDown(self.pieces, chances, samplers, self.problem.n, row_work, guarantee)

    def marginals(
        self, marginals: Sequence[Array], counts: Sequence[Count], runtime: Runtime
    ) -> Array:
        array = np.empty((self.problem.n, self.problem.q))
        for piece, chances in zip(self.pieces, self._chances(counts), strict=True):
            if piece.joint != NO_JOINT:
                chances = chances * array[piece.joint, piece.given]
            mixed = np.zeros((piece.vertices.size, self.problem.q))
            for row in np.flatnonzero(chances).tolist():
                mixed[:, piece.renamings[row]] += chances[row] * marginals[piece.parts[row]]
            array[piece.vertices] = mixed
        return array


def _cut(tree: BlockTree, widest: int) -> tuple[Array, list[int], list[list[int]]]:
    """Each vertex's piece, and each piece's joint and border of at most `widest` vertices."""
    large = (np.bincount(tree.labels) >= _LARGE_BLOCK).tolist()
    pieces: list[int] = []
    joints: list[int] = []
    borders: list[list[int]] = []
    for block, joint in enumerate(tree.joints.tolist()):
        if joint != NO_JOINT:
            parent = tree.labels[joint]
            border = borders[pieces[parent]]
            if not ((large[block] or large[parent]) and (joint in border or len(border) < widest)):
                pieces.append(pieces[parent])
                continue
            border += [joint] * (joint not in border)
        pieces.append(len(joints))
        joints.append(joint)
        borders.append([joint] * (joint != NO_JOINT))
    return np.array(pieces)[tree.labels], joints, borders


def _piece(
    problem: Problem, vertices: Array, joint: int, border: list[int], parts: DistinctParts
) -> _Piece:
    # The border's own lists choose its colorings, so they need not tell the piece's colors apart.
    places, q = np.searchsorted(vertices, border), problem.q
    lists = problem.lists[vertices]
    lists[places] = full_list(q)
    inner = problem.restricted(vertices).with_lists(lists)
    classes, members = inner.color_classes.tolist(), groups_of(inner.color_classes)
    allowed = problem.allowed(vertices[places])
    colorings = list(product(*(np.flatnonzero(row).tolist() for row in allowed)))
    known: dict[tuple[int, ...], int] = {}
    chosen, renamings = [], np.empty((len(colorings), q), problem.dtype)
    for colors, renaming in zip(colorings, renamings, strict=True):
        # The part has the first colors of each class, in the order in which the border uses them.
        unused = [iter(colors_of_class) for colors_of_class in members]
        names = {c: int(next(unused[classes[c]])) for c in dict.fromkeys([*colors, *range(q)])}
        renaming[list(names.values())] = list(names)
        if (pattern := tuple(map(names.__getitem__, colors))) not in known:
            known[pattern] = parts.place_of(inner.pinned(places, np.array(pattern, int)))
        chosen.append(known[pattern])
    return _Piece(vertices, joint, border, np.array(colorings, int), np.array(chosen), renamings)


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    graph, q = problem.graph, problem.q
    if not problem.has_lists or q > _MOST_BORDER_COLORINGS:
        return None
    affordable, largest = (
        job.limit > costs.SEEKING_CUTS_ITEM * (graph.n + graph.m),
        _LARGEST_SHARE * graph.n,
    )
    tree = blocks_if_useful(problem, task) if affordable else None
    if not tree or tree.joints.size > _MOST_BLOCKS or np.bincount(tree.labels).max() > largest:
        return None
    if not tree.listed[tree.joints != NO_JOINT].all():
        # Cutting those blocks loose is cheaper, and what is left comes back here.
        return None
    labels, joints, borders = _cut(tree, int(math.log(_MOST_BORDER_COLORINGS + 0.5, q)))
    if not any(borders) or np.bincount(labels).max() > largest:
        return None
    colorings = sum(int(problem.list_sizes[border].prod()) for border in borders)
    work = colorings * (costs.BORDER_COLORING + 500 * q + problem.n)
    parts, pieces = DistinctParts(), []
    for own, joint, border in zip(groups_of(labels), joints, borders, strict=True):
        known, vertices = len(parts), np.union1d(own, np.array(border, int))
        # Making a part, which may turn out to equal another, costs a little for each neighbor.
        work += 10.0 * problem.list_sizes[border].prod() * graph.degrees[own].sum()
        if work > job.limit / 2:
            return None
        pieces.append(_piece(problem, vertices, joint, border, parts))
        work += sum(part_work(part.graph, task) for part in parts[known:])
    split = ByTables(problem, pieces, parts)
    split.work = work
    return split


REDUCTION = Reduction(NAME, When.IF_CHEAPER, _split, LISTS)
