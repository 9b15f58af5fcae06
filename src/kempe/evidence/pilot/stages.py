"""One stage of a pilot: it screens every vertex for autocorrelation, and traces the slowest."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.chains.engine import Engine
from kempe.evidence.conditions.autocorrelation import indicators, relaxation_times
from kempe.evidence.pilot.observer import NO_PAIRS, Observer
from kempe.evidence.strata import count_in_strata
from kempe.evidence.suspects import freedom
from kempe.evidence.thresholds import TIMES_IN_A_STAGE, TRACED_VERTICES
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.typing import Array

SNAPSHOTS, _MOST_SNAPSHOTS = 64, 96
_SCREENINGS = 8
_TIGHTEST = _AT_RANDOM = TRACED_VERTICES // 4
_MOST_TIES, _MOST_MARKS = 2**17, 2048
_KEPT_CELLS = 2**20
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Watch:
    """The vertices, ascending, and the (2, k) pairs whose autocorrelation a pilot measures."""

    vertices: Array
    pairs: Array


@dataclass(frozen=True)
class PilotStage:
    """The measurements of one stage of a pilot. Times are in rounds.

    `staleness` has an entry for every vertex, which is high where it decorrelates slowly.
    """

    rounds: int
    # For each chain.
    round_work: float
    # Some of the states that the chains went through, and their last.
    rows: Array
    # The hubs' colors at every snapshot, unless all colors are alike.
    hub_colors: Array
    # How much more often a vertex agreed with its own past than with another chain's.
    staleness: Array
    # The vertices, ascending, whose color no chain was seen to change.
    frozen: Array
    # Pairs (2, k) that kept one color between them in some chain, the stalest first.
    ties: Array
    # Whether a statistic that was not traced kept, in each chain, what set it apart from others.
    overlooked: bool
    # The counts of colors in strata of similar vertices, at every snapshot of every chain.
    stratum_counts: Array
    # The relaxation time of each watched vertex's slowest statistic.
    times: Array
    # The longest of those, of all statistics pooled, and the time between snapshots.
    relaxation: float


def whole_snapshots(rounds: float) -> int:
    """Round a number of rounds up to a multiple of 8, or of 64 if it is above 64.

    A pilot stage of that length can record the chains' states at even intervals.
    """
    unit = _SCREENINGS if rounds <= SNAPSHOTS else SNAPSHOTS
    return unit * math.ceil(rounds / unit)


class _Screen:
    """A cheap test for autocorrelation, which compares each of a few snapshots with the last."""

    def __init__(self, statistics: int) -> None:
        self.excess, self.still = np.zeros(statistics, np.int16), np.ones(statistics, bool)
        self._previous = np.empty(0)

    def look(self, current: Array) -> None:
        for chain, earlier in enumerate(self._previous):
            same = current[chain] == earlier
            self.still &= same
            self.excess += same
            self.excess -= current[chain - 1] == earlier
        self._previous = current

    @property
    def stuck(self) -> Array:
        """For each statistic, whether it never changed in any chain, yet differs between chains."""
        return self.still & (self.excess > 0)


def run_stage(
    dynamics: Dynamics, chains: Engine, rounds: int, watch: Watch, runtime: Runtime
) -> PilotStage:
    """Advance the chains by `rounds`, and measure their autocorrelation from regular snapshots.

    The vertices and pairs in `watch` get relaxation times, and all vertices a cheap screening. The
    stage runs up to half as long again if it is a little too short for the times that it finds.
    """
    problem, renamed = dynamics.problem, dynamics.renamed
    observe, trace = Observer(problem, np.arange(problem.n), renamed), _tracer(dynamics, watch)
    screen, traces, counts, energies, histories = _Screen(observe.subjects.size), [], [], [], []
    snapshots, work, measured = min(rounds, SNAPSHOTS), 0.0, np.zeros(1)
    # Only the conditions for weights and soft edges look at more states than the last.
    kept = 0 if problem.is_uniform else _KEPT_CELLS // problem.n
    spacing, rows, hub_colors = rounds // snapshots, [], []
    stride = max(min(snapshots * chains.chains // (kept + 1), snapshots // 2), 1)
    for snapshot in range(_MOST_SNAPSHOTS):
        work += dynamics.run(chains, spacing, runtime)
        if watch.vertices.size:
            traces.append(trace(chains))
            counts.append(count_in_strata(problem, chains.read))
            energies.append(_energies(problem, chains))
        hub_colors.append(
            chains.read(dynamics.hubs[:0] if problem.interchangeable else dynamics.hubs)
        )
        if renamed.size:
            histories.append(chains.read(renamed))
        if kept and watch.vertices.size and snapshot % stride == 0:
            rows.append(chains.read())
        if snapshot % (snapshots // _SCREENINGS) == 0:
            screen.look(observe(chains))
        if (taken := snapshot + 1) >= snapshots and taken % _SCREENINGS == 0:
            if traces:
                totals = indicators(np.dstack([counts, energies]))
                measured = relaxation_times(np.dstack([traces, totals]))
            # The largest of many noisy times tends to fall as the traces grow.
            if not taken < TIMES_IN_A_STAGE * measured.max() <= 2 * SNAPSHOTS:
                break
    staleness, times = screen.excess[: problem.n].copy(), np.zeros(watch.vertices.size)
    np.maximum.at(staleness, observe.subjects[problem.n :], screen.excess[problem.n :])
    subjects = np.searchsorted(watch.vertices, trace.subjects)
    np.maximum.at(times, subjects, spacing * measured[: subjects.size])
    ties, stuck_ties = _tied_pairs(problem, renamed, histories)
    overlooked = not np.isin(observe.subjects[screen.stuck], watch.vertices).all()
    overlooked |= not np.isin(_codes(stuck_ties), _codes(watch.pairs)).all()
    return PilotStage(
        rounds=spacing * taken,
        round_work=work / (spacing * taken),
        rows=np.vstack([*rows, chains.read()]),
        hub_colors=np.vstack(hub_colors),
        staleness=staleness,
        frozen=np.flatnonzero(screen.still[: problem.n] & (problem.list_sizes > 1)),
        ties=ties,
        overlooked=overlooked,
        stratum_counts=np.vstack(counts or [np.empty(0)]),
        times=times,
        relaxation=spacing * max(1.0, measured.max()),
    )


def _energies(problem: Problem, chains: Engine) -> Array:
    """A column of the chains' energies, which can show a slow mode that is faint at each vertex."""
    return chains.energies()[:, None] if problem.has_soft_edges else np.empty((chains.chains, 0))


def _codes(pairs: Array) -> Array:
    return pairs[0] << 32 | pairs[1]


def _tied_pairs(problem: Problem, vertices: Array, histories: list[Array]) -> tuple[Array, Array]:
    """Find pairs of `vertices` that shared a color in some chain for too long to be chance.

    `histories` has a (chains, vertices) array of colors for each snapshot. Return two (2, k)
    arrays: the pairs, slowest first, and those whose agreement never changed yet differs between
    chains.

    Two vertices that are only ever renamed together have one history of colors. So sorting the
    histories finds them, whatever it is that ties them.
    """
    if vertices.size < 2:
        return NO_PAIRS, NO_PAIRS
    length = min(len(histories), 2 + math.ceil(math.log(16 * vertices.size, max(problem.q, 2))))
    found = []
    for stop in {length, len(histories)}:
        hashes = np.zeros(histories[0].shape, np.uint64)
        for colors in histories[stop - length : stop]:
            hashes = (hashes + colors) * _HASH_FACTOR
        for chain in hashes:
            # The low bits give way to the place, so that a plain sort will do.
            places = np.uint64((1 << chain.size.bit_length()) - 1)
            keys = np.sort(chain & ~places | np.arange(chain.size, dtype=np.uint64))
            is_first = np.append(True, keys[1:] ^ keys[:-1] > places)
            members = (keys & places).astype(np.int64)
            firsts = members[is_first][is_first.cumsum() - 1]
            found.append(_codes(np.array([firsts, members])[:, ~is_first]))
    codes = np.unique(np.concatenate(found))
    first, second = np.divmod(codes[:: 1 + codes.size // _MOST_TIES], 2**32)
    screen = _Screen(first.size)
    for colors in histories[:: len(histories) // (2 * _SCREENINGS) or 1]:
        screen.look(colors.take(first, axis=1) == colors.take(second, axis=1))
    stalest = np.lexsort((-screen.excess, ~screen.stuck))[:TRACED_VERTICES]
    pairs = vertices[np.array([first, second])].astype(np.int64)
    return pairs[:, stalest], pairs[:, stalest[screen.stuck[stalest]]]


def _tracer(dynamics: Dynamics, watch: Watch) -> Observer:
    problem, watched, marks = dynamics.problem, watch.vertices, NO_PAIRS
    if not problem.interchangeable:
        marked = np.intersect1d(watched, dynamics.hubs)
        marked = marked[np.argsort(-problem.graph.degrees[marked], kind="stable")]
        owners, colors = problem.allowed(marked[:_MOST_MARKS]).nonzero()
        codes = np.unique(_codes(np.array([owners, problem.color_classes[colors]])))
        owners, classes = np.divmod(codes[:_MOST_MARKS], 2**32)
        marks = np.array([marked[owners], classes])
    centers = watched if dynamics.renamed.size else watched[:0]
    return Observer(problem, watched, centers, watch.pairs, marks)


def watch_list(
    problem: Problem, stage: PilotStage, slow_pairs: Array, rng: np.random.Generator
) -> Watch:
    """Choose the vertices and pairs whose autocorrelation the pilot's next stage will measure.

    They are the slowest in `stage`, those with the fewest free colors, some at random, and the
    `slow_pairs`, (2, k), of earlier stages.
    """
    pairs = np.unique(np.hstack([stage.ties, slow_pairs]), axis=1)
    if problem.n <= TRACED_VERTICES + _TIGHTEST + _AT_RANDOM:
        return Watch(np.arange(problem.n), pairs)
    # It lies between 0 and 1/2, so it only breaks ties in staleness.
    tightness = 1 / (2 + freedom(problem))
    priority = stage.staleness + tightness
    priority[stage.frozen] += SNAPSHOTS**2
    stalest = _largest(priority, TRACED_VERTICES)
    others = _largest(tightness, _TIGHTEST), rng.integers(problem.n, size=_AT_RANDOM)
    return Watch(np.unique(np.concatenate([stalest, *others, pairs[0]])), pairs)


def _largest(values: Array, count: int) -> Array:
    """The positions of the largest values. Ties go to the first, on every machine."""
    threshold = np.partition(values, -count)[-count]
    above, tied = np.flatnonzero(values > threshold), np.flatnonzero(values == threshold)
    return np.append(above, tied[: count - above.size])
