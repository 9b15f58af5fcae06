"""The interface of an engine, which holds a set of Markov chains and advances them together."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from kempe.runtime import SLICE, Runtime
from kempe.runtime.ranges import in_ranges
from kempe.typing import Array


class Engine(ABC):
    """A set of independent Markov chains that advance together, all at step number `time`.

    Their paths depend on the random key alone, and not on the threads.
    """

    chains: int
    time: int
    steps_per_sweep: int

    @property
    @abstractmethod
    def step_work(self) -> float:
        """The expected cost of one step of one chain, in estimated nanoseconds of one core."""

    @abstractmethod
    def _run_to(self, stop: int, runtime: Runtime) -> None:
        """Take every chain from step `time` to step `stop`."""

    @abstractmethod
    def read(self, vertices: Array | None = None) -> Array:
        """A new (chains, n) array of the current colors, or its columns `vertices`."""

    def energies(self) -> Array:
        """Each chain's sum of the couplings of its clashing edges: 0, unless an engine has any."""
        return np.zeros(self.chains)

    def in_place(self) -> tuple[Array, Array | slice]:
        """Return the colors of all chains, if possible with no copy, and an index of vertices.

        Entry `[u, i, l]` of the colors belongs to chain `u * lanes + l` and to the i-th vertex of
        the index. The last axis has the chains that share a SIMD vector.
        """
        return self.read()[:, :, None], slice(None)

    def advance(self, steps: int, runtime: Runtime) -> None:
        if steps and self.steps_per_sweep:
            self._run_to(self.time + steps, runtime)
        self.time += steps


def in_slices(
    run: Callable[[slice, range], float | None],
    units: int,
    steps: range,
    work: float,
    runtime: Runtime,
) -> float:
    """Advance `units` chains, or groups of chains, through `steps` in short calls of `run`.

    `run` takes a slice of the units and a range of steps. Threads share the units. `work` is the
    forecast cost of one step of one unit, in estimated nanoseconds of one core, and each call is
    sized to cost about SLICE. A call may return its real cost. Return the total cost.
    """
    stride = min(int(SLICE / work) + 1, len(steps) or 1)
    group = int(SLICE / (work * stride)) + 1

    def run_units(first: int, last: int, runtime: Runtime) -> float:
        total = 0.0
        for unit in range(first, last, group):
            end = min(unit + group, last)
            for start in range(0, len(steps), stride):
                some = steps[start : start + stride]
                done = run(slice(unit, end), some)
                done = (end - unit) * len(some) * work if done is None else done
                runtime.advance(done)
                total += done
        return total

    return in_ranges(run_units, units, units * len(steps) * work, runtime)


def repeated(colorings: Array, chains: int) -> Array:
    """A new array in which chain c has coloring `c % len(colorings)`."""
    return colorings[np.arange(chains) % len(colorings)]
