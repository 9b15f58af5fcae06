"""Matrix Market, through SciPy."""

import io
import re

import numpy as np

from kempe.io.building import check_size, loopless_graph
from kempe.io.source import Source
from kempe.model.graph import Graph

_NUMBERS = re.compile(rb"^[ \t]*[^%\s]", re.MULTILINE)


def read_matrix_market(source: Source) -> Graph:
    """Each nonzero entry off the diagonal is an edge. Vertices are numbered from 1."""
    from scipy.io import mminfo, mmread

    # Network Repository's files start with a single %.
    data = re.sub(rb"\A\s*%+MatrixMarket", b"%%MatrixMarket", source.data, count=1) + b"\n"
    with source.parsing("Matrix Market"):
        n, columns, entries, layout, _, symmetry = mminfo(io.BytesIO(data))
    if n != columns:
        raise source.error(f"an adjacency matrix must be square, not {n:,} by {columns:,}")
    check_size(source, n)
    if layout == "array" and symmetry != "general":
        entries = n * (n - 1 if symmetry == "skew-symmetric" else n + 1) // 2
    # SciPy allocates what the header asks for, and overlooks missing entries of a triangle.
    lines = data.count(b"\n") if layout == "coordinate" else len(_NUMBERS.findall(data))
    if entries >= lines:
        raise source.error("the header gives more entries than follow: the file is cut short")
    with source.parsing("Matrix Market"):
        pairs = np.column_stack(mmread(io.BytesIO(data)).nonzero()) if n else ()
    return loopless_graph(source, range(1, n + 1), pairs)
