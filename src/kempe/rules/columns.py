"""A value for each vertex, given as `{vertex: value}` or as the name of an attribute."""

import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from kempe.arguments import suggestion
from kempe.errors import InputError
from kempe.model.attributes import Attribute, Grouping, plain_cells, says_missing, spelling
from kempe.model.graph import Graph
from kempe.model.names import as_dict, positions_of
from kempe.typing import Array


def attribute_of(graph: Graph, keyword: str, name: str) -> Attribute:
    """The graph's attribute `name`, or an InputError about the argument `keyword`."""
    if name not in (attributes := graph.attributes):
        names = ", ".join(map(repr, list(attributes)[:20]))
        known = f"; there are {names}" if names else "; the graph has none, so add a roster"
        hint = suggestion(name, attributes) or known
        raise InputError(f"{keyword}: no column or attribute is named {name!r}{hint}")
    return attributes[name]


def cells_of(graph: Graph, keyword: str, given: Any) -> list[Any]:
    """List each vertex's value, or None, from an attribute's name or a `{vertex: value}`.

    The list follows `graph.nodes`. `keyword` names the argument in error messages.
    """
    if isinstance(given, str):
        return attribute_of(graph, keyword, given).cells
    values = as_dict(keyword, given, "{vertex: value} or an attribute's name")
    positions = positions_of(list(values), graph.nodes, f"{keyword}: no vertex").tolist()
    return plain_cells(map(dict(zip(positions, values.values(), strict=True)).get, range(graph.n)))


def each_of(given: Any) -> Sequence[Any]:
    """A keyword's value as a sequence: None is empty, and what is no list or tuple is wrapped."""
    if given is None:
        return []
    return given if isinstance(given, list | tuple) else [given]


def whose(graph: Graph, position: int) -> str:
    """Name a vertex for a message, with its row in the user's table, if any (the header is 1)."""
    vertex, roster = f"vertex {graph.nodes[position]!r}", graph.roster
    if roster is None or position not in roster.vertices:
        return vertex
    row = int(np.argmax(roster.vertices == position))
    return f"{vertex} (row {row + 2 if roster.lines is None else roster.lines[row]})"


def fault(graph: Graph, subject: str, position: int, cell: Any, why: str) -> InputError:
    """Make an InputError that names a vertex, its value `cell`, and `why` that is wrong."""
    return InputError(f"{subject}: {whose(graph, position)} has {cell!r}, {why}")


def as_number(cell: Any) -> float:
    """The finite number that a cell holds or spells, or else NaN."""
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(cell, bool) and math.isfinite(number := float(cell)):
            return number
    return math.nan


def numbers_of(graph: Graph, subject: str, cells: list[Any]) -> Array:
    """The cells as floats, with NaN for the empty ones. Any other text is an error."""
    numbers = np.fromiter(map(as_number, cells), float, len(cells))
    for position in np.flatnonzero(np.isnan(numbers)).tolist():
        if (cell := cells[position]) is not None:
            raise fault(graph, subject, position, cell, "which is not a number, or not plainly one")
    return numbers


def grouping_of(graph: Graph, keyword: str, given: Any) -> Grouping:
    """Group the vertices by their value in `given`, an attribute's name or a mapping.

    The values are sorted if they can be. `keyword` names the argument in error messages.
    """
    cells = cells_of(graph, keyword, given)
    try:
        values = [value for value in dict.fromkeys(cells) if value is not None]
    except TypeError:
        position = next(i for i, cell in enumerate(cells) if not isinstance(cell, Hashable))
        raise fault(graph, keyword, position, cells[position], "but needs a single value") from None
    with suppress(TypeError):
        values = sorted(values)
    code = {value: index for index, value in enumerate(values)} | {None: -1}
    codes = np.fromiter(map(code.__getitem__, cells), np.int64, graph.n)
    grouping = Grouping(given if isinstance(given, str) else "group", values, codes)
    if isinstance(given, str) and graph.roster is not None:
        _check_spellings(graph, keyword, grouping)
    return grouping


def _check_spellings(graph: Graph, keyword: str, grouping: Grouping) -> None:
    """Refuse values of a vertex attribute that could be meant as one group or as several.

    These are texts that differ only in case, accents, punctuation or leading zeros and, except for
    `balance`, a text such as "NA" that several vertices share.
    """
    seen: dict[str, str] = {}
    for code, value in enumerate(grouping.values):
        if not isinstance(value, str):
            continue
        # As one more stratum, missing values do no harm.
        if keyword != "balance" and says_missing(value) and grouping.groups[0][code] > 1:
            doubt = "which may name a group or mean no value: rename it, or empty those cells"
        elif (other := seen.setdefault(spelling(value).lstrip("0"), value)) != value:
            doubt = f"but others have {other!r}: spell them alike, or more unlike"
        else:
            continue
        first = int(np.argmax(grouping.codes == code))
        raise fault(graph, f"{keyword} on {grouping.name!r}", first, value, doubt)
