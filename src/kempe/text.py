"""Numbers and tables as text, for a terminal or a notebook."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

_SHOWN = 8


def digits(number: int) -> str:
    """An integer in decimal, however long: `str` refuses one past 4,300 digits."""
    if number.bit_length() < 2000:
        return str(number)
    from flint import fmpz

    return str(fmpz(number))


def scientific(log: float) -> str:
    """The number whose natural logarithm is `log`, to four digits.

    >>> scientific(math.log(12.5)), scientific(10**6)
    ('12.5', '3.033e+434294')
    """
    if abs(log) < 700 or not math.isfinite(log):
        return f"{math.exp(log):.4g}"
    exponent, fraction = divmod(log / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.3e}".split("e")
    return f"{mantissa}e{int(exponent) + int(carry):+}"


def polynomial_text(coefficients: Sequence[int]) -> str:
    """A polynomial in q, from its coefficients with the constant term first.

    >>> polynomial_text([0, 2, -3, 1])
    'q^3 - 3*q^2 + 2*q'
    """
    words = []
    for power, coefficient in reversed(list(enumerate(coefficients))):
        factors = [digits(abs(coefficient))] if abs(coefficient) != 1 or not power else []
        factors += [f"q^{power}" if power > 1 else "q"] if power else []
        if coefficient:
            words += ["+" if coefficient > 0 else "-", "*".join(factors)]
    return " ".join(words).removeprefix("+ ") or "0"


def listed(labels: Sequence[Hashable], positions: Any) -> str:
    """Some of the labels, in a sentence.

    >>> listed("abc", [2, 0]), listed(range(20), range(20))
    ("'c' and 'a'", '0, 1, 2, 3, 4, 5, 6, 7 and 12 more')
    """
    names = [repr(labels[int(position)]) for position in positions[:_SHOWN]]
    if len(positions) > _SHOWN:
        names.append(f"{len(positions) - _SHOWN:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """A number with its noun, such as "1 vertex" or "1,200 edges"."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def vertices(number: int) -> str:
    """A number of vertices, in words."""
    return counted(number, "vertex", "vertices")


def shortened(label: object, width: int = 20) -> str:
    """A label on one line of at most `width` characters, with no control codes."""
    text = str(label)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "".join(letter if letter.isprintable() else " " for letter in text)


@dataclass(frozen=True)
class Preview:
    """A heading, and the corner of a table whose cells are fetched by row and column."""

    heading: list[str]
    corner: str
    rows: Sequence[Hashable]
    columns: Sequence[Hashable]
    cell: Callable[[int, int], object]
    most: int = _SHOWN

    def text(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join(self.heading + ["  ".join(map(str.rjust, row, widths)) for row in table])

    def html(self) -> str:
        lines = [f"<p>{'<br>'.join(map(escape, self.heading))}</p>"]
        # The classes keep a notebook from reading $...$ in a label as mathematics.
        lines.append('<table class="tex2jax_ignore mathjax_ignore">')
        for index, row in enumerate(self._table()):
            tags = ["th"] + ["td" if index else "th"] * (len(row) - 1)
            cells = (f"<{tag}>{escape(cell)}</{tag}>" for tag, cell in zip(tags, row, strict=True))
            lines.append(f"<tr>{''.join(cells)}</tr>")
        return "\n".join([*lines, "</table>"])

    def _table(self) -> list[list[str]]:
        columns = range(min(len(self.columns), self.most))
        more = ["…"] * (len(self.columns) > self.most)
        table = [[self.corner, *(self.columns[column] for column in columns), *more]]
        for row in range(min(len(self.rows), self.most)):
            table.append([self.rows[row], *(self.cell(row, column) for column in columns), *more])
        table += [["…"] * len(table[0])] * (len(self.rows) > self.most)
        return [[shortened(cell) for cell in row] for row in table]
