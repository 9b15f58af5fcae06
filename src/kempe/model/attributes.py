"""Vertex attributes, by column: from the user's table or map, or a grid's rows and columns."""

import re
import unicodedata
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kempe.typing import Array

# What people and programs write where they have no value.
MISSING = re.compile(r"(?i:[<(]?(?:n[/.]?a\.?|nan|null|nil|none|unknown)[>)]?)|[-–—?.]+")
_AS_ASCII = str.maketrans("‘’ʼ‐–—−", "'''----")


def says_missing(cell: Any) -> bool:
    """Whether a cell is text such as "NA"."""
    return isinstance(cell, str) and MISSING.fullmatch(cell.strip()) is not None


def spelling(text: str) -> str:
    """A label reduced to what two people would type alike.

    Case, width, accents and final punctuation are dropped, and all apostrophes and dashes are one.

    >>> spelling("CÔTE D’IVOIRE.")
    "cote d'ivoire"
    """
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return letters.casefold().translate(_AS_ASCII).strip().rstrip(".,;") or text


def _is_empty(cell: Any) -> bool:
    try:
        return cell is None or bool(cell != cell) or (isinstance(cell, str) and not cell.strip())
    except TypeError:
        # The missing value of pandas has no truth value.
        return True
    except ValueError:
        # Nor has an array.
        return False


def plain_cells(column: Any) -> list[Any]:
    """A column of any library as a list of Python values, with None for an empty cell."""
    if hasattr(column, "to_pylist"):
        column = column.to_pylist()
    cells = column.tolist() if hasattr(column, "tolist") else column
    return [None if _is_empty(cell) else cell for cell in cells]


class ParsedColumn(list[Any]):
    """The values of a column that was read from text, with the `texts` as the user typed them."""

    texts: Sequence[str | None]


class Attribute(Mapping[Hashable, Any]):
    """One column as `{vertex: value}`, without its empty cells."""

    def __init__(self, nodes: Sequence[Hashable], column: Any) -> None:
        self._nodes, self._column = nodes, column

    @cached_property
    def cells(self) -> list[Any]:
        """The column as a list with each vertex's value, in order, and None where it is empty."""
        return plain_cells(self._column() if callable(self._column) else self._column)

    @property
    def as_typed(self) -> Sequence[Any]:
        """Like `cells`, but with the user's own text where that was parsed as a number.

        So "1,0" can still be read as a list of two colors, and "0.50" as a color's name.
        """
        return self._column.texts if isinstance(self._column, ParsedColumn) else self.cells

    @cached_property
    def _by_vertex(self) -> dict[Hashable, Any]:
        pairs = zip(self._nodes, self.cells, strict=True)
        return {vertex: cell for vertex, cell in pairs if cell is not None}

    def __getitem__(self, vertex: Hashable) -> Any:
        return self._by_vertex[vertex]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._by_vertex)

    def __len__(self) -> int:
        return len(self._by_vertex)

    def __repr__(self) -> str:
        return repr(self._by_vertex)


@dataclass(frozen=True, eq=False)
class Grouping:
    """Vertices by their value of an attribute: v has `values[codes[v]]`, or none if that is -1."""

    name: str
    values: Sequence[Hashable]
    codes: Array

    @cached_property
    def groups(self) -> tuple[Array, Array]:
        """The number of vertices with each value, and those vertices' positions sorted by value."""
        members = np.argsort(self.codes, kind="stable")[np.count_nonzero(self.codes < 0) :]
        return np.bincount(self.codes[members], minlength=len(self.values)), members

    def subject(self, value: int) -> str:
        """A phrase for messages, such as "the vertices with sex 'F'", for `values[value]`."""
        return f"the vertices with {self.name} {self.values[value]!r}"

    def table(self, colors: Array, q: int) -> Array:
        """Count the vertices by value and by color in one coloring, as a (values, q) array."""
        cells = (self.codes * q + colors)[self.codes >= 0]
        return np.bincount(cells, minlength=len(self.values) * q).reshape(len(self.values), q)
