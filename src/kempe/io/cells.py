"""The one path from a file's bytes to a table's cells."""

import re
from collections import defaultdict
from itertools import count, islice

import numpy as np

from kempe.io.formats import format_of
from kempe.io.input_file import InputFile
from kempe.io.labels import SHEET_ERROR, Names, unguarded
from kempe.io.sheets import as_csv
from kempe.io.table import Table
from kempe.kernels.io.text import SLOT, cell_to_a_line, move_slots, number_cells
from kempe.typing import Array

BLANKS = " "
_PADDING = " \t\xa0\u200b\ufeff"
_UNTIDY = re.compile(rf"\r(?:['{_PADDING}]|(?<=[{_PADDING}]\r))|\0")
_QUOTED = r'"(?:[^"]|"")*+"'
_LINE_OF_CELLS = re.compile(r"(?m)^ *+(?!%|#(?![^\s,;]++[,;\t]#))[^\n\t ;,|:=]*+[\t ;,|:=] *+.*")
# NetworkX ends an edge's line in a dictionary.
_ATTRIBUTES = r"\{(?:\}|'[^'\n]*':.*\})"
_ZERO_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?-?0(?:\.0)?[,)}]")


def read_table(file: InputFile, delimiter: str | None = None, keys: Names | None = None) -> Table:
    """Split a file into cells, without comments, blank rows and the spaces around a cell.

    `keys` are texts expected in the first column. They help to find the delimiter.
    """
    if converted := as_csv(file):
        file, delimiter = converted, ","
    declared = re.match(r'"?sep=(.)"?\n', file.text)
    delimiter = delimiter or (declared[1] if declared else _find_delimiter(file, keys))
    text = _without_comments(file.text[declared.end() - 1 :] if declared else file.text, delimiter)
    if "{" in text and keys is None:
        text = _without_attributes(file, text, delimiter)
    texts, codes, ends = _split(file, text, delimiter)
    starts = np.concatenate([[0], np.flatnonzero(ends) + 1])
    lines = np.arange(1, len(starts) + 1, dtype=np.uint32)
    if '"' in text and "\0" in "".join(texts):
        breaks = np.array([cell.count("\0") for cell in texts])[codes]
        lines[1:] += breaks.cumsum(dtype=np.uint32)[starts[1:] - 1]
    if not ends[-1]:
        raise file.error("a quotation mark is not closed", int(lines[-1]))
    texts, codes = _tidied(texts, codes, delimiter)
    places = np.arange(codes.size, dtype=np.int32)
    places -= np.repeat(starts[:-1].astype(np.int32), np.diff(starts))
    if not codes.all():
        filled = codes > 0
        starts = np.append(0, filled.cumsum(dtype=np.uint32)[starts[1:] - 1])
        codes, places = codes[filled], places[filled]
        places -= places.min(initial=2**31 - 1)
        if delimiter == BLANKS:
            places = (np.arange(codes.size) - starts[:-1].repeat(np.diff(starts))).astype(np.int32)
    kept = np.diff(starts) > 0
    starts = np.append(starts[:-1][kept], codes.size)
    return Table(file, delimiter, texts, codes, places, starts, lines[:-1][kept])


def _find_delimiter(file: InputFile, keys: Names | None) -> str:
    lines = [match[0][:2000] for match in islice(_LINE_OF_CELLS.finditer(file.text), 200)]
    bare = [re.sub(rf"{_QUOTED}|{_ATTRIBUTES}|\s#\s.*", "_", line).strip(" ") for line in lines]
    bare = [line for line in bare if re.search(r"[\t ;,|]", line)]
    votes = {mark: sum(mark in line for line in bare) for mark in "\t;,|"}
    best = max(votes, key=votes.__getitem__)
    # Lines of numbers may mix tabs and spaces, or end in a weight with a decimal comma.
    numeric = all(re.match(r"[0-9]++[ \t]++[0-9]++(?:\s|$)", line) for line in bare)
    spreadsheet = format_of(file.name) in ("csv", "tsv")
    if not votes[best] or (not spreadsheet and (numeric or 2 * votes[best] < len(bare))):
        best = BLANKS

    def keys_before(mark: str) -> int:
        firsts = (line.split(mark)[0].strip(' "') for line in lines if mark in line)
        return sum(first in keys for first in firsts) if keys else 0

    fitting = max(sorted([best, *"\t;,|:= "], key=BLANKS.__eq__), key=keys_before)
    return fitting if keys_before(fitting) else best


def _without_comments(text: str, delimiter: str) -> str:
    if not any(sign in text for sign in "#%`"):
        return text
    # Where a second cell starts with #, as in a network of hashtags, so may a first.
    mark = re.escape(delimiter)
    tagged = rf"(?m)^#?[^\s#%{mark}][^\n{mark}]*+{mark}#[^\s#]"
    sign = "#[ #]" if f"{delimiter}#" in text and re.search(tagged, text) else "#"
    text = re.sub(rf"\n[ \t]*+(?!{SHEET_ERROR})(?:%|{sign}|```).*", "\n", "\n" + text)[1:]
    trailing = delimiter == BLANKS and "#" in text
    return re.sub(rf"({_QUOTED})|[ \t]#(?!\S).*", r"\1", text) if trailing else text


def _without_attributes(file: InputFile, text: str, delimiter: str) -> str:
    """Take NetworkX's dictionaries off the lines, but keep a weight of 0."""
    mark = re.escape(delimiter)
    if re.search(rf"(?m)^[^\n\t{mark}]++{mark}{_ATTRIBUTES}$", text[: 2**16]):
        raise file.error("this is NetworkX's multiline adjacency list: save it with write_adjlist")
    tail = re.compile(rf"({_QUOTED})|[\t{mark}]{_ATTRIBUTES}(?=\n|$)")
    zero = f"{delimiter}0.0"
    return tail.sub(lambda match: match[1] or zero * bool(_ZERO_WEIGHT.search(match[0])), text)


def _split(file: InputFile, text: str, delimiter: str) -> tuple[list[str], Array, Array]:
    """The distinct texts, each cell's index among them, and whether it ends a row."""
    import pyarrow as pa
    from pyarrow import csv

    if delimiter == BLANKS:
        text = text.replace("\t", " ")
    elif ' "' in text:
        text = re.sub(rf"(?<![^\n{re.escape(delimiter)}]) *+({_QUOTED})", r"\1", text)
    # pyarrow reads only rectangles, so each cell gets a line, and a NUL marks the end of a row.
    stand_in = delimiter if delimiter.isascii() else "\x1f"
    text = text.replace(delimiter, stand_in) + ("" if text.endswith("\n") else "\n")
    data = np.frombuffer(file.data if text is file.text else text.encode(), np.uint8)
    # Its default pool keeps what is freed. And its threads may outlive Python's own buffers.
    memory = pa.system_memory_pool()
    buffer = pa.allocate_buffer(data.size + text.count("\n"), memory)
    cell_to_a_line(data, ord(stand_in), np.frombuffer(buffer, np.uint8))
    with file.parsing("a table (is a quotation mark left open?)"):
        cells = csv.read_csv(
            pa.BufferReader(buffer),
            csv.ReadOptions(use_threads=False, column_names=["cell"]),
            csv.ParseOptions(
                delimiter=stand_in, newlines_in_values='"' in text, ignore_empty_lines=False
            ),
            csv.ConvertOptions(column_types={"cell": pa.binary()}),
            memory,
        )["cell"]
    codes, ends = np.empty(len(cells), np.uint32), np.empty(len(cells), bool)
    slots, pool = np.zeros(SLOT, np.uint32), np.empty(buffer.size + 1, np.uint8)
    sizes, done = np.zeros(2, np.int64), 0
    for chunk in cells.chunks:
        wanted = SLOT << int(3 * (sizes[0] + len(chunk)) // 2).bit_length()
        if slots.size < wanted:
            move_slots(slots, slots := np.zeros(wanted, np.uint32))
        _, offsets, content = chunk.buffers()
        span = slice(done, done := done + len(chunk))
        arrays = np.frombuffer(content, np.uint8), np.frombuffer(offsets, np.int32)
        number_cells(*arrays, slots, pool, sizes, codes[span], ends[span])
    return ["", *str(pool[: sizes[1]].data, "utf-8").split("\r")[:-1]], codes, ends


def _tidied(texts: list[str], codes: Array, delimiter: str) -> tuple[list[str], Array]:
    """Put back what stood between quotation marks, strip the texts, and merge equal ones."""
    joined = "\r".join([*texts, ""])
    untidy = any(sign in joined for sign in f"{_PADDING}'\0") and _UNTIDY.search(joined)
    if "\n" not in joined and not untidy:
        return texts, codes
    texts = joined.replace("\0\n", "\0").replace("\n", delimiter).replace("\0", "\n").split("\r")
    position: dict[str, int] = defaultdict(count().__next__)
    renamed = [position[unguarded(text.strip(_PADDING))] for text in texts]
    return list(position), np.array(renamed, np.uint32).take(codes)
