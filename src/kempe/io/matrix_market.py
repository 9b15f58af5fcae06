"""Matrix Market, through SciPy."""

import io
import re

import numpy as np

from kempe.io.building import check_size, loopless_graph
from kempe.io.input_file import InputFile
from kempe.model.graph import Graph

_NUMBERS = re.compile(rb"^[ \t]*[^%\s]", re.MULTILINE)


def read_matrix_market(file: InputFile) -> Graph:
    """Read a graph from Matrix Market, with an edge for each nonzero entry off the diagonal.

    Vertices are numbered from 1.
    """
    from scipy.io import mminfo, mmread

    # Network Repository's files start with a single %.
    data = re.sub(rb"\A\s*%+MatrixMarket", b"%%MatrixMarket", file.data, count=1) + b"\n"
    # SciPy rejects the plus sign that Fortran writes.
    data = re.sub(rb"\+(?<=\s\+)", b"", data)
    with file.parsing("Matrix Market"):
        n, columns, entries, layout, _, symmetry = mminfo(io.BytesIO(data))
    if n != columns:
        raise file.error(f"an adjacency matrix must be square, not {n:,} by {columns:,}")
    check_size(file, n)
    if layout == "array" and symmetry != "general":
        entries = n * (n - 1 if symmetry == "skew-symmetric" else n + 1) // 2
    # SciPy allocates what the header asks for, and overlooks missing entries of a triangle.
    lines = data.count(b"\n") if layout == "coordinate" else len(_NUMBERS.findall(data))
    if entries >= lines:
        raise file.error("the header gives more entries than follow: the file is cut short")
    with file.parsing("Matrix Market"):
        pairs = np.column_stack(mmread(io.BytesIO(data)).nonzero()) if n else ()
    return loopless_graph(file, range(1, n + 1), pairs)
