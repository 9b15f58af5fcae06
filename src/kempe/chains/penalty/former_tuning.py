"""Bringing colorings within the quotas, and finding prices at which chains often return there."""

import math
from itertools import count

import numpy as np

from kempe.chains.moves import Moves
from kempe.chains.penalty.former_engine import Penalty, PenaltyChains
from kempe.errors import BudgetError
from kempe.kernels.chains.penalty import TALLY_PERIOD
from kempe.model.problem import Problem
from kempe.model.renaming import averaged_within
from kempe.runtime import Runtime
from kempe.typing import Array

_HIGH_PRICE, _LEAST_PRICE = 10.0, 0.7
# A high price keeps a start as unlike the others as it was. Lower ones get it out of dead ends.
_REPAIR_PRICES = 1.0, 0.3, 0.5, 1.0, 0.15, 0.25, 0.4, 1.0, 3.0
# Low prices let a chain move freely, so a long cycle makes do with a small share of visits.
_VISITS_IN_A_CYCLE, _LEAST_SHARE, _MOST_SHARE = 10, 0.002, 0.2
_ROUNDS, _STEPS_FOR_A_COLOR, _MOST_CHAINS, _MOST_CELLS = 30, 400, 8, 10**5
_NEVER = 2**62


def _high_price(problem: Problem) -> float:
    """A price that outweighs all that one vertex can gain by its weights and its soft edges."""
    price = _HIGH_PRICE + (float(np.ptp(problem.log_weights)) if problem.has_weights else 0.0)
    if problem.has_soft_edges:
        costs = np.nan_to_num(problem.clash_costs, posinf=0.0)
        price += float(np.bincount(problem.graph.indices, costs).max())
    return price


def repaired(
    problem: Problem, colorings: Array, moves: Moves, key: np.uint64, limit: float, runtime: Runtime
) -> tuple[Array, Array]:
    """Each coloring, changed until it meets the quotas or `limit` is spent; and which ones do."""
    ones, high = np.ones((problem.q, 2)), _high_price(problem)
    chains = PenaltyChains(problem, Penalty(ones), colorings, len(colorings), key)
    chains.moves = moves
    for number in count():
        lacking = ~chains.meets_quotas
        if not lacking.any() or chains.work >= limit:
            return chains.read(), ~lacking
        turn, stage = divmod(number, len(_REPAIR_PRICES))
        chains.penalty = Penalty(ones * high * _REPAIR_PRICES[stage])
        affordable = (limit - chains.work) / chains.step_work / lacking.sum() + 1
        chains.walk(lacking, min((8 * chains.cycle + 1000) * 2**turn, affordable), runtime)
    raise AssertionError


def tuned(
    problem: Problem, start: Array, moves: Moves, key: np.uint64, limit: float, runtime: Runtime
) -> Penalty:
    """Prices at which each color is seldom outside its quota. Any would give the right law."""
    wanted = min(max(_VISITS_IN_A_CYCLE / problem.n, _LEAST_SHARE), _MOST_SHARE)
    # The chance of each color to be below its quota, and that to be above it.
    goal = -math.expm1(math.log(wanted) / problem.q) / 2
    some = start[None].repeat(min(_MOST_CHAINS, 1 + _MOST_CELLS // problem.n), axis=0)
    prices, alone = np.full((problem.q, 2), _high_price(problem)), Runtime(progress=runtime)
    chains = PenaltyChains(problem, Penalty(prices), some, len(some), key)
    chains.moves = moves
    rounds = _ROUNDS + 3 * int(math.log(prices[0, 0] / _HIGH_PRICE))
    # Both the steps wanted and the work of each grow with q.
    affordable = int(limit / 2 / chains.step_work / rounds)
    steps = min(_STEPS_FOR_A_COLOR * problem.q, affordable) // len(some)
    steps = max(steps, chains.cycle // 8, TALLY_PERIOD)
    for number in range(rounds):
        tally = np.zeros((problem.q, 2), np.int64)
        chains.walk(_NEVER, steps, alone, tally)
        seen = averaged_within(problem.color_classes, tally.T * TALLY_PERIOD / steps / len(some)).T
        pace = 0.5 if number < 2 * _ROUNDS / 3 else 0.2
        change = pace * np.log(np.clip(seen / goal, 0.1, 10))
        # Far from the goal, a tally shows only the way to go.
        change = np.where(seen == 0, -pace * prices / 2, np.where(seen > 0.9, prices / 3, change))
        chains.penalty = Penalty(prices := np.maximum(prices + change, _LEAST_PRICE))
    for _ in range(_ROUNDS):
        share = float((_NEVER - chains.walk(_NEVER, 8 * steps, alone)).mean()) / (8 * steps)
        if share >= wanted / 4:
            return Penalty(prices, share)
        if chains.work > limit:
            raise BudgetError("it found no price in time at which its chain often meets the quotas")
        chains.penalty = Penalty(prices := 1.1 * prices + 0.1)
    raise BudgetError("at no price does its chain often meet the quotas")
