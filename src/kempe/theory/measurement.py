"""How fast a chain mixes: exactly on a small state space, and by measurement on a large one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile
from math import inf, log
from typing import Any, Unpack

import numpy as np

from kempe.arguments import Seed, number_between, root_key, whole_number
from kempe.chains.chain import Chain
from kempe.chains.engine import repeated
from kempe.chains.layout import layout_of
from kempe.errors import BudgetError, InputError
from kempe.evidence.starts import cold_start, searched_starts, unlike_starts
from kempe.io import as_graph
from kempe.io.problems import as_problem
from kempe.kernels.rng import subkey
from kempe.model.graph import Graph
from kempe.model.keywords import Model
from kempe.model.problem import Colors, Feature, Problem
from kempe.model.renaming import renamed_within
from kempe.rules import refuse_rules
from kempe.runtime import SECOND, Progress, Runtime, make_runtime
from kempe.structure.chordal import perfect_order
from kempe.structure.obstacles import check_obstacles
from kempe.theory.convergence import MAX_CURVE_STATES, DistanceCurve
from kempe.theory.couplings import CoupledChains
from kempe.theory.inputs import TooLargeError, check_size
from kempe.theory.mixing_report import FORGOTTEN, Mixing
from kempe.theory.slow_vertices import TraceRecorder
from kempe.theory.spectrum import inverse, matrix_gap
from kempe.theory.transitions import ExactChain, VertexSets, check_chain, exact_chain
from kempe.typing import Array

MAX_SWEEPS = 10**6
MAX_SWEEPS_OF_ALL_CHAINS = 10**7
_EXACT_WORK, _FORCED_EXACT_WORK = int(10 * SECOND), int(300 * SECOND)
_SEARCH_LIMIT = 60 * SECOND
# A smaller graph gets more chains and more coupled pairs, until they hold this many vertices.
_OBSERVED_VERTICES = 200_000
# Single-site updates are cheap enough for this many times the chains.
_SINGLE_SITE_FACTOR = 4
_MOST_PAIRS = 16
# Under quotas each start takes a search, so further chains reuse them.
_MOST_SEARCHES = 8
# A maximally coupled update looks at every color.
_MOST_COUPLED_COLORS = 10_000
_NEGLIGIBLE = 1e-12
_SINGLE_SITE = ("heat-bath", "metropolis")


def measure_mixing(
    graph: Any,
    colors: Colors,
    *,
    dynamics: str = "heat-bath",
    scan: str = "systematic",
    blocks: VertexSets = None,
    sweeps: int = 100,
    chains: int | None = None,
    eps: float = 0.25,
    exact: bool | None = None,
    coupling: bool = True,
    seed: Seed = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
    **model: Unpack[Model],
) -> Mixing:
    """Measure how fast a Markov chain comes within total variation `eps` of its stationary law.

    The answer is computed exactly from the transition matrix where that takes ten seconds or less.
    Otherwise it is estimated from the autocorrelations and coupling times of independent chains,
    which can show that mixing is slow but cannot prove it fast. Exact answers and coupling times
    need hard edges, and no weights or quotas. Limits: 10⁶ sweeps, and 10⁷ for sweeps × chains.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    dynamics : str
        The update rule, as in `kempe.Chain`.
    scan : {"random", "systematic"}
        Whether each update is at a random vertex, or at the next of a fixed sequence.
    blocks : iterable of iterables, optional
        The sets of vertices that block dynamics resamples, as in `kempe.Chain`.
    sweeps : int
        The length of the run.
    chains : int, optional
        The number of chains, at least 4. The default is 8 to 256, by the graph's size.
    eps : float
        The total-variation distance to reach.
    exact : bool, optional
        True demands the exact answer, and False a measurement.
    coupling : bool
        Whether to measure coupling times too.
    seed : int or numpy.random.Generator, optional
        Equal seeds give equal results.
    threads : int, optional
        The most threads to use. The default is one for each core.
    device : {"cpu", "cuda"}
        Where the chains run.
    progress : Progress, optional
        Receives the progress, as in `kempe.sample`.
    **model
        The keywords of `kempe.Model` that `kempe.Chain` takes.

    Returns
    -------
    Mixing
        The times in sweeps, and the curves that they come from.

    Examples
    --------
    >>> measure_mixing([(0, 1), (1, 2), (2, 0)], 3).sweeps_to_mix
    inf
    >>> from kempe.generators import gnp
    >>> measure_mixing(gnp(2000, 10, seed=1), 15, seed=1).sweeps_to_forget < 10
    True
    """
    refuse_rules(None, model, "measure_mixing")
    # Both the problem and the chain read these. Only the user's own graph has edge attributes.
    graph = graph if isinstance(model.get("couplings"), str) else as_graph(graph)
    blocks = list(blocks) if isinstance(blocks, Iterator) else blocks
    problem = as_problem(graph, colors, **model)
    check_chain(problem, dynamics, scan, blocks)
    sweeps = whole_number("sweeps", sweeps, 4, MAX_SWEEPS)
    most = MAX_SWEEPS_OF_ALL_CHAINS // sweeps
    if chains is None:
        factor = _SINGLE_SITE_FACTOR if dynamics in _SINGLE_SITE else 1
        chains = min(int(np.clip(factor * _OBSERVED_VERTICES // problem.n, 8, 256)), most)
    chains = whole_number("chains", chains, 4, most)
    eps, key = number_between("eps", eps, _NEGLIGIBLE, 1), root_key(seed)
    runtime = make_runtime(threads, device, None, progress)
    check_obstacles(problem.hard)
    report = Mixing(problem.n, problem.q, dynamics, scan, eps)
    plain = problem.features <= {Feature.LISTS}
    if exact and not plain:
        raise InputError("an exact mixing time needs hard edges, and no weights or quotas")
    if exact is not False and plain:
        with suppress(*() if exact else (TooLargeError,)):
            listed = exact_chain(problem, dynamics, scan, blocks, most=MAX_CURVE_STATES)
            limit = _FORCED_EXACT_WORK if exact else _EXACT_WORK
            return _computed_exactly(report, listed, sweeps, limit, runtime)

    starts = _starts(problem, chains, subkey(key, 0), runtime)
    keywords: dict[str, Any] = {"dynamics": dynamics, "scan": scan, "blocks": blocks, **model}
    keywords |= {"seed": int(subkey(key, 1)), "threads": threads, "device": device}
    chain = Chain(graph, problem.palette, chains=chains, start=starts, **keywords)
    report = _measured(report, problem, chain, sweeps, subkey(key, 2), runtime)
    if coupling and plain and _has_coupling(problem, dynamics, scan):
        times = _coupling_times(report, problem, starts, subkey(key, 3), runtime)
        report = replace(report, coupling_times=times)
    return report


def _starts(problem: Problem, chains: int, key: np.uint64, runtime: Runtime) -> Array:
    """Find overdispersed starting colorings, one for each of the `chains`.

    With soft edges, every other start is a ground state found by search, so that an ordered phase
    can show. Under quotas, a few searched colorings are repeated.
    """
    if problem.has_rules:
        count = min(chains, _MOST_SEARCHES)
        return repeated(searched_starts(problem, count, key, _SEARCH_LIMIT, runtime), chains)
    starts = unlike_starts(problem, chains, key, _SEARCH_LIMIT, runtime)
    if problem.has_soft_edges:
        with suppress(BudgetError):
            starts[1::2] = cold_start(problem, subkey(key, 6), runtime)
            starts[1::2] = renamed_within(problem.color_classes, starts[1::2], subkey(key, 7))
    return starts


def _computed_exactly(
    report: Mixing, chain: ExactChain, sweeps: int, limit: int, runtime: Runtime
) -> Mixing:
    """Fill in `report` from the worst start's exact total-variation distance over `sweeps`.

    It raises TooLargeError if that would take more than an estimated `limit` nanoseconds.
    """
    per_sweep, distances = len(chain.sites), DistanceCurve(chain)
    work = sweeps * per_sweep * distances.work
    check_size("nanoseconds of work for this many sweeps", work, limit)
    runtime.begin("computing exact distances", work)
    steps = np.zeros(sweeps * per_sweep + 1)
    for step, distance in enumerate(takewhile(_NEGLIGIBLE.__lt__, islice(distances, steps.size))):
        steps[step] = distance
        runtime.advance(distances.work)
    mixed, curve = steps <= report.eps * (1 + _NEGLIGIBLE), steps[::per_sweep]
    classes = distances.class_sizes().size
    if classes > 1:
        relaxation = inf
    elif chain.scan == "random":
        relaxation = inverse(matrix_gap(chain.random_step())) / per_sweep
    else:
        relaxation = _decay_time(curve, _NEGLIGIBLE)
    return replace(
        report,
        colorings=len(chain.space),
        classes=classes,
        curve=curve,
        sweeps_to_mix=int(mixed.argmax()) / per_sweep if mixed.any() else inf,
        relaxation_time=relaxation,
    )


def _decay_time(curve: Array, noise: float) -> float:
    """The exponential decay time, in sweeps, of a `curve` that has one value for each sweep.

    It is measured over the second half of the sweeps before the curve falls to `noise`. It is 0 if
    that takes one sweep, and inf if the curve does not fall.
    """
    lost = np.flatnonzero(~(curve > noise))
    last = lost[0] - 1 if lost.size else curve.size - 1
    if last < 1:
        return 0.0
    fall = log(curve[last // 2] / curve[last])
    return float((last - last // 2) / fall) if fall > 1e-9 else inf


def _measured(
    report: Mixing, problem: Problem, chain: Chain, sweeps: int, key: np.uint64, runtime: Runtime
) -> Mixing:
    """Fill in `report` by running the chains for `sweeps`, and estimating their decay times.

    These come from the share of vertices that have their starting color, in excess of chance, and
    from the autocorrelations of single vertices over the second half of the run.
    """
    starts, kept = chain.array, max(sweeps // 2, 2)
    recorder = TraceRecorder(problem, starts, sweeps, kept, np.random.default_rng(key))

    def excess(colorings: Array) -> float:
        # Where colors differ, a chain that never saw a start shows how much overlap is mere chance.
        chance = 1 / problem.q if problem.interchangeable else _overlap(colorings[1:], starts[:-1])
        return _overlap(colorings, starts) - chance

    runtime.begin("running chains", sweeps)
    curve = np.full(sweeps + 1, excess(starts))
    for sweep in range(1, sweeps + 1):
        colorings = chain.run(sweeps=1).array
        curve[sweep] = excess(colorings)
        recorder.record(colorings)
        runtime.advance(1)
    times = recorder.times()
    if times is None or curve[0] == 0:
        raise InputError("nothing to measure: the search found no second coloring to compare")
    scale = curve[0]
    curve /= scale
    # Noise is judged between chains, not vertices: a Kempe move changes many vertices as one.
    noise = 4 * (colorings == starts).mean(axis=1).std(ddof=1) / len(starts) ** 0.5 / scale
    relaxation = _decay_time(curve, max(noise, FORGOTTEN / 2))
    if relaxation > sweeps:
        relaxation = inf
    forgotten = _crossing(curve, FORGOTTEN)
    slowest = max(relaxation, times.decay_time)
    return replace(
        report,
        curve=curve,
        sweeps_to_forget=forgotten,
        sweeps_to_mix=max(1.0, forgotten, slowest * log(problem.n / report.eps)),
        relaxation_time=relaxation,
        autocorrelation_time=times.median_time,
        slowest_time=times.slowest_time,
        slowest_vertex=problem.graph.nodes[times.slowest_vertex],
        slowest_curve=np.array([times.lags, times.correlations]),
    )


def _overlap(first: Array, second: Array) -> float:
    """The share of places at which two arrays of colorings agree."""
    return np.count_nonzero(first == second) / first.size


def _crossing(curve: Array, level: float) -> float:
    """The sweep at which `curve` first falls to `level`, by log-linear interpolation, or inf."""
    after = int((curve <= level).argmax())
    if after == 0:
        return inf
    if curve[after] <= 0:
        return float(after)
    return after - log(level / curve[after]) / log(curve[after - 1] / curve[after])


def _has_coupling(problem: Problem, dynamics: str, scan: str) -> bool:
    if dynamics == "kempe":
        return scan == "random" and not problem.has_lists and perfect_order(problem) is not None
    return dynamics in _SINGLE_SITE and problem.q <= _MOST_COUPLED_COLORS


def _coupling_times(
    report: Mixing, problem: Problem, starts: Array, key: np.uint64, runtime: Runtime
) -> Array:
    """The sweeps until each of a few coupled pairs meets, or inf if it did not in the run."""
    n, steps = problem.n, (report.curve.size - 1) * problem.n
    if report.scan == "random":
        coupling = CoupledChains(problem, report.dynamics)
    else:
        # Renumbered in the order of the scan, the graph is read from front to back.
        layout = layout_of(problem)
        graph = Graph.from_rows(range(n), layout.indptr, layout.indices)
        renumbered = Problem(graph, problem.palette, layout.lists)
        coupling = CoupledChains(renumbered, report.dynamics, np.arange(n))
        starts = starts.take(layout.order, axis=1)

    def meet(run: int, runtime: Runtime) -> float:
        pair = starts[[run, run - 1 if run else 1]]
        if not problem.has_lists:
            pair[1] = (pair[0].astype(np.int64) + 1) % problem.q
        return coupling.run(pair, subkey(key, run), steps, runtime) / n

    runtime.begin("coupling pairs of chains")
    runs = int(np.clip(_OBSERVED_VERTICES // n, 1, min(len(starts), _MOST_PAIRS)))
    return np.fromiter(runtime.map_locally(meet, range(runs)), float)
