"""Equal components are counted once, and share that count's error."""

import math

import numpy as np
import pytest
from potts_oracle import Potts

import kempe
from kempe.io.problems import as_problem
from kempe.model.results import Count, Guarantee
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
    assert whole.guarantee.reason == "in the weakest of 4 parts, within 1%"
