"""A file's bytes, and messages that point into it."""

import codecs
import gzip
import io
import os
import sys
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kempe.errors import InputError
from kempe.io.formats import FilePath

MAX_BYTES = 2**32 - 1
# Graphs and tables shrink 3 to 20 times. Far more than that is not worth the memory.
MAX_EXPANSION = 200
ALWAYS_EXPANDED = 2**26
_BLOCK = 2**24
_NOT_UTF8 = "this is not UTF-8 text: save it as UTF-8 (in Excel, as 'CSV UTF-8')"


class InputWarning(UserWarning):
    """Part of the input was left out, such as a self-loop."""


@dataclass(frozen=True, eq=False)
class Source:
    """The content of a file, uncompressed, under the name that messages give it."""

    name: str
    raw: bytes

    @cached_property
    def data(self) -> bytes:
        """The bytes of a text file, with no byte-order mark and with LF for every line end."""
        data = self.raw.removeprefix(codecs.BOM_UTF8)
        if b"\0" in data:
            raise self.error(_NOT_UTF8)
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data

    @cached_property
    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            raise self.error(_NOT_UTF8, self.line_at(error.start)) from None

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line with its number."""
        return enumerate(io.BytesIO(self.data), 1)

    def line_at(self, offset: int) -> int:
        """The number of the line that holds a byte of `data`."""
        return self.data.count(b"\n", 0, offset) + 1

    def error(self, message: str, line: int | None = None) -> InputError:
        """An error, to be raised, that names the file and the line."""
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {message}")

    @contextmanager
    def parsing(self, format: str) -> Iterator[None]:
        """Run another library's parser, which may raise anything at bad input."""
        try:
            yield
        except Exception as error:
            reason = " ".join(str(error).split())[:200] or type(error).__name__
            raise self.error(f"cannot read this as {format}: {reason}") from error

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", InputWarning, stacklevel=2)


def read_source(path: FilePath) -> Source:
    """Read a file, or standard input for `-`, and undo gzip."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path must be a string or a Path, not {type(path).__name__}")
    name = "standard input" if path == "-" else os.fspath(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            raw = _read_all(file)
        if raw.startswith(b"\x1f\x8b"):
            packed = io.BytesIO(raw)
            raw = _read_all(gzip.GzipFile(fileobj=packed), packed)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"cannot read {name}: the gzip data is cut short or damaged") from None
    except MemoryError:
        raise InputError(f"cannot read {name}: there is not enough memory") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from None
    return Source(name, raw)


def _read_all(file: Any, packed: io.BytesIO | None = None) -> bytes:
    content = io.BytesIO()
    while block := file.read(_BLOCK):
        content.write(block)
        if content.tell() > MAX_BYTES:
            raise ValueError(f"it holds more than {MAX_BYTES:,} bytes")
        if packed and content.tell() > max(ALWAYS_EXPANDED, MAX_EXPANSION * packed.tell()):
            raise ValueError(f"it expands more than {MAX_EXPANSION} times; unpack it first")
    return content.getvalue()


def shown(text: str | bytes) -> str:
    """A piece of a file, quoted and cut to fit a one-line message."""
    text = (text[:200].decode(errors="replace") if isinstance(text, bytes) else text).strip()
    return repr(text if len(text) <= 50 else text[:47] + "...")
