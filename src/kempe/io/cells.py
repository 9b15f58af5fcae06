"""The first stage of reading a table: from a file's bytes to a rectangle of cells."""

import re
from collections.abc import Container
from itertools import islice

import numpy as np

from kempe.io.formats import format_of
from kempe.io.input_file import PARQUET, WORKBOOK, InputFile
from kempe.io.labels import SHEET_ERROR
from kempe.io.sheets import read_parquet, read_sheet
from kempe.io.table import Table
from kempe.kernels.io.text import SLOT, move_slots, number_cells, split_cells
from kempe.typing import Array

BLANKS = " "
# Past so many cells, a rectangle must not be nearly all padding for a few long rows.
_ALWAYS_PADDED = 2**24
_CELLS_AT_ONCE = 2**17
_QUOTED = r'"(?:[^"]|"")*+"'
_LINE_OF_CELLS = re.compile(r"(?m)^ *+(?!%|#(?![^\s,;]++[,;\t]#))[^\n\t ;,|:=]*+[\t ;,|:=] *+.*")
# NetworkX ends an edge's line in a dictionary.
_ATTRIBUTES = r"\{(?:\}|'[^'\n]*':.*\})"
_ZERO_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?-?0(?:\.0)?[,)}]")


def read_table(file: InputFile, delimiter: str | None = None, folding: bool = False) -> Table:
    """The cells of a graph's file as texts, without comments, blank rows, margins and padding."""
    return read_cells(file, (), delimiter, folding).tidied().trimmed()


def read_cells(
    file: InputFile, keys: Container[str] | None, usual: str | None = None, folding: bool = False
) -> Table:
    """Read a text file, a workbook or Parquet into a `Table` of cells that are not yet tidied.

    `keys` are texts expected in the first column. They help to find the delimiter, and a line that
    starts with one is no comment. With None, no line is one. `usual` is the format's delimiter, if
    it has one. If a few rows are far longer than the rest, `folding` makes a row (first cell, cell)
    of each cell, where otherwise that is an error.
    """
    options = file.options
    if (options.delimiter or usual) and file.raw.startswith((*WORKBOOK, PARQUET)):
        raise file.error("it is not text, so it has no --delimiter")
    if file.raw.startswith(WORKBOOK):
        # Users add their results to the table of a field book, which is then read as a roster.
        return read_sheet(file, "table" if keys is None else None)
    if options.sheet is not None:
        raise file.error("it is not a workbook, so it has no sheets")
    if file.raw.startswith(PARQUET):
        return read_parquet(file, numbered=bool(keys))
    declared = re.match(r'"?sep=(.)"?\n', file.text)
    delimiter = options.delimiter or usual or (declared and declared[1])
    delimiter = delimiter or _find_delimiter(file, keys or ())
    text = file.text[declared.end() - 1 :] if declared else file.text
    text = text if keys is None else _without_comments(text, delimiter, keys)
    text = _without_attributes(file, text, delimiter) if "{" in text and keys == () else text
    texts, codes, sizes = _split(file, text, delimiter)
    lines, width = np.flatnonzero(sizes).astype(np.uint32) + 1, int(sizes.max())
    sizes = sizes[sizes > 0].astype(np.int64)
    if len(sizes) * width == codes.size:
        return Table(file, texts, codes.reshape(len(sizes), width), lines, delimiter)
    if len(sizes) * width <= max(_ALWAYS_PADDED, 8 * codes.size):
        rectangle = np.zeros((len(sizes), width), np.uint32)
        rectangle[np.arange(width) < sizes[:, None]] = codes
    elif folding:
        rectangle = np.column_stack([codes[starts := sizes.cumsum() - sizes].repeat(sizes), codes])
        rectangle[starts, 1], lines = 0, lines.repeat(sizes)
    else:
        message = f"it has {width:,} cells, far more than other lines: is this --format adjlist?"
        raise file.error(message, int(lines[sizes.argmax()]))
    return Table(file, texts, rectangle, lines, delimiter, ragged=True)


def _find_delimiter(file: InputFile, keys: Container[str]) -> str:
    """Guess the delimiter from the first 200 lines that have several cells.

    It is the one that most often follows one of `keys`, the texts expected in the first column, or
    else the one in most lines. A space is never chosen for a CSV file.
    """
    lines = [match[0][:2000] for match in islice(_LINE_OF_CELLS.finditer(file.text), 200)]
    bare = [re.sub(rf"{_QUOTED}|{_ATTRIBUTES}|\s#\s.*", "_", line).strip(" ") for line in lines]
    bare = [line for line in bare if re.search(r"[\t ;,|]", line)]
    votes = {mark: sum(mark in line for line in bare) for mark in "\t;,|"}
    best = max(votes, key=votes.__getitem__)
    # Lines of numbers may mix tabs and spaces, or end in a weight with a decimal comma.
    numeric = all(re.match(r"[0-9]++[ \t]++[0-9]++(?:\s|$)", line) for line in bare)
    blanks = BLANKS * (format_of(file.name) not in ("csv", "tsv"))
    best = BLANKS if blanks and (numeric or 2 * votes[best] < len(bare)) else best

    def keys_before(mark: str) -> int:
        return sum(line.split(mark)[0].strip(' "') in keys for line in lines if mark in line)

    fitting = max(sorted([best, *"\t;,|:=", *blanks], key=BLANKS.__eq__), key=keys_before)
    return fitting if keys_before(fitting) else best


def _without_comments(text: str, delimiter: str, keys: Container[str]) -> str:
    if not any(sign in text for sign in "#%`"):
        return text
    # Where a second cell starts with #, as in a network of hashtags, so may a first.
    mark = re.escape(delimiter)
    tagged = rf"(?m)^#?[^\s#%{mark}][^\n{mark}]*+{mark}(?!{SHEET_ERROR})#[^\s#]"
    sign = "#[ #]" if f"{delimiter}#" in text and re.search(tagged, text) else "#"
    comment = re.compile(rf"\n[ \t]*+(?!{SHEET_ERROR})((?:%|{sign}|```)[^\n{mark}]*).*")
    text = comment.sub(lambda line: line[0] if line[1] in keys else "\n", "\n" + text)[1:]
    trailing = delimiter == BLANKS and "#" in text
    return re.sub(rf"({_QUOTED})|[ \t]#(?!\S).*", r"\1", text) if trailing else text


def _without_attributes(file: InputFile, text: str, delimiter: str) -> str:
    """Remove the dictionary of attributes with which NetworkX ends each edge's line.

    A weight of 0 stays as a third cell, so that the user is asked whether that is an edge.
    """
    mark = re.escape(delimiter)
    if re.search(rf"(?m)^[^\n\t{mark}]++{mark}{_ATTRIBUTES}$", text[: 2**16]):
        raise file.error("this is NetworkX's multiline adjacency list: save it with write_adjlist")
    tail = re.compile(rf"({_QUOTED})|[\t{mark}]{_ATTRIBUTES}(?=\n|$)")
    zero = f"{delimiter}0.0"
    return tail.sub(lambda match: match[1] or zero * bool(_ZERO_WEIGHT.search(match[0])), text)


def _split(file: InputFile, text: str, delimiter: str) -> tuple[list[str], Array, Array]:
    """Split delimited text into its distinct texts, each cell's index among them, and row sizes.

    The last array has the number of cells in the row that starts on each line. pyarrow is not used,
    since it reads only rows of equal length, and numbers texts five times more slowly.
    """
    mark = delimiter if delimiter.isascii() else "\x1f"
    text = text.replace("\t" if delimiter == BLANKS else delimiter, mark)
    data = (file.data if text is file.text else text.encode()) + b"\n"
    content, sizes = np.empty(len(data), np.uint8), np.zeros(data.count(b"\n"), np.uint32)
    offsets = np.zeros(data.count(mark.encode()) + len(sizes) + 1, np.uint32)
    closed = split_cells(np.frombuffer(data, np.uint8), ord(mark), content, offsets, sizes)
    if closed < len(sizes):
        raise file.error("a quotation mark is not closed", int(closed) + 1)
    codes, pool = np.empty(sizes.sum(), np.uint32), np.empty(len(data), np.uint8)
    slots, pooled = np.zeros(SLOT, np.uint32), np.zeros(2, np.int64)
    for start in range(0, len(codes), _CELLS_AT_ONCE):
        some = codes[start : start + _CELLS_AT_ONCE]
        if slots.size < (wanted := SLOT << int(3 * (pooled[0] + len(some)) // 2).bit_length()):
            move_slots(slots, slots := np.zeros(wanted, np.uint32))
        number_cells(content, offsets[start:], slots, pool, pooled, some)
    texts = str(pool[: pooled[1]].data, "utf-8").replace(mark, delimiter)
    return ["", *texts.split("\r")[:-1]], codes, sizes
