"""The interface of an engine, which holds a set of Markov chains and advances them together."""

from abc import ABC, abstractmethod

import numpy as np

from kempe.kernels.chains.populations import add_class_sizes
from kempe.runtime import Runtime
from kempe.typing import Array


class Engine(ABC):
    """Independent chains, all at step number `time`. Their paths depend on the key alone."""

    chains: int
    time: int
    steps_per_sweep: int

    @property
    @abstractmethod
    def step_work(self) -> float:
        """The expected work of one step of one chain."""

    @abstractmethod
    def _run_to(self, stop: int, runtime: Runtime) -> None:
        """Take every chain from step `time` to step `stop`."""

    @abstractmethod
    def read(self, vertices: Array | None = None) -> Array:
        """A new (chains, n) array of the current colors, or its columns `vertices`."""

    def energies(self) -> Array:
        """Each chain's sum of the couplings of its clashing edges: 0, unless an engine has any."""
        return np.zeros(self.chains)

    def class_sizes(self, groups: Array, count: int, q: int) -> Array:
        """(chains, count, q): each color's vertices in each group, from unsigned `groups[v]`."""
        state, one_hot, groups = self._in_place(groups)
        if groups.shape != state.shape[1:2] or groups.max(initial=0) >= count:
            raise ValueError("each vertex needs a group")
        sizes = np.zeros((len(state), count, q, state.shape[2]), np.int32)
        add_class_sizes(state, one_hot, groups, sizes)
        return np.moveaxis(sizes, 3, 1).reshape(len(state) * state.shape[2], count, q)[
            : self.chains
        ]

    def _in_place(self, by_vertex: Array) -> tuple[Array, bool, Array]:
        """The colors as `[unit, row, lane]`, whether they are bits, and the values by row."""
        return self.read()[:, :, None], False, by_vertex

    def advance(self, steps: int, runtime: Runtime) -> None:
        if steps and self.steps_per_sweep:
            self._run_to(self.time + steps, runtime)
        self.time += steps


def repeated(colorings: Array, chains: int) -> Array:
    """A new array in which chain c has coloring `c % len(colorings)`."""
    return colorings[np.arange(chains) % len(colorings)]
