import math

import networkx as nx
import numpy as np
import pytest
from flint import fmpz

from kempe import Graph, InputError
from kempe.model.polynomial import Polynomial
from kempe.model.results import Count, Guarantee, Marginals, Samples

EXACT = Guarantee("exact", 0.0, "by hand")


def samples(nodes, palette, rows):
    return Samples(np.array(rows, np.uint32), Graph(nodes, [(0, 1)]), palette, EXACT, "test")


def test_samples_print_as_a_table():
    assert repr(samples(["a", "São Paulo"], ["oats", "rye"], [[0, 1], [1, 0]])).splitlines() == [
        "2 colorings of 2 vertices with 2 colors",
        "exact: by hand",
        "sample     a  São Paulo",
        "     0  oats        rye",
        "     1   rye       oats",
    ]


def test_large_results_print_a_corner():
    large = samples(1000, range(10**9), np.ones((1000, 1000)))
    assert len(repr(large)) < 1000
    assert len(large._repr_html_()) < 2000


def test_labels_stay_text():
    nodes, palette = ["<script>", "a\x1b[2Jb"], ["<b>", "&"]
    chances = Marginals(np.eye(2), np.zeros((2, 2)), Graph(nodes), palette, EXACT, "test")
    for result in (samples(nodes, palette, [[0, 1]]), chances):
        page = result._repr_html_()
        assert all(safe in page for safe in ("&lt;script&gt;", "&lt;b&gt;", "&amp;"))
        assert "<script" not in page
        assert "\x1b" not in repr(result)


def test_to_pandas_is_tidy_and_keeps_labels():
    frame = samples([(0, 1), "007"], ["oats", 7], [[0, 1], [1, 0]]).to_pandas()
    assert list(frame) == ["sample", "vertex", "color"]
    expected = [[0, (0, 1), "oats"], [0, "007", 7], [1, (0, 1), 7], [1, "007", "oats"]]
    assert frame.to_numpy().tolist() == expected


def test_to_pandas_does_not_list_a_huge_palette():
    frame = samples(2, range(1, 2**32), [[0, 2**32 - 2]]).to_pandas()
    assert frame["color"].tolist() == [1, 2**32 - 1]


def test_marginals_to_pandas():
    chances = np.array([[0.25, 0.75], [1, 0]])
    result = Marginals(chances, 0 * chances, Graph(["a", "b"]), ["x", "y"], EXACT, "test")
    assert result.to_pandas().loc["a", "y"] == 0.75


def test_to_networkx_sets_an_attribute():
    result = samples(["a", "b"], ["oats", "rye"], [[0, 1], [1, 0]])
    graph = result.to_networkx(1, "crop")
    assert nx.get_node_attributes(graph, "crop") == {"a": "rye", "b": "oats"}
    assert graph.has_edge("a", "b")
    with pytest.raises(InputError, match="row must be at most 1"):
        result.to_networkx(2)


def test_a_million_digits_print():
    number = int(fmpz(10) ** 10**6) + 7
    count = Count.exactly(10**6 * math.log(10), lambda: number, "test", "by hand")
    assert "about 1.000e+1000000" in repr(count)
    assert "value" not in vars(count)
    assert str(count) == "1" + "0" * 999_999 + "7"
    assert str(Polynomial([0, -number, 1])) == f"q^2 - {count}*q"


def test_counts_print():
    assert str(Count.zero("proof", "a clique")) == "0"
    assert repr(Count.exactly(9, lambda: 8103, "", "so")) == "Proper colorings: 8,103\nexact: so"
    guess = Count(math.log(2e30), (math.log(1.9e30), math.log(2.1e30)), EXACT, "test")
    assert str(guess) == "2e+30"
    assert "about 2e+30 (95% interval 1.9e+30 to 2.1e+30)" in repr(guess)


@pytest.mark.parametrize("coefficients", [[1], [0, 1], [0, -1, 1], [-1, 0, 12, -1], []])
def test_a_printed_polynomial_has_its_values(coefficients):
    polynomial = Polynomial(coefficients)
    for q in (-2, 0, 7):
        assert eval(str(polynomial).replace("^", "**"), {"q": q}) == polynomial(q)


def test_a_long_polynomial_shows_its_leading_terms():
    assert repr(Polynomial([1] * 1000)).endswith("+ q^988 …>")
