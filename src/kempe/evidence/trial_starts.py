"""Burn-in for the start of a test chain, within the set of colorings that it is to weigh."""

from kempe.evidence.pilot.forecast import BURN_IN
from kempe.evidence.pilot.moves import dynamics_for
from kempe.evidence.turn import Turn
from kempe.model.problem import Problem
from kempe.runtime import SECOND
from kempe.typing import Array

# A rough tuning will do, and there may be dozens of starts.
_TUNING_WORK = 0.005 * SECOND


def burnt_in(narrowed: Problem, start: Array, turn: Turn) -> Array:
    """Run a chain from `start` on a problem that is `narrowed` to that set. Return where it ends.

    A repair of the rules ignores the weights. Its coloring can be so much lighter than the set's
    typical ones that a chain leaves at once, however heavy the set is.
    """
    if narrowed.is_uniform:
        return start
    dynamics = dynamics_for(narrowed, _TUNING_WORK)
    chains = dynamics.start(start[None], 1, turn.key(), turn.runtime)
    turn.spend(dynamics.run(chains, 2 * BURN_IN, turn.runtime))
    return chains.read()[0]
