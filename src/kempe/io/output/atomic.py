"""Writing files whole or not at all: each is written beside its target, and then renamed."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, BinaryIO

from kempe.errors import InputError
from kempe.io.formats import FilePath
from kempe.io.output.guard import check_outputs, is_stream
from kempe.signals import STOPS, handling, signals_deferred

_PACKERS: dict[str, Callable[[Any, Any], Any]] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, compresslevel=3, fileobj=file, mtime=0),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}


@contextmanager
def whole_file(path: FilePath, inputs: Iterable[FilePath] = ()) -> Iterator[BinaryIO]:
    """Yield a binary file whose content replaces `path` only if the block succeeds.

    The path must pass `check_outputs` against `inputs`. Links are followed and permissions kept.
    "-" is standard output; it, devices and pipes are written directly. A name that ends in `.gz`,
    `.bz2` or `.xz` is compressed.
    """
    name = os.fspath(path)
    check_outputs([name], inputs)
    packer = _PACKERS.get(os.path.splitext(name)[1].lower(), lambda file, _: nullcontext(file))
    with _reported(name), _staging() as stage:
        if name == "-":
            target: Any = _standard_output()
        else:
            target = open(name, "ab") if is_stream(name) else stage(name)  # noqa: SIM115
        with target as file, packer(file, "wb") as packed:
            yield packed


def replace_together(contents: Mapping[str, bytes], stale: Iterable[str]) -> None:
    """Write several files and remove the `stale` ones. None changes unless all were written."""
    with _reported(next(iter(contents))), _staging(stale) as stage:
        for name, content in contents.items():
            with stage(name) as file:
                file.write(content)


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        shown = "standard output" if name == "-" else name
        raise InputError(f"cannot write {shown}: {error.strerror or error}") from None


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
def _staging(stale: Iterable[str] = ()) -> Iterator[Callable[[str], BinaryIO]]:
    """Yield a function that opens a temporary file beside a given path, to be written.

    If the block succeeds, the `stale` files are removed, and each temporary file is renamed to its
    path. On an error or a fatal signal, the temporary files are removed.
    """
    targets: dict[str, str] = {}

    def stage(name: str) -> BinaryIO:
        target = os.path.realpath(name)
        partial = os.path.join(os.path.dirname(target), f".kempe-{os.urandom(6).hex()}.partial")
        targets[partial] = target
        file = open(partial, "xb")  # noqa: SIM115
        with suppress(OSError):
            shutil.copymode(target, partial)
        return file

    def clean_up_and_die(number: int, _: Any) -> None:
        _remove(targets)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    fatal = [number for number in STOPS if signal.getsignal(number) == signal.SIG_DFL]
    with handling(fatal, clean_up_and_die):
        try:
            yield stage
            # A signal between two renames would leave old parts beside new ones.
            with signals_deferred():
                _remove(stale)
                for partial, target in targets.items():
                    os.replace(partial, target)
        finally:
            _remove(targets)


def _remove(names: Iterable[str]) -> None:
    for name in names:
        with suppress(FileNotFoundError):
            os.unlink(name)
