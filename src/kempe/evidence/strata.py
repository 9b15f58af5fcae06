"""Strata of vertices that the rules treat alike, and the counts of colors within them.

Such vertices trade colors freely, so each can decorrelate while these counts stay frozen.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from kempe.evidence.thresholds import COLD_COST
from kempe.model.lists import as_bits
from kempe.model.problem import Problem, fact
from kempe.typing import Array

_STRATA, _COLORS_IN_EACH = 32, 4


class Stratum(NamedTuple):
    """Some vertices, the amount that each adds to a color's count, and the colors to count."""

    members: Array
    amounts: Array
    colors: Array


def counted_cells(problem: Problem) -> list[tuple[Stratum, int]]:
    """The stratum and the color of each column of `count_in_strata`."""
    return [(stratum, color) for stratum in _strata(problem) for color in stratum.colors.tolist()]


def count_in_strata(problem: Problem, read: Callable[[Array], Array]) -> Array:
    """Count some colors in some strata of vertices, as a (colorings, cells) array.

    `read` maps vertices to their colors, with a row for each coloring.
    """
    counts = [np.empty((len(read(np.empty(0, np.int64))), 0), np.int64)]
    for members, amounts, colors in _strata(problem):
        has_color = read(members)[:, None] == colors[:, None]
        if amounts.max() > 1:
            counts.append(has_color @ amounts)
        else:
            # Counting packed bits is several times faster than adding booleans.
            counts.append(np.bitwise_count(np.packbits(has_color, 2)).sum(axis=2, dtype=np.int64))
    return np.hstack(counts)


@fact
def _strata(problem: Problem) -> list[Stratum]:
    """Random strata of vertices that the rules treat alike, such as one site's women.

    A stratum is the part of one scope that shares some traits with a random member, and comes with
    a few colors that this member is apt to take. Every rule is as likely to supply the scope, and
    every load to supply the member, so that small rules and rare loads are not overlooked.
    """
    sums, rng, found = problem.sums, np.random.default_rng(0), {}
    if not problem.has_sums:
        return []
    chances = 1 / np.bincount(sums.source_of)[sums.source_of]
    for scope in rng.choice(len(sums), _STRATA, p=chances / chances.sum()):
        places = np.arange(*sums.starts[scope : scope + 2])
        places = places[problem.list_sizes[sums.members[places]] > 1]
        if not places.size:
            continue
        load = rng.choice(np.unique(sums.loads[places]))
        place = rng.choice(places[sums.loads[places] == load])
        if traits := _traits(problem, places, place):
            some = rng.permutation([*traits])[: rng.geometric(0.6)].tolist()
            places = places[reduce(np.logical_and, [traits[name] for name in some])]
            # Light vertices can stand in for a heavy one, so that only the total load is frozen.
            members, amounts = sums.members[places], sums.loads[places]
            amounts = np.ones_like(amounts) if "load" in some else amounts
            logs = problem.log_weights_of(sums.members[[place]])[0]
            colors = rng.permutation(np.flatnonzero(logs >= logs.max() - COLD_COST))
            colors = colors[:_COLORS_IN_EACH].astype(problem.dtype)
            found[members.tobytes()] = Stratum(members, amounts, colors)
    return [*found.values()]


def _traits(problem: Problem, places: Array, place: int) -> dict[str, Array]:
    """Masks over `places`, the members of one scope, of those that resemble the one at `place`.

    They have a load as large, are apt to take the same colors, or share another scope with it.
    Nested scopes that count the same colors give no trait, as their own bounds hold their counts.
    """
    sums, lists = problem.sums, _usual_colors(problem)
    members, vertex, columns = sums.members[places], sums.members[place], sums.column_table
    traits = {"load": sums.loads[places] >= sums.loads[place]}
    if len(lists) > 1:
        traits["colors"] = (lists[members] == lists[vertex]).all(axis=1)
    traits = {name: trait for name, trait in traits.items() if not trait.all()}
    for other in sums.scope_of[sums.members == vertex][:_STRATA]:
        shared = np.isin(members, sums.members[sums.starts[other] : sums.starts[other + 1]])
        is_nested = shared.all() or shared.sum() == sums.sizes[other]
        if not is_nested or (columns[other] != columns[sums.scope_of[place]]).any():
            traits[f"scope {other}"] = shared
    return traits


@fact
def _usual_colors(problem: Problem) -> Array:
    """Each vertex's list as bits, without the colors that its own weights make rare."""
    if len(problem.log_weights) < 2:
        return problem.lists
    logs = problem.log_weights_of()
    return as_bits(logs >= logs.max(axis=1, keepdims=True) - COLD_COST)
