"""The colorings of a few vertices, up to renaming within the classes of colors."""

import numpy as np

from kempe.model.problem import Problem
from kempe.typing import Array

# Each coloring, and the number of its renamings.
Patterns = dict[tuple[int, ...], int]


def color_patterns(problem: Problem, vertices: Array, most: float) -> tuple[Array, Patterns]:
    """List the colorings of a prefix of `vertices`, up to renaming interchangeable colors.

    Return the longest prefix reached before there are over `most` such colorings, and a dict from
    each coloring to its number of renamings.

    They keep the lists, and the hard edges among these vertices.

    >>> from kempe.model.graph import Graph
    >>> color_patterns(Problem(Graph(3, [(0, 1)]), range(3)), np.arange(3), 3)[1]
    {(0, 1, 0): 6, (0, 1, 1): 6, (0, 1, 2): 6}
    """
    classes, graph = problem.color_classes, problem.hard.graph
    patterns: Patterns = {(): 1}
    for place, (vertex, row) in enumerate(zip(vertices, problem.allowed(vertices), strict=True)):
        joined = np.flatnonzero(np.isin(vertices[:place], graph.neighbors(vertex))).tolist()
        longer: Patterns = {}
        for colors, ways in patterns.items():
            # One unused color of a class stands for all of them.
            unused = np.setdiff1d(np.flatnonzero(row), colors)
            _, firsts, sizes = np.unique(classes[unused], return_index=True, return_counts=True)
            options = dict(zip(unused[firsts].tolist(), sizes.tolist(), strict=True))
            options |= {c: 1 for c in set(colors) - {colors[other] for other in joined} if row[c]}
            longer |= {(*colors, color): ways * options[color] for color in sorted(options)}
            if len(longer) > most:
                return vertices[:place], patterns
        patterns = longer
    return vertices, patterns
