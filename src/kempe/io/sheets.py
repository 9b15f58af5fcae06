"""Workbooks and Parquet. They are read as CSV, so that one set of rules reads every table."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any, BinaryIO

from kempe.errors import InputError
from kempe.io.input_file import InputFile, check_expansion, whole
from kempe.io.labels import guarded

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
        cells = list(map(_as_in_csv, row))
        yield [] if str(cells[0]).startswith("#") and set(cells[1:]) <= {""} else cells


def _as_in_csv(cell: Any) -> Any:
    """A workbook holds every number as a float, and text that needs no apostrophe."""
    if isinstance(cell, str):
        return guarded(cell)
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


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


def check_sheet(rows: int, columns: int = 1) -> None:
    """Refuse a sheet that could not be written."""
    if find_spec("xlsxwriter") is None:
        raise InputError("a workbook needs the extra 'workbooks' (XlsxWriter)")
    if rows > 2**20 or columns > 2**14:
        raise InputError(f"a sheet holds {2**20:,} rows of {2**14:,} cells: write CSV instead")


def write_sheet(file: BinaryIO, rows: Iterable[Iterable[Any]]) -> None:
    """A workbook of one sheet. A number stays one if no digit is lost, and all else is text."""
    check_sheet(0)
    from xlsxwriter import Workbook

    book = Workbook(held := io.BytesIO(), {"in_memory": True})
    sheet = book.add_worksheet()
    for row, cells in enumerate(rows):
        for column, cell in ((c, x) for c, x in enumerate(cells) if x is not None):
            if type(cell) in (int, float) and abs(cell) < 1e15:
                failed = sheet.write_number(row, column, cell)
            elif (text := str(cell)).startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take this for its own markup.
                failed = sheet.write_rich_string(row, column, "<", "r", text[2:])
            else:
                failed = sheet.write_string(row, column, text)
            if failed:
                raise InputError(f"row {row + 1:,} does not fit in a sheet: write CSV instead")
    book.close()
    file.write(held.getbuffer())
