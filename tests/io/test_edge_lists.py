import warnings

import pytest
from io_helpers import content, expected, refusal, saved

from kempe.io import InputWarning, read_graph, write_graph

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*'007' and '7'")

NAMES = [("São Paulo", "NA"), ("NA", "007"), ("007", "7")]
ROWS = "São Paulo,NA\nNA,007\n007,7\n"
NUMBERS = [(1, 2), (2, 30), (1, 30), (4, 2)]
CORNERED = "0,7,2,3\n7,0,5,0\n2,5,0,0\n3,0,0,0\n"
LINES = "1 2\n2 30\n1 30\n4 2\n"


@pytest.mark.parametrize("name", ["g.csv", "g.txt"])
@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        ROWS.rstrip(),
        "source,target\n" + ROWS,
        "Municipio,Neighbour\n# by hand\n" + ROWS,
        "\ufeffFrom;To\r\n" + ROWS.replace(",", ";").replace("\n", "\r\n"),
        "sep=|\n" + ROWS.replace(",", "|").replace("\n", "\r"),
        ROWS.replace(",", "\t"),
        "\n,\n" + ROWS.replace("\n", ",,\n\n , \n"),
        ROWS.replace(",", " ,\xa0 "),
        '"São Paulo" , "NA"\n"NA","007"\n"007","7"\n',
        ROWS.replace("\n", ",0.5\n"),
        "uno;dos;peso\n" + ROWS.replace(",", ";").replace("\n", ";0,5\n"),
        "node1,node2,kind\n" + ROWS.replace("\n", ",road\n"),
        ",source,target\n0,São Paulo,NA\n1,NA,007\n2,007,7\n",
        "weight,target,source\n3,São Paulo,NA\n3,NA,007\n1,007,7\n",
        "cost,plot1,plot2\n3,São Paulo,NA\n3,NA,007\n1,007,7\n",
        ROWS + "NA,Sa\u0303o\xa0Paulo\n",
        ",São Paulo,NA\n,NA,007\n,007,7\n",
        "from,to\nSão Paulo,NA\nfrom,to\nNA,007\n007,7\n",
    ],
)
def test_text_labels_as_people_save_them(tmp_path, name, text):
    assert content(read_graph(saved(tmp_path, name, text))) == expected(NAMES)


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "# Nodes: 4\n% more, more\n" + LINES,
        "u v\n" + LINES,
        "uno dos\n" + LINES,
        "1\t2\n2 30\n  1 \t 30  \n4\t2\n",
        LINES.replace("\n", " {'weight': 1, 'kind': \"it's\"}\n"),
        LINES.replace("\n", " {}\n"),
        LINES.replace("\n", " 0,5\n"),
        "1 2 4\n2 30 1\n1 30 2\n4 2 2\n",
        "1 2 1 1700000000\n2 30 1 1700000001\n1 30 1 1700000002\n4 2 1 1700000003\n",
    ],
)
def test_integer_labels(tmp_path, text):
    graph = read_graph(saved(tmp_path, "g.txt", text))
    assert content(graph) == expected(NUMBERS)
    assert list(graph.nodes) == [1, 2, 4, 30]


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("Borders, 2024 edition\nMade by hand,\n\nfrom,to\n" + ROWS, NAMES),
        ("My map\nuno,dos,peso\n" + ROWS.replace("\n", ",1\n"), NAMES),
        ("Results\n" + LINES, NUMBERS),
        ("Borders\n" * 20 + "from,to\n" + ROWS, NAMES),
    ],
)
def test_a_title_is_skipped_and_told(tmp_path, text, edges):
    with pytest.warns(InputWarning) as told:
        assert content(read_graph(saved(tmp_path, "g.txt", text))) == expected(edges)
    assert "skipped the title" in str(told[-1].message)


@pytest.mark.parametrize(
    ("text", "edges", "lone"),
    [
        ("a b\nc d\ne\n", [("a", "b"), ("c", "d")], ["e"]),
        ("z\nx y\ny u\n", [("x", "y"), ("y", "u")], ["z"]),
        ('"São Paulo" NA\nNA 007 # a note\n007   7\n', NAMES, []),
        ("Name\nAnn\nBo\n", [], ["Ann", "Bo"]),
        ('from,to\na,"two\nlines"\n', [("a", "two\nlines")], []),
        ("u v\n", [("u", "v")], []),
        ("9\n1 2\n2 3\n", [(1, 2), (2, 3)], [9]),
        ("node1,node2\nnode2,node3\n", [("node1", "node2"), ("node2", "node3")], []),
        ("from,to\nNew Zealand,\nPeru,Chile\n", [("Peru", "Chile")], ["New Zealand"]),
        ("1,2.0\n2,3e+00\n", [(1, 2), (2, 3)], []),
        (
            "from,to\nmin,max\nmax,mode\nTotal,sum\n",
            [("min", "max"), ("max", "mode"), ("Total", "sum")],
            [],
        ),
        ("exam,other,start,end\na,b,9,10\nb,c,9,11\n", ["ab", "bc"], []),
        ("0,1\n1,2\n0,1\n", [(0, 1), (1, 2)], []),
        ("0,1\n1,0\n1,2\n2,1\n", [(0, 1), (1, 2)], []),
        ("0, 1\n1, 2\n", [(0, 1), (1, 2)], []),
        ("0 1\n1 2\n", [(0, 1), (1, 2)], []),
        ("0\t1\n2\t3\n", [(0, 1), (2, 3)], []),
        ("0\t1\nAnn\tBo\n", [("Ann", "Bo")], []),
        ("0,a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", ["ab", "bc"], []),
        ("3\n0,1,2,3\n1,0,1,0\n2,1,0,1\n3,0,1,0\n", [(1, 2), (2, 3)], []),
        ("neighbor,country\nPeru,Chile\n", [("Peru", "Chile")], []),
        (
            '"A, X"\t01\t"A, X"\t01\n\t\t"B, X"\t02\n\t03\t"B, X"\t02\n\t\t"C, X"\t03\n',
            [("01", "02"), ("02", "03")],
            [],
        ),
        ("3\n0,2,0\n2,0,1\n0,1,0\n", [(0, 1), (1, 2)], []),
        ("from,to\nAO,NA\nNA,\n", [("AO", "NA")], []),
        (
            "OBJECTID,src_FIPS,nbr_FIPS,LENGTH,NODE_COUNT\n1,5,6,2,0\n2,6,7,3,1\n",
            [(5, 6), (6, 7)],
            [],
        ),
        ("a,b,1\nb,c\nc,a,1\n", ["ab", "bc", "ac"], []),
        ("a,b\nb,c and d\nb,e/f\n", ["ab", ("b", "c and d"), ("b", "e/f")], []),
        (",a,b,c\na,x,✓,x\nb,✓,x,✓\nc,x,✓,x\n", ["ab", "bc"], []),
        (",a,b,c\na,x,1,0\nb,1,x,1\nc,0,1,x\n", ["ab", "bc"], []),
        ('"Li, A","Li, B"\n"Li, B",x\n', [("Li, A", "Li, B"), ("Li, B", "x")], []),
        ("Li, A;Li, B\nLi, B;Wu, C\n", [("Li, A", "Li, B"), ("Li, B", "Wu, C")], []),
        ("# tags\n#cat,#dog\n#dog,#eel\n", [("#cat", "#dog"), ("#dog", "#eel")], []),
        ("-1 0\n0 99999999999\n", [(-1, 0), (0, 99999999999)], []),
        (",a,b,c,d\na,0,1,0,0\nb,1,0,1,0\nc,0,1,0,0\nd,0,0,0,0\n", ["ab", "bc"], "d"),
        ("plot;a;b;c\na;;x;\nb;;;x\nc\n", ["ab", "bc"], []),
        (",a,b,c\na,NA,1,0\nb,1,NA,1\nc,0,1,NA\n", ["ab", "bc"], []),
        ("inf 2.0 0 1\n2 inf 0 0\n0 0 inf 0\n1 0 0 inf\n", [(0, 1), (0, 3)], [2]),
        ("0 1 0\n1 0 1\n0 1 0\n", [(0, 1), (1, 2)], []),
        ("a,b,c\n0,2.5,0\n2.5,0,1\n0,1,0\n", ["ab", "bc"], []),
    ],
)
def test_other_shapes(tmp_path, text, edges, lone):
    assert content(read_graph(saved(tmp_path, "g.txt", text))) == expected(edges, lone)


@pytest.mark.parametrize(
    ("text", "message", "options", "edges", "lone"),
    [
        ("Ann,Bob\nCy,Di\n", "--no-header", {"header": False}, [("Ann", "Bob"), ("Cy", "Di")], []),
        ("Uno,Dos\nCy,Di\n", "--header", {"header": True}, [("Cy", "Di")], []),
        ("u,v\na,b\n", "--header", {"header": True}, ["ab"], []),
        ("Malta\na,b\nb,c\n", "title", {"header": False}, ["ab", "bc"], ["Malta"]),
        ("3 2\n1 2\n2 3\n", "graph's size", {"header": True}, [(1, 2), (2, 3)], []),
        ("3\n0 1\n1 2\n", "graph's size", {"header": False}, [(0, 1), (1, 2)], [3]),
        (
            "a,b\nb,c\nTotal,2\n",
            "if it is a total",
            {"merge_spellings": False},
            ["ab", "bc", ("Total", "2")],
            [],
        ),
        ("0 1\n10 11\n11 12\n", "--header", {"header": True}, [(10, 11), (11, 12)], []),
        ("0\t1\n7\t4\n1\t4\n", "--no-header", {"header": False}, [(0, 1), (7, 4), (1, 4)], []),
        ("0 1 2\n0 3 0.5\n1 3 1.0\n", "--header", {"header": True}, [(0, 3), (1, 3)], []),
        (CORNERED, "--header", {"header": True}, [(7, 2)], [3]),
        (CORNERED, "--header", {"header": True, "format": "matrix"}, [(7, 2)], [3]),
        (CORNERED, "--no-header", {"header": False}, [(0, 1), (0, 2), (0, 3), (1, 2)], []),
        ("0,1\n1,2\n", "--header", {"header": True}, [(1, 2)], []),
        ("3 2\n3 2\n1 2\n", "--header", {"header": True}, [(3, 2), (1, 2)], []),
        ("0,1\n1,2\n", "--no-header", {"header": False}, [(0, 1), (1, 2)], []),
        (
            "start,end\nup,down\nin,out\n",
            "--no-header",
            {"header": False},
            [("start", "end"), ("up", "down"), ("in", "out")],
            [],
        ),
        ("man,woman\na,x\na,y\n", "--groups", {"header": True, "columns": "1,2"}, ["ax", "ay"], []),
        (",0,1,2\n0,5,6,7\n1,6,7,5\n", "--columns", {"columns": "2,3"}, [(5, 6), (6, 7)], []),
        ("a b {'weight': 0}\nb c {}\n", "--drop-zeros", {"keep_zeros": False}, ["bc"], "a"),
        ("a,b,2\nb,c,0.0\n", "--keep-zeros", {"keep_zeros": True}, ["ab", "bc"], []),
        ("from,to,room,clash\na,b,r,x\nb,c,r,\n", "column 4", {"keep_zeros": False}, ["ab"], "c"),
        *[
            row
            for twin in ("OHIO", "Ohío", "Ohio.", "Ｏｈｉｏ")
            for text in [f"Ohio,Iowa\nIowa,Utah\nUtah,{twin}\n"]
            for path in [[("Ohio", "Iowa"), ("Iowa", "Utah")]]
            for row in (
                (
                    text,
                    "--merge-spellings",
                    {"merge_spellings": True},
                    [*path, ("Utah", "Ohio")],
                    [],
                ),
                (text, "--keep-spellings", {"merge_spellings": False}, [*path, ("Utah", twin)], []),
            )
        ],
        ("3\n0 1\n1 2\n", "--header to skip", {"header": True}, [(0, 1), (1, 2)], []),
        ("from,to,on\na,b,yes\nb,c,no\n", "'b,c,no' is no", {"keep_zeros": False}, ["ab"], "c"),
        (
            "n,to,from,on\n7,a,b,1\n8,b,c,0\n",
            "--keep-zeros",
            {"keep_zeros": True},
            ["ab", "bc"],
            [],
        ),
        (
            "1,2,3\n2,3,1\n3,1,2\n",
            "--format matrix",
            {"columns": "1,2"},
            [(1, 2), (2, 3), (3, 1)],
            [],
        ),
        ("0,1,5\n0,0,0\n0,0,0\n", "--columns", {"format": "matrix"}, [(0, 1), (0, 2)], []),
        ("id,neighbor\na,b/c\nb,a\nc,a\n", "adjlist", {"format": "adjlist"}, ["ab", "ac"], []),
        ("a,b and c\nb,c\nb,a\n", "adjlist", {"format": "adjlist"}, ["ab", "ac", "bc"], []),
        (
            "OBJECTID,src_ID,src_NAME,nbr_ID,nbr_NAME\n1,5,a,6,b\n2,6,b,7,c\n",
            "(--columns 2,4), or as edges in columns 3 'src_NAME', 5 'nbr_NAME' (--columns 3,5)",
            {"columns": "src_NAME,nbr_NAME"},
            ["ab", "bc"],
            [],
        ),
        ("a-b\nb-c\n", "--delimiter", {"delimiter": "-"}, ["ab", "bc"], []),
        ("Ann\nBob\n", "--no-header", {"header": False}, [], ["Ann", "Bob"]),
        ("a -- b\nb -- c\n", "--columns", {"columns": (1, 3)}, ["ab", "bc"], []),
        ("1,5,6\n2,6,7\n", "--columns", {"columns": "2,3"}, [(5, 6), (6, 7)], []),
        ("n,eins,zwei\n1,a,b\n2,b,c\n", "--", {"columns": ["eins", "zwei"]}, ["ab", "bc"], []),
        ("1 2 3\n2 3\n3\n4\n", "adjlist", {"format": "adjlist"}, [(1, 2), (1, 3), (2, 3)], [4]),
        ("a,b,c\nb,a,c\nc,a,b\n", "adjlist", {"format": "adjlist"}, ["ab", "bc", "ac"], []),
        ('id,neighbors\na,"b, c"\nb,a\nc,a\n', "adjlist", {"format": "adjlist"}, ["ab", "ac"], []),
        ("a: b, c\nb: a\nd:\n", "", {"format": "adjlist"}, ["ab", "ac"], "d"),
        ("neighbors,id,notes\nb c,a,x\na,b,\na,c,\n", "", {"format": "adjlist"}, ["ab", "ac"], []),
        ("a: b\nb: a\nc: a\n", "adjlist", {"format": "adjlist"}, ["ab", "ac"], []),
    ],
)
def test_the_message_names_the_option_that_settles_it(
    tmp_path, text, message, options, edges, lone
):
    path = saved(tmp_path, "g.txt", text)
    assert message in refusal(read_graph, path)
    assert content(read_graph(path, **options)) == expected(edges, lone)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing in it"),
        ("from,to\n", "a header but no rows"),
        (",tree,neighbor\n", "a header but no rows"),
        ("0 2\n1 {}\n3 {}\n", "multiline adjacency list"),
        ("from,to,km\na,b,1\nb,c,2\nTotal,,3\n", "line 4: 'Total,,3' is unlike"),
        ("a,b\nb,c\nc;a\n", "line 3: 'c;a' is made of other labels"),
        ("a,b\nb,c\n,a\n", "line 3: the first vertex is missing"),
        ('a,b\nb,"c\nc,a\n', "line 2: a quotation mark"),
        ('a,b\nb,"c', "line 2: a quotation mark"),
        ("1,2\n2,3\n3", "line 3: the file ends in half an edge"),
        ("1,2\n2,3\nTotal,2\n", "line 3: 'Total,2' is unlike"),
        ("a,b\nb,c\nSource: census\n", "line 3: 'Source: census' is unlike"),
        ("from,to\n(ids)\n1,2\n2,3\n", "line 2: '(ids)' is unlike"),
        ("a,b\nb,c\n\nMade in Excel\n", "line 4: 'Made in Excel' is unlike"),
        ("from,to\n1,2\n#REF!,2\n2,3\n", "line 3: '#REF!' is an error"),
        ("student,exam\n1,2\n2,1\n", "--groups"),
        ("source,target\nsource,a\na,target\n", "may be a header"),
        ("Trial, 2024\n\nuno,dos\nAnn,Bo\nBo,Cy\n", "line 3: 'Trial,2024' or this row may be"),
        ("n3,n6,tbd\nn7,n5,2.5\n", "line 1: 'n3, n6, tbd' may be a header"),
        ("x,y\nB,A\nA,C\n", "line 1: 'x, y' may be a header"),
        ("Graph,1\n1,2\n", "line 1: 'Graph, 1' may be a header"),
        ("Ann,Good Neighbor Inn\nCy,Di\n", "may be a header"),
        ("Ann,Bob,NA\nCy,Di,1\n", "line 1: 'Ann, Bob, NA' may be a header"),
        ("from,to\n-,-\n1,2\n", "line 2: '-' may mean no"),
        *[
            (f"plot,neighbor\n1,2\n8,{none}\n9,{none}\n", f"line 3: '{none}' may mean no neighbor")
            for none in ("NA", "none", "-", "NULL", "n.a.", "<NA>")
        ],
        ("plot,neighbor\n1,2\n9,NA\n", "line 3: 'NA' may mean no neighbor"),
        ("exam,other,from,to\na,b,9,10\n", "column 1 'exam' is not used"),
        ("from,to,clash\na,b,TRUE\nb,c,FALSE\n", "line 3: column 3 may say"),
        ("from,to,weight\n0,1,5\n1,0,2\n5,2,0\n", "line 4: column 3 may say"),
        ("ID,Age\n1,3\n2,41\n3,28\n", "--roster"),
        ("from,to\na,b\nb,c\nTotal,\n", "line 4: 'Total' is unlike"),
        ("(1, 2)\n(1, 3)\n", "brackets"),
        ("a,b\na,2.0\n2,a\n", "'2.0' and '2' may be one"),
        ("Utah Idaho\nUtah New Mexico\n", "line 2 has 'Utah New Mexico'"),
        ("a,b\nb,Zürich\n".encode("cp1252"), "line 2: this is not UTF-8"),
        ("a,b\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, text, message):
    assert message in refusal(read_graph, saved(tmp_path, "g.txt", text))


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("A,B\nhub,leaf\nn1,n2\nn2,n3\nn3,n4\n", True),
        ("from,to,km\nhub,leaf,tbd\nn1,n2,1\nn2,n3,2\nn3,n4,2\n", True),
        ("from,to\n\nhub,leaf\nn1,n2\nn2,n3\nn3,n4\n", None),
        ("uno,dos\n\nhub,leaf\nAnn,Bo\nBo,Cy\nCy,Di\n", True),
        (
            "from,to,km\nPlot 1,Plot 2,tbd\nPlot 3,Plot 4,1\nPlot 4,Plot 5,2\nPlot 5,Plot 6,2\n",
            True,
        ),
    ],
)
def test_an_odd_first_edge_is_not_taken_for_the_header(tmp_path, text, header):
    path = saved(tmp_path, "g.csv", text)
    assert "give --columns with the header's names" in refusal(read_graph, path, header=header)
    assert read_graph(path, columns=text.split()[0].split(",")[:2]).m == 4


def test_names_do_not_pick_columns_under_a_short_header(tmp_path):
    path = saved(tmp_path, "g.txt", "from to\n1 1 2\n2 2 3\n")
    assert "as numbers" in refusal(read_graph, path, columns="from,to")
    assert content(read_graph(path, columns="2,3")) == expected([(1, 2), (2, 3)])


def test_likely_slips_are_told(tmp_path):
    with pytest.warns(InputWarning, match="drop the zeros"):
        assert read_graph(saved(tmp_path, "g.csv", "01001,1021\n01021,1001\n")).n == 4
    with pytest.warns(InputWarning, match="a self-loop at vertex 'c'"):
        assert read_graph(saved(tmp_path, "g.csv", "a,b\nc,c\n")).n == 3


@pytest.mark.parametrize(
    "tail", ["", "7 7\n\n# end\n90001\n1 3", "007 7\n", "5 4294967296\n", "1 x\nx 2\n"]
)
@pytest.mark.parametrize(
    ("mark", "weight", "prefix"), [(" ", "", ""), (",", ",-1e3", ""), ("\t", "", "v")]
)
def test_large_files_read_as_small_ones_do(tmp_path, monkeypatch, tail, mark, weight, prefix):
    rows = (f"{prefix}{i % 1500}{mark}{prefix}{i * i % 2003 + 1500}{weight}\n" for i in range(3000))
    path = saved(
        tmp_path, "g.txt", f"# a graph\nfrom{mark}to\n" + "".join(rows) + tail.replace(" ", mark)
    )
    with warnings.catch_warnings(action="ignore"):
        plain = read_graph(path)
        for name in ("pairs.BULK", "edgelist.BULK"):
            monkeypatch.setattr(f"kempe.io.{name}", 0)
        bulk = read_graph(path)
    assert plain.m >= 2999
    assert list(bulk.nodes) == list(plain.nodes)
    assert content(bulk) == content(plain)


def test_a_late_no_is_found_in_a_large_file(tmp_path, monkeypatch):
    monkeypatch.setattr("kempe.io.edgelist.BULK", 0)
    rows = "".join(f"{i},{i + 1},1\n" for i in range(5000))
    assert "line 5001: column 3" in refusal(read_graph, saved(tmp_path, "g.csv", rows + "0,9,0\n"))


@pytest.mark.parametrize("name", ["g.csv", "g.txt"])
def test_a_written_vertex_named_na_reads_back(tmp_path, name):
    write_graph([("AO", "NA")], tmp_path / name)
    assert content(read_graph(tmp_path / name)) == expected([("AO", "NA")])


def test_one_column_is_a_list_of_vertices(tmp_path):
    path = saved(tmp_path, "class.csv", "Pupil\nAnn Ash\nBo Birch\n")
    assert "--header if the first, 'Pupil', names the column" in refusal(read_graph, path)
    assert content(read_graph(path, header=True)) == expected([], ["Ann Ash", "Bo Birch"])
    path = saved(tmp_path, "pairs.csv", "1 2\n2 3\n")
    assert "--delimiter" in refusal(read_graph, path)
    assert read_graph(path, delimiter="space").m == 2


def test_a_chosen_cell_of_neighbors_is_not_one_label(tmp_path):
    path = saved(tmp_path, "g.csv", 'Town,People,Borders\nAsh,9,"Elm, Fir"\nElm,7,Ash\nFir,3,Ash\n')
    assert "--format adjlist" in refusal(read_graph, path, columns="1,3")
    graph = read_graph(path, "adjlist", columns="1,3")
    assert content(graph) == expected([("Ash", "Elm"), ("Ash", "Fir")])


def test_a_hub_does_not_widen_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr("kempe.io.cells._ALWAYS_PADDED", 0)
    rows = ["0 " + " ".join(map(str, range(1, 99))), *(f"{v} {v + 1}" for v in range(1, 98)), "99"]
    path = saved(tmp_path, "g.txt", "\n".join(rows))
    assert "line 1: it has 99 cells" in refusal(read_graph, path)
    edges = [(0, v) for v in range(1, 99)] + [(v, v + 1) for v in range(1, 98)]
    assert content(read_graph(path, "adjlist")) == expected(edges, [99])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "from,to\nO'Neil,b\nO’Neil,c\n", "may be one vertex"),
        ("g.csv", "from,to\n1,2;\n2,3;\n", "may be one vertex"),
        ("g.csv", "from,to\n1.23457E+11,5\n1.23457E+11,6\n", "a spreadsheet rounded"),
        ("g.csv", "from,to\na,b\n\nsource,target\nc,d\n", "may be the header"),
        ("g.csv", "from,to\na,b\n,c\n", "line 3: the first vertex is missing"),
        ("g.csv", ",a,b,Total\na,0,1,1\nb,1,0,1\nTotal,1,1,2\n", "line 4"),
        ("g.csv", "from,to,clash\na,b,T\na,c,F\n", "--drop-zeros"),
        ("g.csv", "from,to,clash\na,b,1\na,c,\n", "--drop-zeros"),
        ("g.adj", "1 -> 2 3\n2 -> 3\n", "'->' is unlike the vertices"),
        ("g.adj", "1: 2(5) 3(4)\n2: 3(1)\n", "is unlike the vertices"),
        ("g.net", "*Vertices 2\n*Matrix\n0 1\n*Edges\n1 2\n", "line 4"),
    ],
)
def test_what_would_give_another_graph_is_refused(tmp_path, name, text, message):
    assert message in refusal(read_graph, saved(tmp_path, name, text))


@pytest.mark.parametrize("twin", ["a\u200eb", "a\xadb", "\u2060ab", "ab\x1a"])
def test_invisible_characters_make_no_second_vertex(tmp_path, twin):
    graph = read_graph(saved(tmp_path, "g.csv", f"from,to\nab,c\nd,{twin}\n"))
    assert content(graph) == expected([("ab", "c"), ("ab", "d")])
