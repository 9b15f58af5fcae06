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
    """A mapping from vertices to colors: `array[j]` is the position in `palette` of `nodes[j]`'s.

    It is proved that the model has no coloring with fewer colors than `lower_bound`. `clashes`
    has the pairs of neighbors that share a color, and `cost` the sum of their couplings.
    `interrupted` says whether Ctrl-C cut the search short.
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
        return self.graph.nodes

    @property
    def samples(self) -> Samples:
        """The coloring as the one row of a `Samples`, for what takes those."""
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

    def to_pandas(self, *, cells: bool = False) -> Any:
        """`Samples.to_pandas`, without the column of sample numbers."""
        return self.samples.to_pandas(cells=cells).drop(columns="sample")

    def plot(self, *, positions: Any = None, ax: Any = None) -> Any:
        """Draw it as `Samples.plot` does, and return matplotlib's axes."""
        return self.samples.plot(positions=positions, ax=ax)

    def summary(self) -> str:
        """The number of colors, and what is known of it."""
        score = "" if self.score is None else f"; its score is {self.score:g}"
        return self._colors_in_words() + score

    def _colors_in_words(self) -> str:
        colors = text.counted(self.q, "color")
        if self.clashes:
            clashes = text.counted(len(self.clashes), "clash", "clashes")
            cost = "" if self.cost == len(self.clashes) else f" of total coupling {self.cost:g}"
            return f"{colors}, with {clashes}{cost}"
        if self.q == self.lower_bound:
            return f"{colors}, proved to be the fewest"
        return f"{colors}; a proved lower bound is {self.lower_bound:,}"

    def __repr__(self) -> str:
        vertices = text.counted(len(self), "vertex", "vertices")
        return text.Preview(
            [f"A coloring of {vertices} with {self.summary()}"],
            "vertex",
            ["color"],
            self.nodes,
            lambda _, column: self.palette[int(self.array[column])],
        ).text()
