"""The options that say how to read a file, where its format is ambiguous."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kempe.arguments import whole_number
from kempe.errors import InputError

# The options that every table takes.
OF_TABLES = ("header", "columns", "delimiter", "sheet")


@dataclass
class ReadOptions:
    """`read_graph`'s options of the same names, checked. `columns` becomes a list of texts."""

    header: bool | None = None
    columns: Sequence[Any] | None = None
    delimiter: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    keep_zeros: bool | None = None
    merge_spellings: bool | None = None
    edge_values: str | None = None
    index: int | None = None
    names: str | None = None
    contiguity: str | None = None
    tolerance: float | None = None
    within: float | None = None

    def __post_init__(self) -> None:
        for name in ("header", "keep_zeros", "merge_spellings"):
            if (value := getattr(self, name)) not in (None, True, False):
                raise InputError(f"{name} must be True, False or None, not {value!r}")
        if self.index is not None:
            self.index = whole_number("index", self.index, 1)
        if (given := self.columns) is not None:
            is_text = isinstance(given, str)
            names = next(csv.reader([str(given).replace("\n", " ")])) if is_text else given
            self.columns = [str(x).strip() for x in names] if hasattr(names, "__iter__") else []
            if not 0 < len(set(self.columns)) == len(self.columns):
                raise InputError(f"columns must be different names or numbers, not {given!r}")
        if (mark := self.delimiter) is not None:
            self.delimiter = mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(mark), mark)
            if not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n\0' or mark.isalnum():
                raise InputError(f"delimiter must be punctuation, tab or space, not {mark!r}")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise InputError(f"there is no encoding {self.encoding!r}: try cp1252") from None

    def limit(self, taken: Sequence[str], what: str) -> None:
        """Raise InputError if an option is set that is neither `encoding` nor named in `taken`.

        The reader of `what`, a format or table named for the message, would ignore it.
        """
        for name, value in vars(self).items():
            if value is not None and name not in (*taken, "encoding"):
                flag = "couplings NAME" if name == "edge_values" else name.replace("_", "-")
                also = " (or FILE::A,B)" * (name == "columns")
                raise InputError(f"--{flag}{also} does not apply to {what}")
