"""Chains that are cooled, others that are heated, and the integral of their mean energies."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kempe.chains.engine import repeated
from kempe.chains.sites import Glauber
from kempe.chains.sweep_cost import mean_degree, sweep_kind, sweep_work
from kempe.evidence.annealing_path import AnnealingPath
from kempe.evidence.thresholds import NOISE, PROPER_STATES
from kempe.kernels.rng import subkey
from kempe.methods.integration.ladder import Ladder
from kempe.model.problem import Problem
from kempe.runtime import Runtime, costs
from kempe.typing import Array

# A round is a cluster step and this many sweeps. Lanes make the sweeps the cheaper part.
SWEEPS = 3
# A copy is renewed this often: it needs time to part from its chain, but lags more.
_ROUNDS_OF_A_COPY = 12


def chain_count(n: int) -> int:
    """The number of chains. Large graphs get fewer and longer ones, which reduces hysteresis."""
    return 16 if n < 2000 else 8 if n < 8000 else 4


def round_work(problem: Problem) -> float:
    """The estimated nanoseconds for all chains to do a cluster step and `SWEEPS` sweeps."""
    chains = chain_count(problem.n)
    cluster = problem.n * (1 + 2 / max(problem.q, 2) * (8 + 2 * mean_degree(problem)))
    sweeps = 1.3 * SWEEPS * sweep_work(problem, chains, True)
    return costs.INTEGRATION_ROUND + chains * (sweeps + cluster)


@dataclass(frozen=True, eq=False)
class Passes:
    """The mean energies measured along a temperature ladder, by cooling and by heating.

    `energies[direction, chain, i]` is a mean at `ladder.betas[i]`, where chains stayed for
    `rounds[i]` rounds. Direction 0 is cooling.

    A chain lags behind the temperature. So cooling finds too much energy and heating too little,
    and their integrals bracket the truth.
    """

    ladder: Ladder
    rounds: Array
    energies: Array
    # Whether the cooled chains kept the hard edges, at every look.
    valid: bool

    @cached_property
    def _integrals(self) -> Array:
        return self.energies @ self.ladder.weights

    @cached_property
    def _variances(self) -> Array:
        """At each temperature, the variance of the energy averaged over chains and directions."""
        return self.energies.var(axis=1, ddof=1).mean(axis=0) / self._integrals.size

    @property
    def integral(self) -> float:
        return float(self._integrals.mean())

    @cached_property
    def _stderr_by_rungs(self) -> float:
        return math.sqrt(self._variances @ self.ladder.weights**2)

    @cached_property
    def _stderr(self) -> float:
        # The rungs give a steady figure. Whole chains give one that holds if they never forget.
        by_chains = self._integrals.mean(axis=0).var(ddof=1) / self._integrals.shape[1]
        return max(self._stderr_by_rungs, math.sqrt(by_chains))

    @property
    def _critical_value(self) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self._integrals.size - 2, 0.975))

    @property
    def noise(self) -> float:
        """The half-width of the 95% interval, from Monte Carlo error alone."""
        return self._critical_value * self._stderr

    @property
    def _half_bracket(self) -> float:
        return float(np.ptp(self._integrals.mean(axis=1))) / 2

    @property
    def clear_lag(self) -> float:
        """Half the difference between cooling and heating, less what noise could explain."""
        return max(self._half_bracket - NOISE * self._stderr, 0.0)

    @property
    def lag(self) -> float:
        """A bound on the hysteresis error: half the difference between cooling and heating.

        Its significant part counts double, since the chains' noise may hide more.
        """
        return self._half_bracket + self.clear_lag

    @property
    def usual_chance(self) -> float:
        """A level that `noise` plus `lag` seldom exceeds through Monte Carlo error alone."""
        return (self._critical_value + NOISE) * self._stderr_by_rungs

    @cached_property
    def panel_errors(self) -> Array:
        checks = self.ladder.checks
        differences = np.abs(checks @ self.energies.mean(axis=(0, 1)))
        return (differences - NOISE * np.sqrt(checks**2 @ self._variances)).clip(0)

    @property
    def panel_lags(self) -> Array:
        """For each quadrature panel, how much of its error in ln Z may be due to hysteresis.

        More temperatures would not cure that part.
        """
        cooling, heating = self.energies.mean(axis=1)
        return (np.abs(self.ladder.checks) @ (cooling - heating)).clip(0) / 4

    @property
    def quadrature(self) -> float:
        return float(self.panel_errors.sum()) + 1e-12 * abs(self.integral)

    def needs(self, ladder: Ladder) -> Array:
        """Weights in proportion to which the temperatures of a new `ladder` should share rounds.

        Each is the quadrature weight times the energy's standard deviation as measured here,
        hysteresis included.
        """
        variances = np.pad(self.energies.var(axis=(0, 1)) * self.rounds, 1, "edge")
        spreads = np.sqrt(np.convolve(variances, [0.25, 0.5, 0.25], "valid"))
        return ladder.weights * np.interp(ladder.betas, self.ladder.betas, spreads)


def make_passes(
    path: AnnealingPath,
    equilibrium: Array,
    ladder: Ladder,
    rounds: Array,
    key: np.uint64,
    runtime: Runtime,
) -> Passes:
    """Measure mean energies along a ladder, while cooling some chains and heating others.

    Both stay for `rounds[i]` rounds, each a cluster step and a few sweeps, at `ladder.betas[i]`.

    Heating starts from the colorings of `equilibrium`. Were it to start where cooling ended, both
    could keep to one wrong phase, and agree.
    """
    count = chain_count(path.softened.n)
    hot = path.hot_chains(count, subkey(key, 0), runtime, metropolis=False)
    layout = hot.layout
    # Spare lanes are swept anyway, so they hold copies of the chains, and add measurements.
    width = max(count, sweep_kind(path.softened, True).lanes(count))
    chains = Glauber(layout, hot.read(), width, subkey(key, 1), metropolis=True)
    energies, rungs = np.empty((2, count, rounds.size)), range(rounds.size)
    for direction, visits in enumerate((rungs, reversed(rungs))):
        if direction:
            valid = _stay_valid(path, chains, runtime)
            _restart(chains, repeated(equilibrium, count))
        for rung in visits:
            chains.beta = float(ladder.betas[rung])
            energies[direction, :, rung] = _mean_energies(chains, count, int(rounds[rung]), runtime)
    return Passes(ladder, rounds, energies, valid)


def _restart(chains: Glauber, colorings: Array) -> None:
    """Set the chains' states to `colorings`, which are repeated if there are more chains.

    Extra fixed vertices that encode weights (anchors) come last, and get colors 0, 1, and so on.
    """
    anchors = np.arange(chains.layout.n - colorings.shape[1], dtype=colorings.dtype)
    chains.write(np.hstack([colorings, np.tile(anchors, (len(colorings), 1))]))


def _stay_valid(path: AnnealingPath, chains: Glauber, runtime: Runtime) -> bool:
    for _ in range(PROPER_STATES // chains.chains):
        chains.advance(chains.layout.n, runtime)
        if path.is_invalid(chains).any():
            return False
    return True


def _mean_energies(chains: Glauber, count: int, rounds: int, runtime: Runtime) -> Array:
    """Run `rounds` rounds, and return the mean energy after burn-in of the first `count` chains.

    Any further chains fill spare SIMD lanes. They are renewed as copies of those, and averaged in.
    """
    # The first rounds at a rung, a third of a short stay and an eighth of a long one, only settle.
    total, settling = np.zeros(chains.chains), min(rounds // 3, 16 + rounds // 8)
    for number in range(-settling, rounds - settling):
        chains.cluster_step(runtime, count)
        if number >= 0 and number % _ROUNDS_OF_A_COPY == 0:
            chains.select(np.arange(chains.chains) % count)
        for _ in range(SWEEPS):
            chains.advance(chains.layout.n, runtime)
            if number >= 0:
                total += chains.energies()
    return total.reshape(-1, count).mean(axis=0) / (SWEEPS * (rounds - settling))
