"""A schedule with all its terms listed, ready to be evaluated in any arithmetic."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kempe.elimination.classes import Classes
from kempe.elimination.schedule import VISIT_WORK, Schedule, memory_limit, pass_work
from kempe.errors import BudgetError, NoColoringError
from kempe.kernels.elimination import tables
from kempe.kernels.elimination import terms as listing
from kempe.kernels.elimination.steps import KEPT, LEFT, MAX_BAG, RIGHT, VERTEX
from kempe.kernels.elimination.tables import FIRST, LEFT_VALUES, RIGHT_VALUES, STATES, VALUES
from kempe.kernels.elimination.terms import STATE_TOP, TERM_TOP, TRIE_TOP, VISITS
from kempe.kernels.jit import Array
from kempe.runtime import SLICE, Runtime


@dataclass(frozen=True, eq=False)
class Program:
    """The arrays that `kernels.tables` describes. Vertices are named by position.

    Each table has rows of its own in `code`, so all values can be kept.
    """

    classes: Classes
    code: Array
    bags: Array
    ends: Array
    terms: Array

    @cached_property
    def step_work(self) -> Array:
        first, states = self.code[:, FIRST], self.code[:, STATES]
        return pass_work(1, states, self.ends[first + states] - self.ends[first])

    @property
    def roots(self) -> Array:
        """The last step of each component."""
        return np.flatnonzero(self.code[1:, KEPT] == 0) + 1

    @property
    def rows(self) -> int:
        """The number of values in all tables."""
        return int(self.code[-1, VALUES] + self.code[-1, STATES])

    @cached_property
    def recycled(self) -> tuple[Array, int]:
        """Code under which tables overwrite those already used, and the rows that it needs."""
        code = self.code.copy()
        free, following = np.zeros(64, np.int64), np.empty(len(code), np.int64)
        return code, tables.recycle_rows(code, free, following)

    def check_memory(self, extra_bytes: float, limit: float) -> None:
        """Raise BudgetError unless so much more fits beside the terms."""
        if self.terms.nbytes + self.ends.nbytes + extra_bytes > memory_limit(limit):
            raise out_of_memory(limit)


def out_of_memory(limit: float) -> BudgetError:
    return BudgetError(f"its tables would take more than {memory_limit(limit) / 2**30:.2g} GiB")


def slices(work: Array) -> Iterator[tuple[int, int, float]]:
    """Runs of consecutive items, each of about one SLICE: the start, the stop and the work."""
    done = np.append(0, work.cumsum())
    cuts = np.searchsorted(done, np.arange(0, done[-1], SLICE)).tolist()
    for start, stop in pairwise([*cuts, work.size]):
        if start < stop:
            yield start, stop, done[stop] - done[start]


def make_program(schedule: Schedule, limit: float, runtime: Runtime) -> Program:
    """List the terms. Raises NoColoringError if a table is empty, and BudgetError past `limit`."""
    found, ends, terms = _list_terms(schedule, limit, runtime)
    order, steps = schedule.elimination.order, schedule.steps
    code = np.empty((len(steps), RIGHT_VALUES + 1), np.int64)
    code[:, : KEPT + 1] = steps[:, : KEPT + 1]
    code[:, VERTEX] = np.append(order, -1)[steps[:, VERTEX]]
    code[:, FIRST], code[:, STATES] = found[:, listing.FIRST], found[:, listing.STATES]
    # Step 0 has no states to compute, but its one value takes row 0.
    starts = np.append(0, code[:-1, STATES].cumsum() + 1)
    code[:, VALUES] = starts
    code[:, LEFT_VALUES], code[:, RIGHT_VALUES] = starts[steps[:, LEFT]], starts[steps[:, RIGHT]]
    bags = order[schedule.bags[: steps[:, KEPT].sum()]]
    return Program(schedule.classes, code, bags, ends, terms)


def _list_terms(schedule: Schedule, limit: float, runtime: Runtime) -> tuple[Array, Array, Array]:
    classes, count, memory = schedule.classes, len(schedule.steps), memory_limit(limit)
    # Memory costs nothing until it is written, so the first guess is generous.
    stack = np.empty(5 * MAX_BAG * (np.diff(classes.option_starts).max() + MAX_BAG), np.uint32)
    spare = stack.size // 2
    tries = np.empty(int(min(16 * schedule.visits, memory / 8)) + spare, np.uint32)
    ends = np.zeros(int(min(4 * schedule.visits, memory / 16)) + spare, np.uint32)
    terms = np.empty((int(min(4 * schedule.terms, memory / 12)) + spare, 3), np.uint32)
    found, known = np.zeros((count, 3), np.int64), np.zeros((2, 2 * count), np.uint32)
    tops, most_visits = np.array([1, 1, 0, 0, 0]), int(min(limit / VISIT_WORK, 2**62))
    while True:
        visits = int(tops[VISITS])
        outcome = listing.list_terms(
            schedule.steps, schedule.kinds, schedule.kind_starts, classes.option_starts,
            classes.options, classes.sizes, np.zeros_like(classes.sizes),
            np.zeros(listing.PATH_SIZE, np.int64), stack, known, tries, ends, terms.ravel(), found,
            tops, visits + int(SLICE / 40), most_visits,
            int(memory / 4),
        )  # fmt: skip
        runtime.advance((tops[VISITS] - visits) * schedule.listing_work / (schedule.visits + count))
        if outcome == listing.DONE:
            return found, ends[: tops[STATE_TOP] + 1], terms[: tops[TERM_TOP]]
        if outcome == listing.NO_STATE:
            raise NoColoringError(
                "no coloring exists: an exact count over a tree decomposition gives 0"
            )
        if outcome == listing.OUT_OF_TIME:
            raise BudgetError("its tables grew larger than predicted, past the budget")
        if outcome == listing.OUT_OF_MEMORY:
            raise out_of_memory(limit)
        if outcome == listing.OUT_OF_ROOM:
            tries = _grown(tries, tops[TRIE_TOP], int(memory / 4) + spare)
            ends = _grown(ends, tops[STATE_TOP] + 1, int(memory / 4) + spare)
            terms = _grown(terms, tops[TERM_TOP], int(memory / 12) + spare)


def _grown(array: Array, used: int, most: int) -> Array:
    if len(array) >= most:
        return array
    grown = np.empty((min(8 * len(array), most), *array.shape[1:]), array.dtype)
    grown[:used] = array[:used]
    return grown
