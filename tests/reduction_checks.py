"""Holding a split, and all that is nested in it, against brute force."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import strategies as st
from oracle import Case, assert_uniform, rows_needed

import kempe
from kempe.planning import choosing
from kempe.reductions import cut_tables, hubs, modules
from kempe.reductions.base import When


def graph_of(case):
    return kempe.Graph(case.n, case.edges)


def marginals_of(case):
    rows = np.array(case.colorings)
    return (rows[:, :, None] == np.arange(case.q)).mean(axis=0)


def assert_matches_brute_force(case, **options):
    """The count, the marginals and the support of the samples. Returns the count's method."""
    arguments, options = (graph_of(case), case.q), {"lists": case.lists, "seed": 1, **options}
    count = kempe.count(*arguments, require="exact", **options)
    assert count.value == len(case.colorings)
    if not case.colorings:
        for call in kempe.sample, kempe.marginals:
            with pytest.raises(kempe.NoColoringError):
                call(*arguments, require="exact", **options)
        return count.method
    assert count.log == pytest.approx(np.log(count.value))
    marginals = kempe.marginals(*arguments, require="exact", **options)
    assert marginals.array == pytest.approx(marginals_of(case), abs=1e-11)
    rows = kempe.sample(*arguments, 40, require="exact", **options).array
    assert set(map(tuple, rows.tolist())) <= set(case.colorings)
    return count.method


def substituted(pattern, modules):
    """Put a graph (n, edges) in place of each vertex of the pattern, and join along its edges."""
    ends = np.cumsum([0, *(n for n, _ in modules)]).tolist()
    edges = [(u + at, v + at) for at, (_, own) in zip(ends, modules, strict=False) for u, v in own]
    for a, b in pattern:
        edges += product(range(ends[a], ends[a + 1]), range(ends[b], ends[b + 1]))
    return ends[-1], edges


def small_graph(rng, least, most, density=0.6):
    n = int(rng.integers(least, most + 1))
    return n, [pair for pair in combinations(range(n), 2) if rng.random() < density]


@st.composite
def cases_on(draw, make_graph, least=3, most=4):
    """A case on a shuffled `make_graph(rng)`, with lists on none, a few or many of its vertices."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    (n, edges), q = make_graph(rng), int(rng.integers(least, most + 1))
    names, listed = rng.permutation(n).tolist(), rng.random(n) < rng.choice([0, 0.2, 0.7])
    lists = {v: rng.permutation(q)[1 + (rng.random() < 0.3) :].tolist() for v in range(n)}
    lists = {v: colors or [0] for v, colors in lists.items() if listed[v]}
    return Case(n, [(names[u], names[v]) for u, v in edges], q, lists)


def busiest_with_a_choice(problem):
    busiest = np.argsort(-problem.graph.degrees, kind="stable")
    return busiest[problem.list_sizes[busiest] > 1][: 1 + problem.n % 3]


def glued(rng, graphs):
    """Each graph (n, edges) shares its vertex 0 with some vertex of those before it."""
    n, edges = graphs[0][0], list(graphs[0][1])
    for size, own in graphs[1:]:
        names = [int(rng.integers(n)), *range(n, n + size - 1)]
        n, edges = n + size - 1, edges + [(names[u], names[v]) for u, v in own]
    return n, edges


def assert_samples_uniform(case):
    size = rows_needed(case.colorings)
    samples = kempe.sample(graph_of(case), case.q, size, lists=case.lists, seed=1)
    assert_uniform(samples.array, case.colorings)


def prefer(patch, *names, depth=3):
    """Take the named splits in turn, however small the graph. Returns those that get taken."""
    patch.setattr(modules, "looks_modular", lambda problem: True)
    patch.setattr(modules, "_LEAST_MEAN_SIZE", 1)
    patch.setattr(cut_tables, "_LARGE_BLOCK", 2)
    patch.setattr(cut_tables, "_MOST_BORDER_COLORINGS", 16)
    patch.setattr(cut_tables, "_LARGEST_SHARE", 1)
    patch.setattr(hubs, "_LEAST_DEGREE", 0)
    patch.setattr(hubs, "_hubs", busiest_with_a_choice)
    # Peeling would leave nothing of most small graphs, so it comes after them.
    chosen = [each for name in names for each in choosing.REDUCTIONS if each.name == name]
    grow, taken = choosing._grow, []

    def split_first(request, reductions):
        turn = request.depth % len(chosen)
        for reduction in chosen[turn:] + chosen[:turn] if request.depth < depth else ():
            if not request.problem.features <= reduction.supports:
                continue
            if reduction.when is When.IF_CHEAPER:
                candidate = choosing.ask(reduction, request, request.job.limit)
                if candidate.branch:
                    taken.append((reduction.name, request.depth))
                    return choosing.Leaf(request, [candidate], quick=True)
            elif split := reduction.split(request.problem, request.task, request.job):
                taken.append((reduction.name, request.depth))
                return choosing._branch(request, reduction, split)
        return grow(request, reductions)

    patch.setattr(choosing, "_grow", split_first)
    return taken
