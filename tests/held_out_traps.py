"""Random families with a hidden bottleneck and a known answer, written blind to the checks.

python tests/held_out_traps.py [FAMILY ...] [--seeds A:B] [--budget X] [--method NAME] [--check]

Each problem is counted and sampled. The answers come from sums over class sizes, transfer matrices
and symmetry, and use nothing of kempe. `--check` tests them by brute force on tiny sizes instead.

In most of the first eight families a weak field on many vertices favors one phase, so that chains
fall into it, while a large weight on one vertex gives most of the mass to another. In the other
fourteen the seed draws the difficulty from a wide range, and most problems are moderate.

Of the last six, only `trapped_wall` has a quota or any other rule. `sliding_windows`,
`joined_forests` and `gated_pairs` have hard edges and no weights. In about half of the problems of
the first two no vertex is fixed, so all colors are alike and the count tests more than the sample.
"""

import argparse
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations, permutations, product

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

import kempe
from kempe.methods.registry import names_for

ROWS = 400


@dataclass
class Trap:
    """`z` gives the partition function for (n, q) weights, or is None if it is unknown."""

    edges: list
    weights: np.ndarray
    z: Callable | None
    model: dict = field(default_factory=dict)
    # Triples of a vertex, some colors, and the probability that it takes one of them.
    probes: list = field(default_factory=list)

    def probability(self, vertex, colors):
        clamped = self.weights.copy()
        clamped[vertex, ~np.isin(range(clamped.shape[1]), colors)] = 0
        return self.z(clamped) / self.z(self.weights)

    def probed(self, vertices, colors):
        self.probes = [(v, colors, self.probability(v, colors)) for v in vertices]
        return self

    def levered(self, rng, colors, others):
        """Weight vertex 0 so that it mostly takes some colors, and probe it and some others."""
        wanted, now = rng.uniform(0.7, 0.9), np.clip(self.probability(0, colors), 1e-12, 1 - 1e-12)
        self.weights[0, colors] *= wanted / (1 - wanted) * (1 - now) / now
        return self.probed([0, *others], colors)

    def tuned(self, rng, vertices, colors, probes):
        """Bisect a bounded field on some vertices until the first probe has a chance of 10-50%."""
        wanted, step = rng.uniform(0.15, 0.45), 0.6
        while step > 1e-3 and abs(miss := wanted - self.probability(probes[0], colors)) > 0.05:
            self.weights[np.ix_(vertices, colors)] *= math.exp(math.copysign(step, miss))
            step /= 2
        return self.probed(probes, colors)


def disordered(rng, n, q, side=(), colors=(), nats=0.0):
    """Random weights, so that no two vertices are twins, with a field against a side's colors."""
    weights = rng.lognormal(0, 0.15, (n, q))
    weights[np.ix_(list(side), list(colors))] *= math.exp(-nats / max(len(side), 1))
    return weights


def by_class_sizes(weights):
    """The total weight of the assignments of some vertices, for each vector of class sizes."""
    totals = {(0,) * weights.shape[1]: 1.0}
    for row in weights:
        grown = defaultdict(float)
        for (sizes, total), (color, weight) in product(totals.items(), enumerate(row)):
            grown[(*sizes[:color], sizes[color] + 1, *sizes[color + 1 :])] += total * weight
        totals = grown
    return np.array(list(totals)), np.array(list(totals.values()))


def sides(rng, tiny, low, high):
    a, b = (3, 4) if tiny else rng.integers(low, high, 2).tolist()
    return a, b, list(product(range(a), range(a, a + b)))


def soft_sides(rng, tiny=False, bounded=False):
    """A cold complete bipartite graph, with a coupling for each vertex of the second side."""
    a, b, edges = sides(rng, tiny, 22, 34)
    beta, strengths = rng.uniform(0.5, 0.9), rng.uniform(0.7, 1.3, b)
    low, high = (int(0.3 * (a + b)), int(0.55 * (a + b))) if bounded else (0, a + b)

    def z(weights):
        sizes, totals = by_class_sizes(weights[:a])
        # Given the first side, the others are independent. Column k has k vertices of color 0.
        table = np.zeros((len(totals), a + b + 1))
        table[np.arange(len(totals)), sizes[:, 0]] = totals
        for row, strength in zip(weights[a:], strengths, strict=True):
            local = row * np.exp(-beta * strength * sizes)
            table = np.roll(table, 1, axis=1) * local[:, :1] + table * local[:, 1:].sum(1)[:, None]
        return table[:, low : high + 1].sum()

    model = {"beta": beta, "couplings": {(u, v): strengths[v - a] for u, v in edges}}
    model |= {"quotas": {0: (low, high)}} if bounded else {}
    weights = disordered(rng, a + b, 3, range(1, a), [0], rng.uniform(3, 6))
    return Trap(edges, weights, z, model).levered(rng, [0], [1, a, a + 1])


def bounded_sides(rng, tiny=False):
    """The same, with a quota on one color that removes some of the phases."""
    return soft_sides(rng, tiny, bounded=True)


def heavy_clique(rng, tiny=False):
    """A warm clique whose few heavy vertices can change color only with many light ones."""
    n, heavy = (9, 2) if tiny else (int(rng.integers(60, 90)), int(rng.integers(3, 6)))
    loads = rng.integers(1, 4, n)
    loads[:heavy] = rng.uniform(0.2, 0.45, heavy) * loads.sum()
    total, beta = int(loads.sum()), rng.uniform(0.002, 0.01)
    low = int(rng.uniform(0.4, 0.5) * total)

    def z(weights):
        # Row k and column s have k vertices of color 0, with a load of s.
        table = np.zeros((n + 1, total + 1))
        table[0, 0] = 1
        for (first, second), load in zip(weights, loads, strict=True):
            table = first * np.roll(table, (1, load), (0, 1)) + second * table
        clashes = np.array([math.comb(k, 2) + math.comb(n - k, 2) for k in range(n + 1)])
        return np.exp(-beta * clashes) @ table[:, low : low + 2].sum(axis=1)

    model = {"beta": beta, "quotas": {0: (low, low + 1)}, "loads": dict(enumerate(loads.tolist()))}
    trap = Trap(list(combinations(range(n), 2)), disordered(rng, n, 2), z, model)
    return trap.levered(rng, [0], range(1, heavy))


def limited_runs(rng, tiny=False):
    """A sequence with a limit on runs, whose two interleaved sides repel each other."""
    n, longest = (10, 2) if tiny else (int(rng.integers(60, 90)), int(rng.integers(2, 5)))
    side = np.append([0, 1], rng.integers(2, size=n - 2))
    first, second = (np.flatnonzero(side == each).tolist() for each in (0, 1))
    beta = rng.uniform(10, 16) / len(second)

    def z(weights):
        # By the last color and the length of its run: each side's number of vertices of color 0.
        shape = len(first) + 1, len(second) + 1
        runs, start = np.zeros((2, longest, *shape)), np.zeros(shape)
        start[0, 0] = 1
        for vertex, row in enumerate(weights):
            begun = runs[::-1].sum(axis=1, keepdims=True) + start * (vertex == 0)
            runs = np.concatenate([begun, runs[:, :-1]], axis=1) * row[:, None, None, None]
            runs[0] = np.roll(runs[0], 1, axis=1 + side[vertex])
        i, j = np.indices(shape)
        clashes = i * j + (len(first) - i) * (len(second) - j)
        return (runs.sum(axis=(0, 1)) * np.exp(-beta * clashes)).sum()

    weights = disordered(rng, n, 2, first[1:], [0], rng.uniform(2, 4))
    trap = Trap(list(product(first, second)), weights, z, {"beta": beta, "max_run": longest})
    return trap.levered(rng, [0], [1, first[-1], second[-1]])


def balanced_strata(rng, tiny=False):
    """Two repelling sides, with strata that cut across both and must be halved, and pairs apart."""
    halves = [2, 2, 1] if tiny else [*rng.integers(3, 9, 5).tolist(), 1, 1, 1]
    n, strata = 2 * sum(halves), [np.arange(2 * k) for k in halves]
    strata = [members + 2 * sum(halves[:i]) for i, members in enumerate(strata)]
    first, second = list(range(0, n, 2)), list(range(1, n, 2))
    beta = rng.uniform(10, 16) / len(second)

    def z(weights):
        totals = np.ones(1)
        for members, half in zip(strata, halves, strict=True):
            one, other = np.ones(1), np.ones(1)
            for u, v in members.reshape(-1, 2):
                one = np.convolve(one, weights[u, ::-1])
                other = np.convolve(other, weights[v, ::-1])
            # With k of color 0 on the first side, the stratum has half - k on the second.
            totals = np.convolve(totals, one * other[half::-1])
        k = np.arange(len(totals))
        return totals @ np.exp(-beta * 2 * k * (n // 2 - k))

    named = {int(v): i for i, members in enumerate(strata) for v in members}
    model = {
        "beta": beta,
        "balance": {v: i for v, i in named.items() if halves[i] > 1},
        "apart": {v: i for v, i in named.items() if halves[i] == 1},
    }
    weights = disordered(rng, n, 2, first[1:], [0], rng.uniform(3, 6))
    return Trap(list(product(first, second)), weights, z, model).levered(rng, [0], [1, n - 2])


def separated_sides(rng, tiny=False):
    """Channels on a complete bipartite graph: one side is low, high, or between the other's."""
    a, b, edges = sides(rng, tiny, 22, 34)
    q, gaps = 5 if tiny else int(rng.integers(6, 8)), rng.integers(2, 4, b)
    units = [[0], [1, 2], *([v] for v in range(3, a))]
    uses = np.arange(2**q)[:, None] >> np.arange(q) & 1
    apart = np.abs(np.arange(q)[:, None] - np.arange(q))

    def z(weights):
        # The total weight of the first side, for each set of colors that it uses.
        totals = np.eye(2**q)[0]
        for unit in units:
            sets = np.arange(2**q)[:, None] | 1 << np.arange(q)
            totals = np.bincount(sets.ravel(), np.outer(totals, weights[unit].prod(0)).ravel())
        for row, gap in zip(weights[a:], gaps, strict=True):
            totals = totals * ((uses @ (apart < gap) == 0) @ row)
        return totals.sum()

    model = {"gap": {(u, v): int(gaps[v - a]) for u, v in edges}, "together": {1: "x", 2: "x"}}
    lower = list(range(q // 2))
    weights = disordered(rng, a + b, q, range(1, a), lower, rng.uniform(3, 6))
    return Trap(edges, weights, z, model).levered(rng, lower, [1, a, a + 1])


def frozen_ring(rng, tiny=False):
    """A ring of uniquely colorable clusters with nearly hard edges, joined by weak ones."""
    q, clusters, size = (
        (3, 2, 4) if tiny else (4, int(rng.integers(3, 7)), int(rng.integers(40, 60)))
    )
    n, couplings, links = clusters * size, {}, []
    classes = np.tile(np.append(range(q), rng.integers(q, size=size - q)), clusters)
    for start in range(0, n, size):
        # Each vertex is joined to an earlier one of every other class, which forces its color.
        for v, other in product(range(start, start + size), range(q)):
            earlier = start + np.flatnonzero(classes[start:v] == other)
            for u in rng.permutation(earlier)[:3] if other != classes[v] else ():
                couplings[int(u), v] = rng.uniform(35, 60)
        ends = rng.integers(size, size=(6, 2)) + np.array([start, (start + size) % n])
        fresh = {(u, v) for u, v in ends.tolist() if (v, u) not in couplings}
        couplings |= (weak := {edge: rng.uniform(0.3, 1.5) for edge in sorted(fresh)})
        links.append(weak)
    renamings = np.array(list(permutations(range(q))))

    def z(weights):
        # A broken nearly hard edge weighs at most exp(-35), and is left out.
        chain = np.eye(len(renamings))
        for start, weak in zip(range(0, n, size), links, strict=True):
            members = np.arange(start, start + size)
            step = weights[members, renamings[:, classes[members]]].prod(axis=1)[:, None]
            for (u, v), j in weak.items():
                step = step * np.exp(-j * (renamings[:, [classes[u]]] == renamings[:, classes[v]]))
            chain = chain @ (step * np.ones_like(chain))
        return np.trace(chain)

    trap = Trap(list(couplings), disordered(rng, n, q), z, {"beta": 1.0, "couplings": couplings})
    return trap.levered(rng, [0], [size - 1, size, n - 1])


def reflected_channels(rng, tiny=False):
    """Gaps and a symmetric quota on a sparse bipartite graph. One weight breaks the reflection."""
    half, q, degree = (3, 4, 2) if tiny else (int(rng.integers(150, 400)), 6, 8)
    edges = {(u, half + int(v)) for _ in range(degree) for u, v in enumerate(rng.permutation(half))}
    weights, odds, upper = np.ones((2 * half, q)), rng.uniform(3, 9), list(range(q // 2, q))
    weights[0, upper] = odds
    model = {"gap": 2, "quotas": dict.fromkeys([0, q - 1], (0, half))}
    return Trap(sorted(edges), weights, None, model, [(0, upper, odds / (1 + odds))])


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(math.log(low), math.log(high), size))


def preferences(rng, n, q, most=9.0):
    """Random weights whose ratios are bounded by a random factor, itself at most `most`."""
    root = math.sqrt(log_uniform(rng, 1.2, most))
    return log_uniform(rng, 1 / root, root, (n, q))


def restricted(rng, planted, q, spared):
    """A mask of allowed colors and its keywords: none, or some that a planted coloring keeps."""
    allowed, share = np.ones((len(planted), q), bool), rng.choice([0, 0.1, 0.3])
    chosen = [v for v in range(len(planted)) if v not in spared and rng.random() < share]
    fixed, listed = chosen[::4], sorted(set(chosen) - set(chosen[::4]))
    allowed[fixed], allowed[listed] = False, rng.random((len(listed), q)) < 0.6
    allowed[chosen, planted[chosen]] = True
    model = {
        "fixed": {v: int(planted[v]) for v in fixed},
        "lists": {v: np.flatnonzero(allowed[v]).tolist() for v in listed},
    }
    return allowed, {name: given for name, given in model.items() if given}


def quotas_around(planted, loads, colors, slack):
    sums = [int(loads @ (planted == color)) for color in range(colors)]
    return {color: (max(total - slack, 0), total + slack) for color, total in enumerate(sums)}


def coupled_by_quotas(parts, loads, quotas, allowed):
    """The `z` of independent parts, each given as its vertices, their colorings and the masses."""
    lows, highs = np.array(list(quotas.values())).T
    sums = [np.transpose([(rows == c) @ loads[part] for c in quotas]) for part, rows, _ in parts]
    shifts = [np.unique(each, axis=0, return_inverse=True) for each in sums]

    def z(weights):
        table, weights = np.ones([1] * len(quotas)), weights * allowed
        for (part, rows, mass), (steps, which) in zip(parts, shifts, strict=True):
            totals = np.bincount(which.ravel(), mass * weights[part, rows].prod(axis=1))
            grown = np.zeros(table.shape + steps.max(axis=0))
            for step, total in zip(steps, totals, strict=True):
                grown[tuple(map(slice, step, step + table.shape))] += total * table
            table = grown[tuple(map(slice, highs + 1))]
        return table[tuple(map(slice, lows, highs + 1))].sum()

    return z


def blocked_trial(rng, tiny=False):
    """An incomplete block design with quotas on the replication of three treatments."""
    q = 4 if tiny else int(rng.integers(4, 9))
    size = 3 if tiny else int(rng.integers(3, min(q, 6)))
    blocks = np.arange(size * (3 if tiny else int(log_uniform(rng, 10, 60)))).reshape(-1, size)
    shares = rng.dirichlet(np.full(q, 4))
    planted = np.concatenate([rng.choice(q, size, replace=False, p=shares) for _ in blocks])
    n, loads, probes = len(planted), np.ones_like(planted), blocks[:3, 0].tolist()
    quotas = quotas_around(planted, loads, 3, int(rng.choice([0, 0, 1, 3])))
    allowed, model = restricted(rng, planted, q, probes)
    rows = np.array(list(permutations(range(q), size)))
    z = coupled_by_quotas([(block, rows, 1) for block in blocks], loads, quotas, allowed)
    edges = [edge for block in blocks.tolist() for edge in combinations(block, 2)]
    return Trap(edges, np.ones((n, q)), z, model | {"quotas": quotas}).probed(probes, [0, 1])


def team_roster(rng, tiny=False):
    """A roster with preferences, teams kept together, rival teams, and two quotas on loads."""
    q, teams = (3, 6) if tiny else (int(rng.integers(3, 6)), 2 * int(log_uniform(rng, 12, 60)))
    sizes = np.array([2, 1, 2, 1, 1, 2]) if tiny else rng.integers(1, 4, teams)
    # Three large teams, which change color only if many small ones make room.
    sizes[:6:2] += (rng.uniform(0, 0.12) * rng.uniform(0.6, 1, 3) * sizes.sum()).astype(int)
    team, firsts = np.repeat(range(teams), sizes), (sizes.cumsum() - sizes).tolist()
    n, probes = len(team), firsts[:6:2]
    planted = np.concatenate([rng.permutation(q)[:2] for _ in range(teams // 2)])[team]
    loads, pairs = rng.integers(1, 4, n), np.array(list(permutations(range(q), 2)))
    quotas = quotas_around(planted, loads, 2, int(log_uniform(rng, 1, 2 + n / 8)) - 1)
    allowed, model = restricted(rng, planted, q, np.flatnonzero(np.isin(team, [0, 2, 4])))
    parts = [np.flatnonzero(team // 2 == i) for i in range(teams // 2)]
    parts = [(part, pairs[:, team[part] % 2], 1) for part in parts]
    model |= {"quotas": quotas, "loads": dict(enumerate(loads.tolist()))}
    model |= {"together": dict(enumerate(team.tolist()))}
    z = coupled_by_quotas(parts, loads, quotas, allowed)
    trap = Trap(list(zip(firsts[::2], firsts[1::2], strict=True)), preferences(rng, n, q), z, model)
    return trap.tuned(rng, range(sizes[0]), [0], probes)


def cold_clusters(rng, tiny=False):
    """Disjoint, nearly tripartite Potts clusters, coupled only by exact class sizes."""
    sizes = [4, 5] if tiny else rng.integers(5, 9, int(log_uniform(rng, 6, 40))).tolist()
    n, beta, couplings, parts = sum(sizes), log_uniform(rng, 0.5, 5), {}, []
    planted = rng.choice(3, n, p=rng.dirichlet([6, 4, 2]))
    for part in np.split(np.arange(n), np.cumsum(sizes)[:-1]):
        rows = np.indices([3] * len(part)).reshape(len(part), -1).T
        energy = np.zeros(len(rows))
        for (i, u), (j, v) in combinations(enumerate(part.tolist()), 2):
            if rng.random() < (0.1 if planted[u] == planted[v] else 0.9):
                couplings[u, v] = rng.uniform(0.3, 1.2)
                energy += couplings[u, v] * (rows[:, i] == rows[:, j])
        parts.append((part, rows, np.exp(-beta * energy)))
    loads, probes = np.ones(n, int), [0, 1, sizes[0], n - 1]
    quotas = quotas_around(planted, loads, 3, 0)
    allowed, model = restricted(rng, planted, 3, probes)
    model |= {"beta": beta, "couplings": couplings, "quotas": quotas}
    # Two class sizes determine the third.
    z = coupled_by_quotas(parts, loads, {color: quotas[color] for color in (0, 1)}, allowed)
    return Trap(list(couplings), np.ones((n, 3)), z, model).probed(probes, [0])


def nested_hubs(rng, tiny=False):
    """A warm threshold graph, whose periphery draws a weakly repelling core to one color."""
    hubs, n = (3, 9) if tiny else (int(rng.integers(10, 25)), int(log_uniform(rng, 50, 600)))
    degrees = np.ceil(hubs * rng.random(n - hubs) ** 2).astype(int)
    beta, core = log_uniform(rng, 0.5, 2), rng.uniform(0.1, 1) / hubs
    # To second order, the core is a Curie-Weiss model with this coupling.
    attraction = rng.uniform(2, 11)
    spoke = math.sqrt(3 * hubs * (attraction + hubs * core) / (degrees @ degrees))
    couplings = dict.fromkeys(combinations(range(hubs), 2), core / beta)
    couplings |= {(u, hubs + i): spoke / beta for i, d in enumerate(degrees) for u in range(d)}
    probes = [0, 1, hubs // 2, hubs + int(degrees.argmax())]
    allowed, model = restricted(rng, rng.integers(3, size=n), 3, [*range(hubs), *probes])
    i, j = np.indices((hubs + 1, hubs + 1))

    def z(weights):
        # Row i and column j have i hubs of color 0 and j of color 1, among the first d.
        table, weights = 1.0 * (i + j == 0), weights * allowed
        for d, (first, second, third) in enumerate(weights[:hubs], 1):
            table = first * np.roll(table, 1, 0) + second * np.roll(table, 1, 1) + third * table
            sizes = np.stack([i, j, np.maximum(d - i - j, 0)], axis=-1)
            table *= (np.exp(-spoke * sizes) @ weights[hubs:][degrees == d].T).prod(axis=-1)
        return (table * np.exp(-core * (sizes * (sizes - 1) / 2).sum(axis=-1))).sum()

    model |= {"beta": beta, "couplings": couplings}
    weights = preferences(rng, n, 3, 3.0)
    trap = Trap(list(couplings), weights / weights.mean(axis=1, keepdims=True), z, model)
    return trap.tuned(rng, range(hubs), [0], probes)


def crowded_strip(rng, tiny=False):
    """A square-lattice Potts strip in a random field, with a quota that crowds one sublattice."""
    width = 3 if tiny else int(rng.integers(5, 8))
    n = width * (3 if tiny else int(log_uniform(rng, 8, {5: 70, 6: 32, 7: 16}[width])))
    beta, low = log_uniform(rng, 0.5, 5), int(rng.uniform(0.3, 0.48) * n)
    high, probes = low + int(rng.choice([0, 1, 5])), [width + 1, n // 2, n - 2]
    edges = [(v - 1, v) for v in range(n) if v % width] + [(v - width, v) for v in range(width, n)]
    bond, free = np.exp(-beta * np.eye(3)), np.ones((3, 3))

    def z(weights):
        # By the colors of the last `width` vertices, and the number of vertices of color 0.
        table = np.zeros((3**width, high + 1))
        table[0, 0] = 1
        for v, row in enumerate(weights):
            above, left = bond if v >= width else free, bond if v % width else free
            table = (above @ table.reshape(3, -1)).reshape(3, -1, 3, high + 1)
            table = np.moveaxis(table, 0, 2) * (left * row)[:, :, None]
            table[:, :, 0] = np.roll(table[:, :, 0], 1, axis=-1)
            table[:, :, 0, 0] = 0
        return table[..., low:].sum()

    model = {"beta": beta, "quotas": {0: (low, high)}}
    return Trap(edges, preferences(rng, n, 3, 3.0), z, model).probed(probes, [0])


def pinned_ising(rng, tiny=False):
    """A random-bond Ising lattice around its transition, with one side tied to a fixed vertex."""
    height, width = (3, 4) if tiny else (int(rng.integers(8, 25)), 2 * int(rng.integers(6, 13)))
    n, tension = height * width, math.exp(rng.uniform(-2, 12) / min(height, width))
    # Onsager's interface tension, solved for beta.
    beta = math.log((1 + tension + math.sqrt((1 + tension) ** 2 + 4 * tension)) / 2)
    edges = [(v - 1, v) for v in range(n) if v % width] + [(v - width, v) for v in range(width, n)]
    bonds, ties = rng.uniform(0.7, 1.3, len(edges)), rng.uniform(0.05, 0.3, width // 2).repeat(2)
    ties[::2] += rng.uniform(0, 2.2) / (beta * width / 2)
    edges += [(v, n) for v in range(width)]
    places = np.append(np.arange(n) % width + 1j * (np.arange(n) // width), width / 2 - 5j)
    tails, heads = np.concatenate([edges, np.fliplr(edges)]).T
    now, then = np.nonzero((heads[:, None] == tails) & (tails[:, None] != heads))
    steps = places[heads] - places[tails]
    turns = np.exp(0.5j * np.angle(steps[then] / steps[now]))

    def z(weights):
        # The Kac-Ward determinant. Only the first row may have weights, which join its ties.
        same = np.append(np.exp(-beta * bonds), np.exp(-beta * ties) * weights[:width, 0])
        other = np.append(np.ones_like(bonds), weights[:width, 1])
        tanh = np.tile((same - other) / (same + other), 2)
        walks = sparse.csc_matrix((turns * tanh[now], (now, then)), shape=(len(tanh), len(tanh)))
        pivots = splu(sparse.identity(len(tanh), format="csc") - walks).U.diagonal()
        return 2.0**n * np.exp(np.log((same + other) / 2).sum() + np.log(abs(pivots)).sum() / 2)

    couplings = dict(zip(edges, [*bonds, *ties], strict=True))
    model = {"beta": beta, "couplings": couplings, "fixed": {n: 0}}
    return Trap(edges, np.ones((n + 1, 2)), z, model).probed([2, width // 2, width - 3], [0])


def layered_ring(rng, tiny=False):
    """Weighted 4-colorings of the blow-up of an even cycle, with a quota on one color."""
    size = 2 if tiny else int(rng.integers(3, 9))
    sizes = [2, 1, 2, 1, 1, 1] if tiny else size + rng.integers(2, size=2 * rng.integers(5, 11))
    n = int(sum(sizes))
    layers = [layer.tolist() for layer in np.split(np.arange(n), np.cumsum(sizes)[:-1])]
    edges = [edge for i, layer in enumerate(layers) for edge in product(layers[i - 1], layer)]
    low = int(rng.uniform(0.17, 0.26) * n)
    high = low + int(log_uniform(rng, 0.02, 0.2) * n)
    sets = np.arange(1, 15)
    uses, common = sets[:, None] >> np.arange(4) & 1, sets[:, None] & sets
    exactly = (common == sets[:, None]) * (-1.0) ** (uses.sum(1)[:, None] + uses.sum(1))
    # The number of vertices of color 0 is read off by a discrete Fourier transform.
    fugacities = np.ones((n // 2 + 1, 1, 4), complex)
    fugacities[:, 0, 0] = np.exp(-2j * np.pi * np.arange(n // 2 + 1) / (n + 1))

    def z(weights):
        # A transfer matrix on the set of colors that a layer uses, by inclusion and exclusion.
        chain = np.eye(len(sets))
        for layer in layers:
            totals = (fugacities * weights[layer] @ uses.T).prod(axis=1) @ exactly
            chain = chain @ (totals[:, :, None] * (common == 0))
        return np.fft.irfft(np.trace(chain, axis1=1, axis2=2), n + 1)[low : high + 1].sum()

    trap = Trap(edges, preferences(rng, n, 4, 3.0), z, {"quotas": {0: (low, high)}})
    probes = [layers[i][0] for i in (0, 1, len(layers) // 2, -2)]
    return trap.tuned(rng, [v for layer in layers[::2] for v in layer], [0, 1], probes)


def chordal_shifts(rng, tiny=False):
    """A random k-tree whose vertices prefer, or are confined to, the early or the late colors."""
    k, n = (2, 7) if tiny else (int(rng.integers(4, 10)), int(log_uniform(rng, 30, 600)))
    q, reach = 5 if tiny else k + int(rng.integers(3, k + 4)), int(rng.integers(1, 8))
    late = np.arange(q) >= rng.integers(2, q - 1)
    bags, hosts, planted = [[0]], [None], [0]
    for v in range(1, n):
        host = int(rng.integers(max(k, v - reach), v)) if v > k else v - 1
        dropped = (int(rng.integers(k + 1)),) if v > k else ()
        bags.append([*np.delete(bags[host], dropped).tolist(), v])
        hosts.append((host, dropped))
        planted.append(rng.choice(np.setdiff1d(range(q), [planted[u] for u in bags[v][:-1]])))
    edges = [(u, v) for v in range(n) for u in bags[v][:-1]]
    probes = np.argsort(-np.bincount(np.ravel(edges)), kind="stable")[:4].tolist()
    share, allowed = rng.choice([0, 0.1, 0.3]), np.ones((n, q), bool)
    listed = [v for v in range(n) if v not in probes and rng.random() < share]
    allowed[listed] = late == late[planted][listed, None]
    # The numbers of early and late colors that a clique leaves, for each choice of its late ones.
    taken = [np.indices([2] * d).sum(axis=0) for d in range(k + 1)]
    left = [np.stack([sum(~late) - d + t, sum(late) - t], -1).clip(0) for d, t in enumerate(taken)]

    def z(weights):
        # Weights may tell only early from late, so the tree decomposition has two states a vertex.
        ends = (weights * allowed)[:, [0, -1]]
        tables = [left[len(bag) - 1] * row for bag, row in zip(bags, ends, strict=True)]
        for v in range(n - 1, 0, -1):
            host, dropped = hosts[v]
            tables[host] *= np.expand_dims(tables[v].sum(axis=-1), dropped)
        return tables[0].sum()

    model = {"lists": {v: np.flatnonzero(allowed[v]).tolist() for v in listed}} if listed else {}
    weights = preferences(rng, n, 2, 30.0)[:, late.astype(int)] / (q - k)
    return Trap(edges, weights, z, model).probed(probes, np.flatnonzero(late).tolist())


def sliding_windows(rng, tiny=False):
    """Plain colorings of a row of hubs and of vertices that each see a window of the row."""
    q = int(rng.integers(3, 5))
    width = 3 if tiny else int(log_uniform(rng, 5, {3: 30, 4: 16}[q]))
    hubs = 4 if tiny else max(11, int(width * log_uniform(rng, 1.2, 4)))
    # At this ratio, hubs of one color and hubs of two colors have the same entropy.
    ratio = math.log(2) / math.log((q - 1) / (q - 2))
    n = 8 if tiny else hubs + round(hubs * ratio * rng.uniform(0.9, 1.15))
    lengths = rng.integers((width + 1) // 2, width + 1, n - hubs)
    starts = np.linspace(0, hubs, n - hubs, endpoint=False).astype(int) - lengths // 2
    starts, stops = starts.clip(0), (starts + lengths).clip(max=hubs)
    edges = [(u, hubs + i) for i in range(n - hubs) for u in range(starts[i], stops[i])]
    middle, allowed = hubs // 2, np.ones((n, q), bool)
    model = {"fixed": {middle: 0}} if rng.random() < 0.5 else {}
    allowed[middle, 1:] = not model
    # A state says how many hubs ago each color was last used. In the last state, none was.
    shape = [width + 1] * q
    ages = np.indices(shape).reshape(q, -1).T
    ages = ages[((ages == 0).sum(axis=1) == 1) | (ages == width).all(axis=1)]
    older = (ages + 1).clip(max=width) * (1 - np.eye(q, dtype=int))[:, None]
    targets = np.searchsorted(*(np.ravel_multi_index(x.T, shape) for x in (ages, older))).ravel()

    def z(weights):
        table, weights = 1.0 * (ages == width).all(axis=1), weights * allowed
        for stop, row in enumerate(weights[:hubs], 1):
            table = np.bincount(targets, np.outer(table, row).ravel(), len(ages))
            for i in np.flatnonzero(stops == stop):
                table *= (ages >= stop - starts[i]) @ weights[hubs + i]
        return table.sum()

    return Trap(edges, np.ones((n, q)), z, model).probed([middle - 1, hubs // 4, hubs - 1], [0])


def joined_forests(rng, tiny=False):
    """Plain colorings of a join of random forests, which cannot share the spare colors evenly."""
    k, spare = (2, 1) if tiny else [(2, 1), (2, 3), (3, 1), (3, 2), (3, 4)][rng.integers(5)]
    sizes = rng.integers(2, size=k) + (3 if tiny else int(log_uniform(rng, 21 / k, 40)))
    n, q, pinned = int(sizes.sum()), 2 * k + spare, rng.random() < 0.5
    parts = [part.tolist() for part in np.split(np.arange(n), np.cumsum(sizes)[:-1])]
    parents, fixed, allowed = {}, {}, np.ones((n, q), bool)
    for i, (root, child, *rest) in enumerate(parts):
        parents[child] = root
        parents |= {v: int(rng.integers(root, v)) for v in rest if rng.random() < 0.9}
        fixed |= {root: 2 * i, child: 2 * i + 1} if pinned else {}
    allowed[list(fixed)] = np.eye(q, dtype=bool)[list(fixed.values())]
    edges = [edge for pair in combinations(parts, 2) for edge in product(*pair)]
    sets = np.arange(2**q)
    uses, (inner, outer) = sets[:, None] >> np.arange(q) & 1, np.nonzero(sets[:, None] & ~sets == 0)
    signs = (-1.0) ** uses.sum(axis=1)[inner ^ outer]

    def z(weights):
        # The total weight of the forests so far, for each set of colors that they use.
        totals, below = 1.0 * (sets == 0), (weights * allowed)[:, None] * uses
        for v in sorted(parents, reverse=True):
            below[parents[v]] *= below[v] @ (1 - np.eye(q))
        for part in parts:
            within = below[[v for v in part if v not in parents]].sum(axis=2).prod(axis=0)
            exactly = np.bincount(outer, signs * within[inner])
            totals = np.bincount(outer, exactly[inner] * totals[inner ^ outer])
        return totals.sum()

    edges += [(u, v) for v, u in parents.items()]
    trap = Trap(edges, np.ones((n, q)), z, {"fixed": fixed} if pinned else {})
    return trap.probed([part[-1] for part in parts], list(range(2 * k, q)))


def gated_pairs(rng, tiny=False):
    """A subdivided clique with short lists. Its hubs free either the midpoints or their leaves."""
    hubs, spare = 3 if tiny else int(log_uniform(rng, 7, 21)), int(rng.integers(1, 4))
    pairs = list(combinations(range(hubs), 2))
    # This many leaves give the two phases about the same mass.
    even = len(pairs) * math.log2(1 + 1 / spare)
    leaves = 2 if tiny else round(even + rng.uniform(-2.5, 2.5))
    owners = np.resize(rng.permutation(hubs), leaves)
    neighbors = [*pairs, *owners[:, None].tolist()]
    edges = [(u, v) for v, some in enumerate(neighbors, hubs) for u in some]
    lists = [[0, 1]] * hubs + [[0, *range(2, spare + 2)]] * len(pairs) + [[1, 2]] * leaves

    def z(weights):
        # Only hubs may have weights. A midpoint can take color 0 if both of its hubs have color 1.
        rows = weights[:hubs, :2].copy()
        rows[:, 0] *= 2.0 ** np.bincount(owners, minlength=hubs)
        sizes, totals = by_class_sizes(rows)
        freed = sizes[:, 1] * (sizes[:, 1] - 1) / 2
        return totals @ ((spare + 1) ** freed * spare ** (len(pairs) - freed))

    trap = Trap(edges, np.ones((len(lists), spare + 2)), z, {"lists": dict(enumerate(lists))})
    return trap.probed([0, 1, hubs - 1], [0])


def winding_slots(rng, tiny=False):
    """Distinct slots on a circle, each from a short arc. Few are vacant, so the net shift stays."""
    n, arc = (5, 4) if tiny else (int(log_uniform(rng, 20, 120)), 2 * int(rng.integers(2, 5)))
    q = n + int(log_uniform(rng, 1, 3 + n / 6)) - 1
    starts = np.arange(n) * q // n
    lists = (starts[:, None] + np.arange(arc)) % q
    edges = [(u, v) for u, v in combinations(range(n), 2) if {*lists[u]} & {*lists[v]}]
    masks = np.arange(2 ** (arc - 1))

    def z(weights):
        # A state is the set of the coming slots that are taken. The trace closes the circle.
        chain = np.eye(len(masks))
        for slot in range(q):
            step = np.zeros_like(chain)
            if slot not in starts:
                step[masks, masks >> 1] = 1
            for v, shift in product(np.flatnonzero(starts == slot), range(arc)):
                free = masks[masks >> shift & 1 == 0]
                step[free, (free | 1 << shift) >> 1] += weights[v, lists[v, shift]]
            chain = chain @ step
        return np.trace(chain)

    weights, tilt = preferences(rng, n, q, 3.0), rng.uniform(-1.5, 1.5) / n
    weights[np.arange(n)[:, None], lists] *= np.exp(tilt * np.arange(arc))
    trap = Trap(edges, weights, z, {"lists": dict(enumerate(lists.tolist()))})
    late = {v: lists[v, arc // 2 :].tolist() for v in (0, n // 3, 2 * n // 3)}
    trap.probes = [(v, colors, trap.probability(v, colors)) for v, colors in late.items()]
    return trap


def rival_cuts(rng, tiny=False):
    """A frustrated Ising model on a complete multipartite graph, with a phase for each even cut."""
    k = int(rng.integers(4, 7))
    size = 1 if tiny else int(log_uniform(rng, math.ceil(20 / k), {4: 26, 5: 13, 6: 8}[k]))
    sizes = size + rng.integers(2, size=k)
    n = int(sizes.sum())
    blocks = [block.tolist() for block in np.split(np.arange(n), np.cumsum(sizes)[:-1])]
    # Two blocks trade colors over a barrier of about this many nats.
    barrier = log_uniform(rng, 1, 20)
    beta = 2 * (2 * math.log(2) + barrier / size) / size
    counts, energy, couplings = np.indices(sizes + 1, sparse=True), 0, {}
    for i, j in combinations(range(k), 2):
        strength = math.exp(rng.normal(0, 0.6) / (beta * size**2))
        couplings |= dict.fromkeys(product(blocks[i], blocks[j]), strength)
        clashes = counts[i] * counts[j] + (sizes[i] - counts[i]) * (sizes[j] - counts[j])
        energy = energy + strength * clashes
    # By each block's number of vertices of color 0.
    masses = np.exp(-beta * energy)

    def z(weights):
        table = masses
        for block in blocks[::-1]:
            classes, totals = by_class_sizes(weights[block])
            table = table @ np.bincount(classes[:, 0], totals)
        return table

    trap = Trap(list(couplings), disordered(rng, n, 2), z, {"beta": beta, "couplings": couplings})
    return trap.levered(rng, [0], [block[0] for block in blocks[1:]])


def trapped_wall(rng, tiny=False):
    """An odd ring of Ising layers with a quota. Its domain wall rests at one of the weak links."""
    length, size = (5, 1) if tiny else (2 * int(rng.integers(3, 9)) + 1, log_uniform(rng, 3, 16))
    sizes = int(size) + rng.integers(2, size=length)
    n, beta = int(sizes.sum()), rng.uniform(2, 4) / size
    layers = [layer.tolist() for layer in np.split(np.arange(n), np.cumsum(sizes)[:-1])]
    # Link i joins layers i - 1 and i, and a wall there has this energy.
    costs, weak = np.full(length, size**2, float), [0, *rng.integers(2, length - 1, 2).tolist()]
    costs[weak] = rng.uniform(0.1, 0.5) * size**2 + rng.uniform(0, 1, 3) / beta
    strengths, couplings, links = costs / (sizes * np.roll(sizes, 1)), {}, []
    for i, strength in enumerate(strengths):
        couplings |= dict.fromkeys(product(layers[i - 1], layers[i]), strength)
        a, b = np.indices((sizes[i - 1] + 1, sizes[i] + 1))
        links.append(np.exp(-beta * strength * (a * b + (sizes[i - 1] - a) * (sizes[i] - b))))
    planted = np.repeat(np.arange(length) % 2, sizes)
    quotas = quotas_around(planted, np.ones(n, int), 1, int(log_uniform(rng, 1, 1 + size)) - 1)

    def z(weights):
        # By the number of vertices of color 0: in the last layer, in all so far, and in this one.
        table = np.zeros((sizes[-1] + 1, n + 1, sizes[-1] + 1))
        table[:, 0] = np.eye(len(table))
        for layer, link in zip(layers, links, strict=True):
            table = table @ link
            classes, totals = by_class_sizes(weights[layer])
            for count, total in zip(classes[:, 0], totals, strict=True):
                table[..., count] = total * np.roll(table[..., count], count, axis=1)
        return np.trace(table, axis1=0, axis2=2)[quotas[0][0] : quotas[0][1] + 1].sum()

    model = {"beta": beta, "couplings": couplings, "quotas": quotas}
    trap = Trap(list(couplings), disordered(rng, n, 2), z, model)
    return trap.probed([layers[i][0] for i in sorted({*weak, length - 1})], [0])


FAMILIES = {
    family.__name__: family
    for family in (
        soft_sides,
        bounded_sides,
        heavy_clique,
        limited_runs,
        balanced_strata,
        separated_sides,
        frozen_ring,
        reflected_channels,
        blocked_trial,
        team_roster,
        cold_clusters,
        nested_hubs,
        crowded_strip,
        pinned_ising,
        layered_ring,
        chordal_shifts,
        sliding_windows,
        joined_forests,
        gated_pairs,
        winding_slots,
        rival_cuts,
        trapped_wall,
    )
}


def _groups(values):
    return [[v for v in values if values[v] == value] for value in set(values.values())]


def brute_force(trap):
    """Every assignment and its weight, straight from the definitions of the keywords."""
    (n, q), model = trap.weights.shape, trap.model
    rows = np.array(list(product(range(q), repeat=n)))
    mass = trap.weights[np.arange(n), rows].prod(axis=1)
    for u, v in trap.edges:
        gap = model.get("gap", 1)
        near = np.abs(rows[:, u] - rows[:, v]) < (gap[u, v] if isinstance(gap, dict) else gap)
        cost = model.get("beta", math.inf) * model.get("couplings", {}).get((u, v), 1)
        mass[near] *= math.exp(-cost)
    for v, colors in [*model.get("lists", {}).items(), *model.get("fixed", {}).items()]:
        mass *= np.isin(rows[:, v], colors)
    loads = [model.get("loads", {}).get(v, 1) for v in range(n)]
    for color, (low, high) in model.get("quotas", {}).items():
        mass *= ((rows == color) @ loads >= low) & ((rows == color) @ loads <= high)
    for start in range(n - model.get("max_run", n)):
        mass *= np.ptp(rows[:, start : start + model["max_run"] + 1], axis=1) > 0
    for group in _groups(model.get("together", {})):
        mass *= np.ptp(rows[:, group], axis=1) == 0
    for group, color in product(_groups(model.get("apart", {})), range(q)):
        mass *= (rows[:, group] == color).sum(axis=1) <= 1
    for group, color in product(_groups(model.get("balance", {})), range(q)):
        mass *= abs((rows[:, group] == color).sum(axis=1) - len(group) / q) < 1
    return rows, mass


def checked(trap, seed, budget, method):
    """Whether the known answers are those of brute force."""
    rows, mass = brute_force(trap)
    pairs = [(mass[np.isin(rows[:, v], c)].sum() / mass.sum(), p) for v, c, p in trap.probes]
    pairs += [(mass.sum(), trap.z(trap.weights))] if trap.z else []
    yield "oracle", "right" if all(math.isclose(*x, rel_tol=1e-6) for x in pairs) else "wrong"


def verdicts(trap, seed, budget, method):
    """What comes of a count and of a sample. A right one is called wrong about once in 10⁵.

    It is called "certain" if it rests on no statistics.
    """
    (n, q), options = trap.weights.shape, {"seed": seed, "budget": budget, "method": method}
    graph, options = kempe.Graph(n, trap.edges), {"weights": trap.weights, **trap.model, **options}

    def count():
        error = {"log_error": 0.5} if method == "integration" else {}
        found = kempe.count(graph, q, **options, **error)
        width = found.interval[1] - found.interval[0]
        return found, abs(found.log - math.log(trap.z(trap.weights))) <= 0.002 + 1.5 * width

    def sample():
        rows = (found := kempe.sample(graph, q, ROWS, **options)).array
        errors = (np.isin(rows[:, v], colors).mean() - p for v, colors, p in trap.probes)
        return found, max(map(abs, errors)) <= 0.01 + 2.4 / math.sqrt(ROWS)

    jobs = (count, sample) if trap.z else (sample,)
    for job in (job for job in jobs if method in names_for(job.__name__)):
        try:
            found, is_right = job()
            right = "certain" if found.guarantee.level in ("exact", "proved") else "right"
            yield job.__name__, right if is_right else "wrong"
        except kempe.BudgetError:
            yield job.__name__, "refused"
        except Exception as error:
            print(f"  seed {seed}, {job.__name__}: {error!r}")
            yield job.__name__, "crashed"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("families", nargs="*", help=", ".join(FAMILIES))
    parser.add_argument("--seeds", default="0:5")
    parser.add_argument("--budget", type=float, default=1.0)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--check", action="store_true")
    asked, failed = parser.parse_args(), False
    for name in asked.families or FAMILIES:
        began, tally, faults = time.process_time(), Counter(), []
        for seed in range(*map(int, asked.seeds.split(":"))):
            trap = FAMILIES[name](np.random.default_rng(seed), tiny=asked.check)
            judge = checked if asked.check else verdicts
            for job, verdict in judge(trap, seed, asked.budget, asked.method):
                tally[f"{job} {verdict}"] += 1
                faults += [f"{job} {seed}"] * (verdict in ("wrong", "crashed"))
        seconds, failed = time.process_time() - began, failed or bool(faults)
        print(
            f"{name}: {dict(sorted(tally.items()))}, faults {faults}, {seconds:.0f} s", flush=True
        )
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
