"""`gap`: neighbors' colors lie at least so far apart, as in the bandwidth coloring problem."""

import math
from typing import Any

import numpy as np

from kempe.arguments import whole_number
from kempe.errors import InputError
from kempe.model.factors import named_edges
from kempe.model.graph import Graph
from kempe.model.problem import MAX_COLORS, Problem


def with_gaps(problem: Problem, graph: Graph, gap: Any) -> Problem:
    """Add to a problem the least distance in the palette between each edge's two colors.

    Each edge gets the largest that the user's `gap` or `graph.gaps` gives it, and is then hard.
    `graph` is the user's own, and may have edges that the problem has dropped.
    """
    gaps = np.zeros(problem.graph.indices.size, np.int64)
    named = [] if graph.gaps is None else [np.asarray(graph.gaps, np.int64).T]
    if hasattr(gap, "items") or hasattr(gap, "tails"):
        ends, values, edge = named_edges("gap", graph, gap)
        # NaN is an empty cell, which sets no rule.
        values[np.isnan(values)] = 0
        for row in np.flatnonzero(values != values.clip(0, MAX_COLORS).round())[:1].tolist():
            raise InputError(f"{edge(row)} needs a whole number, at least 0, not {values[row]:g}")
        named.append(np.vstack([ends, values.astype(np.int64)]))
    elif gap is not None:
        gaps[:] = whole_number("gap", gap, 0, MAX_COLORS)
    for tails, heads, widths in named:
        for slots in (problem.graph.slots(tails, heads), problem.graph.slots(heads, tails)):
            np.maximum.at(gaps, slots[slots >= 0], widths[slots >= 0])
    if problem.beta < math.inf or problem.couplings.size:
        couplings = problem.couplings if problem.couplings.size else 1.0
        problem = problem.with_couplings(np.where(gaps > 0, math.inf, couplings))
    return problem.with_gaps(gaps.clip(1))
