"""The terms of every step of variable elimination, listed once to be summed in any arithmetic."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.elimination.classes import Classes
from kempe.elimination.factors import make_factors
from kempe.elimination.memory import check_memory, room_for_tables
from kempe.elimination.schedule import Schedule, pass_work
from kempe.errors import NoColoringError, TooExpensiveError
from kempe.kernels.elimination import state_listing
from kempe.kernels.elimination.float_values import (
    FIRST,
    LEFT_VALUES,
    RIGHT_VALUES,
    STATES,
    VALUES,
    TermSums,
    recycle_rows,
)
from kempe.kernels.elimination.scheduling import KEPT, LEFT, MAX_BAG, RIGHT, VERTEX
from kempe.kernels.elimination.state_listing import STATE_TOP, TERM_TOP, VISITS, BagWalk, Listing
from kempe.runtime import SLICE, Runtime, costs
from kempe.typing import Array

# An array of the listing may be this many words longer than its forecast, besides a share of it.
_SLACK_WORDS = 2**24
_GROWING = (state_listing.TRIES_FULL, state_listing.ENDS_FULL, state_listing.TERMS_FULL)


@dataclass(frozen=True, eq=False)
class Program:
    """Variable elimination unrolled into sums of products, ready to evaluate in any arithmetic.

    Each step computes one table, and has a row in `code`. Each of the table's entries is a sum of
    terms, which multiply entries of two earlier tables. Vertices have their indices in the graph.
    No two tables overlap in the array of values, so all can be kept.
    """

    classes: Classes
    sums: TermSums

    @property
    def code(self) -> Array:
        return self.sums.code

    @cached_property
    def step_work(self) -> Array:
        first, states, ends = self.code[:, FIRST], self.code[:, STATES], self.sums.ends
        return pass_work(1, states, ends[first + states] - ends[first])

    @property
    def roots(self) -> Array:
        """The ascending indices of the steps whose one value is the count of a whole component."""
        return np.flatnonzero(self.code[1:, KEPT] == 0) + 1

    @property
    def rows(self) -> int:
        """The number of values in all tables."""
        return int(self.code[-1, VALUES] + self.code[-1, STATES])

    @cached_property
    def recycled(self) -> tuple[TermSums, int]:
        """A copy of `sums` that saves memory, and the length of the array of values that it needs.

        In it a new table overwrites tables that are no longer needed, so it serves only for counts.
        """
        code = self.code.copy()
        free, following = np.zeros(64, np.int64), np.empty(len(code), np.int64)
        return self.sums._replace(code=code), recycle_rows(code, free, following)

    def check_memory(self, extra_bytes: float, limit: float) -> None:
        """Raise an error unless this program's arrays and `extra_bytes` more fit in memory.

        `limit`, the budget in estimated nanoseconds, sets the bytes allowed.
        """
        held = self.sums.terms, self.sums.ends, *(self.sums.factors or ())
        check_memory(sum(array.nbytes for array in held) + extra_bytes, limit)


def make_program(schedule: Schedule, limit: float, runtime: Runtime) -> Program:
    """List every table entry of a scheduled elimination, and the products that add up to it.

    Raises NoColoringError if a table has no entry, and BudgetError if the listing exceeds `limit`
    estimated nanoseconds or the memory which that allows.
    """
    found, ends, terms, holders = _list_terms(schedule, limit, runtime)
    order, steps = schedule.elimination.order, schedule.steps.rows
    code = np.empty((len(steps), RIGHT_VALUES + 1), np.int64)
    code[:, : KEPT + 1] = steps[:, : KEPT + 1]
    code[:, VERTEX] = np.append(order, -1)[steps[:, VERTEX]]
    code[:, FIRST], code[:, STATES] = found[:, state_listing.FIRST], found[:, state_listing.STATES]
    # Step 0 has no states to compute, but its one value takes row 0.
    starts = np.append(0, code[:-1, STATES].cumsum() + 1)
    code[:, VALUES] = starts
    code[:, LEFT_VALUES], code[:, RIGHT_VALUES] = starts[steps[:, LEFT]], starts[steps[:, RIGHT]]
    bags = order[schedule.steps.bags[: steps[:, KEPT].sum()]]
    problem, classes, factors = schedule.problem, schedule.classes, None
    if not problem.is_uniform:
        summing = np.flatnonzero(code[1:, VERTEX] >= 0) + 1
        factors = make_factors(problem, classes, schedule.elimination, summing, holders)
    return Program(classes, TermSums(code, bags, ends, terms, classes.sizes, factors))


def _list_terms(schedule: Schedule, limit: float, runtime: Runtime) -> tuple[Array, ...]:
    classes, count = schedule.classes, len(schedule.steps.rows)
    stack = np.empty(5 * MAX_BAG * (np.diff(classes.option_starts).max() + MAX_BAG), np.uint32)
    # Soft edges add 8 bytes of holders to the three words of a term.
    soft = schedule.problem.has_soft_edges
    word_bytes = 7 if soft else 4
    # The kernel checks for room only now and then, so it wants this much free in each array.
    most_words, spare = int(room_for_tables(limit) / word_bytes), stack.size // 2

    def length(words: float, factor: float) -> int:
        return int(min(factor * words + min(4 * words, _SLACK_WORDS), most_words)) + spare

    expected = 4 * schedule.visits, schedule.visits, 3 * schedule.terms
    tries, ends, terms = arrays = [np.empty(length(words, 1.2), np.uint32) for words in expected]
    ends[0], tops = 0, np.array([1, 1, 0, 0, 0])
    found, known = np.zeros((count, 3), np.int64), np.zeros((2, 2 * count), np.uint32)
    holders = np.empty(terms.size // 3 * soft, np.int64)
    listing = Listing(tries, ends, terms, found, tops, known, holders)
    most_visits = int(min(limit / costs.LISTING_VISIT, 2**62))
    while True:
        visits = int(tops[VISITS])
        path = np.zeros(state_listing.PATH_SIZE, np.int64)
        walk = BagWalk(np.zeros_like(classes.sizes), path, stack)
        pause = visits + int(SLICE / costs.LISTING_VISIT_WITH_TERMS)
        outcome = state_listing.list_terms(
            schedule.steps, classes.lists, walk, listing, pause, most_visits, most_words
        )
        runtime.advance((tops[VISITS] - visits) * schedule.listing_work / (schedule.visits + count))
        if outcome == state_listing.DONE:
            ends.resize(tops[STATE_TOP] + 1, refcheck=False)
            terms.resize((tops[TERM_TOP], 3), refcheck=False)
            holders.resize(len(terms) * soft, refcheck=False)
            return found, ends, terms, holders
        if outcome == state_listing.NO_STATE:
            raise NoColoringError(
                "no coloring exists: an exact count over a tree decomposition gives 0"
            )
        if outcome == state_listing.OUT_OF_TIME:
            raise TooExpensiveError("its tables grew larger than predicted, past the budget")
        if outcome == state_listing.OUT_OF_MEMORY:
            check_memory(word_bytes * (most_words + 1), limit)
        if outcome in _GROWING:
            # In place, since a copy would need the memory twice. No view of the array exists.
            full = arrays[_GROWING.index(outcome)]
            full.resize(length(full.size, 1.5), refcheck=False)
            holders.resize(terms.size // 3 * soft, refcheck=False)
