"""A rectangle of cells, with each distinct text held once. Every kind of table is read from one."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.input_file import InputFile, shown
from kempe.io.labels import CHECKS, NUMBER, Names, as_text, mark, may_be_thousands, unguarded
from kempe.typing import Array

_PADDING = " \t\n\x1a\xa0\u200b\ufeff"
_UNTIDY = re.compile(rf"\0(?:['{_PADDING}]|(?<=[{_PADDING}]\0))")


@dataclass(frozen=True, eq=False)
class Table:
    """A table read from a file: the cell in row r and column c is `texts[codes[r, c]]`.

    A cell's code is thus its index in `texts`. Code 0 is the empty cell.

    Until `tidied` is called, `texts` has the cells as the file holds them, of any type. Methods
    that take `codes` take some of the columns, with all their rows.
    """

    file: InputFile
    texts: list[Any]
    codes: Array
    # The line of the file on which each row starts.
    lines: Array
    # It is empty for a workbook or Parquet.
    delimiter: str = ""
    # Whether the lines of a text file differ in their number of cells.
    ragged: bool = False
    # Whether the first row is known to be a header, as in Parquet.
    headed: bool = False
    # The header and the first row above it, once they are split off.
    names: tuple[str, ...] = ()
    title: str = ""

    @classmethod
    def of_rows(cls, file: InputFile, rows: Iterable[Sequence[Any]], lines: Any = None) -> "Table":
        """The table of some rows of equal length."""
        rows = list(rows)
        cells = ["", *(cell for row in rows for cell in row)]
        filled = [type(cell) is not str or cell != "" for cell in cells]
        codes = np.arange(len(cells), dtype=np.uint32) * np.array(filled)
        codes = codes[1:].reshape(len(rows), -1 if rows else 0)
        return cls(file, cells, codes, np.array(lines or range(1, len(rows) + 1), np.uint32))

    def tidied(self) -> "Table":
        """A copy whose cells are all text, stripped of outer blanks, and that has no blank rows.

        Equal texts share a code, and the apostrophe that guards a formula in CSV is removed.
        """
        table = self
        if not self.delimiter or _UNTIDY.search(self.joined()):
            texts = (as_text(cell).strip(_PADDING) for cell in self.texts)
            position: dict[str, int] = defaultdict(count().__next__)
            codes = [position[unguarded(text) if self.delimiter else text] for text in texts]
            table = replace(
                self, texts=list(position), codes=np.array(codes, "u4").take(self.codes)
            )
        return table if table.codes.all() else table.select(table.codes.any(axis=1))

    def trimmed(self) -> "Table":
        """The table without the empty columns to its left and right."""
        if not len(self):
            raise self.file.error("there is nothing in it")
        if self.codes[0].all():
            return self
        filled = np.flatnonzero(self.codes.any(axis=0))
        return replace(self, codes=self.codes[:, filled[0] : filled[-1] + 1])

    def without_comments(self) -> "Table":
        """The table without the rows whose one cell starts with `# `, or is a code fence."""
        firsts = (str(self.texts[code]) for code in self.codes[:, :1].ravel().tolist())
        marked = np.array([text.startswith(("# ", "```")) for text in firsts], bool)
        return self.select(~marked | self.codes[:, 1:].any(axis=1))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self.codes.shape[1])

    def joined(self) -> str:
        """Join `texts` with NUL characters, so that one regular expression can search them all."""
        return "\0".join([*self.texts, ""])

    def row(self, row: int) -> list[str]:
        """A row's texts, up to its last filled cell."""
        return [self.texts[code] for code in np.trim_zeros(self.codes[row], "b").tolist()]

    def name(self, place: int) -> str:
        """A column's name, or "" if it has none."""
        return self.names[place] if place < len(self.names) else ""

    def select(self, rows: Any) -> "Table":
        """A copy with only some rows, given as a slice or a mask."""
        return replace(self, codes=self.codes[rows], lines=self.lines[rows])

    def holds(self, codes: Array) -> Array:
        """A mask over `texts` of those that occur in the cells `codes`. The empty text is False."""
        held = np.zeros(len(self.texts), bool)
        held[codes] = True
        held[0] = False
        return held

    def distinct(self, codes: Array) -> list[str]:
        """The distinct texts of the cells `codes` (indices into `texts`), without the empty one."""
        return list(map(self.texts.__getitem__, np.flatnonzero(self.holds(codes)).tolist()))

    def share(self, first: Array, second: Array) -> bool:
        """Whether two arrays of cells, as indices into `texts`, share a text that is not empty."""
        return bool((self.holds(first) & self.holds(second)).any())

    def where(self, test: Callable[[str], object], codes: Array) -> Array:
        """A mask, shaped like the cells `codes`, of those that are filled and pass `test`."""
        passes = self.holds(codes)
        passes[passes] = [bool(test(text)) for text in self.distinct(codes)]
        return passes[codes]

    def all_numbers(self, codes: Array) -> bool:
        """Whether some of the cells `codes` are filled, and all the filled ones spell numbers."""
        parts = (self.distinct(part) for part in (codes[:9], codes))
        return all(all(map(NUMBER.fullmatch, texts)) for texts in parts) and bool(codes.any())

    def counts_rows(self, place: int) -> bool:
        """Whether column `place` holds row numbers: 0, 1, 2, ... or 1, 2, 3, ..."""
        texts = map(self.texts.__getitem__, self.codes[:, place])
        first = next(texts, "")
        return first in ("0", "1") and all(t == str(i) for i, t in enumerate(texts, int(first) + 1))

    def alike(self, labels: Collection[str], codes: Array) -> bool:
        """Whether each of `labels` has the pattern of some cell in the first 200 rows of `codes`.

        A pattern ignores the values of numbers and lone letters, so `Plot 1` is like `Plot 7`. A
        label that has neither is like nothing.
        """
        patterns, others = (set(map(_pattern, x)) for x in (labels, self.distinct(codes[:200])))
        return patterns <= others and all(re.search("[0?]", pattern) for pattern in patterns)

    def in_order_of_appearance(self, codes: Array) -> tuple[list[str], Array]:
        """List the distinct texts of the cells `codes` as they first appear.

        Also return, in the shape of `codes`, the position of each cell in that list.
        """
        appears = np.full(len(self.texts), codes.size, np.uint32)
        np.minimum.at(appears, codes.ravel(), np.arange(codes.size, dtype=np.uint32))
        used = np.argsort(appears)[: (appears < codes.size).sum()]
        position = np.empty(len(self.texts), np.uint32)
        position[used] = np.arange(len(used))
        return list(map(self.texts.__getitem__, used.tolist())), position.take(codes)

    def positions(self, codes: Array, names: Names, optional: bool = False) -> Array:
        """Look up the cells `codes` among `names`, and return their positions in the same shape.

        An unknown label is an InputError. With `optional`, an empty cell gives -1.
        """
        found = np.full(len(self.texts), -1 if optional else names.find(""), np.int64)
        found[self.holds(codes)] = names.find_all(self.distinct(codes))
        if (positions := found.take(codes)).min(initial=0) < 0:
            self.refuse(codes, (positions < 0) & ~(optional & (codes == 0)), names.complaint)
        return positions

    def parsed(self, codes: Array, parse: Callable[[str], Any]) -> Array:
        """Apply `parse` to the texts of the cells `codes`, and return an object array of results.

        An empty cell gives None. A ValueError from `parse` becomes an InputError that names the
        line.
        """
        values = np.empty(len(self.texts), object)
        for code in np.flatnonzero(self.holds(codes)).tolist():
            try:
                values[code] = parse(self.texts[code])
            except ValueError as error:
                raise self.error(str(error), np.argwhere(codes == code)[0, 0]) from None
        return values[codes]

    def numbers(self, codes: Array) -> Array:
        """Parse the cells `codes` as floats, accepting a decimal comma.

        It raises an InputError if a separator could mark either decimals or thousands.
        """
        self.refuse(codes, codes == 0, "a number is missing")
        if doubtful := set(may_be_thousands(self.distinct(codes), self.delimiter)):
            message = "{} may be thousands or a fraction: drop its mark, or add a 0 at its end"
            self.refuse(codes, self.where(doubtful.__contains__, codes), message)
        return self.parsed(codes, _as_float).astype(float)

    def ticks(self, codes: Array) -> Array:
        """Parse the cells `codes` as yes or no. An x means no if the table has check marks too."""
        self.refuse(codes, self.where(lambda x: mark(x) is None, codes), "{} is no number or tick")
        said = set(filter(mark, self.distinct(codes)))
        crosses = said & {"x", "X"}
        if crosses and crosses != said and said.isdisjoint(CHECKS):
            message = f"beside {shown(min(said - crosses))}, x may mean yes or no: write yes and no"
            self.refuse(codes, self.where(crosses.__contains__, codes), lambda _: message)
        return self.where((said - crosses or said).__contains__, codes)

    def refuse(self, codes: Array, faulty: Array, message: str | Callable[[str], str]) -> None:
        """Raise an InputError at the first of the cells `codes` that the mask `faulty` marks.

        The cell's text takes the place of `{}` in `message`, or is passed to it if it is a
        function.
        """
        if faulty.any():
            text = self.texts[codes[at := np.unravel_index(faulty.argmax(), faulty.shape)]]
            said = message(text) if callable(message) else message.replace("{}", shown(text))
            raise self.error(said, at[0])

    def error(self, message: str, row: int | np.integer) -> InputError:
        """An error, to be raised, that names the file and a row's line."""
        return self.file.error(message, int(self.lines[row]))

    def listed(self, places: Sequence[int]) -> str:
        """Name the columns `places` for a message, as in "columns 1 'plot', 2 'crop'"."""
        columns = [f"{p + 1} {shown(self.name(p))}".removesuffix(" ''") for p in places[:20]]
        return f"column{'s' * (len(places) > 1)} {', '.join(columns)}{', ...' * (len(places) > 20)}"

    def tell(self, roles: str) -> None:
        """Log which header and columns were used, and warn of a skipped title."""
        if self.title:
            self.file.warn(f"skipped the title {shown(self.title)}")
        header = f"header {shown(', '.join(self.names))}" if self.names else "no header"
        logging.getLogger("kempe.io").info("%s: %s; %s", self.file.name, header, roles)

    def shown(self, row: int | np.integer) -> str:
        """A row, quoted for a message."""
        return shown((self.delimiter or ",").join(self.row(int(row))))


@lru_cache(2**12)
def _pattern(text: str) -> str:
    """A text with 0 for each number, and with ? for a lone letter, or ?? for a capital."""
    text = "0" if NUMBER.fullmatch(text) else re.sub(r"\d+", "0", text)
    return re.sub(r"\b[^\W\d]\b", lambda letter: "??" if letter[0].isupper() else "?", text)


def _as_float(text: str) -> float:
    try:
        return float(unicodedata.normalize("NFKC", text).translate({0x2212: "-", 44: "."}))
    except ValueError:
        raise ValueError(f"expected a number, not {shown(text)}") from None
