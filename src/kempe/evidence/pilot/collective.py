"""The statistics of whole colorings that a pilot traces: the energy, and counts under rules.

A slow mode that is spread over many vertices can be too faint in each of them to be seen. Above
all, vertices that the rules treat alike trade colors freely, even while the number of them that
have each color stays frozen.
"""

from functools import reduce

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.chains.engine import Engine
from kempe.evidence.thresholds import COLD_COST
from kempe.evidence.turn import Turn
from kempe.model.lists import as_bits
from kempe.model.problem import Problem, fact
from kempe.runtime import SECOND
from kempe.typing import Array

_GROUPS, _COLORS_IN_EACH = 32, 4
_MOST_TRIALS, _LEAST_EFFORT = 16, 0.1 * SECOND


def collective_statistics(problem: Problem, chains: Engine) -> Array:
    """A (chains, k) array: counts of some colors in groups of similar vertices, and the energy."""
    return np.hstack([_group_counts(problem, chains), _energies(problem, chains)])


def starts_with_other_counts(dynamics: Dynamics, row: Array, constant: Array, turn: Turn) -> Array:
    """Valid colorings near `row`, each of which raises a count that no chain was seen to change.

    `constant` is a mask over the `collective_statistics`. Such a count may be forced by the rules,
    or only frozen, and then a chain that starts with another value stays apart.
    """
    problem, graph = dynamics.problem, dynamics.problem.hard.graph
    cells = [(members, color) for members, colors in _groups(problem) for color in colors]
    chosen = turn.rng.permutation(np.flatnonzero(constant[: len(cells)]))[:_MOST_TRIALS]
    starts, held = np.tile(row, (chosen.size, 1)), np.zeros((chosen.size, problem.n), bool)
    for start, stays, cell in zip(starts, held, chosen, strict=True):
        members, color = cells[cell]
        is_blocked = np.isin(members, graph.tails[row[graph.indices] == color])
        is_open = (row[members] != color) & problem.allowed(members)[:, color] & ~is_blocked
        start[members[is_open][:1]] = color
        stays[members] = start[members] == color
    raised = (starts != row).any(axis=1)
    effort = min(max(turn.spent, _LEAST_EFFORT), turn.left / 4)
    rows, valid = dynamics.repaired(starts[raised], held[raised], turn.key(), effort, turn.runtime)
    return rows[valid]


def _energies(problem: Problem, chains: Engine) -> Array:
    return chains.energies()[:, None] if problem.has_soft_edges else np.empty((chains.chains, 0))


def _group_counts(problem: Problem, chains: Engine) -> Array:
    counts = [np.empty((chains.chains, 0))]
    for members, colors in _groups(problem):
        # Counting packed bits is several times faster than adding booleans.
        bits = np.packbits(chains.read(members)[:, None] == colors[:, None], axis=2)
        counts.append(np.bitwise_count(bits).sum(axis=2))
    return np.hstack(counts)


@fact
def _groups(problem: Problem) -> list[tuple[Array, Array]]:
    """Random groups of vertices that the rules treat alike, such as one site's women.

    A group is the part of one scope that shares some traits with a random member, and comes with a
    few colors that this member is apt to take. Every rule is as likely to supply the scope, so
    that a small one is not overlooked.
    """
    sums, rng, found = problem.sums, np.random.default_rng(0), {}
    if not problem.has_sums:
        return []
    chances = 1 / np.bincount(sums.source_of)[sums.source_of]
    for scope in rng.choice(len(sums), _GROUPS, p=chances / chances.sum()):
        places = np.arange(*sums.starts[scope : scope + 2])
        places = places[problem.list_sizes[sums.members[places]] > 1]
        if places.size and (traits := _traits(problem, places, place := rng.choice(places))):
            some = rng.permutation(len(traits))[: rng.geometric(0.6)]
            members = sums.members[places[reduce(np.logical_and, [traits[i] for i in some])]]
            logs = problem.log_weights_of(sums.members[[place]])[0]
            colors = rng.permutation(np.flatnonzero(logs >= logs.max() - COLD_COST))
            found[members.tobytes()] = members, colors[:_COLORS_IN_EACH].astype(problem.dtype)
    # A single vertex is traced anyway.
    return [(members, colors) for members, colors in found.values() if members.size > 1]


def _traits(problem: Problem, places: Array, place: int) -> list[Array]:
    """Masks over `places`, the members of one scope, of those that resemble the one at `place`.

    They have a load as large, are apt to take the same colors, or share another scope with it.
    Nested scopes that count the same colors give no trait, as their own bounds hold their counts.
    """
    sums, lists = problem.sums, _usual_colors(problem)
    members, vertex, columns = sums.members[places], sums.members[place], sums.column_table
    traits = [sums.loads[places] >= sums.loads[place]]
    traits += [(lists[members] == lists[vertex]).all(axis=1)] if len(lists) > 1 else []
    traits = [trait for trait in traits if not trait.all()]
    for other in sums.scope_of[sums.members == vertex][:_GROUPS]:
        shared = np.isin(members, sums.members[sums.starts[other] : sums.starts[other + 1]])
        is_nested = shared.all() or shared.sum() == sums.sizes[other]
        if not is_nested or (columns[other] != columns[sums.scope_of[place]]).any():
            traits.append(shared)
    return traits


@fact
def _usual_colors(problem: Problem) -> Array:
    """Each vertex's list as bits, without the colors that its own weights make rare."""
    if len(problem.log_weights) < 2:
        return problem.lists
    logs = problem.log_weights_of()
    return as_bits(logs >= logs.max(axis=1, keepdims=True) - COLD_COST)
