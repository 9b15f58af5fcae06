"""A table's cells, with each distinct text held once."""

import logging
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.input_file import InputFile, shown
from kempe.io.labels import CHECKS, NUMBER, Names, mark
from kempe.typing import Array


@dataclass(frozen=True, eq=False)
class Table:
    """The filled cells in reading order: cell i is `texts[codes[i]]`, in column `places[i]`.

    Row r has the cells from `starts[r]` to `starts[r + 1]`. `texts[0]` is the empty text. `names`
    and `title` are the header and the first row above it, once they are split off.
    """

    file: InputFile
    delimiter: str
    texts: list[str]
    codes: Array
    places: Array
    starts: Array
    lines: Array
    names: tuple[str, ...] = ()
    title: str = ""
    header_line: int | None = None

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
        if not len(rows):
            return self
        kept = ~np.isin(self.rows, rows)
        starts = np.concatenate([[0], np.cumsum(np.delete(self.sizes, rows))])
        cells: dict[str, Any] = {"codes": self.codes[kept], "places": self.places[kept]}
        return replace(self, **cells, starts=starts, lines=np.delete(self.lines, rows))

    def under(self, row: int) -> "Table":
        """The rows under a header, less the copies of it that joining files leaves."""
        names, body = tuple(self.row(row)), self.below(row + 1)
        header = self.codes[self.starts[row] : self.starts[row + 1]]
        copies = np.flatnonzero((body.codes == header[0])[body.starts[:-1]])
        copies = copies[body.starts[copies + 1] - body.starts[copies] == header.size]
        for offset, code in enumerate(header):
            copies = copies[body.codes[body.starts[copies] + offset] == code]
        rest = body.without(copies)
        # Under `0,1`, a row `0,1` among numbers is data.
        if not (len(rest) and rest.alike(names[:2], rest.codes[:200][rest.places[:200] < 2])):
            body = rest
        title = " ".join(self.row(0)) if row else self.title
        return replace(body, names=names, title=title, header_line=int(self.lines[row]))

    def alike(self, labels: Collection[str], *codes: Array) -> bool:
        """Whether labels follow a pattern of the first of some cells, as `Plot 1` does `Plot 7`."""
        others = self.distinct(*(part[:200] for part in codes))
        patterns = set(map(_pattern, labels))
        return patterns <= set(map(_pattern, others)) and all(
            re.search("[0?]", p) for p in patterns
        )

    def name(self, place: int) -> str:
        """A column's name, or "" if it has none."""
        return self.names[place] if place < len(self.names) else ""

    def tell(self, **roles: list[int]) -> None:
        """Log which header and columns were used, and warn of a skipped title."""
        if self.title:
            self.file.warn(f"skipped the title {shown(self.title)}")
        parts = [f"header {shown(', '.join(self.names))}" if self.names else "no header"]
        for role, places in roles.items():
            columns = [f"{p + 1} {shown(self.name(p))}".removesuffix(" ''") for p in places[:6]]
            listed = ", ".join(columns + ["..."] * (len(places) > 6))
            parts += [f"{role} in column{'s' * (len(places) > 1)} {listed}"] * bool(places)
        logging.getLogger("kempe.io").info("%s: %s", self.file.name, "; ".join(parts))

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

    def where(self, test: Callable[[str], object], codes: Array) -> Array:
        """For each of some codes, whether it is a text that passes a test."""
        passes = self.holds(codes)
        passes[passes] = [bool(test(text)) for text in self.distinct(codes)]
        return passes[codes]

    def all_numbers(self, codes: Array) -> bool:
        """Whether the filled cells among some codes are numbers, and there are any."""
        if codes.size and codes[0] and not NUMBER.fullmatch(self.texts[codes[0]]):
            return False
        texts = map(self.texts.__getitem__, np.flatnonzero(self.holds(codes)))
        return bool(codes.any()) and all(map(NUMBER.fullmatch, texts))

    def share(self, first: Array, second: Array) -> bool:
        """Whether two sets of codes have a text in common."""
        return bool((self.holds(first) & self.holds(second)).any())

    def counts_rows(self, place: int) -> bool:
        """Whether a column runs 0, 1, 2, ... or 1, 2, 3, ..."""
        texts = map(self.texts.__getitem__, self.column(place))
        first = next(texts, "")
        return first in ("0", "1") and all(t == str(i) for i, t in enumerate(texts, int(first) + 1))

    def ticks(self, codes: Array) -> Array:
        """For each of some marks, whether it says yes. Beside a check mark, x is a cross."""
        said = set(filter(mark, self.distinct(codes)))
        crosses = said & {"x", "X"}
        if crosses and crosses != said and said.isdisjoint(CHECKS):
            message = f"beside {shown(min(said - crosses))}, x may mean yes or no: write yes and no"
            raise self.error_at(message, min(crosses))
        return self.where((said - crosses or said).__contains__, codes)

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
        return self.file.error(message, int(self.lines[row]))

    def error_at(self, message: str, text: str) -> InputError:
        """An error at the first cell that holds a text, or else at the header."""
        if text not in self.distinct(self.codes):
            return self.file.error(message, self.header_line)
        return self.error(message, self.rows[(self.codes == self.texts.index(text)).argmax()])


def _pattern(text: str) -> str:
    return re.sub(r"\b[^\W\d]\b", "?", re.sub(r"\d+", "0", text))
