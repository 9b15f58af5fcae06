"""Check that Z is not dominated by a proper coloring that annealing cannot find.

With soft edges, a proper coloring contributes to Z with all its renamings and their low-energy
excitations. If that could rival the Z found by annealing, the answer depends on whether such a
coloring exists. Below the Kesten–Stigum threshold annealing would not find it, so a search must
find one or rule it out. Each dense part is tested alone, since the entropy of the rest would mask
its lack of any.
"""

import math

import numpy as np

from kempe.errors import BudgetError, ChecksFailedError, NoColoringError, TooExpensiveError
from kempe.evidence import thresholds
from kempe.evidence.annealing_path import AnnealingPath
from kempe.evidence.suspects import dense_parts, freedom, total_correlation
from kempe.evidence.turn import Turn
from kempe.model.problem import Problem
from kempe.model.renaming import log_renamings
from kempe.runtime import SECOND
from kempe.structure.degeneracy import slack_order
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.optimizing import ground_state
from kempe.typing import Array

_LONGEST_SEARCH = 4 * SECOND
_FINDING = (
    "one coloring with few or no clashes could outweigh all that cooling reaches, "
    "and no search found one or ruled it out"
)


def check(turn: Turn) -> None:
    """Raise a BudgetError if an undiscovered proper coloring could carry a notable share of Z.

    This applies only with soft edges. It passes if searches find the ground state in question.
    """
    evidence, effort = turn.evidence, min(turn.limit / 4, _LONGEST_SEARCH)
    if turn.problem.has_soft_edges and effort > evidence.searched:
        problem, evidence.searched = turn.problem.without_rules, effort
        # The first is the largest, so what is found for it covers the others.
        parts = (part for part in dense_parts(problem) if _could_hide(problem, part, turn))
        if (part := next(parts, None)) is None or _is_settled(problem, part, effort, turn):
            evidence.searched = math.inf
    if turn.problem.has_soft_edges and evidence.searched < math.inf:
        if evidence.searched < _LONGEST_SEARCH:
            raise TooExpensiveError(_FINDING, work=4 * min(turn.limit, _LONGEST_SEARCH))
        raise ChecksFailedError(_FINDING)


def _could_hide(problem: Problem, part: Array, turn: Turn) -> bool:
    if np.median(total_correlation(problem)[part]) > problem.q - 1:
        return False
    core = problem.restricted(part)
    if slack_order(core, 1) is not None:
        return False
    hidden = log_renamings(core.color_classes) + np.log1p(freedom(core)).sum()
    if core.has_weights:
        hidden += core.log_weights_of().mean(axis=1, where=core.allowed()).sum()
    cooled = AnnealingPath.of(core).cool(turn)[1].max()
    return bool(hidden - cooled > math.log(thresholds.NEGLIGIBLE_SHARE))


def _is_settled(problem: Problem, part: Array, effort: float, turn: Turn) -> bool:
    """Search for a ground state of the subproblem on `part`, and return whether one is found.

    That is a proper coloring or, if none exists, a weight on which repeated searches agree.
    `effort` is in estimated nanoseconds. The state, extended to all vertices, joins the evidence.
    """
    core = problem.restricted(part)

    def search(among: Problem) -> Array:
        return ground_state(among, turn.key(), effort / 16, turn.runtime)

    try:
        try:
            found = [valid_coloring(core.at(math.inf), turn.key(), effort, turn.runtime)]
        except NoColoringError:
            # A coloring with one clash could hide as well, unless every search ends at one weight.
            found = [search(core) for _ in range(thresholds.REPEATS)]
        state = found[0] if part.size == problem.n else search(problem.pinned(part, found[0]))
    except BudgetError:
        turn.spend(effort)
        return False
    turn.evidence.ground_states.append(state)
    return bool(np.allclose(logs := core.log_weight_of_each(np.array(found)), logs[0]))
