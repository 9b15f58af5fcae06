"""Check that Z is not dominated by a proper coloring that annealing cannot find.

With soft edges, a proper coloring contributes to Z with all its renamings and their low-energy
excitations. If that could rival the Z found by annealing, the answer depends on whether such a
coloring exists. Below the Kesten–Stigum threshold annealing would not find it, so a search must
find one or rule it out.
"""

import math

import numpy as np

from kempe.errors import BudgetError, ChecksFailedError, NoColoringError, TooExpensiveError
from kempe.evidence import thresholds
from kempe.evidence.annealing_path import AnnealingPath
from kempe.evidence.claims import Evidence
from kempe.evidence.suspects import freedom, total_correlation
from kempe.kernels.rng import subkey
from kempe.model.problem import Problem
from kempe.runtime import SECOND, Runtime
from kempe.structure.degeneracy import slack_order
from kempe.structure.first_coloring import valid_coloring
from kempe.structure.optimizing import ground_state

_LONGEST_SEARCH = 4 * SECOND


def check(evidence: Evidence, key: np.uint64, limit: float, runtime: Runtime) -> None:
    """Refuse if a proper coloring that no run finds could matter, unless searches settle it."""
    problem, effort = evidence.problem.without_rules, min(limit / 4, _LONGEST_SEARCH)
    if evidence.has_no_hidden_coloring:
        return
    if effort > evidence.searched:
        evidence.searched = effort
        evidence.has_no_hidden_coloring = not _could_hide(problem, key, runtime) or _is_settled(
            evidence, subkey(key, 1), effort, runtime
        )
    if evidence.has_no_hidden_coloring:
        return
    finding = (
        "one coloring with few or no clashes could outweigh all that cooling reaches, "
        "and no search found one or ruled it out"
    )
    if effort < _LONGEST_SEARCH:
        raise TooExpensiveError(finding, work=min(4 * limit, 4 * _LONGEST_SEARCH))
    raise ChecksFailedError(finding)


def _could_hide(problem: Problem, key: np.uint64, runtime: Runtime) -> bool:
    if not problem.has_soft_edges:
        return False
    # The entropy of weakly coupled vertices would mask a dense part's lack of it.
    coupled = np.flatnonzero((correlations := total_correlation(problem)) >= 1)
    if not coupled.size or correlations[coupled].mean() > problem.q - 1:
        return False
    core = problem.restricted(coupled)
    if slack_order(core.at(math.inf).hard, 1) is not None:
        return False
    hidden = sum(math.lgamma(size + 1) for size in np.bincount(core.color_classes))
    hidden += np.log1p(freedom(core)).sum()
    if core.has_weights:
        hidden += core.log_weights_of().mean(axis=1, where=core.allowed()).sum()
    cooled = AnnealingPath.of(core).cool(subkey(key, 0), runtime)[1].max()
    return bool(hidden - cooled > math.log(thresholds.NEGLIGIBLE_SHARE))


def _is_settled(evidence: Evidence, key: np.uint64, effort: float, runtime: Runtime) -> bool:
    """Whether searches find the ground state, which `hot_and_cold` then starts from."""
    problem, searches = evidence.problem.without_rules, thresholds.AGREEING_SEARCHES
    try:
        evidence.ground_states.append(valid_coloring(problem.at(math.inf), key, effort, runtime))
    except NoColoringError:
        # A coloring with one clash could hide as well, unless every search ends at one weight.
        keys = (subkey(key, number) for number in range(searches))
        found = np.array([ground_state(problem, own, effort / 16, runtime) for own in keys])
        evidence.ground_states.append(found[0])
        return bool(np.allclose(logs := problem.log_weight_of_each(found), logs[0]))
    except BudgetError:
        return False
    return True
