"""Reading a graph from a file of any format."""

import re
from typing import Any

from kempe.arguments import one_of
from kempe.io.dimacs import BINARY, read_dimacs
from kempe.io.edgelist import read_edge_list
from kempe.io.formats import (
    GRAPH_FORMATS,
    MAP_FORMATS,
    PLAIN_SUFFIXES,
    FilePath,
    format_of,
    suffix_of,
)
from kempe.io.gal import read_gal
from kempe.io.input_file import InputFile, read_file
from kempe.io.markup import read_gml, read_graph6, read_graphml
from kempe.io.matrix_market import read_matrix_market
from kempe.io.metis import read_metis
from kempe.io.neighbors import BY_NETWORKX, read_adjacency_list, read_matrix
from kempe.io.options import Columns, TableOptions
from kempe.io.pajek import read_pajek
from kempe.io.polygons import read_polygons
from kempe.io.sheets import PARQUET, WORKBOOK
from kempe.model.graph import Graph

_EDGE_LISTS = ("edgelist", "csv", "tsv", "xlsx", "parquet")
_OF_CELLS = ("header", "delimiter", "sheet")
_OF_EDGES = (*_OF_CELLS, "columns", "keep_zeros", "merge_spellings", "edge_values")
# Each format's reader, and the options that it takes.
_READERS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(("dimacs", "pace"), (read_dimacs,)),
    **dict.fromkeys(_EDGE_LISTS, (read_edge_list, *_OF_EDGES)),
    "adjlist": (read_adjacency_list, *_OF_CELLS, "merge_spellings"),
    "matrix": (read_matrix, *_OF_CELLS, "edge_values"),
    "mtx": (read_matrix_market,),
    "metis": (read_metis,),
    "graphml": (read_graphml, "index", "edge_values"),
    "gml": (read_gml, "edge_values"),
    **dict.fromkeys(("graph6", "sparse6"), (read_graph6, "index")),
    "gal": (read_gal,),
    "pajek": (read_pajek,),
    **dict.fromkeys(MAP_FORMATS, (read_polygons, "index", "names", "contiguity", "tolerance")),
}
_COMMENTS = rb"(?:\s|[#%].*+|//.*+)*+"
# How a file of each format begins. Those that kempe does not read are here to be named.
_SIGNATURES = {
    "dimacs": BINARY.pattern + rb"|(?:\s|[c#%].*+)*+p[ \t]+[a-z]+[ \t]+-?\d+[ \t]+-?\d",
    "adjlist": BY_NETWORKX,
    "mtx": rb"\s*%+MatrixMarket",
    "graphml": rb"(?s)\s*(?=<).*?<graphml",
    "gml": _COMMENTS + rb"(?:(?:Creator|Version)\b.*+\s*+)*+graph\s*\[",
    "graph6": rb">>graph6<<",
    "sparse6": rb">>sparse6<<|:[?-~]+(?:\n|\Z)",
    "XML or HTML": rb"\s*<(?:\?xml|!DOCTYPE|!doctype|html|gexf)",
    "geojson": rb'(?s)\s*\{.*?"type"\s*:\s*"Feature',
    "geopackage": b"SQLite format 3",
    "JSON": rb'\s*(?:\{\s*["}]|\[\s*[\[{"\]])',
    "Graphviz DOT": _COMMENTS + rb"(?:strict\s+)?(?:di)?graph\b[^\n{,]*\s*\{",
    "pajek": _COMMENTS + rb"\*(?i:vertices|network)",
    "a tree decomposition": rb"(?:\s|c.*+)*+s td \d",
    "xlsx": b"|".join(WORKBOOK),
    "parquet": PARQUET,
    "NumPy": rb"\x93NUMPY",
    "zstd": rb"\x28\xb5\x2f\xfd",
}


def read_graph(
    path: FilePath,
    format: str | None = None,
    *,
    header: bool | None = None,
    columns: Columns | None = None,
    delimiter: str | None = None,
    index: int | None = None,
    sheet: str | None = None,
    keep_zeros: bool | None = None,
    merge_spellings: bool | None = None,
    edge_values: str | None = None,
    names: str | None = None,
    contiguity: str | None = None,
    tolerance: float | None = None,
) -> Graph:
    """Read a graph from a file, compressed or not, or from standard input if `path` is `-`.

    `format` overrides the suffix and the content. For an edge list, `header` says whether the
    first row names the columns, `columns` picks an edge's two by name or by number from 1, and
    `delimiter` is the character between cells. `index` picks one graph of many, from 1, and
    `sheet` one of a workbook, by name. `keep_zeros` says whether a row of weight 0 is an edge, and
    `merge_spellings` whether `Brazil` and `BRAZIL` are one vertex. An option that is left out is
    settled by the table's structure, or else asked for in an `InputError`.
    `edge_values` names a column or an edge attribute, whose numbers the graph then has as
    `.edge_values`, to be given as `couplings`. `names`, `contiguity` and `tolerance` are those of
    `from_polygons`. Self-loops are dropped with an `InputWarning`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "map.csv")
    ...     _ = path.write_text("from,to\\nSpain,France\\nFrance,Italy\\nMalta,\\n")
    ...     graph = read_graph(path)
    >>> graph.nodes, graph.m
    (['Spain', 'France', 'Italy', 'Malta'], 2)
    """
    if format is not None:
        one_of("format", format, GRAPH_FORMATS)
    of_tables = header, columns, delimiter, sheet, keep_zeros, merge_spellings, edge_values
    options = TableOptions(*of_tables, index, names, contiguity, tolerance)
    file = read_file(path, sheet)
    reader, *taken = _READERS[format := format or _find_format(file)]
    for option, value in vars(options).items():
        if value is not None and option not in taken:
            flag = "couplings NAME" if option == "edge_values" else option.replace("_", "-")
            raise file.error(f"--{flag} does not apply to the {format} format")
    try:
        return reader(file, options) if taken else reader(file)
    except MemoryError:
        raise file.error("there is not enough memory to read it") from None


def _find_format(file: InputFile) -> str:
    by_suffix, suffix = format_of(file.name), suffix_of(file.name)
    if by_suffix in GRAPH_FORMATS and by_suffix not in _EDGE_LISTS:
        return by_suffix
    start = file.raw[: 2**16].removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    found = next((name for name, sign in _SIGNATURES.items() if re.match(sign, start)), None)
    if found is None and _is_graph6(start.partition(b"\n")[0].strip()):
        found = "graph6" if re.fullmatch(rb"[?-~\n]+", start) else None
    if found in GRAPH_FORMATS:
        return found
    if found is None and (by_suffix in _EDGE_LISTS or suffix in PLAIN_SUFFIXES):
        return by_suffix or "edgelist"
    what = f"it looks like {found}, which is not" if found else f"{suffix} is not"
    raise file.error(
        f"unknown format: {what} a graph format that kempe reads. Convert the file, or give "
        f"--format, one of {', '.join(GRAPH_FORMATS)}"
    )


def _is_graph6(line: bytes) -> bool:
    # It has no signature, but its first byte fixes its length.
    n = line[0] - 63 if line else -1
    return n == 63 or (n >= 0 and len(line) == 1 + (n * (n - 1) // 2 + 5) // 6)
