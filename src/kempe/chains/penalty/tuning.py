"""Tuning the penalty chain, for the largest expected squared jump distance per unit of cost.

Any penalty for violations and any mix of moves give the right law. They are fixed before the
convergence diagnostics begin.
"""

from typing import NamedTuple

import numpy as np

from kempe.chains.penalty.engine import PenaltyChains
from kempe.chains.penalty.passes import bulks, kinds_of, scans_of
from kempe.kernels.chains.sum_moves import KEMPE, TRADE, Scan
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array

_ONLY = np.eye(4)
_LEAST_PRICE, _PRICE_STEP = 0.1, 0.75
# The fewest and the most steps of a trial, and how many times as long a chain may take in one.
_TRIAL_STEPS, _PATIENCE = (8_000, 200_000), 16
# A trial is repeated until its jump is large enough to be known to about 10%.
_LARGE_JUMP, _MOST_REPEATS = 300, 6
# Heavy vertices are the slowest and count for more, but one of them must not be all that counts.
_BULKIEST = 4
# A lower price is worth this loss of speed, or where it has no other use needs this gain.
_GOOD_ENOUGH, _CLEARLY_BETTER = 0.7, 1.1
# Shares of visits. Below the first, a share cannot be measured. Below the second, a loss of speed
# is due to long excursions, not noise. Above the third, excursions may be too rare to count on.
_LEAST_VISITS, _FEW_VISITS, _MANY_VISITS = 0.02, 0.2, 0.5
# The pass that moves heavy vertices goes down to this share of visits, since they move too seldom
# to show in its speed.
_VISITS_FOR_HEAVY = 0.015
# Each kind of move and each pass keeps about this share, however little it seems to do.
_LEAST_CHANCE, _LEAST_SWEEPS = 0.03, 0.2
# A round should displace this share of the vertices, within a range of sweeps.
_JUMP_OF_A_ROUND, _SWEEPS = 0.5, (0.5, 10)


class _Measurement(NamedTuple):
    """The outcome of a trial run of one pass over the vertices.

    `scan.share` is the observed fraction of steps that end in a valid coloring. `speed` is the
    squared jump distance per estimated nanosecond, and `jump` is that distance per step.
    """

    scan: Scan
    speed: float = 0.0
    jump: float = 0.0


class Tuner:
    """Tunes the penalty and the move probabilities of penalty chains, by short trial runs.

    The trials run on copies of the first of `chains`, and cost about `limit` estimated nanoseconds
    of one core in all.
    """

    def __init__(
        self, chains: PenaltyChains, key: np.uint64, limit: float, runtime: Runtime
    ) -> None:
        problem, step = chains.problem, chains.step_work
        n, q = problem.n, problem.q
        # A broken quota is mended by one move among q².
        steps = float(np.clip(max(4 * q * q, n / 16), *_TRIAL_STEPS))
        steps = max(min(steps, limit / len(scans_of(problem)) / (200 * step)), 100)
        copies = max(int(steps / max(1.5 * n, q * q)), 1)
        self._chains = PenaltyChains(problem, chains.read()[:1], copies, key)
        self._chains.model, self._runtime = chains.model, runtime
        self._sweeps, self._most = steps / copies / n, _MOST_REPEATS * steps * step

    def tuned(self, needs_kempe: bool) -> tuple[Scan, ...]:
        """Return the passes of a round, each with a tuned penalty, mix of moves and length.

        With `needs_kempe`, at least a fifth of the first pass's moves are Kempe swaps.
        """
        trials = [self._best(scan) for scan in scans_of(self._chains.problem)]
        scans, speeds, jumps = map(list, zip(*trials, strict=True))
        if needs_kempe:
            scans[0] = scans[0]._replace(mix=0.8 * scans[0].mix + 0.2 * _ONLY[KEMPE])
        lengths = np.maximum(np.array(speeds) / max(speeds), _LEAST_SWEEPS)
        if scans[0].share > _MANY_VISITS:
            # The quickest chain may always keep the rules, but only excursions make it irreducible.
            scans, lengths = [*scans, self._exploring(scans[0])], np.append(lengths, _LEAST_SWEEPS)
        # Only the flatter pass moves heavy vertices, and too seldom for trials to show it.
        lengths[[scan.steepness < 1 for scan in scans]] = lengths.sum() / 2
        lengths *= np.clip(_JUMP_OF_A_ROUND / (lengths[: len(jumps)] @ jumps), *_SWEEPS)
        return tuple(map(self._resized, scans, lengths.tolist()))

    def _resized(self, scan: Scan, sweeps: float) -> Scan:
        return scan._replace(sweeps=sweeps, patience=_PATIENCE * max(sweeps, self._sweeps))

    def _best(self, scan: Scan) -> _Measurement:
        """Tune one pass's penalty, then its mix of moves, then its penalty again."""
        trial, useful = self._descend(self._resized(scan, self._sweeps)), scan.mix > 0
        if useful.sum() == 1:
            return trial
        speeds = np.zeros(4)
        for kind in np.flatnonzero(useful):
            mostly = 0.1 * scan.mix + 0.9 * _ONLY[kind]
            speeds[kind] = self._measured(trial.scan._replace(mix=mostly)).speed
        mix = np.where(speeds > _GOOD_ENOUGH * speeds.max(), (speeds / speeds.max()) ** 4, 0)
        mix[0] += _LEAST_CHANCE * useful[0]
        # In a large problem a trade waits for memory, and costs as much as many recolorings.
        mix[TRADE] += _LEAST_CHANCE * useful[TRADE] * min(1, 1e4 / scan.order.size)
        price = trial.scan.price / _PRICE_STEP**2
        # Without loads the first pass needs no excursions of its own: `_exploring` supplies them.
        needs_excursions = scan.paired or scan.strata.size or self._chains.problem.sums.has_loads
        tolerance = _GOOD_ENOUGH if needs_excursions else _CLEARLY_BETTER
        return self._descend(trial.scan._replace(price=price, mix=mix / mix.sum()), tolerance)

    def _exploring(self, scan: Scan) -> Scan:
        """Return `scan` with more recolorings, and a penalty so low that rules often break."""
        scan = scan._replace(mix=(scan.mix + _ONLY[0]) / 2)
        while scan.share > _MANY_VISITS and scan.price > _LEAST_PRICE:
            scan = self._measured(scan._replace(price=scan.price * _PRICE_STEP)).scan
        return scan

    def _descend(self, scan: Scan, tolerance: float = _GOOD_ENOUGH) -> _Measurement:
        """Lower the penalty geometrically until the chain slows down or is seldom valid.

        Return the trial with the lowest penalty whose squared jump distance per unit of cost was at
        least `tolerance` times the best before it.
        """
        best = trial = self._measured(scan)
        # One large pool has enough visits even at a far smaller share.
        fastest, thousands = best.speed, 1 if scan.paired else np.clip(len(scan.order) / 1e3, 1, 20)
        while (price := trial.scan.price * _PRICE_STEP) > _LEAST_PRICE:
            scan, speed, _ = trial = self._measured(trial.scan._replace(price=price))
            if scan.steepness < 1 and scan.share >= _VISITS_FOR_HEAVY:
                best = trial
                continue
            is_slow = speed < fastest / 2 and scan.share < _FEW_VISITS
            if is_slow or scan.share * thousands < _LEAST_VISITS:
                break
            best, fastest = trial if speed >= tolerance * fastest else best, max(fastest, speed)
        return best

    def _measured(self, scan: Scan) -> _Measurement:
        chains, before = self._chains, self._chains.read()
        chains.work, chains.walkers.counts[:] = 1.0, 0
        for _ in range(_MOST_REPEATS):
            chains.scans = (scan,)
            chains.advance(chains.problem.n, self._runtime)
            steps, visits = (1 + chains.walkers.counts.sum(axis=0)).tolist()
            scan = scan._replace(share=visits / steps)
            jump = _squared_jump(chains.problem, before, chains.read())
            if jump >= _LARGE_JUMP or chains.work >= self._most:
                break
        return _Measurement(scan, jump / chains.work, jump / steps)


def _squared_jump(problem: Problem, before: Array, after: Array) -> float:
    """The squared jump distance between two states, ignoring swaps of exchangeable vertices.

    It is about half the squared Euclidean distance between their tables of total load, by class of
    exchangeable vertices and by color, summed over the chains. Large entries are clipped.
    """
    rows, vertices = np.nonzero(before != after)
    codes = (rows * problem.n + kinds_of(problem)[vertices]) * problem.q
    cells = np.concatenate([codes + colors[rows, vertices] for colors in (before, after)])
    sizes = bulks(problem)[vertices].clip(1, _BULKIEST)
    changes = np.bincount(np.unique(cells, return_inverse=True)[1], np.append(sizes, -sizes))
    changes = changes.clip(-_BULKIEST, _BULKIEST)
    # Trades within a kind leave the table as it is, but they are not worthless.
    return float(changes @ changes / 2 + rows.size / 100 + 1e-3)
