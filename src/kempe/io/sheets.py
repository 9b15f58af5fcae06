"""Workbooks and Parquet, turned into CSV so that one set of rules reads every table."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from kempe.io.input_file import InputFile, check_expansion, whole

WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1\x15"


def as_csv(file: InputFile) -> InputFile | None:
    """The file as comma-separated text, or None if it is text already."""
    if file.raw.startswith(WORKBOOK):
        return InputFile(file.name, _csv(_sheet_rows(file)))
    if file.sheet is not None:
        raise file.error("it is not a workbook, so it has no sheets")
    if not file.raw.startswith(PARQUET):
        return None
    with file.parsing("Parquet"):
        return InputFile(file.name, whole(file.name, _parquet_lines(file)).raw, headed=True)


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()


def _sheet_rows(file: InputFile) -> Iterator[list[Any]]:
    try:
        from python_calamine import CalamineWorkbook
    except ImportError:
        raise file.error("a workbook needs the extra 'workbooks' (python-calamine)") from None
    with file.parsing("a workbook"):
        if zipfile.is_zipfile(packed := io.BytesIO(file.raw)):
            check_expansion(
                len(file.raw), sum(p.file_size for p in zipfile.ZipFile(packed).filelist)
            )
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.raw))
        names = [name for name in book.sheet_names if file.sheet in (None, name)]
        sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.width > 1]
    if len(sheets) != 1:
        choices = ", ".join(map(repr, book.sheet_names))
        raise file.error(
            f"name a sheet that has a table, with --sheet or as FILE#SHEET: one of {choices}"
        )
    for row in sheets[0].to_python(skip_empty_area=False):
        # A workbook holds every number as a float.
        cells = [
            int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row
        ]
        yield [] if str(cells[0]).startswith("#") and set(cells[1:]) <= {""} else cells


def _parquet_lines(file: InputFile) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow.csv import WriteOptions, write_csv
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(pa.BufferReader(file.raw))
    # pandas puts its index last here, and first in a CSV file.
    index = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    names = sorted(parquet.schema_arrow.names, key=lambda name: name not in index)
    yield _csv([["" if name.startswith("__index_level_") else name for name in names]])
    for batch in parquet.iter_batches(use_threads=False):
        columns = [batch[name] for name in names]
        for place, column in enumerate(columns):
            if pa.types.is_nested(column.type):
                columns[place] = pa.array([None if x is None else str(x) for x in column.tolist()])
        write_csv(
            pa.table(columns, names), lines := io.BytesIO(), WriteOptions(include_header=False)
        )
        yield lines.getvalue()
