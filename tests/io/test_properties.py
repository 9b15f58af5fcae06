"""Any bytes give a result or an InputError, and the fast paths agree with the plain ones."""

import csv
from contextlib import suppress
from io import StringIO
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from io_helpers import content, saved

from kempe import Graph, InputError, io
from kempe.io.cells import read_table
from kempe.io.input_file import InputFile

pytestmark = pytest.mark.filterwarnings("ignore::kempe.io.InputWarning")

SEEDS = {
    "toronto": "1 2 3\n2 4\n",
    "dimacs": "c x\np edge 3 2\ne 1 2\ne 2 3\nf 1 2\n",
    "pace": "p tw 3 2\n1 2\n2 3\n",
    "edgelist": "# x\n1 2\n2 3\n3 4\n5\n",
    "csv": 'title\nfrom,to,weight\n"a",b,1\nb,c,2\nd\n',
    "xlsx": "PK\x03\x04",
    "parquet": "PAR1\x15",
    "pajek": '*Vertices 3\n1 "a b"\n2 c\n3 d\n*Edges\n1 2\n*Arcslist\n1 2 3\n',
    "tsv": "a\tb\nb\tc\n",
    "adjlist": "a: b, c\nb: a\n",
    "matrix": ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n",
    "mtx": "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n2 3 1\n",
    "metis": "3 2 1\n2 1\n1 1 3 1\n2 1\n",
    "graphml": '<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>',
    "gml": 'graph [ node [ id 1 label "a" x 1 y 2 ] node [ id 2 ] edge [ source 1 target 2 ] ]',
    "graph6": "IheA@GUAo\n",
    "sparse6": ":Fa@x^\n",
    **dict.fromkeys(
        io.MAP_FORMATS,
        '{"type":"Feature","geometry":{"type":"Polygon","coordinates":[[[0,0],[1,0],[0,1],[0,0]]]}}',
    ),
    "gal": "2\na 1\nb\nb 1\na\n",
}
PIECES = st.sampled_from(
    [*"\n\n\n,,;\t  \"'#%-.:0123abex~[{²", "", "\r", "007", "99", "9" * 25, "vertex", "color", "to"]
)


@st.composite
def damaged(draw, text):
    """A valid file after a few edits, a jumble of what files hold, or any bytes."""
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(PIECES) + text[at + draw(st.sampled_from([0, 1, 1, 3, 999])) :]
    jumble = st.lists(PIECES, max_size=25).map("".join).map(str.encode)
    return draw(st.one_of(st.just(text.encode()), st.just(text.encode()[:-1]), jumble, st.binary()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


def outcome(path, format, header):
    try:
        graph = io.read_graph(path, format, header=header)
    except InputError:
        return None
    return list(graph.nodes), content(graph)


@pytest.mark.slow
@pytest.mark.parametrize("format", io.GRAPH_FORMATS)
@given(data=st.data())
def test_any_bytes_give_a_graph_or_an_input_error(folder, format, data):
    path = saved(folder, "graph", data.draw(damaged(SEEDS[format])))
    for chosen, header in ((format, None), (None, None), (None, True), (None, False)):
        plain = outcome(path, chosen, header)
        with patch("kempe.io.pairs.BULK", 0), patch("kempe.io.edgelist.BULK", 0):
            assert outcome(path, chosen, header) == plain


CELLS = st.text('ab é,;\t"\n', min_size=1, max_size=6).filter(lambda cell: cell == cell.strip())


@settings(max_examples=150)
@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=1, max_size=5),
    st.sampled_from(",;\t→"),
)
def test_cells_are_those_that_the_csv_module_wrote(rows, delimiter):
    text, lines = StringIO(), []
    for row in rows:
        lines.append(text.getvalue().count("\n") + 1)
        csv.writer(text, delimiter=delimiter).writerow(row)
    table = read_table(InputFile("", text.getvalue().encode()), delimiter)
    assert (list(map(table.row, range(len(table)))), table.lines.tolist()) == (rows, lines)


def test_codes_survive_the_growth_of_the_hash_table():
    labels = [f"label {number * number % 90001}" for number in range(300_000)]
    table = read_table(InputFile("", "\n".join(labels).encode()), ",")
    assert table.texts[1:] == list(dict.fromkeys(labels))
    assert [table.texts[code] for code in table.codes[:, 0].tolist()] == labels


@settings(max_examples=150)
@given(
    st.sampled_from(
        ["vertex,color\na,1\nb,0\n", "n,0,1\na,x,\nb,1,1\n", "a,1,2\nb,3,4\n", '{"a":0,"b":1}\n']
    ).flatmap(damaged)
)
def test_any_bytes_give_a_table_or_an_input_error(folder, data):
    path, graph = saved(folder, "table", data), Graph(["a", "b"])
    with suppress(InputError):
        assert set(io.read_lists(path, graph, range(2))) <= {"a", "b"}
    with suppress(InputError):
        assert set(io.read_fixed(path, graph, range(2)).values()) <= {0, 1}
    with suppress(InputError):
        assert io.read_positions(path, graph).shape == (2, 2)
    for base in (None, graph):
        with suppress(InputError):
            assert (io.read_groups(path, base).group_counts >= 0).all()
    with suppress(InputError):
        array, palette = io.read_colorings(path, graph)
        assert array.shape[1] == 2
        assert array.max() < len(palette)
