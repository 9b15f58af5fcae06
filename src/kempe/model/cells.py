"""What a graph's vertices stand for: the cells of a grid, the regions of a map, a table's rows."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.typing import Array


@dataclass(frozen=True)
class Grid:
    """What a person calls the rows, from the top, and the columns. Vertices run row by row."""

    row_names: Sequence[Hashable]
    column_names: Sequence[Hashable]

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.row_names), len(self.column_names)

    @property
    def positions(self) -> Array:
        """Each cell's x and y for drawing, as an (n, 2) array. The bottom row has y = 0."""
        row, column = np.indices(self.shape, np.float32).reshape(2, -1)
        return np.column_stack([column, len(self.row_names) - 1 - row])

    @property
    def columns(self) -> dict[str, Any]:
        """Functions that give each cell's row and its column, as lists."""
        return {
            "row": lambda: [row for row in self.row_names for _ in self.column_names],
            "column": lambda: list(self.column_names) * len(self.row_names),
        }


@dataclass(frozen=True, eq=False)
class Regions:
    """A map: a shapely polygon for each vertex, and all that is needed to write it back."""

    shapes: Array
    # The other columns, as a pyarrow table.
    attributes: Any
    # The coordinate system, as an authority's code or as WKT.
    crs: str | None
    # The column that holds the features' keys or ids, if they have any.
    key: str = ""
    # The file's text, if it was GeoJSON. Parsed, it would take ten times the memory.
    geojson: str | None = None
    # The name of the column of shapes, if it was a GeoPackage.
    geometry_name: str = ""


@dataclass(frozen=True, eq=False)
class Roster:
    """The user's table with a row for each vertex, kept so that it can be given back."""

    header: list[str]
    # Every column as it was, with None for an empty cell.
    columns: list[list[Any]]
    # For each row, the position of its vertex.
    vertices: Array
    # The place in `header` of the column that names the vertices.
    names: int
    # That of a CSV file, whose cells are raw text. It is empty if they are typed values.
    delimiter: str = ""
    # Each row's line in the file, and the user's data frame, where there is one.
    lines: Array | None = None
    frame: Any = None

    def colored(
        self, nodes: Sequence[Hashable], palette: Any, colorings: Array, extra: Mapping[str, Any]
    ) -> tuple[list[str], list[list[Any]]]:
        """Return the table's header and columns, extended by the colorings and by `extra`.

        Each row of `colorings` becomes a column of color names, and each entry of `extra`, which
        has a value for each vertex, another column. Vertices that have no row get one at the end.
        """
        unlisted = np.setdiff1d(np.arange(len(nodes)), self.vertices).tolist()
        columns = [[*column, *[None] * len(unlisted)] for column in self.columns]
        columns[self.names][len(self.vertices) :] = [nodes[vertex] for vertex in unlisted]
        vertices = [*self.vertices.tolist(), *unlisted]
        columns += [[palette[color] for color in row] for row in colorings[:, vertices].tolist()]
        columns += [[values[vertex] for vertex in vertices] for values in extra.values()]
        return [*self.header, *color_columns(self.header, len(colorings)), *extra], columns


def color_columns(taken: Iterable[str], size: int) -> list[str]:
    """Names for `size` new columns of colors, beside those that a table has.

    >>> color_columns(["name"], 1), color_columns(["name"], 2)
    (['color'], ['color_0', 'color_1'])
    """
    stems = {name.strip().lower().partition("_")[0] for name in taken}
    stem = next(x for i in count(1) if (x := f"color{i if i > 1 else ''}") not in stems)
    if stem != "color":
        warnings.warn(f"the table has colors already, so the new ones are in {stem}", stacklevel=3)
    return [stem] if size == 1 else [f"{stem}_{number}" for number in range(size)]


def blocks_of(attributes: Mapping[Any, Any]) -> list[Any] | None:
    """Each vertex's block, or "" if it is in none, if a graph has the attribute `block`."""
    name = next((name for name in attributes if str(name).lower() == "block"), None)
    return None if name is None else ["" if x is None else x for x in attributes[name].cells]


def grid_of(cells: Grid | Regions | None) -> Grid:
    """Return a graph's `cells` if they form a grid, and otherwise raise InputError."""
    if not isinstance(cells, Grid):
        raise InputError("only a generated grid or plate has rows and columns")
    return cells


def regions_of(cells: Grid | Regions | None) -> Regions:
    """Return a graph's `cells` if they are a map's regions, and otherwise raise InputError."""
    if not isinstance(cells, Regions):
        raise InputError("only a graph that was made from polygons can be written as a map")
    return cells
