import networkx as nx
import numpy as np
import pytest
from oracle import LOPSIDED_LISTS
from theory import atlas

from kempe import InputError, NoColoringError, theory


def test_states_are_the_brute_force_colorings_in_order():
    for graph in atlas.graphs(5):
        for case in atlas.tight_lists(graph, 1), atlas.case_of(graph, atlas.max_degree(graph) + 1):
            space = theory.state_space(graph, case.q, lists=case.lists)
            assert list(map(tuple, space.array.tolist())) == case.colorings
            assert space.index(space.array).tolist() == list(range(len(space)))


def test_states_carry_the_users_names():
    space = theory.state_space([("x", "y")], ["oats", "rye", "barley"], fixed={"y": "rye"})
    assert list(space) == [{"x": "oats", "y": "rye"}, {"x": "barley", "y": "rye"}]
    assert space.index({"y": "rye", "x": "barley"}) == 1


def test_many_colors_and_no_vertices():
    space = theory.state_space([(0, 1)], 300, fixed={0: 299})
    assert space.array[:, 1].tolist() == list(range(299))
    assert list(theory.state_space(nx.Graph(), 3)) == [{}]


def test_groups_stay_exact_past_one_word():
    graph = nx.path_graph(70)
    space = theory.state_space(graph, 3, lists={v: [0, 1] for v in range(3, 67)})
    expected = np.unique(space.array[:, 1:], axis=0, return_inverse=True)[1]
    assert space.groups(range(1, 70)).tolist() == expected.tolist()


def test_a_tight_vertex_named_last_is_no_dead_end():
    # In the order of the labels, the search would try 3^40 colorings of the leaves.
    graph = nx.empty_graph(40)
    graph.add_edges_from((leaf, hub) for leaf in range(40) for hub in "ab")
    assert len(theory.state_space(graph, 3, fixed={"a": 0, "b": 1})) == 1


@pytest.mark.parametrize(
    ("graph", "colors", "message"),
    [
        (nx.grid_2d_graph(8, 8), 5, "colorings"),
        (nx.path_graph(1001), 2, "1,000 vertices"),
        (nx.path_graph(2), 10**9, "colors"),
        (nx.path_graph(2), 10**6, "colorings"),
        (nx.mycielski_graph(6), 5, "steps of search"),
    ],
)
def test_large_inputs_are_refused(graph, colors, message):
    with pytest.raises(theory.TooLargeError, match=message):
        theory.tv_curve(graph, colors, 1)


def test_no_coloring_is_its_own_error():
    with pytest.raises(NoColoringError):
        theory.state_space(nx.cycle_graph(5), 2)


@pytest.mark.parametrize(
    ("coloring", "message"),
    [
        ({0: 0}, "vertex 1 has no color"),
        ({0: 3, 1: 0, 2: 1, 3: 0, 4: 1, 5: 2}, "vertex 0 may not have color 3"),
        ({0: 0, 1: 0, 2: 1, 3: 0, 4: 1, 5: 2}, "neighbors 0 and 1"),
        ({0: 9}, "no color is named 9"),
        ([0, 1], "needs 6 colors"),
        ([256, 3, 1, 0, 1, 2], "not a proper coloring"),
    ],
)
def test_index_names_what_is_wrong(coloring, message):
    case = LOPSIDED_LISTS
    with pytest.raises(InputError, match=message):
        theory.state_space(atlas.graph_of(case), case.q, lists=case.lists).index(coloring)


@pytest.mark.parametrize("function", [theory.state_space, theory.measure_mixing])
@pytest.mark.parametrize("rule", ["together", "apart"])
def test_rules_that_would_change_the_graph_are_refused(function, rule):
    with pytest.raises(InputError, match=f"does not support {rule}"):
        function([(0, 1), (1, 2)], 3, **{rule: {0: "a", 2: "a"}})
