from datetime import date

import pandas as pd
import pyarrow as pa
import pytest
from io_helpers import refusal, saved, workbook

from kempe import Graph, count
from kempe.io import InputWarning, from_roster

TEXT = "#,site,age,dose\n3, north ,30,0.5\n#1,007,,2\n2,NA,41,1.25\n"


def test_a_file_gives_typed_attributes_and_keeps_its_cells(tmp_path):
    graph = from_roster(path := saved(tmp_path, "r.csv", TEXT))
    assert (graph.nodes, graph.m, graph.sources) == (["3", "#1", "2"], 0, (str(path),))
    cells = {name: graph.attributes[name].cells for name in ("site", "age", "dose")}
    assert cells == {"site": ["north", "007", "NA"], "age": [30, None, 41], "dose": [0.5, 2, 1.25]}
    assert graph.roster.columns[1:3] == [[" north ", "007", "NA"], ["30", None, "41"]]
    assert graph.roster.lines.tolist() == [2, 3, 4]


def test_values_that_differ_invisibly_are_one(tmp_path):
    graph = from_roster(saved(tmp_path, "r.csv", "id,site\na,S\u00e3o P\nb,Sa\u0303o\xa0P\n"))
    assert graph.attributes["site"].cells == ["S\u00e3o P"] * 2


@pytest.mark.parametrize("text", ["id;area\na;1.200\nb;850\n", 'id,area\na,"1,200"\nb,850\n'])
def test_a_mark_that_may_part_thousands_makes_no_load(tmp_path, text):
    graph = from_roster(saved(tmp_path, "r.csv", text))
    assert count(graph, 2, balance="area") == 4
    assert "vertex 'a' (row 2) has '1" in refusal(count, graph, 2, quotas=(0, 900), loads="area")


def test_numbered_rows_keep_their_order(tmp_path):
    assert from_roster(saved(tmp_path, "r.csv", "id,x\n9,a\n2,b\n")).nodes == [9, 2]


@pytest.mark.parametrize(
    "top", ["Class 4\n\n", "Class 4,Class 4\n", "Class 4\n# by the office\n,\n"]
)
def test_a_title_is_skipped(tmp_path, top):
    with pytest.warns(InputWarning, match="skipped the title 'Class 4'"):
        graph = from_roster(saved(tmp_path, "r.csv", top + "name,sex\nAnn Ash,F\n"))
    assert graph.attributes["sex"] == {"Ann Ash": "F"}


def test_a_workbook_keeps_the_types_of_its_cells(tmp_path):
    path = saved(tmp_path, "r.xlsx", workbook({"A": [["age", "id"], [30, "007"], [4.5, 8]]}))
    graph = from_roster(path, names="id")
    assert (graph.nodes, graph.roster.columns) == (["007", "8"], [[30, 4.5], ["007", 8]])


def test_data_frames():
    frame = pd.DataFrame({"id": ["7", "b"], "born": [date(2001, 2, 3), None]})
    for given in (frame, frame.set_index("id"), pa.Table.from_pandas(frame)):
        graph = from_roster(given)
        assert (graph.nodes, graph.attributes["born"]) == (["7", "b"], {"7": date(2001, 2, 3)})
        assert graph.roster.frame is given
    assert "row 2: 'a' names an earlier" in refusal(from_roster, pd.DataFrame({"id": ["a", "a"]}))


def test_columns_are_added_to_a_copy_of_a_graph(tmp_path):
    base = Graph(["a", "b", "c"], [(0, 1)])
    graph = from_roster(saved(tmp_path, "r.csv", "yield,vertex\n3,c\n5,a\n"), base)
    assert (graph.attributes["yield"].cells, graph.m, base.attributes) == ([5, None, 3], 1, {})
    assert graph.roster.vertices.tolist() == [2, 0]
    path = saved(tmp_path, "r.csv", "plot,yield\nz,1\n")
    assert "line 2: no vertex is named 'z'" in refusal(from_roster, path, base)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,x\n1,a\n2,b\n1.0,c\n", {}, "line 4: '1.0' names an earlier row too"),
        ("id,x\n1,a\n,b\n", {}, "line 3: the name in column 1 is missing"),
        ("id,x\na,1\nb,2\nTotal,3\n", {}, "line 4: 'Total,3' is unlike"),
        ("id,site\n1,a\n", {"names": "cite"}, "did you mean 'site'"),
        ("id,x,x\n1,a,b\n", {}, "column 2 has no name of its own"),
        ("Name\nAsh, Ann\nBirch, Bo\n", {}, "column 2 has no name"),
        ("Name\nAnn Ash\nBo Birch\n", {}, "--delimiter"),
        ("id,x\n", {}, "no rows"),
        ("id,x\na,1\nb,2\nAverage,1.5\n", {}, "line 4: 'Average,1.5' is unlike"),
        ("id,x\na,1\nb,\n\nBy Jo\n", {}, "line 5: 'By Jo' is unlike"),
        ("id,x\na,1\nSubtotal,1\nb,2\n", {}, "line 3: 'Subtotal' is unlike"),
        ("id,x\na,1\nTotal (n=1),1\n", {}, "line 3: 'Total (n=1),1' is unlike"),
        ("id,x\na,1\nSource: lab,\n", {}, "line 3: 'Source: lab' is unlike"),
        ("| id | x |\n|---|---|\n| a | 1 |\n", {}, "line 2: '---' is unlike"),
        ('id,x\na,"12 inch\nb,\nc,"7 inch\n', {}, "line 2: a quotation mark is not closed"),
        ("Study,Oats\n\nid,x\na,1\n", {}, "line 3: 'id' may be a header"),
        ("", {}, "nothing in it"),
        ("id,x\n1,a\n", {"header": False}, "--header does not apply"),
    ],
)
def test_bad_rosters(tmp_path, text, options, message):
    assert message in refusal(from_roster, saved(tmp_path, "r.txt", text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "s1,Oslo\ns2,Bonn\n",
        "Plot 1,Oslo\nPlot 2,Bonn\n",
        "101,Oslo\n102,Bonn\n",
        "Ann,F\nBo,F\n",
        "Ann,34\nBo,51\n",
        "Ann\nBo\n",
        "# by Jo, in May\npupil,class\n",
    ],
)
def test_a_first_row_that_may_be_no_header_is_not_lost(tmp_path, text):
    path = saved(tmp_path, "r.csv", text)
    assert "line 1" in refusal(from_roster, path)
    assert from_roster(path, names=text.splitlines()[0].split(",")[0]).n == 1
    assert from_roster(path, header=True).n == 1


def test_a_vertex_is_no_header_of_an_added_roster(tmp_path):
    path = saved(tmp_path, "r.csv", "Ann,x\nBo,y\n")
    assert "may be no header" in refusal(from_roster, path, Graph(["Ann", "Bo"]))
    assert from_roster(path, Graph(["Bo"])).attributes["x"] == {"Bo": "y"}


def test_a_column_that_replaces_other_values_is_told(tmp_path, recwarn):
    base = from_roster(saved(tmp_path, "r.csv", "id,site\na,Oslo\nb,\n"))
    from_roster(saved(tmp_path, "r.csv", "id,site\na,Oslo\n"), base)
    assert not recwarn
    with pytest.warns(InputWarning, match="'site' replaces"):
        from_roster(saved(tmp_path, "r.csv", "id,site\nb,Bonn\n"), base)


@pytest.mark.parametrize(
    ("cells", "palette", "ways"),
    [
        (['"1,0"', '"2,0"', "3"], 4, 4),
        (['"0,1"', "NA", '"[1, 2, 3]"'], 4, 24),
        (["0.50", "1"], ["0.50", "1.00"], 1),
        (["9:00", "9:00 or 11:00"], ["09:00", "11:00", "13:00"], 2),
    ],
)
def test_colors_in_a_column_are_read_as_they_were_typed(tmp_path, cells, palette, ways):
    rows = "".join(f"s{number},{cell}\n" for number, cell in enumerate(cells))
    graph = from_roster(saved(tmp_path, "r.csv", "id,allowed\n" + rows))
    assert count(graph, palette, lists="allowed") == ways


def test_a_fixed_cell_is_one_color_and_is_never_dropped(tmp_path):
    graph = from_roster(saved(tmp_path, "r.csv", 'id,dose,both\na,None,"1,0"\n'))
    assert "did you mean 'none'" in refusal(count, graph, ["none", "low"], fixed="dose")
    assert "'1,0' is not one color" in refusal(count, graph, 2, fixed="both")


@pytest.mark.parametrize("other", ["7", "O’Neil", "Koln"])
def test_groups_that_may_be_one_are_refused(tmp_path, other):
    graph = from_roster(saved(tmp_path, "r.csv", f"id,home\na,07\nb,O'Neil\nc,Köln\nd,{other}\n"))
    assert "spell them alike" in refusal(count, graph, 2, together="home")
