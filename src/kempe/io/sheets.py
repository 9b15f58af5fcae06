"""The cells of a workbook, through calamine, and of Parquet, through pyarrow."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

import numpy as np

from kempe.io.input_file import InputFile, check_expansion
from kempe.io.table import Table

# The sheet that tells how kempe made a workbook, whose first sheet then has the colors.
_ABOUT = "kempe"
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)><f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v>(0?)</v>)?</c>'
)


def read_sheet(file: InputFile, name: str | None, own: str | None) -> Table:
    """The sheet of a name, or else the only visible one with a table. Merged ranges are filled.

    Of a workbook that kempe wrote, it is the sheet `own` if there is one, or else the first.
    """
    try:
        from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum
    except ImportError:
        raise file.error("a workbook needs the extra 'workbooks' (python-calamine)") from None
    with file.parsing("a workbook"):
        parts = zipfile.ZipFile(io.BytesIO(file.raw)) if file.raw.startswith(b"PK") else None
        check_expansion(len(file.raw), sum(p.file_size for p in parts.filelist) if parts else 0)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.raw))
        seen = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        names = [x for x in book.sheet_names if x == name] if name else seen
        names = [own if own and own in names else names[0]] if _ABOUT in names else names
        members = parts.namelist() if parts else []
        # Of OpenDocument, calamine gives no merged ranges.
        is_ods = "content.xml" in members
        sheets = [book.get_sheet_by_name(x, load_merged_cells=not is_ods) for x in names]
    sheets = [x for x in sheets if x.width > 1] or [x for x in sheets if x.width]
    if len(sheets) != 1:
        choices = ", ".join(repr(x) + " (hidden)" * (x not in seen) for x in book.sheet_names)
        fault = f"no sheet {name!r} has a table" if name else "there is not just one table in it"
        raise file.error(f"{fault}: name one of {choices}, with --sheet or as FILE#SHEET")
    with file.parsing("a workbook"):
        cells = sheets[0].to_python(skip_empty_area=False, preserve_errors=True)
        rows = [[x.value if type(x) is CellError else _whole(x) for x in row] for row in cells]
        merged = [] if is_ods else sheets[0].merged_cell_ranges
        if is_ods and parts and re.search(rb'-spanned="(?!1")', parts.read("content.xml")):
            raise ValueError("it has merged cells: save it as .xlsx, or unmerge them")
        uncomputed = _uncomputed(parts, sheets[0].name) if "xl/workbook.xml" in members else []
    for row, column in uncomputed:
        # A formula with no value may lie outside the range that holds values.
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = "#UNCOMPUTED!"
    width = max(map(len, rows))
    sheet = f"#{sheets[0].name}" * (len(book.sheet_names) > 1)
    file = replace(file, name=file.name + sheet, unit="row")
    table = Table.of_rows(file, (row + [""] * (width - len(row)) for row in rows))
    for (top, left), (bottom, right) in merged:
        table.codes[top : bottom + 1, left : right + 1] = table.codes[top:, left:][:1, :1]
    return table.without_comments()


def _whole(cell: Any) -> Any:
    """A workbook holds every number as a float. Whole ones are shown, and kept, as ints."""
    return int(cell) if type(cell) is float and cell.is_integer() else cell


def _uncomputed(parts: Any, name: str) -> list[tuple[int, int]]:
    """The cells of an .xlsx sheet whose formula has no value, or the 0 that stands in for one."""
    book = parts.read("xl/workbook.xml")
    sheet = next(x for x in ElementTree.fromstring(book).iter() if x.get("name") == name)
    links = ElementTree.fromstring(parts.read("xl/_rels/workbook.xml.rels"))
    target = next(x.attrib["Target"] for x in links if x.get("Id") in sheet.attrib.values())
    stale = b'fullCalcOnLoad="1"' in book
    return [
        (int(row) - 1, sum((x - 64) * 26**i for i, x in enumerate(reversed(letters))) - 1)
        for letters, row, kind, zero in _FORMULA.findall(
            parts.read(f"xl/{target.split('xl/')[-1]}")
        )
        if (stale if zero else b't="str"' not in kind)
    ]


def read_parquet(file: InputFile, numbered: bool) -> Table:
    """A Parquet file, with the index of pandas first, where a CSV file has it.

    The default index, 0, 1, 2 with no name, is left out unless the table may be `numbered` by it.
    """
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with file.parsing("Parquet"):
        table = ParquetFile(pa.BufferReader(file.raw)).read(use_threads=False)
        columns = list(zip(table.column_names, table.columns, strict=True))
        for index in reversed((table.schema.pandas_metadata or {}).get("index_columns", [])):
            if isinstance(index, str):
                columns.sort(key=lambda column: column[0] != index)
            elif index["name"] or (index["start"], index["step"]) != (0, 1) or numbered:
                # A range is stored only as its bounds.
                numbers = np.arange(index["start"], index["stop"], index["step"])
                columns.insert(0, (index["name"] or "", pa.chunked_array([numbers])))
        names = [re.sub(r"__index_level_\d+__", "", str(name)) for name, _ in columns]
        return of_arrow(file, names, [column.combine_chunks() for _, column in columns])


def of_arrow(file: InputFile, names: list[str], columns: list[Any]) -> Table:
    """The table of some Arrow arrays under their names."""
    import pyarrow as pa

    cells, codes = ["", *names], []
    for place, column in enumerate(columns, 1):
        if pa.types.is_nested(column.type):
            column = pa.array([None if x is None else str(x) for x in column.tolist()], pa.string())
        column = column.dictionary_encode()
        codes.append(np.append(place, column.indices.cast("i8").fill_null(-len(cells)).to_numpy()))
        codes[-1][1:] += len(cells)
        cells += column.dictionary.to_pylist()
    lines = np.arange(1, len(codes[0]) + 1, dtype=np.uint32)
    return Table(file, cells, np.column_stack(codes).astype(np.uint32), lines, headed=True)
