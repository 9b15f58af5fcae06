from itertools import product

import numpy as np
import pytest

from kempe import InputError, generators
from kempe.errors import ChecksFailedError
from kempe.sweeps import sweep
from kempe.sweeps.equilibrium import STAGGERED, jackknife


def enumerated(rows, columns, q, beta):
    """m in every assignment of a grid, from spins at the corners of a simplex, and its law."""
    states = np.array(list(product(range(q), repeat=rows * columns)))
    signs = (-1) ** np.indices((rows, columns)).sum(axis=0).ravel()
    spins = (np.eye(q) - 1 / q) / np.sqrt(1 - 1 / q)
    m = np.linalg.norm((spins[states] * signs[:, None]).mean(axis=1), axis=1)
    clashes = sum(states[:, u] == states[:, v] for u, v in generators.grid(rows, columns).edges)
    weights = np.exp(-beta) ** clashes
    return m, weights / weights.sum()


def exact_figures(m, law, n):
    first, second, fourth = (law @ m**power for power in (1, 2, 4))
    return np.array([first, n * (second - first**2), 1 - fourth / (3 * second**2)])


@pytest.mark.parametrize(("q", "beta"), [(2, 0.9), (3, 1.5), (3, np.inf)])
def test_the_figures_match_exact_enumeration(q, beta):
    (row,) = sweep("grid:3x3", q, beta=beta, measure="staggered", sweeps=2000, threads=1).rows
    found, widths = (np.array([row[name + end] for name in STAGGERED]) for end in ("", "_error"))
    assert (abs(found - exact_figures(*enumerated(3, 3, q, beta), 9)) < 2 * widths).all()
    warmer = exact_figures(*enumerated(3, 3, q, min(0.8 * beta, 2)), 9)
    assert (abs(found - warmer) > 2 * widths).any()


def test_the_jackknifes_intervals_cover_at_95_percent_despite_autocorrelation():
    (m, law), rng = enumerated(2, 3, 3, 1.0), np.random.default_rng(1)
    runs = rng.choice(m, (600, 100, 8), p=law).repeat(5, axis=1)
    values, widths = np.array([jackknife(records, 6) for records in runs]).transpose(1, 0, 2)
    covered = (abs(values - exact_figures(m, law, 6)) < widths).mean(axis=0)
    assert covered == pytest.approx(0.95, abs=0.03)


def test_a_graph_with_no_sides_or_a_run_too_short_gives_no_figure():
    (odd,) = sweep("cycle:5", 3, beta=1, measure="staggered").rows
    assert (odd["status"], "bipartite" in odd["reason"]) == ("invalid", True)
    (short,) = sweep("torus:48x48", 2, beta=0.88, measure="staggered", sweeps=8).rows
    assert (short["status"], short["binder"]) == ("gave up", None)


@pytest.mark.parametrize("measure", ["energy", "staggered"])
def test_a_run_too_short_for_any_error_is_refused(measure):
    with pytest.raises(InputError, match="sweeps must be at least 8"):
        sweep("torus:8x8", 2, beta=0.8, measure=measure, sweeps=7)


def test_a_failed_condition_of_equilibrium_gives_no_figure(monkeypatch):
    def refuse(*_):
        raise ChecksFailedError("hot and cold starts disagree")

    monkeypatch.setattr("kempe.sweeps.equilibrium.checked_answer", refuse)
    (row,) = sweep("grid:3x3", 2, beta=1, measure="staggered").rows
    assert (row["reason"], row["binder"]) == ("hot and cold starts disagree", None)


def test_a_list_of_dynamics_is_one_table_and_one_plot(tmp_path):
    settings = {"sweeps": 20, "chains": 8, "coupling": False, "output": tmp_path / "t.csv"}
    (alone,) = sweep("star:30", 4, dynamics="kempe", **settings).rows
    both = sweep("star:30", [4, 5], dynamics=["kempe", "heat-bath"], **settings)
    assert both.columns["dynamics"] == ["heat-bath", "kempe"] * 2
    assert (both.reused, both.rows[1]) == (1, alone)
    assert both.rows[0]["sweeps_to_mix"] > 5 * alone["sweeps_to_mix"]
    axes = both.plot(pytest.importorskip("matplotlib.figure").Figure().subplots())
    assert axes.get_legend_handles_labels()[1][:2] == ["heat-bath", "kempe"]
    assert axes.get_ylabel() == "sweeps to mix"


def test_errors_cover_the_truth_where_cold_chains_never_change():
    (row,) = sweep("grid:2x2", 2, beta=8, measure="staggered", threads=1).rows
    truth = exact_figures(*enumerated(2, 2, 2, 8), 4)
    assert row["staggered"] == 1 > truth[0]
    for name, value in zip(STAGGERED, truth, strict=True):
        assert abs(row[name] - value) < row[f"{name}_error"] < 1e-3
