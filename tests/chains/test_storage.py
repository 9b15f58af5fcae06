import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import kempe

STORED = Path(__file__).parents[1] / "data" / "chain-version-1.npz"
VERSION_2 = STORED.with_name("chains-version-2")


def named_chain(**options):
    graph = nx.grid_2d_graph(3, 3)
    graph.add_edges_from([("São Paulo", (0, 0)), (7, (1, 1))])
    colors = ["oats", "rye", "barley", 4, 5.5, "=1+1"]
    return kempe.Chain(graph, colors, lists={7: ["rye", 4, "oats"]}, chains=5, seed=1, **options)


@pytest.mark.parametrize("scan", ["systematic", "random"])
@pytest.mark.parametrize(
    "dynamics", ["heat-bath", "metropolis", "kempe", "wsk", "block", "cluster"]
)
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


@pytest.mark.parametrize(
    ("name", "rows"), json.loads((VERSION_2 / "after-200-steps.json").read_text()).items()
)
def test_a_version_2_file_continues_as_it_did_in_its_release(name, rows):
    chain = kempe.Chain.load(VERSION_2 / f"{name}.npz", threads=1).run(steps=200)
    assert ["".join(map(str, row)) for row in chain.array.tolist()] == rows


def rewritten(tmp_path, header=(), **arrays):
    stored = dict(np.load(STORED))
    text = json.dumps(json.loads(stored["header"].tobytes()) | dict(header))
    np.savez(tmp_path / "c.npz", **stored | arrays | {"header": np.frombuffer(text.encode(), "u1")})
    return tmp_path / "c.npz"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"version": 3}}, "version 3"),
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


def is_refused_or_unchanged(saved, bit, folder):
    """Whether the file, with one bit flipped, is an InputError or saves to the same arrays."""
    data = bytearray(saved.read_bytes())
    data[bit // 8] ^= 1 << bit % 8
    (folder / "damaged").write_bytes(data)
    try:
        kempe.Chain.load(folder / "damaged").save(folder / "again")
    except kempe.InputError:
        return True
    with np.load(saved) as old, np.load(folder / "again") as new:
        return old.files == new.files and all(np.array_equal(old[key], new[key]) for key in old)


def test_one_damaged_bit_never_gives_another_chain_or_error(tmp_path):
    saved = tmp_path / "chain"
    kempe.Chain(nx.path_graph(4), 3, dynamics="block", blocks=[[0, 1], [2, 3]], seed=1).save(saved)
    data = saved.read_bytes()
    # The directory's entry for the colorings has no checksum, and the blocks' entries follow it.
    entry = data.rindex(b"colorings.npy") - 46
    anywhere = np.random.default_rng(1).integers(8 * len(data), size=200).tolist()
    bits = [*range(8 * entry, 8 * (entry + 46)), *anywhere]
    assert [bit for bit in bits if not is_refused_or_unchanged(saved, bit, tmp_path)] == []


def test_a_damaged_shape_does_not_drop_chains_from_a_large_file(tmp_path):
    kempe.Chain(nx.path_graph(10), 3, chains=9000, seed=1).save(tmp_path / "chain")
    data = (tmp_path / "chain").read_bytes()
    (tmp_path / "chain").write_bytes(data.replace(b"(9000, 10)", b"(1000, 10)"))
    with pytest.raises(kempe.InputError, match="damaged"):
        kempe.Chain.load(tmp_path / "chain")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (tmp_path / "chain").write_text("old")
    with pytest.raises(kempe.InputError, match="cannot save the name frozenset"):
        kempe.Chain([(frozenset("a"), "b")], 3).save(tmp_path / "chain")
    assert (tmp_path / "chain").read_text() == "old"
