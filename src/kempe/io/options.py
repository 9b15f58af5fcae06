"""What a user can say about a graph's file, where its structure does not settle it."""

from collections.abc import Sequence
from dataclasses import dataclass

from kempe.arguments import whole_number
from kempe.errors import InputError

Columns = Sequence[str | int]


@dataclass
class TableOptions:
    """`read_graph`'s options of the same names, checked."""

    header: bool | None = None
    columns: Columns | None = None
    delimiter: str | None = None
    sheet: str | None = None
    keep_zeros: bool | None = None
    merge_spellings: bool | None = None
    edge_values: str | None = None
    index: int | None = None
    names: str | None = None
    contiguity: str | None = None
    tolerance: float | None = None

    def __post_init__(self) -> None:
        for name in ("header", "keep_zeros", "merge_spellings"):
            if (value := getattr(self, name)) not in (None, True, False):
                raise InputError(f"{name} must be True, False or None, not {value!r}")
        if self.index is not None:
            self.index = whole_number("index", self.index, 1)
        if (given := self.columns) is not None:
            pair = given.split(",") if isinstance(given, str) else given
            if not isinstance(pair, list | tuple) or len(pair) != 2 or str(pair[0]) == str(pair[1]):
                raise InputError(f"columns must be two different names or numbers, not {given!r}")
            self.columns = [str(name).strip() for name in pair]
        if (mark := self.delimiter) is not None:
            self.delimiter = mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(mark), mark)
            if not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n\0' or mark.isalnum():
                raise InputError(f"delimiter must be punctuation, tab or space, not {mark!r}")

    @property
    def chosen(self) -> list[str]:
        """The columns' names or numbers, if any."""
        return list(map(str, self.columns or ()))
