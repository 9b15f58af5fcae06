"""Searches as generators that run a slice at a time, so that several can share one budget.

A search yields each array that it finds, and the work of each slice as a float, in estimated
nanoseconds of one core. Work is counted, never timed, so the turns and the result depend only on
the seed.
"""

import math
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from typing import NamedTuple

import numpy as np

from kempe.runtime import SLICE, Runtime
from kempe.typing import Array

# Yields the work of each slice, and each array that it finds. It ends if it gives up.
Search = Generator[float | Array, None, None]
# Other searches wait until the first has had this much work, so easy problems compile only one.
HEAD_START = SLICE / 20


class Share(NamedTuple):
    """A search to interleave with others, with its relative `share` of the computing time.

    It starts once the others' costs, divided by their shares, reach `delay` estimated nanoseconds.
    """

    search: Search
    share: float = 1.0
    delay: float = 0.0


def in_turns(*turns: Share) -> Search:
    """Interleave searches until all end, always advancing the one furthest behind its share."""
    with ExitStack() as stack:
        spent = {turn: turn.delay for turn in turns}
        for turn in turns:
            stack.enter_context(closing(turn.search))
        while spent:
            turn = min(spent, key=spent.__getitem__)
            outcome = next(turn.search, None)
            if outcome is None:
                del spent[turn]
                continue
            if not isinstance(outcome, np.ndarray):
                spent[turn] += outcome / turn.share
            yield outcome


def within(limit: float, search: Search) -> Search:
    """Pass on the arrays and costs that a search yields, until the costs exceed `limit`.

    Costs are in estimated nanoseconds of one core.
    """
    with closing(search):
        for outcome in search:
            yield outcome
            if not isinstance(outcome, np.ndarray) and (limit := limit - outcome) < 0:
                return


def until_found(search: Search) -> Generator[float, None, Array | None]:
    """Pass on the costs that a search yields, and return its first array, or None if it ends."""
    with closing(search):
        for outcome in search:
            if isinstance(outcome, np.ndarray):
                return outcome
            yield outcome
    return None


def results(search: Search, runtime: Runtime, limit: float = math.inf) -> Iterator[Array]:
    """Yield the arrays that a search finds within `limit` estimated nanoseconds of one core.

    The costs that the search yields are reported to `runtime` as progress.
    """
    with closing(within(limit, search)) as limited:
        for outcome in limited:
            if isinstance(outcome, np.ndarray):
                yield outcome
            else:
                runtime.advance(outcome)
