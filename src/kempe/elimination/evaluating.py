"""Evaluate the steps of variable elimination in order, dividing large tables among threads."""

import math
from collections.abc import Callable
from itertools import pairwise
from threading import Barrier, BrokenBarrierError

import numpy as np

from kempe.kernels.elimination.float_values import FIRST, STATES, VALUES, TermSums
from kempe.runtime import SLICE, Runtime
from kempe.typing import Array

# What it costs for each thread to wait for the others after a step.
_WAITING_WORK = 1e5


def useful_threads(work: Array) -> int:
    """The number of threads that should finish a sequence of steps soonest.

    `work` has each step's estimated nanoseconds on one core. The threads share a step and wait for
    each other after it, so only long steps gain from more of them.
    """
    return max(int(math.sqrt(work @ work / (work.sum() * _WAITING_WORK))), 1)


def slices(work: Array) -> list[int]:
    """The indices, from 0 to `work.size`, that cut a sequence of steps into runs of about SLICE.

    `work` has each step's estimated nanoseconds. Between runs a caller can report progress.
    """
    done = work.cumsum()
    return sorted({0, *done.searchsorted(np.arange(SLICE, done[-1], SLICE)).tolist(), work.size})


def evaluate(
    fill: Callable[[TermSums, int, int], None], sums: TermSums, work: Array, runtime: Runtime
) -> None:
    """Compute the table of each step of a variable elimination.

    `sums` lists the terms of every table's entries. `fill(sums, start, stop)` evaluates the steps
    from `start` to `stop` into its own buffer, and `work` has each step's estimated nanoseconds.
    The entries of a costly step's table are divided among the threads.
    """
    cuts, threads = slices(work), min(runtime.threads, useful_threads(work))
    if threads == 1:
        for start, stop in pairwise(cuts):
            fill(sums, start, stop)
            runtime.advance(work[start:stop].sum())
        return
    large, barrier = np.flatnonzero(work > threads * _WAITING_WORK), Barrier(threads)
    cuts = np.union1d(cuts, [large, large + 1]).tolist()

    def do_share(thread: int, runtime: Runtime) -> None:
        # Each thread sees a program with only its own states. The first has the small tables.
        code = sums.code.copy()
        low, high = (code[large, STATES] * end // threads for end in (thread, thread + 1))
        code[:, STATES] *= thread == 0
        code[large, STATES] = high - low
        code[large[:, None], [FIRST, VALUES]] += low[:, None]
        try:
            for start, stop in pairwise(cuts):
                fill(sums._replace(code=code), start, stop)
                runtime.advance(work[start:stop].sum() / threads)
                barrier.wait()
        except BrokenBarrierError:
            return
        except BaseException:
            barrier.abort()
            raise

    list(runtime.map_locally(do_share, range(threads)))
