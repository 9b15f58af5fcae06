"""How many chains a Glauber sweep packs into a SIMD vector, and its forecast running time."""

from typing import NamedTuple

from kempe.kernels.chains.potts_updates import COLORS_AT_ONCE
from kempe.model.problem import Problem, fact
from kempe.runtime.costs import lane_bytes, potts_update_work, update_work

CACHE_LINE = 64
# A graph with more vertices repays the compiling of a kernel that suits it better.
LARGE = 5000
# Metropolis lanes draw from 16 random bits, and count along a list for each color that it lacks.
_METROPOLIS_COLORS, _LISTED_METROPOLIS_COLORS = 4096, 256


class SweepKind(NamedTuple):
    """The properties of a problem and update rule that decide a sweep's kernel and its cost."""

    n: int
    q: int
    mean_degree: float
    listed: bool
    # Whether every edge is hard and there are no weights.
    uniform: bool
    # Whether there are weights, or unequal couplings.
    uneven: bool
    metropolis: bool

    def lanes(self, chains: int) -> int:
        """How many of these chains share a SIMD vector, or 1 for scalar code."""
        n, q, _, listed, uniform, _, metropolis = self
        by_masks = uniform and not metropolis and q <= COLORS_AT_ONCE
        if metropolis:
            able = q <= (_LISTED_METROPOLIS_COLORS if listed else _METROPOLIS_COLORS)
        else:
            able = uniform or q <= COLORS_AT_ONCE
        if not able or chains < (3 if metropolis or by_masks else 12):
            return 1
        # Each width costs a compilation, which a narrower one repays only on a large graph.
        narrow = [size for size in ((4, 8) if by_masks else (16,)) if chains <= size and n > LARGE]
        return min([*narrow, CACHE_LINE // (lane_bytes(q) if by_masks or q > 256 else 1)])

    def update_work(self, lanes: int) -> float:
        """Return the cost of one single-site update of one chain, in estimated nanoseconds.

        `lanes` is the number of chains that share a SIMD vector.
        """
        n, q, degree, _, uniform, uneven, metropolis = self
        if uniform and not (metropolis and lanes > 1):
            return update_work(n, degree, q, lanes)
        return potts_update_work(n, degree, q, lanes, metropolis, uneven)


def sweep_kind(problem: Problem, metropolis: bool) -> SweepKind:
    couplings, shape = problem.couplings, (problem.n, problem.q, mean_degree(problem))
    uneven = problem.has_weights or bool((couplings != couplings[:1]).any())
    return SweepKind(*shape, problem.has_lists, problem.is_uniform, uneven, metropolis)


@fact
def sweep_work(problem: Problem, chains: int, metropolis: bool = False) -> float:
    """Return the cost of one Glauber sweep of one chain, when `chains` chains run together.

    It is in estimated nanoseconds of one core. If the chains do not fill one SIMD vector, they
    share the cost of its empty lanes.
    """
    kind = sweep_kind(problem, metropolis)
    lanes = kind.lanes(chains)
    return problem.n * kind.update_work(lanes) * max(1, lanes / max(chains, 1))


def mean_degree(problem: Problem) -> float:
    return 2 * problem.graph.m / max(problem.n, 1)
