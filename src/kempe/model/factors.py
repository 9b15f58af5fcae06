"""Checks on the user's `beta`, `couplings` and `weights`, which turn them into arrays."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.model.graph import Graph
from kempe.model.names import positions_of
from kempe.typing import Array

MAX_WEIGHTS = 2**29
# Sums of couplings over all edges, even times beta, stay far from float64's end.
MAX_FINITE = 1e100


@dataclass(frozen=True)
class EdgeValues:
    """Couplings or gaps as three columns: the labels of each edge's ends, and its value."""

    tails: Sequence[Any]
    heads: Sequence[Any]
    values: Sequence[Any]


Couplings = Mapping[Any, Any] | EdgeValues | str | None
Weights = Mapping[Any, Any] | Sequence[Any] | Array | None


def checked_beta(beta: Any) -> float:
    """The inverse temperature as a float. None is infinity."""
    if beta is None:
        return math.inf
    if isinstance(beta, bool) or not isinstance(beta, Real) or beta != beta:
        raise InputError(f"beta must be a number, at least 0, not {beta!r}")
    if beta < 0:
        raise InputError(
            f"beta must be at least 0, not {beta}: below 0 the model is a ferromagnet, "
            "which kempe does not handle"
        )
    if beta != math.inf and not beta <= MAX_FINITE:
        raise InputError(f"beta must be at most {MAX_FINITE:g}, or infinity")
    return abs(float(beta))


def named_edges(
    keyword: str, graph: Graph, by_edge: Any
) -> tuple[Array, Array, Any, Callable[[int], str]]:
    """Look up the edges that a keyword gives values to.

    Return the positions of their ends, the values as given, and a function that names the edge of
    a row for an error message.
    """
    given = as_edge_values(keyword, by_edge)

    def edge(row: int) -> str:
        return f"{keyword}: the edge ({given.tails[row]!r}, {given.heads[row]!r})"

    tails = positions_of(given.tails, graph.nodes, f"{keyword}: no vertex")
    heads = positions_of(given.heads, graph.nodes, f"{keyword}: no vertex")
    return tails, heads, given.values, edge


def slot_couplings(graph: Graph, couplings: Couplings) -> Array:
    """The coupling of each slot of `graph.indices`."""
    tails, heads, given, edge = named_edges("couplings", graph, couplings)
    values = floats_of(given, edge)
    forward, backward = graph.slots(tails, heads), graph.slots(heads, tails)
    for faulty, words in (
        (forward < 0, "is not in the graph"),
        (np.isnan(values), "has J = {}, but needs a number, at least 0"),
        (values < 0, "has J = {:g}: below 0 that is a ferromagnet, which kempe does not handle"),
        (
            np.isfinite(values) & (values > MAX_FINITE),
            f"has J = {{:g}}, but J must be at most {MAX_FINITE:g}, or infinity",
        ),
    ):
        if faulty.any():
            row = int(faulty.argmax())
            raise InputError(f"{edge(row)} {words.format(values[row])}")
    by_slot = np.ones(graph.indices.size)
    by_slot[forward] = values
    by_slot[backward] = values
    if (differs := (by_slot[forward] != values) | (by_slot[backward] != values)).any():
        row = int(differs.argmax())
        low, *_, high = np.unique(values[(forward == forward[row]) | (backward == forward[row])])
        raise InputError(
            f"{edge(row)} is given twice, with J = {low:g} and J = {high:g}; "
            "add them up first (--sum-couplings does)"
        )
    return by_slot


def as_edge_values(keyword: str, given: Any) -> EdgeValues:
    """The user's `{(u, v): value}` as three columns."""
    if isinstance(given, EdgeValues):
        return given
    if not hasattr(given, "items"):
        raise InputError(
            f"{keyword} must be {{(u, v): number}}, or the name of an edge attribute or column, "
            f"not {type(given).__name__}"
        )
    tails, heads, values = [], [], []
    for pair, value in given.items():
        if not isinstance(pair, tuple | frozenset) or len(pair) != 2:
            raise InputError(f"{keyword}: an edge must be a pair of labels, not {pair!r}")
        tail, head = pair
        tails.append(tail)
        heads.append(head)
        values.append(value)
    return EdgeValues(tails, heads, values)


def weight_table(graph: Graph, palette: Sequence[Hashable], weights: Any) -> Array:
    """The weights as one row of q for all vertices, or as a row for each."""
    if hasattr(weights, "columns") and hasattr(weights, "to_dict"):
        weights = weights.to_dict("index")
    if hasattr(weights, "items"):
        table = _table_from_names(graph, palette, dict(weights.items()))
    else:
        table = _table_from_array(graph.n, len(palette), weights)

    def whose(row: int) -> str:
        return "every vertex" if len(table) < graph.n else f"vertex {graph.nodes[row]!r}"

    if not graph.n or not len(palette):
        return table[:0]
    if (bad := ~((table >= 0) & (table < np.inf))).any():
        row, color = map(int, np.argwhere(bad)[0])
        raise InputError(
            f"weights: color {palette[color]!r} has the weight {table[row, color]:g} at "
            f"{whose(row)}, but a weight must be finite and at least 0"
        )
    if (empty := ~table.any(axis=1)).any():
        raise InputError(f"weights: all the weights of {whose(int(empty.argmax()))} are 0")
    return table


def _table_from_names(graph: Graph, palette: Sequence[Hashable], given: dict[Any, Any]) -> Array:
    by_vertex = any(hasattr(value, "items") for value in given.values())
    rows = given if by_vertex else {None: given}
    _check_size(graph.n if by_vertex else 1, len(palette))
    owners, colors, values = [], [], []
    for vertex, row in rows.items():
        if not hasattr(row, "items"):
            raise InputError(f"weights: vertex {vertex!r} needs {{color: weight}}, not {row!r}")
        for color, value in row.items():
            owners.append(vertex)
            colors.append(color)
            values.append(value)

    def entry(index: int) -> str:
        return f"weights: color {colors[index]!r}" + f" at vertex {owners[index]!r}" * by_vertex

    numbers = floats_of(values, entry)
    table = np.ones((graph.n if by_vertex else 1, len(palette)))
    vertices = positions_of(owners, graph.nodes, "weights: no vertex") if by_vertex else 0
    table[vertices, positions_of(colors, palette, "weights: no color")] = numbers
    return table


def _table_from_array(n: int, q: int, weights: Any) -> Array:
    try:
        table = np.asarray(weights)
    except ValueError:
        table = np.asarray(None)
    if table.dtype.kind not in "biuf" or table.shape not in ((q,), (n, q)):
        raise InputError(
            "weights must be {color: w}, {vertex: {color: w}}, or an array of numbers of shape "
            f"({q},) or ({n}, {q})"
        )
    _check_size(len(np.atleast_2d(table)), q)
    return np.atleast_2d(table).astype(float, order="C")


def _check_size(rows: int, q: int) -> None:
    if rows * q > MAX_WEIGHTS:
        raise InputError(f"there may be at most {MAX_WEIGHTS:,} weights, not {rows * q:,}")


def floats_of(values: Sequence[Any], subject: Callable[[int], str]) -> Array:
    """The values as float64. Text is not a number, even where it spells one."""
    with suppress(ValueError):
        array = np.asarray(values)
        if array.ndim == 1 and array.dtype.kind in "biuf":
            return array.astype(float)
    numbers = np.empty(len(values))
    for index, value in enumerate(values):
        try:
            if isinstance(value, str | bytes | np.ndarray):
                raise TypeError
            numbers[index] = float(value)
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"{subject(index)} needs a number that fits a float, not {value!r}"
            ) from None
    return numbers
