"""Tables of numbers: weights, couplings, quotas and loads."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kempe.io.binder import Reading, read_as, unless_named
from kempe.io.constraints import COLORS, vertex_role
from kempe.io.formats import FilePath
from kempe.io.input_file import read_file, shown
from kempe.io.kinds import Kind, Role
from kempe.io.labels import Names, as_integer, vertex_names, words
from kempe.io.table import Table
from kempe.model.factors import EdgeValues
from kempe.model.graph import Graph
from kempe.typing import Array

QUOTA = re.compile(r"[0-9]{1,30}(?:\.0)?|[0-9]{0,30} ?\.\. ?[0-9]{0,30}")
_LOW = "min|minimum|low|lower|least|at least"
_HIGH = "max|maximum|high|upper|most|at most|capacity|limit"
_NAME_BOUNDS = "; or name the columns of bounds `min` and `max`"


def read_weights(
    path: FilePath, graph: Graph, palette: Sequence[Hashable], **options: Any
) -> dict[Any, Any]:
    """Read the weights of colors.

    Parameters
    ----------
    path : str or path
        A table `color,weight` or `vertex,color,weight`, or with a column for each color.
    graph : Graph
        The graph whose vertices the table names.
    palette : sequence
        The colors that it names.
    **options
        `encoding`, `header`, `columns`, `delimiter` or `sheet`, as in `read_graph`.

    Returns
    -------
    dict
        `{color: weight}` or `{vertex: {color: weight}}`, to be given as `weights`.
    """
    vertex, color = vertex_role(graph), Role("color", "colors", COLORS, Names("color", palette))
    weight = Role("weight", "weights", "weights?", read=Table.numbers)
    grid = replace(weight, many=True, across=Names("color", palette, str.casefold))
    kind = Kind([(color, weight), (vertex, color, weight), (vertex, grid)])
    reading = read_as(read_file(path, **options), kind)
    rows, weights = _by_key(reading), dict[Any, Any]()
    if names := [palette[place] for place in reading.heads.tolist()]:
        return {key: dict(zip(names, row, strict=True)) for (key,), row in rows.items()}
    for (*owner, name), value in rows.items():
        (weights.setdefault(owner[0], {}) if owner else weights)[name] = value
    return weights


def read_couplings(path: FilePath, graph: Graph, **options: Any) -> EdgeValues:
    """Read the couplings of edges.

    Parameters
    ----------
    path : str or path
        A table `u,v,J`. Of several further columns, the one named `coupling` is J.
    graph : Graph
        The graph whose vertices the table names.
    **options
        `encoding`, `header`, `columns`, `delimiter` or `sheet`, as in `read_graph`.

    Returns
    -------
    EdgeValues
        Every row, to be given as `couplings`.
    """
    ends = [Role(end, "edges", labels=vertex_names(graph)) for end in ("source", "target")]
    coupling = Role("coupling", "couplings", "couplings?", read=Table.numbers)
    reading = read_as(read_file(path, **options), Kind([(*ends, coupling)], unless_named))
    return EdgeValues.of(graph.nodes, np.column_stack(reading.values[:2]), reading.values[2])


def read_loads(path: FilePath, graph: Graph, **options: Any) -> dict[Hashable, float]:
    """Read what each vertex counts for in the quotas.

    Parameters
    ----------
    path : str or path
        A table `vertex,load`. A load is any number that is not negative.
    graph : Graph
        The graph whose vertices the table names.
    **options
        `encoding`, `header`, `columns`, `delimiter` or `sheet`, as in `read_graph`.

    Returns
    -------
    dict
        `{vertex: load}`, to be given as `loads`.
    """
    load = Role("load", "loads", "loads?", read=_loads)
    rows = _by_key(read_as(read_file(path, **options), Kind([(vertex_role(graph), load)])))
    return {vertex: int(x) if x.is_integer() else x for (vertex,), x in rows.items()}


def _loads(body: Table, codes: Array) -> Array:
    loads = body.numbers(codes)
    body.refuse(codes, ~((loads >= 0) & (loads < 2**53)), "expected a load of 0 or more, not {}")
    # Nobody writes a whole load with three zeros after a point, unless they mean thousands.
    thousands = body.where(re.compile(r"[1-9]\d{0,2}\.000").fullmatch, codes)
    if body.where(re.compile(r"\.").search, codes).sum() == thousands.sum():
        body.refuse(codes, thousands, "{} may be thousands or not: write it without a point")
    return loads


def read_quotas(
    path: FilePath, palette: Sequence[Hashable], total: float | None = None, **options: Any
) -> dict[Hashable, Any]:
    """Read the sizes of the colors. An empty cell sets no bound.

    Parameters
    ----------
    path : str or path
        A table with rows like `oats,4`, `oats,2..6` or `oats,2,6`, or with a column named `min`
        or `max` for just that bound.
    palette : sequence
        The colors that it names.
    total : float, optional
        The load of all vertices. Exact sizes that cannot add up to it are an error.
    **options
        `encoding`, `header`, `columns`, `delimiter` or `sheet`, as in `read_graph`.

    Returns
    -------
    dict
        `{color: (least, most)}`, to be given as `quotas`.
    """
    color = Role("color", "colors", COLORS, Names("color", palette))
    size = Role("size", "sizes", "sizes?|quotas?", read=lambda body, x: body.parsed(x, _quota))
    low = Role("min", "minimums", rf"(?:{_LOW})(?: \w+)?", read=_bounds, needs_name=True)
    high = replace(low, name="max", plural="maximums", usual=rf"(?:{_HIGH})(?: \w+)?|\w+ capacity")
    shapes = [(color, size), (color, low, high), (color, low), (color, high)]
    reading = read_as(read_file(path, **options), Kind(shapes, advice=_NAME_BOUNDS))
    body, roles, quotas = reading.body, reading.shape[1:], {}
    for (name,), x in _by_key(reading).items():
        bounds = dict(zip(roles, x if roles[1:] else [x], strict=True))
        quotas[name] = bounds.get(size) or (bounds.get(low), bounds.get(high))
    if size not in roles:
        return quotas
    advice = "name the column `max`, `min` or `size`, or write bounds such as ..4"
    if re.search(rf"\b(?:{_LOW}|{_HIGH})\b", " ".join(words(name := body.name(reading.places[1])))):
        raise body.file.error(f"{shown(name)} may or may not be a bound: {advice}")
    exact: list[Any] = [least for least, most in quotas.values() if least == most is not None]
    excess = 0 if total is None else round(sum(exact) - total, 6)
    if excess > 0 or (excess < 0 and len(exact) == len(palette)):
        sums = f"as exact sizes these add up to {sum(exact):,}, but there are {total:,} to place"
        raise body.file.error(f"{sums}: correct them or, if they are bounds, {advice}")
    return quotas


def parse_quota(text: str) -> tuple[int | None, int | None]:
    """Parse a quota such as "4" or "2..6" as (least, most), with None for an open end.

    >>> parse_quota("4"), parse_quota("2..6"), parse_quota("..6")
    ((4, 4), (2, 6), (None, 6))
    """
    low, high = text.split("..") if ".." in text else (text, text)
    return int(low) if low.strip() else None, int(high) if high.strip() else None


def _quota(text: str) -> tuple[int | None, int | None]:
    if not QUOTA.fullmatch(whole := as_integer(text)):
        raise ValueError(f"expected a quota such as 4 or 2..6, not {shown(text)}")
    return parse_quota(whole)


def _bounds(body: Table, codes: Array) -> Array:
    other = body.where(lambda text: not re.fullmatch("[0-9]{1,30}", as_integer(text)), codes)
    body.refuse(codes, other, "expected a whole number, not {}")
    return body.parsed(codes, lambda text: int(as_integer(text)))


def _by_key(reading: Reading) -> dict[Any, Any]:
    """Turn a parsed table into a dict from each row's tuple of labels to its other values.

    The labels are vertices or colors. A row may repeat an earlier one, but not contradict it.
    """
    pairs = list(zip(reading.shape, (x.tolist() for x in reading.values), strict=True))
    keys = [map(role.labels.labels.__getitem__, x) for role, x in pairs if role.labels]
    values = [x for role, x in pairs if not role.labels]
    found: dict[Any, Any] = {}
    rows = zip(*values, strict=True) if values[1:] else values[0]
    for row, (key, value) in enumerate(zip(zip(*keys, strict=True), rows, strict=True)):
        if found.setdefault(key, value) not in (value,):
            raise reading.body.error(f"{', '.join(map(repr, key))} has another value above", row)
    return found
