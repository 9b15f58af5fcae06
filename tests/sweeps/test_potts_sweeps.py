import math

import numpy as np
import pytest
from potts_oracle import Potts

import kempe
from kempe import InputError, generators, theory
from kempe.sweeps import sweep


def model(spec, q, beta, weights=None):
    graph = generators.from_spec(spec, seed=1)
    weights = dict.fromkeys(range(graph.n), weights) if weights else {}
    return Potts(graph.n, list(map(tuple, graph.edges.tolist())), q, beta, weights=weights)


def moments(case):
    """The energy and the specific heat for each vertex."""
    variance = case.chances @ (case.energies(case.states) - case.mean_energy) ** 2
    return case.mean_energy / case.n, case.beta**2 * variance / case.n


@pytest.mark.parametrize("weights", [None, {0: 3.0, 2: 0.5}])
def test_energy_and_specific_heat_match_brute_force(weights):
    options = {"measure": "energy", "weights": weights, "sweeps": 2000, "threads": 1}
    for row in sweep("gnp:8:4", 3, beta="0.5..1.5..0.5", **options).rows:
        right, wrong = (moments(model("gnp:8:4", 3, row["beta"] * f, weights)) for f in (1, 1.15))
        assert abs(row["energy"] - right[0]) < 2 * row["energy_error"] < abs(right[0] - wrong[0])
        assert abs(row["specific_heat"] - right[1]) < 2 * row["specific_heat_error"] < right[1] / 5


def test_entropy_matches_brute_force():
    for row in sweep("gnp:8:3", 4, beta=[0, 1.5, math.inf], measure="entropy", threads=1).rows:
        case = model("gnp:8:3", 4, row["beta"])
        entropy = -case.chances @ np.log(case.chances) / case.n
        assert abs(row["entropy"] - entropy) <= 2 * row["entropy_error"] + 1e-9 < 0.02
        assert row["log_per_vertex"] == pytest.approx(case.log_z / case.n, abs=2e-3)


@pytest.mark.slow
def test_chains_that_stay_apart_give_no_figure_and_no_coloring_is_a_row():
    (row,) = sweep("gnp:300:12", 3, beta=30, measure="energy", sweeps=100, threads=1).rows
    assert (row["status"], row["energy"]) == ("gave up", None)
    assert sweep("cycle:5", 2, measure="energy").rows[0]["status"] == "no coloring"


def test_a_table_with_beta_and_weights_resumes(tmp_path):
    options = {"measure": "count", "output": tmp_path / "t.csv", "log_error": 0.5}
    first = sweep("cubic:2x2x2", 3, beta="0.1,inf", weights="1=2, 0=0.5", **options)
    again = sweep("cubic:2x2x2", 3, beta="0..0.2..0.1,inf", weights={0: 0.5, 1: 2}, **options)
    assert (again.reused, again.rows[1::2]) == (2, first.rows)
    for row in again.rows:
        truth = model("cubic:2x2x2", 3, row["beta"], {0: 0.5, 1: 2}).log_z
        assert row["log"] == pytest.approx(truth, abs=0.5 * (row["level"] != "exact") + 1e-9)
    with pytest.raises(InputError, match="made with weights"):
        sweep("cubic:2x2x2", 3, beta=1, weights={0: 2}, **options)


def test_q_follows_the_degree(tmp_path):
    options = {"q_per_d": "1.25,2", "measure": "count", "output": tmp_path / "t.csv"}
    assert sweep("regular:8:2,4", **options).columns["q"] == [3, 4, 5, 8]
    assert sweep("regular:8:2,4", **options).reused == 4
    (row,) = sweep("honeycomb:3x3:periodic", q_per_d=1, measure="count").rows
    graph = generators.honeycomb(3, 3, periodic=True)
    assert (row["q"], row["count"]) == (3, str(kempe.count(graph, 3)))


def test_plots_against_beta_and_the_ratio():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    result = sweep("regular:8:2,4", [5, 6], measure="count")
    lines = {line.get_label(): line for line in result.plot(figure.add_subplot(), x="q/d").lines}
    assert list(lines["d = 4"].get_xdata()) == [1.25, 1.5]
    axes = sweep("cycle:5", 3, beta="0,1,inf", measure="energy", sweeps=50).plot(figure.subplots())
    assert (list(axes.lines[0].get_xdata()), len(axes.containers)) == ([0, 1], 1)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "either the numbers of colors or q_per_d"),
        ("-q 3 --q-per-d 2", "either the numbers of colors or q_per_d"),
        ("--q-per-d 0", "above 0"),
        ("-q 3 --beta=-1", "ferromagnet"),
        ("-q 3 --beta 0..1.5", "FIRST..LAST..STEP"),
        ("-q 3 --beta 0..inf..1", "FIRST..LAST..STEP"),
        ("-q 3 --weights 0=-1", "weight ≥ 0"),
        ("-q 3 --weights 0=1,0=2", "one weight"),
        ("-q 3 --measure entropy --weights 0=2", "no setting 'weights'"),
        ("-q 3 --measure count --log-error 1 --rel-error 0.1", "either rel_error or log_error"),
        ("-q 3 -x q/d --plot p.png", "x must be one of"),
    ],
)
def test_bad_input_is_named(kempe_cli, arguments, complaint):
    result = kempe_cli(f"sweep cycle:5 {arguments}")
    assert (result.code, result.out) == (2, "")
    assert complaint in " ".join(result.err.split())


def test_mixing_at_a_temperature_has_the_known_rate():
    # On an edge with two colors, each update keeps tanh(beta/2) of the other end's memory.
    pairs = [(2 * v, 2 * v + 1) for v in range(2000)]
    # The run ends while the overlap is still far above its noise.
    found = theory.measure_mixing(pairs, 2, beta=3.0, sweeps=10, chains=64, seed=1)
    assert found.relaxation_time == pytest.approx(-0.5 / math.log(math.tanh(1.5)), rel=0.1)
    assert (found.exact, found.coupling_times) == (False, None)
    with pytest.raises(InputError, match="needs hard edges"):
        theory.measure_mixing(pairs, 2, beta=3.0, exact=True)


def test_a_favored_color_is_not_taken_for_memory():
    found = theory.measure_mixing(generators.cycle(300), 5, weights={0: 20}, beta=0.1, seed=1)
    assert max(found.sweeps_to_forget, found.slowest_time) < 3


def test_cluster_steps_forget_where_single_sites_do_not():
    options = {"beta": 1.5, "sweeps": 60, "chains": 8, "seed": 1}
    graph = generators.torus(16, 16)
    assert theory.measure_mixing(graph, 2, **options).sweeps_to_forget == math.inf
    cluster = theory.measure_mixing(graph, 2, dynamics="cluster", **options)
    assert max(cluster.sweeps_to_forget, cluster.autocorrelation_time) < 5
    assert theory.measure_mixing(generators.cycle(5), 3, dynamics="cluster").colorings == 30


def test_errors_cover_the_truth_where_no_clash_is_seen():
    (row,) = sweep("cycle:6", 3, beta=14, measure="energy", threads=1).rows
    energy = model("cycle:6", 3, 14).mean_energy / 6
    assert row["energy"] == 0 < energy < row["energy_error"] < 1e-3
    # Clashes come singly, so their variance is their mean.
    assert 14**2 * energy < row["specific_heat_error"]
