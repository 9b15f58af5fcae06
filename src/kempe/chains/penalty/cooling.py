"""Chains for annealing under rules, in which the penalties grow with beta as the couplings do."""

from typing import Any

import numpy as np

from kempe.chains.penalty.engine import PenaltyChains
from kempe.chains.penalty.passes import FORBIDDEN, scans_of
from kempe.kernels.chains.sum_moves import Walkers
from kempe.model.problem import Problem
from kempe.typing import Array

# Recolorings do the work while it is warm, and trades once the rules are hard.
_TRADES = 0.75


class CoolingChains(PenaltyChains):
    """Chains for annealing, whose energy is that of the soft edges plus a penalty for rules.

    The penalty is `price` for each unit of violation, and `beta`, at first 1, multiplies both
    terms. States count whether or not they keep the rules. But if `quotas_hold` at the start, the
    chains never break the quotas. `starts` are the colorings, number of chains and key.
    """

    def __init__(self, problem: Problem, price: float, quotas_hold: bool, *starts: Any) -> None:
        sums, gaps = problem.sums, problem.edge_gaps
        keeps_sizes = quotas_hold and (sums.lows[0] == sums.highs[0]).all()
        trades = 1.0 if keeps_sizes else _TRADES * problem.has_sums
        factors = np.array([FORBIDDEN if quotas_hold else 1.0, 1.0])
        mix = np.array([1 - trades, trades, 0, 0])
        super().__init__(problem, *starts)
        scans = (scan._replace(factors=factors, steepness=1.0) for scan in scans_of(problem))
        self.scans = tuple(scan._replace(price=price, mix=mix) for scan in scans)
        colors, totals, energies = self.walkers[:3]
        outside = np.maximum(sums.lows - totals, totals - sums.highs)
        missed = ((outside > 0) * (1 + (outside - 1) * self.model.sums.slopes[:, None])).sum((1, 2))
        tails, heads = colors.astype(np.int64).T[problem.graph.edges[gaps > 1].T]
        missed += (gaps[gaps > 1, None] - abs(tails - heads)).clip(0).sum(axis=0)
        energies[:] = super().energies() + price * missed

    def energies(self) -> Array:
        return self.walkers.energies.copy()

    def select(self, indices: Array) -> None:
        """Make chain i a copy of chain `indices[i]`, but for its random bits."""
        copies = Walkers(*(array[indices] for array in self.walkers))
        self.walkers = copies._replace(keys=self.walkers.keys)
