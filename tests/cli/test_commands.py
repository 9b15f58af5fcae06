"""What each command answers."""

import csv
import inspect
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from oracle import HOUSE, HOUSE_4, assert_uniform, colorings, rows_needed

import kempe
from kempe.cli.app import make_app
from kempe.generators.specs import GENERATORS
from kempe.methods.registry import NAMES as METHOD_NAMES

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("house.col").write_text("p edge 5 6\n" + "".join(f"e {u + 1} {v + 1}\n" for u, v in HOUSE))


def table(text):
    return list(csv.DictReader(text.splitlines()))


def test_data_and_messages_go_apart(kempe_cli):
    result = kempe_cli("sample map.csv -q 4 -n 2 --seed 1")
    rows = table(result.out)
    assert (result.code, len(rows), list(rows[0])) == (0, 26, ["sample", "vertex", "color"])
    assert "map.csv: 13 vertices, 25 edges\n" in result.err
    assert "guarantee: exact" in result.err
    assert "--seed" not in result.err


def test_samples_are_uniform(kempe_cli):
    kempe_cli(f"sample house.col -q 4 -n {rows_needed(HOUSE_4.colorings)} --seed 1 -o rows.npy")
    assert_uniform(np.load("rows.npy"), HOUSE_4.colorings)


def test_a_seed_gives_what_python_gives(kempe_cli):
    kempe_cli("sample chordal:30 -q 6 -n 5 --seed 7 --threads 2 -o rows.npy")
    expected = kempe.sample(kempe.generators.chordal(30, seed=7), 6, 5, seed=7).array
    assert np.array_equal(np.load("rows.npy"), expected)


@pytest.mark.parametrize(
    "line",
    ["sample tree:30 -q 3", "sample path:30 -q 3", "generate gnp:30:3", "count gnp:30:2 -q 5"],
)
def test_the_printed_seed_repeats_a_run(kempe_cli, line):
    first = kempe_cli(line)
    (option,) = re.findall(r"--seed \d+", first.err)
    assert kempe_cli(f"{line} {option}").out == first.out


def test_named_colors_lists_and_fixed_vertices_hold(kempe_cli):
    rules = "-q 'Mon am,Mon pm,Tue am,Tue pm' --lists exam-slots.csv --fixed exam-fixed.csv"
    rows = table(kempe_cli(f"sample exams.csv {rules} -n 100 --seed 1").out)
    assert {row["color"] for row in rows if row["vertex"] == "Algebra"} == {"Mon am", "Mon pm"}
    assert {row["color"] for row in rows if row["vertex"] == "Statistics"} == {"Mon am"}


def test_lists_and_forbidden_colors_both_hold_and_are_told(kempe_cli):
    Path("may.csv").write_text("0,a,b\n")
    Path("busy.csv").write_text("vertex,busy\n0,a\n1,c\n")
    Path("fixed.csv").write_text("2,c\n")
    result = kempe_cli(
        "sample path:3 -q a,b,c --lists may.csv --forbidden busy.csv --fixed fixed.csv"
    )
    assert [row["color"] for row in table(result.out)] == ["b", "a", "c"]
    assert result.err.splitlines()[1:7] == [
        "may.csv: no header; vertices in column 1; colors in columns 2, 3",
        "lists: 1 vertex, read as allowed colors",
        "busy.csv: header 'vertex, busy'; vertices in column 1 'vertex'; colors in column 2 'busy'",
        "forbidden: 2 vertices, read as forbidden colors",
        "fixed.csv: no header; vertices in column 1; colors in column 2",
        "fixed: 1 vertex",
    ]


def test_reader_options_and_standard_input(kempe_cli):
    text = "w|p|r\n9|a|b\n9|b|c\n"
    result = kempe_cli("count - -q 3 --format csv --delimiter '|' --header --columns p,r", text)
    assert result.out == "12\n"
    assert "standard input: 3 vertices, 2 edges" in result.err


def test_each_reading_of_a_doubtful_table_has_an_option(kempe_cli):
    text = "from,to,weight\nPeru,Chile,1\nChile,PERU,2\nChile,Cuba,0\n"
    for options, size in (
        ("--merge-spellings --drop-zeros", "3 vertices, 1 edge\n"),
        ("--keep-spellings --keep-zeros", "4 vertices, 3 edges\n"),
    ):
        assert size in kempe_cli(f"generate - {options}", text).err


def test_groups_make_a_graph_or_add_to_one(kempe_cli):
    assert "--groups" in kempe_cli("count enrollments.csv -q 4").err
    assert "5 vertices, 6 edges" in kempe_cli("generate enrollments.csv --groups").err
    Path("blocks.csv").write_text("plot,block\n0,0\n1,0\n2,0\n3,1\n4,1\n5,1\n")
    # Two rows of three, each with every color, and no color twice in a column.
    assert kempe_cli("count grid:2x3 -q 3 --add-groups blocks.csv").out == "12\n"
    assert "--add-groups" in kempe_cli("count grid:2x3 -q 3 --groups").err


def test_a_warning_is_one_line(kempe_cli):
    result = kempe_cli("count - -q 2", "p edge 2 2\ne 1 2\ne 2 2\n")
    assert result.out == "2\n"
    assert re.match(r"note: standard input: .*self-loop.*\nstandard input: 2 vertices", result.err)


def test_a_file_wins_over_a_spec_of_the_same_name(kempe_cli):
    shutil.copy("house.col", "sudoku")
    assert "5 vertices" in kempe_cli("explain sudoku -q 4").err


@pytest.mark.parametrize(
    ("line", "number"),
    [
        ("house.col -q 4", len(HOUSE_4.colorings)),
        ("house.col -q 2", 0),
        ("house.col -q 0", 0),
        ("path:0 -q 0", 1),
        ("path:3 -q 1e9", 10**9 * (10**9 - 1) ** 2),
        ("complete:4 -q 3 --edges", 6),
        ("cycle:4 -q 3 --up-to-renaming", 3),
        ("cycle:4 -q 3 --rel-error 1e-300", 18),
        ("path:5 -q 3 --distance 2", 6),
        ("path:5 -q 3 --edges --distance 2", 6),
    ],
)
def test_count_prints_the_number_alone(kempe_cli, line, number):
    result = kempe_cli(f"count {line}")
    assert (result.code, result.out) == (0, f"{number}\n")
    assert "--seed" not in result.err


def test_a_count_with_a_million_digits_prints(kempe_cli):
    assert kempe_cli("count gnp:111112:0 -q 1e9").out == "1" + "0" * 1_000_008 + "\n"


def test_count_as_json(kempe_cli):
    exact = json.loads(kempe_cli("count cycle:4 -q 3 --json").out)
    assert (exact["count"], exact["exact"], exact["guarantee"]["level"]) == ("18", True, "exact")
    assert json.loads(kempe_cli("count cycle:3 -q 2 --json").out)["log"] is None


def test_an_estimate_comes_with_its_interval(kempe_cli):
    result = kempe_cli("count house.col -q 4 --method switching --rel-error 0.02 --seed 1")
    assert float(result.out) == pytest.approx(len(HOUSE_4.colorings), rel=0.04)
    assert "95% interval" in result.err


def test_an_edge_may_be_named_from_either_end(kempe_cli):
    Path("fixed.csv").write_text("vertex,color\n1--0,red\n")
    rows = table(kempe_cli("sample path:3 --edges -q red,blue --fixed fixed.csv").out)
    assert {row["vertex"]: row["color"] for row in rows} == {"0--1": "red", "1--2": "blue"}
    Path("fixed.csv").write_text("vertex,color\n1--0,red\n0--1,blue\n")
    assert "fixed to both" in kempe_cli("sample path:3 --edges -q red,blue --fixed fixed.csv").err
    Path("loads.csv").write_text("edge,size\n1--0,2\n")
    line = "count path:3 --edges -q 2 --add-roster loads.csv --loads size --quotas 0=2"
    assert kempe_cli(line).out == "1\n"


def test_polynomial(kempe_cli):
    assert kempe_cli("polynomial cycle:4").out == "q^4 - 4*q^3 + 6*q^2 - 3*q\n"
    as_json = json.loads(kempe_cli("polynomial cycle:3 --json").out)
    assert as_json == {"coefficients": ["0", "2", "-3", "1"]}


def test_a_users_decomposition_is_read_and_checked(kempe_cli):
    Path("good.td").write_text("s td 2 4 5\nb 1 1 2 3 4\nb 2 3 4 5\n1 2\n")
    Path("bad.td").write_text("s td 2 3 5\nb 1 1 2 3\nb 2 3 4 5\n1 2\n")
    result = kempe_cli("count house.col -q 4 --method treewidth --decomposition good.td")
    assert int(result.out) == len(HOUSE_4.colorings)
    assert kempe_cli("polynomial house.col --decomposition bad.td").code == 2


def test_marginals_equal_brute_force(kempe_cli):
    Path("fixed.csv").write_text("vertex,color\n1,2\n")
    rows = table(kempe_cli("marginals house.col -q 3 --fixed fixed.csv").out)
    support = np.array(colorings(5, HOUSE, 3, {0: [2]}))
    found = {(int(row["vertex"]), int(row["color"])): float(row["probability"]) for row in rows}
    for vertex, color in np.ndindex(5, 3):
        chance = np.mean(support[:, vertex] == color)
        assert found.get((vertex + 1, color), 0) == pytest.approx(chance, abs=1e-6)


def test_explain(kempe_cli):
    assert "max degree: 10" in kempe_cli("explain map.csv -q 4").out
    assert json.loads(kempe_cli("explain map.csv -q 4 --json").out)["level"] == "exact"


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.jsonl", "a.npy", "a.parquet"])
@pytest.mark.parametrize("graph", ["map.csv", "map.csv --edges"])
def test_check_accepts_what_sample_wrote(kempe_cli, graph, name):
    assert kempe_cli(f"sample {graph} -q 20 -n 3 -o {name}").out == ""
    result = kempe_cli(f"check {graph} {name}")
    assert (result.code, result.out) == (0, "ok: no fault in 3 colorings\n")


def test_check_names_clashes_and_broken_lists(kempe_cli):
    rows = "sample,vertex,color\n0,0,a\n0,1,b\n0,2,a\n1,0,a\n1,1,a\n1,2,b\n"
    Path("fixed.csv").write_text("vertex,color\n2,a\n")
    result = kempe_cli("check path:3 - -q a,b --fixed fixed.csv", rows)
    assert result.code == 1
    assert result.out.splitlines() == [
        "sample 1: neighbors 0 and 1 both have color 'a'",
        "sample 1: vertex 2 may not have color 'b'",
        "2 faults in 1 of 2 colorings",
    ]
    assert json.loads(kempe_cli("check path:3 - --distance 2 --json", rows).out)["faults"] == 2


def test_check_finds_a_fault_in_a_late_batch(kempe_cli, monkeypatch):
    monkeypatch.setattr("kempe.model.faults._CELLS_AT_ONCE", 20)
    np.save("rows.npy", np.array([[0, 70, 0]] * 50 + [[0, 70, 70]], np.uint8))
    assert kempe_cli("check path:3 rows.npy -q 80").out.endswith("1 fault in 1 of 51 colorings\n")


def test_generate_writes_the_graph(kempe_cli):
    kempe_cli("generate gnp:200:2 --seed 3 -o g.col")
    written, expected = kempe.read_graph("g.col"), kempe.generators.gnp(200, 2, seed=3)
    assert (written.n, written.edges.tolist()) == (200, expected.edges.tolist())


@pytest.mark.parametrize(
    "line",
    [
        "sample map.csv -q 4 --positions map-positions.csv",
        "sample map.csv -q 20 --edges --positions map-positions.csv",
        "marginals map.csv -q 4",
    ],
)
def test_plots_are_written(kempe_cli, line):
    pytest.importorskip("matplotlib")
    assert kempe_cli(f"{line} --plot picture.svg").code == 0
    assert "Paraguay" in Path("picture.svg").read_text()


def test_a_scheduler_gets_the_work(kempe_cli, monkeypatch):
    addresses, executors, stream = [], [], kempe.stream

    def connect(address):
        addresses.append(address)
        return ThreadPoolExecutor(1)

    def spy(*arguments, **options):
        executors.append(options.get("executor"))
        return stream(*arguments, **options)

    monkeypatch.setattr("kempe.runtime.executors.connect", connect)
    monkeypatch.setattr("kempe.stream", spy)
    remote = kempe_cli("sample map.csv -q 4 --seed 1 --scheduler stand-in")
    assert (addresses, type(executors[0])) == (["stand-in"], ThreadPoolExecutor)
    assert remote.out == kempe_cli("sample map.csv -q 4 --seed 1").out


def test_help_lists_every_generator_and_method(kempe_cli):
    generate, sample = kempe_cli("generate --help").out, kempe_cli("sample --help").out
    assert all(f" {name}:" in generate for name in GENERATORS)
    assert all(name in sample for name in METHOD_NAMES)
    assert kempe_cli("--version").out == f"kempe {kempe.__version__}\n"


def test_help_leads_with_examples_and_the_common_options(kempe_cli):
    page = kempe_cli("sample --help").out
    first = page[: page.index("The number of colors, or their names")]
    assert first.count("kempe sample") == 4
    assert page.index("--output ") < page.index("--delimiter") < page.index("--scheduler")


@pytest.mark.parametrize(
    ("command", "function"),
    [
        ("sample", "sample"),
        ("marginals", "marginals"),
        ("test", "randomization_test"),
        ("mixing", "theory.measure_mixing"),
        ("sweep", "sweep"),
    ],
)
def test_the_defaults_on_a_help_page_are_the_librarys(command, function):
    parameters, compared = inspect.signature(attrgetter(function)(kempe)).parameters, 0
    for name, option in make_app().commands[command].options.items():
        stated = re.search(r"Default: ([\d.]+)\.$", option.description)
        if stated and name in parameters:
            assert float(stated[1]) == parameters[name].default, name
            compared += 1
    assert compared


def test_a_long_seed_is_not_rounded(kempe_cli):
    kempe_cli(f"sample path:30 -q 3 --seed {2**70 + 1} -o rows.npy")
    expected = kempe.sample(kempe.generators.path(30), 3, seed=2**70 + 1).array
    assert np.array_equal(np.load("rows.npy"), expected)


def test_compile_fills_the_cache_and_names_it(kempe_cli, monkeypatch):
    ran = []
    monkeypatch.setattr("kempe.precompiling._run_job", lambda *job: ran.append(job))
    result = kempe_cli("compile --threads 1")
    assert (result.code, bool(ran)) == (0, True)
    assert Path(result.err.removeprefix("the compiled code is in ").strip()).is_dir()
