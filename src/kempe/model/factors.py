"""Checks on the user's `beta`, `couplings` and `weights`, which turn them into arrays."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError, NotApplicableError
from kempe.model.graph import Graph
from kempe.model.names import as_dict, positions_of
from kempe.typing import Array

MAX_WEIGHTS = 2**29
# Sums of couplings over all edges, even times beta, stay far from float64's end.
MAX_FINITE = 1e100
# Below this, a logarithm is rounded by more than about 1e-8.
_LEAST_LOG_WEIGHT = -1e8


@dataclass(frozen=True)
class EdgeValues:
    """A number for each of some edges, as three columns: the two ends' labels, and the number.

    It is a Potts coupling, or a gap: the least distance in the palette between the ends' colors.
    """

    tails: Sequence[Any]
    heads: Sequence[Any]
    values: Sequence[Any]

    @classmethod
    def of(cls, nodes: Sequence[Hashable], pairs: Array, values: Array) -> "EdgeValues":
        """Give `values[i]` to the edge `pairs[i]`, whose ends are positions in `nodes`."""
        tails, heads = ([nodes[end] for end in ends] for ends in pairs.T.tolist())
        return cls(tails, heads, values.tolist())


Couplings = Mapping[Any, Any] | EdgeValues | str | None
Weights = Mapping[Any, Any] | Sequence[Any] | Array | None


def comparable(log_weight: float) -> float:
    """Return a typical log weight, unless rounding would hide the differences between such.

    In that case raise NotApplicableError.
    """
    if log_weight < _LEAST_LOG_WEIGHT:
        raise NotApplicableError(
            "every coloring has a clash so costly that floats cannot compare their weights: "
            "use a smaller beta or smaller couplings"
        )
    return log_weight


def checked_beta(beta: Any) -> float:
    """The inverse temperature as a float. None is infinity."""
    if beta is None:
        return math.inf
    if isinstance(beta, bool) or not isinstance(beta, Real):
        raise InputError(f"beta must be a number, at least 0, not {beta!r}")
    return _strength("beta", beta)


def _strength(name: str, value: Any) -> float:
    """Return a beta or a coupling as a float, if it is from 0 to `MAX_FINITE` or infinite."""
    if not value >= 0:
        why = ": below 0 the model is a ferromagnet, which kempe does not handle" * bool(value < 0)
        raise InputError(f"{name} must be a number, at least 0, not {value}{why}")
    if MAX_FINITE < value < math.inf:
        raise InputError(f"{name} must be at most {MAX_FINITE:g}, or infinity")
    return abs(float(value))


def named_edges(
    keyword: str, graph: Graph, given: Any
) -> tuple[Array, Array, Callable[[int], str]]:
    """Look up in `graph` the edges to which the user's `couplings` or `gap` gives numbers.

    Return a (2, k) array of the positions of the k edges' ends, their numbers as floats, and a
    function that names the i-th edge for an error message. An unknown edge is an InputError.
    """
    if not isinstance(given, EdgeValues):
        pairs = as_dict(keyword, given, "{(u, v): number}, or an edge attribute's or column's name")
        for pair in (x for x in pairs if not isinstance(x, tuple | frozenset) or len(x) != 2):
            raise InputError(f"{keyword}: an edge must be a pair of labels, not {pair!r}")
        given = EdgeValues([u for u, _ in pairs], [v for _, v in pairs], list(pairs.values()))

    def edge(row: int) -> str:
        return f"{keyword}: the edge ({given.tails[row]!r}, {given.heads[row]!r})"

    ends = positions_of([*given.tails, *given.heads], graph.nodes, f"{keyword}: no vertex")
    for row in np.flatnonzero(graph.slots(*ends.reshape(2, -1)) < 0)[:1].tolist():
        raise InputError(f"{edge(row)} is not in the graph")
    return ends.reshape(2, -1), _floats(given.values, edge), edge


def slot_couplings(graph: Graph, couplings: Couplings) -> Array:
    """Turn the user's `couplings` into an array with a J for each entry of `graph.indices`.

    Both directions of an edge get the same J, and edges that are not named get 1.
    """
    ends, values, edge = named_edges("couplings", graph, couplings)
    for row in np.flatnonzero((values != values.clip(0, MAX_FINITE)) & (values != np.inf)).tolist():
        _strength(f"{edge(row)} has a coupling, which", values[row])
    slots, by_slot = np.array([graph.slots(*ends), graph.slots(*ends[::-1])]), np.ones(2 * graph.m)
    by_slot[slots] = values
    for side, row in np.argwhere(by_slot[slots] != values)[:1].tolist():
        both = "J = {:g} and J = {:g}".format(*sorted([values[row], by_slot[slots[side, row]]]))
        advice = "add them up first (--sum-couplings does)"
        raise InputError(f"{edge(row)} is given twice, with {both}; {advice}")
    return by_slot


def weight_table(graph: Graph, palette: Sequence[Hashable], weights: Any) -> Array:
    """Validate the user's `weights`, and return them as floats with a column for each color.

    The array has one row if the weights were given for all vertices at once, and otherwise n.
    """
    n, q = graph.n, len(palette)
    if hasattr(weights, "columns") and hasattr(weights, "to_dict"):
        weights = weights.to_dict("index")
    if hasattr(weights, "items"):
        weights = _table_from_names(graph, palette, as_dict("weights", weights))
    if (table := _numeric(weights)) is None or table.shape not in ((q,), (n, q)):
        raise InputError(
            "weights must be {color: w}, {vertex: {color: w}}, or an array of numbers of shape "
            f"({q},) or ({n}, {q})"
        )
    whole_number("the number of weights", table.size, 0, MAX_WEIGHTS)
    table = np.atleast_2d(table).astype(float, order="C", copy=False)[: n if q else 0]

    def whose(row: int) -> str:
        return "every vertex" if len(table) < n else f"vertex {graph.nodes[row]!r}"

    for row, color in np.argwhere(~((table >= 0) & (table < np.inf)))[:1].tolist():
        raise InputError(
            f"weights: color {palette[color]!r} has the weight {table[row, color]:g} at "
            f"{whose(row)}, but a weight must be finite and at least 0"
        )
    for row in np.flatnonzero(~table.any(axis=1))[:1].tolist():
        raise InputError(f"weights: all the weights of {whose(row)} are 0")
    return table


def _table_from_names(graph: Graph, palette: Sequence[Hashable], given: dict[Any, Any]) -> Array:
    """Turn `{color: w}` or `{vertex: {color: w}}` into an array. Weights not named are 1."""
    by_vertex = any(hasattr(value, "items") for value in given.values())
    rows = given if by_vertex else {None: given}
    shape = (graph.n, len(palette)) if by_vertex else (len(palette),)
    whole_number("the number of weights", math.prod(shape), 0, MAX_WEIGHTS)
    for vertex, row in rows.items():
        if not hasattr(row, "items"):
            raise InputError(f"weights: vertex {vertex!r} needs {{color: weight}}, not {row!r}")
    entries = [(vertex, *item) for vertex, row in rows.items() for item in row.items()]
    owners, colors, values = ([entry[part] for entry in entries] for part in range(3))

    def subject(index: int) -> str:
        return f"weights: color {colors[index]!r}" + f" at vertex {owners[index]!r}" * by_vertex

    table = np.ones(shape)
    vertices = positions_of(owners, graph.nodes, "weights: no vertex") if by_vertex else ...
    table[vertices, positions_of(colors, palette, "weights: no color")] = _floats(values, subject)
    return table


def _numeric(values: Any) -> Array | None:
    """The values as an array, or None unless NumPy takes them for numbers."""
    with suppress(ValueError):
        return array if (array := np.asarray(values)).dtype.kind in "biuf" else None
    return None


def _floats(values: Sequence[Any], subject: Callable[[int], str]) -> Array:
    """The values as float64. Text is not a number, even where it spells one."""
    if (array := _numeric(values)) is not None and array.ndim == 1:
        return array.astype(float)
    numbers = np.empty(len(values))
    for index, value in enumerate(values):
        with suppress(TypeError, ValueError, OverflowError):
            if not isinstance(value, str | bytes | np.ndarray):
                numbers[index] = float(value)
                continue
        raise InputError(f"{subject(index)} needs a number that fits a float, not {value!r}")
    return numbers
