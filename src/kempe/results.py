"""What the public functions return."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import index

from kempe.graph import Graph
from kempe.kernels.jit import Array

# Weakest first.
LEVELS = ("diagnosed", "estimated", "proved", "exact")


@dataclass(frozen=True)
class Guarantee:
    """How far a result can be trusted. `tv` bounds each row's distance from uniform, or is None."""

    level: str
    tv: float | None
    reason: str

    def __str__(self) -> str:
        bound = f" (TV ≤ {self.tv:.2g})" if self.tv else ""
        return f"{self.level}{bound}: {self.reason}"


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Independent colorings: `array[i, j]` is the position in `palette` of `nodes[j]`'s color."""

    array: Array
    graph: Graph
    palette: Sequence[Hashable]
    guarantee: Guarantee
    method: str

    @property
    def nodes(self) -> Sequence[Hashable]:
        return self.graph.nodes

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, row: int) -> dict[Hashable, Hashable]:
        colors = map(self.palette.__getitem__, self.array[index(row)].tolist())
        return dict(zip(self.nodes, colors, strict=True))

    def __iter__(self) -> Iterator[dict[Hashable, Hashable]]:
        return map(self.__getitem__, range(len(self)))


@dataclass(frozen=True, eq=False, repr=False)
class SampleStream:
    """The rows of `Samples`, drawn a batch at a time: iterate once, for (rows, n) arrays."""

    batches: Iterator[Array]
    size: int
    graph: Graph
    palette: Sequence[Hashable]
    guarantee: Guarantee
    method: str

    def __iter__(self) -> Iterator[Array]:
        return self.batches


@dataclass(frozen=True, eq=False, repr=False)
class Count:
    """The number Z of proper colorings: `log` is ln Z, and `interval` holds it at 95%."""

    log: float
    interval: tuple[float, float]
    guarantee: Guarantee
    method: str
    # Exact digits can cost far more than the logarithm, so they wait until asked for.
    compute_value: Callable[[], int] | None = field(default=None)

    @classmethod
    def exactly(cls, log: float, value: Callable[[], int], method: str, reason: str) -> "Count":
        """An exact count whose digits `value` computes."""
        return cls(log, (log, log), Guarantee("exact", 0.0, reason), method, value)

    @classmethod
    def zero(cls, method: str, reason: str) -> "Count":
        """The count where it is proved that no coloring exists."""
        return cls.exactly(-math.inf, int, method, reason)

    @property
    def exact(self) -> bool:
        return self.compute_value is not None

    @cached_property
    def value(self) -> int | None:
        """Z itself, or None if it is estimated."""
        return None if self.compute_value is None else int(self.compute_value())


@dataclass(frozen=True, eq=False, repr=False)
class Marginals:
    """`array[j, c]` is the chance that `nodes[j]` has `palette[c]`; `stderr` is 0 where exact."""

    array: Array
    stderr: Array
    graph: Graph
    palette: Sequence[Hashable]
    guarantee: Guarantee
    method: str

    @property
    def nodes(self) -> Sequence[Hashable]:
        return self.graph.nodes


@dataclass(frozen=True, repr=False)
class Polynomial:
    """A chromatic polynomial: `coefficients` run from the constant term up. Call it with q."""

    coefficients: list[int]

    def __call__(self, q: float) -> float:
        value: float = 0
        # NumPy's integers would overflow.
        point = index(q) if hasattr(q, "__index__") else q
        for coefficient in reversed(self.coefficients):
            value = value * point + coefficient
        return value
