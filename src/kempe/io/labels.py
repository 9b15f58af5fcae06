"""Labels and colors as text: type inference, escaping for spreadsheets, and lookup."""

import re
import unicodedata
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal
from functools import cached_property
from typing import Any

from kempe.arguments import suggestion
from kempe.io.input_file import shown
from kempe.model.attributes import ParsedColumn
from kempe.model.cells import Grid
from kempe.model.graph import Graph

PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
NUMBER = re.compile(r"[-+]?(?:[0-9]++(?:[.,][0-9]++)*+\.?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
# But 1.000 may be a thousand.
_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.(?!000$)[0-9]{1,30})?(?:[eE]\+[01]?[0-9])?")
SHEET_ERROR = r"(?:#N/A|#[A-Z/0]+[!?]|Err:5\d\d)"
BROKEN_CELL = "is an error or an uncomputed formula: mend it in a spreadsheet, and save the file"
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")
_TIME = re.compile(r"^0?(\d\d?:\d\d)(?::00)?$")
# Soft hyphens, zero-width spaces and marks of direction, which come with pasted text.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
WKT = re.compile(r"(?:MULTI)?(?:POLYGON|LINESTRING|POINT)(?: Z)? ?\(+-?[0-9]")
# What a spreadsheet would run. Apostrophes count too, so that the guard can be undone.
_FORMULA = re.compile(r"['\s]*+[-=+@]")
# These part names only where a part is known, since names also contain them.
_JOINER = re.compile(r" ?[/&+] ?|(?:^| )(?:and|or) ")
CHECKS = {"✓", "✔", "✔\ufe0f", "✅"}
_YES = {"x", "y", "yes", "t", "true", "ok", *CHECKS}
_NO = {"", "-", "n", "no", "f", "false", "✗", "✘"}
_UNKNOWN, _AMBIGUOUS = -1, -2


def typed(texts: Sequence[str]) -> Sequence[Hashable]:
    """Ints if every text is an integer as Python prints it, or else the texts.

    >>> typed(["7", "-1"]), typed(["7", "007"])
    ([7, -1], ['7', '007'])
    """
    return list(map(int, texts)) if all(map(PLAIN_INTEGER.fullmatch, texts)) else texts


class _Ambiguous(str):
    """Text such as 1.200, which is never taken for a number since it may be either of two."""

    def __float__(self) -> float:
        raise ValueError("it may be thousands or a fraction")


def may_be_thousands(texts: Collection[str], delimiter: str = "") -> list[str]:
    """List the numbers, such as 1,200, whose comma or point may mark thousands or decimals.

    One text in which the same mark cannot part thousands settles it for all. Points are doubted
    only if the `delimiter` is a semicolon or some text has a comma.

    >>> may_be_thousands(["1,200", "3"]), may_be_thousands(["1,200", "0,5"])
    (['1,200'], [])
    """
    for sign in ",." if delimiter == ";" or "," in "".join(texts) else "":
        marked = [text for text in texts if sign in text]
        if marked and all(map(_GROUPED.fullmatch, marked)):
            return marked
    return []


def typed_cells(texts: Sequence[str | None], delimiter: str = "") -> ParsedColumn:
    """A column as ints or floats if every filled cell is one, or else as texts. Empty is None.

    >>> typed_cells(["2", "", "3.0"]), typed_cells(["2", "0,5"]), typed_cells(["1.1", "1.10"])
    ([2, None, 3], [2.0, 0.5], ['1.1', '1.10'])
    """
    first: dict[str, str] = {}
    distinct = filter(None, dict.fromkeys(texts))
    values: dict[Any, Any] = {x: first.setdefault(loosened(x), x) for x in distinct}
    if doubtful := may_be_thousands(values, delimiter):
        values |= {text: _Ambiguous(text) for text in doubtful}
    elif all(PLAIN_INTEGER.fullmatch(as_integer(text)) for text in values):
        values = {text: int(as_integer(text)) for text in values}
    elif all(map(_DECIMAL.fullmatch, values)):
        numbers = {text: float(text.replace(",", ".")) for text in values}
        # Codes such as 1.1 and 1.10 must stay apart.
        if len(set(numbers.values())) == len(set(map(as_integer, values))):
            values = numbers
    column = ParsedColumn(map(values.get, texts))
    column.texts = [text or None for text in texts]
    return column


def as_text(cell: Any) -> str:
    """A workbook's or a data frame's cell, as a spreadsheet shows it.

    >>> [as_text(cell) for cell in (2.0, 0.1 + 0.2, time(9), None, float("nan"))]
    ['2', '0.3', '09:00', '', '']
    """
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}".replace("nan", "")
    if isinstance(cell, datetime | time):
        return re.sub(r" 00:00:00$|(?<=:\d\d):00$", "", str(cell))
    return "" if cell is None else str(cell)


def as_integer(text: str) -> str:
    """An integer that a program wrote as a float, in plain digits. Any other text stays.

    >>> [as_integer(text) for text in ("2.0", "1e+05", "2.5", "1e5", "007")]
    ['2', '100000', '2.5', '1e5', '007']
    """
    if text.isdigit() or not _FLOAT.fullmatch(text):
        return text
    return str(int(value)) if (value := Decimal(text)) == int(value) else text


def words(name: str) -> list[str]:
    """The words of a column's name.

    >>> words("FromNodeId"), words("plot_2")
    (['from', 'node', 'id'], ['plot'])
    """
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def mark(text: str) -> bool | None:
    """Read a cell as a yes (True: 1, x, ✓), a no (False: 0, empty), or neither (None)."""
    if NUMBER.fullmatch(text):
        return bool(re.search("[1-9]", text.lower().partition("e")[0]))
    return True if text.lower() in _YES else False if text.lower() in _NO else None


def is_tick(text: str) -> bool:
    """Whether a cell says just yes or no, as 1, 0, x and ✓ do. Any other number says more."""
    return as_integer(text) in ("0", "1") if NUMBER.fullmatch(text) else mark(text) is not None


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula.

    >>> guarded("=1+1"), guarded("-2.5"), unguarded(guarded("=1+1"))
    ("'=1+1", '-2.5', '=1+1')
    """
    harmless = not _FORMULA.match(text) or (text[0] == "-" and NUMBER.fullmatch(text))
    return text if harmless else "'" + text


def unguarded(text: str) -> str:
    """Undo `guarded`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


class Names:
    """Finds the vertex or color that a cell's text stands for.

    A text that spells no label exactly finds the one that `fold` makes equal to it.
    """

    def __init__(
        self, kind: str, labels: Sequence[Hashable], fold: Callable[[str], str] = str
    ) -> None:
        self.kind, self.labels, self._fold = kind, labels, fold

    def __contains__(self, text: Any) -> bool:
        return self.find(text) != _UNKNOWN

    def find(self, text: str) -> int:
        """The position of the label that prints as `text`, or a negative number."""
        if isinstance(self.labels, range):
            known = PLAIN_INTEGER.fullmatch(whole := as_integer(text)) and int(whole) in self.labels
            return self.labels.index(int(whole)) if known else _UNKNOWN
        position = self._exact.get(text)
        return self._loose.get(self._key(text), _UNKNOWN) if position is None else position

    def find_all(self, texts: list[str]) -> list[int]:
        """Apply `find` to each text. It is quick if they are all spelled exactly."""
        if not isinstance(self.labels, range):
            if None not in (found := list(map(self._exact.get, texts))):
                return found  # type: ignore[return-value]
        elif all(map(PLAIN_INTEGER.fullmatch, texts)):
            with suppress(ValueError):
                return list(map(self.labels.index, map(int, texts)))
        return list(map(self.find, texts))

    def find_listed(self, text: str) -> list[int]:
        """The positions of the labels in a cell that may list several, or a ValueError."""
        for name in (names := split_cell(text, self)):
            if self.find(name) < 0:
                raise ValueError(self.complaint(name))
        return self.find_all(names)

    def complaint(self, text: str) -> str:
        """An error message, with any hint, for a `text` that names no label or several."""
        if not text or re.fullmatch(SHEET_ERROR, text):
            return f"{shown(text)} {BROKEN_CELL}" if text else f"a {self.kind} is missing"
        if self.find(text) == _AMBIGUOUS:
            return f"{shown(text)} fits more than one {self.kind}: give them distinct names"
        hint = self.hint(text)
        if isinstance(self.labels, range) and self.labels:
            hint = f"; the numbers run from {self.labels[0]} to {self.labels[-1]}"
        elif not hint and 0 < len(self.labels) <= 12:
            hint = f"; the choices are {', '.join(map(repr, self.labels))}"
        return f"no {self.kind} is named {shown(text)}{hint}"

    def hint(self, text: str) -> str:
        """A clause that suggests the nearest label, or "" if none is near."""
        return "" if isinstance(self.labels, range) else suggestion(text[:100], self.labels)

    @cached_property
    def _exact(self) -> dict[str, int]:
        return _positions(list(map(str, self.labels)))

    @cached_property
    def _loose(self) -> dict[str, int]:
        return _positions([self._key(str(label)) for label in self.labels])

    def _key(self, text: str) -> str:
        return self._fold(as_integer(loosened(text)))


def loosened(text: str) -> str:
    """Normalize text for matching: drop invisible differences, and write 09:00:00 as 9:00."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = " ".join(text.split())
    return _TIME.sub(r"\1", text) if ":" in text else text


def _positions(texts: list[str]) -> dict[str, int]:
    positions = dict(zip(texts, range(len(texts)), strict=True))
    if len(positions) < len(texts):
        shared = [text for place, text in enumerate(texts) if positions[text] != place]
        positions.update(dict.fromkeys(shared, _AMBIGUOUS))
    return positions


def split_cell(text: str, known: "Names | set[str]", whole: bool = True) -> list[str]:
    """The names in a cell that may hold several: `a, b`, `a;b`, `a b`, `a/b` or `['a', 'b']`.

    Unless `whole` is false, a cell that is a known name is not split.

    `known` has the valid names, which decide whether spaces, `/`, `&`, `+`, "and" or "or" part
    names.
    """
    if whole and text in known:
        return [text]
    inner = text[1:-1] if text[:1] + text[-1:] in ("[]", "{}", "()") else text
    names: list[str] = []
    for piece in re.split(r"[,;|\n]", inner):
        piece = piece.strip().strip("'\"")
        words = piece.split()
        several = len(words) != 1 and all(word in known or word.isdigit() for word in words)
        parts = list(filter(None, _JOINER.split(piece)))
        if piece in known and piece != text:
            names.append(piece)
        else:
            names += words if several else parts if any(p in known for p in parts) else [piece]
    return names


def vertex_names(graph: Graph) -> Names:
    """A lookup from cells' texts to a graph's vertices.

    On a plate, `A01` and `a1` find `A1`. In an edge coloring, `b--a` finds `a--b`.
    """
    if getattr(graph, "of_edges", False):
        return Names("vertex", graph.nodes, lambda text: "--".join(sorted(text.split("--"))))
    return Names("vertex", graph.nodes, _well if isinstance(graph.cells, Grid) else str)


def _well(text: str) -> str:
    return re.sub(r"(?<=[A-Z])0+(?=\d)", "", text.upper())
