"""Tables of numbers: weights, couplings, quotas and loads."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

from kempe.io.formats import FilePath
from kempe.io.headers import are_default_names, row_number_columns
from kempe.io.input_file import read_file, shown
from kempe.io.keyed import (
    by_key,
    data_columns,
    key_columns,
    labels_in,
    number_column,
    read_keyed,
    with_color_names,
)
from kempe.io.labels import Names, as_integer, words
from kempe.io.table import Table
from kempe.model.factors import EdgeValues
from kempe.model.graph import Graph

QUOTA = re.compile(r"[0-9]+(?:\.0)?|[0-9]* ?\.\. ?[0-9]*")
_NAME_THEM = "write `color,weight`, `vertex,color,weight`, or `vertex` and the colors, as a header"
_LOW, _HIGH = {"min", "minimum", "low", "least"}, {"max", "maximum", "high", "most", "capacity"}


def read_weights(path: FilePath, graph: Graph, palette: Sequence[Hashable]) -> dict[Any, Any]:
    """Read `{color: w}` from rows `color,w`, or `{vertex: {color: w}}` from `vertex,color,w`.

    Or the header has the colors, and each row a vertex and its weights.
    """
    vertices, colors = Names("vertex", graph.nodes), Names("color", palette)
    body = with_color_names(read_keyed(read_file(path), vertices, narrow=colors), palette)
    places, numbered = data_columns(body), row_number_columns(body)
    grid = [place for place in places if body.name(place) in colors]
    width = len(places) - numbered
    # Row numbers may also be vertices, and what pandas calls any columns, 0, 1, 2, may be colors.
    doubtful = numbered and width == 2 and len(grid) < 2 and not body.counts_rows(0)
    if are_default_names(body.names[numbered:]) and (width < 4 or not numbered):
        doubtful, grid = doubtful or (numbered and body.all_numbers(body.codes)), []
    if not body.names and width == 3 and body.counts_rows(0) and body.column(0).all():
        doubtful = body.holds(body.column(1)).sum() == len(body)
    if doubtful or 0 < len(body.names) < body.width:
        raise body.file.error(f"the columns can be read in two ways: {_NAME_THEM}")
    if len(grid) > 1:
        (key,), others = key_columns(body, [vertices], values=len(grid))
        for place in sorted(set(others) - set(grid)):
            raise body.file.error(f"column {place + 1}: {colors.complaint(body.name(place))}")
        body.tell(vertices=[key], weights=grid)
        names = [palette[colors.find(body.name(place))] for place in grid]
        if len(set(names)) < len(names):
            raise body.file.error("two columns are named for the same color")
        rows = by_key(body, [key], [vertices], [number_column(body, p).tolist() for p in grid])
        return {vertex: dict(zip(names, row, strict=True)) for (vertex,), row in rows.items()}
    kinds = [vertices, colors] if width > 2 else [colors]
    keys, place = _keys_and_value(body, kinds, "weight")
    rows, weights = (
        by_key(body, keys, kinds, [number_column(body, place).tolist()]),
        dict[Any, Any](),
    )
    for (*vertex, color), (weight,) in rows.items():
        (weights.setdefault(vertex[0], {}) if vertex else weights)[color] = weight
    return weights


def read_couplings(path: FilePath, graph: Graph) -> EdgeValues:
    """Read rows `u,v,J`, as the library's `couplings`."""
    body = read_keyed(read_file(path), vertices := Names("vertex", graph.nodes))
    keys, place = _keys_and_value(body, [vertices, vertices], "coupling")
    tails, heads = (labels_in(body, key, vertices) for key in keys)
    return EdgeValues(tails, heads, number_column(body, place).tolist())


def read_loads(path: FilePath, graph: Graph) -> dict[Hashable, int]:
    """Read rows `vertex,load` as `{vertex: load}`."""
    body = read_keyed(read_file(path), vertices := Names("vertex", graph.nodes))
    keys, place = _keys_and_value(body, [vertices], "load")
    rows = by_key(body, keys, [vertices], [_amounts(body, place, r"[0-9]+", "a whole number")])
    return {vertex: int(load) for (vertex,), (load,) in rows.items()}


def read_quotas(path: FilePath, palette: Sequence[Hashable]) -> dict[Hashable, Any]:
    """Read rows `color,4`, `color,2..6` or `color,min,max` as `{color: (low, high)}`.

    A column named like `min` or `max` gives only that bound. An empty cell gives none.
    """
    body = read_keyed(read_file(path), colors := Names("color", palette), QUOTA.fullmatch)
    keys, others = key_columns(body, [colors], QUOTA.fullmatch)
    low, high = ([p for p in others if x.intersection(words(body.name(p)))] for x in (_LOW, _HIGH))
    if not body.names and len(others) == 2:
        low, high = others[:1], others[1:]
    if sorted(low + high) == others and len(low) < 2 and len(high) < 2:
        body.tell(colors=keys, minimums=low, maximums=high)
        sides = (side[0] if side else body.width for side in (low, high))
        bounds = (_amounts(body, place, r"[0-9]*", "a whole number") for place in sides)
        texts = list(map("{}..{}".format, *bounds))
    elif len(others) == 1:
        body.tell(colors=keys, sizes=others)
        texts = _amounts(body, others[0], f"|{QUOTA.pattern}", "a quota such as 4 or 2..6")
    else:
        raise body.file.error("expected the columns color,size or color,min,max")
    rows = by_key(body, keys, [colors], [list(map(parse_quota, texts))])
    return {color: quota for (color,), (quota,) in rows.items()}


def parse_quota(text: str) -> tuple[int | None, int | None]:
    """The least and the most that a text allows.

    >>> parse_quota("4"), parse_quota("2..6"), parse_quota("..6")
    ((4, 4), (2, 6), (None, 6))
    """
    low, high = text.split("..") if ".." in text else (text, text)
    return int(low) if low.strip() else None, int(high) if high.strip() else None


def _amounts(body: Table, place: int, pattern: str, kind: str) -> list[str]:
    texts = [as_integer(body.texts[code]) for code in body.column(place).tolist()]
    for row, text in enumerate(texts):
        if len(text) > 40 or not re.fullmatch(pattern, text):
            raise body.error(f"expected {kind} in column {place + 1}, not {shown(text)}", row)
    return texts


def _keys_and_value(body: Table, kinds: list[Names], name: str) -> tuple[list[int], int]:
    """The keys' columns, and the only other one, or else the one with a name."""
    keys, others = key_columns(body, kinds)
    named = [place for place in others if body.name(place).lower() in (name, f"{name}s")]
    if len(places := named or others) != 1:
        raise body.file.error(
            f"expected the columns {','.join(kind.kind for kind in kinds)},{name}: if there are "
            f"more, name one '{name}'"
        )
    body.tell(keys=keys, **{f"{name}s": places})
    return keys, places[0]
