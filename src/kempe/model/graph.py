"""The graph type: labels, and sorted adjacency rows in uint32."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.kernels.model import adjacency
from kempe.kernels.model.slots import find_slots
from kempe.model.attributes import Attribute
from kempe.model.cells import Grid, Regions, Roster
from kempe.typing import Array

if TYPE_CHECKING:
    import networkx

MAX_VERTICES = 10**8
MAX_EDGES = 10**9


class Graph:
    """A simple undirected graph. Treat it as immutable.

    Parameters
    ----------
    nodes : int or sequence
        The vertices' labels, or their number.
    edges : array_like, optional
        Pairs of positions in `nodes`. Direction and repeats mean nothing.
    lists : mapping, optional
        Color lists that belong to the graph, as ``{label: color positions from 0}``.
    positions : ndarray, optional
        (n, 2) coordinates for drawing.

    Attributes
    ----------
    indptr, indices : ndarray
        The adjacency matrix in compressed sparse rows, as uint32. An entry of `indices` is a
        *slot*.
    cells : Grid, Regions or None
        A grid's rows and columns, or a map's regions.
    periods : ndarray or None
        For a periodic lattice, the two translations of `positions` under which it repeats.
    roster : Roster or None
        The table that `from_roster` read, as it was.
    sources : tuple of str
        The files that the graph was read from, which no writer may overwrite.
    gaps : ndarray or None
        Gaps that came with a file: rows of two positions and their edge's gap.
    edge_values : EdgeValues or None
        The numbers that `read_graph` was asked for, to be given as `couplings`.

    Examples
    --------
    >>> g = Graph(["a", "b", "c"], [(0, 1), (1, 0), (2, 1)])
    >>> g.n, g.m, g.edges.tolist()
    (3, 2, [[0, 1], [1, 2]])
    """

    nodes: Sequence[Hashable]
    indptr: Array
    indices: Array
    lists: Mapping[Hashable, Iterable[int]] | None = None
    positions: Array | None = None
    cells: Grid | Regions | None = None
    periods: Array | None = None
    roster: Roster | None = None
    sources: tuple[str, ...] = ()
    gaps: Array | None = None
    edge_values: Any = None
    _attributes: Mapping[Any, Attribute] = MappingProxyType({})

    def __init__(
        self,
        nodes: int | Sequence[Hashable],
        edges: ArrayLike = (),
        *,
        lists: Mapping[Hashable, Iterable[int]] | None = None,
        positions: Array | None = None,
    ) -> None:
        if not hasattr(nodes, "__len__"):
            nodes = range(whole_number("the number of vertices", nodes, 0, MAX_VERTICES))
        self.nodes = nodes  # type: ignore[assignment]
        self.lists, self.positions = lists, positions
        whole_number("the number of vertices", self.n, 0, MAX_VERTICES)
        self.indptr, self.indices = _rows(self.n, self._checked_pairs(edges))

    def _checked_pairs(self, edges: ArrayLike) -> Array:
        pairs = np.asarray(edges)
        if pairs.size == 0:
            return np.empty(0, np.uint32)
        if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
            raise InputError("edges must be pairs of whole numbers: positions in nodes")
        whole_number("the number of edges", len(pairs), 0, MAX_EDGES)
        for end in (pairs.min(), pairs.max()):
            if not 0 <= end < self.n:
                raise InputError(f"an edge names position {end}, but there are {self.n} vertices")
        loops = pairs[:, 0] == pairs[:, 1]
        if loops.any():
            label = self.nodes[int(pairs[loops.argmax(), 0])]
            raise InputError(f"vertex {label!r} is its own neighbor: remove the self-loop")
        return np.require(pairs, np.uint32, ["C", "W"]).reshape(-1)

    @classmethod
    def from_rows(cls, nodes: Sequence[Hashable], indptr: Array, indices: Array) -> "Graph":
        """Wrap uint32 rows that are already symmetric, sorted and simple. Nothing is checked.

        Parameters
        ----------
        nodes : sequence
            The vertices' labels.
        indptr, indices : ndarray
            Compressed sparse rows.

        Returns
        -------
        Graph
            It shares the arrays.
        """
        graph = cls.__new__(cls)
        graph.nodes, graph.indptr, graph.indices = nodes, indptr, indices
        return graph

    @property
    def n(self) -> int:
        """The number of vertices."""
        return len(self.nodes)

    @property
    def m(self) -> int:
        """The number of edges."""
        return self.indices.size // 2

    @cached_property
    def degrees(self) -> Array:
        """The degree of each vertex, as int64."""
        return np.diff(self.indptr).astype(np.int64)

    @cached_property
    def max_degree(self) -> int:
        """The largest degree, Δ."""
        return int(self.degrees.max(initial=0))

    @property
    def edges(self) -> Array:
        """An (m, 2) int32 array of positions, the smaller first, in lexicographic order."""
        tails, heads = self.tails.view(np.int32), self.indices.view(np.int32)
        forward = tails < heads
        return np.column_stack([tails[forward], heads[forward]])

    @property
    def tails(self) -> Array:
        """For each entry of the CSR array `indices`, the vertex whose neighbor it is."""
        return np.repeat(np.arange(self.n, dtype=np.uint32), self.degrees)

    def slots(self, tails: Array, heads: Array) -> Array:
        """Find the index in the CSR array `indices` of each edge from a tail to a head.

        It is -1 where the two vertices are not neighbors.

        Parameters
        ----------
        tails, heads : ndarray
            The positions of each pair's ends.

        Returns
        -------
        ndarray
            Places in `indices`.
        """
        tails, heads = (np.ascontiguousarray(ends, np.uint32) for ends in (tails, heads))
        if tails.shape != heads.shape or (tails.size and tails.max() >= self.n):
            raise ValueError("tails and heads must be equally many positions")
        slots = np.empty(tails.size, np.int64)
        find_slots(self.indptr, self.indices, tails, heads, slots)
        return slots

    def with_slots(self, kept: Array) -> "Graph":
        """The graph with only the edges that the mask `kept` over `indices` marks.

        A slot is an entry of `indices`. Each edge has two, one for each direction, and `kept` must
        mark both or neither.

        Parameters
        ----------
        kept : ndarray
            A boolean for each slot.

        Returns
        -------
        Graph
            It has the same vertices, and all that is known about them.
        """
        indptr = np.append(np.uint32(0), np.cumsum(kept, dtype=np.uint32))[self.indptr]
        graph = Graph.from_rows(self.nodes, indptr, self.indices[kept])
        graph.inherit(self)
        return graph

    def inherit(self, other: "Graph") -> None:
        """Copy the lists, positions, attributes and other data of a graph on the same vertices.

        Parameters
        ----------
        other : Graph
            Its lists, positions, cells, roster, gaps and attributes are taken.
        """
        self.lists, self.positions, self.cells = other.lists, other.positions, other.cells
        self.roster, self.sources, self.gaps = other.roster, other.sources, other.gaps
        self.periods, self._attributes = other.periods, dict(other._attributes)

    @property
    def attributes(self) -> Mapping[Any, Attribute]:
        """Each column that describes the vertices, as `{name: {vertex: value}}`."""
        columns = self.cells.columns if isinstance(self.cells, Grid) else {}
        own = {name: Attribute(self.nodes, each) for name, each in columns.items()}
        return MappingProxyType(own | dict(self._attributes))

    def set_attributes(self, columns: Mapping[Any, Any]) -> None:
        """Add columns that describe the vertices, or replace those of the same names.

        Parameters
        ----------
        columns : mapping
            For each name, a value for each vertex in the order of `nodes`. None is an empty cell.
        """
        for name, column in columns.items():
            if len(column) != self.n:
                raise InputError(f"{name!r} has {len(column):,} values for {self.n:,} vertices")
        added = {name: Attribute(self.nodes, column) for name, column in columns.items()}
        self._attributes = {**self._attributes, **added}

    def neighbors(self, position: int) -> Array:
        """The positions of a vertex's neighbors, ascending.

        Parameters
        ----------
        position : int
            The vertex's place in `nodes`.

        Returns
        -------
        ndarray
            A view of `indices`.
        """
        return self.indices[self.indptr[position] : self.indptr[position + 1]]

    def renamed_rows(self, vertices: Array, spare: int = 0) -> tuple[Array, Array]:
        """The CSR adjacency of the subgraph induced on `vertices`, with `vertices[i]` as i.

        Parameters
        ----------
        vertices : ndarray
            Distinct positions.
        spare : int, default 0
            Entries after the last row, for kernels that read ahead.

        Returns
        -------
        indptr, indices : ndarray
            Compressed sparse rows, which are sorted if `vertices` is.
        """
        vertices = np.ascontiguousarray(vertices, np.uint32)
        position = np.full(self.n, adjacency.ABSENT)
        position[vertices] = np.arange(vertices.size, dtype=np.uint32)
        indptr = np.zeros(vertices.size + 1, np.uint32)
        indices = np.zeros(self.degrees[vertices].sum() + 1 + spare, np.uint32)
        adjacency.induce_rows(self.indptr, self.indices, vertices, position, indptr, indices)
        return indptr, indices[: int(indptr[-1]) + spare]

    def subgraph(self, vertices: Array) -> "Graph":
        """The graph induced on some vertices.

        Parameters
        ----------
        vertices : ndarray
            Ascending positions.

        Returns
        -------
        Graph
            It keeps their labels.
        """
        if len(vertices) == self.n:
            return self
        return Graph.from_rows(Selection(self.nodes, vertices), *self.renamed_rows(vertices))

    def to_scipy(self) -> Any:
        """The adjacency matrix, as a SciPy CSR array.

        Returns
        -------
        scipy.sparse.csr_array
            A copy.
        """
        from scipy.sparse import csr_array

        rows = self.indices.astype(np.int32), self.indptr.astype(np.int32)
        return csr_array((np.ones(2 * self.m, np.int8), *rows), shape=(self.n, self.n))

    def to_networkx(self) -> "networkx.Graph":
        """The same graph in NetworkX, under its labels.

        Returns
        -------
        networkx.Graph
            A copy.
        """
        import networkx

        labels = list(self.nodes)
        graph = networkx.Graph()
        graph.add_nodes_from(labels)
        graph.add_edges_from((labels[u], labels[v]) for u, v in self.edges.tolist())
        return graph

    def __repr__(self) -> str:
        return f"<kempe.Graph with {self.n:,} vertices and {self.m:,} edges>"


class Selection(Sequence[Hashable]):
    """Some of a graph's labels, looked up only when a message needs one."""

    def __init__(self, labels: Sequence[Hashable], positions: Array) -> None:
        self._labels, self._positions = labels, positions

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        return self._labels[int(self._positions[index])]


def _rows(n: int, pairs: Array) -> tuple[Array, Array]:
    indptr = np.zeros(n + 2, np.uint32)
    unsorted = np.empty(pairs.size, np.uint32)
    adjacency.scatter_edges(pairs, indptr, unsorted)
    indptr = indptr[:-1]
    indices = np.empty_like(unsorted)
    adjacency.transpose_rows(indptr, unsorted, indptr.copy(), indices)
    adjacency.drop_repeats(indptr, indices)
    return indptr, indices if indptr[-1] == indices.size else indices[: indptr[-1]].copy()
