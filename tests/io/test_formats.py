import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys

import igraph
import networkx as nx
import numpy as np
import pytest
from io_helpers import content, expected, refusal, saved
from oracle import PUBLIC_GRAPHS, needs_public_graphs

from kempe.io import InputWarning, read_graph, read_graphs

# The path 1 - 2 - 4, and 3 alone.
GRAPH = expected([(1, 2), (2, 4)], [3])
XML = '<graphml><graph edgedefault="directed">{}</graph></graphml>'
GML_NODES = "".join(
    f'node [ id {i + 10} label "{i}" graphics [ x {i} y 0 ] ]\n' for i in range(1, 5)
)
FILES = {
    "g.col": "c x\nc\n\np edges 4  3\ne 1 2\ne 2 1\nn 1 9\ne 2 4 7\n",
    "g.gr": "c x\np tw 4 2\n1 2\nc y\n2 4",
    "g.mtx": "%%MatrixMarket matrix coordinate real general\n%\n4 4 3\n1 2 .5\n4 2 -1\n1 3 0\n",
    "array.mtx": "%MatrixMarket matrix array real symmetric\n4 4\n" + "\n".join("0100001000"),
    "g.graph": "% x\n4 2\n2\n1 4\n\n2\n\n\n",
    "weights.graph": "4 2 011 2\n5 5 2 9\n5 5 1 9 4 9\n5 5\n5 5 2 9\n",
    "g.gal": "0 4 map ID\n1 1\n2\n3 0\n\n2 2\n1 4\n4 1\n2\n",
    "g.gml": 'Creator "graph [ by me"\ngraph\n[\n'
    + GML_NODES
    + "edge [ source 11 target 12 ] edge [ source 11 target 12 ] edge [ source 14 target 12 ] ]",
    "g.graphml": XML.format(
        "".join(f'<node id="{i}"/>' for i in range(1, 5))
        + '<edge source="1" target="2"/><edge source="4" target="2"/>'
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format(tmp_path, name):
    windows = ("\ufeff" + FILES[name].replace("\n", "\r\n")).encode()
    assert content(read_graph(saved(tmp_path, name, FILES[name]))) == GRAPH
    assert (
        content(read_graph(saved(tmp_path, name.upper() + ".gz", gzip.compress(windows)))) == GRAPH
    )


@pytest.mark.parametrize("name", FILES)
def test_standard_input(monkeypatch, name):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILES[name].encode())))
    format = {"graph": "metis", "gal": "gal"}.get(name.partition(".")[2])
    if format:
        assert "--format" in refusal(read_graph, "-")
        sys.stdin.seek(0)
    assert content(read_graph("-", format)) == GRAPH


@pytest.mark.parametrize("name", FILES)
def test_a_file_without_its_last_lines_is_refused(tmp_path, name):
    text = FILES[name].rstrip()
    for end in [place for place, letter in enumerate(text) if letter == "\n"] + [len(text) // 2]:
        refusal(read_graph, saved(tmp_path, name, text[:end]))


def test_dimacs_lists_and_loops(tmp_path):
    path = saved(tmp_path, "g.col", "p edge 3 2\ne 1 2\ne 3 3\nf 1 2 4\nf 3\n")
    with pytest.warns(InputWarning, match="self-loop at vertex 3"):
        graph = read_graph(path)
    assert (graph.nodes, graph.m, graph.lists) == (range(1, 4), 1, {1: [1, 3], 3: []})


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("g.col.b", b"15\nc x\np edge 4 2\n\x00\x80\x00\x40"),
        ("g", b"11\np edge 4 4\n\x00\x80\x00\x40"),
        ("g.col", "p edge 4 4\ne 1 2\ne 2 4\n"),
        ("g.gr.xz", lzma.compress(FILES["g.gr"].encode())),
        ("g.gr.bz2", bz2.compress(FILES["g.gr"].encode())),
        ("g.mtx", FILES["g.mtx"].replace(" .5", " +1.0e+00")),
        ("g.net", "*Network g\n*Vertices 4\n*Arcs\n1 2 0.5\n*Edgeslist\n2 4 1\n"),
        (
            "g.paj",
            "*Network g\n*Vertices 4\n*Edges\n1 2\n2 4\n*Vector v\n*Vertices 4\n1\n1\n2\n2\n",
        ),
        ("g.net", "*Vertices 4\n*Matrix\n0 1 0 0\n0 0 0 1\n0 0 0 0\n0 0 0 0\n"),
        (
            "g.gml",
            FILES["g.gml"].replace("source 14", "weight NaN key 1 self [ a 1e-05 ] source 14"),
        ),
        (
            "g.graphml",
            '<graphml><key id="k" attr.name="pos" attr.type="vector_float"/><graph>'
            '<node id="1"><data key="k">1, 2</data></node><node id="3"><graph><node id="2"/>'
            '<node id="4"/><edge source="2" target="4"/></graph></node>'
            '<edge source="1" target="2"/></graph></graphml>',
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*from both ends")
def test_other_dialects(tmp_path, name, data):
    assert content(read_graph(saved(tmp_path, name, data))) == GRAPH


def test_binary_dimacs_with_rows_of_several_bytes(tmp_path):
    graph = nx.gnp_random_graph(37, 0.3, seed=1)
    below = np.tril(nx.to_numpy_array(graph, dtype=bool))
    rows = b"".join(np.packbits(row[: i + 1]).tobytes() for i, row in enumerate(below))
    text = f"p edge 37 {len(graph.edges)}\n"
    path = saved(tmp_path, "g.col.b", f"{len(text)}\n{text}".encode() + rows)
    assert content(read_graph(path)) == expected([(u + 1, v + 1) for u, v in graph.edges])


def test_coordinates(tmp_path):
    assert read_graph(saved(tmp_path, "g.gml", FILES["g.gml"])).positions[:, 0].tolist() == [
        1,
        2,
        3,
        4,
    ]


def test_band_files_give_gaps(tmp_path):
    path = saved(tmp_path, "g.col", "p band 3 3\ne 1 1 9\ne 1 2 3\ne 3 2 2\n")
    with pytest.warns(InputWarning, match="self-loop"):
        assert read_graph(path).gaps.tolist() == [[0, 1, 3], [2, 1, 2]]
    assert read_graph(saved(tmp_path, "g.col", FILES["g.col"])).gaps is None


def test_attributes_and_their_defaults(tmp_path):
    keys = (
        '<key id="s" attr.name="site" for="node"><default>north</default></key>'
        '<key id="w" attr.name="w" for="all"><default>2.5</default></key>'
    )
    nodes = '<node id="a"><data key="s">007</data><data key="w">4</data></node><node id="b"/>'
    text = f'<graphml>{keys}<graph>{nodes}<edge source="a" target="b"/></graph></graphml>'
    graph = read_graph(saved(tmp_path, "g.graphml", text), edge_values="w")
    assert graph.edge_values.values == [2.5]
    assert graph.attributes == {"site": {"a": "007", "b": "north"}, "w": {"a": 4, "b": 2.5}}
    text = 'graph [ node [ id 1 age 30 ] node [ id 2 sex "F" ] ]'
    attributes = read_graph(saved(tmp_path, "g.gml", text)).attributes
    assert (attributes["age"], attributes["sex"]) == ({1: 30}, {2: "F"})


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_every_stream_of_a_packed_file_is_read(tmp_path, pack):
    first, second = pack(b"1 2\n"), pack(b"2 4\n3\n")
    for padding in (b"", bytes(8)):
        assert content(read_graph(saved(tmp_path, "g", first + padding + second))) == GRAPH
    for damaged in (second[:-3], b"?" + second[1:]):
        assert "cannot read" in refusal(read_graph, saved(tmp_path, "g", first + damaged))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_it_is_named(tmp_path, encoding):
    path = saved(tmp_path, "g.csv", "from,to\nKöln,Liège\n".encode(encoding))
    assert "--encoding" in refusal(read_graph, path)
    assert read_graph(path, encoding=encoding).nodes == ["Köln", "Liège"]
    assert "not ascii text" in refusal(read_graph, path, encoding="ascii")
    assert "no encoding 'zip'" in refusal(read_graph, path, encoding="zip")


@pytest.mark.parametrize("write", [nx.to_graph6_bytes, nx.to_sparse6_bytes])
def test_a_stream_of_graphs_matches_networkx(tmp_path, write):
    sizes = [*range(18), 32, 62, 63, 64, 130]
    graphs = [nx.gnp_random_graph(n, p, seed=n) for n in sizes for p in (0.05, 0.3, 1)]
    path = saved(tmp_path, "many.g6", b"".join(write(graph, header=False) for graph in graphs))
    for read, graph in zip(read_graphs(path), graphs, strict=True):
        assert (read.n, read.edges.tolist()) == (len(graph), sorted(map(list, graph.edges)))
        assert read.degrees.tolist() == [degree for _, degree in graph.degree]
    assert "line 2" in refusal(list, read_graphs(saved(tmp_path, "cut.g6", "A_\nIheA@\n")))


def test_graph6_and_sparse6(tmp_path):
    graphs = [nx.petersen_graph(), nx.path_graph(70)]
    lines = nx.to_graph6_bytes(graphs[0], header=False), nx.to_sparse6_bytes(graphs[1])
    for index, (graph, line) in enumerate(zip(graphs, lines, strict=True), 1):
        many = saved(tmp_path, "many.g6", b"".join(lines))
        assert content(read_graph(many, index=index)) == expected(graph.edges)
        assert content(read_graph(saved(tmp_path, "one", line))) == expected(graph.edges)
    assert "--index 1 to 2" in refusal(read_graph, many)
    assert "--index 1 to 2" in refusal(read_graph, many, index=3)


BAD_FILES = [
    ("g.col", "p edge 3 1\ne 1 4\n", "line 2: vertex 4 is not among"),
    ("g.col", "p edge 3 1\ne 0 1\n", "line 2: vertex 0"),
    ("g.col", "p edge -3 1\n", "line 1: expected a whole number"),
    ("g.col", "p cnf 3 1\n1 2 0\n", "p cnf"),
    ("g.col", "p edge 3 3\ne 1 2\n", "cut short"),
    ("g.col", "p edge 3 0\nf 1 0\n", "numbered from 1"),
    ("g.graph", "3 1\n2\n3\n\n", "one end only"),
    ("g.gal", "1\na 1\nb\n", "line 3: neighbor 'b'"),
    ("g.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n", "square"),
    ("g.g6", "I?h]@\n", "graph6"),
    ("g.xyz", "1 2\n", "unknown format: .xyz"),
    ("g.txt", "graph G {\n a -- b\n}\n", "DOT"),
    ("g.txt", '{"nodes": []}', "JSON"),
    ("g", "*Vertices 2\n*Edges\n1 3\n", "line 3: vertex 3"),
    ("g.paj", "*Vertices 2\n*Cluster c\n1\n*Network b\n*Vertices 2\n", "one network"),
    ("g.gr", "p tw 3 2\n1 2\n", "but 1 follow"),
    ("g.col.b", b"11\np edge 4 2\n\x00\x80\x00", "need 4 bytes"),
    ("g.graphml", XML.format("<hyperedge/>"), "hyperedge"),
    ("g.gr.xz", lzma.compress(b"p tw 2 1\n1 2\n")[:-9], "or damaged"),
    ("g.bz2", bz2.compress(b"1 2\n" * 2**16) * 300, "expands more than"),
    ("g.csv", b"PK\x03\x04\x00", "workbook"),
    ("g.col.gz", gzip.compress(b"p edge 2 1\ne 1 2\n")[:-9], "cut short"),
]


@pytest.mark.parametrize(("name", "data", "message"), BAD_FILES, ids=[bad[2] for bad in BAD_FILES])
def test_bad_files(tmp_path, name, data, message):
    assert message in refusal(read_graph, saved(tmp_path, name, data))


def test_bad_arguments(tmp_path):
    path = saved(tmp_path, "g.xyz", "1 2\n")
    assert read_graph(path, "edgelist").m == 1
    assert "format must be one of" in refusal(read_graph, path, "dot")
    assert "--index does not apply" in refusal(read_graph, path, "edgelist", index=1)
    assert "no column '3'" in refusal(read_graph, path, "edgelist", columns=(1, 3))
    assert "delimiter must be" in refusal(read_graph, path, delimiter=",,")
    assert "No such file" in refusal(read_graph, tmp_path / "absent.col")
    assert "cannot read" in refusal(read_graph, tmp_path)


@pytest.mark.parametrize("fault", ["e 1 5", "e 0 1", "e 1", "e 1 2x", "e 1 99999999999999999999"])
def test_the_kernel_leaves_a_fault_with_its_line_number(tmp_path, monkeypatch, fault):
    monkeypatch.setattr("kempe.io.pairs.BULK", 0)
    lines = "p edge 4 70001\n" + "e 1 2\n" * 70000
    assert content(read_graph(saved(tmp_path, "g.col", lines + "c\ne\t2  4 "))) == GRAPH
    assert "line 70002:" in refusal(read_graph, saved(tmp_path, "g.col", lines + fault))


@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory with RLIMIT_AS")
def test_huge_claims_are_refused_under_a_memory_cap(tmp_path):
    huge, matrix = 10**12, "%%MatrixMarket matrix coordinate pattern general\n"
    files = {
        "a.col": f"p edge {huge} 0\n",
        "b.col": f"p edge 2 {huge}\ne 1 2\n",
        "c.gr": f"p tw {10**8} 0\n",
        "d.graph": f"{huge} 0\n",
        "e.gal": f"{huge}\n",
        "f.mtx": f"{matrix}{huge} {huge} 0\n",
        "g.mtx": f"{matrix}2 2 {huge}\n1 2\n",
        "h.mtx": "%%MatrixMarket matrix array real general\n1000000 1000000\n1\n",
        "i.s6": ":~~~~~~~~\n",
        "j.txt.gz": gzip.compress(b"1 2\n" * 2**20) * 1000,
    }
    script = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
import kempe
for path in sys.argv[1:]:
    try:
        kempe.read_graph(path)
    except kempe.InputError as error:
        print(error)
"""
    paths = [saved(tmp_path, name, data) for name, data in files.items()]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run(
        [sys.executable, "-c", script, *paths], capture_output=True, text=True, env=environment
    )
    assert (len(run.stdout.splitlines()), run.stderr) == (len(files), "")
    assert "memory" not in run.stdout.replace(str(tmp_path), "")


def independent_reading(path):
    """The graph in NetworkX, by a reader that shares nothing with kempe's."""
    rows = [line.split() for line in path.read_text().splitlines()]
    graph = nx.Graph()
    if path.suffix in (".col", ".clq", ".gr"):
        graph.add_nodes_from(range(1, 1 + next(int(row[2]) for row in rows if row[:1] == ["p"])))
        pairs = [row[1:3] if row[0] == "e" else row for row in rows if row and row[0] not in "cpnf"]
        graph.add_edges_from((int(u), int(v)) for u, v in pairs)
    elif path.suffix == ".graph":
        graph.add_nodes_from(range(1, 1 + int(rows[0][0])))
        step = 1 + int(rows[0][2])
        graph.add_edges_from((u, int(v)) for u in list(graph) for v in rows[u][::step])
    elif path.suffix == ".gal":
        graph = nx.Graph(
            {int(u[0]): list(map(int, vs)) for u, vs in zip(rows[1::2], rows[2::2], strict=True)}
        )
    elif path.suffix == ".mtx":
        graph.add_nodes_from(range(1, 1 + int(rows[1][0])))
        graph.add_edges_from((int(row[0]), int(row[1])) for row in rows[2:] if row)
    elif path.suffix in (".gml", ".graphml"):
        other = igraph.Graph.Read(str(path))
        names = other.vs[
            "label" if "label" in other.vs.attributes() and path.suffix == ".gml" else "id"
        ]
        graph = nx.Graph(other.get_edgelist())
        graph = nx.relabel_nodes(
            graph, dict(enumerate(map(int, names) if path.suffix == ".gml" else names))
        )
    elif path.suffix == ".s6":
        graph = nx.read_sparse6(path)
    else:
        lines = path.read_text().replace("\t", ",").splitlines()[path.suffix == ".csv" :]
        mark, kind = None if path.suffix == ".dat" else ",", int if path.suffix == ".txt" else str
        graph = nx.parse_edgelist(lines, delimiter=mark, nodetype=kind, data=False)
    return graph


@needs_public_graphs
@pytest.mark.filterwarnings("ignore:.*self-loop")
@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted(PUBLIC_GRAPHS.glob("*/*"))
        if path.suffix not in (".td", ".gz", ".stu")
    ],
    ids=lambda path: path.name,
)
def test_public_graphs(path):
    graph = independent_reading(path)
    assert content(read_graph(path)) == expected([(u, v) for u, v in graph.edges if u != v], graph)


@needs_public_graphs
def test_published_figures():
    votes = read_graph(PUBLIC_GRAPHS / "networks/wiki-Vote.txt")
    assert (votes.n, votes.m) == (7115, 100762)
    assert (read_graph(PUBLIC_GRAPHS / "dimacs/inithx.i.1.col").degrees == 0).sum() == 345
    assert len(read_graph(PUBLIC_GRAPHS / "dimacs/qwhopt.order5.holes10.1.col").lists) == 15
    fives = [read_graph(PUBLIC_GRAPHS / "networks/graph5.g6.gz", index=i + 1) for i in range(34)]
    assert sorted((g.n, g.m) for g in fives) == sorted(
        (5, len(g.edges)) for g in nx.graph_atlas_g() if len(g) == 5
    )
