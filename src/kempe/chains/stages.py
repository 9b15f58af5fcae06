"""One stage of a pilot: it screens every vertex for slowness, and traces a watch list."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.chains.diagnostics import relaxation_times
from kempe.chains.hubs import freedom
from kempe.chains.moves import Moves
from kempe.chains.observer import NO_PAIRS, Observer
from kempe.chains.sites import Glauber
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.twins import closest_twins
from kempe.typing import Array

# A stage passes if it lasts this many relaxation times.
TIMES_IN_A_STAGE = 16
SNAPSHOTS = 64
_SCREENINGS = 8
_STALEST, _TIGHTEST, _AT_RANDOM = 256, 64, 64
# Every pair among this many of the watched vertices of highest degree is traced.
_ALL_PAIRED = 24
_MOST_TIES, _MOST_MARKS = 2**17, 2048
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Watch:
    """The vertices, ascending, and the pairs (2, k) that a stage traces."""

    vertices: Array
    pairs: Array


@dataclass(frozen=True)
class Stage:
    """Times are in rounds. `staleness` and `still` have an entry for every vertex."""

    rounds: int
    # How much more often a vertex agreed with its own past than with another chain's.
    staleness: Array
    # Whether no chain was seen to change its color.
    still: Array
    # Pairs (2, k) that kept one color between them in some chain, the stalest first.
    ties: Array
    # Whether a statistic that was not traced kept, in each chain, what set it apart from others.
    overlooked: bool
    # The relaxation time of each watched vertex's slowest statistic.
    times: Array
    # The longest of those, of all statistics pooled, and the time between snapshots.
    relaxation: float
    round_work: float


def whole_snapshots(rounds: float) -> int:
    """The next length that a stage can have."""
    unit = _SCREENINGS if rounds <= SNAPSHOTS else SNAPSHOTS
    return unit * math.ceil(rounds / unit)


class _Screen:
    """Compares a few looks at many statistics, each with the look before."""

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
    def stubborn(self) -> Array:
        """Whether a statistic never changed, yet differs between chains."""
        return self.still & (self.excess > 0)


def run_stage(
    problem: Problem,
    chains: Glauber,
    moves: Moves,
    rounds: int,
    watch: Watch,
    hubs: Array,
    runtime: Runtime,
) -> tuple[Stage, Array]:
    """Advance the chains by `rounds`, and measure them. Also return the colors seen at `hubs`.

    A stage that is a little too short goes on while it has snapshots to spare.
    """
    everyone = np.arange(problem.n)
    renamed = everyone if moves.cluster else np.unique(chains.layout.order[moves.swappers])
    observe, trace = Observer(problem, everyone, renamed), _tracer(problem, moves, watch, hubs)
    screen, traces, at_hubs, histories = _Screen(observe.subjects.size), [], [], []
    snapshots, work = min(rounds, SNAPSHOTS), 0.0
    spacing = rounds // snapshots
    for snapshot in range(SNAPSHOTS):
        work += moves.run(chains, spacing, runtime)
        traces.append(trace(chains))
        at_hubs.append(chains.read(hubs))
        if renamed.size:
            histories.append(chains.read(renamed))
        if snapshot % (snapshots // _SCREENINGS) == 0:
            screen.look(observe(chains))
        if len(traces) >= snapshots and len(traces) % _SCREENINGS == 0:
            measured = relaxation_times(np.array(traces)) if watch.vertices.size else np.zeros(1)
            # The largest of many noisy times tends to fall as the traces grow.
            if not len(traces) < TIMES_IN_A_STAGE * measured.max() <= 2 * SNAPSHOTS:
                break
    staleness, times = screen.excess[: problem.n].copy(), np.zeros(watch.vertices.size)
    np.maximum.at(staleness, observe.subjects[problem.n :], screen.excess[problem.n :])
    np.maximum.at(times, np.searchsorted(watch.vertices, trace.subjects), spacing * measured[:-1])
    ties, stubborn_ties = _ties(problem, renamed, histories)
    overlooked = not np.isin(observe.subjects[screen.stubborn], watch.vertices).all()
    overlooked |= not np.isin(_codes(stubborn_ties), _codes(watch.pairs)).all()
    rounds, relaxation = spacing * len(traces), spacing * max(1.0, measured.max())
    still = screen.still[: problem.n] & (problem.list_sizes > 1)
    stage = Stage(rounds, staleness, still, ties, overlooked, times, relaxation, work / rounds)
    return stage, np.concatenate(at_hubs)


def _codes(pairs: Array) -> Array:
    return pairs[0] << 32 | pairs[1]


def _ties(problem: Problem, vertices: Array, histories: list[Array]) -> tuple[Array, Array]:
    """Pairs whose colors stayed equal for too long to be chance, and the stubborn among them.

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
    stalest = np.lexsort((-screen.excess, ~screen.stubborn))[:_STALEST]
    pairs = vertices[np.array([first, second])].astype(np.int64)
    return pairs[:, stalest], pairs[:, stalest[screen.stubborn[stalest]]]


def _tracer(problem: Problem, moves: Moves, watch: Watch, hubs: Array) -> Observer:
    watched, marks = watch.vertices, NO_PAIRS
    if not moves.renames:
        return Observer(problem, watched, watched[:0])
    by_degree = watched[np.argsort(-problem.graph.degrees[watched], kind="stable")]
    highest = by_degree[:_ALL_PAIRED]
    all_pairs = highest[np.array(np.triu_indices(highest.size, 1))]
    twins = np.array([watched, closest_twins(problem.graph, watched)[0]])
    if not problem.interchangeable:
        marked = by_degree[np.isin(by_degree, hubs)]
        owners, colors = problem.allowed(marked[:_MOST_MARKS]).nonzero()
        codes = np.unique(_codes(np.array([owners, problem.color_classes[colors]])))
        owners, classes = np.divmod(codes[:_MOST_MARKS], 2**32)
        marks = np.array([marked[owners], classes])
    return Observer(problem, watched, watched, np.hstack([all_pairs, twins, watch.pairs]), marks)


def watch_list(problem: Problem, stage: Stage, rng: np.random.Generator) -> Watch:
    """The stalest vertices and ties, the vertices with the least freedom, and some at random."""
    if problem.n <= _STALEST + _TIGHTEST + _AT_RANDOM:
        return Watch(np.arange(problem.n), stage.ties)
    # It lies between 0 and 1/2, so it only breaks ties in staleness.
    tightness = 1 / (2 + freedom(problem))
    stalest = _largest(stage.staleness + tightness + SNAPSHOTS**2 * stage.still, _STALEST)
    others = _largest(tightness, _TIGHTEST), rng.integers(problem.n, size=_AT_RANDOM)
    return Watch(np.unique(np.concatenate([stalest, *others, stage.ties[0]])), stage.ties)


def _largest(values: Array, count: int) -> Array:
    """The positions of the largest values. Ties go to the first, on every machine."""
    threshold = np.partition(values, -count)[-count]
    above, tied = np.flatnonzero(values > threshold), np.flatnonzero(values == threshold)
    return np.append(above, tied[: count - above.size])
