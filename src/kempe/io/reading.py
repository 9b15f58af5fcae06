"""Reading a graph from a file of any format."""

from kempe.graph import Graph
from kempe.io.dimacs import read_dimacs
from kempe.io.formats import FilePath, format_of
from kempe.io.objects import as_graph
from kempe.io.source import read_source


def read_graph(path: FilePath, format: str | None = None, **options: object) -> Graph:
    """Read a graph."""
    source = read_source(path)
    if (format or format_of(path)) in ("dimacs", "pace", None) and b"\np " in b"\n" + source.data:
        return read_dimacs(source)
    rows = [line.replace(",", " ").split() for line in source.text.splitlines()]
    rows = [row for row in rows if row and row[0][0] != "#" and row[0] != row[1]]
    return as_graph([[int(x) if x.isdigit() else x for x in row] for row in rows])
