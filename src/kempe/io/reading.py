"""Reading a graph from a file of any format."""

import re

from kempe.arguments import one_of, whole_number
from kempe.errors import InputError
from kempe.io.dimacs import read_dimacs
from kempe.io.edgelist import read_edge_list
from kempe.io.formats import GRAPH_FORMATS, PLAIN_SUFFIXES, FilePath, format_of, suffix_of
from kempe.io.gal import read_gal
from kempe.io.headers import Columns
from kempe.io.matrix_market import read_matrix_market
from kempe.io.metis import read_metis
from kempe.io.neighbors import matrix_graph, read_adjacency_list
from kempe.io.networkx_formats import read_gml, read_graph6, read_graphml
from kempe.io.source import Source, read_source
from kempe.io.table import read_table
from kempe.model.graph import Graph

_EDGE_LISTS = ("edgelist", "csv", "tsv")
_APPLIES_TO = {
    "header": (*_EDGE_LISTS, "adjlist"),
    "columns": _EDGE_LISTS,
    "delimiter": (*_EDGE_LISTS, "adjlist", "matrix"),
    "index": ("graphml", "graph6", "sparse6"),
}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}
_COMMENTS = rb"(?:\s|[#%].*+|//.*+)*+"
# How a file of each format begins. Those that kempe does not read are here to be named.
_SIGNATURES = {
    "dimacs": rb"(?:\s|[c#%].*+)*+p[ \t]+[a-z]+[ \t]+-?\d+[ \t]+-?\d",
    "mtx": rb"\s*%+MatrixMarket",
    "graphml": rb"(?s)\s*(?=<).*?<graphml",
    "gml": _COMMENTS + rb"(?:(?:Creator|Version)\b.*+\s*+)*+graph\s*\[",
    "graph6": rb">>graph6<<",
    "sparse6": rb">>sparse6<<|:[?-~]+(?:\n|\Z)",
    "XML or HTML": rb"\s*<(?:\?xml|!DOCTYPE|!doctype|html|gexf)",
    "JSON": rb'\s*(?:\{\s*["}]|\[\s*[\[{"\]])',
    "Graphviz DOT": _COMMENTS + rb"(?:strict\s+)?(?:di)?graph\b[^\n{,]*\s*\{",
    "Pajek": _COMMENTS + rb"\*(?i:vertices|network)",
    "a tree decomposition": rb"(?:\s|c.*+)*+s td \d",
    "a workbook or zip archive": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1\x15",
    "NumPy": rb"\x93NUMPY",
    "bzip2, xz or zstd": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
}


def read_graph(
    path: FilePath,
    format: str | None = None,
    *,
    header: bool | None = None,
    columns: Columns | None = None,
    delimiter: str | None = None,
    index: int | None = None,
) -> Graph:
    """Read a graph from a file, gzipped or not, or from standard input if `path` is `-`.

    `format` overrides the suffix and the content. For an edge list, `header` says whether the
    first row names the columns, `columns` picks an edge's two by name or by number from 1, and
    `delimiter` is the character between cells. `index` picks one graph of many, from 1.
    Self-loops are dropped with an `InputWarning`.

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
    if header not in (None, True, False):
        raise InputError(f"header must be True, False or None, not {header!r}")
    if index is not None:
        index = whole_number("index", index, 1)
    columns, delimiter = _checked_columns(columns), _checked_delimiter(delimiter)
    source = read_source(path)
    format = format or _find_format(source, path)
    given = {"header": header, "columns": columns, "delimiter": delimiter, "index": index}
    for option, formats in _APPLIES_TO.items():
        if given[option] is not None and format not in formats:
            raise source.error(f"--{option} does not apply to the {format} format")
    readers = {
        "dimacs": lambda: read_dimacs(source),
        "pace": lambda: read_dimacs(source),
        **dict.fromkeys(_EDGE_LISTS, lambda: read_edge_list(source, header, columns, delimiter)),
        "adjlist": lambda: read_adjacency_list(source, header, delimiter),
        "matrix": lambda: matrix_graph(read_table(source, delimiter)),
        "mtx": lambda: read_matrix_market(source),
        "metis": lambda: read_metis(source),
        "graphml": lambda: read_graphml(source, index),
        "gml": lambda: read_gml(source),
        "graph6": lambda: read_graph6(source, index),
        "sparse6": lambda: read_graph6(source, index),
        "gal": lambda: read_gal(source),
    }
    try:
        return readers[format]()
    except MemoryError:
        raise source.error("there is not enough memory to read it") from None


def _checked_columns(columns: Columns | None) -> Columns | None:
    if columns is None:
        return None
    names = columns.split(",") if isinstance(columns, str) else columns
    if not isinstance(names, list | tuple) or len(names) != 2 or str(names[0]) == str(names[1]):
        raise InputError(f"columns must be two different names or numbers, not {columns!r}")
    return [str(name).strip() for name in names]


def _checked_delimiter(delimiter: str | None) -> str | None:
    if delimiter is None:
        return None
    mark = _DELIMITERS.get(str(delimiter), delimiter)
    if not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n\0' or mark.isalnum():
        raise InputError(f"delimiter must be a punctuation mark, tab or space, not {delimiter!r}")
    return mark


def _find_format(source: Source, path: FilePath) -> str:
    by_suffix = format_of(path)
    if by_suffix in GRAPH_FORMATS and by_suffix not in _EDGE_LISTS:
        return by_suffix
    start = source.raw[: 2**16].removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    found = next((name for name, sign in _SIGNATURES.items() if re.match(sign, start)), None)
    if found is None and _is_graph6(start.partition(b"\n")[0].strip()):
        found = "graph6" if re.fullmatch(rb"[?-~\n]+", start) else None
    if found in GRAPH_FORMATS:
        return found
    if found is None and (by_suffix in _EDGE_LISTS or suffix_of(path) in PLAIN_SUFFIXES):
        return by_suffix or "edgelist"
    what = f"it looks like {found}, which is not" if found else f"{suffix_of(path)} is not"
    raise source.error(
        f"unknown format: {what} a graph format that kempe reads. Convert the file, or give "
        f"--format, one of {', '.join(GRAPH_FORMATS)}"
    )


def _is_graph6(line: bytes) -> bool:
    # It has no signature, but its first byte fixes its length.
    n = line[0] - 63 if line else -1
    return n == 63 or (n >= 0 and len(line) == 1 + (n * (n - 1) // 2 + 5) // 6)
