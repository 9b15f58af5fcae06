"""Conditioning on a clique of q vertices, whose one coloring up to renaming may force the rest."""

import math

import numpy as np

from kempe.methods.base import Job
from kempe.model.problem import Problem
from kempe.reductions.base import Reduction, Split, When
from kempe.reductions.cases import conditioned
from kempe.reductions.parts import part_work
from kempe.structure.peeling import peel
from kempe.structure.tight_cliques import tight_cliques

_CLIQUES_TRIED = 4
# Finding the cliques costs about this many parts.
_SEEKING_PARTS = 20


def _split(problem: Problem, task: str, job: Job) -> Split | None:
    graph, q = problem.graph, problem.q
    # Colors spread from the clique only where vertices have several times q neighbors.
    if graph.m < 2 * q * graph.n or job.limit < _SEEKING_PARTS * part_work(graph, task):
        return None
    cliques = [np.array(members) for members, _ in tight_cliques(problem)]
    cliques.sort(key=lambda clique: -graph.degrees[clique].sum())
    for clique in cliques[:_CLIQUES_TRIED]:
        patterns = {tuple(range(q)): math.factorial(q)}
        split = conditioned(problem, clique, patterns, task, f"a clique of {q} vertices")
        if 2 * peel(split.parts[0]).core.size <= graph.n:
            split.require = "exact"
            return split
    return None


REDUCTION = Reduction("clique", When.IF_CHEAPER, _split, frozenset())
