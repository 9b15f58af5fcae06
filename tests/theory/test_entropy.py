import math
from collections import Counter, defaultdict
from itertools import combinations

import networkx as nx
import numpy as np
import oracle
import pytest
from theory import atlas

from kempe import InputError, theory


def entropy(pairs):
    mean = sum(weight * value for weight, value in pairs) / sum(weight for weight, _ in pairs)
    return sum(weight * value * math.log(value / mean) for weight, value in pairs if value)


def rough(seed):
    rng = np.random.default_rng(seed)
    values = defaultdict(lambda: rng.integers(3) * rng.exponential() ** 3)
    return lambda coloring: values[tuple(coloring.values())]


@pytest.mark.parametrize("size", [1, 2, 4])
def test_both_sides_match_their_definitions_on_a_marginal(size):
    case, vertices, function = oracle.LOPSIDED_LISTS, [0, 1, 3, 4], rough(0)
    sides = theory.entropy_factorization(
        atlas.graph_of(case),
        case.q,
        function,
        lists=case.lists,
        vertices=vertices,
        block_size=size,
    )
    counts = Counter(tuple(row[v] for v in vertices) for row in case.colorings)

    def given(columns):
        groups = defaultdict(list)
        for row, count in counts.items():
            pair = count / len(case.colorings), function(dict(enumerate(row)))
            groups[tuple(row[column] for column in columns)].append(pair)
        return sum(map(entropy, groups.values()))

    assert sides.entropy == pytest.approx(given([]))
    local = np.mean([given(outside) for outside in combinations(range(4), 4 - size)])
    assert sides.local == pytest.approx(4 / size * local)


def test_lemma_5_6_theorem_5_7_and_proposition_5_9_on_every_small_graph():
    for seed, graph in enumerate(atlas.graphs(4)):
        q = 2 + atlas.max_degree(graph)
        for size in {1, len(graph)}:
            sides = theory.entropy_factorization(graph, q, rough(seed + 1), block_size=size)
            assert sides.connected
            assert sides.constant <= math.exp(sides.log_elementary_bound)
            assert sides.constant <= sides.spectral_bound + 1e-9
            if size == len(graph) or not graph.edges:
                # Fact 5.4: a product law needs no constant.
                assert sides.spectral_bound == pytest.approx(1)
        # Near the slowest mode, the constant is the relaxation time: no smaller C will do.
        space = theory.state_space(graph, q)
        mode = np.linalg.eigh(theory.transition_matrix(graph, q).toarray())[1][:, -2]
        near = theory.entropy_factorization(
            graph, q, lambda coloring, mode=mode, space=space: 1 + mode[space.index(coloring)] / 100
        )
        assert near.constant == pytest.approx(theory.relaxation_time(graph, q) / len(graph), 0.01)


def test_no_constant_will_do_where_the_support_falls_apart():
    sides = theory.entropy_factorization(nx.complete_graph(3), 3, lambda coloring: coloring[0])
    assert not sides.connected
    assert sides.constant == sides.log_elementary_bound == sides.spectral_bound == math.inf
    # The whole is connected, but not once the third vertex is pinned to a color of the others.
    lists = {0: [0, 1, 2], 1: [0, 1, 2]}
    assert len(theory.classes(nx.complete_graph(3), 4, lists=lists)) == 1
    assert not theory.entropy_factorization(nx.complete_graph(3), 4, len, lists=lists).connected


def test_a_constant_has_no_entropy_and_a_negative_function_is_refused():
    sides = theory.entropy_factorization(nx.path_graph(4), 3, lambda _: 0.1)
    assert sides.entropy == sides.local == sides.constant == 0
    with pytest.raises(InputError, match="not -1"):
        theory.entropy_factorization(nx.path_graph(2), 3, lambda _: -1)
