"""The time until two coupled copies of a chain meet, for Kempe and for Glauber dynamics.

The coupling of Kempe dynamics is that of Lemma 9 of the chordal-graph paper, corrected.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from kempe.api import sample
from kempe.arguments import Seed, number_between, root_key, whole_number
from kempe.errors import BudgetError, InputError
from kempe.kernels.rng import subkey
from kempe.kernels.theory.couplings import CoupledCopies, couple_glauber, couple_kempe
from kempe.model.arrays import arrays_of
from kempe.model.problem import Colors, Problem
from kempe.runtime import SECOND, SLICE, Runtime, make_runtime
from kempe.theory.bound import Bound
from kempe.theory.inputs import chordal_order, coloring_row, problem_of, require_chordal
from kempe.typing import Array

_NEVER = 2**61
_WORK_LIMIT = 60 * SECOND


class CoupledChains:
    """Two copies of a chain that share their randomness. `order` is None for a random scan.

    Single-site chains use the maximal coupling at each update; `kempe` needs a chordal graph.
    """

    def __init__(self, problem: Problem, dynamics: str, order: Array | None = None) -> None:
        self._problem, self._dynamics = problem, dynamics
        if dynamics == "kempe":
            order = np.argsort(chordal_order(problem, "the Kempe coupling")[0])
        self._order = np.array([] if order is None else order, np.int64)

    def run(
        self, pair: Array, key: np.uint64, steps: int, runtime: Runtime, limit: float = inf
    ) -> float:
        """Advance the (2, n) `pair` in place, and return the step at which its colorings meet.

        That is inf if they have not met after `steps` updates. `key` seeds their shared draws. It
        raises BudgetError after an estimated `limit` nanoseconds of computing.
        """
        problem, is_kempe = self._problem, self._dynamics == "kempe"
        kernel = couple_kempe if is_kempe else couple_glauber
        scratch = np.empty(problem.n, np.uint32), np.empty((2, 0 if is_kempe else problem.q))
        copies = CoupledCopies(pair, key, self._order, self._dynamics == "metropolis", *scratch)
        step, apart = 0, int(np.count_nonzero(pair[0] != pair[1]))
        while apart and step < steps:
            if limit <= 0:
                state = f"after {step:,} steps the copies still differ at {apart:,} vertices"
                raise BudgetError(f"{state}; raise budget or lower runs")
            work = int(min(SLICE, limit + 1))
            step, left, apart = kernel(arrays_of(problem), copies, step, steps, work, apart)
            limit -= work - left
            runtime.advance(work - left)
        return inf if apart else step


@dataclass(frozen=True, eq=False)
class CouplingTimes:
    """The steps until each coupled pair met (`times`), their `mean`, and its `paper_bound` ωn².

    `mean` stands beside the sharper bound Σ nq/(q − d(v)), where d(v) is the number of neighbors
    that precede v in a perfect elimination order.
    """

    times: Array = field(repr=False)
    mean: Bound
    paper_bound: int


def kempe_coupling_times(
    graph: Any,
    colors: Colors,
    runs: int = 16,
    *,
    starts: tuple[Mapping[Any, Any], Mapping[Any, Any]] | None = None,
    seed: Seed = None,
    budget: float = 1.0,
    threads: int | None = None,
) -> CouplingTimes:
    """Measure how long two coupled copies of Kempe dynamics take to meet.

    The graph is chordal, with no clique larger than q. Both copies draw the same vertex v and color
    c. Each swaps the Kempe chain of (v, c), unless a neighbor that precedes v in a perfect
    elimination order has c. By default they start from a uniform coloring and a cyclic shift of its
    colors, which differ everywhere. See Lemma 9 of the chordal-graph paper.

    Parameters
    ----------
    graph : graph-like
        Any graph that `kempe.sample` takes.
    colors : int or iterable
        The number of colors q, or their names.
    runs : int
        The number of independent pairs.
    starts : (mapping, mapping), optional
        The two proper colorings that every pair starts from.
    seed : int or numpy.random.Generator, optional
        Equal seeds give equal results.
    budget : float
        The most work, in minutes of one core.
    threads : int, optional
        The most threads to use. The default is one for each core.

    Returns
    -------
    CouplingTimes
        The `.times` in steps, and their `.mean` beside its bound.

    Examples
    --------
    >>> from kempe.generators import k_tree
    >>> result = kempe_coupling_times(k_tree(200, 3, seed=1), 5, seed=1)
    >>> result.mean.holds, result.paper_bound
    (True, 160000)
    """
    problem, runtime = problem_of(graph, colors), make_runtime(threads)
    runs = whole_number("runs", runs, 1, 10**6)
    limit = _WORK_LIMIT * number_between("budget", budget) / runs
    omega, n, q = require_chordal(problem, "the Kempe coupling"), problem.n, problem.q
    key = root_key(seed)
    if starts is None:
        (first,) = sample(problem.graph, q, seed=int(subkey(key, 0)), threads=threads).array
        rows = [first, (first.astype(np.int64) + 1) % q]
    elif isinstance(starts, Mapping) or len(starts) != 2:
        raise InputError("starts must be a pair of colorings")
    else:
        rows = [coloring_row(problem, start, "starts") for start in starts]
    coupling = CoupledChains(problem, "kempe")

    def meet(run: int, runtime: Runtime) -> float:
        pair = np.array(rows, problem.dtype)
        return coupling.run(pair, subkey(key, 1, run), _NEVER, runtime, limit)

    times = np.fromiter(runtime.map_locally(meet, range(runs)), np.int64)
    expected = float((n * q / (q - chordal_order(problem, "Lemma 9")[1].astype(float))).sum())
    mean = Bound("mean coupling time", float(times.mean()), "≤", expected)
    return CouplingTimes(times, mean, omega * n**2)
