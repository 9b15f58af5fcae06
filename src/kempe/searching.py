"""The public search for one coloring."""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any, Unpack

import numpy as np

from kempe.arguments import Seed, number_between, root_key
from kempe.errors import BudgetError, InputError
from kempe.io import as_graph
from kempe.io.problems import as_problem, with_edge_values
from kempe.model.coloring import Coloring
from kempe.model.faults import find_faults
from kempe.model.graph import Graph
from kempe.model.keywords import Model, takes_model
from kempe.model.problem import Colors, Problem
from kempe.model.quotas import MAX_COLORS_WITH_QUOTAS, quota_bounds, vertex_loads
from kempe.parameters import with_shared_parameters
from kempe.planning.choosing import default_limit
from kempe.runtime import SECOND, Progress, Runtime, make_runtime
from kempe.runtime.limits import memory_as_budget
from kempe.structure import optimizing
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.optimizing import Best
from kempe.structure.racing import Allowance


@takes_model
@memory_as_budget()
@with_shared_parameters
def color(
    graph: Any,
    colors: Colors | None = None,
    *,
    fewest: bool = False,
    allow_clashes: bool = False,
    seed: Seed = None,
    budget: float = 1.0,
    progress: Progress | None = None,
    **model: Unpack[Model],
) -> Coloring:
    """Find one coloring that keeps the model, by search, with no claim about its law.

    With no `colors` it uses as few as it can, and with `fewest` as few as it can from the start of
    `colors`. With `allow_clashes`, or a finite `beta`, it seeks the least sum of couplings over the
    edges that clash; an infinite coupling stays hard. A weight counts only if it is 0. Ctrl-C
    returns the best so far, with a warning. docs/searching.md has the methods and their sources.

    Raises NoColoringError if there is provably no coloring, and BudgetError if none is found.

    >>> ring = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e"), ("e", "a")]
    >>> found = color(ring)
    >>> found.q, found.lower_bound, found["a"] != found["b"]
    (3, 3, True)
    >>> len(color(ring, 2, allow_clashes=True).clashes)
    1
    """
    budget, key = number_between("budget", budget), root_key(seed)
    runtime, fewest = make_runtime(1, progress=progress), fewest or colors is None
    if isinstance(name := model.get("couplings"), str):
        graph, model["couplings"] = with_edge_values(graph, name)
    graph = as_graph(graph)
    problem = as_problem(graph, _enough_colors(graph, model) if colors is None else colors, **model)
    if fewest and (allow_clashes or problem.beta < math.inf):
        raise InputError("where clashes are allowed there are no fewest colors: give the colors")
    if fewest and model.get("reserve_fixed") and _has_one_quota_for_all(model):
        raise InputError("with fewest=True and reserve_fixed=True, give quotas color by color")
    if fewest:
        narrowed = _narrowing(problem, model)
        allowance = Allowance(budget * _effort(problem), runtime)
        best, interrupted = _last(optimizing.fewest_colors(problem, narrowed, key, allowance))
        rules = narrowed(best.q)
    else:
        rules = problem.at(1) if allow_clashes else problem
        best, interrupted = _last(_with_given_colors(rules, key, budget, runtime))
    if (faults := find_faults(rules, best.colors[None])).count:
        raise AssertionError(f"the search broke the model: {faults.first}")
    edges = problem.graph.edges
    clash = best.colors[edges[:, 0]] == best.colors[edges[:, 1]]
    clashes = [(graph.nodes[u], graph.nodes[v]) for u, v in edges[clash].tolist()]
    cost, array = float(problem.edge_couplings[clash].sum()), best.colors.astype(rules.dtype)
    return Coloring(array, graph, rules.palette, best.lower_bound, clashes, cost, interrupted)


def _effort(problem: Problem) -> float:
    """The work for improving on a coloring, at budget 1. A small graph soon has no more to give."""
    return SECOND * (0.1 + 30 * min(problem.n / 250, 1) ** 2) + 4000 * (problem.n + problem.graph.m)


def _enough_colors(graph: Graph, model: Model) -> int:
    """So many that more could not help."""
    naming = [
        name for name in ("lists", "fixed", "forbidden", "weights") if model.get(name) is not None
    ]
    for name in naming + ["quotas"] * hasattr(model.get("quotas"), "items"):
        raise InputError(
            f"{name} is about particular colors, so give the colors; "
            "fewest=True then uses as few of them as it can"
        )
    listed = 1 + max(chain.from_iterable((graph.lists or {}).values()), default=-1)
    if model.get("quotas") is None:
        return listed + graph.max_degree + 1
    return min(listed + graph.n, MAX_COLORS_WITH_QUOTAS)


def _has_one_quota_for_all(model: Model) -> bool:
    return model.get("quotas") is not None and not hasattr(model.get("quotas"), "items")


def _narrowing(problem: Problem, model: Model) -> Callable[[int], Problem]:
    """The problem on its first q colors. A quota for every color is one for each of those."""
    quotas, loads = model.get("quotas"), model.get("loads")
    if not _has_one_quota_for_all(model):
        return partial(optimizing.first_colors, problem)
    table = np.ones(problem.n, np.int64) if loads is None else vertex_loads(problem.graph, loads)

    def narrowed(q: int) -> Problem:
        narrow = optimizing.first_colors(problem.without_quotas, q)
        return narrow.with_quotas(*quota_bounds(narrow.palette, quotas, int(table.sum())), table)

    return narrowed


def _with_given_colors(
    problem: Problem, key: np.uint64, budget: float, runtime: Runtime
) -> Iterator[Best]:
    limit, bound = budget * default_limit(problem, 1), optimizing.clique_bound(problem)
    if problem.has_soft_edges:
        effort = budget * _effort(problem) / 2
        for colors in optimizing.fewest_clashes(problem, key, limit, effort, runtime):
            yield Best(colors, problem.q, bound)
        return
    try:
        yield Best(valid_coloring(problem, key, limit, runtime), problem.q, bound)
    except BudgetError as error:
        raise BudgetError(
            f"{error}. Try more colors, a larger budget such as budget={10 * budget:g}, or "
            "allow_clashes=True"
        ) from None


def _last(steps: Iterator[Best]) -> tuple[Best, bool]:
    """The last step, and whether Ctrl-C came before the end."""
    best = next(steps)
    try:
        for best in steps:  # noqa: B007
            pass
    except KeyboardInterrupt:
        warnings.warn("interrupted: this is the best coloring so far", stacklevel=2)
        return best, True
    return best, False
