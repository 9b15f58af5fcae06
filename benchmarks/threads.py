"""Each long job of the manual on one thread and on two, by the clock. It needs two idle cores.

    python benchmarks/threads.py [WORD ...]

With words, it runs only the jobs whose names have one of them.
"""

import sys
import time
from functools import partial

from harness import report, seconds

import kempe
from kempe import generators
from kempe.generators import gnp, grid, torus


def digits(graph, q, **options):
    return kempe.count(graph, q, **options).value


def jobs():
    """Each job's name, its function, and the arguments of a small call and of the timed one."""
    sample, count = partial(kempe.sample, seed=1), partial(kempe.count, seed=1)
    small, middle = gnp(2000, 10, seed=1), gnp(20_000, 10, seed=1)
    yield "Digits of the count, 13×60 grid, q = 4", digits, (grid(8, 30), 4), (grid(13, 60), 4)
    yield "ln Z exactly, 14×60 grid, q = 4", count, (grid(8, 30), 4), (grid(14, 60), 4)
    yield "Polynomial, 10×14 grid", kempe.chromatic_polynomial, (grid(5, 5),), (grid(10, 14),)
    name, narrow = "10⁶ exact samples, 10×10 grid, q = 4", grid(10, 10)
    yield name, sample, (narrow, 4), (narrow, 4, 10**6)
    name, exact = "150 samples by cftp, G(2·10⁴, 10/n), q = 30", partial(sample, method="cftp")
    yield name, exact, (small, 30), (middle, 30, 150)
    name, chain = (
        "12,000 diagnosed samples, G(2·10⁴, 10/n), q = 15",
        partial(sample, method="glauber"),
    )
    yield name, chain, (small, 15, 100), (middle, 15, 12_000)
    name = "One sample, mostly its pilot, G(2·10⁶, 10/n), q = 15"
    yield name, chain, (gnp(300_000, 10, seed=1), 15), (gnp(2 * 10**6, 10, seed=1), 15)
    name = "Estimated count, G(8·10⁴, 10/n), q = 15"
    yield name, count, (small, 15), (gnp(80_000, 10, seed=1), 15)
    name, potts = (
        "ln Z to ±0.5, 70×70 torus, q = 3, beta = 1",
        partial(count, beta=1, log_error=0.5),
    )
    yield name, potts, (torus(20, 20), 3), (torus(70, 70), 3)
    name, equal = (
        "200 samples in equal classes, G(2000, 10/n), q = 15",
        partial(sample, quotas="equal"),
    )
    yield name, equal, (gnp(300, 10, seed=1), 15, 10), (small, 15, 200)
    yield (
        "5,000 Latin squares of side 40",
        sample,
        (generators.rook(15), 15),
        (generators.rook(40), 40, 5000),
    )


def main(words):
    for name, function, warm_up, arguments in jobs():
        if not words or any(word in name for word in words):
            function(*warm_up, threads=2)
            calls = (partial(function, *arguments, threads=threads) for threads in (2, 1))
            # A first run also pays for fresh memory from the system.
            two, one = (seconds(call, 2, time.perf_counter) for call in calls)
            report(name, one / two, "× on two threads", at_least=1.7, detail=f"{one:.1f} s on one")


if __name__ == "__main__":
    main(sys.argv[1:])
