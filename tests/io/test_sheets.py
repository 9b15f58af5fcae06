"""A cell of a workbook or of Parquet is what its user sees."""

from datetime import datetime, time
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from io_helpers import content, expected, refusal, saved

from kempe import Graph, io


def book_of(path, rows, merged=(), hidden=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    if hidden:
        (sheet := book.create_sheet("old")).sheet_state = "hidden"
        for row in hidden:
            sheet.append(row)
    book.save(path)
    return path


def test_merged_ranges_are_filled(tmp_path):
    rows = [["Spring term"], ["student", "exam"], ["Ann", "Art"], [None, "Law"], ["Bo", "Logic"]]
    path = book_of(tmp_path / "b.xlsx", rows, ["A1:B1", "A3:A4"])
    with pytest.warns(io.InputWarning, match="skipped the title 'Spring term'"):
        assert content(io.read_groups(path)) == expected([("Art", "Law")], ["Logic"])


@pytest.mark.parametrize("cell", ["#DIV/0!", "=A2"])
def test_an_error_or_a_formula_with_no_value_is_refused(tmp_path, cell):
    path = book_of(tmp_path / "b.xlsx", [["from", "to", "next"], ["a", "b", "c"], ["b", cell, "a"]])
    assert "row 3" in refusal(io.read_graph, path, columns="from,to")
    assert "uncomputed formula" in refusal(io.from_roster, path)
    assert "uncomputed formula" in refusal(io.read_fixed, f"{path}::1,2", Graph("ab"), "bc")
    assert io.read_graph(path, columns="from,next").m == 2


@pytest.mark.parametrize("value", [0, "c"])
def test_a_formula_counts_only_if_its_value_was_saved(tmp_path, value):
    with xlsxwriter.Workbook(path := tmp_path / "b.xlsx") as book:
        (sheet := book.add_worksheet()).write_column(0, 0, ["from", "a"])
        sheet.write("B1", "to")
        sheet.write_formula("B2", "=C9", None, value)
    if value:
        assert io.read_graph(path).nodes == ["a", "c"]
    else:
        assert "uncomputed formula" in refusal(io.read_graph, path)


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = book_of(tmp_path / "b.xlsx", [["name"], ["Ann"]], hidden=[["from", "to"], [1, 2]])
    assert io.read_graph(path).nodes == io.read_graph(path, sheet="Sheet").nodes == ["Ann"]
    assert io.read_graph(f"{path}#old").m == 1
    assert "'old' (hidden)" in refusal(io.read_graph, path, sheet="new")
    assert "names its sheet already" in refusal(io.read_graph, f"{path}#old", sheet="Sheet")


@pytest.mark.parametrize(
    ("cell", "color"),
    [
        (time(9), "09:00"),
        (time(9), "9:00"),
        (time(14, 30), "14:30:00"),
        (datetime(2030, 5, 6), "2030-05-06"),
        (datetime(2030, 5, 6, 9), "2030-05-06 09:00"),
        (0.1 + 0.2, "0.3"),
    ],
)
def test_times_and_numbers_match_as_they_are_shown(tmp_path, cell, color):
    path = book_of(tmp_path / "b.xlsx", [["exam", "slot"], ["a", cell]])
    assert io.read_fixed(path, Graph(["a"]), ["other", color]) == {"a": color}


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_a_workbook_as_libreoffice_saves_it(suffix):
    """The sheet `edges` has the text 007, and the numbers 7, 120 and =4+4 in the format 000."""
    path, graph = Path(__file__).parent / "data" / f"cells.{suffix}", Graph(["Köln"])
    assert "'edges', 'slots', 'old' (hidden)" in refusal(io.read_graph, path)
    for column, color in (("time", "09:00"), ("day", "2030-05-06"), ("load", "2.5")):
        assert io.read_fixed(f"{path}#slots::vertex,{column}", graph, [color]) == {"Köln": color}
    for column in ("broken", "worse"):
        assert "is an error" in refusal(io.read_graph, f"{path}#slots::vertex,{column}")
    if suffix == "xls":
        with pytest.warns(io.InputWarning, match="'007' and '7' are read as two vertices"):
            io.read_graph(f"{path}#edges")
    else:
        edges = [("007", "Köln"), ("007", "120"), ("008", "Köln")]
        assert content(io.read_graph(f"{path}#edges")) == expected(edges)


def test_a_roster_keeps_the_zeros_that_it_shows(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "b.xlsx") as book:
        (sheet := book.add_worksheet()).write_row(0, 0, ["id", "dose"])
        sheet.write_column(1, 0, [7, 120], book.add_format({"num_format": "000"}))
        sheet.write_column(1, 1, [7, 0.5], book.add_format({"num_format": "0.00"}))
    graph = io.from_roster(path)
    assert graph.attributes["dose"] == {"007": 7, "120": 0.5}
    assert graph.roster.columns[0] == ["007", "120"]


def test_a_range_index_of_pandas_is_a_column(tmp_path):
    frame = pd.DataFrame({"color1": [2, 0], "color2": [1, 2]}, pd.RangeIndex(2))
    for each in (frame, frame.rename_axis("vertex")):
        path = saved(tmp_path, "l.parquet", each.to_parquet())
        assert io.read_lists(path, Graph(3), range(3)) == {0: [1, 2], 1: [0, 2]}


def test_options_that_would_be_ignored_are_refused(tmp_path):
    path = book_of(tmp_path / "b.xlsx", [["", "a", "b"], ["a", 0, 1], ["b", 1, 0]])
    assert io.read_graph(path).m == 1
    assert "no --delimiter" in refusal(io.read_graph, path, delimiter=";")
    assert "drop --keep-zeros" in refusal(io.read_graph, path, keep_zeros=True)


def test_zeros_are_kept_where_a_whole_number_is_saved_with_a_point(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "b.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["id", 7], book.add_format({"num_format": "000"}))
    with ZipFile(path) as book, ZipFile(other := tmp_path / "c.xlsx", "w") as copy:
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(b' s="1"><v>7<', b' t="n" s="1"><v>7.0<'))
    assert io.from_roster(other).nodes == ["007"]
