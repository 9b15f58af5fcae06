"""A graph whose vertices are the cells of a rectangle."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from kempe.model.graph import Graph


class GridGraph(Graph):
    """The cell in row r and column c, both from 0, is at position `r * len(column_names) + c`.

    So `coloring.reshape(graph.shape)` is the layout, with its top row first. `row_names` and
    `column_names` are what a person calls the rows and columns. `edges` are pairs of positions,
    and `nodes` the cells' labels, by default their positions.

    >>> graph = GridGraph(["A", "B"], [1, 2, 3], [(0, 1), (0, 3)])
    >>> graph.shape, graph.positions[3].tolist()
    ((2, 3), [0.0, 0.0])
    """

    def __init__(
        self,
        row_names: Sequence[Hashable],
        column_names: Sequence[Hashable],
        edges: ArrayLike = (),
        nodes: Sequence[Hashable] | None = None,
    ) -> None:
        self.row_names, self.column_names = row_names, column_names
        row, column = np.indices(self.shape, np.float32).reshape(2, -1)
        positions = np.column_stack([column, len(row_names) - 1 - row])
        super().__init__(row.size if nodes is None else nodes, edges, positions=positions)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.row_names), len(self.column_names)
