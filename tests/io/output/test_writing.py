import csv
import json
import os
import stat
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from io_helpers import content, expected, refusal, saved
from scipy.io import mmread

from kempe import Graph, io
from kempe.io.output.atomic import whole_file
from kempe.model.results import Guarantee, Marginals, Samples, SampleStream

EXACT = Guarantee("exact", 0.0, "")
AWKWARD = ["=1+1", "'=1+1", "@x", "-x", "+44", "-2", "007", "NA", 'a "b", c', "#é", "{}", "x" * 99]


def samples_of(nodes, palette, size=12):
    dtype = np.min_scalar_type(len(palette) - 1)
    array = np.random.default_rng(1).integers(len(palette), size=(size, len(nodes)), dtype=dtype)
    return Samples(array, Graph(nodes), palette, EXACT, "")


def stream_of(samples, batches):
    return SampleStream(iter(batches), len(samples), samples.graph, samples.palette, EXACT, "")


@pytest.mark.parametrize("format", io.SAMPLE_FORMATS)
@pytest.mark.parametrize(
    ("nodes", "palette"),
    [
        (range(1, 120), range(300)),
        (range(3), range(10**9)),
        ([*AWKWARD, "two\nlines", " padded ", "", (0, 1)], [*AWKWARD, 2.5]),
        (["sample", "vertex", "color"], ["color", "#ff0000"]),
    ],
)
def test_colorings_read_back(tmp_path, monkeypatch, format, nodes, palette):
    for name in ("output.streams.BLOCK", "input_file._BLOCK", "sheets._PARQUET_ROWS"):
        monkeypatch.setattr(f"kempe.io.{name}", 50)
    samples, path = samples_of(nodes, palette), tmp_path / f"out.{format}"
    io.write_samples(stream_of(samples, np.split(samples.array, [1, 8])), path)
    array, _ = io.read_colorings(path, samples.graph, palette)
    assert np.array_equal(array, samples.array)


def test_other_tools_read_the_same_colorings(tmp_path):
    samples = samples_of(["007", 'a "b", c', "é"], range(1000), size=101)
    rows = [[row, *pair] for row, coloring in enumerate(samples) for pair in coloring.items()]
    for name in ("s.csv.gz", "s.tsv", "s.parquet", "s.jsonl", "s.npy"):
        io.write_samples(samples, tmp_path / name)
    for frame in (
        pd.read_csv(tmp_path / "s.csv.gz"),
        pd.read_csv(tmp_path / "s.tsv", sep="\t"),
        pd.read_parquet(tmp_path / "s.parquet"),
    ):
        assert (list(frame), frame.values.tolist()) == (["sample", "vertex", "color"], rows)
    assert list(map(json.loads, (tmp_path / "s.jsonl").read_bytes().splitlines())) == list(samples)
    assert np.array_equal(np.load(tmp_path / "s.npy"), samples.array)


def test_no_cell_is_a_formula(tmp_path):
    samples, path = samples_of([*AWKWARD, " =2"], AWKWARD), tmp_path / "out.csv"
    chances = np.zeros((samples.graph.n, len(AWKWARD)))
    for write, result in (
        (io.write_samples, samples),
        (io.write_marginals, Marginals(chances, chances, samples.graph, AWKWARD, EXACT, "")),
        (io.write_graph, samples.graph),
    ):
        write(result, path)
        cells = {cell.strip() for row in csv.reader(path.read_text().splitlines()) for cell in row}
        assert "'=1+1" in cells
        assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-2"}


@pytest.mark.parametrize("format", io.SAMPLE_FORMATS)
def test_no_vertices_and_no_samples(tmp_path, format):
    path = tmp_path / f"out.{format}"
    io.write_samples(samples_of(range(0), range(2), size=1), path)
    assert io.read_colorings(path, Graph(0))[0].shape == (1, 0)
    io.write_samples(samples_of(range(2), range(2), size=0), path)
    assert refusal(io.read_colorings, path, Graph(2)).endswith(
        ("no coloring in it", "nothing in it")
    )


@pytest.mark.parametrize("format", ["csv", "jsonl", "npy"])
def test_memory_does_not_grow_with_the_samples(format):
    def peak(batches):
        samples = samples_of(range(1000), range(9), size=50)
        tracemalloc.start()
        stream = stream_of(samples, (samples.array.copy() for _ in range(batches)))
        io.write_samples(stream, os.devnull, format)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    # Python's own table of interned strings may happen to grow during one run.
    assert min(peak(60), peak(60)) < 1.5 * peak(3)


@pytest.mark.parametrize("format", io.SAMPLE_FORMATS)
def test_an_interrupt_leaves_the_old_file(tmp_path, format):
    samples, path = samples_of(range(9), range(3)), tmp_path / f"out.{format}"
    io.write_samples(samples[:1], path)
    old = path.read_bytes()

    def batches():
        yield samples.array
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        io.write_samples(stream_of(samples, batches()), path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], old)


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_links_permissions_and_devices_are_kept(tmp_path, capfd):
    target, link = saved(tmp_path, "target", "old"), tmp_path / "link"
    target.chmod(0o640)
    link.symlink_to(target)
    for path in (link, tmp_path / "new", "/dev/stdout", "-"):
        with whole_file(path) as file:
            file.write(b"new")
        if path in ("/dev/stdout", "-"):
            assert capfd.readouterr().out == "new"
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o640)
    assert (tmp_path / "new").stat().st_mode == saved(tmp_path, "plain", "").stat().st_mode


def test_bad_targets(tmp_path):
    samples = samples_of(range(2), range(2))
    assert "no folder" in refusal(io.write_samples, samples, tmp_path / "absent" / "out.csv")
    assert "cannot write" in refusal(io.write_samples, samples, tmp_path)
    assert ".docx" in refusal(io.write_samples, samples, tmp_path / "out.docx")
    assert "alike" in refusal(io.write_samples, samples_of([1, "1"], range(2)), tmp_path / "o.csv")


@pytest.mark.parametrize(
    "text", ["b,red\na,blue\n", "Region;Team\na;blue\nb;red\n", "color,vertex\nblue,a\nred,b\n"]
)
def test_a_typed_coloring(tmp_path, text):
    array, palette = io.read_colorings(saved(tmp_path, "c.csv", text), Graph(["a", "b"]))
    assert (array.tolist(), palette) == ([[0, 1]], ["blue", "red"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1\n", "vertex 'b' has no color"),
        ("a,1\nb,\n", "line 2: vertex 'b' has no color"),
        ("a,1\na,0\n", "line 2: vertex 'a' is colored twice"),
        ("a,1\nb,2\n", "line 2: no color is named '2'"),
        ("sample,vertex,color\n0,a,0\n0,b,1\n1,a,1\n", "vertex 'b' has no color in sample 1"),
        ('{"a":0,"b":1}\n{"a":0,"c":1}\n', "line 2: no vertex is named 'c'"),
        ('{"a":0,"b":1}\n{"a":0,', "line 2"),
        ('{"a":0,"b":1}\n{}', "line 2"),
        ("PAR1", "Parquet"),
    ],
)
def test_a_faulty_coloring(tmp_path, text, message):
    path = saved(tmp_path, "coloring", text)
    assert message in refusal(io.read_colorings, path, Graph(["a", "b"]), range(2))


def test_a_long_file_in_any_order_and_with_late_faults(tmp_path, monkeypatch):
    monkeypatch.setattr("kempe.io.input_file._BLOCK", 40)
    graph, truth = Graph(3), np.random.default_rng(0).integers(12, size=(20, 3))
    rows = [f"{sample},{vertex},{color}\n" for (sample, vertex), color in np.ndenumerate(truth)]

    def path(rows):
        return saved(tmp_path, "c.csv", "sample,vertex,color\n" + "".join(rows))

    by_vertex = rows[:30] + rows[30::3] + rows[32::3] + rows[31::3]
    for order in (rows, by_vertex, [f"run {row}" for row in by_vertex]):
        array, palette = io.read_colorings(path(order), graph)
        assert np.array_equal(np.take(palette, array), truth)
    for faulty, message in (
        (rows[:-1], "vertex 2 has no color in sample 19"),
        (rows[:40] + rows[41:], "vertex 1 has no color in sample 13"),
        ([*rows, rows[4]], "line 62: vertex 1 is colored twice in sample 1"),
        ([*rows[:-1], rows[-2]], "line 61: vertex 1 is colored twice in sample 19"),
        ([*rows, "20,7,0\n"], "line 62: no vertex is named '7'"),
    ):
        assert message in refusal(io.read_colorings, path(faulty), graph)


def test_reading_back_takes_less_memory_than_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("kempe.io.input_file._BLOCK", 2**13)
    samples, path = samples_of(range(100), range(9), size=1500), tmp_path / "s.csv"
    io.write_samples(samples, path)
    tracemalloc.start()
    try:
        array, _ = io.read_colorings(path, samples.graph)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.array_equal(array, samples.array)
    assert peak < path.stat().st_size


def test_tables(tmp_path):
    columns = {"graph": ["=a", "b,c"], "q": np.array([3, 4]), "time": [0.1, None]}
    for format in io.TABLE_FORMATS:
        io.write_table(columns, tmp_path / f"t.{format}")
    assert (tmp_path / "t.csv").read_text() == 'graph,q,time\n\'=a,3,0.1\n"b,c",4,\n'
    for frame in (
        pd.read_parquet(tmp_path / "t.parquet"),
        pd.read_json(tmp_path / "t.jsonl", lines=True),
    ):
        pd.testing.assert_frame_equal(frame, pd.DataFrame(columns))


def test_marginals(capfd):
    chances = np.array([[0.25, 0.75], [1, 0]])
    io.write_marginals(Marginals(chances, chances / 4, Graph(["a", "b"]), ("x", "y"), EXACT, ""))
    rows = "a,x,0.25,0.0625 a,y,0.75,0.1875 b,x,1.0,0.25 b,y,0.0,0.0"
    assert capfd.readouterr().out.split() == ["vertex,color,probability,stderr", *rows.split()]


@pytest.mark.parametrize("format", io.WRITTEN_GRAPH_FORMATS)
def test_graphs_read_back(tmp_path, format):
    edges = [(0, 1), (2, 3), (3, 11), (4, 8), (5, 9), (10, 9)]
    for nodes in [range(1, 13)] + [AWKWARD] * (format not in ("dimacs", "pace", "mtx")):
        io.write_graph(Graph(nodes, edges), tmp_path / "g", format)
        assert content(io.read_graph(tmp_path / "g")) == content(Graph(nodes, edges))


def test_other_tools_read_the_same_graph(tmp_path):
    graph = nx.petersen_graph()
    io.write_graph(graph, tmp_path / "g.txt")
    io.write_graph(Graph(10, list(graph.edges)), tmp_path / "g.mtx")
    assert expected(nx.read_edgelist(tmp_path / "g.txt", nodetype=int).edges) == expected(
        graph.edges
    )
    assert np.array_equal(mmread(tmp_path / "g.mtx").toarray(), nx.to_numpy_array(graph))


def test_lists_are_not_lost(tmp_path):
    graph = Graph(["a", "b"], [(0, 1)], lists={"b": [0, 2]})
    with pytest.warns(io.InputWarning, match="no labels"):
        io.write_graph(graph, tmp_path / "g.col")
    assert (tmp_path / "g.col").read_text() == "p edge 2 1\ne 1 2\nf 2 1 3\n"
    assert "color lists" in refusal(io.write_graph, graph, tmp_path / "g.csv")


@pytest.mark.parametrize("format", ["edgelist", "csv"])
def test_a_label_made_of_other_labels_reads_back(tmp_path, format):
    graph = io.as_graph([("a", "a b"), ("b", "a, z"), ("a", "b")])
    io.write_graph(graph, path := tmp_path / f"graph.{format}")
    assert nx.utils.graphs_equal(io.read_graph(path).to_networkx(), graph.to_networkx())


def test_gaps_and_attributes_are_not_lost(tmp_path):
    band = io.read_graph(saved(tmp_path, "band.col", "p band 3 3\ne 2 1 3\ne 1 2 2\ne 2 3 2\n"))
    io.write_graph(band, tmp_path / "out.col")
    assert (tmp_path / "out.col").read_text() == "p band 3 2\ne 1 2 3\ne 2 3 2\n"
    assert "gaps" in refusal(io.write_graph, band, tmp_path / "out.csv")
    roster = io.from_roster(saved(tmp_path, "r.csv", "id,site,age\na,Oslo,41\nb,Bonn,\n"))
    io.write_graph(roster, tmp_path / "out.graphml")
    back = io.read_graph(tmp_path / "out.graphml").attributes
    assert (back["site"], back["age"]) == ({"a": "Oslo", "b": "Bonn"}, {"a": 41})
