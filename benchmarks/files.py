"""Reading and writing files, and converting from NetworkX, each beside its fastest peer.

python benchmarks/files.py [--full]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.csv
import rustworkx as rx
from harness import report, seconds

import kempe
from kempe import io
from kempe.model.results import Guarantee, Samples

VERTICES, EDGES = 10**6, 5 * 10**6


def compare(name, ours, theirs, peer, target=None):
    mine, other = seconds(ours, 2), seconds(theirs, 2)
    detail = f"{mine:.2f} s; {peer} {other:.2f} s"
    report(name, other / mine, f"× {peer}", at_least=target, detail=detail)


def save(path, columns, head=""):
    with path.open("wb") as file:
        file.write(head.encode())
        options = pa.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
        pa.csv.write_csv(pa.table(columns, names=list("abc")[: len(columns)]), file, options)
    return str(path)


def reading(folder, full):
    # In random order, which is the slow case for building sorted rows.
    random = np.random.default_rng(1)
    tails = random.integers(VERTICES, size=EDGES)
    heads = (tails + random.integers(1, VERTICES, size=EDGES)) % VERTICES
    plain = save(folder / "g.txt", [tails, heads])
    head = f"p edge {VERTICES} {EDGES}\n"
    dimacs = save(folder / "g.col", [pa.repeat("e", EDGES), tails + 1, heads + 1], head)
    # rustworkx has no DIMACS reader, so both files are set against its edge list.
    for name, path in (("an edge list", plain), ("DIMACS", dimacs)):
        ours, theirs = lambda p=path: kempe.read_graph(p), lambda: rx.PyGraph.read_edge_list(plain)
        compare(f"Read 5 million edges, {name}", ours, theirs, "rustworkx", 1)
    if full:
        names = pa.array([f"v{vertex}" for vertex in range(VERTICES)])
        named = save(folder / "named.txt", [names.take(tails), names.take(heads)])
        compare(
            "Read 5 million edges, text labels",
            lambda: kempe.read_graph(named),
            lambda: rx.PyGraph.read_edge_list(named, labels=True),
            "rustworkx",
            1.5,
        )
    graph = kempe.read_graph(dimacs)
    time = seconds(lambda: io.write_graph(graph, folder / "out.col"), 2)
    report("Write 5 million edges, DIMACS", time, "s")


def other_tables(folder):
    random = np.random.default_rng(1)
    graphs = [nx.gnp_random_graph(9, 0.4, seed=seed) for seed in range(100)]
    for name, write, theirs in (
        ("graph6", nx.to_graph6_bytes, nx.read_graph6),
        ("sparse6", nx.to_sparse6_bytes, nx.read_sparse6),
    ):
        path = folder / f"many.{name}"
        path.write_bytes(b"".join(write(graph, header=False) for graph in graphs) * 100)
        ours = lambda p=path: sum(graph.m for graph in io.read_graphs(p))  # noqa: E731
        compare(f"Read 10,000 graphs, {name}", ours, partial(theirs, path), "NetworkX", 1)
    columns = {f"x{i}": random.integers(10**i + 1, size=10**5) for i in range(5)}
    pa.csv.write_csv(pa.table({"id": [f"s{i}" for i in range(10**5)], **columns}), folder / "r.csv")
    time = seconds(lambda: kempe.from_roster(folder / "r.csv"), 2)
    report("Read a roster of 100,000 rows and 6 columns", time, "s")


def converting():
    numbered = kempe.generators.gnp(10**5, 10, seed=1).to_networkx()
    for name, graph in (("integer", numbered), ("text", nx.relabel_nodes(numbered, str))):
        ours, theirs = lambda g=graph: io.as_graph(g), lambda g=graph: nx.to_scipy_sparse_array(g)
        compare(f"Convert 500,000 edges, {name} labels", ours, theirs, "NetworkX", 1)


def writing(folder):
    array = np.random.default_rng(1).integers(15, size=(100, 10**5), dtype=np.uint8)
    exact = Guarantee("exact", 0.0, "")
    numbers = Samples(array, kempe.Graph(10**5), range(15), exact, "")
    plots = kempe.Graph([f"plot {vertex}" for vertex in range(10**5)])
    names = Samples(array, plots, [f"crop {color}" for color in range(15)], exact, "")
    for name, samples, file, target in (
        ("CSV", numbers, "s.csv", 2),
        ("CSV with names", names, "names.csv", 2),
        ("JSON Lines", numbers, "s.jsonl", None),
        ("Parquet", numbers, "s.parquet", None),
    ):
        time = seconds(lambda s=samples, f=file: io.write_samples(s, folder / f), 2)
        report(f"Write 10⁷ rows, {name}", time, "s", at_most=target)
    time = seconds(lambda: io.read_colorings(folder / "s.csv", numbers.graph), 1)
    report("Read 10⁷ CSV rows back", time, "s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        reading(Path(scratch), "--full" in sys.argv)
        other_tables(Path(scratch))
        converting()
        writing(Path(scratch))
