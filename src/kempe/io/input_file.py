"""A file's bytes, and messages that point into it."""

import codecs
import io
import lzma
import os
import re
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from kempe.errors import InputError
from kempe.io.formats import PACKERS, FilePath

MAX_BYTES = 2**32 - 1
# Graphs and tables shrink 3 to 20 times. Far more than that is not worth the memory.
MAX_EXPANSION = 200
ALWAYS_EXPANDED = 2**26
_BLOCK = 2**22
_PACKED = {".gz": rb"\x1f\x8b", ".bz2": rb"BZh\d1AY&SY", ".xz": rb"\xfd7zXZ\0"}
IN_WORKBOOK = re.compile(r"(?i)(.+?\.(?:xls[xmb]?|ods))#(.+)")
_NOT_UTF8 = "this is not UTF-8 text: save it as UTF-8 (in Excel, as 'CSV UTF-8')"


class InputWarning(UserWarning):
    """Part of the input was left out, such as a self-loop."""


@dataclass(frozen=True, eq=False)
class InputFile:
    """The content of a file, uncompressed, under the name that messages give it."""

    name: str
    raw: bytes
    # The lines of the file before `raw`, if it is read in pieces.
    skipped: int = 0
    # The sheet to read, if it is a workbook.
    sheet: str | None = None
    # Whether the first row is known to be a header, as in Parquet.
    headed: bool = False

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
            raise self.error(_NOT_UTF8, self.data.count(b"\n", 0, error.start) + 1) from None

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line with its number."""
        return enumerate(io.BytesIO(self.data), 1)

    def error(self, message: str, line: int | None = None) -> InputError:
        """An error, to be raised, that names the file and the line."""
        where = f", line {line + self.skipped}" if line else ""
        return InputError(f"{self.name}{where}: {message}")

    @contextmanager
    def parsing(self, format: str) -> Iterator[None]:
        """Run another library's parser, which may raise anything at bad input."""
        try:
            yield
        except Exception as error:
            reason = " ".join(str(error).split())[:200] or type(error).__name__
            raise self.error(f"cannot read this as {format}: {reason}") from error

    def chosen(self, graphs: Sequence[Any], index: int | None, listed: str = "") -> Any:
        """The only graph of the file, or the one with a number from 1."""
        if not graphs:
            raise self.error("there is no graph in it")
        if (index is None and len(graphs) > 1) or (index or 1) > len(graphs):
            many = f"it holds {len(graphs):,} graphs{listed}"
            raise self.error(f"{many}: give --index 1 to {len(graphs)}")
        return graphs[(index or 1) - 1]

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", InputWarning, stacklevel=2)


def read_file(path: FilePath, sheet: str | None = None) -> InputFile:
    """Read and unpack a file, or standard input for `-`. `book.xlsx#name` picks a sheet."""
    name = name_of(path)
    picked = IN_WORKBOOK.fullmatch(name)
    if picked and not os.path.exists(path):
        path, sheet = picked.groups()
    return replace(whole(name, read_blocks(path)), sheet=sheet)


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
            suffix = next((suffix for suffix, sign in _PACKED.items() if re.match(sign, first)), "")
            if not suffix:
                yield first
                yield from iter(partial(file.read, _BLOCK), b"")
                return
            packed = io.BytesIO(first + file.read())
        with PACKERS[suffix](packed, "rb") as unpacked:
            while block := unpacked.read(_BLOCK):
                check_expansion(packed.tell(), unpacked.tell())
                yield block
    except (EOFError, zlib.error, lzma.LZMAError):
        raise InputError(f"cannot read {name}: the packed data is cut short or damaged") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {reason}") from None


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_EXPANDED, MAX_EXPANSION * packed):
        raise ValueError(f"it expands more than {MAX_EXPANSION} times; unpack it first")


def whole(name: str, blocks: Iterable[bytes], skipped: int = 0) -> InputFile:
    """Join blocks, up to the limit on what is held in memory."""
    content = io.BytesIO()
    try:
        for block in blocks:
            content.write(block)
            if content.tell() > MAX_BYTES:
                raise InputError(f"cannot read {name}: it holds more than {MAX_BYTES:,} bytes")
    except MemoryError:
        raise InputError(f"cannot read {name}: there is not enough memory") from None
    return InputFile(name, content.getvalue(), skipped)


def pieces(name: str, blocks: Iterable[bytes], quoted: bool) -> Iterator[InputFile]:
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
