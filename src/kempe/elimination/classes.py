"""Classes of interchangeable colors. Tables keep one state for all renamings within classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.elimination.memory import memory_limit
from kempe.errors import NotApplicableError, TooExpensiveError
from kempe.kernels.elimination.scheduling import MAX_BAG, ClassLists
from kempe.model.lists import full_list
from kempe.model.problem import Problem, distinct_rows, fact
from kempe.runtime import costs
from kempe.typing import Array

MAX_CLASSES = 2**20
_MAX_OPTIONS = 2**27
_CHUNK_ENTRIES = 2**21
# For each color, to sort the colors into classes.
_COLOR_BYTES = 64


@dataclass(frozen=True, eq=False)
class Classes:
    """A partition of the colors into interchangeable classes, and each vertex's list of classes.

    `sizes` has each class's number of colors, and `of_color` each color's class; it is empty if all
    colors are known to be alike. Vertex v may take the classes `options[option_starts[i] :
    option_starts[i + 1]]`, where i is `list_of[v]`.
    """

    sizes: Array
    of_color: Array
    list_of: Array
    option_starts: Array
    options: Array

    @property
    def lists(self) -> ClassLists:
        return ClassLists(self.option_starts, self.options, self.sizes)

    @property
    def members(self) -> Array:
        """An array with one representative color for each class."""
        return _members(self.of_color, self.sizes.size)

    @cached_property
    def starts(self) -> Array:
        """The offsets, and last the length, of an array with min(size, MAX_BAG) entries a class.

        No bag of a tree decomposition can hold more than MAX_BAG different colors of a class.
        """
        return np.append(0, np.minimum(self.sizes, MAX_BAG).astype(np.int64).cumsum())


def check_palette(problem: Problem, limit: float) -> None:
    """Raise TooExpensiveError if sorting the colors into interchangeable classes costs too much.

    `limit` is the estimated nanoseconds allowed, and also sets the memory allowed.
    """
    colors = 0 if problem.interchangeable else problem.q
    if costs.CLASSING_COLOR * colors > limit or _COLOR_BYTES * colors > memory_limit(limit):
        raise TooExpensiveError(f"sorting {colors:,} colors into classes costs too much")


@fact
def merged_classes(problem: Problem) -> Classes:
    """Partition the colors into as few interchangeable classes as the lists and weights allow."""
    lists, list_of = _distinct_lists(problem)
    if problem.interchangeable:
        return Classes(np.array([problem.q]), list_of[:0], list_of, np.arange(2), np.arange(1))
    return _classes(problem.color_classes, lists, list_of)


def separate_classes(problem: Problem) -> Classes:
    """Put each color in a class of its own, so that elimination uses no symmetry of the colors."""
    _check_count(problem.q)
    return _classes(np.arange(problem.q), *_distinct_lists(problem))


def _classes(of_color: Array, lists: Array, list_of: Array) -> Classes:
    sizes = np.bincount(of_color)
    _check_count(sizes.size)
    members = _members(of_color, sizes.size)
    if not len(lists):
        lists = full_list(of_color.size)[None]
    if np.minimum(np.bitwise_count(lists).sum(axis=1), sizes.size).sum() > _MAX_OPTIONS:
        raise NotApplicableError("there are too many different lists")
    counts, options = [np.zeros(1, np.int64)], []
    step = max(_CHUNK_ENTRIES // sizes.size, 1)
    for start in range(0, len(lists), step):
        allowed = (lists[start : start + step, members // 64] >> members % 64 & 1).astype(bool)
        counts.append(allowed.sum(axis=1, dtype=np.int64))
        options.append(allowed.nonzero()[1])
    starts = np.concatenate(counts).cumsum()
    return Classes(sizes, of_color, list_of, starts, np.concatenate(options))


def _members(of_color: Array, classes: int) -> Array:
    members = np.zeros(classes, np.uint64)
    members[of_color] = np.arange(of_color.size, dtype=np.uint32)
    return members


def _check_count(classes: int) -> None:
    if classes > MAX_CLASSES:
        raise NotApplicableError(
            f"it would tell {classes:,} colors apart, and at most {MAX_CLASSES:,} fit"
        )


def _distinct_lists(problem: Problem) -> tuple[Array, Array]:
    list_of = np.zeros(problem.n, np.int64)
    if not problem.has_lists:
        return problem.lists, list_of
    short = np.flatnonzero(problem.list_sizes < problem.q)
    first, number = distinct_rows(problem.lists[short])
    list_of[short] = number + 1
    return np.vstack([full_list(problem.q), problem.lists[short[first]]]), list_of
