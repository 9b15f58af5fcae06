"""Lists of allowed colors, stored as bit sets, or as arrays of colors where that is smaller."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kempe.errors import InputError
from kempe.model.names import as_dict, positions_of
from kempe.typing import Array

MAX_LIST_BITS = 2**33
# Lists are kept by their colors if they would take so many bits in all, for each vertex, and for
# each color that is named.
_MANY_BITS, _MANY_COLORS, _SPARSITY = 2**24, 1024, 64


def full_list(q: int) -> Array:
    """The bit set of all q colors, as uint64 words: color c is bit c % 64 of word c // 64."""
    words = np.full(max(1, -(-q // 64)), 2**64 - 1, np.uint64)
    words[-1] = (1 << (q - 64 * (words.size - 1))) - 1
    return words


def full_lists(n: int, q: int) -> Array:
    """An (n, words) array of uint64 bit sets that allows all q colors at every vertex."""
    if n * q > MAX_LIST_BITS:
        raise InputError(
            f"with lists or fixed vertices, vertices × colors must be at most {MAX_LIST_BITS:,}, "
            f"not {n * q:,}"
        )
    return np.tile(full_list(q), (n, 1))


def as_bits(allowed: Array) -> Array:
    """Pack a boolean array with a column for each color into rows of words, as in `full_list`."""
    packed = np.packbits(allowed, axis=1, bitorder="little")
    words = np.zeros((len(allowed), full_list(allowed.shape[1]).size), np.uint64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words


class Naming(NamedTuple):
    """One keyword's allowed colors for `vertices` or, if it `forbids`, their forbidden colors.

    `owners` gives the vertex to which each entry of `colors` belongs.
    """

    forbids: bool
    vertices: Array
    owners: Array
    colors: Array


def naming(name: str, given: Any, nodes: Sequence[Hashable], palette: Sequence[Hashable]) -> Naming:
    """Convert the user's `lists`, `fixed` or `forbidden` from labels to positions.

    `name` says which keyword it is. `given` is `{vertex: colors}`, or `{vertex: color}` for
    "fixed".
    """
    given, named, sizes = as_dict(name, given, "a mapping from vertices"), list[Any](), []
    for vertex, colors in given.items():
        if name == "fixed":
            colors = [colors]
        elif isinstance(colors, str) or not hasattr(colors, "__iter__"):
            raise InputError(f"{name}: vertex {vertex!r} needs a list of colors, not {colors!r}")
        named.extend(colors := colors.tolist() if isinstance(colors, np.ndarray) else list(colors))
        sizes.append(len(colors))
    vertices = positions_of(list(given), nodes, f"{name}: no vertex")
    colors = positions_of(named, palette, f"{name}: no color")
    return Naming(name == "forbidden", vertices, vertices.repeat(sizes), colors)


def _named_bits(n: int, q: int, namings: Sequence[Naming]) -> Array:
    bits = full_lists(n, q)
    for forbids, vertices, owners, colors in namings:
        cells = owners * bits.shape[1] + (colors >> 6)
        masks, flat = np.uint64(1) << (colors & 63).view(np.uint64), bits.reshape(-1)
        if forbids:
            np.bitwise_and.at(flat, cells, ~masks)
        else:
            masks &= flat[cells]
            bits[vertices] = 0
            np.bitwise_or.at(flat, cells, masks)
    return bits


@dataclass(frozen=True, eq=False)
class ShortLists:
    """Color lists stored sparsely, for palettes so large that bit sets would waste memory.

    If `held[v]`, vertex v may take only `colors[starts[v] : starts[v + 1]]`, and otherwise it may
    take all but those. Each vertex's colors ascend.
    """

    q: int
    held: Array
    starts: Array
    colors: Array

    def __len__(self) -> int:
        return self.held.size

    @property
    def sizes(self) -> Array:
        return np.where(self.held, np.diff(self.starts), self.q - np.diff(self.starts))

    def as_bits(self) -> Array:
        owners = np.arange(len(self)).repeat(np.diff(self.starts))
        allowed, held = self.held[owners], np.flatnonzero(self.held)
        namings = (
            Naming(False, held, owners[allowed], self.colors[allowed]),
            Naming(True, held[:0], owners[~allowed], self.colors[~allowed]),
        )
        return _named_bits(len(self), self.q, namings)


def stored_lists(n: int, q: int, namings: Sequence[Naming]) -> Array | ShortLists:
    """Intersect what the keywords in `namings` allow, to get each vertex's list of colors.

    The result is an (n, words) array of bit sets, or `ShortLists` if that array would be large and
    few colors are named.
    """
    named = sum(each.colors.size for each in namings)
    if n * q <= max(_MANY_BITS, n * _MANY_COLORS, named * _SPARSITY):
        return _named_bits(n, q, namings)
    holds, allowed, forbidden = np.zeros(n, np.int64), [np.empty(0, np.int64)], list[Array]()
    for forbids, vertices, owners, colors in namings:
        (forbidden if forbids else allowed).append(np.unique(owners * q + colors))
        holds[vertices] += not forbids
    codes, times = np.unique(np.concatenate(allowed), return_counts=True)
    barred = np.unique(np.concatenate([codes[:0], *forbidden]))
    codes = np.setdiff1d(codes[times == holds[codes // q]], barred, assume_unique=True)
    owners, colors = np.divmod(np.union1d(codes, barred[holds[barred // q] == 0]), q)
    return ShortLists(q, holds > 0, np.searchsorted(owners, np.arange(n + 1)), colors)
