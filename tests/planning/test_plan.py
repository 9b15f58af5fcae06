import json
import math
from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
import pytest
from oracle import HOUSE, is_proper
from planning.bids import bidding, choose

import kempe
from kempe import generators
from kempe.errors import ChecksFailedError, TooExpensiveError
from kempe.methods import registry
from kempe.model.tree_decomposition import TreeDecomposition


@pytest.fixture
def choice(monkeypatch):
    return partial(choose, monkeypatch)


@pytest.mark.parametrize(
    ("weak", "strong", "options", "winner"),
    [
        (0.001, 0.9, {}, "cftp"),
        (0.001, 1.1, {}, "glauber"),
        (10, 29, {}, "cftp"),
        (10, 31, {}, "glauber"),
        (10, 31, {"require": "proved"}, "cftp"),
        (50, 100, {}, "glauber"),
        (500, 100, {"budget": 2}, "cftp"),
    ],
)
def test_a_stronger_guarantee_wins_when_it_is_cheap(choice, weak, strong, options, winner):
    methods = bidding("glauber", "diagnosed", weak), bidding("cftp", "exact", strong)
    assert choice(*methods, **options).method == winner


def test_the_next_method_runs_when_one_fails(choice):
    methods = (
        bidding("glauber", "diagnosed", 5),
        bidding("cftp", "exact", 0.1, fails=ChecksFailedError),
    )
    assert choice(*methods).method == "glauber"


def test_the_parts_errors_add_up_to_eps(choice):
    graph = nx.disjoint_union_all([nx.cycle_graph(20), nx.cycle_graph(30), nx.cycle_graph(40)])
    guarantee = choice(bidding("glauber", "proved", 1), graph=graph, eps=0.03).guarantee
    assert guarantee.tv == pytest.approx(0.03)
    assert "3 parts" in guarantee.reason


def test_a_result_has_the_level_of_its_weakest_part():
    hard, easy = generators.gnp(300, 10, seed=1).to_networkx(), nx.petersen_graph()
    graph = nx.disjoint_union_all([hard, easy, nx.path_graph(3)])
    assert kempe.sample(graph, 15, seed=1).guarantee.level in ("estimated", "diagnosed")
    whole, part = kempe.count(graph, 15, seed=1), kempe.count(hard, 15, seed=2)
    assert (whole.exact, whole.value) == (False, None)
    assert whole.interval[0] < whole.log < whole.interval[1] < whole.log + 0.06
    rest = math.log(kempe.count(easy, 15).value * 15 * 14 * 14)
    assert whole.log == pytest.approx(part.log + rest, abs=0.12)


def test_many_tiny_components():
    copies = 20_000
    edges = (np.array(HOUSE) + 5 * np.arange(copies)[:, None, None]).reshape(-1, 2)
    graph = kempe.Graph(5 * copies, edges)
    samples = kempe.sample(graph, 3, 2, seed=1)
    assert samples.guarantee.level == "exact"
    assert is_proper(samples.array, edges)
    assert kempe.count(graph, 3).value == 18**copies


def test_explain_predicts_the_level_and_what_more_colors_would_earn():
    graph = generators.gnp(3000, 10, seed=1)
    explanation = kempe.explain(graph, 15, 10_000)
    assert (
        explanation.level == kempe.sample(graph, 15, 10_000, seed=1).guarantee.level == "diagnosed"
    )
    (part,) = explanation.parts
    assert [option.method for option in part.options if option.chosen] == ["glauber"]
    assert {option.method for option in part.options} >= {"treewidth", "cftp", "annealing"}
    assert json.loads(json.dumps(explanation.to_dict()))["structure"]["vertices"] == 3000
    for level in ("proved", "exact"):
        q = explanation.least_colors[level]
        assert kempe.sample(graph, q, require=level, seed=1).guarantee.level in (level, "exact")
        with pytest.raises(kempe.BudgetError):
            kempe.sample(graph, q - 1, require=level, seed=1)


def test_explain_reports_what_sample_would_raise():
    assert "no coloring exists" in str(kempe.explain(HOUSE, 2))
    assert kempe.explain(HOUSE, 3, method="peeling").level is None


def test_wrong_forecasts_waste_a_bounded_share(choice):
    rng, outcomes = np.random.default_rng(0), []
    for weak, strong in 10 ** rng.uniform(-2, 1.3, (200, 2)):
        turns, errors = [], 10 ** rng.uniform([-0.7, -1.5], [0.5, 0.3])
        methods = (
            bidding("glauber", "diagnosed", weak * errors[0], weak, turns=turns),
            bidding("switching", "estimated", strong * errors[1], strong, turns=turns),
        )
        quickest = strong if choice(*methods).method == "switching" else min(weak, strong)
        outcomes.append((sum(seconds for _, seconds in turns), quickest))
    took, quickest = np.array(outcomes).T
    assert np.mean(took <= 2 * quickest + 0.2) > 0.93
    assert (took < 8 * quickest + 0.2).all()


def test_a_stronger_method_gets_a_tenth_of_a_second_and_half_its_rivals_work(choice):
    weak = bidding("glauber", "diagnosed", 0.02, 0.02)
    assert choice(weak, bidding("switching", "estimated", 0.01, 0.105)).method == "switching"
    assert choice(weak, bidding("switching", "estimated", 0.01, 0.115)).method == "glauber"


@pytest.mark.parametrize(
    "rival", [{"fails": ChecksFailedError}, {"needs": 3, "fails": ChecksFailedError}]
)
def test_a_method_stopped_for_a_rival_gets_the_rest_of_the_budget_in_the_end(choice, rival):
    methods = (
        bidding("glauber", "diagnosed", 2, **rival),
        bidding("switching", "estimated", 0.1, 45),
    )
    assert choice(*methods).method == "switching"


@pytest.mark.parametrize("parts", [1, 3])
def test_statistical_methods_and_parts_share_one_budget(choice, parts, monkeypatch):
    monkeypatch.setattr("kempe.planning.advice._remedies", lambda *arguments: [])
    graph, turns = nx.disjoint_union_all([nx.cycle_graph(20 + k) for k in range(parts)]), []
    methods = [
        bidding(name, "estimated", 1, 70 / parts, turns=turns)
        for name in ("annealing", "switching")
    ]
    with pytest.raises(TooExpensiveError):
        choice(*methods, graph=graph)
    assert 30 < sum(seconds for _, seconds in turns) < 60.1


def test_a_method_with_a_sure_forecast_runs_after_the_budget_is_spent(choice):
    methods = bidding("glauber", "diagnosed", 10, 100), bidding("cftp", "exact", 50, 50)
    assert choice(*methods).method == "cftp"


def test_failed_checks_earn_no_second_turn(choice, monkeypatch):
    monkeypatch.setattr("kempe.planning.advice._remedies", lambda *arguments: [])
    turns = []
    methods = (
        bidding("glauber", "diagnosed", 1, 100),
        bidding("switching", "estimated", 0.1, fails=ChecksFailedError, turns=turns),
    )
    with pytest.raises(ChecksFailedError) as refusal:
        choice(*methods, budget=0.5)
    assert {(each.method, each.cause) for each in refusal.value.attempts} == {
        ("glauber", "too expensive"),
        ("switching", "checks failed"),
    }
    assert len(turns) == 1


@pytest.mark.parametrize("level", ["diagnosed", "estimated"])
def test_no_statistical_method_can_skip_the_conditions(choice, level):
    with pytest.raises(TypeError, match="StatisticalOffer"):
        choice(replace(bidding("glauber", "proved", 1), level=level))


def test_the_methods_at_one_part_share_their_evidence_and_parts_do_not(choice):
    seen = []

    def watching(method):
        def offer(problem, job):
            real = method.sample(problem, job)
            return replace(real, run=lambda *given: seen.append(given[3]) or real.run(*given))

        return replace(method, sample=offer)

    methods = (
        bidding("switching", "estimated", 0.01, fails=ChecksFailedError),
        bidding("glauber", "diagnosed", 1),
    )
    graph = nx.disjoint_union(nx.cycle_graph(20), nx.cycle_graph(30))
    choice(*map(watching, methods), graph=graph)
    assert sorted(evidence.problem.n for evidence in seen) == [20, 20, 30, 30]
    assert len(set(map(id, seen))) == 2


def test_a_part_whose_hopeful_exact_method_fails_has_a_share_of_the_error(choice):
    exact = bidding("listing", "exact", 0.01, fails=TooExpensiveError)
    hopeful = replace(exact, sample=lambda *given: replace(exact.sample(*given), sure=False))
    graph = nx.disjoint_union(nx.cycle_graph(20), nx.cycle_graph(30))
    samples = choice(hopeful, bidding("glauber", "proved", 1), graph=graph, eps=0.02)
    assert (samples.method, samples.guarantee.tv) == ("glauber", pytest.approx(0.02))


def test_a_decomposition_is_not_ignored_by_a_named_method():
    square = generators.cycle(4)
    given = TreeDecomposition([[0, 1, 2], [0, 2, 3]], [(0, 1)])
    with pytest.raises(kempe.InputError, match="uses no decomposition"):
        kempe.count(square, 3, decomposition=given, method="listing")


def test_a_new_method_changes_no_other_methods_samples(monkeypatch):
    graph = generators.gnp(300, 10, seed=1)
    before = kempe.sample(graph, 15, 3, seed=1).array
    methods = (bidding("aardvark", "diagnosed", 1000), *registry.all_methods())
    monkeypatch.setattr(registry, "all_methods", lambda: methods)
    assert np.array_equal(kempe.sample(graph, 15, 3, seed=1).array, before)


def test_a_failure_rules_out_only_the_methods_that_share_its_evidence(choice):
    first = replace(
        bidding("glauber", "diagnosed", 1, fails=ChecksFailedError), fails_with="chains"
    )
    second = bidding("kempe", "diagnosed", 2)
    assert choice(first, second).method == "kempe"
    with pytest.raises(kempe.BudgetError, match="it fell over"):
        choice(first, replace(second, fails_with="chains"))


def test_a_method_never_sees_a_feature_that_it_does_not_declare(choice):
    plain = replace(bidding("cftp", "exact", 0.1), supports=frozenset())
    methods = plain, bidding("glauber", "diagnosed", 2)
    assert choice(*methods).method == "cftp"
    assert choice(*methods, lists={0: [0, 1], 1: [1, 2]}).method == "glauber"


@pytest.mark.parametrize("seed", range(4))
def test_failures_and_second_turns_on_mixed_structures(seed, monkeypatch):
    """Real methods fail at random, and bid in NumPy floats: only a KempeError may escape."""
    rng, outcomes = np.random.default_rng(seed), set()

    def flaky(make_offer):
        def offer(problem, job):
            real = make_offer(problem, job)

            def run(*arguments):
                if rng.random() < 0.6:
                    raise (TooExpensiveError if rng.random() < 0.3 else ChecksFailedError)("no")
                return real.run(*arguments)

            return replace(real, work=np.float64(real.work * 10 ** rng.uniform(0, 3)), run=run)

        return offer if make_offer else None

    methods = [
        replace(method, sample=flaky(method.sample), count=flaky(method.count))
        for method in registry.all_methods()
    ]
    monkeypatch.setattr(registry, "all_methods", lambda: methods)
    monkeypatch.setattr("kempe.planning.advice._remedies", lambda *arguments: [])
    pieces = [nx.petersen_graph(), nx.wheel_graph(9), nx.grid_2d_graph(4, 5), nx.path_graph(4)]
    pieces += [nx.complete_bipartite_graph(3, 5), nx.gnm_random_graph(60, 150, seed=1)]
    for _ in range(12):
        graph = nx.disjoint_union_all([pieces[i] for i in rng.integers(len(pieces), size=2)])
        graph.add_edges_from([(0, len(graph) - 1)] * rng.integers(2))
        options = {"fixed": {1: 0} if rng.random() < 0.4 else None, "seed": seed, "budget": 0.5}
        try:
            if rng.random() < 0.5:
                assert is_proper(kempe.sample(graph, 7, 2, **options).array, list(graph.edges))
            else:
                assert kempe.count(graph, 7, **options).log > 0
            outcomes.add("answered")
        except kempe.BudgetError:
            outcomes.add("refused")
    assert outcomes == {"answered", "refused"}


def test_forbidden_colors_hold_together_with_lists():
    samples = kempe.sample(HOUSE, 4, 200, lists={0: [0, 1, 2]}, forbidden={0: [1], 4: [0, 1, 2]})
    assert (set(samples.array[:, 0]), set(samples.array[:, 4])) == ({0, 2}, {3})
    with pytest.raises(TypeError, match="did you mean 'forbidden'"):
        kempe.count(HOUSE, 4, forbiden={})
