"""Rosters and rules on the command line, and the test of an experiment."""

import csv
import json
import math
from itertools import groupby, product
from pathlib import Path

import pytest

import kempe

ROSTER = """\
note,id,sex,home,bed,kg,ward
"a, b",007,F,h1,,1.50,east
,008,M,h1,b1,2.5,
x,009,F,h2,b1,1,
,010,M,h2,,2,
,011,F,,,1,
,012,M,,,2,
"""
ROWS = list(csv.DictReader(ROSTER.splitlines()))
PEOPLE = "people.csv --roster --names id -q east,west"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("people.csv").write_text(ROSTER)


def kilos_east(row):
    return sum(float(person["kg"]) for person, c in zip(ROWS, row, strict=True) if c == "east")


@pytest.mark.parametrize(
    ("options", "keeps"),
    [
        ("--together home", lambda row: row[0] == row[1] and row[2] == row[3]),
        ("--apart home,bed", lambda row: row[0] != row[1] != row[2] != row[3]),
        ("--balance sex", lambda row: len(set(row[::2])) == len(set(row[1::2])) == 2),
        ("--quotas equal --slack 1", lambda row: 2 <= row.count("east") <= 4),
        ("--quotas equal --loads kg --slack 10%", lambda row: 4.5 <= kilos_east(row) <= 5.5),
        ("--max-run 2", lambda row: all(len([*run]) < 3 for _, run in groupby(row))),
        ("--fixed ward", lambda row: row[0] == "east"),
        ("--lists ward", lambda row: row[0] == "east"),
        ("--forbidden ward", lambda row: row[0] == "west"),
    ],
)
def test_each_rule_reaches_each_command(kempe_cli, options, keeps):
    every, line = list(product(["east", "west"], repeat=6)), f"{PEOPLE} {options}"
    valid = list(filter(keeps, every))
    assert kempe_cli(f"count {line}").out == f"{len(valid)}\n"
    listed = kempe_cli(f"list {line} --output-format jsonl").out.splitlines()
    assert sorted(tuple(json.loads(row).values()) for row in listed) == valid
    chance = next(csv.DictReader(kempe_cli(f"marginals {line}").out.splitlines()))["probability"]
    assert float(chance) == pytest.approx(sum(row[0] == "east" for row in valid) / len(valid))
    assert kempe_cli(f"explain {line}").code == 0
    for command in ("sample", "color"):
        out = kempe_cli(f"{command} {line}").out
        assert tuple(row["color"] for row in csv.DictReader(out.splitlines())) in valid
        assert kempe_cli(f"check {line} -", out).code == 0
    broken = next(row for row in every if row not in valid)
    typed = "".join(f"{person['id']},{c}\n" for person, c in zip(ROWS, broken, strict=True))
    assert kempe_cli(f"check {line} -", "vertex,color\n" + typed).code == 1


def test_the_roster_comes_back_with_its_balance(kempe_cli):
    result = kempe_cli(f"sample {PEOPLE} --balance sex --together home --seed 1")
    kept, colors = zip(*(line.rsplit(",", 1) for line in result.out.splitlines()), strict=True)
    assert (list(kept), colors[0]) == (ROSTER.splitlines(), "color")
    shown = [line.split() for line in result.err.splitlines()[-3:]]
    women, men = ([str(colors[k::2].count(c)) for c in ("east", "west")] for k in (1, 2))
    assert shown == [["east", "west"], ["F", *women], ["M", *men]]


def test_check_speaks_of_the_users_columns(kempe_cli):
    rows = "".join(f"{row['id']},{'east' if row['sex'] == 'F' else 'west'}\n" for row in ROWS)
    out = kempe_cli(f"check {PEOPLE} - --balance sex --together home", "id,color\n" + rows).out
    assert all(word in out for word in ("sex", "'F'", "home", "'h1'"))


def test_a_roster_is_added_to_a_generator(kempe_cli):
    Path("pairs.csv").write_text("pair,plot\np,2\np,0\n")
    assert (
        kempe_cli("count path:3 -q 3 --add-roster pairs.csv --names plot --apart pair").out == "6\n"
    )


@pytest.mark.parametrize(
    ("options", "gaps"),
    [
        ("--columns u,v --gap 2", (2, 2)),
        ("--gap apart", (3, 1)),
        ("--gap gaps.csv", (1, 4)),
        ("--gap apart --couplings cost --beta 50", (3, 1)),
    ],
)
def test_gaps(kempe_cli, options, gaps):
    Path("g.csv").write_text("u,v,apart,cost\na,b,3,1\nb,c,1,2\n")
    Path("gaps.csv").write_text("u,v,gap\nc,b,4\n")
    rows = product(range(5), repeat=3)
    number = sum(abs(a - b) >= gaps[0] and abs(b - c) >= gaps[1] for a, b, c in rows)
    assert float(kempe_cli(f"count g.csv -q 5 {options}").out) == number


def test_couplings_in_both_directions_add_up_on_request(kempe_cli):
    Path("g.csv").write_text("from,to,trips\na,b,2\nb,a,3\n")
    line = "count g.csv -q 2 --beta 0.1 --couplings trips --json"
    assert "--sum-couplings" in kempe_cli(line).err
    summed = json.loads(kempe_cli(f"{line} --sum-couplings").out)
    assert summed["log"] == pytest.approx(math.log(2 + 2 * math.exp(-0.5)))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (f"sample {PEOPLE} --balance sx", "did you mean 'sex'"),
        (f"sample {PEOPLE} --fixed wart", "did you mean 'ward'"),
        (f"sample {PEOPLE} --slack 1", "--slack is for --quotas or --balance"),
        (f"sample {PEOPLE} --keep-zeros", "--keep-zeros does not apply to a roster"),
        (f"sample {PEOPLE} --groups", "--groups does not apply to --roster"),
        (f"sample {PEOPLE} -o people.csv", "overwrite the input"),
        ("sample path:3 -q 2 --add-roster people.csv::id,sex -o people.csv", "overwrite the input"),
        (f"mixing {PEOPLE} --max-run 2", "max"),
        ("sample path:3 -q 2 --roster", "--add-roster FILE"),
        ("sample path:3 -q 2 --encoding cp1252", "there is none"),
        ("check path:3 people.csv --gap 2", "give the colors with -q"),
    ],
)
def test_what_cannot_apply_is_an_error(kempe_cli, line, complaint):
    result = kempe_cli(line)
    assert (result.code, complaint in result.err.splitlines()[-1]) == (2, True), result.err
    assert Path("people.csv").read_text() == ROSTER


def test_the_encoding_holds_for_every_table(kempe_cli):
    tables = {
        "g": "from,to\nZoë,José\n",
        "fixed": "vertex,color\nZoë,blé\n",
        "quotas": "color,size\nblé,1\n",
        "found": "vertex,color\nZoë,blé\nJosé,riz\n",
    }
    for name, text in tables.items():
        Path(f"{name}.csv").write_text(text, "cp1252")
    line = "check g.csv found.csv -q blé,riz --fixed fixed.csv --quotas quotas.csv"
    assert "--encoding" in kempe_cli(line).err
    assert kempe_cli(f"{line} --encoding cp1252").code == 0


@pytest.mark.parametrize(
    ("design", "graph", "model"),
    [
        ("grid:2x3 -q 3", lambda: kempe.generators.grid(2, 3), {"colors": 3}),
        (
            f"{PEOPLE} --balance sex",
            lambda: kempe.from_roster("people.csv", names="id"),
            {"colors": ["east", "west"], "balance": ["sex"]},
        ),
    ],
)
def test_the_test_reads_what_sample_wrote(kempe_cli, design, graph, model):
    header, *rows = kempe_cli(f"sample {design} --seed 1").out.splitlines()
    yields = ["3.5", "", "1", "NA", "8", "2"]
    filled = [f"{row},{value}\n" for row, value in zip(rows, yields, strict=True)]
    Path("done.csv").write_text(f"{header},yield\n" + "".join(reversed(filled)))
    line = f"test {design} done.csv -n 99 --seed 2 --outcome"
    result, layout = kempe_cli(f"{line} yield --json"), kempe.sample(graph(), seed=1, **model)[0]
    outcomes = dict(zip(layout, yields, strict=True))
    test = kempe.randomization_test(
        graph(), assignment=layout, outcomes=outcomes, size=99, seed=2, **model
    )
    answer = json.loads(result.out)
    assert (answer["statistic"], answer["pvalue"]) == (test.statistic, test.pvalue)
    assert "4 outcomes, 2 missing" in result.err
    assert "did you mean 'yield'" in kempe_cli(f"{line} yeild").err
    assert "cannot have given" in kempe_cli(f"{line} yield --quotas 0").err


@pytest.mark.parametrize("last", ["900", "NA"])
def test_an_outcome_that_may_be_thousands_is_refused(kempe_cli, last):
    rows = f"vertex;color;yield\n0;0;1.200\n1;1;850\n2;0;700\n3;1;{last}\n"
    Path("done.csv").write_text(rows)
    result = kempe_cli("test path:4 done.csv -q 2 -n 9 --outcome yield")
    assert (result.code, "'1.200'" in result.err) == (2, True), result.err
    Path("done.csv").write_text(rows.replace("1.200", "1,2340"))
    assert kempe_cli("test path:4 done.csv -q 2 -n 9 --outcome yield").code == 0


def test_the_field_book_records_a_command_that_repeats_it(kempe_cli):
    calamine = pytest.importorskip("python_calamine")

    def sheet(name):
        return calamine.load_workbook("book.xlsx").get_sheet_by_name(name).to_python()

    kempe_cli("sample grid:3x3 -q 'winter rye,oats,flax,spelt' -o book.xlsx")
    record, first = dict(sheet("kempe")), sheet("layout")
    assert record["command"].endswith(f"-o book.xlsx --seed {record['seed']}")
    assert kempe_cli(record["command"].removeprefix("kempe ")).code == 0
    assert (dict(sheet("kempe")), sheet("layout")) == (record, first)


@pytest.mark.parametrize("option", ["-o", "--layout"])
def test_results_can_be_typed_into_the_field_book(kempe_cli, option):
    openpyxl = pytest.importorskip("openpyxl")
    kempe_cli(f"sample plate:6 -q a,b,c --quotas equal {option} book.xlsx")
    book = openpyxl.load_workbook("book.xlsx")
    for row, value in enumerate(["signal", 1, 2.5, None, 4, 5, 6], 1):
        book["table"].cell(row, 6, value)
    book.save("book.xlsx")
    result = kempe_cli("test plate:6 book.xlsx -q a,b,c --quotas equal --outcome signal -n 9")
    assert (result.code, "5 outcomes, 1 missing" in result.err) == (0, True), result.err
