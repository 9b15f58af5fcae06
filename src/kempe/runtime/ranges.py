"""Sharing a loop among the threads."""

from collections.abc import Callable
from itertools import pairwise

from kempe.runtime.running import Runtime
from kempe.runtime.work import SECOND

# Below this much work, starting threads costs more than it saves.
WORTH_THREADS = 0.002 * SECOND


def in_ranges(
    function: Callable[[int, int, Runtime], float | None], count: int, work: float, runtime: Runtime
) -> float:
    """Call `function(start, stop, runtime)` on one slice of `range(count)` for each thread.

    Return the sum of the results, where None counts as 0. `work` is the estimated nanoseconds of
    the whole loop: below WORTH_THREADS, a single call covers it all.
    """
    if runtime.threads == 1 or count == 1 or work < WORTH_THREADS:
        return function(0, count, runtime) or 0.0
    shares = min(count, runtime.threads)
    cuts = [count * share // shares for share in range(shares + 1)]
    results = runtime.map_locally(lambda span, inner: function(*span, inner), list(pairwise(cuts)))
    return sum(result or 0.0 for result in results)
