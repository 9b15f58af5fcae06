"""`--index all`: a line for each graph."""

import json

import networkx as nx
import pytest
from oracle import colorings

import kempe
from kempe.errors import TooExpensiveError

GRAPHS = nx.graph_atlas_g()[1:200:9]
STREAM = b"".join(nx.to_graph6_bytes(graph, header=False) for graph in GRAPHS).decode()


def brute_force(graph, q):
    return [tuple(row) for row in colorings(len(graph), list(graph.edges), q)]


def test_counts_and_polynomials_match_brute_force(kempe_cli):
    expected = [len(brute_force(graph, 3)) for graph in GRAPHS]
    assert kempe_cli("count - -q 3 --index all", STREAM).out.split() == list(map(str, expected))
    lines = kempe_cli("polynomial - --index all --json", STREAM).out.splitlines()
    polynomials = (json.loads(line)["coefficients"] for line in lines)
    assert [sum(int(a) * 3**k for k, a in enumerate(each)) for each in polynomials] == expected


def test_color_gives_the_chromatic_number_and_a_coloring(kempe_cli):
    lines = kempe_cli("color - --index all", STREAM).out.splitlines()
    for graph, line in zip(GRAPHS, lines, strict=True):
        number, colors = line.split("\t")
        assert tuple(map(int, colors.split(","))) in brute_force(graph, int(number))
        assert not brute_force(graph, int(number) - 1)
    lines = kempe_cli("color - --index all -q 2", STREAM).out.splitlines()
    assert [line != "none" for line in lines] == list(map(nx.is_bipartite, GRAPHS))


def test_a_refusal_keeps_its_line_and_sets_the_exit_code(kempe_cli, monkeypatch):
    def count(graph, real=kempe.count, **options):
        if graph.m == 3:
            raise TooExpensiveError("too hard")
        return real(graph, **options)

    monkeypatch.setattr(kempe, "count", count)
    result = kempe_cli("count - -q 2 --index all", "Bg\nBw\nA_\n")
    assert (result.code, result.out) == (4, "2\n?\n2\n")
    assert "graph 2: too hard" in result.err


@pytest.mark.parametrize("option", ["-o rows.csv", "--clashes c.csv", "--header", "--groups"])
def test_options_for_one_graph_are_refused(kempe_cli, option):
    result = kempe_cli(f"color - --index all {option}", STREAM)
    assert (result.code, result.out, "--index all" in result.err) == (2, "", True)
