"""The passes that make up a round of the penalty chain, and what they need to know of the rules.

The first pass offers every vertex any color. Where rules cut across each other, few such moves keep
them. So further passes match the colors in pairs, and within each pair trade vertices that are
alike in all rules, or in all but one. A broken bound is then soon mended by another such trade.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from kempe.kernels.chains.sum_moves import HEAVY
from kempe.model.problem import Problem, distinct_rows, fact
from kempe.typing import Array

# Beyond this many, rules are taken in families.
_MOST_FAMILIES = 8
# Where lists have less than this share of the colors, a trade seldom suits both vertices.
_SHORT_LISTS = 0.4


@dataclass(frozen=True, eq=False)
class Pass:
    """Trades join vertices within `reach` places in `order`, among those of two colors if `paired`.

    `soft` says which scopes' bounds it may break.
    """

    order: Array
    soft: Array
    reach: int = 1
    paired: bool = False
    worm: bool = False
    strata: Array = field(default_factory=lambda: np.empty((0, 2), np.uint32))


@fact
def bulks(problem: Problem) -> Array:
    """Each vertex's largest load in any rule, in units of that rule's lower quartile."""
    sums, sizes = problem.sums, np.zeros(problem.n)
    rules = sums.source_of[sums.scope_of]
    for rule in np.unique(rules[sums.loads > 1]):
        loads = sums.loads[rules == rule]
        np.maximum.at(
            sizes, sums.members[rules == rule], loads / np.quantile(loads, 0.25, method="lower")
        )
    sizes[sums.members[(sums.loads == 1) & (sizes[sums.members] == 0)]] = 1
    return sizes.clip(max=problem.n)


def heavy_vertices(problem: Problem) -> Array:
    """The vertices, ascending, whose load is that of several others."""
    return np.flatnonzero(bulks(problem) >= HEAVY)


@fact
def signatures(problem: Problem) -> tuple[Array, Array]:
    """A hash of each vertex's scopes in each family of rules, and each scope's family.

    A scope of all vertices tells none apart, so it is in no family, marked -1.
    """
    sums, families = problem.sums, np.full(len(problem.sums), -1)
    partial = sums.sizes < problem.n
    families[partial] = np.unique(sums.source_of[partial], return_inverse=True)[1] % _MOST_FAMILIES
    hashes = np.random.default_rng(0).integers(2**32, size=len(sums))[sums.scope_of]
    cells = (1 + families[sums.scope_of]) * problem.n + sums.members
    table = np.bincount(cells, hashes, (2 + families.max(initial=-1)) * problem.n)
    return table.reshape(-1, problem.n)[1:], families


@fact
def kinds_of(problem: Problem) -> Array:
    """For each vertex, the first that is exchangeable with it, as far as the rules tell."""
    kinds = np.arange(problem.n)
    plain = (problem.graph.degrees == 0) & (problem.list_sizes == problem.q)
    plain = np.flatnonzero(plain & (len(problem.log_weights) < 2))
    firsts, which = distinct_rows(np.vstack([bulks(problem), signatures(problem)[0]]).T[plain])
    kinds[plain] = plain[firsts][which]
    return kinds


@fact
def passes_of(problem: Problem) -> tuple[tuple[Pass, ...], ...]:
    """For each pass of a round, the forms that it may take. The first is over all vertices."""
    (keys, families), n = signatures(problem), problem.n
    every_rule = np.ones(families.size, bool)
    passes = [(Pass(np.arange(n, dtype=np.uint32), every_rule, n),)]
    if problem.quotas and problem.list_sizes.mean() < _SHORT_LISTS * problem.q:
        passes.append((_worm(problem, every_rule),))
    if len(keys):
        passes.append(_among_alike(problem, keys, every_rule))
    for family in range(len(keys) if len(keys) > 1 else 0):
        others = np.roll(keys, -family, axis=0)[1:]
        passes.append(
            _among_alike(problem, np.vstack([bulks(problem), others]), families == family)
        )
    return tuple(passes)


def _worm(problem: Problem, soft: Array) -> Pass:
    colors, vertices = np.nonzero(problem.allowed().T)
    sizes = np.bincount(colors, minlength=problem.q)
    strata = np.column_stack([sizes.cumsum() - sizes, sizes]).astype(np.uint32)
    return Pass(vertices.astype(np.uint32), soft, worm=True, strata=strata)


def _among_alike(problem: Problem, keys: Array, soft: Array) -> tuple[Pass, Pass]:
    """Passes over the vertices sorted by their keys. Those with equal keys are a stratum."""
    shuffled = np.random.default_rng(0).permutation(problem.n)
    order = shuffled[np.lexsort(keys[:, shuffled])].astype(np.uint32)
    firsts = np.flatnonzero(np.append(True, np.diff(keys[:, order]).any(axis=0)))
    sizes = np.diff(firsts, append=problem.n)
    strata = np.column_stack([firsts, sizes]).astype(np.uint32).repeat(sizes, axis=0)
    # A pair of colors has 2/q of a stratum, and a trade reaches half as far to either side.
    reach = math.ceil(strata[:, 1].mean() / problem.q)
    if soft.all():
        return Pass(order, soft, reach + 1, True), Pass(order, soft, reach * problem.q // 2 + 1)
    return Pass(order, soft, reach, True), Pass(order, soft, strata=strata)
