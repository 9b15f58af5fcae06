"""Quick proofs that no coloring exists, in the user's own labels: cliques, odd cycles and more."""

import numpy as np

from kempe.errors import NoColoringError
from kempe.model.problem import Problem, fact
from kempe.structure.breadth_first import breadth_first, fundamental_cycle
from kempe.structure.cliques import crowded_clique
from kempe.structure.components import bipartite_components
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.fixed_vertices import without_taken_colors
from kempe.structure.sum_obstacles import sum_obstacle
from kempe.text import listed
from kempe.typing import Array


def check_obstacles(problem: Problem) -> None:
    """Raise NoColoringError if a quick search finds a reason. Passing proves nothing.

    Only hard edges, lists and rules can be obstacles.

    >>> from kempe.model.graph import Graph
    >>> check_obstacles(Problem(Graph("abc", [(0, 1), (1, 2), (0, 2)]), range(2)))
    Traceback (most recent call last):
    kempe.errors.NoColoringError: no coloring exists: the 3 vertices 'a', 'b' and 'c' are all
    neighbors of one another, but there are only 2 colors
    """
    if problem.contradiction:
        raise NoColoringError(problem.contradiction)
    hard = problem.hard
    if reason := _obstacle(hard.without_rules) or _gap_obstacle(hard) or sum_obstacle(hard):
        raise no_coloring(problem, reason)


def no_coloring(problem: Problem, reason: str) -> NoColoringError:
    """Return a NoColoringError that gives `reason` as the proof that no coloring exists.

    It also names the rules `together` and `apart` if the user gave them, since they have become
    merged vertices and edges that `reason` may rely on.
    """
    rules = [name for name in ("together", "apart") if getattr(problem.statement, name)]
    given = f", given the rule{'s' * (len(rules) > 1)} {' and '.join(rules)}" if rules else ""
    return NoColoringError(f"no coloring exists{given}: {reason}")


def _gap_obstacle(problem: Problem) -> str | None:
    if not problem.has_gaps or problem.gaps.max() < problem.q:
        return None
    ends = problem.graph.edges[problem.edge_gaps.argmax()]
    return (
        f"the gap of {problem.gaps.max():,} between the neighbors "
        f"{listed(problem.graph.nodes, ends)} needs more than {problem.q:,} colors"
    )


@fact
def _obstacle(problem: Problem) -> str | None:
    graph = problem.graph
    if problem.n == 0:
        return None
    if problem.q == 0:
        return "there are no colors"
    shortest = int(problem.list_sizes.min()) if problem.has_lists else problem.q
    if shortest > graph.max_degree:
        return None
    if shortest == 0:
        vertex = graph.nodes[int(problem.list_sizes.argmin())]
        return f"vertex {vertex!r} has no allowed color: its list is empty or lacks its fixed color"
    if problem.has_lists and shortest == 1 and (reason := _fixed_obstacle(problem)):
        return reason
    if shortest > degeneracy_order(problem)[1]:
        return None
    return _clique_obstacle(problem) or (_cycle_obstacle(problem) if problem.q == 2 else None)


def _fixed_obstacle(problem: Problem) -> str | None:
    """Name a vertex all of whose colors are taken by fixed neighbors, if there is one."""
    graph, lists, fixed = problem.graph, problem.lists, problem.list_sizes == 1
    starved = np.flatnonzero(without_taken_colors(problem).list_sizes == 0)
    if not starved.size:
        return None
    vertex = int(starved[fixed[starved].argmax()])
    around = graph.neighbors(vertex)
    around = around[fixed[around] & (lists[around] & lists[vertex]).any(axis=1)]
    if fixed[vertex]:
        pair = listed(graph.nodes, np.array([vertex, around[0]]))
        return (
            f"the neighbors {pair} must both have color {_colors(problem, lists[vertex])}; "
            "if they are fixed controls, fixed_may_touch=True allows that"
        )
    return (
        f"every color that vertex {graph.nodes[vertex]!r} may have is taken by its fixed "
        f"neighbors {listed(graph.nodes, around)}"
    )


def _clique_obstacle(problem: Problem) -> str | None:
    clique = crowded_clique(problem)
    if not clique.size:
        return None
    names = listed(problem.graph.nodes, np.sort(clique))
    shortage = "there is only 1 color" if problem.q == 1 else f"there are only {problem.q} colors"
    if clique.size <= problem.q:
        union = np.bitwise_or.reduce(problem.lists[clique])
        shortage = f"between them they may have only the colors {_colors(problem, union)}"
    return f"the {clique.size} vertices {names} are all neighbors of one another, but {shortage}"


def _cycle_obstacle(problem: Problem) -> str | None:
    if bipartite_components(problem).all():
        return None
    graph, (order, parent, depth) = problem.graph, breadth_first(problem.graph, size=problem.n)
    # An edge between two vertices of equal depth closes an odd cycle.
    ends = np.argsort(order)[graph.edges]
    cycle = order[fundamental_cycle(parent, *ends[(np.ptp(depth[ends], axis=1) == 0).argmax()])]
    names = listed(graph.nodes, cycle)
    return f"the {cycle.size:,} vertices {names} form a cycle of odd length, which needs 3 colors"


def _colors(problem: Problem, bits: Array) -> str:
    positions = np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little"))
    return listed(problem.palette, positions)
