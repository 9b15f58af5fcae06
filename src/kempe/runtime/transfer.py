"""Sending an object to a worker so that no large array in it travels there twice.

An object is pickled into pieces, each named by its content. A worker keeps the pieces of the last
few objects, so a new object that holds the same graph costs only its small remainder.
"""

import pickle
from collections.abc import Mapping
from hashlib import sha256
from threading import RLock
from typing import Any

# The names of an object's pieces: the pickle itself, then the arrays that it leaves out.
Manifest = tuple[bytes, ...]

_SMALLEST_PIECE = 2**14
_OBJECTS_KEPT = 3

_lock = RLock()
_pieces: dict[bytes, bytearray] = {}
# Pieces that are arriving in parts.
_unfinished: dict[bytes, bytearray] = {}
# Least recently used first. The list is empty until the object is first unpickled.
_objects: dict[Manifest, list[Any]] = {}


def pack(value: Any) -> tuple[Manifest, dict[bytes, memoryview]]:
    """Pickle `value` into pieces: the pickle itself, and each large array apart from it.

    Return the pieces' SHA-256 hashes in order (the manifest), and a dict from hash to piece.
    """
    arrays: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        small = buffer.raw().nbytes < _SMALLEST_PIECE
        if not small:
            arrays.append(buffer.raw())
        return small

    pieces = [memoryview(pickle.dumps(value, 5, buffer_callback=stays_inside)), *arrays]
    manifest = tuple(sha256(piece).digest() for piece in pieces)
    return manifest, dict(zip(manifest, pieces, strict=True))


def receive_part(name: bytes, size: int, start: int, part: bytes) -> None:
    """On a worker, store the bytes `part` at offset `start` of a piece of a pickled object.

    The piece has `size` bytes and the hash `name`. `receive` uses it once it is whole.
    """
    with _lock:
        if name not in _unfinished:
            _unfinished[name] = bytearray(size)
        _unfinished[name][start : start + len(part)] = part


def receive(manifest: Manifest, pieces: Mapping[bytes, bytes]) -> set[bytes]:
    """On a worker, cache a pickled object if `pieces` and those already here complete it.

    `manifest` has the hashes of all its pieces. Return the set of those still missing.
    """
    with _lock:
        missing = set(manifest) - _pieces.keys() - pieces.keys()
        # A part can be lost on the way, so only the content shows that a piece is whole.
        whole = {n for n in missing & _unfinished.keys() if sha256(_unfinished[n]).digest() == n}
        if missing := missing - whole:
            return missing
        _pieces.update({name: _unfinished.pop(name) for name in whole})
        # Writable, since numba would compile each kernel again for read-only arrays.
        _pieces.update({name: bytearray(pieces[name]) for name in pieces.keys() - _pieces.keys()})
        _objects[manifest] = _objects.pop(manifest, [])
        if len(_objects) > _OBJECTS_KEPT:
            del _objects[next(iter(_objects))]
            _unfinished.clear()
            for name in _pieces.keys() - set().union(*_objects):
                del _pieces[name]
        return missing


def unpack(manifest: Manifest, pieces: Mapping[bytes, bytes]) -> tuple[set[bytes], Any]:
    """On a worker, rebuild a pickled object from `pieces` and from those cached here.

    `manifest` has the hashes of all its pieces. Return the set of those still missing, and the
    object, which is None if any is.
    """
    with _lock:
        if missing := receive(manifest, pieces):
            return missing, None
        if not _objects[manifest]:
            data, *arrays = (_pieces[name] for name in manifest)
            _objects[manifest].append(pickle.loads(data, buffers=arrays))
        return missing, _objects[manifest][0]
