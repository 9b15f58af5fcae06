"""The options for the model give what the same keywords give in Python."""

import json
import math
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from io_helpers import frame_layouts, outcomes

import kempe
from kempe import io
from kempe.cli import model
from kempe.io.problems import as_problem

pytestmark = pytest.mark.filterwarnings("ignore::kempe.io.InputWarning")

COUPLINGS = {("a", "b"): 2.0, ("b", "c"): 0.0, ("c", "d"): math.inf, ("a", "c"): 0.5}
ROWS = "".join(f"{u},{v},{j}\n" for (u, v), j in COUPLINGS.items())
CROPS = ["oats", "rye"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.csv").write_text("from,to\na,b\nb,c\nc,d\na,c\n")


@pytest.fixture
def problem_of(kempe_cli, monkeypatch):
    """The problem that a command hands to the library."""

    def run(line, stdin=""):
        made, keywords = [], model.keywords

        def catch(call, graph):
            made.append(as_problem(graph, **keywords(call, graph)))
            raise kempe.BudgetError("caught")

        with monkeypatch.context() as patch:
            patch.setattr(model, "keywords", catch)
            result = kempe_cli(line, stdin)
        assert made, result.err
        return made[0]

    return run


def couplings_of(problem):
    ends = (tuple(sorted(problem.graph.nodes[v] for v in edge)) for edge in problem.graph.edges)
    return dict(zip(ends, problem.edge_couplings.tolist(), strict=True))


@pytest.mark.parametrize(
    "source",
    [
        "g.csv --couplings j.csv",
        "g.csv --couplings bare.csv",
        "j.csv --couplings J",
        "bare.csv --couplings 3",
        "- --couplings J",
        "g.graphml --couplings J",
        "g.gml --couplings J",
        "matrix.csv --couplings weight",
    ],
)
def test_couplings_from_a_file_a_column_or_an_attribute(problem_of, source):
    Path("j.csv").write_text("u,v,J\n" + ROWS)
    Path("bare.csv").write_text(ROWS)
    graph = nx.Graph([(u, v, {"J": j}) for (u, v), j in COUPLINGS.items()])
    nx.write_graphml(graph, "g.graphml")
    nx.write_gml(graph, "g.gml")
    matrix = nx.to_pandas_adjacency(graph, weight="J").to_csv()
    Path("matrix.csv").write_text(matrix.replace("inf", "1e999"))
    problem = problem_of(f"sample {source} -q 2 --beta 0.7", "u,v,J\n" + ROWS)
    assert problem.beta == 0.7
    assert couplings_of(problem) == {edge: j for edge, j in COUPLINGS.items() if j}


def test_couplings_of_derived_graphs(problem_of):
    Path("sits.csv").write_text("student,exam\nAnn,a\nAnn,d\nBo,a\nBo,d\nBo,b\n")
    shared = {("a", "d"): 2, ("a", "b"): 1, ("b", "d"): 1}
    assert couplings_of(problem_of("count sits.csv --groups -q 3 --couplings shared")) == shared
    added = problem_of("count g.csv --add-groups sits.csv -q 3 --couplings shared")
    assert couplings_of(added) == dict.fromkeys(COUPLINGS, 1) | shared
    Path("p.csv").write_text("from,to,km\na,b,3\nb,c,4\n")
    far = problem_of("count p.csv --distance 2 -q 3 --couplings km")
    assert couplings_of(far) == {("a", "b"): 3, ("b", "c"): 4, ("a", "c"): 1}
    Path("j.csv").write_text("b--a,b--c,5\n")
    lines = problem_of("count p.csv --edges -q 3 --couplings j.csv")
    assert couplings_of(lines) == {("a--b", "b--c"): 5}
    assert as_problem("p.csv", 3, couplings="km").edge_couplings.tolist() == [3, 4]


@pytest.mark.parametrize("command", ["sample", "count", "marginals", "explain", "list", "mixing"])
def test_every_command_takes_the_model(problem_of, command):
    problem = problem_of(f"{command} g.csv -q oats,rye --beta 2 --weights 'rye = 3, oats=1'")
    assert (problem.beta, problem.log_weights.tolist()) == (2, [[0, math.log(3)]])


def test_a_count_is_the_sum_of_the_weights(kempe_cli):
    Path("j.csv").write_text(ROWS)
    total = 0
    for colors in product(range(2), repeat=4):
        of = dict(zip("abcd", colors, strict=True))
        energy = sum(j for (u, v), j in COUPLINGS.items() if of[u] == of[v])
        total += 3 ** sum(colors) * math.exp(-0.7 * energy)
    result = kempe_cli("count g.csv -q 2 --beta 0.7 --couplings j.csv --weights 1=3 --json")
    assert json.loads(result.out)["log"] == pytest.approx(math.log(total))
    assert float(result.err.split("ln Z = ")[1]) == pytest.approx(math.log(total), rel=1e-10)


@pytest.mark.parametrize(
    ("quotas", "table", "python"),
    [
        ("equal", "", "equal"),
        ("2", "", 2),
        ("1..3", "", (1, 3)),
        ("oats=1,rye=2..", "", {"oats": 1, "rye": (2, None)}),
        ("t.csv", "oats,1\nrye,2..3\n", {"oats": 1, "rye": (2, 3)}),
        ("t.csv", "rye,2,3\noats,,1\n", {"oats": (0, 1), "rye": (2, 3)}),
        ("t.csv", ",Max,crop,Min\n0,3.0,rye,2\n1,,oats,1\n", {"oats": (1, None), "rye": (2, 3)}),
        ("t.csv", "Room;Capacity\nrye;3\n", {"rye": (0, 3)}),
    ],
)
def test_quotas(problem_of, quotas, table, python):
    Path("t.csv").write_text(table)
    problem = problem_of(f"sample g.csv -q oats,rye --quotas {quotas}")
    rows = np.array(list(product(range(2), repeat=4)))
    broken = as_problem("g.csv", CROPS, quotas=python).sums.broken(rows)
    assert broken.any()
    assert np.array_equal(problem.sums.broken(rows), broken)


@pytest.mark.parametrize("loads", ["groups", "t.csv"])
def test_loads(kempe_cli, loads):
    Path("sits.csv").write_text("student,exam\nAnn,a\nAnn,b\nBo,a\nCy,a\nDi,c\n")
    Path("t.csv").write_text("exam,seats\na,3\n")
    line = f"check sits.csv - --groups -q 2 --quotas ..3 --loads {loads}"
    assert [kempe_cli(line, f"a,0\nb,1\nc,{color}\n").code for color in (0, 1)] == [1, 0]


def test_check_allows_soft_clashes_only(kempe_cli):
    Path("j.csv").write_text(ROWS)
    for rows, options, code in [
        ("0001", "", 1),
        ("0001", "--beta 1 --couplings j.csv", 0),
        ("0100", "--beta 1 --couplings j.csv", 1),
        ("0110", "--couplings j.csv", 0),
        ("0110", "--beta 1 -q 2 --weights 1=0", 1),
        ("0110", "--weights 1=2", 2),
    ]:
        coloring = "".join(f"{v},{c}\n" for v, c in zip("abcd", rows, strict=True))
        assert kempe_cli(f"check g.csv - {options}", coloring).code == code


@pytest.mark.parametrize(
    ("options", "table", "message"),
    [
        ("--beta -1", "", "ferromagnet"),
        ("--weights rie=2", "", "did you mean 'rye'"),
        ("--weights rye=2,5", "", "expected COLOR=NUMBER, not '5'"),
        ("--weights rye=2,rye=3", "", "twice"),
        ("--weights rye=two", "", "'rye=two'"),
        ("--weights rye=-1", "", "at least 0"),
        ("--weights t.csv", "rye,2\nrye,3\n", "line 2: 'rye' has another value"),
        ("--weights t.csv", "color,weight\n", "no rows"),
        ("--weights t.csv", "plot,oats,rye,corn\na,1,2,3\n", "no color is named 'corn'"),
        ("--weights t.csv", "plot,oats,rye\na,1,2\nb,,3\n", "line 3: a number is missing"),
        ("--couplings t.csv", "a,d,2\n", "not in the graph"),
        ("--couplings t.csv", "a,b,-2\n", "ferromagnet"),
        ("--couplings t.csv", "u,v,km,toll\na,b,2,3\n", "column 4 'toll' is not used"),
        ("--couplings absent.csv", "", "cannot read absent.csv"),
        ("--couplings km", "", "no column 'km'"),
        ("--quotas t.csv", "oats,9\nrye,9\n", "add up to 18, but there are 4"),
        ("--quotas 2-6", "", "--quotas takes equal"),
        ("--quotas rye=2.5", "", "'rye=2.5'"),
        ("--quotas t.csv", "rye,2-6\n", "line 1: expected a quota"),
        ("--quotas t.csv", "crop,size,price\nrye,2,3\n", "column 3 'price' is not used"),
        ("--quotas 2 --loads t.csv", "a,1.000\n", "line 1: '1.000' may be thousands"),
        ("--quotas 2 --loads groups", "", "needs --add-groups"),
        ("--loads groups", "", "--quotas, which is missing"),
        ("--couplings to", "", "an edge's end"),
    ],
)
def test_bad_values_are_named(kempe_cli, options, table, message):
    Path("t.csv").write_text(table)
    result = kempe_cli(f"count g.csv -q oats,rye {options}")
    assert (result.code, message in result.err) == (2, True), result.err


@pytest.mark.slow
@pytest.mark.parametrize("nodes", [range(4), range(1, 5), list("abcd")])
@pytest.mark.parametrize("palette", [range(2), range(3), CROPS])
@pytest.mark.parametrize("order", [1, -1])
def test_tables_of_numbers_are_right_or_ask(tmp_path, nodes, palette, order):
    graph = kempe.Graph(nodes)
    by_color = {color: float(1 + place % 2) for place, color in enumerate(palette[::order])}
    grid = {v: {c: w + i % 2 for c, w in by_color.items()} for i, v in enumerate(nodes[::order])}
    long = [(v, c, w) for v in grid for c, w in grid[v].items()]
    pairs = [(*nodes[i : i + 2][::order], float(3 - i)) for i in range(3)][::order]

    def weights(path):
        return io.read_weights(path, graph, palette)

    def couplings(path):
        read = io.read_couplings(path, graph)
        return set(zip(read.tails, read.heads, read.values, strict=True))

    def loads(path):
        return io.read_loads(path, graph)

    def quotas(path):
        return io.read_quotas(path, palette)

    seats = {vertex: 3 - place for place, vertex in enumerate(nodes[::order])}
    sizes = {color: (place % 2, 2) for place, color in enumerate(palette[::order])}
    wide = [(v, *grid[v].values()) for v in grid]
    for read, truth, rows, names in [
        (weights, by_color, [*by_color.items()], ["color", "weight"]),
        (weights, grid, long, ["vertex", "color", "weight"]),
        (weights, grid, wide, ["vertex", *by_color]),
        (loads, seats, [*seats.items()], ["vertex", "load"]),
        (quotas, sizes, [(c, *sizes[c]) for c in sizes], ["color", "min", "max"]),
        (quotas, dict.fromkeys(sizes, (1, 1)), [(c, 1) for c in sizes], ["color", "size"]),
        (couplings, set(pairs), pairs, ["u", "v", "J"]),
    ]:
        files = [*frame_layouts(pd.DataFrame(rows, columns=names))]
        asked = outcomes(tmp_path, files, read, truth)
        assert not {"no index.csv", "default.csv", "R.csv", "default.xlsx"} & set(asked), names
        if rows is not wide:
            outcomes(tmp_path, frame_layouts(pd.DataFrame(rows)), read, truth)
    outcomes(tmp_path, [("grid.csv", pd.DataFrame(grid).T.to_csv())], weights, grid)
    outcomes(tmp_path, [("series.csv", pd.Series(by_color).to_csv())], weights, by_color)
