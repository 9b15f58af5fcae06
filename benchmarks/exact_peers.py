"""Times one peer on one graph, for exact.py. It needs the peer, and not kempe.

It reads the job as JSON, and prints the CPU seconds and the answer. Imports are not timed.
"""

import importlib
import itertools
import json
import resource
import signal
import sys

import numpy as np

ABSENT = 3


def one_hot_clauses(n, edges, q):
    for v in range(n):
        own = range(v * q + 1, v * q + q + 1)
        yield list(own)
        yield from ([-a, -b] for a, b in itertools.combinations(own, 2))
    yield from ([-(u * q + c + 1), -(v * q + c + 1)] for u, v in edges for c in range(q))


def proper_share(ones, edges):
    """The share of the (rows, n, q) one-hot arrays that are proper colorings."""
    colors, (u, v) = ones.argmax(axis=2), np.transpose(edges)
    return ((ones.sum(axis=2) == 1).all(axis=1) & (colors[:, u] != colors[:, v]).all(axis=1)).mean()


def cotengra(module, n, edges, q, size):
    tensors, isolated = [1 - np.eye(q)] * len(edges), n - np.unique(edges).size
    total = module.array_contract(tensors, list(map(tuple, edges)), (), cache_expression=False)
    return lambda: float(total) * q**isolated


def pyganak(module, n, edges, q, size):
    counter = module.Counter()
    counter.add_clauses(list(one_hot_clauses(n, edges, q)))
    total = counter.count()
    return lambda: int(total)


def sage(module, n, edges, q, size):
    polynomial = module.Graph(list(map(tuple, edges))).chromatic_polynomial()
    return lambda: list(map(int, polynomial.list()))


def dwave(module, n, edges, q, size):
    import dimod

    model = dimod.BinaryQuadraticModel(dict.fromkeys(range(n * q), -1), {}, 0, "BINARY")
    for a, b in (clause for clause in one_hot_clauses(n, edges, q) if clause[0] < 0):
        model.add_quadratic(-a - 1, -b - 1, 2)
    found = module.TreeDecompositionSampler().sample(model, size, marginals=False, beta=40, seed=1)
    ones = found.record.sample[:, np.argsort(found.variables)]
    return lambda: proper_share(ones.reshape(-1, n, q), edges)


def pycmsgen(module, n, edges, q, size):
    solver, models = module.Solver(seed=1), []
    for clause in one_hot_clauses(n, edges, q):
        solver.add_clause(clause)
    for _ in range(size):
        solver.solve()
        models.append(solver.get_model())
    return lambda: proper_share((np.array(models) > 0).reshape(-1, n, q), edges)


PEERS = {
    "cotengra": (cotengra, "cotengra"),
    "pyganak": (pyganak, "pyganak"),
    "Sage": (sage, "passagemath_graphs"),
    "dwave-samplers": (dwave, "dwave.samplers"),
    "pycmsgen": (pycmsgen, "pycmsgen"),
}


def cpu_seconds():
    # While a timer is set, time.process_time moves only once a tick.
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def main():
    job = json.load(sys.stdin)
    solve, name = PEERS[job["peer"]]
    try:
        module = importlib.import_module(name)
    except ImportError:
        sys.exit(ABSENT)
    # A warm-up, for what the peer imports lazily.
    solve(module, 20, [[v, (v + 1) % 20] for v in range(20)], 3, 1)
    signal.setitimer(signal.ITIMER_PROF, job["cap"])
    resource.setrlimit(resource.RLIMIT_AS, (2**34,) * 2)
    start = cpu_seconds()
    answer = solve(module, job["n"], job["edges"], job["q"], job["size"])
    seconds = cpu_seconds() - start
    print(json.dumps([seconds, answer()]))


if __name__ == "__main__":
    main()
