"""Conditioning on a few vertices of very high degree, after which the rest may be easy."""

import numpy as np

from kempe.methods.base import Job
from kempe.methods.patterns import color_patterns
from kempe.model.lists import MAX_LIST_BITS
from kempe.model.problem import LISTS, Problem
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.cases import conditioned
from kempe.reductions.parts import part_work
from kempe.text import counted
from kempe.typing import Array

_MOST_HUBS = 8
_MOST_CASES = 1024
_MOST_COLORS = 4096
# A hub has at least so many neighbors, and this many times as many as any other vertex.
_LEAST_DEGREE = 16
_GAP = 3


def _hubs(problem: Problem) -> Array:
    """The largest set of top-degree vertices whose degrees far exceed those of all the others.

    Each has at least _LEAST_DEGREE neighbors and _GAP times as many as any vertex outside the set.
    The array has at most _MOST_HUBS vertices, and may be empty.
    """
    graph = problem.graph
    busy = np.argpartition(-graph.degrees, min(_MOST_HUBS, graph.n - 1))[: _MOST_HUBS + 1]
    busy = busy[np.lexsort((busy, -graph.degrees[busy]))]
    degrees = graph.degrees[busy]
    gaps = np.flatnonzero(degrees[:-1] >= np.maximum(_GAP * degrees[1:], _LEAST_DEGREE))
    return busy[: gaps.max(initial=-1) + 1]


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    graph = problem.graph
    if graph.max_degree < _LEAST_DEGREE or problem.q > min(_MOST_COLORS, MAX_LIST_BITS / graph.n):
        return None
    most = min(job.limit / 4 / (part_work(graph, task) + graph.n * problem.q), _MOST_CASES)
    if most < 1 or not (hubs := _hubs(problem)).size:
        return None
    pinned, patterns = color_patterns(problem, hubs, most)
    if pinned.size < hubs.size:
        return None
    return conditioned(problem, hubs, patterns, task, counted(hubs.size, "hub"))


REDUCTION = Reduction("hubs", When.IF_CHEAPER, _split, LISTS)
