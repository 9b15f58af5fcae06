"""The public search for one coloring."""

import json
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple, Unpack

import numpy as np

from kempe.arguments import Seed, number_between, root_key
from kempe.errors import BudgetError, InputError, KempeError, NotApplicableError
from kempe.io import as_graph
from kempe.io.problems import as_problem, with_edge_values
from kempe.kernels.rng import subkey
from kempe.model.coloring import Coloring
from kempe.model.factors import MAX_FINITE
from kempe.model.faults import find_faults
from kempe.model.keywords import Model
from kempe.model.problem import Colors, Feature, Problem
from kempe.model.sums import MAX_COLORS_WITH_SUMS
from kempe.planning.choosing import default_limit
from kempe.runtime import SECOND, Progress, Runtime, make_runtime
from kempe.runtime.limits import memory_as_budget
from kempe.structure import optimizing
from kempe.structure.cliques import large_clique
from kempe.structure.fewest_colors import FewestColors, exact_coloring
from kempe.structure.first_coloring import valid_coloring
from kempe.typing import Array

SUPPORTS = frozenset({Feature.LISTS, Feature.SOFT, Feature.WEIGHTS, Feature.SUMS, Feature.GAPS})
# Up to this many vertices, plain backtracking is quicker than preparing any search.
_TINY = 14
_SLACKS = 1, 2, "1%", "2%", "5%", "10%", "25%"


class _Best(NamedTuple):
    """A coloring of `problem`, and a proved lower bound on the number of colors."""

    problem: Problem
    colors: Array
    lower_bound: int


@memory_as_budget()
def color(
    graph: Any,
    colors: Colors | None = None,
    *,
    fewest: bool = False,
    allow_clashes: bool = False,
    spread: Sequence[float] | None = None,
    seed: Seed = None,
    budget: float = 1.0,
    threads: int | None = None,
    progress: Progress | None = None,
    **model: Unpack[Model],
) -> Coloring:
    """Find one coloring that keeps the model, by search, with no claim about its law.

    It seeks the fewest colors or the fewest clashes, if asked to, and then the least score: the
    cost of `spread` less the logarithms of the `weights`. Ctrl-C returns the best so far.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        The graph, in any form that `sample` takes.
    colors : int or iterable, optional
        A number of colors, or their names. By default it uses as few as it can.
    fewest : bool, default False
        Use as few as it can from the start of `colors`.
    allow_clashes : bool, default False
        Seek the least sum of couplings over the edges that clash, as a finite `beta` also does.
        An edge with an infinite coupling never clashes.
    spread : sequence of float, optional
        What an edge costs, times its coupling, if its colors lie 1, 2, ... apart in the palette.
    seed : int, SeedSequence or Generator, optional
        Decides the result. By default each call is fresh.
    budget : float, default 1
        Multiplies the work, which is about half a minute for each goal on a large graph.
    threads : int, optional
        The most to use. The searches take turns on one, so it never changes a result.
    progress : object, optional
        Its ``begin(stage, work)`` and ``advance(work)`` are called.
    **model
        Lists, weights, couplings, quotas and the other rules: see `Model`.

    Returns
    -------
    Coloring
        A mapping from vertices to colors, with a lower bound, the clashes and the score.

    Raises
    ------
    NoColoringError
        If it is proved that no coloring exists.
    BudgetError
        If none is found.

    Examples
    --------
    >>> ring = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e"), ("e", "a")]
    >>> found = color(ring)
    >>> found.q, found.lower_bound, found["a"] != found["b"]
    (3, 3, True)
    >>> len(color(ring, 2, allow_clashes=True).clashes)
    1
    >>> color(ring, 4, spread=[1]).score
    1.0
    """
    runtime = make_runtime(1 if threads is None else threads, progress=progress)
    stages = _Stages(root_key(seed), number_between("budget", budget), runtime)
    costs, fewest = _checked_spread(spread), fewest or colors is None
    if allow_clashes and model.get("beta") in (None, math.inf):
        model["beta"] = 1
    if colors is None:
        graph, colors = _with_ample_colors(graph, model)
        problem = as_problem(graph, colors, **model)
        most = min(problem.q + problem.n * int(problem.gaps.max(initial=1)), MAX_COLORS_WITH_SUMS)
    else:
        problem, most = as_problem(graph, colors, **model), 0
    for feature in problem.features - SUPPORTS:
        raise NotApplicableError(f"the search for one coloring does not handle {feature}")
    if fewest and problem.beta < math.inf:
        raise InputError("where clashes are allowed there are no fewest colors: give the colors")
    steps = stages.fewest(problem, max(most, problem.q)) if fewest else stages.given(problem)
    is_scored = spread is not None or model.get("weights") is not None
    best, interrupted = _last(stages.least_score(steps, costs) if is_scored else steps)
    score = optimizing.score(best.problem, costs, best.colors) if is_scored else None
    return _result(best, interrupted, score)


def _checked_spread(spread: Any) -> Array:
    costs = np.array(() if spread is None else spread, object)
    are_numbers = costs.ndim == 1 and all(isinstance(cost, Real) for cost in costs)
    if not (are_numbers and all(0 <= cost <= MAX_FINITE for cost in costs)):
        raise InputError(
            "spread must list the costs of colors 1, 2, ... apart, each a number of at least 0, "
            f"such as [16, 8, 4, 2, 1], not {spread!r}"
        )
    return costs.astype(float)


def _with_ample_colors(graph: Any, model: Model) -> tuple[Any, int]:
    """Return the graph as a `Graph`, and a number of colors with which greedy coloring succeeds.

    It refuses keywords that name colors. Where `model` names an edge attribute, which the
    conversion would drop, the name is replaced in place by the attribute's values.
    """
    rules = np.array(model.get("rules"), object, ndmin=1)
    naming = [
        name for name in ("lists", "fixed", "forbidden", "weights") if model.get(name) is not None
    ]
    naming += ["quotas"] * hasattr(model.get("quotas"), "items")
    naming += ["a rule" for rule in rules if getattr(rule, "colors", None) is not None]
    for name in naming:
        raise InputError(
            f"{name} is about particular colors, so give the colors; "
            "fewest=True then uses as few of them as it can"
        )
    own = graph
    for name in ("couplings", "gap"):
        if isinstance(values := model.get(name), str):
            own, model[name] = with_edge_values(graph, values, name)  # type: ignore[literal-required]
    own = as_graph(own)
    listed = 1 + max(chain.from_iterable((own.lists or {}).values()), default=-1)
    return own, listed + own.max_degree + 1


class _Stages(NamedTuple):
    """The searches for each objective of `color`. Each yields its best coloring so far."""

    key: np.uint64
    budget: float
    runtime: Runtime

    def _effort(self, problem: Problem, large: int) -> float:
        """The nanoseconds to spend on one objective: 30 s, or less below `large` vertices."""
        seconds = 0.1 + 30 * min(problem.n / large, 1) ** 2
        return self.budget * (seconds * SECOND + 4000 * (problem.n + problem.graph.m))

    def fewest(self, problem: Problem, most: int) -> Iterator[_Best]:
        if problem.n <= _TINY and problem.stated is problem and not problem.features:
            colors = exact_coloring(problem.graph)
            if (q := len(set(colors.tolist()))) <= most:
                yield _Best(replace(problem, palette=problem.palette[:q]), colors, q)
                return
        search = FewestColors(problem, most, self.key, self.runtime)
        search.find_any(self.budget * default_limit(problem, 1))
        for _ in chain([None], search.improve(self._effort(problem, 250))):
            yield _Best(search.solved, search.colors, search.lower_bound)

    def given(self, problem: Problem) -> Iterator[_Best]:
        limit, key = self.budget * default_limit(problem, 1), subkey(self.key, 1)
        try:
            first = valid_coloring(problem, self.key, limit, self.runtime)
        except BudgetError as error:
            raise self._advised(error, problem, limit / 200) from None
        effort, bound = self._effort(problem, 150) / 2, large_clique(problem.hard).size
        better = optimizing.fewest_clashes(problem, first, key, effort, self.runtime)
        yield from (_Best(problem, colors, bound) for colors in chain([first], better))

    def _advised(self, error: BudgetError, problem: Problem, limit: float) -> BudgetError:
        """The error with advice added: a slack with which a brief search succeeds, if any does."""
        for slack in _SLACKS if any(rule.widens for rule in problem.sums.sources) else ():
            with suppress(KempeError):
                wider = problem.restated(slack=slack) or problem
                valid_coloring(wider, self.key, limit, self.runtime)
                advice = f"With slack={json.dumps(slack)} this call succeeds."
                return type(error)(f"{error}. {advice}", remedies=[{"slack": slack}])
        return type(error)(
            f"{error}. Try more colors, a larger budget such as budget={10 * self.budget:g}, or "
            "allow_clashes=True"
        )

    def least_score(self, steps: Iterator[_Best], spread: Array) -> Iterator[_Best]:
        for best in steps:
            yield best
        (problem, start, _), key = best, subkey(self.key, 2)
        effort = self._effort(problem, 90)
        better = optimizing.least_score(problem, spread, start, key, effort, self.runtime)
        yield from (best._replace(colors=colors) for colors in better)


def _last(steps: Iterator[_Best]) -> tuple[_Best, bool]:
    """The last step, and whether Ctrl-C came before the end."""
    best = next(steps)
    try:
        for best in steps:  # noqa: B007
            pass
    except KeyboardInterrupt:
        warnings.warn("interrupted: this is the best coloring so far", stacklevel=2)
        return best, True
    return best, False


def _result(best: _Best, interrupted: bool, score: float | None) -> Coloring:
    problem, stated = best.problem, best.problem.stated
    colors, graph = problem.unmerged(best.colors).astype(problem.dtype), stated.graph
    if (faults := find_faults(problem, colors[None])).count:
        raise AssertionError(f"the search broke the model: {faults.first}")
    clashes, costs = [], []
    if stated.has_soft_edges:
        edges = graph.edges
        clash = colors[edges[:, 0]] == colors[edges[:, 1]]
        clashes = [(graph.nodes[u], graph.nodes[v]) for u, v in edges[clash].tolist()]
        costs = stated.edge_couplings[clash].tolist()
    return Coloring(
        colors,
        graph,
        problem.palette,
        best.lower_bound,
        clashes,
        math.fsum(costs),
        interrupted,
        costs,
        score,
        problem.balanced,
    )
