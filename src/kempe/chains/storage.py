"""The file that holds a saved Chain: a NumPy .npz archive with a JSON header, and no pickle."""

import json
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np

from kempe.chains.starts import checked_starts
from kempe.errors import InputError
from kempe.model.factors import MAX_FINITE, checked_beta
from kempe.model.graph import Graph
from kempe.model.lists import full_list
from kempe.model.making import make_palette
from kempe.model.problem import Problem
from kempe.model.sums import MAX_TOTAL_LOAD
from kempe.typing import Array

FORMAT = "kempe-chain"
# A version also fixes the scan order and the random bits, on which an exact continuation depends.
VERSION = 2
# Version 1 has no beta, couplings, weights or quotas.
_VERSIONS_READ = (1, VERSION)
# The logarithm of every positive float64 is smaller than this.
_BEYOND_LOG_WEIGHTS = 746


@dataclass(frozen=True)
class SavedChain:
    """Everything needed to resume saved chains exactly."""

    problem: Problem
    dynamics: str
    scan: str
    blocks: list[Array] | None
    key: np.uint64
    steps: int
    colorings: Array


def save(state: SavedChain, path: str | PathLike[str]) -> None:
    """Write the chains and their problem to `path` atomically, as an .npz archive."""
    from kempe.io.output.atomic import whole_file

    problem = state.problem
    lows, highs, loads = problem.quotas or np.empty((3, 0), np.int64)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "nodes": _encode_names(problem.graph.nodes),
        "palette": _encode_names(problem.palette),
        "beta": None if problem.beta == math.inf else problem.beta,
        "dynamics": state.dynamics,
        "scan": state.scan,
        "key": int(state.key),
        "steps": state.steps,
    }
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header, default=_plain_name).encode(), np.uint8),
        "edges": problem.graph.edges,
        "lists": problem.lists,
        "couplings": problem.edge_couplings if problem.couplings.size else problem.couplings,
        "log_weights": problem.log_weights,
        "quotas": np.array([lows, highs]),
        "loads": loads,
        "colorings": state.colorings,
    }
    if state.blocks:
        arrays["block_vertices"] = np.concatenate(state.blocks)
        arrays["block_ends"] = np.cumsum([len(block) for block in state.blocks])
    with whole_file(path, problem.graph.sources) as file:
        np.savez(file, **arrays)


def load(path: str | PathLike[str]) -> SavedChain:
    """Read saved chains from a file of any supported version, or raise InputError.

    Values that compiled code will use as array indices are validated.
    """
    try:
        with open(path, "rb") as file:
            return _decode(_read_arrays(file))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (LookupError, OverflowError, TypeError, ValueError):
        raise InputError(f"{path} is not a saved chain, or is damaged") from None


def _read_arrays(file: BinaryIO) -> dict[str, Array]:
    """The archive's arrays, or a ValueError if it is damaged."""
    try:
        # NumPy reads only as far as an array's header says, which can stop short of the checksum.
        with ZipFile(file) as archive:
            if archive.testzip() is None:
                file.seek(0)
                return dict(np.lib.npyio.NpzFile(file))
    except MemoryError:
        raise
    except Exception as error:
        # A damaged field can name any compression or encryption, each with errors of its own.
        raise ValueError("unreadable archive") from error
    raise ValueError("wrong checksum")


def _decode(arrays: dict[str, Array]) -> SavedChain:
    header = json.loads(arrays["header"].tobytes())
    if header["format"] != FORMAT or header["version"] not in _VERSIONS_READ:
        raise InputError(
            f"it is {header['format']} version {header['version']}, "
            f"and this kempe reads {FORMAT} up to version {VERSION}"
        )
    graph = Graph(_decode_names(header["nodes"]), arrays["edges"])
    problem = Problem(graph, make_palette(_decode_names(header["palette"])))
    if len(arrays["lists"]):
        full = full_list(problem.q)
        problem = problem.with_lists(arrays["lists"].reshape(graph.n, full.size) & full)
    if header["version"] > 1:
        problem = _with_factors(problem.at(checked_beta(header["beta"])), arrays)
        problem = _with_quotas(problem, arrays["quotas"], arrays["loads"])
    colorings = checked_starts(problem, arrays["colorings"], max(1, len(arrays["colorings"])))
    blocks = None
    # No checksum covers the archive's directory, and damage there can hide the last arrays.
    if "block_ends" in arrays or (header["dynamics"] == "block" and graph.n):
        blocks = np.split(arrays["block_vertices"], arrays["block_ends"][:-1])
    rule = header["dynamics"], header["scan"], blocks
    return SavedChain(problem, *rule, np.uint64(header["key"]), header["steps"], colorings)


def _with_factors(problem: Problem, arrays: dict[str, Array]) -> Problem:
    graph, couplings, logs = problem.graph, arrays["couplings"], arrays["log_weights"]
    if couplings.size:
        usable = (couplings > 0) & ((couplings <= MAX_FINITE) | (couplings == math.inf))
        if not (couplings.shape == (graph.m,) == arrays["edges"].shape[:1] and usable.all()):
            raise ValueError("wrong couplings")
        tails, heads = arrays["edges"].T
        by_slot = np.empty(2 * graph.m)
        by_slot[graph.slots(tails, heads)] = by_slot[graph.slots(heads, tails)] = couplings
        problem = problem.with_couplings(by_slot)
    if len(logs):
        fits = logs.shape in ((1, problem.q), (graph.n, problem.q))
        if not (fits and (np.abs(logs) < _BEYOND_LOG_WEIGHTS).all()):
            raise ValueError("wrong weights")
        problem = problem.with_log_weights(logs.astype(float))
    return problem


def _with_quotas(problem: Problem, bounds: Array, loads: Array) -> Problem:
    if not bounds.size:
        return problem
    if bounds.shape != (2, problem.q) or loads.shape not in ((0,), (problem.n,)):
        raise ValueError("wrong quotas")
    if any(((each < 0) | (each > MAX_TOTAL_LOAD)).any() for each in (bounds, loads)):
        raise ValueError("wrong quotas")
    lows, highs = bounds.astype(np.int64, order="C")
    return problem.with_quotas(lows, highs, loads.astype(np.int64))


def _plain_name(name: Any) -> Any:
    """Convert a NumPy scalar that names a vertex or color for JSON, or raise InputError."""
    if isinstance(name, np.bool_ | np.integer | np.float16 | np.float32):
        return name.item()
    raise InputError(
        f"cannot save the name {name!r}: names must be text, numbers, or tuples of these"
    )


def _encode_names(names: Sequence[Hashable]) -> Any:
    if isinstance(names, range):
        return {"range": [names.start, names.stop, names.step]}
    return list(names)


def _decode_names(encoded: Any) -> Sequence[Hashable]:
    if isinstance(encoded, dict):
        return range(*encoded["range"])
    return [_decode_name(name) for name in encoded]


def _decode_name(encoded: Any) -> Hashable:
    return tuple(map(_decode_name, encoded)) if isinstance(encoded, list) else encoded
