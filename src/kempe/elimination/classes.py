"""Classes of colors that no list tells apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.errors import BudgetError
from kempe.kernels.elimination.scheduling import MAX_BAG, ClassLists
from kempe.kernels.jit import Array
from kempe.model.problem import Problem, fact, full_list

MAX_CLASSES = 2**20
_MAX_OPTIONS = 2**27
_CHUNK_BITS = 2**24


@dataclass(frozen=True, eq=False)
class Classes:
    """The colors' classes, and each distinct list as the classes that it has.

    `of_color` is empty if there is one class. Vertex v may take the classes
    `options[option_starts[i] : option_starts[i + 1]]`, where i is `list_of[v]`.
    """

    sizes: Array
    of_color: Array
    list_of: Array
    option_starts: Array
    options: Array

    @property
    def lists(self) -> ClassLists:
        return ClassLists(self.option_starts, self.options, self.sizes)

    @cached_property
    def starts(self) -> Array:
        """Where each class starts, among as many colors of each as a bag can hold."""
        return np.append(0, np.cumsum(np.minimum(self.sizes, MAX_BAG)))


@fact
def merged_classes(problem: Problem) -> Classes:
    """As few classes as the lists allow."""
    lists, list_of = _distinct_lists(problem)
    if not problem.has_lists:
        return Classes(np.array([problem.q]), list_of[:0], list_of, np.arange(2), np.arange(1))
    of_color = np.zeros(problem.q, np.int64)
    for chunk in _chunks(lists, problem.q):
        columns = np.packbits(chunk, axis=0).T
        _, of_color = _distinct_rows(np.hstack([of_color[:, None].view(np.uint8), columns]))
        if of_color.max() + 1 == problem.q:
            break
    return _classes(of_color, lists, list_of)


def separate_classes(problem: Problem) -> Classes:
    """A class for each color."""
    _check_count(problem.q)
    return _classes(np.arange(problem.q), *_distinct_lists(problem))


def _classes(of_color: Array, lists: Array, list_of: Array) -> Classes:
    _, members, sizes = np.unique(of_color, return_index=True, return_counts=True)
    _check_count(sizes.size)
    if not len(lists):
        lists = full_list(of_color.size)[None]
    if np.minimum(np.bitwise_count(lists).sum(axis=1), sizes.size).sum() > _MAX_OPTIONS:
        raise BudgetError("there are too many different lists")
    counts, options = [np.zeros(1, np.int64)], []
    for chunk in _chunks(lists, of_color.size):
        allowed = chunk[:, members]
        counts.append(allowed.sum(axis=1, dtype=np.int64))
        options.append(allowed.nonzero()[1])
    starts = np.concatenate(counts).cumsum()
    return Classes(sizes, of_color, list_of, starts, np.concatenate(options))


def _check_count(classes: int) -> None:
    if classes > MAX_CLASSES:
        raise BudgetError(
            f"it would tell {classes:,} colors apart, and at most {MAX_CLASSES:,} fit"
        )


def _distinct_lists(problem: Problem) -> tuple[Array, Array]:
    list_of = np.zeros(problem.n, np.int64)
    if not problem.has_lists:
        return problem.lists, list_of
    short = np.flatnonzero(problem.list_sizes < problem.q)
    first, number = _distinct_rows(problem.lists[short])
    list_of[short] = number + 1
    return np.vstack([full_list(problem.q), problem.lists[short[first]]]), list_of


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The first of each set of equal rows, and each row's set."""
    length = rows.shape[1] * rows.itemsize
    keys = np.ascontiguousarray(rows).view("u8" if length == 8 else f"V{length}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _chunks(lists: Array, q: int) -> Iterator[Array]:
    """The lists as rows of 0 and 1, some at a time."""
    step = max(_CHUNK_BITS // q, 1)
    for start in range(0, len(lists), step):
        packed = lists[start : start + step].view(np.uint8)
        yield np.unpackbits(packed, axis=1, count=q, bitorder="little")
