"""The exact tools at their largest sizes, and the Kempe coupling beside ωn².

python benchmarks/theory.py [--full]
"""

import sys
from functools import partial

from harness import report, seconds

from kempe import generators, theory

FULL = "--full" in sys.argv


def timed(function):
    """The result of one call, and its CPU seconds."""
    results = []
    time = seconds(lambda: results.append(function()), repeats=1)
    return results[0], time


def gaps():
    cases = [("3×4 grid", generators.grid(3, 4), 5, {0: 0}, ["heat-bath", "kempe"])]
    if FULL:
        cases += [
            ("3×4 grid", generators.grid(3, 4), 5, {0: 0}, ["metropolis", "wsk"]),
            ("cycle of 20", generators.cycle(20), 3, None, ["kempe"]),
            ("path of 19", generators.path(19), 3, None, ["heat-bath"]),
            ("star of 18 leaves", generators.star(18), 3, None, ["heat-bath"]),
        ]
    for name, graph, q, fixed, rules in cases:
        states = len(theory.state_space(graph, q, fixed=fixed))
        for dynamics in rules:
            theory.spectral_gap(generators.path(5), 4, dynamics=dynamics)
            gap, time = timed(
                partial(theory.spectral_gap, graph, q, fixed=fixed, dynamics=dynamics)
            )
            row = f"spectral gap, {dynamics}, {name}, q = {q}"
            report(row, time, "s", at_most=30, detail=f"{states:,} states, gap {gap:.5g}")


def couplings():
    theory.kempe_coupling_times(generators.path(3), 3)
    for n in (1000, 5000, 100_000) if FULL else (1000, 5000):
        graph = generators.k_tree(n, 4, seed=1)
        found, time = timed(partial(theory.kempe_coupling_times, graph, 6, seed=1, threads=1))
        detail = f"ωn² = {found.paper_bound:.3g}; 16 runs in {time:.2g} s"
        name = f"Kempe coupling time, 4-tree, n = {n:,}, q = 6"
        report(name, found.mean.value, "steps", at_most=found.mean.bound, detail=detail)


def mixing():
    theory.measure_mixing(generators.gnp(30_000, 10, seed=1), 20, sweeps=4, seed=1)
    theory.measure_mixing(generators.path(3), 3)
    exact = partial(theory.measure_mixing, generators.grid(3, 3), 4, exact=True)
    found, time = timed(exact)
    detail = f"{found.colorings:,} states, mixing time {found.sweeps_to_mix:.3g} sweeps"
    report("exact curve of 100 sweeps, 3×3 grid, q = 4", time, "s", detail=detail)
    for n in (10**5, 10**6) if FULL else (10**5,):
        graph = generators.gnp(n, 10, seed=1)
        found, time = timed(partial(theory.measure_mixing, graph, 20, seed=1, threads=1))
        detail = f"forgets in {found.sweeps_to_forget:.2g}, couples in {found.coupling_time:.3g}"
        report(f"measured mixing, 100 sweeps, G({n:,}, 10/n), q = 20", time, "s", detail=detail)


if __name__ == "__main__":
    gaps()
    couplings()
    mixing()
