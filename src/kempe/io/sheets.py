"""The cells of a workbook, through calamine, and of Parquet, through pyarrow."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np

from kempe.io.formats import require
from kempe.io.input_file import InputFile, check_expansion
from kempe.io.table import Table

# The sheet that tells how kempe made a workbook, whose first sheet then has the colors.
_ABOUT = "kempe"
_PARQUET_ROWS = 2**18
_FORMULA = re.compile(
    rb'<c (r="\w+")([^>]*)><f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v>(0?)</v>)?</c>'
)
# A whole number, 7 or 7.0, in one of some styles. Its formula, if it has one, is of no use here.
_STYLED = (
    rb'<c (r="\w+")(?: t="n")? s="(%b)"(?: t="n")?>'
    rb"(?:<f\b[^>]*>(?:[^<]*</f>)?)?<v>(\d+)(?:\.0)?</v></c>"
)
_TEXT = b'<c %b t="str"><v>%b</v></c>'
# OpenDocument also has each cell's text as it is shown.
_PADDED = re.compile(rb'"float" office:value="\d+"(?=[^>]*>\s*<text:p>0\d+<)')


def read_sheet(file: InputFile, own: str | None) -> Table:
    """Read the sheet that the user named, or else the only visible one that has a table.

    Of a workbook that kempe wrote, it is the sheet `own` if there is one, or else the first.
    """
    require("workbooks", "python_calamine")
    from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

    name, is_ods = file.options.sheet, b"mimetypeapplication/vnd.oasis" in file.raw[:100]
    with file.parsing("a workbook"):
        book = CalamineWorkbook.from_filelike(_as_shown(file.raw))
        seen = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        names = [x for x in book.sheet_names if x == name] if name else seen
        names = [own if own and own in names else names[0]] if _ABOUT in names else names
        sheets = [book.get_sheet_by_name(x, load_merged_cells=not is_ods) for x in names]
    sheets = [x for x in sheets if x.width > 1] or [x for x in sheets if x.width]
    if len(sheets) != 1:
        choices = ", ".join(repr(x) + " (hidden)" * (x not in seen) for x in book.sheet_names)
        fault = f"no sheet {name!r} has a table" if name else "there is not just one table in it"
        raise file.error(f"{fault}: name one of {choices}, with --sheet or as FILE#SHEET")
    cells = sheets[0].to_python(skip_empty_area=False, preserve_errors=True)
    rows = ([x.value if type(x) is CellError else _whole(x) for x in row] for row in cells)
    sheet = f"#{sheets[0].name}" * (len(book.sheet_names) > 1)
    table = Table.of_rows(replace(file, name=file.name + sheet, unit="row"), rows)
    for (top, left), (bottom, right) in [] if is_ods else sheets[0].merged_cell_ranges:
        table.codes[top : bottom + 1, left : right + 1] = table.codes[top:, left:][:1, :1]
    return table.without_comments()


def _whole(cell: Any) -> Any:
    """A workbook holds every number as a float. Whole ones are shown, and kept, as ints."""
    return int(cell) if type(cell) is float and cell.is_integer() else cell


def _as_shown(raw: bytes) -> io.BytesIO:
    """A copy of a workbook in which the cells that calamine would misread have become text.

    These are numbers that are shown with leading zeros, and formulas with no value, or with the 0
    that stands in for one.
    """
    if not raw.startswith(b"PK"):
        return io.BytesIO(raw)
    book = ZipFile(io.BytesIO(raw))
    check_expansion(len(raw), sum(part.file_size for part in book.filelist))
    parts = {name: book.read(name) for name in book.namelist()}
    styles = ElementTree.fromstring(parts.get("xl/styles.xml", b"<none/>"))
    codes = {x.get("numFmtId"): x.get("formatCode", "") for x in styles.iterfind(".//{*}numFmt")}
    formats = (codes.get(x.get("numFmtId"), "") for x in styles.iterfind("{*}cellXfs/{*}xf"))
    widths = {b"%d" % i: len(x) for i, x in enumerate(formats) if re.fullmatch("00+", x)}
    stale = b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b"")

    def uncomputed(cell: re.Match[bytes]) -> bytes:
        lacks_value = stale if cell[3] else b't="str"' not in cell[2]
        return _TEXT % (cell[1], b"#UNCOMPUTED!") if lacks_value else cell[0]

    def padded(cell: re.Match[bytes]) -> bytes:
        return _TEXT % (cell[1], cell[3].zfill(widths[cell[2]]))

    with ZipFile(copy := io.BytesIO(), "w") as edited:
        for name, xml in parts.items():
            if name.startswith("xl/worksheets/"):
                xml = _FORMULA.sub(uncomputed, xml)
                xml = re.sub(_STYLED % b"|".join(widths), padded, xml) if widths else xml
            elif name == "content.xml" and re.search(rb'-spanned="(?!1")', xml):
                # Of OpenDocument, calamine gives no merged ranges.
                raise ValueError("it has merged cells: save it as .xlsx, or unmerge them")
            elif name == "content.xml":
                xml = _PADDED.sub(b'"string"', xml)
            edited.writestr(name, xml)
    return io.BytesIO(copy.getvalue())


def read_parquet(file: InputFile, numbered: bool) -> Table:
    """Read a Parquet file as a `Table`, with the index of pandas first, where CSV has it.

    The default index, 0, 1, 2 with no name, is left out unless `numbered` says that it may name the
    vertices or colors.
    """
    with file.parsing("Parquet"):
        table = _parquet(file).read(use_threads=False)
        for index in reversed((table.schema.pandas_metadata or {}).get("index_columns", [])):
            if isinstance(index, str):
                table = table.select(sorted(table.column_names, key=index.__ne__))
            elif index["name"] or (index["start"], index["step"]) != (0, 1) or numbered:
                # A range is stored only as its bounds.
                numbers = np.arange(index["start"], index["stop"], index["step"])
                table = table.add_column(0, str(index["name"] or ""), [numbers])
        return _of_arrow(file, table.column_names, [x.combine_chunks() for x in table.columns])


def parquet_batches(file: InputFile, names: list[str]) -> Iterator[Table] | None:
    """The rows of some columns of a Parquet file, a piece at a time, or None if it lacks one."""

    def batches() -> Iterator[Table]:
        with file.parsing("Parquet"):
            for batch in _parquet(file).iter_batches(_PARQUET_ROWS, columns=names):
                table = _of_arrow(file, names, batch.columns).select(slice(1, None))
                texts = ["" if cell is None else str(cell) for cell in table.texts]
                yield replace(table, texts=texts, lines=table.lines * 0)

    with file.parsing("Parquet"):
        return batches() if set(names) <= set(_parquet(file).schema_arrow.names) else None


def _parquet(file: InputFile) -> Any:
    from pyarrow import BufferReader, parquet

    return parquet.ParquetFile(BufferReader(file.raw))


def _of_arrow(file: InputFile, names: list[str], columns: list[Any]) -> Table:
    """Convert Arrow arrays to the columns of a `Table`, with `names` as its first row."""
    import pyarrow as pa

    cells, codes = ["", *(re.sub(r"__index_level_\d+__", "", name) for name in names)], []
    for place, column in enumerate(columns, 1):
        if pa.types.is_nested(column.type):
            column = pa.array([None if x is None else str(x) for x in column.tolist()], pa.string())
        column = column.dictionary_encode()
        codes.append(np.append(place, column.indices.cast("i8").fill_null(-len(cells)).to_numpy()))
        codes[-1][1:] += len(cells)
        cells += column.dictionary.to_pylist()
    lines = np.arange(1, len(codes[0]) + 1, dtype=np.uint32)
    return Table(file, cells, np.column_stack(codes).astype(np.uint32), lines, headed=True)
