"""One stage of a pilot: it screens every vertex for slowness, and traces a watch list."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.chains.diagnostics import relaxation_times
from kempe.chains.hubs import freedom
from kempe.chains.layout import layout_of
from kempe.chains.moves import Moves
from kempe.chains.observer import Observer
from kempe.chains.sites import Glauber
from kempe.kernels.jit import Array
from kempe.model.problem import Problem
from kempe.runtime import Runtime

# A stage passes if it lasts this many relaxation times.
TIMES_IN_A_STAGE = 16
SNAPSHOTS = 64
_SCREENINGS = 8
_STALEST, _TIGHTEST, _AT_RANDOM = 256, 64, 64
# Every pair among this many of the watched vertices of highest degree is traced.
_ALL_PAIRED = 24


@dataclass(frozen=True)
class Stage:
    """Times are in rounds. `staleness` has an entry for every vertex."""

    rounds: int
    # How much more often a vertex agreed with its own past than with another chain's.
    staleness: Array
    # The relaxation time of each watched vertex's slowest statistic.
    times: Array
    # The longest of those, of all statistics pooled, and the time between snapshots.
    relaxation: float
    round_work: float


def whole_snapshots(rounds: float) -> int:
    """The next length that a stage can have."""
    unit = _SCREENINGS if rounds <= SNAPSHOTS else SNAPSHOTS
    return unit * math.ceil(rounds / unit)


def run_stage(
    problem: Problem, chains: Glauber, moves: Moves, rounds: int, watched: Array, runtime: Runtime
) -> Stage:
    """Advance the chains by `rounds`, and measure them.

    A stage that is a little too short goes on while it has snapshots to spare.
    """
    movers = np.sort(layout_of(problem).order[moves.movers])
    screen = Observer(problem, np.arange(problem.n), movers, moves.twins)
    trace = _tracer(problem, moves, watched)
    snapshots, traces, work, previous = min(rounds, SNAPSHOTS), [], 0.0, np.empty(0)
    spacing, excess = rounds // snapshots, np.zeros(screen.subjects.size, np.int16)
    for snapshot in range(SNAPSHOTS):
        work += moves.run(chains, spacing, runtime)
        traces.append(trace(chains))
        if snapshot % (snapshots // _SCREENINGS) == 0:
            current = screen(chains)
            for chain, earlier in enumerate(previous):
                excess += current[chain] == earlier
                excess -= current[chain - 1] == earlier
            previous = current
        if len(traces) >= snapshots and len(traces) % _SCREENINGS == 0:
            measured = relaxation_times(np.array(traces)) if watched.size else np.zeros(1)
            if not len(traces) < TIMES_IN_A_STAGE * measured.max() <= SNAPSHOTS:
                break
    staleness, times = excess[: problem.n].copy(), np.zeros(watched.size)
    np.maximum.at(staleness, screen.subjects[problem.n :], excess[problem.n :])
    np.maximum.at(times, np.searchsorted(watched, trace.subjects), spacing * measured[:-1])
    rounds = spacing * len(traces)
    return Stage(rounds, staleness, times, spacing * max(1.0, measured.max()), work / rounds)


def _tracer(problem: Problem, moves: Moves, watched: Array) -> Observer:
    if not moves.movers.size:
        return Observer(problem, watched, watched[:0], moves.twins)
    highest = watched[np.argsort(-problem.graph.degrees[watched], kind="stable")[:_ALL_PAIRED]]
    all_pairs = highest[np.array(np.triu_indices(highest.size, 1))]
    twins = moves.twins[:, np.isin(moves.twins[0], watched)]
    return Observer(problem, watched, watched, np.hstack([all_pairs, twins]))


def watch_list(problem: Problem, staleness: Array, rng: np.random.Generator) -> Array:
    """The stalest vertices, those with the least freedom, and some at random; ascending."""
    if problem.n <= _STALEST + _TIGHTEST + _AT_RANDOM:
        return np.arange(problem.n)
    # It lies between 0 and 1/2, so it only breaks ties in staleness.
    tightness = 1 / (2 + freedom(problem))
    suspects = _largest(staleness + tightness, _STALEST), _largest(tightness, _TIGHTEST)
    return np.unique(np.concatenate([*suspects, rng.integers(problem.n, size=_AT_RANDOM)]))


def _largest(values: Array, count: int) -> Array:
    """The positions of the largest values. Ties go to the first, on every machine."""
    threshold = np.partition(values, -count)[-count]
    above, tied = np.flatnonzero(values > threshold), np.flatnonzero(values == threshold)
    return np.append(above, tied[: count - above.size])
