"""What other programs write reads back as the same graph or table, or else kempe asks."""

import re
import sys
from io import BytesIO

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from io_helpers import (
    content,
    expected,
    frame_layouts,
    outcomes,
    refusal,
    saved,
    workbook,
)

from kempe import Graph, io

pytestmark = pytest.mark.filterwarnings("ignore")

SEEDS = range(12)
WORDS = re.findall(
    r"\w+",
    "left right up down sum total start end head tail first second name plot class key red blue "
    "room index weight count value node exam other",
)
LABELS = [
    lambda n: list(range(n)),
    lambda n: list(range(1, n + 1)),
    lambda n: [99_998 + i for i in range(n)],
    lambda n: [f"v{i}" for i in range(n)],
    lambda n: WORDS[:n],
    lambda n: [f"St {word}, é" for word in WORDS[:n]],
]


def random_graph(seed):
    """Two to about fifty edges, in any order, with weights. The smallest are the most ambiguous."""
    random = np.random.default_rng(seed)
    n = int(random.choice([3, 4, 5, 8, 25]))
    labels = LABELS[seed % len(LABELS)](n)
    edges = list(nx.gnm_random_graph(n, random.integers(2, 2 * n), seed=seed).edges)
    if random.random() < 0.5:
        edges = random.permuted(random.permutation(edges), axis=1).tolist()
    graph = nx.Graph()
    for u, v in edges:
        graph.add_edge(labels[u], labels[v], weight=int(random.integers(1, 6)))
    return graph


def pandas_files(graph):
    edges = nx.to_pandas_edgelist(graph)
    for names in ([0, 1], [0, 1, 2], ["source", "target", "weight"], ["tree", "friend"]):
        frame = edges.iloc[:, : len(names)].set_axis(names, axis=1)
        yield from ((f"{names} {name}", data) for name, data in frame_layouts(frame))
    yield "no header.csv", edges.iloc[:, :2].to_csv(header=False)
    matrix = nx.to_pandas_adjacency(graph)
    yield "matrix.csv", matrix.to_csv()
    yield "matrix no index.csv", matrix.astype(int).to_csv(index=False)
    yield "matrix.txt", matrix.astype(int).rename(str).to_csv(sep=" ", index_label=False)


def written(write, *arguments, **options):
    write(*arguments, data := BytesIO(), **options)
    return data.getvalue()


def networkx_files(graph):
    yield "g.txt", written(nx.write_edgelist, graph)
    yield "g.tsv", written(nx.write_edgelist, graph, delimiter="\t")
    yield "bare.txt", written(nx.write_edgelist, graph, data=False)
    yield "weighted.txt", written(nx.write_weighted_edgelist, graph)
    for name in ("g.adjlist", "adjacency.txt"):
        yield name, written(nx.write_adjlist, graph)
        yield f"multiline {name}", written(nx.write_multiline_adjlist, graph)
    yield "g.gml", written(nx.write_gml, graph)
    yield "g.graphml", written(nx.write_graphml, graph)
    yield "g.net", written(nx.write_pajek, graph)


def igraph_files(graph, folder):
    other = igraph.Graph.TupleList(
        [(str(u), str(v), w) for u, v, w in graph.edges(data="weight")], weights=True
    )
    for suffix in ("gml", "graphml", "net", "ncol"):
        if suffix != "ncol" or " " not in other.vs[0]["name"]:
            other.write(str(folder / f"igraph.{suffix}"))
            yield f"igraph.{suffix}", (folder / f"igraph.{suffix}").read_bytes()


def numpy_files(array):
    for options in ({}, {"fmt": "%d"}, {"fmt": "%d", "delimiter": ","}, {"header": "made by hand"}):
        np.savetxt(data := BytesIO(), array, **options)
        yield f"numpy {len(options)}.txt", data.getvalue()


def read_content(path):
    return content(io.read_graph(path))


@pytest.mark.parametrize("seed", SEEDS)
def test_graphs(tmp_path, seed):
    graph = random_graph(seed)
    files = [*pandas_files(graph), *networkx_files(graph), *igraph_files(graph, tmp_path)]
    if isinstance(next(iter(graph)), int):
        files += numpy_files(list(graph.edges))
    asked = outcomes(tmp_path, files, read_content, expected(graph.edges))
    assert not [name for name in asked if name.endswith((".gml", ".graphml", ".net"))]
    if len(graph.edges) > 8:
        defaults = (
            "default.csv",
            "default.xlsx",
            "default.parquet",
            "R.csv",
            "R.txt",
            "matrix.csv",
        )
        assert not [name for name in asked if name.endswith(defaults) and "2]" not in name]


@pytest.mark.parametrize("seed", SEEDS)
def test_matrices_whatever_their_diagonal(tmp_path, seed):
    graph = nx.convert_node_labels_to_integers(random_graph(seed))
    matrix = nx.to_numpy_array(graph, dtype=int) + np.diag(np.arange(len(graph)) * (seed % 3))
    files = list(numpy_files(matrix))
    files += [(f"sized {name}", b"%d\n" % len(graph) + data) for name, data in files]
    files.append(("pandas.csv", pd.DataFrame(matrix).to_csv()))
    asked = outcomes(tmp_path, files, read_content, expected(graph.edges))
    assert not asked or len(graph) == 3


@pytest.mark.parametrize("labels", LABELS[:4])
def test_graphs_with_no_edges(tmp_path, labels):
    graph = nx.empty_graph(labels(4))
    files = [file for file in networkx_files(graph) if file[1]]
    assert "g.adjlist" not in outcomes(tmp_path, files, read_content, expected([], graph))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_matrix_with_0_in_the_corner_of_its_labels(tmp_path, seed):
    graph = random_graph(seed)
    matrix = nx.to_pandas_adjacency(graph, dtype=int)
    path = saved(tmp_path, "m.csv", data := matrix.to_csv(index_label="0"))
    if outcomes(tmp_path, [("m.csv", data)], read_content, expected(graph.edges)):
        assert content(io.read_graph(path, header=True)) == expected(graph.edges)


@pytest.mark.parametrize("seed", SEEDS)
def test_edge_lists_in_order_never_ask(tmp_path, seed):
    graph = nx.gnp_random_graph(9, 0.4, seed=seed)
    graph.add_edge(0, 1)
    files = [
        (f"{mark!r}.txt", "".join(f"{u}{mark}{v}\n" for u, v in sorted(graph.edges)))
        for mark in " \t"
    ]
    assert not outcomes(tmp_path, files, read_content, expected(graph.edges))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_doubled_count_and_half_a_dimacs_file(tmp_path, seed):
    edges = list(nx.gnm_random_graph(30, 80, seed=seed).edges)
    edges = sorted(edges if seed % 2 else [(v, u) for u, v in edges])
    lines = [f"e {u + 1} {v + 1}\n" for u, v in edges]
    assert io.read_graph(saved(tmp_path, "g.col", "p edge 30 160\n" + "".join(lines))).m == 80
    half = saved(tmp_path, "g.col", "p edge 30 80\n" + "".join(lines[:40]))
    assert "cut short" in refusal(io.read_graph, half)


def test_tuples_as_labels_are_refused(tmp_path):
    grid = nx.grid_2d_graph(2, 3)
    for name, data in networkx_files(nx.Graph([(u, v, {"weight": 1}) for u, v in grid.edges])):
        if name.endswith((".txt", ".adjlist")):
            refusal(io.read_graph, saved(tmp_path, name, data))


@pytest.mark.parametrize("seed", SEEDS)
def test_tables_of_vertices(tmp_path, seed):
    random = np.random.default_rng(seed)
    graph = Graph(LABELS[seed % len(LABELS)](n := int(random.integers(2, 12))))
    palette = [range(4), ["oats", "rye", "red clover"]][seed // len(LABELS) % 2]
    some = random.permutation(n)[: random.integers(1, n + 1)]
    fixed = {graph.nodes[v]: palette[random.integers(len(palette))] for v in some}
    lists = {vertex: [color] for vertex, color in fixed.items()}
    files = [("series.csv", pd.Series(fixed).to_csv())]
    files.append(("no header.csv", pd.DataFrame(fixed.items()).to_csv(header=False)))
    for names in ([0, 1], ["vertex", "color"], ["plot", "crop"], ["Feld", "Sorte"]):
        frame = pd.DataFrame(fixed.items(), columns=names)
        files += [(f"{names} {name}", data) for name, data in frame_layouts(frame)]
    for read, truth in ((io.read_fixed, fixed), (io.read_lists, lists)):
        asked = outcomes(tmp_path, files, lambda path, read=read: read(path, graph, palette), truth)
        assert not [name for name in asked if "vertex" in name and "bare" not in name]
    points = random.normal(size=(n, 2)).round(3).tolist()
    files = [("indexed.csv", pd.DataFrame(points, graph.nodes, ["x", "y"]).to_csv())]
    for names in ([0, 1, 2], ["name", "x", "y"]):
        frame = pd.DataFrame(
            [[v, *xy] for v, xy in zip(graph.nodes, points, strict=True)], columns=names
        )
        files += frame_layouts(frame)
    outcomes(tmp_path, files, lambda path: io.read_positions(path, graph).tolist(), points)


def test_sheets(tmp_path, monkeypatch):
    sheets = {
        "Borders": [["Survey"], [], ["# by hand"], ["from", "to"], ["#7", 2], [2, "007"]],
        "Empty": [],
        "Crops": [["plot", "crop"], [2, "rye"], ["#7", "oats"], ["007", "oats"]],
    }
    path = saved(tmp_path, "farm.xlsx", workbook(sheets))
    assert "--sheet" in refusal(io.read_graph, path)
    assert "'Borders', 'Empty', 'Crops'" in refusal(io.read_graph, path, sheet="Boarders")
    graph = io.read_graph(path, sheet="Borders")
    assert (
        content(graph) == read_content(f"{path}#Borders") == expected([("#7", "2"), ("2", "007")])
    )
    assert io.read_fixed(f"{path}#Crops", graph, ["oats", "rye"])["2"] == "rye"
    assert io.read_colorings(f"{path}#Crops", graph)[0].tolist() == [[0, 1, 0]]
    assert "no sheets" in refusal(io.read_graph, saved(tmp_path, "g.csv", "a,b\n"), sheet="x")
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    assert "the extra 'workbooks'" in refusal(io.read_graph, path)


def test_a_parquet_column_of_lists(tmp_path):
    lists = {"a": ["oats", "red clover"], "b": []}
    path = saved(tmp_path, "l.parquet", pd.Series(lists, name="colors").to_frame().to_parquet())
    assert io.read_lists(path, Graph(["a", "b"]), ["oats", "red clover"]) == lists
