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
from kempe.io.input_file import InputWarning

if TYPE_CHECKING:
    from kempe.io.colorings import read_colorings
    from kempe.io.constraints import read_fixed, read_lists, read_positions
    from kempe.io.graph_writing import write_graph
    from kempe.io.groups import from_groups, read_groups
    from kempe.io.objects import as_graph
    from kempe.io.reading import read_graph
    from kempe.io.writing import write_marginals, write_samples, write_table

__all__ = [
    "GRAPH_FORMATS",
    "SAMPLE_FORMATS",
    "TABLE_FORMATS",
    "WRITTEN_GRAPH_FORMATS",
    "InputWarning",
    "as_graph",
    "from_groups",
    "output_format",
    "read_colorings",
    "read_fixed",
    "read_graph",
    "read_groups",
    "read_lists",
    "read_positions",
    "write_graph",
    "write_marginals",
    "write_samples",
    "write_table",
]

_HOMES = {
    "as_graph": "objects",
    "from_groups": "groups",
    "read_groups": "groups",
    "read_colorings": "colorings",
    "read_fixed": "constraints",
    "read_graph": "reading",
    "read_lists": "constraints",
    "read_positions": "constraints",
    "write_graph": "graph_writing",
    "write_marginals": "writing",
    "write_samples": "writing",
    "write_table": "writing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kempe.io' has no attribute {name!r}")
    return getattr(import_module(f"kempe.io.{_HOMES[name]}"), name)
