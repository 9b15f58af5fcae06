"""The public functions. Each validates its arguments, then plans and runs through `planning`."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, Unpack

import numpy as np

from kempe.arguments import Seed, number_between, one_of, root_key, whole_number
from kempe.errors import InputError
from kempe.io import as_graph
from kempe.io.problems import as_problem
from kempe.methods import registry
from kempe.methods.base import Job
from kempe.model.keywords import Model
from kempe.model.polynomial import Polynomial
from kempe.model.problem import Colors, Problem
from kempe.model.results import Count, Marginals, Samples, SampleStream
from kempe.planning import calls, explaining
from kempe.planning.choosing import default_limit
from kempe.planning.explaining import Explanation
from kempe.planning.tree import Request
from kempe.runtime import Progress, Runtime, make_runtime
from kempe.runtime.limits import memory_as_budget

MAX_ROWS = 10**15
MAX_SAMPLE_BYTES = 2**35
MAX_MARGINALS = 2**28
# No estimate comes near this error, and its inverse square is still a float.
_FINEST_ERROR = 1e-30


@memory_as_budget()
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
    """Draw independent colorings: by default, uniform among the proper ones.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        A `Graph`; a NetworkX, igraph, rustworkx or libpysal graph; a GeoDataFrame; a sparse matrix;
        a dict of neighbors; pairs of labels; or the path of a file.
    colors : int or iterable
        A number q, for the colors 0 to q − 1, or the colors' names.
    size : int, default 1
        How many colorings to draw.
    seed : int, SeedSequence or Generator, optional
        Decides the result. By default each call is fresh.
    eps : float, default 0.01
        The largest total variation distance between a row's law and the model's.
    require : str, default "diagnosed"
        The weakest guarantee to accept: "exact", "proved", "estimated", "diagnosed", or
        "unchecked", which makes no claim about the law.
    method : str, default "auto"
        One method for the whole graph, such as "treewidth", "cftp" or "glauber". A named method is
        held to the same promise.
    budget : float, default 1
        Multiplies the work limit, which is about a minute of one core on a small graph.
    threads : int, optional
        How many to use; by default one for each core. It never changes a result.
    device : {"cpu", "cuda"}, default "cpu"
        With "cuda", plain sweeps run on a GPU.
    executor : concurrent.futures.Executor or Dask client, optional
        Runs independent runs and rows.
    decomposition : TreeDecomposition or path, optional
        Your own tree decomposition of the graph, or a ``.td`` file.
    progress : object, optional
        Its ``begin(stage, work)`` and ``advance(work)`` are called, from any thread.
    **model
        Lists, weights, temperature, quotas and the other rules: see `Model`.

    Returns
    -------
    Samples
        The colorings. Its `guarantee` says how far to trust them.

    Raises
    ------
    NoColoringError
        If it is proved that no coloring exists.
    BudgetError
        If no method reaches `require` within the budget.

    Notes
    -----
    The methods are in docs/guarantees.md.

    Examples
    --------
    >>> s = sample([("a", "b"), ("b", "c")], ["oats", "rye"], fixed={"b": "rye"})
    >>> s[0], s.guarantee.level
    ({'a': 'oats', 'b': 'rye', 'c': 'oats'}, 'exact')
    """
    problem = as_problem(graph, colors, **model)
    job, n = _job(problem, budget, decomposition, size=size, eps=eps), problem.stated.n
    if job.size * n * problem.dtype.itemsize > MAX_SAMPLE_BYTES:
        raise InputError(
            f"{job.size:,} colorings of {n:,} vertices need more than "
            f"{MAX_SAMPLE_BYTES >> 30} GiB: kempe.stream draws them a batch at a time"
        )
    runtime = make_runtime(threads, device, executor, progress)
    rows = _rows(Request(problem, "sample", job, require, method), seed, runtime)
    array, filled = np.empty((job.size, n), problem.dtype), 0
    for batch in rows:
        array[filled : filled + len(batch)] = batch
        filled += len(batch)
    return Samples(array, rows.graph, rows.palette, rows.guarantee, rows.method, rows.balanced)


@memory_as_budget()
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
    """Draw the rows that `sample` would return, in batches, in memory that does not grow.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        A `Graph`; a NetworkX, igraph, rustworkx or libpysal graph; a GeoDataFrame; a sparse matrix;
        a dict of neighbors; pairs of labels; or the path of a file.
    colors : int or iterable
        A number q, for the colors 0 to q − 1, or the colors' names.
    size : int, default 1
        How many colorings to draw.
    seed : int, SeedSequence or Generator, optional
        Decides the result. By default each call is fresh.
    eps : float, default 0.01
        The largest total variation distance between a row's law and the model's.
    require : str, default "diagnosed"
        The weakest guarantee to accept: "exact", "proved", "estimated", "diagnosed", or
        "unchecked", which makes no claim about the law.
    method : str, default "auto"
        One method for the whole graph, such as "treewidth", "cftp" or "glauber". A named method is
        held to the same promise.
    budget : float, default 1
        Multiplies the work limit, which is about a minute of one core on a small graph.
    threads : int, optional
        How many to use; by default one for each core. It never changes a result.
    device : {"cpu", "cuda"}, default "cpu"
        With "cuda", plain sweeps run on a GPU.
    executor : concurrent.futures.Executor or Dask client, optional
        Runs independent runs and rows.
    decomposition : TreeDecomposition or path, optional
        Your own tree decomposition of the graph, or a ``.td`` file.
    progress : object, optional
        Its ``begin(stage, work)`` and ``advance(work)`` are called, from any thread.
    **model
        Lists, weights, temperature, quotas and the other rules: see `Model`.

    Returns
    -------
    SampleStream
        Iterate over it once, for arrays with a row for each coloring.

    Raises
    ------
    NoColoringError
        If it is proved that no coloring exists.
    BudgetError
        If no method reaches `require` within the budget.

    Examples
    --------
    >>> sum(len(batch) for batch in stream([(0, 1), (1, 2)], 3, size=10**6))
    1000000
    """
    problem = as_problem(graph, colors, **model)
    job = _job(problem, budget, decomposition, size=size, eps=eps)
    runtime = make_runtime(threads, device, executor, progress)
    return _rows(Request(problem, "sample", job, require, method), seed, runtime)


@memory_as_budget()
def count(
    graph: Any,
    colors: Colors,
    *,
    up_to_renaming: bool = False,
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

    The count is exact where that is affordable, and else an estimate. It is 0 only on proof.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        A `Graph`; a NetworkX, igraph, rustworkx or libpysal graph; a GeoDataFrame; a sparse matrix;
        a dict of neighbors; pairs of labels; or the path of a file.
    colors : int or iterable
        A number q, for the colors 0 to q − 1, or the colors' names.
    up_to_renaming : bool, default False
        If True, colorings that differ only by exchanging colors that no list, weight or rule tells
        apart are taken as one.
    seed : int, SeedSequence or Generator, optional
        Decides the result. By default each call is fresh.
    rel_error : float, default 0.05
        The relative error of an estimate, at 95%.
    log_error : float, optional
        In place of `rel_error`, the half-width wanted for ln Z, of any size. A few units give the
        entropy for each vertex of a large lattice.
    require : str, default "estimated"
        The weakest guarantee to accept: "exact", "proved" or "estimated".
    method : str, default "auto"
        One method for the whole graph, such as "treewidth", "cftp" or "glauber". A named method is
        held to the same promise.
    budget : float, default 1
        Multiplies the work limit, which is about a minute of one core on a small graph.
    threads : int, optional
        How many to use; by default one for each core. It never changes a result.
    executor : concurrent.futures.Executor or Dask client, optional
        Runs independent runs and rows.
    decomposition : TreeDecomposition or path, optional
        Your own tree decomposition of the graph, or a ``.td`` file.
    progress : object, optional
        Its ``begin(stage, work)`` and ``advance(work)`` are called, from any thread.
    **model
        Lists, weights, temperature, quotas and the other rules: see `Model`.

    Returns
    -------
    Count
        Its `value` is the number, if that is exact, and its `log` is always there.

    Raises
    ------
    BudgetError
        If no method reaches `require` within the budget.

    Notes
    -----
    The methods are in docs/exact.md and docs/estimates.md. The sum is the partition function of the
    antiferromagnetic Potts model.

    Examples
    --------
    >>> square = [(0, 1), (1, 2), (2, 3), (3, 0)]
    >>> count(square, 3).value, count(square, 3, up_to_renaming=True).value
    (18, 3)
    """
    problem = as_problem(graph, colors, **model)
    if log_error is not None and rel_error is not None:
        raise InputError("give either rel_error or log_error")
    job = _job(
        problem, budget, decomposition, rel_error=Job.rel_error if rel_error is None else rel_error
    )
    if log_error is not None:
        job = job.with_log_error(max(number_between("log_error", log_error), _FINEST_ERROR))
    runtime, key = make_runtime(threads, "cpu", executor, progress), root_key(seed)
    if method != registry.AUTO:
        one_of("for a count, method", method, registry.names_for("count"))
    return calls.count(
        Request(problem, "count", job, require, method), key, runtime, up_to_renaming
    )


@memory_as_budget()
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
    """Find the chance of each color at each vertex: exactly where affordable, else from samples.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        A `Graph`; a NetworkX, igraph, rustworkx or libpysal graph; a GeoDataFrame; a sparse matrix;
        a dict of neighbors; pairs of labels; or the path of a file.
    colors : int or iterable
        A number q, for the colors 0 to q − 1, or the colors' names.
    size : int, default 10000
        How many samples to use, if the chances are not exact.
    seed : int, SeedSequence or Generator, optional
        Decides the result. By default each call is fresh.
    eps : float, default 0.001
        The largest total variation distance between a row's law and the model's.
    require : str, default "diagnosed"
        The weakest guarantee to accept: "exact", "proved", "estimated", "diagnosed", or
        "unchecked", which makes no claim about the law.
    method : str, default "auto"
        One method for the whole graph, such as "treewidth", "cftp" or "glauber". A named method is
        held to the same promise.
    budget : float, default 1
        Multiplies the work limit, which is about a minute of one core on a small graph.
    threads : int, optional
        How many to use; by default one for each core. It never changes a result.
    device : {"cpu", "cuda"}, default "cpu"
        With "cuda", plain sweeps run on a GPU.
    executor : concurrent.futures.Executor or Dask client, optional
        Runs independent runs and rows.
    decomposition : TreeDecomposition or path, optional
        Your own tree decomposition of the graph, or a ``.td`` file.
    progress : object, optional
        Its ``begin(stage, work)`` and ``advance(work)`` are called, from any thread.
    **model
        Lists, weights, temperature, quotas and the other rules: see `Model`.

    Returns
    -------
    Marginals
        The chances, and their standard errors.

    Raises
    ------
    NoColoringError
        If it is proved that no coloring exists.
    BudgetError
        If no method reaches `require` within the budget.

    Examples
    --------
    >>> marginals([("a", "b"), ("b", "c")], 3, fixed={"a": 0}).array
    array([[1.  , 0.  , 0.  ],
           [0.  , 0.5 , 0.5 ],
           [0.5 , 0.25, 0.25]])
    """
    problem = as_problem(graph, colors, **model)
    job = _job(problem, budget, decomposition, size=whole_number("size", size, 2), eps=eps)
    runtime, key = make_runtime(threads, device, executor, progress), root_key(seed)
    whole_number("for marginals, vertices × colors", problem.stated.n * problem.q, 0, MAX_MARGINALS)
    found = calls.marginals(Request(problem, "marginals", job, require, method), key, runtime)
    array, stderr = problem.unmerged(found.array, 0), problem.unmerged(found.stderr, 0)
    return replace(found, array=array, stderr=stderr, graph=problem.stated.graph)


@memory_as_budget()
def colorings(
    graph: Any, colors: Colors, *, up_to_renaming: bool = False, **model: Unpack[Model]
) -> Iterator[dict[Hashable, Hashable]]:
    """List every proper coloring once, in memory that does not grow.

    Soft edges may clash, as in a sample. The order is fixed, and far from random. There is no
    budget: the colorings can be exponentially many, and so can the steps between one and the next.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        A `Graph`; a NetworkX, igraph, rustworkx or libpysal graph; a GeoDataFrame; a sparse matrix;
        a dict of neighbors; pairs of labels; or the path of a file.
    colors : int or iterable
        A number q, for the colors 0 to q − 1, or the colors' names.
    up_to_renaming : bool, default False
        If True, colorings that differ only by exchanging colors that no list, weight or rule tells
        apart are taken as one.
    **model
        Lists, weights, temperature, quotas and the other rules: see `Model`.

    Returns
    -------
    iterator of dict
        Each coloring as ``{vertex: color}``.

    Examples
    --------
    >>> path = [("a", "b"), ("b", "c")]
    >>> len(list(colorings(path, 3))), len(list(colorings(path, 3, up_to_renaming=True)))
    (12, 2)
    >>> list(colorings(path, ["oats", "rye"], fixed={"b": "rye"}))
    [{'a': 'oats', 'b': 'rye', 'c': 'oats'}]
    """
    from kempe.structure.backtracking import all_colorings

    problem = as_problem(graph, colors, **model)
    batches = all_colorings(problem, up_to_renaming, make_runtime(1))
    nodes, name = problem.stated.graph.nodes, problem.palette.__getitem__
    rows = chain.from_iterable(batch.tolist() for batch in batches)
    return (dict(zip(nodes, map(name, row), strict=True)) for row in rows)


@memory_as_budget()
def chromatic_polynomial(
    graph: Any,
    *,
    budget: float = 1.0,
    threads: int | None = None,
    decomposition: Any = None,
    progress: Progress | None = None,
) -> Polynomial:
    """Find the polynomial whose value at q is the number of proper colorings with q colors.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        A `Graph`; a NetworkX, igraph, rustworkx or libpysal graph; a GeoDataFrame; a sparse matrix;
        a dict of neighbors; pairs of labels; or the path of a file.
    budget : float, default 1
        Multiplies the work limit, which is about a minute of one core on a small graph.
    threads : int, optional
        How many to use; by default one for each core. It never changes a result.
    decomposition : TreeDecomposition or path, optional
        Your own tree decomposition of the graph, or a ``.td`` file.
    progress : object, optional
        Its ``begin(stage, work)`` and ``advance(work)`` are called, from any thread.

    Returns
    -------
    Polynomial
        Its coefficients are exact integers.

    Raises
    ------
    BudgetError
        If the graph's tree decomposition is too wide for the budget.

    Notes
    -----
    The method is in docs/exact.md.

    Examples
    --------
    >>> chromatic_polynomial([(0, 1), (1, 2), (2, 0)]).coefficients
    [0, 2, -3, 1]
    """
    from kempe.methods import treewidth

    problem = Problem(as_graph(graph), range(0))
    if problem.graph.lists or problem.graph.gaps is not None:
        own = "color lists" if problem.graph.lists else "gaps"
        raise InputError(f"the graph comes with {own}, so it has no chromatic polynomial")
    job = _job(problem, budget, decomposition)
    runtime = make_runtime(threads, progress=progress)
    return Polynomial(
        treewidth.chromatic_polynomial(problem.graph, job.decomposition, job.limit, runtime)
    )


@memory_as_budget()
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
    """Describe the graph's structure, the theorems that apply, and what `sample` would do.

    It takes the arguments of that call, and draws nothing.

    Parameters
    ----------
    graph : Graph, graph of another library, pairs of labels or path
        A `Graph`; a NetworkX, igraph, rustworkx or libpysal graph; a GeoDataFrame; a sparse matrix;
        a dict of neighbors; pairs of labels; or the path of a file.
    colors : int or iterable
        A number q, for the colors 0 to q − 1, or the colors' names.
    size : int, default 1
        How many colorings to draw.
    eps : float, default 0.01
        The largest total variation distance between a row's law and the model's.
    require : str, default "diagnosed"
        The weakest guarantee to accept: "exact", "proved", "estimated", "diagnosed", or
        "unchecked", which makes no claim about the law.
    method : str, default "auto"
        One method for the whole graph, such as "treewidth", "cftp" or "glauber". A named method is
        held to the same promise.
    budget : float, default 1
        Multiplies the work limit, which is about a minute of one core on a small graph.
    decomposition : TreeDecomposition or path, optional
        Your own tree decomposition of the graph, or a ``.td`` file.
    **model
        Lists, weights, temperature, quotas and the other rules: see `Model`.

    Returns
    -------
    Explanation
        The plan and its cost. Its `certain` is false where only a run can tell.

    Examples
    --------
    >>> explain([(0, 1), (1, 2), (2, 0)], 3).level
    'exact'
    """
    problem = as_problem(graph, colors, **model)
    job = _job(problem, budget, decomposition, size=size, eps=eps)
    return explaining.explain(Request(problem, "sample", job, require, method))


def _rows(request: Request, seed: Seed, runtime: Runtime) -> SampleStream:
    """The request's rows, on the user's own vertices."""
    problem, rows = request.problem, calls.rows(request, root_key(seed), runtime)
    if problem.stated is problem:
        return rows
    batches = (problem.unmerged(batch) for batch in rows)
    return replace(rows, batches=batches, graph=problem.stated.graph, balanced=problem.balanced)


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

        if problem.graph is not problem.stated.graph:
            raise InputError("together and apart change the graph, so leave out the decomposition")
        decomposition = checked_decomposition(problem.graph, decomposition)
    return Job(
        number_between("budget", budget) * default_limit(problem, size),
        size,
        number_between("eps", eps, 0, 1),
        max(number_between("rel_error", rel_error, 0, 1), _FINEST_ERROR),
        decomposition,
        budget,
    )
