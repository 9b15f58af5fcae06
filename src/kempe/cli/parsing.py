"""From an option's text to its value. A ValueError says what the option takes."""

import csv
import os
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from kempe.errors import InputError
from kempe.io.formats import format_of


def whole_number(text: str) -> int:
    """An integer, which may be written like `1e6`."""
    if not isinstance(value := number(text), int):
        raise ValueError(f"expected a whole number, not {text!r}")
    return value


def positive_whole_number(text: str) -> int:
    """An integer that is at least 1."""
    if (value := whole_number(text)) < 1:
        raise ValueError(f"must be at least 1, not {value}")
    return value


def number(text: str) -> int | float:
    """A number, as an int if it is whole."""
    try:
        # A float would round a long seed.
        value = int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"expected a number, not {text!r}") from None
    return int(value) if value % 1 == 0 else value


def number_or_text(text: str) -> int | float | str:
    """A number if the text is one, and else the text."""
    try:
        return number(text)
    except ValueError:
        return text


def names(text: str) -> list[str]:
    """The names between commas. One that holds a comma is quoted, as in a CSV file.

    >>> names('sex, "site, town",age:4')
    ['sex', 'site, town', 'age:4']
    """
    rows = csv.reader(text.strip().removesuffix(",").splitlines(), skipinitialspace=True)
    words = [word.strip() for row in rows for word in row]
    if not (words and all(words)):
        raise ValueError(f"{text!r} has an empty name")
    return words


def numbers(text: str) -> list[int | float]:
    """The numbers between commas."""
    return list(map(number, names(text)))


def beta(text: str) -> float:
    """An inverse temperature."""
    from kempe.model.factors import checked_beta

    return checked_beta(number(text))


def palette(text: str) -> Sequence[Hashable]:
    """The colors, from their number or their names.

    >>> palette("4"), palette("oats, winter rye")
    (range(0, 4), ('oats', 'winter rye'))
    """
    from kempe.model.making import make_palette

    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        raise ValueError(
            f"{text} is ambiguous: write {text.replace(',', '')} for the number, "
            f"or '{text.replace(',', ', ')}' for names"
        )
    if "," in text:
        return make_palette(names(text))
    if not isinstance(value := number_or_text(text), int):
        raise ValueError(f"expected a whole number, or names with commas between, not {text!r}")
    return make_palette(value)


def by_color(
    flag: str, text: str, palette: Sequence[Hashable], parse: Callable[[str], Any]
) -> dict[Any, Any]:
    """The values of a text such as `oats=2,rye=1`."""
    from kempe.io.labels import Names

    known, values = Names("color", palette), dict[Any, Any]()
    try:
        for item in names(text):
            name, equals, value = map(str.strip, item.rpartition("="))
            if not (equals and value):
                raise ValueError(f"expected COLOR=NUMBER, not {item!r}")
            if (place := known.find(name)) < 0:
                raise ValueError(known.complaint(name))
            if palette[place] in values:
                raise ValueError(f"color {name!r} is given twice")
            try:
                values[palette[place]] = parse(value)
            except ValueError:
                raise ValueError(f"cannot read the number in {item!r}") from None
    except ValueError as error:
        raise InputError(f"{flag}: {error}") from None
    return values


def is_file(text: object) -> bool:
    """Whether an option's value names a file: one that is there, or one with a known suffix."""
    from kempe.io.input_file import split_path

    if not isinstance(text, str):
        return False
    path = split_path(text)[0]
    exists = os.path.exists(path) and not os.path.isdir(path)
    return exists or path == "-" or format_of(path) is not None


def is_inline(text: str) -> bool:
    """Whether an option's value is written out, as `oats=2,rye=1`."""
    return "=" in text and not is_file(text)
