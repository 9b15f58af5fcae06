"""The checks that every output passes before it is written, so that no user's file is lost."""

import os
import re
import stat
import sys
import zlib
from collections.abc import Hashable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from zipfile import ZipFile

from kempe.errors import InputError
from kempe.io.formats import FilePath, format_of, suffix_of
from kempe.io.input_file import split_path

# A shapefile's geometry, index, table, projection and encoding, and other programs' indexes of it.
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx")
# The description of a GeoPackage's layer, or of a workbook, that kempe wrote.
SIGNATURE = "Colored by kempe"
# A layer's date of last change, which other programs replace when they save one.
UNEDITED = "1980-01-01T00:00:00.000Z"
WORKBOOK_PROPERTIES = "docProps/core.xml"


def check_outputs(
    outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None] = ()
) -> None:
    """Refuse outputs that cannot be written, or whose writing would destroy something.

    No output may be an input or another output, whether by its name, through a link, or as a part
    of a shapefile. A workbook, a GeoPackage or a zip archive may be replaced only if it holds
    nothing but earlier output.

    Parameters
    ----------
    outputs : iterable of path or None
        The files that a call will write. "-" is standard output, and None is skipped.
    inputs : iterable of path or None, optional
        The files that it reads. "-" is standard input, and a path may name a sheet or columns.

    Raises
    ------
    InputError
        If an output is refused. Nothing has been written then.
    """
    taken: dict[Hashable, str] = {}
    for name in (os.fspath(path) for path in inputs if path is not None):
        role = "standard input" if name == "-" else f"the input {name}"
        taken |= dict.fromkeys(_identities(split_path(name)[0], sys.stdin), role)
    for name in (os.fspath(path) for path in outputs if path is not None):
        shown = "standard output" if name == "-" else name
        own = _identities(name, sys.stdout) | ({"-"} if name == "-" else set())
        for identity in own & taken.keys():
            raise InputError(f"cannot write {shown}: that would overwrite {taken[identity]}")
        taken |= dict.fromkeys(own, f"another output of this call, {shown}")
        if name != "-" and (fault := _access_fault(name) or _content_fault(name)):
            raise InputError(f"cannot write {name}: {fault}")


def parts_of(path: FilePath) -> list[str]:
    """The files that a path stands for: itself and, for a shapefile, its other parts."""
    stem, suffix = os.path.splitext(path)
    others = SHAPEFILE_PARTS[1:] if suffix.lower() == ".shp" else ()
    return [os.fspath(path), *(stem + x for part in others for x in (part, part.upper()))]


def _identities(name: str, stream: object) -> set[Hashable]:
    """Identify the regular files that a path stands for: by inode, or by name if absent.

    Two paths share an identity if writing one would change the other. `stream` stands for "-".
    """
    found: set[Hashable] = set()
    for part in parts_of(name):
        try:
            status = os.fstat(stream.fileno()) if name == "-" else os.stat(part)  # type: ignore[attr-defined]
        except FileNotFoundError:
            found.add(os.path.normcase(os.path.realpath(part)))
        except (OSError, ValueError, AttributeError):
            continue
        else:
            if stat.S_ISREG(status.st_mode):
                found.add((status.st_dev, status.st_ino))
    return found


def _access_fault(name: str) -> str | None:
    folder = os.path.dirname(os.path.realpath(name))
    if any(map(os.path.isdir, parts_of(name))) or not os.path.basename(name):
        return "name a file, not a folder"
    if not os.path.exists(name) and not os.path.isdir(folder):
        return f"there is no folder {folder}"
    needed = [*filter(os.path.exists, parts_of(name)), *[folder] * (not is_stream(name))]
    return None if all(os.access(each, os.W_OK) for each in needed) else "permission denied"


def is_stream(name: str) -> bool:
    """Whether a path is a pipe or a device, which is written directly and never replaced."""
    # /dev/stdout may lead to a regular file that the shell has open.
    special = os.path.abspath(name).startswith(("/dev/std", "/dev/fd/"))
    return os.path.exists(name) and (special or not os.path.isfile(name))


def _content_fault(name: str) -> str | None:
    """A message if overwriting the file would lose content that kempe did not write, or None.

    That can happen to a workbook, a GeoPackage, a zip archive, or a shapefile's companion files.
    """
    if suffix_of(name) == ".shp":
        strays = [] if os.path.exists(name) else list(filter(os.path.exists, parts_of(name)))
        return f"that would overwrite {strays[0]}: name another file" if strays else None
    kind = _CONTAINERS.get(format_of(name) or "")
    if kind is None or is_stream(name) or not os.path.exists(name) or not os.path.getsize(name):
        return None
    # Whatever keeps a file from being recognized as earlier output, it stays.
    with suppress(Exception):
        if kind[0](name):
            return None
    return f"it has {kind[1]}, which would be lost: name another file, or delete this one first"


def workbook_signature(book: ZipFile) -> bytes:
    """The text by which kempe recognizes its own unedited workbook: a checksum of its parts."""
    parts = sorted((x.filename, x.CRC) for x in book.filelist if x.filename != WORKBOOK_PROPERTIES)
    return f"{SIGNATURE} ({zlib.crc32(repr(parts).encode()):08x})".encode()


def _is_own_workbook(name: str) -> bool:
    with ZipFile(name) as book:
        return workbook_signature(book) in book.read(WORKBOOK_PROPERTIES)


def _is_own_geopackage(name: str) -> bool:
    import sqlite3

    path = Path(name).resolve()
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as base:
        layers = base.execute("SELECT description, last_change FROM gpkg_contents").fetchall()
        tables = base.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        data = [table for (table,) in tables if not re.match("gpkg_|rtree_|sqlite_", table)]
    # A program that has the file open keeps its changes in a log beside it.
    return layers == [(SIGNATURE, UNEDITED)] and len(data) <= 1 and not Path(f"{path}-wal").exists()


def _is_own_archive(name: str) -> bool:
    with ZipFile(name) as archive:
        return set(archive.namelist()) <= set(parts_of(f"{layer_name(name)}.shp"))


def layer_name(path: FilePath) -> str:
    """The name of the one layer in a map that is written to a path."""
    return re.sub(r"\W", "_", Path(path).name.partition(".")[0])


_CONTAINERS = {
    "xlsx": (_is_own_workbook, "sheets or edits that kempe did not make"),
    "geopackage": (_is_own_geopackage, "layers or edits that kempe did not make"),
    "shapefile": (_is_own_archive, "files that kempe did not write"),
}
