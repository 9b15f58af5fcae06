"""Timing and reporting, shared by the benchmarks."""

import time


def seconds(function, repeats=3, clock=time.process_time):
    """The best of several runs, in CPU time: a busy machine disturbs that least."""
    best = float("inf")
    for _ in range(repeats):
        start = clock()
        function()
        best = min(best, clock() - start)
    return best


def report(name, value, unit, *, at_least=None, at_most=None, detail=""):
    """Print one figure as a table row, beside its target."""
    target = ""
    if at_least is not None:
        target = f"≥ {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"≤ {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"| {name} | {figure} {unit} | {target} | {detail} |", flush=True)
