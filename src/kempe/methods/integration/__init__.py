"""ln Z of a large graph, by thermodynamic integration.

At infinite temperature Z is known, and ln Z falls with beta at the rate of the mean energy. The
interval adds the noise, the chains' lag and the quadrature's error. docs/potts.md has the method.
"""

import math
from functools import partial

import numpy as np

from kempe.errors import NotApplicableError, TooExpensiveError
from kempe.evidence.annealing_path import AnnealingPath
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.pilot.diagnosis import Diagnosis, diagnose
from kempe.evidence.pilot.forecast import forecast
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.thresholds import TIMES_IN_A_STAGE
from kempe.evidence.turn import Turn
from kempe.methods.base import Job, Method, StatisticalOffer
from kempe.methods.estimation.annealing.anchors import anchored, annealing_path
from kempe.methods.estimation.annealing.estimators import thermodynamic_length
from kempe.methods.integration.ladder import Ladder
from kempe.methods.integration.passes import Passes, chain_count, make_passes, round_work
from kempe.model.problem import POTTS, Problem
from kempe.model.results import Count, Guarantee
from kempe.typing import Array

NAME = "integration"
# It is offered no tighter job, since what its interval leaves out would then count.
_LEAST_LOG_ERROR = 0.1
# The fewest rounds at a rung; and the share of all rounds that is spread evenly over the rungs.
_LEAST_ROUNDS, _EVEN_SHARE = 6, 0.15
_USUAL_RUNGS, _QUANTILES = 31, 33
# A pass aims at this share of the error allowed, with this many times the last one's rounds.
_AIM, _LEAST_GROWTH, _MOST_GROWTH = 0.85, 1.5, 12.0
# A forecast from short chains can be too high by this factor.
_DOUBT = 8.0


def _expected_rounds(problem: Problem, log_error: float) -> float:
    """Forecast the rounds that a pass over all temperatures needs for ln Z within `log_error`.

    A round is a cluster step and a few sweeps. Edges, and successive rounds, are taken to be
    independent.
    """
    variance = thermodynamic_length(problem) ** 2 / (2 * chain_count(problem.n))
    return max(variance * (3 / log_error) ** 2, 4 * _LEAST_ROUNDS * _USUAL_RUNGS)


def _offer(problem: Problem, job: Job) -> StatisticalOffer[Count]:
    if job.log_error is None or job.log_error < _LEAST_LOG_ERROR:
        raise NotApplicableError(f"it needs a log_error of at least {_LEAST_LOG_ERROR:g} a part")
    if not problem.clash_costs.any():
        raise NotApplicableError("no clash costs anything, so there is no energy to integrate")
    cooled = anchored(problem)[0]
    cooled = cooled if cooled.has_soft_edges else cooled.at(1.0)
    work = 3 * _expected_rounds(problem, job.log_error) * round_work(cooled)
    work += forecast(dynamics_for(problem), 0, Job.eps)
    run = partial(_count, job.log_error, job.parts)
    return StatisticalOffer(work, "the energy, integrated from infinite temperature", run)


def _count(log_error: float, parts: int, turn: Turn) -> Claim[Count]:
    problem, path = turn.problem, annealing_path(turn.problem)
    found = diagnose(dynamics_for(problem), turn, 0, Job.eps)
    passes = _narrow_passes(path, found, log_error, parts, turn)
    log, half = path.log_scale + path.log_start - passes.integral, _half_width(passes, parts)
    reason = (
        f"ln Z within {half:,.2f} at 95%, by integrating the energy over {passes.rounds.size} "
        f"temperatures (noise {passes.noise:.2f}, lag {passes.lag:.2f}, quadrature "
        f"{passes.quadrature:.2f}); {len(found.starts)} chains from different starts agree"
    )
    count = Count(log, (log - half, log + half), Guarantee("estimated", None, reason), NAME)
    return found.claim(count, Basis.CHAIN_AVERAGES, count.interval)


def _half_width(passes: Passes, parts: int) -> float:
    # The parts' half-widths will be added in quadrature, but their biases may all have one sign.
    return passes.noise + math.sqrt(parts) * (passes.lag + passes.quadrature)


def _first_ladder(problem: Problem, log_error: float) -> tuple[Ladder, Array]:
    """A first temperature ladder for a quadrature error of `log_error`, assuming independent edges.

    Also return weights in proportion to which its temperatures should share the simulation time.
    """
    costs = problem.clash_costs
    ladder = Ladder.for_cost(float(costs.max()))
    costs = np.quantile(costs, np.linspace(0, 1, _QUANTILES))[:, None]

    def clashing(ladder: Ladder) -> Array:
        weights = np.exp(-costs * ladder.betas)
        return weights / (max(problem.q - 1, 1) + weights)

    energies = problem.graph.m * (costs * clashing(ladder)).mean(axis=0)
    ladder = ladder.refined(np.abs(ladder.checks @ energies), log_error)
    return ladder, ladder.weights * (costs * np.sqrt(clashing(ladder))).mean(axis=0)


def _narrow_passes(
    path: AnnealingPath, found: Diagnosis, log_error: float, parts: int, turn: Turn
) -> Passes:
    """Repeat the integration, longer and on finer ladders, until ln Z is within `log_error`.

    Each attempt starts afresh, and only the last is returned. Heating starts from the colorings
    that the pilot `found`. Biases are allowed to add up over `parts` subproblems. Raise
    TooExpensiveError if the turn's limit is too small.
    """
    problem = path.softened
    work, bias_error = 2 * round_work(problem), log_error / math.sqrt(parts)
    ladder, needs = _first_ladder(problem, bias_error)
    left, finding = turn.left / work, "even its shortest chains take too long"
    least_rounds = TIMES_IN_A_STAGE * found.relaxation
    total = max(min(_expected_rounds(problem, log_error), left) / _MOST_GROWTH, least_rounds)
    while (rounds := _shared_out(total, needs)).sum() <= left:
        left -= (total := float(rounds.sum()))
        turn.runtime.begin(f"{NAME}: cooling and heating", total * work)
        passes = make_passes(path, found.starts, ladder, rounds, turn.key(), turn.runtime)
        turn.spend(total * work)
        half = _half_width(passes, parts)
        if half <= log_error and passes.valid:
            return passes
        finding = _finding(passes, half)
        hopeful = total * (passes.noise / log_error) ** 2 <= _DOUBT * left
        # A near miss is often chance, so even a pass of the same length is worth making.
        if not hopeful or left < total:
            break
        ladder = ladder.refined(passes.panel_errors - passes.panel_lags, bias_error)
        needs = passes.needs(ladder)
        # Noise falls as the root of the rounds, and lag at least in proportion to them.
        chance, lag = passes.usual_chance / log_error, 2 * passes.clear_lag / bias_error
        growth = (chance / _AIM) ** 2 + 2 * lag
        total = _next_total(total, max(growth, _LEAST_GROWTH if passes.valid else 4), left)
    raise TooExpensiveError(finding)


def _next_total(total: float, growth: float, left: float) -> float:
    """The rounds of the next integration pass: `growth` times the last `total`, up to `left`.

    A large increase is made in two steps, if `left` allows.
    """
    halfway = min(_MOST_GROWTH * total, left / 6)
    if growth > _MOST_GROWTH and halfway > 3 * total:
        return halfway
    return min(growth * total, left)


def _shared_out(total: float, needs: Array) -> Array:
    """Divide `total` rounds among the temperatures: an even part, and the rest by `needs`.

    The results are integers. They exceed `total` only if the minimum for each temperature does.
    """
    even = max(_EVEN_SHARE * total / needs.size, _LEAST_ROUNDS)
    shares = needs / needs.sum() if needs.sum() > 0 else np.full(needs.size, 1 / needs.size)
    return (even + max(total - even * needs.size, 0) * shares).astype(np.int64)


def _finding(passes: Passes, half: float) -> str:
    if not passes.valid:
        return "cooling ends with clashes (no proof that there is no coloring)"
    cause = ", as cooling and heating disagree" if passes.lag > 2 * passes.noise else ""
    return f"it comes only within {half:,.2f} of ln Z{cause}"


METHOD = Method(NAME, "estimated", count=_offer, supports=POTTS)
