"""Results rebuilt from residues, at sizes that need several primes."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kempe
from kempe import generators
from kempe.elimination import integers
from kempe.errors import KempeError
from kempe.model.graph import Graph
from kempe.structure.decomposition_search import find_decomposition


def acyclic_orientations(graph):
    """Each one is given by some order of the vertices."""
    orders = itertools.permutations(range(len(graph)))
    return len({tuple(order[u] < order[v] for u, v in graph.edges) for order in orders})


def test_the_bound_on_coefficients_holds_on_every_graph_of_up_to_six_vertices():
    for graph in nx.graph_atlas_g()[1:209]:
        degrees = np.array([graph.degree[v] for v in range(len(graph))])
        (bits,) = integers.coefficient_bits(degrees, np.zeros(len(graph), int))
        assert math.log2(acyclic_orientations(graph)) <= bits


def test_known_values_of_polynomials_with_large_coefficients():
    assert kempe.chromatic_polynomial(generators.complete_bipartite(7, 13))(2) == 2
    assert kempe.chromatic_polynomial(generators.grid(8, 8))(3) == 40724629633188


@st.composite
def narrow_graphs(draw):
    """Bipartite graphs, thinned grids and random bands, with coefficients of 50 to 300 bits."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    family = draw(st.sampled_from(["bipartite", "grid", "band"]))
    if family == "bipartite":
        return generators.complete_bipartite(rng.integers(3, 7), rng.integers(20, 60))
    if family == "grid":
        whole = generators.grid(rng.integers(3, 6), rng.integers(15, 30))
        return Graph(whole.n, whole.edges[rng.random(whole.m) < 0.95])
    n = int(rng.integers(60, 120))
    pairs = [(v, v + step) for step in range(1, 6) for v in range(n - step)]
    return Graph(n, [pair for pair in pairs if rng.random() < 0.5])


@settings(max_examples=40)
@given(narrow_graphs())
def test_the_polynomial_equals_the_count_where_it_needs_several_primes(graph):
    polynomial = kempe.chromatic_polynomial(graph)
    for q in (2, 3, 7, 1000):
        assert polynomial(q) == kempe.count(graph, q, method="treewidth").value
    signed = [c * (-1) ** (graph.n - power) for power, c in enumerate(polynomial.coefficients)]
    assert min(signed) >= 0
    (bits,) = integers.coefficient_bits(graph.degrees, np.zeros(graph.n, int))
    assert math.log2(sum(signed)) <= bits


def test_counts_on_either_side_of_each_number_of_primes(monkeypatch):
    monkeypatch.setattr(integers, "matrix_work", lambda *_: math.inf)
    for n in [*range(46, 56), *range(94, 101), *range(338, 346), *range(388, 394)]:
        found = kempe.count(generators.cycle(n), 3, method="treewidth")
        assert found.value == 2**n + 2 * (-1) ** n


def test_the_spare_prime_catches_too_few_primes(monkeypatch):
    enough = integers._prime_count
    monkeypatch.setattr(integers, "_prime_count", lambda bits: enough(bits) - 1)
    monkeypatch.setattr(integers, "matrix_work", lambda *_: math.inf)
    with pytest.raises(KempeError, match="spare prime"):
        kempe.chromatic_polynomial(generators.complete_bipartite(7, 13))
    with pytest.raises(KempeError, match="spare prime"):
        _ = kempe.count(generators.cycle(120), 3, method="treewidth").value


def test_the_value_at_one_catches_digits_that_overflow(monkeypatch):
    monkeypatch.setattr(integers, "_digit_bytes", lambda bits: np.ceil(bits / 12))
    with pytest.raises(KempeError, match="at q = 1"):
        kempe.chromatic_polynomial(generators.grid(5, 8))


@pytest.mark.parametrize("matrix_work", [0, math.inf])
def test_polynomials_of_several_components_by_either_route(matrix_work, monkeypatch):
    monkeypatch.setattr(integers, "matrix_work", lambda *_: matrix_work)
    lengths = [4, 4, 5, 46, 47, 130]
    graph = nx.disjoint_union_all([*map(nx.cycle_graph, lengths), nx.empty_graph(2)])
    # With a decomposition, the lone vertices are not factored out first.
    whole = find_decomposition(Graph(len(graph), list(graph.edges)))
    for given_decomposition in (None, whole):
        found = kempe.chromatic_polynomial(graph, decomposition=given_decomposition)
        for q in (2, 3, 10**30):
            assert found(q) == q**2 * math.prod((q - 1) ** n + (-1) ** n * (q - 1) for n in lengths)
