"""Where a graph's vertices lie: in the rows and columns of a grid, or in the regions of a map."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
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
        return len(self.row_names), len(self.column_names)

    @property
    def positions(self) -> Array:
        """Each cell's x and y."""
        row, column = np.indices(self.shape, np.float32).reshape(2, -1)
        return np.column_stack([column, len(self.row_names) - 1 - row])


@dataclass(frozen=True, eq=False)
class Regions:
    """A shapely polygon for each vertex, a pandas or pyarrow table of their other columns, and
    the coordinate system as GDAL names it."""

    shapes: Array
    attributes: Any
    crs: str | None


def grid_of(cells: Grid | Regions | None) -> Grid:
    """A graph's `cells`, which must be a grid's."""
    if not isinstance(cells, Grid):
        raise InputError("only a generated grid or plate has rows and columns")
    return cells


def regions_of(cells: Grid | Regions | None) -> Regions:
    """A graph's `cells`, which must be a map's."""
    if not isinstance(cells, Regions):
        raise InputError("only a graph that was made from polygons can be written as a map")
    return cells
