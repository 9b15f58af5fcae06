"""Two copies of a chain that share their randomness, run until they meet.

Each kernel runs steps `step` to `stop`, or until the copies meet or about `work` nanoseconds are
spent. It returns the next step, the work left, and the number of vertices at which the copies then
differ, which it is given as `apart`.
"""

from typing import NamedTuple

from kempe.kernels.colorsets import allows
from kempe.kernels.jit import Word, inline, kernel
from kempe.kernels.kempe_chains import swap_chain
from kempe.kernels.problem_arrays import ProblemArrays
from kempe.kernels.rng import below, uniform
from kempe.typing import Array


class CoupledCopies(NamedTuple):
    """Two colorings as a (2, n) array, the key of their shared draws, and their dynamics."""

    pair: Array
    key: Word
    # For Kempe dynamics, each vertex's place in a perfect elimination order. For Glauber dynamics,
    # the order of a systematic scan, or nothing for a random one.
    order: Array
    metropolis: bool
    # Room for a Kempe chain, and for the (2, q) laws of a vertex's new color.
    queue: Array
    laws: Array


@kernel
def couple_kempe(
    problem: ProblemArrays, copies: CoupledCopies, step: int, stop: int, work: int, apart: int
) -> tuple[int, int, int]:
    """Advance two coupled copies of Kempe dynamics on a chordal graph, until they meet.

    A step draws one vertex v and color c. Each copy swaps the Kempe chain that gives v the color c,
    unless a neighbor earlier in the elimination order has c. It also ends at step `stop`, or after
    about `work` nanoseconds. Return the next step, the work left, and the new `apart`: the number
    of vertices at which the copies differ.
    """
    indptr, indices, q = problem.indptr, problem.indices, problem.q
    pair, key, rank, _, queue, _ = copies
    n = rank.size
    while apart and step < stop and work > 0:
        vertex, color = below(key, 2 * step, n), below(key, 2 * step + 1, q)
        step += 1
        for copy in range(2):
            colors, twin = pair[copy], pair[1 - copy]
            own = colors[vertex]
            blocked = own == color
            for slot in range(indptr[vertex], indptr[vertex + 1]):
                other = indices[slot]
                blocked |= (colors[other] == color) & (rank[other] < rank[vertex])
            work -= 20 + 2 * (indptr[vertex + 1] - indptr[vertex] + 0)
            if blocked:
                continue
            _, size = swap_chain(problem, colors, vertex, color, n, queue)
            for place in range(size):
                other = queue[place]
                agreed = colors[other] ^ own ^ color == twin[other]
                apart += agreed - (colors[other] == twin[other])
                work -= 10 + indptr[other + 1] - indptr[other]
    return step, work, apart


@inline
def _fill_law(
    neighbors: Array, lists: Array, colors: Array, vertex: int, metropolis: bool, law: Array
) -> None:
    """Set `law` to the chances of the vertex's color after one Metropolis or heat-bath update."""
    listed = 0.0
    for color in range(law.size):
        law[color] = allows(lists, vertex, color)
        listed += law[color]
    free = listed
    for other in neighbors:
        free -= law[colors[other]]
        law[colors[other]] = 0.0
    scale = 1 / (listed if metropolis else free)
    if metropolis:
        law[colors[vertex]] += listed - free
    for color in range(law.size):
        law[color] *= scale


@inline
def _draw_maximally(own: Array, twin: Array, point: float) -> int:
    """Turn a uniform `point` in [0, 1) into a color of law `own`, maximally coupled to `twin`.

    The mass that both laws share comes first, so that the same point gives both copies one color.
    """
    last = 0
    for color in range(own.size):
        point -= min(own[color], twin[color])
        if point < 0:
            return color
    for color in range(own.size):
        point -= max(own[color] - twin[color], 0.0)
        if point < 0:
            return color
        if own[color]:
            last = color
    # Only rounding leads here.
    return last


@kernel
def couple_glauber(
    problem: ProblemArrays, copies: CoupledCopies, step: int, stop: int, work: int, apart: int
) -> tuple[int, int, int]:
    """Advance two maximally coupled copies of Glauber dynamics, until they meet.

    At each step both update the same vertex, and agree on its color as often as their laws allow.
    It also ends at step `stop`, or after about `work` nanoseconds. Return the next step, the work
    left, and the new `apart`: the number of vertices at which the copies differ.
    """
    indptr, indices, lists = problem.indptr, problem.indices, problem.lists
    pair, key, order, metropolis, _, laws = copies
    n = pair.shape[1]
    while apart and step < stop and work > 0:
        vertex = order[step % n] if order.size else below(key, 2 * step, n)
        point = uniform(key, 2 * step + 1)
        step += 1
        neighbors = indices[indptr[vertex] : indptr[vertex + 1]]
        for copy in range(2):
            _fill_law(neighbors, lists, pair[copy], vertex, metropolis, laws[copy])
        apart -= pair[0, vertex] != pair[1, vertex]
        for copy in range(2):
            pair[copy, vertex] = _draw_maximally(laws[copy], laws[1 - copy], point)
        apart += pair[0, vertex] != pair[1, vertex]
        work -= 40 + 6 * (laws.shape[1] + neighbors.size)
    return step, work, apart
