"""Bringing colorings within the rules, and tuning the penalty chain.

Any price and any mix of moves give the right law. They are chosen for the largest expected squared
jump distance for the work, and are fixed before the diagnosis begins.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from kempe.chains.penalty.engine import PenaltyChains, Setting
from kempe.chains.penalty.passes import Pass, bulks, kinds_of, passes_of
from kempe.kernels.chains.sum_moves import KEMPE, TRADE
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array

_LEAST_PRICE, _PRICE_STEP = 0.1, 0.75
# A high price keeps a start as unlike the others as it was. Lower ones get it out of dead ends.
_REPAIR_PRICES = 3.0, 1.0, 3.0, 0.6, 1.0, 3.0, 0.2, 0.4, 0.7, 3.0
# The fewest and the most steps of a trial, and how many times as long a chain may take in one.
_TRIAL_STEPS, _PATIENCE = (8_000, 200_000), 16
# A trial is repeated until its jump is large enough to be known to about 10%.
_LARGE_JUMP, _MOST_REPEATS = 300, 6
# Heavy vertices are the slowest and count for more, but one of them must not be all that counts.
_BULKIEST = 4
# A lower price is worth this loss of speed.
_GOOD_ENOUGH = 0.7
# Below this share of visits, a loss of speed is due to long excursions and not to noise.
_FEW_VISITS = 0.2
# Above this share, excursions may be too rare to count on.
_MANY_VISITS = 0.5
# A smaller share cannot be measured, in one pool or in many.
_LEAST_SHARES = 0.001, 0.03
# The pass that moves heavy vertices goes down to this share of visits, whatever its speed.
_VISITS_FOR_HEAVY = 0.04
# Each kind of move and each pass keeps about this share, however little it seems to do.
_LEAST_CHANCE, _LEAST_SWEEPS = 0.03, 0.2
# A round should displace this share of the vertices, within a range of sweeps.
_JUMP_OF_A_ROUND, _JUMP_OF_A_PASS, _SWEEPS = 0.5, 30, (0.5, 10)


def temptation(problem: Problem) -> float:
    """The most log weight that one vertex under a rule can gain from weights and soft edges."""
    gains = np.zeros(problem.n)
    if problem.has_weights:
        gains += np.ptp(problem.log_weights, axis=1)
    if problem.has_soft_edges:
        costs = np.nan_to_num(problem.clash_costs, posinf=0.0)
        gains += np.bincount(problem.graph.indices, costs, problem.n)
    return float((gains if problem.has_gaps else gains[problem.sums.members]).max(initial=0))


def _first_setting(problem: Problem, route: Pass) -> Setting:
    """The starting point for tuning: a high penalty, and equal rates for the useful moves."""
    has_edges, is_first = problem.hard.graph.m > 0, route is passes_of(problem)[0]
    mix = np.array([is_first or has_edges, problem.has_sums, has_edges, has_edges], float)
    mix = np.eye(4)[0] if route.worm else mix / mix.sum()
    bounds = problem.sums.lows.size + problem.gaps.size
    return Setting(
        route, 2 + math.log1p(bounds) / 2 + temptation(problem) / route.factors.min(initial=1), mix
    )


def repaired(
    problem: Problem, colorings: Array, key: np.uint64, limit: float, runtime: Runtime
) -> tuple[Array, Array]:
    """Each proper coloring, changed until it keeps the rules or `limit` is spent; and which do."""
    rows, pending = colorings.copy(), np.arange(len(colorings))
    chains = PenaltyChains(problem, colorings, key)
    for setting in _repair_settings(problem):
        if (valid := chains.valid).any():
            rows[pending[valid]], pending = chains.read()[valid], pending[~valid]
            chains.select(np.flatnonzero(~valid))
        if not pending.size or chains.work >= limit:
            break
        chains.walk(setting, 1 + 1000 / problem.n, runtime)
    return rows, ~np.isin(np.arange(len(rows)), pending)


def _repair_settings(problem: Problem) -> Iterator[Setting]:
    """Yield rounds at each penalty in turn, doubling their number after each cycle."""
    settings = [_first_setting(problem, route) for route in passes_of(problem)]
    # Recolorings are the quickest way to mend the sizes of the classes.
    yield from [replace(settings[0], price=3 * settings[0].price, mix=np.eye(4)[0])] * 6
    for turn in count(3):
        for factor in _REPAIR_PRICES:
            for _ in range(2**turn):
                yield from (replace(each, price=factor * each.price) for each in settings)


def tuned(
    chains: PenaltyChains, needs_kempe: bool, limit: float, runtime: Runtime
) -> tuple[Setting, ...]:
    """The price, moves and length of each pass, from trials on copies of the first of `chains`."""
    problem, routes = chains.problem, passes_of(chains.problem)
    trials = _Trials(chains, limit / len(routes), runtime)
    found = [trials.best(route) for route in routes]
    first, speed = found[0]
    if needs_kempe:
        first = replace(first, mix=0.8 * first.mix + 0.2 * np.eye(4)[KEMPE])
        found[0] = first, speed
    if first.share > _MANY_VISITS:
        # The quickest chain may always keep the rules, but only excursions make it irreducible.
        found[0] = replace(first, price=first.price / _PRICE_STEP), speed
        found.append((trials.exploring(found[0][0]), 0.0))
    settings, speeds = zip(*found, strict=True)
    lengths = np.maximum(np.array(speeds) / max(speeds), _LEAST_SWEEPS)
    # Under several rules only the flatter pass moves heavy vertices, too seldom for trials to show.
    lengths[[each.route.steepness < 1 for each in settings]] = lengths.sum() / 2
    # Each pass takes Python some time, so a round of many passes over few vertices is made longer.
    longer = min(_JUMP_OF_A_PASS * len(routes) / problem.n, 2) * (len(routes) > 3)
    jump = (lengths * speeds) @ [each.step_work for each in settings]
    lengths *= np.clip(max(_JUMP_OF_A_ROUND, longer) / jump, *_SWEEPS)
    resized = (replace(each, sweeps=x) for each, x in zip(settings, lengths.tolist(), strict=True))
    return tuple(trials.measured(each)[0] for each in resized)


class _Trials:
    """Short runs that measure a setting's squared jump distance for each unit of work."""

    def __init__(self, chains: PenaltyChains, limit: float, runtime: Runtime) -> None:
        n, q = chains.problem.n, chains.problem.q
        # A broken quota is mended by one move among q².
        steps = float(np.clip(max(4 * q * q, n / 16), *_TRIAL_STEPS))
        steps = max(min(steps, limit / (200 * chains.step_work)), 100)
        copies = max(int(steps / max(1.5 * n, q * q)), 1)
        self._chains, self._runtime = chains.copies(np.zeros(copies, int)), runtime
        self._sweeps, self._most = steps / copies / n, _MOST_REPEATS * steps * chains.step_work

    def best(self, route: Pass) -> tuple[Setting, float]:
        """Tune the penalty, then the mix of moves, then the penalty. Return a setting and speed."""
        problem = self._chains.problem
        first = replace(_first_setting(problem, route), sweeps=self._sweeps)
        setting, speed = self._descend(first)
        if np.count_nonzero(first.mix) == 1:
            return setting, speed
        speeds = np.zeros(4)
        for kind in np.flatnonzero(first.mix):
            mostly = 0.1 * first.mix + 0.9 * np.eye(4)[kind]
            speeds[kind] = self.measured(replace(setting, mix=mostly))[1]
        mix = np.where(speeds > _GOOD_ENOUGH * speeds.max(), (speeds / speeds.max()) ** 4, 0)
        mix[0] += _LEAST_CHANCE * (first.mix[0] > 0)
        # In a large problem a trade waits for memory, and costs as much as many recolorings.
        mix[TRADE] += _LEAST_CHANCE * (first.mix[TRADE] > 0) * min(1, 1e4 / problem.n)
        price = setting.price / _PRICE_STEP**2
        return self._descend(replace(setting, price=price, mix=mix / mix.sum()))

    def exploring(self, setting: Setting) -> Setting:
        """The setting with more recolorings, and a penalty so low that violations are common."""
        setting = replace(setting, mix=(setting.mix + np.eye(4)[0]) / 2)
        while setting.share > _MANY_VISITS and setting.price > _LEAST_PRICE:
            setting = self.measured(replace(setting, price=setting.price * _PRICE_STEP))[0]
        return setting

    def _descend(self, setting: Setting) -> tuple[Setting, float]:
        """The lowest penalty, from the setting's down, at which the chain is near its top speed."""
        best, fastest = (setting, 0.0), 0.0
        while setting.price > _LEAST_PRICE:
            setting, speed = self.measured(setting)
            if best[1] and setting.share < _LEAST_SHARES[setting.route.paired]:
                break
            fastest = max(fastest, speed)
            for_heavy = setting.route.steepness < 1 and setting.share > _VISITS_FOR_HEAVY
            if speed >= _GOOD_ENOUGH * fastest or for_heavy:
                best = setting, speed
            elif speed < fastest / 2 and setting.share < _FEW_VISITS:
                break
            setting = replace(setting, price=setting.price * _PRICE_STEP)
        return best

    def measured(self, setting: Setting) -> tuple[Setting, float]:
        """The setting with its measured share, and its squared jump for each unit of work."""
        chains, spacings = self._chains, []
        before, work, steps = chains.read(), chains.work, chains.steps
        setting = replace(setting, patience=_PATIENCE * max(setting.sweeps, self._sweeps))
        for _ in range(_MOST_REPEATS):
            spacings.append(1 / chains.visit(setting, self._runtime))
            setting = replace(setting, share=1 / float(np.mean(spacings)))
            jump = _squared_jump(chains.problem, before, chains.read())
            if jump >= _LARGE_JUMP or chains.work - work >= self._most:
                break
        work = chains.work - work + 1
        return replace(setting, step_work=work / (chains.steps - steps + 1)), jump / work


def _squared_jump(problem: Problem, before: Array, after: Array) -> float:
    """The squared jump distance between two states, ignoring swaps of exchangeable vertices.

    It is half the squared distance between their tables of load by kind of vertex and by color.
    """
    rows, vertices = np.nonzero(before != after)
    codes = (rows * problem.n + kinds_of(problem)[vertices]) * problem.q
    cells = np.concatenate([codes + colors[rows, vertices] for colors in (before, after)])
    sizes = bulks(problem)[vertices].clip(1, _BULKIEST)
    changes = np.bincount(np.unique(cells, return_inverse=True)[1], np.append(sizes, -sizes))
    # Trades within a kind leave the table as it is, but they are not worthless.
    return float(changes @ changes / 2 + rows.size / 100 + 1e-3)
