"""Each condition, on claims whose truth is known."""

import math

import numpy as np
import pytest
import traps

import kempe
from kempe import ChecksFailedError, generators
from kempe.evidence import thresholds
from kempe.evidence.acceptance import checked_answer
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.conditions import (
    hidden_coloring,
    hot_and_cold,
    irreducibility,
    unvisited_colors,
)
from kempe.evidence.conditions.importance_weights import ImportanceWeights, Trial
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.starts import unlike_starts
from kempe.evidence.turn import Evidence, Turn
from kempe.io.problems import as_problem
from kempe.runtime import SECOND, Runtime

RUN = np.uint64(1), 16 * SECOND, Runtime()


def turn_at(problem, **found):
    return Turn(Evidence(problem, **found), *RUN)


def chain_claim(problem, rows):
    rows = np.array(rows, problem.dtype)
    return Claim(None, Basis.CHAIN_STATES, rows, None, dynamics_for(problem))


def crystal(beta, side=15):
    trap = traps.crystal_at(side, beta)
    return as_problem(kempe.Graph(trap.n, trap.edges), 5, beta=beta)


def test_the_table_has_at_most_thirty_thresholds():
    assert sum(name.isupper() for name in vars(thresholds)) <= 30


def test_an_estimate_below_what_other_runs_found_is_refused():
    problem = as_problem(generators.cycle(9), 5)
    evidence = Evidence(problem, [Trial(None, ImportanceWeights(np.full(64, 12.0)), None)])

    def claiming(answer, log_z):
        return lambda _: Claim(answer, Basis.WEIGHTED_RUNS, np.empty((0, 9)), log_z)

    assert checked_answer(claiming("yes", (11.9, 12.1)), evidence, *RUN) == "yes"
    with pytest.raises(ChecksFailedError, match="found more colorings"):
        checked_answer(claiming("no", (11.0, 11.2)), evidence, *RUN)


PRISM = [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5), (0, 3), (1, 4), (2, 5)]
PROPER, CLASHING = [0, 1, 2, 1, 2, 0], [0, 0, 0, 1, 2, 0]


def test_a_cold_edge_is_hard_until_it_is_seen_to_clash():
    warm, cold = (as_problem(kempe.Graph(6, PRISM), 3, beta=beta) for beta in (2, 9))
    irreducibility.check(chain_claim(warm, [PROPER]), turn_at(warm))
    irreducibility.check(chain_claim(cold, [PROPER, CLASHING]), turn_at(cold))
    with pytest.raises(ChecksFailedError, match="too rare"):
        irreducibility.check(chain_claim(cold, [PROPER]), turn_at(cold))


def test_the_penalty_chain_cannot_swap_along_cold_edges():
    """Kempe moves connect the colorings of an even ring, but only those that follow its edges."""
    teeth = [(v, 6 + v) for v in range(6)]
    graph = kempe.Graph(12, [*generators.cycle(6).edges.tolist(), *teeth])
    model, row = {"beta": 20, "couplings": dict.fromkeys(teeth, math.inf)}, [0, 1] * 3 + [2] * 6
    free, ruled = (as_problem(graph, 3, **model, **rule) for rule in ({}, {"quotas": (1, None)}))
    irreducibility.check(chain_claim(free, [row]), turn_at(free))
    claim = chain_claim(ruled, [row])
    claim.dynamics.everywhere = True
    with pytest.raises(ChecksFailedError, match="too rare"):
        irreducibility.check(claim, turn_at(ruled))


def test_weighted_runs_may_not_lack_a_class_that_a_chain_often_comes_back_to():
    """The heavy vertex has each color half of the time, and changes readily."""
    model = {"quotas": {0: (10, 22), 1: (10, 22)}, "loads": {0: 4}, "weights": {1: {0: 2}}}
    problem = as_problem(kempe.Graph(29, [(1, 28)]), 2, **model)
    chain = chain_claim(problem, [[0] * 13 + [1] * 16])
    unvisited_colors.check(chain, turn_at(problem))
    with pytest.raises(ChecksFailedError, match="no run gave vertex 0 the color 1"):
        unvisited_colors.check(Claim(None, Basis.WEIGHTED_RUNS, chain.rows, None), turn_at(problem))


def test_a_light_color_is_missing_until_it_is_seen():
    """A fourth color would connect the prism's colorings."""
    problem = as_problem(kempe.Graph(6, PRISM), 4, weights={3: 1e-9})
    seen = [np.where(np.arange(6) == vertex, 3, PROPER) for vertex in range(6)]
    irreducibility.check(chain_claim(problem, seen), turn_at(problem))
    with pytest.raises(ChecksFailedError, match="too rare"):
        irreducibility.check(chain_claim(problem, [PROPER]), turn_at(problem))


def test_fixed_neighbors_shorten_the_lists_in_the_proof():
    def proof(q):
        problem = as_problem(generators.complete(4), q, fixed={0: 0, 1: 1})
        return irreducibility.single_site_proof(problem)

    assert proof(5)
    assert not proof(4)


@pytest.mark.parametrize(("weight", "passes"), [(1e-30, True), (1e30, False)])
def test_a_heavy_vertex_is_tried_in_the_color_that_it_never_took(weight, passes):
    model = {"quotas": {0: 20, 1: 12}, "loads": {0: 8}, "weights": {0: {1: weight}}}
    problem = as_problem(kempe.Graph(25, [(1, 24)]), 2, **model)
    claim = chain_claim(problem, [[0] * 13 + [1] * 12])
    if passes:
        unvisited_colors.check(claim, turn_at(problem))
    else:
        with pytest.raises(ChecksFailedError, match="no run gave vertex 0 the color 1"):
            unvisited_colors.check(claim, turn_at(problem))


def test_a_color_that_cannot_be_had_is_passed_over():
    problem = as_problem(kempe.Graph(25, [(1, 24)]), 2, quotas={0: 27, 1: 5}, loads={0: 8})
    unvisited_colors.check(chain_claim(problem, [[0] * 20 + [1] * 5]), turn_at(problem))


def states_from(problem, start):
    chains = kempe.Chain(problem.graph, 5, beta=problem.beta, chains=32, start=start, seed=1)
    return chains.run(100).array


def test_a_superheated_crystal_is_refused_and_the_disordered_phase_is_not():
    """At this temperature the crystal is metastable: its ln Z is about 9, and the other's 18."""
    problem, (row, column) = crystal(2.1), np.divmod(np.arange(225), 15)
    ordered = (2 * row + column) % 5

    def check(start, log_z):
        claim = Claim(None, Basis.WEIGHTED_RUNS, states_from(problem, start), (log_z, log_z))
        hot_and_cold.check(claim, turn_at(problem, ground_states=[ordered]))

    with pytest.raises(ChecksFailedError, match="cooled slowly stay at a higher energy"):
        check(ordered, 9.0)
    check(np.zeros(225, int), 60.0)
    with pytest.raises(ChecksFailedError, match="ground state stay at a lower energy"):
        check(np.zeros(225, int), 12.0)


def test_a_coloring_that_could_hide_is_searched_for():
    hidden_coloring.check(warm := turn_at(crystal(1.0)))
    hidden_coloring.check(cold := turn_at(crystal(2.4)))
    assert not warm.evidence.ground_states
    assert cold.problem.log_weight_of_each(np.array(cold.evidence.ground_states)).tolist() == [0]


def test_a_search_that_settles_nothing_ends_in_a_refusal():
    trap = traps.planted(np.random.default_rng(0))
    evidence = Evidence(as_problem(kempe.Graph(trap.n, trap.edges), trap.q, **trap.model))
    with pytest.raises(kempe.TooExpensiveError, match="could outweigh"):
        hidden_coloring.check(Turn(evidence, np.uint64(1), SECOND / 2, Runtime()))


def test_a_small_frustrated_problem_is_still_answered():
    graph, model = generators.complete(9), {"beta": 6.0, "seed": 1}
    exact = kempe.count(graph, 6, require="exact", **model).log
    assert math.isclose(kempe.count(graph, 6, method="annealing", **model).log, exact, abs_tol=0.1)


def test_eight_starts_split_the_colors_between_two_sides_in_every_way():
    problem = as_problem(generators.complete_bipartite(60, 50), 5)
    starts = unlike_starts(problem, 8, np.uint64(1), SECOND, Runtime())
    assert {np.unique(start[:60]).size for start in starts} == {1, 2, 3, 4}
