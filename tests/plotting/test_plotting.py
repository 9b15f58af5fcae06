import io

import networkx as nx
import numpy as np
import pytest

from kempe import Graph, InputError, generators
from kempe.generators.derived import distance_graph, line_graph
from kempe.io import as_graph
from kempe.model.results import Guarantee, Marginals, Samples
from kempe.plotting.canvas import paints
from kempe.plotting.layout import computed_positions

figure = pytest.importorskip("matplotlib.figure")
EXACT = Guarantee("exact", 0.0, "by hand")


def rendered(result, **options):
    axes = result.plot(ax=figure.Figure().subplots(), **options)
    axes.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return axes


def drawn(graph, palette=range(5), **options):
    graph = as_graph(graph)
    rows = np.arange(graph.n)[None] % len(palette)
    return rendered(Samples(rows, graph, palette, EXACT, "test"), **options)


@pytest.mark.parametrize(
    "graph",
    [generators.grid(2, 3), nx.grid_2d_graph(2, 3), distance_graph(generators.grid(2, 3), 2)],
)
def test_a_grid_is_drawn_as_cells_with_its_first_row_on_top(graph):
    (image,) = drawn(graph).images
    assert np.array_equal(image.get_array(), paints(range(5), np.array([[0, 1, 2], [3, 4, 0]])))


def test_cells_show_names_but_not_numbers():
    grid = generators.grid(1, 2)
    assert [text.get_text() for text in drawn(grid, "xy").texts] == ["x", "y"]
    named = drawn(Graph(["A1", "A2"], grid.edges), "xy", positions=grid.positions)
    assert [text.get_text() for text in named.texts] == ["A1", "A2", "x", "y"]


def test_points_on_a_lattice_are_no_grid_unless_the_edges_say_so():
    axes = drawn(Graph(4, [(0, 3), (1, 2)]), positions=[(0, 0), (0, 1), (1, 0), (1, 1)])
    assert not axes.images


def test_vertices_stand_at_the_users_positions_in_their_paints():
    (dots,) = drawn([("a", "b")], positions={"b": (3, 4), "a": (1, 2)}).collections
    assert dots.get_offsets().tolist() == [[1, 2], [3, 4]]
    assert np.array_equal(dots.get_facecolors(), paints(range(5), np.arange(2)))


@pytest.mark.parametrize(
    ("positions", "complaint"),
    [({"a": (0, 0)}, "vertex 'b' has none"), ([(0, 0)], "two finite"), ("ab", "two finite")],
)
def test_bad_positions_are_named(positions, complaint):
    with pytest.raises(InputError, match=complaint):
        drawn([("a", "b")], positions=positions)


def test_an_edge_coloring_paints_the_edges():
    base = generators.cycle(4)
    lines = drawn(distance_graph(line_graph(base), 2)).collections[0]
    assert np.allclose(lines.get_segments(), base.positions[base.edges])
    assert np.array_equal(lines.get_colors(), paints(range(5), np.arange(4)))


def test_labels_are_never_read_as_mathematics():
    names = [f"$x^^{number}$" for number in range(30)]
    for palette in (names[:2], names[:9], names):
        assert names[1] in [text.get_text() for text in drawn(Graph(names), palette).texts]
        drawn(generators.grid(5, 6), palette)
    chances = np.full((30, 2), 0.5)
    axes = rendered(Marginals(chances, 0 * chances, Graph(names), names[:2], EXACT, "test"))
    assert [label.get_text() for label in axes.get_yticklabels()] == names


def test_colors_that_are_named_for_paints_get_them():
    (red, _, _, _), (_, _, blue, _) = paints(["Red", "blue"], np.arange(2))
    assert min(red, blue) > 0.6
    assert len({tuple(paint) for paint in paints(range(40), np.arange(40))}) == 40


def test_extreme_sizes_draw():
    assert not drawn(Graph(0)).has_data()
    assert drawn(Graph(30_000), range(10**9)).images[0].get_array().shape == (173, 174, 4)
    assert drawn(generators.path(50_000)).images[0].get_array().shape == (1, 2000, 4)


def test_a_layout_keeps_neighbors_near_and_vertices_apart():
    graph = as_graph(
        nx.disjoint_union_all([nx.cycle_graph(30), nx.star_graph(5), nx.empty_graph(3)])
    )
    places = computed_positions(graph)
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    assert apart[tuple(graph.edges.T)].max() < 2
    assert apart[np.triu_indices(graph.n, 1)].min() > 0.5


def test_a_heat_map_of_many_vertices_averages_them():
    chances = np.tile([[1.0, 0.0], [0.0, 1.0]], (2000, 1))
    axes = rendered(Marginals(chances, 0 * chances, Graph(4000), range(2), EXACT, "test"))
    assert np.array_equal(axes.images[0].get_array(), np.full((1000, 2), 0.5))


@pytest.mark.parametrize("lattice", [generators.honeycomb, generators.kagome, generators.diced])
def test_no_edge_of_a_periodic_lattice_crosses_the_picture(lattice):
    graph = lattice(3, 5, periodic=True)
    (line,) = drawn(graph).lines
    lengths = np.hypot(*np.diff(line.get_xydata(), axis=0).T)
    assert np.nanmax(lengths) < 0.6
    assert np.nansum(lengths) == pytest.approx(graph.m * 2 * np.nanmin(lengths))
