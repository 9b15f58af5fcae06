"""The steps of the transfer-matrix method, and the running totals that each must remember.

Vertices with the same scopes, loads, list and weights are exchangeable, and form a *class*. A step
gives one color to some of one class's vertices. A *cell* is one bounded total. An edge with gap g
has a cell for each g consecutive colors, which at most one of its ends may enter.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kempe.errors import NotApplicableError
from kempe.model.problem import Problem
from kempe.typing import Array

_MOST_ENTRIES = 2**19


class CellEntries(NamedTuple):
    """What the transfer-matrix steps add to the bounded totals (cells), as parallel arrays.

    Each vertex that takes the color of entry i's step adds `loads[i]` to total `cells[i]`.
    """

    cells: Array
    loads: Array
    # What the total may be after the step.
    lows: Array
    highs: Array
    # Totals from `enough` to `safe` can break no bound any more.
    enough: Array
    safe: Array
    # Whether no later step adds to the cell.
    closes: Array


@dataclass(frozen=True)
class TransferSteps:
    """The schedule of the transfer-matrix method, over classes of exchangeable vertices.

    Step i decides how many vertices of class `classes[i]` take color `colors[i]`. Each that does
    adds `logs[i]` to the log weight.
    """

    # Each vertex's class, and each class's size.
    class_of: Array
    sizes: Array
    classes: Array
    colors: Array
    logs: Array
    # Step i has the entries from `starts[i]` to the next.
    starts: Array
    entries: CellEntries
    # After each step, the sum over the open cells of the logarithm of their number of totals.
    log_bounds: Array
    # False if some cell needs a load, but no step can add to it.
    possible: bool

    @property
    def row_work(self) -> float:
        return 100.0 * self.classes.size + 60 * self.class_of.size


def _classes(problem: Problem) -> tuple[Array, Array]:
    """Group exchangeable vertices. Return each vertex's class, and each class's first vertex.

    Vertices share a class if they have no edges, and the same list, weights and part in each rule.
    """
    starts, scopes, loads = problem.sums.by_vertex(problem.n)
    pairs, logs = np.column_stack([scopes, loads]), problem.log_weights_of()
    alone = (np.arange(1, problem.n + 1) * (problem.graph.degrees > 0)).tolist()
    known: dict[tuple[int, bytes, bytes], int] = {}
    class_of = [
        known.setdefault((own, pairs[start:stop].tobytes(), row.tobytes()), len(known))
        for own, start, stop, row in zip(alone, starts[:-1], starts[1:], logs, strict=True)
    ]
    firsts = np.unique(class_of, return_index=True)[1]
    if problem.graph.m:
        return np.array(class_of), firsts
    # Taking the smallest scopes first, one at a time, keeps few of them open.
    ranks = np.argsort(np.argsort(problem.sums.sizes, kind="stable"))[scopes]
    keys = [sorted(ranks[starts[v] : starts[v + 1]].tolist()) for v in firsts.tolist()]
    order = sorted(range(firsts.size), key=keys.__getitem__)
    return np.argsort(order)[class_of], firsts[order]


def _memberships(problem: Problem, firsts: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Express the bounded sums and the edges alike as bounded totals, called cells.

    Return five arrays. The first three have a row for each part that one of `firsts` has in a sum
    or an edge: the vertex, the cell that each of the q colors adds to, and the amount added. The
    last two are every cell's lower and upper bound.
    """
    sums, q, gaps = problem.sums, problem.q, problem.edge_gaps.clip(max=problem.q)
    own = np.isin(sums.members, firsts)
    scopes = sums.scope_of[own]
    in_sums = q * scopes[:, None] + sums.column_table[scopes].reshape(-1, q)
    # Color c enters an edge's cells c to c + g - 1, so two colors share one if they are too close.
    edges = np.arange(gaps.size).repeat(gaps)
    shifts = np.arange(edges.size) - (gaps.cumsum() - gaps)[edges]
    in_edges = (sums.lows.size + 2 * q * edges + shifts).repeat(2)[:, None] + np.arange(q)
    zeros = np.zeros(2 * q * gaps.size, np.int64)
    return (
        np.append(sums.members[own], problem.graph.edges[edges]),
        np.vstack([in_sums, in_edges]),
        np.append(sums.loads[own], np.ones(len(in_edges), np.int64)),
        np.append(sums.lows, zeros),
        np.append(sums.highs, zeros + 1),
    )


def steps_of(problem: Problem) -> TransferSteps:
    """Build the transfer-matrix schedule: a step for each class of vertices and allowed color.

    A class's steps are consecutive. If there are edges, classes follow the order of the vertices.
    """
    class_of, firsts = _classes(problem)
    memberships = np.isin(problem.sums.members, firsts).sum() + 2 * problem.edge_gaps.sum()
    if problem.q * (firsts.size + int(memberships)) > _MOST_ENTRIES:
        raise NotApplicableError("it is for problems with fewer kinds of vertices")
    sizes, logs = np.bincount(class_of), problem.log_weights_of(firsts)
    classes, colors = np.nonzero(logs > -np.inf)
    step_of = np.full(logs.shape, -1)
    step_of[classes, colors] = np.arange(classes.size)
    vertices, cells, loads, lows, highs = _memberships(problem, firsts)
    steps = step_of[class_of[vertices]]
    cells, loads, steps = cells[steps >= 0], loads.repeat((steps >= 0).sum(1)), steps[steps >= 0]
    possible = not np.delete(lows, cells).any()

    # Cell by cell, how much load the steps up to each one can add, and the steps after it.
    order = np.lexsort((steps, cells))
    cells, loads, steps = cells[order], loads[order], steps[order]
    opens, closes = np.diff(cells, prepend=-1) > 0, np.diff(cells, append=lows.size) > 0
    amounts, run = loads * sizes[classes[steps]], opens.cumsum() - 1
    running = amounts.cumsum()
    past, future = running - (running - amounts)[opens][run], running[closes][run] - running
    binds = (lows[cells] > 0) | (highs[cells] < past + future)
    lows, highs, enough = (lows[cells] - future).clip(0), highs[cells], lows[cells]
    safe = highs - future
    spans = np.minimum(highs, past) - np.where(enough == 0, np.maximum(lows, safe), lows)
    # With uneven loads, the subsets so far reach fewer totals than the span holds.
    choices = np.log1p(sizes[classes[steps]])
    reached = choices.cumsum() - (choices.cumsum() - choices)[opens][run]
    logs_after = np.where(closes | ~binds, 0, np.minimum(np.log1p(spans.clip(0)), reached))
    changes = logs_after - np.roll(logs_after, 1)

    kept = np.flatnonzero(binds)[np.argsort(steps[binds], kind="stable")]
    return TransferSteps(
        class_of,
        sizes,
        classes,
        colors,
        logs[classes, colors],
        np.searchsorted(steps[kept], np.arange(classes.size + 1)),
        CellEntries(*(each[kept] for each in (cells, loads, lows, highs, enough, safe, closes))),
        np.bincount(steps, changes, classes.size).cumsum().clip(0),
        possible,
    )
