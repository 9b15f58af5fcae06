"""Uniformly random proper colorings of a graph, and their number, with a guarantee."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kempe.errors import BudgetError, InputError, KempeError, NoColoringError

if TYPE_CHECKING:
    from kempe import generators, theory
    from kempe.api import chromatic_polynomial, count, explain, marginals, sample, stream
    from kempe.chains.chain import Chain
    from kempe.generators.derived import distance_graph, line_graph
    from kempe.io import read_graph
    from kempe.model.graph import Graph
    from kempe.sweeps import sweep

__version__ = "0.1.0"
__all__ = [
    "BudgetError",
    "Chain",
    "Graph",
    "InputError",
    "KempeError",
    "NoColoringError",
    "chromatic_polynomial",
    "count",
    "distance_graph",
    "explain",
    "generators",
    "line_graph",
    "marginals",
    "read_graph",
    "sample",
    "stream",
    "sweep",
    "theory",
]

# Names load on first use, so that `kempe --help` does not wait for numba.
_HOMES = {
    "Chain": "chains.chain",
    "Graph": "model.graph",
    "chromatic_polynomial": "api",
    "count": "api",
    "distance_graph": "generators.derived",
    "explain": "api",
    "line_graph": "generators.derived",
    "marginals": "api",
    "read_graph": "io",
    "sample": "api",
    "stream": "api",
    "sweep": "sweeps",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'kempe' has no attribute {name!r}")
    if name in _HOMES:
        return getattr(import_module(f"kempe.{_HOMES[name]}"), name)
    return import_module(f"kempe.{name}")


def __dir__() -> list[str]:
    return __all__
