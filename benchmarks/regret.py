"""The planner's regret: the default call against the quickest named method that gives its level.

    python benchmarks/regret.py [FIRST [COUNT]]

Each number from FIRST (0) is the seed of one random input; there are COUNT (66). The goal is at
most 2 times plus 0.2 s on 95% of them, and never more than 4 times plus 1 s.
"""

import math
import sys
import time
from contextlib import suppress
from unittest.mock import patch

import numpy as np
from harness import report

import kempe
from kempe import generators
from kempe.methods import registry
from kempe.model.results import LEVELS


def scale(rng, low, high):
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def sparse(rng, most=300_000):
    n, d = scale(rng, most / 600, most), scale(rng, 4, 20)
    q = math.ceil(d * rng.uniform(0.7, 1.5)) + 2
    return f"gnp({n}, {d})", generators.gnp(n, d, seed=rng), q, {}


def power_law(rng):
    n, k = scale(rng, 1000, 100_000), scale(rng, 2, 6)
    graph = generators.barabasi_albert(n, k, seed=rng)
    return f"barabasi_albert({n}, {k})", graph, math.ceil(k * rng.uniform(3.5, 7)), {}


def lattice(rng, most=400):
    side, (name, least) = (
        scale(rng, 10, most),
        [("grid", 4), ("torus", 6), ("kagome", 6)][rng.integers(3)],
    )
    return (
        f"{name}({side}, {side})",
        getattr(generators, name)(side, side),
        least + int(rng.integers(4)),
        {},
    )


def planar_map(rng):
    n = scale(rng, 100, 100_000)
    return f"delaunay({n})", generators.delaunay(n, seed=rng), int(rng.integers(6, 11)), {}


def dense(rng):
    n = scale(rng, 60, 1000)
    d = round(n * rng.uniform(0.15, 0.5))
    return (
        f"gnp({n}, {d})",
        generators.gnp(n, d, seed=rng),
        math.ceil(d * rng.uniform(0.9, 1.6)),
        {},
    )


def narrow(rng):
    n, k = scale(rng, 500, 100_000), int(rng.integers(4, 14))
    graph = generators.partial_k_tree(n, k, seed=rng)
    return f"partial_k_tree({n}, {k})", graph, k + int(rng.integers(2, 8)), {}


def listed(rng):
    name, graph, q, _ = sparse(rng, 60_000)
    lists = {v: rng.permutation(q + 4)[2:].tolist() for v in range(0, graph.n, 3)}
    return f"{name}, lists", graph, q + 4, {"lists": lists}


def warm(rng):
    name, graph, *_ = lattice(rng, 100) if rng.random() < 0.5 else sparse(rng, 60_000)
    beta = round(rng.uniform(0.2, 0.9), 2)
    return f"{name}, beta {beta}", graph, int(rng.integers(4, 7)), {"beta": beta}


def weighted(rng):
    name, graph, q, _ = sparse(rng, 60_000)
    return f"{name}, weights", graph, q + 4, {"weights": dict(enumerate(rng.uniform(1, 2, q + 4)))}


def equal_classes(rng):
    name, graph, q, _ = lattice(rng, 50) if rng.random() < 0.5 else sparse(rng, 30_000)
    return f"{name}, quotas", graph, q + 2, {"quotas": "equal"}


def ruled(rng):
    q = int(rng.integers(3, 7))
    if rng.random() < 0.5:
        n = q * scale(rng, 5, 60)
        return f"empty({n}), max_run", generators.empty(n), q, {"quotas": "equal", "max_run": 2}
    rows = scale(rng, 3, 12)
    return (
        f"grid({rows}, {3 * q + 6}), balance",
        generators.grid(rows, 3 * q + 6),
        q + 2,
        {"balance": "row"},
    )


KINDS = [
    sparse,
    power_law,
    lattice,
    planar_map,
    dense,
    narrow,
    listed,
    warm,
    weighted,
    equal_classes,
    ruled,
]


def timed(function, *arguments, **options):
    """The CPU time and the result, or None if refused. A slow call is repeated: kernels load."""
    best, result = math.inf, None
    for _ in range(2):
        start = time.process_time()
        with suppress(kempe.BudgetError):
            result = function(*arguments, seed=1, threads=1, **options)
        best = min(best, time.process_time() - start)
        if result is None or not 0.2 < best < 4:
            break
    return best, result


def regret(number):
    """The seconds of the default and of the quickest method at its level; None if refused."""
    rng = np.random.default_rng(number)
    name, graph, q, options = KINDS[number % len(KINDS)](rng)
    # Counts under lists or rules take far longer than the rest, so only small ones are asked for.
    most = 5000 if options.keys() <= {"beta"} else 40
    task = "count" if graph.n < most and rng.random() < 0.25 else "sample"
    if task == "sample":
        options["size"] = min(int(rng.choice([1, 1, 1, 30, 1000])), 10**6 // graph.n)
    function = getattr(kempe, task)
    took, result = timed(function, graph, q, **options)
    what = f"| {number} | {task} {options.get('size', '')} | {name}, q = {q} | {took:.2f} s"
    if result is None:
        print(what, "| refused |", flush=True)
        return None
    quickest, by, level = took, "", result.guarantee.level
    strong = {
        way.name for way in registry.all_methods() if way.level in LEVELS[LEVELS.index(level) :]
    }
    for method in sorted(strong & set(registry.names_for(task))) if took > 0.2 else ():
        # A method matters only if it is quicker than the default, so it needs no larger budget.
        named = {"method": method, "require": level, "budget": 2 * took / 60}
        seconds, found = timed(function, graph, q, **options, **named)
        if found is not None and seconds < quickest:
            quickest, by = seconds, f"{seconds:.2f} s by {method}"
    verdict = "" if took <= 2 * quickest + 0.2 else "MISSED"
    print(what, f"| {level} by {result.method} | {by} | {verdict} |", flush=True)
    return took, quickest


def main(first=0, count=66):
    # A refusal of a named method is not timed, so the search for advice would only add waiting.
    with patch("kempe.planning.advice._remedies", lambda *arguments: []):
        outcomes = [regret(number) for number in range(first, first + count)]
    took, quickest = np.array([outcome for outcome in outcomes if outcome]).T
    detail = f"{took.size} answered of {count}, in {took.sum():.0f} s"
    within = 100 * np.mean(took <= 2 * quickest + 0.2)
    report("Within 2 times plus 0.2 s", within, "%", at_least=95, detail=detail)
    report("Past 4 times plus 1 s", np.sum(took > 4 * quickest + 1), "inputs", at_most=0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
