import csv
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import oracle
import pytest

import kempe
from kempe import InputError, generators
from kempe.sweeps import sweep
from kempe.sweeps.grid import make_grid


class Killed(Exception):
    pass


class KillAfter:
    def __init__(self, rows):
        self.rows = rows

    def begin(self, stage, work):
        self.planned = work

    def advance(self, work):
        self.rows -= work
        if self.rows <= 0:
            raise Killed


def counts(path=None, graphs="cycle:2..5", colors="2,3", **options):
    return sweep(graphs, colors, measure="count", output=path, **options)


def test_counts_and_refusals_are_rows():
    rows = {(row["n"], row["q"]): row for row in counts().rows}
    for n, q in [(3, 3), (4, 2), (4, 3), (5, 3)]:
        truth = len(oracle.colorings(n, [(i, (i + 1) % n) for i in range(n)], q))
        assert (rows[n, q]["status"], rows[n, q]["count"]) == ("ok", str(truth))
        assert rows[n, q]["log_per_vertex"] == pytest.approx(math.log(truth) / n)
    assert (rows[5, 2]["status"], rows[5, 2]["count"]) == ("no coloring", "0")
    assert (rows[2, 2]["status"], rows[2, 2]["count"]) == ("invalid", None)
    (hard,) = counts(graphs="cycle:4", colors=3, method="peeling").rows
    assert (hard["status"], hard["count"]) == ("gave up", None)
    assert "chordal" in hard["reason"]


def test_a_mixing_row_is_the_measurement_with_that_seed(tmp_path):
    options = {"sweeps": 12, "chains": 4, "coupling": False}
    result = sweep("gnp:200:3", [4, 9], [7], output=tmp_path / "t.csv", **options)
    graph = generators.gnp(200, 3, seed=7)
    alone = kempe.theory.measure_mixing(graph, 9, seed=7, exact=False, **options)
    row = result.rows[1]
    assert (row["edges"], row["sweeps_to_forget"]) == (graph.m, alone.sweeps_to_forget)
    again = sweep("gnp:200:3", [4, 9], [7], output=tmp_path / "t.csv", **options)
    assert (again.rows, again.reused) == (result.rows, 2)


def test_a_rerun_after_a_kill_makes_only_the_missing_rows(tmp_path):
    whole, cut = tmp_path / "whole.csv", tmp_path / "cut.csv"
    expected = counts(whole).rows
    with pytest.raises(Killed):
        counts(cut, progress=KillAfter(3))
    progress = KillAfter(math.inf)
    result = counts(cut, progress=progress)
    assert (result.rows, result.reused, progress.planned) == (expected, 3, 5)
    assert cut.read_bytes() == whole.read_bytes()


@pytest.mark.slow
def test_a_kill_within_a_row_loses_that_row_alone(tmp_path):
    path = tmp_path / "t.csv"
    counts(path, "cycle:4,5", 2)
    whole = path.read_bytes()
    for length in range(whole.rindex(b"\n", 0, -1) + 1, len(whole))[::-1]:
        path.write_bytes(whole[:length])
        assert counts(path, "cycle:4,5", 2).reused == 1 + (length == len(whole) - 1)
        assert path.read_bytes() == whole


def test_another_grid_adds_to_the_file_and_reports_its_own_rows(tmp_path):
    path = tmp_path / "t.csv"
    counts(path, "cycle:4,10", 3)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    result = counts(path, "cycle:1e1,5", 3)
    assert (result.columns["n"], result.reused) == ([5, 10], 1)
    with path.open() as file:
        assert [row["n"] for row in csv.DictReader(file)] == ["4", "5", "10"]


@pytest.mark.parametrize(
    ("edit", "options", "complaint"),
    [
        (bytes, {"rel_error": 0.1}, "rel_error = 0.05, not 0.1"),
        (bytes, {"graphs": "path:3"}, "generator = cycle, not path"),
        (bytes, {"graphs": "grid:2x2"}, "not the table"),
        (lambda text: text.replace(kempe.__version__.encode(), b""), {}, "damaged at line 2"),
        (lambda text: b"my,own\n1,2", {}, "not the table"),
        (lambda text: b"\xff\x00 no line ends", {}, "not the table"),
        (lambda text: text.replace(b"\n3,3,", b"\n3,"), {}, "damaged at line 5"),
    ],
)
def test_a_file_of_other_origin_is_left_alone(tmp_path, edit, options, complaint):
    path = tmp_path / "t.csv"
    counts(path)
    path.write_bytes(before := edit(path.read_bytes()))
    with pytest.raises(InputError, match=complaint):
        counts(path, **options)
    assert path.read_bytes() == before


SHORT, SOFT = {"sweeps": 8, "chains": 4}, {"q_per_d": 3, "beta": 1}


@pytest.mark.parametrize(
    ("release", "measure", "graphs", "colors", "settings"),
    [
        ("0.1.0", "count", "cycle:2..6", "2,3", {}),
        ("0.1.0", "mixing", "star:5,300,301", 4, SHORT),
        ("0.2.0", "count", "cycle:3..5", "2,3", {"log_error": 0.1, "weights": "0=2"}),
        ("0.2.0", "mixing", "star:5", None, SHORT | SOFT | {"dynamics": "metropolis,cluster"}),
        ("0.2.0", "energy", "cycle:6", 3, {"beta": "0.5,1,1.5"}),
        ("0.2.0", "entropy", "cycle:6", 3, {"beta": "0.5,1,1.5"}),
    ],
)
@pytest.mark.parametrize("ending", ["\n", ""])
def test_a_released_table_resumes_and_its_rows_keep_their_version(
    tmp_path, monkeypatch, release, measure, graphs, colors, settings, ending
):
    for module in ("running", "report"):
        monkeypatch.setattr(f"kempe.sweeps.{module}.__version__", "9.0.0")
    path = tmp_path / "t.csv"
    old = (
        (Path(__file__).parents[1] / "data" / f"sweep-{measure}-{release}.csv")
        .read_text()
        .splitlines()
    )
    path.write_text("\n".join(old) + ending)
    result = sweep(graphs, colors, measure=measure, output=path, **settings)
    kept, added = len(old) - 1, len(result.rows) - len(old) + 1
    assert (result.reused, added > 0) == (kept, True)
    assert sorted(result.columns["version"]) == [release] * kept + ["9.0.0"] * added
    assert str(result).endswith(f"{kept} made by kempe {release}")
    assert [line for line in path.read_text().splitlines() if line in old] == old
    assert sweep(graphs, colors, measure=measure, output=path, **settings).rows == result.rows


def test_an_executor_gives_the_same_file(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        assert counts(tmp_path / "a.csv", executor=pool).rows == counts(tmp_path / "b.csv").rows
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_grids():
    assert make_grid("gnp:1e2:0.5, 2", "9..13..4", 2**60 + 1).points == [
        (100, d, q, 2**60 + 1) for d in (0.5, 2) for q in (9, 13)
    ]
    assert make_grid("chordal:9", range(5, 6), "3,3").points == [(9, 4, 5, 3)]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("gpn:10:2 -q 3", "did you mean 'gnp'"),
        ("gnp:10 -q 3", "the form gnp:N:D"),
        ("gnp:10,000:2 -q 3", "without grouping"),
        ("gnp:10:nan -q 3", "not a number"),
        ("grid:=x3 -q 3", "not a number"),
        ("cycle:5 -q 5..3", "FIRST..LAST"),
        ("cycle:5 -q 3...5", "FIRST..LAST"),
        ("cycle:5 -q 2.5", "q must be a whole number"),
        ("cycle:1..1e15 -q 3", "1,000,000 values"),
        ("cycle:1..2000 -q 1..2000", "number of rows"),
        ("cycle:5 -q 3 --dynamics glauber", "dynamics must be one of"),
        ("cycle:5 -q 3 --measure count --method cftp", "method must be one of"),
        ("cycle:5 -q 3 --budget 2", "no setting 'budget'"),
        ("cycle:5 -q 3 -y log --plot p.png", "y must be one of"),
        ("cycle:5 -q 3 -o t.parquet", "named .csv"),
        ("cycle:5 -q 3 -o missing/t.csv", "cannot write"),
    ],
)
def test_bad_input_stops_before_any_row(kempe_cli, arguments, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = kempe_cli(f"sweep {arguments}" + " -o t.csv" * ("-o" not in arguments.split()))
    assert (result.code, result.out, list(tmp_path.iterdir())) == (2, "", [])
    assert complaint in result.err


def test_the_command_prints_or_saves_and_draws(kempe_cli, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    line = "sweep cycle:3..5 -q 2,3 --measure count"
    saved, printed = kempe_cli(f"{line} -o t.csv --plot t.svg"), kempe_cli(line)
    assert (saved.code, saved.out, saved.err) == (0, "", "6 rows: 4 ok, 2 no coloring\n")
    assert printed.out == (tmp_path / "t.csv").read_text()
    assert "q = 3" in (tmp_path / "t.svg").read_text()


def test_the_plot_shows_medians_and_refusals():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    axes = counts(graphs="cycle:3..5").plot(figure.add_subplot(), y="log")
    lines = {line.get_label(): line for line in axes.lines}
    assert lines["q = 3"].get_ydata() == pytest.approx([math.log(z) for z in (6, 18, 30)])
    assert next(list(a.get_xdata()) for a in axes.lines if a.get_marker() == "x") == [3, 5]
