"""The weights of population annealing."""

import math
from typing import NamedTuple

from kempe.kernels.jit import Word, kernel
from kempe.kernels.rng import derive, uniform
from kempe.typing import Array

# Resample when the effective sample size falls below this share of the particles.
_LEAST_SHARE = 0.5


class Populations(NamedTuple):
    """The particles of several runs of population annealing, as (runs, particles) arrays.

    `logs` has their log importance weights.
    """

    logs: Array
    # The energies at the step before.
    energies: Array
    # For each particle, the chain that it is to be a copy of.
    parents: Array


@kernel
def reweigh(
    populations: Populations, energies: Array, steps: Array, step: int, key: Word, losses: Array
) -> bool:
    """Reweight the particles, given their `energies`, for a change of `steps[step]` in beta.

    A run whose effective sample size falls below half is resampled, by setting its `parents`.
    Return whether any was. `losses[:, step]` adds up, over the runs, the energy's variance and its
    mean squared change since the last step.
    """
    runs, particles = populations.logs.shape
    resampled = False
    for run in range(runs):
        logs, parents = populations.logs[run], populations.parents[run]
        now, before = energies[run * particles :], populations.energies[run]
        mean, top = 0.0, -math.inf
        for particle in range(particles):
            mean += now[particle] / particles
            logs[particle] -= steps[step] * now[particle]
            top = max(top, logs[particle])
        total, squares = 0.0, 0.0
        for particle in range(particles):
            deviation, change = now[particle] - mean, now[particle] - before[particle]
            losses[0, step] += deviation * deviation / (particles - 1)
            losses[1, step] += change * change / particles
            weight = math.exp(logs[particle] - top)
            total += weight
            squares += weight * weight
            parents[particle] = run * particles + particle
        if total * total < _LEAST_SHARE * particles * squares:
            resampled, parent = True, 0
            spacing, reached = total / particles, math.exp(logs[0] - top)
            offset = uniform(derive(key, run), step)
            for particle in range(particles):
                while reached <= (particle + offset) * spacing and parent < particles - 1:
                    parent += 1
                    reached += math.exp(logs[parent] - top)
                parents[particle] = run * particles + parent
            for particle in range(particles):
                logs[particle] = top + math.log(spacing)
        for particle in range(particles):
            before[particle] = energies[parents[particle]]
    return resampled
