"""The result of a search for one coloring."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kempe import text
from kempe.model.attributes import Grouping
from kempe.model.graph import Graph
from kempe.model.results import Guarantee, Samples
from kempe.typing import Array

_BY_SEARCH = Guarantee("unchecked", None, "found by search, with no claim about its law")


@dataclass(frozen=True, eq=False, repr=False)
class Coloring(Mapping[Hashable, Hashable]):
    """One coloring that a search found, as a mapping from vertices to colors.

    Attributes
    ----------
    array : ndarray
        ``array[j]`` is the position in `palette` of the color of ``nodes[j]``.
    graph : Graph
        The graph.
    palette : sequence
        The colors' names.
    lower_bound : int
        It is proved that the model has no coloring with fewer colors.
    clashes : list of tuple
        The pairs of neighbors that share a color.
    cost : float
        The sum of their couplings.
    interrupted : bool
        Whether Ctrl-C cut the search short.
    clash_costs : list of float
        The coupling of each of `clashes`.
    score : float or None
        With `spread` or `weights`, what the search minimized.
    balanced : tuple of Grouping
        The strata of each attribute of `balance`.
    """

    array: Array
    graph: Graph
    palette: Sequence[Hashable]
    lower_bound: int
    clashes: list[tuple[Hashable, Hashable]]
    cost: float
    interrupted: bool = False
    clash_costs: list[float] = field(default_factory=list)
    score: float | None = None
    balanced: tuple[Grouping, ...] = ()

    @property
    def q(self) -> int:
        """The number of colors in the palette."""
        return len(self.palette)

    @property
    def nodes(self) -> Sequence[Hashable]:
        """The vertices' labels."""
        return self.graph.nodes

    @property
    def samples(self) -> Samples:
        """The coloring as a `Samples` of length 1, for functions that take a `Samples`."""
        row = self.array[None]
        return Samples(row, self.graph, self.palette, _BY_SEARCH, "search", self.balanced)

    @cached_property
    def _by_vertex(self) -> dict[Hashable, Hashable]:
        return self.samples[0]

    def __getitem__(self, vertex: Hashable) -> Hashable:
        return self._by_vertex[vertex]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return self.graph.n

    def to_pandas(self, *, cells: bool = False, roster: bool = True) -> Any:
        """The coloring as a data frame. It needs pandas.

        Parameters
        ----------
        cells : bool, default False
            Whether to add the row and the column of each cell of a grid or plate.
        roster : bool, default True
            If the graph has a roster, whether to give that table back with one more column.

        Returns
        -------
        pandas.DataFrame
            The roster with its colors, or else the columns vertex and color.
        """
        frame = self.samples.to_pandas(cells=cells, roster=roster)
        is_own = roster and not cells and self.graph.roster is not None
        return frame if is_own else frame.drop(columns="sample")

    def plot(self, *, positions: Any = None, ax: Any = None) -> Any:
        """Draw the coloring.

        Parameters
        ----------
        positions : mapping or array_like, optional
            ``{vertex: (x, y)}`` or an (n, 2) array. By default, the graph's own.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The picture.
        """
        return self.samples.plot(positions=positions, ax=ax)

    def summary(self) -> str:
        """Describe the number of colors, and either the clashes or the proved lower bound.

        Returns
        -------
        str
            A clause such as "3 colors, proved to be the fewest".
        """
        colors = text.counted(self.q, "color")
        score = "" if self.score is None else f"; its score is {self.score:g}"
        if self.clashes:
            clashes = text.counted(len(self.clashes), "clash", "clashes")
            cost = "" if self.cost == len(self.clashes) else f" of total coupling {self.cost:g}"
            return f"{colors}, with {clashes}{cost}{score}"
        if self.q == self.lower_bound:
            return f"{colors}, proved to be the fewest{score}"
        return f"{colors}; a proved lower bound is {self.lower_bound:,}{score}"

    def __repr__(self) -> str:
        heading = f"A coloring of {text.vertices(len(self))} with {self.summary()}"
        return text.Preview([heading], "vertex", ["color"], self.nodes, self.samples._color).text()
