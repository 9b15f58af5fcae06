"""Writing a workbook, through XlsxWriter."""

import io
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZipFile

from kempe.errors import InputError
from kempe.io.formats import require
from kempe.io.output.guard import SIGNATURE, WORKBOOK_PROPERTIES, workbook_signature

Rows = Iterable[Iterable[Any]]

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14
# Fitting the columns' widths takes longer than writing the cells.
_MOST_FITTED_ROWS = 5000
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class Styled(NamedTuple):
    """A cell's value, and the items of its XlsxWriter format."""

    value: Any
    style: tuple[tuple[str, Any], ...] = (("bold", True),)


def check_sheet(rows: int, columns: int = 1) -> None:
    """Raise InputError if XlsxWriter is missing, or Excel has no room for a sheet of this size."""
    require("workbooks", "xlsxwriter")
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(
            f"a sheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} cells, but this needs {rows:,} "
            f"rows of {columns:,}: write CSV instead"
        )


def write_workbook(file: BinaryIO, sheets: Mapping[str, Rows]) -> None:
    """Write sheets by name. Numbers, dates and truth values keep their types; all else is text."""
    from xlsxwriter import Workbook

    book = Workbook(held := io.BytesIO(), {"in_memory": True})
    book.set_properties({"comments": SIGNATURE})
    format_of = cache(lambda style: book.add_format(dict(style)))
    for name, rows in sheets.items():
        sheet = book.add_worksheet(name)
        # A layout is printed to be taken into the field, so it is one page wide.
        sheet.fit_to_pages(1, 0)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                value, style = cell if isinstance(cell, Styled) else (cell, ())
                if value is not None and _write_cell(sheet, (row, column), value, style, format_of):
                    raise InputError(f"row {row + 1:,} does not fit in a sheet: write CSV instead")
        if (sheet.dim_rowmax or 0) < _MOST_FITTED_ROWS:
            sheet.autofit()
    book.close()
    # The signature lets a rerun tell that nothing in the workbook has changed since.
    with ZipFile(held) as unsigned, ZipFile(signed := io.BytesIO(), "w") as copy:
        for part in unsigned.filelist:
            content = unsigned.read(part)
            if part.filename == WORKBOOK_PROPERTIES:
                content = content.replace(SIGNATURE.encode(), workbook_signature(unsigned))
            copy.writestr(part, content)
    file.write(signed.getbuffer())


def _write_cell(sheet: Any, place: tuple[int, int], value: Any, style: Any, format_of: Any) -> int:
    """Write one cell according to its type. Return XlsxWriter's code, which is 0 on success."""
    # A longer number would lose digits.
    if isinstance(value, int | float) and abs(value) < 1e15:
        return sheet.write(*place, value, format_of(style))
    # A workbook has no time zones, and no year before 1900.
    if getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900:
        for pattern in (x for kind, x in _TIME_FORMATS.items() if isinstance(value, kind)):
            return sheet.write_datetime(*place, value, format_of((*style, ("num_format", pattern))))
    if (text := str(value)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup.
        return sheet.write_rich_string(*place, "<", "r", text[2:])
    return sheet.write_string(*place, text, format_of(style))
