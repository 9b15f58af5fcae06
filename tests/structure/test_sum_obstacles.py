import math
import signal
from dataclasses import replace
from threading import Timer

import numpy as np
import pytest
from rule_oracle import random_ruled

import kempe
from kempe import Graph, NoColoringError, Rule, generators
from kempe.io.problems import as_problem
from kempe.runtime import SECOND, SLICE
from kempe.structure.satisfiability import solve_by_sat
from kempe.structure.sum_obstacles import sum_obstacle


def test_every_obstacle_is_real():
    reasons, rng = [], np.random.default_rng(0)
    for seed in range(400):
        kinds = ["loads"] * (seed % 3 > 0) + [["pooled"], ["rules"], [], []][seed % 4]
        case = random_ruled(seed, kinds, 6, 3, 1, beta=math.inf, weighted=False, listed=seed % 2)
        total = round(sum(case.stated.get("loads", dict.fromkeys(range(6), 1)).values()))
        sizes = rng.multinomial(total, rng.dirichlet([2] * 3)).tolist()
        quotas = {c: (size, size + 1 + int(rng.integers(2))) for c, size in enumerate(sizes)}
        stated = {name: value for name, value in case.stated.items() if name != "slack"}
        case = replace(case, stated=stated | {"quotas": quotas})
        problem = as_problem(Graph(case.n, case.edges), case.q, **case.keywords(Rule))
        if reason := sum_obstacle(problem.hard):
            assert not len(case.states), reason
            reasons.append(reason)
    for words in (
        "in all",
        "brings a load",
        "may take only",
        "the lists allow",
        "mutual",
        "rules[",
    ):
        assert any(words in reason for reason in reasons), words


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ({"quotas": {0: 40}}, "color 0 must get at least 40 vertices, .* 24 groups .* room for 24"),
        ({"quotas": {0: 1}, "fixed": {"A1": 0, "H12": 0}}, "'A1' and 'H12' may take only color 0"),
        ({"quotas": 13}, "quotas .* at least 104 vertices in all, but they share 96"),
        ({"rules": [Rule(["A1", "A2"], low=2, colors=[3])]}, r"rules\[0\]: color 3 must get"),
        ({"gap": 8}, "the gap of 8 between the neighbors 'A1' and 'A2' needs more than 8 colors"),
    ],
)
def test_a_plate_says_why_its_rules_fail(model, reason):
    with pytest.raises(NoColoringError, match=reason):
        kempe.color(generators.plate(96, diagonals=True), 8, **model)


def test_the_solver_names_only_the_rules_at_fault():
    model = {"quotas": "equal", "max_run": 1, "balance": {0: "a", 2: "a"}, "gap": 1}
    with pytest.raises(NoColoringError, match=r"keeps both max_run\S* and balance[^,]*$") as proof:
        kempe.color(Graph(8), 2, **model)
    assert "quotas" not in str(proof.value)
    with pytest.raises(NoColoringError, match=r"keeps gap$"):
        kempe.color(generators.cycle(5), 4, gap=2, quotas=(0, 3))


def test_the_solver_keeps_to_its_slices_and_survives_ctrl_c():
    problem = as_problem(generators.gnp(100, 50, seed=1), 13)
    search = solve_by_sat(problem, np.uint64(0), 10 * SECOND)
    works = [next(search) for _ in range(8)]
    assert 0 < max(works) < SLICE

    def interrupt_it():
        Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()
        sum(search)

    with pytest.raises(KeyboardInterrupt):
        interrupt_it()
