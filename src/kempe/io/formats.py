"""The formats' names, and the file suffixes that stand for them."""

import os
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import PurePath

from kempe.errors import InputError

FilePath = str | os.PathLike[str]

_SUFFIXES = {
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
    "jsonl": "jsonl ndjson",
    "npy": "npy",
}
_BY_SUFFIX = {f".{x}": name for name, suffixes in _SUFFIXES.items() for x in suffixes.split()}

GRAPH_FORMATS = tuple(name for name in _SUFFIXES if name not in ("jsonl", "npy"))
WRITTEN_GRAPH_FORMATS = ("dimacs", "pace", "edgelist", "csv", "tsv", "mtx", "graphml")
MAP_FORMATS = ("geojson", "shapefile", "geopackage")
LAYOUT_FORMATS = ("csv", "tsv", "xlsx")
TABLE_FORMATS = (*LAYOUT_FORMATS, "jsonl", "parquet")
SAMPLE_FORMATS = (*TABLE_FORMATS, "npy")
TEXT_FORMATS = (*WRITTEN_GRAPH_FORMATS, "jsonl", "geojson")


def suffix_of(path: FilePath) -> str:
    """The suffix in lower case, past that of compression, or "" if it says nothing, as `.txt`."""
    suffix = PurePath(re.sub(r"\.(gz|bz2|xz)$", "", os.fspath(path).lower())).suffix
    return "" if suffix in (".txt", ".dat") else suffix


def format_of(path: FilePath) -> str | None:
    """The format that the suffix stands for, if any."""
    return _BY_SUFFIX.get(suffix_of(path))


def require(extra: str, *modules: str) -> None:
    """Raise an InputError that names the optional `extra`, unless all `modules` are installed."""
    if not all(map(find_spec, modules)):
        raise InputError(f"this needs the extra {extra!r} ({', '.join(modules)})")


def output_format(path: FilePath, format: str | None, choices: Sequence[str]) -> str:
    """Choose the format to write: `format`, or the suffix's, or else the first of `choices`.

    The first choice is for a name with no suffix, or with `.txt` or `.dat`. A format that is not
    among `choices` is an InputError.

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
    if format is None and not suffix_of(path):
        return choices[0]
    chosen = format or format_of(path) or suffix_of(path)
    if chosen == "xlsx" and not format:
        # The other kinds of workbook are only read.
        chosen = suffix_of(path)[1:]
    if chosen not in choices:
        raise InputError(f"cannot write {path} as {chosen}: the formats are {', '.join(choices)}")
    return chosen
