"""Plates and fields: their controls, and the files and pictures that users hand on."""

import csv
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

import kempe
from kempe import InputError, NoColoringError, io
from kempe.generators import grid, plate


@pytest.mark.parametrize("quotas", [None, "equal", {3: 1}])
@pytest.mark.parametrize(("touch", "reserve"), list(product([False, True], repeat=2)))
@pytest.mark.parametrize("fixed", [{0: 0, 1: 0}, {0: 2, 4: 2, 5: 1}])
def test_controls_agree_with_brute_force(fixed, touch, reserve, quotas):
    field, taken = grid(2, 3), set(fixed.values())

    def is_valid(row):
        clashes = [(u, v) for u, v in field.edges.tolist() if row[u] == row[v]]
        sizes = [row.count(color) for color in range(4) if not (reserve and color in taken)]
        return (
            all(row[v] == color for v, color in fixed.items())
            and all(touch and u in fixed and v in fixed for u, v in clashes)
            and not (reserve and any(row[v] in taken for v in range(6) if v not in fixed))
            and (
                max(sizes) - min(sizes) <= 1 if quotas == "equal" else not quotas or sizes[-1] == 1
            )
        )

    model = {"fixed": fixed, "fixed_may_touch": touch, "reserve_fixed": reserve, "quotas": quotas}
    valid = list(filter(is_valid, product(range(4), repeat=6)))
    assert sorted(tuple(row.values()) for row in kempe.colorings(field, 4, **model)) == valid
    if valid:
        assert tuple(kempe.color(field, 4, seed=1, **model).values()) in valid
    else:
        with pytest.raises(NoColoringError):
            kempe.color(field, 4, **model)


def test_the_options_for_controls_need_controls(kempe_cli):
    with pytest.raises(InputError, match="none are given"):
        kempe.count(grid(2, 2), 3, reserve_fixed=True)
    touching = kempe_cli("sample plate:6 -q a,b,c --fixed -", "A1,a\nA2,a\n")
    assert (touching.code, "--fixed-may-touch allows" in touching.err) == (3, True)
    assert "is for --fixed" in kempe_cli("count path:2 -q 3 --fixed-may-touch").err


def read(path):
    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine")
    return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_each_well_comes_with_its_row_and_column(suffix, tmp_path, kempe_cli):
    path, options = tmp_path / f"wells.{suffix}", "plate:24 --distance 2 -q a,b,c,d,e,f,g,h,i"
    assert kempe_cli(f"sample {options} -n 2 --seed 1 --cells -o {path}").code == 0
    table = read(path)
    assert list(table.vertex) == list(table.row + table.column.astype(str))
    samples = kempe.sample(kempe.distance_graph(plate(24), 2), list("abcdefghi"), 2, seed=1)
    assert table.values.tolist() == samples.to_pandas(cells=True).values.tolist()
    assert kempe_cli(f"check {options} {path}").out == "ok: no fault in 2 colorings\n"


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_layout_has_the_colors_of_the_table(suffix, size, tmp_path, kempe_cli):
    layout, table = tmp_path / f"layout.{suffix}", tmp_path / "table.csv"
    kempe_cli(f"sample plate:6 -q a,b,c -n {size} --layout {layout} -o {table}")
    first, rows = read(layout)[:2], read(table)
    wells = {f"{row[0]}{k}": row[k] for row in first.values for k in (1, 2, 3)}
    assert wells == dict(zip(rows.vertex[:6], rows.color[:6], strict=True))
    assert np.array_equal(*(io.read_colorings(path, plate(6))[0] for path in (layout, table)))


def test_a_layout_stands_in_for_the_table_and_can_be_checked(kempe_cli):
    shown = kempe_cli("color grid:2x3 --layout -").out
    assert shown in (",1,2,3\n1,0,1,0\n2,1,0,1\n", ",1,2,3\n1,1,0,1\n2,0,1,0\n")
    assert kempe_cli("check grid:2x3 -", "Trial 7\n\n" + shown).code == 0
    assert kempe_cli("check grid:2x3 -", ",1,2,3\n1,0,1,0\n2,1,0,0\n").code == 1
    assert (
        "line 3: vertex 5 has no color"
        in kempe_cli("check grid:2x3 -", ",1,2,3\n1,0,1,0\n2,1,0\n").err
    )
    assert "has no color" in kempe_cli("check grid:2x3 -", ",1,2,3\n1,0,1,0\n").err


def test_text_stays_text_in_a_workbook(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    names = ["=1+1", "{=A1}", "007", "mailto:a", "<r>a&b</r>", "1/2", 10**17 + 1, 3]
    samples = kempe.sample(grid(1, 8), names, fixed=dict(enumerate(names)))
    io.write_layout(samples, path := tmp_path / "layout.xlsx")
    cells = openpyxl.load_workbook(path).active[2][1:]
    assert [cell.value for cell in cells] == [*map(str, names[:-1]), 3]
    assert [cell.data_type for cell in cells] == [*"sssssssn"]
    assert not any(cell.hyperlink for cell in cells)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("cycle:4 --cells", "only a generated grid"),
        ("cycle:4 --layout x.csv", "only a generated grid"),
        ("grid:2x2 --cells -o x.npy", "no place for"),
        ("grid:2x2 --layout x.parquet", "cannot write"),
        ("grid:2x2 -o x.ods", "cannot write"),
        ("grid:2x2 --layout x.csv -o x.csv", "another output"),
        ("grid:2x2 -n 1e6 -o x.xlsx", "a sheet holds"),
    ],
)
def test_what_cannot_be_written_is_refused_first(line, complaint, tmp_path, monkeypatch, kempe_cli):
    monkeypatch.chdir(tmp_path)
    result = kempe_cli(f"sample {line} -q 3")
    assert complaint in result.err
    assert "guarantee" not in result.err
    assert not list(tmp_path.iterdir())


def test_cells_are_labeled_even_if_an_edge_is_missing():
    figure = pytest.importorskip("matplotlib.figure")
    wells = kempe.color(plate(6), 3, fixed={"A1": 0, "A2": 0}, fixed_may_touch=True)
    whole = grid(2, 3)
    places = [(column, -row) for row in (1, 2) for column in (1, 2, 3)]
    field = kempe.color(kempe.Graph(6, whole.edges[1:], positions=np.array(places)))
    for found, rows in ((wells, "AB"), (field, "12")):
        axes = found.plot(ax=figure.Figure().subplots())
        assert [label.get_text() for label in axes.get_yticklabels()] == list(rows)
        assert [label.get_text() for label in axes.get_xticklabels()] == list("123")


def test_the_color_command(tmp_path, kempe_cli):
    result = kempe_cli("color cycle:5 --seed 1")
    assert "3 colors, proved to be the fewest" in result.err
    assert kempe_cli("check cycle:5 -", result.out).code == 0
    rows = csv.DictReader(kempe_cli("color star:5 --quotas equal --budget 10").out.splitlines())
    assert sorted(Counter(row["color"] for row in rows).values()) == [1, 1, 2, 2]
    result = kempe_cli(f"color complete:4 -q 2 --allow-clashes --clashes {tmp_path}/c.csv")
    assert "2 colors, with 2 clashes" in result.err
    assert sorted(read(tmp_path / "c.csv")[["u", "v"]].values.ravel()) == [0, 1, 2, 3]
    assert read(tmp_path / "c.csv").cost.tolist() == [1, 1]
    apart = kempe_cli("color path:2 -q 4 --spread 3,2,1 --weights 3=9 --threads 1").out
    assert {row["color"] for row in csv.DictReader(apart.splitlines())} == {"0", "3"}
    assert kempe_cli("color complete:4 -q 3").code == 3
    assert "give -q" in kempe_cli("color path:3 --quotas a=1").err
    assert "--allow-clashes" in kempe_cli("color gnp:100:50 -q 13 --budget 0.001 --seed 1").err


def test_ctrl_c_writes_the_best_so_far(kempe_cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("kempe.structure.fewest_colors.FewestColors._attempt", interrupt)
    result = kempe_cli("color gnp:100:50 --seed 1")
    assert (result.code, "best coloring so far" in result.err) == (130, True)
    assert kempe_cli("check gnp:100:50 - --seed 1", result.out).code == 0
