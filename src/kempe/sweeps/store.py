"""A parameter sweep's CSV file, which is also its record of what is done."""

import csv
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kempe.errors import InputError
from kempe.generators.specs import parse_number
from kempe.io.formats import FilePath
from kempe.io.output.tables import write_delimited, write_table
from kempe.sweeps.grid import ParameterGrid, Point, Row
from kempe.sweeps.measures import TEXT_COLUMNS

# The last column: the version of kempe that made the row.
VERSION = "version"
_WHOLE_VERSION = re.compile(r"\d+\.\d+\.\d+\S*")
_SIZES = ("q", "vertices", "edges")


def header_of(grid: ParameterGrid, figures: Iterable[str], settings: Iterable[str]) -> list[str]:
    """The table's columns. Stored tables have the dynamics among the settings, though it varies."""
    point = dict.fromkeys(name for name in (*grid.names, *_SIZES) if name != "dynamics")
    dynamics = ["dynamics"] * ("dynamics" in grid.names)
    return [*point, "status", *figures, "reason", "generator", *dynamics, *settings, VERSION]


@dataclass(frozen=True)
class SweepFile:
    """The stored table. The `coordinates` tell its rows apart, and all share the `settings`."""

    path: FilePath
    header: list[str]
    coordinates: tuple[str, ...]
    settings: Row

    def tidy(self) -> dict[Point, Row]:
        """Create the file, or sort it and drop a row that a kill cut short. Return its rows."""
        rows = dict(sorted(self._read()))
        write_table(columns_of(rows.values(), self.header), self.path, "csv")
        return rows

    def append(self, row: Row) -> None:
        """Append a row, and flush it to the disk."""
        try:
            with open(self.path, "ab") as file:
                write_delimited(file, [map(row.get, self.header)], "csv")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None

    def _read(self) -> Iterable[tuple[Point, Row]]:
        path = Path(self.path)
        if path.suffix.lower() != ".csv" or (path.exists() and not path.is_file()):
            raise InputError(f"cannot write {self.path}: a sweep's table is a file named .csv")
        found = {}
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                header = file.readline(10**4)
                if header and header.rstrip("\n").split(",") != self.header:
                    raise self._refusal("is not the table of a sweep of this kind")
                for number, line in enumerate(file, 2):
                    if row := self._parse(line, number):
                        found[tuple(row[name] for name in self.coordinates)] = row
        except FileNotFoundError:
            pass
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None
        return found.items()

    def _parse(self, line: str, number: int) -> Row | None:
        """The line's row. Only the last line, cut short, and blank lines have none."""
        if not line.strip():
            return None
        try:
            cells = dict(zip(self.header, next(csv.reader([line])), strict=True))
            row = {name: self._value(name, cells[name]) for name in cells.keys() - self.settings}
            if not _WHOLE_VERSION.fullmatch(cells[VERSION]):
                raise ValueError
        except (ValueError, csv.Error):
            if not line.endswith("\n"):
                return None
            raise self._refusal(f"is damaged at line {number}") from None
        for name, value in self.settings.items():
            if cells[name] != ("" if value is None else str(value)):
                made = cells[name] or None
                raise self._refusal(f"has rows made with {name} = {made}, not {value}")
        return cells | row | self.settings

    def _value(self, column: str, text: str) -> Any:
        if not text and column not in self.coordinates:
            return None
        if column in (*TEXT_COLUMNS, "status", "reason", "dynamics", VERSION):
            return text
        return parse_number(text) if column in (*self.coordinates, *_SIZES) else float(text)

    def _refusal(self, fault: str) -> InputError:
        return InputError(f"{self.path} {fault}, so it is left as it is: name another file")


def columns_of(rows: Iterable[Row], names: Iterable[str]) -> dict[str, list[Any]]:
    """Rows as columns."""
    rows = list(rows)
    return {name: [row[name] for row in rows] for name in names}
