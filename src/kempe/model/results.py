"""The results of sampling, counting and marginals, and the `Guarantee` that each carries."""

import math
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import index
from typing import TYPE_CHECKING, Any

import numpy as np

from kempe import text
from kempe.arguments import whole_number
from kempe.errors import BudgetError
from kempe.model.attributes import Grouping
from kempe.model.cells import grid_of
from kempe.model.graph import Graph
from kempe.typing import Array

if TYPE_CHECKING:
    import networkx

# Weakest first.
LEVELS = ("unchecked", "diagnosed", "estimated", "proved", "exact")


@dataclass(frozen=True)
class Guarantee:
    """How far a result can be trusted.

    Attributes
    ----------
    level : str
        From the weakest: "unchecked", "diagnosed", "estimated", "proved" or "exact".
    tv : float or None
        A bound on the total variation distance between a row's law and the model's.
    reason : str
        What the level rests on.
    """

    level: str
    tv: float | None
    reason: str

    def __str__(self) -> str:
        bound = f" (TV ≤ {self.tv:.2g})" if self.tv else ""
        return f"{self.level}{bound}: {self.reason}"


class _Tabular:
    """Prints as a heading and the corner of a table, in a terminal or a notebook."""

    def _preview(self) -> text.Preview:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._preview().text()

    def _repr_html_(self) -> str:
        return self._preview().html()


@dataclass(frozen=True, eq=False, repr=False)
class Samples(_Tabular):
    """Independent colorings. ``samples[i]`` is one of them, as ``{vertex: color}``.

    Attributes
    ----------
    array : ndarray
        ``array[i, j]`` is the position in `palette` of the color of ``nodes[j]`` in coloring i.
    graph : Graph
        The graph.
    palette : sequence
        The colors' names.
    guarantee : Guarantee
        How far it can be trusted.
    method : str
        The method that gave it.
    balanced : tuple of Grouping
        The strata of each attribute of `balance`.
    """

    array: Array
    graph: Graph
    palette: Sequence[Hashable]
    guarantee: Guarantee
    method: str
    balanced: tuple[Grouping, ...] = ()

    @property
    def nodes(self) -> Sequence[Hashable]:
        """The vertices' labels."""
        return self.graph.nodes

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, row: int | slice) -> Any:
        """One coloring as `{vertex: color}`, or for a slice those rows as `Samples`."""
        if isinstance(row, slice):
            return replace(self, array=self.array[row])
        colors = map(self.palette.__getitem__, self.array[index(row)].tolist())
        return dict(zip(self.nodes, colors, strict=True))

    def __iter__(self) -> Iterator[dict[Hashable, Hashable]]:
        return map(self.__getitem__, range(len(self)))

    def to_pandas(self, *, cells: bool = False, roster: bool = True) -> Any:
        """The colorings as a data frame. It needs pandas.

        Parameters
        ----------
        cells : bool, default False
            Whether to add the row and the column of each cell of a grid or plate.
        roster : bool, default True
            If the graph has a roster, whether to give that table back: the same rows in the same
            order, with one more column for each coloring.

        Returns
        -------
        pandas.DataFrame
            The roster with its colors, or else the columns sample, vertex and color.

        Examples
        --------
        >>> import kempe
        >>> kempe.sample([("a", "b")], ["oats", "rye"], fixed={"a": "rye"}).to_pandas()
           sample vertex color
        0       0      a   rye
        1       0      b  oats
        """
        import pandas

        size, n = self.array.shape
        if roster and not cells and (own := self.graph.roster) is not None:
            header, values = own.colored(self.nodes, self.palette, self.array, {})
            added = dict(zip(header[len(own.header) :], values[len(own.header) :], strict=True))
            if isinstance(own.frame, pandas.DataFrame) and len(own.frame) == len(values[0]):
                return pandas.concat([own.frame, pandas.DataFrame(added, own.frame.index)], axis=1)
            return pandas.DataFrame(dict(enumerate(values))).set_axis(header, axis=1)
        columns = {
            "sample": np.repeat(np.arange(size), n),
            "vertex": _pandas_index(self.nodes).take(np.tile(np.arange(n), size)),
            "color": _pandas_index(self.palette).take(self.array.ravel()),
        }
        if cells:
            columns |= {name: x() * size for name, x in grid_of(self.graph.cells).columns.items()}
        return pandas.DataFrame(columns)

    def balance(self, row: int = 0) -> dict[str, Any]:
        """Tabulate each attribute of `balance` against the colors. It needs pandas.

        Parameters
        ----------
        row : int, default 0
            Which coloring.

        Returns
        -------
        dict
            For each attribute, a data frame of the number of vertices with each value and color.
        """
        import pandas

        colors, columns = self.array[self._row(row)], _pandas_index(self.palette, "color")
        return {
            each.name: pandas.DataFrame(
                each.table(colors, len(columns)), _pandas_index(each.values, each.name), columns
            )
            for each in self.balanced
        }

    def to_networkx(self, row: int = 0, attribute: str = "color") -> "networkx.Graph":
        """The graph in NetworkX, with one coloring as a node attribute.

        To mark a graph of your own: `networkx.set_node_attributes(graph, samples[0], "color")`.

        Parameters
        ----------
        row : int, default 0
            Which coloring.
        attribute : str, default "color"
            The node attribute's name.

        Returns
        -------
        networkx.Graph
            A new graph.

        Examples
        --------
        >>> import kempe
        >>> kempe.sample([("a", "b")], 2, fixed={"a": 1}).to_networkx().nodes["b"]
        {'color': 0}
        """
        import networkx

        graph = self.graph.to_networkx()
        networkx.set_node_attributes(graph, self[self._row(row)], attribute)
        return graph

    def plot(self, row: int = 0, *, positions: Any = None, ax: Any = None) -> Any:
        """Draw one coloring.

        Parameters
        ----------
        row : int, default 0
            Which coloring.
        positions : mapping or array_like, optional
            ``{vertex: (x, y)}`` or an (n, 2) array. By default, the graph's own.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The picture.
        """
        from kempe.plotting import draw_coloring

        return draw_coloring(self.graph, self.array[self._row(row)], self.palette, positions, ax)

    def _row(self, row: int) -> int:
        return whole_number("row", row, -len(self), len(self) - 1)

    def _preview(self) -> text.Preview:
        heading, rows = _heading(text.counted(len(self), "coloring"), self), range(len(self))
        return text.Preview(heading, "sample", rows, self.nodes, self._color)

    def _color(self, row: int, vertex: int) -> Hashable:
        return self.palette[int(self.array[row, vertex])]


@dataclass(frozen=True, eq=False, repr=False)
class SampleStream:
    """Independent colorings that are drawn a batch at a time, as they are iterated over.

    It can be iterated once, and yields arrays with a row for each coloring and n columns.

    Attributes
    ----------
    batches : iterator of ndarray
        The arrays, as `Samples.array` would have them.
    size : int
        The number of rows in all.
    graph : Graph
        The graph.
    palette : sequence
        The colors' names.
    guarantee : Guarantee
        How far it can be trusted.
    method : str
        The method that gave it.
    balanced : tuple of Grouping
        The strata of each attribute of `balance`.
    """

    batches: Iterator[Array]
    size: int
    graph: Graph
    palette: Sequence[Hashable]
    guarantee: Guarantee
    method: str
    balanced: tuple[Grouping, ...] = ()

    def __iter__(self) -> Iterator[Array]:
        return self.batches

    def __repr__(self) -> str:
        return "\n".join(_heading(f"A stream of {text.counted(self.size, 'coloring')}", self))


@dataclass(frozen=True, eq=False, repr=False)
class Count:
    """The sum Z of all colorings' weights.

    Without weights or soft edges, Z is the number of proper colorings.

    Attributes
    ----------
    log : float
        ln Z.
    interval : tuple of float
        It holds ln Z at 95%.
    guarantee : Guarantee
        How far it can be trusted.
    method : str
        The method that gave it.
    weighted : bool
        Whether weights or soft edges make Z something other than a number of colorings.
    """

    log: float
    interval: tuple[float, float]
    guarantee: Guarantee
    method: str
    # Exact digits can cost far more than the logarithm, so they wait until asked for.
    compute_value: Callable[[], int] | None = None
    weighted: bool = False

    @classmethod
    def exactly(
        cls, log: float, value: Callable[[], int] | None, method: str, reason: str
    ) -> "Count":
        """Make an exact count.

        Parameters
        ----------
        log : float
            ln Z.
        value : callable or None
            Computes Z as an integer. It is None for a sum of weights.
        method : str
            The method's name.
        reason : str
            The guarantee's reason.

        Returns
        -------
        Count
            Its level is "exact".
        """
        return cls(log, (log, log), Guarantee("exact", 0.0, reason), method, value, value is None)

    @classmethod
    def zero(cls, method: str, reason: str) -> "Count":
        """The count where it is proved that no coloring exists.

        Parameters
        ----------
        method : str
            The method's name.
        reason : str
            The guarantee's reason.

        Returns
        -------
        Count
            Exactly 0.
        """
        return cls.exactly(-math.inf, int, method, reason)

    @property
    def exact(self) -> bool:
        """Whether there is no statistical error."""
        return self.guarantee.level == "exact" and self.interval[0] == self.interval[1]

    @cached_property
    def value(self) -> int | None:
        """Z itself, or None if it is estimated or is a sum of weights."""
        return None if self.weighted or self.compute_value is None else int(self.compute_value())

    def __str__(self) -> str:
        """The number alone: every digit if it is exact and they fit the budget, else four."""
        try:
            if self.value is not None:
                return text.digits(self.value)
        except BudgetError as error:
            warnings.warn(f"the count is rounded, since {error}", stacklevel=2)
        return text.scientific(self.log)

    def __int__(self) -> int:
        if self.value is None:
            if self.exact:
                raise TypeError("a sum of weights is not a number of colorings: use .log")
            raise TypeError("an estimated count has no exact value: use .log and .interval")
        return self.value

    def __bool__(self) -> bool:
        return self.log > -math.inf

    def __eq__(self, other: object) -> bool:
        """A count with a `value` equals that number, and any other count of that number."""
        if self is other or self.value is None:
            return self is other
        return self.value == (other.value if isinstance(other, Count) else other)

    def __hash__(self) -> int:
        return id(self) if self.value is None else hash(self.value)

    def __repr__(self) -> str:
        if self.log < 130 and self.value is not None:
            number = f"{self.value:,}"
        else:
            number = f"about {text.scientific(self.log)}"
        if not self.exact:
            number += " (95% interval {} to {})".format(*map(text.scientific, self.interval))
        if self.weighted and self:
            return f"Sum of weights: {number}, ln Z = {self.log:.10g}\n{self.guarantee}"
        return f"Proper colorings: {number}\n{self.guarantee}"


@dataclass(frozen=True, eq=False, repr=False)
class Marginals(_Tabular):
    """The chance of each color at each vertex.

    Attributes
    ----------
    array : ndarray
        ``array[j, c]`` is the chance that ``nodes[j]`` has ``palette[c]``.
    stderr : ndarray
        The standard errors, which are 0 where it is exact.
    graph : Graph
        The graph.
    palette : sequence
        The colors' names.
    guarantee : Guarantee
        How far it can be trusted.
    method : str
        The method that gave it.
    """

    array: Array
    stderr: Array
    graph: Graph
    palette: Sequence[Hashable]
    guarantee: Guarantee
    method: str

    @property
    def nodes(self) -> Sequence[Hashable]:
        """The vertices' labels."""
        return self.graph.nodes

    def to_pandas(self) -> Any:
        """The chances as a data frame. It needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each vertex and a column for each color.
        """
        import pandas

        rows, columns = _pandas_index(self.nodes, "vertex"), _pandas_index(self.palette, "color")
        return pandas.DataFrame(self.array, rows, columns)

    def plot(self, *, ax: Any = None) -> Any:
        """Draw a heat map of vertices against colors.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The picture.
        """
        from kempe.plotting import draw_marginals

        return draw_marginals(self.array, self.nodes, self.palette, ax)

    def _preview(self) -> text.Preview:
        heading = _heading("Marginals", self)
        if largest := self.stderr.max(initial=0):
            heading.append(f"Standard errors are at most {largest:.2g}")
        return text.Preview(
            heading, "vertex", self.nodes, self.palette, lambda *cell: f"{self.array[cell]:.4f}"
        )


def _heading(subject: str, result: Samples | SampleStream | Marginals) -> list[str]:
    vertices, colors = text.vertices(result.graph.n), text.counted(len(result.palette), "color")
    return [f"{subject} of {vertices} with {colors}", str(result.guarantee)]


def _pandas_index(names: Sequence[Hashable], title: str | None = None) -> Any:
    import pandas

    labels = names if isinstance(names, range) else list(names)
    return pandas.Index(labels, name=title, tupleize_cols=False)
