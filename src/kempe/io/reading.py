"""Reading a graph from a file of any format."""

import re
from typing import Any

from kempe.arguments import one_of
from kempe.io.dimacs import BINARY, read_dimacs
from kempe.io.edgelist import BY_NETWORKX, read_adjacency_list, read_edge_list
from kempe.io.formats import GRAPH_FORMATS, MAP_FORMATS, FilePath, format_of, suffix_of
from kempe.io.gal import read_gal
from kempe.io.graph6 import read_graph6
from kempe.io.groups import read_toronto
from kempe.io.input_file import PARQUET, WORKBOOK, InputFile, read_file
from kempe.io.maps.reading import read_polygons
from kempe.io.markup import read_gml, read_graphml
from kempe.io.matrix import read_matrix
from kempe.io.matrix_market import read_matrix_market
from kempe.io.metis import read_metis
from kempe.io.options import OF_TABLES
from kempe.io.pajek import read_pajek
from kempe.model.graph import Graph

_EDGE_LISTS = ("edgelist", "csv", "tsv", "xlsx", "parquet")
_OF_EDGES = (*OF_TABLES, "keep_zeros", "merge_spellings", "edge_values")
_OF_MAPS = ("index", "names", "contiguity", "tolerance", "within")
# Each format's reader, and the options that it takes.
_READERS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(("dimacs", "pace"), (read_dimacs,)),
    **dict.fromkeys(_EDGE_LISTS, (read_edge_list, *_OF_EDGES)),
    "adjlist": (read_adjacency_list, *OF_TABLES, "merge_spellings"),
    "matrix": (read_matrix, "header", "delimiter", "sheet", "edge_values"),
    "toronto": (read_toronto, "delimiter", "edge_values"),
    "mtx": (read_matrix_market,),
    "metis": (read_metis,),
    "graphml": (read_graphml, "index", "edge_values"),
    "gml": (read_gml, "edge_values"),
    **dict.fromkeys(("graph6", "sparse6"), (read_graph6, "index")),
    "gal": (read_gal,),
    "pajek": (read_pajek,),
    **dict.fromkeys(MAP_FORMATS, (read_polygons, *_OF_MAPS)),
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


def read_graph(path: FilePath, format: str | None = None, **options: Any) -> Graph:
    """Read a graph from a file of any format.

    An option that is left out is settled by the file's structure, or else asked for in an
    `InputError`. Self-loops are dropped with an `InputWarning`.

    Parameters
    ----------
    path : str or path
        The file, compressed or not, or `-` for standard input. `FILE#SHEET::A,B` picks a
        workbook's sheet and a table's columns.
    format : str, optional
        One of `kempe.io.GRAPH_FORMATS`. It overrides the suffix and the content.
    **options
        encoding : str
            The encoding of a text file that is not in UTF-8, such as `"cp1252"`.
        header : bool
            Whether a table's first row names its columns.
        columns : sequence of str or int
            The columns to read, by name or by number from 1. The others are not looked at.
        delimiter : str
            The character between cells.
        sheet : str
            The sheet of a workbook.
        index : int
            Which graph or layer of many, from 1.
        keep_zeros : bool
            Whether a row of weight 0 is an edge.
        merge_spellings : bool
            Whether `Peru` and `PERÚ` are one vertex. False takes every label as it is typed.
        edge_values : str
            A column or an edge attribute, whose numbers the graph then has as `edge_values`, to
            be given as `couplings`.
        names, contiguity, tolerance, within
            For a map, as in `from_polygons`.

    Returns
    -------
    Graph
        The graph, with the color lists, gaps and attributes that the file gives it.

    Examples
    --------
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
    file = read_file(path, **options)
    reader, *taken = _READERS[format := format or _find_format(file)]
    file.options.limit(taken, f"the {format} format of {file.name}")
    graph: Graph = reader(file)
    graph.sources = file.sources
    return graph


def _find_format(file: InputFile) -> str:
    """Infer a graph file's format from its suffix, or else from its first bytes."""
    by_suffix, suffix = format_of(file.name), suffix_of(file.name)
    if by_suffix in GRAPH_FORMATS and by_suffix not in _EDGE_LISTS:
        return by_suffix
    start = file.raw[: 2**16].removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    found = next((name for name, sign in _SIGNATURES.items() if re.match(sign, start)), None)
    if found is None and (line := re.fullmatch(rb"([?-~]+)(?:\n[?-~\n]*)?", start)):
        # graph6 has no signature, but a line's first byte fixes its length.
        n = start[0] - 63
        found = "graph6" if n == 63 or len(line[1]) == 1 + (n * (n - 1) // 2 + 5) // 6 else None
    if found in GRAPH_FORMATS:
        return found
    if found is None and (by_suffix in _EDGE_LISTS or not suffix):
        return by_suffix or "edgelist"
    what = f"it looks like {found}, which is not" if found else f"{suffix} is not"
    raise file.error(
        f"unknown format: {what} a graph format that kempe reads. Convert the file, or give "
        f"--format, one of {', '.join(GRAPH_FORMATS)}"
    )
