"""Validation of the arguments that the theory's functions share, and of theorems' hypotheses."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypedDict

import numpy as np

from kempe.chains.starts import checked_starts
from kempe.errors import InputError, NoColoringError
from kempe.io.problems import as_problem
from kempe.kernels.structure.breadth_first import SearchTree
from kempe.model.graph import Graph
from kempe.model.names import positions_of
from kempe.model.problem import Colors, Feature, Problem
from kempe.rules import refuse_rules
from kempe.structure.breadth_first import breadth_first
from kempe.structure.chordal import perfect_order
from kempe.typing import Array


class ListKeywords(TypedDict, total=False):
    """The keywords of `kempe.Model` under which the law is still uniform on proper colorings."""

    lists: Mapping[Any, Any] | str | None
    fixed: Mapping[Any, Any] | str | None
    forbidden: Mapping[Any, Any] | str | None


class TooLargeError(InputError):
    """The input is past the size limit of a computation for small graphs."""


def check_size(what: str, size: float, limit: int) -> None:
    """Raise TooLargeError if `size`, a number of `what`, is past `limit`."""
    if size > limit:
        raise TooLargeError(f"too large for an exact answer: more than {limit:,} {what}")


def problem_of(graph: Any, colors: Colors, **model: Any) -> Problem:
    """The list-coloring problem that the user stated. Soft edges, weights and rules are refused."""
    refuse_rules(None, model, "kempe.theory")
    problem = as_problem(graph, colors, **model)
    if lacking := " or ".join(sorted(problem.features - {Feature.LISTS})):
        raise InputError(f"kempe.theory is about uniform colorings: it does not support {lacking}")
    return problem


def as_keywords(problem: Problem) -> dict[str, Any]:
    """The problem as keywords of `kempe.count`, with positions for its vertices and colors."""
    graph = Graph.from_rows(range(problem.n), problem.graph.indptr, problem.graph.indices)
    lists = dict(enumerate(map(np.flatnonzero, problem.allowed()))) if problem.has_lists else None
    return {"graph": graph, "colors": problem.q, "lists": lists}


def vertex_positions(graph: Graph, vertices: Iterable[Any], name: str) -> Array:
    """The positions of the user's vertices, which came in the argument `name`."""
    if isinstance(vertices, str) or not isinstance(vertices, Iterable):
        raise InputError(f"{name} needs a collection of vertices, not {vertices!r}")
    return positions_of(list(vertices), graph.nodes, f"{name}: no vertex")


def vertex_position(graph: Graph, vertex: Any, name: str = "vertex") -> int:
    """The position of the user's vertex, which came in the argument `name`."""
    return int(vertex_positions(graph, [vertex], name)[0])


def rooted(tree: Graph, root: Any) -> SearchTree:
    """The breadth-first search from the user's root, for a graph that must be a tree."""
    found = breadth_first(tree, vertex_position(tree, root, "root"))
    if found.order.size < tree.n:
        raise InputError("this needs a tree, but the graph is not connected")
    if tree.m >= tree.n:
        raise InputError("this needs a tree, but the graph has a cycle")
    return found


def color_position(problem: Problem, color: Any, name: str = "color") -> int:
    """The position in the palette of the user's color, which came in the argument `name`."""
    return int(positions_of([color], problem.palette, f"{name}: no color")[0])


def labels_at(graph: Graph, positions: Array) -> list[Hashable]:
    """The user's names for the vertices at these positions."""
    return list(map(graph.nodes.__getitem__, positions.tolist()))


def coloring_row(problem: Problem, coloring: Mapping[Any, Any], name: str) -> Array:
    """The user's proper coloring `{vertex: color}`, as positions in the palette."""
    if not hasattr(coloring, "items"):
        raise InputError(f"{name} must map vertices to colors, not be a {type(coloring).__name__}")
    return checked_starts(problem, dict(coloring.items()), 1, name)[0].astype(np.int64)


def require_slack(problem: Problem, slack: int, theorem: str) -> None:
    """Refuse lists with fewer than degree + `slack` colors, in the name of a theorem."""
    graph, sizes = problem.graph, problem.list_sizes
    for vertex in np.flatnonzero(sizes < graph.degrees + slack)[:1].tolist():
        raise InputError(
            f"{theorem} needs lists of degree + {slack} colors, but vertex {graph.nodes[vertex]!r} "
            f"has degree {graph.degrees[vertex]} and {sizes[vertex]} colors"
        )


def require_chordal(problem: Problem, theorem: str) -> int:
    """Refuse all but a colorable chordal graph without lists. Return its clique number ω."""
    if not problem.interchangeable:
        raise InputError(f"{theorem} needs equal lists, and this graph has lists of its own")
    omega = int(chordal_order(problem, theorem)[1].max(initial=-1)) + 1
    if omega > problem.q:
        raise NoColoringError(f"a clique of {omega} vertices cannot take {problem.q} colors")
    return omega


def chordal_order(problem: Problem, theorem: str) -> tuple[Array, Array]:
    """A perfect elimination order, and the number of earlier neighbors at each place in it.

    A graph that is not chordal is an InputError, whose message says that `theorem` needs one.
    """
    if (found := perfect_order(problem)) is None:
        raise InputError(f"{theorem} needs a chordal graph, and this one has a chordless cycle")
    return found
