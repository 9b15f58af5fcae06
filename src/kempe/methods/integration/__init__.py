"""ln Z of a large graph, by thermodynamic integration.

At infinite temperature Z is known, and ln Z falls with beta at the rate of the mean energy. The
interval adds the noise, the chains' lag and the quadrature's error. docs/potts.md has the method.
"""

import math
from functools import partial
from itertools import count

import numpy as np

from kempe.chains.layout import Layout
from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Method, Offer
from kempe.methods.estimation.annealing.anchors import anchored, needs_anchors
from kempe.methods.estimation.annealing.runs import Oven, make_oven, oven_without_anchors
from kempe.methods.estimation.ledger import RunLedger
from kempe.methods.integration import phases
from kempe.methods.integration.ladder import Ladder
from kempe.methods.integration.passes import Passes, chain_count, make_passes, round_work
from kempe.model.problem import POTTS, Problem
from kempe.model.results import Count, Guarantee
from kempe.runtime import Runtime
from kempe.typing import Array

NAME = "integration"
# The fewest rounds at a rung; and the share of all rounds that is spread evenly over the rungs.
_LEAST_ROUNDS, _EVEN_SHARE = 6, 0.15
_USUAL_RUNGS, _QUANTILES = 31, 33
# An attempt aims at this share of the error allowed, with this many times the last one's rounds.
_AIM, _LEAST_GROWTH, _MOST_GROWTH = 0.85, 1.5, 12.0
# A forecast from short chains can be too high by this factor.
_DOUBT = 8.0
# The other estimators do better below this error, where what the interval leaves out would count.
_LEAST_ERROR = 0.1


def _pass_work(problem: Problem) -> float:
    """The work of one round on the way down and one on the way up."""
    return 2 * round_work(problem, chain_count(problem.n), metropolis=True)


def _expected_rounds(problem: Problem, log_error: float) -> float:
    """The rounds of a pass, were the edges independent and each round a fresh draw."""
    reach = np.square(np.expm1(-problem.clash_costs / 2)).sum() / 2
    variance = 4 * reach / max(problem.q - 1, 1) / (2 * chain_count(problem.n))
    return max(variance * (3 / log_error) ** 2, 4 * _LEAST_ROUNDS * _USUAL_RUNGS)


def _as_cooled(problem: Problem) -> Problem:
    return anchored(problem)[0] if needs_anchors(problem) else problem


def _offer(problem: Problem, job: Job) -> Offer[Count]:
    if job.log_error is None or job.log_error < _LEAST_ERROR:
        raise BudgetError(f"it needs a log_error of at least {_LEAST_ERROR:g} for each part")
    if not problem.graph.m:
        raise BudgetError("the graph has no edges, and so no energy")
    phases.refuse_frozen_vertices(problem)
    cooled = _as_cooled(problem)
    rounds = 1.5 * _expected_rounds(cooled, job.log_error)
    work = rounds * _pass_work(cooled) + phases.plan_search(problem, job.limit).work
    run = partial(_count, problem, job.log_error, job.parts)
    return Offer(work, "the energy, integrated from infinite temperature", run, sure=False)


def _count(
    problem: Problem, log_error: float, parts: int, key: np.uint64, limit: float, runtime: Runtime
) -> Count:
    oven, cooled = make_oven(problem), _as_cooled(problem)
    search = phases.plan_search(problem, limit)
    passes = _narrow_passes(cooled, oven, log_error, parts, key, limit - search.work, runtime)
    runtime.begin(f"{NAME}: looking for other phases")
    # Anchors would block the cluster steps that join states of equal weight.
    layout = (oven if cooled is problem else oven_without_anchors(problem)).layout
    cold = passes.cold[:, : problem.n]
    vertex = phases.find_other_phase(problem, layout, cold, search, subkey(key, 0), runtime)
    if vertex is not None:
        raise BudgetError(
            f"chains from unlike starts stay apart at vertex {problem.graph.nodes[vertex]!r}, "
            "so cooling may have missed a phase"
        )
    log, half = oven.log_start - passes.integral, _half_width(passes, parts)
    if RunLedger(problem, key, limit, runtime).floor > log + half:
        raise BudgetError("another method's runs found more colorings than cooling did")
    reason = (
        f"ln Z within {half:,.2f} at 95%, by integrating the energy over {passes.rounds.size} "
        f"temperatures (noise {passes.noise:.2f}, lag {passes.lag:.2f}, quadrature "
        f"{passes.quadrature:.2f}); {search.chains} unlike starts end in one phase"
    )
    return Count(log, (log - half, log + half), Guarantee("estimated", None, reason), NAME)


def _half_width(passes: Passes, parts: int) -> float:
    # The parts' half-widths will be added in quadrature, but their biases may all have one sign.
    return passes.noise + math.sqrt(parts) * (passes.lag + passes.quadrature)


def _first_ladder(problem: Problem, layout: Layout, log_error: float) -> tuple[Ladder, Array]:
    """A ladder that is fine enough, and its rungs' needs, were the edges independent."""
    costs = layout.unit * np.sort(layout.couplings) if layout.couplings.size else [layout.unit]
    ladder = Ladder.for_cost(float(costs[-1]))
    costs = np.quantile(costs, np.linspace(0, 1, _QUANTILES))[:, None]

    def clashing(ladder: Ladder) -> Array:
        weights = np.exp(-costs * ladder.betas)
        return weights / (max(problem.q - 1, 1) + weights)

    energies = problem.graph.m * (costs * clashing(ladder)).mean(axis=0)
    ladder = ladder.refined(np.abs(ladder.checks @ energies), log_error)
    return ladder, ladder.weights * (costs * np.sqrt(clashing(ladder))).mean(axis=0)


def _narrow_passes(
    problem: Problem,
    oven: Oven,
    log_error: float,
    parts: int,
    key: np.uint64,
    limit: float,
    runtime: Runtime,
) -> Passes:
    """Make longer passes on finer ladders, each afresh, until the interval is narrow."""
    work, bias_error = _pass_work(problem), log_error / math.sqrt(parts)
    ladder, needs = _first_ladder(problem, oven.layout, bias_error)
    left, finding = limit / work, "even its shortest chains take too long"
    total = min(_expected_rounds(problem, log_error), left) / _MOST_GROWTH
    for attempt in count(1):
        rounds = _shared_out(total, needs)
        if rounds.sum() > left:
            break
        left -= (total := float(rounds.sum()))
        runtime.begin(f"{NAME}: cooling and heating", total * work)
        passes = make_passes(oven, ladder, rounds, subkey(key, attempt), runtime)
        half = _half_width(passes, parts)
        if half <= log_error and passes.proper:
            return passes
        finding = _finding(passes, half)
        hopeful = total * (passes.noise / log_error) ** 2 <= _DOUBT * left
        if not hopeful or left < _LEAST_GROWTH * total:
            break
        ladder = ladder.refined(passes.panel_errors - passes.panel_lags, bias_error)
        needs = passes.needs(ladder)
        # Noise falls as the root of the rounds, and lag at least in proportion to them.
        chance, lag = passes.usual_chance / log_error, 2 * passes.clear_lag / bias_error
        growth = (chance / _AIM) ** 2 + 2 * lag
        total = _next_total(total, max(growth, _LEAST_GROWTH if passes.proper else 4), left)
    raise BudgetError(finding)


def _next_total(total: float, growth: float, left: float) -> float:
    """A long leap is made in two, for a better forecast, if the first leaves most of the work."""
    halfway = min(_MOST_GROWTH * total, left / 6)
    if growth > _MOST_GROWTH and halfway > 3 * total:
        return halfway
    return min(growth * total, left)


def _shared_out(total: float, needs: Array) -> Array:
    """Whole numbers of rounds that add up to at most `total`, unless each rung has its fewest."""
    even = max(_EVEN_SHARE * total / needs.size, _LEAST_ROUNDS)
    shares = needs / needs.sum() if needs.sum() > 0 else np.full(needs.size, 1 / needs.size)
    return (even + max(total - even * needs.size, 0) * shares).astype(np.int64)


def _finding(passes: Passes, half: float) -> str:
    if not passes.proper:
        return "cooling ends with clashes (no proof that there is no coloring)"
    cause = ", as cooling and heating disagree" if passes.lag > 2 * passes.noise else ""
    return f"it comes only within {half:,.2f} of ln Z{cause}"


METHOD = Method(NAME, "estimated", count=_offer, supports=POTTS)
