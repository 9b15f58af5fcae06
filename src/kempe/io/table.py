"""Delimited text, split into cells."""

import csv
import io
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.formats import format_of
from kempe.io.labels import NUMBER, Names, unguarded
from kempe.io.source import Source
from kempe.kernels.jit import Array

BLANKS = " "
# From this many bytes on, pyarrow repays its import.
ARROW_BYTES = 2**21
# It spends kilobytes on each column.
_ARROW_COLUMNS = 100
_PADDING = " \t\xa0\u200b\ufeff"
_DECLARED = re.compile(r'"?sep=(.)"?\n')
_SPLIT_LINE = re.compile(
    r"^ *+(?!%|#(?![^\s,;]++[,;\t]#))[^\n\t ;,|:=]*+[\t ;,|:=] *+.*", re.MULTILINE
)
# Between blanks, a line may end in a comment or in NetworkX's dictionary of attributes.
_TAIL = re.compile(r"""("[^"]*")|[ \t](?:#\s|\{[}']).*""")
_QUOTED = re.compile(r'"[^"]*"')
_NUMBERS_BETWEEN_BLANKS = re.compile(r" *+[0-9]++[ \t]++[0-9]++(?:\s|$)")

# The distinct texts; each cell's index among them; each row's number of cells; its line.
_Cells = tuple[list[str], Array, Array, Array]


@dataclass(frozen=True, eq=False)
class Table:
    """The filled cells in reading order: cell i is `texts[codes[i]]`, in column `places[i]`.

    Row r has the cells from `starts[r]` to `starts[r + 1]`. `texts[0]` is the empty text.
    """

    source: Source
    delimiter: str
    texts: list[str]
    codes: Array
    places: Array
    starts: Array
    lines: Array

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def sizes(self) -> Array:
        """The number of filled cells in each row."""
        return np.diff(self.starts)

    @cached_property
    def rows(self) -> Array:
        """The row of each cell."""
        return np.repeat(np.arange(len(self), dtype=np.uint32), self.sizes)

    @cached_property
    def width(self) -> int:
        return int(self.places.max(initial=-1)) + 1

    def column(self, place: int) -> Array:
        """A column's codes, with 0 where a cell is empty."""
        if self.codes.size == len(self) * self.width and place < self.width:
            return self.codes[place :: self.width]
        column, chosen = np.zeros(len(self), np.uint32), self.places == place
        column[self.rows[chosen]] = self.codes[chosen]
        return column

    def row(self, row: int) -> list[str]:
        """A row's texts, up to its last filled cell."""
        span = slice(self.starts[row], self.starts[row + 1])
        cells = [""] * (self.places[span][-1] + 1)
        for place, code in zip(self.places[span].tolist(), self.codes[span].tolist(), strict=True):
            cells[place] = self.texts[code]
        return cells

    def filled(self) -> Iterator[list[tuple[int, str]]]:
        """Each row's filled cells, as pairs of column and text."""
        texts = map(self.texts.__getitem__, self.codes.tolist())
        cells = zip(self.places.tolist(), texts, strict=True)
        return (list(islice(cells, size)) for size in self.sizes.tolist())

    def below(self, row: int) -> "Table":
        """The table from a row on."""
        first = self.starts[row]
        cells: dict[str, Any] = {"codes": self.codes[first:], "places": self.places[first:]}
        return replace(self, **cells, starts=self.starts[row:] - first, lines=self.lines[row:])

    def without(self, rows: Array) -> "Table":
        """The table less some rows."""
        kept = ~np.isin(self.rows, rows)
        starts = np.concatenate([[0], np.cumsum(np.delete(self.sizes, rows))])
        cells: dict[str, Any] = {"codes": self.codes[kept], "places": self.places[kept]}
        return replace(self, **cells, starts=starts, lines=np.delete(self.lines, rows))

    def holds(self, *codes: Array) -> Array:
        """For each text but the empty one, whether it is among some codes."""
        held = np.zeros(len(self.texts), bool)
        for part in codes:
            held[part] = True
        held[0] = False
        return held

    def distinct(self, *codes: Array) -> list[str]:
        """The texts among some codes."""
        return list(map(self.texts.__getitem__, np.flatnonzero(self.holds(*codes)).tolist()))

    def all_numbers(self, *codes: Array) -> bool:
        """Whether the filled cells among some codes are numbers, and there are any."""
        texts = self.distinct(*codes)
        return bool(texts) and all(map(NUMBER.fullmatch, texts))

    def in_order_of_appearance(self, codes: Array) -> tuple[Array, Array]:
        """The distinct codes in order of appearance, and each code's position among them."""
        appears = np.full(len(self.texts), codes.size, np.uint32)
        np.minimum.at(appears, codes, np.arange(codes.size, dtype=np.uint32))
        used = np.argsort(appears)[: (appears < codes.size).sum()]
        position = np.empty(len(self.texts), np.uint32)
        position[used] = np.arange(len(used))
        return used, position.take(codes)

    def positions(self, place: int, names: Names) -> Array:
        """The position among `names` of each cell in a column."""
        column = self.column(place)
        used = np.flatnonzero(np.bincount(column, minlength=1))
        found = np.zeros(len(self.texts), np.int64)
        found[used] = names.find_all(list(map(self.texts.__getitem__, used.tolist())))
        positions = found.take(column)
        if found.min() < 0:
            row = (positions < 0).argmax()
            raise self.error(names.complaint(self.texts[column[row]]), row)
        return positions

    def error(self, message: str, row: int | np.integer) -> InputError:
        return self.source.error(message, int(self.lines[row]))

    def error_at(self, message: str, text: str) -> InputError:
        """An error at the first cell that holds a text."""
        return self.error(message, self.rows[(self.codes == self.texts.index(text)).argmax()])


def read_table(source: Source, delimiter: str | None = None, keys: Names | None = None) -> Table:
    """Split a file into cells, without comments, blank rows and the spaces around a cell.

    `keys` are texts expected in the first column. They help to find the delimiter.
    """
    declared = _DECLARED.match(source.text)
    delimiter = delimiter or (declared[1] if declared else _find_delimiter(source, keys))
    is_comment = _comment_pattern(source.text, delimiter)
    large = len(source.data) >= ARROW_BYTES
    cells = _arrow_cells(source, delimiter, is_comment) if large else None
    raw, codes, widths, lines = cells or _csv_cells(source, delimiter, is_comment)

    texts, codes = _tidied(raw, codes)
    starts = np.concatenate([[0], np.cumsum(widths, dtype=np.int64)])
    places = np.arange(codes.size, dtype=np.int32)
    places -= np.repeat(starts[:-1].astype(np.int32), widths)
    if not codes.all():
        filled = np.flatnonzero(codes)
        codes, places, starts = codes[filled], places[filled], np.searchsorted(filled, starts)
        places -= places.min(initial=2**31 - 1)
    kept = np.diff(starts) > 0
    starts = np.append(starts[:-1][kept], codes.size)
    return Table(source, delimiter, texts, codes, places, starts, lines[kept])


def _tidied(raw: list[str], codes: Array) -> tuple[list[str], Array]:
    """Strip the texts, merge those that become equal, and put the empty one first."""
    joined = "\0".join(["", *raw, ""])
    untidy = ["\0\0", "\0'", *(f"\0{pad}" for pad in _PADDING), *(f"{pad}\0" for pad in _PADDING)]
    if not any(sign in joined for sign in untidy):
        return ["", *raw], codes.view(np.uint32) + np.uint32(1)
    position = defaultdict(count(1).__next__, {"": 0})
    tidy = (unguarded(text.strip(_PADDING)) for text in raw)
    renamed = np.fromiter(map(position.__getitem__, tidy), np.uint32, len(raw))
    return list(position), renamed.take(codes)


def _find_delimiter(source: Source, keys: Names | None) -> str:
    lines = [match[0][:2000] for match in islice(_SPLIT_LINE.finditer(source.text), 200)]
    bare = [_TAIL.sub("", _QUOTED.sub("_", line)).strip(" ") for line in lines]
    bare = [line for line in bare if re.search(r"[\t ;,|]", line)]
    votes = {mark: sum(mark in line for line in bare) for mark in "\t;,|"}
    best = max(votes, key=votes.__getitem__)
    # Lines of numbers may mix tabs and spaces, or end in a weight with a decimal comma.
    numeric = all(map(_NUMBERS_BETWEEN_BLANKS.match, bare))
    spreadsheet = format_of(source.name) in ("csv", "tsv")
    if not votes[best] or (not spreadsheet and (numeric or 2 * votes[best] < len(bare))):
        best = BLANKS
    if keys is None:
        return best

    def matches(mark: str) -> int:
        rows = csv.reader(lines, delimiter=mark, skipinitialspace=True)
        return sum(len(row) > 1 and row[0].strip() in keys for row in rows)

    marks = sorted(dict.fromkeys([best, *"\t;,|:=", BLANKS]), key=BLANKS.__eq__)
    fitting = max(marks, key=matches)
    # The first column may hold something else, such as the sample's number.
    return fitting if matches(fitting) else best


def _comment_pattern(text: str, delimiter: str) -> re.Pattern[str]:
    # Where a second cell starts with #, as in a network of hashtags, so may a first.
    mark = re.escape(delimiter)
    tagged = rf"^#?[^\s#%{mark}][^\n{mark}]*+{mark}#[^\s#]"
    hashtags = f"{delimiter}#" in text and re.search(tagged, text, re.MULTILINE)
    return re.compile(rf'[ \t]*(?:%|#{r"[ #]" if hashtags else ""}|"?sep=."?$)')


def _csv_cells(source: Source, delimiter: str, is_comment: re.Pattern[str]) -> _Cells:
    def uncommented() -> Iterator[str]:
        for line in io.StringIO(source.text + "\n"):
            if is_comment.match(line):
                yield ""
            elif delimiter == BLANKS:
                tailed = "#" in line or "{" in line
                yield (_TAIL.sub(r"\1", line) if tailed else line).replace("\t", " ")
            else:
                yield line

    position: dict[str, int] = defaultdict(count().__next__)
    codes, widths, ends = array("I"), array("I"), array("I", [0])
    reader = csv.reader(uncommented(), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            codes.extend(map(position.__getitem__, row))
            widths.append(len(row))
            ends.append(reader.line_num)
    except csv.Error as error:
        raise source.error(f"{error}; is a quotation mark left open?", ends[-1] + 1) from None
    return list(position), np.asarray(codes), np.asarray(widths), np.asarray(ends)[:-1] + 1


def _arrow_cells(source: Source, delimiter: str, is_comment: re.Pattern[str]) -> _Cells | None:
    """The cells of a plain rectangle, or None if `_csv_cells` might see others."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv
    from pyarrow.compute import dictionary_encode

    skipped = at = 0
    while is_comment.match(first := source.text[at : source.text.find("\n", at) + 1]):
        skipped, at = skipped + 1, at + len(first)
    open_quote = '"' in source.text[source.text.rfind("\n") + 1 :]
    if not delimiter.isascii() or open_quote or source.text.find(' "', at) >= 0:
        return None
    if first.count(delimiter) >= _ARROW_COLUMNS:
        return None
    names = list(map(str, range(first.count(delimiter) + 1)))
    # Its default pool keeps what is freed, and reserves a gigabyte at a time.
    pool = pa.system_memory_pool()
    try:
        columns = arrow_csv.read_csv(
            pa.BufferReader(source.data),
            arrow_csv.ReadOptions(use_threads=False, skip_rows=skipped, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=delimiter, ignore_empty_lines=False, newlines_in_values=True
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            pool,
        ).columns
        chunks = [chunk for column in columns for chunk in column.chunks]
        encoded = dictionary_encode(pa.chunked_array(chunks, pa.string()), memory_pool=pool).chunks
    except pa.ArrowException:
        return None
    if not encoded:
        return None
    texts = encoded[-1].dictionary.to_pylist()
    odd = r"\n(?:[ \t]*[#%]|sep=)" + (r"|\n\n|\n\{|\t" if delimiter == BLANKS else "")
    joined = "\n".join(["", *texts, ""])
    if re.search(odd, joined) or joined.count("\n") > len(texts) + 1:
        return None
    codes = np.concatenate([np.from_dlpack(chunk.indices) for chunk in encoded])
    height = len(codes) // len(names)
    lines = np.arange(skipped + 1, skipped + 1 + height, dtype=np.uint32)
    return texts, codes.reshape(-1, height).T.ravel(), np.full(height, len(names), np.int32), lines
