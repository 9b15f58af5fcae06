"""A file's bytes, and messages that point into it."""

import codecs
import gzip
import io
import os
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial

from kempe.errors import InputError
from kempe.io.formats import FilePath

MAX_BYTES = 2**32 - 1
# Graphs and tables shrink 3 to 20 times. Far more than that is not worth the memory.
MAX_EXPANSION = 200
ALWAYS_EXPANDED = 2**26
_BLOCK = 2**22
_NOT_UTF8 = "this is not UTF-8 text: save it as UTF-8 (in Excel, as 'CSV UTF-8')"


class InputWarning(UserWarning):
    """Part of the input was left out, such as a self-loop."""


@dataclass(frozen=True, eq=False)
class Source:
    """The content of a file, uncompressed, under the name that messages give it."""

    name: str
    raw: bytes
    # The lines of the file before `raw`, if it is read in pieces.
    skipped: int = 0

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
        return InputError(
            f"{self.name}{f', line {line + self.skipped}' if line else ''}: {message}"
        )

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
    return whole(name_of(path), read_blocks(path))


def name_of(path: FilePath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path must be a string or a Path, not {type(path).__name__}")
    return "standard input" if path == "-" else os.fspath(path)


def read_blocks(path: FilePath) -> Iterator[bytes]:
    """The content of a file, uncompressed, a few megabytes at a time."""
    name = name_of(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            first = file.read(_BLOCK)
            if not first.startswith(b"\x1f\x8b"):
                yield first
                yield from iter(partial(file.read, _BLOCK), b"")
                return
            packed = io.BytesIO(first + file.read())
        with gzip.GzipFile(fileobj=packed) as unpacked:
            while block := unpacked.read(_BLOCK):
                if unpacked.tell() > max(ALWAYS_EXPANDED, MAX_EXPANSION * packed.tell()):
                    raise ValueError(f"it expands more than {MAX_EXPANSION} times; unpack it first")
                yield block
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"cannot read {name}: the gzip data is cut short or damaged") from None
    except MemoryError:
        raise InputError(f"cannot read {name}: there is not enough memory") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from None


def whole(name: str, blocks: Iterable[bytes], skipped: int = 0) -> Source:
    """Join blocks, up to the limit on what is held in memory."""
    content = io.BytesIO()
    try:
        for block in blocks:
            content.write(block)
            if content.tell() > MAX_BYTES:
                raise InputError(f"cannot read {name}: it holds more than {MAX_BYTES:,} bytes")
    except MemoryError:
        raise InputError(f"cannot read {name}: there is not enough memory") from None
    return Source(name, content.getvalue(), skipped)


def pieces(name: str, blocks: Iterable[bytes], quoted: bool) -> Iterator[Source]:
    """Cut blocks anew at line ends, but if `quoted` not between quotation marks."""
    held: list[bytes] = []
    skipped = quotes = 0
    for block in blocks:
        cut = block.rfind(b"\n") + 1
        quotes += quoted and block.count(b'"')
        if cut and not (quoted and (quotes - block.count(b'"', cut)) % 2):
            yield (piece := whole(name, [*held, block[:cut]], skipped))
            held, skipped = [block[cut:]], skipped + piece.data.count(b"\n")
        else:
            held.append(block)
            if sum(map(len, held)) > MAX_BYTES:
                break
    if any(held):
        yield whole(name, held, skipped)


def shown(text: str | bytes) -> str:
    """A piece of a file, quoted and cut to fit a one-line message."""
    text = (text[:200].decode(errors="replace") if isinstance(text, bytes) else text).strip()
    return repr(text if len(text) <= 50 else text[:47] + "...")
