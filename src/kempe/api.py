"""The public functions: validate, plan, run."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, Unpack

import numpy as np

from kempe.arguments import Seed, number_between, one_of, root_key, whole_number
from kempe.errors import BudgetError, InputError, NoColoringError
from kempe.io import as_graph
from kempe.io.problems import as_problem
from kempe.kernels.rng import subkey
from kempe.methods import registry
from kempe.methods.base import Job
from kempe.model.keywords import Model, takes_model
from kempe.model.polynomial import Polynomial
from kempe.model.problem import Colors, Problem
from kempe.model.results import Count, Marginals, Samples, SampleStream
from kempe.parameters import with_shared_parameters
from kempe.planning import results
from kempe.planning.advice import advising
from kempe.planning.choosing import default_limit, make_plan
from kempe.planning.explaining import Explanation, describe
from kempe.planning.tree import Node
from kempe.runtime import Progress, Runtime, make_runtime
from kempe.runtime.limits import memory_as_budget

# Methods that take a relative error gain nothing from a looser one than this, in ln Z.
_LOOSEST_LOG_ERROR = 0.69
MAX_ROWS = 10**15
MAX_SAMPLE_BYTES = 2**35
MAX_MARGINALS = 2**28


@takes_model
@memory_as_budget()
@with_shared_parameters
def sample(
    graph: Any,
    colors: Colors,
    size: int = 1,
    *,
    seed: Seed = None,
    eps: float = 0.01,
    require: str = "diagnosed",
    method: str = "auto",
    budget: float = 1.0,
    threads: int | None = None,
    device: str = "cpu",
    executor: Any = None,
    decomposition: Any = None,
    progress: Progress | None = None,
    **model: Unpack[Model],
) -> Samples:
    """Draw `size` independent colorings: by default, uniform among the proper ones.

    The result's `.guarantee` says how far to trust it. Raises NoColoringError if there is provably
    no coloring, and BudgetError if no method reaches `require` within the budget.

    The methods are in docs/guarantees.md. For an overview, see Frieze and Vigoda, *A survey on the
    use of Markov chains to randomly sample colourings* (2007).

    >>> s = sample([("a", "b"), ("b", "c")], ["oats", "rye"], fixed={"b": "rye"})
    >>> s[0], s.guarantee.level
    ({'a': 'oats', 'b': 'rye', 'c': 'oats'}, 'exact')
    """
    problem = as_problem(graph, colors, **model)
    job = _job(problem, budget, decomposition, size=size, eps=eps)
    if job.size * problem.n * problem.dtype.itemsize > MAX_SAMPLE_BYTES:
        raise InputError(
            f"{job.size:,} colorings of {problem.n:,} vertices need more than "
            f"{MAX_SAMPLE_BYTES >> 30} GiB: kempe.stream draws them a batch at a time"
        )
    runtime = make_runtime(threads, device, executor, progress)
    rows = _rows(make_plan(problem, "sample", job, require, method), root_key(seed), runtime)
    array, filled = np.empty((job.size, problem.n), problem.dtype), 0
    for batch in rows:
        array[filled : filled + len(batch)] = batch
        filled += len(batch)
    return Samples(array, problem.graph, problem.palette, rows.guarantee, rows.method)


@takes_model
@memory_as_budget()
@with_shared_parameters
def stream(
    graph: Any,
    colors: Colors,
    size: int = 1,
    *,
    seed: Seed = None,
    eps: float = 0.01,
    require: str = "diagnosed",
    method: str = "auto",
    budget: float = 1.0,
    threads: int | None = None,
    device: str = "cpu",
    executor: Any = None,
    decomposition: Any = None,
    progress: Progress | None = None,
    **model: Unpack[Model],
) -> SampleStream:
    """The `size` rows that `sample` would return, in batches, in memory that does not grow.

    >>> sum(len(batch) for batch in stream([(0, 1), (1, 2)], 3, size=10**6))
    1000000
    """
    problem = as_problem(graph, colors, **model)
    job = _job(problem, budget, decomposition, size=size, eps=eps)
    runtime = make_runtime(threads, device, executor, progress)
    return _rows(make_plan(problem, "sample", job, require, method), root_key(seed), runtime)


@takes_model
@memory_as_budget()
@with_shared_parameters
def count(
    graph: Any,
    colors: Colors,
    *,
    seed: Seed = None,
    rel_error: float | None = None,
    log_error: float | None = None,
    require: str = "estimated",
    method: str = "auto",
    budget: float = 1.0,
    threads: int | None = None,
    executor: Any = None,
    decomposition: Any = None,
    progress: Progress | None = None,
    **model: Unpack[Model],
) -> Count:
    """Count the proper colorings or, with weights or soft edges, sum the assignments' weights.

    The count is exact where that is affordable, and else within `rel_error` at 95%, which is 0.05
    by default. In its place, `log_error` is the half-width wanted for ln Z, of any size: a few
    units give the entropy of a large lattice for each vertex. It is 0 only where that is proved.

    The methods are in docs/exact.md and docs/estimates.md. For the sum itself, see Sokal, *The
    multivariate Tutte polynomial (alias Potts model) for graphs and matroids* (2005).

    >>> count([(0, 1), (1, 2), (2, 3), (3, 0)], 3).value
    18
    """
    problem = as_problem(graph, colors, **model)
    if log_error is not None:
        if rel_error is not None:
            raise InputError("give either rel_error or log_error")
        log_error = number_between("log_error", log_error)
        rel_error = math.expm1(min(log_error, _LOOSEST_LOG_ERROR))
    job = _job(
        problem, budget, decomposition, rel_error=Job.rel_error if rel_error is None else rel_error
    )
    job = replace(job, log_error=log_error)
    runtime, key = make_runtime(threads, "cpu", executor, progress), root_key(seed)
    one_of("for a count, method", method, registry.names_for("count"))
    try:
        plan = make_plan(problem, "count", job, require, method)
        with advising(plan.request, key, runtime):
            found = results.count(plan, key, runtime)
    except NoColoringError as proof:
        return Count.zero("proof", str(proof))
    return replace(found, weighted=True) if found and not problem.is_uniform else found


@takes_model
@memory_as_budget()
@with_shared_parameters
def marginals(
    graph: Any,
    colors: Colors,
    size: int = 10_000,
    *,
    seed: Seed = None,
    eps: float = 0.001,
    require: str = "diagnosed",
    method: str = "auto",
    budget: float = 1.0,
    threads: int | None = None,
    device: str = "cpu",
    executor: Any = None,
    decomposition: Any = None,
    progress: Progress | None = None,
    **model: Unpack[Model],
) -> Marginals:
    """The chance of each color at each vertex: exact where affordable, else from `size` samples.

    >>> marginals([("a", "b"), ("b", "c")], 3, fixed={"a": 0}).array
    array([[1.  , 0.  , 0.  ],
           [0.  , 0.5 , 0.5 ],
           [0.5 , 0.25, 0.25]])
    """
    problem = as_problem(graph, colors, **model)
    job = _job(problem, budget, decomposition, size=whole_number("size", size, 2), eps=eps)
    runtime, key = make_runtime(threads, device, executor, progress), root_key(seed)
    whole_number("for marginals, vertices × colors", problem.n * problem.q, 0, MAX_MARGINALS)
    exact_job = replace(job, limit=budget * default_limit(problem, 1))
    try:
        plan = make_plan(problem, "marginals", exact_job, require, method)
        return results.exact_marginals(plan, subkey(key, 0), runtime)
    except BudgetError:
        # Frequencies are never exact, whatever the samples are.
        named = method != registry.AUTO and method in registry.names_for("marginals")
        if named or require in ("proved", "exact"):
            raise
    plan = make_plan(problem, "sample", job, require, method)
    with advising(plan.request, key, runtime):
        rows = results.rows(plan, subkey(key, 1), runtime)
    return results.frequencies(problem, rows)


@takes_model
@memory_as_budget()
@with_shared_parameters
def colorings(
    graph: Any, colors: Colors, *, up_to_renaming: bool = False, **model: Unpack[Model]
) -> Iterator[dict[Hashable, Hashable]]:
    """Every proper coloring once, as `{vertex: color}`, in memory that does not grow.

    With `up_to_renaming`, it gives one coloring of each set that differ only by exchanging colors
    that no list, weight or quota tells apart. Soft edges may clash, as in a sample. The order is
    fixed, and far from random. There is no budget: the colorings can be exponentially many, and so
    can the steps between one and the next.

    >>> path = [("a", "b"), ("b", "c")]
    >>> len(list(colorings(path, 3))), len(list(colorings(path, 3, up_to_renaming=True)))
    (12, 2)
    >>> list(colorings(path, ["oats", "rye"], fixed={"b": "rye"}))
    [{'a': 'oats', 'b': 'rye', 'c': 'oats'}]
    """
    from kempe.structure.backtracking import all_colorings

    problem = as_problem(graph, colors, **model)
    batches = all_colorings(problem, up_to_renaming, make_runtime(1))
    nodes, name = problem.graph.nodes, problem.palette.__getitem__
    rows = chain.from_iterable(batch.tolist() for batch in batches)
    return (dict(zip(nodes, map(name, row), strict=True)) for row in rows)


@memory_as_budget()
@with_shared_parameters
def chromatic_polynomial(
    graph: Any,
    *,
    budget: float = 1.0,
    threads: int | None = None,
    decomposition: Any = None,
    progress: Progress | None = None,
) -> Polynomial:
    """The polynomial whose value at q is the number of proper colorings with q colors.

    See Read, *An introduction to chromatic polynomials* (1968), and docs/exact.md for the method.

    >>> chromatic_polynomial([(0, 1), (1, 2), (2, 0)]).coefficients
    [0, 2, -3, 1]
    """
    from kempe.methods import treewidth

    problem = Problem(as_graph(graph), range(0))
    if problem.graph.lists:
        raise InputError("the graph comes with color lists, so it has no chromatic polynomial")
    job = _job(problem, budget, decomposition)
    runtime = make_runtime(threads, progress=progress)
    return Polynomial(
        treewidth.chromatic_polynomial(problem.graph, job.decomposition, job.limit, runtime)
    )


@takes_model
@memory_as_budget()
@with_shared_parameters
def explain(
    graph: Any,
    colors: Colors,
    size: int = 1,
    *,
    eps: float = 0.01,
    require: str = "diagnosed",
    method: str = "auto",
    budget: float = 1.0,
    decomposition: Any = None,
    **model: Unpack[Model],
) -> Explanation:
    """The graph's structure, the theorems that apply, and what `sample` would do at what cost.

    It takes the arguments of that call, `size` among them, and draws nothing. The result's
    `.certain` is false where only a run can tell.

    >>> explain([(0, 1), (1, 2), (2, 0)], 3).level
    'exact'
    """
    problem = as_problem(graph, colors, **model)
    job = _job(problem, budget, decomposition, size=size, eps=eps)
    try:
        return describe(problem, make_plan(problem, "sample", job, require, method))
    except (NoColoringError, BudgetError) as verdict:
        return describe(problem, verdict)


def _rows(plan: Node, key: np.uint64, runtime: Runtime) -> SampleStream:
    with advising(plan.request, subkey(key, 0), runtime, wants_rows=True):
        return results.rows(plan, key, runtime)


def _job(
    problem: Problem,
    budget: float,
    decomposition: Any,
    size: int = 1,
    eps: float = Job.eps,
    rel_error: float = Job.rel_error,
) -> Job:
    size = whole_number("size", size, 0, MAX_ROWS)
    if decomposition is not None:
        from kempe.methods.treewidth import checked_decomposition

        decomposition = checked_decomposition(problem.graph, decomposition)
    return Job(
        number_between("budget", budget) * default_limit(problem, size),
        size,
        number_between("eps", eps, 0, 1),
        number_between("rel_error", rel_error, 0, 1),
        decomposition,
        budget,
    )
