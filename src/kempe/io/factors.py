"""Tables of numbers: the weights of colors and the couplings of edges."""

from collections.abc import Hashable, Sequence
from typing import Any

from kempe.io.cells import read_table
from kempe.io.formats import FilePath
from kempe.io.headers import are_default_names, row_number_columns
from kempe.io.input_file import read_file
from kempe.io.keyed import (
    below_keyed_header,
    data_columns,
    key_columns,
    number_column,
    with_color_names,
)
from kempe.io.labels import Names
from kempe.io.table import Table
from kempe.model.factors import EdgeValues
from kempe.model.graph import Graph

_NAME_THEM = "write `color,weight`, `vertex,color,weight`, or `vertex` and the colors, as a header"


def read_weights(path: FilePath, graph: Graph, palette: Sequence[Hashable]) -> dict[Any, Any]:
    """Read `{color: w}` from rows `color,w`, or `{vertex: {color: w}}` from `vertex,color,w`.

    Or the header has the colors, and each row a vertex and its weights.
    """
    vertices, colors = Names("vertex", graph.nodes), Names("color", palette)
    table = read_table(read_file(path), keys=vertices)
    first = colors if table.width < 3 else vertices
    body = with_color_names(below_keyed_header(table, first), palette)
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
        rows = _by_key(body, [key], [vertices], [number_column(body, p).tolist() for p in grid])
        return {vertex: dict(zip(names, row, strict=True)) for (vertex,), row in rows.items()}
    kinds = [vertices, colors] if width > 2 else [colors]
    keys, value = _keys_and_value(body, kinds, "weight")
    weights: dict[Any, Any] = {}
    for (*vertex, color), (weight,) in _by_key(body, keys, kinds, [value]).items():
        (weights.setdefault(vertex[0], {}) if vertex else weights)[color] = weight
    return weights


def read_couplings(path: FilePath, graph: Graph) -> EdgeValues:
    """Read rows `u,v,J`, as the library's `couplings`."""
    vertices = Names("vertex", graph.nodes)
    body = below_keyed_header(read_table(read_file(path), keys=vertices), vertices)
    keys, values = _keys_and_value(body, [vertices, vertices], "coupling")
    return EdgeValues(_labels(body, keys[0], vertices), _labels(body, keys[1], vertices), values)


def _keys_and_value(body: Table, kinds: list[Names], name: str) -> tuple[list[int], list[float]]:
    """The keys' columns, and the numbers of the only other one, or of the one with a name."""
    keys, others = key_columns(body, kinds)
    named = [place for place in others if body.name(place).lower() in (name, f"{name}s")]
    if len(places := named or others) != 1:
        raise body.file.error(
            f"expected the columns {','.join(kind.kind for kind in kinds)},{name}: if there are "
            f"more, name one '{name}'"
        )
    body.tell(keys=keys, **{f"{name}s": places})
    return keys, number_column(body, places[0]).tolist()


def _labels(body: Table, place: int, names: Names) -> list[Hashable]:
    if not len(body):
        raise body.file.error("there is a header but no rows")
    return list(map(names.labels.__getitem__, body.positions(place, names).tolist()))


def _by_key(
    body: Table, keys: list[int], kinds: list[Names], columns: list[list[Any]]
) -> dict[tuple[Any, ...], tuple[Any, ...]]:
    """Each row's values under its keys, which another row may repeat but not contradict."""
    labels = [_labels(body, key, kind) for key, kind in zip(keys, kinds, strict=True)]
    found: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    for row, cells in enumerate(zip(*labels, *columns, strict=True)):
        key, values = cells[: len(keys)], cells[len(keys) :]
        if found.setdefault(key, values) != values:
            raise body.error(f"{', '.join(map(repr, key))} has another value above", row)
    return found
