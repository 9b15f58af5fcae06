"""The passes over the vertices that make up a round, the penalty chain's unit of time.

The first offers every vertex any color. Where rules cut across each other, few such moves keep
them. So further passes trade colors within strata: vertices that are alike in all rules, or in all
but one. A paired pass also matches the colors at random, and trades only within each pair, where a
broken bound is soon mended.
"""

import math

import numpy as np

from kempe.kernels.chains.sum_moves import HEAVY, Scan
from kempe.model.problem import Problem, distinct_rows, fact
from kempe.structure.objectives import temptation
from kempe.typing import Array

# The factor on the price of a rule that a pass must keep. No chain pays it.
FORBIDDEN = 1e200
# Beyond this many, several rules share a family and its passes.
_MOST_FAMILIES = 8
# Where lists have less than this share of the colors, a trade seldom suits both vertices.
_SHORT_LISTS, _MOST_CELLS = 0.4, 2**28
# With this many vertices of each color in a stratum, pairing costs little and always pays.
_DENSE = 4
# A farther partner mixes no better, and is not in the cache. The least factor on a penalty's slope.
_FARTHEST, _FLATTEST = 8, 0.2


@fact
def bulks(problem: Problem) -> Array:
    """Return each vertex's largest load in any rule, over that rule's lower quartile of loads.

    A load is what the vertex adds to a bounded sum, such as a quota. Results are capped at n.
    """
    sums, sizes = problem.sums, np.zeros(problem.n)
    rules = sums.source_of[sums.scope_of]
    sizes[sums.members[sums.loads == 1]] = 1
    for rule in np.unique(rules[sums.loads > 1]):
        members, loads = sums.members[rules == rule], sums.loads[rules == rule]
        np.maximum.at(sizes, members, loads / np.quantile(loads, 0.25, method="lower"))
    return sizes.clip(max=problem.n)


@fact
def heavy_vertices(problem: Problem) -> Array:
    """Return the vertices, ascending, with a load far above the typical one in some rule.

    That is at least `HEAVY` times the lower quartile of the rule's loads.
    """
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
    """Hash, for each rule, which of its scopes (bounded sets of vertices) hold each vertex.

    Return a (families, n) array of hashes, and each scope's family. A family is one rule, or a few
    if there are many. A scope of all vertices tells none apart, so it is in no family, marked -1.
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
    """Return, for each vertex, the first vertex that is exchangeable with it.

    Vertices count as exchangeable if they have no edges, lists or weights of their own, and have
    the same relative load and the same groups under every rule. Any other vertex maps to itself.
    """
    kinds = np.arange(problem.n)
    plain = (problem.graph.degrees == 0) & (problem.list_sizes == problem.q)
    plain = np.flatnonzero(plain & (len(problem.log_weights) < 2))
    firsts, which = distinct_rows(np.vstack([bulks(problem), signatures(problem)[0]]).T[plain])
    kinds[plain] = plain[firsts][which]
    return kinds


@fact
def scans_of(problem: Problem) -> tuple[Scan, ...]:
    """Return the untuned parameters of each pass over the vertices in a penalty chain's round.

    The first pass, which offers every vertex any color, alone makes the chain irreducible.
    """
    (keys, families), n, rules = signatures(problem), problem.n, problem.sums.source_of
    # A rule with more scopes has more ways to break, and so needs a higher price.
    factors = 0.6 + np.log(np.bincount(rules)[rules] if rules.size else [1])
    factors = (factors / factors.max()).clip(0.25)
    scans = [Scan(np.arange(n, dtype=np.uint32), factors, n)]
    short = problem.list_sizes.mean() < _SHORT_LISTS * problem.q
    if problem.quotas and short and n * problem.q <= _MOST_CELLS:
        colors, vertices = np.array(np.nonzero(problem.allowed().T), np.uint32)
        strata = _strata(np.bincount(colors, minlength=problem.q))
        scans.append(Scan(vertices, factors, strata=strata, worm=True))
    if len(keys):
        order, _, reach = _sorted_by(keys, problem.q)
        # A heavy vertex that moves breaks all its bounds by much, which must remain affordable.
        steepness = float(np.clip(HEAVY / bulks(problem).max(initial=1), _FLATTEST, 1))
        # Where any rule may break, trades with the next strata are of use too.
        scans.append(Scan(order, factors, reach + 1, paired=True, steepness=steepness))
    for family in range(len(keys) if len(keys) > 1 else 0):
        others = np.vstack([bulks(problem), np.roll(keys, -family, axis=0)[1:]])
        order, strata, reach = _sorted_by(others, problem.q)
        factors = np.where(families == family, 1, FORBIDDEN)
        scans.append(Scan(order, factors, reach, paired=True))
        if reach <= _DENSE:
            scans.append(Scan(order, factors, strata=strata))
    return tuple(_untuned(problem, scan, scan is scans[0]) for scan in scans)


def _untuned(problem: Problem, scan: Scan, is_first: bool) -> Scan:
    """Return `scan` with a high penalty for violations, and equal chances for applicable moves."""
    has_edges, bounds = problem.hard.graph.m > 0, problem.sums.lows.size + problem.gaps.size
    mix = np.array([is_first or has_edges, problem.has_sums, has_edges, has_edges])
    price = 2 + math.log1p(bounds) / 2 + temptation(problem) / scan.factors.min()
    return scan._replace(price=price, mix=scan.mix if scan.worm else mix / mix.sum())


def _strata(sizes: Array) -> Array:
    return np.column_stack([sizes.cumsum() - sizes, sizes]).astype(np.uint32)


def _sorted_by(keys: Array, q: int) -> tuple[Array, Array, int]:
    """Sort the vertices into strata, each of which has the vertices with equal columns of `keys`.

    Return the sorted vertices; for each position its stratum's start and size; and how many
    positions away a vertex should seek a partner when it trades within one pair of colors.
    """
    shuffled = np.random.default_rng(0).permutation(keys.shape[1])
    order = shuffled[np.lexsort(keys[:, shuffled])].astype(np.uint32)
    firsts = np.flatnonzero(np.append(True, np.diff(keys[:, order]).any(axis=0)))
    sizes = np.diff(firsts, append=order.size)
    strata = _strata(sizes).repeat(sizes, axis=0)
    # A pair of colors has 2/q of a stratum, and a trade reaches half as far to either side.
    return order, strata, min(math.ceil(strata[:, 1].mean() / q), _FARTHEST)
