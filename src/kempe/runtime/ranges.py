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
    """Share `range(count)` among the threads, as `function(first, last, runtime)`; add results."""
    if runtime.threads == 1 or count == 1 or work < WORTH_THREADS:
        return function(0, count, runtime) or 0.0
    shares = min(count, runtime.threads)
    cuts = [count * share // shares for share in range(shares + 1)]
    results = runtime.map_locally(lambda span, inner: function(*span, inner), list(pairwise(cuts)))
    return sum(result or 0.0 for result in results)
