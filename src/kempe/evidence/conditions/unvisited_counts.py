"""Under rules, check the counts that no run reached, by starting test chains with them.

Rules that overlap can tie the counts of colors in many strata of vertices together, so that they
change only all at once. Every run may then end with the same counts, whether others are improbable
or only hard to reach. A chain that starts with another count must leave it, unless it is proved
that the rules allow no other.
"""

import numpy as np

from kempe.errors import BudgetError, ChecksFailedError
from kempe.evidence import thresholds
from kempe.evidence.claims import Claim
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.strata import count_in_strata, counted_cells
from kempe.evidence.trial_starts import burnt_in
from kempe.evidence.turn import Turn
from kempe.model.problem import Problem
from kempe.model.sums import MAX_TOTAL_LOAD, Source, Sums
from kempe.runtime import SECOND
from kempe.structure.integer_program import solve_integer_program
from kempe.typing import Array

_MOST_CELLS = 16
_REPAIR_WORK, _REPAIR_ITEM = 0.02 * SECOND, 2000
_TOO_LONG = "it takes long to weigh the counts that its runs never saw"


def check(claim: Claim[object], turn: Turn) -> None:
    """Raise ChecksFailedError if a chain stays at a count beyond those seen, or none can be made.

    A diagnosed chain has shown that the counts which vary also mix, so only its constant ones are
    tested. For weighted runs, those with the narrowest ranges are.
    """
    problem, runtime = turn.problem, turn.runtime
    if not counted_cells(problem):
        return
    seen = claim.stratum_counts
    seen = count_in_strata(problem, lambda some: claim.rows[:, some]) if seen is None else seen
    lows, highs = seen.min(axis=0), seen.max(axis=0)
    # A color that a stratum never has is just rare, or else is frozen in the strata that have it.
    is_tested = (highs > 0) & ((lows == highs) | (claim.dynamics is None))
    cells = turn.rng.permutation(np.flatnonzero(is_tested))
    trials = [
        (cell, start)
        for cell in cells[np.argsort((highs - lows)[cells], kind="stable")[:_MOST_CELLS]]
        for bounds in ((0, lows[cell] - 1), (highs[cell] + 1, MAX_TOTAL_LOAD))
        if (start := _start_within(bounds, cell, claim.rows[-1], turn)) is not None
    ]
    if not trials:
        return
    cells, starts = map(np.array, zip(*trials, strict=True))
    dynamics = claim.dynamics or dynamics_for(problem, turn.left)
    chains, away = dynamics.start(starts, len(starts), turn.key(), runtime), np.zeros(cells.size)
    for rounds in range(1, 1 + max(4 * claim.rounds, thresholds.RELAXATION_SWEEPS)):
        turn.afford(0, _TOO_LONG)
        turn.spend(cells.size * dynamics.run(chains, 1, runtime))
        counts = count_in_strata(problem, chains.read)[np.arange(cells.size), cells]
        away += (counts < lows[cells]) | (counts > highs[cells])
        if rounds >= thresholds.REPEATS and away.max() <= (1 - thresholds.TIME_AWAY) * rounds:
            return
    raise _unweighed(problem, cells[away.argmax()], "a chain that started with another kept it")


def _start_within(bounds: tuple[int, int], cell: int, row: Array, turn: Turn) -> Array | None:
    """A valid coloring, near `row` if possible, whose count in `cell` lies within `bounds`.

    Return None only on proof that there is none.
    """
    problem, (stratum, color) = turn.problem, counted_cells(turn.problem)[cell]
    least, most, total = bounds[0], min(bounds[1], stratum.amounts.sum()), stratum.amounts.sum()
    if least > most:
        return None
    lows, highs = np.zeros((1, problem.q), np.int64), np.full((1, problem.q), total)
    lows[0, color], highs[0, color] = least, most
    scope = [stratum.members.size], stratum.members, (lows, highs), stratum.amounts
    further = Sums.of(Source("a trial"), *scope)
    narrowed = problem.with_sums(Sums.joined([problem.sums, further]))
    turn.afford(0, _TOO_LONG)
    turn.spend(effort := _REPAIR_WORK + _REPAIR_ITEM * problem.sums.members.size)
    rows, valid = dynamics_for(narrowed).repaired(row[None], None, turn.key(), effort, turn.runtime)
    try:
        start = rows[0] if valid[0] else solve_integer_program(narrowed)
    except BudgetError:
        raise _unweighed(problem, cell, "no search found another or ruled it out") from None
    return None if start is None else burnt_in(narrowed, start, turn)


def _unweighed(problem: Problem, cell: int, finding: str) -> ChecksFailedError:
    stratum, color = counted_cells(problem)[cell]
    return ChecksFailedError(
        f"its runs hardly vary the count of color {problem.palette[color]!r} among the "
        f"vertices like {problem.graph.nodes[int(stratum.members[0])]!r}, and {finding}"
    )
