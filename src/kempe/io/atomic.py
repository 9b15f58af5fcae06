"""Writing a file whole or not at all."""

import errno
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import BinaryIO

from kempe.errors import InputError
from kempe.io.formats import PACKERS, FilePath


@contextmanager
def whole_file(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a binary file whose content replaces `path` only if the block succeeds.

    Links are followed and permissions kept. `-` is standard output; it, devices and pipes are
    written directly. A name that ends in `.gz`, `.bz2` or `.xz` is compressed.
    """
    name = os.fspath(path)
    packer = PACKERS.get(os.path.splitext(name)[1].lower(), lambda file, _: nullcontext(file))
    try:
        with _target(name) as file, packer(file, "wb") as packed:
            yield packed
    except BrokenPipeError:
        raise
    except OSError as error:
        shown = "standard output" if name == "-" else name
        raise InputError(f"cannot write {shown}: {error.strerror or error}") from None


def _target(name: str) -> AbstractContextManager[BinaryIO]:
    if name == "-":
        return _standard_output()
    try:
        mode = os.stat(name).st_mode
    except FileNotFoundError:
        return _replacement(name, None)
    # /dev/stdout may lead to a regular file that the shell has open: that one must stay.
    if not stat.S_ISREG(mode) or os.path.abspath(name).startswith(("/dev/std", "/dev/fd/")):
        return open(name, "ab")
    if not os.access(name, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return _replacement(name, stat.S_IMODE(mode))


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    sys.stdout.flush()
    if not hasattr(sys.stdout, "buffer"):
        # A notebook's output takes only text.
        yield (held := io.BytesIO())
        print(held.getvalue().decode(errors="replace"), end="")
        return
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


@contextmanager
def _replacement(name: str, permissions: int | None) -> Iterator[BinaryIO]:
    if not os.path.basename(name):
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    target = os.path.realpath(name)
    partial = os.path.join(os.path.dirname(target), f".kempe-{os.urandom(6).hex()}.partial")
    try:
        with open(partial, "xb") as file:
            if permissions is not None:
                os.chmod(partial, permissions)
            yield file
        os.replace(partial, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(partial)
