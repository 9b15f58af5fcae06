"""The passes over the vertices that make up a round, the penalty chain's unit of time.

The first offers every vertex any color. Where rules cut across each other, few such moves keep
them. So further passes trade colors within strata: vertices that are alike in all rules, or in all
but one. A paired pass also matches the colors at random, and trades only within each pair, where a
broken bound is soon mended.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from kempe.kernels.chains.sum_moves import HEAVY
from kempe.model.problem import Problem, distinct_rows, fact
from kempe.typing import Array

# The factor on the price of a rule that a pass must keep. No chain pays it.
FORBIDDEN = 1e200
# Beyond this many, several rules share a family and its passes.
_MOST_FAMILIES = 8
# Where lists have less than this share of the colors, a trade seldom suits both vertices.
_SHORT_LISTS, _MOST_CELLS = 0.4, 2**28
# With this many vertices of each color in a stratum, pairing costs little and always pays.
_DENSE = 4
_FLATTEST = 0.2


@dataclass(frozen=True, eq=False)
class Pass:
    """A sequence of the vertices, the factor on each scope's price, and the rest as in `Scan`.

    `steepness` multiplies what each further unit outside a bound adds to the distance.
    """

    order: Array
    factors: Array
    reach: int = 1
    paired: bool = False
    worm: bool = False
    steepness: float = 1.0
    strata: Array = field(default_factory=lambda: np.empty((0, 2), np.uint32))


@fact
def bulks(problem: Problem) -> Array:
    """Each vertex's largest load in any rule, in units of that rule's lower quartile."""
    sums, sizes = problem.sums, np.zeros(problem.n)
    rules = sums.source_of[sums.scope_of]
    sizes[sums.members[sums.loads == 1]] = 1
    for rule in np.unique(rules[sums.loads > 1]):
        members, loads = sums.members[rules == rule], sums.loads[rules == rule]
        np.maximum.at(sizes, members, loads / np.quantile(loads, 0.25, method="lower"))
    return sizes.clip(max=problem.n)


def heavy_vertices(problem: Problem) -> Array:
    """The vertices, ascending, whose load is that of several others."""
    return np.flatnonzero(bulks(problem) >= HEAVY)


def misses_per_hit(problem: Problem) -> float:
    """The rough number of exchanges that violate a narrow quota on loads for each that keeps it."""
    if (quotas := problem.quotas) is None or not quotas.loads.size:
        return 1.0
    loads = np.unique(quotas.loads)
    width = np.median(quotas.highs - quotas.lows) + np.gcd.reduce(loads)
    # Vertices of one load can always trade.
    return max(float(loads.std() / width * (loads.size / problem.n) ** 2), 1.0)


@fact
def signatures(problem: Problem) -> tuple[Array, Array]:
    """For each family (one rule, or a few if there are many), a hash of each vertex's scopes.

    Also return each scope's family.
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
def passes_of(problem: Problem) -> tuple[Pass, ...]:
    """The passes of a round. The first alone makes the chain irreducible."""
    (keys, families), n, rules = signatures(problem), problem.n, problem.sums.source_of
    # A rule with more scopes has more ways to break, and so needs a higher price.
    factors = 0.6 + np.log(np.bincount(rules)[rules])
    factors = (factors / factors.max(initial=0.6)).clip(0.25)
    passes = [Pass(np.arange(n, dtype=np.uint32), factors, n)]
    short = problem.list_sizes.mean() < _SHORT_LISTS * problem.q
    if problem.quotas and short and n * problem.q <= _MOST_CELLS:
        passes.append(_worm(problem, factors))
    if len(keys):
        passes += _within_strata(problem, keys, factors)
    for family in range(len(keys) if len(keys) > 1 else 0):
        others = np.vstack([bulks(problem), np.roll(keys, -family, axis=0)[1:]])
        passes += _within_strata(problem, others, np.where(families == family, 1, FORBIDDEN))
    return tuple(passes)


def _worm(problem: Problem, factors: Array) -> Pass:
    colors, vertices = np.nonzero(problem.allowed().T)
    sizes = np.bincount(colors, minlength=problem.q)
    strata = np.column_stack([sizes.cumsum() - sizes, sizes]).astype(np.uint32)
    return Pass(vertices.astype(np.uint32), factors, worm=True, strata=strata)


def _within_strata(problem: Problem, keys: Array, factors: Array) -> list[Pass]:
    """Passes in which a vertex trades colors only with vertices like it.

    `keys` has a column for each vertex that describes it. Those with equal columns are a stratum.
    """
    shuffled = np.random.default_rng(0).permutation(problem.n)
    order = shuffled[np.lexsort(keys[:, shuffled])].astype(np.uint32)
    firsts = np.flatnonzero(np.append(True, np.diff(keys[:, order]).any(axis=0)))
    sizes = np.diff(firsts, append=problem.n)
    strata = np.column_stack([firsts, sizes]).astype(np.uint32).repeat(sizes, axis=0)
    # A pair of colors has 2/q of a stratum, and a trade reaches half as far to either side.
    reach = math.ceil(strata[:, 1].mean() / problem.q)
    if FORBIDDEN in factors:
        passes = [Pass(order, factors, reach, True), Pass(order, factors, strata=strata)]
    else:
        # A heavy vertex that moves breaks all its bounds by much, which must remain affordable.
        steepness = float(np.clip(HEAVY / bulks(problem).max(initial=1), _FLATTEST, 1))
        # Where any rule may break, trades with the next strata are of use too.
        paired = Pass(order, factors, reach + 1, True, steepness=steepness)
        passes = [paired, Pass(order, factors, reach * problem.q // 2)]
    return passes[: 1 if reach > _DENSE else 2]
