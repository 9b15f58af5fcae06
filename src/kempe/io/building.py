"""Steps that many readers share, from labels and pairs to a Graph."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from kempe.io.input_file import InputFile, shown
from kempe.io.labels import typed
from kempe.model.factors import EdgeValues
from kempe.model.graph import MAX_EDGES, MAX_VERTICES, Graph
from kempe.typing import Array

# A short header can claim gigabytes. Past this many vertices, the file needs a byte for each.
ALWAYS_BELIEVED = 2 * 10**7


def loopless_graph(
    file: InputFile, nodes: Sequence[Hashable], pairs: Any, values: Any = None, **extras: Any
) -> Graph:
    """Build a `Graph` from pairs of positions in `nodes`, and drop self-loops with a warning.

    `values`, one for each pair, become its `edge_values`. `extras` are passed to `Graph`.
    """
    pairs = np.asarray(pairs, np.uint32).reshape(-1, 2)
    loops = pairs[:, 0] == pairs[:, 1]
    if loops.any():
        looped = np.unique(pairs[loops, 0])
        some = f"{len(looped):,} self-loops, the first" if len(looped) > 1 else "a self-loop"
        file.warn(f"dropped {some} at vertex {nodes[int(looped[0])]!r}")
        pairs = pairs.compress(~loops, axis=0)
    graph = Graph(nodes, pairs, **extras)
    if values is not None:
        graph.edge_values = EdgeValues.of(nodes, pairs, np.asarray(values)[~loops])
    return graph


def named(fallback: Sequence[Hashable], *choices: Sequence[Any]) -> Sequence[Hashable]:
    """Choose the vertices' labels: the first of `choices` with a distinct name for each vertex.

    If there is none, they are `fallback`. Names that are all integers become ints.
    """
    distinct = (names for names in choices if len(set(names) - {None}) == len(fallback))
    return next(map(typed, distinct), fallback)


def described(graph: Graph, data: Sequence[Mapping[Any, Any]], parse: Any = list) -> Graph:
    """Set a graph's attributes from `data`, a dict for each vertex, and return the graph.

    `parse` converts each column. `pos`, or `x` and `y`, also become the drawing coordinates.
    """
    if names := dict.fromkeys(chain.from_iterable(data)):
        graph.set_attributes({name: parse([each.get(name) for each in data]) for name in names})
        drawn = (x["graphics"] if isinstance(x.get("graphics"), dict) else x for x in data)
        with suppress(TypeError, ValueError, OverflowError):
            places = ((x.get("x"), x.get("y")) if "x" in x else x.get("pos") for x in drawn)
            points = np.array(list(places), float)
            if points.shape[1:] == (2,) and np.isfinite(points).all():
                graph.positions = points
    return graph


def numbers(
    file: InputFile, words: Sequence[bytes], line: int, n: int | None = None, kind: str = "vertex"
) -> list[int]:
    """Parse words as whole numbers, from 1 to n if that is given. An error names the line."""
    if words and (not b"".join(words).isdigit() or max(map(len, words)) > 18):
        word = next(word for word in words if not word.isdigit() or len(word) > 18)
        raise file.error(f"expected a whole number of up to 18 digits, not {shown(word)}", line)
    found = list(map(int, words))
    if n is not None and found and not 1 <= (odd := min(found) and max(found)) <= n:
        raise file.error(f"{kind} {odd} is not among the header's 1 to {n:,}", line)
    return found


def check_size(file: InputFile, n: int, m: int = 0, line: int | None = None) -> None:
    """Refuse a header that declares too many vertices or edges, before anything is allocated."""
    most = min(MAX_VERTICES, max(ALWAYS_BELIEVED, len(file.raw)))
    if n > most:
        raise file.error(f"the header claims {n:,} vertices; the limit is {most:,}", line)
    if m > MAX_EDGES:
        raise file.error(f"the header claims {m:,} edges; the limit is {MAX_EDGES:,}", line)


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
