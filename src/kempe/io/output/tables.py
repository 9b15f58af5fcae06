"""Writing a table of named columns, such as marginals."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from kempe.io.formats import TABLE_FORMATS, FilePath, output_format
from kempe.io.output.atomic import whole_file
from kempe.io.output.spelling import arrow_column, csv_cell, json_value
from kempe.io.output.workbook import Rows, Styled, check_sheet, write_workbook
from kempe.model.results import Marginals
from kempe.typing import Array

DELIMITERS = {"csv": ",", "tsv": "\t"}


def write_table(
    columns: Mapping[str, Sequence[Any] | Array],
    path: FilePath = "-",
    format: str | None = None,
    *,
    inputs: Iterable[FilePath] = (),
) -> None:
    """Write named columns as a table.

    Parameters
    ----------
    columns : mapping
        The values of each column, by its name. All columns are equally long.
    path : path, default "-"
        The file, or "-" for standard output.
    format : {"csv", "tsv", "xlsx", "jsonl", "parquet"}, optional
        By default it follows the path's suffix.
    inputs : iterable of path, optional
        Files that must not be overwritten.

    Examples
    --------
    >>> write_table({"plot": [1, 2], "crop": ["oats", "rye"]})
    plot,crop
    1,oats
    2,rye
    """
    values = [c.tolist() if isinstance(c, np.ndarray) else list(c) for c in columns.values()]
    format = check_table(max(map(len, values), default=0), path, format)
    with whole_file(path, inputs) as file:
        write_columns(file, list(columns), values, format)


def write_columns(file: BinaryIO, names: list[str], columns: list[list[Any]], format: str) -> None:
    """Write columns, whose names may repeat, to an open file."""
    rows = zip(*columns, strict=True)
    if format == "parquet":
        import pyarrow as pa
        from pyarrow import parquet

        parquet.write_table(pa.table(list(map(arrow_column, columns)), names=names), file)
    elif format == "jsonl":
        keys = [f"{json_value(name)}:" for name in names]
        pairs = (map(str.__add__, keys, map(json_value, row)) for row in rows)
        lines = ("{" + ",".join(items) + "}\n" for items in pairs)
        file.writelines(line.encode(errors="backslashreplace") for line in lines)
    elif format == "xlsx":
        write_workbook(file, {"table": chain([map(Styled, names)], rows)})
    else:
        write_delimited(file, chain([names], rows), format)


def check_table(rows: int, path: FilePath, format: str | None) -> str:
    """The format for `write_table`, or an error if it cannot hold so many rows."""
    if (format := output_format(path, format, TABLE_FORMATS)) == "xlsx":
        check_sheet(1 + rows)
    return format


def write_delimited(file: BinaryIO, rows: Rows, format: str) -> None:
    """Write rows as CSV or TSV. None is an empty cell."""
    cells = (("" if x is None else csv_cell(x) for x in row) for row in rows)
    lines = (DELIMITERS[format].join(row) + "\n" for row in cells)
    file.writelines(line.encode(errors="backslashreplace") for line in lines)


def write_marginals(marginals: Marginals, path: FilePath = "-", format: str | None = None) -> None:
    """Write a row `vertex,color,probability,stderr` for each vertex and color.

    Parameters
    ----------
    marginals : Marginals
        The result of `kempe.marginals`.
    path : path, default "-"
        The file, or "-" for standard output. It may not be the graph's own file.
    format : {"csv", "tsv", "xlsx", "jsonl", "parquet"}, optional
        By default it follows the path's suffix.
    """
    columns: dict[str, Any] = {
        "vertex": [label for label in marginals.nodes for _ in marginals.palette],
        "color": list(marginals.palette) * len(marginals.nodes),
        "probability": marginals.array.reshape(-1),
        "stderr": marginals.stderr.reshape(-1),
    }
    write_table(columns, path, format, inputs=marginals.graph.sources)
