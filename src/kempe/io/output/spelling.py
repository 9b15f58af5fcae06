"""Format arrays of indices as lines of text, with vectorized operations."""

import json
import math
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from kempe.errors import InputError
from kempe.io.labels import guarded
from kempe.typing import Array

# From positions among some labels to the bytes of those labels.
Speller = Callable[[Array], Array]

# Lines joined at a time: few enough to stay in the cache.
BLOCK = 2**16
_WIDEST_PADDED = 64
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^[\s#%{`]|\s$')


class Verbatim(str):
    """Text from a CSV file, which goes back to one with no apostrophe added."""


def csv_cell(value: Any) -> str:
    """A value as a cell that a spreadsheet takes for text, unless it is a number.

    >>> [csv_cell(value) for value in (-1, "a,b", "=1+1")]
    ['-1', '"a,b"', "'=1+1"]
    """
    if isinstance(value, int | float):
        return str(value)
    text = value if isinstance(value, Verbatim) else guarded(str(value))
    return quoted(text) if _NEEDS_QUOTES.search(text) else text


def quoted(text: str) -> str:
    """Text in quotation marks, as CSV has them."""
    return '"' + text.replace('"', '""') + '"'


def json_value(value: Any) -> str:
    """A value as JSON text."""
    return json.dumps(plain(value), ensure_ascii=False)


def plain(value: Any) -> Any:
    """Convert a value, recursively, to types that JSON can hold.

    NaN and infinities become None, dates become ISO text, and other unknown types their `str`.
    """
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, list):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if value is None or isinstance(value, int | float | str):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def check_distinct(kind: str, labels: Sequence[Hashable]) -> None:
    """Refuse labels, such as 1 and "1", that a file could not tell apart."""
    if not isinstance(labels, range) and len(set(map(type, labels))) > 1:
        first: dict[str, Hashable] = {}
        for label in labels:
            if (other := first.setdefault(str(label), label)) is not label:
                raise InputError(f"the {kind} {other!r} and {label!r} would be written alike")


def spelled(labels: Sequence[Hashable], spell: Callable[[Any], str], form: str = "{}") -> Speller:
    """Return a function from an array of positions in `labels` to an array of byte strings.

    Each string is `spell(label)` set into the `{}` of `form`, in UTF-8.
    """
    before, after = (part.encode() for part in form.split("{}"))
    if isinstance(labels, range) and labels.step == 1 and 0 <= labels.start <= labels.stop < 2**63:
        # `spell` may put quotation marks around a number.
        left, right = (part.encode() for part in spell(0).split("0"))
        first, marks = labels.start, (before + left, right + after)
        if len(labels) > 2**24:
            return lambda positions: digits(positions.astype(np.int64) + first, *marks)
        return digits(np.arange(first, labels.stop), *marks).take
    texts = [before + spell(label).encode(errors="backslashreplace") + after for label in labels]
    if b"\0" in b"".join(texts):
        raise InputError("a text file cannot hold a label with a NUL character")
    padded = max(map(len, texts), default=0) <= _WIDEST_PADDED
    return np.array(texts, bytes if padded else object).take


def digits(numbers: Array, before: bytes = b"", after: bytes = b"") -> Array:
    """Format integers ≥ 0 as an array of decimal byte strings, between `before` and `after`."""
    texts = numbers.astype(f"S{len(str(numbers.max(initial=0)))}")
    return np.strings.add(before, np.strings.add(texts, after))


def joined(*columns: Array) -> bytes:
    """Concatenate arrays of byte strings row by row, without the NUL bytes that pad them."""
    if any(column.dtype == object for column in columns):
        rows = zip(*(column.tolist() for column in columns), strict=True)
        text = b"".join(chain.from_iterable(rows))
    else:
        text = np.rec.fromarrays(columns).tobytes()
    return text.translate(None, b"\0")


def arrow_column(values: Any) -> Any:
    """A list or a pandas column in Arrow. Missing values stay missing.

    Numbers, truth values, dates and bytes keep their type. Anything else, or a mixture, becomes
    text: JSON for a list or a dict.
    """
    import pyarrow as pa

    with suppress(pa.ArrowException, OverflowError, TypeError):
        column = pa.array(values, from_pandas=hasattr(values, "isna"))
        column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        if column.type in (pa.string(), pa.large_string()):
            return column.cast(pa.string())
        typed = pa.types.is_primitive(column.type) or column.type == pa.binary()
        if typed and column.type != pa.null() and not pa.types.is_duration(column.type):
            return column
    missing = values.isna() if hasattr(values, "isna") else [x is None for x in values]
    texts = (json_value(x) if isinstance(x, list | dict) else str(x) for x in values)
    return pa.array(list(texts), pa.string(), mask=np.array(missing, bool))
