"""One reading accounts for every cell, and the advice of a refusal leads to it."""

import logging
import re
from itertools import product

import pytest
from io_helpers import content, refusal, saved

from kempe import Graph, InputError, io
from kempe.generators import grid

pytestmark = pytest.mark.filterwarnings("ignore::kempe.io.InputWarning")

GRAPH, PALETTE = Graph(["a", "b", "c", "d"]), ["oats", "rye", "flax"]


def edges(path, format=None, **options):
    graph = io.read_graph(path, format, **options)
    return content(graph), getattr(graph, "edge_values", None)


def groups(path):
    graph = io.read_groups(path)
    return content(graph), graph.shared.tolist()


READERS = {
    "edges": edges,
    "valued edges": lambda path: edges(path, edge_values="km"),
    "neighbors": lambda path: edges(path, "adjlist"),
    "matrix": lambda path: edges(path, edge_values="weight"),
    "groups": groups,
    "roster": lambda path: io.from_roster(path).attributes,
    "lists": lambda path: io.read_lists(path, GRAPH, PALETTE),
    "numbered lists": lambda path: io.read_lists(path, Graph(9), range(9)),
    "fixed": lambda path: io.read_fixed(path, GRAPH, PALETTE),
    "layout": lambda path: io.read_fixed(path, grid(2, 3), PALETTE),
    "weights": lambda path: io.read_weights(path, GRAPH, PALETTE),
    "loads": lambda path: io.read_loads(path, GRAPH),
    "quotas": lambda path: io.read_quotas(path, PALETTE, 4),
    "couplings": lambda path: io.read_couplings(path, GRAPH),
    "positions": lambda path: io.read_positions(path, Graph(["a", "b"])).tolist(),
    "colorings": lambda path: str(io.read_colorings(path, Graph(["a", "b"]))),
}
# A header, which may be empty, and rows. No cell repeats what another says.
TABLES = [
    ("edges", "from,to,kind", "a,b,road b,c,rail d,,"),
    ("edges", "", "5,7,0.5 7,3,1.5 3,4,2.5"),
    ("valued edges", "from,to,km", "a,b,2 b,c,3"),
    ("neighbors", "name,neighbors", "a,b,c d,e"),
    ("matrix", ",a,b,c", "a,,2,3 b,,,4 c,,,"),
    ("groups", "student,exam,room", "s1,Art,r s1,Law,r s2,Law,t s2,Logic,t"),
    ("roster", "id,sex,age", "a,F,30 b,M,41"),
    ("lists", "plot,crop,notes", "a,oats,wet a,rye,dry b,flax,"),
    ("lists", "", "a,oats,rye b,flax"),
    ("lists", "plot,oats,rye", "a,yes,no b,yes,yes"),
    ("lists", "plot,crop,available", "a,oats,yes a,rye,yes b,flax,yes"),
    ("numbered lists", "", "4,5,6 8,2,3"),
    ("numbered lists", ",vertex,color", "0,4,5 1,8,3"),
    ("fixed", "", "a,oats c,rye"),
    ("layout", ",1,2,3", "1,oats,,rye 2,,flax,"),
    ("layout", "row,column,color", "1,1,oats 2,3,rye"),
    ("weights", "", "oats,2 rye,3"),
    ("weights", "plot,crop,weight", "a,oats,2 b,rye,3"),
    ("weights", "plot,oats,rye", "a,2,3 b,4,5"),
    ("loads", "", "a,2.5 b,3"),
    ("quotas", "crop,min,max", "oats,1,2 rye,2,3"),
    ("quotas", "", "oats,2 rye,1..3"),
    ("couplings", "u,v,km,coupling", "a,b,9,2 b,c,8,3"),
    ("positions", "", "a,2,3 b,4,5"),
    ("colorings", "vertex,color,yield", "a,red,3 b,blue,4"),
]


@pytest.mark.parametrize(("kind", "header", "body"), TABLES)
def test_no_cell_changes_unnoticed(tmp_path, caplog, kind, header, body):
    """A changed cell changes the problem or fails the read, unless its column is told as unused."""

    def read(rows):
        lines = filter(None, [header, *map(",".join, rows)])
        return READERS[kind](saved(tmp_path, "t.csv", "".join(line + "\n" for line in lines)))

    rows = [row.split(",") for row in body.split()]
    with caplog.at_level(logging.INFO, "kempe.io"):
        before = read(rows)
    told = re.findall(r"(?:unused cells|row numbers) in columns? ([^;\n]*)", caplog.text)
    unused = {int(number) - 1 for number in re.findall(r"\d+", " ".join(told))}
    news = {"zzz", "0", "7", "no", "#N/A", "NA", *(cell for row in rows for cell in row)} - {""}
    unnoticed = []
    for (r, row), new in product(enumerate(rows), sorted(news)):
        for c in (c for c, old in enumerate(row) if old not in ("", new) and c not in unused):
            changed = [*rows[:r], [*row[:c], new, *row[c + 1 :]], *rows[r + 1 :]]
            try:
                unnoticed += [(row[c], new)] * (read(changed) == before)
            except InputError:
                continue
    assert set(unnoticed) <= {("no", "0")}


@pytest.mark.parametrize(
    ("kind", "text", "result"),
    [
        ("quotas", "slot,capacity,duration (min)\noats,2,90\n", {"oats": (None, 2)}),
        ("loads", "exam,room,load\na,12,3\n", {"a": 3}),
        ("weights", "crop,weight,price\nrye,2,9\n", {"rye": 2}),
        ("weights", "plot,oats,rye,soil\na,2,3,clay\n", {"a": {"oats": 2, "rye": 3}}),
        ("fixed", "plot,crop,by\na,rye,Ann\n", {"a": "rye"}),
        ("numbered lists", "vertex,color,cost\n1,2,3\n", {1: [2]}),
    ],
)
def test_an_unused_column_is_an_error_whose_advice_works(tmp_path, kind, text, result):
    message = refusal(READERS[kind], saved(tmp_path, "t.csv", text))
    assert READERS[kind](re.search(r"as in ([^\s;]+)", message)[1]) == result


def test_advice_names_every_plausible_choice(tmp_path):
    path = saved(tmp_path, "t.csv", "plot,first,second\n0,5,6\n1,7,8\n")
    choices = re.findall(r"::[\d,]+", refusal(READERS["numbered lists"], path))
    read = [READERS["numbered lists"](f"{path}{choice}") for choice in choices]
    assert read == [{0: [5], 1: [7]}, {5: [6], 7: [8]}, {0: [5, 6], 1: [7, 8]}]


def test_chosen_columns_take_the_roles_in_order(tmp_path):
    path = saved(tmp_path, "t.csv", "Sorte,x,Feld,to\nrye,#REF!,a,3\n")
    assert READERS["fixed"](f"{path}::Feld,Sorte") == {"a": "rye"}
    assert io.read_quotas(path, PALETTE, columns=[1, 4]) == {"rye": (3, 3)}
    assert "did you mean 'Feld'" in refusal(READERS["fixed"], f"{path}::Field,Sorte")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("slot,seats\noats,2\nrye,2\nflax,2\n", "add up to 6, but there are 4"),
        ("slot,seats\noats,1\nrye,1\nflax,1\n", "add up to 3, but there are 4"),
        ("slot,duration (min)\noats,2\n", "may or may not be a bound"),
        ("slot,size\noats,2\nTotal,2\n", "line 3: no color is named 'Total'"),
    ],
)
def test_absurd_quotas(tmp_path, text, message):
    assert message in refusal(READERS["quotas"], saved(tmp_path, "t.csv", text))


def test_loads_are_any_numbers_that_are_not_negative(tmp_path):
    assert READERS["loads"](saved(tmp_path, "t.csv", "a;2,5\nb;3\n")) == {"a": 2.5, "b": 3}
    assert "thousands" in refusal(READERS["loads"], saved(tmp_path, "t.csv", "a;2,5\nb;1.200\n"))
    for bad in ("-1", "inf", "many", "1.000"):
        assert "line 2" in refusal(READERS["loads"], saved(tmp_path, "t.csv", f"a,1\nb,{bad}\n"))


def test_a_known_vertex_starts_no_comment(tmp_path):
    path = saved(tmp_path, "t.csv", "# wet plots\na,rye\n#7,oats\n")
    assert io.read_fixed(path, Graph(["a", "#7"]), PALETTE) == {"a": "rye", "#7": "oats"}


@pytest.mark.parametrize("header", ["", "vertex,slot 1,slot 2\n"])
def test_ticks_are_not_taken_for_the_colors_0_and_1(tmp_path, header):
    path = saved(tmp_path, "l.csv", header + "a,0,1\nb,1,1\n")
    assert "as a tick would" in refusal(io.read_lists, path, Graph("ab"), range(2))


def test_an_upper_or_lower_limit_is_no_exact_size(tmp_path):
    path = saved(tmp_path, "q.csv", "color,upper limit,lower limit\nx,3,1\n")
    assert io.read_quotas(path, "xy") == {"x": (1, 3)}
    assert io.read_quotas(saved(tmp_path, "q.csv", "color,limit\nx,3\n"), "xy") == {"x": (None, 3)}
