"""Conditioning on cut vertices, for list colorings.

The graph is cut into a tree of *pieces*, each one biconnected block or several small ones. Each
subtree is counted once for each color of its *joint*, the cut vertex that it hangs from.
"""

import math
from itertools import product

import numpy as np

from kempe.methods.base import Job
from kempe.model.lists import full_list
from kempe.model.problem import LISTS, Problem
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.cases import Cases, Piece
from kempe.reductions.cut_vertices import blocks_if_useful
from kempe.reductions.parts import DistinctParts, groups_of, part_work
from kempe.runtime import costs
from kempe.structure.cut_vertices import NO_JOINT, BlockTree
from kempe.typing import Array

# A block of fewer vertices is no obstacle to a tree decomposition, so it is cut only from larger.
_LARGE_BLOCK = 16
_MOST_BORDER_COLORINGS = 1024
# A piece with more of the vertices than this is hardly easier than the whole.
_LARGEST_SHARE = 0.75
_MOST_BLOCKS = 20_000


def _cut(tree: BlockTree, widest: int) -> tuple[Array, list[int], list[list[int]]]:
    """Group biconnected blocks into pieces, cutting only where a large block meets another.

    Return each vertex's piece, each piece's joint (the cut vertex shared with its parent, or
    NO_JOINT), and each piece's border: the at most `widest` vertices at which it was cut, starting
    with the joint.
    """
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
) -> Piece:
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
    columns = dict(zip(border, np.array(colorings, int).T, strict=True))
    given = columns.pop(joint, np.zeros(len(colorings), int))
    return Piece(vertices, joint, given, columns, np.array(chosen), renamings)


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    graph, q = problem.graph, problem.q
    if not problem.has_lists or q > _MOST_BORDER_COLORINGS:
        return None
    if job.limit <= costs.SEEKING_CUTS_ITEM * (graph.n + graph.m):
        return None
    tree, largest = blocks_if_useful(problem, task), _LARGEST_SHARE * graph.n
    if not tree or tree.joints.size > _MOST_BLOCKS or np.bincount(tree.labels).max() > largest:
        return None
    if not tree.listed[tree.joints != NO_JOINT].all():
        # The reduction "cut vertices" detaches unlisted blocks more cheaply, so it goes first.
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
    split = Cases(problem, pieces, parts, f"the cut vertices between {len(pieces):,} pieces")
    split.work = work
    return split


REDUCTION = Reduction("cut tables", When.IF_CHEAPER, _split, LISTS)
