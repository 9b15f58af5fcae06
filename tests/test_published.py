"""Published counts and polynomials, on graphs built from their definitions."""

from functools import partial

import networkx as nx
import pytest
from oracle import PUBLIC_GRAPHS, needs_public_graphs

import kempe
from kempe import generators

count = partial(kempe.count, method="treewidth")

# By q, then by the side of the square: OEIS A068253, A068254, A068255 and A182406.
GRIDS = {
    3: {
        1: 3,
        2: 18,
        3: 246,
        4: 7812,
        5: 580986,
        6: 101596896,
        7: 41869995708,
        8: 40724629633188,
        9: 93574975249028022,
        10: 508279521493590763140,
        12: 198475392061658571459051861720,
        14: 2431230248440492143441531197521805731152,
    },
    4: {
        1: 4,
        2: 84,
        3: 9612,
        4: 6000732,
        5: 20442892764,
        6: 380053267505964,
        7: 38557892676685306572,
        8: 21347600864026839539754492,
        9: 64498816162703616727114939929804,
        10: 1063460154547748637344538269641913196204,
    },
    5: {
        1: 5,
        2: 260,
        3: 142820,
        4: 828850160,
        5: 50820390410180,
        6: 32921147633979091400,
        7: 225313329780157255086187280,
        8: 16291975288493827418620469906609120,
        9: 12446164432080064929608295623658489522985220,
        10: 100455162461293553483448937624632329837851627167793760,
    },
    6: {2: 630, 3: 1166910, 4: 38128724910, 5: 21977869327169310},
}
# By q, from the OEIS: A342128 for the cubes, and A296913, A218513 and A218514 for the others.
NAMED = {
    "cube": (nx.hypercube_graph(3), {2: 2, 3: 114, 4: 2652, 5: 29660, 6: 198030}),
    "tesseract": (nx.hypercube_graph(4), {2: 2, 3: 2970, 4: 1321860, 5: 187430900, 6: 10199069190}),
    "Petersen": (nx.petersen_graph(), {2: 0, 3: 120, 4: 12960, 5: 332880, 6: 3868080, 7: 27767880}),
    "dodecahedron": (
        nx.dodecahedral_graph(),
        {2: 0, 3: 7200, 4: 168506880, 5: 112603286160, 6: 15108392957760, 7: 775405390866960},
    ),
    "icosahedron": (nx.icosahedral_graph(), {3: 0, 4: 240, 5: 80400, 6: 4012560, 7: 76848240}),
}
# From the leading term down.
PETERSEN = [1, -15, 105, -455, 1353, -2861, 4275, -4305, 2606, -704, 0]
ICOSAHEDRON = [
    1, -30, 415, -3500, 20023, -81622, 241605, -517360, 780286, -782108, 463310, -121020, 0,
]  # fmt: skip
DODECAHEDRON = [
    1, -30, 435, -4060, 27393, -142194, 589875, -2004600, 5673571, -13518806, 27292965, -46805540,
    68090965, -83530946, 85371335, -71159652, 46655060, -22594964, 7171160, -1111968, 0,
]  # fmt: skip


@pytest.mark.parametrize("q", GRIDS)
def test_square_grids(q):
    found = {side: count(generators.grid(side, side), q).value for side in GRIDS[q]}
    assert found == GRIDS[q]


@pytest.mark.parametrize("side", range(2, 10))
def test_the_polynomials_of_square_grids(side):
    polynomial = kempe.chromatic_polynomial(generators.grid(side, side))
    published = {q: counts[side] for q, counts in GRIDS.items() if side in counts}
    assert {q: polynomial(q) for q in published} == published


@pytest.mark.parametrize("name", NAMED)
def test_named_graphs(name):
    graph, counts = NAMED[name]
    polynomial = kempe.chromatic_polynomial(graph)
    assert {q: count(graph, q).value for q in counts} == counts
    assert {q: polynomial(q) for q in counts} == counts


@pytest.mark.parametrize(
    ("name", "coefficients"),
    [("Petersen", PETERSEN), ("icosahedron", ICOSAHEDRON), ("dodecahedron", DODECAHEDRON)],
)
def test_polynomials(name, coefficients):
    assert kempe.chromatic_polynomial(NAMED[name][0]).coefficients[::-1] == coefficients


def test_latin_squares_and_small_sudokus():
    # OEIS A002860 and A107739.
    assert [count(generators.rook(n), n).value for n in range(1, 6)] == [1, 2, 12, 576, 161280]
    assert count(generators.sudoku(2), 4).value == 288


@needs_public_graphs
def test_the_contiguous_states():
    # Knuth's figure. A map is data, with no definition to build it from.
    states = kempe.read_graph(PUBLIC_GRAPHS / "networks" / "contiguous-usa.dat")
    assert [count(states, q).value for q in (3, 4)] == [0, 25623183458304]
