"""Searches that run a slice at a time, so that several can share one budget."""

from collections.abc import Generator
from contextlib import ExitStack, closing

import numpy as np

from kempe.runtime import Runtime
from kempe.typing import Array

# Yields the work of each slice, and each coloring that it finds. It ends if it gives up.
Search = Generator[float | Array, None, None]


def race(*searches: Search) -> Search:
    """Give each slice to the search that has had the least work, until all have ended."""
    with ExitStack() as stack:
        spent = {stack.enter_context(closing(search)): 0.0 for search in searches}
        while spent:
            search = min(spent, key=spent.__getitem__)
            outcome = next(search, None)
            if outcome is None:
                del spent[search]
                continue
            if not isinstance(outcome, np.ndarray):
                spent[search] += outcome
            yield outcome


def until_found(search: Search) -> Generator[float, None, Array | None]:
    """Pass on a search's work, and return its first coloring, if it finds one."""
    with closing(search):
        for outcome in search:
            if isinstance(outcome, np.ndarray):
                return outcome
            yield outcome
    return None


class Allowance:
    """The work that is left for some searches."""

    def __init__(self, work: float, runtime: Runtime) -> None:
        self.left, self.runtime = work, runtime

    def colorings(self, search: Search, share: float = 1.0) -> Generator[Array, None, None]:
        """What a search finds with a share of the work that is left."""
        floor = (1 - share) * self.left if share < 1 else 0.0
        with closing(search):
            for outcome in search:
                if isinstance(outcome, np.ndarray):
                    yield outcome
                    continue
                self.left -= outcome
                self.runtime.advance(outcome)
                if self.left < floor:
                    return

    def first(self, search: Search, share: float = 1.0) -> Array | None:
        with closing(self.colorings(search, share)) as found:
            return next(found, None)
