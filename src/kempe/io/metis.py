"""METIS: the sizes, then a line of neighbors for each vertex."""

from array import array

import numpy as np

from kempe.io.building import check_size, loopless_graph, numbers
from kempe.io.input_file import InputFile, shown
from kempe.model.graph import Graph


def read_metis(file: InputFile) -> Graph:
    """Read a METIS graph, without its weights. A blank line is a vertex with no neighbors."""
    lines = ((number, line.split()) for number, line in file.lines() if line[:1] != b"%")
    number, words = next((line for line in lines if line[1]), (0, []))
    if not 2 <= len(words) <= 4:
        raise file.error(f"expected `VERTICES EDGES`, not {shown(b' '.join(words))}", number)
    n, m, flags, constraints = numbers(file, words, number) + [0, 1][len(words) - 2 :]
    if flags not in (0, 1, 10, 11, 100, 101, 110, 111):
        raise file.error(f"the format code must be made of 0 and 1, not {flags}", number)
    check_size(file, n, m, number)
    skipped, step = flags // 100 + flags // 10 % 10 * max(constraints, 1), 1 + flags % 10
    heads, degrees = array("I"), array("I")
    for number, words in lines:
        if len(degrees) < n:
            if words and (len(words) < skipped or (len(words) - skipped) % step):
                raise file.error("a weight that the header promises is missing", number)
            neighbors = numbers(file, words[skipped::step], number, n)
            heads.extend(neighbors)
            degrees.append(len(neighbors))
        elif words:
            raise file.error(f"the header gives {n:,} vertices, but more lines follow", number)
    tails = np.repeat(np.arange(len(degrees), dtype=np.uint32), degrees)
    pairs = np.column_stack([tails, np.asarray(heads) - np.uint32(1)])
    loops = int((pairs[:, 0] == pairs[:, 1]).sum())
    if 2 * m not in (len(pairs), len(pairs) + loops, len(pairs) - loops):
        raise file.error(
            f"the header gives {m:,} edges, so {2 * m:,} neighbors, but {len(pairs):,} follow: "
            "the file is cut short, or its header needs correcting"
        )
    graph = loopless_graph(file, range(1, n + 1), pairs)
    if 2 * graph.m > len(pairs):
        raise file.error("some edges are listed from one end only: is a line missing or extra?")
    return graph
