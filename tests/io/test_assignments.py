"""Fixed colors and colorings in the shapes that people keep, and that kempe writes."""

import numpy as np
import pytest
from io_helpers import refusal, saved, workbook

import kempe
from kempe import io
from kempe.generators import grid, plate, sudoku

COLORS = ["blank", "a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        "Well,Sample\nA01,blank\nb3,a\n",
        "row,column,color\nA,1,blank\nb,3,a\n",
        "color,Col,Row\nblank,1,A\na,3,B\n",
        "A,1,blank\nB,3,a\n",
        ",1,2,3\nA,blank,,\nB,,,a\n",
        "Row;3;1\nB;a;\nA;;blank\n",
        "blank,,\n,,a\n",
        "blank,-,-\n-,-,a\n",
        "sample,vertex,color,row,column\n0,A1,blank,A,1\n0,B3,a,B,3\n",
        workbook({"Plate": [[], ["", "", 1, 2, 3], ["", "A", "blank"], ["", "B", "", "", "a"]]}),
    ],
    ids=range(10),
)
def test_fixed_wells(tmp_path, text):
    path = saved(tmp_path, "fixed.csv", text)
    assert io.read_fixed(path, plate(6), COLORS) == {"A1": "blank", "B3": "a"}


@pytest.mark.parametrize(
    "text",
    [",,,\n,4,,\n,,,1\n,,,\n", "0 0 0 0\n0 4 0 0\n\n0 0 0 1\n0 0 0 0\n", ".....4.....1....\n"],
)
def test_a_sudoku_as_it_is_typed(tmp_path, text):
    path = saved(tmp_path, "puzzle.txt", text)
    assert io.read_fixed(path, sudoku(2), list("1234")) == {5: "4", 11: "1"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,0\n2,1\n", "it may be a layout or a row for each vertex"),
        (",1,2,3\n1,0,1,2\n", "no column is named '3'"),
        (",1,2\n1,0,1\n3,1,0\n", "line 3: no row is named '3'"),
        ("row,column,color\n1,1,0\n1,1,2\n", "line 3: vertex 0 is fixed to both"),
    ],
)
def test_doubtful_layouts(tmp_path, text, message):
    assert message in refusal(io.read_fixed, saved(tmp_path, "f.csv", text), grid(2, 2), range(3))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.filterwarnings("ignore:the table has colors already")
def test_what_is_written_reads_back(tmp_path, suffix, size):
    roster = "sample,id,color,age\ns9,2,green,30\ns7,0,gray,\ns8,1,gray,41\n"
    listed = kempe.from_roster(saved(tmp_path, "roster.csv", roster), names="id")
    blocks = io.from_groups({"I": [0, 1, 2], "II": [3, 4, 5]}, grid(2, 3))
    for number, (graph, write, options) in enumerate(
        [
            (listed, io.write_samples, {}),
            (blocks, io.write_samples, {"cells": True}),
            (blocks, io.write_layout, {}),
            (plate(6), io.write_layout, {}),
        ]
    ):
        samples, path = kempe.sample(graph, 4, size, seed=1), tmp_path / f"{number}.{suffix}"
        write(samples, path, **options)
        assert np.array_equal(io.read_colorings(path, graph, range(4))[0], samples.array)
        if size == 1 and graph is not listed:
            assert io.read_fixed(path, graph, range(4)) == samples[0]


def test_a_roster_with_its_colors_fixes_them(tmp_path):
    graph = kempe.from_roster(saved(tmp_path, "roster.csv", "pupil,age\nAnn,1\nBo,0\n"))
    path = saved(tmp_path, "teams.csv", "pupil,age,color\nAnn,1,0\nBo,0,\n")
    assert io.read_fixed(path, graph, range(2)) == {"Ann": 0}
