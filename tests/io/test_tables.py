import pytest
from io_helpers import refusal, saved

from kempe import Graph
from kempe.io import InputWarning, read_fixed, read_lists, read_positions, read_quotas

pytestmark = pytest.mark.filterwarnings("error")

GRAPH = Graph(["São Paulo", "007", "7", "Alice", "free"], [(0, 1)])
PALETTE = ("oats", "rye", "red clover")
LISTS = {"São Paulo": ["oats", "red clover"], "007": ["rye"], "Alice": ["oats", "rye"]}
LONG = "São Paulo,oats\n007,rye\nAlice,rye\nAlice,oats\nSão Paulo,red clover\n"
WIDE = "São Paulo,oats,red clover\n007,rye\nAlice,oats,rye\n"


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        WIDE,
        "vertex,color\n" + LONG,
        "\ufeffplot ; crop\r\n\r\n" + LONG.replace(",", " ; ").replace("\n", ";\r\n"),
        "plot,allowed\n" + WIDE,
        "plot\t1\t2\n" + WIDE.replace(",", "\t"),
        "plot,first,second\n" + WIDE.replace("ã", "a\u0303"),
        'São Paulo,"oats, red clover"\n007,rye\nAlice,oats rye\n',
        "São Paulo,oats;red clover\n007,rye;\nAlice,oats;rye\n",
        "São Paulo;oats,red clover\n007;rye\nAlice;oats|rye\n",
        "São Paulo: oats, red clover\n007: rye\nAlice: oats, rye\n",
        '"São Paulo" oats "red clover"\n007 rye\nAlice oats rye\n',
        ",node,colors\n0,São Paulo,\"['oats', 'red clover']\"\n1,007,['rye']\n2,Alice,[oats rye]\n",
        "plot,crop,notes\n" + LONG.replace("\n", ",too wet\n"),
        "crop,plot\noats,São Paulo\nrye,007\nrye,Alice\noats,Alice\nred clover,São Paulo\n",
        "plot,oats,rye,red clover\nSão Paulo,x,,X\n007,,x\nAlice,x,x,\n",
        ",rye,oats,red clover\nSão Paulo,0,1,1\n007,TRUE,FALSE,FALSE\nAlice,yes,yes,no\n",
        "oats,rye,red clover,plot,notes\nx,,x,São Paulo\n,x,,007,wet\nx,x,,Alice\n",
        *[
            f"{header}\n{LONG}"
            for header in ("Plot,Variety No.", "Plot,Exclusive variety", "PlotNo,Options")
        ],
        "plot,oats,rye,red clover\nSão Paulo,✓,x,✓\n007,X,✓,\nAlice,✓,✔,x\n",
        "PLOT,OATS,Rye,RED CLOVER\nSão Paulo,x,,X\n007,,x\nAlice,x,x,\n",
        "plot,crop,available\nAlice,red clover,no\n" + LONG.replace("\n", ",yes\n"),
        "plot,Forbidden varieties\nSão Paulo,rye\n007,oats;red clover\nAlice,red clover\n",
        "plot,forbidden\nSão Paulo,rye\n007,oats\n007,red clover\nAlice,red clover\nfree,\n",
        "plot,not allowed\nSão Paulo,rye\n007,oats,red clover\nAlice,red clover\n",
    ],
)
def test_lists_as_people_type_them(tmp_path, text):
    assert read_lists(saved(tmp_path, "lists.txt", text), GRAPH, PALETTE) == LISTS


@pytest.mark.parametrize("top", ["plot,Busy", "plot,Not forbidden", "# crops to avoid"])
def test_the_option_and_not_a_word_says_what_colors_mean(tmp_path, top):
    path = saved(tmp_path, "lists.csv", f"{top}\nAlice,rye\n")
    assert read_lists(path, GRAPH, PALETTE) == {"Alice": ["rye"]}
    assert read_lists(path, GRAPH, PALETTE, forbidden=True) == {"Alice": ["oats", "red clover"]}


@pytest.mark.parametrize(
    "text",
    [
        "Variety No.,Plot\n1,3\n0,2\n",
        "index,vertex,color\n0,3,1\n1,2,0\n",
        ",0\n3,1\n2,0\n",
        ",plot,crop\n0,3,1\n1,2,0\n",
        ",Unnamed: 0,plot,crop\n0,0,3,1\n1,1,2,0\n",
        '"plot" "crop"\n"1" 3 1\n"2" 2 0\n',
        "plot,crop,forbidden\n3,1,\n2.0,0.0,\n",
    ],
)
def test_numbers_that_name_vertices_colors_and_rows(tmp_path, text):
    assert read_lists(saved(tmp_path, "l.txt", text), Graph(4), range(4)) == {3: [1], 2: [0]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",0,1\n0,3,1\n1,2,0\n", "or as vertices in column 2"),
        ("0,3,1\n1,2,0\n", "or as vertices in column 2"),
        ("0,3,1,2\n1,2,0,\n", "or as vertices in column 2"),
        ("0,1\n3,1\n", "may be a header"),
        ("vertex,color,allowed\n1,2,0\n1,1,1\n", "column 3 'allowed' is not used"),
    ],
)
def test_numbers_that_could_be_read_in_two_ways(tmp_path, text, message):
    assert message in refusal(read_lists, saved(tmp_path, "l.csv", text), Graph(4), range(4))


@pytest.mark.parametrize(
    ("top", "lists"),
    [
        ("vertex,color,color\n", [[1, 3], [0, 2]]),
        ("", [[1, 3], [0, 1, 2]]),
        ("", [[1, 3], [0, 2], [1, 3], [2, 3]]),
    ],
)
def test_vertices_in_order_are_no_row_numbers(tmp_path, top, lists):
    rows = "".join(",".join(map(str, [v, *colors])) + "\n" for v, colors in enumerate(lists))
    read = read_lists(saved(tmp_path, "l.csv", top + rows), Graph(4), range(4))
    assert read == dict(enumerate(lists))


def test_a_grid_of_forbidden_colors(tmp_path):
    path = saved(tmp_path, "lists.csv", "Busy,oats,rye\nAlice,x,\n")
    assert read_lists(path, GRAPH, PALETTE, forbidden=True) == {"Alice": ["rye", "red clover"]}
    path = saved(tmp_path, "lists.csv", "plot,no till,off\nAlice,x,\n")
    assert read_lists(path, GRAPH, ("no till", "off")) == {"Alice": ["no till"]}


@pytest.mark.parametrize("text", ["plot,allowed\nAlice,rye\n", "plot,oats,rye\nAlice,✓,x\n"])
def test_a_table_that_allows_is_not_inverted(tmp_path, text):
    path = saved(tmp_path, "lists.csv", text)
    assert "give it as --lists" in refusal(read_lists, path, GRAPH, PALETTE, forbidden=True)


def test_a_title_above_the_header(tmp_path):
    path = saved(tmp_path, "lists.csv", "Crops, by field\nplot,crop\n" + LONG)
    with pytest.warns(InputWarning, match="skipped the title"):
        assert read_lists(path, GRAPH, PALETTE) == LISTS


def test_an_unfamiliar_header_is_told(tmp_path):
    path = saved(tmp_path, "lists.csv", "Parzelle,Sorte\n" + LONG)
    with pytest.warns(InputWarning, match="took 'Parzelle, Sorte' for a header"):
        assert read_lists(path, GRAPH, PALETTE) == LISTS


def test_numbers(tmp_path):
    graph = Graph(range(1, 4))
    path = saved(tmp_path, "lists.txt", "1 0 2\n3 999999999\n2 []\n")
    assert read_lists(path, graph, range(10**9)) == {1: [0, 2], 3: [999999999], 2: []}
    assert "line 2: no color is named '999999999'; the numbers run from 0 to 2" in refusal(
        read_lists, path, graph, range(3)
    )
    path = saved(tmp_path, "lists.csv", "vertex,0,1,2\n1,1,0,1\n2,0,1,0\n")
    assert read_lists(path, graph, range(3)) == {1: [0, 2], 2: [1]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Alise,rye\n", "line 1: no vertex is named 'Alise'; did you mean 'Alice'?"),
        ("Alise,rie\n7,rye\n", "line 1: no vertex is named 'Alise'"),
        ("Zed,rye\n7,rye\n", "line 1: no vertex is named 'Zed'"),
        ("plot,crop\nZed,corn\n7,rye\n", "line 2: no vertex is named 'Zed'"),
        ("Alice,Rye\n", "line 1: no color is named 'Rye'; did you mean 'rye'?"),
        ("7,rye\nAlice,corn\n", "line 2: no color is named 'corn'; the choices are 'oats'"),
        ("7,rye\nAlice,\n", "line 2: vertex 'Alice' has no colors"),
        ("plot,allowed,forbidden\n7,rye,oats\n", "is not used"),
        ("plot,oats,rye,corn\n7,1,0,1\n", "column 4: no color is named 'corn'"),
        ("plot,allowed,blocked\n7,rye,oats\n", "is not used"),
        ("plot,crop,option\n7,rye,oats\n", "column 3 'option' is not used"),
        ("plot,oats,rye\n7,yes,x\n", "line 2: beside 'yes', x may mean yes or no"),
        ("plot,forbidden\n7,\n", "no row gives a vertex a color"),
        ("vertex,color\n", "no rows"),
        ("", "nothing in it"),
        ("plot,allowed,soil\n7,rye,clay\n", "lists.csv::1,2"),
    ],
)
def test_what_matches_nothing_is_refused(tmp_path, text, message):
    assert message in refusal(read_lists, saved(tmp_path, "lists.csv", text), GRAPH, PALETTE)


@pytest.mark.parametrize(
    "text",
    [
        "7,rye\nAlice,red clover\n7,rye\n",
        "plot;crop\n7;rye\nfree;\nAlice;red clover",
        *[
            f"{header}\n7,rye\nAlice,red clover\n"
            for header in (
                "Plot No,Variety",
                "Exam no,Slot",
                "Fixed plot,Variety",
                "Plot list,Variety",
                "Plot,Variety,Fixed by",
            )
        ],
        "7 = rye\nAlice = red clover\n",
        "sample,vertex,color\n0,7,rye\n0,Alice,red clover\n",
    ],
)
def test_fixed(tmp_path, text):
    fixed = read_fixed(saved(tmp_path, "fixed.csv", text), GRAPH, PALETTE)
    assert fixed == {"7": "rye", "Alice": "red clover"}


def test_a_table_that_fixes_nothing(tmp_path):
    path = saved(tmp_path, "fixed.csv", "plot,crop\n7,\n")
    assert "no row gives a vertex a color" in refusal(read_fixed, path, GRAPH, PALETTE)


def test_fixed_twice(tmp_path):
    path = saved(tmp_path, "fixed.csv", LONG)
    assert "line 4: vertex 'Alice' is fixed to both" in refusal(read_fixed, path, GRAPH, PALETTE)


def test_labels_that_print_alike(tmp_path):
    path = saved(tmp_path, "fixed.csv", "1,rye\n")
    assert "more than one vertex" in refusal(read_fixed, path, Graph([1, "1"]), PALETTE)


def test_positions(tmp_path):
    graph = Graph(["a", "b"])
    for text in (
        "b,3,4\na,-1,2.5\n",
        "name;lat;lon\nb;4;3\na;2,5;-1\n",
        "plot,row,column\nb,-4,3\na,-2.5,-1\n",
        "plot,seat,Row\nb,3,-4\na,-1,-2.5\n",
    ):
        assert read_positions(saved(tmp_path, "xy.csv", text), graph).tolist() == [
            [-1, 2.5],
            [3, 4],
        ]
    assert "'b' has no position" in refusal(read_positions, saved(tmp_path, "xy", "a,1,2"), graph)
    assert "vertex,x,y" in refusal(read_positions, saved(tmp_path, "xy", "a,1"), graph)


def test_a_row_of_units_does_not_replace_the_header(tmp_path):
    path = saved(tmp_path, "seats.csv", "slot,capacity\n,(people)\nam,25\npm,20\n")
    assert "line 2" in refusal(read_quotas, path, ["am", "pm"])
