"""Random problems with a hidden bottleneck and a known answer. No answer comes from kempe.

benchmarks/traps.py runs many seeds of each family, and test_traps.py a few.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import combinations, combinations_with_replacement, pairwise, permutations, product

import numpy as np
from scipy.special import gammaln, logsumexp


@dataclass
class Trap:
    """`log` is ln Z. `event` maps rows to columns of booleans, whose chances are `chances`."""

    edges: list
    q: int
    log: float | None = None
    event: Callable | None = None
    chances: object = None
    lists: dict | None = None
    # The model's other keywords.
    model: dict = field(default_factory=dict)
    # A figure that ln Z exceeds, where its value is not known.
    floor: float | None = None
    isolated: int = 0
    rows: int = 400

    @property
    def n(self):
        return int(np.max(self.edges, initial=-1)) + 1 + self.isolated


def tied_edges(hubs, common, paths):
    """Hubs 0, 1, ... with common neighbors, and `paths[k]` paths of k edges between each two."""
    edges = [(hub, hubs + leaf) for hub in range(hubs) for leaf in range(common)]
    n = hubs + common
    for (first, second), (length, count) in product(combinations(range(hubs), 2), paths.items()):
        for _ in range(count):
            edges += pairwise([first, *range(n, n + length - 1), second])
            n += length - 1
    return edges


def hubs_tied_by_paths(hubs, common, paths, q):
    edges, counts = tied_edges(hubs, common, paths), [0, 0]
    for colors in product(range(hubs), repeat=hubs):
        used = list(dict.fromkeys(colors))
        if used == list(range(len(used))):
            count = math.perm(q, len(used)) * (q - len(used)) ** common
            for (a, b), (length, copies) in product(combinations(colors, 2), paths.items()):
                count *= (((q - 1) ** length + (-1) ** length * (q * (a == b) - 1)) // q) ** copies
            counts[colors[0] == colors[1]] += count
    total = sum(counts)
    return Trap(
        edges, q, math.log(total), lambda rows: rows[:, :1] == rows[:, 1:2], counts[1] / total
    )


def tied_hubs(rng):
    """Common neighbors pull two or three hubs together, and odd paths about as hard apart."""
    q, length, hubs = int(rng.integers(3, 7)), 3, int(rng.choice([2, 2, 3]))
    common = int(rng.integers(10, 45))
    apart = math.log(((q - 1) ** length + 1) / ((q - 1) ** length - q + 1))
    count = round(common * math.log((q - 1) / (q - 2)) / apart * rng.uniform(0.7, 1.1))
    return hubs_tied_by_paths(hubs, common, {length: count}, q)


def rare_twins(rng):
    """With many colors hubs seldom start equal, but their common neighbors make up for it."""
    q = int(rng.integers(40, 200))
    common = round(q * (math.log(q) + rng.uniform(-2, 1)))
    return hubs_tied_by_paths(int(rng.integers(2, 4)), common, {}, q)


def several_gadgets(rng):
    """Three pairs of tied hubs, joined by edges between their leaves."""
    q, edges, log, firsts, chances = int(rng.integers(4, 6)), [], 0.0, [], []
    for _ in range(3):
        common, first = int(rng.integers(8, 25)), int(np.max(edges, initial=-1)) + 1
        part = hubs_tied_by_paths(2, common, {3: round(common * q * rng.uniform(0.5, 0.8))}, q)
        edges += (np.array(part.edges) + first).tolist()
        edges += [(firsts[-1] + 2, first + 3)] if firsts else []
        log += part.log + math.log(1 - 1 / q) * bool(firsts)
        firsts.append(first)
        chances.append(part.chances)
    firsts = np.array(firsts)
    return Trap(edges, q, log, lambda rows: rows[:, firsts] == rows[:, firsts + 1], chances)


def bipartite_count(a, b, q):
    def onto(k):
        return sum((-1) ** i * math.comb(k, i) * (k - i) ** a for i in range(k + 1))

    return sum(math.comb(q, k) * onto(k) * (q - k) ** b for k in range(q + 1))


def crown(rng):
    """A complete bipartite graph without a matching, so that no two vertices are twins."""
    q, a = int(rng.integers(3, 7)), int(rng.integers(12, 40))
    b = a + int(rng.integers(4))
    edges = [(u, a + v) for u in range(a) for v in range(b) if u != v]
    # A color on both sides belongs to one unmatched pair, and to no other vertex.
    terms = (
        math.comb(a, k) * math.perm(q, k) * bipartite_count(a - k, b - k, q - k) for k in range(q)
    )
    return Trap(edges, q, math.log(sum(terms)))


def mirrored_sides(rng):
    """A dense bipartite graph, the same from both sides. An odd q favors one at random."""
    q, m = int(rng.choice([3, 5])), int(rng.integers(20, 50))
    joined = np.triu(rng.random((m, m)) < rng.uniform(0.5, 0.9))
    left, right = np.nonzero(joined | joined.T)

    def left_is_plainer(rows):
        pairs = [
            (side[:, :, None] == side[:, None]).sum(axis=(1, 2)) for side in np.hsplit(rows, 2)
        ]
        return (pairs[0] + rng.random(len(rows)) - 0.5 > pairs[1])[:, None]

    return Trap(np.c_[left, m + right].tolist(), q, None, left_is_plainer, 0.5)


def listed_twins(rng):
    """Two hubs must agree, and their leaves' lists choose the color: neither can move alone."""
    q, leaves = int(rng.integers(6, 41)), int(rng.integers(60, 120))
    shared = rng.permutation(q)[:3].tolist()
    lists = {2 + v: [*shared, int(rng.integers(q)), q - 1 - v % q] for v in range(leaves)}
    lists = {v: sorted({*colors, *rng.permutation(q)[:1].tolist()}) for v, colors in lists.items()}
    lists = {
        v: sorted({*colors, *range(q)[: 4 * (len(colors) < 4)]}) for v, colors in lists.items()
    }
    lists[0] = lists[1] = sorted(shared)
    edges = [(hub, 2 + v) for hub in (0, 1) for v in range(leaves)]
    ways = {
        (a, b): math.prod(len(set(lists[2 + v]) - {a, b}) for v in range(leaves))
        for a, b in product(shared, shared)
    }
    total = sum(ways.values())
    chances = [sum(ways[color, b] for b in shared) / total for color in shared]
    return Trap(edges, q, math.log(total), lambda rows: rows[:, :1] == shared, chances, lists)


def buried(trap, rng, n=3000):
    """The trap, hung by one edge from a sparse graph. With equal lists its law is as before."""
    ring = np.arange(n) + trap.n
    sea = np.vstack([np.c_[ring, np.roll(ring, 1)], rng.permutation(ring)[: n // 2].reshape(-1, 2)])
    return replace(trap, edges=[*trap.edges, *sea.tolist(), (2, trap.n)], log=None)


def buried_hubs(rng):
    return buried(tied_hubs(rng), rng)


def path_logs(length, beta, weights):
    """ln of a path's weight for each two colors of its ends, which have no weights themselves."""
    edge = 1 + math.expm1(-beta) * np.eye(len(weights))
    with np.errstate(divide="ignore"):
        return np.log(edge @ np.linalg.matrix_power(weights[:, None] * edge, length - 1))


def potts_hub_pair(paths, beta, weights):
    """Two hubs with `paths[k]` paths of k edges between them. `weights` are the colors'."""
    logs = np.add.outer(np.log(weights), np.log(weights))
    logs += sum(count * path_logs(length, beta, weights) for length, count in paths.items())
    law, model = np.exp(logs - logsumexp(logs)), {"beta": beta, "weights": dict(enumerate(weights))}
    chances, q = [np.trace(law), *law.sum(axis=1)[:5]], len(weights)

    def event(rows):
        return np.c_[rows[:, 0] == rows[:, 1], rows[:, :1] == np.arange(min(q, 5))]

    return Trap(tied_edges(2, 0, paths), q, logsumexp(logs), event, chances, model=model)


def soft_hubs(rng, spread=0.0):
    """`tied_hubs` at a temperature, with colors whose weights differ by about `spread`."""
    q, beta = int(rng.integers(3, 6)), rng.uniform(1.5, 4)
    together, apart = (-np.diff(path_logs(k, beta, np.ones(q))[0])[0] for k in (2, 3))
    common = math.ceil(rng.uniform(4, 12) / together)
    paths = {2: common, 3: round(common * together / -apart * rng.uniform(0.8, 1.1))}
    return potts_hub_pair(paths, beta, np.exp(spread * rng.normal(size=q)))


def weighted_hubs(rng):
    """The hubs shun the colors that their neighbors like."""
    return soft_hubs(rng, spread=0.15)


def paid_clash(rng):
    """Two adjacent hubs, whose common neighbors make up for a cold clash between them."""
    q, beta = int(rng.integers(3, 12)), rng.uniform(3, 12)
    together = -np.diff(path_logs(2, beta, np.ones(q))[0])[0]
    common = math.ceil((beta + math.log(q) + rng.uniform(-2, 2)) / together)
    return potts_hub_pair({1: 1, 2: common}, beta, np.ones(q))


def light_color(rng):
    """Hubs take a color that is far too light for anyone else, since it costs the others least."""
    q, beta = int(rng.integers(3, 7)), rng.choice([rng.uniform(1, 3), math.inf])
    weights = np.append(10 ** rng.uniform(-6, -1), rng.uniform(0.8, 1.2, q - 1))
    logs = np.diag(path_logs(2, beta, weights))
    common = math.ceil(-2 * math.log(weights[0]) / (logs[0] - logs[1:].max()))
    return potts_hub_pair({2: common + int(rng.integers(3))}, beta, weights)


def potts_groups(sizes, ring, beta, weights):
    """Groups of twins. The first `ring` are joined in a ring, and the others to the first.

    `weights[g]` are those of the colors in group g. The sums run over the groups' class sizes.
    """
    ends, q = np.cumsum([0, *sizes]), weights.shape[1]
    groups = [range(first, last) for first, last in pairwise(ends)]
    pattern = [(a, a + 1 if a + 1 < ring else 0) for a in range(len(sizes))]
    splits = [
        np.array([np.bincount(c, minlength=q) for c in combinations_with_replacement(range(q), k)])
        for k in sizes
    ]

    def step(a, b):
        ways = gammaln(sizes[a] + 1) - gammaln(splits[a] + 1).sum(axis=1)
        own = np.exp(ways + splits[a] @ np.log(weights[a]))
        return own[:, None] * math.exp(-beta) ** (splits[a] @ splits[b].T)

    sums = np.diag(np.linalg.multi_dot([step(a, b) for a, b in pattern[:ring]]))
    sums = math.prod((step(a, b).sum(axis=0) for a, b in pattern[ring:]), start=sums)
    law, first = sums / sums.sum(), splits[0] / sizes[0]
    agree = (first * (splits[0] - 1)).sum(axis=1) / max(sizes[0] - 1, 1)
    model = {"beta": beta, "weights": weights.repeat(sizes, axis=0)}
    return Trap(
        [edge for a, b in pattern for edge in product(groups[a], groups[b])],
        q,
        math.log(sums.sum()),
        lambda rows: np.c_[rows[:, 0] == rows[:, 1], rows[:, :1] == np.arange(q)],
        [law @ agree, *law @ first],
        model=model,
    )


def soft_groups(rng, spread=0.0):
    """Each way to share out the colors among the groups is a phase."""
    q, ring = int(rng.integers(3, 5)), int(rng.integers(3, 7))
    sizes = rng.integers(8, 31 if q == 3 else 17, ring + rng.integers(3))
    beta = rng.choice([rng.uniform(0.2, 1), rng.uniform(1, 4), *[math.inf] * bool(spread)])
    return potts_groups(sizes, ring, beta, np.exp(spread * rng.normal(size=(sizes.size, q))))


def weighted_groups(rng):
    """The phase that the weights favor while it is warm need not be the heaviest when cold."""
    return soft_groups(rng, spread=0.2)


def soft_sides(rng):
    """`mirrored_sides`, from warm enough to mix to cold enough to freeze."""
    return replace(mirrored_sides(rng), model={"beta": 10 ** rng.uniform(-0.5, 0.5)})


def buried_soft_hubs(rng):
    trap = soft_hubs(rng) if rng.random() < 0.5 else paid_clash(rng)
    return buried(trap, rng)


def close_call(rng):
    """Long paths pull two hubs both ways, and the lighter phase holds 5% to 50%."""
    q, apart = 4, int(rng.integers(30, 90))
    each = {k: math.log1p(q / ((1 - q) ** k - 1)) for k in (3, 4)}
    share = rng.uniform(0.05, 0.5)
    odds = math.log((q - 1) * (share / (1 - share)) ** rng.choice([1, -1]))
    paths = {4: round((odds - apart * each[3]) / each[4]), 3: apart}
    return hubs_tied_by_paths(2, 0, paths, q)


def groups_with_quotas(rng, loaded=False):
    """Groups of twins, some of them hubs. Quotas tie together the groups that no edge does."""
    q, sizes = int(rng.integers(4, 7)), rng.choice([1, 1, 2, 6, 9, 12, 14], 4)
    sizes[-1] = rng.integers(10, 25)
    pattern = [(0, 3), *(pair for pair in [(0, 1), (1, 2), (1, 3), (2, 3)] if rng.random() < 0.5)]
    pattern += [(0, 2)] * all(2 not in pair for pair in pattern) + [(1, 3)] * (
        (1, 3) not in pattern
    )
    loads = rng.choice([1, 2, 7], 4) if loaded else np.ones(4, int)
    goals = rng.dirichlet([6] * q) * (sizes @ loads)
    quotas = [
        (int(max(goal - rng.integers(5), 0)), int(goal + rng.integers(1, 5))) for goal in goals
    ]
    # A color's generating function has a term for how many vertices it takes from each group.
    taken = np.indices(sizes + 1)
    terms = np.exp(-gammaln(taken + 1).sum(axis=0))
    for a, b in pattern:
        terms *= taken[a] * taken[b] == 0
    sums = np.tensordot(loads, taken, 1)
    colors = [terms * (low <= sums) * (sums <= high) for low, high in quotas]
    rest = colors[1]
    for other in colors[2:]:
        more = np.zeros_like(rest)
        for shift in np.argwhere(other):
            kept = tuple(map(slice, sizes + 1 - shift))
            more[tuple(slice(k, None) for k in shift)] += other[tuple(shift)] * rest[kept]
        rest = more
    law = colors[0] * np.flip(rest)
    if not law.any():
        return groups_with_quotas(rng, loaded)
    groups = np.split(np.arange(sizes.sum()), sizes.cumsum()[:-1])
    return Trap(
        [edge for a, b in pattern for edge in product(groups[a], groups[b])],
        q,
        math.log(law.sum()) + gammaln(sizes + 1).sum(),
        lambda rows: rows[:, [group[0] for group in groups]] == 0,
        [(law * k).sum() / law.sum() / size for k, size in zip(taken, sizes, strict=True)],
        model={"quotas": dict(enumerate(quotas)), "loads": dict(enumerate(loads.repeat(sizes)))},
    )


def groups_with_loads(rng):
    """The heavy vertices can be packed in ways that no small change connects."""
    return groups_with_quotas(rng, loaded=True)


def light_twins(rng):
    """Two hubs whose common neighbors are too few for them to count as heavy."""
    q = int(rng.integers(200, 260))
    return hubs_tied_by_paths(2, 4 * q - 4, {}, q)


def listed_star(rng):
    """The one color of many that the leaves lack is rare at the hub at first, and heavy later."""
    q = int(rng.integers(200, 260))
    return star_with_lists(q, round(q * (math.log(q) + rng.uniform(0, 1))))


def star_with_lists(q, leaves):
    lists = dict.fromkeys(range(1, leaves + 1), range(1, q))
    log = np.logaddexp(leaves * math.log(q - 1), math.log(q - 1) + leaves * math.log(q - 2))
    return Trap([(0, leaf) for leaf in lists], q, log, lists=lists)


def small_groups(rng):
    """A ring of groups that are too small for any vertex to count as heavy."""
    q, ring = 4, int(rng.choice([5, 7, 9]))
    return replace(potts_groups([8] * ring, ring, math.inf, np.ones((ring, q))), model={})


def close_call_among_hubs(rng):
    """Wheels with larger hubs keep the pair from being traced for its degree."""
    trap = close_call(rng)
    edges, spokes = [np.array(trap.edges)], np.arange(1, 1801)
    for _ in range(25):
        hub = edges[-1].max() + 1
        rim = hub + spokes
        edges += [np.c_[rim[::3], [hub] * 600], [(2, rim[1])], np.c_[rim, np.roll(rim, 1)]]
    return replace(trap, edges=np.vstack(edges), log=None)


def rival_ends(rng):
    """Both ends of an edge want one color, and whichever is colored first takes it."""
    weight = rng.uniform(2000, 5000)
    return Trap([(0, 1)], 2, math.log(2 * weight), model={"weights": {0: weight}})


def cold_odd_cycle(rng):
    """Two colors must clash once, and every edge is as good a place as the last one."""
    n, beta = 2 * int(rng.integers(2, 5)) + 1, rng.uniform(9, 11)
    log = math.log((1 + math.exp(-beta)) ** n + math.expm1(-beta) ** n)
    return Trap([(v, (v + 1) % n) for v in range(n)], 2, log, model={"beta": beta})


def lopsided_sides(rng):
    """The small side of a complete bipartite graph all but surely has one color."""
    left, right = int(rng.integers(25, 35)), int(rng.integers(90, 120))
    edges = list(product(range(left), range(left, left + right)))
    log = math.log(bipartite_count(left, right, 4))
    return Trap(edges, 4, log, lambda rows: rows[:, :1] == rows[:, 1:2], 1.0)


def buried_close_call(rng):
    return buried(close_call(rng), rng)


def lattice_edges(side, steps):
    cells = np.arange(side * side).reshape(side, side)
    return np.vstack([np.c_[cells.ravel(), np.roll(cells, step, (0, 1)).ravel()] for step in steps])


def crystal_at(side, beta):
    """Vertices within two steps on a torus differ. Five colors then fit in 240 ways."""
    edges = lattice_edges(side, [(1, 0), (2, 0), (0, 1), (0, 2), (1, 1), (-1, 1)])

    def is_ordered(rows):
        return (rows[:, edges[:, 0]] == rows[:, edges[:, 1]]).mean(axis=1, keepdims=True) < 0.025

    return Trap(edges, 5, None, is_ordered, 1.0, None, {"beta": beta}, math.log(240), rows=50)


def crystal(rng):
    """Past a first-order transition, cooling stays in a disordered phase of next to no weight."""
    return crystal_at(5 * int(rng.integers(3, 6)), rng.uniform(2.35, 2.6))


def crystal_with_a_flaw(rng):
    """One more edge, which clashes in both crystals, so that no coloring is proper."""
    trap = crystal(rng)
    edges = np.vstack([trap.edges, [(0, 5)]])
    return replace(trap, edges=edges, floor=trap.floor - trap.model["beta"])


def crystal_with_quotas(rng):
    trap = crystal(rng)
    return replace(trap, model=trap.model | {"quotas": "equal"})


def buried_crystal(rng):
    return replace(buried(crystal(rng), rng, n=20_000), floor=None)


def planted(rng):
    """Edges at random between the classes of a hidden coloring, which outweighs all the rest."""
    q = int(rng.integers(15, 18))
    n, classes = 60 * q, rng.permutation(60 * q) % q
    joined = np.triu(rng.random((n, n)) < 2.7 * q * math.log(q) / n, 1) & (
        classes[:, None] != classes
    )
    edges, same = np.argwhere(joined), np.flatnonzero(classes == 0)
    # The first moment of the other assignments' weight is about e^-80.
    beta = -math.log1p(q * math.expm1((-80 - n * math.log(q)) / len(edges)))

    def shows_it(rows):
        return (rows[:, same[1:]] == rows[:, same[:-1]]).mean(axis=1, keepdims=True) > 0.5

    return Trap(edges, q, None, shows_it, 1.0, None, {"beta": beta}, math.lgamma(q + 1), rows=10)


def cold_kagome(rng):
    """No clash ever occurs, and no Kempe swap changes the parity of the clockwise triangles."""
    rings = np.arange(9 * 18).reshape(9, 18)
    tips = rings.size + np.arange(81).reshape(9, 9)
    apexes = np.dstack([tips, np.roll(tips, -1, 0)]).ravel()
    left, right = rings.ravel(), np.roll(rings, -1, 1).ravel()

    def is_odd(rows):
        return ((rows[:, left] + 1) % 3 == rows[:, right]).sum(axis=1, keepdims=True) % 2

    edges = np.vstack([np.c_[left, right], np.c_[left, apexes], np.c_[right, apexes]])
    # The share comes from a transfer matrix over the nine rings.
    return Trap(edges, 3, None, is_odd, 0.0638, model={"beta": rng.uniform(12, 30)}, rows=2000)


def restricted_hub(rng):
    """Half of a ring lacks one color, so its hub all but surely has it. Lists block the way."""
    q, n = int(rng.integers(12, 20)), 12_000
    color, ring = int(rng.integers(q)), np.arange(1, n + 1)
    lists = dict.fromkeys(ring[rng.random(n) < 0.5].tolist(), tuple({*range(q)} - {color}))
    near = ring[rng.random(n) < 0.4]
    edges = np.vstack([np.c_[ring, np.roll(ring, 1)], np.c_[0 * near, near]])
    # A slight weight makes cluster steps stand in for the tempered transitions at the hub.
    model = {"weights": {n: {color - 1 if color else 1: 1.01}}}
    return Trap(edges, q, None, lambda rows: rows[:, :1] == color, 1.0, lists, model, rows=20)


def heavy_party(rng):
    """One vertex of a large load, whose weights make up for the small classes' lack of room."""
    q, load = int(rng.integers(3, 6)), int(rng.integers(8, 18))
    sizes = np.append(rng.integers(70, 200), load + rng.integers(3, 30, q - 1))
    # The two ends of the only edge differ, and the others fill the places that are left.
    left = sizes - load * np.eye(q, dtype=int)
    total = sizes.sum() - load
    logs = gammaln(total + 1) - gammaln(left + 1).sum(axis=1)
    logs += np.log1p(-(left * (left - 1)).sum(axis=1) / (total * (total - 1)))
    tilts = logs[0] - logs + rng.uniform(-1, 2, q)
    model = {
        "quotas": dict(enumerate(sizes.tolist())),
        "loads": {0: load},
        "weights": {0: dict(enumerate(np.exp(tilts).tolist()))},
    }
    log = logsumexp(logs + tilts)
    chances = np.exp(logs + tilts - log)
    return Trap(
        [(1, 2)],
        q,
        log,
        lambda rows: rows[:, :1] == np.arange(q),
        chances,
        None,
        model,
        None,
        total - 2,
    )


def waves_on_a_strip(rng):
    """A strip of triangles has six colorings. Its leaves favor one, then another, then a third."""
    favored = np.repeat([0, 1, 2], rng.integers(60, 70) + np.array([0, 30, 30]))
    strip = np.arange(n := favored.size)
    shunned = (strip + favored + rng.integers(1, 3, n)) % 3
    lists = dict.fromkeys(range(n), (0, 1, 2)) | {n + v: (c, 3, 4) for v, c in enumerate(shunned)}
    edges = np.vstack([np.c_[strip[k:], strip[:-k]] for k in (1, 2)] + [np.c_[strip, strip + n]])
    colorings = np.array(list(permutations(range(3))))[:, strip % 3]
    return Trap(edges, 5, logsumexp(np.log(3 - (colorings == shunned)).sum(axis=1)), lists=lists)


def among_decoys(trap, stars=150):
    """A trap in two colors of twelve. A fixed vertex joins it to stars, all likelier suspects."""
    joint, clash = trap.n, math.exp(-trap.model.get("beta", math.inf))
    members = joint + 1 + np.arange(4 * stars).reshape(stars, 4)
    edges = [*trap.edges, (0, joint), *((joint, center) for center in members[:, 0])]
    edges += [(center, leaf) for center, *leaves in members for leaf in leaves]
    lists = dict.fromkeys(range(members.max() + 1), (0, 1)) | {joint: [2]} | (trap.lists or {})
    log = trap.log + stars * (math.log(2) + 3 * math.log1p(clash))
    return replace(trap, edges=edges, q=12, log=log, lists=lists)


def rival_ends_among_decoys(rng):
    weight = rng.uniform(2000, 5000)
    model = {"weights": {0: {0: weight}, 1: {0: weight}}}
    return among_decoys(Trap([(0, 1)], 2, math.log(2 * weight), model=model))


def cold_path_among_decoys(rng):
    """The ends of a path are fixed so that one edge must clash, and any edge will do."""
    length, beta = 2 * int(rng.integers(2, 5)) + 1, rng.uniform(20, 22)
    edges, ends = [*pairwise(range(length + 1))], {0: [0], length: [0]}
    return among_decoys(Trap(edges, 2, math.log(length) - beta, lists=ends, model={"beta": beta}))


def light_listed_star(rng):
    """`listed_star` with too few leaves for its hub to count as heavy."""
    q = int(rng.integers(400, 500))
    return star_with_lists(q, 4 * q)


def hubs_in_accord(rng, q=100, hubs=17, common=66):
    """No two hubs have many common neighbors, but all together gain by agreeing."""
    hubs += int(rng.integers(2))
    pairs = np.repeat([*combinations(range(hubs), 2)], common, axis=0)
    edges = np.c_[pairs.ravel(), hubs + np.arange(len(pairs)).repeat(2)]
    floor = math.log(q) + len(pairs) * math.log(q - 1)
    return Trap(edges, q, None, lambda rows: rows[:, :1] == rows[:, 1:2], 1.0, floor=floor, rows=20)


def many_hubs_in_accord(rng):
    """The same, with a barrier that no chain crosses."""
    return replace(hubs_in_accord(rng, 400, 34, 180), floor=None, rows=4)


def waves_on_a_tube(rng):
    """Layers share out four colors two and two. Leaves favor three such ways in turn."""
    favored, width = np.repeat([1, 2, 3], [8, 12, 24]), 24
    layers = np.arange(n := favored.size * width).reshape(-1, width)
    edges = [
        np.c_[layers[:-1].ravel(), np.roll(layers[1:], shift, 1).ravel()]
        for shift in rng.permutation(width)[:7]
    ]
    lists, floor = dict.fromkeys(range(n), range(4)), 0.0
    for (layer, _), vertex in np.ndenumerate(layers):
        pairs = [[{0, c}, {1, 2, 3} - {c}] for c in (favored[layer], 3)]
        shunned = rng.choice([*pairs[0][1 - layer % 2]])
        lists[n + vertex] = shunned, 4, 5
        floor += math.log(6 - (shunned in pairs[1][layer % 2]))
    edges = np.vstack([*edges, np.c_[layers.ravel(), n + layers.ravel()]])
    return Trap(edges, 6, None, lists=lists, model={"rel_error": 0.2}, floor=floor)


def two_palettes(rng):
    """Leaves have one half of the colors each. Swaps rename their hubs, but only within a half."""
    half, leaves = int(rng.integers(100, 120)), 1500 + np.array([0, rng.integers(250, 350)])
    sides = np.repeat([0, 1], leaves)
    lists = {2 + v: range(side * half, side * half + half) for v, side in enumerate(sides)}
    odds = (1 - 1 / half) ** (leaves[0] - leaves[1])
    edges = [(hub, leaf) for hub in (0, 1) for leaf in lists]
    return Trap(edges, 2 * half, None, lambda rows: rows[:, :1] < half, odds / (1 + odds), lists)


def planted_beside_a_looser_part(rng, n=2000):
    """`planted`, hung by an edge from a random graph whose entropy masks its own lack of any."""
    trap = planted(rng)
    pairs = trap.n + rng.integers(n, size=(12 * n, 2))
    path = np.c_[np.arange(n), 1 + np.arange(n)] + trap.n - 1
    edges = np.vstack([trap.edges, pairs[pairs[:, 0] != pairs[:, 1]], path])
    return replace(trap, edges=edges, floor=None)


def with_a_tail(trap, length=1500):
    """The trap, with a long path at a vertex of no weight or list. It invites plain passes."""
    path = [*pairwise(range(trap.n - 1, trap.n + length))]
    log = trap.log + length * math.log(trap.q - 1 + math.exp(-trap.model["beta"]))
    return replace(trap, edges=trap.edges + path, log=log)


def light_paid_clash(rng):
    """`paid_clash` with hubs too light to be suspects, so that the clash has a small share."""
    q, beta = 10, rng.uniform(3.6, 4)
    trap = potts_hub_pair({1: 1, 2: 4 * q - 2}, beta, np.ones(q))
    return with_a_tail(replace(trap, model={"beta": beta}))


def clash_paid_by_lists(rng):
    """A light hub's leaves lack the color of a fixed neighbor, which makes up for a clash."""
    q, beta = 10, rng.uniform(3.8, 4.2)
    leaves, clash = 4 * q - 2, math.exp(-beta)
    lists = {0: [0]} | dict.fromkeys(range(2, 2 + leaves), range(1, q))
    total = clash * (q - 1) ** leaves + (q - 1) * (q - 2 + clash) ** leaves
    edges = [(0, 1), *((1, leaf) for leaf in range(2, 3 + leaves))]
    log = math.log(total * (q - 1 + clash))
    return with_a_tail(Trap(edges, q, log, lists=lists, model={"beta": beta}))


def paid_clash_among_decoys(rng):
    """Long paths make up for a cold clash between two hubs, hung from a tree with larger ones."""
    beta = rng.uniform(11, 12)
    together = -np.diff(path_logs(4, beta, np.ones(3))[0])[0]
    trap = potts_hub_pair({1: 1, 4: math.ceil((beta + 2) / together)}, beta, np.ones(3))
    members = trap.n + np.arange(60 * 90).reshape(60, 90)
    spokes = np.c_[members[:, :1].repeat(89), members[:, 1:].ravel()]
    links = np.c_[np.append(trap.n - 1, members[:-1, 1]), members[:, 2]]
    log = trap.log + members.size * math.log(2 + math.exp(-beta))
    return replace(trap, edges=np.vstack([trap.edges, spokes, links]), log=log)


def hub_with_two_kinds_of_leaves(rng):
    """The hub prefers one color while it is warm, and the other once it is too cold to change."""
    short, long = 200, int(rng.integers(560, 590))
    lists = {0: [0, 1]} | dict.fromkeys(range(1, 1 + short), (0, 2))
    lists |= dict.fromkeys(range(1 + short, 1 + short + long), range(1, 6))
    log = math.log(5**long + 2**short * 4**long)
    return Trap([(0, leaf) for leaf in range(1, len(lists))], 6, log, lists=lists)


def never_both_at_night(rng):
    """Rules on pairs act as a complete bipartite graph does, and one side's weights decide."""
    import kempe

    left, right, weight = 8, 45, rng.uniform(24, 28)
    rules = [
        kempe.Rule([u, left + v], high=1, colors=[0]) for u in range(left) for v in range(right)
    ]
    total = (weight + 2) ** left * 2**right + 2**left * (3**right - 2**right)
    model = {"rules": rules, "weights": {u: {0: weight} for u in range(left)}}
    return Trap([(left, left + right)], 3, math.log(2 * total), model=model)


def one_against_many_at_night(rng):
    """Rules keep a vertex out of the color that its weight pays for, while it takes the others."""
    import kempe

    others = int(rng.integers(70, 90))
    rules = [kempe.Rule([0, 1 + v], high=1, colors=[0]) for v in range(others)]
    model = {"rules": rules, "weights": {0: {0: 2 * 1.5**others}}}
    edges = [(1, 1 + others)]
    return Trap(edges, 3, None, lambda rows: rows[:, :1] == 0, 0.5, model=model, rows=100)


def with_a_count(size, log_weights, q, n, model):
    """The first `size` vertices have color 0 in k places with these weights."""
    law = np.exp(log_weights - logsumexp(log_weights))
    cut = int(np.abs(law.cumsum() - 0.5).argmin())

    def is_low(rows):
        return (rows[:, :size] == 0).sum(axis=1, keepdims=True) <= cut

    return Trap([], q, None, is_low, law[: cut + 1].sum(), model=model, isolated=n, rows=100)


def log_choices(size, counts):
    """The logarithms of binomial coefficients, up to a constant; -inf outside their range."""
    return -gammaln(np.clip(counts + 1, 0, None)) - gammaln(np.clip(size - counts + 1, 0, None))


def seesaw_of_groups(rng, size=120, field=3.0):
    """Each two groups in a row have a fixed total of color 0, so one count moves in all at once.

    Vertices trade within their groups quickly, and so show almost none of that count's memory.
    """
    import kempe

    groups, counts = int(rng.integers(24, 32)), np.arange(size + 1)
    rules = [
        kempe.Rule(range(size * group, size * (group + 2)), low=size, high=size, colors=[0])
        for group in range(groups - 1)
    ]
    model = {"rules": rules, "weights": {v: {0: math.exp(field)} for v in range(size)}}
    logs = field * counts + groups * log_choices(size, counts)
    return with_a_count(size, logs, 2, groups * size, model)


def seesaw_of_small_groups(rng):
    """Every start has the same count, and a strong weight pays for another."""
    return seesaw_of_groups(rng, size=4, field=12.0)


def rolling_windows(rng, days, span, field):
    """Days of four slots. Any `span` days in a row have color 0 in half, so the counts repeat.

    Every `span`-th day has a weight on that color.
    """
    import kempe

    n, fields = 4 * days, field * (np.arange(days) % span == 0)
    fields[0] *= rng.uniform(1, 5)
    windows = (range(4 * day, 4 * (day + span)) for day in range(days - span + 1))
    rules = [kempe.Rule(slots, 2 * span, 2 * span, [0]) for slots in windows]
    patterns = np.array([each for each in product(range(5), repeat=span) if sum(each) == 2 * span])
    counts = patterns[:, np.arange(days) % span]
    logs = (gammaln(5) + log_choices(4, counts) + fields * counts).sum(axis=1)

    def second_day_is_busier(rows):
        return (rows[:, 4:8] == 0).sum(axis=1, keepdims=True) > 1

    chance = np.exp(logs - logsumexp(logs)) @ (patterns[:, 1] > 1)
    model = {"rules": rules, "weights": {v: {0: math.exp(fields[v // 4])} for v in range(n)}}
    log = logsumexp(logs)
    return Trap([], 2, log, second_day_is_busier, chance, model=model, isolated=n, rows=60)


def alternating_days(rng):
    """Annealing freezes at two a day, before the weights can pay for three and one."""
    trap = rolling_windows(rng, 30, 2, 1.0)
    return replace(trap, event=None, model=trap.model | {"rel_error": 0.2})


def three_day_patterns(rng):
    """Two patterns are equally heavy, and no repair leads from one to the other."""
    return replace(rolling_windows(rng, 114, 3, 1.0), log=None)


def days_with_loads(rng):
    """Each two days have a fixed load in color 0. Two light slots can stand in for a heavy one."""
    import kempe

    days, field = 2 * int(rng.integers(50, 56)), 0.48
    loads, totals = np.tile([1, 1, 2, 2], days), np.arange(7)
    rules = [kempe.Rule(range(4 * day, 4 * day + 8), 6, 6, [0]) for day in range(days - 1)]
    weights = {v: {0: math.exp(field * loads[v])} for v in range(4 * days) if v // 4 % 2 == 0}
    logs = days * (np.log(4 - abs(totals - 3)) + field * totals / 2)

    def is_even(rows):
        return (rows[:, :4] == 0) @ loads[:4, None] == 3

    model = {"rules": rules, "weights": weights, "loads": dict(enumerate(loads.tolist()))}
    chance = math.exp(logs[3] - logsumexp(logs))
    return Trap([], 2, None, is_even, chance, model=model, isolated=4 * days, rows=40)


def crowded_out(rng, parties=3):
    """A room holds all parties but one, and single guests would pay more for a further one's seats.

    The parties take turns, so each decorrelates while their number stays as it started.
    """
    most = max(parties - 1, 1)
    guests, party, room = int(rng.integers(340, 380)), 35, 15 + 35 * most
    fields = np.append(np.sort(rng.normal(4.0, 2.0, guests))[::-1], np.zeros(parties))
    by_guests = np.zeros(1)
    for each in fields[:guests]:
        by_guests = np.logaddexp(np.r_[by_guests, -np.inf], np.r_[-np.inf, by_guests + each])
    seated = np.arange(most + 1)
    logs = log_choices(parties, seated) + by_guests[room - party * seated]
    fields[guests:] = logs[-2] - logs[-1] - 6
    logs += fields[-1] * seated

    def is_full(rows):
        return (rows[:, guests:] == 0).sum(axis=1, keepdims=True) == most

    model = {"quotas": {0: room}, "loads": dict(enumerate([1] * guests + [party] * parties))}
    model["weights"] = np.exp(np.c_[fields, 0 * fields])
    chance = math.exp(logs[-1] - logsumexp(logs))
    return Trap([], 2, None, is_full, chance, model=model, isolated=guests + parties, rows=40)


def one_party_crowded_out(rng):
    return crowded_out(rng, parties=1)


def hubs_in_a_core(rng):
    """Lists leave no vertex for greedy coloring. The hubs all free either leaves or midpoints."""
    hubs = int(rng.integers(18, 22))
    pairs = [*combinations(range(hubs), 2)]
    leaves = [[leaf % hubs] for leaf in range(len(pairs) + 3)]
    edges = [(u, v) for v, ends in enumerate([*pairs, *leaves], hubs) for u in ends]
    lists = [[0, 1]] * hubs + [[0, 2]] * len(pairs) + [[1, 2]] * len(leaves)
    # Entry k is for k hubs of color 1. Each of the others frees its leaves.
    by_leaves = np.ones(1)
    for degree in np.bincount(np.ravel(leaves)):
        by_leaves = np.convolve(by_leaves, [2.0**degree, 1])
    total = by_leaves @ 2.0 ** (np.arange(hubs + 1) * np.arange(-1, hubs) / 2)
    return Trap(edges, 3, math.log(total), lists=dict(enumerate(lists)))


def two_loads(rng):
    """Under exact quotas, 19 vertices of load 21 can only be traded for 21 of load 19."""
    size, field = int(rng.integers(100, 120)), 2.5
    counts, total = np.arange(size + 1), 40 * (size // 2)
    others, rest = np.divmod(total - 19 * counts, 21)
    logs = field * counts + log_choices(size, counts) + log_choices(size, others)
    loads = dict(enumerate([19] * size + [21] * size))
    model = {"loads": loads, "quotas": {0: total, 1: 40 * size - total}}
    model["weights"] = {v: {0: math.exp(field)} for v in range(size)}
    return with_a_count(size, np.where(rest, -np.inf, logs), 2, 2 * size, model)


def ring_of_preferences(rng):
    """Each group all but insists on two colors in a row, so equal sizes move all groups at once."""
    q, size, field = 7, int(rng.integers(45, 60)), 5.0
    counts, groups = np.arange(size + 1), np.arange(q * size) // size
    weights = np.where((np.arange(q) - groups[:, None]) % q < 2, 1, 1e-12)
    weights[:size, 0] = math.exp(field)
    model = {"weights": weights, "quotas": size}
    return with_a_count(size, field * counts + q * log_choices(size, counts), q, q * size, model)


def extreme_weights(rng):
    """Weights from 1e-300 to 1e300 pay for a clash until it is far too cold for a chain to move."""
    edges, beta = [pair for pair in combinations(range(6), 2) if rng.random() < 0.6], 1000.0
    weights = 10.0 ** rng.choice([-300, 0, 300], (6, 3))
    states = np.array(list(product(range(3), repeat=6)))
    logs = np.log(weights)[range(6), states].sum(axis=1)
    logs -= beta * sum(states[:, u] == states[:, v] for u, v in [*{*edges, (0, 5)}])
    return Trap([*{*edges, (0, 5)}], 3, logsumexp(logs), model={"beta": beta, "weights": weights})


FAMILIES = [
    tied_hubs,
    rare_twins,
    several_gadgets,
    crown,
    mirrored_sides,
    listed_twins,
    buried_hubs,
    close_call,
    soft_hubs,
    weighted_hubs,
    paid_clash,
    light_color,
    soft_groups,
    weighted_groups,
    soft_sides,
    buried_soft_hubs,
    groups_with_quotas,
    groups_with_loads,
    light_twins,
    listed_star,
    small_groups,
    close_call_among_hubs,
    rival_ends,
    cold_odd_cycle,
    lopsided_sides,
    buried_close_call,
    crystal,
    crystal_with_a_flaw,
    crystal_with_quotas,
    buried_crystal,
    planted,
    cold_kagome,
    restricted_hub,
    heavy_party,
    waves_on_a_strip,
    rival_ends_among_decoys,
    cold_path_among_decoys,
    light_listed_star,
    hubs_in_accord,
    many_hubs_in_accord,
    waves_on_a_tube,
    two_palettes,
    light_paid_clash,
    clash_paid_by_lists,
    paid_clash_among_decoys,
    hub_with_two_kinds_of_leaves,
    never_both_at_night,
    one_against_many_at_night,
    extreme_weights,
    planted_beside_a_looser_part,
    seesaw_of_groups,
    seesaw_of_small_groups,
    alternating_days,
    three_day_patterns,
    days_with_loads,
    crowded_out,
    one_party_crowded_out,
    hubs_in_a_core,
    two_loads,
    ring_of_preferences,
]


def verdict(trap, task, **options):
    """ "right", "refused" or "wrong". Chance alone makes a right call wrong about once in 10⁵."""
    import kempe

    graph = kempe.Graph(trap.n, trap.edges)
    options = {"lists": trap.lists, "threads": 1, **trap.model, **options}
    if "log_error" in options:
        options.pop("rel_error", None)
    try:
        if task == "count":
            count = kempe.count(graph, trap.q, **options)
            margin = 1e-6 + 1.25 * np.ptp(count.interval)
            truth = max(trap.floor, count.log) if trap.log is None else trap.log
            right = abs(count.log - truth) <= margin
        else:
            shares = trap.event(kempe.sample(graph, trap.q, trap.rows, **options).array).mean(
                axis=0
            )
            errors = np.sqrt(np.multiply(trap.chances, np.subtract(1, trap.chances)) / trap.rows)
            right = (np.abs(shares - trap.chances) <= 0.02 + 4.5 * errors).all()
    except kempe.BudgetError:
        return "refused"
    return "right" if right else "wrong"
