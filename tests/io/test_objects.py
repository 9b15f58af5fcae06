import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import rustworkx as rx
from io_helpers import content, expected, refusal, saved
from scipy import sparse

from kempe.io import InputWarning, as_graph

EDGES = [(0, 1), (2, 1), (3, 0), (1, 3)]
NAMED = [("b", "a"), ("c", "a"), ("007", "b")]


def rustworkx_graph(kind):
    graph = kind()
    graph.extend_from_edge_list(EDGES)
    return graph


@pytest.mark.parametrize(
    "graph",
    [
        EDGES + EDGES,
        set(EDGES),
        set(map(frozenset, EDGES)),
        iter(EDGES),
        list(np.array(EDGES)),
        np.array(EDGES),
        np.array(EDGES, np.uint8),
        np.array(EDGES, np.uint64),
        nx.Graph(EDGES),
        nx.Graph(EDGES).edges,
        nx.MultiGraph(EDGES + EDGES).edges,
        nx.MultiDiGraph(EDGES).in_edges,
        nx.MultiDiGraph([*EDGES, (1, 0), (0, 1)]),
        nx.Graph([*EDGES, (8, 9)]).subgraph([3, 2, 1, 0]),
        igraph.Graph(EDGES, directed=True),
        rustworkx_graph(rx.PyGraph),
        rustworkx_graph(rx.PyDiGraph),
        sparse.coo_array(([2.5, -1, 1, 1, 0], ([0, 2, 3, 1, 2], [1, 1, 0, 3, 3]))),
        sparse.csr_matrix(nx.to_numpy_array(nx.Graph(EDGES))),
        pd.DataFrame(EDGES, columns=[1, 0]),
        pa.table(list(zip(*EDGES, strict=True)), names=["u", "v"]),
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_every_kind_gives_the_same_graph(graph):
    result = as_graph(graph)
    assert content(result) == expected(EDGES)
    assert {type(label) for label in result.nodes} == {int}


@pytest.mark.parametrize("kind", [list, np.array, nx.Graph, igraph.Graph.TupleList, pd.DataFrame])
def test_labels_are_kept_in_order(kind):
    graph = as_graph(kind(NAMED))
    assert content(graph) == expected(NAMED)
    assert [(type(label), label) for label in graph.nodes] == [
        (str, x) for x in ("b", "a", "c", "007")
    ]


@pytest.mark.parametrize(
    "edges", [[(5, -3), (5, 9)], [(10**15, 2), (7, 2)], [(2**63, -1), (2**63 + 1, 2)]]
)
def test_integers_are_put_in_order(edges):
    for kind in (list, lambda edges: np.array(edges, None if max(max(edges)) < 2**63 else object)):
        graph = as_graph(kind(edges))
        assert content(graph) == expected(edges)
        assert list(graph.nodes) == sorted(graph.nodes)


def test_dates_stay_dates():
    days = np.array(["2020-01-01", "2020-01-02", "2020-01-03"], "datetime64[ns]")
    frame = pd.DataFrame({"u": days[:2], "v": days[1:]})
    for edges in (frame, pa.Table.from_pandas(frame), frame.to_numpy()):
        graph = as_graph(edges)
        assert (list(graph.nodes), graph.m) == (list(map(pd.Timestamp, days)), 2)


def test_isolated_vertices_stay():
    holed = rustworkx_graph(rx.PyGraph)
    holed.remove_node(1)
    assert content(as_graph(holed)) == expected([(0, 3)], [2])
    assert as_graph(nx.empty_graph(3)).n == as_graph(igraph.Graph(3)).n == 3
    assert as_graph(sparse.csr_array((3, 3))).n == 3
    assert as_graph([]).n == as_graph(nx.Graph()).n == as_graph(rx.PyGraph()).n == 0


def test_positions_need_every_vertex():
    graph = nx.Graph()
    graph.add_nodes_from([("b", {"pos": (1, 2)}), ("a", {"x": 3, "y": 4})])
    assert as_graph(graph).positions.tolist() == [[1, 2], [3, 4]]
    graph.add_node("c")
    assert as_graph(graph).positions is None


def test_a_loop_is_dropped_from_a_matrix():
    with pytest.warns(InputWarning, match="2 self-loops"):
        assert as_graph(sparse.csr_array(np.ones((2, 2)))).m == 1


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ([("a", "b"), ("c", "c")], "vertex 'c' is its own neighbor"),
        (nx.Graph([("a", "b"), ("c", "c")]), "vertex 'c' is its own neighbor"),
        (igraph.Graph([(0, 1), (1, 1)]), "vertex 1 is its own neighbor"),
        (igraph.Graph(2, vertex_attrs={"name": ["a", "a"]}), "two vertices are named 'a'"),
        (["ab", "cd"], "must be a pair"),
        ([(1, 2, 3)], "must be a pair"),
        ([([1], 2)], "hashable"),
        (np.zeros((3, 3), int), "csr_array"),
        (sparse.csr_array((2, 3)), "square"),
        (pd.DataFrame({"a": ["x", None], "b": ["y", "z"]}), "missing"),
        (pd.DataFrame({"a": [1, None], "b": [2, 3]}, dtype="Int64"), "missing"),
        *[
            (
                pa.table([pa.array(labels).dictionary_encode(), labels[:1] * 2], ["u", "v"]),
                "missing",
            )
            for labels in (["a", None], [1, None])
        ],
        (pd.DataFrame({"a": pd.Categorical([1, None]), "b": [2, 3]}), "missing"),
        (pd.DataFrame({"a": pd.to_datetime(["2020", None]), "b": [2, 3]}), "missing"),
        (np.ma.masked_equal([[1, 2], [2, 9]], 9), "missing"),
        (pd.DataFrame(np.eye(3)), "two columns"),
        ({(1, 2): 3}, "a list of its neighbors"),
        (None, "not NoneType"),
    ],
)
def test_bad_objects(graph, message):
    assert message in refusal(as_graph, graph)


def test_paths(tmp_path):
    path = saved(tmp_path, "g.txt", "1 2\n")
    assert as_graph(path).m == as_graph(str(path)).m == 1


def test_node_attributes_are_kept():
    graph = nx.Graph([("a", "b")])
    graph.add_nodes_from([("a", {"site": "north"}), ("c", {"site": "south", "age": 3})])
    attributes = as_graph(graph).attributes
    assert attributes == {"site": {"a": "north", "c": "south"}, "age": {"c": 3}}
    assert as_graph(igraph.Graph(2, vertex_attrs={"age": [None, 4]})).attributes["age"] == {1: 4}


def test_a_frame_with_numbers_in_one_column_and_text_in_the_other_is_refused():
    frame = pd.DataFrame({"from": [1, 2], "to": ["2", "2a"]})
    assert "both 2 and '2'" in refusal(as_graph, frame)
