"""Exact samples, counts, marginals and chromatic polynomials, by variable elimination."""

import os
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from kempe.elimination import floats, integers
from kempe.elimination.classes import check_palette, merged_classes
from kempe.elimination.memory import memory_limit, over_budget
from kempe.elimination.program import Program, make_program
from kempe.elimination.roots import with_roots
from kempe.elimination.schedule import Schedule
from kempe.elimination.search import Demand, choose_schedule, planning_work
from kempe.errors import BudgetError, InputError, OutOfMemoryError, TooExpensiveError
from kempe.kernels.elimination.scheduling import MAX_BAG
from kempe.methods.base import Job, Method, Offer, Sampler, is_too_small_to_split
from kempe.model.graph import Graph
from kempe.model.problem import POTTS, Problem
from kempe.model.results import Count, Guarantee
from kempe.model.tree_decomposition import TreeDecomposition
from kempe.runtime import Runtime, costs
from kempe.runtime.limits import memory_as_budget
from kempe.structure.components import components
from kempe.structure.peeling import Peeling, peel
from kempe.typing import Array

T = TypeVar("T")

NAME = "treewidth"
# Planning may take this much, however small the budget.
_NEGLIGIBLE_WORK = 1e6


def checked_decomposition(graph: Graph, decomposition: Any) -> TreeDecomposition:
    """A `TreeDecomposition`, or the one in a `.td` file, once it is shown to decompose `graph`."""
    if isinstance(decomposition, str | os.PathLike):
        from kempe.io.td import read_decomposition

        return read_decomposition(decomposition, graph)
    if not isinstance(decomposition, TreeDecomposition):
        raise InputError(
            "decomposition must be a TreeDecomposition or the path of a .td file, "
            f"not {type(decomposition).__name__}"
        )
    decomposition.validate(graph)
    return decomposition


@memory_as_budget()
def chromatic_polynomial(
    graph: Graph, decomposition: TreeDecomposition | None, limit: float, runtime: Runtime
) -> list[int]:
    """The integer coefficients of the graph's chromatic polynomial, from the constant term up.

    A tree decomposition is found if none is given. `limit` is in estimated nanoseconds.
    """
    from flint import fmpz_poly

    problem = Problem(graph, range(graph.n))
    try:
        whole = decomposition is not None or is_too_small_to_split(problem)
        peeling = Peeling.nothing(problem) if whole else peel(problem)
        core, roots = graph.subgraph(peeling.core), graph.n - peeling.choices
        core_bits = integers.coefficient_bits(core.degrees, np.zeros(core.n, int))
        bits = core_bits.sum() + np.log2(roots + 1.0).sum()
        # The answer's bits, several times over for the products that lead to it.
        if 4 * graph.n * bits > min(limit, memory_limit(limit) * 2):
            raise TooExpensiveError("its coefficients alone would be too large")
        coefficients = with_roots(Counter(roots.tolist()))
        if core.n:
            product = fmpz_poly(coefficients) * _polynomial(core, decomposition, limit, runtime)
            coefficients = product.coeffs()
    except BudgetError as error:
        raise type(error)(f"the chromatic polynomial is out of reach: {error}") from None
    # Each of FLINT's numbers is freed as soon as Python has its own.
    return [int(coefficients.pop()) for _ in range(len(coefficients))][::-1]


def _polynomial(
    graph: Graph, given: TreeDecomposition | None, limit: float, runtime: Runtime
) -> Any:
    # With as many colors as a bag has places, every partition of it occurs.
    problem = Problem(graph, range(MAX_BAG))
    labels = components(problem)[1]
    sizes, bits = np.bincount(labels), integers.coefficient_bits(graph.degrees, labels)
    passes = integers.polynomial_passes(sizes, bits) @ sizes / graph.n
    demand = Demand(limit, costs.RESIDUE_PASSES * passes)
    schedule = _schedule(problem, demand, given)
    integers.check_work(f"over {_summary(schedule)} it", demand.work(schedule), limit)
    runtime.begin("listing states", schedule.listing_work)
    program = make_program(schedule, limit, runtime)
    return integers.polynomial(program, graph.degrees, limit, runtime)


def _offer(
    schedule: Schedule, demand: Demand, answer: Callable[[Program, float, Runtime], T], more: float
) -> Offer[T]:
    """Offer to compile an elimination `schedule` to a `Program`, and to call `answer` on that.

    The forecast cost is that of `demand` on the schedule, plus `more` estimated nanoseconds.
    """

    def run(key: np.uint64, limit: float, runtime: Runtime) -> T:
        runtime.begin("filling tables", demand.work(schedule))
        limit = max(limit, demand.limit)
        return answer(make_program(schedule, limit, runtime), limit, runtime)

    return Offer(demand.work(schedule) + more, _summary(schedule), run)


def _offer_sample(problem: Problem, job: Job) -> Offer[Sampler]:
    demand = Demand(job.limit, 1, floats.VALUE_BYTES)
    schedule = _schedule(problem, demand, job.decomposition)

    def sampler(program: Program, limit: float, runtime: Runtime) -> Sampler:
        values = floats.all_values(program, limit, runtime)
        guarantee = Guarantee("exact", 0.0, f"drawn from exact counts over {_summary(schedule)}")
        return floats.TableSampler(program, values, problem.dtype, guarantee)

    row_work = floats.row_work(len(schedule.steps.rows), schedule.states, schedule.classes)
    return _offer(schedule, demand, sampler, job.size * row_work)


def _offer_count(problem: Problem, job: Job) -> Offer[Count]:
    # Most callers go on to ask for the digits, which take a pass or two more.
    demand = Demand(job.limit, 1 + problem.is_uniform)
    schedule = _schedule(problem, demand, job.decomposition)

    def count(program: Program, limit: float, runtime: Runtime) -> Count:
        counts = floats.component_counts(program, limit, runtime)
        exactly = partial(integers.exact_count, program, counts, limit, runtime.threads)
        log, reason = float(floats.logarithms(counts).sum()), f"summed over {_summary(schedule)}"
        return Count.exactly(log, exactly if problem.is_uniform else None, NAME, reason)

    return _offer(schedule, demand, count, 0)


def _offer_marginals(problem: Problem, job: Job) -> Offer[Array]:
    demand = Demand(job.limit, 3, floats.VALUE_BYTES + 8)
    schedule = _schedule(problem, demand, job.decomposition)
    return _offer(schedule, demand, floats.marginals, 6 * problem.n * problem.q)


def _schedule(problem: Problem, demand: Demand, given: TreeDecomposition | None) -> Schedule:
    affordable = max(demand.limit, _NEGLIGIBLE_WORK)
    if planning_work(problem.graph) > affordable:
        raise TooExpensiveError("even finding a tree decomposition would take too long")
    check_palette(problem, affordable)
    schedule = choose_schedule(problem, merged_classes(problem), demand, given)
    if demand.memory(schedule) > memory_limit(demand.limit):
        error = over_budget(demand.memory(schedule), demand.limit, demand.work(schedule))
        raise OutOfMemoryError(f"over {_summary(schedule)}, {error}", work=error.work)
    return schedule


def _summary(schedule: Schedule) -> str:
    return f"a tree decomposition of width {schedule.elimination.width}"


METHOD = Method(NAME, "exact", _offer_sample, _offer_count, _offer_marginals, supports=POTTS)
