"""Check the colors that a slow vertex never took, by starting test chains in them.

A vertex that stays in one class of colors in every run shows no autocorrelation, whether the other
classes are improbable or only hard to reach. If a chain started in such a class leaves it, the
class has little weight. If it stays, it has found colorings that the answer lacks.
"""

from contextlib import suppress

import numpy as np

from kempe.chains.dynamics import Dynamics
from kempe.errors import ChecksFailedError, NoColoringError, TooExpensiveError
from kempe.evidence import thresholds
from kempe.evidence.claims import Claim
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.starts import planted_start
from kempe.evidence.trial_starts import burnt_in
from kempe.evidence.turn import Turn
from kempe.runtime import costs
from kempe.structure.first_coloring import valid_coloring
from kempe.typing import Array

_CHAINS_AT_ONCE, _CELLS_AT_ONCE = 64, 2**27


def check(claim: Claim[object], turn: Turn) -> None:
    """Test the classes of colors that a slow vertex never took, by starting chains in them.

    A class is a set of interchangeable colors. Raise ChecksFailedError if such a chain stays there,
    since the answer then lacks those colorings, or TooExpensiveError if the budget ends first.
    """
    problem, runtime = turn.problem, turn.runtime
    # Without rules, weighted runs are compared with runs in which suspect vertices are pinned.
    if problem.interchangeable or not (claim.dynamics or problem.has_rules):
        return
    dynamics = claim.dynamics or dynamics_for(problem, turn.left)
    hubs, classes = dynamics.hubs, problem.color_classes
    examples, places = np.unique(classes, return_index=True)[1], np.arange(hubs.size)
    visited = np.zeros((hubs.size, examples.size), bool)
    visited[places, classes[claim.rows[:, hubs]]] = True
    if claim.hub_colors is not None:
        visited[places, classes[claim.hub_colors]] = True
    waiting = problem.allowed(hubs)[:, examples] & ~visited
    at_once = np.clip(_CELLS_AT_ONCE // problem.n, 1, _CHAINS_AT_ONCE)
    patience = max(4 * claim.rounds, thresholds.RELAXATION_SWEEPS) + 16 * problem.q
    # That another chain leaves a class says little of weighted runs: it must also stay away.
    needed = thresholds.REPEATS if claim.dynamics else int(thresholds.TIME_AWAY * patience)
    while waiting.any():
        turn.afford(0, "it takes long to weigh the colors that its runs never saw")
        columns = np.flatnonzero(waiting.any(axis=0))[:at_once]
        wanted = {examples[column]: hubs[waiting[:, column]] for column in columns}
        starts = _trial_starts(dynamics, wanted, claim.rows[-1], turn)
        items = problem.n + problem.graph.m
        turn.spend(len(starts) * (costs.PART + costs.PLANTING_ITEM * items))
        # A start counts only for the vertices that have the color in it, after any repair.
        planted = (starts[:, hubs] == examples[columns, None]) & waiting[:, columns].T
        impossible = columns[~planted.any(axis=1)]
        waiting[waiting[:, impossible].argmax(axis=0), impossible] = False
        waiting[:, columns] &= ~planted.T
        chains = dynamics.start(starts, len(starts), turn.key(), runtime)
        returns_due = needed * planted
        for _ in range(patience):
            if returns_due.max() <= 0 or turn.left < 0:
                break
            turn.spend(len(starts) * dynamics.run(chains, 1, runtime))
            now = classes[chains.read(hubs)]
            returns_due -= visited[places, now] if claim.dynamics else now != columns[:, None]
        if returns_due.max() > 0:
            chain, hub = np.unravel_index(returns_due.argmax(), returns_due.shape)
            raise (TooExpensiveError if turn.left < 0 else ChecksFailedError)(
                f"no run gave vertex {problem.graph.nodes[int(hubs[hub])]!r} the color "
                f"{problem.palette[int(examples[columns[chain]])]!r}, yet a chain that started so "
                "was not seen to leave it"
            )


def _trial_starts(dynamics: Dynamics, wanted: dict[int, Array], given: Array, turn: Turn) -> Array:
    """For each color in `wanted`, a valid coloring that gives it to some of `wanted[color]`.

    The result has a row for each. A row is the coloring `given` only on proof that the first of
    those vertices cannot have the color.
    """
    problem, effort, runtime = dynamics.problem, turn.left / 20, turn.runtime
    starts = np.empty((len(wanted), problem.n), problem.dtype)
    held = np.zeros(starts.shape, bool)
    for row, (color, vertices) in enumerate(wanted.items()):
        starts[row] = planted_start(problem.without_rules, vertices, color, turn.key(), given)
        held[row, vertices] = starts[row, vertices] == color
    starts, valid = dynamics.repaired(starts, held, turn.key(), effort / 10, runtime)
    for row, (color, vertices) in enumerate(wanted.items()):
        if not (valid[row] and held[row].any()):
            starts[row], pinned = given, problem.hard.pinned(vertices[:1], np.array([color]))
            with suppress(NoColoringError):
                starts[row] = valid_coloring(pinned, turn.key(), effort, runtime)
        if problem.has_rules and (planted := vertices[starts[row, vertices] == color]).size:
            narrowed = problem.pinned(planted, starts[row, planted])
            starts[row] = burnt_in(narrowed, starts[row], turn)
    return starts
