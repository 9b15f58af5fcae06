"""Bringing colorings within the rules, and tuning the penalty chain.

Any price and any mix of moves give the right law. They are chosen for the largest expected squared
jump distance for the work.
"""

import math
from dataclasses import replace
from itertools import count

import numpy as np

from kempe.chains.penalty.engine import PenaltyChains, Setting
from kempe.chains.penalty.passes import Pass, kinds_of, passes_of
from kempe.kernels.chains.sum_moves import KEMPE
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array

_HIGH_PRICE, _LEAST_PRICE, _PRICE_STEP = 10.0, 0.1, 0.75
# A high price keeps a start as unlike the others as it was. Lower ones get it out of dead ends.
_REPAIR_PRICES = 1.2, 0.4, 0.6, 1.2, 0.15, 0.25, 0.4, 1.2
# The steps of a trial, the most of them, and how many times as long a chain may take in one.
_TRIAL_STEPS, _MOST_TRIAL_STEPS, _TRIAL_PATIENCE = 8_000, 200_000, 16
# A lower price is worth this loss of speed: only excursions make the chain irreducible.
_GOOD_ENOUGH = 0.8
_SELDOM = 0.2
# Each kind of move and each pass keeps about this share, however little it seems to do.
_LEAST_CHANCE, _LEAST_SWEEPS = 0.03, 0.2
_MOST_SWEEPS = 4
_ENOUGH, _MOST_REPEATS = 300, 6


def temptation(problem: Problem) -> float:
    """The most that a vertex under a rule can gain by its weights and its soft edges."""
    gains = np.zeros(problem.n)
    if problem.has_weights:
        gains += np.ptp(problem.log_weights, axis=1)
    if problem.has_soft_edges:
        costs = np.nan_to_num(problem.clash_costs, posinf=0.0)
        gains += np.bincount(problem.graph.indices, costs, problem.n)
    return float((gains if problem.has_gaps else gains[problem.sums.members]).max(initial=0))


def _first_mix(problem: Problem) -> Array:
    mix = np.array([1.0, 1.0, 1.0, 1.0]) * [1, problem.has_sums, *[problem.hard.graph.m > 0] * 2]
    return np.asarray(mix / mix.sum())


def repaired(
    problem: Problem, colorings: Array, key: np.uint64, limit: float, runtime: Runtime
) -> tuple[Array, Array]:
    """Each proper coloring, changed until it keeps the rules or `limit` is spent; and which do."""
    rows, pending = colorings.copy(), np.arange(len(colorings))
    # Weights and soft edges would only pull against the rules.
    hard, routes = problem.hard, passes_of(problem)
    chains, mix = PenaltyChains(hard, colorings, key), _first_mix(problem)
    for number in count():
        valid = chains.valid
        rows[pending[valid]], pending = chains.read()[valid], pending[~valid]
        if not pending.size or chains.work >= limit:
            return rows, ~np.isin(np.arange(len(rows)), pending)
        chains.select(np.flatnonzero(~valid))
        # Each price is kept for a number of rounds that doubles whenever the list starts again.
        turn = int(math.log2(1 + number / (8 * len(_REPAIR_PRICES))))
        stage = (number - 8 * len(_REPAIR_PRICES) * (2**turn - 1)) // (8 * 2**turn)
        for route, *_ in routes:
            setting = Setting(route, _HIGH_PRICE * _REPAIR_PRICES[stage], mix)
            chains.walk(setting, 1 + 1000 / problem.n, runtime)
    raise AssertionError


def tuned(
    chains: PenaltyChains, needs_kempe: bool, limit: float, runtime: Runtime
) -> tuple[Setting, ...]:
    """The settings of a round, from trials on copies of the first of `chains`."""
    routes = passes_of(chains.problem)
    trials = _Trials(chains, limit / len(routes), runtime)
    settings, speeds = zip(
        *(max(map(trials.best, forms), key=lambda found: found[1]) for forms in routes), strict=True
    )
    if needs_kempe and settings[0].mix[KEMPE] < 10 * _LEAST_CHANCE:
        mix = settings[0].mix + 10 * _LEAST_CHANCE * np.eye(4)[KEMPE]
        settings = replace(settings[0], mix=mix / mix.sum()), *settings[1:]
    lengths = np.maximum(np.array(speeds) / max(speeds), _LEAST_SWEEPS)
    # Where a sweep changes little, a round has several, and the diagnosis less to look at.
    lengths *= np.clip(0.5 / (lengths @ speeds * chains.step_work), 0.5, _MOST_SWEEPS)
    return tuple(
        trials.measured(trials.measured(replace(each, sweeps=x))[0])[0]
        for each, x in zip(settings, lengths.tolist(), strict=True)
    )


class _Trials:
    """Short runs that measure how far a setting takes a chain for each unit of work."""

    def __init__(self, chains: PenaltyChains, limit: float, runtime: Runtime) -> None:
        n, q = chains.problem.n, chains.problem.q
        # A broken quota is mended by one move among q².
        steps = min(max(_TRIAL_STEPS, 4 * q * q, n / 2), _MOST_TRIAL_STEPS)
        steps = max(min(steps, limit / (100 * chains.step_work)), 100)
        copies = int(np.clip(steps / max(n, q * q), 2, 32))
        self._chains, self._runtime = chains.copies(np.zeros(copies, int)), runtime
        self._sweeps, self._most = steps / copies / n, _MOST_REPEATS * steps * chains.step_work

    def best(self, route: Pass) -> tuple[Setting, float]:
        """A good setting and its speed: first the price, then the mix, then the price again."""
        problem = self._chains.problem
        high, mix = _HIGH_PRICE + temptation(problem), _first_mix(problem)
        setting, speed = self._descend(Setting(route, high, mix, 1.0, self._sweeps))
        if route.worm:
            return setting, speed
        pure = [replace(setting, mix=0.9 * row + 0.1 * mix) for row in np.eye(4)[mix > 0]]
        speeds = np.array([self.measured(each)[1] for each in pure])
        mix = np.zeros(4)
        mix[_first_mix(problem) > 0] = (speeds / speeds.max()) ** 4
        mix[mix < 0.2] = 0
        mix[:2] += _LEAST_CHANCE * np.array([not route.paired, problem.has_sums])
        price = setting.price / _PRICE_STEP**2
        return self._descend(replace(setting, price=price, mix=mix / mix.sum()))

    def _descend(self, setting: Setting) -> tuple[Setting, float]:
        """The lowest price, from this one down, at which the chain is about as quick as at any."""
        best, fastest = (setting, 0.0), 0.0
        while setting.price > _LEAST_PRICE:
            setting, speed = self.measured(setting)
            fastest = max(fastest, speed)
            if speed >= _GOOD_ENOUGH * fastest:
                best = setting, speed
            elif speed < fastest / 2 and setting.share < _SELDOM:
                break
            quiet = setting.share > 0.999 and setting.price > _HIGH_PRICE / 2
            setting = replace(setting, price=setting.price * _PRICE_STEP ** (1 + quiet))
        return best

    def measured(self, setting: Setting) -> tuple[Setting, float]:
        """The setting with its measured share, and the vertices that it displaces for each work."""
        chains, work = self._chains, self._chains.work
        setting = replace(setting, patience=_TRIAL_PATIENCE * max(setting.sweeps, self._sweeps))
        distance, spacings = 0.0, []
        while (
            len(spacings) < _MOST_REPEATS and distance < _ENOUGH and chains.work - work < self._most
        ):
            before = chains.read()
            spacings.append(1 / chains.visit(setting, self._runtime))
            distance += _jump(chains.problem, before, chains.read())
            setting = replace(setting, share=1 / float(np.mean(spacings)))
        return setting, float(distance / (chains.work - work + 1))


def _jump(problem: Problem, before: Array, after: Array) -> float:
    """Half the squared distance between the tables that count each kind of vertex in each color."""
    rows, vertices = np.nonzero(before != after)
    codes = (rows * problem.n + kinds_of(problem)[vertices]) * problem.q
    cells = np.concatenate([codes + colors[rows, vertices] for colors in (before, after)])
    changes = np.bincount(np.unique(cells, return_inverse=True)[1], np.repeat([1, -1], rows.size))
    # Trades within a kind leave the table as it is, but they are not worthless.
    return float(changes @ changes / 2 + rows.size / 100 + 1e-3)
