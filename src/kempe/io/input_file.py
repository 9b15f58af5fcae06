"""A file's bytes, unpacked and in UTF-8, and messages that point into it."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

from kempe.errors import InputError
from kempe.io.formats import FilePath
from kempe.io.options import ReadOptions

MAX_BYTES = 2**32 - 1
# Graphs and tables shrink 3 to 20 times. Far more than that is not worth the memory.
MAX_EXPANSION = 200
ALWAYS_EXPANDED = 2**26
_BLOCK = 2**22
WORKBOOK, PARQUET = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), b"PAR1\x15"
# Files that begin so have an encoding of their own.
_ENCODED = (*WORKBOOK, PARQUET, b"SQLite format 3", b"\0\0\x27\x0a", b"\x93NUMPY", codecs.BOM_UTF8)
_PACKED = re.compile(rb"\x1f\x8b|BZh\d1AY&SY|\xfd7zXZ\0")
_PADDING = re.compile(rb"\0*")
_IN_WORKBOOK = re.compile(r"(?i)(.+?\.(?:xls[xmb]?|ods))#(.+)")
_DAMAGED = "the packed data is cut short or damaged"
_NOT_UTF8 = (
    "this is not UTF-8 text: give its --encoding, such as cp1252 for Excel's 'CSV' or utf-16 for "
    "its 'Unicode Text', or save it as 'CSV UTF-8'"
)


class InputWarning(UserWarning):
    """Part of the input was left out, such as a self-loop."""


@dataclass(frozen=True, eq=False)
class InputFile:
    """An input file: its name, its uncompressed bytes, and the options for reading it."""

    name: str
    raw: bytes = b""
    options: ReadOptions = field(default_factory=ReadOptions)
    # Its entry in `Graph.sources`, which no writer may replace. Standard input has none.
    sources: tuple[str, ...] = ()
    # The lines of the file before `raw`, if it is read in pieces.
    skipped: int = 0
    # What messages call a line.
    unit: str = "line"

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
        where = f", {self.unit} {line + self.skipped}" if line else ""
        return InputError(f"{self.name}{where}: {message}")

    @contextmanager
    def parsing(self, format: str) -> Iterator[None]:
        """Turn any exception in the block, from another library's parser, into an InputError."""
        try:
            yield
        except Exception as error:
            reason = " ".join(str(error).split())[:200] or type(error).__name__
            raise self.error(f"cannot read this as {format}: {reason}") from error

    def chosen(self, graphs: Sequence[Any], listed: str = "") -> Any:
        """Return the only item of `graphs`, or the one that the user's option `index` picks.

        If there is none, or several and no valid index, the InputError has `listed` as a hint.
        """
        if not graphs:
            raise self.error("there is no graph in it")
        if ((index := self.options.index) is None and len(graphs) > 1) or (index or 1) > len(
            graphs
        ):
            many = f"it holds {len(graphs):,} graphs{listed}"
            raise self.error(f"{many}: give --index 1 to {len(graphs)}")
        return graphs[(index or 1) - 1]

    def warn(self, message: str) -> None:
        """Warn that something in the file was left out."""
        warnings.warn(f"{self.name}: {message}", InputWarning, stacklevel=2)

    def blocks(self) -> Iterator[bytes]:
        """Read the content, uncompressed and in UTF-8, a few megabytes at a time."""
        encoding = self.options.encoding
        try:
            with open(self.name, "rb") if self.sources else nullcontext(sys.stdin.buffer) as file:
                blocks: Iterator[bytes] = iter(partial(file.read, _BLOCK), b"")
                if _PACKED.match(first := next(blocks, b"")):
                    first = next(blocks := filter(None, _unpacked(first + file.read())), b"")
                blocks = chain([first], blocks)
                if encoding and not first.startswith(_ENCODED):
                    blocks = map(str.encode, codecs.iterdecode(blocks, encoding))
                yield from blocks
        except UnicodeError:
            raise self.error(f"this is not {encoding} text: give another --encoding") from None
        except (OSError, ValueError, EOFError, zlib.error, lzma.LZMAError) as error:
            packed = not isinstance(error, OSError | ValueError)
            reason = _DAMAGED if packed else getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {self.name}: {reason}") from None

    def holding(self, blocks: Iterable[bytes], skipped: int = 0) -> "InputFile":
        """A copy whose content is the concatenation of `blocks`, or an InputError past 4 GiB."""
        content = io.BytesIO()
        for block in blocks:
            if content.write(block) and content.tell() > MAX_BYTES:
                raise InputError(f"cannot read {self.name}: it holds more than {MAX_BYTES:,} bytes")
        return replace(self, raw=content.getvalue(), skipped=skipped)

    def pieces(self, blocks: Iterable[bytes], quoted: bool = False) -> Iterator["InputFile"]:
        """Regroup blocks into pieces of whole lines. If `quoted`, none ends in a quoted cell."""
        held: list[bytes] = []
        skipped = quotes = 0
        for block in blocks:
            cut = block.rfind(b"\n") + 1
            quotes += quoted and block.count(b'"')
            if cut and not (quoted and (quotes - block.count(b'"', cut)) % 2):
                yield (piece := self.holding([*held, block[:cut]], skipped))
                held, block, skipped = [], block[cut:], skipped + piece.data.count(b"\n")
            held.append(block)
            if sum(map(len, held)) > MAX_BYTES:
                break
        if any(held):
            yield self.holding(held, skipped)


def split_path(path: FilePath) -> tuple[str, str | None, str | None]:
    """The file, the sheet and the columns of a path written `FILE#SHEET::A,B`.

    >>> split_path("book.xlsx#Seats::slot,size"), split_path("seats.csv")
    (('book.xlsx', 'Seats', 'slot,size'), ('seats.csv', None, None))
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path must be a string or a Path, not {type(path).__name__}")
    if os.path.exists(name := os.fspath(path)):
        return name, None, None
    name, _, columns = name.partition("::")
    picked = None if os.path.exists(name) else _IN_WORKBOOK.fullmatch(name)
    return picked[1] if picked else name, picked and picked[2], columns or None


def located(path: FilePath, options: Mapping[str, Any]) -> InputFile:
    """Make an `InputFile` with no content yet, for a path that may be written `FILE#SHEET::A,B`.

    The sheet and the columns in the path are added to the reading `options`.
    """
    name, sheet, columns = split_path(path)
    named = {option: x for option, x in (("sheet", sheet), ("columns", columns)) if x}
    for option in filter(options.get, named):
        raise InputError(f"{path} names its {option} already, so leave out --{option}")
    name, sources = ("standard input", ()) if name == "-" else (name, (os.path.abspath(name),))
    return InputFile(name, b"", ReadOptions(**{**options, **named}), sources)


def read_file(path: FilePath, **options: Any) -> InputFile:
    """Read and unpack a file, or standard input for `-`."""
    return (file := located(path, options)).holding(file.blocks())


def _unpacked(data: bytes) -> Iterator[bytes]:
    """Decompress gzip, bzip2 or xz data, with all its concatenated streams, a block at a time.

    The files of `bz2` and `lzma` stop in silence at padding or at a damaged later stream, so their
    decompressors are driven here.
    """
    packed, size = io.BytesIO(data), 0
    zipped = gzip.GzipFile(fileobj=packed)
    while data[0] == 0x1F and (block := zipped.read(_BLOCK)):
        check_expansion(packed.tell(), zipped.tell())
        yield block
    while packed.tell() < len(data):
        stream: Any = bz2.BZ2Decompressor() if data[0] == ord("B") else lzma.LZMADecompressor()
        while not stream.eof:
            if not (chunk := packed.read(2**18 * stream.needs_input)) and stream.needs_input:
                raise EOFError
            size += len(block := stream.decompress(chunk, _BLOCK))
            check_expansion(packed.tell(), size)
            yield block
        packed.seek(_PADDING.match(data, packed.tell() - len(stream.unused_data)).end())  # type: ignore[union-attr]


def check_expansion(packed: int, unpacked: int) -> None:
    """Raise ValueError if `packed` bytes grow to a suspiciously large number, `unpacked`.

    That is over `MAX_EXPANSION` times as many, and over `ALWAYS_EXPANDED`.
    """
    if unpacked > max(ALWAYS_EXPANDED, MAX_EXPANSION * packed):
        raise ValueError(f"it expands more than {MAX_EXPANSION} times; unpack it first")


def shown(text: str | bytes) -> str:
    """A piece of a file, quoted and cut to fit a one-line message."""
    text = (text[:200].decode(errors="replace") if isinstance(text, bytes) else text).strip()
    return repr(text if len(text) <= 50 else text[:47] + "...")
