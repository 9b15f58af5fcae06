"""Equal components are counted once, and share that count's error."""

import math
from functools import partial

import networkx as nx
import numpy as np
import pytest
from potts_oracle import Potts

import kempe
from kempe.io.problems import as_problem
from kempe.methods.base import Job
from kempe.model.results import Count, Guarantee
from kempe.planning.choosing import make_plan
from kempe.planning.tree import Request, leaves_of
from kempe.reductions.components import Components

EDGES = [(v, v + 1) for v in range(0, 8, 2)]


def split_of(case):
    problem = as_problem(kempe.Graph(case.n, case.edges), case.q, **case.model)
    return Components(problem, "count", 4, list(np.array(EDGES)))


@pytest.mark.parametrize(
    "difference",
    [{"lists": {3: [0, 1]}}, {"weights": {3: {0: 2.0}}}, {"couplings": {(2, 3): math.inf}}],
)
def test_only_equal_parts_are_merged(difference):
    split = split_of(Potts(8, EDGES, 3, beta=1.0, **difference))
    assert split.repeats == [3, 1]


def test_the_errors_of_copies_add_up_and_the_reason_is_one_parts():
    part = Count(2.0, (1.99, 2.01), Guarantee("estimated", None, "within 1%"), "switching")
    whole = split_of(Potts(8, EDGES, 3)).count([part])
    assert whole.interval == pytest.approx((7.96, 8.04))
    assert whole.guarantee.reason == "in the least certain of 4 parts, within 1%"


def test_rules_inside_components_leave_them_independent():
    ring, rule = kempe.generators.cycle(40).edges, partial(kempe.Rule, low=13, high=14)
    one = kempe.count(kempe.Graph(40, ring), 3, rules=[rule(range(40))], seed=1)
    graph = kempe.Graph(100, np.vstack([ring, ring + 40, [(v, v + 1) for v in range(80, 99)]]))
    rules = [rule(range(40)), rule(range(40, 80))]
    reductions = kempe.explain(graph, 3, rules=rules).reductions
    assert reductions == ["split into 3 components", "peel 20 of the vertices, exactly"]
    whole = kempe.count(graph, 3, rules=rules, seed=1)
    assert whole.log == pytest.approx(2 * one.log + math.log(3 * 2**19), abs=0.2)
    assert not kempe.explain(
        graph, 3, rules=[rule(range(1, 81, 2)), rule(range(50, 90))]
    ).reductions


def test_a_dear_part_gets_more_of_a_counts_error():
    graphs = [kempe.generators.gnp(n, 10, seed=1).to_networkx() for n in (100, 3000)]
    problem = as_problem(nx.disjoint_union_all(graphs), 15)
    plan = make_plan(Request(problem, "count", Job(60e9, rel_error=0.01), "estimated", "auto"))
    small, large = sorted(leaves_of(plan), key=lambda leaf: leaf.request.problem.n)
    errors = [math.log1p(leaf.request.job.rel_error) for leaf in (small, large)]
    assert math.hypot(*errors) == pytest.approx(math.log1p(0.01))
    assert errors[1] > 1.2 * errors[0]
