"""The formats' names, and the file suffixes that stand for them."""

import bz2
import gzip
import lzma
import os
import re
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

from kempe.errors import InputError

FilePath = str | os.PathLike[str]

_GRAPH_SUFFIXES = {
    "dimacs": "col clq dimacs b",
    "pace": "gr",
    "edgelist": "edgelist edges el ncol",
    "csv": "csv",
    "tsv": "tsv tab",
    "xlsx": "xlsx xlsm xlsb xls ods",
    "parquet": "parquet",
    "adjlist": "adjlist adj",
    "matrix": "",
    "toronto": "stu",
    "mtx": "mtx",
    "metis": "graph metis",
    "graphml": "graphml",
    "gml": "gml",
    "graph6": "g6 graph6",
    "sparse6": "s6 sparse6",
    "gal": "gal",
    "pajek": "net paj",
    "geojson": "geojson",
    "shapefile": "shp zip",
    "geopackage": "gpkg",
}
_RESULT_SUFFIXES = {"jsonl": "jsonl ndjson", "npy": "npy"}
_BY_SUFFIX = {
    f".{suffix}": name
    for name, suffixes in (_GRAPH_SUFFIXES | _RESULT_SUFFIXES).items()
    for suffix in suffixes.split()
}
# These say nothing of what is inside.
PLAIN_SUFFIXES = ("", ".txt", ".dat")
PACKERS: dict[str, Callable[[Any, Any], Any]] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, compresslevel=3, fileobj=file, mtime=0),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}

GRAPH_FORMATS = tuple(_GRAPH_SUFFIXES)
WRITTEN_GRAPH_FORMATS = ("dimacs", "pace", "edgelist", "csv", "tsv", "mtx", "graphml")
MAP_FORMATS = ("geojson", "shapefile", "geopackage")
LAYOUT_FORMATS = ("csv", "tsv", "xlsx")
TABLE_FORMATS = (*LAYOUT_FORMATS, "jsonl", "parquet")
SAMPLE_FORMATS = (*TABLE_FORMATS, "npy")
TEXT_FORMATS = (*WRITTEN_GRAPH_FORMATS, "jsonl", "geojson")


def suffix_of(path: FilePath) -> str:
    """The suffix in lower case, looking past that of compression."""
    return PurePath(re.sub(r"\.(gz|bz2|xz)$", "", os.fspath(path).lower())).suffix


def format_of(path: FilePath) -> str | None:
    """The format that the suffix stands for, if any."""
    return _BY_SUFFIX.get(suffix_of(path))


def output_format(path: FilePath, format: str | None, choices: Sequence[str]) -> str:
    """The format to write: the one given, or the suffix's, or the first for a plain name.

    Parameters
    ----------
    path : str or path
        The file to be written.
    format : str or None
        The format that the user named, if any.
    choices : sequence of str
        The formats that can hold the result.

    Returns
    -------
    str
        One of `choices`.

    Examples
    --------
    >>> output_format("out.jsonl.gz", None, SAMPLE_FORMATS), output_format("-", None, ["csv"])
    ('jsonl', 'csv')
    """
    if format is None and suffix_of(path) in PLAIN_SUFFIXES:
        return choices[0]
    chosen = format or format_of(path) or suffix_of(path)
    if chosen == "xlsx" and not format:
        # The other kinds of workbook are only read.
        chosen = suffix_of(path)[1:]
    if chosen not in choices:
        raise InputError(f"cannot write {path} as {chosen}: the formats are {', '.join(choices)}")
    return chosen
