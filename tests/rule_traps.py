"""Random problems in which rules make a bottleneck, with known answers. Only `verdict` calls kempe.

    python tests/rule_traps.py [FAMILY ...] [--seeds A:B] [--budget X] [--methods NAME ...]

prints how often each method is right, refuses or is wrong. A named method turns the exact routes
off, so that the statistical checks alone must hold.
"""

import argparse
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

ROWS = 300


@dataclass
class Trap:
    """`log` is ln Z. `event` maps rows to columns of booleans, whose chances are `chances`."""

    n: int
    q: int
    model: dict
    log: float
    event: Callable
    chances: object
    edges: list = field(default_factory=list)
    # The arguments of each `Rule`.
    rules: list = field(default_factory=list)


def log_choose(n, k):
    return gammaln(n + 1) - gammaln(np.add(k, 1)) - gammaln(np.subtract(n + 1, k))


def log_with_pairs(pairs, sizes):
    """ln of the assignments with these class sizes in which so many disjoint pairs all differ."""
    if min(sizes) < 0:
        return -math.inf
    # By inclusion and exclusion. Term j counts the ways for j given pairs to agree.
    terms = [Fraction(1)] + [0] * pairs
    for size in sizes:
        own = [Fraction(math.perm(size, 2 * i), math.factorial(i)) for i in range(pairs + 1)]
        terms = [sum(terms[j - i] * own[i] for i in range(j + 1)) for j in range(pairs + 1)]
    n = sum(sizes)
    share = sum(
        (-1) ** j * math.perm(pairs, j) * term / math.perm(n, 2 * j) for j, term in enumerate(terms)
    )
    return math.log(share) + gammaln(n + 1) - gammaln(np.add(sizes, 1)).sum()


def disjoint_pairs(first, pairs):
    return [(first + 2 * i, first + 2 * i + 1) for i in range(pairs)]


def heavy_vertex(rng):
    """A heavy vertex whose strong weights about make up for the sizes of the small classes."""
    q, load, pairs = int(rng.integers(3, 6)), int(rng.integers(8, 20)), 10
    sizes = (load + rng.integers(3, 65, q)).tolist()
    left = [[k - load * (c == own) for c, k in enumerate(sizes)] for own in range(q)]
    logs = np.array([log_with_pairs(pairs, each) for each in left])
    tilts = logs.max() - logs + rng.uniform(-1.5, 1.5, q)
    weights = {0: dict(enumerate(np.exp(tilts).tolist()))}
    model = {"quotas": dict(enumerate(sizes)), "loads": {0: load}, "weights": weights}
    answer = logsumexp(logs + tilts), lambda rows: rows[:, :1] == range(q), softmax(logs + tilts)
    return Trap(sum(sizes) - load + 1, q, model, *answer, disjoint_pairs(1, pairs))


def two_families(rng):
    """Two families that each stay together, among single people in equal groups."""
    q, size, pairs = int(rng.integers(3, 8)), int(rng.integers(25, 80)), 8
    first, second = rng.integers(4, 11, 2).tolist()
    together = dict.fromkeys(range(first), "a") | dict.fromkeys(range(first, first + second), "b")
    shared = math.log(q) + log_with_pairs(pairs, [size - first - second] + [size] * (q - 1))
    parted = log_with_pairs(pairs, [size - first, size - second] + [size] * (q - 2))
    log = np.logaddexp(shared, parted + math.log(q * (q - 1)))
    answer = log, lambda rows: rows[:, [0]] == rows[:, [first]], math.exp(shared - log)
    model = {"quotas": "equal", "together": together}
    return Trap(q * size, q, model, *answer, disjoint_pairs(first + second, pairs))


def crossed_strata(rng):
    """Two balanced attributes. Like rows trade freely, but their table moves only by fours."""
    cell = 2 * int(rng.integers(5, 300))
    kinds, counts = np.arange(4).repeat(cell), np.arange(cell + 1)
    # The count of one cell in the first color settles the other three.
    logs = 4 * log_choose(cell, counts)
    cuts = cell / 2 + math.sqrt(cell) / 4 * np.array([-1.2, -0.4, 0.4, 1.2])
    chances = [softmax(logs)[counts <= cut].sum() for cut in cuts]
    model = {"balance": [dict(enumerate(kinds // 2)), dict(enumerate(kinds % 2))]}

    def event(rows):
        return (rows[:, :cell] == 0).sum(axis=1, keepdims=True) <= cuts

    return Trap(4 * cell, 2, model, logsumexp(logs), event, chances)


def coprime_loads(rng):
    """An exact sum of two coprime loads, whose solutions lie many vertices apart."""
    small, large = [(2, 3), (3, 5), (4, 7), (5, 8), (7, 11)][rng.integers(5)]
    smalls, larges = rng.integers(2 * large, 5 * large, 2).tolist()
    i, j = (smalls - large) // 2, (larges + small) // 2
    logs = log_choose(smalls, [i, i + large]) + log_choose(larges, [j, j - small])
    ways = [(a, b) for a in range(smalls + 1) for b in range(larges + 1)]
    ways = [(a, b) for a, b in ways if (a - i) * small == (j - b) * large]
    log = logsumexp([log_choose(smalls, a) + log_choose(larges, b) for a, b in ways])
    loads = dict(enumerate([small] * smalls + [large] * larges))
    model = {"quotas": {0: i * small + j * large}, "loads": loads}

    def event(rows):
        return (rows[:, :smalls] == 0).sum(axis=1, keepdims=True) == [i, i + large]

    return Trap(smalls + larges, 2, model, log, event, np.exp(np.array(logs) - log))


def two_bands(rng):
    """A complete bipartite graph with a gap: one side takes the low colors, or the other does."""
    q, (left, right) = int(rng.integers(6, 11)), rng.integers(2, 14, 2).tolist()
    gap, weight, ways = int(rng.integers(2, q // 2 + 1)), float(rng.uniform(2, 9)), np.zeros(q)
    for size in range(1, min(left, q) + 1):
        # The ways for the left side to use a given set of colors, each at least once.
        onto = sum((-1) ** i * math.comb(size, i) * (size - i) ** left for i in range(size + 1))
        for used in combinations(range(q), size):
            free = sum(all(abs(c - d) >= gap for d in used) for c in range(q))
            ways[list(used)] += onto / size * free**right
    ways[0] *= weight
    edges = [(u, left + v) for u in range(left) for v in range(right)]
    answer = math.log(ways.sum()), lambda rows: rows[:, :1] == range(q), ways / ways.sum()
    return Trap(left + right, q, {"gap": gap, "weights": {0: {0: weight}}}, *answer, edges)


def crowded_runs(rng):
    """One condition fills nearly all the room that a limit on runs leaves it."""
    run, rare, spare = int(rng.integers(2, 5)), int(rng.integers(8, 40)), int(rng.integers(1, 3))
    # The rare trials leave rare + 1 gaps. So few places are empty that no gap need be.
    spare, gaps = min(spare, run - 1), rare + 1
    n, ways = rare + run * gaps - spare, math.comb(gaps + spare - 1, spare)
    half = gaps // 2
    # Trial number `half` of the rare ones is as late as can be if no gap before it is short.
    chance = math.comb(gaps - half + spare - 1, spare) / ways
    model = {"quotas": {0: rare}, "max_run": run}

    def event(rows):
        return (rows[:, : half * (run + 1) - 1] == 0).sum(axis=1, keepdims=True) < half

    return Trap(n, 2, model, math.log(ways), event, chance)


def ring_of_lists(rng):
    """Each list has two neighboring groups of a ring. A change must go all the way around."""
    q, size = int(rng.integers(4, 30)), int(rng.choice([1, 3, 5]))
    lists = {v: [v // size, (v // size + 1) % q] for v in range(q * size)}
    weight, staying = float(rng.uniform(1.5, 4)), np.arange(size + 1)
    logs = q * log_choose(size, staying) + staying * math.log(weight)
    model = {"quotas": "equal", "lists": lists, "weights": {v: {0: weight} for v in range(size)}}

    def event(rows):
        return (rows[:, :size] == 0).sum(axis=1, keepdims=True) == staying

    return Trap(q * size, q, model, logsumexp(logs), event, softmax(logs))


def alternating_pools(rng):
    """Of each two vertices in turn, one has a color of the pool. So there are two phases."""
    n, q = 2 * int(rng.integers(3, 16)) + 1, int(rng.integers(3, 6))
    pool = int(rng.integers(1, q))
    bounds = {"low": 1, "high": 1, "colors": list(range(pool)), "pooled": True}
    rules = [{"vertices": [v, v + 1], **bounds} for v in range(n - 1)]
    log = n // 2 * math.log(pool * (q - pool)) + math.log(q)
    return Trap(n, q, {}, log, lambda rows: rows[:, :1] < pool, pool / q, rules=rules)


def balanced_square(rng):
    """Balance on rows and columns makes a Latin square. Trades cannot leave a cyclic one."""
    side = int(rng.choice([4, 5]))
    cells = np.arange(side**2)
    model = {"balance": [dict(enumerate(cells // side)), dict(enumerate(cells % side))]}
    # Of the reduced squares, 1 in 4 of side 4 has 12 subsquares, and 6 in 56 of side 5 have none.
    reduced, subsquares, chance = {4: (4, 12, 1 / 4), 5: (56, 0, 6 / 56)}[side]
    log = math.log(reduced * math.factorial(side) * math.factorial(side - 1))

    def event(rows):
        same = rows.reshape(-1, side, 1, side, 1) == rows.reshape(-1, 1, side, 1, side)
        found = (same & same.swapaxes(3, 4)).sum(axis=(1, 2, 3, 4)) - side**2
        return found[:, None] == 4 * subsquares

    return Trap(side**2, side, model, log, event, chance)


FAMILIES = [
    heavy_vertex,
    two_families,
    crossed_strata,
    coprime_loads,
    two_bands,
    crowded_runs,
    ring_of_lists,
    alternating_pools,
    balanced_square,
]


def verdict(trap, task, rows=ROWS, **options):
    """Whether kempe is "right", "wrong" or "refused". Chance alone makes it wrong once in 10⁴."""
    import kempe

    graph, rules = kempe.Graph(trap.n, trap.edges), [kempe.Rule(**each) for each in trap.rules]
    options |= trap.model | ({"rules": rules} if rules else {}) | {"threads": 1}
    try:
        if task == "count":
            count = kempe.count(graph, trap.q, rel_error=0.2, **options)
            right = abs(count.log - trap.log) <= 1e-6 + np.ptp(count.interval)
        else:
            seen = trap.event(kempe.sample(graph, trap.q, rows, **options).array).mean(axis=0)
            errors = np.sqrt(np.multiply(trap.chances, np.subtract(1, trap.chances)) / rows)
            right = (abs(seen - trap.chances) <= 0.01 + 4.2 * errors).all()
    except kempe.BudgetError:
        return "refused"
    return "right" if right else "wrong"


def survey(family, task, seeds, **options):
    start = time.process_time()
    said = {s: verdict(family(np.random.default_rng(s)), task, seed=s, **options) for s in seeds}
    tally, wrong = Counter(said.values()), [seed for seed in seeds if said[seed] == "wrong"]
    cells = [family.__name__, task, options["method"], tally["right"], tally["refused"], wrong or 0]
    print("|", *(f"{x} |" for x in cells), f"{time.process_time() - start:.0f} s |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--seeds", default="0:10")
    parser.add_argument("--budget", type=float, default=1.0)
    parser.add_argument("--methods", nargs="+", default=["auto", "penalty", "annealing"])
    parser.add_argument("--tasks", nargs="+", default=["sample", "count"])
    asked = parser.parse_args()
    seeds = range(*map(int, asked.seeds.split(":")))
    print("| Family | Task | Method | Right | Refused | Wrong seeds | Time |")
    for family in FAMILIES:
        for task in asked.tasks if family.__name__ in (asked.families or [family.__name__]) else []:
            for method in asked.methods:
                if (task, method) != ("count", "penalty"):
                    survey(family, task, seeds, method=method, budget=asked.budget)
