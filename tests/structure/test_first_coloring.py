import csv
from itertools import combinations

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import cases

import kempe
from kempe import BudgetError, Graph, NoColoringError
from kempe.model.making import make_problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.obstacles import check_obstacles
from kempe.structure.satisfiability import solve_by_sat

GROTZSCH = [(i, (i + 1) % 5) for i in range(5)] + [
    (5 + i, other) for i in range(5) for other in ((i + 1) % 5, (i - 1) % 5, 10)
]


def find(problem, key=0, limit=10 * SECOND):
    return valid_coloring(problem, np.uint64(key), limit, Runtime())


def assert_colors(problem, coloring):
    assert coloring.shape == (problem.n,)
    assert coloring.max(initial=0) < max(problem.q, 1)
    assert oracle.is_proper(coloring, problem.graph.edges)
    if problem.has_lists:
        assert problem.allowed()[np.arange(problem.n), coloring].all()


@given(cases(), st.sampled_from([1, 50]))
def test_agrees_with_brute_force(case, stride):
    q, lists = case.q, case.lists
    if stride > 1:
        # The same problem, with its colors spread over several words.
        lists = {v: [stride * c for c in lists.get(v, range(q))] for v in range(case.n)}
    problem = make_problem(Graph(case.n, case.edges), q * stride, lists)
    if case.colorings:
        coloring = find(problem)
        assert coloring.dtype == problem.dtype
        assert tuple(coloring // stride) in case.colorings
    else:
        with pytest.raises(NoColoringError):
            find(problem)


@given(cases())
def test_the_solver_alone_agrees_with_brute_force(case):
    problem = make_problem(Graph(case.n, case.edges), case.q, case.lists)
    search = solve_by_sat(problem, np.uint64(0), SECOND)
    if case.colorings:
        assert tuple(list(search)[-1]) in case.colorings
    else:
        with pytest.raises(NoColoringError):
            list(search)


def test_only_a_proof_says_that_no_coloring_exists():
    problem = make_problem(Graph(11, GROTZSCH), 3)
    with pytest.raises(BudgetError):
        find(problem, limit=1000)
    with pytest.raises(NoColoringError, match="SAT"):
        find(problem)


@pytest.mark.parametrize(
    ("spec", "q"),
    [
        (("gnp", 5000, 10), 5),
        (("torus", 60, 60), 3),
        (("grid", 40, 40), 2),
        (("rook", 9), 9),
        (("triangular_torus", 20, 20), 4),
    ],
)
def test_searches_where_greedy_fails_and_keys_differ(spec, q):
    name, *arguments = spec
    seed = {"seed": 1} if name == "gnp" else {}
    problem = make_problem(getattr(kempe.generators, name)(*arguments, **seed), q)
    colorings = [find(problem, key) for key in range(6)]
    for coloring in colorings:
        assert_colors(problem, coloring)
    assert len({coloring.tobytes() for coloring in colorings}) >= (6 if q > 2 else 2)
    assert np.array_equal(find(problem, 0), colorings[0])


def test_the_most_colors():
    problem = make_problem(Graph(70, list(combinations(range(70), 2))), 2**32 - 1)
    assert_colors(problem, find(problem))


K4_WITH_TAIL = [*combinations(range(1, 5), 2), (0, 1)]
PENTAGON_WITH_TAIL = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (1, 5)]


@pytest.mark.parametrize(
    ("edges", "colors", "options", "reason"),
    [
        ([], "", {}, "there are no colors"),
        ([], "RG", {"lists": {"c": []}}, "vertex 'c' has no allowed color"),
        ([(1, 3)], "R", {}, "'b' and 'd' are all neighbors .* only 1 color$"),
        ([(1, 3)], "RGB", {"fixed": {"b": "G", "d": "G"}}, "'b' and 'd' must both have color 'G'"),
        ([(0, 1), (1, 2)], "RG", {"fixed": {"a": "R", "c": "G"}}, "vertex 'b' .* 'a' and 'c'$"),
        (K4_WITH_TAIL, "RGB", {}, "the 4 vertices 'b', 'c', 'd' and 'e' .* only 3 colors"),
        (
            K4_WITH_TAIL,
            "RGBYW",
            {"lists": {"b": [*"RG"], "c": [*"GW"], "d": [*"RW"], "e": [*"RGW"]}},
            "the 4 vertices 'b', 'c', 'd' and 'e' .* only the colors 'R', 'G' and 'W'",
        ),
        (PENTAGON_WITH_TAIL, "RG", {}, "the 5 vertices 'b', 'c', 'd', 'e' and 'f' form a cycle"),
    ],
)
def test_obstacles_are_named(edges, colors, options, reason):
    with pytest.raises(NoColoringError, match=reason):
        check_obstacles(make_problem(Graph("abcdef", edges), list(colors), **options))


def test_a_graph_without_vertices_has_a_coloring():
    assert find(make_problem(Graph(0), 0)).shape == (0,)


def chromatic_numbers():
    if not oracle.PUBLIC_GRAPHS.is_dir():
        return []
    with (oracle.PUBLIC_GRAPHS / "known.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [(row["graph"], int(row["value"])) for row in rows if row["kind"] == "chromatic_number"]


@oracle.needs_public_graphs
@pytest.mark.filterwarnings("ignore:.*self-loop")
@pytest.mark.parametrize(("name", "chi"), chromatic_numbers())
def test_published_chromatic_numbers(name, chi):
    graph = kempe.read_graph(oracle.PUBLIC_GRAPHS / name)
    problem = make_problem(graph, chi)
    assert_colors(problem, find(problem, limit=60 * SECOND))
    with pytest.raises((NoColoringError, BudgetError)):
        find(make_problem(graph, chi - 1), limit=SECOND / 10)
