"""Compiled kernels on disk, in a form that can neither change a result nor stop a run.

numba's own cache has an index beside numbered data files. Two first runs at once can leave it
pointing at another signature's code. Here each signature has one file, which appears whole by a
rename and holds its own key and checksum, so there is nothing to lock.
"""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import Event

# Set while some kernel is being compiled, for progress displays to read.
COMPILING = Event()


@dataclass(frozen=True)
class KernelFiles:
    """The saved signatures of one kernel, whose `name` changes whenever its code does.

    Every folder is read, and the first writable one is written.
    """

    folders: Sequence[Path]
    name: str

    def exist(self) -> bool:
        """Whether any signature has been saved."""
        with suppress(OSError):
            return any(any(folder.glob(f"{self.name}.*.kernel")) for folder in self.folders)
        return False

    def read(self, key: str) -> Iterator[bytes]:
        """The undamaged copies of what was written under this key."""
        for path in self._paths(key):
            with suppress(OSError):
                content = path.read_bytes()
                code = content[sha256().digest_size :]
                if content == self._checksum(key, code) + code:
                    yield code

    def write(self, key: str, code: bytes) -> bool:
        """Return whether some folder took the file."""
        for path in self._paths(key):
            with suppress(OSError):
                _write_whole(path, self._checksum(key, code) + code)
                return True
        return False

    def _checksum(self, key: str, code: bytes) -> bytes:
        return sha256(f"{self.name} {key}".encode() + code).digest()

    def _paths(self, key: str) -> list[Path]:
        digest = sha256(key.encode()).hexdigest()[:16]
        return [folder / f"{self.name}.{digest}.kernel" for folder in self.folders]


def _write_whole(path: Path, content: bytes) -> None:
    os.makedirs(path.parent, exist_ok=True)
    draft = path.with_name(f"{os.urandom(8).hex()}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def say_compiling() -> None:
    """Once, in a terminal or a notebook."""
    if "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()):
        print("kempe is compiling for this machine; later runs start faster", file=sys.stderr)


@cache
def warn_once(message: str) -> None:
    """The message is logged, since a warning can be set to raise."""
    logging.getLogger("kempe").warning(message)
