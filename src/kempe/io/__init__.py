"""Reading graphs and tables, and writing results. Each name loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kempe.io.formats import (
    GRAPH_FORMATS,
    SAMPLE_FORMATS,
    TABLE_FORMATS,
    WRITTEN_GRAPH_FORMATS,
    output_format,
)
from kempe.io.source import InputWarning

if TYPE_CHECKING:
    from kempe.io.objects import as_graph
    from kempe.io.reading import read_graph

__all__ = [
    "GRAPH_FORMATS",
    "SAMPLE_FORMATS",
    "TABLE_FORMATS",
    "WRITTEN_GRAPH_FORMATS",
    "InputWarning",
    "as_graph",
    "output_format",
    "read_graph",
]

_HOMES = {
    "as_graph": "objects",
    "read_graph": "reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kempe.io' has no attribute {name!r}")
    return getattr(import_module(f"kempe.io.{_HOMES[name]}"), name)
