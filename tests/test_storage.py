import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import kempe

STORED = Path(__file__).with_name("data") / "chain-version-1.npz"


def named_chain(**options):
    graph = nx.grid_2d_graph(3, 3)
    graph.add_edges_from([("São Paulo", (0, 0)), (7, (1, 1))])
    colors = ["oats", "rye", "barley", 4, 5.5, "=1+1"]
    return kempe.Chain(graph, colors, lists={7: ["rye", 4, "oats"]}, chains=5, seed=1, **options)


@pytest.mark.parametrize("scan", ["systematic", "random"])
@pytest.mark.parametrize("dynamics", ["heat-bath", "metropolis", "kempe", "wsk", "block"])
def test_a_loaded_chain_continues_as_if_never_stopped(dynamics, scan, tmp_path):
    named_chain(dynamics=dynamics, scan=scan).run(steps=25).save(tmp_path / "chain")
    loaded = kempe.Chain.load(tmp_path / "chain").run(steps=40)
    unbroken = named_chain(dynamics=dynamics, scan=scan).run(steps=65)
    assert [loaded[i] for i in range(5)] == [unbroken[i] for i in range(5)]
    assert (loaded.steps, loaded.dynamics, loaded.scan) == (65, dynamics, scan)


def test_a_version_1_file_opens_and_continues_on_its_path():
    chain = kempe.Chain.load(STORED)
    assert (chain.nodes[0], chain.nodes[9], chain.palette[5]) == ((0, 0), "São Paulo", "=1+1")
    assert chain.run(steps=40).array[4].tolist() == [2, 4, 0, 4, 3, 1, 1, 2, 3, 4, 0]


def rewritten(tmp_path, header=(), **arrays):
    stored = dict(np.load(STORED))
    text = json.dumps(json.loads(stored["header"].tobytes()) | dict(header))
    np.savez(tmp_path / "c.npz", **stored | arrays | {"header": np.frombuffer(text.encode(), "u1")})
    return tmp_path / "c.npz"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"version": 2}}, "version 2"),
        ({"header": {"steps": -1}}, "steps must be at least 0"),
        ({"header": {"dynamics": "other"}}, "dynamics must be one of"),
        ({"colorings": np.zeros((5, 11), np.uint8)}, "both have color"),
        ({"edges": np.array([[0, 99]])}, "position 99"),
        ({"lists": np.ones((3, 1), np.uint64)}, "damaged"),
        ({"edges": np.array([None, print], object)}, "damaged"),
    ],
)
def test_a_changed_file_is_refused(changes, message, tmp_path):
    with pytest.raises(kempe.InputError, match=message):
        kempe.Chain.load(rewritten(tmp_path, **changes))


@pytest.mark.parametrize("kept", [0, 10, 700, -1])
def test_a_truncated_file_is_refused(kept, tmp_path):
    (tmp_path / "cut").write_bytes(STORED.read_bytes()[:kept])
    with pytest.raises(kempe.InputError, match="cut"):
        kempe.Chain.load(tmp_path / "cut")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (tmp_path / "chain").write_text("old")
    with pytest.raises(kempe.InputError, match="cannot save the name frozenset"):
        kempe.Chain([(frozenset("a"), "b")], 3).save(tmp_path / "chain")
    assert (tmp_path / "chain").read_text() == "old"
