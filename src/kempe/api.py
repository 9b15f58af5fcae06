"""The public functions: validate, plan, run."""

from dataclasses import replace
from typing import Any

import numpy as np

from kempe.arguments import Seed, number_between, one_of, root_key, whole_number
from kempe.errors import BudgetError, InputError, NoColoringError
from kempe.explanation import Explanation, describe
from kempe.io import as_graph
from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.methods import peeling
from kempe.methods.base import Job
from kempe.plan import METHOD_NAMES, Plan, default_limit, method_name
from kempe.problem import Colors, Fixed, Lists, Problem, make_problem
from kempe.results import LEVELS, Count, Guarantee, Marginals, Polynomial, Samples, SampleStream
from kempe.runtime import Progress, Runtime, make_runtime
from kempe.structure.degeneracy import slack_order

MAX_ROWS = 10**15
MAX_SAMPLE_BYTES = 2**35
MAX_MARGINALS = 2**28

_COUNTING_METHODS = ("auto", "peeling", "treewidth", "switching")
_BY_SYMMETRY = Guarantee("exact", 0.0, "a coloring exists, and no list tells the colors apart")


def sample(
    graph: Any,
    colors: Colors,
    size: int = 1,
    *,
    lists: Lists = None,
    fixed: Fixed = None,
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
) -> Samples:
    """Draw `size` independent, uniformly random proper colorings.

    `colors` is a number or the colors' names. `lists` maps vertices to the colors that they may
    take, and `fixed` to the one that they must. Each row is within total variation `eps` of
    uniform, at the level of trust in `.guarantee`, which is at least `require`. `budget`
    multiplies the work limit. Raises NoColoringError if there is provably no coloring, and
    BudgetError if no method reaches `require` within the limit.

    >>> s = sample([("a", "b"), ("b", "c")], ["oats", "rye"], fixed={"b": "rye"})
    >>> s[0], s.guarantee.level
    ({'a': 'oats', 'b': 'rye', 'c': 'oats'}, 'exact')
    """
    problem = make_problem(as_graph(graph), colors, lists, fixed)
    job = _job(problem, budget, decomposition, size=size, eps=eps)
    if job.size * problem.n * problem.dtype.itemsize > MAX_SAMPLE_BYTES:
        raise InputError(
            f"{job.size:,} colorings of {problem.n:,} vertices need more than "
            f"{MAX_SAMPLE_BYTES >> 30} GiB: kempe.stream draws them a batch at a time"
        )
    runtime = make_runtime(threads, device, executor, progress)
    rows = _stream(problem, job, require, method, root_key(seed), runtime)
    array, filled = np.empty((job.size, problem.n), problem.dtype), 0
    for batch in rows:
        array[filled : filled + len(batch)] = batch
        filled += len(batch)
    return Samples(array, problem.graph, problem.palette, rows.guarantee, rows.method)


def stream(
    graph: Any,
    colors: Colors,
    size: int = 1,
    *,
    lists: Lists = None,
    fixed: Fixed = None,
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
) -> SampleStream:
    """The rows that `sample` would return, a batch at a time, in memory that does not grow.

    >>> sum(len(batch) for batch in stream([(0, 1), (1, 2)], 3, size=10**6))
    1000000
    """
    problem = make_problem(as_graph(graph), colors, lists, fixed)
    job = _job(problem, budget, decomposition, size=size, eps=eps)
    runtime = make_runtime(threads, device, executor, progress)
    return _stream(problem, job, require, method, root_key(seed), runtime)


def count(
    graph: Any,
    colors: Colors,
    *,
    lists: Lists = None,
    fixed: Fixed = None,
    seed: Seed = None,
    rel_error: float = 0.05,
    require: str = "estimated",
    method: str = "auto",
    budget: float = 1.0,
    threads: int | None = None,
    executor: Any = None,
    decomposition: Any = None,
    progress: Progress | None = None,
) -> Count:
    """Count the proper colorings: exactly where affordable, else within `rel_error` at 95%.

    The other arguments are those of `sample`. The count is 0 only where that is proved.

    >>> count([(0, 1), (1, 2), (2, 3), (3, 0)], 3).value
    18
    """
    problem = make_problem(as_graph(graph), colors, lists, fixed)
    job = _job(problem, budget, decomposition, rel_error=rel_error)
    runtime, key = make_runtime(threads, "cpu", executor, progress), root_key(seed)
    one_of("for a count, method", method, _COUNTING_METHODS)
    try:
        plan = _plan(problem, "count", job, require, method)
        return _count(plan, key, runtime)
    except NoColoringError as proof:
        return Count.zero("proof", str(proof))


def marginals(
    graph: Any,
    colors: Colors,
    size: int = 10_000,
    *,
    lists: Lists = None,
    fixed: Fixed = None,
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
) -> Marginals:
    """The chance of each color at each vertex: exact where affordable, else from `size` samples.

    The other arguments are those of `sample`.

    >>> marginals([("a", "b"), ("b", "c")], 3, fixed={"a": 0}).array
    array([[1.  , 0.  , 0.  ],
           [0.  , 0.5 , 0.5 ],
           [0.5 , 0.25, 0.25]])
    """
    problem = make_problem(as_graph(graph), colors, lists, fixed)
    job = _job(problem, budget, decomposition, size=whole_number("size", size, 2), eps=eps)
    runtime, key = make_runtime(threads, device, executor, progress), root_key(seed)
    whole_number("for marginals, vertices × colors", problem.n * problem.q, 0, MAX_MARGINALS)
    exact_job = replace(job, limit=budget * default_limit(problem, 1))
    try:
        plan = _plan(problem, "marginals", exact_job, require, method)
        array, guarantee, used = _exact_marginals(plan, method, subkey(key, 2), runtime)
        stderr = np.zeros_like(array)
    except BudgetError:
        # Frequencies are never exact, whatever the samples are.
        if LEVELS.index(require) > LEVELS.index("estimated") or method in ("peeling", "treewidth"):
            raise
        rows = _stream(problem, job, require, method, key, runtime)
        array, stderr, guarantee = _frequencies(problem, rows)
        used = rows.method
    return Marginals(array, stderr, problem.graph, problem.palette, guarantee, used)


def chromatic_polynomial(
    graph: Any, *, budget: float = 1.0, decomposition: Any = None, progress: Progress | None = None
) -> Polynomial:
    """The polynomial whose value at q is the number of proper colorings with q colors.

    >>> chromatic_polynomial([(0, 1), (1, 2), (2, 0)]).coefficients
    [0, 2, -3, 1]
    """
    from kempe.methods import treewidth

    problem = Problem(as_graph(graph), range(0))
    if problem.graph.lists:
        raise InputError("the graph comes with color lists, so it has no chromatic polynomial")
    job = _job(problem, budget, decomposition)
    runtime = make_runtime(progress=progress)
    return Polynomial(
        treewidth.chromatic_polynomial(problem.graph, job.decomposition, job.limit, runtime)
    )


def explain(
    graph: Any,
    colors: Colors,
    size: int = 1,
    *,
    lists: Lists = None,
    fixed: Fixed = None,
    eps: float = 0.01,
    require: str = "diagnosed",
    method: str = "auto",
    budget: float = 1.0,
    decomposition: Any = None,
) -> Explanation:
    """The graph's structure, the theorems that apply, and what `sample` would do at what cost.

    >>> explain([(0, 1), (1, 2), (2, 0)], 3).level
    'exact'
    """
    problem = make_problem(as_graph(graph), colors, lists, fixed)
    job = _job(problem, budget, decomposition, size=size, eps=eps)
    try:
        return describe(problem, _plan(problem, "sample", job, require, method))
    except (NoColoringError, BudgetError) as verdict:
        return describe(problem, verdict)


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
    )


def _plan(problem: Problem, task: str, job: Job, require: str, method: str) -> Plan:
    one_of("require", require, LEVELS)
    return Plan(problem, task, job, require, one_of("method", method, METHOD_NAMES))


def _stream(
    problem: Problem, job: Job, require: str, method: str, key: np.uint64, runtime: Runtime
) -> SampleStream:
    runtime.begin("planning")
    plan = _plan(problem, "sample", job, require, method)
    solved = plan.run(subkey(key, 0), runtime)
    sampler = peeling.WholeSampler.of(plan.peeling, [(s.vertices, s.answer) for s in solved])
    batches = sampler.batches(subkey(key, 1), job.size, runtime)
    return SampleStream(
        batches, job.size, problem.graph, problem.palette, sampler.guarantee, method_name(solved)
    )


def _count(plan: Plan, key: np.uint64, runtime: Runtime) -> Count:
    solved, refusal, guesses = [], None, []
    for outcome in plan.outcomes(key, runtime):
        if isinstance(outcome, BudgetError):
            refusal = refusal or outcome
            guesses.append(outcome.best)
        elif outcome.answer.log == -np.inf:
            return outcome.answer
        else:
            solved.append(outcome)
    counts = [part.answer for part in solved]
    if refusal is None:
        return peeling.whole_count(plan.peeling, counts, method_name(solved))
    if None in guesses:
        raise BudgetError(str(refusal))
    best = peeling.whole_count(plan.peeling, counts + guesses, guesses[0].method)
    raise BudgetError(str(refusal), replace(best, guarantee=guesses[0].guarantee))


def _exact_marginals(
    plan: Plan, method: str, key: np.uint64, runtime: Runtime
) -> tuple[Array, Guarantee, str]:
    problem = plan.problem
    if method == "auto" and not problem.has_lists and plan.parts:
        if slack_order(problem, 1) is None:
            from kempe.structure.first_coloring import first_coloring

            first_coloring(problem, key, plan.job.limit, runtime)
        return np.full((problem.n, problem.q), 1 / problem.q), _BY_SYMMETRY, "symmetry"
    array = np.empty((problem.n, problem.q))
    solved = plan.run(key, runtime)
    for part in solved:
        array[part.vertices] = part.answer
    plan.peeling.extend_marginals(array)
    summed = Guarantee("exact", 0.0, "summed over all colorings along a tree decomposition")
    guarantee = peeling.weakest([summed] if solved else [], plan.peeling.order.size)
    return array, guarantee, method_name(solved)


def _frequencies(problem: Problem, rows: SampleStream) -> tuple[Array, Array, Guarantee]:
    tally = np.zeros(problem.n * problem.q, np.int64)
    offsets = np.arange(problem.n) * problem.q
    for batch in rows:
        tally += np.bincount((batch + offsets).ravel(), minlength=tally.size)
    tally = tally.reshape(problem.n, problem.q)
    # One extra hit and miss keep a color that was never seen from looking certain.
    smoothed = (tally + 1) / (rows.size + 2)
    uncertain = problem.allowed() & (problem.list_sizes > 1)[:, None]
    stderr = np.sqrt(smoothed * (1 - smoothed) / rows.size) * uncertain
    level = min(rows.guarantee.level, "estimated", key=LEVELS.index)
    reason = f"frequencies in {rows.size:,} samples; {rows.guarantee.reason}"
    return tally / rows.size, stderr, Guarantee(level, rows.guarantee.tv, reason)
