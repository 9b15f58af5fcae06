"""`Chain` with the whole model: its law, its temperature, its files and its records."""

import math
from dataclasses import replace

import numpy as np
import pytest
from potts_oracle import Potts, assert_law, random_potts
from scipy.signal import lfilter
from scipy.stats import chisquare

import kempe
from kempe import theory
from kempe.chains.series import mean_error_and_time
from kempe.generators import cycle, grid

MIXED = random_potts(3, q=4, hard=0.15)
SQUARE = Potts(4, [(0, 1), (1, 2), (2, 3), (0, 3)], 3, 0.8, {(0, 1): 2.0})


def chain_of(case, **options):
    return kempe.Chain(kempe.Graph(case.n, case.edges), case.q, seed=1, **case.model, **options)


@pytest.mark.parametrize(("dynamics", "sweeps"), [("heat-bath", 30), ("cluster", 80)])
def test_a_cooled_chain_reaches_the_law(dynamics, sweeps):
    chain = chain_of(replace(MIXED, beta=0.0), dynamics=dynamics, chains=50_000).run(2)
    chain.beta = MIXED.beta
    assert_law(chain.run(sweeps).array, MIXED)
    np.testing.assert_allclose(chain.energy, MIXED.energies(chain.array))


def test_a_cluster_step_follows_its_matrix():
    graph, lists = [(0, 1), (1, 2), (2, 3), (1, 3), (3, 4)], {4: [0, 1, 2]}
    space = theory.state_space(graph, 4, lists=lists)
    row = theory.transition_matrix(graph, 4, lists=lists, dynamics="cluster").toarray()[5]
    chain = kempe.Chain(
        graph, 4, lists=lists, dynamics="cluster", start=space[5], chains=20_000, seed=1
    )
    seen = np.bincount(space.index(chain.run(1).array), minlength=len(space))
    assert not seen[row == 0].any()
    assert chisquare(seen[row > 0], 20_000 * row[row > 0]).pvalue > 1e-4
    assert theory.measure_mixing(graph, 4, dynamics="cluster").sweeps_to_mix < 30
    assert theory.measure_mixing(grid(9, 9), 4, dynamics="cluster", seed=1).sweeps_to_forget < 30


@pytest.mark.parametrize("dynamics", ["kempe", "wsk", "block"])
def test_other_dynamics_refuse_the_model_by_name(dynamics):
    with pytest.raises(kempe.InputError, match=f"{dynamics} dynamics does not support weights"):
        kempe.Chain(cycle(5), 3, dynamics=dynamics, weights={0: 2})
    chain = kempe.Chain(cycle(5), 3, dynamics=dynamics)
    with pytest.raises(kempe.InputError, match=r"support soft edges: use one of .*cluster"):
        chain.beta = 1
    assert chain.beta == math.inf
    assert chain.record(4).mean["sizes"].sum() == pytest.approx(5)


def test_theory_takes_the_model_or_refuses_it_by_name():
    assert len(theory.state_space([(0, 1)], 3, forbidden={0: [1]}, weights={2: 0})) == 1
    with pytest.raises(kempe.InputError, match="does not support soft edges or weights"):
        theory.spectral_gap([(0, 1)], 3, beta=1, weights={2: 2})


def test_starts_and_infinite_beta_respect_the_hard_edges():
    chain = kempe.Chain(cycle(3), 2, beta=1, start=[0, 0, 1])
    with pytest.raises(kempe.InputError, match="in chain 0, neighbors 0 and 1 both have color 0"):
        chain.beta = math.inf
    assert chain.beta == 1
    with pytest.raises(kempe.InputError, match="both have color"):
        kempe.Chain(cycle(3), 2, beta=1, couplings={(0, 1): math.inf}, start=[0, 0, 1])


@pytest.mark.parametrize("dynamics", ["heat-bath", "metropolis", "cluster"])
@pytest.mark.parametrize("first_beta", [0.3, math.inf])
def test_a_saved_chain_holds_its_model(dynamics, first_beta, tmp_path):
    case = replace(MIXED, beta=2.0 if first_beta < 1 else math.inf, q=6)
    chain = chain_of(case, dynamics=dynamics, chains=20)
    chain.beta = first_beta
    chain.run(steps=25).save(tmp_path / "chain")
    loaded = kempe.Chain.load(tmp_path / "chain")
    assert loaded.beta == first_beta
    for beta in (first_beta, 0.7):
        loaded.beta = chain.beta = beta
        assert np.array_equal(loaded.run(9).array, chain.run(9).array)
    assert np.array_equal(loaded.energy, chain.energy)


@pytest.mark.parametrize(
    "changes",
    [
        {"couplings": np.full(4, np.nan)},
        {"couplings": np.ones(3)},
        {"log_weights": np.ones((2, 3))},
    ],
)
def test_a_file_with_a_broken_model_is_refused(changes, tmp_path):
    chain_of(SQUARE).save(tmp_path / "good")
    np.savez(tmp_path / "bad.npz", **dict(np.load(tmp_path / "good")) | changes)
    with pytest.raises(kempe.InputError, match="damaged"):
        kempe.Chain.load(tmp_path / "bad.npz")


@pytest.mark.parametrize("chains", [1, 64])
def test_records_agree_with_brute_force(chains):
    corners = np.exp(2j * np.pi / 3 * np.arange(3))

    def staggered(row):
        return abs(corners[row] @ [1, -1, 1, -1]) / 4

    chain = chain_of(SQUARE, dynamics="metropolis", chains=chains).run(50)
    series = chain.record(3001, ["energy", "sizes", "staggered"], every=2)
    own = chain_of(SQUARE, dynamics="metropolis", chains=chains).run(50).record(20, staggered)
    np.testing.assert_allclose(own["staggered"][1::2], series["staggered"][:10], atol=1e-12)
    truths = {
        "energy": SQUARE.mean_energy,
        "sizes": 4 / 3,
        "staggered": SQUARE.chances @ [staggered(row) for row in SQUARE.states],
    }
    for name, truth in truths.items():
        assert np.all(abs(series.mean[name] - truth) < 4 * series.error[name])
        assert np.all(series.error[name] < 0.05)
    assert (chain.steps, series.sweeps[0], len(series[100:])) == (4 * 3051, 52, 1400)
    assert "τ =" in repr(series)


@pytest.mark.parametrize(("records", "chains"), [(4000, 1), (100, 40)])
def test_errors_cover_the_mean_of_a_correlated_series(records, chains):
    noise = np.random.default_rng(0).normal(size=(300, 200 + records, chains))
    runs = lfilter([1], [1, -0.8], noise, axis=1)[:, 200:]
    means, errors, times = np.array([mean_error_and_time(run) for run in runs]).T
    assert times.mean() == pytest.approx(9, rel=0.15)
    assert 0.92 < (abs(means) < 2 * errors).mean() < 0.99


def test_stuck_chains_count_as_one_record_each():
    levels = np.random.default_rng(0).normal(size=50)
    _, error, time = mean_error_and_time(np.tile(levels, (201, 1)))
    assert error == pytest.approx(levels.std(ddof=1) / 50**0.5)
    assert math.isnan(time)


def test_a_short_or_drifting_series_has_no_error():
    drifting = np.random.default_rng(0).normal(size=(2000, 1)).cumsum(axis=0)
    assert math.isnan(mean_error_and_time(drifting)[1])
    assert "too few records" in repr(chain_of(SQUARE).record(3))


def test_a_vector_is_recorded_entry_by_entry(monkeypatch):
    def correlation(row):
        return [2 * np.mean(row == np.roll(row, distance)) - 1 for distance in range(4)]

    chain = kempe.Chain(cycle(200), 2, beta=1.0, chains=8, seed=1).run(50)
    series = chain.record(200, {"g": correlation, "second": lambda row: correlation(row)[2]})
    # The Ising chain's correlation function is a power of tanh(beta/2).
    exact = (-math.tanh(0.5)) ** np.arange(4)
    assert (abs(series.mean["g"] - exact) <= 4 * series.error["g"]).all()
    assert series.error["g"][2] == series.error["second"] < 0.01
    assert list(series.to_pandas())[2:6] == ["g[0]", "g[1]", "g[2]", "g[3]"]
    axes = series.plot(ax=pytest.importorskip("matplotlib.figure").Figure().subplots())
    assert list(axes.lines[0].get_ydata()) == list(series.mean["g"])
    monkeypatch.setattr("kempe.chains.chain.MAX_RECORDED", 100)
    with pytest.raises(kempe.InputError, match="at most 100 numbers"):
        chain.record(5, correlation)


@pytest.mark.parametrize(
    "rule",
    [{"together": "row"}, {"apart": "row"}, {"balance": "row"}, {"max_run": 2}, {"gap": 2}],
)
def test_a_chain_refuses_the_rules_by_name(rule):
    with pytest.raises(kempe.InputError, match=f"Chain.*{next(iter(rule))}"):
        kempe.Chain(grid(2, 3), 6, **rule)


def test_a_series_as_a_table_and_a_picture():
    pytest.importorskip("pandas")
    figures = pytest.importorskip("matplotlib.figure")
    series = kempe.Chain(cycle(4), ["$a", "_b$"], beta=1, chains=3, seed=1).record(5)
    frame = series.to_pandas()
    assert list(frame) == ["sweep", "chain", "energy", "sizes['$a']", "sizes['_b$']", "staggered"]
    assert frame[frame.chain == 2].energy.tolist() == series["energy"][:, 2].tolist()
    ax = series.plot(ax=figures.Figure().subplots())
    assert ax.lines[-1].get_ydata().tolist() == series["energy"].mean(axis=1).tolist()
    ax = series.plot("sizes", ax=figures.Figure().subplots())
    assert [label.get_text() for label in ax.get_legend().get_texts()] == ["$a", "_b$"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((5, "heat"), "one of energy, sizes, staggered"),
        ((5, "staggered"), "bipartite"),
        ((5, lambda row: np.outer(row, row)), "must return one number or a vector"),
        ((50, lambda row: [0] * (1 + row[0])), "equally many numbers"),
        ((5, [lambda row: 1, lambda row: 2]), "is taken"),
        ((0,), "sweeps must be at least 1"),
        ((10**9,), "at most"),
    ],
)
def test_bad_records_are_named(arguments, message):
    with pytest.raises(kempe.InputError, match=message):
        kempe.Chain(cycle(5), 3).record(*arguments)
