"""The influence certificate with soft edges and weights, against exact total variation."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from potts_oracle import assert_law, random_potts
from scipy.special import softmax

import kempe
from kempe import generators
from kempe.chains.certificates import influence_sweeps, influences
from kempe.chains.layout import layout_of
from kempe.errors import BudgetError
from kempe.model.graph import Graph
from kempe.model.making import make_problem


def varied(seed, n, betas):
    rng = np.random.default_rng(seed)
    q, beta, hard = int(rng.integers(2, 6)), rng.choice(betas), rng.choice([0, 0, 0.25])
    case = random_potts(seed, n, q, beta, hard, False, seed % 3 == 0)
    table = 10 ** (rng.choice([0.1, 1, 300]) * rng.uniform(-1, 1, (n, q)))
    table = [table, table[[0] * n], table[:0]][seed % 4 % 3]
    case = replace(case, weights={v: dict(enumerate(row)) for v, row in enumerate(table.tolist())})
    case = replace(case, lists={**case.lists, 1: [0]}) if seed % 7 == 0 else case
    return replace(case, couplings=dict.fromkeys(case.edges, 0.7)) if seed % 5 < 2 else case


def problem_of(case):
    return make_problem(Graph(case.n, case.edges), case.q, **case.model)


def heat_bath_laws(case, vertex, neighbors):
    """The vertex's law for all colors of its neighbors, listed or not: an axis for each."""
    edges = [edge for edge in case.edges if vertex in edge]
    own = {name: {vertex: given[vertex]} if vertex in (given := getattr(case, name)) else {}
           for name in ("weights", "lists")}  # fmt: skip
    rows = np.zeros((case.q ** (len(neighbors) + 1), case.n), int)
    rows[:, [*neighbors, vertex]] = list(product(range(case.q), repeat=len(neighbors) + 1))
    logs = replace(case, edges=edges, **own).log_weights(rows)
    return softmax(logs.reshape((case.q,) * (len(neighbors) + 1)), axis=-1)


def test_no_neighbor_has_more_influence_than_its_bound():
    ratios = []
    for seed in range(300):
        case = varied(seed, 5, [0, 0.1, 0.5, 2, 1000, math.inf])
        problem = problem_of(case)
        layout = layout_of(problem)
        if (bounds := influences(layout, problem.list_sizes)) is None:
            continue
        for row, vertex in enumerate(layout.order.tolist()):
            slots = range(layout.indptr[row], layout.indptr[row + 1])
            laws = heat_bath_laws(case, vertex, layout.order[layout.indices[slots]].tolist())
            for axis, slot in enumerate(slots):
                moved = np.moveaxis(laws, axis, 0)
                exact = np.abs(moved[:, None] - moved).sum(axis=-1).max() / 2
                bound = bounds[slot if layout.couplings.size else row]
                assert exact <= bound * (1 + 1e-9) + 1e-12, seed
                ratios += [exact / bound] if bound > 1e-6 else []
    # The bound is often attained, so one that was smaller by a hundredth would fail.
    assert len(ratios) > 1000
    assert np.quantile(ratios, 0.95) > 0.99


def worst_distance(case, order, sweeps):
    """The largest total variation from the law, over all starts, after systematic sweeps."""
    laws, states = np.eye(len(case.states)), case.states
    logs, kernels = case.log_weights(states), []
    for vertex in order:
        rest = np.unique(np.delete(states, vertex, axis=1), axis=0, return_inverse=True)[1]
        kernels.append(softmax(np.where(rest[:, None] == rest, logs, -np.inf), axis=1))
    for kernel in kernels:
        laws = laws @ kernel
    return np.abs(np.linalg.matrix_power(laws, sweeps) - case.chances).sum(axis=1).max() / 2


def test_the_certified_sweeps_bring_every_start_within_the_bound():
    certified = 0
    for seed in range(40):
        case = varied(seed, 4, [0.1, 0.5, 1.5])
        problem = problem_of(case)
        layout = layout_of(problem)
        if found := influence_sweeps(layout, problem.list_sizes, [0.3, 0.01][seed % 2], 100):
            certified += 1
            assert worst_distance(case, layout.order, found[0]) <= found[1] + 1e-10, seed
    assert certified > 20


@pytest.mark.parametrize(
    "case",
    [
        random_potts(1, beta=0.5, hard=0),
        random_potts(2, n=4, q=9, beta=0.9, hard=0.4),
        random_potts(3, n=4, q=12, beta=math.inf),
    ],
)
def test_proved_rows_have_the_law(case):
    options = {"method": "glauber", "require": "proved", "eps": 1e-4, "seed": 1, "threads": 1}
    rows = kempe.sample(Graph(case.n, case.edges), case.q, 600_000, **case.model, **options)
    assert rows.guarantee.level == "proved"
    assert_law(rows.array, case)


@pytest.mark.parametrize(
    ("graph", "q", "warm", "cold"),
    [
        (generators.grid(60, 60), 2, 0.45, 0.9),
        (generators.grid(60, 60), 3, 0.5, 2),
        (generators.gnp(3000, 10, seed=1), 3, 0.15, 1),
        (generators.regular(2000, 40, seed=1), 5, 0.06, 1),
    ],
)
def test_it_holds_at_high_temperature_with_far_fewer_colors_than_neighbors(graph, q, warm, cold):
    options = {"method": "glauber", "require": "proved", "threads": 1}
    assert kempe.sample(graph, q, beta=warm, **options).guarantee.level == "proved"
    with pytest.raises(BudgetError, match="influence certificate"):
        kempe.sample(graph, q, beta=cold, **options)
