"""Steps that many readers share, from labels and pairs to a Graph."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from kempe.io.source import Source, shown
from kempe.kernels.jit import Array
from kempe.model.graph import MAX_EDGES, MAX_VERTICES, Graph

# A short header can claim gigabytes. Past this many vertices, the file needs a byte for each.
ALWAYS_BELIEVED = 2 * 10**7


def loopless_graph(source: Source, nodes: Sequence[Hashable], pairs: Any, **extras: Any) -> Graph:
    """The graph on pairs of positions, less its self-loops, which are told."""
    pairs = np.asarray(pairs, np.uint32).reshape(-1, 2)
    loops = pairs[:, 0] == pairs[:, 1]
    if loops.any():
        looped = np.unique(pairs[loops, 0])
        some = f"{len(looped):,} self-loops, the first" if len(looped) > 1 else "a self-loop"
        source.warn(f"dropped {some} at vertex {nodes[int(looped[0])]!r}")
        pairs = pairs.compress(~loops, axis=0)
    return Graph(nodes, pairs, **extras)


def numbers(source: Source, words: Sequence[bytes], line: int | None) -> list[int]:
    """Words that must be whole numbers."""
    if words and (not b"".join(words).isdigit() or max(map(len, words)) > 18):
        word = next(word for word in words if not word.isdigit() or len(word) > 18)
        raise source.error(f"expected a whole number of up to 18 digits, not {shown(word)}", line)
    return list(map(int, words))


def numbered_vertices(source: Source, words: Sequence[bytes], n: int, line: int) -> list[int]:
    """Words that must be vertices from 1 to n."""
    vertices = numbers(source, words, line)
    for vertex in (min(vertices), max(vertices)) if vertices else ():
        if not 1 <= vertex <= n:
            raise source.error(f"vertex {vertex} is not among the header's 1 to {n:,}", line)
    return vertices


def check_size(source: Source, n: int, m: int = 0, line: int | None = None) -> None:
    """Refuse a header's claim before anything is allocated for it."""
    most = min(MAX_VERTICES, max(ALWAYS_BELIEVED, len(source.raw)))
    if n > most:
        raise source.error(f"the header claims {n:,} vertices; the limit is {most:,}", line)
    if m > MAX_EDGES:
        raise source.error(f"the header claims {m:,} edges; the limit is {MAX_EDGES:,}", line)


def numbered_labels(ends: Array) -> tuple[Sequence[Hashable], Array]:
    """The distinct integers of an array in ascending order, and each entry's position there."""
    if not ends.size:
        return range(0), ends
    low, high = int(ends.min()), int(ends.max())
    if high - low > 8 * ends.size or ends.dtype.itemsize < 4:
        labels, positions = np.unique(ends, return_inverse=True)
        return labels.tolist(), positions.reshape(ends.shape)
    offsets = ends - low if low else ends
    present = np.zeros(high - low + 1, bool)
    present[offsets] = True
    if present.all():
        return range(low, high + 1), offsets
    ranks = np.cumsum(present, dtype=np.uint32) - np.uint32(1)
    return (np.flatnonzero(present).astype(ends.dtype) + low).tolist(), ranks.take(offsets)
