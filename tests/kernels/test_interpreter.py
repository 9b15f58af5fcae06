"""An interpreted kernel leaves the very bits that its compiled code does."""

import copy
import gc
import math
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from potts_oracle import random_potts
from rule_oracle import random_ruled

import kempe
from kempe import generators
from kempe.io.problems import as_problem
from kempe.kernels import interpreter, jit
from kempe.kernels.model.adjacency import scatter_edges
from kempe.runtime import Runtime
from kempe.structure.backtracking import Backtracking

MAP = Path(__file__).parents[2] / "examples" / "map.csv"


def bits_of(value):
    if isinstance(value, tuple):
        return list(map(bits_of, value))
    return value.tobytes() if isinstance(value, np.ndarray) else value


@pytest.fixture
def compared(monkeypatch):
    """Run each interpretable kernel both ways. It collects the names of those that ended."""
    names = set()

    def both_ways(self, *arguments):
        copies = copy.deepcopy(arguments)
        done, result = interpreter.attempt(self.interpreted, copies, interpreter.StepLimit(50_000))
        if not done:
            assert bits_of(copies) == bits_of(arguments), self.__name__
            return self.native(*arguments)
        expected = self.native(*arguments)
        assert (result, bits_of(copies)) == (expected, bits_of(arguments)), self.__name__
        names.add(self.__name__)
        return expected

    monkeypatch.setattr(jit._Interpretable, "__call__", both_ways)
    return names


def backtrack_and_probe(problem):
    arguments = problem, problem.color_classes, np.ones(problem.q, np.int64)
    list(Backtracking(*arguments).batches(8000, Runtime()))
    Backtracking(*arguments).estimate(4000)


@pytest.mark.slow
def test_both_ways_agree_on_random_problems(compared, tmp_path):
    rng = np.random.default_rng(0)
    for seed in range(120):
        n, q = int(rng.integers(2, 14)), int(rng.choice([2, 3, 4, 5, 9, 17, 40, 70, 300]))
        beta = rng.choice([math.inf, math.inf, 0.5, 900])
        weighted, listed = rng.random(2) < 0.4
        case = random_potts(seed, n, q, beta, weighted=weighted and q < 9, listed=listed)
        graph, model = kempe.Graph(n, case.edges + case.edges[:1]), case.model
        if seed % 10 == 0:
            model["weights"] = {0: 1e300, 1: 1e-300}
        model |= {"threads": 1, "require": "exact", "budget": 0.003}
        with suppress(kempe.NoColoringError, kempe.BudgetError):
            kempe.sample(graph, q, int(rng.choice([1, 3, 40])), seed=seed, **model)
            kempe.marginals(graph, q, **model)
            kempe.count(graph, q, **model)
    for seed, rules in enumerate([["quotas"], ["loads", "balance"], ["gap"], ["pooled"], []] * 3):
        case = random_ruled(seed, rules, n=5, q=4, beta=math.inf, weighted=False, listed=seed > 4)
        problem = as_problem(kempe.Graph(case.n, case.edges), case.q, **case.keywords(kempe.Rule))
        backtrack_and_probe(problem)
    backtrack_and_probe(as_problem(generators.rook(3), 3))
    backtrack_and_probe(as_problem(generators.path(2), 70))
    assert not kempe.count(generators.grid(4, 4, diagonals=True), 6, quotas={0: 5})
    assert not kempe.count(generators.complete(5), 4)
    kempe.count(generators.grid(9, 9), 3, method="treewidth")
    kempe.sample(generators.cycle(5), 10**9, 3, fixed={0: 7}, forbidden={1: [8]}, threads=1)
    kempe.Chain(generators.grid(3, 3), 4, threads=1)
    path = tmp_path / "edges.csv"
    path.write_text("from,to\n" + "".join(f"é{v},x {v * 7 % 90}\n" for v in range(90)), "utf-8")
    kempe.read_graph(path)
    kernels = {each.__name__ for each in gc.get_objects() if type(each) is jit._Interpretable}
    assert kernels - compared == set()


def test_a_run_that_is_too_long_changes_nothing():
    pairs = np.arange(40, dtype=np.uint32) % 7
    arguments = pairs, np.zeros(9, np.uint32), np.zeros(40, np.uint32)
    done, _ = interpreter.attempt(scatter_edges.interpreted, arguments, interpreter.StepLimit(300))
    assert not done
    assert not any(array.any() for array in arguments[1:])


def test_a_small_job_needs_no_numba_and_gives_the_same_rows():
    program = (
        "import sys, kempe\n"
        f"rows = kempe.sample(kempe.read_graph({str(MAP)!r}), 4, 20, seed=1).array\n"
        "print(rows.tolist(), 'numba' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    rows = kempe.sample(kempe.read_graph(MAP), 4, 20, seed=1).array
    assert printed.stdout == f"{rows.tolist()} False\n"
