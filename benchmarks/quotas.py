"""The first sample under quotas, with its checks, and each further one. One core."""

from functools import partial

from harness import report, seconds

import kempe
from kempe import generators

DIAGONALS = {"diagonals": True}
# A name, a graph, the colors, the quotas, and the seconds to aim at.
JOBS = [
    ("6×8, diagonals, 12 of 4", generators.grid(6, 8, **DIAGONALS), 12, 4, 0.2),
    ("96 wells, diagonals, 8 of 12", generators.plate(96, **DIAGONALS), 8, 12, 1),
    ("96 wells, 40/30/20/6", generators.plate(96), 4, dict(enumerate([40, 30, 20, 6])), 1),
    ("384 wells, diagonals, 12 of 32", generators.plate(384, **DIAGONALS), 12, 32, 3),
    ("384 wells, diagonals, 6 of 64", generators.plate(384, **DIAGONALS), 6, 64, 20),
    ("1,536 wells, diagonals, 24 of 64", generators.plate(1536, **DIAGONALS), 24, 64, 20),
    ("map of 3,100, 5 equal", generators.delaunay(3100, seed=1), 5, "equal", 5),
]
MANY = 201
sample = partial(kempe.sample, seed=1, threads=1)


def main():
    for name, graph, q, quotas, target in JOBS:
        one, many = (partial(sample, graph, q, size, quotas=quotas) for size in (1, MANY))
        levels = one().guarantee.level, many().guarantee.level
        first = seconds(one, 1)
        report(name, first, "s", at_most=target, detail=levels[0])
        further = max(seconds(many, 1) - first, 0) / (MANY - 1)
        detail = f"{levels[1]}, 1/{first / max(further, 1e-9):.0f} of the first"
        report("  each further row", 1000 * further, "ms", at_most=20 * target, detail=detail)
    large = partial(sample, generators.gnp(10**6, 10, seed=1), 15)
    free, equal = seconds(large, 2), seconds(partial(large, quotas="equal"), 1)
    report("G(10⁶, 10/n), 15 equal", equal / free, "×", at_most=5, detail=f"{equal:.1f} s")


if __name__ == "__main__":
    main()
