"""Find the constraints that given colorings violate, and report them with the user's labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from kempe import text
from kempe.model.attributes import Grouping
from kempe.model.problem import Problem
from kempe.model.sums import QUOTAS
from kempe.typing import Array

_CELLS_AT_ONCE = 2**22

# For each coloring, a row that marks the faults of one kind; and words for a coloring's i-th mark.
_Marks = tuple[Array, Callable[[Array, int], str]]


@dataclass(frozen=True)
class Faults:
    """A report of violated constraints, or faults, in some colorings.

    `colorings` is how many have any, `count` is the number of faults in all, and `first` has
    messages for the first few.
    """

    colorings: int
    count: int
    first: list[str]


def find_faults(problem: Problem, colorings: Array, most: int = 10) -> Faults:
    """Check each row of `colorings` against the hard edges, the lists and the rules.

    The columns are the user's vertices, before `together` merges any. All violations are counted,
    and the first `most` are described in words.
    """
    stated, statement = problem.stated.hard, problem.statement
    checks = [partial(_edges, stated, stated.graph.edges), partial(_lists, stated)]
    checks += [partial(_together, stated, groups) for groups in statement.together]
    checks += [partial(_apart, stated, groups) for groups in statement.apart]
    checks += [partial(_sums, stated)]
    cells = 1 + stated.graph.m + stated.n + stated.sums.members.size + stated.sums.lows.size
    step, per_row = max(1, _CELLS_AT_ONCE // cells), np.zeros(len(colorings), np.int64)
    for start in range(0, len(colorings), step):
        for check in checks:
            marks = check(colorings[start : start + step])[0]
            per_row[start : start + step] += np.count_nonzero(marks, axis=1)

    def described(row: int) -> Iterator[str]:
        for marks, words in (check(colorings[row : row + 1]) for check in checks):
            for mark in np.flatnonzero(marks)[:most].tolist():
                yield f"sample {row}: {words(colorings[row], mark)}"

    faulty = np.flatnonzero(per_row)
    first = [words for row in faulty[:most] for words in described(row)]
    return Faults(faulty.size, int(per_row.sum()), first[:most])


def _edges(problem: Problem, edges: Array, rows: Array) -> _Marks:
    """Mark, for each coloring, the edges whose ends clash or are closer than their gap."""

    def words(row: Array, edge: int) -> str:
        pair = f"neighbors {text.listed(problem.graph.nodes, edges[edge])}"
        colors = row[edges[edge]]
        if colors[0] == colors[1]:
            return f"{pair} both have color {problem.palette[colors[0]]!r}"
        return (
            f"{pair} have colors {text.listed(problem.palette, colors)}, "
            f"but their gap must be at least {problem.edge_gaps[edge]:,}"
        )

    tails, heads = rows.take(edges[:, 0], axis=1), rows.take(edges[:, 1], axis=1)
    if not problem.has_gaps:
        return tails == heads, words
    return abs(tails.astype(np.int64) - heads.astype(np.int64)) < problem.edge_gaps, words


def _lists(problem: Problem, rows: Array) -> _Marks:
    """Mark, for each coloring, the vertices whose color is not in their list."""

    def words(row: Array, vertex: int) -> str:
        name = problem.graph.nodes[vertex]
        return f"vertex {name!r} may not have color {problem.palette[row[vertex]]!r}"

    if not problem.has_lists:
        return rows[:, :0], words
    bits = problem.lists[np.arange(problem.n), rows >> 6]
    return (bits >> (rows & 63).astype(np.uint64)) & 1 == 0, words


def _together(problem: Problem, groups: Grouping, rows: Array) -> _Marks:
    """Mark, for each coloring, the vertices whose color differs from their group's first."""
    sizes, members = groups.groups
    firsts = members[(sizes.cumsum() - sizes).repeat(sizes)]

    def words(row: Array, entry: int) -> str:
        pair = np.array([firsts[entry], members[entry]])
        return (
            f"{groups.subject(groups.codes[pair[0]])} must be together, but "
            f"{text.listed(problem.graph.nodes, pair)} have colors "
            f"{text.listed(problem.palette, row[pair])}"
        )

    return rows[:, members] != rows[:, firsts], words


def _apart(problem: Problem, groups: Grouping, rows: Array) -> _Marks:
    """Mark, for each coloring, each color that repeats within a group."""
    members = groups.groups[1]
    cells = np.sort(groups.codes[members] * problem.q + rows[:, members], axis=1)

    def words(row: Array, entry: int) -> str:
        value, color = divmod(int(cells[0, entry]), problem.q)
        alike = np.flatnonzero((groups.codes == value) & (row == color))
        return (
            f"{groups.subject(value)} must be apart, but "
            f"{text.listed(problem.graph.nodes, alike)} share color {problem.palette[color]!r}"
        )

    # However many share a color, it is one fault.
    repeats = cells[:, 1:] == cells[:, :-1]
    repeats[:, 1:] &= cells[:, 2:] != cells[:, :-2]
    return repeats, words


def _sums(problem: Problem, rows: Array) -> _Marks:
    """Mark, for each coloring, each color's total that lies outside a quota or other bound."""
    sums = problem.sums

    def words(row: Array, cell: int) -> str:
        scope, column = divmod(cell, problem.q)
        pool = np.flatnonzero(sums.column_table[scope] == column)
        colors = text.listed(problem.palette, pool)
        colors = f"color {colors} has" if pool.size == 1 else f"colors {colors} have"
        has = f"{colors} {sums.amount(scope, sums.totals(row[None])[0, scope, column])}"
        bounds, rule = sums.bounds_in_words(scope, column), sums.source(scope).name
        if rule == QUOTAS:
            return f"{has}, but its quota is {bounds}"
        return f"among {sums.scope_name(scope)}, {has}, but must have {bounds} under {rule}"

    return sums.broken(rows).reshape(len(rows), -1), words
