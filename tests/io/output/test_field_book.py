import csv
from datetime import date, datetime, time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kempe
from kempe import io

openpyxl = pytest.importorskip("openpyxl")
TRIAL = "grid:4x6 -q a,b,c,d,e,f --add-groups blocks.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plots = (
        f"B{row // 2 * 2 + column // 3},{6 * row + column}" for row, column in np.ndindex(4, 6)
    )
    Path("blocks.csv").write_text("\n".join(["block,plot", *plots]))


def sheets(path):
    return {sheet.title: list(map(list, sheet.values)) for sheet in openpyxl.load_workbook(path)}


@pytest.mark.parametrize(("option", "first"), [("-o", "table"), ("--layout", "layout")])
def test_a_field_book_has_the_table_the_layout_and_the_record(kempe_cli, option, first):
    line = f"sample {TRIAL} --seed {2**60} {option} book.xlsx"
    told = kempe_cli(line).err
    book = sheets("book.xlsx")
    assert (next(iter(book)), len(book)) == (first, 3)
    header, *rows = book["table"]
    assert header == ["sample", "vertex", "color", "row", "column", "block"]
    assert rows[9][3:] == [2, 4, "B1"]
    assert [book["layout"][row][column] for *_, row, column, _ in rows] == [x[2] for x in rows]
    record = dict(book["kempe"])
    assert (record["command"], record["seed"]) == (f"kempe {line}", str(2**60))
    assert (record["version"], record["guarantee"] in told) == (kempe.__version__, True)
    layout = openpyxl.load_workbook("book.xlsx")["layout"]
    painted = {(cell.value, cell.fill.fgColor.rgb) for row in layout["B2:G5"] for cell in row}
    assert len(painted) == len({paint for _, paint in painted}) == 6
    assert [cell.border.right.style for cell in layout["B2:G2"][0]] == ["thin", "thin", "thick"] * 2
    assert kempe_cli(f"check {TRIAL} book.xlsx").code == 0
    again = kempe_cli(f"sample {TRIAL} --fixed book.xlsx").out
    assert [row["color"] for row in csv.DictReader(again.splitlines())] == [x[2] for x in rows]


def test_a_picture_outlines_the_blocks():
    figure = pytest.importorskip("matplotlib.figure")
    graph = io.read_groups("blocks.csv", kempe.generators.grid(4, 6))
    axes = kempe.sample(graph, 8, seed=1).plot(ax=figure.Figure().subplots())
    across, down = (np.array(lines.get_segments()) for lines in axes.collections[-2:])
    assert (set(across[:, 0, 1]), len(across)) == ({0, 2, 4}, 18)
    assert (set(down[:, 0, 0]), len(down)) == ({0, 3, 6}, 12)


ROSTER = [
    ["note", "id", "dose", "phone", "age"],
    ['a, "b"\nc', "007", "1.50", "+44 1", "31"],
    [" padded ", "x", "1e3", "=1+1", ""],
    ["NA", "2", "", "'-", "40"],
]


def test_a_roster_in_csv_comes_back_cell_for_cell(kempe_cli):
    with open("in.csv", "w", newline="") as file:
        csv.writer(file).writerows(ROSTER)
    problem = "in.csv --roster --names id -q p,q,r --quotas 1"
    for path in ("out.csv", "out.xlsx", "out.parquet"):
        assert kempe_cli(f"sample {problem} -n 2 -o {path}").code == 0
        assert kempe_cli(f"check {problem} {path}").out == "ok: no fault in 2 colorings\n"
    with open("out.csv", newline="") as file:
        back = list(csv.reader(file))
    assert ([row[:5] for row in back], back[0][5:]) == (ROSTER, ["color_0", "color_1"])
    assert sheets("out.xlsx")["table"][1][:5] == [*ROSTER[1][:4], 31]
    assert kempe_cli(f"sample {problem} -n 101").out.startswith("sample,vertex,color\n")


def test_a_roster_in_a_workbook_keeps_its_types_and_gains_the_balance(kempe_cli):
    rows = [["id", "sex", "code", "born", "seen", "ok", "color"]]
    for i in range(8):
        moment = datetime(2020, 1, 1 + i, 9, 30)
        rows.append([f"p{i}", "FM"[i < 2], f"{i}", moment, time(9, i), i > 3, i / 4 or None])
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("in.xlsx")
    assert "in color2" in kempe_cli("sample in.xlsx --roster -q x,y --balance sex -o out.xlsx").err
    back = sheets("out.xlsx")
    assert ([row[:-1] for row in back["table"]], back["table"][0][-1]) == (rows, "color2")
    assert sorted(back["balance"]) == [["F", 3, 3], ["M", 1, 1], ["sex", "x", "y"]]


def test_a_roster_on_a_plate_keeps_its_order_and_lists_every_well():
    frame = pd.DataFrame({"well": ["B3", "A1"], "day": [date(2020, 1, 2), None]})
    samples = kempe.sample(kempe.from_roster(frame, kempe.generators.plate(6)), 3, seed=1)
    io.write_samples(samples, "out.parquet", cells=True)
    back = pd.read_parquet("out.parquet")
    assert list(back) == ["well", "day", "color", "row", "column"]
    assert (list(back.well), back.day[0]) == (["B3", "A1", "A2", "A3", "B1", "B2"], frame.day[0])
    assert dict(zip(back.well, back.color, strict=True)) == samples[0]
    assert list(back.row + back.column.astype(str)) == list(back.well)
