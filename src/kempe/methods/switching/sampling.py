"""Sampling: a run's coloring is accepted with probability min(1, W / M)."""

import math
from dataclasses import dataclass

import numpy as np

from kempe.kernels.jit import Array
from kempe.kernels.rng import subkey
from kempe.methods.switching.ledger import RunLedger
from kempe.methods.switching.pilot import Goal, choose_setting
from kempe.methods.switching.runs import Setting, perform
from kempe.methods.switching.weights import LIGHTEST_TAIL, Weights
from kempe.model.results import Guarantee
from kempe.runtime import SECOND, Runtime

_LEAST_RUNS, _MOST_RUNS = 128, 8192
# Where runs are cheap, this much work goes into seeing more of the tail.
TAIL_WORK = 0.02 * SECOND
_USUAL_EPS, _USUAL_VARIANCE, _USUAL_RUNS_PER_ROW = 0.01, 0.12, 3.0
_BATCH_CELLS = 2**26


@dataclass(frozen=True)
class SwitchingSampler:
    """Rejection sampling from independent runs, with the ceiling M that a pilot chose."""

    setting: Setting
    log_ceiling: float
    runs_per_row: float
    guarantee: Guarantee

    @property
    def row_work(self) -> float:
        return self.runs_per_row * self.setting.run_work

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        """The first runs to be accepted, so the rounds' sizes have no effect on the result."""
        order = self.setting.insertion.order
        array = np.empty((rows, order.size), self.setting.insertion.dtype)
        coins = np.random.default_rng(int(subkey(key, 0)))
        filled = first = 0
        while filled < rows:
            missing = rows - filled
            wanted = int((missing - math.sqrt(missing)) * self.runs_per_row)
            count = max(runtime.threads, min(wanted, _BATCH_CELLS // order.size))
            numbers = range(first, first + count)
            runs = perform(self.setting, subkey(key, 1), numbers, runtime, rows=True)
            passed = self.log_ceiling - runs.log_weights < coins.standard_exponential(count)
            accepted = runs.rows[passed][:missing]
            array[filled : filled + len(accepted), order] = accepted
            filled, first = filled + len(accepted), numbers.stop
        return array


def sampling_goal(eps: float, size: int) -> Goal:
    """A smaller `eps` reaches further into the tail, so it needs weights that vary less."""
    reach = max(1.0, _USUAL_EPS / eps)
    # Past a tenth of the usual variance, the assumed tail decides M and not the weights.
    variance = _USUAL_VARIANCE * max((1 - math.log(reach, _USUAL_EPS)) ** -2, 0.1)
    runs_per_row = _USUAL_RUNS_PER_ROW * reach ** (LIGHTEST_TAIL / (1 - LIGHTEST_TAIL))
    return Goal(variance, _LEAST_RUNS + runs_per_row * size, _LEAST_RUNS + size, eps)


def make_sampler(ledger: RunLedger, eps: float, size: int) -> SwitchingSampler:
    """A sampler within `eps` of uniform whose `size` rows fit the limit, or a BudgetError."""
    goal = sampling_goal(eps, size)
    setting = choose_setting(ledger, goal)
    finding = f"it takes {goal.runs:,.0f} {setting}"
    while True:
        ledger.afford(goal.least_runs * setting.run_work, finding)
        count = min(max(_LEAST_RUNS, TAIL_WORK / setting.run_work, size / 4), _MOST_RUNS)
        ledger.runtime.begin("switching: bounding the error", count * setting.run_work)
        weights = Weights(ledger.run(setting, int(count)).log_weights)
        ledger.note(weights)
        finding = ledger.finding(setting, weights)
        if ledger.trusts(weights):
            ceiling = weights.ceiling(eps)
            runs_per_row = math.exp(min(ceiling - weights.log_mean, 100))
            # If rows take more runs than this, starting again with twice the particles is cheaper.
            if size * runs_per_row <= 2 * goal.runs:
                break
        setting = ledger.resized(setting, max(2, weights.dilution(int(count))))
    ledger.afford(size * runs_per_row * setting.run_work, f"each row takes {runs_per_row:.2g} runs")
    reason = (
        f"rejection from the switching sampler, with the tail of its weights measured on "
        f"{weights.runs:,} independent {setting} (Pareto k = {weights.tail_index:.2f})"
    )
    return SwitchingSampler(setting, ceiling, runs_per_row, Guarantee("estimated", eps, reason))
