import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from oracle import SIGNIFICANCE
from scipy.stats import chisquare

from kempe import InputError, generators
from kempe.generators.specs import GENERATORS


def edge_set(graph):
    return tuple(map(tuple, graph.edges.tolist()))


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("path:6", nx.path_graph(6)),
        ("path:0", nx.empty_graph(0)),
        ("cycle:7", nx.cycle_graph(7)),
        ("complete:5", nx.complete_graph(5)),
        ("complete:0", nx.empty_graph(0)),
        ("star:4", nx.star_graph(4)),
        ("star:0", nx.empty_graph(1)),
        ("complete-bipartite:2x3", nx.complete_bipartite_graph(2, 3)),
        ("complete_bipartite:0:3", nx.empty_graph(3)),
        ("hypercube:3", nx.hypercube_graph(3)),
        ("hypercube:0", nx.empty_graph(1)),
        ("grid:3x5", nx.grid_2d_graph(3, 5)),
        ("grid:0x5", nx.empty_graph(0)),
        ("torus:3x5", nx.grid_2d_graph(3, 5, periodic=True)),
        ("grid:3x4:diagonals", nx.strong_product(nx.path_graph(3), nx.path_graph(4))),
        ("cubic:2x3x4", nx.grid_graph([4, 3, 2])),
        ("cubic:3x4x5:periodic", nx.grid_graph([5, 4, 3], periodic=True)),
        ("cubic:0x3x4", nx.empty_graph(0)),
        ("kagome:1x1", nx.complete_graph(3)),
        ("honeycomb:0x4", nx.empty_graph(0)),
        ("barabasi_albert:4:3", nx.star_graph(3)),
        ("rook:4", nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4))),
        ("sudoku:2", nx.sudoku_graph(2)),
        ("sudoku", nx.sudoku_graph(3)),
        ("gnp:6:6", nx.complete_graph(6)),
        ("gnp:6:0", nx.empty_graph(6)),
        ("gnp:6:1e-300", nx.empty_graph(6)),
        ("gnp:0:0", nx.empty_graph(0)),
        ("k_tree:4:4", nx.complete_graph(4)),
        ("delaunay:3", nx.complete_graph(3)),
    ],
)
def test_graph_equals_networkx(spec, expected):
    graph = generators.from_spec(spec, seed=1)
    expected = nx.convert_node_labels_to_integers(expected, ordering="sorted")
    assert nx.utils.graphs_equal(graph.to_networkx(), nx.from_dict_of_lists(expected.adj))
    assert graph.positions is None or graph.positions.shape == (graph.n, 2)


def test_triangular_torus_has_a_hexagon_around_each_vertex():
    graph = generators.triangular_torus(4, 5).to_networkx()
    assert all(nx.is_isomorphic(graph.subgraph(graph[v]), nx.cycle_graph(6)) for v in graph)


@pytest.mark.parametrize(
    ("name", "degrees", "faces"),
    [
        ("honeycomb", [3, 3], {6: 1}),
        ("kagome", [4] * 3, {3: 2, 6: 1}),
        ("diced", [6, 3, 3], {4: 3}),
    ],
)
def test_planar_lattices(name, degrees, faces):
    wrapped, flat = (generators.from_spec(f"{name}:5x6{end}") for end in (":periodic", ""))
    assert wrapped.degrees.tolist() == degrees * 30
    cycles = Counter(map(len, nx.chordless_cycles(wrapped.to_networkx(), max(faces))))
    assert cycles == {length: 30 * each for length, each in faces.items()}
    # The open lattice keeps the edges that are drawn short: those that do not wrap.
    lengths = np.linalg.norm(np.subtract(*flat.positions[wrapped.edges.T]), axis=1)
    assert flat.edges.tolist() == wrapped.edges[np.isclose(lengths, lengths.min())].tolist()
    assert nx.is_planar(flat.to_networkx())
    assert nx.is_connected(flat.to_networkx())


@pytest.mark.parametrize(("wells", "last"), [(96, "H12"), (384, "P24"), (1536, "AF48")])
@pytest.mark.parametrize("diagonals", [False, True])
def test_plates_know_their_rows_and_columns(wells, last, diagonals):
    plate = generators.from_spec(f"plate:{wells}" + ":diagonals" * diagonals)
    assert edge_set(plate) == edge_set(generators.grid(*plate.cells.shape, diagonals=diagonals))
    layout = np.reshape(plate.nodes, plate.cells.shape)
    assert (layout[0, 0], layout[1, 2], layout[-1, -1]) == ("A1", "B3", last)
    assert last == f"{plate.cells.row_names[-1]}{plate.cells.column_names[-1]}"
    assert len(set(plate.nodes)) == wells


def test_barabasi_albert_draws_by_degree():
    def law(power):
        """Of the neighbors of vertices 3 and 4, if a vertex's weight is its degree to a power."""
        chances = Counter()
        for picks in itertools.product(*(itertools.permutations(range(v), 2) for v in (3, 4))):
            degrees, chance = np.array([2.0, 1, 1, 0]), 1.0
            for vertex, (first, second) in enumerate(picks, 3):
                w = degrees[:vertex] ** power
                chance *= w[first] / w.sum() * w[second] / (w.sum() - w[first])
                degrees[[first, second, 3]] += [1, 1, 2]
            chances[frozenset(picks[0]), frozenset(picks[1])] += chance
        return chances

    rng, size = np.random.default_rng(5), 5000
    graphs = (generators.barabasi_albert(5, 2, rng) for _ in range(size))
    seen = Counter(tuple(frozenset(g.neighbors(v).tolist()) - {4} for v in (3, 4)) for g in graphs)
    right, wrong = (
        chisquare([seen[key] for key in chances], size * np.array([*chances.values()])).pvalue
        for chances in (law(1), law(0.7))
    )
    assert right > SIGNIFICANCE > wrong


def test_gnp_has_its_law():
    rng, size, p = np.random.default_rng(1), 6000, 1.5 / 4
    seen = Counter(edge_set(generators.gnp(4, 1.5, rng)) for _ in range(size))
    pairs = list(itertools.combinations(range(4), 2))
    graphs = [g for m in range(7) for g in itertools.combinations(pairs, m)]

    def p_value(p):
        expected = [size * p ** len(g) * (1 - p) ** (6 - len(g)) for g in graphs]
        return chisquare([seen[g] for g in graphs], expected).pvalue

    assert p_value(p) > SIGNIFICANCE > p_value(1.1 * p)


def test_large_gnp_spreads_its_edges_evenly():
    graph = generators.gnp(200_000, 4, seed=1)
    assert abs(graph.m - 400_000) < 4 * 400_000**0.5
    assert chisquare(graph.degrees.reshape(100, -1).sum(axis=1)).pvalue > SIGNIFICANCE


@pytest.mark.parametrize(
    ("spec", "graphs"), [("tree:5", 5**3), ("regular:6:2", 70), ("regular:6:3", 70)]
)
def test_is_uniform_over_labeled_graphs(spec, graphs):
    rng = np.random.default_rng(2)
    seen = Counter(edge_set(generators.from_spec(spec, rng)) for _ in range(40 * graphs))
    assert len(seen) == graphs
    assert chisquare(list(seen.values())).pvalue > SIGNIFICANCE


def test_k_tree_picks_a_uniform_clique():
    rng = np.random.default_rng(3)
    seen = Counter(edge_set(generators.k_tree(5, 2, rng)) for _ in range(1500))
    assert len(seen) == 3 * 5
    assert chisquare(list(seen.values())).pvalue > SIGNIFICANCE


def completions(edges, missing):
    """Every way to add edges so that vertex v gains `missing[v]` of them."""
    needy = [v for v, count in enumerate(missing) if count]
    if not needy:
        yield edges
        return
    first, *later = needy
    for chosen in itertools.combinations(later, missing[first]):
        rest = [0 if v == first else count - (v in chosen) for v, count in enumerate(missing)]
        yield from completions([*edges, *((first, v) for v in chosen)], rest)


def closed_walks(edge_lists, n):
    """How many of the graphs have each number of closed walks of lengths 3 and 4."""
    edges = np.array(edge_lists)
    matrices = np.zeros((len(edges), n, n), int)
    matrices[np.arange(len(edges))[:, None], edges[..., 0], edges[..., 1]] = 1
    matrices += matrices.transpose(0, 2, 1)
    walks = (np.linalg.matrix_power(matrices, k).trace(axis1=1, axis2=2) for k in (3, 4))
    return Counter(zip(*walks, strict=True))


@pytest.mark.slow
def test_switched_regular_graphs_match_enumeration(monkeypatch):
    # Every set of neighbors of vertex 0 leaves the same graphs, up to names.
    star = [(0, v) for v in range(1, 5)]
    truth = closed_walks(list(completions(star, [0, 3, 3, 3, 3, 4, 4, 4, 4])), 9)
    assert truth.total() * 70 == 1_024_380

    def p_value(size=3000):
        rng = np.random.default_rng(4)
        graphs = [generators.regular(9, 4, rng) for _ in range(size)]
        seen = closed_walks([graph.edges for graph in graphs], 9)
        expected = [size * count / truth.total() for count in truth.values()]
        stars = Counter(tuple(graph.neighbors(0).tolist()) for graph in graphs)
        shapes = chisquare([seen[walks] for walks in truth], expected)
        names = chisquare([stars[chosen] for chosen in itertools.combinations(range(1, 9), 4)])
        return min(shapes.pvalue, names.pvalue)

    assert p_value() > SIGNIFICANCE
    # The switches are enough even from one fixed start, and a single pass of them is not.
    ring = [sorted((v, (v + step) % 9)) for v in range(9) for step in (1, 2)]
    monkeypatch.setattr(generators.random, "_simple_pairing", lambda *_: np.dot(ring, [9, 1]))
    assert p_value() > SIGNIFICANCE
    monkeypatch.setattr(generators.random, "_UNMOVED", 17)
    assert p_value() < SIGNIFICANCE


def test_switches_do_not_depend_on_how_edges_are_looked_up(monkeypatch):
    sizes = [(9, 4), (30, 14), (31, 20), (500, 7)]
    expected = [edge_set(generators.regular(n, d, seed=1)) for n, d in sizes]
    monkeypatch.setattr(generators.random, "_MATRIX_RATIO", 0)
    monkeypatch.setattr(generators.random, "_SWITCHES_AT_ONCE", 100)
    assert [edge_set(generators.regular(n, d, seed=1)) for n, d in sizes] == expected


def test_regular_reaches_every_possible_degree():
    small = [(n, d) for n in range(1, 15) for d in range(n)]
    for n, d in [*small, (200, 99), (3000, 50)]:
        if n * d % 2 == 0:
            assert generators.regular(n, d, seed=n).degrees.tolist() == [d] * n


def test_large_regular_graphs_have_the_uniform_number_of_triangles():
    # A uniform d-regular graph has about Poisson((d - 1)³ / 6) triangles.
    graphs = (generators.regular(400, 6, seed).to_networkx() for seed in range(60))
    mean = np.mean([sum(nx.triangles(graph).values()) / 3 for graph in graphs])
    assert abs(mean - 125 / 6) < 4 * (125 / 6 / 60) ** 0.5


@pytest.mark.parametrize("k", [1, 2, 5])
def test_chordal_families(k):
    full, loose = generators.k_tree(60, k, seed=k), generators.chordal(60, k, seed=k)
    assert full.m == 60 * k - k * (k + 1) // 2
    assert loose.m < full.m or k == 1
    for graph in (full.to_networkx(), loose.to_networkx()):
        assert nx.is_connected(graph)
        assert nx.chordal_graph_treewidth(graph) == k


def test_partial_k_tree_keeps_its_share_of_the_k_tree():
    full, part = generators.k_tree(2000, 3, seed=1), generators.partial_k_tree(2000, 3, 0.4, seed=1)
    assert set(edge_set(part)) < set(edge_set(full))
    assert part.m / full.m == pytest.approx(0.4, abs=0.03)


def test_delaunay_is_a_planar_triangulation():
    graph = generators.delaunay(80, seed=1)
    assert nx.is_planar(graph.to_networkx())
    assert graph.m > 2.5 * graph.n


@pytest.mark.parametrize(
    "spec", ["gnp:50:3", "regular:50:6", "tree:50", "k_tree:50:2", "chordal:50", "delaunay:50"]
)
def test_the_seed_decides(spec):
    first, again, other = (edge_set(generators.from_spec(spec, seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ("gnp:-5:1", "n must be at least 0"),
        ("gnp:10:11", "from 0 to 10"),
        ("gnp:10:nan", "not a number"),
        ("gnp:10:inf", "from 0 to 10"),
        ("gnp:1e12:3", "at most 100,000,000"),
        ("gnp:1e7:1e4", "number of edges"),
        ("gnp:10", "form gnp:N:D"),
        ("gnp:ten:3", "'ten' is not a number"),
        ("grid:2.5x3", "whole number"),
        ("grid:1e5x1e5", "number of vertices"),
        ("gird:3x3", "did you mean 'grid'"),
        ("complete:1e6", "number of edges"),
        ("rook:5000", "number of edges"),
        ("sudoku:60", "number of edges"),
        ("hypercube:99", "at most"),
        ("regular:5:3", "must be even"),
        ("regular:4:4", "at most 3"),
        ("torus:2x5", "at least 3"),
        ("kagome:2x5:periodic", "rows must be at least 3"),
        ("kagome:4x5:diagonals", r"form kagome:ROWS:COLUMNS\[:periodic\]"),
        ("cubic:1e3x1e3x1e3", "number of vertices"),
        ("plate:100", "96, 384, 1536 wells, not 100"),
        ("barabasi_albert:5:5", "at most 4"),
        ("k_tree:3:5", "at most 3"),
        ("partial_k_tree:9:2:1.5", "from 0 to 1"),
    ],
)
def test_bad_arguments_are_named(spec, complaint):
    with pytest.raises(InputError, match=complaint):
        generators.from_spec(spec)


def test_every_public_generator_has_a_spec():
    assert set(GENERATORS) == set(generators.__all__) - {"from_spec"}
