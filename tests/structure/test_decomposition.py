import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import PUBLIC_GRAPHS, needs_public_graphs

import kempe
from kempe import generators
from kempe.errors import InputError
from kempe.io.td import read_decomposition, write_decomposition
from kempe.model.graph import Graph
from kempe.structure import decomposition_search as search
from kempe.structure.decomposition import (
    TreeDecomposition,
    clique_tree,
    eliminate,
    from_order,
    narrow_order,
)

SQUARE = Graph(["a", "b", "c", "d"], [(0, 1), (1, 2), (2, 3), (3, 0)])
HALVES = "s td 2 3 4\nb 1 1 2 3\nb 2 1 3 4\n1 2\n"


@st.composite
def graphs(draw, most=12):
    n = draw(st.integers(2, most))
    pairs = st.sampled_from(list(itertools.combinations(range(n), 2)))
    return Graph(n, draw(st.lists(pairs, max_size=3 * n)))


def decomposes(graph, bags, tree):
    """The definition, checked with NetworkX."""
    shape = nx.MultiGraph(list(map(tuple, tree)))
    shape.add_nodes_from(range(len(bags)))
    holders = [{i for i, bag in enumerate(bags) if v in bag} for v in range(graph.n)]
    return (
        nx.is_tree(shape)
        and all(held and nx.is_connected(shape.subgraph(held)) for held in holders)
        and all(holders[u] & holders[v] for u, v in graph.edges.tolist())
    )


def degrees_in_turn(graph, order):
    """Each vertex's degree at its turn, and the least degree then."""
    network = nx.Graph(graph.edges.tolist())
    network.add_nodes_from(range(graph.n))
    for vertex in order:
        yield network.degree[vertex], min(degree for _, degree in network.degree)
        network.add_edges_from(itertools.combinations(network[vertex], 2))
        network.remove_node(vertex)


@given(graphs(), st.data())
def test_any_order_gives_a_decomposition_of_its_width(graph, data):
    order = data.draw(st.permutations(range(graph.n)))
    found = from_order(graph, order)
    assert decomposes(graph, found.bags, found.tree)
    assert found.width == max(degree for degree, _ in degrees_in_turn(graph, order))
    assert not any(set(a) <= set(b) for a, b in itertools.permutations(found.bags, 2))
    assert from_order(graph, found.order(graph)).width <= found.width


@given(graphs(30))
def test_narrow_order_takes_least_degrees_and_stops_at_the_width(graph):
    turns = list(degrees_in_turn(graph, narrow_order(graph, graph.n).tolist()))
    assert all(degree == least for degree, least in turns)
    width = max(turns)[0]
    assert width == 0 or narrow_order(graph, width - 1) is None


def test_narrow_order_on_large_graphs():
    assert narrow_order(generators.gnp(10**5, 10, seed=1), 30) is None
    strip = generators.grid(8, 2000)
    assert from_order(strip, narrow_order(strip, 20)).width <= 20


@given(graphs(7), st.data())
def test_the_validator_agrees_with_the_definition(graph, data):
    found = from_order(graph, range(graph.n))
    bags, tree = [set(bag) for bag in found.bags], found.tree.tolist()
    bag = st.integers(0, len(bags) - 1)
    bags[data.draw(bag)] ^= {data.draw(st.integers(0, graph.n - 1))}
    if data.draw(st.booleans()):
        tree[-1:] = [[data.draw(bag), data.draw(bag)]]
    if decomposes(graph, bags, tree):
        TreeDecomposition(bags, tree).validate(graph)
    else:
        with pytest.raises(InputError):
            TreeDecomposition(bags, tree).validate(graph)


@pytest.mark.parametrize(
    ("bags", "tree", "message"),
    [
        ([[0, 1, 2]], [], "vertex 'd' is in no bag"),
        ([], [], "vertex 'a' is in no bag"),
        ([[0, 1, 2], [2, 3]], [(0, 1)], "edge 'a' - 'd'"),
        ([[0, 1], [1, 2], [0, 2, 3]], [(0, 1), (1, 2)], "'a' is in bags 0 and 2, but not"),
        ([[0, 1, 2], [0, 2, 3]], [], "does not connect bag 0 to bag 1"),
        ([[0, 1, 2], [0, 2, 3]], [(0, 1), (1, 0)], "cycle"),
        ([[0, 1, 2], [0, 2, 3]], [(0, 2)], "names bag 2"),
        ([[0, 1, 2, 3, 4]], [], "bag 0 holds position 4"),
        ([["a", "b", "c", "d"]], [], "positions"),
        ([0, 1, 2, 3], [], "collection"),
        ([range(4)], [0, 1], "pairs"),
    ],
)
def test_the_validator_names_the_fault(bags, tree, message):
    with pytest.raises(InputError, match=message):
        TreeDecomposition(bags, tree).validate(SQUARE)


@pytest.mark.parametrize("graph", [generators.chordal(60, seed=1), generators.complete(70)])
def test_a_clique_tree_has_the_maximal_cliques(graph):
    found = clique_tree(graph)
    assert sorted(found.bags) == sorted(map(sorted, nx.find_cliques(graph.to_networkx())))
    assert decomposes(graph, found.bags, found.tree)
    assert clique_tree(SQUARE) is None


def shuffled(graph):
    return Graph(graph.n, np.random.default_rng(0).permutation(graph.n)[graph.edges])


def test_the_search_beats_least_degrees():
    grid = shuffled(generators.grid(9, 9))
    graph = Graph(2 * grid.n + 1, np.vstack([grid.edges, grid.edges + grid.n]))
    found = search.find_decomposition(graph)
    assert decomposes(graph, found.bags, found.tree)
    assert found.width == 9 < from_order(graph, narrow_order(graph, 30)).width
    assert search.find_decomposition(Graph(0)).width == -1
    with pytest.raises(kempe.BudgetError, match="width 250"):
        search.find_decomposition(generators.complete_bipartite(300, 300))


def test_each_search_gives_an_order_and_annealing_a_better_one():
    graph, costs = generators.regular(80, 3, seed=1), search.state_counts(4, 0, 30)
    start = eliminate(graph, narrow_order(graph, 30), 30)
    annealed = search.annealed(start, costs, 3e7, 1)
    for order in (annealed, *search.front_orders(graph, costs)):
        assert sorted(order) == list(range(80))
    assert from_order(graph, annealed).width <= start.width - 3


def test_a_front_straightens_along_a_strip():
    strip = shuffled(generators.grid(7, 100))
    *_, order = search.front_orders(strip, search.state_counts(4, 0, 30))
    assert from_order(strip, order).width == 7


def test_state_counts_are_bell_numbers_for_empty_graphs_and_trees():
    counts = search.state_counts(50, 0, 6)
    assert counts[6, [0, 5, 15]] == pytest.approx([203, 52, 1])


@pytest.mark.parametrize("nodes", [range(4), ["a", "b", "c", "d"], [3, 1, 4, 2]])
def test_a_file_reads_back(tmp_path, nodes):
    graph, path = Graph(nodes, SQUARE.edges), tmp_path / "square.td.gz"
    written = from_order(graph, range(4))
    write_decomposition(path, written, graph)
    read = read_decomposition(path, graph)
    assert (read.bags, read.tree.tolist()) == (written.bags, written.tree.tolist())


def test_a_file_as_typed_and_numbered_by_label(tmp_path):
    path = tmp_path / "square.td"
    path.write_bytes(
        b"\xef\xbb\xbfc hi\r\ns td 3  3 4\r\n\r\nb 2 1 3 4\r\n1 2\nc\nb\t1 1 2 3\nb 3\n3 1"
    )
    graph = Graph([3, 4, 1, 2], SQUARE.edges)
    assert read_decomposition(path, graph).bags == [[0, 2, 3], [0, 1, 2], []]
    count = kempe.count(graph, 3, decomposition=path)
    assert (count.value, count.method) == (18, "treewidth")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "starts with 's td"),
        ("p tw 4 4\n", "line 1: a tree decomposition starts"),
        (HALVES.replace("3 4\nb 1", "3 5\nb 1"), "line 1: this is for 5 vertices"),
        (HALVES.replace("1 3 4", "1 3 0"), "line 3: vertex 0 is not among the header's 1 to 4"),
        (HALVES.replace("b 2", "b 1"), "line 3: bag 1 is given twice"),
        (HALVES.replace("td 2", f"td {10**15}"), "bag 3 is missing"),
        (HALVES + "1 2 3\n", "line 5: expected 'b BAG"),
        (HALVES + "1 x\n", "line 5: expected a whole number .* not 'x'"),
        (HALVES.removesuffix("1 2\n"), "square.td: the tree does not connect bag 1 to bag 2"),
        (HALVES.replace("1 3 4", "3 4"), "square.td: no bag holds both ends"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    (tmp_path / "square.td").write_text(text)
    with pytest.raises(InputError, match=message):
        read_decomposition(tmp_path / "square.td", SQUARE)


@needs_public_graphs
def test_pace_decompositions_have_their_published_widths():
    widths = {"001": 10, "005": 7, "044": 6, "068": 8, "070": 8, "096": 9, "193": 10}
    for name, width in widths.items():
        path = PUBLIC_GRAPHS / "pace" / f"ex{name}.td"
        assert read_decomposition(path, kempe.read_graph(path.with_suffix(".gr"))).width == width
